"""Set up markdown-it for Markdown as GitHub and site generators read it, with tokens' offsets."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline

InlineRule = Callable[["StateInline", bool], bool]

MAX_NESTING = 100
"""How deep lists and quotations may nest. It is a judgement."""
FORMULA = r"\$\$[^$]+\$\$|\$(?![\s$])[^$\n`]+(?<![\s\\])\$(?!\w)"
"""A pattern for a formula between dollar signs."""

_SHOWN_LITERAL = re.compile(rf"{FORMULA}|\{{\{{[^{{}}]+\}}\}}")
# These are a template's tag, a heading's id, a list of attributes, and GitHub's alerts.
_UNSEEN_LITERAL = re.compile(r"\{%[^{}]+%\}|\{(?:#|: ?)[^{}\n]+\}|\A\[![A-Za-z]+\](?:\n|\Z)")
_TASK_BOX = re.compile(r"\[[ xX]\] +")
_DIRECTIVE = re.compile(r":{3,}|!!! +\w+|\?\?\?\+? +\w+|\{%[^{}]+%\}\s*$|\{\{[<%][^{}]+\}\}\s*$")


@cache
def markdown_parser() -> "MarkdownIt":
    """Return a parser whose links, pictures and other inline markup have a 'span' in `meta`.

    The span counts the characters of the enclosing inline token's content.
    """
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin

    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING})
    parser.enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("fence", "directive", _skip_directive, {"alt": interrupts})
    rules = parser.inline.ruler
    rules.before("link", "literal", _read_literal)
    for name, rule in zip(rules.get_active_rules(), rules.getRules(""), strict=True):
        if name in ("link", "image", "autolink", "html_inline", "footnote_ref", "literal"):
            rules.at(name, _recording_span(rule))
    return parser


def _recording_span(rule: InlineRule) -> InlineRule:
    """Return a rule that also notes, on the last token that it adds, where its markup lies."""

    def read(state: "StateInline", silent: bool) -> bool:
        """Apply the rule. For a link or a picture, also note where its label ends."""
        start = state.pos
        if not rule(state, silent):
            return False
        if not silent:
            token = state.tokens[-1]
            token.meta["span"] = start, state.pos
            if token.type in ("link_close", "image") and token.markup != "autolink":
                bracket = start + (token.type == "image")
                token.meta["label_end"] = state.md.helpers.parseLinkLabel(state, bracket)
        return True

    return read


def _read_literal(state: "StateInline", silent: bool) -> bool:
    """Read a formula, a template's tag or a task's box as one token, which must stay as it is."""
    text, start, end = state.src, state.pos, state.posMax
    if text[start] not in "${[":
        return False
    shown = _SHOWN_LITERAL.match(text, start, end)
    match = shown or _UNSEEN_LITERAL.match(text, start, end)
    match = match or (_TASK_BOX.match(text, 0, end) if start == 0 else None)
    if not match:
        return False
    if not silent:
        state.push("literal", "", 0).content = match[0] if shown else ""
    state.pos = match.end()
    return True


def _skip_directive(state: "StateBlock", line: int, end_line: int, silent: bool) -> bool:
    """Pass over a line such as '::: tip', with which a site generator opens or closes a box."""
    start = state.bMarks[line] + state.tShift[line]
    if not _DIRECTIVE.match(state.src, start, state.eMarks[line]):
        return False
    if not silent:
        state.line = line + 1
    return True
