"""Find the placeholders, tags, addresses and code that a translation changed."""

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding, quoted
from shiftalign.segments.scanner import SpanKind, find_protected
from shiftalign.segments.segment import Segment
from shiftalign.segments.verification import find_faults


def find_placeholder_errors(pair: AlignedRow) -> list[Finding]:
    """Report each way in which the target's placeholders, tags or codes would break its program."""
    row = pair.row
    source = row.source_segment or Segment(pair.texts[0])
    target = row.target_segment or Segment(pair.texts[1])
    faults = find_faults(source, target, row.grammar, row.optional_placeholders)
    return [Finding("placeholder", "error", f"{fault[0].upper()}{fault[1:]}.") for fault in faults]


def find_changed_literals(pair: AlignedRow) -> list[Finding]:
    """Report each URL and code span of the source that the target lacks."""
    source, target = pair.texts
    findings = []
    for start, end, kind in find_protected(source, pair.row.grammar):
        literal = source[start:end]
        check = "code" if literal.startswith("`") else "url" if "://" in literal else None
        if kind is SpanKind.LITERAL and check and literal.strip("`") not in target:
            message = f"The target lacks {quoted(literal)}."
            findings.append(Finding(check, "warning", message, ((start, end),)))
    return findings
