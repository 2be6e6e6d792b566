"""Open and write all that a run of `check` gives: its lines, its reports and what it accepts."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

from shiftalign.checks.finding import Finding
from shiftalign.errors import ShiftalignError
from shiftalign.formats.cells import table_line
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.outputs import OutputFile, output_group, write_all
from shiftalign.formats.xlsx.new import workbook_bytes
from shiftalign.jobs.check.accepted import accepting_line
from shiftalign.jobs.check.html_report import html_page
from shiftalign.jobs.check.lines import SHEET_HEADINGS, json_line, sheet_rows, text_line
from shiftalign.jobs.check.results import CheckResult, CheckSummary

_REPORT_FORMATS = {".html": "html", ".htm": "html", ".xlsx": "xlsx", ".csv": "csv", ".tsv": "tsv"}


@dataclass(frozen=True, kw_only=True)
class OutputRequest:
    """The outputs that a caller asks for."""

    output: str | None
    format: str | None
    reports: Sequence[str]
    accept_in: str | None
    """The file of accepted findings, if the run is to add its findings to that."""
    input_name: str
    input_paths: Sequence[str]
    """All the files that the run only reads, none of which may be an output."""


@dataclass(frozen=True)
class CheckOutputs:
    """The open outputs of one run."""

    input_name: str
    text: OutputFile | None
    jsonl: OutputFile | None
    reports: Sequence[tuple[str, OutputFile]]
    """Each report's format, with its file."""
    accepted: OutputFile | None

    def show(self, result: CheckResult, findings: Sequence[Finding]) -> None:
        """Write a line of text for each of these findings of a pair, as soon as they are known."""
        if self.text and findings:
            in_colour = self.text.isatty() and not os.environ.get("NO_COLOR")
            for finding in findings:
                self.text.write(text_line(result, finding, in_colour=in_colour))
            self.text.flush()

    def finish(
        self, results: Iterable[CheckResult], summary: CheckSummary, accepted_lines: Sequence[str]
    ) -> None:
        """Write the outputs that need the final results, which are read once for each output.

        `accepted_lines` are those that the file of accepted findings had before this run.
        """
        if self.jsonl:
            write_all(self.jsonl, map(json_line, results))
        for format_name, file in self.reports:
            write_all(file, self._report(format_name, results, summary))
        if self.accepted:
            new_lines = (
                accepting_line(result, finding) for result in results for finding in result.findings
            )
            write_all(self.accepted, dict.fromkeys(chain(accepted_lines, new_lines)))

    def _report(
        self, format_name: str, results: Iterable[CheckResult], summary: CheckSummary
    ) -> Iterator[str | bytes]:
        """Yield the parts of one report."""
        rows: Iterable[Sequence[str | float]] = chain(
            [SHEET_HEADINGS], chain.from_iterable(map(sheet_rows, results))
        )
        if format_name == "html":
            yield from html_page(self.input_name, results, summary)
        elif format_name == "xlsx":
            yield workbook_bytes(rows)
        else:
            delimiter = "," if format_name == "csv" else "\t"
            yield from (table_line(row, delimiter) for row in rows)


@contextmanager
def open_outputs(request: OutputRequest) -> Iterator[CheckOutputs]:
    """Open every output before the work starts. No file is replaced unless all become whole."""
    format_name, inputs = _output_format(request), request.input_paths
    report_formats = list(map(_report_format, request.reports))
    with output_group() as group:
        output = group.open(request.output, inputs, format_name) if request.output else None
        yield CheckOutputs(
            request.input_name,
            text=output if format_name == "text" else None,
            jsonl=output if format_name == "jsonl" else None,
            reports=[
                (name, group.open(path, inputs, name))
                for name, path in zip(report_formats, request.reports, strict=True)
            ],
            accepted=group.open(request.accept_in, inputs, "jsonl") if request.accept_in else None,
        )


def _output_format(request: OutputRequest) -> str:
    """Return the format that the caller named or, failing that, that the output's suffix does."""
    if request.format is None:
        is_json = plain_suffix(request.output or "") in (".jsonl", ".ndjson", ".json")
        return "jsonl" if is_json else "text"
    if request.format not in ("text", "jsonl"):
        raise ShiftalignError(f"`format` is text or jsonl, not {request.format!r:.60}")
    if not request.output:
        raise ShiftalignError("`format` needs an `output` to write to")
    return request.format


def _report_format(path: str) -> str:
    """Return the format that a report's suffix names, or raise an error if it names none."""
    if plain_suffix(path) not in _REPORT_FORMATS:
        raise ShiftalignError(f"{path}: the name of a `report` ends in .html, .xlsx, .csv or .tsv")
    return _REPORT_FORMATS[plain_suffix(path)]
