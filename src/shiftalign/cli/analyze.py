"""`shiftalign analyze`"""

import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from shiftalign.cli import options
from shiftalign.cli.langs import given_langs
from shiftalign.errors import ShiftalignError, logger_for, require
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.outputs import open_output
from shiftalign.jobs.analyze.report import PLOT_FORMATS, Report
from shiftalign.methods.settings import parse_langs
from shiftalign.text.words import Pair

if TYPE_CHECKING:
    from shiftalign.backbones.directed import DirectedModel
    from shiftalign.jobs.analyze.sample import Sample
    from shiftalign.runtime.engine import Engine

log = logger_for(__name__)

MAX_PAIRS = 2000
"""All their attention, or all their states, are held in memory."""
_shared = options.together(
    options.bitext,
    click.option("--model", required=True, metavar="NAME|DIR", help="A translation model."),
    click.option("--json", "as_json", is_flag=True, help="Print the tables as one JSON object."),
    click.option("--plot", metavar="FILE", help="Also draw them, as SVG, PNG or PDF."),
    options.output,
    options.hardware,
)
_gold = options.together(
    click.option("--gold", metavar="FILE", help="The right links for each line."),
    options.gold_conventions,
)


@click.group()
def analyze() -> None:
    """Study a translation model's attention and states, as Chen et al. (2020) did."""


@analyze.command()
@_shared
@_gold
@options.translation_model
def layers(**flags: Any) -> None:
    """Each layer's and head's AER, shifted and not, beside the criteria for selecting them."""
    from shiftalign.jobs.analyze.layers import analyse_layers

    _run(flags, lambda sample, engine: analyse_layers(*_loaded(flags, sample, engine)))


@analyze.command()
@_shared
@options.translation_model
def probe(**flags: Any) -> None:
    """How well each decoder layer's state tells its input piece, and its output piece."""
    require("analyze probe", "torch", *(["matplotlib"] if flags["plot"] else []))

    def analyse(sample: "Sample", engine: "Engine") -> Report:
        import torch

        from shiftalign.jobs.analyze.probe import analyse_probe

        torch.set_num_threads(engine.threads)
        return analyse_probe(*_loaded(flags, sample, engine))

    _run(flags, analyse)


@analyze.command()
@_shared
@_gold
@click.option("--validation", metavar="FILE", help="Pairs for BLEU. [those of INPUT]")
@click.option("--langs", metavar="SRC,TGT", help="The file's languages. [the corpus's]")
def curve(**flags: Any) -> None:
    """AER against BLEU, over the checkpoints in a folder from 'train'."""
    validation = flags["validation"]
    if not flags["gold"]:
        raise ShiftalignError("curve needs --gold")
    from shiftalign.jobs.analyze import curve as curves
    from shiftalign.jobs.analyze.checkpoints import checkpoints
    from shiftalign.jobs.analyze.sample import usable
    from shiftalign.jobs.translate.translator import Translator

    def translate(model: str, langs: tuple[str, str], texts: Sequence[str]) -> list[str]:
        hardware = {name: flags[name] for name in ("device", "threads")}
        translator = Translator(model, langs=langs, links=False, **hardware)
        return [result.text for result in translator.translate_batch(texts)]

    def analyse(sample: "Sample", engine: "Engine") -> Report:
        rows = []
        pairs = (
            _first_pairs(Bitext(validation, None, flags["encoding"]))
            if validation
            else sample.pairs
        )
        for update, translator, langs in checkpoints(
            flags["model"], parse_langs(flags["langs"]), engine
        ):
            sample = usable(sample, [translator])
            writes = partial(translate, translator.backbone.name, langs)
            checkpoint = curves.Snapshot(update, translator, writes)
            rows += curves.measure(checkpoint, sample, [pair for pair in pairs if all(pair)])
        return curves.curve(rows)

    _run(flags, analyse)


def _run(flags: dict[str, Any], analyse: Callable[["Sample", "Engine"], Report]) -> None:
    from shiftalign.jobs.analyze.sample import Sample
    from shiftalign.runtime.engine import Engine

    plot, gold = flags["plot"], flags.get("gold")
    if plot and plain_suffix(plot)[1:] not in PLOT_FORMATS:
        raise ShiftalignError(f"--plot {plot} must end in .svg, .png or .pdf")
    if plot:
        require("--plot", "matplotlib")
    bitext = Bitext(
        flags["input_path"], flags["target_path"], flags["encoding"], columns=flags["columns"]
    )
    flags["langs"] = given_langs(flags["langs"], bitext)
    bitext = replace(bitext, langs=flags["langs"])
    if gold:
        gold_file = LinkFile(gold, base=flags["gold_base"], swap=flags["swap"])
        labelled = read_gold(bitext, gold_file, MAX_PAIRS)
        if not any(links.sure for _, links in labelled):
            raise ShiftalignError(f"{gold} has no sure links to score against")
        sample = Sample([pair for pair, _ in labelled], [links for _, links in labelled])
    else:
        sample = Sample(_first_pairs(bitext), None)
    inputs = [*bitext.paths, *filter(None, [gold, flags.get("validation")])]
    as_json = flags["as_json"] or plain_suffix(flags["output"]) == ".json"
    with ExitStack() as stack:
        file = stack.enter_context(
            open_output(flags["output"], inputs, "json" if as_json else "text")
        )
        picture = (
            stack.enter_context(open_output(plot, inputs, plain_suffix(plot)[1:])) if plot else None
        )
        report = analyse(sample, Engine.choose(flags["device"], True, flags["threads"]))
        file.write(json.dumps(report.as_json()) + "\n" if as_json else report.as_text())
        if picture:
            picture.buffer.write(report.as_plot(plain_suffix(plot)[1:]))


def _first_pairs(bitext: Bitext) -> list[Pair]:
    pairs = [bitext.words(row) for row in islice(bitext, MAX_PAIRS + 1)]
    if not any(map(all, pairs)):
        raise ShiftalignError(f"{bitext.name} has no pair with two sides")
    if len(pairs) > MAX_PAIRS:
        log.info("Only the first %s pairs of %s are used.", f"{MAX_PAIRS:,}", bitext.name)
    return pairs[:MAX_PAIRS]


def _loaded(
    flags: dict[str, Any], sample: "Sample", engine: "Engine"
) -> tuple[list["DirectedModel"], "Sample"]:
    from shiftalign.jobs.analyze.sample import usable
    from shiftalign.methods.directions import find_directions
    from shiftalign.methods.models import open_translation_model

    model = open_translation_model(flags["model"], engine)
    directions = find_directions(model, flags["reverse_model"], flags["langs"], engine)
    directions.check_sides(sample.pairs)
    return directions.models, usable(sample, directions.models)
