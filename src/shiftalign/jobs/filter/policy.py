"""Say which findings of the shared checks make a pair unusable, and word them as reasons.

The filter rejects a pair only for an error, and never for a single wrong word or term.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.checks import table
from shiftalign.checks.aligned_batch import AlignedBatch
from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding
from shiftalign.errors import ShiftalignError
from shiftalign.jobs.filter.verdicts import Reason, Verdict
from shiftalign.text.arguments import to_builtin

_MAX_FINDINGS_QUOTED = 5  # A judgement of what is easy to read.


@dataclass(frozen=True)
class FilterRule:
    """A rule is one ground for rejecting a pair. The manual calls it a check of the filter."""

    name: str
    title: str
    """The words that the message of each of its reasons starts with."""
    check: table.Check | None = None
    """The check whose errors break the rule. It is None if one aligned pair cannot decide it."""

    @property
    def cutoff(self) -> float | None:
        """Return the default cut-off, or None if the rule has none."""
        return self.check.cutoff if self.check else None


MALFORMED = FilterRule("malformed", "malformed", table.ENCODING)
DUPLICATE = FilterRule("duplicate", "duplicate")
RULES = {
    rule.name: rule
    for rule in [
        MALFORMED,
        FilterRule("copy", "untranslated copy", table.UNTRANSLATED),
        FilterRule("language", "wrong language", table.LANGUAGE),
        FilterRule("mismatch", "not a translation", table.MISMATCH),
        FilterRule("missing", "part missing", table.MISSING_PART),
        FilterRule("added", "text added", table.ADDED_PART),
        FilterRule("numbers", "numbers differ", table.NUMBERS),
        FilterRule("placeholders", "placeholders differ", table.PLACEHOLDERS),
        DUPLICATE,
    ]
}
"""All the rules by name, in the order in which they are applied."""


def chosen_rules(
    skip: Iterable[str] | str, cutoffs: Mapping[str, float] | None
) -> dict[str, float]:
    """Validate a caller's `skip` and `cutoffs`, and return the cut-off of each rule that is on.

    A rule with no cut-off gets 0. Unfinished runs store the result, so its form is fixed.
    """
    cutoffs = to_builtin(cutoffs or {})
    if not isinstance(cutoffs, Mapping):
        raise ShiftalignError("`cutoffs` is a mapping such as {'added': 0.9}")
    skipped = table.parse_check_names(skip, RULES)
    for name, cutoff in cutoffs.items():
        _validate_cutoff(name, cutoff)
    return {
        name: cutoffs.get(name, rule.cutoff or 0.0)
        for name, rule in RULES.items()
        if name not in skipped
    }


def _validate_cutoff(name: str, cutoff: object) -> None:
    """Raise an error unless the rule of this name takes a cut-off, and this is one in its range."""
    if name not in RULES:
        raise table.unknown_check(name, RULES)
    check = RULES[name].check
    if check is None or check.cutoff is None:
        raise ShiftalignError(f"the check {name} has no cut-off. It can only be skipped")
    if not isinstance(cutoff, int | float) or not 0 <= cutoff <= check.max_cutoff:
        raise ShiftalignError(
            f"the cut-off of {name} is from 0 to {check.max_cutoff}, not {cutoff!r:.40}"
        )


def apply_rules(batch: AlignedBatch, cutoffs: Mapping[str, float]) -> list[Verdict]:
    """Apply the rules that `cutoffs` names to every pair, except the rule against duplicates."""
    errors = zip(batch.rows, batch.alignments.errors, strict=True)
    cutoffs_by_pair: dict[int, dict[str, float]] = {
        index: {} for index, (row, error) in enumerate(errors) if row.error or error
    }
    for name, cutoff in cutoffs.items():
        if check := RULES[name].check:
            for index in np.flatnonzero(check.suspects(batch, cutoff)).tolist():
                cutoffs_by_pair.setdefault(index, {})[name] = cutoff
    verdicts = [Verdict((), score) for score in batch.alignments.scores().tolist()]
    for index, own_cutoffs in cutoffs_by_pair.items():
        pair = AlignedRow(batch, index)
        if pair.row.is_exempt or pair.is_only_placeholders:
            continue
        if error := pair.row.error or batch.alignments.errors[index]:
            malformed = Reason(MALFORMED.name, f"{MALFORMED.title}: {error}")
            verdicts[index] = Verdict((malformed,) if MALFORMED.name in cutoffs else (), 0.0)
        elif reasons := _find_reasons(pair, own_cutoffs):
            verdicts[index] = Verdict(reasons, verdicts[index].score)
    return verdicts


def _find_reasons(pair: AlignedRow, cutoffs: Mapping[str, float]) -> tuple[Reason, ...]:
    """Return a reason for each of the named rules that a pair breaks. Each must have a check."""
    reasons = []
    for name, cutoff in cutoffs.items():
        rule = RULES[name]
        assert rule.check is not None
        findings = rule.check.run(pair, cutoff)
        if not findings:
            continue
        if rule.check.ends_checking(pair, findings):  # The title then says it all.
            reasons.append(Reason(rule.name, rule.title))
            break
        if errors := [finding for finding in findings if finding.severity == "error"]:
            reasons.append(_reason_for(rule, errors))
    return tuple(reasons)


def _reason_for(rule: FilterRule, errors: Sequence[Finding]) -> Reason:
    """Return one reason that gives the messages and the spans of all the errors under a rule."""
    clauses = (
        error.message[0].lower() + error.message[1:].removesuffix(".")
        for error in errors[:_MAX_FINDINGS_QUOTED]
    )
    return Reason(
        rule.name,
        f"{rule.title}: {', and '.join(clauses)}",
        tuple(sorted({span for error in errors for span in error.source_spans})),
        tuple(sorted({span for error in errors for span in error.target_spans})),
    )
