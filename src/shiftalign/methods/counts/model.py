"""The statistics that the counts method has learned from a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.methods.counts.blocks import PairBlock
from shiftalign.methods.counts.encoded import EncodedPairs
from shiftalign.methods.counts.grid import HmmCounts
from shiftalign.methods.counts.words import CountsVocabulary
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair


@dataclass(frozen=True)
class CountsModel:
    """A corpus's counts, and what each pair added to them, to leave out when it is aligned."""

    vocabularies: tuple[CountsVocabulary, CountsVocabulary]
    counts: HmmCounts
    fingerprints: Array
    """[distinct pairs]: the hash of each pair of the corpus, sorted."""
    counted_links: Array
    """[links]: the packed links of all those pairs."""
    counted_spans: Array
    """[distinct pairs, 2]: where each pair's links start and stop in `counted_links`."""
    is_partial: bool = False
    """Whether some pairs were not counted, for lack of memory. A folder does not store this."""

    @property
    def n_pairs(self) -> int:
        """Return the number of distinct pairs that were counted."""
        return len(self.fingerprints)

    @property
    def n_keys(self) -> int:
        """Return the size of the arrays that are indexed by key, which serves both sides."""
        return self.counts.frequencies.shape[1]

    def block(self, pairs: Sequence[Pair]) -> PairBlock:
        """Return alignable pairs as a block for compiled code, from the corpus or not."""
        return self.encoded_block(EncodedPairs.of(pairs))

    def encoded_block(self, pairs: EncodedPairs) -> PairBlock:
        """Return encoded pairs as a block for compiled code, from the corpus or not."""
        source, target = map(CountsVocabulary.look_up, self.vocabularies, pairs.sides)
        return self.with_counted_links(PairBlock.of(source, target, pairs.sizes))

    def with_counted_links(self, block: PairBlock) -> PairBlock:
        """Return the block with the counted links of each of its pairs that is in the corpus."""
        if not self.n_pairs:
            return block
        fingerprints = block.fingerprints()
        indices = np.searchsorted(self.fingerprints, fingerprints).clip(max=self.n_pairs - 1)
        is_in_corpus = self.fingerprints[indices] == fingerprints
        spans = np.where(is_in_corpus[:, None], self.counted_spans[indices], -1)
        return block._replace(counted_links=self.counted_links, counted_spans=spans)
