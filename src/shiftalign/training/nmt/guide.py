"""Use the counts method as a guide, whose links both directions' attention learns.

Left alone, a Transformer reads millions of words before its attention starts to align. Counting
gets there in seconds.
"""

from pathlib import Path

import numpy as np
import torch

from shiftalign.folders.translation_folder import UNNAMED
from shiftalign.methods.counts import storage
from shiftalign.methods.counts.blocks import BLOCK_PAIRS, BlockLinks, PairBlock
from shiftalign.methods.counts.candidates import FusedLinks
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.encoded import EncodedWords
from shiftalign.methods.counts.head import CountsHead, head_links
from shiftalign.methods.counts.learning import learn
from shiftalign.methods.counts.table import entries
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged
from shiftalign.training.config import TrainConfig
from shiftalign.training.data.corpus import Corpus
from shiftalign.training.data.labels import LINK, Labels
from shiftalign.training.loop.run import Run

# These values are judgements, made while the cpu preset was tuned on the en-fr development set.
_TIME_SHARE = 0.05
_PAIRS_A_SECOND = 10_000  # What even a slow machine counts.
_FEWEST_PAIRS = 5000
_LEAST_PROBABILITY = 0.02
_STEM = 1  # The key whose links give the first embeddings.
_N_WORDS = 50_000  # The commonest words of each side, which add to those embeddings.
_SMOOTHING = 10.0


class Guide:
    """A counts model of the training corpus, which gives links for a Transformer to learn."""

    def __init__(self, learned: storage.LearnedCounts, corpus: Corpus) -> None:
        self._model, self._corpus = learned.model, corpus
        self._head = CountsHead.of(learned.weights, self._model.n_keys).for_corpus(
            self._model.counts
        )
        words = EncodedWords.of(corpus.words)
        self._records = [side.look_up(words) for side in self._model.vocabularies]

    @classmethod
    def counted(cls, run: Run[TrainConfig], corpus: Corpus, pairs: Array) -> "Guide":
        """Learn a guide from as many of these pairs as time allows, or load the run's own."""
        seconds = run.workspace.deadline("guide", _TIME_SHARE) - run.workspace.now()
        n_pairs = min(run.config.guide.pairs, max(seconds * _PAIRS_A_SECOND, _FEWEST_PAIRS))
        chosen = np.random.default_rng(run.config.seed).permutation(pairs)[: int(n_pairs)]

        def count(folder: Path) -> None:
            """Learn counts from the chosen pairs, and save them in this folder."""
            run.monitor.show(f"Counting links in {len(chosen):,} pairs")
            numbered = NumberedCorpus.of(map(corpus.pair, np.sort(chosen).tolist()))
            model = learn(numbered, run.processes.engine)
            storage.save(storage.LearnedCounts(model, storage.shipped_weights(), UNNAMED), folder)

        return cls(storage.load(run.workspace.stage("counted", count)), corpus)

    def probabilities(self, pairs: Array) -> Array:
        """Return the guide's link probabilities as a [pair, source word, target word] array."""
        links, sizes = self._links(pairs, _LEAST_PROBABILITY)
        dense = np.zeros((len(pairs), *sizes.max(axis=0)), np.float32)
        pair_of_link = np.repeat(np.arange(len(pairs)), np.diff(links.starts))
        dense[pair_of_link, links.cells[:, 0], links.cells[:, 1]] = links.probabilities
        return dense

    def labels(self, pairs: Array, threshold: float, engine: Engine) -> Labels:
        """Label these pairs with the guide's links whose probability is above the threshold."""
        blocks = np.split(pairs, range(BLOCK_PAIRS, len(pairs), BLOCK_PAIRS))

        def link(block: Array) -> tuple[Array, Array]:
            """Return one block's links, and the number of links in each of its pairs."""
            links, _ = self._links(block, threshold)
            return links.cells.astype(np.int16), np.diff(links.starts)

        cells, sizes = map(np.concatenate, zip(*engine.map(link, blocks), strict=True))
        return Labels(pairs, Ragged.of_sizes(cells.view(LINK)[:, 0], sizes), by_subwords=False)

    def _links(self, pairs: Array, threshold: float) -> tuple[BlockLinks, Array]:
        """Return these pairs' links above the threshold, and their lengths as [pair, side]."""
        (source, source_lengths), (target, target_lengths) = (
            self._corpus.sentences.take(2 * pairs + side) for side in (0, 1)
        )
        block = PairBlock.of(
            self._records[0][source],
            self._records[1][target],
            np.stack([source_lengths, target_lengths], 1),
        )
        block, opinion = self._model.with_counted_links(block), FusedLinks.none(len(pairs))
        links, _ = head_links(self._head, self._model.counts, block, opinion, threshold)
        return links, block.sizes

    def subword_vectors(
        self, pieces: Ragged, word_counts: Array, shape: tuple[int, int], seed: int
    ) -> Array:
        """Return initial [subword, width] embeddings in which translations lie close together.

        A subword's vector is the mean of the stem vectors of the words that contain it.
        """
        vectors = self._stem_vectors(shape[1], np.random.default_rng(seed))
        sums, totals = np.zeros(shape), np.full(shape[0], 1e-9)
        for side, counts in enumerate(word_counts):
            words = np.argsort(-counts, kind="stable")[:_N_WORDS]
            ids, sizes = pieces.take(words)
            word_of_subword = np.repeat(words, sizes)
            stems = self._records[side]["keys"][word_of_subword, _STEM]
            np.add.at(sums, ids, vectors[side][stems] * counts[word_of_subword, None])
            np.add.at(totals, ids, counts[word_of_subword])
        return sums / totals[:, None]

    def _stem_vectors(self, width: int, rng: np.random.Generator) -> Array:
        """Return random [side, stem, width] vectors, each mixed with those of its translations."""
        keys, counts = entries(self._model.counts.table)
        size = (self._model.n_keys, self._model.n_keys)
        links = torch.sparse_coo_tensor(
            torch.as_tensor(keys.T), torch.as_tensor(counts), size, check_invariants=True
        )
        vectors = rng.standard_normal((2, self._model.n_keys, width), np.float32)
        for _ in range(2):
            source, target = torch.as_tensor(vectors)
            for side, sums in enumerate([links @ target, links.t() @ source]):
                vectors[side] += sums.numpy() / (
                    self._model.counts.linked[side, :, None] + _SMOOTHING
                )
            vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
        return vectors
