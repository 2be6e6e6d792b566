"""python -m shiftalign.training.shipped GOLD VERSES SHARE"""

import random
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import click

from shiftalign.backbones.backbone import Backbone, whole_digest
from shiftalign.folders import head_folder
from shiftalign.methods.models import DEFAULT_ENCODER, SHIPPED_HEADS
from shiftalign.runtime.engine import Engine
from shiftalign.text.words import Pair
from shiftalign.training.config import RunConfig
from shiftalign.training.link_head.examples import Labels, gold_digest
from shiftalign.training.loop.run import running
from shiftalign.training.request import RunRequest
from shiftalign.training.shipped import gold, recipe, texts

_PAIRS_A_LANGUAGE = 140  # From each work.
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def unlabelled_pairs(verses: Path, share: Path) -> list[Pair]:
    works = [texts.verses(verses), *(read(share / path) for path, read in texts.MANUALS.items())]
    rng = random.Random(0)
    return [pair for k in works for pair in texts.drawn_pairs(list(k), _PAIRS_A_LANGUAGE, rng)]


@click.command()
@click.argument("gold_folder", metavar="GOLD", type=_FOLDER)
@click.argument("verses", type=_FOLDER)
@click.argument("share", type=_FOLDER)
@click.option("--only", type=click.Choice(recipe.DESIGNS), multiple=True)
@click.option("-o", "--output", type=Path, default=SHIPPED_HEADS, help="[in the package]")
def main(gold_folder: Path, verses: Path, share: Path, only: Sequence[str], output: Path) -> None:
    """Rebuild the shipped models. Each reads the larger ones from the output folder."""
    if not (sets := gold.read_sets(gold_folder)):
        raise click.ClickException(f"{gold_folder} has no NAME.txt files")
    if missing := [share / path for path in texts.MANUALS if not (share / path).is_dir()]:
        raise click.ClickException(f"{missing[0]} is missing")
    encoder = Backbone.load(DEFAULT_ENCODER, Engine.choose(None, False, None))
    output.mkdir(parents=True, exist_ok=True)

    @cache
    def taught() -> list[Labels]:
        teacher = head_folder.load(output / recipe.TEACHER)
        return recipe.teach(encoder, teacher, unlabelled_pairs(verses, share))

    names = list(recipe.DESIGNS)
    for name, larger in zip(names, [None, *names], strict=False):
        if only and name not in only:
            continue
        parent = head_folder.load(output / larger) if larger else None
        identity = {
            "gold": gold_digest(pair for real in sets.values() for pair in real),
            "parent": parent and whole_digest([], [parent.weights]),
        }
        request = RunRequest(output=output / name, engine=encoder.engine, force=True)
        with running(request, RunConfig(), identity, is_short=True) as run:
            if parent:
                design = recipe.DESIGNS[name]
                head = recipe.train_student(run, encoder, design, parent, sets, taught())
            else:
                head = recipe.train_teacher(run, encoder, sets)
            head_folder.write(head, run.workspace.model)
        click.echo(f"{name}: {sum(map(len, sets.values()))} pairs of {', '.join(sets)}")


if __name__ == "__main__":
    main()
