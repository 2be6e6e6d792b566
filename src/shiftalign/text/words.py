"""What a word is, and how many of them a sentence may have."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from shiftalign.errors import ShiftalignError

MAX_WORDS = 4096
"""Words per side."""
MAX_CHARACTERS = 200_000
"""Characters per side, and per line of a text file."""

Sentence = str | Sequence[str]
Words = tuple[str, ...]

_OTHER_SPACE = re.compile(r"[^\S \t]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Thai, Lao, Myanmar, Khmer, kana and Han: the scripts written without spaces.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff]")
_LONE_MARKS = frozenset(",.!?，、。")
_GLUED_MARK = re.compile(r"[^\W\d_]{2}[,!?](?: |$)|[^\W\d_]{5}\.$|\w{4}[、，。]\w|\w{6}[。！？]$")


class Pair(NamedTuple):
    """A sentence and its translation, each as words."""

    source: Words
    target: Words

    def swapped(self) -> "Pair":
        return Pair(self.target, self.source)


def split(sentence: Sentence) -> Words:
    """Split a string on ASCII space and tab. A list's items are kept whole."""
    if isinstance(sentence, str):
        return tuple(filter(None, sentence.rstrip("\r\n").replace("\t", " ").split(" ")))
    words = sentence.tolist() if hasattr(sentence, "tolist") else sentence
    if isinstance(words, Sequence) and all(isinstance(word, str) for word in words):
        return tuple(map(str, words))
    raise ShiftalignError(f"a sentence is a string or a list of strings, not {sentence!r:.60}")


def is_punctuation(word: str) -> bool:
    return bool(word) and all(unicodedata.category(char)[0] == "P" for char in word)


def is_unspaced(char: str) -> bool:
    """Whether it is of a script that is written without spaces."""
    return bool(_UNSPACED.match(char))


def goes_on(before: str, after: str) -> bool:
    """Whether two characters with only markup between them seem to be letters of one word."""
    if not before.isalpha() or not after.isalpha() or is_unspaced(before) or is_unspaced(after):
        return False
    return before.isupper() or not after.isupper()


def is_text(string: str) -> bool:
    """False if the string holds what is left of undecodable bytes."""
    return string.isascii() or not _SURROGATE.search(string)


def refusal(pair: Pair) -> str | None:
    """Why this pair cannot be aligned by any model, if so."""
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


def looks_raw(sentence: Sentence, words: Words) -> bool:
    """Whether marks stick to the words of a string, and none stands alone."""
    if not isinstance(sentence, str) or len(sentence) > MAX_CHARACTERS:
        return False
    return _LONE_MARKS.isdisjoint(reversed(words)) and bool(_GLUED_MARK.search(sentence.strip()))


def looks_unsegmented(words: Words, other_side: Words) -> bool:
    """A whole sentence as one word: in a script without spaces, or with other spaces than ours."""
    if len(words) > 1:
        return False
    unspaced = len(other_side) >= 3 and len(_UNSPACED.findall(words[0])) >= 4
    return unspaced or len(_OTHER_SPACE.findall(words[0])) >= 2
