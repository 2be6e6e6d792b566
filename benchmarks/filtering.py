"""Measure `filter` on people's translations with damage added, and time it beside `align`."""

import json
import lzma
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
from measure import SHIFTALIGN, data_argument, long_hansards, print_header, print_row, run

from recipes.damage import (
    CleanPair,
    damage_pairs,
    read_hansards,
    read_pair_file,
    read_parallel,
    read_testament,
    short_pairs,
)

DAMAGE_KINDS = ["mismatch", "missing", "added", "copy", "numbers", "language"]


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
    """Time `filter` and `check` beside `align`: on 2,000 Hansards pairs, or 20,000 for counts."""
    print_header(["Command", "seconds", "× `align`", "peak GB"])
    with tempfile.TemporaryDirectory() as scratch:
        long_input, short_input = (
            long_hansards(data, Path(scratch)),
            [data / "bitext/speed.en-fr.txt"],
        )
        for command, paths, flags in [
            ("filter", short_input, []),
            ("check", short_input, []),
            ("filter", long_input, ["--method", "counts"]),
        ]:
            cost = run(*SHIFTALIGN, command, *paths, "--raw", *flags, good_statuses=(0, 3))
            ratio = cost.seconds / run(*SHIFTALIGN, "align", *paths, "--raw", *flags).seconds
            print_row(
                [f"`{' '.join([command, *flags])}`", cost.seconds, ratio, f"{cost.peak_gb:.2f}"]
            )


if __name__ == "__main__":
    main()
