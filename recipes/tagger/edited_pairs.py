"""Turn good translations into training examples, by editing one side of them."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from recipes.tagger.edits import Edit, Fault, Language, with_case_of
from recipes.tagger.english import AUXILIARIES, WordNet, is_negative, reverse_negation
from recipes.tagger.examples import UNKNOWN, Example, SentenceEncoder
from recipes.tagger.labelling import POSSIBLE_LINK, SURE_LINK, can_be_labelled, label_edit
from recipes.tagger.lookalikes import LookalikeWords
from recipes.tagger.texts import ENGLISH, Passage
from shiftalign.checks.tagger.inputs import ComparedPair, EncodedSentence
from shiftalign.checks.tagger.tags import STRAY_NEGATION
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Words

# All of these are judgements.
_HOW_OFTEN = {
    "remove_word": 5,
    "remove_name": 2,
    "remove_phrase": 2.5,
    "remove_large_part": 1.2,
    "remove_sentence": 8,
    "add_word": 4.5,
    "add_sentence": 1,
    "replace_word": 2,
    "replace_name": 1.2,
    "replace_with_opposite": 4,
    "replace_with_lookalike": 16,
    "reverse_negation": 3,
    "replace_with_synonym": 4,
    "remove_unlinked_word": 0.7,
}
_SHARE_WITH_UNRELATED_PAIR = 0.35
_N_PARTNERS_OF_AN_EDIT = 2


class _Version(NamedTuple):
    """One language's text of a passage."""

    language: str
    sentence: EncodedSentence


class _PlannedEdit(NamedTuple):
    """An edit of one version of a passage, with the versions that it will be paired with."""

    name: str
    edit: Edit
    partners: list[tuple[_Version, ComparedPair]]
    """Each partner, with the comparison of the unedited version, as the source, with it."""


class Editor:
    """Makes examples from passages, and learns a small dictionary from their links on the way."""

    def __init__(
        self,
        encoder: SentenceEncoder,
        languages: Mapping[str, Language],
        wordnet: WordNet,
        lookalikes: LookalikeWords,
    ) -> None:
        self._lookalikes = lookalikes
        self._encoder, self._languages, self._wordnet = encoder, languages, wordnet
        self._translations: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        """The words that were surely linked to an English word, by language and that word."""

    def make_examples(
        self, work: str, passages: Sequence[Passage], n_edits: int, rng: random.Random
    ) -> list[Example]:
        """Return the good pairs of some passages, `n_edits` edits of each, and unrelated pairs."""
        encoded = self._encoder.encode(
            words
            for passage in passages
            for words in (passage.english, *passage.translations.values())
        )
        examples, planned_edits, all_versions = [], [], []
        for passage in passages:
            texts = {ENGLISH: passage.english, **passage.translations}
            versions = [
                _Version(language, encoded[words])
                for language, words in texts.items()
                if words in encoded
            ]
            if len(versions) < 2 or versions[0].language != ENGLISH:
                continue
            all_versions.append(versions)
            comparisons = self._compare_versions(versions)
            examples += [
                Example(f"{work}/good", pair, np.zeros((len(pair.features), 3), np.float16), 0.0)
                for (first, second), pair in comparisons.items()
                if first < second
            ]
            for _ in range(n_edits):
                if planned := self._plan_edit(passage, versions, comparisons, rng):
                    planned_edits.append(planned)
        examples += self._label_edits(work, planned_edits)
        return examples + self._unrelated_examples(work, all_versions, rng)

    def _compare_versions(self, versions: list[_Version]) -> dict[tuple[int, int], ComparedPair]:
        """Compare English with each translation, and each translation with the next, both ways."""
        indices = [(0, index) for index in range(1, len(versions))]
        indices += [(index, index + 1) for index in range(1, len(versions) - 1, 2)]
        sentences = [(versions[i].sentence, versions[j].sentence) for i, j in indices]
        comparisons = dict(zip(indices, self._encoder.compare(sentences), strict=True))
        for index, (language, sentence) in enumerate(versions[1:], 1):
            for i, j in np.argwhere(comparisons[0, index].link_probabilities > 0.9):
                english_word = versions[0].sentence.words[i].lower()
                self._translations[language, english_word][sentence.words[j].lower()] += 1
        return comparisons | {(j, i): pair.reversed() for (i, j), pair in comparisons.items()}

    def _plan_edit(
        self,
        passage: Passage,
        versions: list[_Version],
        comparisons: Mapping[tuple[int, int], ComparedPair],
        rng: random.Random,
    ) -> _PlannedEdit | None:
        """Draw a version of a passage and an edit that can be made to it."""
        index = 0 if rng.random() < 0.5 else rng.randrange(1, len(versions))
        others = [second for first, second in comparisons if first == index]
        others = rng.sample(others, min(len(others), _N_PARTNERS_OF_AN_EDIT))
        partners = [(versions[other], comparisons[index, other]) for other in others]
        code, words = versions[index].language, versions[index].sentence.words
        special_edits: dict[str, Callable[[Words, random.Random], Edit | None]] = {
            "remove_sentence": partial(_remove_sentence, (passage.sentence_starts or {}).get(code)),
            "remove_unlinked_word": partial(self._remove_unlinked_word, code, partners[0][1]),
        }
        if index == 0:
            special_edits |= {
                "replace_with_opposite": partial(self._replace_in_english, Fault.REPLACED_WORDS),
                "replace_with_lookalike": self._lookalikes.replace_word,
                "replace_with_synonym": partial(self._replace_in_english, Fault.NONE),
                "reverse_negation": lambda words, rng: reverse_negation(words, self._wordnet, rng),
            }
        else:
            english = code, passage.english, comparisons[0, index].link_probabilities
            special_edits |= {
                "replace_with_opposite": partial(self._translate_opposite, *english),
                "reverse_negation": partial(self._translate_negation, *english),
            }
        for name in rng.choices(list(_HOW_OFTEN), list(_HOW_OFTEN.values()), k=12):
            make_edit = special_edits.get(name) or getattr(self._languages[code], name, None)
            if make_edit and (edit := make_edit(words, rng)):
                labelled = [
                    (partner, pair)
                    for partner, pair in partners
                    if can_be_labelled(edit, partner.sentence.words, pair)
                ]
                if labelled:
                    return _PlannedEdit(name, edit, labelled)
        return None

    def _replace_in_english(self, fault: Fault, words: Words, rng: random.Random) -> Edit | None:
        """Swap an English word for its opposite or, if that is to be no fault, for a synonym."""
        english, choices = self._languages[ENGLISH], []
        for index, word in enumerate(words):
            place, folded = range(index, index + 1), word.lower()
            if english.find_names((word,)) or folded in AUXILIARIES or is_negative(word):
                continue
            if fault is Fault.NONE:
                new_words = self._wordnet.synonyms(folded) if english.is_content_word(word) else []
                new_words = [new for new in new_words if english.has_beside(new, words, place)]
            else:
                new_words = self._wordnet.opposites(folded) if len(word) > 2 else []
            if new_words:
                new_word = with_case_of(word, rng.choice(new_words))
                choices.append(Edit(words, place, (new_word,), fault))
        return rng.choice(choices) if choices else None

    def _translate_opposite(
        self, language: str, english: Words, links: Array, words: Words, rng: random.Random
    ) -> Edit | None:
        """Swap a word for a known translation of the opposite of its English partner."""
        choices = [
            Edit(words, range(j, j + 1), (with_case_of(words[j], new_word),), Fault.REPLACED_WORDS)
            for i, j in np.argwhere(links > SURE_LINK).tolist()
            if self._languages[ENGLISH].is_content_word(english[i])
            for opposite in self._wordnet.opposites(english[i].lower())
            if (new_word := self._commonest_translation(language, opposite))
            and new_word != words[j].lower()
        ]
        return rng.choice(choices) if choices else None

    def _translate_negation(
        self, language: str, english: Words, links: Array, words: Words, rng: random.Random
    ) -> Edit | None:
        """Take out or put in the language's word for 'not', if it has one that stands alone."""
        negator = self._commonest_translation(language, "not", min_count=3)
        if not negator or len(words) < 3 or english[-1] == "?":
            return None
        places = [index for index, word in enumerate(words) if word.lower() == negator]
        if any(map(is_negative, english)):
            if len(places) != 1:
                return None
            return Edit(words, range(places[0], places[0] + 1), (), Fault.REMOVED_NEGATION)
        verbs = [
            j
            for i, j in np.argwhere(links > SURE_LINK).tolist()
            if j and i and not AUXILIARIES.isdisjoint(english[i - 1 : i + 1])
        ]
        if places or not verbs:
            return None
        index = rng.choice(verbs)
        return Edit(words, range(index, index), (negator,), Fault.ADDED_NEGATION)

    def _commonest_translation(self, language: str, word: str, min_count: int = 1) -> str | None:
        """Return the word that was most often linked to an English word so far, or None."""
        counts = self._translations.get((language, word), Counter()).most_common(1)
        return counts[0][0] if counts and counts[0][1] >= min_count else None

    def _remove_unlinked_word(
        self, language: str, pair: ComparedPair, words: Words, rng: random.Random
    ) -> Edit | None:
        """Remove punctuation or an unlinked function word, which harms only the grammar."""
        is_unlinked = pair.target_choices.sum(0) < POSSIBLE_LINK
        negator = self._commonest_translation(language, "not")
        indices = [
            index
            for index, word in enumerate(words)
            if not self._languages[language].is_content_word(word)
            and (not word[0].isalnum() or (is_unlinked[index] and word[0].isalpha()))
            and not is_negative(word)
            and word != negator
        ]
        if not indices or len(words) < 3:
            return None
        index = rng.choice(indices)
        return Edit(words, range(index, index + 1), (), Fault.NONE)

    def _label_edits(self, work: str, planned_edits: list[_PlannedEdit]) -> list[Example]:
        """Encode the edited sentences, and pair each with its partners."""
        encoded = self._encoder.encode(planned.edit.words for planned in planned_edits)
        pairings = [
            (name, edit, partner, good_pair)
            for name, edit, partners in planned_edits
            if edit.words in encoded
            for partner, good_pair in partners
        ]
        compared = self._encoder.compare(
            [(encoded[edit.words], partner.sentence) for _, edit, partner, _ in pairings]
        )
        return [
            label_edit(f"{work}/{name}", edit, partner.sentence.words, good_pair, pair)
            for (name, edit, partner, good_pair), pair in zip(pairings, compared, strict=True)
        ]

    def _unrelated_examples(
        self, work: str, all_versions: list[list[_Version]], rng: random.Random
    ) -> list[Example]:
        """Pair some translations with the English of a random passage, or of the most similar."""
        pairs = []
        for versions in all_versions:
            english = versions[0].sentence
            others = [other[0].sentence for other in all_versions]
            others = [other for other in others if other.words != english.words]
            if others and rng.random() < _SHARE_WITH_UNRELATED_PAIR:
                closest = max(others, key=partial(_sentence_cosine, english))
                other = rng.choice([closest, rng.choice(others)])
                pairs.append((other, rng.choice(versions[1:]).sentence))
        examples = []
        for pair in self._encoder.compare(pairs):
            faults = np.full((len(pair.features), 3), UNKNOWN, np.float16)
            faults[:, STRAY_NEGATION] = 0
            surplus = UNKNOWN, UNKNOWN
            examples.append(Example(f"{work}/unrelated", pair, faults, 1.0, 1.0, surplus))
        return examples


def _sentence_cosine(first: EncodedSentence, second: EncodedSentence) -> float:
    """Return how alike two sentences are, summed over the encoder's layers."""
    return float((first.sentence_vectors * second.sentence_vectors).sum())


def _remove_sentence(starts: list[int] | None, words: Words, rng: random.Random) -> Edit | None:
    """Remove one sentence of a paragraph, given the index of each sentence's first word."""
    if not starts:
        return None
    number = rng.randrange(len(starts))
    place = range(starts[number], [*starts, len(words)][number + 1])
    return Edit(words, place, (), Fault.REMOVED_WORDS)
