"""Markdown, as CommonMark with GitHub's tables. Its front matter is no text."""

import re
from collections.abc import Iterator

from shiftalign.formats.documents.html import passages_of
from shiftalign.formats.documents.whole import read_text
from shiftalign.formats.records import InputFile
from shiftalign.text.passages import Passage

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+) *\n[\w-]+ *[:=].*?\n\1 *$", re.DOTALL | re.MULTILINE)
_MAX_NESTING = 200  # The parser leaves out what lies deeper.


def read(file: InputFile) -> Iterator[Passage]:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING})
    text = _FRONT_MATTER.sub("", read_text(file))
    return passages_of(parser.enable(["table", "strikethrough"]).render(text), file.name)
