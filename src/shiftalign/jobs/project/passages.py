"""Cut a long text and its translation where their sentences agree, to align each run alone."""

from collections.abc import Callable
from itertools import pairwise

from shiftalign.backbones.encoder import Encoder
from shiftalign.jobs.pair.pairer import encoded
from shiftalign.jobs.pair.scores import scored
from shiftalign.jobs.pair.search import best_path, posteriors
from shiftalign.text.passages import Segment
from shiftalign.text.sentences import collapsed, sentence_spans

_SURE = 0.9


def agreed_cuts(source: str, target: str, encoder: Callable[[], Encoder]) -> list[tuple[int, int]]:
    """Offsets into both. A sentence with no partner stays with those on either side of it."""
    spans = sentence_spans(source), sentence_spans(target)
    if min(map(len, spans)) < 2:
        return []
    first, second = (
        [Segment(collapsed(text[start:end])) for start, end in own]
        for text, own in zip((source, target), spans, strict=True)
    )
    with encoded(first, second, encoder(), None) as documents:
        steps = best_path(posteriors(scored(*documents)))
    return [
        (spans[0][after.source.start][0], spans[1][after.target.start][0])
        for before, after in pairwise(steps)
        if after.source and after.target and max(before.probability, after.probability) > _SURE
    ]
