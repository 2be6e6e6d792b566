"""Public calls that combine two jobs. They live above `jobs/`, since no job imports another."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from shiftalign.aligner import Aligner, checked_aligner
from shiftalign.checks.aligning import row_of_texts
from shiftalign.checks.table import parse_check_names
from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.glossary import glossary_of
from shiftalign.formats.in_memory import Batch, pairs_in
from shiftalign.formats.records import input_files
from shiftalign.jobs.analyze.curve import measure_checkpoints
from shiftalign.jobs.analyze.report import AnalysisReport, ReportFiles
from shiftalign.jobs.analyze.sample import read_first_pairs, read_sample
from shiftalign.jobs.check.accepted import AcceptedFindings
from shiftalign.jobs.check.documents import rows_of_beads
from shiftalign.jobs.check.inputs import (
    InputKind,
    kind_of_input,
    langs_of_plain_files,
    rows_of_bitext,
    rows_of_resources,
)
from shiftalign.jobs.check.names import CHECK_NAMES
from shiftalign.jobs.check.outputs import OutputRequest, open_outputs
from shiftalign.jobs.check.results import CheckResult, CheckSummary, LocatedRow
from shiftalign.jobs.check.runs import CheckSettings, all_results, check_and_write, start_judging
from shiftalign.jobs.pair.pairer import Pairer
from shiftalign.jobs.pair.reading import document_of_passages
from shiftalign.jobs.project.documents.job import DocumentProjector
from shiftalign.jobs.project.results import DocumentSummary
from shiftalign.jobs.translate.translator import Translator
from shiftalign.links.alignment import Bead
from shiftalign.links.result_columns import NoResults
from shiftalign.methods.settings import parse_langs
from shiftalign.pipeline.bitexts import FilePath, FileProgress, count_rows, open_bitext, path_text
from shiftalign.runtime.engine import Engine
from shiftalign.text.arguments import each_checked, optional_text
from shiftalign.text.passages import Passage
from shiftalign.text.terms import Glossary


def analyze_curve(
    path: FilePath,
    target: FilePath | None = None,
    *,
    model: FilePath,
    gold: FilePath,
    gold_base: int = 0,
    swap: bool = False,
    validation: FilePath | None = None,
    langs: str | tuple[str, str] | None = None,
    encoding: str = "utf-8",
    columns: str | None = None,
    output: FilePath | None = None,
    json: bool = False,
    plot: FilePath | None = None,
    device: str | None = None,
    threads: int | None = None,
) -> AnalysisReport:
    """Measure BLEU, and each layer's AER, at every checkpoint that a run of `train` kept.

    The arguments that are not listed here are those of `analyze_layers`.

    Args:
        model: A folder from `train`, made with `keep = true` under `[checkpoints]`.
        gold: A file with the right links for each pair.
        validation: A file of pairs to compute BLEU on. The default is the pairs of `path`.

    Returns:
        A report with the table 'curve', which has a row for each direction, checkpoint and layer.
    """
    if not gold:
        raise ShiftalignError("the curve needs `gold`")
    files = ReportFiles(output, json=json, plot=plot)
    bitext = open_bitext(path, target, encoding=encoding, columns=columns, langs=langs)
    sample = read_sample(bitext, gold, gold_base=gold_base, swap=swap)
    bleu_pairs = sample.pairs
    if validation:
        bleu_pairs = read_first_pairs(open_bitext(validation, encoding=encoding, may_be_raw=True))

    def translate(checkpoint: str, direction: tuple[str, str], texts: Sequence[str]) -> list[str]:
        """Translate the texts with one checkpoint, from the first language into the second."""
        translator = Translator(
            checkpoint, langs=direction, links=False, device=device, threads=threads
        )
        return [translation.text for translation in translator.translate_batch(texts)]

    with files.opened([*bitext.paths, gold, validation]) as write:
        engine = Engine.choose(device, True, threads)
        folder = path_text("model", model)
        report = measure_checkpoints(folder, bitext.langs, sample, bleu_pairs, translate, engine)
        write(report)
    return report


class Checker:
    """A checker finds what a translation dropped, added or got wrong.

    Threads may share it, and it can be pickled. No call changes what a later one gives.

    Args:
        aligner: An aligner with the default model, which sets the device and the threads. The
            default is `Aligner()`, which is loaded when it is first needed.
        langs: The languages that the sides should be in, such as "en,fr". The default is what the
            input names, or else the languages of most of its first pairs, if it has at least ten.
        glossary: The terms to enforce, as a TSV, CSV, xlsx, TBX or PO file, or as a mapping from
            each term to its translation.
        glossary_encoding: The encoding of the glossary's file.
        skip: The names of checks to turn off, such as "consistency".
        accepted: A file of accepted findings, which are then left out. Each call reads it anew.
    """

    def __init__(
        self,
        aligner: Aligner | None = None,
        *,
        langs: str | tuple[str, str] | None = None,
        glossary: FilePath | Mapping[str, str] | None = None,
        glossary_encoding: str = "utf-8",
        skip: Iterable[str] = (),
        accepted: FilePath | None = None,
    ) -> None:
        terms: str | Glossary | None = None
        if isinstance(glossary, str | os.PathLike):
            terms = os.fspath(glossary)
        elif glossary is not None:
            terms = glossary_of(glossary, "the glossary")
        self._settings = CheckSettings(
            aligner=checked_aligner(aligner, "Checker", lazy=True),
            skipped=parse_check_names(skip, CHECK_NAMES),
            glossary=terms,
            glossary_encoding=glossary_encoding,
        )
        self._langs = parse_langs(langs) or self._settings.aligner.spec.langs
        self._accepted_path = None if accepted is None else path_text("accepted", accepted)

    def check(self, source: str, target: str) -> CheckResult:
        """Check one pair.

        Args:
            source: An untokenised text, such as a label, a sentence or a paragraph.
            target: Its translation.

        Returns:
            The pair's risk and its findings.
        """
        return self.check_batch([(source, target)])[0]

    def check_batch(
        self,
        pairs: Batch,
        *,
        columns: str | Sequence[str] | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> list[CheckResult]:
        """Check many pairs, and also whether they translate the same text in the same way.

        Args:
            pairs: Each is a source and a target. They may be in a table, as for `align_batch`.
            columns: The names of the source's and the target's columns, such as "en,de". By default
                they are chosen by `langs` or by their names.
            progress: It is called with the number of pairs that are done.

        Returns:
            A result for each pair, in order.
        """
        pairs = pairs_in(pairs, self._langs, columns)
        rows = map(LocatedRow, each_checked(row_of_texts, pairs, "pair"))
        accepted = AcceptedFindings.read(self._accepted_path)
        judge, all_rows = start_judging(self._settings, rows, self._langs, accepted)
        with all_results(judge, all_rows, progress=progress) as results:
            return list(results) or NoResults(CheckResult)

    def check_file(
        self,
        path: FilePath,
        target: FilePath | None = None,
        *,
        output: FilePath | None = "-",
        format: str | None = None,
        report: FilePath | Sequence[FilePath] = (),
        accept: bool = False,
        documents: bool | None = None,
        raw: bool = False,
        encoding: str = "utf-8",
        columns: str | None = None,
        progress: FileProgress | None = None,
    ) -> CheckSummary:
        """Check a file of pairs, two documents or two resource files, as `shiftalign check` does.

        Args:
            path: Any file that `Aligner.align_file` reads, or the source's document or resource
                file. "-" is standard input.
            target: The file of translations, if the input is two files.
            output: Where the findings go. "-" is standard output, and None is nowhere.
            format: "text" for a line for each finding, or "jsonl" for a record for each pair. The
                default is what the output's suffix names, or else "text".
            report: One or more reports to write. Each is HTML, xlsx, CSV or TSV, by its suffix.
            accept: Whether to add every finding to the checker's file of `accepted` findings.
            documents: Whether two files are documents whose sentences are to be paired, and do not
                match line for line. By default, their suffixes and their lines tell.
            raw: Whether the text is untokenised. Both kinds are read without this, which only
                changes how a table's cells and quotation marks are read.
            encoding: The input's encoding, or one for each of two files, as in "utf-8,cp1252".
            columns: A table's source and target columns, such as "en,fr" or "2,3".
            progress: It is called with the name of a stage, the amount done, and the total or None.

        Returns:
            The numbers of pairs, errors and warnings.
        """
        if accept and not self._accepted_path:
            raise ShiftalignError("`accept` needs a file to write to, as `accepted`")
        bitext = open_bitext(
            path, target, encoding=encoding, columns=columns, raw=raw, langs=self._langs
        )
        bitext = replace(bitext, may_be_raw=True, reads_fuzzy=True)
        kind = kind_of_input(bitext, documents)
        accepted = AcceptedFindings.read(self._accepted_path, may_be_missing=accept)
        reports = (
            [report] if isinstance(report, str) or not isinstance(report, Sequence) else report
        )
        read_paths = [self._settings.glossary, None if accept else self._accepted_path]
        request = OutputRequest(
            output=None if output is None else path_text("output", output),
            format=format,
            reports=[path_text("report", name) for name in reports if name is not None],
            accept_in=self._accepted_path if accept else None,
            input_name=bitext.name,
            input_paths=[*bitext.paths, *(name for name in read_paths if isinstance(name, str))],
        )
        with open_outputs(request) as outputs:
            rows, total = self._read_rows(bitext, kind, progress)
            langs = bitext.langs or langs_of_plain_files(bitext)
            judge, all_rows = start_judging(self._settings, rows, langs, accepted)
            report_progress = (lambda done: progress("Checking", done, total)) if progress else None
            return check_and_write(judge, all_rows, outputs, report_progress)

    def _read_rows(
        self, bitext: Bitext, kind: InputKind, progress: FileProgress | None
    ) -> tuple[Iterable[LocatedRow], int | None]:
        """Return the pairs of an input, and their number if that is known."""
        if kind is InputKind.PAIRS:
            return rows_of_bitext(bitext), count_rows(bitext, needs_total=progress is not None)
        if kind is InputKind.RESOURCES:
            rows = rows_of_resources(bitext)
        else:
            source, target = bitext.paths
            beads = Pairer(self._settings.aligner).pair_files(
                source,
                target,
                langs=bitext.langs,
                encoding=bitext.encoding,
                progress=partial(progress, "Pairing") if progress else None,
            )
            rows = list(rows_of_beads(beads, bitext.paths))
        return rows, len(rows)


def project_document(
    source: FilePath,
    translation: FilePath,
    *,
    output: FilePath,
    aligner: Aligner | None = None,
    file_type: str | None = None,
    encoding: str = "utf-8",
    comments: bool = False,
    strict: bool = False,
    progress: FileProgress | None = None,
) -> DocumentSummary:
    """Write a formatted document in another language, given its translation as plain text.

    A warning is logged for each passage that has no translation, and for each doubt.

    Args:
        source: A DOCX, Markdown, HTML or EPUB file.
        translation: Its translation, as any document that `Pairer` reads. Only its text is used.
        output: The file to write, which is of the source's type, or "-" for standard output.
        aligner: An aligner that has an encoder. If it has `langs`, the second is the language that
            is set in the output. The default is `Aligner()`, and the language is identified.
        file_type: "docx", "markdown", "html" or "epub". By default the source's suffix tells.
        encoding: The encoding of both files, or one for each, as in "utf-8,cp1252".
        comments: Whether a DOCX gets a comment at each place that needs a look.
        strict: Whether source text with no translation is an error.
        progress: A function that is called as `progress(stage, done, total)`.

    Returns:
        A summary that lists the source text which stays, and the places that are in doubt.

    Raises:
        ShiftalignError: If a file is damaged or too large, or if the output would not hold every
            word of the translation exactly once. Nothing is then written.
    """
    aligner = checked_aligner(aligner, "project_document", lazy=True)
    files = input_files(
        [path_text("source", source), path_text("translation", translation)], encoding
    )

    def pair_passages(*sides: Sequence[Passage]) -> list[Bead]:
        """Pair the sentences of the source's passages and of the translation's."""
        languages = aligner.spec.langs or (None, None)
        documents = map(document_of_passages, sides, (file.name for file in files), languages)
        report = partial(progress, "Pairing") if progress else None
        return Pairer(aligner).pair_documents(next(documents), next(documents), report)

    output = path_text("output", output)
    language = aligner.spec.langs[1].replace("_", "-") if aligner.spec.langs else None
    projector = DocumentProjector(aligner, output, language, comments, strict, progress)
    type_name = optional_text("`file_type`", file_type)
    return projector.project(files[0], files[1], type_name, pair_passages)
