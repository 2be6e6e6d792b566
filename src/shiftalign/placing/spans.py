"""Find the run of target words that translates a run of source words.

`runs.py` lists the candidates, and the scorer chooses among them.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from shiftalign.links.alignment import Link
from shiftalign.placing.runs import CandidateRuns, Range, SpanUse
from shiftalign.placing.scorer import shipped_scorer, with_bonus
from shiftalign.placing.word_table import WordTable
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair

# These numbers were chosen on the odd-numbered items of the projection benchmarks.
_MIN_SUPPORT = 0.1  # A span with less counts as left out by the translator.
_COPY_LOG_ODDS = 2.0  # A tag favours a copy of its text, since repeated words confuse the links.
_GLOSS_LOG_ODDS = -8.0  # Only an answer takes in a bracket that the translator added at its end.


class TargetRun(NamedTuple):
    """A run of target words, with the probability that it is right. Its end is not part of it."""

    start: int
    end: int
    confidence: float
    start_trim: int = 0
    """How many characters of its first word it leaves out, such as an attached preposition."""
    end_trim: int = 0
    """How many characters of its last word it leaves out, such as a particle."""

    @property
    def words(self) -> Range:
        """Return the run's start and end."""
        return self.start, self.end


class SpanFinder:
    """Finds the target words that translate runs of source words, in one aligned pair.

    Args:
        pair: The words of both sides.
        links: Their links, which should include the weak ones.
        use: What the spans are for.
        spaces: The white space at each gap of the source and of the target, unless the pair was
            given as words. In that case no word is cut.
    """

    def __init__(
        self,
        pair: Pair,
        links: Sequence[Link],
        use: SpanUse,
        spaces: tuple[Sequence[str], Sequence[str]] | tuple[None, None] = (None, None),
    ) -> None:
        self._use, self.has_links = use, bool(links)
        self.source = WordTable(pair.source, spaces[0], shipped_scorer().contexts)
        self.target = WordTable(pair.target, spaces[1], shipped_scorer().contexts)
        # A pair that was too long to align has no links, and its matrix would not fit in memory.
        self.links = link_matrix(pair if links else Pair(pair.source, ()), links)
        """The probability of each link, with shape [source words, target words]."""

    def find_all(
        self, source_runs: Sequence[Range], within: Range | None = None
    ) -> list[TargetRun | None]:
        """Return the target run for each source run, or None where none is found.

        Runs that share no source word get no target word in common, and the surest run chooses
        first. `within` limits the search to a run of target words.
        """
        if not self.has_links:
            return [None] * len(source_runs)
        within = within or (0, len(self.target.words))
        runs = [self._find(source_run, within, []) for source_run in source_runs]
        confidences = [run.confidence if run else 0 for run in runs]
        placed: list[tuple[Range, TargetRun]] = []
        for index in sorted(range(len(runs)), key=lambda index: -confidences[index]):
            source_run, run = source_runs[index], runs[index]
            taken = [target.words for source, target in placed if not _overlap(source, source_run)]
            if run and any(_overlap(run.words, other) for other in taken):
                run = runs[index] = self._find(source_run, within, taken)
            if run:
                placed.append((source_run, run))
        return runs

    def _find(self, source_run: Range, within: Range, taken: Sequence[Range]) -> TargetRun | None:
        """Return the best target run that lies `within` and avoids the `taken` runs, or None."""
        if source_run[0] >= source_run[1]:
            return None
        is_free = np.zeros(len(self.target.words), bool)
        is_free[slice(*within)] = True
        for other in taken:
            is_free[slice(*other)] = False
        if self.source.words == self.target.words and is_free[slice(*source_run)].all():
            return TargetRun(*source_run, confidence=1.0)  # The text was left untranslated.
        candidates = CandidateRuns(self.source, self.target, self.links, source_run, is_free)
        if not len(candidates.places):
            return None
        features = candidates.features(self._use)
        scores = shipped_scorer().log_probabilities("run", features)
        if self._use is not SpanUse.ANSWER:
            name = "ends with a whole bracket"
            adds_gloss = np.greater(features[name], features[f"span: {name}"])
            scores = with_bonus(scores, _GLOSS_LOG_ODDS * adds_gloss)
        if self._use is SpanUse.TAG:
            # A copy in brackets that the source lacks may be only a gloss.
            may_be_gloss = np.greater(
                features["lies in a bracket"], features["span: lies in a bracket"]
            )
            scores = with_bonus(
                scores, _COPY_LOG_ODDS * np.greater(features["is a copy"], may_be_gloss)
            )
        start, end, start_trim, end_trim = candidates.places[scores.argmax()].tolist()
        if candidates.support(start, end) <= _MIN_SUPPORT:
            return None
        return TargetRun(start, end, float(np.exp(scores.max())), start_trim, end_trim)


def link_matrix(pair: Pair, links: Iterable[Link]) -> Array:
    """Return the probability of each link, with shape [source words, target words]."""
    matrix = np.zeros((len(pair.source), len(pair.target)), np.float32)
    for i, j, probability in links:
        matrix[i, j] = probability
    return matrix


def _overlap(first: Range, second: Range) -> bool:
    """Return True if two runs have a word in common."""
    return first[0] < second[1] and second[0] < first[1]
