"""Measure the peak memory of `lexicon --phrases 4` on larger and larger parts of Hansards."""

import tempfile
from pathlib import Path

import click
from measure import SHIFTALIGN, data_argument, first_hansards, print_header, print_row, run


@click.command()
@data_argument
@click.argument("sizes", nargs=-1, type=int)
def main(data: Path, sizes: tuple[int, ...]) -> None:
    """Print the time and memory for each number of pairs in SIZES, or for 20,000 and 80,000.

    The links are made beforehand, so the aligner's memory is not counted.
    """
    print_header(["Pairs", "seconds", "peak MB"])
    with tempfile.TemporaryDirectory() as scratch:
        links, terms = Path(scratch, "links"), Path(scratch, "terms.csv")
        for n_pairs in sizes or (20_000, 80_000):
            paths = first_hansards(data, Path(scratch), n_pairs)
            run(*SHIFTALIGN, "align", *paths, "--method", "counts", "-o", links)
            flags = "--links", links, "--phrases", "4", "-o", terms
            cost = run(*SHIFTALIGN, "lexicon", *paths, *flags)
            print_row([f"{n_pairs:,}", cost.seconds, round(1000 * cost.peak_gb)])


if __name__ == "__main__":
    main()
