"""HTML: the text that a reader sees, block by block. Markdown and DOCX are read through it."""

import re
from collections.abc import Iterator

from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents.whole import read_text
from shiftalign.formats.records import InputFile
from shiftalign.formats.xml import Element
from shiftalign.text.passages import Passage
from shiftalign.text.sentences import is_broken_sentence

_UNSEEN = {"script", "style", "template", "noscript", "svg", "iframe", "rt", "rp", "annotation"}
_BLOCKS = frozenset(
    "address article aside blockquote body button caption center dd details dialog div dl dt "  # noqa: SIM905
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol "
    "option p pre section summary table td textarea th title tr ul".split()
)
_NOTE_LINK = re.compile(r"#(?:footnote|endnote|fn|_ftn|_edn|cite_note)")
_BLOCK_END, _LINE_END = "\0", "\x01"  # Neither is left in parsed text.


def read(file: InputFile) -> Iterator[Passage]:
    return passages_of(read_text(file), file.name)


def passages_of(html: str, name: str) -> Iterator[Passage]:
    from lxml import etree

    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    # Browsers show what follows these two tags, and the parser would drop it.
    html = re.sub(r"</(?:body|html)\s*>|[\0\x01]", "", html, flags=re.IGNORECASE)
    root = etree.fromstring(f"{html} ".encode(errors="replace"), parser)
    for error in parser.error_log.filter_from_fatals():
        raise ShiftalignError(f"{name}, line {error.line}: {error.message.strip()}")
    for block in "".join(_texts(root)).split(_BLOCK_END) if root is not None else ():
        held = ""
        for line in block.split(_LINE_END):
            if not is_broken_sentence(held.rstrip(), line):
                yield Passage(held)
                held = ""
            held += "\n" + line
        yield Passage(held)


def _texts(root: Element) -> Iterator[str]:
    from lxml import etree

    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            yield _BLOCK_END
        if event == "end":
            yield element.tail or ""
        elif _is_unseen(element):
            walk.skip_subtree()
        else:
            yield _LINE_END if element.tag == "br" else element.text or ""


def _is_unseen(element: Element) -> bool:
    """Or no part of a sentence, as the mark of a footnote is not."""
    if element.tag == "a" and _NOTE_LINK.match(element.get("href", "")):
        return len("".join(element.itertext())) < 8
    return element.tag in _UNSEEN or element.get("hidden") is not None
