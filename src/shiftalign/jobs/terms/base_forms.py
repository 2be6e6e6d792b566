"""Choose the form in which a term is listed, from the forms that a corpus has of it.

A single word is put into its dictionary form. The words of a phrase may have to agree, so the
corpus's form that has most words in their dictionary form is taken. With no dictionary, the
shortest form is.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from shiftalign.jobs.terms.lemmas import Lemmas
from shiftalign.terminology.counting import Spelling
from shiftalign.terminology.forms import WordForms, english_plurals

# All of these are judgements.
_SENTENCE_START_VOTE = 0.4  # A spelling counts for less where any word would be capitalised.
_MIN_INVARIABLE_COUNT = 5  # A term that is always written alike, as 'settings' may be, stays so.
_MAX_ENDING_LETTERS = 3  # A form that is more letters shorter is another part of speech.
_MIN_GRAMMAR_WORD_ZIPF = 5.7  # Words as common as 'many' and 'between' are in no compound.

_SideSpellings = Mapping[tuple[str, bool], int]
"""How often each text of one side occurs, at the start of a sentence and elsewhere."""


class ListedForm(NamedTuple):
    """One side of a term as it is listed."""

    text: str
    is_inflected: bool | None
    """Whether the text is no base form, or None if the dictionary has none of its words."""


class BaseForms:
    """Chooses the base forms of terms.

    Args:
        spellings: The spellings of all the terms.
        forms: The forms of the source's language and of the target's.
    """

    def __init__(self, spellings: Iterable[Spelling], forms: Sequence[WordForms]) -> None:
        words: list[set[str]] = [set(), set()]
        self._forms = forms
        self._single_words: set[tuple[str, str]] = set()
        for source, target, _ in spellings:
            words[0].update(source.split())
            words[1].update(target.split())
            if " " not in source + target:
                self._single_words.add(self._word_key(source, target))
        self._source, self._target = map(_FormChooser, words, forms)

    def choose(self, spellings: Mapping[Spelling, int]) -> tuple[ListedForm, ListedForm]:
        """Return a term's source and target, given how often each of its spellings occurs."""
        for side, forms in enumerate(self._forms):
            spellings = _without_verb_forms(spellings, side, forms)
        sources, targets = _one_side(spellings, 0), _one_side(spellings, 1)
        if _is_invariable([sources, targets]):
            source, target = self._source.best_form(sources), self._target.best_form(targets)
            if {source.is_inflected, target.is_inflected} != {True, False}:
                return ListedForm(source.text, False), ListedForm(target.text, False)
        source = self._source.base_form(sources)
        if self._forms[0].language == "en":  # Its stems also join a verb with the verb's noun.
            targets = _one_side(spellings, 1, source.text, *english_plurals(source.text)) or targets
        target = self._target.base_form(targets)
        if not self._forms[1].has_stemmer and target.is_inflected is None:
            return source, target  # The target's language has no plural that we know of.
        if target.is_inflected is None:
            target = self._target.best_form(_one_side(spellings, 1, source.text) or targets)
        elif target.is_inflected and (headed := self._with_base_head(source, target, targets)):
            return source, headed
        # A phrase is listed as the corpus has it, so both sides are singular or both are plural.
        is_as_written = target.is_inflected is not False or " " in target.text
        if is_as_written and (paired := _one_side(spellings, 0, target.text)):
            source = self._source.best_form(paired)
        return source, target

    def _with_base_head(
        self, source: ListedForm, target: ListedForm, targets: _SideSpellings
    ) -> ListedForm | None:
        """Return a target phrase with its first word in the dictionary form, if that is safe.

        It is safe if that word translates the head of an English source, and the other words do
        not agree with it, which shows when it varies and they do not.
        """
        first, _, rest = target.text.partition(" ")
        parts = {text.casefold().partition(" ") for text, _ in targets}
        n_with_same_rest = sum(other_rest == rest.casefold() for _, _, other_rest in parts)
        lemma = self._target.lemmas.of(first)
        if self._forms[0].language != "en" or not lemma or not rest or n_with_same_rest < 2:
            return None
        is_head = self._word_key(source.text.split()[-1], lemma) in self._single_words
        return ListedForm(f"{lemma} {rest}", is_inflected=False) if is_head else None

    def _word_key(self, source: str, target: str) -> tuple[str, str]:
        """Return a key for any form of a source word with exactly this form of a target word."""
        return self._forms[0].stem(self._forms[0].fold(source)), self._forms[1].fold(target)


class _FormChooser:
    """Chooses among the forms of one side of a term."""

    def __init__(self, words: Iterable[str], forms: WordForms) -> None:
        self._forms = forms
        self._is_english = forms.language == "en"
        self.lemmas = Lemmas(words, forms)

    def base_form(self, spellings: _SideSpellings) -> ListedForm:
        """Return the best form, with its last word in the dictionary form if no word must agree."""
        form = self.best_form(spellings)
        *others, last = form.text.split(" ")
        is_english_compound = self._is_english and all(
            self._forms.zipf(word.lower()) < _MIN_GRAMMAR_WORD_ZIPF for word in others
        )
        if (others and not is_english_compound) or not (lemma := self.lemmas.of(last)):
            return form
        text = " ".join([*others, lemma])
        is_in_corpus = any(text.casefold() == other.casefold() for other, _ in spellings)
        if not is_in_corpus and self.lemmas.may_be_other_word(last):
            return form
        return ListedForm(text, is_inflected=False)

    def best_form(self, spellings: _SideSpellings) -> ListedForm:
        """Return the spelling that is nearest to a base form, in the term's usual letter case."""
        votes: dict[str, float] = defaultdict(float)
        for (text, is_at_start), count in spellings.items():
            votes[text] += count * _SENTENCE_START_VOTE if is_at_start else count
        commonest = max(votes, key=lambda text: (votes[text], text))
        starters = {text.casefold() for text, is_at_start in spellings if is_at_start}

        def merit(text: str) -> tuple[float, ...]:
            """Rank a form. One that starts a sentence is likely to be in the nominative."""
            if self._is_english:
                return commonest.casefold() in english_plurals(text), votes[text]
            length = sum(map(str.isalnum, text))
            is_same_word = len(commonest) - len(text) <= _MAX_ENDING_LETTERS * len(text.split())
            if n_lemmas := self._count_lemmas(text, votes):
                return is_same_word, n_lemmas, votes[text]
            is_starter = self._forms.has_stemmer and text.casefold() in starters
            return is_same_word, 0, is_starter, -length, votes[text]

        text = max(sorted(votes, reverse=True), key=merit)
        are_lemmas = self._are_lemmas(text.split()[-1] if self._is_english else text)
        if text.split()[0].istitle() and self._starts_in_lower_case(text, spellings):
            text = self._forms.lower(text[0]) + text[1:]
        return ListedForm(text, not any(are_lemmas) if are_lemmas else None)

    def _count_lemmas(self, text: str, spellings: Iterable[str]) -> int:
        """Count the words of a text that show it to be a base form.

        A later word does not show that if it varies in the corpus while the first word stays.
        """
        first, _, rest = text.partition(" ")
        others = (other.casefold().partition(" ") for other in spellings)
        rests = {
            other_rest for other_first, _, other_rest in others if other_first == first.casefold()
        }
        return sum(self._are_lemmas(first if rest and len(rests) > 1 else text))

    def _are_lemmas(self, text: str) -> list[bool]:
        """Return for each content word that the dictionary has whether it is a base form."""
        words = [word for word in text.split() if not self._forms.is_function_word(word.lower())]
        return [lemma == word for word in words if (lemma := self.lemmas.of(word))]

    def _starts_in_lower_case(self, text: str, spellings: _SideSpellings) -> bool:
        """Return True if a term has no capital inside sentences, or else in the dictionary."""
        n_lower = sum(count for (other, _), count in spellings.items() if other[0].islower())
        n_capitalised = sum(
            count
            for (other, is_at_start), count in spellings.items()
            if other[0].isupper() and not is_at_start
        )
        if self._is_english and not text[1:].islower():  # It is a name, or is in title case.
            return False
        if n_lower or n_capitalised:
            return n_lower > n_capitalised
        return self.lemmas.is_lower_case(text.split()[0])


def _one_side(
    spellings: Mapping[Spelling, int], side: int, *partners: str
) -> Counter[tuple[str, bool]]:
    """Return the spellings of one side. With `partners`, only those that translate one."""
    counts: Counter[tuple[str, bool]] = Counter()
    for (source, target, is_at_start), count in spellings.items():
        text, other = (target, source) if side else (source, target)
        if not partners or other.casefold() in map(str.casefold, partners):
            counts[text, is_at_start] += count
    return counts


def _without_verb_forms(
    spellings: Mapping[Spelling, int], side: int, forms: WordForms
) -> Mapping[Spelling, int]:
    """Leave out the likes of 'saving' on one side, if 'save' has the same translation.

    A participle with a translation of its own, as 'setting' may have, is a term and stays.
    """

    def has_participle(spelling: Spelling) -> bool:
        """Return True if the side's text has an English participle."""
        text = spelling.target if side else spelling.source
        return any(map(forms.is_participle, text.lower().split()))

    translations = {
        spelling: (spelling.source if side else spelling.target).casefold()
        for spelling in spellings
    }
    of_bare_verbs = {
        text for spelling, text in translations.items() if not has_participle(spelling)
    }
    return {
        spelling: count
        for spelling, count in spellings.items()
        if not has_participle(spelling) or translations[spelling] not in of_bare_verbs
    }


def _is_invariable(sides: Sequence[Counter[tuple[str, bool]]]) -> bool:
    """Return True if a term occurs often, and in only one form on each side."""
    has_one_form = all(len({text.casefold() for text, _ in side}) == 1 for side in sides)
    return has_one_form and sides[0].total() >= _MIN_INVARIABLE_COUNT
