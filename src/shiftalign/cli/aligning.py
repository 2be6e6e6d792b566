"""What the commands that align a file have in common."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, tee
from typing import TYPE_CHECKING, Any

from shiftalign.cli.langs import given_langs
from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import started
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment
from shiftalign.text.words import Sentence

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
    """A method that learns from its input gives rows back with only what `Spool` keeps."""
    from shiftalign.pipeline.aligner import pipeline_of
    from shiftalign.pipeline.spool import spooled
    from shiftalign.pipeline.windows import WINDOW_PAIRS

    def pairs_of(rows: Iterator[Row]) -> Iterator[tuple[Sentence, Sentence]]:
        return ((row.source, row.target) for row in rows)

    pipeline = pipeline_of(aligner)
    session = pipeline.session()
    with spooled() as spool:
        if pipeline.learns_from_input:
            session.start(*session.learn(pairs_of(spool.record(rows)), raw=raw))
            rows = spool.replay()
        ahead, behind = tee(rows)
        window = 1 if line_buffered else WINDOW_PAIRS
        results = chain.from_iterable(session.align(pairs_of(ahead), raw=raw, window=window))
        for result, row in zip(results, behind, strict=True):
            yield row, replace(result, error=row.error) if row.error else result


def check_ray_flags(address: str | None, n_workers: int | None) -> None:
    if address and address.startswith("-"):
        raise ShiftalignError(f"--ray takes local, auto or HOST:PORT, not {address}")
    if n_workers and not address:
        raise ShiftalignError("--workers is for --ray. In one process, use --threads")
