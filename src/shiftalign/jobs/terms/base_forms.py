"""Choose the form in which a term is listed, from the forms that a corpus has of it.

A single word is put into its dictionary form by simplemma. A phrase is never made up, since its
words must agree: the corpus's form that has most words in their dictionary form is taken. The light
install lacks simplemma, and takes the shortest form that the corpus has.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from shiftalign.terminology.forms import WordForms, shared_start

# All of these are judgements.
_SENTENCE_START_VOTE = 0.4  # A spelling counts for less where any word would be capitalised.
_MIN_INVARIABLE_COUNT = 5  # A term that is always written alike, as 'settings' may be, stays so.
_MAX_ENDING_LETTERS = 3  # A form that is more letters shorter is another part of speech.
_MIN_GRAMMAR_WORD_ZIPF = 5.7  # Words as common as 'many' and 'between' are in no compound.
_MAX_CACHED_WORDS = 50_000

_SIMPLEMMA_CODES = {"bs": "hbs", "hr": "hbs", "sr": "hbs", "no": "nb", "fil": "tl"}

_Spellings = Mapping[tuple[str, bool], int]
"""How often each text occurs, at the start of a sentence and elsewhere."""


class ListedForm(NamedTuple):
    """One side of a term as it is listed."""

    text: str
    is_inflected: bool
    """True if the dictionary shows that the text is not a base form."""


class BaseForms:
    """Chooses the base forms of terms, given the forms of the source's and target's languages."""

    def __init__(self, forms: Sequence[WordForms]) -> None:
        self._source, self._target = map(_Language, forms)

    def choose(
        self, spellings: Mapping[tuple[str, str, bool], int]
    ) -> tuple[ListedForm, ListedForm]:
        """Return a term's source and target, given its `Candidate.spellings`."""
        sources: Counter[tuple[str, bool]] = Counter()
        targets: Counter[tuple[str, bool]] = Counter()
        for (source_text, target_text, is_at_start), count in spellings.items():
            sources[source_text, is_at_start] += count
            targets[target_text, is_at_start] += count
        is_invariable = sources.total() >= _MIN_INVARIABLE_COUNT and all(
            len({text.casefold() for text, _ in side}) == 1 for side in (sources, targets)
        )
        if is_invariable:
            source, target = self._source.best_form(sources), self._target.best_form(targets)
            is_case_ending = source.is_inflected != target.is_inflected
            if not is_case_ending or not self._source.has_lemmas or not self._target.has_lemmas:
                return source, target
        source, target = self._source.base_form(sources), self._target.base_form(targets)
        # If one side has no base form, the other takes a form that goes with it, as a plural does.
        if target.is_inflected:
            source = self._source.best_form(_paired_with(target.text, 1, spellings))
        elif source.is_inflected:
            target = self._target.best_form(_paired_with(source.text, 0, spellings))
        return source, target


class _Language:
    """Chooses among the forms of one side of a term."""

    def __init__(self, forms: WordForms) -> None:
        self._forms = forms
        self._is_english = forms.language == "en"
        self._find_lemma = _load_dictionary(forms.language)
        self._lemma = lru_cache(_MAX_CACHED_WORDS)(self._lemma_of)

    @property
    def has_lemmas(self) -> bool:
        """Return True if there is a dictionary of the language's base forms."""
        return self._find_lemma is not None

    def base_form(self, spellings: _Spellings) -> ListedForm:
        """Return the best form, with its last word in the dictionary form if that is safe."""
        form = self.best_form(spellings)
        *others, last = form.text.split(" ")
        # In English, no other word of a compound changes with the number of its last.
        is_english_compound = self._is_english and all(
            self._forms.zipf(word.lower()) < _MIN_GRAMMAR_WORD_ZIPF for word in others
        )
        if (others and not is_english_compound) or not (lemma := self._lemma(last)):
            return form
        return ListedForm(" ".join([*others, lemma]), is_inflected=False)

    def best_form(self, spellings: _Spellings) -> ListedForm:
        """Return the spelling that is nearest to a base form, in the term's usual letter case."""
        votes: dict[str, float] = defaultdict(float)
        for (text, is_at_start), count in spellings.items():
            votes[text] += count * _SENTENCE_START_VOTE if is_at_start else count
        commonest = max(votes, key=lambda text: (votes[text], text))
        starters = {text.casefold() for text, is_at_start in spellings if is_at_start}

        def merit(text: str) -> tuple[float, ...]:
            """Rank a form. One that starts a sentence is likely to be in the nominative."""
            length = len("".join(filter(str.isalnum, text)))
            if self._is_english:
                return _is_singular_of(text, commonest), votes[text]
            n_lost = len(commonest) - len(text)
            is_same_word = n_lost <= _MAX_ENDING_LETTERS * len(text.split())
            n_lemmas = sum(self._are_lemmas(text))
            is_starter = text.casefold() in starters
            if n_lemmas or not self._forms.has_stemmer:
                return is_same_word, n_lemmas, votes[text] if n_lemmas else -length, votes[text]
            return is_same_word, 0, is_starter, -length, votes[text]

        text = max(sorted(votes, reverse=True), key=merit)
        if text[1:].islower() and self._starts_in_lower_case(text, spellings):
            text = self._forms.lower(text[0]) + text[1:]
        are_lemmas = self._are_lemmas(text)[-1:] if self._is_english else self._are_lemmas(text)
        return ListedForm(text, is_inflected=bool(are_lemmas) and not any(are_lemmas))

    def _starts_in_lower_case(self, text: str, spellings: _Spellings) -> bool:
        """Return True if a term has no capital inside sentences, or else in the dictionary."""
        n_lower = sum(count for (other, _), count in spellings.items() if other[0].islower())
        n_capitalised = sum(
            count
            for (other, is_at_start), count in spellings.items()
            if other[0].isupper() and not is_at_start
        )
        if n_lower or n_capitalised or not self._find_lemma:
            return n_lower > n_capitalised
        return (self._find_lemma(text.split()[0]) or text).islower()

    def _are_lemmas(self, text: str) -> list[bool]:
        """Return for each content word that the dictionary has whether it is a base form."""
        words = [word for word in text.split() if not self._forms.is_function_word(word.lower())]
        return [lemma == word for word in words if (lemma := self._lemma(word))]

    def _lemma_of(self, word: str) -> str | None:
        """Return a word's dictionary form in the word's own letter case, or None if unknown."""
        if not self._find_lemma or word.isupper() or not (lemma := self._find_lemma(word)):
            return None
        folded, folded_lemma = self._forms.fold(word), self._forms.fold(lemma)
        # English participles, such as 'encoding' and 'embedded', are terms of their own.
        is_participle = self._is_english and not folded.endswith("s")
        if is_participle or folded == folded_lemma:
            return word
        if not self._forms.is_form(folded, folded_lemma):
            return None
        n_same = shared_start(word.lower(), lemma.lower())
        return word[:n_same] + lemma[n_same:]


def _is_singular_of(text: str, plural: str) -> bool:
    """Return True if an English text is another one without its plural ending."""
    text = text.casefold()
    return plural.casefold() in (text + "s", text + "es", text[:-1] + "ies")


def _paired_with(
    text: str, side: int, spellings: Mapping[tuple[str, str, bool], int]
) -> _Spellings:
    """Return the spellings of the other side that occur with this text on this side."""
    paired: Counter[tuple[str, bool]] = Counter()
    for (*texts, is_at_start), count in spellings.items():
        if str(texts[side])[1:].casefold() == text[1:].casefold():
            paired[str(texts[1 - side]), bool(is_at_start)] += count
    return paired


def _load_dictionary(language: str | None) -> Callable[[str], str | None] | None:
    """Return the function that finds a word's lemma, or None if there is no dictionary."""
    try:
        from simplemma.strategies import DefaultStrategy
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
    except ImportError:
        return None
    code = _SIMPLEMMA_CODES.get(language or "", language)
    if code is None or code not in SUPPORTED_LANGUAGES:
        return None
    strategy = DefaultStrategy(low_memory=True)
    return lambda word: strategy.get_lemma(word, code)
