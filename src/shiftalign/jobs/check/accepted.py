"""Read and write the file of accepted findings, which keeps them quiet in later runs.

The file is JSONL. A record names a finding by its check and its pair's texts, and never by a line,
so it holds when the pair moves, and lapses when either text is edited.
"""

import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

from shiftalign.checks.finding import Finding
from shiftalign.errors import ShiftalignError
from shiftalign.formats.json_lines import Record, as_json_line, read_json_lines
from shiftalign.formats.unwritable import writable
from shiftalign.jobs.check.results import CheckResult

_NEEDED_FIELDS = "check", "source", "target"


class AcceptedFindings:
    """The findings that a user has looked at, and does not want to hear of again."""

    def __init__(self) -> None:
        self._records: defaultdict[tuple[str, ...], list[Record]] = defaultdict(list)
        self.lines: list[str] = []
        """The lines of the file that was read, each with its ending."""

    @classmethod
    def read(cls, path: str | None, *, may_be_missing: bool = False) -> "AcceptedFindings":
        """Read a file of accepted findings, if there is one. An error names its first bad line."""
        accepted = cls()
        if path is None or (may_be_missing and not Path(path).exists()):
            return accepted
        for line in read_json_lines(path):
            if line.error or (line.value is not None and not _is_valid(line.value)):
                cause = line.error or "a record needs 'check', 'source' and 'target', as strings"
                raise ShiftalignError(f"{path}, line {line.number}: {cause}")
            if line.value is not None:
                accepted._records[_identity(line.value)].append(line.value)
            accepted.lines.append((line.text or "").rstrip("\r\n") + "\n")
        return accepted

    def covers(self, result: CheckResult, finding: Finding) -> bool:
        """Return True if a record accepts this finding of a result.

        A record without `words` accepts every finding of its check in the pair, and one without
        `key` accepts it wherever the pair stands.
        """
        if not self._records:
            return False
        wanted = accepting_record(result, finding)
        return any(
            record.get("words", wanted["words"]) == wanted["words"]
            and record.get("key", result.key) == result.key
            for record in self._records.get(_identity(wanted), ())
        )


def accepting_line(result: CheckResult, finding: Finding) -> str:
    """Return the line that accepts one finding."""
    return as_json_line(accepting_record(result, finding)) + "\n"


def accepting_record(result: CheckResult, finding: Finding) -> Record:
    """Return the record that accepts one finding. Its `message` is only for people to read."""
    sides = (result.source, finding.source_spans), (result.target, finding.target_spans)
    words = [_normalised(text[start:end]) for text, spans in sides for start, end in spans]
    record = {"check": finding.check, "message": finding.message, "words": words}
    if finding.check == "key":  # Another key may have the same text, and be missing by mistake.
        record["key"] = result.key
    return record | {"source": result.source, "target": result.target}


def _is_valid(record: Any) -> bool:
    """Return True if a line's value has all the fields that name a finding."""
    return isinstance(record, dict) and all(
        isinstance(record.get(name), str) for name in _NEEDED_FIELDS
    )


def _identity(record: Record) -> tuple[str, ...]:
    """Return a record's check and its two texts, in the form in which they are compared."""
    return tuple(_normalised(record[name]) for name in _NEEDED_FIELDS)


def _normalised(text: str) -> str:
    """Return a text in a form that ignores its spacing and its Unicode form."""
    return " ".join(unicodedata.normalize("NFC", writable(text, "JSON")).split())
