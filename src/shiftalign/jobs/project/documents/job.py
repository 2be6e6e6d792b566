"""Read a formatted document and its translation, and write the translated document."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from shiftalign.aligner import Aligner
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.documents.blocks import (
    Block,
    Document,
)
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.outputs import open_output
from shiftalign.formats.records import InputFile
from shiftalign.formats.scratch import scratch_file
from shiftalign.formats.table import (
    DocumentType,
    formatted_type,
    read_formatted,
    type_by_suffix,
)
from shiftalign.jobs.project.documents.assembling import Assembler, quoted_start
from shiftalign.jobs.project.documents.headings import with_joined_headings
from shiftalign.jobs.project.documents.layout import (
    MatchedText,
    lay_out,
    read_translation,
    without_absent_code,
)
from shiftalign.jobs.project.documents.mended import match_mended
from shiftalign.jobs.project.documents.paragraphs import match_paragraphs
from shiftalign.jobs.project.documents.pieces import PieceCutter
from shiftalign.jobs.project.documents.sides import (
    DocumentSide,
    PairPassages,
    Piece,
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
from shiftalign.text.mended import MendedPair

log = logger_for(__name__)

_ZIPPED_TYPES = ("docx", "epub")
_N_TEXTS_IDENTIFIED = 200  # A judgement.
_UNWRITABLE = re.compile("[\x00-\x1f\ufffc-\uffff]")
_TAG_OF_SCRIPT_NAME = {"ARABIC": "und-Arab", "HEBREW": "und-Hebr"}


@dataclass(frozen=True)
class DocumentProjector:
    """Runs one call of `project_document`, whose docstring explains the other fields."""

    aligner: Aligner
    output: str
    language: str | None
    """The tag of the translation's language, or None if that is to be identified."""
    comments: bool = False
    strict: bool = False
    progress: FileProgress | None = None

    def project(
        self,
        source: InputFile,
        target: InputFile,
        type_name: str | None,
        pair_passages: PairPassages,
    ) -> DocumentSummary:
        """Write the source with the translation's text, and return what needs a look."""
        file_type = _type_of_source(source, type_name)
        self._check_arguments(file_type, source, target)

        def match(blocks: Sequence[Block]) -> MatchedText:
            """Read the translation, and find the part of it that translates each paragraph."""
            target_side = read_translation(target, blocks)
            source_side, lines = lay_out(without_absent_code(blocks, target_side))
            for side, file in (source_side, source), (target_side, target):
                if not side.n_running:
                    raise ShiftalignError(f"{file.name} holds no text")
            pieces = self._find_pieces(source_side, target_side, pair_passages)
            return MatchedText(source_side, lines, target_side, pieces)

        return self._translate(file_type, source, target, match)

    def project_mended(self, source: InputFile, pairs: Sequence[MendedPair]) -> DocumentSummary:
        """Write the source with the translation that a person has paired with its sentences."""
        file_type = _type_of_source(source, None)

        def match(blocks: Sequence[Block]) -> MatchedText:
            """Find each pair's source in the document, and cut it at the ends of paragraphs."""
            text = match_mended(blocks, pairs, source.name)
            cutter = PieceCutter(text.source, text.target, [])
            return text._replace(pieces=cutter.within_paragraphs(text.pieces, self._model))

        return self._translate(file_type, source, source, match)

    @cached_property
    def _model(self) -> PlacingModel:
        """Return the model that places codes, which is loaded when it is first needed."""
        return PlacingModel.from_pipeline(self.aligner.pipeline)

    def _translate(
        self,
        file_type: DocumentType,
        source: InputFile,
        target: InputFile,
        match: Callable[[Sequence[Block]], MatchedText],
    ) -> DocumentSummary:
        """Read the source, put in the text that `match` gives its blocks, verify it and write."""
        assert file_type.parse is not None
        with open_output(self.output, [source.path, target.path], file_type.name) as output:
            if file_type.name in _ZIPPED_TYPES and output.isatty():
                raise ShiftalignError(f"{file_type.name} is not text. Name a file with `output`")
            document = read_formatted(file_type.parse, source)
            document.check_whole()
            matched = match(document.blocks)
            assembler = Assembler(matched.source, matched.lines, matched.target)
            progress = partial(self.progress or (lambda *_: None), "Projecting")
            assembler.assemble(document.blocks, matched.pieces, self._model, progress)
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
            _verify(written.blocks, assembler, matched.target)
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

    def _find_pieces(
        self, source: DocumentSide, target: DocumentSide, pair_passages: PairPassages
    ) -> list[Piece]:
        """Pair the sentences and the paragraphs of both sides, and return the matching pieces."""
        beads = find_bead_spans(source, target, pair_passages)
        embed = partial(_embed, self.aligner.pipeline)
        groups = match_paragraphs(source, target, beads, embed)
        pieces = PieceCutter(source, target, beads).cut(groups, self._model)
        return with_joined_headings(pieces, source, target, embed)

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
            summary.language = self.language or _identify_language(texts)
            if not summary.language:
                log.warning("The translation is too short to tell its language. Give `langs`")
        changes = {
            block: new
            for block, new in translations.items()
            if new.paragraphs or new.before or new.after or new.comments or (new.is_same and texts)
        }
        return document.write(changes, summary.language)


def _type_of_source(source: InputFile, type_name: str | None) -> DocumentType:
    """Return the source's type, by this name or else by its suffix. Raise if it has no format."""
    if file_type := formatted_type(source.path, type_name):
        return file_type
    raise ShiftalignError(
        f"{source.name} is not known to be DOCX, Markdown, HTML or EPUB. Give the "
        "document first, and say what it is with `file_type` if its suffix does not"
    )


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
