"""The counts method as a guide, whose links both directions' attention is drawn to.

Left alone, a Transformer reads millions of words before its attention starts to align. Counting
gets there in seconds.
"""

from pathlib import Path

import numpy as np
import torch

from shiftalign.folders.translation_folder import UNNAMED
from shiftalign.methods.counts import storage
from shiftalign.methods.counts.blocks import BLOCK_PAIRS, Block, Found
from shiftalign.methods.counts.candidates import Opinion
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.head import Head, head_links
from shiftalign.methods.counts.learning import learn
from shiftalign.methods.counts.table import entries
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged
from shiftalign.training.config import TrainConfig
from shiftalign.training.data.corpus import Corpus
from shiftalign.training.data.labels import LINK, Labels
from shiftalign.training.loop.run import Run

_SHARE = 0.05  # Of the time that is left when it starts.
_PAIRS_A_SECOND = 10_000  # What even a slow machine counts.
_FEWEST_PAIRS = 5000
_LEAST_PROBABILITY = 0.02
_STEM = 1  # The key whose links give the first embeddings.
_N_WORDS = 50_000  # Of each side, that add to those.
_SMOOTHING = 10.0


class Guide:
    """Counts of a training corpus, and their head."""

    def __init__(self, learned: storage.Learned, corpus: Corpus) -> None:
        self._model, self._corpus = learned.model, corpus
        self._head = Head.of(learned.weights, self._model.n_keys).for_corpus(self._model.counts)
        self._records = [side.look_up([corpus.words]) for side in self._model.vocabularies]

    @classmethod
    def counted(cls, run: Run[TrainConfig], corpus: Corpus, pairs: Array) -> "Guide":
        seconds = run.workspace.deadline("guide", _SHARE) - run.workspace.now()
        n_pairs = min(run.config.guide.pairs, max(seconds * _PAIRS_A_SECOND, _FEWEST_PAIRS))
        chosen = np.random.default_rng(run.config.seed).permutation(pairs)[: int(n_pairs)]

        def count(folder: Path) -> None:
            run.monitor.show(f"Counting links in {len(chosen):,} pairs")
            numbered = NumberedCorpus.of(map(corpus.pair, np.sort(chosen).tolist()))
            model = learn(numbered, run.processes.engine)
            storage.save(storage.Learned(model, storage.shipped_weights(), UNNAMED), folder)

        return cls(storage.load(run.workspace.stage("counted", count)), corpus)

    def probabilities(self, pairs: Array) -> Array:
        """[pair, source word, target word]"""
        found, sizes = self._links(pairs, _LEAST_PROBABILITY)
        dense = np.zeros((len(pairs), *sizes.max(axis=0)), np.float32)
        owners = np.repeat(np.arange(len(pairs)), np.diff(found.starts))
        dense[owners, found.cells[:, 0], found.cells[:, 1]] = found.probabilities
        return dense

    def labels(self, pairs: Array, threshold: float, engine: Engine) -> Labels:
        blocks = np.split(pairs, range(BLOCK_PAIRS, len(pairs), BLOCK_PAIRS))

        def link(block: Array) -> tuple[Array, Array]:
            found, _ = self._links(block, threshold)
            return found.cells.astype(np.int16), np.diff(found.starts)

        cells, sizes = map(np.concatenate, zip(*engine.map(link, blocks), strict=True))
        return Labels(pairs, Ragged.of_sizes(cells.view(LINK)[:, 0], sizes), by_pieces=False)

    def _links(self, pairs: Array, threshold: float) -> tuple[Found, Array]:
        """With the pairs' sizes, as [pair, side]."""
        (source, n), (target, m) = (self._corpus.sentences.take(2 * pairs + k) for k in (0, 1))
        block = Block.of(self._records[0][source], self._records[1][target], np.stack([n, m], 1))
        block, opinion = self._model.recognised(block), Opinion.none(len(pairs))
        found, _ = head_links(self._head, self._model.counts, block, opinion, threshold)
        return found, block.sizes

    def piece_vectors(
        self, pieces: Ragged, word_counts: Array, shape: tuple[int, int], seed: int
    ) -> Array:
        """[piece, width]: the mean of the vectors of the words in which each piece is found."""
        vectors = self._stem_vectors(shape[1], np.random.default_rng(seed))
        sums, totals = np.zeros(shape), np.full(shape[0], 1e-9)
        for side, counts in enumerate(word_counts):
            words = np.argsort(-counts, kind="stable")[:_N_WORDS]
            ids, sizes = pieces.take(words)
            owners = np.repeat(words, sizes)
            stems = self._records[side]["keys"][owners, _STEM]
            np.add.at(sums, ids, vectors[side][stems] * counts[owners, None])
            np.add.at(totals, ids, counts[owners])
        return sums / totals[:, None]

    def _stem_vectors(self, width: int, rng: np.random.Generator) -> Array:
        """[side, key, width]: random codes, each mixed with those of its translations."""
        keys, counts = entries(self._model.counts.table)
        size = (self._model.n_keys, self._model.n_keys)
        links = torch.sparse_coo_tensor(
            torch.as_tensor(keys.T), torch.as_tensor(counts), size, check_invariants=True
        )
        found = rng.standard_normal((2, self._model.n_keys, width), np.float32)
        for _ in range(2):
            source, target = torch.as_tensor(found)
            for side, sums in enumerate([links @ target, links.t() @ source]):
                found[side] += sums.numpy() / (
                    self._model.counts.linked[side, :, None] + _SMOOTHING
                )
            found /= np.linalg.norm(found, axis=2, keepdims=True)
        return found
