"""Projections as JSON records."""

from collections.abc import Sequence

from shiftalign.formats.json_lines import Record, doubts
from shiftalign.jobs.project.results import Projection


def span_records(spans: Sequence[Record], projection: Projection) -> list[Record]:
    """Each keeps its other keys, such as a label."""
    found = []
    for span, placement in zip(spans, projection.placements, strict=True):
        start, end = placement.target_span or (None, None)
        found.append(
            {k: v for k, v in span.items() if k not in ("token_start", "token_end")}
            | {
                "start": start,
                "end": end,
                "text": projection.text[start:end] if placement.target_span else None,
                "found": placement.target_span is not None,
                "confidence": round(placement.confidence, 4),
            }
        )
    return found


def projection_record(projection: Projection) -> Record:
    record: Record = {"text": projection.text}
    if projection.labels is not None:
        record["labels"] = projection.labels
    record["placements"] = [
        placement._asdict() | {"confidence": round(placement.confidence, 4)}
        for placement in projection.placements
    ]
    return record | doubts(projection.error, projection.warnings)
