"""`shiftalign tune`"""

import logging
import sys
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

from shiftalign.cli import options
from shiftalign.cli.langs import given
from shiftalign.cli.reporting import progress_bar, say_written
from shiftalign.cli.training import check_labels, refuse
from shiftalign.errors import ShiftalignError
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.links import LinkFile
from shiftalign.settings import TRAINED_BASELINES, parse_langs

if TYPE_CHECKING:
    from shiftalign.engines.engine import Engine

log = logging.getLogger(__name__)


@click.command()
@options.bitext
@options.model_folder
@click.option(
    "--model",
    metavar="NAME|DIR",
    help="With --gold, an encoder or a folder from an earlier tune [sentence-transformers/LaBSE]. "
    "Without, a translation model.",
)
@click.option("--gold", metavar="FILE", help="The right links for each line.")
@options.gold_conventions
@click.option("--fast", is_flag=True, help="Tune the default encoder's head for fewer layers.")
@click.option(
    "--method",
    type=click.Choice(["shift-aet", *TRAINED_BASELINES]),
    default="shift-aet",
    help="What a translation model is to learn. [shift-aet]",
)
@options.translation_model
@options.training
@options.engine
def tune(
    input_path: str,
    target_path: str | None,
    encoding: str,
    output: str,
    force: bool,
    model: str | None,
    gold: str | None,
    device: str | None,
    float32: bool,
    threads: int | None,
    **flags: Any,
) -> None:
    """Fit an aligner to your own text. Afterwards, pass the folder to 'align' as --model.

    With --gold, an encoder's link head learns your conventions. Without, a translation model
    gets a Shift-AET module, which learns from that model's own links.

    INPUT and TARGET are as for 'align', and the gold as for 'score'.
    """
    started = monotonic()
    from shiftalign.engines.engine import Engine
    from shiftalign.models import folder

    bitext = Bitext(input_path, target_path, encoding, langs=parse_langs(flags["langs"]))
    if gold is not None:
        refuse(
            ["reverse_model", "method", "labels", "minutes", "config", "seed"],
            "is only for tuning without --gold",
        )
    else:
        refuse(["gold_base", "swap", "fast"], "is only for tuning with --gold")
        check_labels(flags["labels"], flags["method"])
    bitext.check_readable()
    folder.check_destination(Path(output), force=force)
    engine = Engine.choose(device, float32, threads)
    if gold is not None:
        gold_file = LinkFile(gold, base=flags["gold_base"], swap=flags["swap"])
        _fit_head(bitext, gold_file, model, output, engine, fast=flags["fast"])
        return

    from shiftalign.training.run.config import TuneConfig, load

    if model is None:
        raise ShiftalignError(
            "give --gold, to fit the default model to your own links, or a translation model as "
            "--model, to train Shift-AET on it"
        )
    config = load(
        TuneConfig,
        "tune",
        flags["config"],
        flags["method"],
        minutes=flags["minutes"],
        seed=flags["seed"],
    )
    langs = given(flags["langs"], bitext)
    from shiftalign.training import aet, tune_aet  # Slow to import, so after the checks.

    request = aet.Request(
        bitext,
        Path(output),
        engine,
        force,
        started,
        threads is None,
        flags["method"],
        flags["labels"],
    )
    if tune_aet.tune(request, config, model, flags["reverse_model"], langs):
        say_written(output)


def _fit_head(
    bitext: Bitext, gold: LinkFile, model: str | None, output: str, engine: "Engine", *, fast: bool
) -> None:
    from shiftalign.models import head_folder
    from shiftalign.setup.similarity import DEFAULT_ENCODER

    labelled = read_gold(bitext, gold)
    from shiftalign.training import tune as tuning  # Slow to import, so after the checks.

    with progress_bar("Tuning", shown=sys.stderr.isatty()) as show:
        tuned = tuning.tune(labelled, model or DEFAULT_ENCODER, engine, fast=fast, progress=show)
    head_folder.save(tuned.head, Path(output))
    click.echo(
        f"AER on {tuned.n_held_out} held-out pairs: {tuned.aer_before:.1f} before, "
        f"{tuned.aer_after:.1f} after tuning on the other {tuned.n_trained}."
    )
    if tuned.aer_after > tuned.aer_before:
        log.warning("tuning did not help on the held-out pairs; you may do better without it")
    say_written(output, ", fitted to all the pairs")
