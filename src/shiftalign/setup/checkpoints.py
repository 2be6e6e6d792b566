"""Load the translation models that a run of `train` kept on its way."""

from collections.abc import Iterator
from pathlib import Path

from shiftalign.engines.engine import Engine
from shiftalign.errors import ShiftalignError
from shiftalign.models import aet_folder, folder
from shiftalign.models.directed import DirectedModel
from shiftalign.setup.directions import find_translators, is_swapped
from shiftalign.setup.loading import load_model


def checkpoints(
    model: str, langs: tuple[str, str] | None, engine: Engine
) -> Iterator[tuple[int, DirectedModel, tuple[str, str]]]:
    """Each direction of each, with its update and the languages that it reads and writes."""
    paths = [
        k for k in Path(model).glob("checkpoints/*/*") if k.parent.name.isdecimal() and k.is_dir()
    ]
    if not paths or not folder.is_model_folder(model):
        raise ShiftalignError(
            f"{model} is no folder with checkpoints. 'train' keeps them if its --config has "
            "keep = true under [checkpoints]"
        )
    own = aet_folder.load(Path(model)).langs
    own = own[::-1] if is_swapped(own, model, langs) else own
    for path in sorted(paths, key=lambda path: (int(path.parent.name), path.name)):
        for translator in find_translators(load_model(str(path), engine).backbone, None, own):
            yield int(path.parent.name), translator, own[::-1] if translator.reverse else own
