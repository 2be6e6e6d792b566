"""The link head: a small network over the grid of word pairs, giving each cell a logit.

Each block lets a cell hear from its eight neighbours, from the best of its row and column, and
from the cells of the words that its own two words lean on. Those are found by remixing the
encoder's attention, and are how an article or a particle follows its noun.

A mirrored head has no weights for columns. It uses those for rows, and its convolutions equal
their transposes, so one reading of the grid gives what both would.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

from shiftalign.runtime.ops import Ops, Tensor

N_RELATIONS = 4
"""Ways in which one word leans on another. Each carries its own share of the channels."""

_EPS = 1e-5


@dataclass(frozen=True)
class _Side:
    """What the head knows of one sentence."""

    cells: Tensor
    """[batch, n, m, channels]"""
    words: Tensor
    """[batch, words, width]"""
    relations: Tensor | None
    """[batch, relations, words, words]"""


def symmetric(ops: Ops, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """[batch, n, m, 1]. The grid is read from both sides, so swapping them changes nothing."""
    source, target = _side(ops, inputs, "source"), _side(ops, inputs, "target")
    ahead = _grid(ops, inputs, source, target, flipped=False)
    if is_mirrored(ops):
        return {"logits": ahead}
    return {"logits": (ahead + _grid(ops, inputs, target, source, flipped=True)) * 0.5}


def one_way(ops: Ops, inputs: Mapping[str, Tensor], *, flipped: bool) -> Tensor:
    """Half of `symmetric`, which is all that a training step needs."""
    source, target = _side(ops, inputs, "source"), _side(ops, inputs, "target")
    rows, columns = (target, source) if flipped else (source, target)
    return _grid(ops, inputs, rows, columns, flipped=flipped)


def is_mirrored(ops: Ops) -> bool:
    return not ops.has("cells.column")


def _side(ops: Ops, inputs: Mapping[str, Tensor], side: str) -> _Side:
    words = ops.linear(inputs[f"{side}.facts"], "words.facts")
    if ops.has("words.vectors"):
        words = words + ops.linear(inputs[f"{side}.vectors"], "words.vectors")
    words = ops.activate(words, "gelu")
    relations = None
    if ops.has("relations.to"):
        attention = inputs[f"{side}.attention"]
        logits = (
            ops.linear(attention, "relations.to")
            + _swap(ops.linear(attention, "relations.from"))
            + ops.linear(words, "relations.word").unsqueeze(1)
        )
        relations = (logits.permute(0, 3, 1, 2) + inputs[f"{side}.bias"]).softmax(-1)
    return _Side(inputs[f"cells.{side}"], words, relations)


def _grid(
    ops: Ops, inputs: Mapping[str, Tensor], rows: _Side, columns: _Side, *, flipped: bool
) -> Tensor:
    def turn(cells: Tensor) -> Tensor:
        return _swap(cells) if flipped else cells

    across = "row" if is_mirrored(ops) else "column"

    def both(name: str, of_rows: Tensor, of_columns: Tensor) -> Tensor:
        """`name` has a place for the axis. Both tensors have all the grid's cells."""
        if is_mirrored(ops):
            return ops.linear(of_rows + of_columns, name.format("row"))
        return ops.linear(of_rows, name.format("row")) + ops.linear(
            of_columns, name.format("column")
        )

    present, bias = turn(inputs["cells.present"]), turn(inputs["cells.bias"])
    state = turn(
        ops.linear(inputs["cells.shared"], "cells.shared")
        + both("cells.{}", rows.cells, columns.cells)
    )
    row, column = rows.words.unsqueeze(2), columns.words.unsqueeze(1)
    state = state + ops.linear(row, "words.row") + ops.linear(column, f"words.{across}")
    state = state + ops.linear(row, "words.row_match") * ops.linear(column, f"words.{across}_match")

    for name in (f"block{number}" for number in count(1)):
        if not ops.has(f"{name}.norm"):
            break
        x = ops.layer_norm(state, f"{name}.norm", _EPS) * present
        positive = ops.activate(x, "relu")  # So that padding, being zero, never wins a maximum.
        rivalry = ops.linear(x, f"{name}.rivalry") * 3.0 + bias
        change = (
            ops.conv(x, f"{name}.neighbours")
            + ops.linear(positive.amax(2, True), f"{name}.row_best")
            + ops.linear(positive.amax(1, True), f"{name}.{across}_best")
            + both(name + ".{}_share", rivalry.softmax(2) * 2.0, rivalry.softmax(1) * 2.0)
        )
        if rows.relations is not None:
            related = _follow(rows.relations, x), _swap(_follow(columns.relations, _swap(x)))
            change = change + both(name + ".{}_related", *related)
        state = state + ops.linear(ops.activate(change, "gelu"), f"{name}.out")
    return turn(ops.linear(ops.layer_norm(state, "final_norm", _EPS), "logit"))


def _follow(relations: Tensor, x: Tensor) -> Tensor:
    """Mix the rows of [batch, n, m, width], each share of the channels by its own relation."""
    shares = x.unflatten(3, (N_RELATIONS, -1)).permute(0, 3, 1, 2, 4)
    mixed = (relations @ shares.flatten(3)).reshape_as(shares)
    return mixed.permute(0, 2, 3, 1, 4).flatten(3)


def _swap(cells: Tensor) -> Tensor:
    return cells.permute(0, 2, 1, 3)
