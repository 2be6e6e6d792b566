"""Alignment error rate (Och and Ney, 2003) and its relatives, from per-pair counts."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from shiftalign.links.alignment import Cell

N_RESAMPLES = 1000
SEED = 0


class Gold(NamedTuple):
    sure: frozenset[Cell]
    possible: frozenset[Cell]
    """Includes the sure links."""


class Counts(NamedTuple):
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
    import numpy as np

    # Pairs with the same counts are interchangeable, so a large corpus costs no more.
    terms = [(c.found_sure + c.found_possible, c.found + c.sure) for c in counts]
    kinds, sizes = np.unique(terms, axis=0, return_counts=True)
    draws = np.random.default_rng(SEED).multinomial(len(terms), sizes / len(terms), N_RESAMPLES)
    right, total = (draws @ kinds).T
    low, high = np.percentile(100 * (1 - right / np.maximum(total, 1)), [2.5, 97.5])
    return float(low), float(high)
