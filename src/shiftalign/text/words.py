"""Split tokenised sentences into words, and check that a pair of them can be aligned."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from shiftalign.characters import (
    CJK_COMMAS,
    CJK_SENTENCE_ENDS,
    LATIN_SENTENCE_ENDS,
    UNSPACED,
)
from shiftalign.errors import ShiftalignError

# Both limits are judgements: far past any real sentence, and they bound the memory of one pair.
MAX_WORDS = 4096
"""The most words on one side of a pair."""
MAX_CHARACTERS = 200_000
"""The most characters on one side of a pair, and on one line of a text file."""

Sentence = str | Sequence[str]
"""A sentence as the user gives it: a string, or a list of words."""
SentencePair = tuple[Sentence, Sentence]
Words = tuple[str, ...]

_OTHER_SPACE = re.compile(r"[^\S \t]")
_LONE_PUNCTUATION = frozenset(LATIN_SENTENCE_ENDS + "," + CJK_COMMAS + "。")
_LONE_ENDINGS = frozenset(" " + mark for mark in _LONE_PUNCTUATION)
# The numbers of letters are judgements, which keep abbreviations such as 'etc.' from counting.
# The pattern starts at a mark and looks back, since a search for letters is many times slower.
_ATTACHED_PUNCTUATION = re.compile(
    rf"[,!?.{CJK_COMMAS}{CJK_SENTENCE_ENDS}]"
    r"(?:(?<=[^\W\d_]{2}[,!?])(?: |$)|(?<=[^\W\d_]{5}\.)$"
    rf"|(?<=\w{{4}}[{CJK_COMMAS}。])\w|(?<=\w{{6}}[{CJK_SENTENCE_ENDS}])$)"
)


class Pair(NamedTuple):
    """A sentence and its translation, each as a tuple of words."""

    source: Words
    target: Words

    def swapped(self) -> "Pair":
        """Return the pair with its source and target exchanged."""
        return Pair(self.target, self.source)


def split(sentence: Sentence) -> Words:
    """Split a string into words at ASCII spaces and tabs. A list's items are kept whole."""
    if isinstance(sentence, str):
        return tuple(filter(None, sentence.rstrip("\r\n").replace("\t", " ").split(" ")))
    words = sentence.tolist() if hasattr(sentence, "tolist") else sentence
    if isinstance(words, Sequence) and all(isinstance(word, str) for word in words):
        return tuple(map(str, words))
    raise ShiftalignError(f"a sentence is a string or a list of strings, not {sentence!r:.60}")


def as_pair(sentences: SentencePair) -> Pair:
    """Split a source and a target into words, unless they are a `Pair` already."""
    return sentences if isinstance(sentences, Pair) else Pair(*map(split, sentences))


def is_punctuation(word: str) -> bool:
    """Return True if the word is not empty and has only punctuation characters."""
    return bool(word) and all(unicodedata.category(char)[0] == "P" for char in word)


def is_text(string: str) -> bool:
    """Return True unless the string holds a lone surrogate, as undecodable bytes leave behind."""
    try:
        return string.isascii() or bool(string.encode())  # This is quicker than a search.
    except UnicodeError:
        return False


def why_unalignable(pair: Pair) -> str | None:
    """Return why no model can align this pair, such as an empty side, or None if one can."""
    if not pair.source and not pair.target:
        return "both sides are empty"
    for side, words in zip(Pair._fields, pair, strict=True):
        if not words:
            return f"the {side} is empty"
        if len(words) > MAX_WORDS:
            return f"too long: the {side} has {len(words):,} words, and the limit is {MAX_WORDS:,}"
        text = "".join(words)
        if len(text) > MAX_CHARACTERS:
            return f"too long: the {side} has over {MAX_CHARACTERS:,} characters"
        if not is_text(text):
            return f"the {side} is not valid Unicode"
    return None


def is_plainly_alignable(sentence: Sentence) -> bool:
    """Return True if it is clear, without splitting, that `why_unalignable` accepts a sentence."""
    if not isinstance(sentence, str):
        return False
    return len(sentence) <= 2 * MAX_WORDS and bool(sentence.strip()) and is_text(sentence)


def looks_raw(sentence: Sentence, words: Words) -> bool:
    """Return True if a string seems untokenised: punctuation sticks to words, and none is alone."""
    if not isinstance(sentence, str) or len(sentence) > MAX_CHARACTERS:
        return False
    return may_look_raw(sentence) and _LONE_PUNCTUATION.isdisjoint(words)


def may_look_raw(sentence: str) -> bool:
    """Return False if `looks_raw` is false of a string, as can mostly be told without its words."""
    if sentence.rstrip(" ")[-2:] in _LONE_ENDINGS:
        return False
    return bool(_ATTACHED_PUNCTUATION.search(sentence.strip()))


def looks_unsegmented(words: Words, other_side: Words) -> bool:
    """Return True if a side's only word seems to be a whole sentence.

    That happens in a script without spaces, and where words are parted by non-ASCII spaces.
    """
    if len(words) > 1:
        return False
    lacks_spaces = len(other_side) >= 3 and UNSPACED.count(words[0]) >= 4
    return lacks_spaces or len(_OTHER_SPACE.findall(words[0])) >= 2
