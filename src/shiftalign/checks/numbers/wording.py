"""Put into words how the numbers of two sides differ."""

from collections.abc import Sequence

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding, Severity, quoted

_MAX_LISTED = 5


def describe_difference(
    pair: AlignedRow,
    check: str,
    severity: Severity,
    source_spans: Sequence[tuple[int, int]],
    target_spans: Sequence[tuple[int, int]],
    advice: str = "",
) -> Finding:
    """Return a finding that quotes what each side has, with any sentence of advice after it."""
    in_source, in_target = tuple(dict.fromkeys(source_spans)), tuple(dict.fromkeys(target_spans))
    message = (
        f"The source has {quote_spans(pair, 0, in_source)}, "
        f"but the target has {quote_spans(pair, 1, in_target)}. {advice}"
    )
    return Finding(check, severity, message.strip(), in_source, in_target)


def quote_spans(pair: AlignedRow, side: int, spans: Sequence[tuple[int, int]]) -> str:
    """Return the first few of a side's spans as quotations, joined by 'and'."""
    return " and ".join(quoted(pair.texts[side][start:end]) for start, end in spans[:_MAX_LISTED])
