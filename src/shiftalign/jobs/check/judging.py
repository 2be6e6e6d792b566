"""Run the checks on the pairs of one input, and give each pair its findings and its risk."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, tee

from shiftalign.checks import meaning, table
from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.aligning import align_for_checks, checking_session
from shiftalign.checks.expected_languages import InputLanguages
from shiftalign.checks.finding import Finding, Spans
from shiftalign.errors import REWORDING
from shiftalign.formats.copies import for_other_file_type
from shiftalign.formats.records import Exemption, Row
from shiftalign.jobs.check.accepted import AcceptedFindings
from shiftalign.jobs.check.names import EXACT_CHECKS, MEANING_CHECKS
from shiftalign.jobs.check.results import CheckResult, LocatedRow, unpaired_text_finding
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.pipeline.workers import shards

# Each kind of error closes this share of the gap between a pair's risk and 1. Higher values for
# numbers followed people's scores less well. The model's own risk covers wrong and missing
# words, and errors such as a wrong script or lost emphasis say nothing of the meaning.
_RISK_OF_ERROR = {
    "untranslated": 0.9,
    "language": 0.7,
    "number": 0.35,
    "unit": 0.35,
    "date": 0.35,
    "code": 0.35,
    "url": 0.3,
    "placeholder": 0.3,
}
_BLANK_LINE = "the line is empty"  # The readers give a blank line this error.


@dataclass(kw_only=True)
class PairJudge:
    """Aligns the pairs of one input, and runs on each the checks that are not skipped."""

    pipeline: Pipeline
    languages: InputLanguages
    skipped: Collection[str]
    accepted: AcceptedFindings
    find_term_errors: Callable[[AlignedRow], list[Finding]] | None
    n_accepted: int = 0
    """The number of findings that have been left out so far, because they are accepted."""

    def results(
        self, rows: Iterable[LocatedRow]
    ) -> Iterator[tuple[CheckResult, AlignedRow | None]]:
        """Yield each row's result in order, with its aligned pair if the checks ran on that."""
        session = checking_session(self.pipeline)
        to_cut, to_judge = tee(rows)
        for shard in shards(map(_row_to_align, to_cut)):
            pairs = align_for_checks(session, shard, self.languages)
            for pair, located in zip(pairs, islice(to_judge, len(shard)), strict=True):
                yield self._judge(located, pair)

    def wanted(self, result: CheckResult, findings: Iterable[Finding]) -> list[Finding]:
        """Return those of a pair's findings that are neither skipped nor accepted."""
        unskipped = self._unskipped(findings)
        wanted = [finding for finding in unskipped if not self.accepted.covers(result, finding)]
        self.n_accepted += len(unskipped) - len(wanted)
        return wanted

    def _unskipped(self, findings: Iterable[Finding]) -> list[Finding]:
        """Return the findings of the checks that are not skipped."""
        return [finding for finding in findings if finding.check not in self.skipped]

    def _judge(
        self, located: LocatedRow, pair: AlignedRow
    ) -> tuple[CheckResult, AlignedRow | None]:
        """Return one row's result, and the aligned pair if the checks could run on it."""
        row = located.row
        result = CheckResult(
            0.0,
            (),
            *for_other_file_type(row).texts,
            key=row.id or row.context,
            source_location=located.source_location,
            target_location=located.target_location,
        )
        if not located.findings and (cause := _why_not_checked(row)):
            return result._replace(not_checked=cause), None
        if faults := located.findings or _faults_of_record(row, pair.alignment.error):
            findings = self.wanted(result, faults)
            risk = max(map(_risk_of_unaligned, findings), default=0.0)
            return result._replace(risk=risk, findings=tuple(findings)), None
        if pair.is_only_placeholders:
            return result, None
        findings = self.wanted(result, self._run_checks(pair))
        findings.sort(key=lambda finding: finding.severity != "error")
        return result._replace(risk=_risk(pair, findings), findings=tuple(findings)), pair

    def _run_checks(self, pair: AlignedRow) -> list[Finding]:
        """Return the exact findings, and the model's where they add something."""
        exact, is_final = self._run_until_final(EXACT_CHECKS, pair)
        if is_final:
            return exact
        if self.find_term_errors and "term" not in self.skipped:
            exact += self.find_term_errors(pair)
        of_meaning, _ = self._run_until_final(MEANING_CHECKS, pair)
        return exact + [finding for finding in of_meaning if not _is_repeat(finding, exact, pair)]

    def _run_until_final(
        self, checks: Sequence[table.Check], pair: AlignedRow
    ) -> tuple[list[Finding], bool]:
        """Return the checks' findings, and whether a final check's error cut them short."""
        findings: list[Finding] = []
        for check in checks:
            if all(name in self.skipped for name in check.names):
                continue
            new_findings = self._unskipped(check.run(pair))
            findings += new_findings
            if check.ends_checking(pair, new_findings):
                return findings, True
        return findings, False


def _row_to_align(located: LocatedRow) -> Row:
    """Return the row, or an empty one if no check will look at its links."""
    return Row() if located.findings or located.row.is_exempt else located.row


def _why_not_checked(row: Row) -> str | None:
    """Return why a row is passed over with no finding, such as 'locked', or else None."""
    if row.exemption and row.exemption is not Exemption.UNTRANSLATED:
        return row.exemption.value
    has_content = any(map(str.strip, row.texts)) or row.source_segment or row.target_segment
    return "empty" if row.error == _BLANK_LINE or not (has_content or row.error) else None


def _faults_of_record(row: Row, alignment_error: str | None) -> list[Finding]:
    """Return the finding for a row that has only one side or is unreadable, or else no finding."""
    source, target = row.texts
    if row.exemption is Exemption.UNTRANSLATED:
        return [Finding("untranslated", "warning", "The unit has no translation yet.")]
    if not row.error and not (source.strip() and target.strip()):
        return [unpaired_text_finding(source, target)]
    if error := row.error or alignment_error:
        message = f"The pair could not be checked: {REWORDING.get()(error)}."
        return [Finding("malformed", "error", message)]
    return []


def _is_repeat(finding: Finding, exact: Sequence[Finding], pair: AlignedRow) -> bool:
    """Return True if exact findings, at least as severe, mark most of a model's finding's words.

    A long omission that only includes a number is thus still reported.
    """
    rivals = [other for other in exact if other.severity == "error" or finding.severity != "error"]
    marked = _marked_words(finding.source_spans, finding.target_spans, pair)
    covered = set(
        chain.from_iterable(
            _marked_words(other.source_spans, other.target_spans, pair) for other in rivals
        )
    )
    return bool(marked) and 2 * len(marked & covered) >= len(marked)


def _marked_words(
    source_spans: Spans, target_spans: Spans, pair: AlignedRow
) -> set[tuple[int, int]]:
    """Return the side and the index of each word that the spans touch."""
    return {
        (side, index)
        for side, spans in enumerate((source_spans, target_spans))
        for start, end in spans
        for index, (word_start, word_end) in enumerate(pair.offsets(side))
        if word_start < end and start < word_end
    }


def _risk_of_unaligned(finding: Finding) -> float:
    """Return the risk of a pair that has this finding in place of links."""
    if finding.check in ("key", "untranslated"):  # There is no translation that could be wrong.
        return 0.0
    return 1.0 if finding.severity == "error" else 0.5


def _risk(pair: AlignedRow, findings: Iterable[Finding]) -> float:
    """Return the model's risk, raised by each kind of exact error as by independent evidence."""
    kinds = sorted({finding.check for finding in findings if finding.severity == "error"})
    chance_all_harmless = math.prod(1 - _RISK_OF_ERROR.get(kind, 0.0) for kind in kinds)
    return 1 - (1 - float(meaning.meaning_risk(pair))) * chance_all_harmless
