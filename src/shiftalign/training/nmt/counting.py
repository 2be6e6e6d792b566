"""Fill the guide's table from the corpus, and draw a model's first embeddings from it."""

import itertools
import math
from dataclasses import fields
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from shiftalign.runtime.ops import Array
from shiftalign.training.config import TrainConfig
from shiftalign.training.data.batches import PairBatches
from shiftalign.training.data.corpus import Corpus
from shiftalign.training.data.tokenised import TokenisedCorpus
from shiftalign.training.loop.run import Run
from shiftalign.training.nmt.guide import Guide

_SHARE = 0.05  # Of the time that is left when it starts.
_MAX_EPOCHS = 10
_N_WORDS = 50_000
_MAX_BATCH_TOKENS = 3000
_MIN_BATCHES = 20  # In an epoch. Online EM needs many steps, however small the corpus.


def count_guide(
    run: Run[TrainConfig],
    corpus: Corpus,
    word_counts: Array,
    pairs: Array,
    lengths: Array,
    n_pairs: int,
) -> Guide:
    n_pairs = min(n_pairs, _MAX_EPOCHS * len(pairs))
    deadline = run.workspace.deadline("guide", _SHARE)

    def count(folder: Path) -> None:
        guide, n_seen, began = Guide.blank(corpus.words, word_counts), 0, run.workspace.now()
        tokens = min(_MAX_BATCH_TOKENS, math.ceil(lengths[pairs, 0].sum() / _MIN_BATCHES))
        batches = PairBatches(pairs, lengths, tokens, run.config.seed)
        with threadpool_limits(1, "blas"):
            for step in itertools.count():
                n_seen += len(batches[step])
                spent = run.workspace.now() - began
                progress = min(1, max(n_seen / n_pairs, spent / max(deadline - began, 1e-6)))
                guide.learn(corpus, batches[step], progress)
                if progress == 1:
                    break
                left = spent * (1 / progress - 1)
                run.monitor.show(f"Counting word pairs in {n_seen:,} sentence pairs", None, left)
        for field in fields(guide):
            np.save(folder / field.name, getattr(guide, field.name))

    folder = run.workspace.stage("guide", count)
    return Guide(*(np.load(folder / f"{field.name}.npy") for field in fields(Guide)))


def piece_vectors(
    guide: Guide, tokenised: TokenisedCorpus, word_counts: Array, shape: tuple[int, int], seed: int
) -> Array:
    """[piece, width]: the mean of the vectors of the words in which each piece is found."""
    vectors, pieces = guide.vectors(shape[1], np.random.default_rng(seed)), tokenised.tables[0]
    sums, totals = np.zeros(shape), np.full(shape[0], 1e-9)
    for side, counts in enumerate(word_counts):
        words = np.argsort(-counts, kind="stable")[:_N_WORDS]
        ids, sizes = pieces.take(words)
        owners = np.repeat(words, sizes)
        np.add.at(sums, ids, vectors[side, guide.classes[side, owners]] * counts[owners, None])
        np.add.at(totals, ids, counts[owners])
    return sums / totals[:, None]
