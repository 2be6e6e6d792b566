"""`shiftalign train`"""

import logging
import re
from pathlib import Path
from time import monotonic

import click

from shiftalign.cli import options
from shiftalign.cli.langs import from_suffixes, given
from shiftalign.cli.reporting import say_written
from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.settings import parse_langs

log = logging.getLogger(__name__)


@click.command()
@options.bitext
@options.model_folder
@click.option(
    "--preset", type=click.Choice(["cpu", "paper"]), help="[paper on a CUDA GPU, otherwise cpu]"
)
@options.training
@click.option(
    "--langs", metavar="SRC,TGT", help="Names for the languages. [from names such as corpus.en]"
)
@options.engine
def train(
    input_path: str,
    target_path: str | None,
    encoding: str,
    output: str,
    force: bool,
    preset: str | None,
    minutes: float | None,
    config: str | None,
    seed: int | None,
    langs: str | None,
    device: str | None,
    float32: bool,
    threads: int | None,
) -> None:
    """Train a Shift-AET aligner from nothing but a parallel corpus.

    INPUT and TARGET are as for 'align'. Afterwards, pass the folder to 'align' as --model.
    If the run is stopped, the same command goes on from its last checkpoint.
    """
    started = monotonic()
    from shiftalign.engines.engine import Engine
    from shiftalign.models import folder
    from shiftalign.models.aet_folder import UNNAMED
    from shiftalign.training.run.config import TrainConfig, load

    bitext = Bitext(input_path, target_path, encoding, langs=parse_langs(langs))
    names = _checked(given(langs, bitext)) or from_suffixes(bitext) or UNNAMED
    engine = Engine.choose(device, float32, threads)
    preset = preset or ("paper" if engine.device.startswith("cuda") else "cpu")
    settings = load(TrainConfig, preset, config, minutes=minutes, seed=seed)
    bitext.check_readable()
    folder.check_destination(Path(output), force=force)
    if preset == "paper" and engine.on_cpu and not config:
        log.warning("the paper preset needs weeks on a CPU; --preset cpu is made for one")
    from shiftalign.training import aet  # Slow to import, so after the checks.
    from shiftalign.training import train as training

    request = aet.Request(bitext, Path(output), engine, force, started, threads is None)
    if training.train(request, settings, names, print):
        say_written(output)


def _checked(langs: tuple[str, str] | None) -> tuple[str, str] | None:
    if langs and (langs[0] == langs[1] or not all(re.fullmatch(r"[\w-]+", k) for k in langs)):
        raise ShiftalignError(
            "--langs takes two different names, of letters, digits and dashes; "
            f"not {','.join(langs)!r}"
        )
    return langs
