"""Measure the time and memory of the counts method on up to ten million pairs.

The corpus is test en-fr, and then Hansards over and over. Each round respells the rare words, and
each pair starts with an invented name. So pairs do not repeat, and the vocabulary keeps growing.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path

import click
import numpy as np
from counts import COUNTS, ScoredCorpus, lines_of, scratch_folder
from measure import data_argument, print_header, print_row

MAX_RARE_FREQUENCY = 2  # About half of Hansards' distinct words are no more frequent than this.
NAME_EXPONENT = 1.2  # That of Zipf's law for the names. About one in twelve is new.
MAX_GB = 2.0
MAX_SLOWDOWN = 1.25  # A judgement, which leaves room for noise in the measurement.
LETTERS = str.maketrans("0123456789", "aeioklmnrt")
RARE_MARK = "\0"


def mark_rare_words(side: Path, marked: Path) -> None:
    """Copy one side of a corpus to the file `marked`, with `RARE_MARK` before each rare word."""
    frequencies = Counter(chain.from_iterable(map(str.split, lines_of(side))))
    rare = {word for word, frequency in frequencies.items() if frequency <= MAX_RARE_FREQUENCY}
    with marked.open("w", encoding="utf-8") as file:
        for line in lines_of(side):
            print(*(RARE_MARK + word if word in rare else word for word in line.split()), file=file)


def varied_pairs(source: Path, target: Path) -> Iterator[list[str]]:
    """Yield the pairs of two marked files without end, differently in each round.

    The files are not held in memory, since a child's peak memory starts from that of its parent.
    """
    generator = np.random.default_rng(0)
    for round_number in count():
        prefix = str(round_number).translate(LETTERS) if round_number else ""
        with source.open(encoding="utf-8") as sources, target.open(encoding="utf-8") as targets:
            for pair in zip(sources, targets, strict=True):
                name = "N" + str(generator.zipf(NAME_EXPONENT)).translate(LETTERS)
                yield [f"{name} {line.replace(RARE_MARK, prefix)}" for line in pair]


@click.command(context_settings={"ignore_unknown_options": True})
@data_argument
@click.option("--pairs", "sizes", type=int, multiple=True, default=[2_500_000, 10_000_000])
@click.argument("flags", nargs=-1)
def main(data: Path, sizes: list[int], flags: tuple[str, ...]) -> None:
    """Align corpora of these sizes, and fail if one takes over 2 GB, or more time for each pair.

    FLAGS are passed to align. Ten million pairs need 6 GB in the temporary folder.
    """
    print_header(["Pairs", "AER", "seconds", "µs a pair", "peak GB"])
    costs = []
    with scratch_folder() as scratch:
        gold = data / "gold/test/en-fr.txt"
        ScoredCorpus(gold, iter(()), scratch).shiftalign(*COUNTS, *flags)  # This compiles.
        marked = [scratch / "en", scratch / "fr"]
        for path in marked:
            mark_rare_words(data / f"bitext/hansards.{path.name}.xz", path)
        for n_pairs in sizes:
            corpus = ScoredCorpus(gold, islice(varied_pairs(*marked), n_pairs), scratch)
            rate, cost = corpus.shiftalign(*COUNTS, *flags)
            costs.append((1e6 * cost.seconds / n_pairs, cost.peak_gb))
            print_row([f"{n_pairs:,}", rate, cost.seconds, costs[-1][0], f"{cost.peak_gb:.2f}"])
    is_linear = costs[-1][0] <= MAX_SLOWDOWN * costs[0][0]
    sys.exit(not is_linear or any(peak_gb > MAX_GB for _, peak_gb in costs))


if __name__ == "__main__":
    main()
