"""Glossaries from TSV, CSV and TBX files, and from Python's and JSON's containers."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.tables import read_table, unguarded
from shiftalign.formats.tbx import is_rejected, read_tbx
from shiftalign.text.languages import best_tags, language_named
from shiftalign.text.terms import Entry, Glossary, term_key

log = logging.getLogger(__name__)

_DETAIL = r"(?:[ _-]?(?:terms?|text|word|phrase|lang|language))?(?: ?\(.*\))?"
_ROLES = (
    re.compile(rf"(?:source|src|original|terms?|from){_DETAIL}", re.IGNORECASE),
    re.compile(rf"(?:target|tgt|trg|translations?|translated|to){_DETAIL}", re.IGNORECASE),
)
_BRACKETED = re.compile(r"^(?:term|text) ?[\[(](.+)[\])]$", re.IGNORECASE)
_AROUND_LANGUAGE = re.compile(r"^(?:term|text)[ _-]|[ _-](?:term|text|translation)s?$", re.I)


def read_glossary(path: str, langs: tuple[str, str] | None) -> Glossary:
    suffix = plain_suffix(path)
    if suffix in (".xlsx", ".xls", ".ods", ".numbers", ".json", ".jsonl"):
        raise ShiftalignError(f"{path}: a glossary is TSV, CSV or TBX. Save it as CSV in UTF-8")
    glossary = Glossary((read_tbx if suffix in (".tbx", ".xml") else _read_rows)(path, langs))
    if not glossary.entries:
        log.warning("%s has no terms", path)
    return glossary


def glossary_of(terms: Any, place: str) -> Glossary:
    """From a mapping, or a list of (source, target) or of mappings with those keys."""
    if isinstance(terms, Glossary):
        return terms
    items = list(terms.items()) if isinstance(terms, Mapping) else [] if terms is None else terms
    entries = []
    for number, item in enumerate(items if isinstance(items, list | tuple) else [items], 1):
        both = (item.get("source"), item.get("target")) if isinstance(item, Mapping) else item
        if not isinstance(both, list | tuple) or [*map(type, both)] != [str, str]:
            raise ShiftalignError(
                f"{place}: terms map each source to its target, as in "
                f'{{"mouse": "souris"}}; not {item!r:.60}'
            )
        entries.append(Entry(both[0], both[1], f"{place}, term {number}"))
    return Glossary(entries)


def _read_rows(path: str, langs: tuple[str, str] | None) -> Iterator[Entry]:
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
    counted = header is not None and "count" in names
    if header is None:
        rows = chain(titles, [(number, first)], rows)
        if "".join(first[2:]).strip():
            log.warning("%s has no header that names its columns, so the first two are read", path)
    statuses = [k for k, name in enumerate(names) if header and name in ("status", "usage")]
    columns, width = header or (0, 1), len(first)
    untranslated, seen = [], set()
    for number, row in _by_count(rows, names.index("count"), path) if counted else rows:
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
        elif not counted:
            yield Entry(source, target, place)
        elif (key := term_key(source)) not in seen:
            seen.add(key)
            yield Entry(source, target, place)
    if untranslated:
        log.warning(
            "%s, line %d: skipped, as it lacks a term or a translation%s",
            path,
            untranslated[0],
            f" ({len(untranslated):,} rows are like this)" * (len(untranslated) > 1),
        )


def _by_count(
    rows: Iterator[tuple[int, list[str]]], column: int, path: str
) -> list[tuple[int, list[str]]]:
    """A counted lexicon has several targets for a word. The commonest comes first."""

    def count(numbered: tuple[int, list[str]]) -> int:
        number, row = numbered
        if not (digits := re.sub(r"[\s,.']", "", "".join(row[column : column + 1]))).isdecimal():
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
