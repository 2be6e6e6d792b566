"""From a document's paragraphs or subtitles to the segments that are paired."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from shiftalign.text.sentences import collapsed, ends_sentence, joined, split_sentences

Times = tuple[float, float]
"""When a text is first and last shown, in seconds."""

_LONGEST_PAUSE = 3.0  # Seconds, between two cues of one sentence.
_MOST_CUES = 8
_DOTS = ("...", "…")


class Passage(NamedTuple):
    """A paragraph, heading, list item or table cell; or one speaker's part of a subtitle's cue."""

    text: str
    times: Times | None = None


class Segment(NamedTuple):
    """A sentence, with what its place in the document says of it."""

    text: str
    ends_passage: bool = False
    times: Times | None = None


def segments_of(passages: Sequence[Passage], language: str) -> Iterator[Segment]:
    for run in _runs([k._replace(text=collapsed(k.text)) for k in passages if k.text.strip()]):
        sentences = split_sentences(joined(passage.text for passage in run), language)
        times = _times(sentences, run)
        for k, sentence in enumerate(sentences):
            yield Segment(sentence, k == len(sentences) - 1, times[k])


def _runs(passages: Sequence[Passage]) -> Iterator[list[Passage]]:
    """Cues that one sentence runs over are put together, if the file marks where sentences end."""
    is_punctuated = 8 * sum(ends_sentence(passage.text) for passage in passages) > len(passages)
    run: list[Passage] = []
    for passage in passages:
        if run and not (is_punctuated and len(run) < _MOST_CUES and _goes_on(run[-1], passage)):
            yield run
            run = []
        run.append(passage)
    if run:
        yield run


def _goes_on(cue: Passage, following: Passage) -> bool:
    if not cue.times or not following.times or cue.times == following.times:
        return False
    if following.times[0] - cue.times[1] > _LONGEST_PAUSE:
        return False
    if cue.text.endswith(_DOTS):
        return following.text.startswith(_DOTS) or following.text[0].islower()
    return not ends_sentence(cue.text) and not cue.text.endswith(tuple(")]♪"))


def _times(sentences: Sequence[str], run: Sequence[Passage]) -> Sequence[Times | None]:
    """A cue's time is shared out by characters."""
    import numpy as np

    if run[0].times is None:
        return [None] * len(sentences)
    cue_edges = [0, *accumulate(len(cue.text.replace(" ", "")) for cue in run)]
    edges = np.cumsum([0, *(len(sentence.replace(" ", "")) for sentence in sentences)])
    places = np.repeat(cue_edges, 2)[1:-1] + np.tile([0.1, -0.1], len(run))
    seconds = [second for cue in run for second in cue.times or ()]
    starts, ends = (np.interp(k, places, seconds) for k in (edges[:-1] + 0.1, edges[1:] - 0.1))
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
