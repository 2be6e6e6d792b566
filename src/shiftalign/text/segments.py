"""Find the words of raw text, as offsets into it. ICU decides, with a few more cuts."""

import logging
import re
import tempfile
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import pairwise

from shiftalign.errors import ShiftalignError, missing_extra
from shiftalign.text.words import MAX_CHARACTERS, Words, is_text

Offsets = tuple[tuple[int, int], ...]
"""Each word's start and end, in code points. The end is not part of it."""

SEGMENTERS = ("icu", "jieba")

_HAN = re.compile("([\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f]+)")
_SOLID = re.compile(r"\S+")
# ICU keeps l'homme and John's whole. They are cut after an elided word and before a clitic.
_ELIDED = r"[cdjlmnst]|qu|(?:jus|lors|puis|quoi)qu|(?:a|da|de|ne|su|que)ll|un|quest|anch|com|dov"
_JOINT = re.compile(
    rf"^(?:{_ELIDED})['’](?=[aeiouyhàâäéèêëìíîïòóôöùúûüæœ\d])"
    r"|(?=['’](?:s|re|ll|ve|d|m)$)",
    re.IGNORECASE,
)


def segment(text: str, segmenter: str = "icu") -> Offsets:
    """Spaces, and characters that show nothing, belong to no word."""
    if len(text) > MAX_CHARACTERS or not is_text(text):
        return ((0, len(text)),)  # Left whole, for the checks on a pair to refuse.
    found: list[tuple[int, int]] = []
    start = 0
    for piece in _pieces(text, segmenter):
        if piece.isalnum():  # As most are.
            found.append((start, start + len(piece)))
        elif piece != " ":
            found += _words_in(piece, start)
        start += len(piece)
    return tuple(found)


def _words_in(piece: str, start: int) -> Iterator[tuple[int, int]]:
    for solid in _SOLID.finditer(piece):
        if any(unicodedata.category(char) not in ("Cc", "Cf") for char in solid[0]):
            cuts = [0, *_joints(solid[0]), len(solid[0])]
            yield from pairwise(start + solid.start() + cut for cut in cuts)


def words_at(text: str, offsets: Offsets) -> Words:
    return tuple(text[start:end] for start, end in offsets)


def check_segmenter(segmenter: str) -> None:
    if segmenter not in SEGMENTERS:
        raise ShiftalignError(f"--segmenter is one of {', '.join(SEGMENTERS)}; not {segmenter!r}")
    if segmenter == "jieba":
        _jieba()


def _pieces(text: str, segmenter: str) -> Iterator[str]:
    """They add up to the text. ICU's own offsets are not used: they count UTF-16 units."""
    from icu4py.breakers import WordBreaker

    if segmenter != "jieba":
        yield from WordBreaker(text, "")
        return
    for run in _HAN.split(text):
        yield from _jieba()(run) if _HAN.match(run) else WordBreaker(run, "")


def _joints(word: str) -> list[int]:
    if "'" not in word and "’" not in word:
        return []
    return sorted({joint.end() for joint in _JOINT.finditer(word)} - {0, len(word)})


@cache
def _jieba() -> Callable[[str], Iterable[str]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            import jieba
    except ImportError as error:
        raise missing_extra("--segmenter jieba", "jieba") from error
    jieba.setLogLevel(logging.WARNING)
    tokenizer = jieba.Tokenizer()
    # Left to itself, jieba would load its dictionary from a file that any user can put in /tmp.
    with tempfile.TemporaryDirectory() as private:
        tokenizer.tmp_dir = private
        tokenizer.initialize()
    return tokenizer.cut
