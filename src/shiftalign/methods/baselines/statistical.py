"""Scores from a statistical aligner: its best alignment each way, and its translation tables."""

from collections.abc import Sequence

import numpy as np

from shiftalign.backbones import thot
from shiftalign.backbones.thot import StatisticalModel
from shiftalign.decoding.scores import PieceScores, Scores
from shiftalign.folders import statistical_folder
from shiftalign.methods.base import BatchScorer, LoadedMethod, MethodRequest
from shiftalign.methods.directions import is_swapped, warn_of_sides
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair

_FLOOR = 5e-3  # Under this, a translation probability says nothing more.
_MIN_UNKNOWN = 8  # Fewer unknown words are no sign that the sides are swapped.
_BEST = 1.0  # For each direction whose best alignment has the link.


class StatisticalMethod(LoadedMethod):
    """Reads a saved folder or, given none, learns from the pairs that it is to align."""

    schedule: thot.ThotSchedule

    def __init__(self, request: MethodRequest) -> None:
        name, folder = request.model.name, request.model.folder
        self._threads = request.engine.threads
        self._saved: StatisticalScorer | None = None
        if folder is None:
            thot.library(
                self.schedule
            )  # So that a missing extra is named before the input is read.
            self.description = f"{self.schedule.name}, trained on the input"
            return
        model, self._langs = statistical_folder.load(folder, self.schedule)
        if is_swapped(self._langs, name, request.settings.langs):
            model, self._langs = model.swapped(), self._langs[::-1]
        self._saved = StatisticalScorer(model)
        self.description = f"{name} ({self.schedule.name})"

    def scorer(self, first_pairs: Sequence[Pair]) -> "StatisticalScorer":
        if self._saved is None:
            return StatisticalScorer(thot.learn(self.schedule, first_pairs, self._threads))
        if self._saved.fits_better_swapped(first_pairs):
            warn_of_sides(self._langs)
        return self._saved


class StatisticalScorer:
    """Argmax gets each direction's best alignment. The HMM also gets the translation tables."""

    def __init__(self, model: StatisticalModel) -> None:
        self._model = model
        self.vocabularies, self.capacity = [model.words], model.schedule.max_words

    def fits_better_swapped(self, pairs: Sequence[Pair]) -> bool:
        own = sum(self._n_unknown(pair) for pair in pairs)
        crossed = sum(self._n_unknown(pair.swapped()) for pair in pairs)
        return own >= max(_MIN_UNKNOWN, 3 * crossed)

    def _n_unknown(self, pair: Pair) -> int:
        sides = zip(self._model.words, pair, strict=True)
        return sum(side.unknown_id in side.ids(word) for side, words in sides for word in words)

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        return self._score

    def _score(self, pairs: Sequence[Pair]) -> list[Scores]:
        ahead, back = (self._model.read(pairs, reverse=reverse) for reverse in (False, True))
        scores = []
        for pair, (forward, p_forward), (reverse, p_reverse) in zip(
            pairs, ahead, back, strict=True
        ):
            reverse, p_reverse = reverse.T, p_reverse.T  # All four are now [source, target].
            n_votes = forward.astype(float) + reverse
            words = np.log((p_forward + _FLOOR) * (p_reverse + _FLOOR)) / 2 + _BEST * n_votes
            scores.append(
                Scores(pair, {"forward": _only(forward), "reverse": _only(reverse)}, words)
            )
        return scores


def _only(cells: Array) -> PieceScores:
    """A word that chose NULL is left with no choice."""
    return PieceScores.of_words(np.where(cells, 0.0, -np.inf))
