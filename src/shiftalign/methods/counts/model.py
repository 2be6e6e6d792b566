"""What was learned from a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.methods.counts.blocks import Block
from shiftalign.methods.counts.grid import Counts
from shiftalign.methods.counts.words import Vocabulary
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair


@dataclass(frozen=True)
class CountsModel:
    """The counts, and each pair's own share of them, to leave out when that pair is aligned."""

    vocabularies: tuple[Vocabulary, Vocabulary]
    counts: Counts
    fingerprints: Array
    """[distinct pairs], sorted."""
    counted: Array
    """All their packed links."""
    counted_spans: Array
    """[distinct pairs, 2]: where each one's lie in `counted`."""

    @property
    def n_pairs(self) -> int:
        return len(self.fingerprints)

    @property
    def n_keys(self) -> int:
        return self.counts.frequencies.shape[1]

    def block(self, pairs: Sequence[Pair]) -> Block:
        """Of any pairs, whether or not they were learned from."""
        sides = list(zip(*pairs, strict=True))
        source, target = map(Vocabulary.look_up, self.vocabularies, sides)
        sizes = np.array([list(map(len, sentences)) for sentences in sides]).T
        return self.recognised(Block.of(source, target, sizes))

    def recognised(self, block: Block) -> Block:
        if not self.n_pairs:
            return block
        fingerprints = block.fingerprints()
        places = np.searchsorted(self.fingerprints, fingerprints).clip(max=self.n_pairs - 1)
        is_known = self.fingerprints[places] == fingerprints
        spans = np.where(is_known[:, None], self.counted_spans[places], -1)
        return block._replace(counted=self.counted, counted_spans=spans)
