"""What `train`, and `tune` with no gold, reach on Hansards. A folder that exists is only scored."""

import json
import tempfile
from itertools import product
from pathlib import Path

import click
from measure import SHIFTALIGN, T5, aer, data_argument, print_header, print_row, run

STRICT = ["--decoder", "argmax", "--symmetrize", "grow-diag-strict"]
folder_argument = click.argument("folder", type=click.Path(path_type=Path))


@click.group()
def main() -> None:
    pass


def make(folder: Path, data: Path, command: str, *flags: str) -> None:
    if not folder.exists():
        corpus = (data / f"bitext/hansards.{side}.xz" for side in ("en", "fr"))
        seconds, peak_gb = run(*SHIFTALIGN, command, *corpus, "-o", folder, *flags)
        print(f"{command} took {seconds / 60:.1f} minutes and {peak_gb:.2f} GB.\n", flush=True)


def error_rate(folder: Path, data: Path, *flags: str) -> float:
    text = data / "gold/test/en-fr.txt"
    with tempfile.TemporaryDirectory() as scratch:
        run(*SHIFTALIGN, "align", text, "--model", folder, *flags, "-o", Path(scratch) / "links")
        return aer(Path(scratch) / "links", text.with_suffix(".gold"))


def print_methods(folder: Path, data: Path, decoders: dict[str, list[str]]) -> None:
    print_header(["", *decoders])
    for method in ("naive-att", "shift-att", "shift-aet"):
        rates = (error_rate(folder, data, "--method", method, *f) for f in decoders.values())
        print_row([method, *rates])


@main.command()
@data_argument
@folder_argument
@click.option("--preset", default="cpu")
@click.option("--minutes", default="60")
def train(data: Path, folder: Path, preset: str, minutes: str) -> None:
    """Each method's AER, and Shift-Att's for every pair of layers."""
    make(folder, data, "train", "--preset", preset, "--minutes", minutes)
    one_way = {name: ["--symmetrize", name] for name in ("forward", "reverse")}
    print_methods(folder, data, {**one_way, "grow-diag-strict": STRICT, "hmm": []})
    ways = json.loads((folder / "shiftalign.json").read_bytes())["directions"]
    config = json.loads((folder / ways["forward"]["model"] / "config.json").read_bytes())
    layers = range(1, config["decoder_layers"] + 1)
    rates = {
        both: error_rate(folder, data, "--layer", "{},{}".format(*both), *STRICT)
        for both in product(layers, layers)
    }
    selected = ways["forward"]["layer"], ways["reverse"]["layer"]
    best = min(rates, key=rates.__getitem__)
    print(f"\nSelected layers {selected}: {rates[selected]:.1f}. Best {best}: {rates[best]:.1f}.")


@main.command()
@data_argument
@folder_argument
@click.option("--minutes", default="15")
def tune(data: Path, folder: Path, minutes: str) -> None:
    """Each method's AER on t5-small."""
    make(folder, data, "tune", *T5, "--langs", "en,fr", "--minutes", minutes)
    print_methods(folder, data, {"argmax": ["--decoder", "argmax"], "hmm": []})


if __name__ == "__main__":
    main()
