"""Write beads as one HTML page, in which pointing at a word lights up its translation.

The page holds only plain text and the offsets of the linked words. Its script marks the words of
each section as that comes into view, so that a whole book opens quickly.
"""

import base64
import hashlib
import json
import unicodedata
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import groupby

from shiftalign.formats.documents.scripts import is_right_to_left
from shiftalign.formats.xml import escaped, quoted
from shiftalign.links.alignment import DOUBTFUL_CONFIDENCE, Bead
from shiftalign.text.languages import language_name

_BEADS_PER_SECTION = 40  # A judgement: the browser lays out only the sections near the screen.
_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{title}</h1>
<p>Point at a word, tap it or reach it with Tab, and its translation lights up.</p></header>
<main>
"""


def write_page(beads: Iterable[Bead], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield the text of a page that needs no other file, with a row for each bead.

    Args:
        beads: The pairs. The words that light up together are those of each bead's `groups`.
        langs: The two languages' codes, or None if they are not known.
    """
    style, script = (
        (files(__package__) / name).read_text("utf-8") for name in ("page.css", "page.js")
    )
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    names = map(language_name, langs) if langs else ("Source", "translation")
    yield _HEAD.format(policy=policy, title=escaped(" and ".join(names)), style=style)
    with_text = (bead for bead in beads if bead.source_text or bead.target_text)
    for file_names, file_beads in _by_files(with_text):
        if any(file_names):
            yield "<h2>{}</h2>\n".format(
                " ".join(f"<bdi>{escaped(name)}</bdi>" for name in file_names)
            )
        for start in range(0, len(file_beads), _BEADS_PER_SECTION):
            rows = (_row(bead, langs) for bead in file_beads[start : start + _BEADS_PER_SECTION])
            yield f"<section>\n{''.join(rows)}</section>\n"
    yield f"</main>\n<script>{script}</script>\n</body>\n</html>\n"


def _digest(text: str) -> str:
    """Return the source expression by which a content security policy allows one inline text."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _by_files(beads: Iterable[Bead]) -> Iterator[tuple[tuple[str, str], list[Bead]]]:
    """Group consecutive beads by their two files. A side that names no file keeps the last one."""
    last_names = "", ""

    def file_names(bead: Bead) -> tuple[str, str]:
        """Return and remember the files that a bead stands under."""
        nonlocal last_names
        last_names = bead.source_file or last_names[0], bead.target_file or last_names[1]
        return last_names

    return ((names, list(group)) for names, group in groupby(beads, file_names))


def _row(bead: Bead, langs: tuple[str, str] | None) -> str:
    """Return the markup of one bead. Each side lists its linked words as start, end and group."""
    cells = []
    for side, text in enumerate((bead.source_text, bead.target_text)):
        words = sorted(
            (*span, number)
            for number, group in enumerate(bead.groups)
            for span in (group.source_spans, group.target_spans)[side] or ()
        )
        language = langs[side] if langs else ""
        attributes = f"lang={quoted(language.replace('_', '-'))} dir={_direction(text, language)}"
        if words:
            attributes += " data-words=" + quoted(json.dumps(words, separators=(",", ":")))
        cells.append(f"<p {attributes}>{escaped(text)}</p>")
    if not bead.source_text or not bead.target_text:
        cells.append("<small>No partner was found.</small>")
    elif bead.confidence < DOUBTFUL_CONFIDENCE:
        cells.append(f"<small>In doubt: the confidence is {bead.confidence:.2f}.</small>")
    sentences = bead.source_sentences or bead.target_sentences
    classes = "pair last" if sentences and sentences[-1].ends_passage else "pair"
    return f'<div class="{classes}">{"".join(cells)}</div>\n'


def _direction(text: str, language: str) -> str:
    """Return 'rtl' or 'ltr' for a text, by most of its letters or else by its language."""
    kinds = [unicodedata.bidirectional(char) for char in text] if not text.isascii() else []
    n_right_to_left = kinds.count("R") + kinds.count("AL")
    if n_right_to_left and (n_right_to_left > kinds.count("L") or is_right_to_left(language)):
        return "rtl"
    return "ltr"
