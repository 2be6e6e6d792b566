"""Put new sides into the text of one record of TMX, JSONL or a table, and change nothing else."""

import json
import re

from shiftalign.errors import ShiftalignError
from shiftalign.formats.cells import escape_working_formula, on_one_line, quote_cell
from shiftalign.formats.editing.edits import NewSides
from shiftalign.formats.files import without_byte_order_mark
from shiftalign.formats.json_lines import as_json_line
from shiftalign.formats.localisation.xml_segments import XmlEditor
from shiftalign.formats.pairs.delimited import BARS
from shiftalign.formats.records import Row
from shiftalign.formats.xml_reader import parse_element
from shiftalign.text.languages import best_tags
from shiftalign.text.words import Pair

_DELIMITERS = {"csv": (",", ";"), "tsv": ("\t", BARS), "text": (BARS, "\t")}
_JSON_STRING = r'"(?:[^"\\]|\\.)*+"'
_QUOTED_CELL = r' *"(?:[^"]|"")*+"'


def edited_record(row: Row, sides: NewSides) -> str:
    """Return the text of a row's record with new sides. Raise if they have no place in it."""
    assert row.original is not None
    text, file_type = row.original.text or "", row.original.file_type
    if file_type == "tmx":
        return _edited_unit(text, row, sides, row.original.encoding or "utf-8")
    new_texts = {side: new.text for side, new in enumerate(sides) if new is not None}
    if file_type in _DELIMITERS:
        return _edited_cells(text, row, new_texts, file_type)
    for side, new_text in new_texts.items():
        text = _with_json_value(text, Pair._fields[side], new_text)
    return text


def has_editable_record(row: Row) -> bool:
    """Return True if `edited_record` can write a row that is not from a localisation file."""
    if row.original is None or not isinstance(row.source, str) or not isinstance(row.target, str):
        return False
    if row.original.file_type == "jsonl":
        has_sides = all(f'"{side}"' in (row.original.text or "") for side in Pair._fields)
        # The pair must come from those two keys, and an edit would leave any links behind.
        return has_sides and {*Pair._fields, "links"}.isdisjoint(row.extra or {})
    return row.original.file_type in _DELIMITERS


def _edited_unit(markup: str, row: Row, sides: NewSides, encoding: str) -> str:
    """Return a <tu> with new segments, in characters that the file's encoding has."""
    unit = parse_element(markup)
    editor = XmlEditor(unit)
    segs = {variant.language: variant.child("seg") for variant in unit.element.children("tuv")}
    for language, segment in zip(row.langs or (), sides, strict=True):
        if segment is None:
            continue
        if (seg := segs[best_tags(language, segs)[0]]) is None:
            raise ShiftalignError(f"its variant in {language} has no segment")
        editor.set_segment(seg, segment)
    return editor.to_bytes().decode().encode(encoding, "xmlcharrefreplace").decode(encoding)


def _with_json_value(line: str, key: str, value: str) -> str:
    """Return a line of JSON with a new string under one of its object's own keys."""
    wanted = json.loads(without_byte_order_mark(line)) | {key: value}
    spelled = json.dumps(value) if line.isascii() and "\\u" in line else as_json_line(value)
    for match in re.finditer(rf'(?<!\\)"{key}"\s*:\s*({_JSON_STRING})', line):
        edited = line[: match.start(1)] + spelled + line[match.end(1) :]
        if json.loads(without_byte_order_mark(edited)) == wanted:  # The key is not a nested one.
            return edited
    raise ShiftalignError(f"its record has no {key} of its own")


def _edited_cells(record: str, row: Row, new_texts: dict[int, str], file_type: str) -> str:
    """Return a line of a table with new texts in the cells of the source (0) or the target (1)."""
    line = record.rstrip("\r\n")
    for delimiter in _DELIMITERS[file_type]:
        cells = _spelled_cells(line, delimiter)
        cells += [""] * (max(row.columns) + 1 - len(cells))  # Editors drop empty cells at the end.
        old_cells = [cells[column] for column in row.columns]
        if list(map(_letters, old_cells)) != list(map(_letters, row.texts)):
            continue
        for side, text in new_texts.items():
            cells[row.columns[side]] = _respelled(
                old_cells[side], text, delimiter, column=row.columns[side]
            )
        return delimiter.join(cells) + record[len(line) :]
    raise ShiftalignError("its cells could not be told apart")


def _spelled_cells(line: str, delimiter: str) -> list[str]:
    """Split a line into its cells as they are written, with any quotation marks."""
    if delimiter == BARS:
        return line.split(BARS)
    cell = rf"(?:^|(?<={delimiter}))(?:{_QUOTED_CELL}(?={delimiter}|\Z)|[^{delimiter}]*)"
    return re.findall(cell, line)


def _letters(text: str) -> str:
    """Return a text without the spaces and the marks that spelling it as a cell may change."""
    return re.sub(r"""[\s"']""", "", text)


def _respelled(old_cell: str, text: str, delimiter: str, *, column: int) -> str:
    """Return a text as the cell that replaces another, in the column with this index."""
    if delimiter == BARS:
        if BARS in text:
            raise ShiftalignError(f"its text holds '{BARS}'")
        return f" {on_one_line(text)}" if column else f"{on_one_line(text)} "
    if delimiter == "\t":
        was_quoted = bool(re.fullmatch(_QUOTED_CELL, old_cell))
        text = text if was_quoted else on_one_line(text)
        needs_quotes = was_quoted or text.startswith('"')
    else:
        needs_quotes = old_cell.startswith('"') or bool(re.search(rf'^ |["\r\n{delimiter}]', text))
    text = escape_working_formula(text)
    return quote_cell(text) if needs_quotes else text
