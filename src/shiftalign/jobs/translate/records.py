"""Translations as JSON records."""

from shiftalign.formats.json_lines import Record, doubts
from shiftalign.formats.links.jsonl import alignment_record
from shiftalign.jobs.translate.result import Translation
from shiftalign.links.alignment import Alignment


def translation_record(translation: Translation) -> Record:
    alignment = translation.alignment or Alignment((), (), source_offsets=(), target_offsets=())
    links = {k: v for k, v in alignment_record(alignment).items() if k not in ("error", "warnings")}
    terms = [term._asdict() | {"applied": term.applied} for term in translation.terms]
    record = {"translation": translation.text, "terms": terms} | links
    return record | doubts(translation.error, translation.warnings)
