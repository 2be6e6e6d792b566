"""`shiftalign tune`"""

from collections.abc import Mapping
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import click

from shiftalign.cli import options
from shiftalign.cli.langs import given_langs
from shiftalign.cli.reporting import say_written
from shiftalign.cli.training import check_labels, check_output, method_option, refuse
from shiftalign.errors import ShiftalignError, logger_for, require
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.outputs import echo
from shiftalign.methods.settings import parse_langs
from shiftalign.methods.table import DEFAULT_METHODS, ModelKind, resolve

if TYPE_CHECKING:
    from shiftalign.training.request import GoldRequest, TrainingRequest

log = logger_for(__name__)


@click.command()
@options.bitext
@options.model_folder
@click.option(
    "--model",
    metavar="NAME|DIR",
    help="With --gold, 'accurate', an encoder, or a folder of counts or from an earlier tune "
    "[sentence-transformers/LaBSE]. Without, a translation model.",
)
@click.option("--gold", metavar="FILE", help="The right links for each line.")
@options.gold_conventions
@click.option("--fast", is_flag=True, help="Start from the smaller default model.")
@click.option(
    "--train-encoder",
    is_flag=True,
    help="With --gold: also adapt the encoder. It is slower and better.",
)
@method_option([ModelKind.TRANSLATION], "What a translation model is to learn.")
@options.translation_model
@options.training
@options.engine
def tune(
    input_path: str,
    target_path: str | None,
    encoding: str,
    columns: str | None,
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
    from shiftalign.methods.models import DEFAULT_ENCODER
    from shiftalign.runtime.engine import Engine
    from shiftalign.training.request import GoldRequest, TrainingRequest

    require("tune", "torch", "tensorboardX")
    bitext = Bitext(
        input_path, target_path, encoding, langs=parse_langs(flags["langs"]), columns=columns
    )
    if gold is None:
        refuse(["gold_base", "swap", "fast", "train_encoder"], "is only for tuning with --gold")
        check_labels(flags["labels"], flags["method"])
    else:
        refuse(["reverse_model", "method", "labels", "config"], "is only for tuning without --gold")
    bitext.check_readable()
    check_output(output, force=force)
    run: dict[str, Any] = {
        "output": Path(output),
        "force": force,
        "engine": Engine.choose(device, float32, threads),
        "share_cores": threads is None,
        "started": started,
    }
    if gold is not None:
        labelled = read_gold(bitext, LinkFile(gold, base=flags["gold_base"], swap=flags["swap"]))
        choices = {name: flags[name] for name in ("fast", "minutes", "seed")}
        choices["trains_encoder"] = flags["train_encoder"]
        langs = given_langs(flags["langs"], bitext)
        model = model or DEFAULT_ENCODER
        _tune_on_gold(GoldRequest(model=model, labelled=labelled, langs=langs, **choices, **run))
    elif model is not None:
        langs = given_langs(flags["langs"], bitext)
        request = TrainingRequest(
            method=flags["method"], bitext=bitext, langs=langs, labels=flags["labels"], **run
        )
        _tune_on_corpus(request, model, flags)
    else:
        raise ShiftalignError(
            "give --gold, to fit the default model to your own links, or a translation model as "
            "--model, to train Shift-AET on it"
        )


def _tune_on_gold(request: "GoldRequest") -> None:
    from shiftalign.methods.models import method_of_folder

    method = method_of_folder(request.model) or DEFAULT_METHODS[ModelKind.ENCODER]
    method.check_installed()
    training = method.training
    if training is None or training.from_gold is None:
        raise ShiftalignError(
            f"--gold fits a head to an encoder or to counts; {request.model} is a folder of "
            "another kind"
        )
    if request.trains_encoder and method.reads is not ModelKind.ENCODER:
        raise ShiftalignError(f"--train-encoder is for an encoder, and {request.model} has none")
    result = resolve("training", training.from_gold)(request)
    if result is None:
        return
    rates = f"{result.aer_before:.1f} before, {result.aer_after:.1f} after tuning"
    if result.is_unseen:
        echo(f"AER on {result.n_held_out} held-out pairs: {rates} on the other {result.n_trained}.")
    else:
        echo(
            f"The model had already learned these pairs, so none is held out. AER on "
            f"{result.n_held_out} of them: {rates}. That does not show how it does on new text."
        )
    if result.is_unchanged:
        log.warning(
            "training did not help on those pairs, so the model is kept as it was. Try more gold "
            "or more --minutes, or leave out --train-encoder"
        )
        say_written(str(request.output), ", a copy of the model that it started from")
        return
    if result.aer_after > result.aer_before:
        log.warning("tuning did not help on the held-out pairs; you may do better without it")
    # A budget may have run out before some pairs had their turn.
    say_written(str(request.output), "" if request.minutes else ", fitted to all the pairs")


def _tune_on_corpus(request: "TrainingRequest", model: str, flags: Mapping[str, Any]) -> None:
    from shiftalign.training.config import TuneConfig, load

    budget = {name: flags[name] for name in ("minutes", "seed")}
    config = load(TuneConfig, "tune", flags["config"], request.training, **budget)
    from shiftalign.training import pretrained

    if pretrained.tune(request, config, model, flags["reverse_model"]):
        say_written(str(request.output))
