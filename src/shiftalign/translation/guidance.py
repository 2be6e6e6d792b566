"""Dictionary-guided decoding: a candidate that aligns to a term gives way to the term's target."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from shiftalign.engines.ops import Array
from shiftalign.methods.scores import softmax
from shiftalign.translation.beam import Hypothesis, Placed
from shiftalign.translation.spelling import Spelled, Spelling

P = dict(sharp=2.0, hard=False, low=0.1, floor=0.02, repeat=0.0, missed=0.0, own=0.0, forced=1.0, boost=1.0, ownrest=0.0, clip=8.0, reward=0.0)


@dataclass(frozen=True)
class Guide:
    terms: Sequence[Spelled]
    covered: Array
    """[source pieces, terms], 1 where the piece is the term's."""
    text: slice
    spelling: Spelling
    end_ids: Sequence[int]

    def revise(self, candidates: Sequence[Hypothesis], attention: Array):
        scores = attention[:, self.text]
        shares = (softmax((1000 if P["hard"] else P["sharp"]) * scores, 1) @ self.covered).tolist()
        kept, swaps = [], {}
        for candidate, row in zip(candidates, shares, strict=False):
            ids, placed = candidate.ids, candidate.placed
            if ids[-1] in self.end_ids:
                n = len(self.terms) - len(placed)
                kept.append(candidate._replace(score=candidate.score - P["missed"] * n))
                continue
            if (placed and placed[-1].end >= len(ids)) or ids[-1] not in self.spelling.wordlike:
                kept.append(candidate)
                continue
            left, done = 1.0, {p.term for p in placed}
            for k, share in enumerate(row):
                if k in done:
                    left -= P["repeat"] * share
                    continue
                pieces = self.spelling.in_place_of(ids, self.terms[k])
                if pieces and pieces[0] == ids[-1]:
                    share = share ** P["boost"]
                if share < P["low"]:
                    continue
                left -= share
                if pieces:
                    score = candidate.score + log(share)
                    key = candidate.parent, k, pieces
                    if key in swaps:
                        score = (max if P["hard"] else np.logaddexp)(score, swaps[key].score)
                    start = len(ids) - 1
                    swaps[key] = Hypothesis(score, (*ids[:-1], pieces[0]), candidate.parent, (*placed, Placed(k, start, start + len(pieces))), pieces[1:])
            kept.append(candidate._replace(score=candidate.score + log(max(left, P["floor"]))))
        return kept, list(swaps.values())
