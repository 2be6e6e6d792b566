"""A PO file as a glossary."""

from collections.abc import Iterable, Iterator

from shiftalign.formats.pairs import po
from shiftalign.formats.records import InputFile, Row
from shiftalign.text.protected import protected
from shiftalign.text.terms import Entry, is_term, term_key


def read(file: InputFile) -> Iterator[Entry]:
    """Entries with no placeholder. Of a term with several contexts or forms, the first is taken."""
    seen = set()
    for row in po.read(file):
        source, target = row.texts
        if is_term(source, target) and not protected(source) and term_key(source) not in seen:
            seen.add(term_key(source))
            yield Entry(source, target, f"{file.name}, line {row.line}")


def write(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[str]:
    return po.write((Row(entry.source, entry.target) for entry in entries), langs)
