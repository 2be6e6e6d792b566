"""Read and write links as JSON Lines, with an object for each pair."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.json_lines import Record, as_json_line, error_and_warning_fields
from shiftalign.formats.keyed import WORD_KEYS
from shiftalign.formats.links.lines import LinkLines
from shiftalign.formats.records import LinkRecord
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Alignment
from shiftalign.links.groups import group_indices, spans_of_words
from shiftalign.text.words import Pair

log = logger_for(__name__)

FIRST_LINE = re.compile(r"\{")
_NO_LINKS = "not a JSON object with a list of 'links'"


def read(lines: LinkLines) -> Iterator[LinkRecord]:
    """Yield each line's links, with its words if it lists them. A blank line has no links."""
    blank_number = None
    for number, text in lines:
        if text and blank_number:
            message = "%s, line %d is blank, and counts as a pair with no links"
            log.warning(message, lines.name, blank_number)
        blank_number = None if text else number
        try:
            record = json.loads(text) if text else {"links": []}
            links = LinkRecord().links if _awaits_links(record) else gold_of(record)
        except (ValueError, RecursionError) as error:
            raise lines.error(number, _NO_LINKS) from error
        except ShiftalignError as error:
            raise lines.error(number, str(error)) from error
        yield LinkRecord(links, words=words_of(record) if links.possible else None, extra=record)


def words_of(record: Mapping[str, Any]) -> Pair | None:
    """Return the words that a record's links count, or None if it does not list them."""
    for keys in WORD_KEYS, Pair._fields:
        if all(isinstance(record.get(key), list) for key in keys):
            return Pair(*(tuple(map(str, record[key])) for key in keys))
    return None


def _awaits_links(record: Any) -> bool:
    """Return True for a pair that the page saved as unchecked, and that has no links yet."""
    return isinstance(record, dict) and record.get("checked") is False and not record.get("links")


def gold_of(record: Any) -> Gold:
    """Return the links of a parsed JSON record: its 'links' are sure, and it may add 'possible'."""
    try:
        sure = frozenset((link[0], link[1]) for link in record["links"])
        possible = frozenset((link[0], link[1]) for link in record.get("possible") or ())
    except (LookupError, TypeError) as error:
        raise ShiftalignError(_NO_LINKS) from error
    if not all(isinstance(index, int) and index >= 0 for link in sure | possible for index in link):
        raise ShiftalignError("a link must start with two indices")
    return Gold(sure, sure | possible)


def write(records: Iterable[LinkRecord]) -> Iterator[str]:
    """Yield a line of JSON for each pair, with its links and all else that is known of it."""
    for record in records:
        if record.alignment:
            fields = alignment_record(record.alignment)
        else:
            fields = record.words._asdict() if record.words else {}
            fields["links"] = sorted(record.links.possible)
        yield as_json_line({**fields, **(record.extra or {})}) + "\n"


def alignment_record(alignment: Alignment) -> Record:
    """Return the JSON object that `align` writes for an alignment."""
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
    record["groups"] = _group_records(alignment)
    return record | error_and_warning_fields(alignment.error, alignment.warnings)


def _group_records(alignment: Alignment) -> list[Record]:
    """Return a JSON object for each group. Going through `Group` objects would be slower."""
    groups = group_indices(alignment.links)
    source_offsets, target_offsets = alignment.source_offsets, alignment.target_offsets
    if source_offsets is None or target_offsets is None:
        return [{"source": sources, "target": targets} for sources, targets in groups]
    return [
        {
            "source": sources,
            "target": targets,
            "source_spans": spans_of_words(sources, source_offsets),
            "target_spans": spans_of_words(targets, target_offsets),
        }
        for sources, targets in groups
    ]
