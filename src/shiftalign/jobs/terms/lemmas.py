"""Find the dictionary form of a word with simplemma, which the light install lacks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from shiftalign.terminology.forms import WordForms, shared_start

_SIMPLEMMA_CODES = {"bs": "hbs", "hr": "hbs", "sr": "hbs", "no": "nb", "fil": "tl"}


class Lemmas:
    """The dictionary forms of the words of one side of a term list.

    Args:
        words: All words that will be asked for.
        forms: The forms of their language.
    """

    def __init__(self, words: Iterable[str], forms: WordForms) -> None:
        self._forms = forms
        self._look_up = _load_dictionary(forms.language)
        words_and_lemmas = ((word, self._find(word)) for word in sorted(set(words)))
        self._lemmas = {word: lemma for word, lemma in words_and_lemmas if lemma}
        # For each stem, these count the inflected words that lead to each lemma.
        self._votes: dict[str, Counter[str]] = defaultdict(Counter)
        for word, lemma in self._lemmas.items():
            if word != lemma:
                self._votes[forms.stem(forms.fold(word))][forms.lower(lemma)] += 1

    def of(self, word: str) -> str | None:
        """Return a word's dictionary form in the word's own letter case, or None if it is unknown.

        A form of one word may be the lemma of another, as Russian порта is. The lemma that the
        corpus's other forms lead to then wins.
        """
        lemma = self._lemmas.get(word)
        votes = self._votes.get(self._forms.stem(self._forms.fold(word)))
        if lemma is None or not votes or self._forms.language == "en":
            return lemma
        [(commonest, count)] = votes.most_common(1)
        is_rival = abs(len(commonest) - len(lemma)) <= 1 and count > votes[self._forms.lower(lemma)]
        return _in_case_of(word, commonest) if is_rival else lemma

    def may_be_other_word(self, word: str) -> bool:
        """Return True if a word is an inflected form, but in lower case is a lemma of its own.

        German Speichern is a plural of Speicher, and is also the verb speichern.
        """
        lower = self._forms.lower(word)
        is_inflected = self._lemmas.get(word, word) != word
        return is_inflected and self._look_up is not None and self._look_up(lower) == lower

    def is_lower_case(self, word: str) -> bool:
        """Return True if the dictionary has a word, and has it without a capital."""
        return (
            self._look_up is not None and (self._look_up(self._forms.lower(word)) or "").islower()
        )

    def _find(self, word: str) -> str | None:
        """Return what the dictionary has for a word, unless that is another word altogether."""
        if not self._look_up or word.isupper() or not (lemma := self._look_up(word)):
            return None
        folded, folded_lemma = self._forms.fold(word), self._forms.fold(lemma)
        # English participles, such as 'encoding' and 'embedded', are terms of their own.
        is_no_plural = self._forms.language == "en" and not folded.endswith("s")
        if is_no_plural or folded == folded_lemma:
            return word
        return _in_case_of(word, lemma) if self._forms.is_form(folded, folded_lemma) else None


def _in_case_of(word: str, lemma: str) -> str:
    """Return a lemma whose first letters are capitals where a word's are."""
    n_same = shared_start(word.lower(), lemma.lower())
    return word[:n_same] + lemma[n_same:]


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
