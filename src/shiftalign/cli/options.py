"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

Decorator = Callable[[Any], Any]


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda wrapped, add: add(wrapped), decorators[::-1], command)


encoding = click.option("--encoding", default="utf-8", metavar="NAME", help="Of the text. [utf-8]")

output = click.option("-o", "--output", default="-", metavar="OUT", help="[standard output]")

heads = click.option("--heads", metavar="LIST", help="Heads in place of a layer, such as 2.8,3.7.")

line_buffered = click.option(
    "--line-buffered", is_flag=True, help="Answer each line before reading the next."
)

bitext = _together(
    click.argument("input_path", metavar="INPUT"),
    click.argument("target_path", metavar="[TARGET]", required=False),
    encoding,
)

hardware = _together(
    click.option("--device", metavar="NAME", help="cpu, cuda, cuda:1, mps. [a GPU if present]"),
    click.option("--threads", type=int, metavar="N", help="[one a core]"),
)

engine = _together(
    click.option("--float32", is_flag=True, help="No int8 or half precision. Twice as slow."),
    hardware,
)

gold_base = click.option(
    "--gold-base", type=click.IntRange(0, 1), default=0, help="What Pharaoh gold counts from. [0]"
)

translation_model = _together(
    click.option(
        "--reverse-model", metavar="NAME|DIR", help="A translation model for the other way."
    ),
    click.option(
        "--langs", metavar="SRC,TGT", help="The file's languages, for a translation model."
    ),
)

model_folder = _together(
    click.option("-o", "--output", required=True, metavar="DIR", help="The model folder to write."),
    click.option("--force", is_flag=True, help="Replace a model folder that is already there."),
)

training = _together(
    click.option(
        "--minutes",
        type=click.FloatRange(0, min_open=True),
        metavar="N",
        help="A budget for the whole command, which the schedule fits itself to.",
    ),
    click.option("--config", metavar="FILE", help="TOML that overrides any setting."),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="[32]"),
)
