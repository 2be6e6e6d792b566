"""The recipes' step that writes the shipped tagger."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from recipes.encoders import work_folder
from recipes.provenance import write_provenance
from recipes.regression import load_fitting_model
from recipes.tagger.collection import make_examples
from recipes.tagger.training import train
from shiftalign.checks.tagger.inputs import FEATURE_NAMES, LAYERS, PrincipalComponents
from shiftalign.checks.tagger.network import RELATION_NAMES
from shiftalign.checks.tagger.tagger import WEIGHTS_FILE, plain_encoder
from shiftalign.runtime.ops import Weights

# On the development sets, five epochs did worse than two, and one network worse than two.
_N_EPOCHS, _SEEDS = 2, (1, 2)


def build(data: Path, output: Path, *, share: Path, small: bool = False) -> None:
    """Make the training examples, train the tagger, and write it into the folder `output`.

    Args:
        data: The folder of public data.
        output: The folder of weights. The tagger reads the encoder of its default model.
        share: Where Debian's packages put their files, which is usually /usr/share.
        small: Whether to train briefly on a few examples and the lowest layers, for a test.
    """
    backbone = load_fitting_model("encoder", output).aligner.pipeline.encoder
    assert backbone is not None
    encoder = plain_encoder(backbone, range(len(LAYERS)) if small else LAYERS)
    shard_folder = work_folder(output) / "tagger"
    examples, projection = make_examples(data, share, encoder, shard_folder, small=small)
    members = [train(examples, _N_EPOCHS, seed) for seed in _SEEDS]
    save(members, projection, output)


def save(members: Sequence[Weights], projection: PrincipalComponents, output: Path) -> None:
    """Write the networks' weights and the projection, with a record of what they read."""
    path = output / WEIGHTS_FILE
    path.parent.mkdir(exist_ok=True)
    arrays = {"projection.weight": projection.matrix, "projection.bias": projection.bias}
    for number, weights in enumerate(members, 1):
        arrays |= {f"member{number}/{name}": array for name, array in weights.items()}
    halved = {name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()}
    path.write_bytes(safetensors.numpy.save(halved))
    features = {"features": FEATURE_NAMES, "relations": RELATION_NAMES}
    write_provenance(path.with_name("provenance.json"), [path], "encoder", output, features)
