"""What the commands that align a file have in common."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import tee
from typing import TYPE_CHECKING, Any

from shiftalign.cli.langs import given_langs
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import started
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment

if TYPE_CHECKING:
    from shiftalign.pipeline.aligner import Aligner


def take_bitext(flags: dict[str, Any], *, line_buffered: bool = False) -> Bitext:
    """Leaves in `flags` only the arguments of `Aligner`."""
    paths = flags.pop("input_path"), flags.pop("target_path")
    bitext = Bitext(
        *paths,
        flags.pop("encoding"),
        columns=flags.pop("columns"),
        may_read_ahead=not line_buffered,
    )
    flags["langs"] = given_langs(flags["langs"], bitext)
    raw = flags.pop("raw") or bitext.is_memory
    return replace(bitext, raw=raw, langs=flags["langs"], segmenter=flags["segmenter"])


def load_aligner(flags: Mapping[str, Any]) -> "Aligner":
    from shiftalign.pipeline.aligner import Aligner

    return Aligner(**{**flags, "model": list(flags["model"])})


def rows_of(bitext: Bitext) -> Iterator[Row]:
    return iter(bitext) if "-" in bitext.paths else started(iter(bitext))


def aligned_rows(
    aligner: "Aligner", rows: Iterator[Row], *, raw: bool, line_buffered: bool = False
) -> Iterator[tuple[Row, Alignment]]:
    from shiftalign.pipeline.windows import WINDOW_PAIRS

    ahead, behind = tee(rows)
    pairs = ((row.source, row.target) for row in ahead)
    stream = aligner.align_stream(pairs, raw=raw, window=1 if line_buffered else WINDOW_PAIRS)
    for result, row in zip(stream, behind, strict=True):
        yield row, replace(result, error=row.error) if row.error else result
