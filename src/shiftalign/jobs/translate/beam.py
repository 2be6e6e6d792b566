"""One sentence's beam. It keeps, finishes and stops by the rules of transformers' `generate`."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from shiftalign.backbones.config import GenerationConfig


class Placed(NamedTuple):
    """Where in a hypothesis's pieces one of the sentence's terms stands."""

    term: int
    start: int
    end: int


class Hypothesis(NamedTuple):
    """A translation so far, with its log probability."""

    score: float = 0.0
    ids: tuple[int, ...] = ()
    parent: int = 0
    """Its row at the step before."""
    placed: tuple[Placed, ...] = ()
    owed: tuple[int, ...] = ()
    """The pieces that are still to come of the last term placed."""

    @property
    def just_ended_term(self) -> bool:
        return bool(self.placed) and self.placed[-1].end == len(self.ids)


by_score = attrgetter("score")


class Beam:
    """The running hypotheses, and the best of those that have finished."""

    def __init__(self, width: int, limit: int, n_given: int, generation: GenerationConfig) -> None:
        """`limit` is in pieces. Lengths also count `n_given` forced ones, such as a language."""
        self.running = [Hypothesis()]
        self.done = False
        self._finished: list[Hypothesis] = []
        self._width, self._limit, self._n_given, self._generation = (
            width,
            limit,
            n_given,
            generation,
        )

    @property
    def best(self) -> Hypothesis:
        return self._finished[0]

    @property
    def at_last_step(self) -> bool:
        return len(self.running[0].ids) + 1 == self._limit

    def take(self, candidates: Sequence[Hypothesis]) -> None:
        """From the best down, each one piece longer than the running hypotheses."""
        last, length = self.at_last_step, len(candidates[0].ids)
        self.running = []
        for rank, candidate in enumerate(candidates):
            if not last and candidate.ids[-1] not in self._generation.end_ids:
                self.running.append(candidate)
                if len(self.running) == self._width:
                    break
            elif rank < self._width:
                self._finished.append(candidate._replace(score=self._per_piece(candidate, length)))
        self._finished = sorted(self._finished, key=by_score, reverse=True)[: self._width]
        full = len(self._finished) == self._width
        self.done = not self.running or (full and not self._may_improve(length))

    def _may_improve(self, length: int) -> bool:
        if self._generation.early_stopping is True:
            return False
        if self._generation.early_stopping == "never" and self._generation.length_penalty > 0:
            length = self._limit
        return self._per_piece(self.running[0], length) > self._finished[-1].score

    def _per_piece(self, hypothesis: Hypothesis, length: int) -> float:
        return hypothesis.score / (length + self._n_given) ** self._generation.length_penalty
