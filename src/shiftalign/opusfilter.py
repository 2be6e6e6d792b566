"""A filter for OpusFilter, which a configuration loads with `module: shiftalign.opusfilter`.

Nothing else in shiftalign imports this module, so only its users need OpusFilter.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, tee
from pathlib import Path
from typing import Any

from opusfilter import CLEAN_HIGH, ConfigurationError, FilterABC

from shiftalign.aligner import Aligner
from shiftalign.errors import ShiftalignError
from shiftalign.jobs.filter.filter import Filter

_LOWEST_KEPT_SCORE = 0.5
_HIGHEST_REJECTED_SCORE = 0.49


class ShiftalignFilter(FilterABC):
    """Scores sentence pairs from 0 to 1 for OpusFilter, by the checks of `shiftalign filter`.

    A pair that passes them scores at least 0.5, and any other pair less. Within each half, a pair
    scores higher the more of it is linked. Duplicates are left to OpusFilter's own step, since one
    job sees only a part of the corpus.

    Args:
        threshold: The lowest score that is accepted.
        languages: The two languages, such as ["en", "fr"]. By default the first pairs tell.
        skip: The names of checks to turn off, as for `Filter`.
        cutoffs: New cut-offs by the name of their check, as for `Filter`.
        model: As for `Aligner`. A folder is first looked for in OpusFilter's output directory.
        fast: As for `Aligner`.
        device: As for `Aligner`.
        threads: The number of batches that each of OpusFilter's jobs runs at once.
        **kwargs: OpusFilter's own `name` and `workdir`.
    """

    score_direction = CLEAN_HIGH
    accept_threshold = 0
    reject_threshold = 1 + 1e-6

    def __init__(
        self,
        threshold: float = _LOWEST_KEPT_SCORE,
        *,
        languages: str | tuple[str, str] | None = None,
        skip: str | Sequence[str] = (),
        cutoffs: Mapping[str, float] | None = None,
        model: str | None = None,
        fast: bool = False,
        device: str | None = None,
        threads: int | None = None,
        **kwargs: Any,
    ) -> None:
        if unknown := sorted(kwargs.keys() - {"name", "workdir"}):
            raise ConfigurationError(f"ShiftalignFilter has no parameter {unknown[0]}")
        if not isinstance(threshold, int | float):
            raise ConfigurationError(f"ShiftalignFilter's threshold is a number, not {threshold!r}")
        super().__init__(**kwargs)
        self.threshold = threshold
        if isinstance(model, str) and Path(self.workdir, model).is_dir():
            model = str(Path(self.workdir, model))
        skipped = ["duplicate", *(skip if isinstance(skip, list | tuple) else [str(skip)])]
        try:
            aligner = Aligner(
                model, langs=languages, fast=fast, device=device, threads=threads, lazy=True
            )
            self._filter = Filter(aligner, langs=languages, skip=skipped, cutoffs=cutoffs)
        except ShiftalignError as error:
            message = str(error).replace("`langs`", "`languages`")
            raise ConfigurationError(f"ShiftalignFilter: {message}") from error

    def score(self, pairs: Iterable[Sequence[str]]) -> Iterator[float]:
        """Yield each pair's score. The pairs are aligned in batches."""
        for verdict in self._filter.check_stream(map(_checked_pair, pairs)):
            if verdict.keep:
                yield _LOWEST_KEPT_SCORE + (1 - _LOWEST_KEPT_SCORE) * verdict.score
            else:
                yield _HIGHEST_REJECTED_SCORE * verdict.score

    def accept(self, score: float) -> bool:
        """Return True if a score reaches the threshold."""
        return score >= self.threshold

    def filter(self, pairs: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
        """Yield the accepted pairs. OpusFilter's own method would score them one at a time."""
        to_score, to_choose_from = tee(pairs)
        return compress(to_choose_from, self.decisions(to_score))

    def filterfalse(self, pairs: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
        """Yield the pairs that are not accepted, also scoring them in batches."""
        to_score, to_choose_from = tee(pairs)
        return compress(to_choose_from, (not accepted for accepted in self.decisions(to_score)))


def _checked_pair(segments: Sequence[str]) -> Sequence[str]:
    """Return one line of each input file, and raise an error unless there are two files."""
    if len(segments) != 2:
        raise ConfigurationError(f"ShiftalignFilter takes two input files, not {len(segments)}")
    return segments
