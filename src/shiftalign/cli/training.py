"""What `train` and `tune` have in common."""

from collections.abc import Collection, Sequence
from pathlib import Path

import click
from click.core import ParameterSource

from shiftalign.errors import ShiftalignError
from shiftalign.formats.links import LinkFile


def refuse(names: Collection[str], reason: str) -> None:
    """If any of these flags was given."""
    for name in names:
        if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
            raise ShiftalignError(f"--{name.replace('_', '-')} {reason}")


def check_labels(paths: Sequence[str], method: str) -> None:
    if len(paths) > 2:
        raise ShiftalignError("--labels takes merged links, or twice the forward and the reverse")
    if paths and method == "add-sgd":
        raise ShiftalignError("--labels is not for add-sgd, which learns from no links")
    for path in paths:
        if path == "-" or Path(path).is_fifo():
            raise ShiftalignError("--labels must be a file, and not a pipe")
        LinkFile(path)
