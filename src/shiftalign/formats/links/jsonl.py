"""A JSON object for each pair, with its 'links' and whatever else is known of them."""

import json
import re
from collections.abc import Iterable, Iterator

from shiftalign.formats.json_lines import Record, as_line, doubts
from shiftalign.formats.links.lines import LinkLines
from shiftalign.formats.records import LinkRecord
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Alignment
from shiftalign.text.words import Pair

FIRST_LINE = re.compile(r"\{")


def read(lines: LinkLines) -> Iterator[LinkRecord]:
    for number, text in lines:
        try:
            record = json.loads(text) if text else {"links": []}
            cells = frozenset((link[0], link[1]) for link in record["links"])
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise lines.error(number, "not a JSON object with a list of 'links'") from error
        if not all(isinstance(k, int) and k >= 0 for cell in cells for k in cell):
            raise lines.error(number, "a link must start with two indices")
        sides, words = [record.get(side, "") for side in Pair._fields], None
        if cells and all(isinstance(side, list) for side in sides):
            words = Pair(*(tuple(map(str, side)) for side in sides))
        yield LinkRecord(Gold(cells, cells), words=words, extra=record)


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
