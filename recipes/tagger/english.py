"""Edit English sentences with WordNet: negate them, and swap in opposites or synonyms.

The edited sentence is then paired with translations in any language. The tagger reads both sides
with one multilingual encoder, so what it learns from these edits carries over to other languages.
"""

import random
from collections import defaultdict
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from recipes.tagger.edits import Edit, Fault, with_case_of
from shiftalign.text.words import Words

NEGATORS = frozenset(["not", "never", "no", "cannot"])
AUXILIARIES = frozenset(
    """am is are was were has have had do does did can could will would shall should may might
    must""".split()  # noqa: SIM905
)
_IRREGULAR_NEGATIVES = {"can't": "can", "cannot": "can", "won't": "will", "shan't": "shall"}
_NEGATIVE_OF = {"with": "without", "always": "never", "some": "no", "something": "nothing"}
_NEGATIVE_OF |= {"someone": "nobody", "everyone": "nobody", "everything": "nothing"}
_POSITIVE_OF = {negative: positive for positive, negative in _NEGATIVE_OF.items()}
_OBJECT_STARTS = frozenset("the a an this that your it me him her them my his their".split())  # noqa: SIM905

_PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}
_SUFFIXES = {"noun": ("s",), "verb": ("s", "ed", "ing"), "adj": ("er", "est", "ly"), "adv": ()}
_N_COMMON_SENSES = 2  # A rarer sense's opposite is seldom the opposite in a given sentence.

_SynsetKey = tuple[str, str]
"""A part of speech and an offset in its file."""


class _Pointer(NamedTuple):
    """A relation from one WordNet synset, or one of its words, to another."""

    symbol: str
    synset: _SynsetKey
    source_word: int
    """The number of the word that it starts from, counted from 1, or 0 for the whole synset."""
    target_word: int


class _Synset(NamedTuple):
    """A set of synonyms in WordNet."""

    lemmas: list[str]
    pointers: list[_Pointer]


class WordNet:
    """Gives the opposites and synonyms of inflected English words."""

    def __init__(self, folder: Path, vocabulary: Container[str]) -> None:
        """Read WordNet's database files. Only words in `vocabulary` are ever proposed."""
        self._vocabulary = vocabulary
        self._synsets: dict[_SynsetKey, _Synset] = {}
        self._senses: dict[tuple[str, str], list[_SynsetKey]] = {}
        self._irregular_pasts: dict[str, list[str]] = defaultdict(list)
        for part in _SUFFIXES:
            for fields in _read_fields(folder / f"data.{part}"):
                self._synsets[part, fields[0]] = _parse_synset(fields)
            for lemma, _, n_senses, *rest in _read_fields(folder / f"index.{part}"):
                self._senses[part, lemma] = [(part, offset) for offset in rest[-int(n_senses) :]]
        self._lemma_of_past = {}
        for form, lemma, *_ in _read_fields(folder / "verb.exc"):
            if not form.endswith(("ing", "s")):
                self._lemma_of_past[form] = lemma
                self._irregular_pasts[lemma].append(form)

    def opposites(self, word: str) -> list[str]:
        """Return the opposites of a lower-case word's common senses, inflected as it is."""
        return [
            form
            for part, lemma, suffix in self._analyse(word)
            for sense in self._senses[part, lemma][:_N_COMMON_SENSES]
            for opposite in self._opposite_lemmas(sense, lemma)
            for form in self._inflect(opposite, suffix)
        ]

    def synonyms(self, word: str) -> list[str]:
        """Return the words whose commonest sense is also this word's, inflected as it is."""
        analyses = list(self._analyse(word))
        if len({part for part, _, _ in analyses}) != 1:
            return []  # Which part of speech the sentence uses is not known.
        part, lemma, suffix = analyses[0]
        sense = self._senses[part, lemma][0]
        return [
            form
            for synonym in self._synsets[sense].lemmas
            if synonym != lemma and self._senses[part, synonym][0] == sense
            for form in self._inflect(synonym, suffix)
        ]

    def are_related(self, first: str, second: str) -> bool:
        """Return True if two lower-case words share a sense, or one's is a kind of the other's."""
        first_senses, second_senses = (
            {sense for part, lemma, _ in self._analyse(word) for sense in self._senses[part, lemma]}
            for word in (first, second)
        )
        neighbouring_senses = {
            pointer.synset
            for sense in first_senses
            for pointer in self._synsets[sense].pointers
            if pointer.symbol in ("@", "~", "&")
        }
        return not second_senses.isdisjoint(first_senses | neighbouring_senses)

    def verb_lemma(self, word: str, suffix: str) -> str | None:
        """Return the verb of which a word is the form with this suffix, or None."""
        analyses = self._analyse(word)
        return next(
            (lemma for part, lemma, ending in analyses if (part, ending) == ("verb", suffix)), None
        )

    def _analyse(self, word: str) -> Iterator[tuple[str, str, str]]:
        """Yield each part of speech, lemma and suffix that a word may have."""
        if ("verb", self._lemma_of_past.get(word, "")) in self._senses:
            yield "verb", self._lemma_of_past[word], "ed"
        for part, suffixes in _SUFFIXES.items():
            for suffix in ("", *suffixes):
                stem = word.removesuffix(suffix)
                for lemma in (stem, stem + "e") if suffix else (word,):
                    if word.endswith(suffix) and (part, lemma) in self._senses:
                        yield part, lemma, suffix

    def _inflect(self, lemma: str, suffix: str) -> list[str]:
        """Return a lemma's forms with this suffix that are in the vocabulary."""
        forms = [lemma + suffix]
        if suffix.startswith(("e", "i")) and lemma.endswith("e"):
            forms = [lemma[:-1] + suffix]
        if suffix == "ed":
            forms = self._irregular_pasts.get(lemma, forms)
        return [form for form in forms if form in self._vocabulary]

    def _opposite_lemmas(self, sense: _SynsetKey, lemma: str) -> list[str]:
        """Return a lemma's own opposites in one sense, or else those of its closest relatives."""
        synset = self._synsets[sense]
        pointers = [pointer for pointer in synset.pointers if pointer.symbol == "!"]
        direct = [
            pointer for pointer in pointers if synset.lemmas[pointer.source_word - 1] == lemma
        ]
        similar = [pointer.synset for pointer in synset.pointers if pointer.symbol == "&"]
        if not pointers and similar:  # 'Huge' has its opposite only through 'large'.
            head = self._synsets[similar[0]]
            pointers = [pointer for pointer in head.pointers if pointer.symbol == "!"]
        return [
            self._synsets[pointer.synset].lemmas[pointer.target_word - 1]
            for pointer in direct or pointers
        ]


def _read_fields(path: Path) -> Iterator[list[str]]:
    """Yield the fields of each line of a WordNet file, without its licence and definitions."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):
            yield line.partition("|")[0].split()


def _parse_synset(fields: list[str]) -> _Synset:
    """Parse one line of a data file, as the manual page wndb(5) describes it."""
    pointer_count_index = 4 + 2 * int(fields[3], 16)
    lemmas = [word.partition("(")[0].lower() for word in fields[4:pointer_count_index:2]]
    pointers = []
    for number in range(int(fields[pointer_count_index])):
        start = pointer_count_index + 1 + 4 * number
        symbol, offset, part, words = fields[start : start + 4]
        key = _PARTS_OF_SPEECH[part], offset
        pointers.append(_Pointer(symbol, key, int(words[:2], 16), int(words[2:], 16)))
    return _Synset(lemmas, pointers)


def reverse_negation(words: Words, wordnet: WordNet, rng: random.Random) -> Edit | None:
    """Remove a sentence's negation if it has one, and otherwise negate it."""
    if len(words) < 2:
        return None
    edits = list(_removed_negations(words)) or list(_added_negations(words, wordnet, rng))
    return rng.choice(edits) if edits else None


def _removed_negations(words: Words) -> Iterator[Edit]:
    """Yield each way to take a negation out of a sentence."""
    for index, word in enumerate(words):
        folded, place = word.lower().replace("’", "'"), range(index, index + 1)
        if folded in ("not", "never", "no"):
            yield Edit(words, place, (), Fault.REMOVED_NEGATION)
        elif folded.endswith("n't") or folded == "cannot":
            positive = _IRREGULAR_NEGATIVES.get(folded, folded.removesuffix("n't"))
            if positive in ("do", "does", "") and index + 1 < len(words):
                yield Edit(words, place, (), Fault.REMOVED_NEGATION)
            elif positive:
                yield Edit(words, place, (with_case_of(word, positive),), Fault.REMOVED_NEGATION)
        elif folded in _POSITIVE_OF:
            positive = with_case_of(word, _POSITIVE_OF[folded])
            yield Edit(words, place, (positive,), Fault.REMOVED_NEGATION)


def _added_negations(words: Words, wordnet: WordNet, rng: random.Random) -> Iterator[Edit]:
    """Yield each way to negate a sentence. A negated question often asks the same, so none is."""
    if words[-1] == "?":
        return
    for index, word in enumerate(words[:-1]):
        folded = word.lower()
        if folded in AUXILIARIES:
            new_words = _negated_auxiliary(word, rng)
        elif folded in _NEGATIVE_OF and rng.random() < 0.3:
            new_words = (with_case_of(word, _NEGATIVE_OF[folded]),)
        else:
            new_words = _negated_main_verb(words, index, wordnet)
        if new_words:
            yield Edit(words, range(index, index + 1), new_words, Fault.ADDED_NEGATION)


def _negated_auxiliary(word: str, rng: random.Random) -> Words:
    """Return an auxiliary verb with 'not', 'never' or "n't" after it."""
    can_contract = word.lower() not in ("am", "can", "will", "shall", "may", "might")
    if can_contract and rng.random() < 0.25:
        return (word + "n't",)
    return word, rng.choice(["not", "not", "not", "never"])


def _negated_main_verb(words: Words, index: int, wordnet: WordNet) -> Words:
    """Return a word negated with 'do' if it seems to be a main verb, or else no words."""
    word = words[index]
    if index == 0:
        is_command = words[1].lower() in _OBJECT_STARTS and wordnet.verb_lemma(word.lower(), "")
        return ("Do", "not", word.lower()) if is_command else ()
    subject = words[index - 1]
    if subject[0].isupper() or subject in ("he", "she", "it", "we", "they"):
        for suffix, auxiliary in ("ed", "did"), ("s", "does"):
            if lemma := wordnet.verb_lemma(word, suffix):
                return auxiliary, "not", lemma
    return ()


def is_negative(word: str) -> bool:
    """Return True if an English word negates."""
    folded = word.lower().replace("’", "'")
    return folded in NEGATORS or folded in _POSITIVE_OF or folded.endswith("n't")
