"""The public picture of one pair's links."""

import os
from collections.abc import Mapping

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import open_output, plain_suffix
from shiftalign.formats.links import parse_pharaoh
from shiftalign.links.alignment import Alignment
from shiftalign.links.conventions import check_inside
from shiftalign.pictures import grid
from shiftalign.pictures.scene import Scene
from shiftalign.text.words import Pair

FORMATS = ("text", "svg", "png", "html")
MAX_WORDS = 300
MAX_SYSTEMS = 8
_PNG_ZOOM = 2
_MAX_PNG_CELLS = 20_000  # Past this it is not zoomed.


class Picture:
    """One pair's links, by one system or by several side by side.

    `str()` gives a table for a terminal, and a notebook shows the grid.

    Args:
        alignments: One, or several of the same words by name.
        gold: Links in Pharaoh format, such as "0-0 1p2".
    """

    def __init__(
        self, alignments: Alignment | Mapping[str, Alignment], gold: str | None = None
    ) -> None:
        named = alignments if isinstance(alignments, Mapping) else {"links": alignments}
        if not all(isinstance(alignment, Alignment) for alignment in named.values()):
            raise ShiftalignError(f"give an Alignment, or several by name; not {alignments!r:.60}")
        pairs = {Pair(alignment.source, alignment.target) for alignment in named.values()}
        if len(pairs) != 1 or len(named) > MAX_SYSTEMS:
            raise ShiftalignError(
                f"a picture takes 1 to {MAX_SYSTEMS} alignments of the same words"
            )
        (pair,) = pairs
        if max(map(len, pair)) > MAX_WORDS:
            raise ShiftalignError(f"a picture takes at most {MAX_WORDS} words a side")
        systems = {str(k): {(i, j): p for i, j, p in v.links} for k, v in named.items()}
        right = None if gold is None else parse_pharaoh(gold)
        for name, cells in [*systems.items(), ("the gold", right.possible if right else ())]:
            check_inside(pair, cells, name)
        self._scene = Scene(*pair, systems, right)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As SVG, PNG or HTML, by the file's name."""
        name = os.fspath(path)
        if (kind := plain_suffix(name)[1:]) not in FORMATS[1:]:
            raise ShiftalignError(f"{name} must end in .svg, .png or .html")
        with open_output(name, []) as file:
            file.buffer.write(self._as_bytes(kind))

    def _as_bytes(self, kind: str, *, colour: bool = False) -> bytes:
        scene = self._scene
        if kind == "text":
            from shiftalign.pictures.terminal import as_text

            return (as_text(scene, colour=colour) + "\n").encode()
        if kind != "png":
            return (grid.as_svg if kind == "svg" else grid.as_html)(scene).encode()
        import resvg_py

        n_cells = len(scene.source) * len(scene.target) * (len(scene.systems) + 1)
        return resvg_py.svg_to_bytes(
            grid.as_svg(scene), zoom=_PNG_ZOOM if n_cells < _MAX_PNG_CELLS else 1
        )

    def __str__(self) -> str:
        return self._as_bytes("text").decode().rstrip("\n")

    def _repr_html_(self) -> str:
        return grid.as_svg(self._scene)


def in_notebook(alignment: Alignment) -> str | None:
    """None leaves the notebook to show plain text."""
    too_long = max(len(alignment.source), len(alignment.target)) > MAX_WORDS
    return None if alignment.error or too_long else Picture(alignment)._repr_html_()
