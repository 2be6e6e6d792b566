"""Score how likely some whole paragraphs are to translate each other."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from math import log

import numpy as np

from shiftalign.jobs.project.documents.sides import DocumentSide, Piece, squeezed
from shiftalign.pairing.band import unit_vectors
from shiftalign.runtime.ops import Array

Embed = Callable[[Sequence[str]], Array]
"""A function that returns a vector for each text of one language. The vectors may be summed."""

# These are judgements.
_N_SAMPLED_PARAGRAPHS = 40  # So many more are embedded, to show what is usual in each language.
_MATCH_BONUS = 1.0
_JOIN_PENALTY = 0.5
_EQUAL_TEXT_BONUS = 1.0
_UNRELATED_SIMILARITY = 0.3
_SIMILARITY_WEIGHT = 4.0
_RELIABLE_CHARACTERS = 80  # A low similarity counts for less in shorter texts.
_LENGTH_WEIGHT = 1.5
_LENGTH_SMOOTHING = 20  # Characters.


class GroupScorer:
    """Says how likely some paragraphs are to translate each other, for those that are unsure.

    Args:
        source: The source's paragraphs.
        target: The translation's paragraphs.
        beads: The beads of their sentences.
        settled: The runs of source and target paragraphs that surely belong together.
        embed: What gives the other paragraphs their vectors.
    """

    def __init__(
        self,
        source: DocumentSide,
        target: DocumentSide,
        beads: Sequence[Piece],
        settled: Sequence[tuple[range, range]],
        embed: Embed,
    ) -> None:
        self.sides = source, target
        self.vectors = (
            _embed_unsettled(source, [rows for rows, _ in settled], embed),
            _embed_unsettled(target, [columns for _, columns in settled], embed),
        )
        """The vector of each paragraph of each side that is not settled, by its index."""
        pairs = [bead for bead in beads if bead.source and bead.target]
        self._length_ratio = (sum(len(bead.target) for bead in pairs) + _LENGTH_SMOOTHING) / (
            sum(len(bead.source) for bead in pairs) + _LENGTH_SMOOTHING
        )
        self._bead_weights: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for bead in pairs:
            cells = list(
                product(source.paragraphs_in(bead.source), target.paragraphs_in(bead.target))
            )
            for row, column in cells:
                self._bead_weights[row][column] += bead.confidence / len(cells)

    def similarity(self, rows: range, columns: range) -> float:
        """Return the cosine between two runs of paragraphs, which is 1 if their texts are equal."""
        source, target = self.sides
        if squeezed(source.text_of(source.span(rows))) == squeezed(
            target.text_of(target.span(columns))
        ):
            return 1.0
        source_sum = np.sum([self.vectors[0][row] for row in rows], axis=0)
        target_sum = np.sum([self.vectors[1][column] for column in columns], axis=0)
        source_vector, target_vector = unit_vectors(np.stack([source_sum, target_sum]))
        return float(source_vector @ target_vector)

    def length_mismatch(self, rows: range, columns: range) -> float:
        """Return how far two runs' lengths are from the usual ratio, as the size of a logarithm."""
        source_length = len(self.sides[0].span(rows)) + _LENGTH_SMOOTHING
        target_length = len(self.sides[1].span(columns)) / self._length_ratio + _LENGTH_SMOOTHING
        return abs(log(source_length / target_length))

    def bead_weight(self, rows: range, columns: range) -> float:
        """Return the sum of the confidences of the beads between two runs of paragraphs."""
        weights = (item for row in rows for item in self._bead_weights.get(row, {}).items())
        return sum(weight for column, weight in weights if column in columns)

    def score(self, rows: range, columns: range) -> float:
        """Return how much better it is to match two runs of paragraphs than to leave them out."""
        similarity = self.similarity(rows, columns)
        n_joins = 0 if similarity == 1 else len(rows) + len(columns) - 2
        lead = similarity - _UNRELATED_SIMILARITY
        if lead < 0:
            lead *= min(len(self.sides[0].span(rows)) / _RELIABLE_CHARACTERS, 1)
        return (
            _MATCH_BONUS
            + _SIMILARITY_WEIGHT * lead
            + _EQUAL_TEXT_BONUS * (similarity == 1)
            + self.bead_weight(rows, columns)
            - _LENGTH_WEIGHT * self.length_mismatch(rows, columns)
            - _JOIN_PENALTY * n_joins
        )


def _embed_unsettled(
    side: DocumentSide, settled: Sequence[range], embed: Embed
) -> dict[int, Array]:
    """Return the vector of each of a side's paragraphs that is in none of the settled runs."""
    indices = sorted(set(range(len(side.passages))).difference(*settled))
    usual = [run.start for run in settled[:: len(settled) // _N_SAMPLED_PARAGRAPHS + 1]]
    vectors = embed([side.passages[index].text for index in [*indices, *usual]])
    return dict(zip(indices, vectors, strict=False))
