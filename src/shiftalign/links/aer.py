"""Alignment error rate (Och and Ney, 2003) and its relatives, from per-pair counts."""

import random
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


def aer_interval(counts: Sequence[Counts]) -> tuple[float, float]:
    """The 95% percentile interval of AER when pairs are resampled."""
    terms = [(c.found_sure + c.found_possible, c.found + c.sure) for c in counts]
    rates = [100 * (1 - right / (total or 1)) for right, total in _resampled_sums(terms)]
    cuts = quantiles(rates, n=40, method="inclusive")
    return cuts[0], cuts[-1]


def _resampled_sums(terms: Sequence[tuple[int, int]]) -> list[tuple[float, float]]:
    if len(terms) <= _FEW_PAIRS:
        rng, both = random.Random(SEED), [complex(*term) for term in terms]  # One sum does both.
        sums = (sum(rng.choices(both, k=len(both))) for _ in range(N_RESAMPLES))
        return [(total.real, total.imag) for total in sums]
    import numpy as np

    # Pairs with the same counts are interchangeable, so a large corpus costs no more.
    kinds, sizes = np.unique(terms, axis=0, return_counts=True)
    draws = np.random.default_rng(SEED).multinomial(len(terms), sizes / len(terms), N_RESAMPLES)
    return (draws @ kinds).tolist()
