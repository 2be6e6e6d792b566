"""Write paired sentences. Every type but the list of beads can be read again as sentence pairs."""

from collections.abc import Iterable, Iterator

from shiftalign.formats.json_lines import as_line
from shiftalign.formats.pairs import tables, tmx
from shiftalign.formats.pairs.delimited import on_one_line
from shiftalign.formats.records import Row
from shiftalign.formats.spreadsheets import lightly_guarded
from shiftalign.links.beads import Bead

Langs = tuple[str, str] | None


def write_numbers(beads: Iterable[Bead], langs: Langs) -> Iterator[str]:
    return (f"{bead}\n" for bead in beads)


def write_tabs(beads: Iterable[Bead], langs: Langs) -> Iterator[str]:
    for bead in _with_text(beads):
        yield f"{_cell(bead.source_text)}\t{_cell(bead.target_text)}\t{bead.confidence:.3f}\n"


def write_jsonl(beads: Iterable[Bead], langs: Langs) -> Iterator[str]:
    for bead in _with_text(beads):
        record = {
            "source": bead.source_text,
            "target": bead.target_text,
            "confidence": round(bead.confidence, 3),
            "source_numbers": bead.source,
            "target_numbers": bead.target,
        }
        yield as_line(record) + "\n"


def write_tmx(beads: Iterable[Bead], langs: Langs) -> Iterator[str]:
    return tmx.write(_rows(beads), langs)


def write_csv(beads: Iterable[Bead], langs: Langs) -> Iterator[str]:
    return tables.write_csv(_rows(beads), langs)


def write_xlsx(beads: Iterable[Bead], langs: Langs) -> Iterator[bytes]:
    return tables.write_xlsx(_rows(beads), langs)


def _with_text(beads: Iterable[Bead]) -> Iterator[Bead]:
    """Without those that stand for blank lines."""
    return (bead for bead in beads if bead.source_text or bead.target_text)


def _rows(beads: Iterable[Bead]) -> Iterator[Row]:
    for number, bead in enumerate(_with_text(beads), 1):
        extra = {"confidence": f"{bead.confidence:.3f}"}
        yield Row(bead.source_text, bead.target_text, id=str(number), extra=extra)


def _cell(text: str) -> str:
    """Wrapped only if a reader would take its own quotation mark for the start of a wrapping."""
    text = lightly_guarded(on_one_line(text))
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text
