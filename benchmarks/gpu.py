"""Test and measure the GPU code, and train the paper's model, even on a machine with no network.

Such a machine needs torch, transformers and the other usual packages of an image for machine
learning. 'pack' gathers all else in packs, and each 'run' there takes one of them as DATA.
"""

import math
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import click
import gpu_packs
from gpu_packs import ROOT
from measure import data_argument

HERE = Path(__file__).resolve().parent
STEPS = ("tests", "links", "speed", "paper")
PAPER_FLAGS = [
    *("--preset", "paper", "--only", "published|attention|training|layers|probe"),
    *("--tuning-pairs", "4000", "--curve-updates", "300"),
]
"""These pick the parts of paper.py that are quick, and that need no wheels but those packed."""
MINUTES_WITH_PACK = 9
"""A run with a pack stops after so many minutes, to suit a machine that allows a command ten."""


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@data_argument
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--megabytes", default=64.0, help="The limit on a pack with the repository. [64]")
@click.option("--python", default="3.12", help="The other machine's version of Python. [3.12]")
def pack(data: Path, folder: Path, megabytes: float, python: str) -> None:
    """Write the packs tests, aligning, paper-1, paper-2 and so on into the new FOLDER."""
    if folder.exists():
        raise click.UsageError(f"{folder} exists already")
    gpu_packs.write_packs(data, folder, round(1e6 * megabytes), python)


@main.command()
@data_argument
@click.argument("work", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(STEPS), help="[all that DATA allows]")
@click.option("--device", default="cuda", help="cpu tries this command without a GPU. [cuda]")
@click.option("--pairs", type=int, help="Compare links and speed on only so many pairs.")
@click.option("--minutes", default=15.0, help="The budget of the paper's training. [15]")
@click.option("--config", default=HERE / "gpu.toml", type=Path, help="Changes to the paper preset.")
@click.option("--now", is_flag=True, help="Train on the parts of Hansards that have come so far.")
@click.option(
    "--stop-after",
    type=float,
    help=f"Minutes after which to stop, to be resumed. [{MINUTES_WITH_PACK} with a pack]",
)
@click.option("--results", type=Path, help="A folder to copy report.txt and the plots to.")
def run(
    data: Path,
    work: Path,
    only: tuple[str, ...],
    device: str,
    pairs: int | None,
    minutes: float,
    config: Path,
    now: bool,
    stop_after: float | None,
    results: Path | None,
) -> None:
    """Run the GPU tests, compare links and speed with the CPU's, and train and score the model.

    DATA is the folder of public data, or a pack. The same command resumes training and scoring, as
    long as WORK is there: a checkpoint has over a gigabyte, so it cannot travel in a pack.
    """
    manifest = gpu_packs.read_manifest(data)
    steps = choose_steps(only, manifest["steps"] if manifest else STEPS)
    minutes_allowed = stop_after or (MINUTES_WITH_PACK if manifest else math.inf)
    deadline = time.monotonic() + 60 * minutes_allowed
    work.mkdir(parents=True, exist_ok=True)
    gpu_packs.unpack_wheels(data, work / "packages")

    failed_steps = []
    for step in steps:
        if step == "tests":
            command = ["-m", "pytest", ROOT / "tests/gpu", "--dist=load"]
        elif step == "paper":
            command = [HERE / "paper.py", data, work, *PAPER_FLAGS]
            command += ["--config", config, "--minutes", minutes, "--threads", os.cpu_count()]
            if manifest:
                corpus = gpu_packs.gather_hansards(data, work, may_be_partial=now)
                if corpus is None:
                    continue
                command += ["--corpus", *corpus]
        else:
            command = [HERE / "gpu_aligning.py", data, work, step]
            command += ["--pairs", pairs] if pairs else []
        status = run_python([*command, f"--device={device}"], work, deadline)
        if results:
            copy_results(work, results)
        if status is None:
            print(f"Time ran out in the step '{step}'. Repeat the command on this machine.")
            break
        if status:
            failed_steps.append(step)
    if failed_steps:
        raise click.ClickException(f"these steps failed: {', '.join(failed_steps)}")


def choose_steps(wanted: Sequence[str], possible: Sequence[str]) -> Sequence[str]:
    """Return the steps to run, and refuse any that the pack lacks the files for."""
    if impossible := sorted(set(wanted) - set(possible)):
        raise click.UsageError(f"this pack is not for {' or '.join(impossible)}")
    return wanted or possible


def copy_results(work: Path, folder: Path) -> None:
    """Copy the report and the plots, which are all that needs to leave the machine, to a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in work / "report.txt", *work.glob("*.png"):
        shutil.copyfile(path, folder / path.name)


def run_python(arguments: list[object], work: Path, deadline: float) -> int | None:
    """Run Python with the repository's shiftalign, and add what it prints to WORK/report.txt.

    Returns:
        Its exit status, or None if it was killed at the deadline, which is by `time.monotonic`.
    """
    import_path = [work / "packages", ROOT / "src", os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, import_path)))}
    command = [sys.executable, "-u", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with (
        (work / "report.txt").open("a", encoding="utf-8") as report,
        subprocess.Popen(command, env=environment, **pipes) as process,
    ):
        seconds_left = min(deadline - time.monotonic(), threading.TIMEOUT_MAX)
        timer = threading.Timer(seconds_left, process.kill)
        timer.daemon = True
        timer.start()
        for line in process.stdout:
            for file in sys.stdout, report:
                print(line, end="", file=file, flush=True)
    timer.cancel()
    return None if process.returncode and time.monotonic() >= deadline else process.returncode


if __name__ == "__main__":
    main()
