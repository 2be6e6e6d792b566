"""Find in a translation what translators copy: code, names, equations and notes' marks."""

import re
from itertools import takewhile
from operator import eq

from shiftalign.formats.documents.inline import FIELD_TAG, FIXED_TAG, REFERENCE_TAG
from shiftalign.jobs.project.documents.sides import folded
from shiftalign.segments.tags import VERBATIM

SHIFTED_TAGS = ("sup", "sub")
"""The names of the tags that raise or lower their text."""
OBJECT_TAGS = (FIXED_TAG, FIELD_TAG)
"""The names of the pairs that may enclose nothing but their own text."""

_COPIED_TAGS = frozenset({*VERBATIM, *SHIFTED_TAGS, *OBJECT_TAGS, REFERENCE_TAG})
# These two are judgements.
_MIN_NAME_CHARACTERS = 3
_MAX_ENDING_CHARACTERS = 3  # A gloss may have another ending than its original.
_BRACKETS = re.compile(r" ?[(（]([^()（）]+)[)）]")
# This is a number in brackets, a raised one, or one straight after a clause's punctuation.
_ANY_NOTE_MARK = r" ?\[\^?\d{1,4}\]|[⁰¹²³⁴-⁹]+|(?<=[^\W\d][.,;:!?”»)。])\d{1,3}(?!\w|[.,]\d)"


def is_copied(text: str, tag_name: str, source: str, target: str) -> bool:
    """Return True if the text inside a pair is code, an object, or a name that was not translated.

    A name counts if the translation has it as often as the source does, and not just as a gloss.
    """
    if tag_name in _COPIED_TAGS:
        return True
    is_plain_word = text.isalpha() and text.islower()
    if len(text) < _MIN_NAME_CHARACTERS or is_plain_word or target.count(text) < source.count(text):
        return False
    return all(target.count(opener + text) <= source.count(f"({text}") for opener in "(（")


def gloss_end(text: str, source: str, target: str, offset: int) -> int:
    """Return the end of a gloss at an offset, if it repeats this source text, or else the offset.

    A translator who writes 'dépôt (repository)' for a term formats the two as one.
    """
    gloss = _BRACKETS.match(target, offset)
    if not gloss or f"({gloss[1]})" in source:
        return offset
    gloss_words, words = (re.findall(r"\w+", phrase.casefold()) for phrase in (gloss[1], text))
    is_repeated = len(gloss_words) == len(words) and all(map(_is_same_word, gloss_words, words))
    return gloss.end() if words and is_repeated else offset


def find_copies(text: str, tag_name: str, before: str, target: str) -> list[tuple[int, int]]:
    """Return the spans of a translation that have the text of a pair.

    Args:
        text: What the pair encloses in the source.
        tag_name: The name of its tag.
        before: The character before it in the source, if there is one.
        target: The translation.
    """
    if not text.strip():
        return []
    pattern, plain_target = r"\s*".join(map(re.escape, folded(text).split())), folded(target)
    searches = [(_as_whole_word(pattern, text), plain_target)]
    if tag_name in SHIFTED_TAGS:
        # Its digits may be raised in the translation too, or else follow the same character.
        if before.strip():
            searches = [(f"(?<={re.escape(folded(before))}){pattern}", plain_target)]
        if folded(text) != text:
            searches.insert(0, (re.escape(text), target))
    elif tag_name == FIXED_TAG:
        characters = "".join(folded(text).split())
        searches.append((r"\s*".join(map(re.escape, characters)), plain_target))
    elif tag_name == FIELD_TAG:  # A page's number may have changed.
        searches.append((r"\d+" if text.isdigit() else pattern, plain_target))
    all_spans = ([match.span() for match in re.finditer(*search)] for search in searches)
    return next(filter(None, all_spans), [])


def find_note_mark(mark: str, source: str, target: str, start: int) -> re.Match[str] | None:
    """Find the first mark of a note that a translation has from an offset on, and its source lacks.

    `mark` is what the source's reference shows, or '' if that is not known.
    """
    pattern = _ANY_NOTE_MARK
    if spelled := re.escape(mark):
        pattern += rf"|(?<![\d\s])(?<!\d[.,]){spelled}(?!\w|[.,]\d)"
        pattern += rf"|^{spelled}(?= )|(?<= ){spelled}$"
    for match in re.compile(pattern).finditer(target, start):
        is_inside_word = match[0][0].isalpha() and target[: match.start()][-1:].isalpha()
        if target.count(match[0]) > source.count(match[0]) and not is_inside_word:
            return match
    return None


def _is_same_word(first: str, second: str) -> bool:
    """Return True if two words differ at most in a short ending."""
    n_shared = sum(takewhile(bool, map(eq, first, second)))
    n_different = max(len(first), len(second)) - n_shared
    return n_different <= min(n_shared, _MAX_ENDING_CHARACTERS)


def _as_whole_word(pattern: str, text: str) -> str:
    """Return a pattern that matches a text only where no Latin letter or digit continues it."""
    before = r"(?<![A-Za-z0-9_])" if text[0].isalnum() else ""
    after = r"(?![A-Za-z0-9_])" if text[-1].isalnum() else ""
    return before + pattern + after
