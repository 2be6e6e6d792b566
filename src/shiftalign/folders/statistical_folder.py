"""A model folder that holds a statistical aligner."""

import hashlib
import json
from pathlib import Path

from shiftalign.backbones.thot import StatisticalModel, ThotSchedule, WholeWords, blank
from shiftalign.folders.description import describe, reading
from shiftalign.folders.destination import writing

_DIRECTIONS = ("forward", "reverse")
_WORDS = "words.json"
_CORPUS_FILES = ("model.src", "model.trg", "model.srctrgc")


def load(folder: Path, schedule: ThotSchedule) -> tuple[StatisticalModel, tuple[str, str]]:
    """With its languages."""
    with reading(folder) as fields:
        # Thot would read a file that is cut short as a smaller table, and say nothing.
        if changed := fields["sha256"].items() ^ _digests(folder).items():
            raise ValueError(f"{min(changed)[0]} is missing or has changed")
        forward, reverse = models = [blank(schedule) for _ in _DIRECTIONS]
        for model, name in zip(models, _DIRECTIONS, strict=True):
            if not model.load(str(folder / name / "model")):
                raise ValueError(f"Thot cannot read {name}/")
        source, target = map(WholeWords, json.loads((folder / _WORDS).read_bytes()))
        first, second = map(str, fields["langs"])
        return StatisticalModel(schedule, (source, target), (forward, reverse)), (first, second)


def save(model: StatisticalModel, langs: tuple[str, str], folder: Path) -> None:
    with writing(folder) as new:
        for own, name in zip(model.directions, _DIRECTIONS, strict=True):
            (new / name).mkdir()
            if not own.print(str(new / name / "model")):
                raise OSError("Thot could not save its tables")
            for copy in _CORPUS_FILES:  # Only further training would need the corpus.
                (new / name / copy).write_bytes(b"")
        (new / _WORDS).write_text(json.dumps([list(side.numbers) for side in model.words]))
        describe(new, model.schedule.name, {"langs": langs, "sha256": _digests(new)})


def _digests(folder: Path) -> dict[str, str]:
    found = {}
    for path in sorted([folder / _WORDS, *folder.glob("*/model.*")]):
        with path.open("rb") as file:
            found[path.relative_to(folder).as_posix()] = hashlib.file_digest(
                file, "sha256"
            ).hexdigest()
    return found
