"""The tagger's network: a small Transformer that reads the words of both sentences together.

Besides comparing queries with keys, each attention head can favour a word's neighbours or its
partners on the other side. Both sides have the same weights.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from shiftalign.checks.tagger.inputs import ComparedPair
from shiftalign.runtime.arrays import pad
from shiftalign.runtime.ops import Array, Ops, Tensor, padding_bias

N_HEADS = 4
RELATION_NAMES = ["is_same_side", "is_previous", "is_next", "nearness", "chooses", "is_chosen_by"]
"""What the network is told of every two words."""
WORD_OUTPUTS = ["is_unmatched", "is_wrong", "is_stray_negation", "is_post_edited"]
"""The logits of each word: its `FAULTS`, and whether a post-editor would change it."""
SIDE_OUTPUTS = ["has_large_surplus"]
PAIR_OUTPUTS = ["is_unrelated", "has_error", "poor_quality"]
"""The logits of a pair, and last how badly people would score it, in standard deviations."""

_NORM_EPSILON = 1e-5
_NEARNESS_WORDS = 3.0  # Nearness falls by a factor of e over this many words.


def batch_inputs(pairs: Sequence[ComparedPair]) -> dict[str, Array]:
    """Pad some compared pairs into the named arrays that `tag_words` reads."""
    n_source = np.array([len(pair.source_choices) for pair in pairs])[:, None]
    n_words = np.array([len(pair.features) for pair in pairs])[:, None]
    positions = np.arange(n_words.max())
    is_word, is_source = positions < n_words, positions < n_source
    side_masks = np.stack([is_source, is_word & ~is_source], axis=1)
    choices = np.zeros((len(pairs), len(positions), len(positions)), np.float32)
    for grid, pair in zip(choices, pairs, strict=True):
        n, m = pair.source_choices.shape
        grid[:n, n : n + m], grid[n : n + m, :n] = pair.source_choices, pair.target_choices
    is_same_side = is_source[:, :, None] == is_source[:, None, :]
    distances = positions - positions[:, None]
    relations = [
        is_same_side,
        is_same_side & (distances == -1),
        is_same_side & (distances == 1),
        is_same_side * np.exp(-abs(distances) / _NEARNESS_WORDS).astype(np.float32),
        choices,
        choices.mT,
    ]
    return {
        "features": pad([pair.features for pair in pairs], np.float32),
        "vectors": pad([pair.vectors for pair in pairs], np.float32),
        "is_target": side_masks[:, 1, :, None].astype(np.float32),
        "choices": choices,
        "relations": np.stack(relations, axis=-1, dtype=np.float32),
        "word_bias": padding_bias(is_word)[:, None, None, :],
        "side_bias": padding_bias(side_masks)[..., None],
        "side_means": (side_masks / side_masks.sum(2, keepdims=True)).astype(np.float32),
    }


def tag_words(ops: Ops, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Run the tagger on a batch.

    Returns:
        "words" as [batch, words, outputs], "sides" as [batch, 2, outputs] and "pair" as
        [batch, outputs].
    """
    states = _embed_words(ops, inputs)
    number = 1
    while ops.has(f"block{number}.query"):
        block = f"block{number}"
        states = states + ops.dropout(_attend(ops, inputs, states, block))
        normed = ops.layer_norm(states, f"{block}.second_norm", _NORM_EPSILON)
        hidden = ops.activate(ops.linear(normed, f"{block}.up"), "gelu")
        states = states + ops.dropout(ops.linear(hidden, f"{block}.down"))
        number += 1
    states = ops.layer_norm(states, "final_norm", _NORM_EPSILON)
    side_maxima = (states.unsqueeze(1) + inputs["side_bias"]).amax(2, False)
    summaries = ops.concat([inputs["side_means"] @ states, side_maxima], 2)
    sides = ops.activate(ops.linear(summaries, "sides.hidden"), "gelu")
    return {
        "words": ops.linear(states, "words.output"),
        "sides": ops.linear(sides, "sides.output"),
        "pair": ops.linear(sides.flatten(1), "pair.output"),
    }


def _embed_words(ops: Ops, inputs: Mapping[str, Tensor]) -> Tensor:
    """Embed each word's features, its own vector, and how that differs from its partners'."""
    word_vectors = ops.linear(ops.dropout(inputs["vectors"]), "words.own")
    compared = ops.linear(inputs["vectors"], "words.compared")
    difference = compared - inputs["choices"] @ compared
    features = ops.activate(ops.linear(inputs["features"], "words.features"), "gelu")
    parts = [features, ops.dropout(word_vectors), ops.dropout(difference), difference * difference]
    return ops.linear(ops.concat([*parts, inputs["is_target"]], 2), "words.mix")


def _attend(ops: Ops, inputs: Mapping[str, Tensor], states: Tensor, block: str) -> Tensor:
    """Return the output of one block's self-attention, as [batch, words, width]."""
    normed = ops.layer_norm(states, f"{block}.first_norm", _NORM_EPSILON)
    query, key, value = (
        ops.linear(normed, f"{block}.{name}").unflatten(2, (N_HEADS, -1)).permute(0, 2, 1, 3)
        for name in ("query", "key", "value")
    )
    relation_bias = ops.linear(inputs["relations"], f"{block}.relations").permute(0, 3, 1, 2)
    logits = query @ key.permute(0, 1, 3, 2) * 0.2 + relation_bias + inputs["word_bias"]
    context = (logits.softmax(-1) @ value).permute(0, 2, 1, 3).flatten(2)
    return ops.linear(context, f"{block}.out")
