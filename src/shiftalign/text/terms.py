"""A glossary, and where its terms stand in a sentence."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.text.protected import Kind, protected
from shiftalign.text.segments import segment
from shiftalign.text.words import is_text

MAX_TERM_CHARACTERS = 300

_AROUND_MARKS = re.compile(r" (?=\W)|(?<=\W) ")
_PLAIN = str.maketrans({"’": "'", "‐": "-"} | dict.fromkeys("\xad\u200b\u200e\u200f\u2060\ufeff"))


class Entry(NamedTuple):
    """A term and its translation."""

    source: str
    target: str
    place: str
    """For messages, such as 'terms.csv, line 3'."""
    extra: tuple[tuple[str, str], ...] = ()
    """Its other columns, each with its name."""


class Match(NamedTuple):
    """Where a term stands in a text, in code points."""

    start: int
    end: int
    entry: Entry


def term_key(text: str) -> str:
    """The same whatever the letter case, Unicode form, apostrophe or spacing around marks."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN).replace("İ", "i")
    text = text.casefold()
    return text if text.isalnum() else _AROUND_MARKS.sub("", " ".join(text.split()))


class Glossary:
    """Entries by `term_key`. Two translations of one term are refused."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries: dict[str, Entry] = {}
        for source, target, place, _ in entries:
            key, entry = term_key(source), Entry(source.strip(), target.strip(), place)
            if problem := _problem(key, entry):
                raise ShiftalignError(f"{place}: {problem}")
            first = self.entries.setdefault(key, entry)
            if first is not entry and _spelling(first.target) != _spelling(entry.target):
                raise ShiftalignError(
                    f"conflicting terms: {first.source!r} is {first.target!r} in {first.place}, "
                    f"but {entry.source!r} is {entry.target!r} in {place}"
                )
        self.longest = max(map(len, self.entries), default=0)


def _spelling(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).split()


def is_term(source: str, target: str) -> bool:
    """Whether a glossary may hold this entry."""
    return not _problem(term_key(source), Entry(source.strip(), target.strip(), ""))


def _problem(key: str, entry: Entry) -> str | None:
    both = entry.source + entry.target
    if not key or not entry.target:
        return "a term and its translation must both have text"
    if max(len(entry.source), len(entry.target)) > MAX_TERM_CHARACTERS:
        return f"a term may have {MAX_TERM_CHARACTERS} characters at most"
    if not both.isprintable() and (len(both.splitlines()) > 1 or not is_text(both)):
        return f"the term {entry.source[:40]!r} holds a line break, or is not valid Unicode"
    return None


def find_terms(text: str, glossaries: Sequence[Glossary]) -> list[Match]:
    """Whole words only, and none that is protected.

    Of two that overlap the longer wins, and then the earlier glossary.
    """
    longest = max(glossary.longest for glossary in glossaries)
    words, found = segment(text, with_markup=True) if longest else (), []
    barred = {(start, end) for start, end, kind in protected(text) if kind is not Kind.CHARACTER}
    for first, (start, _) in enumerate(words):
        for last in range(first, len(words)):
            if words[last] in barred:
                break
            end = words[last][1]
            key = term_key(text[start:end])
            if len(key) > longest:
                break
            entries = (glossary.entries.get(key) for glossary in glossaries)
            if entry := next(filter(None, entries), None):
                found.append(Match(start, end, entry))
    chosen: list[Match] = []
    for match in sorted(found, key=lambda match: match.start - match.end):
        if all(match.end <= other.start or other.end <= match.start for other in chosen):
            chosen.append(match)
    return sorted(chosen)
