"""The pairs of a file that the page opens, read as `align` would."""

import tempfile
from itertools import islice
from pathlib import Path
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.aligned import with_links
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.json_lines import read_json_lines
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.table import PairType, file_types
from shiftalign.web.schemas import MAX_FILE_PAIRS

_SUFFIXES = [suffix for row in file_types(PairType).values() for suffix in row.suffixes]


def read_upload(name: str, content: bytes, *, raw: bool) -> list[dict[str, Any]]:
    """Of the name, only a known suffix is used. No .gz is decompressed."""
    suffix = next((k for k in _SUFFIXES if name.lower().endswith(k)), ".txt")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"upload{suffix}"
        path.write_bytes(content)
        try:
            return _pairs(str(path), raw)
        except ShiftalignError as error:
            raise ShiftalignError(str(error).replace(str(path), name[:100])) from error


def _pairs(path: str, raw: bool) -> list[dict[str, Any]]:
    first = None
    if path.endswith(".jsonl"):
        first = next((line.value for line in read_json_lines(path)), None)
    has_links = isinstance(first, dict) and "links" in first
    raw = (raw and not has_links) or Bitext(path).is_memory
    bitext = Bitext(path, raw=raw)
    rows = list(islice(bitext, MAX_FILE_PAIRS + 1))
    if not 0 < len(rows) <= MAX_FILE_PAIRS:
        raise ShiftalignError(f"{path}: the page takes 1 to {MAX_FILE_PAIRS:,} pairs")
    pairs: list[dict[str, Any]] = [
        {"source": row.source, "target": row.target, "error": row.error, "id": row.id, "raw": raw}
        for row in rows
    ]
    if has_links and "score" not in (first or {}):  # A model's own links are no corrections.
        for pair, found in zip(pairs, with_links(bitext, LinkFile(path)), strict=True):
            links = sorted(found.links.possible)
            pair |= {"source": found.pair.source, "target": found.pair.target, "links": links}
    return pairs
