"""`shiftalign train`"""

import logging
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from time import monotonic

import click

from shiftalign.cli import options
from shiftalign.cli.langs import from_suffixes, given
from shiftalign.cli.reporting import LineReport, progress_bar, say_written
from shiftalign.cli.training import check_labels, refuse
from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.settings import STATISTICAL_METHODS, TRAINED_BASELINES, parse_langs
from shiftalign.text.words import Pair, refusal

log = logging.getLogger(__name__)


@click.command()
@options.bitext
@options.model_folder
@click.option(
    "--preset", type=click.Choice(["cpu", "paper"]), help="[paper on a CUDA GPU, otherwise cpu]"
)
@click.option(
    "--method",
    type=click.Choice(["shift-aet", *TRAINED_BASELINES, *STATISTICAL_METHODS]),
    default="shift-aet",
    help="[shift-aet]",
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
    method: str,
    labels: tuple[str, ...],
    minutes: float | None,
    config: str | None,
    seed: int | None,
    langs: str | None,
    device: str | None,
    float32: bool,
    threads: int | None,
) -> None:
    """Train an aligner, by default Shift-AET, from nothing but a parallel corpus.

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
    if method in STATISTICAL_METHODS:
        refuse(["preset", "minutes", "labels", "config", "seed"], f"is not for {method}")
        folder.check_destination(Path(output), force=force)
        _train_statistical(method, bitext, names, output, engine.threads)
        return
    check_labels(labels, method)
    preset = preset or ("paper" if engine.device.startswith("cuda") else "cpu")
    settings = load(TrainConfig, preset, config, method, minutes=minutes, seed=seed)
    bitext.check_readable()
    folder.check_destination(Path(output), force=force)
    if preset == "paper" and engine.on_cpu and not config:
        log.warning("the paper preset needs weeks on a CPU; --preset cpu is made for one")
    from shiftalign.training import aet  # Slow to import, so after the checks.
    from shiftalign.training import train as training

    request = aet.Request(
        bitext, Path(output), engine, force, started, threads is None, method, labels
    )
    if training.train(request, settings, names, print):
        say_written(output)


def _train_statistical(
    method: str, bitext: Bitext, langs: tuple[str, str], output: str, threads: int
) -> None:
    from shiftalign.models import statistical, statistical_folder

    report = LineReport(bitext.name, "learned from", strict=False, unit=bitext.unit)

    def pairs() -> Iterator[Pair]:
        for number, row in enumerate(bitext, 1):
            pair = bitext.words(row)
            report.check(number, row.error or refusal(pair), ())
            yield pair

    with progress_bar("Training", shown=sys.stderr.isatty()) as show:
        model = statistical.learn(method, pairs(), threads, show)
    report.close()
    statistical_folder.save(model, langs, Path(output))
    say_written(output)


def _checked(langs: tuple[str, str] | None) -> tuple[str, str] | None:
    if langs and (langs[0] == langs[1] or not all(re.fullmatch(r"[\w-]+", k) for k in langs)):
        raise ShiftalignError(
            "--langs takes two different names, of letters, digits and dashes; "
            f"not {','.join(langs)!r}"
        )
    return langs
