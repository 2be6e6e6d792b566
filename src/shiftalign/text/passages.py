"""Cut a document's paragraphs or subtitles into sentences, each of which knows where it stands."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shiftalign.segments.segment import Segment
from shiftalign.text.sentences import Span, collapse_spaces, possible_ends, spans_between

Times = tuple[float, float]
"""The times at which a subtitle appears and disappears, in seconds."""


class Passage(NamedTuple):
    """A paragraph, heading, list item or table cell, or the subtitle cues that a sentence spans."""

    text: str
    place: str = ""
    """Where it starts in its file, in words for a message, such as 'line 12'."""
    line_starts: tuple[int, ...] = ()
    """The offsets of the lines that were joined on a guess, and so may each start a sentence."""
    cues: tuple[tuple[Span, Times], ...] = ()
    """The span in `text` and the times of each of its subtitle cues."""
    code_spans: tuple[Span, ...] = ()
    """The spans of its program code, inside which no sentence ends."""
    label: str = ""
    """The number that automatic numbering shows before it, such as '3.1'."""
    segment: Segment | None = None
    """Its text with its inline codes, if it has any."""


class DocumentSentence(NamedTuple):
    """A sentence of a document, with where it stands."""

    text: str
    """Its text, with each run of white space replaced by one space."""
    ends_passage: bool = False
    """Whether it is the last sentence of its passage."""
    times: Times | None = None
    block: int = 0
    """The index of its passage among all that the document's reader gave."""
    span: Span = (0, 0)
    """Its start and end in that passage's text."""
    place: str = ""
    """Where that passage starts in the file, such as 'line 12'."""
    code_spans: tuple[Span, ...] = ()
    """The spans in `text` that its file marks as program code."""
    passage_segment: Segment | None = None
    """That whole passage with its inline codes, if it has any."""


def sentences_of_passages(passages: Iterable[Passage], language: str) -> Iterator[DocumentSentence]:
    """Yield the sentences of a document, as far as they can be told without its translation."""
    for block, passage in enumerate(passages):
        ends = possible_ends(passage.text, language, passage.code_spans)
        yield from cut_passage(passage, block, [end.offset for end in ends if end.is_likely])


def cut_passage(passage: Passage, block: int, cuts: Iterable[int]) -> Iterator[DocumentSentence]:
    """Yield the sentences that these offsets divide a passage into. `block` is its index."""
    spans = spans_between(passage.text, cuts)
    for start, end in spans:
        yield DocumentSentence(
            collapse_spaces(passage.text[start:end]),
            ends_passage=end == spans[-1][1],
            times=(_time_at(passage, start), _time_at(passage, end)) if passage.cues else None,
            block=block,
            span=(start, end),
            place=passage.place,
            code_spans=tuple(_code_spans_within(passage, start, end)),
            passage_segment=passage.segment,
        )


def _code_spans_within(passage: Passage, start: int, end: int) -> Iterator[Span]:
    """Yield the spans of code in a part of a passage, as they are once its spaces are collapsed."""
    for code_start, code_end in passage.code_spans:
        code_start, code_end = max(code_start, start), min(code_end, end)
        if code := collapse_spaces(passage.text[code_start:code_end]):
            new_end = len(collapse_spaces(passage.text[start:code_end]))
            yield new_end - len(code), new_end


def _time_at(passage: Passage, offset: int) -> float:
    """Return the time of an offset in subtitles, sharing out each cue's time by characters."""
    cue = max(bisect_right(passage.cues, offset, key=lambda cue: cue[0][0]) - 1, 0)
    (start, end), (start_time, end_time) = passage.cues[cue]
    return start_time + (end_time - start_time) * min((offset - start) / (end - start), 1)
