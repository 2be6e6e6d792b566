"""Links as grids side by side in SVG: the source down the side, the target along the top."""

import unicodedata
from collections.abc import Iterator, Mapping
from html import escape

from shiftalign.links.alignment import Cell
from shiftalign.links.scene import Scene, is_right_to_left, shown

_CELL, _FONT, _MARGIN, _LINE = 20, 13, 12, 24
_SLANT = 60  # Degrees.
_RIGHT, _WRONG, _SURE, _POSSIBLE = "#1d4e89", "#d1495b", "#b9c6d2", "#e9eef2"
_FAMILIES = (
    "'Noto Sans', 'DejaVu Sans', 'Segoe UI', 'Helvetica Neue', Arial, 'Liberation Sans', sans-serif"
)
_LEGEND = "Grey cells: gold (pale: possible). Red: not in the gold."


def as_svg(scene: Scene) -> str:
    panels = {scene.title(name): links for name, links in scene.systems.items()}
    if scene.gold is not None:
        panels["gold"] = dict.fromkeys(scene.gold.sure, 1.0)
    longest_source, longest_target = (
        max((_width(shown(word)) for word in words), default=0)
        for words in (scene.source, scene.target)
    )
    left, top = _MARGIN + longest_source + 6, _MARGIN + round(0.87 * longest_target) + _FONT
    grid_height = _CELL * len(scene.source)
    step = max(_CELL * len(scene.target) + longest_target // 2, *map(_width, panels)) + 2 * _MARGIN
    parts = [
        _text(word, f'x="{left - 6}" y="{top + _CELL * i + 14}" text-anchor="end"')
        for i, word in enumerate(scene.source)
    ]
    for k, (title, links) in enumerate(panels.items()):
        parts += [
            f'<g transform="translate({left + k * step} {top})">',
            *_panel(scene, links),
            f'<text y="{grid_height + _LINE - 4}" font-weight="bold">{escape(title)}</text></g>',
        ]
    width, height = left + len(panels) * step, top + grid_height + _LINE + _MARGIN
    if scene.gold is not None:
        parts.append(f'<text x="{left}" y="{height + 4}" fill="#555">{_LEGEND}</text>')
        width, height = max(width, left + _width(_LEGEND)), height + _LINE
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{_FAMILIES}" font-size="{_FONT}" '
            'role="img" aria-label="Word alignment">',
            f'<rect width="{width}" height="{height}" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


def as_html(scene: Scene) -> str:
    sentences = "".join(
        f'<p dir="auto">{escape(" ".join(map(shown, words)))}</p>\n'
        for words in (scene.source, scene.target)
    )
    return (
        '<!doctype html>\n<meta charset="utf-8">\n<title>Word alignment</title>\n'
        f'<body style="font-family: {_FAMILIES}">\n{sentences}{as_svg(scene)}'
    )


def _panel(scene: Scene, links: Mapping[Cell, float]) -> Iterator[str]:
    width, height = _CELL * len(scene.target), _CELL * len(scene.source)
    for j, word in enumerate(scene.target):
        yield _text(word, f'transform="translate({_CELL * j + 13} -5) rotate(-{_SLANT})"')
    if scene.gold:
        for cell in sorted(scene.gold.possible):
            yield _square(cell, 0, _SURE if cell in scene.gold.sure else _POSSIBLE) + "/>"
    lines = [f"M{x} 0V{height}" for x in range(0, width + 1, _CELL)]
    lines += [f"M0 {y}H{width}" for y in range(0, height + 1, _CELL)]
    yield f'<path d="{"".join(lines)}" stroke="#ccc" fill="none"/>'
    for (i, j), probability in sorted(links.items()):
        tip = escape(f"{shown(scene.source[i])} – {shown(scene.target[j])}: {probability:.2f}")
        square = _square((i, j), 4, _WRONG if scene.is_wrong((i, j)) else _RIGHT)
        yield f'{square} opacity="{0.3 + 0.7 * probability:.2f}"><title>{tip}</title></rect>'


def _square(cell: Cell, inset: int, colour: str) -> str:
    """Without the tag's end."""
    (y, x), size = (_CELL * k + inset for k in cell), _CELL - 2 * inset
    return f'<rect x="{x}" y="{y}" width="{size}" height="{size}" fill="{colour}"'


def _text(word: str, attributes: str) -> str:
    """The marks keep a right-to-left word's own punctuation on its proper side."""
    text = f"\u200f{shown(word)}\u200f" if is_right_to_left(word) else shown(word)
    return f"<text {attributes}>{escape(text)}</text>"


def _width(text: str) -> int:
    """A generous guess, since the font is the viewer's."""
    wide = sum(unicodedata.east_asian_width(char) in "WF" or char in "MWmw@" for char in text)
    return round(_FONT * (0.68 * len(text) + 0.34 * wide))
