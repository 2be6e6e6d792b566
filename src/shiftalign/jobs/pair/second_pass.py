"""Look again at the beads that are in doubt, with the links of their words."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

from shiftalign.jobs.filter.content import Content
from shiftalign.jobs.pair.search import Step
from shiftalign.links.alignment import Alignment
from shiftalign.pipeline.pipeline import Pipeline

_FEW_SENTENCES = 20
_SURE = 0.98
_UNLINKED, _LINKED, _FEWEST_LETTERS = 0.12, 0.4, 10


def revised(
    steps: Sequence[Step], texts: Sequence[Sequence[str]], pipeline: Pipeline
) -> Iterator[Step]:
    """A sentence at a bead's edge leaves it if next to none of its words are linked.

    In a short document a sentence has few rivals, so there the links also lower a wrong bead's
    probability. `texts` are each side's sentences.
    """
    is_short = min(map(len, texts)) < _FEW_SENTENCES
    doubtful = [
        step
        for step in steps
        if step.source and step.target
        if is_short or (len(step.source) + len(step.target) > 2 and step.probability < _SURE)
    ]
    pairs = [
        [" ".join(texts[side][k] for k in _run(step, side)) for side in (0, 1)] for step in doubtful
    ]
    session = pipeline.session(weak_links=True, on_doubt=lambda doubt: None)
    alignments = chain.from_iterable(session.align(pairs, raw=True))
    found = {step: own for step, own in zip(doubtful, alignments, strict=True) if not own.error}
    for step in steps:
        if step not in found:
            yield step
        elif parts := _without_stray(step, texts, found[step]):
            yield from parts
        else:
            doubt = Content(found[step], "network").mismatch if is_short else 0
            yield step._replace(probability=step.probability * (1 - doubt))


def _without_stray(step: Step, texts: Sequence[Sequence[str]], alignment: Alignment) -> list[Step]:
    """The bead and a gap, in their order; or nothing if all its sentences belong."""
    chance = max(1 - step.probability, 0.5)

    def with_run(side: int, own: range, other: range) -> Step:
        return Step(other, own, chance) if side else Step(own, other, chance)

    for side in 0, 1:
        run, other = _run(step, side), _run(step, 1 - side)
        edges = [0, *accumulate(len(texts[side][k]) + 1 for k in run)]
        if len(run) > 1 and _is_stray(range(*edges[:2]), side, alignment):
            return [with_run(side, run[:1], range(0)), with_run(side, run[1:], other)]
        if len(run) > 1 and _is_stray(range(*edges[-2:]), side, alignment):
            return [with_run(side, run[:-1], other), with_run(side, run[-1:], range(0))]
    return []


def _is_stray(characters: range, side: int, alignment: Alignment) -> bool:
    words = (alignment.source, alignment.target)[side]
    offsets = (alignment.source_offsets, alignment.target_offsets)[side] or ()
    chances = [0.0] * len(words)
    for link in alignment.links:
        k = link.target if side else link.source
        chances[k] = max(chances[k], link.probability)
    letters, linked = {True: 0, False: 0}, {True: 0.0, False: 0.0}  # Inside it, and outside.
    for word, (start, _), chance in zip(words, offsets, chances, strict=True):
        size = sum(map(str.isalnum, word))
        letters[start in characters] += size
        linked[start in characters] += size * chance
    is_unlinked = letters[True] >= _FEWEST_LETTERS and linked[True] < _UNLINKED * letters[True]
    return is_unlinked and linked[False] > _LINKED * letters[False]


def _run(step: Step, side: int) -> range:
    return step.target if side else step.source
