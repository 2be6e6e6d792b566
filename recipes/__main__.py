"""Rebuild every shipped weight, in order: `python -m recipes DATA`."""

import json
import logging
import shutil
from collections.abc import Callable
from pathlib import Path

import click

from recipes import counts, encoders, filtering, pairing, placing
from recipes.tagger import step as tagger
from shiftalign.errors import ShiftalignError
from shiftalign.methods.models import DEFAULT_ENCODER
from shiftalign.weights import WEIGHTS_FOLDER

STEPS = ("encoders", "counts", "fused", "pairing", "filtering", "placing", "tagger")
"""The steps in their order. Each reads only the public data and what earlier steps wrote."""


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="build/weights",
    show_default=True,
    help="The folder for the weights. Drafts and checkpoints go beside it, to OUTPUT.work.",
)
@click.option(
    "--step",
    "chosen_steps",
    type=click.Choice(STEPS),
    multiple=True,
    help="Run only this step, even if it has run before. It can be repeated.",
)
@click.option("--small", is_flag=True, help="Make useless weights quickly, to test the recipes.")
@click.option("--encoder", default=DEFAULT_ENCODER, show_default=True, help="The encoder to adapt.")
@click.option(
    "--manuals",
    type=click.Path(file_okay=False, path_type=Path),
    default=encoders.SYSTEM_MANUALS,
    show_default=True,
    help="Where Debian's manuals, gettext catalogues and WordNet are installed.",
)
@click.option(
    "--start",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of earlier weights, whose three encoder models are trained further.",
)
def main(
    data: Path,
    output: Path,
    chosen_steps: tuple[str, ...],
    small: bool,
    encoder: str,
    manuals: Path,
    start: Path | None,
) -> None:
    """Rebuild the shipped weights from DATA, the folder of public data.

    The output starts as a copy of the shipped weights, and each step replaces its own files. If the
    command is stopped, repeat it to go on.
    """
    builders: dict[str, Callable[[], None]] = {
        "encoders": lambda: encoders.build(
            data, output, small=small, encoder_name=encoder, manuals=manuals, start=start
        ),
        "counts": lambda: counts.build_alone(data, output, small=small),
        "fused": lambda: counts.build_fused(data, output, small=small),
        "pairing": lambda: pairing.build(data, output, small=small),
        "filtering": lambda: filtering.build(data, output, small=small),
        "placing": lambda: placing.build(data, output, manuals=manuals, small=small),
        "tagger": lambda: tagger.build(data, output, share=manuals, small=small),
    }
    _prepare_output(
        output, {"--small": small, "--encoder": encoder, "--start": start and str(start)}
    )
    for position, step in enumerate(STEPS):
        if chosen_steps and step not in chosen_steps:
            continue
        if not chosen_steps and _done_marker(output, step).exists():
            click.echo(f"{step}: already built")
            continue
        # Later steps were fitted to what this one is about to replace.
        for outdated_step in STEPS[position:]:
            _done_marker(output, outdated_step).unlink(missing_ok=True)
        try:
            builders[step]()
        except ShiftalignError as error:
            raise click.ClickException(f"{step}: {error}") from error
        _done_marker(output, step).touch()
        click.echo(f"{step}: built")


def _prepare_output(output: Path, settings: dict[str, object]) -> None:
    """Start the output as a copy of the shipped weights, or check that an earlier run can go on."""
    settings_path = encoders.work_folder(output) / "settings.json"
    if settings_path.exists() and output.is_dir():
        if json.loads(settings_path.read_bytes()) != settings:
            raise click.ClickException(
                f"{output} was begun with another {' or '.join(settings)}; give another --output"
            )
        return
    for folder in output, settings_path.parent:
        if folder.is_dir() and any(folder.iterdir()):
            raise click.ClickException(
                f"{folder} is not empty; delete it, or give another --output"
            )
    not_weights = shutil.ignore_patterns("*.py", "__pycache__")
    shutil.copytree(WEIGHTS_FOLDER, output, ignore=not_weights, dirs_exist_ok=True)
    settings_path.parent.mkdir(exist_ok=True)
    settings_path.write_text(json.dumps(settings), encoding="utf-8")


def _done_marker(output: Path, step: str) -> Path:
    """Return the path of the empty file which shows that a step has finished."""
    return encoders.work_folder(output) / f"{step}.done"


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("shiftalign").setLevel(logging.INFO)
    main()
