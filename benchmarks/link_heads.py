"""How well calibrated the link heads are, and what tuning gains."""

import tempfile
from pathlib import Path

import click
import numpy as np
from compare import XL_WA
from measure import SHIFTALIGN, aer, data_argument, print_header, print_row, run

from shiftalign import Aligner
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.links import aer as scoring


def aligned(aligner: Aligner, text: Path) -> list[tuple[dict, scoring.Gold]]:
    """For each pair, its links' probabilities and its gold."""
    labelled = read_gold(Bitext(str(text)), LinkFile(str(text.with_suffix(".gold"))))
    results = aligner.align_batch(pair for pair, _ in labelled)
    return [
        ({(i, j): p for i, j, p in result.links}, gold)
        for result, (_, gold) in zip(results, labelled, strict=True)
    ]


def quality(pairs: list[tuple[dict, scoring.Gold]], threshold: float = 0.5) -> scoring.Quality:
    return scoring.quality(
        scoring.count({cell for cell, p in links.items() if p > threshold}, gold)
        for links, gold in pairs
    )


@click.group()
def main() -> None:
    pass


@main.command()
@data_argument
def calibration(data: Path) -> None:
    """On the XL-WA dev sets: expected calibration error in bins of 0.1, and thresholds."""
    for fast in (False, True):
        aligner = Aligner(fast=fast, threshold=0.1)
        pairs = [p for name in XL_WA for p in aligned(aligner, data / f"gold/dev/{name}.txt")]
        cells = [(p, cell in gold.possible) for links, gold in pairs for cell, p in links.items()]
        said, right = np.array(cells).T
        gaps = np.bincount(np.minimum(said * 10, 9).astype(int), said - right)
        print(f"\n{aligner!r}, fast={fast}: calibration error {np.abs(gaps).sum() / len(said):.3f}")
        print_header(["Threshold", "precision", "recall", "AER"])
        for threshold in (0.1, 0.3, 0.5, 0.7, 0.9):
            found = quality(pairs, threshold)
            print_row([threshold, found.precision, found.recall, found.aer])


@main.command()
@data_argument
@click.argument("flags", nargs=-1)
def tune(data: Path, flags: tuple[str, ...]) -> None:
    """Tune on a pair's gold/train, and score on its gold/test. Flags after -- go to `tune`."""
    print_header(["", "AER", "seconds to tune", "peak GB"])
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("ro-en", "ja-en"):
            train, test = (data / f"gold/{split}/{name}.txt" for split in ("train", "test"))
            model, output = Path(scratch) / name, Path(scratch) / "links"
            cost = run(
                *SHIFTALIGN,
                "tune",
                train,
                "--gold",
                train.with_suffix(".gold"),
                "-o",
                model,
                *flags,
            )
            run(*SHIFTALIGN, "align", test, "--model", model, "-o", output)
            print_row([name, aer(output, test.with_suffix(".gold")), *cost])


if __name__ == "__main__":
    main()
