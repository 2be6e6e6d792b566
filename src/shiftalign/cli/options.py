"""Arguments and options that several commands share."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import display_name
from shiftalign.methods.settings import DECODERS, DEFAULT_MEMORY_GB, MERGES
from shiftalign.methods.table import METHODS
from shiftalign.text.segmenter import SEGMENTERS

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    """Combine decorators into one, as if they were written one above another."""

    def decorate(command: Any) -> Any:
        """Apply all the decorators to a command, the last one first."""
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


encoding = click.option(
    "--encoding",
    default="utf-8",
    metavar="NAME[,NAME]",
    help="The input's encoding, or one for each of two files. [utf-8]",
)

output = click.option("-o", "--output", default="-", metavar="OUT", help="[standard output]")


def output_or_jsonl(usual: str, help_text: str) -> Decorator:
    """Return the options -o and --format, whose choices are the `usual` format and jsonl."""
    formats = click.Choice([usual, "jsonl"])
    return together(output, click.option("--format", "format_name", type=formats, help=help_text))


heads = click.option(
    "--heads",
    metavar="LIST",
    help="Attention heads to read in place of a layer, each as LAYER.HEAD, such as 2.8,3.7.",
)

line_buffered = click.option(
    "--line-buffered", is_flag=True, help="Answer each line before reading the next."
)

columns = click.option(
    "--columns",
    metavar="SRC,TGT",
    help="A table's two columns, by heading or by number from 1; or one in each of two files. "
    "[worked out]",
)


def _exists(path: str) -> bool:
    """Return True for standard input, or for a path at which there is a file."""
    return path == "-" or os.access(path, os.F_OK)


def _check_second_file(context: click.Context, _: click.Parameter, path: str | None) -> str | None:
    """Return the path of TARGET, but raise if it does not exist, as when -o was forgotten."""
    has_output = any("-o" in parameter.opts for parameter in context.command.params)
    first_path = context.params.get("input_path", "")
    if path and has_output and _exists(first_path) and not _exists(path):
        raise ShiftalignError(
            f"cannot read {path}: the second file does not exist. It is for the translations of "
            f"{display_name(first_path)}. To name the output, give -o {path}"
        )
    return path


bitext = together(
    click.argument("input_path", metavar="INPUT"),
    click.argument("target_path", metavar="[TARGET]", required=False, callback=_check_second_file),
    encoding,
    columns,
)

hardware = together(
    click.option("--device", metavar="NAME", help="cpu, cuda, cuda:1, mps. [a GPU if present]"),
    click.option("--threads", type=int, metavar="N", help="[one for each core]"),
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
        "--reverse-model", metavar="NAME|DIR", help="A translation model for the other direction."
    ),
    click.option("--langs", metavar="SRC,TGT", help="The input's languages, source first."),
)

model_folder = together(
    click.option("-o", "--output", required=True, metavar="DIR", help="The model folder to write."),
    click.option(
        "--force",
        is_flag=True,
        help="Replace a model folder, or an unfinished run of other settings.",
    ),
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
        "--seed",
        type=click.IntRange(0, 2**32 - 1),
        metavar="N",
        help="The random seed. [32; 0 for tune --gold]",
    ),
)
resume = click.option(
    "--resume",
    is_flag=True,
    help="Fail, and do not start again, if the unfinished output is of other input or settings.",
)
raw = click.option("--raw", is_flag=True, help="The text is not tokenised: find its words.")
teach = click.option(
    "--teach", type=int, metavar="N", help="Adapt counts to N pairs that the default model labels."
)
memory = click.option(
    "--memory",
    type=float,
    metavar="GB",
    help=f"The memory in which counts learns, from a sample if need be. [{DEFAULT_MEMORY_GB}]",
)
ray = together(
    click.option(
        "--ray", "address", metavar="ADDRESS", help="Run on Ray: local, auto or HOST:PORT."
    ),
    click.option(
        "--workers",
        type=click.IntRange(1, 10_000),
        metavar="N",
        help="How many Ray workers to start. [one for each GPU, or else each core]",
    ),
)

# Each key names the argument of `Aligner` that its option sets, or else a group of such options.
_ALIGNER_OPTIONS: dict[str, Decorator] = {
    "model": click.option(
        "--model",
        multiple=True,
        metavar="NAME|DIR",
        help="An encoder or a translation model, from the hub or a folder. Give two kinds to fuse "
        "them. 'accurate' is a larger default. [sentence-transformers/LaBSE]",
    ),
    "translation_model": translation_model,
    "method": click.option(
        "--method",
        type=click.Choice(list(METHODS)),
        metavar="NAME",
        help=f"{', '.join(METHODS)}. [the model's best]",
    ),
    "layer": click.option(
        "--layer",
        metavar="N[,N]|all|auto",
        help="A layer, from 1; forward,reverse; the mean of all; or the two that agree best.",
    ),
    "heads": heads,
    "decoder": click.option(
        "--decoder",
        type=click.Choice(DECODERS),
        help="What turns scores into links. [the model's best]",
    ),
    "symmetrize": click.option(
        "--symmetrize",
        type=click.Choice(MERGES),
        metavar="RULE",
        help=f"How argmax merges the two directions: {', '.join(MERGES)}. [grow-diag-strict]",
    ),
    "threshold": click.option(
        "--threshold",
        type=float,
        metavar="P",
        help="Keep links above this probability; higher is more precise. [0.5; 0 for argmax]",
    ),
    "gloss": click.option(
        "--gloss",
        is_flag=True,
        help="Link every word to whatever carries its meaning, as a reading aid needs.",
    ),
    "final_punctuation": click.option(
        "--final-punctuation/--no-final-punctuation",
        default=True,
        help="In attention methods, link final punctuation only to final punctuation. [on]",
    ),
    "samples": click.option(
        "--samples", type=int, metavar="N", help="How many noisy copies SmoothGrad averages. [30]"
    ),
    "fast": click.option(
        "--fast", is_flag=True, help="Run a smaller default model, or counts without its head."
    ),
    "learning": together(teach, memory),
    "segmenter": click.option(
        "--segmenter",
        type=click.Choice(SEGMENTERS),
        default="icu",
        help="What finds the words of raw text; jieba is for Chinese, sudachi for Japanese. [icu]",
    ),
    "engine": engine,
}
_USUAL_OPTIONS = (
    "model",
    "translation_model",
    "method",
    "threshold",
    "fast",
    "segmenter",
    "engine",
)

METHOD_DETAILS = ("layer", "heads", "decoder", "symmetrize", "final_punctuation")
"""These options change how a method works inside. They are for commands that give links."""


def with_aligner(*extra: str, can_read_links: bool = False) -> Decorator:
    """Give a command the options that choose a model, and pass it an `aligner` in their place.

    The aligner is lazy, so it loads nothing until the command needs links. This must be the
    decorator nearest to the command's function.

    Args:
        extra: Keys of `_ALIGNER_OPTIONS` to offer beside the usual ones, such as "gloss".
        can_read_links: Whether the command has --links, which makes a model optional. It then also
            gets `langs` and `segmenter`, and its aligner is None if --links comes with no --model.
    """
    offered = {*_USUAL_OPTIONS, *extra}
    assert set(extra) <= _ALIGNER_OPTIONS.keys()
    add_options = together(*(option for key, option in _ALIGNER_OPTIONS.items() if key in offered))
    # Click tells the options' names only once they belong to a command.
    empty_command = click.command("empty")(add_options(lambda: None))
    argument_names = [str(parameter.name) for parameter in empty_command.params]

    def decorate(command: Callable[..., None]) -> Any:
        """Wrap a command's function, and add the options to the wrapper."""

        @wraps(command)
        def call_with_aligner(**flags: Any) -> None:
            """Make an aligner from its flags, and call the command with it and the other flags."""
            arguments = {name: flags.pop(name) for name in argument_names}
            models = list(arguments.pop("model", ()))
            if can_read_links:
                flags |= {"langs": arguments["langs"], "segmenter": arguments["segmenter"]}
            aligner = None
            if models or not (can_read_links and flags["links"]):
                from shiftalign.aligner import Aligner  # It imports NumPy, which takes a while.

                aligner = Aligner(models, **arguments, lazy=True)
            command(aligner=aligner, **flags)

        return add_options(call_with_aligner)

    return decorate
