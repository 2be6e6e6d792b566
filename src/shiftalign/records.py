"""Results as JSON records."""

from collections.abc import Sequence
from typing import Any

from shiftalign.links.alignment import Alignment
from shiftalign.projection.results import Projection
from shiftalign.translation.result import Translation

Record = dict[str, Any]


def alignment_record(alignment: Alignment) -> Record:
    record: Record = {
        "source": alignment.source,
        "target": alignment.target,
        "links": [[i, j, round(probability, 4)] for i, j, probability in alignment.links],
        "score": round(alignment.score, 4),
        "source_coverage": round(alignment.source_coverage, 4),
        "target_coverage": round(alignment.target_coverage, 4),
        "source_unaligned": alignment.source_unaligned,
        "target_unaligned": alignment.target_unaligned,
    }
    if alignment.source_offsets is not None:
        record["source_offsets"] = alignment.source_offsets
        record["target_offsets"] = alignment.target_offsets
    return record | doubts(alignment.error, alignment.warnings)


def translation_record(translation: Translation) -> Record:
    alignment = translation.alignment or Alignment((), (), source_offsets=(), target_offsets=())
    links = {k: v for k, v in alignment_record(alignment).items() if k not in ("error", "warnings")}
    terms = [term._asdict() | {"applied": term.applied} for term in translation.terms]
    record = {"translation": translation.text, "terms": terms} | links
    return record | doubts(translation.error, translation.warnings)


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
                "text": placement.target_span and projection.text[start:end],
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


def doubts(error: str | None, warnings: tuple[str, ...]) -> Record:
    return {name: value for name, value in (("error", error), ("warnings", warnings)) if value}
