"""Beam search over a batch of sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.engines.ops import Array
from shiftalign.translation.beam import Beam, Hypothesis, by_score
from shiftalign.translation.guidance import Guide
from shiftalign.translation.steps import Reader, Scored, Steps, Writer


@dataclass(frozen=True, eq=False)
class Job:
    source: Sequence[int]
    """In its frame."""
    limit: int
    guide: Guide | None = None


def search(reader: Reader, jobs: Sequence[Job], *, shifted: bool) -> list[Hypothesis]:
    """The best hypothesis for each. Either all jobs have a guide or none has."""
    writer = reader.writer
    *given, start = writer.model.frame.decoder_start
    beams = [Beam(writer.beam, job.limit, len(given), writer.writing) for job in jobs]
    live = list(zip(jobs, beams, strict=True))
    steps = Steps(reader, [job.source for job in jobs])
    zeros = np.zeros((len(jobs), writer.beam), np.int64)
    for piece in *given, start:
        scored = steps.advance(zeros, zeros + piece, zeros)
    while True:
        candidates = [
            _extend(beam, Scored(scored.scores[k], scored.ids[k]), writer)
            for k, (_, beam) in enumerate(live)
        ]
        if jobs[0].guide:
            parents, ids, _ = _as_arrays(candidates, writer.n_candidates)
            attention = steps.attention(parents, ids, shifted=shifted)
            for k, (job, beam) in enumerate(live):
                assert job.guide is not None
                revised = job.guide.revise(candidates[k], attention[k], last_step=beam.at_last_step)
                candidates[k] = sorted(revised, key=by_score, reverse=True)
        for (_, beam), found in zip(live, candidates, strict=True):
            beam.take(found)
        for k in reversed(range(len(live))):
            if live[k][1].done:
                steps.drop(k)
                live[k] = live[-1]
                live.pop()
        if not live:
            return [beam.best for beam in beams]
        scored = steps.advance(*_as_arrays([beam.running for _, beam in live], writer.beam))


def _extend(beam: Beam, scored: Scored, writer: Writer) -> list[Hypothesis]:
    """The best continuations. Inside a term there is only one, which costs nothing."""
    options = []
    ending = beam.at_last_step and writer.writing.forced_end
    for row, hypothesis in enumerate(beam.running):
        scores, ids = scored.scores[row].tolist(), scored.ids[row].tolist()
        if ending:
            scores, ids = [0.0], writer.writing.end_ids[:1]
        elif hypothesis.owed:
            scores, ids = [0.0], hypothesis.owed[:1]
        options += [(hypothesis.score + s, row, k) for s, k in zip(scores, ids, strict=True)]
    options.sort(key=lambda option: -option[0])
    return [
        Hypothesis(score, (*(last := beam.running[row]).ids, k), row, last.placed, last.owed[1:])
        for score, row, k in options[: writer.n_candidates]
    ]


def _as_arrays(batch: Sequence[Sequence[Hypothesis]], n_rows: int) -> Array:
    """Parents, last pieces, and whether a term has just ended. Spare rows are zeros."""
    found = np.zeros((len(batch), n_rows, 3), np.int64)
    for rows, hypotheses in zip(found, batch, strict=True):
        rows[: len(hypotheses)] = [(h.parent, h.ids[-1], h.just_ended_term) for h in hypotheses]
    return found.transpose(2, 0, 1)
