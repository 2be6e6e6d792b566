"""Links as a table: a row for each source word, and a column for each system."""

import io
from collections.abc import Collection

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from shiftalign.links.alignment import Cell
from shiftalign.links.scene import Scene, is_right_to_left, shown

_WIDTH = 200


def as_text(scene: Scene, *, colour: bool) -> str:
    """Beside gold, a wrong link ends in ✗, and a link that the gold only allows in ?."""
    columns: dict[str, Collection[Cell]] = {scene.title(k): v for k, v in scene.systems.items()}
    doubtful: Collection[Cell] = ()
    if scene.gold is not None:
        columns["gold"], doubtful = scene.gold.possible, scene.gold.possible - scene.gold.sure
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in "source", *columns:
        table.add_column(Text(title), overflow="fold")

    def partners(i: int, cells: Collection[Cell], title: str) -> Text:
        words = []
        for j in sorted(j for row, j in cells if row == i):
            word = _word(j, scene.target[j])
            if scene.is_wrong((i, j)):
                word.append(" ✗", "red")
            elif title == "gold" and (i, j) in doubtful:
                word.append(" ?", "red")
            words.append(word)
        return Text("  ").join(words)

    for i, word in enumerate(scene.source):
        table.add_row(_word(i, word), *(partners(i, cells, k) for k, cells in columns.items()))
    linked = [{j for _, j in cells} for cells in columns.values()]
    left = [[_word(j, w) for j, w in enumerate(scene.target) if j not in k] for k in linked]
    if any(left):
        table.add_row(Text("(no link)", "dim"), *map(Text("  ").join, left))
    file = io.StringIO()
    system = "standard" if colour else None
    Console(file=file, width=None if colour else _WIDTH, color_system=system).print(table)  # type: ignore[arg-type]
    return "\n".join(line.rstrip() for line in file.getvalue().splitlines())


def _word(index: int, word: str) -> Text:
    """A right-to-left word is isolated, so that it cannot swap places with its neighbours."""
    text = f"\u2068{shown(word)}\u2069" if is_right_to_left(word) else shown(word)
    return Text.assemble((f"{index} ", "dim"), text)
