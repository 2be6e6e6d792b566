"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

Decorator = Callable[[Any], Any]


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda wrapped, add: add(wrapped), decorators[::-1], command)


bitext = _together(
    click.argument("input_path", metavar="INPUT"),
    click.argument("target_path", metavar="[TARGET]", required=False),
    click.option("--encoding", default="utf-8", metavar="NAME", help="Of the text. [utf-8]"),
)

engine = _together(
    click.option("--device", metavar="NAME", help="cpu, cuda, cuda:1, mps. [a GPU if present]"),
    click.option("--float32", is_flag=True, help="No int8 or half precision. Twice as slow."),
    click.option("--threads", type=int, metavar="N", help="[one a core]"),
)

gold_base = click.option(
    "--gold-base", type=click.IntRange(0, 1), default=0, help="What Pharaoh gold counts from. [0]"
)
