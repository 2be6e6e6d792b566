"""How well calibrated the link heads are, and what tuning gains."""

import tempfile
from collections.abc import Sequence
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

NEW_GOLD = {"en-hu": ["en-hu"], "XL-WA": XL_WA, "grc-pt": ["grc-pt"]}
TUNED = "AER", "calibration error, %", "seconds to tune", "peak GB"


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


def calibration_error(pairs: list[tuple[dict, scoring.Gold]]) -> float:
    """The expected one, in bins of 0.1."""
    cells = [(p, cell in gold.possible) for links, gold in pairs for cell, p in links.items()]
    said, right = np.array(cells).T
    gaps = np.bincount(np.minimum(said * 10, 9).astype(int), said - right)
    return np.abs(gaps).sum() / len(said)


@click.group()
def main() -> None:
    pass


@main.command()
@data_argument
def calibration(data: Path) -> None:
    """On the XL-WA dev sets: calibration error, and thresholds."""
    for fast in (False, True):
        aligner = Aligner(fast=fast, threshold=0.1)
        pairs = [p for name in XL_WA for p in aligned(aligner, data / f"gold/dev/{name}.txt")]
        print(f"\n{aligner!r}, fast={fast}: calibration error {calibration_error(pairs):.3f}")
        print_header(["Threshold", "precision", "recall", "AER"])
        for threshold in (0.1, 0.3, 0.5, 0.7, 0.9):
            found = quality(pairs, threshold)
            print_row([threshold, found.precision, found.recall, found.aer])


def tuned(train: Path, test: Path, flags: Sequence[str], scratch: Path) -> list[float]:
    """AER and calibration error on `test`, and the seconds and gigabytes that tuning took."""
    model, gold = scratch / f"{train.stem}.model", train.with_suffix(".gold")
    cost = run(*SHIFTALIGN, "tune", train, "--gold", gold, "-o", model, *flags)
    # `score` counts gold links that lie outside their sentences, as published figures do.
    run(*SHIFTALIGN, "align", test, "--model", model, "-o", links := scratch / "links")
    pairs = aligned(Aligner(model, threshold=0.1, threads=1), test)
    return [aer(links, test.with_suffix(".gold")), 100 * calibration_error(pairs), *cost]


@main.command()
@data_argument
@click.argument("flags", nargs=-1)
def tune(data: Path, flags: Sequence[str]) -> None:
    """Tune on a pair's gold/train, and score on its gold/test. Flags after -- go to `tune`."""
    print_header(["", *TUNED])
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("ro-en", "ja-en"):
            train, test = (data / f"gold/{split}/{name}.txt" for split in ("train", "test"))
            print_row([name, *tuned(train, test, flags, Path(scratch))])


def halves(name: str, texts: Sequence[Path], scratch: Path) -> list[Path]:
    """The odd and the even lines of these sets, each with its gold beside it."""
    paths = [scratch / f"{name}-{half}.txt" for half in ("train", "test")]
    for suffix in ".txt", ".gold":
        sets = [text.with_suffix(suffix).read_bytes().splitlines() for text in texts]
        for first, path in enumerate(paths):
            lines = (line + b"\n" for own in sets for line in own[first::2])
            path.with_suffix(suffix).write_bytes(b"".join(lines))
    return paths


@main.command()
@data_argument
@click.argument("flags", nargs=-1)
def tune_new(data: Path, flags: Sequence[str]) -> None:
    """As `tune`, on halves of dev gold, of which no shipped model has learned any."""
    print_header(["", "AER of the default model", *TUNED])
    with tempfile.TemporaryDirectory() as scratch:
        for name, sets in NEW_GOLD.items():
            texts = [data / f"gold/dev/{own}.txt" for own in sets]
            train, test = halves(name, texts, Path(scratch))
            before = quality(aligned(Aligner(threads=1), test)).aer
            print_row([name, before, *tuned(train, test, flags, Path(scratch))])


if __name__ == "__main__":
    main()
