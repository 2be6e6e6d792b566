"""The recipe for the heads that ship in the package: python -m shiftalign.training.shipped GOLD"""

import random
from collections.abc import Iterator, Mapping, Sequence, Sized
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

import click

from shiftalign.backbones.backbone import Backbone
from shiftalign.folders import head_folder
from shiftalign.folders.head_folder import LinkHead, SimilarityConfig
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.methods.models import DEFAULT_ENCODER
from shiftalign.methods.similarity import SHIPPED_HEADS, SimilarityScorer
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Weights
from shiftalign.training.config import RunConfig
from shiftalign.training.link_head.augmentation import corrupted, reordered
from shiftalign.training.link_head.examples import Example, encode, gold_digest
from shiftalign.training.link_head.task import HeadTask, fit_head
from shiftalign.training.link_head.weights import HeadConfig, initial_weights, vector_layer
from shiftalign.training.loop.run import Run, running
from shiftalign.training.request import RunRequest

HEADS = {
    "default": (SimilarityConfig((5, 6), sharpness=34.0, centred=False), HeadConfig()),
    "fast": (
        SimilarityConfig((2,), sharpness=34.0, centred=False),
        HeadConfig(width=24, n_blocks=2),
    ),
}
N_EPOCHS = 8
_LEARNING_RATE = 4e-3
_SHARES = (1, 0.15, 0.25)  # Of each part of a `GoldSet`.
# Gold that the head has not seen follows its conventions less surely than the gold that it has.
_TEMPERATURE = 1.25


class GoldSet(NamedTuple):
    """One language pair's examples, and those that are made from them."""

    real: list[Example]
    corrupted: list[Example]
    reordered: list[Example]


def encode_sets(gold: Path, name: str, backbone: Backbone) -> dict[str, GoldSet]:
    """Every NAME.txt in a folder, with its NAME.gold."""
    similarity_config = HEADS[name][0]
    scorer = SimilarityScorer(backbone, similarity_config, vector_layer(similarity_config))
    sets = {}
    for path in sorted(gold.glob("*.txt")):
        real = read_gold(Bitext(str(path)), LinkFile(str(path.with_suffix(".gold"))))
        n = _n_draws(real)
        parts = (
            real,
            corrupted(real, n, random.Random(0)),
            reordered(real, n // 2, random.Random(0)),
        )
        sets[path.stem] = GoldSet(*(encode(part, scorer, backbone.engine) for part in parts))
    return sets


def train(
    run: Run[RunConfig], sets: Mapping[str, GoldSet], config: HeadConfig, n_epochs: int = N_EPOCHS
) -> Weights:
    rng = random.Random(run.config.seed)
    draws = [
        (_endless(examples, rng), round(share * _n_draws(gold_set.real)))
        for gold_set in sets.values()
        for examples, share in zip(gold_set, _SHARES, strict=True)
    ]
    epochs = [[e for source, n in draws for e in islice(source, n)] for _ in range(n_epochs)]
    start = initial_weights(epochs[0][0].features, config, run.config.seed)
    task = HeadTask("head", "Training", start, (), run.processes.engine.device)
    weights = dict(fit_head(run, task, epochs, _LEARNING_RATE))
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
@click.option("-o", "--output", type=Path, default=SHIPPED_HEADS, help="[in the package]")
def main(gold: Path, only: str | None, output: Path) -> None:
    """Rebuild the shipped heads from a folder of training gold."""
    encoder = Backbone.load(DEFAULT_ENCODER, Engine.choose("cpu", False, None))
    output.mkdir(parents=True, exist_ok=True)
    for name in [only] if only else HEADS:
        sets = encode_sets(gold, name, encoder)
        if not sets:
            raise click.ClickException(f"{gold} has no NAME.txt files")
        real = [(example.pair, example.gold) for own in sets.values() for example in own.real]
        similarity, config = HEADS[name]
        # One thread, so that the weights do not depend on the number of cores.
        request = RunRequest(output=output / name, engine=Engine(threads=1), force=True)
        with running(request, RunConfig(), {"gold": gold_digest(real)}, is_short=True) as run:
            weights = train(run, sets, config)
            head = LinkHead.for_encoder(encoder, similarity, vector_layer(similarity), weights)
            head_folder.write(head, run.workspace.model)
        click.echo(f"{name}: {len(real)} pairs of {', '.join(sets)}")


if __name__ == "__main__":
    main()
