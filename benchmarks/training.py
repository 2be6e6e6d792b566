"""Train on Hansards with `train` or `tune`, with no gold links, and score on test en-fr.

If the model's folder exists already, it is scored without being trained again. The command
`speed` measures how fast translation models train, beside release 0.2.0.
"""

import io
import json
import os
import re
import subprocess
import tarfile
import tempfile
import time
import tomllib
from itertools import product
from pathlib import Path
from typing import Any

import click
import tomli_w
from measure import SHIFTALIGN, T5, aer, data_argument, long_hansards, print_header, print_row, run

PAPER_DECODING = ["--decoder", "argmax", "--symmetrize", "grow-diag-strict"]
"""The flags that decode and symmetrise as Chen et al. (2020) do."""
ROOT = Path(__file__).resolve().parent.parent
PRESETS = ROOT / "src/shiftalign/training/presets"
BASELINE = "48824b2"
"""The commit of release 0.2.0."""
folder_argument = click.argument("folder", type=click.Path(path_type=Path))


@click.group()
def main() -> None:
    """Train a model on Hansards, and print its AER on test en-fr."""


def train_if_missing(folder: Path, data: Path, command: str, *flags: str) -> None:
    """Run the command `train` or `tune` on Hansards to make the folder, unless it exists."""
    if not folder.exists():
        corpus = (data / f"bitext/hansards.{lang}.xz" for lang in ("en", "fr"))
        seconds, peak_gb = run(*SHIFTALIGN, command, *corpus, "-o", folder, *flags)
        print(f"{command} took {seconds / 60:.1f} minutes and {peak_gb:.2f} GB.\n", flush=True)


def error_rate(folder: Path, data: Path, *flags: str) -> float:
    """Return the AER on test en-fr of the model in a folder, when `align` is given the flags."""
    text = data / "gold/test/en-fr.txt"
    with tempfile.TemporaryDirectory() as scratch:
        links = Path(scratch) / "links"
        run(*SHIFTALIGN, "align", text, "--model", folder, *flags, "-o", links)
        return aer(links, text.with_suffix(".gold"))


def print_method_table(folder: Path, data: Path, flags_by_column: dict[str, list[str]]) -> None:
    """Print a model's AER with a row for each attention method and a column for each flag list."""
    print_header(["", *flags_by_column])
    for method in ("naive-att", "shift-att", "shift-aet"):
        rates = [
            error_rate(folder, data, "--method", method, *flags)
            for flags in flags_by_column.values()
        ]
        print_row([method, *rates])


def print_layer_choice(folder: Path, data: Path) -> None:
    """Print the AER of the forward and reverse layers that training chose, and of the best two."""
    directions = json.loads((folder / "shiftalign.json").read_bytes())["directions"]
    config = json.loads((folder / directions["forward"]["model"] / "config.json").read_bytes())
    layers = range(1, config["decoder_layers"] + 1)
    rates = {}
    for forward_layer, reverse_layer in product(layers, layers):
        flags = ["--layer", f"{forward_layer},{reverse_layer}", *PAPER_DECODING]
        rates[forward_layer, reverse_layer] = error_rate(folder, data, *flags)
    selected = directions["forward"]["layer"], directions["reverse"]["layer"]
    best = min(rates, key=rates.__getitem__)
    print(f"\nSelected layers {selected}: {rates[selected]:.1f}. Best {best}: {rates[best]:.1f}.")


@main.command()
@data_argument
@folder_argument
@click.option("--preset", default="cpu", help="The preset to give `train`.")
@click.option("--minutes", default="60", help="How long to train.")
def train(data: Path, folder: Path, preset: str, minutes: str) -> None:
    """Train a new model into FOLDER, and print the AER of each method and of the chosen layers."""
    train_if_missing(folder, data, "train", "--preset", preset, "--minutes", minutes)
    flags_by_column = {
        "forward": ["--symmetrize", "forward"],
        "reverse": ["--symmetrize", "reverse"],
        "grow-diag-strict": PAPER_DECODING,
        "hmm": [],
    }
    print_method_table(folder, data, flags_by_column)
    print_layer_choice(folder, data)


@main.command()
@data_argument
@folder_argument
@click.option("--minutes", default="15", help="How long to tune.")
def tune(data: Path, folder: Path, minutes: str) -> None:
    """Train a Shift-AET module for t5-small into FOLDER, and print the AER of each method."""
    train_if_missing(folder, data, "tune", *T5, "--langs", "en,fr", "--minutes", minutes)
    print_method_table(folder, data, {"argmax": ["--decoder", "argmax"], "hmm": []})


def peak_gflops() -> float:
    """Return the best speed of one core on a large float32 matrix product, in GFLOP/s."""
    import torch

    torch.set_num_threads(1)
    matrix, trials = torch.randn(1024, 1024), []
    for _ in range(20):
        start = time.perf_counter()
        torch.mm(matrix, matrix)
        trials.append(time.perf_counter() - start)
    return 2 * len(matrix) ** 3 / min(trials) / 1e9


def speed_settings(preset: str, n_batches: int) -> dict[str, Any]:
    """Return settings that both versions accept, to train a preset's model briefly and unguided."""
    settings = tomllib.loads((PRESETS / f"{preset}.toml").read_text(encoding="utf-8"))
    translation = settings["translation"]
    sizes = {name: translation[name] for name in ("batch_tokens", "accumulate", "sampled_pieces")}
    updates = max(1, n_batches // translation["accumulate"])
    return {
        "corpus": {"validation_pairs": 20},
        "subwords": settings["subwords"],
        "model": settings["model"],
        "guide": {"weight": 0.0},
        "translation": sizes | {"updates": updates, "validations": 1},
        "module": {"updates": 1},
    }


def flops_per_subword(settings: dict[str, Any]) -> int:
    """Return the operations that training spends on a target subword, and on one source subword.

    Each weight costs six. Attention, the optimiser and the batch's own subwords in the sampled
    softmax are not counted.
    """
    model = settings["model"]
    width, encoder, decoder = model["width"], model["encoder_layers"], model["decoder_layers"]
    attention = 4 * width**2 * (encoder + 2 * decoder)
    feed_forward = 2 * width * model["ffn_width"] * (encoder + decoder)
    return 6 * (attention + feed_forward + width * settings["translation"]["sampled_pieces"])


def subwords_per_second(
    source: Path, corpus: list[Path], settings: dict[str, Any], *flags: str
) -> float:
    """Run `train` from a source folder, and return the speed that it gives for translation."""
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch) / "settings.toml"
        config.write_text(tomli_w.dumps(settings), encoding="utf-8")
        command = [*SHIFTALIGN, "train", *corpus, "-o", Path(scratch) / "model", "--config", config]
        result = subprocess.run(
            [*command, "--preset", "cpu", "--device", "cpu", *flags],
            env=os.environ | {"PYTHONPATH": str(source)},
            capture_output=True,
            text=True,
        )
    if result.returncode:
        raise click.ClickException(f"training failed:\n{result.stderr[-2000:]}")
    return float(re.findall(r"translate: .* ([\d,]+) tokens/s", result.stderr)[-1].replace(",", ""))


@main.command()
@data_argument
@click.option(
    "--preset", "presets", multiple=True, default=["cpu", "paper-cpu"], help="Repeatable."
)
@click.option("--batches", default=60, help="How many batches each version trains on.")
@click.option("--threads", default=1, help="How many cores to use.")
def speed(data: Path, presets: list[str], batches: int, threads: int) -> None:
    """Print how fast this version and 0.2.0 train each preset's model, with no guide."""
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", BASELINE, "src"])
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(scratch, filter="data")
        corpus, flags = long_hansards(data, Path(scratch)), ["--threads", str(threads)]
        # This first run compiles the kernels, so that the timed ones do not.
        subwords_per_second(ROOT / "src", corpus, speed_settings("cpu", 1), *flags)
        peak = peak_gflops() * threads
        print(f"The float32 peak is {peak:.0f} GFLOP/s.\n")
        print_header(["Model", "Version", "Target subwords a second", "Speed-up", "% of the peak"])
        for preset in presets:
            settings = speed_settings(preset, batches)
            old, new = (
                subwords_per_second(root / "src", corpus, settings, *flags)
                for root in (Path(scratch), ROOT)
            )
            for version, rate in ("0.2.0", old), ("now", new):
                share = 100 * rate * flops_per_subword(settings) / (peak * 1e9)
                print_row([preset, version, f"{rate:,.0f}", f"{rate / old:.2f}", share])


if __name__ == "__main__":
    main()
