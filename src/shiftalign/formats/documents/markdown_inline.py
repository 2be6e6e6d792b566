"""Turn the inline tokens of one Markdown paragraph, heading or cell into text and codes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from shiftalign.formats.documents.blocks import BlockTranslation, Kind
from shiftalign.formats.documents.html_blocks import HtmlBlocks
from shiftalign.formats.documents.html_tree import parse_html
from shiftalign.formats.documents.inline import (
    FIXED_TAG,
    NOTE_TAG,
    break_code,
    code_pair,
    tidy_segment,
)
from shiftalign.formats.documents.markdown_spelling import escape_markdown
from shiftalign.formats.documents.splicing import SplicedText
from shiftalign.segments.codes import code_for_tag
from shiftalign.segments.segment import Code, Role

if TYPE_CHECKING:
    from markdown_it.token import Token

_TITLE = re.compile(r"""\s("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')\s*\)$""")


class InlineReader:
    """Reads one inline token, and adds a block for each description inside it.

    Args:
        source: The file's text.
        offsets: The offset in the file of each character of the token's content.
        indent: What a further line of the paragraph starts with, such as '> '.
    """

    def __init__(self, source: SplicedText, offsets: Sequence[int], indent: str) -> None:
        self._source, self._offsets, self._indent = source, offsets, indent

    def parts(self, tokens: Sequence["Token"]) -> Iterator[str | Code]:
        """Yield the text and the codes of the token's children."""
        end_codes: list[Code] = []
        remaining = enumerate(tokens)
        for index, token in remaining:
            if token.type == "link_open" and token.markup == "autolink":
                (_, text), (_, last) = next(remaining), next(remaining)
                yield from self._fixed_text(last, text.content)
            elif token.nesting > 0:
                start, end = code_pair(token.markup, token.markup, token.tag)
                if token.type == "link_open":
                    start, end = self._link_codes(tokens, index)
                end_codes.append(end)
                yield start
            elif token.nesting < 0:
                yield end_codes.pop()
            else:
                yield from self._leaf_parts(token)

    def _leaf_parts(self, token: "Token") -> Iterator[str | Code]:
        """Yield the text and the codes of a token that neither opens nor closes a pair."""
        if token.type == "softbreak":
            yield "\n"
        elif token.type == "hardbreak":
            yield break_code(f"  \n{self._indent}")
        elif token.type == "code_inline":
            start, end = code_pair(token.markup, token.markup, "code")
            yield from (start, token.content, end)
        elif token.type == "literal" and token.content:
            yield from self._fixed_text(token, token.content)
        elif token.type == "literal":
            yield Code(self._markup(token), Role.POINT)
        elif token.type == "footnote_ref":
            markup = self._markup(token)
            yield Code(markup, Role.POINT, key=markup, tag_name=NOTE_TAG)
        elif token.type == "image":
            self._add_alt_text(token)
            self._add_title(token, str(token.attrs.get("title", "")))
            yield self._with_span(Code(self._markup(token), Role.PICTURE, tag_name="img"), token)
        elif token.type == "html_inline":
            yield self._tag_code(token)
        else:
            yield token.content

    def _span(self, token: "Token") -> tuple[int, int]:
        """Return the offsets in the file of a token's markup."""
        start, end = token.meta["span"]
        return self._offsets[start], self._offsets[end - 1] + 1

    def _markup(self, token: "Token") -> str:
        """Return a token as the file spells it."""
        return self._source.text[slice(*self._span(token))]

    def _with_span(self, code: Code, token: "Token") -> Code:
        """Return the code, having noted that it is spelled as this token is."""
        self._source.code_spans[code] = self._span(token)
        return code

    def _fixed_text(self, token: "Token", text: str) -> tuple[Code, str, Code]:
        """Return the parts of an autolink or a formula, which shows this text."""
        start, end = code_pair(self._markup(token), "", FIXED_TAG)
        return start, text, end

    def _tag_code(self, token: "Token") -> Code:
        """Return the code for one HTML tag or comment."""
        for element in parse_html(self._source.text, "", *self._span(token)).children:
            HtmlBlocks(self._source).add_descriptions(element)
        code = code_for_tag(self._markup(token), token.content)
        if code.role is Role.UNKNOWN or not code.tag_name:
            code = replace(code, role=Role.POINT, family="", key="")
        return self._with_span(code, token)

    def _link_codes(self, tokens: Sequence["Token"], index: int) -> tuple[Code, Code]:
        """Return the codes of the link that opens at an index. The second has its destination."""
        last = next(
            tokens[later]
            for later in range(index, len(tokens))
            if tokens[later].type == "link_close" and "label_end" in tokens[later].meta
        )
        (start, end), label_end = self._span(last), self._offsets[last.meta["label_end"]]
        text = self._source.text
        if text[label_end:end] in ("]", "][]"):  # Its own text names its destination.
            return code_pair("[", f"][{text[start + 1 : label_end]}]", "a")
        codes = code_pair("[", text[label_end:end], "a")
        self._source.code_spans[codes[1]] = label_end, end
        self._add_title(last, str(tokens[index].attrs.get("title", "")))
        return codes

    def _add_alt_text(self, token: "Token") -> None:
        """Add a picture's alternative text as a block."""
        (start, end), label_end = self._span(token), self._offsets[token.meta["label_end"]]
        text, reference = self._source.text, ""
        if text[label_end:end] in ("]", "][]"):
            reference, label_end = f"][{text[start + 2 : label_end]}]", end
        children = token.children or []
        segment = tidy_segment("\n" if child.tag == "br" else child.content for child in children)
        write = partial(self._write_description, start + 2, label_end, "", reference)
        self._source.add_block(segment, Kind.DESCRIPTION, start, write)

    def _add_title(self, token: "Token", title: str) -> None:
        """Add the tooltip of a link or a picture as a block, if it is written in place."""
        if title and (match := _TITLE.search(self._source.text, *self._span(token))):
            write = partial(self._write_description, *match.span(1), '"', '"')
            self._source.add_block(tidy_segment([title]), Kind.DESCRIPTION, match.start(), write)

    def _write_description(
        self, start: int, end: int, opener: str, closer: str, new: BlockTranslation
    ) -> None:
        """Replace the stretch of a description with its translation, between two marks."""
        if new.paragraphs:
            text = escape_markdown(new.text).replace("|", "\\|")
            text = text.replace(opener, f"\\{opener}") if opener else text
            self._source.replace(start, end, opener + text + closer)
