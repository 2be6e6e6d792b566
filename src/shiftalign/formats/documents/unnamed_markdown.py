"""Recognise Markdown in a file that is named as plain text, such as a language model's reply."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from shiftalign.errors import logger_for
from shiftalign.formats.documents.blocks import Block, Kind
from shiftalign.formats.documents.markdown import MarkdownDocument
from shiftalign.formats.records import InputFile
from shiftalign.segments.tags import UNMISTAKABLE

log = logger_for(__name__)

_SUBHEADING = re.compile(r"^#{2,6} \S", re.MULTILINE)  # One '#' also starts a comment in code.
_TABLE_RULE = re.compile(r"^\|? *:?-+:? *\|[ :|-]*$", re.MULTILINE)
# This is markup whose letters a reader does not see.
_UNSEEN_MARKUP = re.compile(
    r"\]\([^()\n]*\)|\]\[[\w -]*\]|^\[[^\[\]\n]+\]: *\S+$"  # The address of a link.
    r"|^ *(?:```|~~~).*|\[(?:[xX]|[!^]\w+)\]|&#?\w+;"  # A fence, task, alert, note or entity.
    rf"|</?(?:{'|'.join(sorted(UNMISTAKABLE))})\b[^<>\n]*>",
    re.MULTILINE,
)


def markdown_blocks(lines: Sequence[str], file: InputFile, source_text: str = "") -> list[Block]:
    """Return the blocks of a plain file that is surely Markdown, and no blocks for any other.

    It is Markdown if it has a table or several headings, and loses no word when it is read so.

    Args:
        lines: The file's lines.
        file: The file.
        source_text: What a reader sees in the document that it translates, if that is known.
            Signs of Markdown that this has too are text, as in a block of code.
    """
    text = "\n".join(lines)
    has_subheading, has_table_rule = (
        sign.search(text) and not sign.search(source_text) for sign in (_SUBHEADING, _TABLE_RULE)
    )
    if not has_subheading and not has_table_rule:
        return []
    blocks = MarkdownDocument(text.encode(), replace(file, encoding="utf-8")).blocks
    n_of_kind = Counter(block.kind for block in blocks)
    has_headings = has_subheading and n_of_kind[Kind.HEADING] > 1
    has_table = has_table_rule and n_of_kind[Kind.CELL]
    letters = Counter(filter(str.isalpha, _UNSEEN_MARKUP.sub("", text)))
    lost_letters = letters - Counter("".join(block.segment.text for block in blocks))
    if lost_letters or not (has_headings or has_table):
        return []
    log.info("%s is read as Markdown.", file.name)
    return blocks
