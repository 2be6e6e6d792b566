"""Define the command `shiftalign train`."""

from collections.abc import Collection
from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.reporting import say_written
from shiftalign.formats.outputs import echo
from shiftalign.methods.table import DEFAULT_TO_TRAIN, METHODS, ModelKind


def method_option(kinds: Collection[ModelKind], help_text: str) -> options.Decorator:
    """Return --method, for the methods that read these kinds of model and learn from a corpus."""
    names = [
        method.name
        for method in METHODS.values()
        if method.reads in kinds and method.training and method.training.from_corpus
    ]
    return click.option(
        "--method", type=click.Choice(names), help=f"{help_text} [{DEFAULT_TO_TRAIN.name}]"
    )


@click.command()
@options.bitext
@options.model_folder
@click.option(
    "--preset",
    type=click.Choice(["cpu", "paper-cpu", "paper"]),
    help="[paper on a CUDA GPU, otherwise cpu]",
)
@method_option(list(ModelKind), "The method to train.")
@options.training
@click.option(
    "--langs", metavar="SRC,TGT", help="Names for the languages. [from names such as corpus.en]"
)
@options.raw
@options.teach
@options.memory
@options.ray
@options.engine
def train(input_path: str, target_path: str | None, address: str | None, **flags: Any) -> None:
    """Train an aligner, by default Shift-AET, from nothing but a parallel corpus.

    INPUT and TARGET are as for 'align'. Afterwards, pass the folder to 'align' as --model.
    If the run is stopped, the same command goes on from its last checkpoint.
    """
    from shiftalign.training import calls

    summary = calls.train(input_path, target_path, ray=address, on_layer_table=echo, **flags)
    if summary.is_main_process:
        say_written(flags["output"])
