"""The public picture of one pair's links."""

import os
from collections.abc import Mapping

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.links.pharaoh import parse_pharaoh
from shiftalign.formats.outputs import open_output
from shiftalign.links import grid
from shiftalign.links.alignment import Alignment
from shiftalign.links.conventions import check_inside
from shiftalign.links.scene import MAX_SHOWN_WORDS, Scene
from shiftalign.text.words import Pair

FORMATS = ("text", "svg", "png", "html")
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
        self._scene = scene_of(alignments, gold)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As SVG, PNG or HTML, by the file's name."""
        name = os.fspath(path)
        kind = plain_suffix(name).removeprefix(".")
        if kind not in ("svg", "png", "html"):
            raise ShiftalignError(f"{name} must end in .svg, .png or .html")
        with open_output(name, [], kind) as file:
            file.buffer.write(render(self._scene, kind))

    def __str__(self) -> str:
        return render(self._scene, "text").decode().rstrip("\n")

    def _repr_html_(self) -> str:
        return grid.as_svg(self._scene)


def scene_of(alignments: Alignment | Mapping[str, Alignment], gold: str | None = None) -> Scene:
    """From the arguments of `Picture`."""
    named = alignments if isinstance(alignments, Mapping) else {"links": alignments}
    if not all(isinstance(alignment, Alignment) for alignment in named.values()):
        raise ShiftalignError(f"give an Alignment, or several by name; not {alignments!r:.60}")
    pairs = {Pair(alignment.source, alignment.target) for alignment in named.values()}
    if len(pairs) != 1 or len(named) > MAX_SYSTEMS:
        raise ShiftalignError(f"a picture takes 1 to {MAX_SYSTEMS} alignments of the same words")
    (pair,) = pairs
    if max(map(len, pair)) > MAX_SHOWN_WORDS:
        raise ShiftalignError(f"a picture takes at most {MAX_SHOWN_WORDS} words a side")
    systems = {}
    for name, alignment in named.items():
        systems[str(name)] = {(i, j): probability for i, j, probability in alignment.links}
        check_inside(pair, systems[str(name)], str(name))
    gold_links = None if gold is None else parse_pharaoh(gold)
    if gold_links:
        check_inside(pair, gold_links.possible, "the gold")
    return Scene(*pair, systems, gold_links)


def render(scene: Scene, kind: str, *, colour: bool = False) -> bytes:
    """In one of `FORMATS`. `colour` is for text."""
    if kind == "text":
        from shiftalign.jobs.pictures.terminal import as_text

        return (as_text(scene, colour=colour) + "\n").encode()
    if kind == "html":
        return grid.as_html(scene).encode()
    if kind == "svg":
        return grid.as_svg(scene).encode()
    import resvg_py

    n_cells = len(scene.source) * len(scene.target) * (len(scene.systems) + 1)
    zoom = _PNG_ZOOM if n_cells < _MAX_PNG_CELLS else 1
    return resvg_py.svg_to_bytes(grid.as_svg(scene), zoom=zoom)
