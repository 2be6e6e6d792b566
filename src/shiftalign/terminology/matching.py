"""Find a known translation among the words of a sentence, allowing for its other forms."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import IntEnum
from itertools import pairwise

from shiftalign.characters import HANGUL, HIRAGANA, UNSPACED
from shiftalign.terminology.forms import WordForms, shared_start, split_term
from shiftalign.text.spelling import without_marks

# All of these are judgements.
_MIN_SIMILARITY = 0.7
_MIN_SHARED_START = 5
_MIN_SHARED_STEM = 4
_MAX_AFFIX_LETTERS = 3

# Japanese writes its endings and particles in hiragana, and a final long vowel is optional.
_JAPANESE_ENDING = re.compile(f"ー?[{HIRAGANA}]+|ー$")
_WORD_OR_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+|[^{UNSPACED}]+")


class Likeness(IntEnum):
    """How like a word is to the word that is sought. A higher value is a better match."""

    NONE = 0
    SIMILAR = 1
    """The word is spelled much alike. It may be an irregular form, or a related word."""
    COMPOUND = 2
    """The word has the other one, or its stem, as a part."""
    FORM = 3
    SAME = 4


def content_words(phrase: str, forms: WordForms) -> list[str]:
    """Return the folded words of a phrase that all of its forms have.

    Punctuation, articles and Japanese endings are left out, unless the phrase has nothing else.
    """
    words = _folded_words(phrase, forms)
    return [word for word in words if not forms.is_function_word(word)] or words


def _folded_words(text: str, forms: WordForms) -> list[str]:
    """Return a text's folded words. A run with no spaces is cut only at its Japanese endings."""
    words = []
    for run in _WORD_OR_UNSPACED_RUN.findall(text):
        if run in UNSPACED:
            words += [word for word in _JAPANESE_ENDING.split(forms.fold(run)) if word]
        else:
            words += [forms.fold(part) for part in split_term(run) if part[0].isalnum()]
    return words or [forms.fold(text)]


def find_word(base: str, words: Sequence[str], forms: WordForms) -> dict[int, Likeness]:
    """Map the index of each folded word that is like a base word to how like it is."""
    if not base:
        return {}
    likenesses = {} if base in UNSPACED else _find_spaced_word(base, words, forms)
    # A segmenter may cut the base into pieces, and a writer may put a hyphen or a space in it.
    indices = [index for index, word in enumerate(words) if word != "-" for _ in word]
    joined = "".join(word for word in words if word != "-")
    for match in re.finditer(re.escape(base), joined):
        first, last = indices[match.start()], indices[match.end() - 1]
        starts_word = match.start() == 0 or indices[match.start() - 1] != first
        if base in UNSPACED or (starts_word and first != last):
            likenesses |= dict.fromkeys(range(first, last + 1), Likeness.SAME)
    return likenesses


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
        if forms.is_in_compound(part, base) or _has_stem_inside(part, base, forms):
            best = Likeness.COMPOUND
        elif not best and _is_similar(part, base):
            best = Likeness.SIMILAR
    return best


def has_same_words(first: str, second: str, forms: WordForms) -> bool:
    """Return True if two texts differ only in inflection, order and punctuation."""
    first_words, second_words = _folded_words(first, forms), _folded_words(second, forms)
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


def _has_stem_inside(word: str, base: str, forms: WordForms) -> bool:
    """Return True if a word has a base's stem with a prefix or an infix, as hinzugefügt has.

    A prefix before a whole form, as in deaktivieren, makes another word and does not count.
    """
    stem, plain_word = without_marks(forms.stem(base)), without_marks(word)
    if len(stem) < _MIN_SHARED_STEM or base in HANGUL:
        return False
    n_shared = shared_start(stem, plain_word)
    if n_shared >= _MAX_AFFIX_LETTERS:
        rest = stem[n_shared:]
        return rest in plain_word[n_shared:][: len(rest) + _MAX_AFFIX_LETTERS] and len(rest) != 1
    start = plain_word.find(stem)
    return start > 0 and not forms.is_form(word[start:], base)


def _is_similar(word: str, base: str) -> bool:
    """Return True if two words start alike or share most of their letters, accents aside."""
    if not word.isascii() or not base.isascii():
        word, base = without_marks(word), without_marks(base)
    if len(base) >= _MIN_SHARED_START and word.startswith(base[:_MIN_SHARED_START]):
        return True
    if set(pairwise(word)).isdisjoint(pairwise(base)):  # This is far quicker than the ratio.
        return False
    return SequenceMatcher(None, word, base).ratio() >= _MIN_SIMILARITY
