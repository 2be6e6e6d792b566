"""Let two documents settle each other's doubtful sentence ends.

Both are cut into *pieces* at every place where a sentence may end, and the first pass pairs the
pieces. A doubtful end gains from falling between two beads, opposite a likely end in the other
document, and loses from falling inside a bead. The pieces are then joined into sentences.
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shiftalign.pairing.end_odds import end_log_odds
from shiftalign.pairing.features import EncodedDocument
from shiftalign.pairing.first_pass import score_beads
from shiftalign.pairing.search import PathStep, best_path, posteriors
from shiftalign.runtime.ops import Array
from shiftalign.text.passages import DocumentSentence, Passage, cut_passage

# These log odds are judgements. `benchmarks/pairing.py ends` measures what they give.
_CERTAIN = 5.0  # This is the most that an end counts for, and one under its negative is ruled out.
_BETWEEN_BEADS = 1.0
_INSIDE_BEAD = -2.5


class Pieces(NamedTuple):
    """A document that is cut at every place where a sentence may end."""

    texts: Sequence[DocumentSentence]
    log_odds: Array
    """The log odds that a sentence ends with each piece, [pieces]."""
    passages: Sequence[Passage] = ()
    """The passages that they were cut from. There are none if the sentences were given."""

    @classmethod
    def of_sentences(cls, sentences: Sequence[DocumentSentence]) -> "Pieces":
        """Return sentences whose ends are certain, as pieces."""
        return cls(sentences, np.full(len(sentences), _CERTAIN))

    @classmethod
    def of_passages(cls, passages: Sequence[Passage], language: str) -> "Pieces":
        """Cut a document's passages wherever a sentence may end."""
        texts: list[DocumentSentence] = []
        log_odds: list[float] = []
        for index, ends in enumerate(end_log_odds(passages, language)):
            offered = {offset: odds for offset, odds in ends.items() if odds > -_CERTAIN}
            pieces = list(cut_passage(passages[index], index, offered))
            texts += pieces
            offsets = list(offered)
            log_odds += [
                offered[offsets[bisect(offsets, piece.span[0]) - 1]] for piece in pieces[1:]
            ]
            log_odds += [_CERTAIN] * bool(pieces)
        return cls(texts, np.minimum(log_odds, _CERTAIN), passages)

    def joined(self, is_end: Array) -> list[DocumentSentence]:
        """Return the sentences that end with the pieces that are flagged in `is_end`, [pieces]."""
        if not self.passages:
            return list(self.texts)
        cuts: dict[int, list[int]] = {}
        for piece, ends_sentence in zip(self.texts, is_end, strict=True):
            cuts.setdefault(piece.block, []).extend([piece.span[1]] if ends_sentence else [])
        return [
            sentence
            for index, offsets in cuts.items()
            for sentence in cut_passage(self.passages[index], index, offsets)
        ]


def join_pieces(
    pieces: Sequence[Pieces], encoded: Sequence[EncodedDocument]
) -> list[EncodedDocument]:
    """Choose where the sentences of two documents end, and return both as sentences.

    `pieces` and `encoded` each hold the source and then the target, encoded piece by piece.
    """
    log_odds = [side.log_odds for side in pieces]
    if any((side + _INSIDE_BEAD <= 0).any() for side in log_odds):
        log_odds = _weigh_in_path(log_odds, _pair_pieces(log_odds, encoded))
    documents = []
    for side, document, odds in zip(pieces, encoded, log_odds, strict=True):
        is_end = (odds > 0) | (side.log_odds == _CERTAIN)
        documents.append(EncodedDocument(side.joined(is_end), document.vectors.joined(is_end)))
    return documents


def _pair_pieces(log_odds: Sequence[Array], encoded: Sequence[EncodedDocument]) -> list[PathStep]:
    """Pair two documents' pieces, where a bead pays for ending at an unlikely place."""
    lattice = score_beads(*encoded)
    costs = sum(
        np.logaddexp(0, -odds)[positions - 1]
        for odds, positions in zip(log_odds, lattice.band.coordinates, strict=True)
    )
    beads = lattice.beads - np.asarray(costs, np.float32)[:, None]
    return best_path(posteriors(replace(lattice, beads=beads)))


def _weigh_in_path(log_odds: Sequence[Array], path: Sequence[PathStep]) -> list[Array]:
    """Return the log odds of both documents' ends, given how their pieces were paired.

    Beside a piece with no partner, the other document says nothing, and the odds stay.
    """
    source_odds, target_odds = (odds.copy() for odds in log_odds)
    for step in path:
        source_odds[step.source[:-1]] += _INSIDE_BEAD
        target_odds[step.target[:-1]] += _INSIDE_BEAD
    for step, following in pairwise(path):
        if step.source and step.target and following.source and following.target:
            i, j = step.source[-1], step.target[-1]
            source_odds[i] = target_odds[j] = source_odds[i] + target_odds[j] + _BETWEEN_BEADS
    return [source_odds, target_odds]
