"""Train the accurate model on gold. Prune each smaller one from the last, and distil into it."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice

from shiftalign.backbones.backbone import Backbone
from shiftalign.folders.head_folder import LinkHead, SimilarityConfig
from shiftalign.formats.aligned import Labelled
from shiftalign.methods.similarity import SimilarityScorer
from shiftalign.text.words import Pair
from shiftalign.training.config import RunConfig
from shiftalign.training.link_head.adapter_task import AdapterTask, first_adapters, small_batches
from shiftalign.training.link_head.examples import Labels, encode, labels_of, model_labels
from shiftalign.training.link_head.task import HeadTask, fit_head
from shiftalign.training.link_head.weights import HeadConfig, initial_weights, vector_layer
from shiftalign.training.loop.listed import fit_on_batches
from shiftalign.training.loop.run import Run
from shiftalign.training.shipped.gold import rounds
from shiftalign.training.shipped.pruning import pruned, with_lower_layers


@dataclass(frozen=True)
class Design:
    """A model's size, and how much it trains."""

    layers: tuple[int, ...]
    n_blocks: int
    n_rounds: int
    """Of gold."""
    n_model_labelled: float = 0
    """For each pair of gold."""
    widths: Sequence[tuple[int, int]] = ()
    """For each step of pruning: a layer's attention heads, and its neurons on average."""

    @property
    def config(self) -> SimilarityConfig:
        return SimilarityConfig(self.layers, sharpness=34.0, centred=False)


DESIGNS = {
    "accurate": Design((7, 8), 3, 4),
    "default": Design((5, 6), 3, 4, 1, [(10, 2432), (9, 1664)]),
    "fast": Design((3,), 2, 5, 2, [(7, 1408), (6, 1088)]),
}
TEACHER = "accurate"

_HEAD_RATE, _RATE, _PACE = 4e-3, 2e-3, 0.5
_HEAD_PASSES = 4
_SETTLING, _MEASURING = 0.25, 0.2  # Of a round, before each step of pruning.
# Gold that a model has not seen follows its conventions less surely than the gold that it has.
_TEMPERATURE = 1.25

GoldSets = Mapping[str, Sequence[Labelled]]


def train_teacher(run: Run[RunConfig], encoder: Backbone, sets: GoldSets) -> LinkHead:
    """Its head first learns alone, which costs a tenth as much."""
    design, seed, rng = DESIGNS[TEACHER], run.config.seed, random.Random(run.config.seed)
    head = LinkHead.for_encoder(encoder, design.config, vector_layer(design.config), {})
    scorer, gold = SimilarityScorer(encoder, head.config, head.vector_layer), rounds(sets, rng)
    examples = encode(next(gold), scorer, encoder.engine)
    head_config = HeadConfig(n_blocks=design.n_blocks, mirrored=True)
    start = initial_weights(examples[0].features, head_config, seed)
    task = HeadTask("head", "Training the head", start, (), encoder.engine.device)
    weights = fit_head(run, task, [examples] * _HEAD_PASSES, _HEAD_RATE)
    head = replace(head, weights=weights, adapters=first_adapters(encoder, design.layers[-1], seed))
    passes = [labels_of(drawn, scorer) for drawn in islice(gold, design.n_rounds)]
    return _tempered(_trained(run, "adapters", encoder, head, passes, rng), _TEMPERATURE)


def teach(encoder: Backbone, teacher: LinkHead, pairs: Sequence[Pair]) -> list[Labels]:
    return model_labels(encoder, _tempered(teacher, 1 / _TEMPERATURE), pairs)


def train_student(
    run: Run[RunConfig],
    encoder: Backbone,
    design: Design,
    parent: LinkHead,
    sets: GoldSets,
    taught: Sequence[Labels],
) -> LinkHead:
    """`parent` is the next larger model. `taught` are pairs that the teacher has labelled."""
    rng = random.Random(run.config.seed)
    head = with_lower_layers(_tempered(parent, 1 / _TEMPERATURE), design.config, design.n_blocks)
    scorer = SimilarityScorer(encoder, head.config)
    unseen = cycle(rng.sample(taught, len(taught)))

    def mixed(drawn: Sequence[Labelled]) -> list[Labels]:
        n_taught = round(design.n_model_labelled * len(drawn))
        return [*labels_of(drawn, scorer), *islice(unseen, n_taught)]

    passes: Iterator[list[Labels]] = map(mixed, rounds(sets, rng))
    for step, (n_heads, n_neurons) in enumerate(design.widths, 1):
        drawn = next(passes)
        settling, measuring = (
            rng.sample(drawn, round(share * len(drawn) / (1 + design.n_model_labelled)))
            for share in (_SETTLING, _MEASURING)
        )
        head = _trained(run, f"pruning-{step}", encoder, head, [settling], rng)
        batches = small_batches(measuring, rng)
        head = pruned(encoder, head, batches, n_heads, n_neurons * max(design.layers))
    head = _trained(run, "adapters", encoder, head, list(islice(passes, design.n_rounds)), rng)
    return _tempered(head, _TEMPERATURE)


def _trained(
    run: Run[RunConfig],
    name: str,
    encoder: Backbone,
    head: LinkHead,
    passes: Sequence[Sequence[Labels]],
    rng: random.Random,
) -> LinkHead:
    task = AdapterTask(name, f"Training ({name})", encoder, head, _PACE)
    batches = list(chain.from_iterable(small_batches(own, rng) for own in passes))
    fit_on_batches(run, task, batches, _RATE, 1, shares_batches=True)
    return task.result()


def _tempered(head: LinkHead, temperature: float) -> LinkHead:
    last = {name: x / temperature for name, x in head.weights.items() if name.startswith("logit.")}
    return replace(head, weights={**head.weights, **last})
