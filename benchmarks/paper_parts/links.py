"""Run a method on gold pairs, decode as the paper does, and compare the results by bootstrap."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paper_parts.study import MERGING_RULE, GoldSet, Study
from shiftalign import Aligner
from shiftalign.folders.description import fingerprint
from shiftalign.formats.links.pharaoh import parse_pharaoh
from shiftalign.links import aer
from shiftalign.links.symmetrize import symmetrize

DIRECTIONS = ("forward", "reverse")


class MethodLinks(NamedTuple):
    """The links that one method gave a gold set, as a Pharaoh string for each pair."""

    by_direction: dict[str, list[str]]
    """The "forward" and the "reverse" links. A method that merges them itself has "merged"."""
    ms_per_pair: float | None = None
    """The CPU time of one direction, without loading the model."""

    def counts(self, gold: Sequence[aer.Gold]) -> dict[str, list[aer.Counts]]:
        """Count each pair's matches with the gold, in each direction and "merged"."""
        cells = {
            name: [parse_pharaoh(line, 0).possible for line in lines]
            for name, lines in self.by_direction.items()
        }
        if cells.keys() == set(DIRECTIONS):
            both = zip(cells["forward"], cells["reverse"], strict=True)
            cells["merged"] = [symmetrize(*pair_cells, MERGING_RULE) for pair_cells in both]
        return {
            name: [aer.count(*pair) for pair in zip(links, gold, strict=True)]
            for name, links in cells.items()
        }

    def error_rates(self, gold: Sequence[aer.Gold]) -> dict[str, float]:
        """Return the AER in percent, in each direction and "merged"."""
        return {name: aer.quality(counts).aer for name, counts in self.counts(gold).items()}


def align_gold(
    study: Study,
    model: Path | str,
    settings: dict[str, Any],
    gold: GoldSet | None = None,
    directions: Sequence[str] = DIRECTIONS,
    every: int = 1,
) -> MethodLinks:
    """Align gold pairs by argmax in each direction, or return the links that were kept.

    Args:
        study: The study, whose gold is the default.
        model: A model folder, or a name on the hub.
        settings: More arguments for `Aligner`, of which "method" is needed.
        gold: The pairs to align. The file is named for their languages.
        directions: The directions that the model can align in.
        every: One pair in this many is aligned.
    """
    gold = gold or study.gold

    def align() -> MethodLinks:
        """Align the pairs in each direction, and time that."""
        pairs, langs = gold.pairs[::every], gold.text.stem.replace("-", ",")
        by_direction, seconds = {}, 0.0
        for direction in directions:
            aligner = Aligner(
                model, langs=langs, symmetrize=direction, float32=True, **settings, **study.hardware
            )
            start = time.process_time()
            by_direction[direction] = [*map(str, aligner.align_batch(pairs))]
            seconds += time.process_time() - start
        return MethodLinks(by_direction, 1000 * seconds / len(directions) / len(pairs))

    model_digest = fingerprint(model) if isinstance(model, Path) else model
    inputs = [model_digest, settings, gold.digest, directions, every]
    return MethodLinks(*study.cached(f"{settings['method']}-links", inputs, align))


def gap_interval(first: Sequence[aer.Counts], second: Sequence[aer.Counts]) -> tuple[float, float]:
    """Return the 95% interval of the first method's AER minus the second's.

    It is a paired bootstrap: each resample takes the same sentence pairs for both methods.
    """
    n_pairs = len(first)
    resamples = np.random.default_rng(aer.SEED).integers(n_pairs, size=(aer.N_RESAMPLES, n_pairs))
    rates = []
    for counts in first, second:
        fractions = np.array([pair_counts.fraction for pair_counts in counts])
        numerators, denominators = fractions[resamples].sum(1).T
        rates.append(100 * (1 - numerators / np.maximum(denominators, 1)))
    low, high = np.percentile(rates[0] - rates[1], [2.5, 97.5])
    return float(low), float(high)
