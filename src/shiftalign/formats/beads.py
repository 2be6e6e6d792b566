"""Write the beads that `pair` finds. A bead is a group of sentences with their translation.

Every format here but the list of sentence numbers can be read again as sentence pairs.
"""

from collections.abc import Iterable, Iterator

from shiftalign.formats.bead_codes import tmx_contents
from shiftalign.formats.cells import escape_working_formula, on_one_line, quote_cell
from shiftalign.formats.json_lines import as_json_line
from shiftalign.formats.localisation import tmx
from shiftalign.formats.pairs import writers
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Bead

Langs = tuple[str, str] | None


def write_numbers(beads: Iterable[Bead], langs: Langs) -> Iterator[str]:
    """Yield a line of sentence numbers for each bead, such as [0, 1]:[0], and then any files."""
    for bead in beads:
        yield "\t".join([str(bead), *map(on_one_line, _files_of(bead).values())]) + "\n"


def write_tabs(beads: Iterable[Bead], langs: Langs) -> Iterator[str]:
    """Yield a line of TSV for each bead, with its source, its target and its confidence.

    If the beads name their files, those follow, and a header tells them from the text.
    """
    for index, bead in enumerate(_beads_with_text(beads)):
        files = _files_of(bead)
        if files and index == 0:
            yield "\t".join(["source", "target", "confidence", *files]) + "\n"
        cells = bead.source_text, bead.target_text, f"{bead.confidence:.3f}", *files.values()
        yield "\t".join(map(_as_cell, cells)) + "\n"


def write_jsonl(beads: Iterable[Bead], langs: Langs) -> Iterator[str]:
    """Yield a line of JSON for each bead, with its texts, confidence and sentence numbers."""
    for bead in _beads_with_text(beads):
        record = {
            "source": bead.source_text,
            "target": bead.target_text,
            "confidence": round(bead.confidence, 3),
            "source_numbers": bead.source,
            "target_numbers": bead.target,
        }
        yield as_json_line(record | _files_of(bead)) + "\n"


def write_tmx(beads: Iterable[Bead], langs: Langs) -> Iterator[str]:
    """Yield the text of a TMX file that has a unit for each bead, with its inline codes."""
    beads = list(_beads_with_text(beads))
    formatted = {document for bead in beads for document in _formatted_sides(bead)}
    units = []
    for row, bead in zip(_as_rows(beads), beads, strict=True):
        plain_sides = [
            side for side, file in _sides_with_files(bead) if (side, file) not in formatted
        ]
        if plain_sides and _formatted_sides(bead):
            row = row._replace(extra={**(row.extra or {}), tmx.PLAIN_SIDE_FIELD: plain_sides[0]})
        units.append((row, tmx_contents(bead)))
    return tmx.write_units(units, langs)


def _sides_with_files(bead: Bead) -> list[tuple[str, str]]:
    """Return the name of each side of a bead, with its file."""
    return [("source", bead.source_file), ("target", bead.target_file)]


def _formatted_sides(bead: Bead) -> list[tuple[str, str]]:
    """Return the name and the file of each side of a bead whose paragraph has inline codes."""
    sides = zip(
        _sides_with_files(bead), (bead.source_sentences, bead.target_sentences), strict=True
    )
    return [side for side, sentences in sides if any(part.passage_segment for part in sentences)]


def write_csv(beads: Iterable[Bead], langs: Langs) -> Iterator[str]:
    """Yield the text of a CSV file that has a header, and a row for each bead."""
    return writers.write_csv(_as_rows(beads), langs)


def write_xlsx(beads: Iterable[Bead], langs: Langs) -> Iterator[bytes]:
    """Yield the bytes of a workbook that has a header, and a row for each bead."""
    return writers.write_xlsx(_as_rows(beads), langs)


def _beads_with_text(beads: Iterable[Bead]) -> Iterator[Bead]:
    """Yield the beads that have text, leaving out those that stand for blank lines."""
    return (bead for bead in beads if bead.source_text or bead.target_text)


def _files_of(bead: Bead) -> dict[str, str]:
    """Return a bead's two files by the names of their fields, or nothing if it names neither."""
    if bead.source_file or bead.target_file:
        return {"source_file": bead.source_file, "target_file": bead.target_file}
    return {}


def _as_rows(beads: Iterable[Bead]) -> Iterator[Row]:
    """Yield each bead as a sentence pair, numbered from 1, with its confidence and its files."""
    for number, bead in enumerate(_beads_with_text(beads), 1):
        extra = {"confidence": f"{bead.confidence:.3f}"} | _files_of(bead)
        yield Row(bead.source_text, bead.target_text, id=str(number), extra=extra)


def _as_cell(text: str) -> str:
    """Return a text as a TSV cell on one line, quoted only if it starts with a quotation mark."""
    text = escape_working_formula(on_one_line(text))
    return quote_cell(text) if text.startswith('"') else text
