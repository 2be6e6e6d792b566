"""The steps that any method takes to learn from a corpus and frozen translation models."""

import logging
from dataclasses import dataclass

import numpy as np
import torch

from shiftalign.decoding.argmax import Argmax
from shiftalign.decoding.decoder import Decoder
from shiftalign.decoding.hmm import Hmm
from shiftalign.engines.ops import Array
from shiftalign.methods.scores import Direction, Method
from shiftalign.training.corpus import Corpus
from shiftalign.training.labels import Labels, label
from shiftalign.training.run.batches import Batches
from shiftalign.training.run.loop import Run, Task, fit
from shiftalign.training.sentences import Sentences

log = logging.getLogger(__name__)

_LABELLING_SHARE = 0.4  # Of the time that is left for labels and module together.


@dataclass(frozen=True)
class Stages:
    run: Run
    corpus: Corpus
    sentences: Sentences
    trained: Array
    held_out: Array
    layers: dict[Direction, int]
    """Where the method's module or head sits."""
    given: Labels | None
    """The user's own labels."""

    def seed(self) -> None:
        torch.manual_seed(self.run.config.seed)

    def label(self, method: Method, name: str, over_pieces: Decoder | None = None) -> Labels:
        """By the settings' decoder, unless there is one `over_pieces`."""
        settings = self.run.config.labels
        argmax = settings.decoder == "argmax"
        usual = Argmax(threshold=settings.threshold) if argmax else Hmm(settings.threshold)
        labels = label(
            self.run,
            self.corpus,
            np.concatenate([self.held_out, self._to_be_seen()]),
            len(self.held_out) + 1,
            method,
            over_pieces or usual,
            self.run.workspace.deadline("labels", _LABELLING_SHARE),
            by_pieces=bool(over_pieces) or (argmax and self.sentences.same_pieces),
        )
        log.info("Labelled %s pairs with %s.", f"{len(labels.pairs) - len(self.held_out):,}", name)
        return labels

    def fit(self, task: Task, labels: Labels | None = None, share: float = 1) -> None:
        """On the pairs that have `labels`, for this share of the time that is left."""
        config, pairs = self.run.config, self.trained
        if labels is not None and labels is not self.given:
            pairs = labels.pairs[len(self.held_out) :]
        batches = Batches(pairs, self.sentences.lengths, config.module.batch_tokens, config.seed)
        fit(self.run, task, config.module, batches, self.run.workspace.deadline(task.name, share))

    def _to_be_seen(self) -> Array:
        """In a random order, and no more than the module's updates have room for."""
        config, settings = self.run.config, self.run.config.module
        pairs = np.random.default_rng(config.seed).permutation(self.trained)
        n_tokens = settings.updates * settings.accumulate * settings.batch_tokens or np.inf
        return pairs[: 1 + np.searchsorted(self.sentences.lengths[pairs].max(1).cumsum(), n_tokens)]
