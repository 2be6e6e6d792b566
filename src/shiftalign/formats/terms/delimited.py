"""Terms in the rows of a TSV or CSV file, with or without a header."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from shiftalign.errors import ShiftalignError
from shiftalign.formats.records import InputFile
from shiftalign.formats.spreadsheets import read_table, table_line, unguarded
from shiftalign.formats.terms.tbx import is_rejected
from shiftalign.text.languages import best_tags, language_named
from shiftalign.text.terms import Entry, term_key

log = logging.getLogger(__name__)

_DETAIL = r"(?:[ _-]?(?:terms?|text|word|phrase|lang|language))?(?: ?\(.*\))?"
_ROLES = (
    re.compile(rf"(?:source|src|original|terms?|from){_DETAIL}", re.IGNORECASE),
    re.compile(rf"(?:target|tgt|trg|translations?|translated|to){_DETAIL}", re.IGNORECASE),
)
_BRACKETED = re.compile(r"^(?:term|text) ?[\[(](.+)[\])]$", re.IGNORECASE)
_AROUND_LANGUAGE = re.compile(r"^(?:term|text)[ _-]|[ _-](?:term|text|translation)s?$", re.I)


def read(file: InputFile) -> Iterator[Entry]:
    path, langs = file.path, file.langs
    delimiter, rows = read_table(path)
    titles = []  # Rows of one cell, which may stand above a header.
    for number, first in rows:
        if sum(bool(cell.strip()) for cell in first) > 1:
            break
        titles.append((number, first))
    else:
        if titles:
            raise ShiftalignError(
                f"{path}, line {titles[0][0]}: a row needs a term and its translation, with a "
                "tab, semicolon or comma between them"
            )
        return
    header = _header(first, langs, f"{path}, line {number}")
    names = [cell.strip().lower() for cell in first]
    has_counts = header is not None and "count" in names
    if header is None:
        rows = chain(titles, [(number, first)], rows)
        if "".join(first[2:]).strip():
            log.warning("%s has no header that names its columns, so the first two are read", path)
    statuses = [k for k, name in enumerate(names) if header and name in ("status", "usage")]
    columns, width = header or (0, 1), len(first)
    untranslated, seen = [], set()
    other_columns = {k: name for k, name in enumerate(first) if header and k not in header}
    if has_counts:
        rows = iter(_by_count(rows, names.index("count"), path))
    for number, row in rows:
        place = f"{path}, line {number}"
        if delimiter != "\t" and "".join(row[width:]).strip():
            raise ShiftalignError(
                f"{place}: {len(row)} cells, where the first row has {width}. Wrap a term that "
                f"holds {delimiter!r} in quotation marks"
            )
        row += [""] * (width - len(row))
        source, target = unguarded(row[columns[0]]), unguarded(row[columns[1]])
        if any(is_rejected(row[k]) for k in statuses):
            continue
        if not source.strip() or not target.strip():
            untranslated.append(number)
            continue
        if has_counts:  # Only the commonest target of a word is kept.
            if term_key(source) in seen:
                continue
            seen.add(term_key(source))
        extra = tuple((name, unguarded(row[k])) for k, name in other_columns.items())
        yield Entry(source, target, place, extra)
    if untranslated:
        others = f" ({len(untranslated):,} rows are like this)" if len(untranslated) > 1 else ""
        log.warning(
            "%s, line %d: skipped, as it lacks a term or a translation%s",
            path,
            untranslated[0],
            others,
        )


def _by_count(
    rows: Iterator[tuple[int, list[str]]], column: int, path: str
) -> list[tuple[int, list[str]]]:
    """A counted lexicon has several targets for a word. The commonest comes first."""

    def count(numbered: tuple[int, list[str]]) -> int:
        number, row = numbered
        digits = re.sub(r"[\s,.']", "", row[column]) if column < len(row) else ""
        if not digits.isdecimal():
            raise ShiftalignError(f"{path}, line {number}: the count is not a whole number")
        return int(digits[:18])

    return sorted(rows, key=count, reverse=True)


def _header(
    cells: Sequence[str], langs: tuple[str, str] | None, place: str
) -> tuple[int, int] | None:
    """The source's and the target's columns, if this row names them."""
    cells = [cell.strip() for cell in cells]
    by_role = [[k for k, cell in enumerate(cells) if role.fullmatch(cell)] for role in _ROLES]
    named = (_AROUND_LANGUAGE.sub("", _BRACKETED.sub(r"\1", cell)) for cell in cells)
    tags = [language_named(text, langs or ()) or "" for text in named]
    if langs is None:
        if tags[0] and tags[1] and not best_tags(tags[0], tags[1:2]):
            return 0, 1
        by_language: list[list[int]] = [[], []]
    else:
        best = [best_tags(code, list(filter(None, tags))) for code in langs]
        by_language = [[k for k, tag in enumerate(tags) if tag in found] for found in best]
    sources, targets = (a or b for a, b in zip(by_language, by_role, strict=True))
    if by_role[0] and by_role[1]:
        sources, targets = by_role
    if sources and targets and sources != targets:
        if len(targets) > 1 or len(sources) > 1:
            names = " or ".join(cells[k] for k in (targets if len(targets) > 1 else sources))
            raise ShiftalignError(f"{place}: the column to read may be {names}; keep only one")
        return sources[0], targets[0]
    others = [k for k, tag in enumerate(tags) if tag and k not in sources]
    if langs and by_language[0] and others:
        raise ShiftalignError(
            f"{place}: this header names {cells[sources[0]]} and {cells[others[0]]}, and has no "
            f"column for {langs[1]}"
        )
    return None


def write_tabs(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[str]:
    return _write(entries, "\t")


def write_commas(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[str]:
    return _write(entries, ",")


def _write(entries: Iterable[Entry], delimiter: str) -> Iterator[str]:
    """All entries must have the same extra columns."""
    entries = iter(entries)
    first = list(islice(entries, 1))
    other_columns = [name for name, _ in first[0].extra] if first else []
    yield table_line(["source", "target", *other_columns], delimiter)
    for source, target, _, extra in chain(first, entries):
        yield table_line([source, target, *(value for _, value in extra)], delimiter)
