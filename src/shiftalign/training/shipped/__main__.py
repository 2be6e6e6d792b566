"""python -m shiftalign.training.shipped GOLD VERSES SHARE WORK"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click

from shiftalign.backbones.backbone import Backbone
from shiftalign.folders import head_folder
from shiftalign.folders.head_folder import LinkHead
from shiftalign.methods.models import DEFAULT_ENCODER
from shiftalign.runtime.engine import Engine
from shiftalign.text.words import Pair
from shiftalign.training.config import RunConfig
from shiftalign.training.link_head.examples import Labels, gold_digest
from shiftalign.training.loop.run import Run, running
from shiftalign.training.request import RunRequest
from shiftalign.training.shipped import gold, recipe, texts

_DRAFT_PAIRS, _FINISHING_PAIRS = 140, 50  # For each language of each work.
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def unlabelled_pairs(verses: Path, share: Path, n_each: int, seed: int) -> list[Pair]:
    works = [texts.verses(verses), *(read(share / path) for path, read in texts.MANUALS.items())]
    rng = random.Random(seed)
    return [pair for work in works for pair in texts.drawn_pairs(list(work), n_each, rng)]


@dataclass(frozen=True)
class Workshop:
    """Trains each model the first time that it is asked for, and keeps it in a folder."""

    encoder: Backbone
    sets: recipe.GoldSets
    verses: Path
    share: Path
    folder: Path

    def draft(self, name: str) -> LinkHead:
        def train(run: Run[RunConfig]) -> LinkHead:
            if name == recipe.TEACHER:
                return recipe.train_teacher(run, self.encoder, self.sets)
            names = list(recipe.DESIGNS)
            parent, design = self.draft(names[names.index(name) - 1]), recipe.DESIGNS[name]
            taught = self._taught_by_draft
            return recipe.train_student(run, self.encoder, design, parent, self.sets, taught)

        return self._kept(f"{name}-draft", train)

    def finished(self, name: str) -> LinkHead:
        def train(run: Run[RunConfig]) -> LinkHead:
            if name == recipe.TEACHER:
                return recipe.finish(run, self.encoder, self.draft(name), self.sets, [])
            taught = self._taught_by_finished
            student = recipe.finish(run, self.encoder, self.draft(name), self.sets, taught)
            return recipe.practise_short(run, self.encoder, student, taught)

        return self._kept(name, train)

    @cached_property
    def _taught_by_draft(self) -> list[Labels]:
        pairs = unlabelled_pairs(self.verses, self.share, _DRAFT_PAIRS, seed=0)
        return recipe.teach(self.encoder, self.draft(recipe.TEACHER), pairs)

    @cached_property
    def _taught_by_finished(self) -> list[Labels]:
        pairs = unlabelled_pairs(self.verses, self.share, _FINISHING_PAIRS, seed=1)
        pairs += texts.everyday_pairs(gold.MODEL_LABELLED / "everyday.tsv")
        return recipe.teach(self.encoder, self.finished(recipe.TEACHER), pairs)

    def _kept(self, name: str, train: Callable[[Run[RunConfig]], LinkHead]) -> LinkHead:
        if not (path := self.folder / name).exists():
            identity = {"gold": gold_digest(pair for real in self.sets.values() for pair in real)}
            request = RunRequest(output=path, engine=self.encoder.engine)
            with running(request, RunConfig(), identity, is_short=True) as run:
                head_folder.write(train(run), run.workspace.model)
        return head_folder.load(path)


@click.command()
@click.argument("gold_folder", metavar="GOLD", type=_FOLDER)
@click.argument("verses", type=_FOLDER)
@click.argument("share", type=_FOLDER)
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
def main(gold_folder: Path, verses: Path, share: Path, work: Path) -> None:
    """Build the shipped models in WORK. Those that are already there are not trained again."""
    if not (sets := gold.read_sets(gold_folder)):
        raise click.ClickException(f"{gold_folder} has no NAME.txt files")
    if missing := [share / path for path in texts.MANUALS if not (share / path).is_dir()]:
        raise click.ClickException(f"{missing[0]} is missing")
    encoder = Backbone.load(DEFAULT_ENCODER, Engine.choose(None, False, None))
    work.mkdir(parents=True, exist_ok=True)
    workshop = Workshop(encoder, sets, verses, share, work)
    for build in workshop.draft, workshop.finished:
        for name in recipe.DESIGNS:
            build(name)
    click.echo(f"{work} has {', '.join(recipe.DESIGNS)}")


if __name__ == "__main__":
    main()
