"""`shiftalign compat awesome-align`"""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from shiftalign.cli.compat.common import aligned, ignored, own_options
from shiftalign.errors import ShiftalignError
from shiftalign.formats.outputs import open_output
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment

_OLD_NAMES = {
    "bert-base-multilingual-cased": "google-bert/bert-base-multilingual-cased",
    "xlm-roberta-base": "FacebookAI/xlm-roberta-base",
}


@click.command("awesome-align")
@click.option("--data_file", required=True, metavar="FILE", help="source ||| target")
@click.option("--output_file", required=True, metavar="FILE", help="For the links.")
@click.option("--output_prob_file", metavar="FILE", help="For each link's probability.")
@click.option("--output_word_file", metavar="FILE", help="For each link's words.")
@click.option("--model_name_or_path", metavar="NAME|DIR", help="[shiftalign's default]")
@click.option("--align_layer", type=int, metavar="N", help="[the model's best]")
@click.option("--no_cuda", is_flag=True, help="Use the CPU.")
@click.option("--config_name", hidden=True)
@click.option("--tokenizer_name", hidden=True)
@ignored("--extraction")
@ignored("--softmax_threshold")
@ignored("--batch_size")
@ignored("--num_workers")
@ignored("--seed")
@ignored("--cache_dir")
@own_options
def awesome_align(
    data_file: str,
    output_file: str,
    output_prob_file: str | None,
    output_word_file: str | None,
    model_name_or_path: str | None,
    align_layer: int | None,
    no_cuda: bool,
    **flags: Any,
) -> None:
    """Take awesome-align's flags, and write as it does. Those for its own method are ignored."""
    for name in "config_name", "tokenizer_name":
        if flags.pop(name) not in (None, model_name_or_path):
            raise ShiftalignError(
                f"--{name} must be that of --model_name_or_path. Save the two in one folder"
            )
    if model := model_name_or_path:
        if flags["model"]:
            raise ShiftalignError("give --model_name_or_path or --model, not both")
        flags["model"] = [model if Path(model).exists() else _OLD_NAMES.get(model, model)]
    flags["layer"] = align_layer
    if no_cuda:
        flags["device"] = "cpu"
    wanted: list[tuple[str | None, Callable[[Alignment], str]]] = [
        (output_file, str),
        (output_prob_file, lambda found: " ".join(f"{k.probability:.6f}" for k in found.links)),
        (output_word_file, _words),
    ]
    with ExitStack() as stack:
        taken, files = [], []
        for path, as_text in wanted:
            if path in taken:
                raise ShiftalignError(f"{path} is named for two outputs")
            if path is not None:
                files.append((stack.enter_context(open_output(path, [data_file], "text")), as_text))
                taken.append(path)
        for result in aligned(data_file, _parse, flags):
            for file, as_text in files:
                file.write(as_text(result) + "\n")


def _parse(line: str) -> Row:
    """awesome-align splits on every kind of space, so indices differ from those of `align`."""
    sides = line.split(" ||| ")
    if len(sides) != 2:
        return Row(error="a line needs exactly one '|||', with a space on each side")
    source, target = (" ".join(side.split()) for side in sides)
    return Row(source, target)


def _words(found: Alignment) -> str:
    return " ".join(f"{found.source[i]}<sep>{found.target[j]}" for i, j, _ in found.links)
