"""The comparison of Chen et al. (2020): every method, in each direction and symmetrised.

Models and finished rows are kept in WORK, so the same command goes on after a stop. Each job runs
on one thread. Two commands whose --only do not overlap can share WORK.
"""

import json
import lzma
import re
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import click
from measure import SHIFTALIGN, aer, data_argument, print_header, print_row, run

from shiftalign import Aligner

T5 = "google-t5/t5-small"
UNGUIDED = Path(__file__).with_name("unguided.toml")
N_LEARNED = {"fast-align": 100_000, "ibm4": 10_000}
N_UPDATES = tomllib.loads(UNGUIDED.read_text())["module"]["updates"]
"""What Shift-AET's module has, every other trained method has too."""
N_SAMPLES = 4
ONE_THREAD = ["--threads", "1"]
STRICT = ["--symmetrize", "grow-diag-strict"]


@dataclass(frozen=True)
class Bench:
    """Makes each model the first time that it is asked for."""

    data: Path
    work: Path
    pair: str
    corpus: Sequence[Path]

    def text(self, pair: str, part: str = "test") -> Path:
        return self.data / f"gold/{part}/{pair}.txt"

    def made(self, name: str, command: str, *arguments: str | Path) -> Path:
        if not (path := self.work / name).exists():
            run(*SHIFTALIGN, command, *arguments, "-o", path, *ONE_THREAD)
        return path

    @property
    def langs(self) -> list[str]:
        return ["--langs", self.pair.replace("-", ",")]

    def trained(self) -> Path:
        return self.made("unguided", "train", *self.corpus, "--config", UNGUIDED, *self.langs)

    def naive_layer(self) -> int:
        """The best on development gold. The paper's penultimate one is for six layers."""
        text = self.text(self.pair, "dev")
        flags = ["--model", self.trained(), "--gold", text.with_suffix(".gold")]
        path = self.made("dev-layers.json", "analyze", "layers", text, *flags)
        errors: Counter[int] = Counter()
        for row in json.loads(path.read_text())["layers"]:
            errors[row["layer"]] += row["aer_unshifted"]
        return errors.most_common()[-1][0]

    def baseline(self, method: str) -> Path:
        return self._tuned(method, method, *self.corpus)

    def with_ibm4_labels(self) -> Path:
        text = self.learned_text("ibm4", with_test=False)
        labels = self.made(
            "ibm4.links", "align", text, "--model", self.statistical("ibm4"), *STRICT
        )
        return self._tuned("mtl-fullc-gz", "mtl-fullc", text, "--labels", labels)

    def statistical(self, method: str) -> Path:
        text = self.learned_text(method, with_test=True)
        return self.made(method, "train", text, "--method", method, *self.langs)

    def _tuned(self, name: str, method: str, *inputs: str | Path) -> Path:
        config = self.work / f"{name}.toml"
        layer = self.naive_layer() if method == "mtl-fullc" else 0
        config.write_text(f"[module]\nupdates = {N_UPDATES}\nlayer = {layer}\nvalidations = 10\n")
        flags = ["--model", self.trained(), "--method", method, "--config", config]
        return self.made(name, "tune", *inputs, *flags)

    def learned_text(self, method: str, *, with_test: bool) -> Path:
        """The corpus's first pairs. As in the paper, a statistical model sees the test text too."""
        sides = (islice(_lines(path), N_LEARNED[method]) for path in self.corpus)
        lines = "".join(f"{a.strip()} ||| {b.strip()}\n" for a, b in zip(*sides, strict=True))
        if with_test:
            lines += self.text(self.pair).read_text("utf-8")
        path = self.work / (f"{method}+test.txt" if with_test else f"{method}.txt")
        path.write_text(lines, "utf-8")
        return path


def _lines(path: Path) -> IO[str]:
    return (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8", newline="\n")


@dataclass(frozen=True)
class Row:
    table: str
    title: str
    model: Callable[[], Path | str]
    pair: str
    settings: dict[str, Any]
    directions: Sequence[str] = ("forward", "reverse")
    every: int = 1
    """A slow method is scored on one pair in this many."""

    @property
    def name(self) -> str:
        return re.sub(r"\W+", "-", f"{self.table} {self.title}".lower())


ATTENTION = {
    "Naive-Att": {"method": "naive-att"},
    "Naive-Att-LA": {"method": "naive-att", "layer": "all"},
    "Shift-Att-LA": {"method": "shift-att", "layer": "all"},
    "Shift-Att": {"method": "shift-att"},
}
IMPORTANCE = {
    "PD": {"method": "pd"},
    "SmoothGrad": {"method": "smoothgrad", "samples": N_SAMPLES},
    "SD-SmoothGrad": {"method": "sd-smoothgrad", "samples": N_SAMPLES},
}


def rows(bench: Bench, every: int) -> list[Row]:
    own = partial(Row, f"trained {bench.pair}", pair=bench.pair, settings={})
    found = [
        own("fast_align", partial(bench.statistical, "fast-align")),
        own("IBM Model 4", partial(bench.statistical, "ibm4")),
        *(own(k, bench.trained, settings=v) for k, v in (IMPORTANCE | ATTENTION).items()),
        own("AddSGD", partial(bench.baseline, "add-sgd")),
        own("Mtl-Fullc", partial(bench.baseline, "mtl-fullc")),
        own("Mtl-Fullc-GZ", bench.with_ibm4_labels),
        own("BAO-Guided", partial(bench.baseline, "bao-guided")),
        own("Shift-AET", bench.trained),
    ]
    for pair, direction in ("en-fr", "forward"), ("ro-en", "reverse"):
        for title, settings in (IMPORTANCE | ATTENTION).items():
            step = every if title in IMPORTANCE else 1
            table = f"t5-small {pair}"
            found.append(Row(table, title, lambda: T5, pair, settings, [direction], step))
    return found


def measure(bench: Bench, row: Row, part: str) -> dict[str, Any]:
    """Time is the CPU time of one direction, without loading."""
    text, stem = bench.text(row.pair, part), bench.work / "rows" / f"{part}-{row.name}"
    lines, right = (
        path.read_text("utf-8").splitlines()[:: row.every]
        for path in (text, text.with_suffix(".gold"))
    )
    pairs, gold = [line.split(" ||| ") for line in lines], stem.with_suffix(".gold")
    gold.write_text("".join(f"{line}\n" for line in right))
    found: dict[str, Any] = {"pairs": len(pairs)}
    model, settings = row.model(), row.settings
    if settings == ATTENTION["Naive-Att"] and model != T5:
        settings = settings | {"layer": bench.naive_layer()}
    files, seconds = [stem.with_suffix(f".{direction}") for direction in row.directions], 0.0
    for direction, path in zip(row.directions, files, strict=True):
        langs = row.pair.replace("-", ",")
        aligner = Aligner(model, langs=langs, symmetrize=direction, threads=1, **settings)
        start = time.process_time()
        results = aligner.align_batch(pairs)
        seconds += time.process_time() - start
        path.write_text("".join(f"{result}\n" for result in results))
        found[direction] = aer(path, gold)
    if len(files) == 2:
        merged = stem.with_suffix(".merged")
        run(*SHIFTALIGN, "symmetrize", *files, "--rule", "grow-diag-strict", "-o", merged)
        found["symmetrised"] = aer(merged, gold)
    return found | {"ms a pair": 1000 * seconds / len(files) / len(pairs)}


def analyse(bench: Bench, part: str, only: str) -> None:
    text = bench.text(bench.pair, part)
    for name in "layers", "probe", "curve":
        if re.search(only, f"analysis-{name}"):
            flags = ["--model", bench.trained(), "--plot", bench.work / f"{name}.png"]
            gold = [] if name == "probe" else ["--gold", text.with_suffix(".gold")]
            print(f"\n{bench.made(f'{name}.json', 'analyze', name, text, *flags, *gold)}")


@click.command()
@data_argument
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--pair", default="en-fr", help="The languages of the model to train.")
@click.option("--corpus", nargs=2, type=Path, help="Its two files. [Hansards]")
@click.option("--part", default="test", type=click.Choice(["dev", "test"]))
@click.option("--only", default="", help="A pattern for rows, such as trained.*smoothgrad.")
@click.option("--every", default=8, help="For feature importance on t5-small, 1 pair in N.")
def main(
    data: Path, work: Path, pair: str, corpus: Sequence[Path], part: str, only: str, every: int
) -> None:
    corpus = corpus or [data / f"bitext/hansards.{side}.xz" for side in pair.split("-")]
    bench, table = Bench(data, work, pair, corpus), None
    (work / "rows").mkdir(parents=True, exist_ok=True)
    for row in rows(bench, every):
        if not re.search(only, row.name):
            continue
        if not (path := work / f"rows/{part}-{row.name}.json").exists():
            path.write_text(json.dumps(measure(bench, row, part)))
        found = json.loads(path.read_text())
        if row.table != table:
            table = row.table
            print()
            print_header([table, *found])
        print_row([row.title, *found.values()])
    analyse(bench, part, only)


if __name__ == "__main__":
    main()
