"""Dictionary-guided decoding: a candidate that aligns to a term gives way to the term's target.

The paper swaps a candidate if its attention peaks inside a term. Here the share of attention on
the term is taken for the probability that the candidate translates it, so the beam holds both the
swap and the candidate, and what follows decides. The constants were chosen on development data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from shiftalign.decoding.scores import softmax
from shiftalign.jobs.translate.beam import Hypothesis, Placed
from shiftalign.jobs.translate.spelling import TargetPieces, TermPieces
from shiftalign.runtime.ops import Array

_SHARPNESS = 2.0
_LEAST_SHARE = 0.1  # Below this, no swap is tried.
_LEAST_LEFT = 0.005  # Of its probability, for a candidate that is kept though it aligns to a term.
_REPEAT = 0.7  # How far a share on a term that is already placed counts against a candidate.
_MISSED = 5.0  # In log probability, for each term that a finished hypothesis lacks.
_CUT_OFF = 20.0  # For running into the length limit, as a model that a term has derailed does.

_Swaps = dict[tuple[int, int, tuple[int, ...]], Hypothesis]
"""By parent, term and the term's pieces."""


@dataclass(frozen=True)
class TermGuide:
    """Revises each step's candidates for one sentence's terms."""

    terms: Sequence[TermPieces]
    covered: Array
    """[source pieces, terms], 1 where the piece is the term's."""
    text: slice
    """The source's pieces, among its special tokens."""
    target_pieces: TargetPieces
    end_ids: Sequence[int]

    def revise(
        self, candidates: Sequence[Hypothesis], attention: Array, *, last_step: bool
    ) -> list[Hypothesis]:
        """The candidates, scored anew, and the swaps. `attention` has a row for each candidate."""
        shares = (softmax(_SHARPNESS * attention[:, self.text], 1) @ self.covered).tolist()
        swaps: _Swaps = {}
        kept = []
        for candidate, row in zip(candidates, shares, strict=False):
            ids, placed = candidate.ids, candidate.placed
            if last_step or ids[-1] in self.end_ids:
                change = -_MISSED * (len(self.terms) - len(placed))
                if last_step:
                    change -= _CUT_OFF
            elif (placed and placed[-1].end >= len(ids)) or ids[
                -1
            ] not in self.target_pieces.wordlike:
                change = 0.0
            else:
                change = log(max(self._share_out(candidate, row, swaps), _LEAST_LEFT))
            kept.append(candidate._replace(score=candidate.score + change))
        return kept + list(swaps.values())

    def _share_out(self, candidate: Hypothesis, shares: Sequence[float], swaps: _Swaps) -> float:
        """Gives the terms their shares of the candidate's probability, and returns what is left."""
        left, done = 1.0, {placed.term for placed in candidate.placed}
        for term, share in enumerate(shares):
            if term in done:
                left -= _REPEAT * share
                continue
            pieces = self.target_pieces.in_place_of(candidate.ids, self.terms[term])
            if pieces[:1] == candidate.ids[-1:]:  # The model was about to write the term anyway.
                share = share**0.5
            if share < _LEAST_SHARE:
                continue
            left -= share
            if pieces:
                key, score = (candidate.parent, term, pieces), candidate.score + log(share)
                if key in swaps:
                    score = float(np.logaddexp(score, swaps[key].score))
                swaps[key] = _swapped(candidate, term, pieces, score)
        return left


def _swapped(candidate: Hypothesis, term: int, pieces: tuple[int, ...], score: float) -> Hypothesis:
    start = len(candidate.ids) - 1
    placed = (*candidate.placed, Placed(term, start, start + len(pieces)))
    return Hypothesis(score, (*candidate.ids[:-1], pieces[0]), candidate.parent, placed, pieces[1:])
