"""Choose a translation model's layers or heads from a sample of pairs, with no gold links."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np

from shiftalign.backbones.directed import AttentionReader, DirectedModel
from shiftalign.decoding.argmax import choose
from shiftalign.decoding.hmm import HmmDecoder
from shiftalign.decoding.scores import pool_max
from shiftalign.links.aer import agreement
from shiftalign.links.alignment import Cell
from shiftalign.methods.attention import Extraction, PairAttention, attend
from shiftalign.methods.heads import Head, Heads, Layers
from shiftalign.runtime.ops import Array
from shiftalign.text.pieces import piece_counts
from shiftalign.text.words import Pair, Words

_N_LEADERS = 3
_MAX_HEADS = 6
_CLOSE_ENOUGH = 0.8  # Of the best head's agreement with the leaders.


def attention_reader(directed: DirectedModel) -> Callable[[Sequence[Pair]], list[PairAttention]]:
    """A function that gives every layer's attention for a sample."""
    read = partial(attend, AttentionReader(directed, Layers.all(directed.decoder).layers))

    def attend_all(pairs: Sequence[Pair]) -> list[PairAttention]:
        sizes = piece_counts(pairs, directed.vocabularies)
        found = directed.backbone.engine.in_batches(read, sizes)
        return [found[pair] for pair in pairs]

    return attend_all


def select_heads(
    pairs: Sequence[Pair],
    attend: Callable[[Sequence[Pair]], list[PairAttention]],
    extraction: Extraction,
) -> Heads:
    """The best by `head_agreement`, if they are close to the very best."""
    agreed = head_agreement(pairs, attend, extraction)
    best = sorted(agreed, key=lambda head: -agreed[head])[:_MAX_HEADS]
    return Heads(tuple(sorted(k for k in best if agreed[k] >= _CLOSE_ENOUGH * agreed[best[0]])))


def head_agreement(
    pairs: Sequence[Pair],
    attend: Callable[[Sequence[Pair]], list[PairAttention]],
    extraction: Extraction,
    attended: Sequence[PairAttention] = (),
) -> dict[Head, float]:
    """In percent. Needs one direction only. `attend` gives every layer's attention, as does
    `attended` if it is at hand.

    A head that aligns picks word pairs that are the best of both their row and their column.
    So does a head that only walks along the diagonal, but its picks do not follow the words when
    the source's halves are swapped. The heads with most picks that do follow are the leaders.
    Every head is then compared with the leaders' links.
    """
    swapped = [Pair(_swap_halves(source), target) for source, target in pairs]
    moved = [_mutual_best(attended, extraction) for attended in attend(swapped)]
    sample = attended or attend(pairs)
    picks = [_mutual_best(attended, extraction) for attended in sample]
    n_followed = sum(
        (np.roll(before, -(before.shape[1] // 2), axis=1) & after).sum((1, 2))
        for before, after in zip(picks, moved, strict=True)
    )
    heads = [
        (layer, head + 1)
        for layer, weights in sorted(sample[0].attention.items())
        for head in range(len(weights))
    ]
    leaders = Heads(tuple(heads[k] for k in np.argsort(-n_followed, kind="stable")[:_N_LEADERS]))
    consensus = HmmDecoder()([attended.scores(leaders, extraction) for attended in sample])
    n_shared, n_links = np.zeros(len(heads)), np.ones(len(heads))
    for mutual, links in zip(picks, consensus, strict=True):
        n_shared += mutual[:, [i for i, _ in links], [j for _, j in links]].sum(1)
        n_links += mutual.sum((1, 2)) + len(links)
    return dict(zip(heads, (200 * n_shared / n_links).tolist(), strict=True))


def _swap_halves(words: Words) -> Words:
    return words[len(words) // 2 :] + words[: len(words) // 2]


def _mutual_best(attended: PairAttention, extraction: Extraction) -> Array:
    """[heads of all layers, source words, target words]: the best of both row and column."""
    steps = np.concatenate([weights for _, weights in sorted(attended.attention.items())])
    words = pool_max(extraction.rows(steps), attended.written_starts, attended.read_starts)
    _, n_written, n_read = words.shape
    mutual = (words.argmax(2)[:, :, None] == np.arange(n_read)) & (
        words.argmax(1)[:, None, :] == np.arange(n_written)[:, None]
    )
    return mutual if attended.reverse else mutual.transpose(0, 2, 1)


def layer_agreement(
    forward: Sequence[PairAttention], reverse: Sequence[PairAttention], extraction: Extraction
) -> dict[tuple[int, int], float]:
    """The paper's criterion (section 3.1), for each forward layer and reverse layer.

    It is 100 minus the AER of one direction's word links against the other's, over the sample.
    """
    ahead, back = _links_by_layer(forward, extraction), _links_by_layer(reverse, extraction)
    return {(a, b): agreement(ahead[a], back[b]) for a, b in product(ahead, back)}


def _links_by_layer(
    sample: Sequence[PairAttention], extraction: Extraction
) -> dict[int, list[set[Cell]]]:
    """Each pair's word links by argmax."""
    return {
        layer: [
            set(choose(pair.grid(Layers((layer,)), extraction), pair.direction)) for pair in sample
        ]
        for layer in sorted(sample[0].attention)
    }
