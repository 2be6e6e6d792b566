"""Spell results as lines: of text for people, of JSON for programs, and of a spreadsheet."""

from collections.abc import Iterator

from shiftalign.checks.finding import Finding, Spans
from shiftalign.errors import printable
from shiftalign.formats.json_lines import Record, as_json_line
from shiftalign.jobs.check.marking import CLOSING_MARK, OPENING_MARK, marked_parts, with_brackets
from shiftalign.jobs.check.results import CheckResult

SHEET_HEADINGS = ("location", "key", "severity", "check", "message", "source", "target", "risk")

_MAX_PART_LENGTH = 60  # A judgement: enough to find the place in a paragraph.
_ANSI_COLOURS = {"error": "\x1b[1;31m", "warning": "\x1b[1;33m"}
_ANSI_RESET = "\x1b[0m"


def text_line(result: CheckResult, finding: Finding, *, in_colour: bool) -> str:
    """Return one finding as a line, which starts with its place as a compiler's message does."""
    colour, reset = (_ANSI_COLOURS[finding.severity], _ANSI_RESET) if in_colour else ("", "")

    def excerpt(text: str, spans: Spans) -> str:
        """Return the part of one side that is around the marked words, safe for a terminal."""
        return "".join(
            f"{colour}{OPENING_MARK}{printable(part.text)}{CLOSING_MARK}{reset}"
            if part.is_marked
            else printable(part.text)
            for part in marked_parts(text, spans, _MAX_PART_LENGTH)
        )

    key = f"{result.key}: " if result.key else ""
    fields = [
        f"{printable(str(result.location))}: {colour}{finding.severity}{reset}: "
        + printable(f"{key}{finding.message} [{finding.check}]"),
        excerpt(result.source, finding.source_spans),
        excerpt(result.target, finding.target_spans),
    ]
    return " | ".join(fields).rstrip() + "\n"


def json_line(result: CheckResult) -> str:
    """Return a pair's result as a line of JSON."""
    record: Record = {
        "risk": round(result.risk, 6),
        "findings": [finding._asdict() for finding in result.findings],
        "source": result.source,
        "target": result.target,
    }
    if location := result.location:
        record |= {name: value for name, value in location._asdict().items() if value}
    if (source := result.source_location) and source != location:
        record |= {f"source_{name}": value for name, value in source._asdict().items() if value}
    if result.key:
        record["key"] = result.key
    if result.not_checked:
        record["not_checked"] = result.not_checked
    return as_json_line(record) + "\n"


def sheet_rows(result: CheckResult) -> Iterator[list[str | float]]:
    """Yield the cells under `SHEET_HEADINGS` for each finding of a pair."""
    for finding in result.findings:
        yield [
            str(result.location),
            result.key,
            finding.severity,
            finding.check,
            finding.message,
            with_brackets(result.source, finding.source_spans),
            with_brackets(result.target, finding.target_spans),
            round(result.risk, 3),
        ]
