"""What the stand-ins for aligners share."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.aligning import aligned_rows, load_aligner
from shiftalign.errors import logger_for
from shiftalign.formats.files import display_name, read_lines, started, unreadable
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment, Link
from shiftalign.reporting import LineReport
from shiftalign.text.words import MAX_CHARACTERS

log = logger_for(__name__)

_LEAST_PROBABILITY = 0.01  # In a score, that of a word with no link.

own_options = options.together(
    click.option("--model", multiple=True, metavar="NAME|DIR", help="As for align."),
    click.option("--langs", metavar="SRC,TGT", help="As for align."),
    click.option("--fast", is_flag=True, help="As for align."),
    options.hardware,
)


def ignored(*names: str, is_flag: bool = False) -> options.Decorator:
    """A flag that means nothing here. Its value is not read, as scripts may pass an empty one."""

    def note(_context: click.Context, _parameter: click.Parameter, value: object) -> None:
        if value not in (None, False):
            notice(names[0])

    return click.option(*names, is_flag=is_flag, hidden=True, expose_value=False, callback=note)


def notice(flag: str) -> None:
    click.get_current_context().meta.setdefault("ignored", []).append(flag)


def aligned(
    path: str, parse: Callable[[str], Row], flags: Mapping[str, Any], *, line_buffered: bool = False
) -> Iterator[Alignment]:
    return aligned_pairs(
        read_rows(path, parse), [display_name(path)], flags, line_buffered=line_buffered
    )


def aligned_pairs(
    rows: Iterator[Row],
    names: Sequence[str],
    flags: Mapping[str, Any],
    *,
    line_buffered: bool = False,
) -> Iterator[Alignment]:
    """A line that cannot be aligned is named, and has no links. `names` are the inputs'."""
    if unused := click.get_current_context().meta.get("ignored"):
        log.info("Ignored, as they mean nothing to shiftalign: %s", ", ".join(unused))
    if display_name("-") not in names:
        rows = started(rows)
    report = LineReport(" and ".join(names), "aligned", strict=False)
    results = aligned_rows(load_aligner(flags), rows, raw=False, line_buffered=line_buffered)
    for number, (_, result) in enumerate(results, 1):
        report.check(number, result.error, result.warnings)
        yield result
    report.close()


def read_rows(path: str, parse: Callable[[str], Row]) -> Iterator[Row]:
    for line in read_lines(path, "utf-8", MAX_CHARACTERS):
        if unreadable(line, "utf-8", MAX_CHARACTERS):
            yield Row(error="not valid UTF-8" if line else f"over {MAX_CHARACTERS:,} characters")
        else:
            yield parse(line) if line else Row(error="the line is empty")


def one_way(result: Alignment, reverse: bool) -> list[Link | None]:
    """The best link of each target word or, in reverse, of each source word."""
    chosen: list[Link | None] = [None] * len(result.source if reverse else result.target)
    for link in sorted(result.links, key=lambda link: link.probability):
        chosen[link.source if reverse else link.target] = link
    return chosen


def log_score(chosen: Sequence[Link | None], result: Alignment) -> float:
    """Of the links that `one_way` chose."""
    if result.error:
        return -math.inf
    return sum(math.log(max(k.probability if k else 0, _LEAST_PROBABILITY)) for k in chosen)
