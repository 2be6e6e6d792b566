"""Send each judged row to the kept or the rejected ones, and to the list of reasons."""

from collections.abc import Callable
from typing import NamedTuple

from shiftalign.formats.copies import Copy, converted
from shiftalign.formats.records import Row
from shiftalign.jobs.filter.duplicates import Seen
from shiftalign.jobs.filter.verdicts import Reason, Verdict


class Judged(NamedTuple):
    """A row with its verdict."""

    number: int
    """Of its line or unit, from 1."""
    row: Row
    verdict: Verdict


class Sorter:
    """An XLIFF unit or a PO plural is kept or rejected whole, since it is written whole."""

    def __init__(
        self, kept: Copy, rejected: Copy | None, seen: Seen | None, note: Callable[[Judged], None]
    ) -> None:
        """`note` is told of every row, once its fate is settled."""
        self._kept, self._rejected, self._seen, self._note = kept, rejected, seen, note
        self._unit: list[Judged] = []
        self.n_rows = 0

    def add(self, row: Row, verdict: Verdict) -> None:
        assert row.original is not None
        if row.original.text != "":
            self.settle()
        self.n_rows += 1
        self._unit.append(Judged(row.line or self.n_rows, row, verdict))
        if row.original.file_type not in ("xliff", "po"):
            self.settle()

    def settle(self) -> None:
        """Call this after the last row too."""
        unit, self._unit = self._unit, []
        shared = self._shared_reason(unit) if unit else None
        for judged in unit:
            if shared and judged.verdict.keep:
                judged = judged._replace(verdict=judged.verdict._replace(reasons=(shared,)))
            self._kept.add(judged.row, is_wanted=judged.verdict.keep)
            if self._rejected:
                extra = {**(judged.row.extra or {}), "reasons": str(judged.verdict)}
                self._rejected.add(
                    judged.row._replace(extra=extra), is_wanted=not judged.verdict.keep
                )
            self._note(judged)

    def _shared_reason(self, unit: list[Judged]) -> Reason | None:
        for judged in unit:
            if not judged.verdict.keep:
                check = judged.verdict.reasons[0].check
                return Reason(
                    check, f"its unit also holds {judged.row.id or 'a segment'}, which is rejected"
                )
        if self._seen is None:
            return None
        texts = (text for judged in unit for text in converted(judged.row).texts)
        return self._seen.check(texts, unit[0].number)

    def flush(self) -> None:
        self._kept.flush()
