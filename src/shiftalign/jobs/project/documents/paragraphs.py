"""Decide which paragraphs of a document and of its translation correspond.

Most paragraphs are settled by the beads of their sentences. But a heading or a cell is too short
for that, and the translation's paragraph breaks say more. So wherever the beads are unsure or cross
a break, the paragraphs are compared whole. Those left over may have moved, and are matched last.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, product
from math import inf, log
from typing import NamedTuple

import numpy as np

from shiftalign.jobs.project.documents.scoring import Embed, GroupScorer
from shiftalign.jobs.project.documents.sides import DocumentSide, Piece, squeezed
from shiftalign.pairing.band import unit_vectors

# These are judgements.
_SURE_CONFIDENCE = 0.8
_MAX_CELLS = 40_000  # A larger stretch of unsure paragraphs keeps the groups that its beads give.
_SHAPES = ((1, 1), (2, 1), (1, 2))
_MIN_MOVED_SIMILARITY = 0.45
_MIN_MOVED_LEAD = 0.2
_MAX_MOVED_CANDIDATES = 4000
_N_MOVED_RIVALS = 4  # Each target paragraph is tried with so many of the source.


class ParagraphGroup(NamedTuple):
    """Paragraphs of the source and the paragraphs that translate them. Either may be none."""

    source: range
    target: range
    is_sure: bool = True


def match_paragraphs(
    source: DocumentSide, target: DocumentSide, beads: Sequence[Piece], embed: Embed
) -> list[ParagraphGroup]:
    """Return the groups of paragraphs that translate each other, in the source's order.

    A paragraph that is in no group has no partner.
    """
    groups = _doubt_neighbours_of_gaps(list(_groups_of_beads(source, target, beads)))
    unsure = [group for group in groups if not group.is_sure]
    has_free_target = any(group.target for group in unsure) or target.passages[target.n_running :]
    if not has_free_target:
        return [group for group in groups if group.source and group.target]
    settled = [(group.source, group.target) for group in groups if group.is_sure]
    scorer = GroupScorer(source, target, beads, settled, embed)
    matched: list[ParagraphGroup] = []
    for is_sure, run in groupby(groups, lambda group: group.is_sure):
        members = list(run)
        matched += members if is_sure else _regroup(members, scorer)
    matched = [group for group in matched if group.source and group.target]
    return sorted(_with_moved_paragraphs(matched, scorer), key=lambda group: group.source.start)


def _groups_of_beads(
    source: DocumentSide, target: DocumentSide, beads: Sequence[Piece]
) -> Iterator[ParagraphGroup]:
    """Yield the smallest groups that no bead leaves. They cover both running texts, in order."""
    n_source = n_target = 0
    members: list[Piece] = []
    pairs = [bead for bead in beads if bead.source and bead.target]
    for bead, following in zip(pairs, [*pairs[1:], None], strict=False):
        members.append(bead)
        rows = source.paragraphs_in(range(members[0].source.start, bead.source.stop))
        columns = target.paragraphs_in(range(members[0].target.start, bead.target.stop))
        if following and (
            source.paragraph_at(following.source.start) in rows
            or target.paragraph_at(following.target.start) in columns
        ):
            continue
        yield from _gaps(range(n_source, rows.start), range(n_target, columns.start))
        is_sure = all(_is_clear(member, source, target) for member in members)
        is_whole = len(rows) == len(columns) == 1
        yield ParagraphGroup(rows, columns, is_sure or (is_whole and _is_mostly_sure(members)))
        n_source, n_target, members = rows.stop, columns.stop, []
    yield from _gaps(range(n_source, source.n_running), range(n_target, target.n_running))


def _doubt_neighbours_of_gaps(groups: Sequence[ParagraphGroup]) -> list[ParagraphGroup]:
    """Make unsure each group beside a paragraph with no partner, since that may belong to it."""
    is_gap = [False, *(not group.source or not group.target for group in groups), False]
    return [
        group._replace(is_sure=False) if before or after else group
        for before, group, after in zip(is_gap, groups, is_gap[2:], strict=False)
    ]


def _gaps(rows: range, columns: range) -> Iterator[ParagraphGroup]:
    """Yield an unsure group with no partner for each of these source and target paragraphs."""
    for row in rows:
        yield ParagraphGroup(
            range(row, row + 1), range(columns.start, columns.start), is_sure=False
        )
    for column in columns:
        yield ParagraphGroup(range(rows.stop, rows.stop), range(column, column + 1), is_sure=False)


def _is_clear(bead: Piece, source: DocumentSide, target: DocumentSide) -> bool:
    """Return True if a bead is sure, and lies inside one paragraph of each side."""
    n_paragraphs = len(source.paragraphs_in(bead.source)) + len(target.paragraphs_in(bead.target))
    return bead.confidence >= _SURE_CONFIDENCE and n_paragraphs == 2


def _is_mostly_sure(beads: Sequence[Piece]) -> bool:
    """Return True if sure beads hold most of the source text of these beads."""
    n_sure = sum(len(bead.source) for bead in beads if bead.confidence >= _SURE_CONFIDENCE)
    return 2 * n_sure > sum(len(bead.source) for bead in beads)


def _equal_shapes(
    rows: range, columns: range, sides: Sequence[DocumentSide]
) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Yield the end and the shape of each paragraph's match in several with the very same text."""
    source_texts, target_texts = (
        {index: squeezed(side.passages[index].text) for index in indices}
        for side, indices in zip(sides, (rows, columns), strict=True)
    )
    for row, column in product(rows, columns):
        source, target, end_row, end_column = source_texts[row], target_texts[column], row, column
        while source != target and source.startswith(target) and end_column + 1 in columns:
            end_column += 1
            target += target_texts[end_column]
        while source != target and target.startswith(source) and end_row + 1 in rows:
            end_row += 1
            source += source_texts[end_row]
        if source == target and (end_row, end_column) != (row, column):
            yield (end_row + 1, end_column + 1), (end_row + 1 - row, end_column + 1 - column)


def _regroup(groups: Sequence[ParagraphGroup], scorer: GroupScorer) -> list[ParagraphGroup]:
    """Return the best groups, in order, for the paragraphs of a run of unsure ones."""
    rows = range(groups[0].source.start, groups[-1].source.stop)
    columns = range(groups[0].target.start, groups[-1].target.stop)
    if len(rows) * len(columns) > _MAX_CELLS:
        return list(groups)
    own_shapes = {
        (group.source.stop, group.target.stop): (len(group.source), len(group.target))
        for group in groups
        if group.source and group.target
    }
    own_shapes |= dict(_equal_shapes(rows, columns, scorer.sides))
    # Each node has the best score of the paragraphs before it, and the node that this came from.
    best = {(rows.start, columns.start): (0.0, (0, 0))}
    nodes = product(range(rows.start, rows.stop + 1), range(columns.start, columns.stop + 1))
    for row, column in list(nodes)[1:]:
        options = []
        for n_rows, n_columns in {(1, 0), (0, 1), *_SHAPES, own_shapes.get((row, column), (1, 1))}:
            if (earlier := (row - n_rows, column - n_columns)) in best:
                runs = range(earlier[0], row), range(earlier[1], column)
                options.append(
                    (best[earlier][0] + (scorer.score(*runs) if all(runs) else 0), earlier)
                )
        best[row, column] = max(options)
    chosen, node = [], (rows.stop, columns.stop)
    while node != (rows.start, columns.start):
        earlier = best[node][1]
        runs = range(earlier[0], node[0]), range(earlier[1], node[1])
        chosen.append(ParagraphGroup(*runs, is_sure=False))
        node = earlier
    return chosen[::-1]


def _with_moved_paragraphs(
    groups: Sequence[ParagraphGroup], scorer: GroupScorer
) -> list[ParagraphGroup]:
    """Match paragraphs in any order, where they fit far better than they do where they are.

    A group whose sides are alike enough is returned as sure.
    """
    similarity_of = {
        group: scorer.similarity(group.source, group.target)
        for group in groups
        if not group.is_sure
    }
    # A paragraph moves only to a partner that is more alike than its own minimum.
    row_minima, column_minima = (
        dict.fromkeys(list(vectors)[-_MAX_MOVED_CANDIDATES:], _MIN_MOVED_SIMILARITY)
        for vectors in scorer.vectors
    )
    for group, similarity in similarity_of.items():
        is_single = len(group.source) == len(group.target) == 1
        minimum = max(similarity + _MIN_MOVED_LEAD, _MIN_MOVED_SIMILARITY) if is_single else inf
        row_minima |= dict.fromkeys(group.source, minimum)
        column_minima |= dict.fromkeys(group.target, minimum)
    moves = dict(_best_moves(row_minima, column_minima, scorer))
    moved_columns = set(moves.values())
    return [
        group._replace(is_sure=similarity_of.get(group, 1) >= _MIN_MOVED_SIMILARITY)
        for group in groups
        if group.source.start not in moves and group.target.start not in moved_columns
    ] + [ParagraphGroup(range(row, row + 1), range(moves[row], moves[row] + 1)) for row in moves]


def _best_moves(
    row_minima: Mapping[int, float], column_minima: Mapping[int, float], scorer: GroupScorer
) -> Iterator[tuple[int, int]]:
    """Yield source and target paragraphs that are alike enough, the best first and each once."""
    rows, columns = (
        [index for index, minimum in minima.items() if minimum <= 1]
        for minima in (row_minima, column_minima)
    )
    if not rows or not columns:
        return
    source_vectors = unit_vectors(np.stack([scorer.vectors[0][row] for row in rows]))
    target_vectors = unit_vectors(np.stack([scorer.vectors[1][column] for column in columns]))
    similarities = target_vectors @ source_vectors.T
    is_free = np.ones(len(rows), bool)
    for position in np.argsort(-similarities.max(1).round(3), kind="stable"):
        column = columns[position]
        ranking = np.argsort(-similarities[position].round(3), kind="stable")
        for index in ranking[is_free[ranking]][:_N_MOVED_RIVALS]:
            runs = range(rows[index], rows[index] + 1), range(column, column + 1)
            minimum = max(row_minima[rows[index]], column_minima[column])
            if scorer.similarity(*runs) >= minimum and scorer.length_mismatch(*runs) < log(2):
                is_free[index] = False
                yield rows[index], column
                break
