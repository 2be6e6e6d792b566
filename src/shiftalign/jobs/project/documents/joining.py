"""Join the translated sentences of a block, and cut them where the translator split it."""

import re
from collections.abc import Sequence

from shiftalign.formats.documents.inline import cut_segment, tidy_segment
from shiftalign.jobs.project.documents.sides import folded
from shiftalign.segments.segment import Code, Role, Segment
from shiftalign.segments.tags import LINKS
from shiftalign.text.sentences import ends_sentence


def join_into_paragraphs(items: Sequence[str | Code], *, may_split: bool) -> list[Segment]:
    """Return a block's new paragraphs, given the text and the codes of all its sentences.

    With `may_split`, a line feed in the text starts a new paragraph.
    """
    joined = _rejoin_pairs(items)
    paragraphs = cut_segment(joined, _paragraph_starts(joined) if may_split else [])
    return [tidy_segment(paragraph.parts()) for paragraph in paragraphs]


def _paragraph_starts(segment: Segment) -> list[int]:
    """Return the offsets in a block's new text at which the translator began a new paragraph.

    A line feed does not count beside a line break, inside a sentence, or inside a link.
    """
    text, offsets = segment.text, segment.code_offsets()
    breaks = {len(text[: offsets[code]].rstrip()) for code in offsets if code.role is Role.BREAK}
    codes = segment.codes_by_position()
    unbroken = [
        range(offsets[codes[start]], offsets[codes[end]])
        for start, end in segment.pair_positions().items()
        if codes[start].tag_name in LINKS or "=" in codes[start].markup
    ]
    return [
        match.end()
        for match in re.finditer(r"(?<=\S)[^\S\n]*\n\s*(?=\S)", text)
        if match.start() not in breaks
        and _may_end_paragraph(text[: match.start()])
        and not any(match.start() in span for span in unbroken)
    ]


def _may_end_paragraph(text: str) -> bool:
    """Return True if a line feed after this text is no mere wrapping of a line."""
    return ends_sentence(text) or folded(text[-1:]) == ":"


def _rejoin_pairs(items: Sequence[str | Code]) -> Segment:
    """Return the items as a segment, in which each pair that was cut in pieces is one pair again.

    If the pairs would then overlap, the pieces stay apart.
    """
    first_index: dict[Code, int] = {}
    last_index: dict[Code, int] = {}
    for index, item in enumerate(items):
        if isinstance(item, Code):
            first_index.setdefault(item, index)
            last_index[item] = index
    whole = Segment(
        item
        for index, item in enumerate(items)
        if isinstance(item, str)
        or index == (last_index if item.role is Role.CLOSE else first_index)[item]
    )
    apart = Segment(items)
    starts = {apart[position] for position in apart.pair_positions()}
    return whole if len(whole.pair_positions()) == len(starts) else apart
