"""Spell a segment as Markdown, so that its codes work and its text never becomes markup."""

import re
from collections.abc import Callable, Sequence

from shiftalign.formats.documents.inline import parts_to_write
from shiftalign.formats.documents.markdown_parser import FORMULA, markdown_parser
from shiftalign.segments.segment import Code, Role, Segment

_EMPHASIS_TAGS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "del"}
_INLINE_MARKUP = re.compile(
    r"\\(?![^\W_])|[`\[\]]|<(?![\s\d=])|&(?=#?\w+;)|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])"
    rf"|(?={FORMULA})\$|\$(?![\d\s])|\{{(?=[{{%#:]|$)"
)
_STARTS_BLOCK = re.compile(r"#+(?= |$)|[>|]|[-+](?= |$)|[-=][-= |:]*$|:-|:::|!!!|\?\?\?")
_STARTS_NUMBERED_ITEM = re.compile(r"^(\d+)([.)])(?= |$)")


def escape_markdown(text: str, *, starts_line: bool = False) -> str:
    """Return text with a backslash before each character that Markdown could take for markup."""
    text = _INLINE_MARKUP.sub(lambda match: "\\" + match[0], text)
    if text.count("~") > 1 or text.startswith("~") or text.endswith("~"):
        text = text.replace("~", "\\~")
    if starts_line:
        text = _STARTS_NUMBERED_ITEM.sub(r"\1\\\2", text)
        text = "\\" + text if _STARTS_BLOCK.match(text) else text
    return text


def spell_markdown(segment: Segment, spell_code: Callable[[Code], str], starts_line: bool) -> str:
    """Return a segment as inline Markdown.

    Markdown ignores an underscore inside a word, and an asterisk between a letter and punctuation.
    So emphasis falls back on asterisks, and then on HTML tags, until the parser finds all of it.

    Args:
        segment: Text with the codes that the Markdown reader made.
        spell_code: Returns a code as its file spells it.
        starts_line: Whether the text will stand where a list item or a heading could start.
    """
    parts = parts_to_write(segment)
    emphases = [code for code in segment.codes if code.markup in _EMPHASIS_TAGS]
    wanted = [
        "s" if code.markup == "~~" else _EMPHASIS_TAGS[code.markup]
        for code in emphases
        if code.role is Role.OPEN
    ]
    for marks in {}, {code: code.markup.replace("_", "*") for code in emphases}:
        text = _spell_parts(parts, marks, spell_code, starts_line)
        if not emphases or _emphases_in(text) == wanted:
            return text
    marks = {
        code: f"<{'/' if code.role is Role.CLOSE else ''}{_EMPHASIS_TAGS[code.markup]}>"
        for code in emphases
    }
    return _spell_parts(parts, marks, spell_code, starts_line)


def _emphases_in(text: str) -> list[str]:
    """Return the tag of each emphasis that the parser finds in inline Markdown, in order."""
    tokens = markdown_parser().parseInline(text)[0].children or []
    return [token.tag for token in tokens if token.nesting > 0 and token.markup in _EMPHASIS_TAGS]


def _spell_parts(
    parts: Sequence[str | Code],
    marks: dict[Code, str],
    spell_code: Callable[[Code], str],
    starts_line: bool,
) -> str:
    """Join text and codes, with these marks in place of the markup of some of the codes."""
    texts = [""]
    in_code_span = False
    for part in parts:
        if isinstance(part, Code) and part.markup.startswith("`"):
            in_code_span = part.role is Role.OPEN
        elif isinstance(part, Code):
            markup = marks.get(part) or spell_code(part)
            if markup.startswith("[") and texts[-1].endswith("!"):  # It would become a picture.
                texts[-1] = texts[-1][:-1] + "\\!"
            texts.append(markup)
            starts_line = "\n" in markup and not markup.rpartition("\n")[2].strip(" >")
        elif in_code_span:
            # Two spans that touch would read as one, so a comment comes between them.
            texts.append(("<!-- -->" if texts[-1].endswith("`") else "") + _code_span(part))
            starts_line = False
        else:
            text = escape_markdown(part, starts_line=starts_line)
            follows_bracket = texts[-1].endswith("]") and text.startswith(("(", ":"))
            texts.append("\\" + text if follows_bracket else text)
            starts_line = False
    return "".join(texts)


def _code_span(text: str) -> str:
    """Return text between backticks, with more of them than any run inside it has."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{text}{padding}{fence}"
