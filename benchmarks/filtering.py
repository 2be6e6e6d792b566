"""Measure `filter` on people's translations with damage added, and time it beside `align`."""

import json
import lzma
import re
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
from measure import SHIFTALIGN, data_argument, first_hansards, print_header, print_row, run

from recipes.damage import (
    CleanPair,
    damage_pairs,
    read_hansards,
    read_pair_file,
    read_parallel,
    read_testament,
    short_pairs,
)
from shiftalign import Aligner, Filter
from shiftalign.checks.table import Check
from shiftalign.jobs.filter import judging
from shiftalign.jobs.filter.duplicates import DuplicateFinder
from shiftalign.jobs.filter.policy import RULES
from shiftalign.jobs.filter.sorting import RowSorter
from shiftalign.methods.counts import learning
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.pipeline.pipeline import Session

DAMAGE_KINDS = ["mismatch", "missing", "added", "copy", "numbers", "language"]

pairs_option = click.option("--pairs", "n_pairs", default=100_000, show_default=True)


def read_questions(data: Path, codes: Sequence[str]) -> list[CleanPair]:
    """Return XQuAD's questions in the two or three languages of `codes`."""
    sides = []
    for code in codes:
        with lzma.open(data / f"projection/xquad/xquad.{code}.json.xz") as file:
            articles = json.load(file)["data"]
        paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
        sides.append(
            [qa["question"].strip() for paragraph in paragraphs for qa in paragraph["qas"]]
        )
    return list(map(CleanPair, *sides))


def read_requests(data: Path, codes: Sequence[str]) -> list[CleanPair]:
    """Return xSID's requests to a voice assistant in the two or three languages of `codes`."""
    files = ((data / f"projection/xsid/{code}.conll").read_text("utf-8") for code in codes)
    return list(map(CleanPair, *(re.findall(r"(?m)^# text = (.*)", text) for text in files)))


def read_corpora(data: Path, split: str) -> dict[str, tuple[str, list[CleanPair]]]:
    """Return each corpus's languages and pairs, by its title. The cut-offs were chosen on dev."""
    if split == "dev":
        return {
            "xSID requests, de": ("en,de", read_requests(data, ["en", "de", "it"])),
            "xSID requests, zh": ("en,zh", read_requests(data, ["en", "zh", "de"])),
            "XL-WA, et": ("en,et", read_pair_file(data / "bitext/small/en-et.txt.xz")[:400]),
            "New Testament, uk": ("en,uk", read_testament(data, ["en", "uk", "ru"], 2000, 2400)),
        }
    if split == "crawl":  # These are large enough for the counts method.
        captions = [data / f"bitext/multi30k/train.{code}.xz" for code in ("en", "de")]
        return {
            "Multi30k captions, de": ("en,de", read_parallel(captions)),
            "Hansards, fr": ("en,fr", read_hansards(data, 500_000, 550_000)),
        }
    captions = [data / f"bitext/multi30k/test.{code}" for code in ("en", "de")]
    chinese_questions = read_questions(data, ["en", "zh", "es"])
    russian_verses = read_testament(data, ["en", "ru", "uk"], 0, 4000)
    return {
        "XQuAD questions, es": ("en,es", read_questions(data, ["en", "es", "zh"])),
        "XQuAD questions, zh": ("en,zh", chinese_questions),
        "The same, up to 8 words": ("en,zh", short_pairs(chinese_questions, 8)),
        "XL-WA, bg": ("en,bg", read_pair_file(data / "bitext/small/en-bg.txt.xz")[250:]),
        "Multi30k captions, de": ("en,de", read_parallel(captions)),
        "New Testament, ru": ("en,ru", russian_verses[3000:3700]),
        "The same, up to 14 words": ("en,ru", short_pairs(russian_verses, 14)),
        "Hansards, fr": ("en,fr", read_pair_file(data / "gold/test/en-fr.txt")),
    }


@click.group()
def main() -> None:
    """Measure `filter`."""


@main.command()
@data_argument
@click.argument("split", type=click.Choice(["dev", "test", "crawl"]))
@click.argument("flags", nargs=-1)
def accuracy(data: Path, split: str, flags: tuple[str, ...]) -> None:
    """Print the percent of clean pairs kept, and of damaged ones rejected. FLAGS go to filter."""
    print_header(["", "pairs", "clean", *DAMAGE_KINDS])
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "corpus.jsonl")
        for title, (langs, clean_pairs) in read_corpora(data, split).items():
            n_each = len(clean_pairs) // (30 if split == "crawl" else 12)
            pairs = damage_pairs(clean_pairs, DAMAGE_KINDS, n_each)
            path.write_text("".join(json.dumps(pair._asdict()) + "\n" for pair in pairs))
            command = [*SHIFTALIGN, "filter", path, "--langs", langs, *flags]
            lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
            n_kept = Counter(json.loads(line)["kind"] for line in lines)
            n_all = Counter(pair.kind for pair in pairs)
            percent_kept = {kind: 100 * n_kept[kind] / n_all[kind] for kind in n_all}
            rejected = (
                100 - percent_kept[kind] if n_all[kind] > 4 else "" for kind in DAMAGE_KINDS
            )
            print_row([title, len(pairs), percent_kept["clean"], *rejected])


@main.command()
@data_argument
def speed(data: Path) -> None:
    """Time `filter` and `check` beside `align`, with the default model, on 2,000 Hansards pairs."""
    print_header(["Command", "seconds", "× `align`", "peak GB"])
    arguments = data / "bitext/speed.en-fr.txt", "--raw"
    for command in "filter", "check":
        cost = run(*SHIFTALIGN, command, *arguments, good_statuses=(0, 3))
        ratio = cost.seconds / run(*SHIFTALIGN, "align", *arguments).seconds
        print_row([f"`{command}`", cost.seconds, ratio, f"{cost.peak_gb:.2f}"])


@main.command()
@data_argument
@pairs_option
def counts(data: Path, n_pairs: int) -> None:
    """Time `filter` beside `align`, both with `--method counts`, on the first pairs of Hansards."""
    print_header(["Command", "seconds", "× `align`", "peak GB of the larger process"])
    with tempfile.TemporaryDirectory() as scratch:
        flags = "--method", "counts", "-o", Path(scratch, "out")
        run(*SHIFTALIGN, "filter", *first_hansards(data, Path(scratch), 600), *flags)  # Compiles.
        paths = first_hansards(data, Path(scratch), n_pairs)
        costs = {name: run(*SHIFTALIGN, name, *paths, *flags) for name in ("align", "filter")}
    for name, cost in costs.items():
        ratio = cost.seconds / costs["align"].seconds
        print_row([f"`{name}`", cost.seconds, ratio, f"{cost.peak_gb:.2f}"])


class StageClock:
    """Adds up the processor time of each stage, without that of the stages which it calls."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self._running, self._last_change = ["Starting and the rest"], time.process_time()

    def charge(self) -> None:
        """Add the time since the last change to the stage that is running."""
        now = time.process_time()
        self.seconds[self._running[-1]] += now - self._last_change
        self._last_change = now

    def watch(self, owner: Any, name: str, stage: str | Callable[[Any], str]) -> None:
        """Charge a function's calls to a stage, whose name may depend on the first argument."""
        function = getattr(owner, name)

        def timed(*arguments: Any, **keywords: Any) -> Any:
            """Call the function, with its stage as the running one."""
            self.charge()
            self._running.append(stage if isinstance(stage, str) else stage(arguments[0]))
            try:
                return function(*arguments, **keywords)
            finally:
                self.charge()
                self._running.pop()

        setattr(owner, name, timed)


@main.command()
@data_argument
@pairs_option
def stages(data: Path, n_pairs: int) -> None:
    """Print each stage's share of `filter --method counts` on one core, on the same pairs."""
    check_names = {rule.check: f"Check `{name}`" for name, rule in RULES.items()}
    clock = StageClock()
    clock.watch(NumberedCorpus, "of", "Reading, storing, finding words and numbering them")
    clock.watch(learning, "learn", "Learning")
    clock.watch(judging, "align_batch_for_checks", "Finding words again")
    clock.watch(Session, "align_as_batch", "Aligning")
    clock.watch(judging, "apply_rules", "Scores and verdicts")
    clock.watch(Check, "suspects", check_names.__getitem__)
    clock.watch(Check, "run", check_names.__getitem__)
    clock.watch(DuplicateFinder, "check", "Check `duplicate`")
    clock.watch(RowSorter, "add", "Writing")
    with tempfile.TemporaryDirectory() as scratch:
        paths = first_hansards(data, Path(scratch), n_pairs)
        pair_filter = Filter(Aligner(method="counts", threads=1))
        pair_filter.filter_file(*paths, output=Path(scratch, "kept"))
    clock.charge()
    print_header(["Stage", "µs a pair", "%"])
    for stage, seconds in clock.seconds.most_common():
        print_row([stage, 1e6 * seconds / n_pairs, 100 * seconds / clock.seconds.total()])


if __name__ == "__main__":
    main()
