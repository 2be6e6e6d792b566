"""Arguments and options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from shiftalign.methods.settings import DECODERS, MERGES
from shiftalign.methods.table import METHODS
from shiftalign.text.segments import SEGMENTERS

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    """As if they were written one above another."""

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


encoding = click.option("--encoding", default="utf-8", metavar="NAME", help="Of the text. [utf-8]")

output = click.option("-o", "--output", default="-", metavar="OUT", help="[standard output]")


def output_or_jsonl(usual: str, help_text: str) -> Decorator:
    formats = click.Choice([usual, "jsonl"])
    return together(output, click.option("--format", "format_name", type=formats, help=help_text))


heads = click.option("--heads", metavar="LIST", help="Heads in place of a layer, such as 2.8,3.7.")

line_buffered = click.option(
    "--line-buffered", is_flag=True, help="Answer each line before reading the next."
)

columns = click.option(
    "--columns", metavar="SRC,TGT", help="Of a table: two headings, or numbers from 1. [found]"
)

bitext = together(
    click.argument("input_path", metavar="INPUT"),
    click.argument("target_path", metavar="[TARGET]", required=False),
    encoding,
    columns,
)

hardware = together(
    click.option("--device", metavar="NAME", help="cpu, cuda, cuda:1, mps. [a GPU if present]"),
    click.option("--threads", type=int, metavar="N", help="[one a core]"),
)

engine = together(
    click.option("--float32", is_flag=True, help="No int8 or half precision. Twice as slow."),
    hardware,
)

gold_base = click.option(
    "--gold-base", type=click.IntRange(0, 1), default=0, help="What Pharaoh gold counts from. [0]"
)

gold_conventions = together(
    gold_base, click.option("--swap", is_flag=True, help="The gold is target first.")
)

translation_model = together(
    click.option(
        "--reverse-model", metavar="NAME|DIR", help="A translation model for the other way."
    ),
    click.option(
        "--langs", metavar="SRC,TGT", help="The file's languages, for a translation model."
    ),
)

model_folder = together(
    click.option("-o", "--output", required=True, metavar="DIR", help="The model folder to write."),
    click.option("--force", is_flag=True, help="Replace a model folder that is already there."),
)

training = together(
    click.option(
        "--minutes",
        type=click.FloatRange(0, min_open=True),
        metavar="N",
        help="A budget for the whole command, which the schedule fits itself to.",
    ),
    click.option(
        "--labels",
        multiple=True,
        metavar="FILE",
        help="Another aligner's links for the corpus, to learn from; twice for its two directions.",
    ),
    click.option("--config", metavar="FILE", help="TOML that overrides any setting."),
    click.option(
        "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="[32; 0 with --gold]"
    ),
)
raw = click.option("--raw", is_flag=True, help="The text is not tokenised: find its words.")
teach = click.option(
    "--teach", type=int, metavar="N", help="Adapt counts to N pairs that the default model labels."
)
ray = together(
    click.option(
        "--ray", "address", metavar="ADDRESS", help="Run on Ray: local, auto or HOST:PORT."
    ),
    click.option(
        "--workers", type=click.IntRange(1, 10_000), metavar="N", help="On Ray. [one a GPU or core]"
    ),
)
aligner = together(
    click.option(
        "--model",
        multiple=True,
        metavar="NAME|DIR",
        help="An encoder or a translation model, from the hub or a folder; give two kinds to fuse "
        "them. 'accurate' is a larger default. [sentence-transformers/LaBSE]",
    ),
    translation_model,
    click.option(
        "--method",
        type=click.Choice(list(METHODS)),
        metavar="NAME",
        help=f"{', '.join(METHODS)}. [the model's best]",
    ),
    click.option(
        "--layer",
        metavar="N[,N]|all|auto",
        help="A layer, from 1; forward,reverse; the mean of all; or the two that agree best.",
    ),
    heads,
    click.option("--decoder", type=click.Choice(DECODERS), help="[the model's best]"),
    click.option(
        "--symmetrize",
        type=click.Choice(MERGES),
        metavar="RULE",
        help=f"How argmax merges: {', '.join(MERGES)}. [grow-diag-strict]",
    ),
    click.option(
        "--threshold",
        type=float,
        metavar="P",
        help="Keep links above this probability; higher is more precise. [0.5; 0 for argmax]",
    ),
    click.option(
        "--final-punctuation/--no-final-punctuation",
        default=True,
        help="In attention methods, link a closing mark only to a closing mark. [on]",
    ),
    click.option("--samples", type=int, metavar="N", help="Noisy copies, for SmoothGrad. [30]"),
    click.option(
        "--fast",
        is_flag=True,
        help="A smaller default model, or counts with no head.",
    ),
    teach,
    click.option(
        "--segmenter",
        type=click.Choice(SEGMENTERS),
        default="icu",
        help="What finds the words of raw text; jieba is for Chinese. [icu]",
    ),
    engine,
)
"""The arguments of `Aligner`."""
