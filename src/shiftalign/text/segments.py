"""Find the words of raw text, as offsets into it. ICU decides, with a few more cuts."""

import logging
import re
import tempfile
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

from shiftalign.errors import ShiftalignError, missing_extra
from shiftalign.text.protected import Kind, Protected, character, protected
from shiftalign.text.tags import STYLES, tag_name
from shiftalign.text.words import MAX_CHARACTERS, Words, goes_on, is_text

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


def segment(text: str, segmenter: str = "icu", *, with_markup: bool = False) -> Offsets:
    """Spaces, and characters that show nothing, belong to no word.

    Protected text is one word or none. `with_markup`, each tag and escape is a word too.
    """
    if len(text) > MAX_CHARACTERS or not is_text(text):
        return ((0, len(text)),)  # Left whole, for the checks on a pair to refuse.
    if not (items := protected(text)):
        return _segment_plain(text, segmenter)
    found: list[tuple[int, int]] = []
    done, inside = 0, []
    for item in items:
        if _may_be_inside_word(text, item, with_markup):
            inside.append(item)
            continue
        found += _segment_around(text, done, item.start, inside, segmenter)
        if with_markup or item.kind in (Kind.PLACEHOLDER, Kind.LITERAL):
            found.append((item.start, item.end))
        done, inside = item.end, []
    return (*found, *_segment_around(text, done, len(text), inside, segmenter))


def _may_be_inside_word(text: str, item: Protected, with_markup: bool) -> bool:
    """As in caf&eacute; and <b>H</b>ello."""
    start, end, kind = item
    if kind is Kind.CHARACTER:
        return not character(text[start:end]).isspace()
    if with_markup or kind is not Kind.TAG or tag_name(text[start:end]) not in STYLES:
        return False
    return goes_on(text[max(start - 1, 0) : start], text[end : end + 1])


def _segment_around(
    text: str, start: int, end: int, inside: Sequence[Protected], segmenter: str
) -> Iterator[tuple[int, int]]:
    """A stretch of the text, read with the characters that those inside it stand for."""
    parts, sources = [], []  # Where each character that is read comes from.
    for first, last, kind in [*inside, Protected(end, end, Kind.TAG)]:
        read = character(text[first:last]) if kind is Kind.CHARACTER else ""
        parts += [text[start:first], read[:1]]
        sources += [(k, k + 1) for k in range(start, first)] + [(first, last)] * len(read[:1])
        start = last
    for first, last in _segment_plain("".join(parts), segmenter):
        yield sources[first][0], sources[last - 1][1]


def _segment_plain(text: str, segmenter: str) -> Offsets:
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


def joined_words(words: Words, offsets: Offsets | None) -> str:
    """Those of raw text have a space between them only where it had one."""
    if not offsets:
        return " ".join(words)
    spaces = ["", *(" " * (end < start) for (_, end), (start, _) in pairwise(offsets))]
    return "".join(space + word for space, word in zip(spaces, words, strict=True))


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
