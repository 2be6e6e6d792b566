"""The counts method: accuracy, and whole processes' speed beside eflomal."""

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

COUNTS = ["--method", "counts"]
FUSED = [*COUNTS, "--model", "sentence-transformers/LaBSE"]
SMALL = ["en-bg", "en-da", "en-es", "en-et", "en-hu", "en-it"]
UNKNOWN, KNOWN = ["ee", "grc", "kab", "ppk"], ["eu", "gu", "lv", "ru", "sw", "uk", "zu"]


class Corpus:
    """A gold set's text and then more pairs, as two parallel files."""

    def __init__(self, gold: Path, more: Iterator[list[str]], scratch: Path) -> None:
        self.gold, self.scratch = gold.with_suffix(".gold"), scratch
        self.sides = [scratch / "source", scratch / "target"]
        own = [line.split(" ||| ") for line in gold.read_text("utf-8").splitlines()]
        self.n_scored = len(own)
        with self.sides[0].open("w") as source, self.sides[1].open("w") as target:
            for pairs in own, more:
                for first, second in pairs:
                    print(first.strip(), file=source)
                    print(second.strip(), file=target)

    def shiftalign(self, *flags: str) -> tuple[float, Cost]:
        cost = run(*SHIFTALIGN, "align", *self.sides, *flags, "-o", self.scratch / "links")
        return aer(self._start("links"), self.gold), cost

    def eflomal(self) -> tuple[float, Cost]:
        """With its best rule on the gold itself. Merging is not timed."""
        ways = "-f", self.scratch / "forward", "-r", self.scratch / "reverse", "--overwrite"
        cost = run("eflomal-align", "-s", self.sides[0], "-t", self.sides[1], *ways)
        rates, merged = [], self.scratch / "merged"
        for rule in "intersect", "grow-diag", "grow-diag-strict", "grow-diag-final-and":
            both = self._start("forward"), self._start("reverse")
            run(*SHIFTALIGN, "symmetrize", *both, "--rule", rule, "-o", merged)
            rates.append(aer(merged, self.gold))
        return min(rates), cost

    def _start(self, name: str) -> Path:
        start = self.scratch / f"{name}.start"
        with (self.scratch / name).open() as lines:
            start.write_text("".join(islice(lines, self.n_scored)))
        return start


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(scratch)


def lines_of(path: Path) -> Iterator[str]:
    with lzma.open(path, "rt", encoding="utf-8", newline="\n") as lines:
        yield from lines


def with_hansards(data: Path, split: str, n_pairs: int, scratch: Path) -> Corpus:
    sides = zip(*(lines_of(data / f"bitext/hansards.{k}.xz") for k in ("en", "fr")), strict=True)
    return Corpus(data / f"gold/{split}/en-fr.txt", map(list, islice(sides, n_pairs)), scratch)


@click.group()
def main() -> None:
    if not shutil.which("eflomal-align"):
        sys.exit("eflomal is not installed. Run this with ./run --peers")


@main.command()
@data_argument
@click.option("--split", type=click.Choice(["dev", "test"]), default="test")
def hansards(data: Path, split: str) -> None:
    """The gold set of en-fr, followed by the corpus's first pairs."""
    plans = {
        8000: [[], ["--fast"]],
        100_000: [[], ["--fast"], ["--teach", "2000"]],
        1_130_104: [[], ["--fast"]],
    }
    print_header(["Pairs", "Aligner", "AER", "seconds", "× eflomal", "peak GB"])
    with scratch_folder() as scratch:
        for flags in plans[100_000][:2]:  # Compiles.
            with_hansards(data, split, 0, scratch).shiftalign(*COUNTS, *flags)
        for n_pairs, variants in plans.items():
            corpus, results = with_hansards(data, split, n_pairs, scratch), {}
            if n_pairs <= 100_000:
                results["eflomal"] = corpus.eflomal()
            for flags in variants:
                results[f"`{' '.join(['counts', *flags])}`"] = corpus.shiftalign(*COUNTS, *flags)
            for name, (rate, cost) in results.items():
                ratio = results["eflomal"][1].seconds / cost.seconds if "eflomal" in results else ""
                print_row([f"{n_pairs:,}", name, rate, cost.seconds, ratio, f"{cost.peak_gb:.2f}"])


@main.command()
@data_argument
def small(data: Path) -> None:
    """Each XL-WA set with 1,002 more pairs, and Ancient Greek with none."""
    variants = {
        "`counts --fast`": [*COUNTS, "--fast"],
        "`counts`": COUNTS,
        "The default model": [],
        "The two fused": FUSED,
    }
    rates: dict[str, list[float]] = {name: [] for name in ["eflomal", *variants]}
    with scratch_folder() as scratch:
        for name in [*SMALL, "grc-pt"]:
            lines = lines_of(data / f"bitext/small/{name}.txt.xz") if name in SMALL else iter(())
            more = (line.split(" ||| ") for line in lines)
            corpus = Corpus(data / f"gold/dev/{name}.txt", more, scratch)
            rates["eflomal"].append(corpus.eflomal()[0])
            for variant, flags in variants.items():
                rates[variant].append(corpus.shiftalign(*flags)[0])
    print_header(["", *SMALL, "mean", "grc-pt"])
    for variant, (*six, greek) in rates.items():
        print_row([variant, *six, mean(six), greek])


@main.command()
@data_argument
@click.argument("flags", nargs=-1)
def warning(data: Path, flags: tuple[str, ...]) -> None:
    """Which files get the warning of an unknown language. FLAGS go to align."""
    with scratch_folder() as scratch:
        inputs: dict[str, list[str | Path]] = {}
        for lang in ["en", *UNKNOWN, *KNOWN]:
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
            in subprocess.run([*SHIFTALIGN, "align", *k, *flags], capture_output=True).stderr
            for name, k in inputs.items()
        }
    print("Warned:", *(name for name in warned if warned[name]))
    print("Silent:", *(name for name in warned if not warned[name]))


if __name__ == "__main__":
    main()
