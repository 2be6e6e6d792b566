"""Glossaries from a file of any type, and from Python's and JSON's containers."""

from collections.abc import Mapping
from typing import Any

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.records import InputFile
from shiftalign.formats.table import TermType, type_of_file
from shiftalign.text.terms import Entry, Glossary
from shiftalign.text.values import plain

log = logger_for(__name__)


def read_glossary(
    path: str, langs: tuple[str, str] | None, encoding: str = "utf-8", columns: str | None = None
) -> Glossary:
    if plain_suffix(path) in (".xls", ".ods", ".numbers", ".json", ".jsonl", ".tmx", ".xlf"):
        raise ShiftalignError(
            f"{path}: a glossary is TSV, CSV, xlsx or TBX. Save it as one of those"
        )
    file = InputFile(path, encoding, langs=langs, columns=columns)
    try:
        glossary = Glossary(type_of_file(TermType, path).read(file))
    except ShiftalignError as error:  # The readers name the flag that a corpus has.
        message = (
            str(error)
            .replace("For sentences, --", "--")
            .replace("--encoding", "--glossary-encoding")
        )
        raise ShiftalignError(message) from error
    if not glossary.entries:
        log.warning("%s has no terms", path)
    return glossary


def glossary_of(terms: Any, place: str) -> Glossary:
    """From a mapping, or a list of (source, target) or of mappings with those keys."""
    if isinstance(terms, Glossary):
        return terms
    terms = plain(terms)
    if terms is None:
        items = []
    elif isinstance(terms, Mapping):
        items = list(terms.items())
    else:
        items = list(terms) if isinstance(terms, list | tuple) else [terms]
    entries = []
    for number, item in enumerate(items, 1):
        both = (item.get("source"), item.get("target")) if isinstance(item, Mapping) else item
        if not isinstance(both, list | tuple) or [*map(type, both)] != [str, str]:
            raise ShiftalignError(
                f"{place}: terms map each source to its target, as in "
                f'{{"mouse": "souris"}}; not {item!r:.60}'
            )
        entries.append(Entry(both[0], both[1], f"{place}, term {number}"))
    return Glossary(entries)
