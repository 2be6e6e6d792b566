"""Read the text that a browser shows, block by block. Markdown and DOCX are read through HTML."""

import re
from collections.abc import Iterator
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.records import InputFile
from shiftalign.text.passages import Passage
from shiftalign.text.sentences import is_broken_sentence

Element = Any
"""An element of an lxml tree. lxml has no types of its own."""

_INVISIBLE_TAGS = {
    "script",
    "style",
    "template",
    "noscript",
    "svg",
    "iframe",
    "rt",
    "rp",
    "annotation",
}
_BLOCK_TAGS = frozenset(
    "address article aside blockquote body button caption center dd details dialog div dl dt "  # noqa: SIM905
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol "
    "option p pre section summary table td textarea th title tr ul".split()
)
_MAX_NOTE_LABEL = 7  # Characters; a judgement. A longer link to a note is part of its sentence.
_NOTE_LINK = re.compile(r"#(?:footnote|endnote|fn|_ftn|_edn|cite_note)")
_BLOCK_END, _LINE_END = "\0", "\x01"  # Both are removed from the HTML before it is parsed.


def read(file: InputFile) -> Iterator[Passage]:
    """Return the paragraphs, headings, list items and table cells of an HTML file."""
    return passages_of(file.read_text(), file.name)


def passages_of(html: str, name: str) -> Iterator[Passage]:
    """Yield the text of each block of an HTML string. `name` is the file's name, for errors.

    A <br> also ends a passage, unless the sentence clearly goes on after it.
    """
    from lxml import etree

    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    # Browsers show what follows these two tags, and the parser would drop it.
    html = re.sub(r"</(?:body|html)\s*>|[\0\x01]", "", html, flags=re.IGNORECASE)
    root = etree.fromstring(f"{html} ".encode(errors="replace"), parser)
    for error in parser.error_log.filter_from_fatals():
        raise ShiftalignError(f"{name}, line {error.line}: {error.message.strip()}")
    if root is None:
        return
    for block in "".join(_visible_texts(root)).split(_BLOCK_END):
        passage = ""
        for line in block.split(_LINE_END):
            if not is_broken_sentence(passage.rstrip(), line):
                yield Passage(passage)
                passage = ""
            passage += "\n" + line
        yield Passage(passage)


def _visible_texts(root: Element) -> Iterator[str]:
    """Yield the visible texts of a tree in order, with a marker at each block's edge and <br>."""
    from lxml import etree

    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCK_TAGS:
            yield _BLOCK_END
        if event == "end":
            yield element.tail or ""
        elif _is_left_out(element):
            walk.skip_subtree()
        else:
            yield _LINE_END if element.tag == "br" else element.text or ""


def _is_left_out(element: Element) -> bool:
    """Return True if an element is invisible, or is the short label that links to a footnote."""
    if element.tag == "a" and _NOTE_LINK.match(element.get("href", "")):
        return len("".join(element.itertext())) <= _MAX_NOTE_LABEL
    return element.tag in _INVISIBLE_TAGS or element.get("hidden") is not None
