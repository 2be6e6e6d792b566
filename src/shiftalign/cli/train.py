"""`shiftalign train`"""

import re
from pathlib import Path
from time import monotonic

import click

from shiftalign.cli import options
from shiftalign.cli.aligning import check_ray_flags
from shiftalign.cli.langs import from_suffixes, given_langs
from shiftalign.cli.reporting import say_written
from shiftalign.cli.training import check_labels, check_output, method_option, refuse
from shiftalign.errors import ShiftalignError, logger_for, require
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.outputs import echo
from shiftalign.methods.settings import parse_langs
from shiftalign.methods.table import Method, ModelKind, resolve

log = logger_for(__name__)


@click.command()
@options.bitext
@options.model_folder
@click.option(
    "--preset", type=click.Choice(["cpu", "paper"]), help="[paper on a CUDA GPU, otherwise cpu]"
)
@method_option(list(ModelKind))
@options.training
@click.option(
    "--langs", metavar="SRC,TGT", help="Names for the languages. [from names such as corpus.en]"
)
@options.raw
@options.teach
@options.ray
@options.engine
def train(
    input_path: str,
    target_path: str | None,
    encoding: str,
    columns: str | None,
    output: str,
    force: bool,
    preset: str | None,
    method: Method,
    labels: tuple[str, ...],
    minutes: float | None,
    config: str | None,
    seed: int | None,
    langs: str | None,
    raw: bool,
    teach: int | None,
    address: str | None,
    workers: int | None,
    device: str | None,
    float32: bool,
    threads: int | None,
) -> None:
    """Train an aligner, by default Shift-AET, from nothing but a parallel corpus.

    INPUT and TARGET are as for 'align'. Afterwards, pass the folder to 'align' as --model.
    If the run is stopped, the same command goes on from its last checkpoint.
    """
    started = monotonic()
    from shiftalign.runtime.engine import Engine
    from shiftalign.training.request import TrainingRequest

    check_ray_flags(address, workers)
    method.check_installed()
    if not method.links_itself:
        refuse(["raw", "teach", "address"], f"is not for {method.name}")
    if address and threads is None:
        threads = 1  # For each worker.
    bitext = Bitext(
        input_path, target_path, encoding, raw=raw, langs=parse_langs(langs), columns=columns
    )
    request = TrainingRequest(
        method=method,
        bitext=bitext,
        langs=_checked(given_langs(langs, bitext)) or from_suffixes(bitext),
        labels=labels,
        teach=teach,
        ray_address=address,
        n_workers=workers,
        output=Path(output),
        force=force,
        engine=Engine.choose(device, float32, threads),
        share_cores=threads is None,
        started=started,
    )
    if method.reads is not ModelKind.TRANSLATION:
        refuse(["preset", "minutes", "labels", "config", "seed"], f"is not for {method.name}")
        check_output(output, force=force)
        assert request.training.from_corpus is not None
        resolve("training", request.training.from_corpus)(request)
        say_written(output)
        return

    require("train", "torch", "transformers", "tensorboardX", "numba", "anyascii")
    from shiftalign.training.config import TrainConfig, load

    check_labels(labels, method)
    preset = preset or ("paper" if request.engine.device.startswith("cuda") else "cpu")
    settings = load(TrainConfig, preset, config, method.training, minutes=minutes, seed=seed)
    bitext.check_readable()
    check_output(output, force=force)
    if preset == "paper" and request.engine.on_cpu and not config:
        log.warning("the paper preset needs weeks on a CPU; --preset cpu is made for one")
    from shiftalign.training.nmt.train import train as train_from_nothing

    if train_from_nothing(request, settings, echo):
        say_written(output)


def _checked(langs: tuple[str, str] | None) -> tuple[str, str] | None:
    if langs and (langs[0] == langs[1] or not all(re.fullmatch(r"[\w-]+", k) for k in langs)):
        raise ShiftalignError(
            "--langs takes two different names, of letters, digits and dashes; "
            f"not {','.join(langs)!r}"
        )
    return langs
