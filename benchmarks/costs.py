"""Start-up time, speed beside an earlier commit, the price of int8, and where the time goes."""

import json
import shutil
import tempfile
import time
import timeit
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import click
from measure import SHIFTALIGN, T5, aer, data_argument, print_header, print_row, run

MODES = {"no flags": [], "--fast": ["--fast"], "t5-small": [*T5, "--langs", "en,fr"]}


@click.group()
@click.pass_context
def main(context: click.Context) -> None:
    context.obj = Path(context.with_resource(tempfile.TemporaryDirectory()))


@main.command()
@data_argument
@click.pass_obj
def start(scratch: Path, data: Path) -> None:
    """The median of five whole runs."""
    links, gold = data / "symmetrize/giza.en-fr", data / "gold/test/en-fr.gold"
    (scratch / "one").write_text("The black cat sleeps . ||| Le chat noir dort .\n")
    commands = {
        "--help": ["--help"],
        "score, 447 pairs": ["score", links / "forward", gold],
        "symmetrize, 447 pairs": ["symmetrize", links / "forward", links / "reverse"],
        **{f"align one pair, {k}": ["align", scratch / "one", *v] for k, v in MODES.items()},
    }
    print_header(["", "seconds"])
    for name, arguments in commands.items():
        print_row([name, f"{median(run(*SHIFTALIGN, *arguments).seconds for _ in range(5)):.2f}"])


@main.command()
@data_argument
@click.argument("commit")
@click.option("--runs", default=3, help="Of each, in turn. The median counts.")
@click.pass_obj
def beside(scratch: Path, data: Path, commit: str, runs: int) -> None:
    """Whole runs on the speed text, of this tree and of a commit, which gets a cache of its own."""
    run("git", "-C", Path(__file__).parent.parent, "archive", commit, "-o", scratch / "then.tar")
    shutil.unpack_archive(scratch / "then.tar", scratch, filter="data")
    then = ["env", f"PYTHONPATH={scratch / 'src'}", f"HF_ASSETS_CACHE={scratch}", *SHIFTALIGN]
    (scratch / "one").write_text("The black cat sleeps . ||| Le chat noir dort .\n")
    print_header(["", f"seconds at {commit}", "seconds now", "ratio", "peak GB now"])
    for name in "no flags", "--fast":
        commands = [[*tree, "align", *MODES[name]] for tree in (then, SHIFTALIGN)]
        for command in commands:
            run(*command, scratch / "one")  # Warms every cache.
        text = data / "bitext/speed.en-fr.txt"
        costs = [[run(*command, text) for command in commands] for _ in range(runs)]
        old, new = (median(cost.seconds for cost in own) for own in zip(*costs, strict=True))
        print_row([name, old, new, f"{old / new:.2f}", f"{costs[-1][1].peak_gb:.2f}"])


@main.command()
@data_argument
@click.pass_obj
def precision(scratch: Path, data: Path) -> None:
    """AER on dev en-fr in each precision. Half precision runs the GPU's code on the CPU, slowly."""
    from shiftalign import Aligner
    from shiftalign.runtime.engine import Engine

    text = data / "gold/dev/en-fr.txt"
    pairs = [line.split("|||") for line in text.read_text(encoding="utf-8").splitlines()]
    print_header(["", "float32", "int8", "agreement", "half", "agreement"])
    for model in ("sentence-transformers/LaBSE", T5[1]):
        row: list[object] = [model]
        for name, on_cpu in (("float32", True), ("int8", True), ("half", False)):
            with patch.object(Engine, "on_cpu", on_cpu):
                aligner = Aligner(model, langs="en,fr", device="cpu", float32=name == "float32")
                (scratch / name).write_text("".join(f"{r}\n" for r in aligner.align_batch(pairs)))
            row.append(aer(scratch / name, text.with_suffix(".gold")))
            if name != "float32":
                row.append(100 - aer(scratch / name, scratch / "float32"))
        print_row(row)


def int8_peak() -> float:
    """GOP/s of one core, in the best of many bare products of a few sizes."""
    import numpy as np

    from shiftalign.runtime.onnx_engine import OnnxNetwork

    rng, best = np.random.default_rng(0), 0.0
    for n_rows, depth, n_columns in (384, 768, 768), (768, 3072, 768), (1536, 1536, 1536):
        matrix = rng.integers(-64, 64, (depth, n_columns), np.int8)
        inputs = {"x": rng.integers(0, 255, (n_rows, depth), np.uint8)}
        product = OnnxNetwork(
            lambda graph, given, w=matrix: {"y": graph.node("MatMulInteger", given["x"], w)}, {}
        )
        seconds = min(timeit.repeat(partial(product, inputs), number=1, repeat=40))
        best = max(best, 2 * n_rows * depth * n_columns / seconds / 1e9)
    return best


@main.command()
@data_argument
@click.pass_obj
def profile(scratch: Path, data: Path) -> None:
    """The int8 products' share of the time, and their rate, by ONNX Runtime's own profiler."""
    from shiftalign import Aligner
    from shiftalign.runtime import onnx_engine

    lines = (data / "bitext/speed.en-fr.txt").read_text(encoding="utf-8").splitlines()
    pairs, usual_options = [line.split("|||") for line in lines[::8]], onnx_engine.session_options
    peak = int8_peak()
    print(f"A core's peak is {peak:.0f} GOP/s.\n")
    print_header(
        ["", "% of time in products", "GOP/s in them", "% of peak", "overall", "% of peak"]
    )
    for name, settings in {
        "no flags": {},
        "--fast": {"fast": True},
        "--model accurate": {"model": "accurate"},
        "t5-small": {"model": T5[1], "langs": "en,fr"},
    }.items():

        def profiling_options():
            options = usual_options()
            options.enable_profiling = True
            options.profile_file_prefix = str(Path(tempfile.mkdtemp(dir=scratch)) / "profile")
            return options

        with patch.object(onnx_engine, "session_options", profiling_options):
            Aligner(device="cpu", **settings).align_batch(pairs)
        totals: Counter[str] = Counter()
        for path in scratch.glob("*/profile*"):
            for event in json.loads(path.read_text()):
                if event["args"].get("op_name") == "MatMulIntegerToFloat":
                    rows, depth = event["args"]["input_type_shape"][0]["uint8"]
                    columns = event["args"]["output_type_shape"][0]["float"][1]
                    totals.update(seconds=event["dur"] / 1e6, ops=2 * rows * depth * columns / 1e9)
            path.unlink()

        aligner = Aligner(device="cpu", **settings)  # Timed without the profiler's overhead.
        aligner.align(*pairs[0])
        before = time.process_time()
        aligner.align_batch(pairs)
        whole, (seconds, ops) = time.process_time() - before, totals.values()
        rates = [k for rate in (ops / seconds, ops / whole) for k in (rate, 100 * rate / peak)]
        print_row([name, 100 * seconds / whole, *rates])


if __name__ == "__main__":
    main()
