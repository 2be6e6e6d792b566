"""Text that a program reads, and that is therefore never split, translated or taken for a term."""

import html
import re
from collections.abc import Iterator
from enum import Enum, auto
from html.entities import html5
from typing import NamedTuple

from shiftalign.text.choices import choices
from shiftalign.text.tags import KNOWN, tag_name


class Kind(Enum):
    """The first two are one word each, and the last three are none."""

    PLACEHOLDER = auto()  # %s, {name}
    LITERAL = auto()  # A URL, a path, `code`, <Enter>
    CHARACTER = auto()  # &amp;, \n. It counts as the character that it stands for.
    TAG = auto()
    STYLE = auto()  # {\an8}, a comment, a ruby's reading
    SYNTAX = auto()  # All of an ICU plural but its branches, and the two ends of CDATA


class Protected(NamedTuple):
    """Where it stands in a text."""

    start: int
    end: int
    kind: Kind


_URL_PART = r"(?!&(?:quot|lt|gt|nbsp);)[!#-;=?-\[\]-_a-~\u00c0-\u052f]"
_ADDRESS = (
    r"\b(?:(?:https?|s?ftp|file|wss?)://|www\.|mailto:"
    rf"|(?<![.-])(?:[a-z0-9-]{{1,63}}\.){{1,5}}(?:com|org|net|io|edu|gov)/)(?:{_URL_PART})+"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+\.[\w.]+"
    r"|(?:\b[A-Z]:|(?<!\S)\\\\[\w.-]{2,63})\\[\w.\\$~-]+"
    r"|(?<![^\s(\"'])(?:~|\.{1,2}|/[\w.-]{1,80})(?:/[\w.-]+)+/?"
)
_CODE = (
    r"```[^`]{1,2000}```|`(?!\s)(?:(?!'\s)[^`\n]){1,500}(?<!\s)`(?!\w)|(?<![^\s(\[])--[a-z][\w-]+"
)
# These may be no placeholder at all, so a translation keeps them, but need not have them.
_MAY_BE_CODE = (
    r"(?<![\w$])\$[1-4](?![.,]?\d|\w| [bm]illion)|\$t\([\w.:]{1,80}\)|(?<!\S):[a-z_]{3,30}\b"
    r"|&lt;/?[a-z]\w{0,20} ?/?&gt;"
)
_PRINTF = (
    r"%%|%#@\w+@|%\d{0,2}<PRI\w+>|(?<!\d)%(?:\([\w.]+\)|\d+\$|<\w+>)?[-+#0]?\d{0,2}(?:\.(?:\d+|\*))?(?:ll?|[hz])?"
    r"(?:[sd@]|[ifuxXcgrpm](?![a-z]))|(?<![\w%])%[A-Z_]{2,}%|(?<![\d%])%L?[1-9](?![.,]?\d)"
    r"|(?<![\w$])\$[A-Z][A-Z_0-9]+\$?(?![a-z])"
)
_BRACES = (
    r"\{\{[^{}\n]{1,120}\}\}\}?|\{% [^{}\n]{1,120} %\}|\{ ?\$[\w-]{1,60} ?\}"
    r"|[$%#]?\{[\w.\[\]-]{0,60}(?:[:!][^{}\s]{1,20}|, ?(?:number|date|time)[^{}\n]{0,40})?\}"
)
_STYLE = (
    r"\{\\[^{}\n]{1,200}\}|\{[yYcCfFsS]:[$\w ,]{1,30}\}(?<!:[sd]\})|<!--(?:(?!<!--).){0,2000}?-->"
    r"|<(?P<ruby>r[tp])>[^<>]{0,200}</(?P=ruby)>|<\d\d:[\d:.]{6,9}>|<(?:v|lang)[ .][^<>\n]{1,60}>"
)
_VALUE = r"""(?:"[^"]{0,1000}+"|'[^']{0,1000}+'|[^<>"']){0,500}+"""
_TAG = rf"</?[A-Za-z][\w:.-]*+(?:(?:\s+[\w:@.-]+\s*)?={_VALUE}|\s*/?)>|</?\d{{1,2}}/?>"
_CHARACTER = (
    r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});"
    r"|\\(?:[ntrNh\\\"']|u[\da-fA-F]{4})"
)
_PROTECTED = re.compile(
    rf"(?P<STYLE>{_STYLE})|(?P<address>{_ADDRESS})|(?P<LITERAL>{_CODE}|{_MAY_BE_CODE})"
    rf"|(?P<TAG>{_TAG})|(?P<CHARACTER>{_CHARACTER})|(?P<PLACEHOLDER>{_PRINTF}|{_BRACES})"
    r"|(?P<SYNTAX><!\[CDATA\[|\]\]>)|(?P<count>#)",
    re.ASCII,
)
_SIGN = re.compile(r"[%{<&@`\\/$]|www\.|--| :\w|^:|\]\]>")  # Found far sooner than any of them.
_ESCAPES = {"n": "\n", "N": "\n", "r": "\r", "t": "\t", "h": "\xa0"}  # N and h are subtitles'.
_OPENERS = {")": "(", "]": "[", "}": "{"}


def protected(text: str, *, in_plural: bool = False) -> list[Protected]:
    """In order, and none overlaps another. Inside a plural, # is a placeholder."""
    if not in_plural and not _SIGN.search(text):
        return []
    found: list[Protected] = []
    done = 0
    for choice in choices(text):
        found += _between(text, done, choice.start, in_plural)
        done = choice.start
        for _, start, end in choice.branches:
            found.append(Protected(done, start, Kind.SYNTAX))
            inner = protected(text[start:end], in_plural=in_plural or choice.is_plural)
            found += [Protected(start + a, start + b, kind) for a, b, kind in inner]
            done = end
        found.append(Protected(done, choice.end, Kind.SYNTAX))
        done = choice.end
    return found + list(_between(text, done, len(text), in_plural))


def _between(text: str, start: int, end: int, in_plural: bool) -> Iterator[Protected]:
    closed = {name.lower() for name in re.findall(r"</([\w:-]+)", text[start:end])}
    for match in _PROTECTED.finditer(text, start, end):
        name, written = match.lastgroup, match[0]
        if name == "address":
            yield Protected(match.start(), match.start() + len(_trimmed(written)), Kind.LITERAL)
        elif name == "count":
            if in_plural:
                yield Protected(*match.span(), Kind.PLACEHOLDER)
        elif name == "TAG" and _is_a_name(written, closed):
            yield Protected(*match.span(), Kind.LITERAL)
        elif name and (name != "CHARACTER" or character(written) != written):
            yield Protected(*match.span(), Kind[name])


def _trimmed(address: str) -> str:
    """Without the sentence's own marks after it."""
    surplus = {mark: address.count(mark) - address.count(own) for mark, own in _OPENERS.items()}
    end = len(address)
    while address[end - 1] in ".,;:!?'" or surplus.get(address[end - 1], 0) > 0:
        surplus[address[end - 1]] = surplus.get(address[end - 1], 0) - 1
        end -= 1
    return address[:end]


def _is_a_name(tag: str, closed: set[str]) -> bool:
    """Of a key or an argument, as in <Enter> and <file>."""
    name = tag[1:-1]
    is_bare = name.replace("-", "_").isidentifier()
    return is_bare and name.lower() not in closed and tag_name(tag) not in KNOWN


def character(written: str) -> str:
    """What an entity or an escape stands for."""
    if written.startswith("&#"):
        return html.unescape(written) or "\ufffd"
    if written.startswith("&"):
        return html5.get(written[1:], written)
    if written[1] == "u":
        code = int(written[2:], 16)
        return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)
    return _ESCAPES.get(written[1], written[1])


def kind_of(word: str) -> Kind | None:
    """None unless all of it is protected."""
    found = protected(word)
    return found[0].kind if found and found[0][:2] == (0, len(word)) else None


def plain_form(word: str) -> str:
    """Without any tags inside it, and with the characters that its entities stand for."""
    parts, done = [], 0
    for start, end, kind in protected(word):
        if kind in (Kind.CHARACTER, Kind.TAG):
            parts.append(word[done:start])
            parts.append(character(word[start:end]) if kind is Kind.CHARACTER else "")
            done = end
    return ("".join(parts) + word[done:]).strip() or word
