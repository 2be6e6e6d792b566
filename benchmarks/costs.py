"""Start-up time, the price of int8, and where the time goes."""

import json
import tempfile
import time
from collections import Counter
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


@main.command()
@data_argument
@click.pass_obj
def profile(scratch: Path, data: Path) -> None:
    """The int8 products' share of the time, and their rate, by ONNX Runtime's own profiler."""
    from shiftalign import Aligner
    from shiftalign.runtime import onnx_engine

    lines = (data / "bitext/speed.en-fr.txt").read_text(encoding="utf-8").splitlines()
    pairs, usual_options = [line.split("|||") for line in lines[:256]], onnx_engine.session_options
    print_header(["", "share of CPU time in products, %", "GOP/s a core in them", "and overall"])
    for name, settings in {
        "no flags": {},
        "--fast": {"fast": True},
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
        print_row([name, 100 * seconds / whole, ops / seconds, ops / whole])


if __name__ == "__main__":
    main()
