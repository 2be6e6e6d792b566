"""A corpus as one direction of a translation model reads and writes it, and the loss on links."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from shiftalign.backbones.directed import DirectedModel
from shiftalign.backbones.vocabulary import Vocabulary
from shiftalign.decoding.scores import Direction
from shiftalign.links.alignment import Cell
from shiftalign.runtime.ops import MASKED, Array
from shiftalign.runtime.ragged import Ragged
from shiftalign.training.data.corpus import Corpus, padded
from shiftalign.training.data.labels import Labels

_UNLINKED_WEIGHT = 0.5


@dataclass(frozen=True)
class Side:
    """[pair, place] each, with -1 for padding. Special tokens belong to no word."""

    ids: Array
    words: Array

    @property
    def pieces(self) -> Array:
        """Each place's number among the pieces of the words."""
        return np.where(self.words >= 0, np.cumsum(self.words >= 0, 1) - 1, -1)

    def sentences(self) -> list[list[int]]:
        return [row[row >= 0].tolist() for row in self.ids]


@dataclass(frozen=True)
class Batch:
    """A written piece stands at the step that has it as input, which is the paper's shift."""

    direction: Direction
    read: Side
    written: Side

    def spread(self, links: Array, *, by_pieces: bool = False) -> Array:
        """[pair, source, target] to [pair, step, read place]. No step gets more than 1 in all."""
        links = np.pad(links, ((0, 0), (0, 1), (0, 1)))  # For -1.
        links = links if self.direction == "reverse" else links.transpose(0, 2, 1)
        rows, columns = (s.pieces if by_pieces else s.words for s in (self.written, self.read))
        found = links[np.arange(len(links))[:, None, None], rows[:, :, None], columns[:, None, :]]
        return found / np.maximum(found.sum(2, keepdims=True), 1)

    def with_unlinked(self, labels: Array) -> Array:
        """What `spread` gave, with steps that have no link drawn to the end of the read sentence.

        Or their attention would have to fall on some word.
        """
        ends, labels = (self.read.ids >= 0).sum(1) - 1, labels.copy()
        unlinked = (1 - labels.sum(2)) * (self.written.words >= 0)  # [pair, step]
        labels[np.arange(len(labels)), :, ends] = _UNLINKED_WEIGHT * unlinked
        return labels

    def labelled(self, labels: Labels, pairs: Array, *, shifted: bool = True) -> Array:
        """As `spread`. Unshifted, a piece stands at the step that predicts it."""
        size = max(
            max(side.ids.shape[1], side.words.max() + 1) for side in (self.read, self.written)
        )
        found = self.spread(labels.matrices(pairs, size), by_pieces=labels.by_pieces)
        return found if shifted else np.roll(found, -1, 1)

    def log_attention(self, queries: Tensor, keys: Tensor, n_heads: int) -> Tensor:
        """[pair, step, read place]: the log of the heads' mean weights."""
        queries, keys = (x.unflatten(2, (n_heads, -1)).transpose(1, 2) for x in (queries, keys))
        padding = torch.as_tensor(self.read.ids < 0, device=keys.device)[:, None, None, :]
        scores = (queries @ keys.mT).float() * keys.shape[-1] ** -0.5 + padding * MASKED
        return scores.log_softmax(-1).logsumexp(1) - np.log(n_heads)

    def word_links(self, log_attention: Tensor) -> list[set[Cell]]:
        """By argmax, source first."""
        scores = np.where(self.read.words[:, None] >= 0, log_attention.cpu().numpy(), -np.inf)
        chosen = np.take_along_axis(self.read.words, scores.argmax(2), 1)
        sides = [chosen, self.written.words]
        if self.direction == "reverse":
            sides.reverse()
        return [
            {cell for cell in zip(*rows, strict=True) if min(cell) >= 0}
            for rows in zip(*(side.tolist() for side in sides), strict=True)
        ]


def link_loss(log_attention: Tensor, labels: Array) -> Tensor:
    return -(log_attention * torch.as_tensor(labels, device=log_attention.device)).sum()


class TokenisedCorpus:
    """A corpus with every word's pieces, in the vocabularies of one or two directed models."""

    def __init__(self, corpus: Corpus, models: Sequence[DirectedModel]) -> None:
        self._corpus = corpus
        self.models = {directed.direction: directed for directed in models}
        self._pieces: dict[Vocabulary, Ragged] = {}
        lengths = []
        for directed in models:
            for side, vocabulary in enumerate(directed.vocabularies):
                if vocabulary not in self._pieces:
                    self._pieces[vocabulary] = Ragged.of([*map(vocabulary.ids, corpus.words)])
                lengths.append(corpus.lengths(side, np.diff(self._pieces[vocabulary].starts)))
        by_model = np.array(lengths).reshape(len(models), 2, -1)
        self.lengths = by_model.max(0).T + 1
        """[pair, side] in pieces, with one for the end of the sentence."""
        self.tables = list(self._pieces.values())
        """Each vocabulary's pieces for every word."""
        first, *others = (table.starts for table in self.tables)
        self.same_pieces = all(np.array_equal(first, other) for other in others)
        """Whether every word has as many pieces in one direction as in the other."""
        capacity = min(directed.capacity for directed in models)
        self.usable = (by_model.min((0, 1)) > 0) & (by_model.max((0, 1)) <= capacity)

    def batch(self, direction: Direction, pairs: Array) -> Batch:
        directed = self.models[direction]
        backbone, special_tokens = directed.backbone, directed.special_tokens
        first = 1 if directed.reverse else 0
        return Batch(
            direction,
            self._side(
                2 * pairs + first,
                backbone.source_vocabulary,
                special_tokens.before,
                special_tokens.after,
            ),
            self._side(
                2 * pairs + 1 - first, backbone.target_vocabulary, special_tokens.decoder_start, []
            ),
        )

    def _side(
        self, sentences: Array, vocabulary: Vocabulary, before: list[int], after: list[int]
    ) -> Side:
        words, n_words = self._corpus.sentences.take(sentences)
        ids, sizes = self._pieces[vocabulary].take(words)
        firsts = np.cumsum(n_words) - n_words
        numbers = np.repeat(np.arange(len(words)) - np.repeat(firsts, n_words), sizes)
        n_pieces = np.add.reduceat(sizes, firsts)
        margins = (0, 0), (len(before), len(after))
        side = Side(
            *(np.pad(padded(x, n_pieces), margins, constant_values=-1) for x in (ids, numbers))
        )
        side.ids[:, : len(before)] = before
        for k, end in enumerate(after):
            side.ids[np.arange(len(n_pieces)), len(before) + n_pieces + k] = end
        return side
