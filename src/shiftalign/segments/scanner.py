"""Find protected text: the tags, placeholders, escapes and addresses that a program reads.

Protected text is never split into words, translated, or taken for a term. The bounds on length
in the patterns are judgements, and keep the search linear on hostile input.
"""

import html
import re
from collections.abc import Iterator, Sequence
from html.entities import html5

from shiftalign.segments import tags
from shiftalign.segments.grammars import GUESSED, Grammar
from shiftalign.segments.guesses import guess_placeholders
from shiftalign.segments.plurals import find_choice_syntax
from shiftalign.segments.spans import ProtectedSpan as ProtectedSpan, SpanKind as SpanKind

_URL_CHARACTER = r"(?!&(?:quot|lt|gt|nbsp);)[!#-;=?-\[\]-_a-~\u00c0-\u052f]"
_ADDRESSES = (
    # A URL, with a scheme or with a common top-level domain.
    r"\b(?:(?:https?|s?ftp|file|wss?)://|www\.|mailto:"
    rf"|(?<![.-])(?:[a-z0-9-]{{1,63}}\.){{1,5}}(?:com|org|net|io|edu|gov)/)(?:{_URL_CHARACTER})+",
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+\.[\w.]+",  # name@example.org
    r"(?:\b[A-Z]:|(?<!\S)\\\\[\w.-]{2,63})\\[\w.\\$~-]+",  # C:\folder and \\server\folder
    r"(?<![^\s(\"'])(?:~|\.{1,2}|/[\w.-]{1,80})(?:/[\w.-]+)+/?",  # /usr/bin and ~/folder
)
_LITERALS = (
    r"```[^`]{1,2000}```",
    r"`(?!\s)(?:(?!'\s)[^`\n]){1,500}(?<!\s)`(?!\w)",  # `code`, but not `an old quotation'
    r"(?<![^\s(\[])--[a-z][\w-]+",  # --option
    # The rest may be placeholders or plain text, so a translation may keep them but need not.
    r"(?<![\w$])\$[1-4](?![.,]?\d|\w| [bm]illion)",  # $1
    r"(?<!\S):[a-z_]{3,30}\b",  # :name
    r"&lt;/?[a-z]\w{0,20} ?/?&gt;",  # An escaped tag.
)
_STYLES = (
    r"\{\\[^{}\n]{1,200}\}",  # {\an8}
    r"\{[yYcCfFsS]:[$\w ,]{1,30}\}(?<!:[sd]\})",  # {y:i}
    r"(?i:<(?P<program>script|style)(?:\s[^<>]*+)?>"  # A script or a style sheet, whole.
    r"(?:[^<]++|<(?!/(?P=program)|(?P=program)[\s>]))*+</(?P=program)\s*>)",
    r"<!--(?:(?!<!--).){0,2000}?-->",
    r"<(?P<ruby>r[tp])>[^<>]{0,200}</(?P=ruby)>",  # A ruby's reading.
    r"<\d\d:[\d:.]{6,9}>",  # A time stamp of WebVTT.
    r"<(?:v|lang)[ .][^<>\n]{1,60}>",  # A voice or a language of WebVTT.
)
# In running text, words between < and > are attributes only if they start with `name=`.
_ATTRIBUTE_VALUES = r"""(?:"[^"]{0,1000}+"|'[^']{0,1000}+'|[^<>"']){0,500}+"""
_TAGS = (
    rf"</?[A-Za-z][\w:.-]*+(?:(?:\s+[\w:@.-]+\s*)?={_ATTRIBUTE_VALUES}|\s*/?)>",
    r"</?\d{1,2}/?>",
    tags.PHRASE_TAG,
    tags.MEMOQ_TAG,
)
_CHARACTERS = (
    r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});",
    r"\\(?:[ntrNh\\\"']|u[\da-fA-F]{4})",
)
# Where two rules match at one offset, the earlier wins. A name in capitals is a `SpanKind`.
_RULES = {
    "STYLE": _STYLES,
    "address": _ADDRESSES,
    "LITERAL": _LITERALS,
    "TAG": _TAGS,
    "CHARACTER": _CHARACTERS,
    "SYNTAX": (r"<!\[CDATA\[", r"\]\]>"),
}
_PATTERNS = {rule: f"(?P<{rule}>{'|'.join(patterns)})" for rule, patterns in _RULES.items()}
_MARKUP = re.compile("|".join(_PATTERNS.values()), re.ASCII)
# Only an address may start with a letter, so a text that has none is searched much faster.
_SIGNS_OF_ADDRESS = "/", "\\", "@", "www.", "mailto:"
_MARKUP_BUT_ADDRESSES = re.compile(
    rf"(?=[^\w\s])(?:{'|'.join(_PATTERNS[rule] for rule in _RULES if rule != 'address')})", re.ASCII
)
# A pattern that starts with one class of characters is searched for ten times as fast.
_SIGN_OF_PROTECTED = re.compile(
    r"[%{}<&@`\\/$.:>|-]"
    r"(?:(?<![.:>|-])|(?<=www\.)|(?<=--)|(?<= :)\w|(?<=^:)|(?<=\]\]>)|(?<=\|) ?[:\[\]])"
)
_MAY_BE_AMOUNT = re.compile(r"[%$]\d")

_ESCAPES = {"n": "\n", "N": "\n", "r": "\r", "t": "\t", "h": "\xa0"}  # Subtitles use N and h.
_OPENING_BRACKETS = {")": "(", "]": "[", "}": "{"}


def find_protected(
    text: str, grammar: Grammar = GUESSED, *, in_plural: bool = False
) -> list[ProtectedSpan]:
    """Return the spans of all tags, placeholders and other protected text, in order.

    The syntaxes that `grammar` names are parsed, and the rest is guessed. No two spans overlap, so
    a placeholder inside a tag or a URL is part of that. Pass `in_plural` if the text is a branch of
    an ICU plural, in which # is a placeholder.
    """
    if grammar.is_guessed and not in_plural and not may_have_protected(text):
        return []
    parsed = parse_spans(text, grammar, in_plural)
    syntax = [span for span in parsed if span.kind is SpanKind.SYNTAX]
    markup = _find_markup(text, stretches_between(syntax, len(text)))
    guessed = [
        ProtectedSpan(
            start, end, SpanKind.LITERAL if grammar.rules_out(text[start]) else SpanKind.PLACEHOLDER
        )
        for start, end, _ in guess_placeholders(text, stretches_between(parsed, len(text)))
    ]
    spans: list[ProtectedSpan] = []
    # Of two spans with the same start and end, the stable sort puts the more certain one first.
    for span in sorted([*parsed, *markup, *guessed], key=lambda span: (span.start, -span.end)):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
        elif span.end > spans[-1].end and span.kind is SpanKind.PLACEHOLDER:
            spans[-1] = spans[-1]._replace(end=span.end)
    return spans


def may_have_protected(text: str) -> bool:
    """Return False if a quick look shows that the text has nothing protected, as most has not."""
    return bool(_SIGN_OF_PROTECTED.search(text))


def parse_spans(text: str, grammar: Grammar, in_plural: bool = False) -> list[ProtectedSpan]:
    """Return in order the directives of the named syntaxes, and the syntax of plurals."""
    directives = [
        ProtectedSpan(directive.start, directive.end, directive.kind)
        for directive in grammar.find_directives(text)
    ]
    if any(span.kind is SpanKind.SYNTAX for span in directives):
        return directives
    spans: list[ProtectedSpan] = []
    candidates = [*directives, *find_choice_syntax(text, in_plural)]
    for span in sorted(candidates, key=lambda span: (span.start, -span.end)):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
    return spans


def stretches_between(spans: Sequence[ProtectedSpan], length: int) -> list[tuple[int, int]]:
    """Return the start and end of each gap that ordered spans leave in a text of this length."""
    starts = [0, *(span.end for span in spans)]
    return list(zip(starts, [*(span.start for span in spans), length], strict=True))


def protected_kind(word: str, grammar: Grammar = GUESSED) -> SpanKind | None:
    """Return the kind of protected text that the whole word is, or None if it is not one piece."""
    spans = find_protected(word, grammar)
    if spans and (spans[0].start, spans[0].end) == (0, len(word)):
        return spans[0].kind
    return None


def decode_character(escape: str) -> str:
    """Return the character that an entity or a backslash escape stands for.

    An entity that HTML does not define is returned as it is.
    """
    if escape.startswith("&#"):
        return html.unescape(escape) or "\ufffd"
    if escape.startswith("&"):
        return html5.get(escape[1:], escape)
    if escape[1] == "u":
        code_point = int(escape[2:], 16)
        is_surrogate = 0xD800 <= code_point <= 0xDFFF
        return "\ufffd" if is_surrogate else chr(code_point)
    return _ESCAPES.get(escape[1], escape[1])


def strip_markup(word: str) -> str:
    """Return the word without its tags and with its entities and escapes decoded.

    If nothing would be left, the word is returned as it is.
    """
    parts = []
    copied = 0
    for start, end, kind in find_protected(word):
        if kind in (SpanKind.CHARACTER, SpanKind.TAG):
            parts.append(word[copied:start])
            copied = end
        if kind is SpanKind.CHARACTER:
            parts.append(decode_character(word[start:end]))
    return ("".join(parts) + word[copied:]).strip() or word


def blank_protected(text: str, grammar: Grammar = GUESSED) -> str:
    """Return the text with every protected character turned into a space, so that offsets hold."""
    parts = []
    copied = 0
    for start, end, _ in find_protected(text, grammar):
        if not may_be_amount(text[start:end]):
            parts += [text[copied:start], " " * (end - start)]
            copied = end
    return "".join(parts) + text[copied:]


def may_be_amount(placeholder: str) -> bool:
    """Return True for the likes of $1 and %5, which may be a price or a Turkish percentage."""
    return bool(_MAY_BE_AMOUNT.fullmatch(placeholder))


def _find_markup(text: str, stretches: list[tuple[int, int]]) -> Iterator[ProtectedSpan]:
    """Yield the protected spans other than placeholders, within the given stretches of a text."""
    closed_names = tags.end_tag_names(text)
    pattern = _MARKUP if any(sign in text for sign in _SIGNS_OF_ADDRESS) else _MARKUP_BUT_ADDRESSES
    for start, end in stretches:
        for match in pattern.finditer(text, start, end):
            rule, matched = str(match.lastgroup), match[0]
            if rule == "address":
                address_end = match.start() + len(_strip_final_punctuation(matched))
                yield ProtectedSpan(match.start(), address_end, SpanKind.LITERAL)
            elif rule == "TAG" and _names_key_or_argument(matched, closed_names):
                yield ProtectedSpan(*match.span(), SpanKind.LITERAL)
            elif rule != "CHARACTER" or decode_character(matched) != matched:
                yield ProtectedSpan(*match.span(), SpanKind[rule])


def _strip_final_punctuation(address: str) -> str:
    """Return a URL or a path without the sentence's punctuation and closing brackets after it."""
    n_unopened = {
        closing: address.count(closing) - address.count(opening)
        for closing, opening in _OPENING_BRACKETS.items()
    }
    end = len(address)
    while True:
        last = address[end - 1]
        if n_unopened.get(last, 0) > 0:
            n_unopened[last] -= 1
        elif last not in ".,;:!?'":
            return address[:end]
        end -= 1


def _names_key_or_argument(tag: str, closed_names: set[str]) -> bool:
    """Return True for the likes of <Enter> and <file>: bare, never closed, and a plain word."""
    name = tag[1:-1]
    is_bare = tag.startswith("<") and name.replace("-", "_").isidentifier()
    return (
        is_bare and name.lower() not in closed_names and tags.tag_name(tag) not in tags.UNMISTAKABLE
    )
