"""Beam search over a batch of sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.jobs.translate.beam import Beam, Hypothesis, by_score
from shiftalign.jobs.translate.guidance import TermGuide
from shiftalign.jobs.translate.steps import AttentionProbe, Candidates, DecoderState, StepNetworks
from shiftalign.runtime.ops import Array


@dataclass(frozen=True, eq=False)
class SearchJob:
    """One sentence to search a translation for, of at most `limit` pieces."""

    source: Sequence[int]
    """With its special tokens."""
    limit: int
    guide: TermGuide | None = None


def search(probe: AttentionProbe, jobs: Sequence[SearchJob], *, shifted: bool) -> list[Hypothesis]:
    """The best hypothesis for each. Either all jobs have a guide or none has."""
    networks = probe.networks
    *given, start = networks.model.special_tokens.decoder_start
    beams = [Beam(networks.beam, job.limit, len(given), networks.generation) for job in jobs]
    live = list(zip(jobs, beams, strict=True))
    steps = DecoderState(probe, [job.source for job in jobs])
    zeros = np.zeros((len(jobs), networks.beam), np.int64)
    for piece in *given, start:
        scored = steps.advance(zeros, zeros + piece, zeros)
    while True:
        candidates = [
            _extend(beam, Candidates(scored.scores[k], scored.ids[k]), networks)
            for k, (_, beam) in enumerate(live)
        ]
        if jobs[0].guide:
            parents, ids, _ = _as_arrays(candidates, networks.n_candidates)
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
        scored = steps.advance(*_as_arrays([beam.running for _, beam in live], networks.beam))


def _extend(beam: Beam, scored: Candidates, networks: StepNetworks) -> list[Hypothesis]:
    """The best continuations. Inside a term there is only one, which costs nothing."""
    options = []
    ending = beam.at_last_step and networks.generation.forced_end
    for row, hypothesis in enumerate(beam.running):
        scores, ids = scored.scores[row].tolist(), scored.ids[row].tolist()
        if ending:
            scores, ids = [0.0], networks.generation.end_ids[:1]
        elif hypothesis.owed:
            scores, ids = [0.0], hypothesis.owed[:1]
        options += [(hypothesis.score + s, row, k) for s, k in zip(scores, ids, strict=True)]
    options.sort(key=lambda option: -option[0])
    extended = []
    for score, row, piece in options[: networks.n_candidates]:
        parent = beam.running[row]
        extended.append(
            Hypothesis(score, (*parent.ids, piece), row, parent.placed, parent.owed[1:])
        )
    return extended


def _as_arrays(batch: Sequence[Sequence[Hypothesis]], n_rows: int) -> Array:
    """Parents, last pieces, and whether a term has just ended. Spare rows are zeros."""
    found = np.zeros((len(batch), n_rows, 3), np.int64)
    for rows, hypotheses in zip(found, batch, strict=True):
        rows[: len(hypotheses)] = [(h.parent, h.ids[-1], h.just_ended_term) for h in hypotheses]
    return found.transpose(2, 0, 1)
