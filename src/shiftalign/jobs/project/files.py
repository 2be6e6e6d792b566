"""Project the annotations of a whole file, of any type that `project` reads.

Each file is checked from start to end before the model is loaded.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import tee

from shiftalign.aligner import Aligner
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.annotations.schemes import Scheme
from shiftalign.formats.datasets import squad
from shiftalign.formats.datasets.records import (
    DatasetPart,
    JsonFile,
)
from shiftalign.formats.files import is_pipe, plain_suffix, read_document_bytes
from shiftalign.formats.json_lines import as_json_line
from shiftalign.formats.outputs import open_output
from shiftalign.formats.records import AnnotatedText, InputFile
from shiftalign.formats.rewriting import RewriteSummary, write_units
from shiftalign.formats.table import (
    Annotation,
    AnnotationType,
    DatasetType,
    FileType,
    LocalisationType,
    file_types,
    formatted_type,
    type_by_suffix,
)
from shiftalign.jobs.project.datasets import project_span_texts, report_spans
from shiftalign.jobs.project.label_files import LabelFiles
from shiftalign.jobs.project.localisation import project_units
from shiftalign.jobs.project.plain_messages import survey_catalogue
from shiftalign.jobs.project.records import annotate, count_placements, project_pairs, read_pairs
from shiftalign.jobs.project.results import (
    Projection,
    ProjectionSummary,
    projection_record,
)
from shiftalign.jobs.project.swapped_files import refuse_swapped_datasets, refuse_swapped_records
from shiftalign.pipeline.bitexts import FileProgress
from shiftalign.placing.codes import PlacingModel
from shiftalign.reporting import LineReport

log = logger_for(__name__)

_TYPE_CLASSES: tuple[type[FileType], ...] = (AnnotationType, DatasetType, LocalisationType)
_MARKDOWN_LINK = re.compile(r"\]\([^\s()]*[./#][^()]*\)")


class MissingArgumentError(ShiftalignError):
    """The source cannot be projected until the caller names its type or its translation."""


@dataclass(frozen=True)
class FileProjector:
    """Runs one call of `Projector.project_file`, whose docstring explains the fields."""

    aligner: Aligner
    output: str
    format: str | None
    drop_unplaced: bool
    strict: bool
    progress: FileProgress | None
    scheme: Scheme | None
    field: str | None
    raw: bool | None

    def project(
        self, source: InputFile, target: InputFile | None, type_name: str | None
    ) -> ProjectionSummary | RewriteSummary:
        """Check that the arguments suit the source's type, project it, and return the counts."""
        is_plain = not type_name and plain_suffix(source.path) == ".txt"
        if is_plain and target and formatted_type(target.path):
            raise ShiftalignError(
                f"{source.name} is plain text, and {target.name} is formatted. Give the formatted "
                "document first, and its translation second"
            )
        file_type = _find_file_type(source, type_name)
        self._check_options(file_type)
        if not isinstance(file_type, AnnotationType):
            self._check_rewritable(file_type.name, filter(None, [source, target]))
        if isinstance(file_type, LocalisationType):
            if target:
                raise ShiftalignError(
                    f"{source.name} holds its own targets. Name the output with `output`"
                )
            return self._project_localisation(file_type, source)
        if not target:
            raise MissingArgumentError(f"give the target too: the translation of {source.name}")
        if isinstance(file_type, DatasetType):
            return self._project_dataset(file_type, source, target)
        assert isinstance(file_type, AnnotationType)
        if source.path == target.path == "-":
            raise ShiftalignError("only one of the two files can be standard input")
        if _has_labels(file_type):
            return self._project_labels(file_type, source, target)
        return self._project_records(file_type, source, target)

    def _check_options(self, file_type: FileType) -> None:
        """Raise an error at an option that is unknown, or is not for this type of file."""
        if self.format not in (None, "text", "jsonl"):
            raise ShiftalignError(f"`format` is 'text' or 'jsonl', not {self.format!r:.60}")
        if not self.drop_unplaced and file_type.name != "squad":
            raise ShiftalignError("only SQuAD has questions to keep without their answers")
        if (self.scheme or self.field) and not _has_labels(file_type):
            raise ShiftalignError("`scheme` and `field` are only for CoNLL and CoNLL-U")
        if self.raw is False and not _has_labels(file_type):
            raise ShiftalignError("`raw=False` is only for CoNLL and CoNLL-U")

    @property
    def _wants_json(self) -> bool:
        """Return True if `format`, or else the output's name, asks for JSONL."""
        return (self.format or plain_suffix(self.output).removeprefix(".")) == "jsonl"

    def _show_progress(self, n_done: int, n_total: int | None) -> None:
        """Tell the caller's `progress` function, if there is one, how much has been projected."""
        if self.progress:
            self.progress("Projecting", n_done, n_total)

    def _check_rewritable(self, type_name: str, files: Iterable[InputFile]) -> None:
        """Refuse a format or a pipe for a type of file that is written back in its own shape."""
        if self.format == "jsonl":
            raise ShiftalignError(f"{type_name} is written in its own shape, and takes no `format`")
        if any(is_pipe(file.path) for file in files):
            raise ShiftalignError(f"{type_name} is read twice, and so cannot come from a pipe")

    def _project_localisation(self, file_type: LocalisationType, file: InputFile) -> RewriteSummary:
        """Write an XLIFF, TMX or PO file back with the codes put into its plain targets."""
        n_units, is_finished = survey_catalogue(file_type.read(file, None))
        with open_output(self.output, [file.path], file_type.name) as output:
            model = PlacingModel.from_pipeline(self.aligner.pipeline)
            units, language = file_type.read(file, None), file.langs and file.langs[1]
            results = project_units(units, model, language, is_finished=is_finished)
            return write_units(
                output,
                results,
                file.name,
                lambda n: self._show_progress(n, n_units),
                strict=self.strict,
            )

    def _project_dataset(
        self, file_type: DatasetType, source: InputFile, target: InputFile
    ) -> ProjectionSummary:
        """Write a SQuAD, Label Studio or doccano file with its spans moved to the translations."""

        def read_parts() -> Iterator[DatasetPart]:
            """Read both files from their start."""
            if not self.drop_unplaced:
                return squad.read(JsonFile(source), JsonFile(target), drop_unplaced=False)
            return file_type.read(JsonFile(source), JsonFile(target))

        n_texts, n_done = sum(len(part.items) for part in read_parts()), 0
        refuse_swapped_datasets(file_type, source, target)
        summary = ProjectionSummary(file_type.name)
        with open_output(self.output, [source.path, target.path], "json") as output:
            parts_to_align, parts = tee(read_parts())
            texts = (text for part in parts_to_align for text in part.items)
            results = project_span_texts(texts, self.aligner.pipeline)
            for part in parts:
                part_spans = []
                for _ in part.items:
                    part_spans.append(
                        report_spans(*next(results), source.name, summary, strict=self.strict)
                    )
                    n_done += 1
                    self._show_progress(n_done, n_texts)
                output.write(part.render(part_spans))
                for question_id in part.find_left_out():
                    summary.n_left_out += 1
                    log.warning("%s: question %s is left out", target.name, question_id)
            if n_texts and summary.n_failed == n_texts:
                raise ShiftalignError(f"nothing of {source.name} could be projected")
        return summary

    def _project_labels(
        self, file_type: AnnotationType, source: InputFile, target: InputFile
    ) -> ProjectionSummary:
        """Write the sentences of `target` with the labels of those of `source`."""
        segmenter = self.aligner.spec.segmenter
        files = LabelFiles(
            file_type, source, target, self.output, self.scheme, self.field, self.raw, segmenter
        )
        report = LineReport(source.name, "projected", strict=self.strict)
        summary = ProjectionSummary(file_type.name)
        content = "jsonl" if self._wants_json else files.output_type
        with open_output(self.output, [source.path, target.path], content) as output:
            results = files.project(
                self.aligner.pipeline, lambda n_done: self._show_progress(n_done, files.n_sentences)
            )
            for record, translation, result in results:
                report.check(record.line, result.error, result.warnings)
                report.log_problems(record.line, count_placements(result, summary))
                if self._wants_json:
                    output.write(as_json_line(projection_record(result)) + "\n")
                else:
                    output.writelines(
                        file_type.write([files.labelled(record, translation, result)])
                    )
            report.close()
        return summary

    def _project_records(
        self, file_type: AnnotationType, source: InputFile, target: InputFile
    ) -> ProjectionSummary:
        """Write the records of `target` with the spans or tags of those of `source`."""
        paths = [source.path, target.path]
        n_records = None
        if not any(map(is_pipe, paths)):
            _refuse_markdown(source)
            refuse_swapped_records(file_type, source, target)
            n_records = sum(1 for _ in read_pairs(file_type, source, target))
        annotation = file_type.annotation
        has_json_records = annotation is Annotation.SPANS  # They already give their confidences.
        content = "jsonl" if self._wants_json or has_json_records else file_type.name
        report = LineReport(source.name, "projected", strict=self.strict)
        summary = ProjectionSummary(file_type.name)
        with open_output(self.output, paths, content) as output:
            pairs = read_pairs(file_type, source, target)
            results = project_pairs(pairs, annotation, self.aligner.pipeline)
            for n_done, (record, translation, result) in enumerate(results, 1):
                warnings = [*result.warnings, *_lost_links(record, result, annotation)]
                report.check(record.line, result.error, warnings)
                report.log_problems(record.line, count_placements(result, summary))
                if self._wants_json and not has_json_records:
                    output.write(as_json_line(projection_record(result)) + "\n")
                else:
                    annotated = annotate(translation, result, record, annotation)
                    output.writelines(file_type.write([annotated]))
                self._show_progress(n_done, n_records)
            report.close()
        return summary


def _has_labels(file_type: FileType) -> bool:
    """Return True for a type of file with a label on each word, which is CoNLL or CoNLL-U."""
    return isinstance(file_type, AnnotationType) and file_type.annotation is Annotation.LABELS


def _refuse_markdown(source: InputFile) -> None:
    """Raise an error if a file named as Markdown has markup that is not HTML, and would be lost."""
    file_type = formatted_type(source.path)
    if not file_type or not file_type.parse or file_type.name != "markdown":
        return
    for block in file_type.parse(read_document_bytes(source.path), source).blocks:
        if any(code.markup[:1] not in ("<", "{", "$", "") for code in block.segment.codes):
            raise ShiftalignError(
                f"{source.name}, {block.place}: this is Markdown, and its links and emphases would "
                "be lost. Leave out `file_type` to project it as a document"
            )


def _lost_links(record: AnnotatedText, result: Projection, annotation: Annotation) -> list[str]:
    """Return a warning if a line with tags also has a Markdown link that its translation lacks."""
    if (
        annotation is Annotation.TAGS
        and _MARKDOWN_LINK.search(str(record.text))
        and "](" not in result.text
    ):
        return ["a Markdown link is no tag, and was not carried over. Name the file .md"]
    return []


def _find_file_type(source: InputFile, type_name: str | None) -> FileType:
    """Return the file type with this name, or else tell it by the file's name and first record."""
    types = {name: row for kind in _TYPE_CLASSES for name, row in file_types(kind).items()}
    if document_type := formatted_type(source.path, type_name):
        raise ShiftalignError(f"{document_type.name} is projected by shiftalign.project_document")
    if type_name is not None:
        if type_name not in types:
            raise ShiftalignError(
                f"`file_type` is one of {', '.join(types)}, not {type_name!r:.60}"
            )
        return types[type_name]
    for kind in _TYPE_CLASSES:
        if file_type := type_by_suffix(kind, source.path):
            return file_type
    if plain_suffix(source.path) in (".json", ".jsonl", ".ndjson") and not is_pipe(source.path):
        first_record = JsonFile(source).first_value()
        for dataset_type in file_types(DatasetType).values():
            if dataset_type.fits(first_record):
                return dataset_type
        if isinstance(first_record, dict) and "spans" in first_record:
            return types["spans"]
    raise MissingArgumentError(f"say what {source.name} is with `file_type`: {', '.join(types)}")
