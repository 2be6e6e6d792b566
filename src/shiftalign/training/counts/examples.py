"""Links as training examples for the head of the counts method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Alignment, Cell
from shiftalign.methods.counts.candidates import CELL_COUNTS, WORD_COUNTS, Opinion
from shiftalign.methods.counts.head import Head, head_links
from shiftalign.methods.counts.model import CountsModel
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair
from shiftalign.training.counts.network import initial_weights

Targets = Mapping[Cell, float]
"""How probable each link is. A cell that is left out is no link, and NaN is not scored."""


@dataclass(frozen=True)
class Example:
    """One pair's `Candidates`, with what the head should say of each."""

    cells: Array
    neighbours: Array
    cell_features: Array
    word_features: Array
    word_keys: Array
    n_source_words: int
    targets: Array


def gold_targets(gold: Gold) -> Targets:
    return {cell: 1.0 if cell in gold.sure else np.nan for cell in gold.possible}


def model_targets(alignment: Alignment) -> Targets:
    return {(i, j): probability for i, j, probability in alignment.links}


def examples_of(
    model: CountsModel,
    pairs: Sequence[Pair],
    targets: Sequence[Targets],
    opinions: Sequence[Alignment] | None = None,
    *,
    is_wide: bool = False,
) -> list[Example]:
    """`opinions` are a fused model's links. `is_wide` is as in `Head`."""
    any_head = Head.of(initial_weights(1, 0), model.n_keys)._replace(is_wide=is_wide)
    examples = []
    for k, (pair, wanted) in enumerate(zip(pairs, targets, strict=True)):
        opinion = Opinion.none(1) if opinions is None else Opinion.of(opinions[k : k + 1])
        found, seen = head_links(any_head, model.counts, model.block([pair]), opinion, -1)
        n_cells = len(found.cells)
        if n_cells:
            example = Example(
                cells=seen.cells[:n_cells].copy(),
                neighbours=seen.neighbours[:n_cells].copy(),
                cell_features=seen.cell_features[:n_cells].astype(np.float16),
                word_features=seen.word_features.astype(np.float16),
                word_keys=seen.word_keys,
                n_source_words=len(pair.source),
                targets=np.array([wanted.get((i, j), 0) for i, j in found.cells.tolist()], "f4"),
            )
            examples.append(example)
    return examples


def in_larger_corpus(example: Example, growth: float) -> Example:
    """As if all its counts were that many times higher.

    In a small corpus only function words are seen often. A head that learned this would mistake a
    large corpus's nouns for them.
    """

    def grown(features: Array, counts: slice) -> Array:
        features, x = features.copy(), features[:, counts].astype(np.float32)
        features[:, counts] = growth * x / (growth * x + 1 - x)  # x is count / (count + constant).
        return features

    return replace(
        example,
        cell_features=grown(example.cell_features, CELL_COUNTS),
        word_features=grown(example.word_features, WORD_COUNTS),
    )


def batch_inputs(examples: Sequence[Example], vector_rows: Array | None) -> dict[str, Array]:
    """All the examples as one graph. `vector_rows` is as in `Head`."""
    cells, around, is_target, n_cells, n_words = [], [], [], 0, 0
    for example in examples:
        own = np.column_stack([example.neighbours, np.arange(len(example.cells))])
        around.append(np.where(own < 0, 0, own + 1 + n_cells))
        cells.append(example.cells + n_words)
        is_target.append(np.arange(len(example.word_keys)) > example.n_source_words)
        n_cells, n_words = n_cells + len(example.cells), n_words + len(example.word_keys)
    inputs = {
        "cells": np.concatenate(cells, dtype=np.int64),
        "around": np.concatenate(around),
        "is_target": np.concatenate(is_target),
    }
    for name in "cell_features", "word_features", "targets":
        inputs[name] = np.concatenate([getattr(k, name) for k in examples], dtype=np.float32)
    if vector_rows is not None:
        keys = np.concatenate([example.word_keys for example in examples])
        inputs["vector_rows"] = vector_rows[inputs["is_target"].astype(int), keys]
    return inputs
