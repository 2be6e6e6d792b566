"""Send each judged row of a file to the kept or the rejected pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from shiftalign.errors import REWORDING, logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.copies import Copy
from shiftalign.formats.records import Row
from shiftalign.jobs.filter.duplicates import DuplicateFinder
from shiftalign.jobs.filter.policy import MALFORMED
from shiftalign.jobs.filter.report import FilterStatistics, JudgedRow
from shiftalign.jobs.filter.verdicts import Reason, Verdict

log = logger_for(__name__)

_MAX_ERRORS_LOGGED = 3  # A judgement.


@dataclass(kw_only=True)
class RowSorter:
    """Writes each judged row to the outputs where it belongs, in order, and counts it.

    The rows of one XLIFF unit or PO plural are kept or rejected together, since the file holds
    them as one record.
    """

    bitext: Bitext
    kept: Copy
    rejected: Copy | None
    write_reasons: Callable[[JudgedRow], None] | None
    duplicates: DuplicateFinder | None
    """It is None if duplicates are kept."""
    statistics: FilterStatistics
    n_rows: int = 0
    """The number of rows that have been added."""
    _waiting: list[JudgedRow] = field(default_factory=list)
    _logged_errors: set[str] = field(default_factory=set)

    def add(self, row: Row, verdict: Verdict) -> None:
        """Take the next row. It is written once no later row can change what becomes of it."""
        assert row.original is not None
        self.n_rows += 1
        if row.headings:  # A copy of the same file type keeps the header, which is not a pair.
            for copy in filter(None, (self.kept, self.rejected)):
                copy.add(row, is_wanted=False)
            return
        starts_unit = row.original.text != ""  # A unit's first row carries all of its text.
        if starts_unit:
            self.write_waiting_rows()
        if row.is_exempt:  # An earlier release's unfinished run may have rejected it.
            verdict = verdict._replace(reasons=())
        if verdict.reasons and row.error:
            message = REWORDING.get()(verdict.reasons[0].message)  # It may name an argument.
            verdict = verdict._replace(reasons=(Reason(MALFORMED.name, message),))
        self._waiting.append(JudgedRow(row.line or self.n_rows, row, verdict))
        if not self.bitext.is_memory:
            self.write_waiting_rows()

    def write_waiting_rows(self) -> None:
        """Decide on the rows that are waiting, and write them. Call this after the last row too."""
        waiting, self._waiting = self._waiting, []
        reason = self._find_shared_reason(waiting) if waiting else None
        for judged in waiting:
            if reason and judged.verdict.keep:
                judged = judged._replace(verdict=judged.verdict._replace(reasons=(reason,)))
            self._write(judged)

    def _find_shared_reason(self, group: Sequence[JudgedRow]) -> Reason | None:
        """Return a reason to reject a group of rows, if one is rejected or they are a repeat."""
        for judged in group:
            if not judged.verdict.keep:
                message = f"its unit also holds {judged.row.id or 'a segment'}, which is rejected"
                return Reason(judged.verdict.reasons[0].check, message)
        rows = [judged.row for judged in group]
        if self.duplicates is None or all(row.is_exempt for row in rows):
            return None
        return self.duplicates.check(rows, group[0].number)

    def _write(self, judged: JudgedRow) -> None:
        """Write a row whose verdict is final to every output, and log it if it is unreadable."""
        number, row, verdict = judged
        self.kept.add(row, is_wanted=verdict.keep)
        if self.rejected:
            extra = {**(row.extra or {}), "reasons": str(verdict)}
            self.rejected.add(row._replace(extra=extra), is_wanted=not verdict.keep)
        if self.write_reasons and not verdict.keep:
            self.write_reasons(judged)
        self.statistics.add(judged)
        if row.error and not row.is_exempt:
            self._log_error(number, row.error)

    def _log_error(self, number: int, error: str) -> None:
        """Log why the row of this number is unreadable, for the first few different causes."""
        if error not in self._logged_errors and len(self._logged_errors) < _MAX_ERRORS_LOGGED:
            self._logged_errors.add(error)
            log.warning("%s, %s %d: %s", self.bitext.name, self.bitext.unit, number, error)
