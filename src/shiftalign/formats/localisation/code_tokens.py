"""Show the inline codes of XLIFF and TMX as short tokens, which a person can read, move and type.

A pair of codes is shown as <b1> and </b1>, and a lone one as <2/>. Codes of the source and of the
target that correspond have the same name, and no name is used that the text itself has.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, count
from typing import NamedTuple

from shiftalign.formats.localisation.xml_segments import parse_codes
from shiftalign.segments.codes import INFERRED_FAMILY, infer_roles
from shiftalign.segments.faults.wording import describe_difference
from shiftalign.segments.segment import Code, Segment
from shiftalign.segments.tags import parse_tag

Span = tuple[int, int]
CodeTable = Mapping[str, Sequence[tuple[str, str]]]
"""For each name, the markup and the native code of its one code, or of its start and its end."""

_TOKEN = re.compile(r"</?(?P<name>[a-z]*[0-9]+)/?>")
_SHORT_TAG_NAME = re.compile("[a-z]{1,6}")

_NamedCodes = tuple[Code, ...]  # These are a lone code, or a start and its end.


class TokenTexts(NamedTuple):
    """A source and its target with tokens for their codes."""

    texts: tuple[str, str]
    tables: tuple[CodeTable, CodeTable]
    """The codes of each side. The target's table lacks those that are just as in the source's."""


class CodedText(NamedTuple):
    """A text whose tokens have been turned back into codes."""

    segment: Segment
    spans: Sequence[Span]
    """The span in the text of each character and code of the segment."""

    def readable_spans(self) -> list[Span]:
        """Return the span in the text of each character of the segment's `readable_text`."""
        readable = self.segment.readable_text()
        spans: list[Span] = []
        for item, span in zip(self.segment, self.spans, strict=True):
            if isinstance(item, Code):
                spans += [span] * len(item.text)
                continue
            if readable[len(spans)] != item:  # A space was added where only codes parted two words.
                spans.append((span[0], span[0]))
            spans.append(span)
        return spans


def with_tokens(source: Segment, target: Segment) -> TokenTexts:
    """Return both sides of a pair with a token in place of each code."""
    if not source.codes and not target.codes:
        return TokenTexts((source.masked_text, target.masked_text), ({}, {}))
    taken = {token["name"] for token in _TOKEN.finditer(f"{source.text} {target.text}")}
    numbers = count(1)

    def new_name(codes: _NamedCodes) -> str:
        """Return an unused name, which starts with the codes' own tag name if that is short."""
        prefix = codes[0].tag_name if _SHORT_TAG_NAME.fullmatch(codes[0].tag_name) else ""
        return next(name for number in numbers if (name := f"{prefix}{number}") not in taken)

    source_names = {codes: new_name(codes) for codes in _lone_codes_and_pairs(source)}
    target_codes = list(_lone_codes_and_pairs(target))
    shared_names = _names_from_source(target_codes, source_names)
    target_names = {codes: shared_names.get(codes) or new_name(codes) for codes in target_codes}
    source_table, target_table = map(_table_of, (source_names, target_names))
    differing = {
        name: codes for name, codes in target_table.items() if source_table.get(name) != codes
    }
    texts = _spell(source, source_names), _spell(target, target_names)
    return TokenTexts(texts, (source_table, differing))


def read_tokens(text: str, tables: Sequence[CodeTable], side: int) -> CodedText:
    """Turn the tokens in the source (0) or the target (1) of a pair back into codes.

    A side may use the other's codes. Anything else that looks like a token is text.
    """
    code_of: dict[str, Code] = {}
    for name, stored in {**tables[1 - side], **tables[side]}.items():
        markup = "".join(markup for markup, _ in stored)
        codes = parse_codes(markup, [native_code for _, native_code in stored])
        code_of |= zip(_tokens(name, len(codes)), codes, strict=False)
    parts: list[str | Code] = []
    lengths: list[int] = []
    copied = 0
    for token in _TOKEN.finditer(text):
        if code := code_of.get(token[0]):
            parts += [text[copied : token.start()], replace(code)]  # Each use is its own code.
            lengths += [*[1] * (token.start() - copied), len(token[0])]
            copied = token.end()
    lengths += [1] * (len(text) - copied)
    segment = infer_roles(Segment([*parts, text[copied:]]))
    ends = accumulate(lengths)
    return CodedText(segment, [(end - n, end) for end, n in zip(ends, lengths, strict=True)])


def unshared_tokens(texts: Sequence[str], tables: Sequence[CodeTable]) -> list[tuple[Span, ...]]:
    """Return, for both sides, the spans of the tokens that this side has more of than the other."""
    return [
        tuple(
            token.span()
            for token in _TOKEN.finditer(text)
            if any(token["name"] in table for table in tables)
            and text.count(token[0]) > other_text.count(token[0])
        )
        for text, other_text in (texts, texts[::-1])
    ]


def describe_unshared_tokens(texts: Sequence[str], tables: Sequence[CodeTable]) -> str:
    """Return a clause that names the tokens which only one side has, or "" if there are none."""
    lacking, added = (
        dict.fromkeys(text[start:end] for start, end in spans)
        for text, spans in zip(texts, unshared_tokens(texts, tables), strict=True)
    )
    return ", and ".join(describe_difference(lacking, added))


def _lone_codes_and_pairs(segment: Segment) -> Iterator[_NamedCodes]:
    """Yield each lone code, and each start with its end. Only the file's own pairs count."""
    codes = segment.codes_by_position()
    end_of = {
        start: end
        for start, end in segment.pair_positions().items()
        if codes[start].family != INFERRED_FAMILY
    }
    ends = set(end_of.values())
    for position, code in codes.items():
        if position in end_of:
            yield code, codes[end_of[position]]
        elif position not in ends:
            yield (code,)


def _names_from_source(
    target_codes: Sequence[_NamedCodes], source_names: Mapping[_NamedCodes, str]
) -> dict[_NamedCodes, str]:
    """Name the target's codes after the source's with the same markup, or else the same id."""
    names: dict[_NamedCodes, str] = {}
    identities: list[Callable[[Code], object]] = [lambda code: code.markup, _identity_across_sides]
    for identity in identities:
        used_names = set(names.values())
        free_names: dict[object, list[str]] = {}
        for codes, name in source_names.items():
            if name not in used_names:
                free_names.setdefault((len(codes), identity(codes[0])), []).append(name)
        for codes in target_codes:
            if codes not in names and (free := free_names.get((len(codes), identity(codes[0])))):
                names[codes] = free.pop(0)
    return names


def _identity_across_sides(code: Code) -> object:
    """Return a code's element with XLIFF's `id` or TMX's `x`, or else with its native code."""
    tag = parse_tag(code.markup)
    if tag is None:
        return code.markup
    return tag.name, tag.attributes.get("id") or tag.attributes.get("x") or code.native_code


def _tokens(name: str, n_codes: int) -> tuple[str, ...]:
    """Return the token of a lone code, or the two tokens of a pair."""
    return (f"<{name}/>",) if n_codes == 1 else (f"<{name}>", f"</{name}>")


def _table_of(names: Mapping[_NamedCodes, str]) -> CodeTable:
    """Return all that is needed to make the named codes again."""
    return {
        name: [(code.markup, code.native_code) for code in codes] for codes, name in names.items()
    }


def _spell(segment: Segment, names: Mapping[_NamedCodes, str]) -> str:
    """Return a segment's text with the token of each code in its place."""
    token_of = {
        code: token
        for codes, name in names.items()
        for code, token in zip(codes, _tokens(name, len(codes)), strict=True)
    }
    return "".join(part if isinstance(part, str) else token_of[part] for part in segment.parts())
