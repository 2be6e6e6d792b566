"""The steps that any method takes to learn from a corpus and frozen translation models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from shiftalign.decoding.argmax import ArgmaxDecoder
from shiftalign.decoding.decoder import Decoder
from shiftalign.decoding.hmm import HmmDecoder
from shiftalign.decoding.scores import Direction
from shiftalign.errors import logger_for
from shiftalign.folders.translation_folder import Selection
from shiftalign.methods.base import Scorer
from shiftalign.methods.heads import Heads
from shiftalign.runtime.ops import Array, Weights
from shiftalign.training.config import TuneConfig
from shiftalign.training.data.batches import DirectedPairs, PairBatches
from shiftalign.training.data.corpus import Corpus
from shiftalign.training.data.labels import Labels, label
from shiftalign.training.data.preparation import split_corpus
from shiftalign.training.data.tokenised import TokenisedCorpus
from shiftalign.training.loop.fit import fit
from shiftalign.training.loop.run import Run
from shiftalign.training.loop.task import Task

log = logger_for(__name__)

_LABELLING_SHARE = 0.4  # Of the time that is left for labels and module together.


class TrainedModule(NamedTuple):
    """What a method's trainer gives for each direction."""

    layer: int
    """The decoder layer that it belongs to, from 1."""
    weights: Weights


@dataclass(frozen=True)
class Stages:
    """What a method's trainer is given.

    Args:
        selected: What Shift-Att reads in each direction.
        given: The user's own labels.
        guided_heads: Those that were trained to align, if the models had a guide.
        guide_labels: Labels any pairs with that guide's links, if the settings ask for those.
    """

    run: Run[TuneConfig]
    corpus: Corpus
    tokenised: TokenisedCorpus
    selected: Mapping[Direction, Selection]
    given: Labels | None
    guided_heads: Heads | None = None
    guide_labels: Callable[[Array], Labels] | None = None

    @cached_property
    def trained(self) -> Array:
        """The numbers of the pairs to learn from."""
        return split_corpus(self.corpus, self.tokenised, self.run.config)[0]

    @cached_property
    def held_out(self) -> Array:
        return split_corpus(self.corpus, self.tokenised, self.run.config)[1]

    @property
    def layers(self) -> dict[Direction, int]:
        """The one that the settings name, or else the one that was selected."""
        named = self.run.config.module.layer
        return {direction: named or found.layer for direction, found in self.selected.items()}

    def seed(self) -> None:
        torch.manual_seed(self.run.config.seed)

    def label(self, scorer: Scorer, name: str, over_pieces: Decoder | None = None) -> Labels:
        """By the settings' decoder, unless there is one `over_pieces`."""
        settings = self.run.config.labels
        argmax = settings.decoder == "argmax"
        usual = (
            ArgmaxDecoder(threshold=settings.threshold)
            if argmax
            else HmmDecoder(settings.threshold)
        )
        labels = label(
            self.run,
            self.corpus,
            np.concatenate([self.held_out, self._to_be_seen()]),
            len(self.held_out) + 1,
            scorer,
            over_pieces or usual,
            self.run.workspace.deadline("labels", _LABELLING_SHARE),
            by_pieces=bool(over_pieces) or (argmax and self.tokenised.same_pieces),
        )
        log.info("Labelled %s pairs with %s.", f"{len(labels.pairs) - len(self.held_out):,}", name)
        return labels

    def label_by_guide(self) -> Labels | None:
        """None if there is no guide to do so."""
        if self.guide_labels is None:
            return None
        labels = self.guide_labels(np.concatenate([self.held_out, self._to_be_seen()]))
        log.info("Labelled %s pairs with the guide.", f"{len(labels.pairs) - len(self.held_out):,}")
        return labels

    def fit(
        self, task: Task[DirectedPairs], labels: Labels | None = None, share: float = 1
    ) -> None:
        """On the pairs that have `labels`, for this share of the time that is left."""
        config, pairs = self.run.config, self.trained
        if labels is not None and labels is not self.given:
            pairs = labels.pairs[len(self.held_out) :]
        lengths, directions = self.tokenised.lengths, list(self.tokenised.models)
        batches = PairBatches(pairs, lengths, config.module.batch_tokens, config.seed, directions)
        fit(self.run, task, config.module, batches, self.run.workspace.deadline(task.name, share))

    def _to_be_seen(self) -> Array:
        """In a random order, and no more than the module's updates have room for."""
        config, settings = self.run.config, self.run.config.module
        pairs = np.random.default_rng(config.seed).permutation(self.trained)
        n_tokens = settings.updates * settings.accumulate * settings.batch_tokens or np.inf
        return pairs[: 1 + np.searchsorted(self.tokenised.lengths[pairs].max(1).cumsum(), n_tokens)]
