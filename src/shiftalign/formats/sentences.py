"""Sentences to translate: plain lines, or JSONL records that may carry their own terms."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import display_name, plain_suffix, read_lines, unreadable
from shiftalign.formats.glossary import glossary_of
from shiftalign.formats.json_lines import read_records
from shiftalign.text.terms import Glossary
from shiftalign.text.words import MAX_CHARACTERS


class Line(NamedTuple):
    """One sentence to translate, with any terms of its own."""

    text: str = ""
    terms: Glossary | None = None
    error: str | None = None


def read_sentences(path: str, encoding: str, terms_path: str | None) -> Iterator[Line]:
    """`terms_path` is JSONL with the terms of each line."""
    lines = _records(path, encoding) if plain_suffix(path) == ".jsonl" else _plain(path, encoding)
    if terms_path is None:
        yield from lines
        return
    for line, placed_record in zip_longest(lines, read_records(terms_path)):
        if line is None and not placed_record[1]:  # A blank line past the end.
            continue
        if line is None or placed_record is None:
            more, fewer = (terms_path, path) if line is None else (path, terms_path)
            raise ShiftalignError(
                f"{display_name(more)} has more lines than {display_name(fewer)}. Each sentence "
                "needs a line of terms, which may be empty"
            )
        place, record = placed_record
        terms = record["terms"] if isinstance(record, dict) and "terms" in record else record
        yield line._replace(terms=glossary_of(terms, place))


def _plain(path: str, encoding: str) -> Iterator[Line]:
    for text in read_lines(path, encoding, MAX_CHARACTERS):
        error = unreadable(text, encoding, MAX_CHARACTERS)
        yield Line(error=error) if error or text is None else Line(text)


def _records(path: str, encoding: str) -> Iterator[Line]:
    for place, record in read_records(path, encoding):
        if record is None:
            yield Line()
            continue
        text = record.get("source", record.get("text")) if isinstance(record, dict) else None
        if not isinstance(text, str):
            raise ShiftalignError(f"{place}: a record needs its sentence as 'source' or 'text'")
        yield Line(text, glossary_of(record.get("terms"), place))
