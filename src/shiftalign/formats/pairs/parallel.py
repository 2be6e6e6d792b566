"""Two files of plain text, line for line. Having no suffix, they are not in the table."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.files import display_name, read_lines_with_endings, unreadable
from shiftalign.formats.json_lines import starts_json_lines
from shiftalign.formats.pairs.delimited import BARS, starts_with_id, warn_of_ids
from shiftalign.formats.plain_lines import lines_of_one_side
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.reporting import counted
from shiftalign.text.words import MAX_CHARACTERS

log = logger_for(__name__)

PARALLEL = "parallel"
"""The file type of their originals."""
_ENDED = object()


def read(file: InputFile, target_path: str) -> Iterator[Row]:
    """Rows have originals only if the file `is_copied`."""
    paths = file.path, target_path
    sources, targets = (_lines(path, file) for path in paths)
    lines: Iterator[tuple[Any, Any]] = zip_longest(sources, targets, fillvalue=_ENDED)
    for number, (source, target) in enumerate(lines, 1):
        if source is _ENDED or target is _ENDED:
            short, long = number - 1, number + sum(1 for _ in lines)
            raise unequal_lengths(paths, (short, long) if source is _ENDED else (long, short))
        original = Original(PARALLEL, source, second=target) if file.is_copied else None
        errors = [unreadable(line, file.encoding, MAX_CHARACTERS) for line in (source, target)]
        if not any(errors):
            source, target = source.rstrip("\r\n"), target.rstrip("\r\n")
        if not any(errors) and "\r" in source and "\r" in target:
            errors = ["both sides hold a CR, as if lines ended in CR alone; use LF or CRLF"]
        if any(errors):
            yield Row(error=errors[0] or errors[-1], original=original)
            continue
        if number == 1:
            _check_first_lines(source, target, paths)
        yield Row(source, target, original=original)


def unequal_lengths(paths: Sequence[str], counts: Sequence[int]) -> ShiftalignError:
    first, second = (
        f"{display_name(path)} has {counted(n, 'line')}"
        for path, n in zip(paths, counts, strict=True)
    )
    return ShiftalignError(f"{first} but {second}")


def _lines(path: str, file: InputFile) -> Iterator[str | None]:
    lines = read_lines_with_endings(path, file.encoding, file.longest(MAX_CHARACTERS))
    return lines_of_one_side(lines, display_name(path))


def _check_first_lines(source: str, target: str, paths: Sequence[str]) -> None:
    if starts_json_lines(source) and starts_json_lines(target):
        raise ShiftalignError(
            f"{display_name(paths[0])} seems to be JSONL, and is not read as lines of text. Give "
            "one file whose records have both 'source' and 'target'"
        )
    if starts_with_id(source) and starts_with_id(target):
        warn_of_ids(" and ".join(map(display_name, paths)))
    if f" {BARS} " in source:
        log.warning(
            "%s, line 1: with a second file, '%s' is a word. If this file holds both "
            "sides, give it alone, and name the output with -o",
            display_name(paths[0]),
            BARS,
        )
