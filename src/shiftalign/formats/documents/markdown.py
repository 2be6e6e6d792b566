"""Read Markdown, as CommonMark with GitHub's tables."""

import re
from collections.abc import Iterator

from shiftalign.formats.documents.html import passages_of
from shiftalign.formats.records import InputFile
from shiftalign.text.passages import Passage

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+) *\n[\w-]+ *[:=].*?\n\1 *$", re.DOTALL | re.MULTILINE)
_MAX_NESTING = 200  # A judgement. The parser leaves out what lies deeper.


def read(file: InputFile) -> Iterator[Passage]:
    """Return the paragraphs of a Markdown file, without its front matter."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING})
    text = _FRONT_MATTER.sub("", file.read_text())
    return passages_of(parser.enable(["table", "strikethrough"]).render(text), file.name)
