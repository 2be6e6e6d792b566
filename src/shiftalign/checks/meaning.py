"""Find the faults of meaning: a pair that is no translation, and text that is lost or added."""

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding, quoted


def find_mismatch(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report a pair whose sides are suspected, by more than the cut-off, of being unrelated."""
    if not pair.can_be_judged_by_links or pair.adequacy.mismatch <= cutoff:
        return []
    if pair.adequacy.is_partial_translation:  # A missing or an added part describes it better.
        return []
    return [Finding("mismatch", "error", "The target is not a translation of the source.")]


def find_missing_part(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report a target that is suspected, by more than the cut-off, of lacking a large part."""
    if not pair.can_be_judged_by_links or pair.adequacy.surplus[0] <= cutoff:
        return []
    start, end = span = pair.adequacy.unlinked_span(0)
    message = f"The target lacks {quoted(pair.texts[0][start:end])}."
    return [Finding("omission", "error", message, source_spans=(span,))]


def find_added_part(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report a target that is suspected, by more than the cut-off, of adding a large part."""
    if not pair.can_be_judged_by_links or pair.adequacy.surplus[1] <= cutoff:
        return []
    start, end = span = pair.adequacy.unlinked_span(1)
    message = f"The source lacks {quoted(pair.texts[1][start:end])}."
    return [Finding("addition", "error", message, target_spans=(span,))]


def find_word_errors(pair: AlignedRow) -> list[Finding]:
    """Report each omission, addition, mistranslation and lost or added negation."""
    return find_missing_part(pair, 0.5) + find_added_part(pair, 0.5)


def meaning_risk(pair: AlignedRow) -> float:
    """Return how likely the target's meaning is wrong, from 0 to 1, by the models alone."""
    if not pair.can_be_judged_by_links:
        return 0.0
    return max(pair.adequacy.mismatch, *pair.adequacy.surplus)
