"""Results as JSON records."""

from typing import Any

from shiftalign.links.alignment import Alignment
from shiftalign.translation.result import Translation

Record = dict[str, Any]


def alignment_record(alignment: Alignment) -> Record:
    record: Record = {
        "source": alignment.source,
        "target": alignment.target,
        "links": [[i, j, round(probability, 4)] for i, j, probability in alignment.links],
        "score": round(alignment.score, 4),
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


def doubts(error: str | None, warnings: tuple[str, ...]) -> Record:
    return {name: value for name, value in (("error", error), ("warnings", warnings)) if value}
