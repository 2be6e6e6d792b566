"""Run and time commands, score their links and print tables, for all the benchmarks.

This module does not import shiftalign, so it adds nothing to a command's time or memory.
"""

import json
import lzma
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import click

SHIFTALIGN = [sys.executable, "-m", "shiftalign"]
"""The start of a command line that runs shiftalign with the current interpreter."""
T5 = ["--model", "google-t5/t5-small"]
"""The flag that selects t5-small, and its value."""
N_LONG = 20_000
"""The number of pairs in `long_hansards`. It is a judgement: enough to outweigh start-up time."""
_HANSARDS_STEP = 56
"""The step between sampled lines that spreads N_LONG pairs over the 1,130,104 of Hansards."""

data_argument = click.argument(
    "data", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
"""The DATA argument of a benchmark: the folder of public data that docs/results.md describes."""


class Cost(NamedTuple):
    """The time and memory that one command took."""

    seconds: float
    """The wall-clock time from the command's start to its exit."""
    peak_gb: float
    """The peak resident memory of the command's largest single process, in gigabytes."""


def run(*command: str | Path, good_statuses: tuple[int, ...] = (0,)) -> Cost:
    """Run a command silently and return its time and memory, or exit with its error output."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in good_statuses:
            log.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read()[-2000:]}")
    # macOS reports peak memory in bytes, and Linux in kibibytes.
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Cost(seconds, usage.ru_maxrss * bytes_per_unit / 1e9)


def aer(links: Path, gold: Path) -> float:
    """Return the alignment error rate, in percent, of a link file against a gold file."""
    report = subprocess.check_output([*SHIFTALIGN, "score", links, gold, "--json"])
    return json.loads(report)["aer"]


def long_hansards(data: Path, scratch: Path, skip: int = 0) -> list[Path]:
    """Write N_LONG pairs, spread evenly over Hansards, to two files in the folder `scratch`.

    The sample starts after `skip` lines. Returns the paths of the English and the French file.
    """
    for lang in ("en", "fr"):
        with lzma.open(data / f"bitext/hansards.{lang}.xz") as lines:
            sample = islice(lines, skip, _HANSARDS_STEP * N_LONG, _HANSARDS_STEP)
            (scratch / lang).write_bytes(b"".join(sample))
    return [scratch / "en", scratch / "fr"]


def first_hansards(data: Path, scratch: Path, n_pairs: int) -> list[Path]:
    """Write the first pairs of Hansards to two files in `scratch`, and return their paths."""
    paths = [scratch / "hansards.en", scratch / "hansards.fr"]
    for path in paths:
        with lzma.open(data / f"bitext/{path.name}.xz") as lines:
            path.write_bytes(b"".join(islice(lines, n_pairs)))
    return paths


def print_header(cells: Sequence[str]) -> None:
    """Print the header row of a Markdown table, and the rule below it."""
    print_row(cells)
    print("|" + "---|" * len(cells))


def print_row(cells: Iterable[object]) -> None:
    """Print one row of a Markdown table, with floats rounded to one decimal."""
    texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)
