"""Find text that was decoded with the wrong encoding, or that lost characters on the way."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
import regex

from shiftalign.characters import is_quote
from shiftalign.checks.aligned_batch import AlignedBatch
from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.checks.finding import Finding, Severity, quoted
from shiftalign.runtime.ops import Array

# These are the code pages in which programs most often misread UTF-8. Each has the number of
# characters in a row that must decode as UTF-8, which honest text in its own languages does not.
_CODE_PAGES = {"cp1252": 2, "cp1250": 2, "cp1251": 3, "cp1256": 3, "cp850": 3, "mac_roman": 2}
# One such character is enough if it is a Latin letter or punctuation, as in 'Ã©' and 'â€™'.
_LATIN = re.compile("[\xa0-\u017f]")
_PUNCTUATION = re.compile("[\u2000-\u20cf\u2122\ufeff]")
_LOST = re.compile(r"\ufffd+|(?<![\w?])\?{2,}(?:[ ,]+\?{2,})+")
_CONTROLS = re.compile(r"[\x80-\x84\x86-\x9f]+")
# Cyrillic, Greek, Hebrew or Arabic in its own code page, read as Western European: 'Ïðèâåò'.
_ACCENTS_ONLY = re.compile(r"(?<![^\W\d])[À-ÖØ-öø-ÿ]{3,}(?:\W{1,2}[À-ÖØ-öø-ÿ]+)*(?![^\W\d])")
_THREE_ACCENTS = re.compile("[À-ÿ][À-ÿ]{2}")  # This is much quicker to look for.
_MIN_DISTINCT_ACCENTS = 5
_HAN_RUN = re.compile("[\u3000-\u9fff\ue000-\uf8ff\uff00-\uffef]{4,}")
_SIGN_OF_DAMAGE = re.compile(r"[^\x00-\x7f](?:[^\x00-\x7f]|(?<=[\x80-\x9f\ufffd]))")
_LIKELY_TEXT = regex.compile(r"[\p{L}\p{M}\p{P}\p{S}\p{N}\p{Zs}\p{Cf}]+")
_RARE_LETTERS = regex.compile("[\u0220-\u02ff\u0700-\u077f\u07c0-\u08ff]")


def screen_misdecoded(batch: AlignedBatch) -> Array:
    """Return for each pair whether it has any characters that a wrong decoding may give."""
    return np.array([_may_be_damaged(source + target) for source, target in batch.texts])


def _may_be_damaged(text: str) -> bool:
    """Return False if a quick look shows that a text was decoded rightly."""
    return "??" in text or (not text.isascii() and _SIGN_OF_DAMAGE.search(text) is not None)


def find_misdecoded(pair: AlignedRow) -> list[Finding]:
    """Report each side that has characters which only a wrong decoding gives."""
    findings = []
    for side, text in enumerate(pair.texts):
        if not _may_be_damaged(text) or not (damage := next(_find_damage(text), None)):
            continue
        (start, end), original = damage
        garbled = text[start:end]
        message = f"The {SIDE_NAMES[side]} was read in the wrong encoding: it has {quoted(garbled)}"
        message += f" for {quoted(original)}." if original else "."
        # Text that both sides have may be an example, and is in any case not the translator's.
        severity: Severity = "warning" if garbled in pair.texts[1 - side] else "error"
        spans = [(), ((start, end),)] if side else [((start, end),), ()]
        findings.append(Finding("encoding", severity, message, *spans))
    return findings


def _find_damage(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield the span of each garbled stretch, and what it should be, or '' if that is lost."""
    if _any_misread_character().search(text):
        for code_page, min_length in _CODE_PAGES.items():
            pattern, byte_of = _misread_utf8(code_page)
            for match in pattern.finditer(text):
                original = _decode(bytes(byte_of[char] for char in match[0]))
                is_latin = min_length == 2 and _LATIN.match(original) and not _may_be_capital(match)
                if len(original) >= min_length or is_latin or _PUNCTUATION.match(original):
                    yield match.span(), original
    for match in _HAN_RUN.finditer(text):
        yield from ((match.span(), original) for original in _misread_as_east_asian(match[0]))
    yield from ((span, "") for span in _find_lost_text(text))


def _find_lost_text(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each garbled stretch whose original cannot be told."""
    for match in _ACCENTS_ONLY.finditer(text) if _THREE_ACCENTS.search(text) else ():
        if len(set(filter(str.isalpha, match[0]))) >= _MIN_DISTINCT_ACCENTS:
            yield match.span()
    for pattern in (_LOST, _CONTROLS) if "\ufffd" in text or "??" in text else (_CONTROLS,):
        yield from (match.span() for match in pattern.finditer(text))


def _may_be_capital(match: re.Match[str]) -> bool:
    """Return True if what seems misread may be a real capital, as in “IRMÃ” and «Å»."""
    before = match.string[max(match.start() - 1, 0) : match.start()]
    after = match.string[match.end() : match.end() + 1]
    return (before.isupper() or is_quote(before)) and not after.islower()


@cache
def _misread_utf8(code_page: str) -> tuple[re.Pattern[str], dict[str, int]]:
    """Return a pattern for UTF-8 that was read in a code page, and each character's byte."""
    byte_of = {chr(byte): byte for byte in range(0x80, 0xA0)}  # Latin-1 reads these as controls.
    for byte in range(0x80, 0x100):
        byte_of[bytes([byte]).decode(code_page, "ignore") or chr(byte)] = byte

    def one_of(low: int, high: int) -> str:
        """Return a character class for a range of bytes."""
        return f"[{''.join(char for char, byte in byte_of.items() if low <= byte <= high)}]"

    rest = one_of(0x80, 0xBF)
    firsts = one_of(0xC2, 0xDF), one_of(0xE0, 0xEF), one_of(0xF0, 0xF0)
    forms = "|".join(first + rest * n_more for n_more, first in enumerate(firsts, 1))
    return re.compile(f"(?:{forms})+"), byte_of


@cache
def _any_misread_character() -> re.Pattern[str]:
    """Return a pattern for one character of UTF-8 that was read in any of the code pages."""
    patterns = (_misread_utf8(code_page)[0].pattern for code_page in _CODE_PAGES)
    return re.compile("|".join(pattern.removesuffix("+") for pattern in patterns))


def _decode(data: bytes) -> str:
    """Return bytes decoded as UTF-8, or '' if they are not text that someone would write."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return ""
    return text if _LIKELY_TEXT.fullmatch(text) and not _RARE_LETTERS.search(text) else ""


def _misread_as_east_asian(run: str) -> Iterator[str]:
    """Yield the Chinese or Japanese that a run of characters is, if it is UTF-8 read otherwise."""
    for encoding in ("gb18030", "cp932"):
        original = _decode(run[:6].encode(encoding, "replace")[:9])
        if len(original) == 3 and _HAN_RUN.match(original * 2):
            yield original + "…"
