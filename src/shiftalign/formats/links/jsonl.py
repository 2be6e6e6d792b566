"""A JSON object for each pair, with its 'links' and whatever else is known of them."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.json_lines import Record, as_line, doubts
from shiftalign.formats.links.lines import LinkLines
from shiftalign.formats.records import LinkRecord
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Alignment
from shiftalign.text.words import Pair

FIRST_LINE = re.compile(r"\{")
_NO_LINKS = "not a JSON object with a list of 'links'"


def read(lines: LinkLines) -> Iterator[LinkRecord]:
    for number, text in lines:
        try:
            record = json.loads(text) if text else {"links": []}
            links = gold_of(record)
        except (ValueError, RecursionError) as error:
            raise lines.error(number, _NO_LINKS) from error
        except ShiftalignError as error:
            raise lines.error(number, str(error)) from error
        sides, words = [record.get(side, "") for side in Pair._fields], None
        if links.possible and all(isinstance(side, list) for side in sides):
            words = Pair(*(tuple(map(str, side)) for side in sides))
        yield LinkRecord(links, words=words, extra=record)


def gold_of(record: Any) -> Gold:
    """Its 'links' are sure. Gold may also have a list of those that are only 'possible'."""
    try:
        sure, possible = (
            frozenset((link[0], link[1]) for link in own)
            for own in (record["links"], record.get("possible") or ())
        )
    except (LookupError, TypeError) as error:
        raise ShiftalignError(_NO_LINKS) from error
    if not all(isinstance(k, int) and k >= 0 for cell in sure | possible for k in cell):
        raise ShiftalignError("a link must start with two indices")
    return Gold(sure, sure | possible)


def write(records: Iterable[LinkRecord]) -> Iterator[str]:
    for record in records:
        if record.alignment:
            fields = alignment_record(record.alignment)
        else:
            fields = record.words._asdict() if record.words else {}
            fields["links"] = sorted(record.links.possible)
        yield as_line({**fields, **(record.extra or {})}) + "\n"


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
