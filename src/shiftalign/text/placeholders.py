"""Compare the placeholders and tags of a text with those of its translation."""

import re
from collections import Counter

from shiftalign.text.choices import choices
from shiftalign.text.protected import Kind, protected
from shiftalign.text.tags import tag_name

_MAY_BE_AMOUNT = re.compile(r"[%$]\d")  # Turkish writes a percentage as Qt does a placeholder.


def without_protected(text: str) -> str:
    """With as many spaces in place of each, so that offsets still hold."""
    parts, done = [], 0
    for start, end, _ in protected(text):
        if not _MAY_BE_AMOUNT.fullmatch(text, start, end):
            parts += [text[done:start], " " * (end - start)]
            done = end
    return "".join(parts) + text[done:]


def placeholders(text: str) -> Counter[str]:
    """Each in the form that a translation must have it in. One with a name may be repeated."""
    found: Counter[str] = Counter()
    items = protected(text)
    if items and (own := choices(text)):  # Each language has its own branches.
        return Counter({f"{{{choice.name}, …}}": 1 for choice in own})
    for start, end, kind in items:
        written = text[start:end]
        if kind is Kind.TAG and tag_name(written) != "br":
            found[f"{'</' if written[1] == '/' else '<'}{tag_name(written)}>"] += 1
        elif kind is not Kind.PLACEHOLDER or written == "%%" or _MAY_BE_AMOUNT.fullmatch(written):
            continue
        elif is_named(written):
            found[usual_form(written)] = 1
        else:
            found[usual_form(written)] += 1
    return found


def is_named(placeholder: str) -> bool:
    return bool(re.search(r"[({<].*\w", placeholder))


def usual_form(placeholder: str) -> str:
    """The same for {{ n }} and {{n}}, and for %s and %2$s."""
    return re.sub(r" |(?<=^%)\d+\$", "", placeholder)


def is_unnumbered(placeholder: str) -> bool:
    """Whether it is filled by its order among the others."""
    is_printf = re.fullmatch(r"%[^%($<{]*[^%($<{\d]", placeholder)
    return bool(is_printf) or placeholder == "{}" or placeholder.startswith(("{:", "{!"))


def unnumbered(text: str) -> list[str]:
    found = (text[start:end] for start, end, kind in protected(text) if kind is Kind.PLACEHOLDER)
    return list(filter(is_unnumbered, found))
