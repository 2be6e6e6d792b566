"""Find the placeholders, tags, addresses, code and Markdown that a translation changed."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from shiftalign.checks.aligned_batch import AlignedBatch
from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding, Severity, Spans, quoted
from shiftalign.runtime.ops import Array
from shiftalign.segments.scanner import SpanKind, find_protected, may_have_protected
from shiftalign.segments.segment import Segment
from shiftalign.segments.verification import find_faults
from shiftalign.text.languages import same_base

_ADDRESS = re.compile(
    r"(?:[a-z]+://|www\.|mailto:|[\w.-]+\.\w+/)[^\s\"<>]*|[\w.+-]+@[\w-]+\.[\w.]+", re.ASCII
)
_OPTION_OR_PATH = re.compile(r"--\w|[~.]{0,2}/|[A-Z]:\\|\\\\")
_LINK = re.compile(
    r"\[(?:[^\[\]\n]|\[[^\[\]\n]*\]){1,500}\]\((?P<address>[^\s)]{1,2000})[^)\n]{0,200}\)"
)
_EMPHASIS = re.compile(
    r"(?<![*\\])(\*\*|(?<![a-zA-Z0-9])[*_]{1,2}|~~)(?![\s*_])[^*\n]{1,300}?(?<![\s\\])\1(?![a-zA-Z0-9*_])"
)
_LITERAL_END = r"(?!(?<=[a-zA-Z0-9])[/.?#_]?[a-zA-Z0-9])"
_SIGN_OF_MARKDOWN = re.compile(r"[*_~]|\]\(")
_LANGUAGE_PART = re.compile(r"[a-z]{2}(?:[-_][a-z]{2,4})?")
# These are judgements.
_MIN_SIMILARITY = 0.5
_MAX_COMPARED_CHARACTERS = 200
_MAX_COMPARED_LITERALS = 20


class _Literal(NamedTuple):
    """A literal is text that a translation should keep as it is."""

    check: str
    span: tuple[int, int]
    text: str
    """The text itself, without any backticks around it."""


def screen_placeholders(batch: AlignedBatch) -> Array:
    """Return for each pair whether it may have a placeholder, a tag or an inline code."""
    has_codes = [bool(row.source_segment or row.target_segment) for row in batch.rows]
    return np.logical_or(has_codes, ~np.all(batch.are_plain, axis=0))


def find_placeholder_errors(pair: AlignedRow) -> list[Finding]:
    """Report each way in which the target's placeholders, tags or codes would break its program."""
    row = pair.row
    has_codes = row.source_segment or row.target_segment
    if not has_codes and row.grammar.is_guessed and not any(map(may_have_protected, pair.texts)):
        return []
    source = row.source_segment or Segment(pair.texts[0])
    target = row.target_segment or Segment(pair.texts[1])
    return [
        Finding("placeholder", "error", f"{fault[0].upper()}{fault[1:]}.", *_named_in(fault, pair))
        for fault in find_faults(source, target, row.grammar, row.optional_placeholders)
    ]


def _named_in(fault: str, pair: AlignedRow) -> list[Spans]:
    """Return, for both sides, the spans of the placeholders and tags that a fault names."""
    return [
        tuple(
            (start, end)
            for start, end, _ in find_protected(text, pair.row.grammar)
            if f" {text[start:end]} " in f"{fault} "
        )
        for text in pair.texts
    ]


def find_changed_literals(pair: AlignedRow) -> list[Finding]:
    """Report the addresses, code and Markdown that the target changes, loses or adds."""
    findings: list[Finding] = []
    if any(map(may_have_protected, pair.texts)):
        findings += _literal_findings(pair)
    if _SIGN_OF_MARKDOWN.search(pair.texts[0]):
        findings += [*_link_findings(pair, findings), *_lost_emphasis(pair)]
    return findings


def _literals(pair: AlignedRow, side: int) -> Iterator[_Literal]:
    """Yield a side's addresses, code spans, options and paths."""
    text = pair.texts[side]
    for start, end, kind in find_protected(text, pair.row.grammar):
        written = text[start:end]
        if kind is not SpanKind.LITERAL:
            continue
        if written.startswith("`") or _OPTION_OR_PATH.match(written):
            yield _Literal("code", (start, end), written.strip("`"))
        elif _ADDRESS.match(written):
            yield _Literal("url", (start, end), written)


def _missing_literals(pair: AlignedRow, side: int) -> list[_Literal]:
    """Return the literals of one side that the other side has nowhere, even as plain text."""
    other_text = _normalise(pair.texts[1 - side])
    other_literals = {_normalise(other.text) for other in _literals(pair, 1 - side)}
    missing = {}
    for literal in _literals(pair, side):
        wanted = _normalise(literal.text)
        is_in_text = re.search(re.escape(wanted) + _LITERAL_END, other_text)
        # A longer command is another command, though it holds this one.
        is_extended = " " in wanted and any(wanted in other for other in other_literals)
        if wanted not in other_literals and (is_extended or not is_in_text):
            missing[wanted] = literal
    return list(missing.values())[:_MAX_COMPARED_LITERALS]


def _normalise(text: str) -> str:
    """Return a text with single spaces, with the escapes of URLs decoded and no final slash."""
    return " ".join(unquote(text).replace("&amp;", "&").split()).removesuffix("/")


def _literal_findings(pair: AlignedRow) -> Iterator[Finding]:
    """Yield a finding for each literal that is changed, lost or added."""
    lost, added = _missing_literals(pair, 0), _missing_literals(pair, 1)
    for literal in lost:
        rivals = [rival for rival in added if rival.check == literal.check]
        rival = max(rivals, key=lambda rival: _similarity(literal, rival), default=None)
        if rival is None:
            message = f"The target lacks {quoted(literal.text)}."
            is_word = literal.check == "code" and literal.text.replace(" ", "").isalpha()
            yield Finding(
                literal.check, "warning" if is_word else "error", message, (literal.span,)
            )
            continue
        added = [other for other in added if other != rival]
        severity: Severity = "warning" if _is_localised(literal, rival, pair) else "error"
        message = f"The source has {quoted(literal.text)}, but the target has {quoted(rival.text)}."
        yield Finding(literal.check, severity, message, (literal.span,), (rival.span,))
    for literal in added:
        message = f"The target adds {quoted(literal.text)}, which the source lacks."
        yield Finding(literal.check, "warning", message, target_spans=(literal.span,))


def _similarity(first: _Literal, second: _Literal) -> float:
    """Return how alike two literals are, from 0 to 1."""
    old, new = (literal.text[:_MAX_COMPARED_CHARACTERS] for literal in (first, second))
    return SequenceMatcher(None, old, new).ratio()


def _is_localised(literal: _Literal, rival: _Literal, pair: AlignedRow) -> bool:
    """Return True if a changed literal seems to be adapted to the target's language on purpose."""
    if literal.check == "code":
        has_translated_words = literal.text.isascii() and any(
            char.isalpha() and not char.isascii() for char in rival.text
        )
        return has_translated_words or (
            literal.text.isalpha() and _similarity(literal, rival) < _MIN_SIMILARITY
        )
    if "@example." in literal.text:
        return True
    old, new = (set(re.split(r"[/.?=&#]", text.lower())) for text in (literal.text, rival.text))
    language = pair.langs[1]
    return any(
        _LANGUAGE_PART.fullmatch(part) and (language is None or same_base(part, language))
        for part in new - old
    )


def _link_findings(pair: AlignedRow, literal_findings: list[Finding]) -> Iterator[Finding]:
    """Yield a finding for each Markdown link that is lost, broken or changed, and not reported."""
    reported = [start for finding in literal_findings for start, _ in finding.source_spans]
    source_links, target_links = (
        {unquote(link["address"]): link for link in _LINK.finditer(text)} for text in pair.texts
    )
    new_links = [link for address, link in target_links.items() if address not in source_links]
    for address, link in source_links.items():
        if address in target_links or any(link.start() <= start < link.end() for start in reported):
            continue
        if new_links:
            yield from _changed_address(link, new_links.pop(0), pair)
        else:
            fault = "breaks" if link["address"] in pair.texts[1] else "lacks"
            message = f"The target {fault} the link {quoted(link[0])}."
            yield Finding("markup", "error", message, (link.span(),))


def _changed_address(old: re.Match[str], new: re.Match[str], pair: AlignedRow) -> Iterator[Finding]:
    """Yield a finding for a link with a new address. A translated heading has a new anchor."""
    before, after = (_Literal("url", link.span("address"), link["address"]) for link in (old, new))
    if before.text.partition("#")[0] != after.text.partition("#")[0]:
        severity: Severity = "warning" if _is_localised(before, after, pair) else "error"
        message = f"The link to {quoted(before.text)} leads to {quoted(after.text)} in the target."
        yield Finding("url", severity, message, (before.span,), (after.span,))


def _lost_emphasis(pair: AlignedRow) -> Iterator[Finding]:
    """Yield a finding if the target has fewer stretches of Markdown emphasis than the source."""
    spans, kept = (tuple(match.span() for match in _EMPHASIS.finditer(text)) for text in pair.prose)
    if len(kept) < len(spans):
        words = " or ".join(quoted(pair.texts[0][start:end]) for start, end in spans[:3])
        yield Finding("markup", "warning", f"The target lacks the emphasis of {words}.", spans)
