"""ICU's plurals and selects, as in {n, plural, one {a file} other {# files}}."""

import re
from typing import NamedTuple

_HEAD = re.compile(
    r"\{\s*(?P<name>[\w.]{1,80})\s*,\s*(?P<kind>plural|selectordinal|select)\s*,"
    r"(?:\s*offset\s*:\s*\d+)?"
)
_KEY = re.compile(r"\s*([^\s{}]{1,80})\s*(?=\{)")
_MAX_DEPTH = 20  # Of braces.


class Branch(NamedTuple):
    """Where its text stands, without its braces."""

    key: str
    start: int
    end: int


class Choice(NamedTuple):
    """From its first brace to past its last."""

    name: str
    is_plural: bool
    start: int
    end: int
    branches: list[Branch]


def choices(text: str) -> list[Choice]:
    """Those that are well formed and lie inside no other."""
    heads = list(_HEAD.finditer(text))
    closers, found = _closers(text) if heads else {}, list[Choice]()
    for head in heads:
        if head.start() not in closers or (found and head.start() < found[-1].end):
            continue
        branches, place, last = [], head.end(), closers[head.start()]
        while (key := _KEY.match(text, place, last)) and key.end() in closers:
            branches.append(Branch(key[1], key.end() + 1, closers[key.end()]))
            place = closers[key.end()] + 1
        if branches and not text[place:last].strip():
            is_plural = head["kind"] != "select"
            found.append(Choice(head["name"], is_plural, head.start(), last + 1, branches))
    return found


def starts_choice(text: str) -> bool:
    """Whether it has the start of one, well formed or not."""
    return bool(_HEAD.search(text))


def _closers(text: str) -> dict[int, int]:
    """By the place of the brace that each one closes."""
    found, opened = {}, []
    for brace in re.finditer("[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            start = opened.pop()
            if len(opened) < _MAX_DEPTH:
                found[start] = brace.start()
    return found
