"""Define what `check` says of one pair and of a whole file, and where a pair stands."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from shiftalign.checks.finding import Finding, Severity, quoted
from shiftalign.formats.records import Row
from shiftalign.links.result_columns import as_lists
from shiftalign.reporting import counted


class Location(NamedTuple):
    """A location is a place in a user's file. `str()` gives it as editors read it, 'de.json:12'."""

    file: str
    """The file's name, as it was given."""
    line: int | None = None
    """The number of the line, from 1, or None if the file has no lines."""
    place: str = ""
    """The place in a file that has no lines, in words such as 'row 5' or 'paragraph 7'."""

    def __str__(self) -> str:
        if self.line is not None:
            return f"{self.file}:{self.line}"
        return f"{self.file}, {self.place}" if self.place else self.file


class FindingRecord(TypedDict):
    """A `Finding` as plain values."""

    check: str
    severity: str
    message: str
    source_spans: list[list[int]]
    target_spans: list[list[int]]


class CheckRecord(TypedDict):
    """What a `CheckResult` says of its pair, as plain values."""

    risk: float
    has_error: bool
    findings: list[FindingRecord]


class CheckResult(NamedTuple):
    """A result holds all that is wrong with one pair. `str()` gives its findings, or 'ok'."""

    risk: float
    """How likely the pair's meaning is wrong, from 0 to 1. It is for ranking pairs."""
    findings: tuple[Finding, ...]
    """The faults that were found, with errors before warnings. Accepted ones are left out."""
    source: str
    """The text that the findings' `source_spans` point into."""
    target: str
    """The text that the findings' `target_spans` point into."""
    key: str = ""
    """The pair's key, id or context in its file, if it has one."""
    source_location: Location | None = None
    """Where the source stands, if it is in a file."""
    target_location: Location | None = None
    """Where the target stands, if it is in a file."""
    not_checked: str | None = None
    """Why no check looked at the pair, such as 'locked', or None if it was checked."""

    @property
    def has_error(self) -> bool:
        """Return True if any finding is an error."""
        return any(finding.severity == "error" for finding in self.findings)

    @property
    def location(self) -> Location | None:
        """Return where the target stands or, if there is none, where the source does."""
        return self.target_location or self.source_location

    def to_dict(self) -> CheckRecord:
        """Return `risk`, `has_error` and `findings` as plain values, dictionaries and lists."""
        findings: list[FindingRecord] = [
            {
                "check": finding.check,
                "severity": finding.severity,
                "message": finding.message,
                "source_spans": as_lists(finding.source_spans),
                "target_spans": as_lists(finding.target_spans),
            }
            for finding in self.findings
        ]
        return {"risk": self.risk, "has_error": self.has_error, "findings": findings}

    def __str__(self) -> str:
        return " ".join(map(str, self.findings)) or "ok"


class LocatedRow(NamedTuple):
    """A pair that is to be checked, with its place in the user's files."""

    row: Row
    source_location: Location | None = None
    target_location: Location | None = None
    findings: Sequence[Finding] = ()
    """What reading the files has already shown, such as a missing key. No check then runs."""


def unpaired_text_finding(source: str, target: str) -> Finding:
    """Return the omission or the addition for a text whose other side is empty.

    It is only a warning if the text has no word or number.
    """
    severity: Severity = "error" if any(map(str.isalnum, source + target)) else "warning"
    if source.strip() or not target.strip():
        message = f"The target lacks {quoted(source)}."
        return Finding("omission", severity, message, source_spans=((0, len(source)),))
    message = f"The target adds {quoted(target)}."
    return Finding("addition", severity, message, target_spans=((0, len(target)),))


@dataclass
class CheckSummary:
    """Counts the pairs and the findings of a checked file. `str()` gives the counts in words."""

    n_pairs: int = 0
    """The number of pairs that were checked."""
    n_errors: int = 0
    """The number of errors. The command's exit status is 3 unless this is 0."""
    n_warnings: int = 0
    """The number of warnings."""
    n_accepted: int = 0
    """The number of findings that were left out because they are accepted."""
    by_check: Counter[str] = field(default_factory=Counter)
    """The number of findings of each check that had any."""
    not_checked: Counter[str] = field(default_factory=Counter)
    """The number of records that were passed over, by cause."""

    def add(self, result: CheckResult) -> None:
        """Count one more result. This is not public API."""
        if result.not_checked:
            self.not_checked[result.not_checked] += 1
        else:
            self.n_pairs += 1
        for finding in result.findings:
            self.by_check[finding.check] += 1
            self.n_errors += finding.severity == "error"
            self.n_warnings += finding.severity == "warning"

    def __str__(self) -> str:
        totals = f"{counted(self.n_errors, 'error')} and {counted(self.n_warnings, 'warning')}"
        text = f"Found {totals} in {counted(self.n_pairs, 'pair')}"
        text += f": {_listed(self.by_check)}." if self.by_check else "."
        if self.n_accepted:
            text += f" Left out {counted(self.n_accepted, 'accepted finding')}."
        if self.not_checked:
            text += f" Did not check {self.not_checked.total()} more: {_listed(self.not_checked)}."
        return text


def _listed(counts: Counter[str]) -> str:
    """Return counts as in '3 omission, 1 number', with the largest first."""
    return ", ".join(f"{n} {name}" for name, n in counts.most_common())
