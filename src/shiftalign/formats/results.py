"""An alignment as one line of output."""

import json
from collections.abc import Callable

from shiftalign.links.alignment import Alignment

# Valid inside a JSON string, but many readers of JSONL take them for line ends.
_LINE_BREAKS = {ord(char): f"\\u{ord(char):04x}" for char in "\x85\u2028\u2029"}


def jsonl(alignment: Alignment) -> str:
    record: dict[str, object] = {
        "source": alignment.source,
        "target": alignment.target,
        "links": [[i, j, round(probability, 4)] for i, j, probability in alignment.links],
        "score": round(alignment.score, 4),
    }
    if alignment.error:
        record["error"] = alignment.error
    if alignment.warnings:
        record["warnings"] = alignment.warnings
    return json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS)


FORMATS: dict[str, Callable[[Alignment], str]] = {"pharaoh": str, "jsonl": jsonl}
