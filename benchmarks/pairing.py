"""`pair`: its accuracy, and how it scales."""

import json
import lzma
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import click
from measure import SHIFTALIGN, data_argument, print_header, print_row, run

Numbers = tuple[tuple[int, ...], ...]
"""A bead's source lines and target lines."""

LANGS = {"textberg": ("de", "fr"), "mac": ("zh", "en")}


def documents(data: Path, split: str, name: str) -> Iterator[tuple[list[Path], list[Numbers]]]:
    for gold in sorted(data.glob(f"documents/{split}/{name}*.gold")):
        yield [gold.with_suffix(f".{code}") for code in LANGS[name]], beads_of(gold.read_text())


def beads_of(text: str) -> list[Numbers]:
    return [tuple(tuple(json.loads(k)) for k in line.split(":")) for line in text.splitlines()]


@click.group()
def main() -> None:
    pass


@main.command()
@data_argument
@click.argument("split", type=click.Choice(["dev", "test"]))
def accuracy(data: Path, split: str) -> None:
    """Strict F1, and how often beads of each confidence are right."""
    print_header(["", "precision", "recall", "F1", "right of those under 0.7", "of the rest"])
    for name in LANGS:
        judged, n_found, n_gold = [], 0, 0
        for paths, gold in documents(data, split, name):
            command = [*SHIFTALIGN, "pair", *paths, "--lines", "--format", "jsonl"]
            lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
            for record in map(json.loads, lines):
                bead = tuple(record["source_numbers"]), tuple(record["target_numbers"])
                judged.append((bead in gold, record["confidence"]))
                n_found += all(bead) and bead in gold
            n_gold += sum(map(all, gold))
        if judged:
            precision, recall = share([right for right, _ in judged]), 100 * n_found / n_gold
            doubtful = share([right for right, confidence in judged if confidence < 0.7])
            sure = share([right for right, confidence in judged if confidence >= 0.7])
            f1 = 2 * precision * recall / (precision + recall)
            print_row([name, precision, recall, f"{f1:.2f}", doubtful, sure])


def share(flags: Sequence[bool]) -> float:
    return 100 * sum(flags) / len(flags)


@main.command()
@data_argument
def scale(data: Path) -> None:
    """Hansards as two documents, beside `align` on the same lines."""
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
