"""Train the accurate model on gold. Prune each smaller one from the last, and distil into it.

That gives drafts. Each then gets a finishing pass.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice
from typing import TypeVar

import numpy as np

from shiftalign.backbones.backbone import Backbone
from shiftalign.folders.head_folder import LinkHead, SimilarityConfig
from shiftalign.formats.aligned import Labelled
from shiftalign.links.aer import Gold
from shiftalign.methods.similarity import SimilarityScorer
from shiftalign.text.words import Pair
from shiftalign.training.config import RunConfig
from shiftalign.training.link_head.adapter_task import AdapterTask, first_adapters, small_batches
from shiftalign.training.link_head.augmentation import flipped, phrases, repetitive
from shiftalign.training.link_head.examples import Labels, encode, labels_of, model_labels
from shiftalign.training.link_head.task import HeadTask, fit_head
from shiftalign.training.link_head.weights import (
    UNSEEN_TEMPERATURE,
    HeadConfig,
    initial_weights,
    tempered,
    vector_layer,
)
from shiftalign.training.link_head.wrong_words import (
    WrongWord,
    near_misses,
    stray_words,
    wrong_words,
)
from shiftalign.training.loop.listed import fit_on_batches
from shiftalign.training.loop.run import Run
from shiftalign.training.shipped.gold import MODEL_LABELLED, read_sets, rounds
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
_HEAD_PASSES, _WRITTEN_REPEATS = 4, 3
_SHORT_WORDS = 8
_SETTLING, _MEASURING = 0.25, 0.2  # Of a round, before each step of pruning.

Item = TypeVar("Item")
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
    return tempered(_trained(run, "adapters", encoder, head, passes, rng), UNSEEN_TEMPERATURE)


def teach(encoder: Backbone, teacher: LinkHead, pairs: Sequence[Pair]) -> list[Labels]:
    return model_labels(encoder, tempered(teacher, 1 / UNSEEN_TEMPERATURE), pairs)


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
    head = with_lower_layers(
        tempered(parent, 1 / UNSEEN_TEMPERATURE), design.config, design.n_blocks
    )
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
    return tempered(head, UNSEEN_TEMPERATURE)


def finish(
    run: Run[RunConfig],
    encoder: Backbone,
    draft: LinkHead,
    sets: GoldSets,
    taught: Sequence[Labels],
) -> LinkHead:
    """A draft leans on what whole, faithful sentences allow. This pass is rich in all else."""
    rng, scorer = random.Random(run.config.seed + 1), SimilarityScorer(encoder, draft.config)
    drawn = next(rounds(sets, rng))
    n = len(drawn)
    written = list(chain.from_iterable(read_sets(MODEL_LABELLED).values()))
    real = [item for own in (*sets.values(), written) for item in own if all(item[0])]
    real += map(_as_gold, taught)
    parts = list(phrases(real, rng))
    plain = [
        *rng.sample(drawn, n // 2),
        *repetitive(real, n // 12, rng),
        *_some(parts, n // 2, rng),
    ]
    labelled = [*labels_of(plain, scorer), *labels_of(written, scorer) * _WRITTEN_REPEATS, *taught]
    labelled += _mistranslated([*real, *parts], n // 2, scorer, rng)
    head = tempered(draft, 1 / UNSEEN_TEMPERATURE)
    head = _trained(run, "finishing", encoder, head, [labelled], rng, _RATE / 2)
    head = head.having_learned(pair for own in sets.values() for pair, _ in own)
    return tempered(head, UNSEEN_TEMPERATURE)


def practise_short(
    run: Run[RunConfig], encoder: Backbone, student: LinkHead, taught: Sequence[Labels]
) -> LinkHead:
    """A pruned model misreads more words, and a short sentence has little else to go by.

    So a student's last few updates are on those.
    """
    rng, scorer = random.Random(run.config.seed + 2), SimilarityScorer(encoder, student.config)
    real = list(map(_as_gold, taught))
    real += list(phrases(real, rng))
    short = [labels for labels in taught if len(labels.pair.source) <= _SHORT_WORDS]
    labelled = [*short, *_some(taught, len(short) // 2, rng)]
    labelled += _mistranslated([k for k in real if _is_short(k)], 2 * len(short), scorer, rng)
    head = tempered(student, 1 / UNSEEN_TEMPERATURE)
    head = _trained(run, "short", encoder, head, [labelled], rng, _RATE / 8)
    return tempered(head, UNSEEN_TEMPERATURE)


def _is_short(item: Labelled) -> bool:
    return len(item[0].source) <= _SHORT_WORDS


def _mistranslated(
    real: Sequence[Labelled], n: int, scorer: SimilarityScorer, rng: random.Random
) -> list[Labels]:
    """With weak links for the wrong words. Up to half of `n` are short, and half long."""
    wrong: list[WrongWord] = []
    for is_short in True, False:
        own = [item for item in real if _is_short(item) == is_short]
        own += list(map(flipped, own))
        wrong += [*wrong_words(own, n // 6, rng), *stray_words(own, n // 6, rng)]
        wrong += _some(list(near_misses(own, rng)), n // 6, rng)
    whole = {labels.pair for labels in labels_of(map(WrongWord.unlinked, wrong), scorer)}
    return [own.weakly_linked() for own in wrong if own.pair in whole]


def _some(items: Sequence[Item], n: int, rng: random.Random) -> list[Item]:
    return rng.sample(items, min(n, len(items)))


def _as_gold(labels: Labels) -> Labelled:
    """A link of which the teacher is unsure is a possible one."""
    cells = (np.argwhere(labels.wanted > least).tolist() for least in (0.7, 0.3))
    return labels.pair, Gold(*(frozenset((i, j) for i, j in own) for own in cells))


def _trained(
    run: Run[RunConfig],
    name: str,
    encoder: Backbone,
    head: LinkHead,
    passes: Sequence[Sequence[Labels]],
    rng: random.Random,
    rate: float = _RATE,
) -> LinkHead:
    task = AdapterTask(name, f"Training ({name})", encoder, head, _PACE)
    batches = list(chain.from_iterable(small_batches(own, rng) for own in passes))
    fit_on_batches(run, task, batches, rate, 1, shares_batches=True)
    return task.result()
