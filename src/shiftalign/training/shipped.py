"""The recipe for the heads that ship in the package: python -m shiftalign.training.shipped GOLD"""

import random
from collections.abc import Iterator, Mapping, Sequence, Sized
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

import click
import torch

from shiftalign.engines.engine import Engine
from shiftalign.engines.ops import Weights
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.links import LinkFile
from shiftalign.methods.similarity import Similarity
from shiftalign.models import head_folder
from shiftalign.models.backbone import Backbone
from shiftalign.models.spec import Reading
from shiftalign.setup.similarity import DEFAULT_ENCODER, SHIPPED_HEADS, vector_layer
from shiftalign.training import link_head
from shiftalign.training.examples import Example, encode
from shiftalign.training.spoiling import reordered, spoiled

HEADS = {
    "default": (Reading((5, 6), sharpness=34.0, centred=False), link_head.Design()),
    "fast": (Reading((2,), sharpness=34.0, centred=False), link_head.Design(width=24, n_blocks=2)),
}
N_EPOCHS = 8
_LEARNING_RATE = 4e-3
_SHARES = (1, 0.15, 0.25)  # Of each part of a `GoldSet`.
# Gold that the head has not seen follows its conventions less surely than the gold that it has.
_TEMPERATURE = 1.25


class GoldSet(NamedTuple):
    real: list[Example]
    spoiled: list[Example]
    reordered: list[Example]


def encode_sets(gold: Path, name: str, backbone: Backbone) -> dict[str, GoldSet]:
    """Every NAME.txt in a folder, with its NAME.gold."""
    reading = HEADS[name][0]
    method, sets = Similarity(backbone, reading, vector_layer(reading)), {}
    for path in sorted(gold.glob("*.txt")):
        real = read_gold(Bitext(str(path)), LinkFile(str(path.with_suffix(".gold"))))
        n = _n_draws(real)
        parts = real, spoiled(real, n, random.Random(0)), reordered(real, n // 2, random.Random(0))
        sets[path.stem] = GoldSet(*(encode(part, method, backbone.engine) for part in parts))
    return sets


def train(
    sets: Mapping[str, GoldSet], design: link_head.Design, n_epochs: int = N_EPOCHS
) -> Weights:
    rng = random.Random(0)
    draws = [
        (_endless(examples, rng), round(share * _n_draws(gold_set.real)))
        for gold_set in sets.values()
        for examples, share in zip(gold_set, _SHARES, strict=True)
    ]
    epochs = [[e for source, n in draws for e in islice(source, n)] for _ in range(n_epochs)]
    start = link_head.initial_weights(epochs[0][0].features, design)
    weights = dict(link_head.fit(start, epochs, learning_rate=_LEARNING_RATE))
    for name in ("logit.weight", "logit.bias"):
        weights[name] = weights[name] / _TEMPERATURE
    return weights


def _n_draws(gold_set: Sized) -> int:
    """For one pass. By the root of the size, so that large sets do not set all conventions."""
    return round(13 * len(gold_set) ** 0.5)


def _endless(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    return chain.from_iterable(rng.sample(examples, len(examples)) for _ in count())


@click.command()
@click.argument("gold", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", type=click.Choice(HEADS))
def main(gold: Path, only: str | None) -> None:
    """Rebuild the shipped heads, in place, from a folder of training gold."""
    backbone = Backbone.load(DEFAULT_ENCODER, Engine.choose("cpu", False, None))
    torch.set_num_threads(1)  # So that the weights do not depend on the number of cores.
    for name in [only] if only else HEADS:
        sets = encode_sets(gold, name, backbone)
        if not sets:
            raise click.ClickException(f"{gold} has no NAME.txt files")
        (reading, design), fingerprint = HEADS[name], backbone.spec.fingerprint
        weights = train(sets, design)
        head = head_folder.LinkHead(
            DEFAULT_ENCODER, fingerprint, reading, vector_layer(reading), weights
        )
        head_folder.save(head, SHIPPED_HEADS / name)
        click.echo(f"{name}: {sum(len(s.real) for s in sets.values())} pairs of {', '.join(sets)}")


if __name__ == "__main__":
    main()
