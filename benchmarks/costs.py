"""Measure start-up time, speed beside another commit, the error of int8, and where time goes."""

import gc
import json
import math
import shutil
import tempfile
import time
import timeit
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from unittest.mock import patch

import click
from measure import SHIFTALIGN, T5, aer, data_argument, print_header, print_row, run

ALIGN_FLAGS = {"no flags": [], "--fast": ["--fast"], "t5-small": [*T5, "--langs", "en,fr"]}
"""The flags of `shiftalign align` for each row that times a whole process."""
PROFILED_SETTINGS = {
    "no flags": {},
    "--fast": {"fast": True},
    "--model accurate": {"model": "accurate"},
    "t5-small": {"model": T5[1], "langs": "en,fr"},
}
"""The arguments of `Aligner` for each row of the profile."""
INT8_PRODUCTS, COSINES, POOLING = "int8 products", "cosines", "pooling subwords into words"
POOLING_METHODS = "states", "word_means", "word_maxima", "word_attention"
ONE_PAIR = "The black cat sleeps . ||| Le chat noir dort .\n"


@click.group()
@click.pass_context
def main(context: click.Context) -> None:
    """Measure what shiftalign costs to start and to run."""
    # Each command receives this temporary folder as its argument `scratch`.
    context.obj = Path(context.with_resource(tempfile.TemporaryDirectory()))


def read_pairs(text: Path) -> list[list[str]]:
    """Return the [source, target] strings of each `source ||| target` line of a file."""
    return [line.split("|||") for line in text.read_text(encoding="utf-8").splitlines()]


@main.command()
@data_argument
@click.pass_obj
def start(scratch: Path, data: Path) -> None:
    """Print how many seconds small commands take from start to exit, as the median of five runs."""
    links, gold = data / "symmetrize/giza.en-fr", data / "gold/test/en-fr.gold"
    (scratch / "one").write_text(ONE_PAIR)
    commands = {
        "--help": ["--help"],
        "score, 447 pairs": ["score", links / "forward", gold],
        "symmetrize, 447 pairs": ["symmetrize", links / "forward", links / "reverse"],
    }
    for name, flags in ALIGN_FLAGS.items():
        commands[f"align one pair, {name}"] = ["align", scratch / "one", *flags]
    print_header(["", "seconds"])
    for name, arguments in commands.items():
        seconds = median(run(*SHIFTALIGN, *arguments).seconds for _ in range(5))
        print_row([name, f"{seconds:.2f}"])


@main.command()
@data_argument
@click.argument("commit")
@click.option("--runs", default=3, help="How often each version runs. The median time is printed.")
@click.pass_obj
def beside(scratch: Path, data: Path, commit: str, runs: int) -> None:
    """Time `align` on 2,000 pairs with this working tree and with COMMIT, taking turns."""
    repository, archive = Path(__file__).parent.parent, scratch / "commit.tar"
    run("git", "-C", repository, "archive", commit, "-o", archive)
    shutil.unpack_archive(archive, scratch, filter="data")
    # The commit gets its own cache of converted models, since their format may have changed.
    old_program = [
        "env",
        f"PYTHONPATH={scratch / 'src'}",
        f"HF_ASSETS_CACHE={scratch}",
        *SHIFTALIGN,
    ]
    text = data / "bitext/speed.en-fr.txt"
    (scratch / "one").write_text(ONE_PAIR)
    print_header(["", f"seconds at {commit}", "seconds now", "ratio", "peak GB now"])
    for name in ("no flags", "--fast"):
        old_command = [*old_program, "align", *ALIGN_FLAGS[name]]
        new_command = [*SHIFTALIGN, "align", *ALIGN_FLAGS[name]]
        for command in (old_command, new_command):
            run(*command, scratch / "one")  # This run warms every cache.
        old_costs, new_costs = [], []
        for _ in range(runs):
            old_costs.append(run(*old_command, text))
            new_costs.append(run(*new_command, text))
        old_seconds = median(cost.seconds for cost in old_costs)
        new_seconds = median(cost.seconds for cost in new_costs)
        ratio, peak_gb = old_seconds / new_seconds, new_costs[-1].peak_gb
        print_row([name, old_seconds, new_seconds, f"{ratio:.2f}", f"{peak_gb:.2f}"])


@main.command()
@data_argument
@click.pass_obj
def precision(scratch: Path, data: Path) -> None:
    """Print the AER on dev en-fr in float32, int8 and half precision.

    The last two also get the percentage of their links that agree with float32's. Half precision
    is the GPU's code, which is run on the CPU here and so is slow.
    """
    from shiftalign import Aligner
    from shiftalign.runtime.engine import Engine

    text = data / "gold/dev/en-fr.txt"
    pairs = read_pairs(text)
    print_header(["", "float32", "int8", "agreement", "half", "agreement"])
    for model in ("sentence-transformers/LaBSE", T5[1]):
        row: list[object] = [model]
        for name, on_cpu in (("float32", True), ("int8", True), ("half", False)):
            with patch.object(Engine, "on_cpu", on_cpu):
                aligner = Aligner(model, langs="en,fr", device="cpu", float32=name == "float32")
                alignments = aligner.align_batch(pairs)
            links = scratch / name
            links.write_text("".join(f"{alignment}\n" for alignment in alignments))
            row.append(aer(links, text.with_suffix(".gold")))
            if name != "float32":
                row.append(100 - aer(links, scratch / "float32"))
        print_row(row)


class Peaks(NamedTuple):
    """The most that one core was measured to do in a second."""

    int8_operations: float
    float_operations: float
    copied_bytes: float


def least_seconds(function: Callable[[], object]) -> float:
    """Return the shortest time that a function takes in twenty calls."""
    return min(timeit.repeat(function, number=1, repeat=20))


def measure_peaks() -> Peaks:
    """Time bare matrix products and a copy, at sizes that stay in the cache.

    The int8 peak is that of the faster code, on the inputs that suit ours best: nearly all zeros.
    """
    import numpy as np

    from shiftalign.runtime.onnx_engine import OnnxNetwork, best_product

    rng, n_rows, width = np.random.default_rng(0), 384, 768
    matrix = rng.integers(-64, 64, (width, 2 * width), np.int8)
    x = np.eye(n_rows, width, dtype=np.float32)

    def multiply(kind: str, rows: Any, weights: Any) -> Callable[[], object]:
        """Return a function that runs one of ONNX Runtime's matrix products."""

        def network(graph: Any, inputs: Any) -> dict[str, Any]:
            """Build an ONNX graph that multiplies its input by the weights."""
            return {"y": graph.node(kind, inputs["x"], weights)}

        return partial(OnnxNetwork(network, {}), {"x": rows})

    int8_products = [multiply("MatMulInteger", x.astype(np.uint8), matrix)]
    if (product := best_product()) and (layer := product.pack(matrix.T, np.ones(2 * width), None)):
        int8_products.append(partial(product.apply, [layer], x))
    n_operations = 2 * n_rows * matrix.size
    return Peaks(
        n_operations / min(map(least_seconds, int8_products)),
        n_operations / least_seconds(multiply("MatMul", x, matrix.astype(np.float32))),
        x.nbytes / least_seconds(partial(np.copyto, np.empty_like(x), x)),
    )


def operator_limit(details: dict[str, Any], peaks: Peaks) -> float:
    """Return the least seconds for an operator in ONNX Runtime's profile.

    That is its multiplications at the peak rate or, if it has none, a copy of its output.
    """
    kind = details["op_name"]
    inputs, outputs = (
        [next(iter(tensor.values())) for tensor in details[f"{side}_type_shape"]]
        for side in ("input", "output")
    )
    if "MatMul" in kind or kind == "Conv":
        depth = math.prod(inputs[1][1:]) if kind == "Conv" else inputs[0][-1]
        rate = peaks.int8_operations if "Integer" in kind else peaks.float_operations
        return 2 * math.prod(outputs[0]) * depth / rate
    is_view = kind in ("Reshape", "Unsqueeze")
    return 0.0 if is_view else int(details["output_size"]) / peaks.copied_bytes


def profile_stages(
    settings: dict[str, Any], pairs: Sequence[Sequence[str]], peaks: Peaks, scratch: Path
) -> tuple[Counter[str], Counter[str]]:
    """Align pairs on one thread, with `settings` as the arguments of `Aligner`.

    Returns the seconds that each stage took, and the least that it could take at the peak rates.
    """
    import onnxruntime

    from shiftalign import Aligner
    from shiftalign.decoding import link_head
    from shiftalign.methods import comparison
    from shiftalign.runtime import onnx_engine
    from shiftalign.runtime.int8.product import Product

    seconds: Any = Counter()
    limits: Any = Counter()
    usual_options = onnx_engine.session_options

    def profiling_options() -> Any:
        """Return the usual session options, with a profile written to a new folder."""
        options = usual_options()
        options.enable_profiling = True
        options.profile_file_prefix = str(Path(tempfile.mkdtemp(dir=scratch)) / "profile")
        return options

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return a function that adds its time to a stage's, and any products to its limit."""

        def run(*arguments: Any) -> Any:
            """Call the function, and time it."""
            start_time = time.perf_counter()
            result = function(*arguments)
            seconds[stage] += time.perf_counter() - start_time
            if stage == INT8_PRODUCTS:
                n_outputs, depth = sum(y.size for y in result), arguments[-1].shape[1]
                limits[stage] += 2 * n_outputs * depth / peaks.int8_operations
            elif stage == COSINES:
                limits[stage] += 2 * result.size * arguments[0].shape[-1] / peaks.float_operations
            return result

        return run

    timed_calls = [
        (INT8_PRODUCTS, Product, "apply"),
        (COSINES, comparison, "_cosines"),
        *((POOLING, comparison.PaddedSide, name) for name in POOLING_METHODS),
        ("the head's inputs", link_head, "features"),
        ("sessions", onnxruntime.InferenceSession, "run"),
    ]
    with ExitStack() as stack:
        stack.enter_context(patch.object(onnx_engine, "session_options", profiling_options))
        for stage, owner, name in timed_calls:
            stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        aligner = Aligner(device="cpu", threads=1, **settings)
        aligner.align("Yes", "Oui")  # This builds the networks.
        seconds.clear()
        total_seconds = timeit.timeit(partial(aligner.align_batch, pairs), number=1)
    seconds["the rest"] = total_seconds - seconds.total()
    del seconds["sessions"], aligner  # The profiles split that time up, and omit their own cost.
    gc.collect()  # A session writes its profile when it is deleted.
    for path in scratch.glob("*/profile*"):
        events = [event for event in json.loads(path.read_text()) if "op_name" in event["args"]]
        is_head = any(event["args"]["op_name"] == "Conv" for event in events)
        for event in events:
            stage = "the head's network" if is_head else "the model's other operators"
            stage = INT8_PRODUCTS if "MatMulInteger" in event["args"]["op_name"] else stage
            seconds[stage] += event["dur"] / 1e6
            limits[stage] += operator_limit(event["args"], peaks)
        path.unlink()
    return seconds, limits


@main.command()
@data_argument
@click.option("--only", type=click.Choice(list(PROFILED_SETTINGS)), help="Profile just this model.")
@click.pass_obj
def profile(scratch: Path, data: Path, only: str | None) -> None:
    """Print each stage's share of the time to align 250 pairs, and how near it is to its limit."""
    pairs, peaks = read_pairs(data / "bitext/speed.en-fr.txt")[::8], measure_peaks()
    int8_peak, float_peak, copy_peak = (peak / 1e9 for peak in peaks)
    print(
        f"A core's peaks are {int8_peak:.0f} GOP/s in int8, {float_peak:.0f} in float32, "
        f"and {copy_peak:.0f} GB/s in a copy.\n"
    )
    print_header(["", "stage", "% of time", "% of its limit's speed"])
    for name in [only] if only else PROFILED_SETTINGS:
        seconds, limits = profile_stages(PROFILED_SETTINGS[name], pairs, peaks, scratch)
        total_seconds = seconds.total()
        for stage, stage_seconds in seconds.most_common():
            nearness = 100 * limits[stage] / stage_seconds if stage in limits else ""
            print_row([name, stage, 100 * stage_seconds / total_seconds, nearness])
        print_row([name, "all", 100.0, 100 * limits.total() / total_seconds])


if __name__ == "__main__":
    main()
