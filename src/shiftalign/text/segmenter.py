"""Find the words of raw text, as offsets into it. ICU decides, and elisions are cut off too."""

import logging
import re
import tempfile
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise

from shiftalign.characters import HAN, continues_word
from shiftalign.errors import ShiftalignError, missing_extra
from shiftalign.segments.accelerators import find_accelerator
from shiftalign.segments.scanner import (
    ProtectedSpan,
    SpanKind,
    decode_character,
    find_protected,
    may_have_protected,
)
from shiftalign.segments.tags import STYLES, tag_name
from shiftalign.text.japanese import japanese_tokens, load_sudachi
from shiftalign.text.word_cache import word_cache
from shiftalign.text.words import MAX_CHARACTERS, Sentence, Words, is_text, split

Offsets = tuple[tuple[int, int], ...]
"""Each word's start and end, in code points. The end is exclusive."""

SEGMENTERS = ("icu", "jieba", "sudachi")

_HAN_RUN = re.compile(f"([{HAN}]+)")
# ICU keeps l'homme and John's whole. We cut after a French or Italian elided word, and before an
# English clitic.
_ELIDED = r"[cdjlmnst]|qu|(?:jus|lors|puis|quoi)qu|(?:a|da|de|ne|su|que)ll|un|quest|anch|com|dov"
_APOSTROPHE_CUT = re.compile(
    rf"^(?:{_ELIDED})['’](?=[aeiouyhàâäéèêëìíîïòóôöùúûüæœ\d])"
    r"|(?=['’](?:s|re|ll|ve|d|m)$)",
    re.IGNORECASE,
)


def find_words(text: str, segmenter: str = "icu") -> Words:
    """Return the words at the offsets that `find_word_offsets` gives, in less time."""
    if is_plain_text(text):
        return _words_of_plain_text(text, segmenter)
    return words_at(text, find_word_offsets(text, segmenter))


def tokenise(text: str, segmenter: str = "icu") -> Sentence:
    """Return a sentence that `split` turns into the text's words. It is mostly one string."""
    if segmenter == "icu" and is_plain_text(text):
        return " ".join(map(_tokenise_between_spaces, text.split(" ")))
    words = find_words(text, segmenter)
    return joined if split(joined := " ".join(words)) == words else words


def is_plain_text(text: str) -> bool:
    """Return True if a quick look shows that a text is valid, and has no markup of any kind."""
    if len(text) > MAX_CHARACTERS or "~" in text or "(_" in text:
        return False
    return not may_have_protected(text) and is_text(text)


def locate_words(text: str, words: Words) -> Offsets:
    """Return the offsets of all the words of a plain text, given those words."""
    offsets, end = [], 0
    for word in words:
        start = text.index(word, end)
        end = start + len(word)
        offsets.append((start, end))
    return tuple(offsets)


def find_word_offsets(text: str, segmenter: str = "icu", *, with_markup: bool = False) -> Offsets:
    """Return the start and end of each word of raw text.

    Spaces and invisible characters belong to no word. A placeholder or a URL is one word.

    Args:
        text: The untokenised text.
        segmenter: 'icu', or 'jieba' to have jieba cut the Chinese, or 'sudachi' for the Japanese.
        with_markup: Whether each tag, and each escape for white space, counts as a word too.
    """
    if len(text) > MAX_CHARACTERS or not is_text(text):
        return ((0, len(text)),)  # It is left whole, for the checks on a pair to refuse.
    if ("&" in text or "~" in text or "(_" in text) and (mark := find_accelerator(text)):
        return _words_of_label(text, mark, segmenter, with_markup)
    if not (spans := find_protected(text)):
        return locate_words(text, _words_of_plain_text(text, segmenter))
    offsets: list[tuple[int, int]] = []
    start, inner_spans = 0, []
    for span in spans:
        if _may_be_inside_word(text, span, with_markup):
            inner_spans.append(span)
            continue
        offsets += _words_between(text, start, span.start, inner_spans, segmenter)
        if with_markup or span.kind in (SpanKind.PLACEHOLDER, SpanKind.LITERAL):
            offsets.append((span.start, span.end))
        start, inner_spans = span.end, []
    return (*offsets, *_words_between(text, start, len(text), inner_spans, segmenter))


def words_at(text: str, offsets: Offsets) -> Words:
    """Return the words that lie at these offsets in the text."""
    return tuple(text[start:end] for start, end in offsets)


def joined_words(words: Words, offsets: Offsets | None) -> str:
    """Join words with spaces. With offsets, a space goes only where the raw text had a gap."""
    if not offsets:
        return " ".join(words)
    spaces = ["", *(" " if end < start else "" for (_, end), (start, _) in pairwise(offsets))]
    return "".join(space + word for space, word in zip(spaces, words, strict=True))


def check_segmenter(segmenter: str) -> None:
    """Raise an error if no word segmenter has this name, or if it is not installed."""
    if segmenter not in SEGMENTERS:
        raise ShiftalignError(f"`segmenter` is one of {', '.join(SEGMENTERS)}; not {segmenter!r}")
    if segmenter == "jieba":
        _load_jieba()
    elif segmenter == "sudachi":
        load_sudachi()


def _words_of_label(text: str, mark: tuple[int, int], segmenter: str, with_markup: bool) -> Offsets:
    """Return the words of a label, given the span of the mark of its keyboard accelerator.

    A sign, as in fol&der, stays in its word. A suffix such as (&F) is markup.
    """
    start, end = mark
    if end - start == 1:  # In the sign's place, a copy of the next letter keeps the word whole.
        return find_word_offsets(
            text[:start] + text[end] + text[end:], segmenter, with_markup=with_markup
        )
    blanked = text[:start] + " " * (end - start) + text[end:]
    offsets = find_word_offsets(blanked, segmenter, with_markup=with_markup)
    return tuple(sorted([*offsets, (end - len("(&F)"), end)])) if with_markup else offsets


def _may_be_inside_word(text: str, span: ProtectedSpan, with_markup: bool) -> bool:
    """Return True if an entity or a tag may be part of a word, as in caf&eacute; or <b>H</b>i."""
    start, end, kind = span
    if kind is SpanKind.CHARACTER:
        return not decode_character(text[start:end]).isspace()
    if with_markup or kind is not SpanKind.TAG or tag_name(text[start:end]) not in STYLES:
        return False
    return continues_word(text[max(start - 1, 0) : start], text[end : end + 1])


def _words_between(
    text: str, start: int, end: int, inner_spans: Sequence[ProtectedSpan], segmenter: str
) -> Iterator[tuple[int, int]]:
    """Yield the offsets of the words in text[start:end], as a reader would see that text.

    Each of `inner_spans` is read as the character that it stands for, or as nothing if it is a tag.
    """
    parts = []
    origins = []  # The start and end in `text` of each character of `parts`.
    for span in [*inner_spans, ProtectedSpan(end, end, SpanKind.TAG)]:
        parts.append(text[start : span.start])
        origins += [(k, k + 1) for k in range(start, span.start)]
        is_escape = span.kind is SpanKind.CHARACTER
        if is_escape and (decoded := decode_character(text[span.start : span.end])):
            parts.append(decoded[0])
            origins.append((span.start, span.end))
        start = span.end
    shown = "".join(parts)
    for word_start, word_end in locate_words(shown, _words_of_plain_text(shown, segmenter)):
        yield origins[word_start][0], origins[word_end - 1][1]


def _words_of_plain_text(text: str, segmenter: str) -> Words:
    """Return the words of a text that holds no markup or placeholders."""
    if segmenter == "icu":  # No rule of ICU's looks across a space.
        return tuple(chain.from_iterable(map(_words_between_spaces, text.split(" "))))
    return _words_in_tokens(_tokens(text, segmenter))


@word_cache
def _words_between_spaces(stretch: str) -> Words:
    """Return the words that ICU finds in a stretch of text that has no space."""
    if stretch.isascii() and stretch.isalnum():
        return (stretch,)
    return _words_in_tokens(_tokens(f" {stretch}", "icu"))


@word_cache
def _tokenise_between_spaces(stretch: str) -> str:
    """Return a stretch of text that has no space, with spaces between its words."""
    return " ".join(_words_between_spaces(stretch))


def _words_in_tokens(tokens: Iterable[str]) -> Words:
    """Return the words in all of a segmenter's tokens."""
    return tuple(chain.from_iterable(map(_words_in_token, tokens)))


@word_cache
def _words_in_token(token: str) -> Words:
    """Return the visible words in one of a segmenter's tokens."""
    if token.isalnum():
        return (token,)
    return tuple(
        run[start:end]
        for run in token.split()
        if any(unicodedata.category(char) not in ("Cc", "Cf") for char in run)
        for start, end in pairwise([0, *_apostrophe_cuts(run), len(run)])
    )


def _tokens(text: str, segmenter: str) -> Iterator[str]:
    """Yield the segmenter's tokens, spaces included, which join to give the text again."""
    from icu4py.breakers import WordBreaker

    if segmenter == "jieba":
        for run in _HAN_RUN.split(text):
            yield from _load_jieba()(run) if run in HAN else WordBreaker(run, "")
    elif segmenter == "sudachi":
        yield from japanese_tokens(text, lambda other: WordBreaker(other, ""))
    else:
        yield from WordBreaker(text, "")


def _apostrophe_cuts(word: str) -> list[int]:
    """Return the positions at which to cut a word such as l'homme or John's."""
    if "'" not in word and "’" not in word:
        return []
    return sorted({cut.end() for cut in _APOSTROPHE_CUT.finditer(word)} - {0, len(word)})


@cache
def _load_jieba() -> Callable[[str], Iterable[str]]:
    """Load jieba once, and return its function that cuts Chinese text into words."""
    try:
        with warnings.catch_warnings(action="ignore"):
            import jieba
    except ImportError as error:
        raise missing_extra("`segmenter='jieba'`", "jieba") from error
    jieba.setLogLevel(logging.WARNING)
    tokenizer = jieba.Tokenizer()
    # Left to itself, jieba would load its dictionary from a file that any user can put in /tmp.
    with tempfile.TemporaryDirectory() as private_folder:
        tokenizer.tmp_dir = private_folder
        tokenizer.initialize()
    return tokenizer.cut
