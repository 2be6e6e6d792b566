"""What `train` and `tune` have in common."""

from collections.abc import Collection, Sequence
from pathlib import Path

import click
from click.core import ParameterSource

from shiftalign.cli.options import Decorator
from shiftalign.errors import ShiftalignError
from shiftalign.formats.link_file import LinkFile
from shiftalign.methods.table import DEFAULT_TO_TRAIN, METHODS, Method, ModelKind


def method_option(reads: Collection[ModelKind], help_text: str = "") -> Decorator:
    """--method, among those that read these kinds of model and can learn from a corpus."""
    names = [
        method.name
        for method in METHODS.values()
        if method.reads in reads and method.training and method.training.from_corpus
    ]
    return click.option(
        "--method",
        type=click.Choice(names),
        default=DEFAULT_TO_TRAIN.name,
        callback=lambda _context, _parameter, name: METHODS[name],
        help=f"{help_text} [{DEFAULT_TO_TRAIN.name}]".strip(),
    )


def refuse(names: Collection[str], reason: str) -> None:
    """If any of these flags was given."""
    context = click.get_current_context()
    for option in context.command.params:
        name = option.name or ""
        if name in names and context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise ShiftalignError(f"{option.opts[-1]} {reason}")


def check_labels(paths: Sequence[str], method: Method) -> None:
    if len(paths) > 2:
        raise ShiftalignError("--labels takes merged links, or twice the forward and the reverse")
    if paths and not (method.training and method.training.takes_labels):
        raise ShiftalignError(f"--labels is not for {method.name}, which learns from no links")
    for path in paths:
        if path == "-" or Path(path).is_fifo():
            raise ShiftalignError("--labels must be a file, and not a pipe")
        LinkFile(path)


def check_output(output: str, *, force: bool) -> None:
    from shiftalign.folders.destination import check_destination
    from shiftalign.methods.models import folder_files

    check_destination(Path(output), folder_files(), force=force)
