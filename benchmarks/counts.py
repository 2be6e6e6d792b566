"""Measure the accuracy and the speed of the counts method, beside eflomal."""

import lzma
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import mean

import click
from measure import SHIFTALIGN, Cost, aer, data_argument, print_header, print_row, run

from shiftalign.text.segmenter import find_words

COUNTS = ["--method", "counts"]
FUSED = [*COUNTS, "--model", "sentence-transformers/LaBSE"]
N_PAIRS = 100_000
"""The size of the corpora on which counts is timed beside eflomal."""
XL_WA = ["en-bg", "en-da", "en-es", "en-et", "en-hu", "en-it"]
UNKNOWN_TO_LABSE = ["ee", "grc", "kab", "ppk"]
KNOWN_TO_LABSE = ["eu", "gu", "lv", "ru", "sw", "uk", "zu"]


class ScoredCorpus:
    """Two parallel files with a gold set's text and then more pairs. Only the gold is scored."""

    def __init__(self, gold: Path, more: Iterator[list[str]], scratch: Path) -> None:
        self.gold, self.scratch = gold.with_suffix(".gold"), scratch
        self.sides = [scratch / "source", scratch / "target"]
        # The ja-en gold counts an ideographic space as a word, which eflomal would drop.
        gold_lines = gold.read_text("utf-8").replace("\u3000", "_").splitlines()
        gold_pairs = [line.split(" ||| ") for line in gold_lines]
        self.n_scored = len(gold_pairs)
        with self.sides[0].open("w") as source, self.sides[1].open("w") as target:
            for pairs in gold_pairs, more:
                for first, second in pairs:
                    print(first.strip(), file=source)
                    print(second.strip(), file=target)

    def shiftalign(self, *flags: str) -> tuple[float, Cost]:
        """Align the corpus with these flags, and return the gold pairs' AER and the cost."""
        cost = run(*SHIFTALIGN, "align", *self.sides, *flags, "-o", self.scratch / "links")
        return aer(self._gold_lines("links"), self.gold), cost

    def eflomal(self) -> tuple[float, Cost]:
        """Run eflomal, and return its AER under its best merging rule, and its cost unmerged."""
        outputs = "-f", self.scratch / "forward", "-r", self.scratch / "reverse", "--overwrite"
        cost = run("eflomal-align", "-s", self.sides[0], "-t", self.sides[1], *outputs)
        rates, merged = [], self.scratch / "merged"
        for rule in "intersect", "grow-diag", "grow-diag-strict", "grow-diag-final-and":
            both = self._gold_lines("forward"), self._gold_lines("reverse")
            run(*SHIFTALIGN, "symmetrize", *both, "--rule", rule, "-o", merged)
            rates.append(aer(merged, self.gold))
        return min(rates), cost

    def _gold_lines(self, name: str) -> Path:
        """Copy the gold pairs' lines of the named links file to a new file, and return its path."""
        start = self.scratch / f"{name}.start"
        with (self.scratch / name).open() as lines:
            start.write_text("".join(islice(lines, self.n_scored)))
        return start


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder, and delete it afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)


def lines_of(path: Path) -> Iterator[str]:
    """Yield the lines of an xz-compressed text file."""
    with lzma.open(path, "rt", encoding="utf-8", newline="\n") as lines:
        yield from lines


def with_hansards(data: Path, split: str, n_pairs: int, scratch: Path) -> ScoredCorpus:
    """Return the en-fr gold set of a split, followed by the first `n_pairs` of the Hansards."""
    english, french = (lines_of(data / f"bitext/hansards.{lang}.xz") for lang in ("en", "fr"))
    sides = zip(english, french, strict=True)
    return ScoredCorpus(
        data / f"gold/{split}/en-fr.txt", map(list, islice(sides, n_pairs)), scratch
    )


def with_kyoto(data: Path, n_pairs: int, scratch: Path) -> ScoredCorpus:
    """Return the ja-en test set, followed by the first `n_pairs` of the Kyoto corpus.

    That is raw, so ICU finds its words for every aligner. Like the gold's, they are lowercased.
    """
    lines = islice(lines_of(data / "bitext/kyoto.ja-en.txt.xz"), n_pairs)
    pairs = ([" ".join(find_words(side)).lower() for side in line.split(" ||| ")] for line in lines)
    return ScoredCorpus(data / "gold/test/ja-en.txt", pairs, scratch)


def print_comparison(
    name: str, corpus: ScoredCorpus, variants: list[list[str]], *, with_eflomal: bool = True
) -> None:
    """Print a row for eflomal on a corpus, and one for counts with each list of flags."""
    results = {"eflomal": corpus.eflomal()} if with_eflomal else {}
    for flags in variants:
        results[f"`{' '.join(['counts', *flags])}`"] = corpus.shiftalign(*COUNTS, *flags)
    for aligner, (rate, cost) in results.items():
        ratio = results["eflomal"][1].seconds / cost.seconds if with_eflomal else ""
        print_row([name, aligner, rate, cost.seconds, ratio, f"{cost.peak_gb:.2f}"])


def compile_kernels(data: Path, scratch: Path) -> None:
    """Align enough pairs for every kernel to be compiled, so that no timed run has to do it."""
    with_hansards(data, "dev", 8000, scratch).shiftalign(*COUNTS)


@click.group()
def main() -> None:
    """Measure the counts method. DATA is the folder of public data."""
    if not shutil.which("eflomal-align"):
        sys.exit("eflomal is not installed. Run this with ./run --peers")


@main.command()
@data_argument
def speed(data: Path) -> None:
    """Score and time each aligner on 100,000 pairs of Hansards, and on as many of Kyoto."""
    print_header(["Corpus", "Aligner", "AER", "seconds", "× eflomal", "peak GB"])
    with scratch_folder() as scratch:
        compile_kernels(data, scratch)
        variants = [[], ["--fast"]]
        print_comparison("Hansards", with_hansards(data, "test", N_PAIRS, scratch), variants)
        print_comparison("Kyoto", with_kyoto(data, N_PAIRS, scratch), variants)


@main.command()
@data_argument
@click.option("--split", type=click.Choice(["dev", "test"]), default="test")
def hansards(data: Path, split: str) -> None:
    """Score and time each aligner on the en-fr gold, followed by more and more Hansards."""
    plans = {8000: [[], ["--fast"]], N_PAIRS: [[], ["--teach", "2000"]], 1_130_104: [[]]}
    print_header(["Pairs", "Aligner", "AER", "seconds", "× eflomal", "peak GB"])
    with scratch_folder() as scratch:
        compile_kernels(data, scratch)
        for n_pairs, variants in plans.items():
            corpus = with_hansards(data, split, n_pairs, scratch)
            print_comparison(f"{n_pairs:,}", corpus, variants, with_eflomal=n_pairs <= N_PAIRS)


@main.command()
@data_argument
def small(data: Path) -> None:
    """Score each aligner on the XL-WA sets with 1,002 more pairs, and on Ancient Greek alone."""
    variants = {
        "`counts --fast`": [*COUNTS, "--fast"],
        "`counts`": COUNTS,
        "The default model": [],
        "The two fused": FUSED,
    }
    rates: dict[str, list[float]] = {name: [] for name in ["eflomal", *variants]}
    with scratch_folder() as scratch:
        for name in [*XL_WA, "grc-pt"]:
            lines = lines_of(data / f"bitext/small/{name}.txt.xz") if name in XL_WA else iter(())
            more = (line.split(" ||| ") for line in lines)
            corpus = ScoredCorpus(data / f"gold/dev/{name}.txt", more, scratch)
            rates["eflomal"].append(corpus.eflomal()[0])
            for variant, flags in variants.items():
                rates[variant].append(corpus.shiftalign(*flags)[0])
    print_header(["", *XL_WA, "mean", "grc-pt"])
    for variant, (*xl_wa, greek) in rates.items():
        print_row([variant, *xl_wa, mean(xl_wa), greek])


@main.command()
@data_argument
@click.argument("flags", nargs=-1)
def warning(data: Path, flags: tuple[str, ...]) -> None:
    """List which files get the warning of an unknown language. FLAGS are passed to align."""
    with scratch_folder() as scratch:
        inputs: dict[str, list[str | Path]] = {}
        for lang in ["en", *UNKNOWN_TO_LABSE, *KNOWN_TO_LABSE]:
            verses = islice(lines_of(data / f"bitext/new-testament/{lang}.xz"), 1000, 1060)
            (scratch / lang).write_text("".join(verses), "utf-8")
            if lang != "en":
                inputs[f"en-{lang}"] = [scratch / "en", scratch / lang, "--raw"]
        for path in sorted(data.glob("gold/*/*.txt")):
            name = f"{path.parent.name}-{path.stem}"
            (scratch / name).write_bytes(b"".join(path.read_bytes().splitlines(True)[:60]))
            inputs[name] = [scratch / name]
        warned = {
            name: b"--method counts"
            in subprocess.run(
                [*SHIFTALIGN, "align", *arguments, *flags], capture_output=True
            ).stderr
            for name, arguments in inputs.items()
        }
    print("Warned:", *(name for name in warned if warned[name]))
    print("Silent:", *(name for name in warned if not warned[name]))


if __name__ == "__main__":
    main()
