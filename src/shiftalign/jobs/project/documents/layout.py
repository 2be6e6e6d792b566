"""Read the paragraphs of a formatted document and of its translation."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents import plain
from shiftalign.formats.documents.blocks import (
    UNSEEN_KINDS,
    Block,
    Kind,
    passage_of,
)
from shiftalign.formats.documents.unnamed_markdown import markdown_blocks
from shiftalign.formats.records import InputFile
from shiftalign.formats.table import (
    DocumentType,
    PairType,
    read_formatted,
    type_of_file,
)
from shiftalign.jobs.project.documents.assembling import BlockLine
from shiftalign.jobs.project.documents.rows import paragraphs_and_cells
from shiftalign.jobs.project.documents.sides import (
    DocumentSide,
    Piece,
    squeezed,
)
from shiftalign.text.passages import Passage

_ASIDE_KINDS = UNSEEN_KINDS | {Kind.TITLE}
# This is a judgement. A line of code is in the translation if so many of its first characters are.
_N_TELLING_CHARACTERS = 10


class MatchedText(NamedTuple):
    """A document's paragraphs and its translation's, with the pieces that correspond."""

    source: DocumentSide
    lines: Sequence[BlockLine]
    """Where each of the source's paragraphs stands in the document."""
    target: DocumentSide
    pieces: Sequence[Piece]


def lay_out(
    blocks: Sequence[Block], aside_kinds: Collection[Kind] = _ASIDE_KINDS
) -> tuple[DocumentSide, list[BlockLine]]:
    """Return the paragraphs of a document's blocks, and where in its block each one starts.

    The blocks of `aside_kinds` have no place in the order of the running text.
    """
    passages: dict[bool, list[tuple[Passage, BlockLine]]] = {False: [], True: []}
    for block in blocks:
        for segment, (start, _) in zip(block.lines(), block.line_spans(), strict=True):
            if segment.text.strip():
                entry = passage_of(segment, block), BlockLine(block, start)
                passages[block.kind in aside_kinds].append(entry)
    running, asides = ([passage for passage, _ in entries] for entries in passages.values())
    return DocumentSide(running, asides), [
        line for entries in passages.values() for _, line in entries
    ]


def without_absent_code(blocks: Sequence[Block], target: DocumentSide) -> list[Block]:
    """Leave out each block of code that the translation lacks, so that no prose takes its place."""
    target_lines = set(map(squeezed, target.text.split("\n")))
    target_text = squeezed(target.text)
    kept: list[Block] = []
    for is_code, group in groupby(blocks, lambda block: block.kind is Kind.CODE):
        run = list(group)
        lines = [squeezed(block.segment.text) for block in run] if is_code else []
        starts = [line[:_N_TELLING_CHARACTERS] for line in ["".join(lines), *lines]]
        if (
            not is_code
            or target_lines.intersection(lines)
            or any(len(start) == _N_TELLING_CHARACTERS and start in target_text for start in starts)
        ):
            kept += run
    return kept or list(blocks)


def read_translation(file: InputFile, source: Sequence[Block]) -> DocumentSide:
    """Return the paragraphs of a translation of these blocks, which is a document of any type."""
    if type_of_file(PairType, file.path).suffixes:
        raise ShiftalignError(
            f"{file.name} holds pairs or a table. Give the translation alone, as a document"
        )
    file_type = type_of_file(DocumentType, file.path)
    if file_type.parse:
        return lay_out(read_formatted(file_type.parse, file).blocks)[0]
    if file_type.suffixes:
        return DocumentSide([cue for cue in file_type.read(file) if cue.text.strip()], [])
    lines, source_text = plain.read_lines(file), "\n".join(block.segment.text for block in source)
    if blocks := markdown_blocks(lines, file, source_text):
        return lay_out(blocks)[0]
    plain.warn_of_markup(lines, file)
    return DocumentSide(paragraphs_and_cells(lines, source), [])
