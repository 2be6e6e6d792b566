"""Tell when text that is to be split at spaces is not tokenised, or has no spaces at all."""

import re
from collections.abc import Iterable

from shiftalign.characters import CJK_COMMAS, COMMON_SENTENCE_ENDS, UNSPACED
from shiftalign.text.segmenter import find_word_offsets
from shiftalign.text.words import (
    MAX_CHARACTERS,
    Sentence,
    SentencePair,
    is_text,
    looks_raw,
    looks_unsegmented,
    split,
)

_ANY_SPACE = re.compile("[ \t\xa0\u2000-\u200a\u202f\u3000]+")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]{{3}}")
_ATTACHED_FINAL_PUNCTUATION = re.compile(rf"[^\s.][{COMMON_SENTENCE_ENDS}]$")
_SPACED_PUNCTUATION = re.compile(rf" [.,](?: |$)| [{CJK_COMMAS}。]")


def seem_raw(pairs: Iterable[SentencePair]) -> bool:
    """Return True if more texts look untokenised than tokenised. Each comes with a translation."""
    n_raw = n_tokenised = 0
    for text, translation in pairs:
        if not isinstance(text, str) or not (words := split(text)):
            continue
        if _SPACED_PUNCTUATION.search(text):
            n_tokenised += 1
        elif (
            looks_raw(text, words)
            or _ATTACHED_FINAL_PUNCTUATION.search(text.rstrip())
            or looks_unsegmented(words, split(translation))
            or _hides_words(text)
        ):
            n_raw += 1
    return n_raw > n_tokenised


def unspaced_side(source: Sentence, target: Sentence) -> str | None:
    """Return 'source' or 'target' if spaces would find few of that side's words, or else None.

    That is so in untokenised Chinese, Japanese or Thai, and where other spaces than ASCII's part
    the words. A list of words is the caller's own choice, and never counts.
    """
    for name, side, other_side in ("source", source, target), ("target", target, source):
        if _hides_words(side) and (len(split(other_side)) > 1 or _hides_words(other_side)):
            return name
    return None


def why_unspaced(side: str) -> str:
    """Return the message for a source or a target that `unspaced_side` has found."""
    return (
        f"the {side} lacks plain spaces between its words. Give `raw=True` to have the words "
        "found, or tokenise the text"
    )


def _hides_words(sentence: Sentence) -> bool:
    """Return True if a string has over twice as many words as ASCII spaces would find."""
    if not isinstance(sentence, str) or sentence.isascii() or len(sentence) > MAX_CHARACTERS:
        return False
    if _UNSPACED_RUN.search(sentence) and is_text(sentence):
        n_words = len(find_word_offsets(sentence, "icu"))
    else:
        n_words = len(_ANY_SPACE.split(sentence.strip()))
    return n_words > 2 * len(split(sentence))
