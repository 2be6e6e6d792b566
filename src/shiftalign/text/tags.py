"""What the name of an HTML or DITA tag says of the text around it."""

import re

VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "track", "wbr"}
)
"""HTML writes these with no end tag."""
BREAKS = frozenset({"br", "hr", "tab", "line-break", "linebreak", "lb"})
PICTURES = frozenset({"img", "image", "icon", "svg", "inlinegraphic"})
LINKS = frozenset({"a", "xref", "link"})
BLOCKS = frozenset(
    "p div li ul ol dl dt dd table thead tbody tr td th h1 h2 h3 h4 h5 h6 blockquote pre "  # noqa: SIM905
    "title caption option section header footer button label entry row para listitem cell "
    "paragraph".split()
)
"""Their text is never part of a word outside them."""
STYLES = frozenset({"a", "b", "i", "u", "s", "em", "strong", "span", "font", "sub", "sup", "small"})
VERBATIM = frozenset({"code", "kbd", "samp", "tt", "var", "pre", "codeph", "filepath"})
"""Their text is never translated."""
ICONS = frozenset({"mat-icon", "mat_icon", "rt", "rp", "script", "style"})
"""Nor is theirs, and it is no word of the sentence."""
KNOWN = VOID | BREAKS | PICTURES | BLOCKS | STYLES

_NAME = re.compile(r"</?(?:\w+:)?([\w-]*)")


def tag_name(tag: str) -> str:
    """In lower case and without a prefix. It is empty if this is no tag."""
    found = _NAME.match(tag)
    return found[1].lower() if found else ""
