"""Measure the accuracy of `pair`, and how its time and memory grow."""

import lzma
import tempfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean

import click
from measure import SHIFTALIGN, data_argument, print_header, print_row, run


@click.group()
def main() -> None:
    """Measure `pair`."""


@main.command()
@data_argument
@click.argument("split", type=click.Choice(["dev", "test"]))
def accuracy(data: Path, split: str) -> None:
    """Print strict F1, and how often the beads of low and of high confidence are right."""
    from recipes.pairing import GOLD_LANGUAGES, gold_files
    from shiftalign import Pairer

    print_header(["", "precision", "recall", "F1", "under 0.7", "right of those", "of the rest"])
    pairer = Pairer()
    for name in GOLD_LANGUAGES:
        doubtful, sure, n_right_pairs, n_gold_pairs = [], [], 0, 0
        for paths, gold in gold_files(data, split, name):
            for bead in pairer.pair_files(*paths, lines=True):
                if bead.source_text or bead.target_text:
                    is_right = (bead.source, bead.target) in gold
                    (doubtful if bead.confidence < 0.7 else sure).append(is_right)
                    n_right_pairs += is_right and bool(bead.source and bead.target)
            n_gold_pairs += sum(map(all, gold))
        if n_gold_pairs:
            precision, recall = percent_true(doubtful + sure), 100 * n_right_pairs / n_gold_pairs
            f1 = 2 * precision * recall / (precision + recall)
            in_doubt = 100 * len(doubtful) / len(doubtful + sure)
            right = map(percent_true, (doubtful, sure))
            print_row([name, precision, recall, f"{f1:.2f}", in_doubt, *right])


def percent_true(flags: Sequence[bool]) -> float:
    """Return the percentage of the flags that are True."""
    return 100 * sum(flags) / len(flags)


NEWS_LANGUAGES = [
    "deu",
    "fin",
    "rus",
    "ell",
    "hye",
    "arb",
    "amh",
    "hin",
    "mar",
    "tam",
    "tha",
    "jpn",
]
N_NEWS_LINES, PARAGRAPH_LINES, LINES_PER_WRONG_ONE = 80, 5, 8


@main.command()
@data_argument
@click.option("--start", default=900, help="The first line of NTREX to read. The recipe reads 600.")
def news(data: Path, start: int) -> None:
    """Pair NTREX's English with 12 languages: as paragraphs, and with some translations wrong."""
    from recipes.sentence_ends import read_news
    from shiftalign import Pairer

    pairer, lines_by_language = Pairer(), read_news(data)
    english = lines_by_language["eng"][start : start + N_NEWS_LINES]
    print_header(["", "lines that come out as a pair", "wrong pairs in doubt", "right ones"])
    rows = []
    for name in NEWS_LANGUAGES:
        lines = lines_by_language[name][start : start + N_NEWS_LINES]
        beads = pairer.pair(as_paragraphs(english), as_paragraphs(lines))
        found = {"".join((bead.source_text + bead.target_text).split()) for bead in beads}
        is_found = [
            "".join("".join(pair).split()) in found for pair in zip(english, lines, strict=True)
        ]
        wrong = range(3, N_NEWS_LINES, LINES_PER_WRONG_ONE)
        for index in wrong:
            lines[index] = lines_by_language[name][start + N_NEWS_LINES + index % 19]
        beads = pairer.pair(english, lines)
        sure = {k for bead in beads if bead.source and bead.confidence >= 0.7 for k in bead.target}
        in_doubt = [
            [index not in sure for index in range(N_NEWS_LINES) if (index in wrong) == is_wrong]
            for is_wrong in (True, False)
        ]
        rows.append(list(map(percent_true, [is_found, *in_doubt])))
        print_row([name, *rows[-1]])
    print_row(["mean", *map(fmean, zip(*rows, strict=True))])


def as_paragraphs(lines: Sequence[str]) -> str:
    """Join every few lines into a paragraph, and return the paragraphs as plain text."""
    starts = range(0, len(lines), PARAGRAPH_LINES)
    return "\n\n".join(" ".join(lines[start : start + PARAGRAPH_LINES]) for start in starts)


@main.command()
@data_argument
def scale(data: Path) -> None:
    """Time `pair` on Hansards as two documents, beside `align` on the same lines."""
    print_header(["Sentences", "Command", "seconds", "peak GB"])
    with tempfile.TemporaryDirectory() as scratch:
        sides = [Path(scratch, code) for code in ("en", "fr")]
        for n_lines, command in (2500, "pair"), (10_000, "pair"), (10_000, "align"):
            for side in sides:
                with lzma.open(data / f"bitext/hansards.{side.name}.xz") as lines:
                    side.write_bytes(b"".join(islice(lines, n_lines)))
            flags = ["--lines"] if command == "pair" else []
            cost = run(*SHIFTALIGN, command, *sides, *flags, "-o", Path(scratch, "out"))
            print_row([f"{n_lines:,}", f"`{command}`", cost.seconds, f"{cost.peak_gb:.2f}"])


if __name__ == "__main__":
    main()
