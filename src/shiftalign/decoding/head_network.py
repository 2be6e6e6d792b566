"""The link head: a small network over the grid of word pairs, which gives each cell a logit.

In each block, a cell gets input from its eight neighbours, from the best of its row and column, and
from the cells of the words that are related to its own two words. Those relations are learned
mixtures of the encoder's attention, and are how an article or a particle follows its noun.

A mirrored head has no weights for columns. It uses those for rows, and its convolutions equal
their transposes, so one reading of the grid gives what both would.

In shapes, n and m count the source and the target words.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from shiftalign.runtime.ops import Ops, Tensor

N_RELATIONS = 4
"""The number of learned relations between a sentence's words, which stored heads all have. Each
carries an equal share of the channels."""

_NORM_EPSILON = 1e-5  # The default of torch's layer norm.


@dataclass(frozen=True)
class _EmbeddedSentence:
    """What the head has computed for the source or for the target sentences of a batch."""

    rankings: Tensor
    """[batch, n, m, channels]: how this side's words rank the other side's."""
    words: Tensor
    """[batch, words, width]: each word's embedding."""
    relations: Tensor | None
    """[batch, relations, words, words]: for each word, a distribution over its related words."""


def symmetric_logits(ops: Ops, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Run a link head, and return each cell's logit under "logits", as [batch, n, m, 1].

    The grid is read with each side as its rows, so swapping source and target changes nothing.
    """
    source, target = _embed_side(ops, inputs, "source"), _embed_side(ops, inputs, "target")
    by_source = _read_grid(ops, inputs, source, target, flipped=False)
    if is_mirrored(ops):
        return {"logits": by_source}
    by_target = _read_grid(ops, inputs, target, source, flipped=True)
    return {"logits": (by_source + by_target) * 0.5}


def one_way_logits(ops: Ops, inputs: Mapping[str, Tensor], *, flipped: bool) -> Tensor:
    """Run a link head with only one side as the grid's rows, which is all that training needs.

    The rows are the target's words if `flipped`. Either way, the logits are [batch, n, m, 1].
    """
    source, target = _embed_side(ops, inputs, "source"), _embed_side(ops, inputs, "target")
    rows, columns = (target, source) if flipped else (source, target)
    return _read_grid(ops, inputs, rows, columns, flipped=flipped)


def is_mirrored(ops: Ops) -> bool:
    """Return True if the head whose weights `ops` holds uses the same ones for rows and columns."""
    return not ops.has("cells.column")


def _embed_side(ops: Ops, inputs: Mapping[str, Tensor], side: str) -> _EmbeddedSentence:
    """Embed the words of the "source" or the "target" side, and find the relations among them."""
    words = ops.linear(inputs[f"{side}.facts"], "words.facts")
    if ops.has("words.vectors"):
        words = words + ops.linear(inputs[f"{side}.vectors"], "words.vectors")
    words = ops.activate(words, "gelu")
    relations = None
    if ops.has("relations.to"):
        attention = inputs[f"{side}.attention"]
        logits = (
            ops.linear(attention, "relations.to")
            + _transpose(ops.linear(attention, "relations.from"))
            + ops.linear(words, "relations.word").unsqueeze(1)
        )
        relations = (logits.permute(0, 3, 1, 2) + inputs[f"{side}.bias"]).softmax(-1)
    return _EmbeddedSentence(inputs[f"cells.{side}"], words, relations)


def _read_grid(
    ops: Ops,
    inputs: Mapping[str, Tensor],
    rows: _EmbeddedSentence,
    columns: _EmbeddedSentence,
    *,
    flipped: bool,
) -> Tensor:
    """Run the head's blocks over the grid, and return the logits as [batch, n, m, 1].

    `flipped` says that `rows` is the target, so that the grid is transposed while it is read.
    """

    def orient(cells: Tensor) -> Tensor:
        """Transpose a tensor of cells if the grid is read with the target as its rows."""
        return _transpose(cells) if flipped else cells

    column_name = "row" if is_mirrored(ops) else "column"
    is_cell, padding_bias = orient(inputs["cells.present"]), orient(inputs["cells.bias"])
    state = orient(
        ops.linear(inputs["cells.shared"], "cells.shared")
        + _project_both_axes(ops, "cells.{}", rows.rankings, columns.rankings)
    )
    row_words, column_words = rows.words.unsqueeze(2), columns.words.unsqueeze(1)
    state = state + ops.linear(row_words, "words.row")
    state = state + ops.linear(column_words, f"words.{column_name}")
    row_match = ops.linear(row_words, "words.row_match")
    state = state + row_match * ops.linear(column_words, f"words.{column_name}_match")

    number = 1
    while ops.has(f"block{number}.norm"):
        block = f"block{number}"
        normed = ops.layer_norm(state, f"{block}.norm", _NORM_EPSILON) * is_cell
        positive = ops.activate(normed, "relu")  # So padding, being zero, never wins a maximum.
        # By these scores, the cells of a row or a column compete for shares of it.
        rivalry = ops.linear(normed, f"{block}.rivalry") * 3.0 + padding_bias
        hidden = (
            ops.conv(normed, f"{block}.neighbours")
            + ops.linear(positive.amax(2, True), f"{block}.row_best")
            + ops.linear(positive.amax(1, True), f"{block}.{column_name}_best")
        )
        shares = rivalry.softmax(2) * 2.0, rivalry.softmax(1) * 2.0
        hidden = hidden + _project_both_axes(ops, block + ".{}_share", *shares)
        if rows.relations is not None:
            related = _mix_related(normed, rows.relations, columns.relations)
            hidden = hidden + _project_both_axes(
                ops, block + ".{}_related", *related, arrange=_channels_last
            )
        state = state + ops.linear(ops.activate(hidden, "gelu"), f"{block}.out")
        number += 1
    return orient(ops.linear(ops.layer_norm(state, "final_norm", _NORM_EPSILON), "logit"))


def _project_both_axes(
    ops: Ops,
    name: str,
    by_row: Tensor,
    by_column: Tensor,
    arrange: Callable[[Tensor], Tensor] = lambda cells: cells,
) -> Tensor:
    """Apply a linear layer to each of two tensors of cells, and add the results.

    `name` is the layers' name, with {} in place of "row" or "column". `arrange` turns either tensor
    into [batch, n, m, channels].
    """
    row_layer, column_layer = name.format("row"), name.format("column")
    if is_mirrored(ops):
        return ops.linear(arrange(by_row + by_column), row_layer)
    return ops.linear(arrange(by_row), row_layer) + ops.linear(arrange(by_column), column_layer)


def _mix_related(cells: Tensor, of_rows: Tensor, of_columns: Tensor) -> tuple[Tensor, Tensor]:
    """Replace each row, and then each column, by a weighted mean of those of its related words.

    Args:
        cells: [batch, n, m, width]. Each relation mixes its own share of the channels.
        of_rows: The relations among the rows' words, as [batch, relations, n, n].
        of_columns: The same for the columns' words.

    Returns:
        The mixed rows and the mixed columns, both as [batch, relations, share of width, n, m].
    """
    grids = cells.permute(0, 3, 1, 2).unflatten(1, (N_RELATIONS, -1))
    mixed_columns = grids.flatten(2, 3) @ of_columns.permute(0, 1, 3, 2)
    return of_rows.unsqueeze(2) @ grids, mixed_columns.reshape_as(grids)


def _channels_last(grids: Tensor) -> Tensor:
    """Turn [batch, relations, share of width, n, m] into [batch, n, m, width]."""
    return grids.flatten(1, 2).permute(0, 2, 3, 1)


def _transpose(cells: Tensor) -> Tensor:
    """Exchange the rows and the columns of a [batch, rows, columns, channels] tensor."""
    return cells.permute(0, 2, 1, 3)
