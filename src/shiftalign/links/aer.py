"""Alignment error rate (Och and Ney, 2003) and its relatives, from per-pair counts."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from statistics import quantiles
from typing import NamedTuple

from shiftalign.links.alignment import Cell

N_RESAMPLES = 1000
SEED = 0
_FEW_PAIRS = 1000  # Resampling these by hand is quicker than importing numpy.


class Gold(NamedTuple):
    """One pair's reference links."""

    sure: frozenset[Cell]
    possible: frozenset[Cell]
    """Includes the sure links."""

    def within(self, source: Sequence[int], target: Sequence[int]) -> "Gold":
        """Among only these words, counted anew."""
        rows, columns = ({word: k for k, word in enumerate(side)} for side in (source, target))
        sure, possible = (
            frozenset((rows[i], columns[j]) for i, j in cells if i in rows and j in columns)
            for cells in self
        )
        return Gold(sure, possible)


class Counts(NamedTuple):
    """One pair's numbers of links: found, sure, and found among the sure and the possible."""

    found: int
    sure: int
    found_sure: int
    found_possible: int


@dataclass(frozen=True)
class Quality:
    """All in percent."""

    aer: float
    precision: float
    recall: float
    f1: float


def count(links: Set[Cell], gold: Gold) -> Counts:
    return Counts(len(links), len(gold.sure), len(links & gold.sure), len(links & gold.possible))


def quality(counts: Iterable[Counts]) -> Quality:
    """Counts are summed over the corpus before dividing."""
    total = Counts(*map(sum, zip(Counts(0, 0, 0, 0), *counts, strict=True)))
    precision = total.found_possible / (total.found or 1)
    recall = total.found_sure / (total.sure or 1)
    right = (total.found_sure + total.found_possible) / (total.found + total.sure or 1)
    f1 = 2 * precision * recall / (precision + recall or 1)
    return Quality(100 * (1 - right), 100 * precision, 100 * recall, 100 * f1)


def agreement(first: Iterable[Set[Cell]], second: Iterable[Set[Cell]]) -> float:
    """100 minus the AER of one set of links against the other, which is symmetric."""
    counts = (
        Counts(len(a), len(b), len(a & b), len(a & b)) for a, b in zip(first, second, strict=True)
    )
    return 100 - quality(counts).aer


class Tally:
    """Per-pair counts, in flat memory: pairs with the same counts are interchangeable."""

    def __init__(self, counts: Iterable[Counts] = ()) -> None:
        self._by_counts: Counter[Counts] = Counter()
        self._first: list[Counts] = []
        for pair in counts:
            self.add(pair)

    def add(self, counts: Counts) -> None:
        self._by_counts[counts] += 1
        if len(self._first) < _FEW_PAIRS:
            self._first.append(counts)

    def __len__(self) -> int:
        return self._by_counts.total()

    def total(self) -> Counts:
        return Counts(*(sum(n * own[k] for own, n in self._by_counts.items()) for k in range(4)))

    def aer_interval(self) -> tuple[float, float]:
        """The 95% percentile interval of AER when pairs are resampled."""
        rates = [100 * (1 - right / (total or 1)) for right, total in self._resampled_sums()]
        cuts = quantiles(rates, n=40, method="inclusive")
        return cuts[0], cuts[-1]

    def _resampled_sums(self) -> list[tuple[float, float]]:
        """For each resample, the two sides of AER's fraction."""
        if len(self) <= _FEW_PAIRS:
            rng = random.Random(SEED)
            both = [complex(*_terms(counts)) for counts in self._first]  # One sum does both.
            sums = (sum(rng.choices(both, k=len(both))) for _ in range(N_RESAMPLES))
            return [(total.real, total.imag) for total in sums]
        import numpy as np

        sizes: Counter[tuple[int, int]] = Counter()
        for counts, n_pairs in self._by_counts.items():
            sizes[_terms(counts)] += n_pairs
        kinds = sorted(sizes)
        shares = np.array([sizes[kind] for kind in kinds]) / len(self)
        generator, terms = np.random.default_rng(SEED), np.array(kinds)
        return [tuple(generator.multinomial(len(self), shares) @ terms) for _ in range(N_RESAMPLES)]


def _terms(counts: Counts) -> tuple[int, int]:
    return counts.found_sure + counts.found_possible, counts.found + counts.sure
