"""Find a known translation among the words of a sentence, allowing for its other forms."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import IntEnum
from itertools import pairwise

from shiftalign.characters import HANGUL, HIRAGANA, UNSPACED
from shiftalign.terminology.forms import WordForms, split_term
from shiftalign.text.spelling import without_marks

# All three are judgements.
_MIN_SIMILARITY = 0.7
_MIN_SHARED_START = 5
_MIN_SHARED_STEM = 4

# Japanese writes its endings and particles in hiragana, and a final long vowel is optional.
_JAPANESE_ENDING = re.compile(f"ー?[{HIRAGANA}]+|ー$")
_WORD_OR_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+|[^{UNSPACED}]+")


class Likeness(IntEnum):
    """How like a word is to the word that is sought. A higher value is a better match."""

    NONE = 0
    SIMILAR = 1
    """The word is spelled much alike. It may be an irregular form, or a related word."""
    COMPOUND = 2
    FORM = 3
    SAME = 4


def content_words(phrase: str, forms: WordForms) -> list[str]:
    """Return the folded words of a phrase that all of its forms have.

    Punctuation, articles and Japanese endings are left out, unless the phrase has nothing else.
    """
    words = []
    for chunk in phrase.split():
        for run in _WORD_OR_UNSPACED_RUN.findall(chunk):
            if run in UNSPACED:
                words += [word for word in _JAPANESE_ENDING.split(forms.fold(run)) if word]
            else:
                words += [forms.fold(part) for part in split_term(run) if part[0].isalnum()]
    content = [word for word in words if not forms.is_function_word(word)]
    return content or words or [forms.fold(phrase)]


def find_word(base: str, words: Sequence[str], forms: WordForms) -> dict[int, Likeness]:
    """Map the index of each folded word that is like a base word to how like it is."""
    found = {} if base in UNSPACED else _find_spaced_word(base, words, forms)
    # A segmenter may cut the base into pieces, and a writer may put a hyphen or a space in it.
    indices = [index for index, word in enumerate(words) if word != "-" for _ in word]
    joined = "".join(word for word in words if word != "-")
    for match in re.finditer(re.escape(base), joined):
        first, last = indices[match.start()], indices[match.end() - 1]
        starts_word = match.start() == 0 or indices[match.start() - 1] != first
        if base in UNSPACED or (starts_word and first != last):
            found |= dict.fromkeys(range(first, last + 1), Likeness.SAME)
    return found


def _find_spaced_word(base: str, words: Sequence[str], forms: WordForms) -> dict[int, Likeness]:
    """Map the index of each word that is like a base word, taken alone, to how like it is."""
    likenesses = (likeness(word, base, forms) for word in words)
    return {index: value for index, value in enumerate(likenesses) if value}


def likeness(word: str, base: str, forms: WordForms) -> Likeness:
    """Return how like one folded word is to a base word."""
    if word == base:
        return Likeness.SAME
    best = Likeness.NONE
    for part in split_term(word):
        if forms.is_form(part, base) or _is_same_korean_verb(part, base, forms):
            return Likeness.FORM
        if forms.is_in_compound(part, base):
            best = Likeness.COMPOUND
        elif not best and _is_similar(part, base, forms):
            best = Likeness.SIMILAR
    return best


def has_same_words(first: str, second: str, forms: WordForms) -> bool:
    """Return True if two texts differ only in inflection, order, articles and punctuation."""
    first_words, second_words = content_words(first, forms), content_words(second, forms)
    if "".join(first_words) == "".join(second_words):
        return True
    return all(
        any(max(likeness(a, b, forms), likeness(b, a, forms)) >= Likeness.FORM for b in others)
        for words, others in ((first_words, second_words), (second_words, first_words))
        for a in words
    )


def are_related(first: str, second: str, forms: WordForms) -> bool:
    """Return True if each word of one phrase is at all like a word of the other."""
    return has_words_like(first, second, forms) or has_words_like(second, first, forms)


def has_words_like(text: str, phrase: str, forms: WordForms) -> bool:
    """Return True if each content word of a phrase is at all like some word of a text."""
    words = content_words(text, forms)
    return all(find_word(base, words, forms) for base in content_words(phrase, forms))


def _is_same_korean_verb(word: str, base: str, forms: WordForms) -> bool:
    """Return True if a word has the stem of a Korean base that itself ends in several morphemes."""
    if base not in HANGUL:
        return False
    stems = (stem for stem in forms.possible_stems(base) if 2 <= len(stem) <= len(base) - 2)
    return any(map(word.startswith, stems))


def _is_similar(word: str, base: str, forms: WordForms) -> bool:
    """Return True if two words share a stem, their start or most letters, accents aside."""
    if len(stem := forms.stem(base)) >= _MIN_SHARED_STEM and stem in word:
        return True
    if not word.isascii() or not base.isascii():
        word, base = without_marks(word), without_marks(base)
    if len(base) >= _MIN_SHARED_START and word.startswith(base[:_MIN_SHARED_START]):
        return True
    if set(pairwise(word)).isdisjoint(pairwise(base)):  # This is far quicker than the ratio.
        return False
    return SequenceMatcher(None, word, base).ratio() >= _MIN_SIMILARITY
