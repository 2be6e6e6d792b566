"""Time whole processes and score their links. Imports no model, so it adds nothing to either."""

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
T5 = ["--model", "google-t5/t5-small"]
N_LONG = 20_000
data_argument = click.argument(
    "data", type=click.Path(exists=True, file_okay=False, path_type=Path)
)


class Cost(NamedTuple):
    seconds: float
    peak_gb: float


def run(*command: str | Path) -> Cost:
    """Peak memory is that of the largest single process."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9)


def aer(links: Path, gold: Path) -> float:
    return json.loads(subprocess.check_output([*SHIFTALIGN, "score", links, gold, "--json"]))["aer"]


def long_hansards(data: Path, scratch: Path, skip: int = 0) -> list[Path]:
    """Two parallel files of N_LONG pairs, spread evenly over the corpus."""
    for side in ("en", "fr"):
        with lzma.open(data / f"bitext/hansards.{side}.xz") as lines:
            (scratch / side).write_bytes(b"".join(islice(lines, skip, 56 * N_LONG, 56)))
    return [scratch / "en", scratch / "fr"]


def print_header(cells: Sequence[str]) -> None:
    print_row(cells)
    print("|" + "---|" * len(cells))


def print_row(cells: Iterable[object]) -> None:
    texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)
