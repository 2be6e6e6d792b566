"""Send each judged row of a file to the kept or the rejected pairs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from shiftalign.errors import REWORDING, logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.copies import Copy
from shiftalign.formats.kept_fields import renamed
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
    _records: list[list[JudgedRow]] = field(default_factory=list)
    """The rows of each record that has not been written yet."""
    _logged_errors: set[str] = field(default_factory=set)

    def add(self, rows: Sequence[Row], verdicts: Iterable[Verdict]) -> None:
        """Take the next rows. Each is written once no later row can change what becomes of it."""
        is_memory = self.bitext.is_memory
        for row, verdict in zip(rows, verdicts, strict=True):
            assert row.original is not None
            self.n_rows += 1
            if row.headings:  # A copy of the same file type keeps the header, which is not a pair.
                self.write_waiting_rows()
                for copy in filter(None, (self.kept, self.rejected)):
                    copy.add(row, is_wanted=False)
                continue
            if row.exemption:  # An earlier release's unfinished run may have rejected it.
                verdict = verdict._replace(reasons=())
            if verdict.reasons and row.error:
                message = REWORDING.get()(verdict.reasons[0].message)  # It may name an argument.
                verdict = verdict._replace(reasons=(Reason(MALFORMED.name, message),))
            # A unit's first row carries all of its text.
            if not is_memory or row.original.text != "" or not self._records:
                self._records.append([])
            self._records[-1].append(JudgedRow(row.line or self.n_rows, row, verdict))
        self.write_waiting_rows(but_last=is_memory)

    def write_waiting_rows(self, *, but_last: bool = False) -> None:
        """Decide on the records that are waiting, and write them. Call this after the last row."""
        n_finished = len(self._records) - but_last
        records, self._records = self._records[:n_finished], self._records[n_finished:]
        for record, reason in zip(records, self._find_shared_reasons(records), strict=True):
            for judged in record:
                if reason and judged.verdict.keep:
                    verdict = Verdict((reason,), judged.verdict.score)
                    judged = JudgedRow(judged.number, judged.row, verdict)
                self._write(judged)

    def _find_shared_reasons(self, records: Sequence[Sequence[JudgedRow]]) -> list[Reason | None]:
        """Return for each record a reason to reject it all, if a row is rejected or it repeats."""
        reasons = list(map(_reason_from_rejected_row, records))
        if self.duplicates is None:
            return reasons
        may_repeat = {}
        for index, record in enumerate(records):
            rows = [judged.row for judged in record]
            if not reasons[index] and not all(map(attrgetter("exemption"), rows)):
                may_repeat[index] = record[0].number, rows
        repeats = self.duplicates.check(list(may_repeat.values()))
        for index, repeat in zip(may_repeat, repeats, strict=True):
            reasons[index] = repeat
        return reasons

    def _write(self, judged: JudgedRow) -> None:
        """Write a row whose verdict is final to every output, and log it if it is unreadable."""
        number, row, verdict = judged
        is_kept = verdict.keep
        self.kept.add(row, is_wanted=is_kept)
        if self.rejected and is_kept:
            self.rejected.add(row, is_wanted=False)
        elif self.rejected:
            extra = {**(row.extra or {}), "reasons": str(verdict)}
            record = row.record and renamed(row.record, ["reasons"]) | {"reasons": str(verdict)}
            self.rejected.add(row._replace(extra=extra, record=record), is_wanted=True)
        if self.write_reasons and not is_kept:
            self.write_reasons(judged)
        self.statistics.add(judged)
        if row.error and not row.is_exempt:
            self._log_error(number, row.error)

    def _log_error(self, number: int, error: str) -> None:
        """Log why the row of this number is unreadable, for the first few different causes."""
        if error not in self._logged_errors and len(self._logged_errors) < _MAX_ERRORS_LOGGED:
            self._logged_errors.add(error)
            log.warning("%s, %s %d: %s", self.bitext.name, self.bitext.unit, number, error)


def _reason_from_rejected_row(record: Sequence[JudgedRow]) -> Reason | None:
    """Return the reason to reject a record's other rows if one of them is rejected, or None."""
    for judged in record:
        if judged.verdict.reasons:
            message = f"its unit also holds {judged.row.id or 'a segment'}, which is rejected"
            return Reason(judged.verdict.reasons[0].check, message)
    return None
