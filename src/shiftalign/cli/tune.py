"""`shiftalign tune`"""

import logging
import sys
from pathlib import Path

import click

from shiftalign.cli import options
from shiftalign.cli.reporting import progress_bar
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.links import LinkFile

log = logging.getLogger(__name__)


@click.command()
@options.bitext
@click.option("-o", "--output", required=True, metavar="DIR", help="The model folder to write.")
@click.option("--gold", required=True, metavar="FILE", help="The right links for each line.")
@options.gold_base
@click.option("--swap", is_flag=True, help="The gold is target first.")
@click.option(
    "--model",
    metavar="NAME|DIR",
    help="An encoder, or a folder from an earlier tune. [sentence-transformers/LaBSE]",
)
@click.option("--fast", is_flag=True, help="Tune the default encoder's head for fewer layers.")
@click.option("--force", is_flag=True, help="Replace a model folder that is already there.")
@options.engine
def tune(
    input_path: str,
    target_path: str | None,
    encoding: str,
    output: str,
    gold: str,
    gold_base: int,
    swap: bool,
    model: str | None,
    fast: bool,
    force: bool,
    device: str | None,
    float32: bool,
    threads: int | None,
) -> None:
    """Fit the link head to your own gold links, so that it learns your conventions.

    INPUT and TARGET are as for 'align', and the gold as for 'score'. Afterwards, pass the
    folder to 'align' as --model.
    """
    from shiftalign.engines.engine import Engine
    from shiftalign.models import folder
    from shiftalign.setup.similarity import DEFAULT_ENCODER
    from shiftalign.training.examples import read_gold

    labelled = read_gold(
        Bitext(input_path, target_path, encoding), LinkFile(gold, base=gold_base, swap=swap)
    )
    folder.check_destination(Path(output), force=force)
    engine = Engine.choose(device, float32, threads)
    from shiftalign.training import tune as tuning  # Slow to import, so after the checks.

    with progress_bar("Tuning", shown=sys.stderr.isatty()) as show:
        tuned = tuning.tune(labelled, model or DEFAULT_ENCODER, engine, fast=fast, progress=show)
    folder.save(tuned.head, Path(output))
    click.echo(
        f"AER on {tuned.n_held_out} held-out pairs: {tuned.aer_before:.1f} before, "
        f"{tuned.aer_after:.1f} after tuning on the other {tuned.n_trained}."
    )
    if tuned.aer_after > tuned.aer_before:
        log.warning("tuning did not help on the held-out pairs; you may do better without it")
    log.info("Wrote %s, fitted to all the pairs. Use it as: align --model %s", output, output)
