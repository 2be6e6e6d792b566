"""Tell a structured document from lines of plain text, so that its markup is never aligned."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import OpenText, plain_suffix
from shiftalign.formats.records import AnnotatedText, InputFile

TextLine = TypeVar("TextLine", str, str | None)

_N_LINES_CHECKED = 40  # A judgement: enough to get past the comments at the top of a PO file.
_SIGNS_ON_ANY_LINE = {
    "subtitles": re.compile(
        r"\s*[\d:]+:\d\d[.,]\d+ *(?:--> *|,)[\d:]+:\d\d[.,]\d+|\[Script Info\]|\{\d+\}\{\d+\}\w"
    ),
    "a PO file": re.compile(r'msgid "'),
}
_SIGNS_ON_FIRST_LINE = {
    "subtitles": re.compile(r"WEBVTT\b"),
    "an XML or HTML document": re.compile(
        r"\s*<(?:\?xml\s|!DOCTYPE\s|(?:html|tmx|xliff|martif|srcset|refset|tstset)[\s>])", re.I
    ),
    "a PDF or RTF document": re.compile(r"%PDF-|\{\\rtf"),
    "a JSON document": re.compile(r'\s*(?:\[\s*\{?|\{)\s*$|\s*\[\s*\{\s*"'),
}
_SIGNS_OF_TABLE = {".csv": re.compile(r'^"|[,;\t]\S'), ".tsv": re.compile(r"\t\S")}


def plain_lines(lines: Iterable[TextLine], name: str) -> Iterator[TextLine]:
    """Return the same lines, which raise an error if the first few show a structured document."""
    lines = iter(lines)
    return chain(_refuse_document(islice(lines, _N_LINES_CHECKED), name), lines)


def _refuse_document(lines: Iterable[TextLine], name: str) -> Iterator[TextLine]:
    """Yield a file's first lines, but raise an error at one that shows a structured document."""
    for number, line in enumerate(lines, 1):
        if line and (kind := document_kind(line, number)):
            raise ShiftalignError(
                f"{name}, line {number}: this seems to be {kind}, and is not read as lines of "
                "text. Give its sentences, one on each line; 'pair' makes those from two "
                "documents. 'align' also reads TMX, XLIFF and PO, as one file under its own suffix"
            )
        yield line


def lines_of_one_side(
    lines: Iterable[TextLine], name: str, *, is_parallel: bool = False
) -> Iterator[TextLine]:
    """Yield the lines of a file in one language, but refuse a structured document or a table.

    `is_parallel` says that it is one of two parallel files, whose columns the user may choose.
    """
    hint = ". For two parallel TSV files, `columns='2,2'` reads the second column of each"
    table_sign = _SIGNS_OF_TABLE.get(plain_suffix(name))
    lines = plain_lines(lines, name)
    for line in islice(lines, 1):
        if line and table_sign and table_sign.search(line):
            raise ShiftalignError(
                f"{name}, line 1: this seems to be a table, and is not read as lines of text. Save "
                "its column of sentences as a text file, or rename it if it is one"
                + (hint if is_parallel else "")
            )
        yield line
    yield from lines


def document_kind(line: str, number: int) -> str | None:
    """Return the kind of document, such as 'subtitles', that line `number` shows, or None."""
    if number > _N_LINES_CHECKED:
        return None
    signs = list(_SIGNS_ON_FIRST_LINE.items()) if number == 1 else []
    signs += _SIGNS_ON_ANY_LINE.items()
    return next((kind for kind, sign in signs if sign.match(line)), None)


def plain_texts(text: OpenText, file: InputFile, max_characters: int) -> Iterator[AnnotatedText]:
    """Yield each line as a text with no annotations. An unreadable one is empty, with an error."""
    for number, line in enumerate(lines_of_one_side(text.lines(max_characters), file.name), 1):
        error = file.why_unreadable(line, max_characters)
        sentence = "" if error or line is None else line.rstrip("\r\n")
        yield AnnotatedText(sentence, number, error=error)
