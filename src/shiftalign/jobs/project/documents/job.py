"""Read a formatted document and its translation, and write the translated document."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from shiftalign.aligner import Aligner
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.documents import plain
from shiftalign.formats.documents.blocks import (
    UNSEEN_KINDS,
    Block,
    Document,
    Kind,
    passage_of,
)
from shiftalign.formats.documents.unnamed_markdown import markdown_blocks
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.outputs import open_output
from shiftalign.formats.records import InputFile
from shiftalign.formats.scratch import scratch_file
from shiftalign.formats.table import (
    DocumentType,
    PairType,
    formatted_type,
    read_formatted,
    type_by_suffix,
    type_of_file,
)
from shiftalign.jobs.project.documents.assembling import Assembler, BlockLine, quoted_start
from shiftalign.jobs.project.documents.headings import with_joined_headings
from shiftalign.jobs.project.documents.paragraphs import match_paragraphs
from shiftalign.jobs.project.documents.pieces import PieceCutter
from shiftalign.jobs.project.documents.rows import paragraphs_and_cells
from shiftalign.jobs.project.documents.sides import (
    DocumentSide,
    PairPassages,
    find_bead_spans,
    squeezed,
)
from shiftalign.jobs.project.results import DocumentSummary, Remark
from shiftalign.pairing.first_pass import sentence_encoder
from shiftalign.pairing.vectors import DocumentVectors
from shiftalign.pipeline.bitexts import FileProgress
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.placing.codes import PlacingModel
from shiftalign.runtime.ops import Array
from shiftalign.text.languages import main_language
from shiftalign.text.passages import Passage

log = logger_for(__name__)

_ASIDE_KINDS = UNSEEN_KINDS | {Kind.TITLE}
_ZIPPED_TYPES = ("docx", "epub")
# These two are judgements.
_N_TEXTS_IDENTIFIED = 200
_N_TELLING_CHARACTERS = 10  # A line of code is in the translation if so many of its first are.
_UNWRITABLE = re.compile("[\x00-\x1f\ufffc-\uffff]")
_TAG_OF_SCRIPT_NAME = {"ARABIC": "und-Arab", "HEBREW": "und-Hebr"}


@dataclass(frozen=True)
class DocumentProjector:
    """Runs one call of `project_document`, whose docstring explains the fields."""

    aligner: Aligner
    pair_passages: PairPassages
    output: str
    comments: bool
    strict: bool
    progress: FileProgress | None

    def project(
        self, source: InputFile, target: InputFile, type_name: str | None
    ) -> DocumentSummary:
        """Write the source with the translation's text, and return what needs a look."""
        file_type = formatted_type(source.path, type_name)
        if not file_type or not file_type.parse:
            raise ShiftalignError(
                f"{source.name} is not known to be DOCX, Markdown, HTML or EPUB. Give the "
                "document first, and say what it is with `file_type` if its suffix does not"
            )
        self._check_arguments(file_type, source, target)
        with open_output(self.output, [source.path, target.path], file_type.name) as output:
            if file_type.name in _ZIPPED_TYPES and output.isatty():
                raise ShiftalignError(f"{file_type.name} is not text. Name a file with `output`")
            document = read_formatted(file_type.parse, source)
            document.check_whole()
            target_side = _read_translation(target, document.blocks)
            source_side, lines = _lay_out(_without_absent_code(document.blocks, target_side))
            for side, file in (source_side, source), (target_side, target):
                if not side.n_running:
                    raise ShiftalignError(f"{file.name} holds no text")
            assembler = self._assemble(document, source_side, lines, target_side)
            summary = _summarise(document.blocks, assembler)
            self._report(summary, source.name)
            for passage in assembler.unplaced:
                text = quoted_start(passage.text)
                log.warning(
                    "%s, %s: %s has no place in the source", target.name, passage.place, text
                )
            data = self._write(document, assembler, summary)
            written = file_type.parse(
                data, replace(source, encoding=_encoding_of(assembler, source))
            )
            _verify(written.blocks, assembler, target_side)
            output.buffer.write(data)
        return summary

    def _check_arguments(
        self, file_type: DocumentType, source: InputFile, target: InputFile
    ) -> None:
        """Raise an error if the files' names or the options do not suit the source's type."""
        if source.path == target.path == "-":
            raise ShiftalignError("only one of the two files can be standard input")
        if self.comments and file_type.name != "docx":
            raise ShiftalignError("`comments=True` is for DOCX, since only that has comments")
        suffixes = {plain_suffix(source.path), plain_suffix(self.output)}
        other_type = type_by_suffix(DocumentType, self.output) not in (None, file_type)
        if other_type or suffixes == {".docx", ".docm"}:
            raise ShiftalignError(
                f"the output is of the same type as {source.name}, so it cannot be named "
                f"{self.output}"
            )

    def _assemble(
        self,
        document: Document,
        source: DocumentSide,
        lines: Sequence[BlockLine],
        target: DocumentSide,
    ) -> Assembler:
        """Find each block's translation, and put its codes in."""
        beads = find_bead_spans(source, target, self.pair_passages)
        pipeline = self.aligner.pipeline
        embed = partial(_embed, pipeline)
        groups = match_paragraphs(source, target, beads, embed)
        model = PlacingModel.from_pipeline(pipeline)
        pieces = PieceCutter(source, target, beads).cut(groups, model)
        pieces = with_joined_headings(pieces, source, target, embed)
        assembler = Assembler(source, lines, target)
        progress = partial(self.progress or (lambda *_: None), "Projecting")
        assembler.assemble(document.blocks, pieces, model, progress)
        return assembler

    def _report(self, summary: DocumentSummary, name: str) -> None:
        """Log each remark as a warning. With `strict`, untranslated text is an error."""
        if self.strict and summary.untranslated:
            raise ShiftalignError(f"{name}, {summary.untranslated[0]}")
        for remark in [*summary.untranslated, *summary.doubts]:
            log.warning("%s, %s", name, remark)

    def _write(self, document: Document, assembler: Assembler, summary: DocumentSummary) -> bytes:
        """Return the translated file, with its language set and with any comments."""
        translations = dict(assembler.translations)
        if self.comments:
            for block, texts in assembler.untranslated.items():
                translations[block] = assembler.translations[block]
                translations[block].comments += map(_untranslated_message, texts)
        else:
            translations = {block: replace(new, comments=[]) for block, new in translations.items()}
        texts = [new.text for new in translations.values() if new.paragraphs]
        if texts:
            langs = self.aligner.spec.langs
            summary.language = langs[1].replace("_", "-") if langs else _identify_language(texts)
            if not summary.language:
                log.warning("The translation is too short to tell its language. Give `langs`")
        changes = {
            block: new
            for block, new in translations.items()
            if new.paragraphs or new.before or new.after or new.comments or (new.is_same and texts)
        }
        return document.write(changes, summary.language)


def _lay_out(blocks: Sequence[Block]) -> tuple[DocumentSide, list[BlockLine]]:
    """Return the paragraphs of a document's blocks, and where in its block each one starts."""
    passages: dict[bool, list[tuple[Passage, BlockLine]]] = {False: [], True: []}
    for block in blocks:
        for segment, (start, _) in zip(block.lines(), block.line_spans(), strict=True):
            if segment.text.strip():
                entry = passage_of(segment, block), BlockLine(block, start)
                passages[block.kind in _ASIDE_KINDS].append(entry)
    running, asides = ([passage for passage, _ in entries] for entries in passages.values())
    return DocumentSide(running, asides), [
        line for entries in passages.values() for _, line in entries
    ]


def _without_absent_code(blocks: Sequence[Block], target: DocumentSide) -> list[Block]:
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


def _read_translation(file: InputFile, source: Sequence[Block]) -> DocumentSide:
    """Return the paragraphs of a translation of these blocks, which is a document of any type."""
    if type_of_file(PairType, file.path).suffixes:
        raise ShiftalignError(
            f"{file.name} holds pairs or a table. Give the translation alone, as a document"
        )
    file_type = type_of_file(DocumentType, file.path)
    if file_type.parse:
        return _lay_out(read_formatted(file_type.parse, file).blocks)[0]
    if file_type.suffixes:
        return DocumentSide([cue for cue in file_type.read(file) if cue.text.strip()], [])
    lines, source_text = plain.read_lines(file), "\n".join(block.segment.text for block in source)
    if blocks := markdown_blocks(lines, file, source_text):
        return _lay_out(blocks)[0]
    plain.warn_of_markup(lines, file)
    return DocumentSide(paragraphs_and_cells(lines, source), [])


def _embed(pipeline: Pipeline, texts: Sequence[str]) -> Array:
    """Return the sum of each text's subword vectors, centred on the mean of all the texts."""
    if not texts:
        return np.zeros((0, 0), np.float32)
    with scratch_file() as file:
        vectors = DocumentVectors(texts, sentence_encoder(pipeline), file, lambda n_done: None)
    return vectors.sums.astype(np.float32)


def _identify_language(texts: Sequence[str]) -> str | None:
    """Return the language of the translated texts or, if they are too short, only their script."""
    sample = texts[:: len(texts) // _N_TEXTS_IDENTIFIED + 1]
    if language := main_language(sample) or main_language([" ".join(sample)]):
        return language
    scripts = (unicodedata.name(letter, "").partition(" ")[0] for letter in "".join(sample))
    return next(filter(None, map(_TAG_OF_SCRIPT_NAME.get, scripts)), None)


def _encoding_of(assembler: Assembler, source: InputFile) -> str:
    """Return the output's encoding, which is UTF-8 unless the file is written back unchanged."""
    changes = (new.paragraphs or new.before or new.after for new in assembler.translations.values())
    return "utf-8" if any(changes) else source.encoding


def _untranslated_message(text: str) -> str:
    """Return the remark on source text that stays as it is."""
    return f"{quoted_start(text)} has no translation, and stays"


def _summarise(blocks: Sequence[Block], assembler: Assembler) -> DocumentSummary:
    """Return the remarks on a document's blocks, in their order."""
    summary = DocumentSummary()
    for block in blocks:
        for text in assembler.untranslated.get(block, []):
            summary.untranslated.append(Remark(block.place, _untranslated_message(text)))
        if new := assembler.translations.get(block):
            summary.n_translated += bool(new.paragraphs or new.is_same)
            summary.doubts += [Remark(block.place, doubt) for doubt in new.comments]
    return summary


def _verify(written: Sequence[Block], assembler: Assembler, target: DocumentSide) -> None:
    """Raise an error unless the output, read back, has every character that it should, just once.

    Those are the characters of the translation, and those of the source that stay.
    """

    def count(texts: Sequence[str]) -> Counter[str]:
        """Count the characters that a reader sees in some texts."""
        return Counter(_UNWRITABLE.sub("", squeezed("".join(texts))))

    expected = count([target.text, *assembler.source_texts])
    left_out = [*assembler.typed_marks, *(passage.text for passage in assembler.unplaced)]
    actual = count([*(block.segment.text for block in written), *left_out])
    if expected == actual:
        return
    all_written = squeezed("".join(block.segment.text for block in written))
    places = (
        f" The first difference is at {block.place}."
        for block, new in assembler.translations.items()
        if squeezed(new.text) not in all_written
    )
    raise ShiftalignError(
        "the translated file would not hold exactly the translation's text, so it was not "
        f"written.{next(places, '')}"
    )
