"""`shiftalign project`"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import tee, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shiftalign.cli import options
from shiftalign.cli.aligning import load_aligner
from shiftalign.cli.reporting import LineReport, is_watched, progress_bar
from shiftalign.errors import ShiftalignError
from shiftalign.formats.conll import read_conll
from shiftalign.formats.files import checked_lines, display_name, open_output, plain_suffix
from shiftalign.formats.jsonl import as_line
from shiftalign.formats.spans import read_annotated, read_translations
from shiftalign.projection.results import Projection
from shiftalign.records import doubts, projection_record, span_records
from shiftalign.text.words import MAX_CHARACTERS

if TYPE_CHECKING:
    from shiftalign.projector import Projector

log = logging.getLogger(__name__)
Pairs = Iterable[tuple[Any, Any]]


class _Conll:
    unit = "sentence"

    def read(self, path: str, encoding: str, *, is_source: bool) -> Iterator[Any]:
        return read_conll(path, encoding, labelled=is_source)

    def project(self, projector: "Projector", pairs: Pairs) -> Iterator[Projection]:
        return projector.labels_stream((a.words, a.labels, b.words) for a, b in pairs)

    def line(self, number: int, source: Any) -> int:
        return source.line

    def written(self, source: Any, target: Any, result: Projection) -> str:
        return target.labelled(result.labels)


class _Spans:
    unit = "text"

    def read(self, path: str, encoding: str, *, is_source: bool) -> Iterator[Any]:
        return (read_annotated if is_source else read_translations)(path, encoding)

    def project(self, projector: "Projector", pairs: Pairs) -> Iterator[Projection]:
        return projector.spans_stream((a.text, a.spans, b.text) for a, b in pairs)

    def line(self, number: int, source: Any) -> int:
        return source.line

    def written(self, source: Any, target: Any, result: Projection) -> str:
        found = {"text": target.text, "spans": span_records(source.spans, result)}
        record = source.others | target.others | found
        return as_line(record | doubts(result.error, result.warnings)) + "\n"


class _Markup:
    unit = "line"

    def read(self, path: str, encoding: str, *, is_source: bool) -> Iterator[Any]:
        return (line for _, line in checked_lines(path, MAX_CHARACTERS, encoding))

    def project(self, projector: "Projector", pairs: Pairs) -> Iterator[Projection]:
        return projector.markup_stream(pairs)

    def line(self, number: int, source: Any) -> int:
        return number

    def written(self, source: Any, target: Any, result: Projection) -> str:
        return result.text + "\n"


_KINDS: dict[str, _Conll | _Spans | _Markup] = {
    "conll": _Conll(),
    "spans": _Spans(),
    "xml": _Markup(),
}


@click.command()
@click.argument("source_path", metavar="SOURCE")
@click.argument("target_path", metavar="TARGET")
@click.option(
    "--as",
    "kind_name",
    required=True,
    type=click.Choice(list(_KINDS)),
    help="BIO labels on tokens, JSONL character spans, or inline HTML or XLIFF tags.",
)
@options.encoding
@options.output_or_jsonl(
    "text", "For conll and xml, jsonl adds each placement's confidence. [text; jsonl for OUT.jsonl]"
)
@click.option("--strict", is_flag=True, help="Stop at a pair that cannot be projected.")
@options.aligner
def project(
    source_path: str,
    target_path: str,
    kind_name: str,
    encoding: str,
    output: str,
    format_name: str | None,
    strict: bool,
    **flags: Any,
) -> None:
    """Carry the labels, spans or tags of SOURCE over to its translation, TARGET."""
    from shiftalign.projector import Projector

    kind, paths = _KINDS[kind_name], [source_path, target_path]
    if paths == ["-", "-"]:
        raise ShiftalignError("only one of the two files can be standard input")

    def pairs() -> Iterator[tuple[Any, Any]]:
        sides = [kind.read(path, encoding, is_source=not k) for k, path in enumerate(paths)]
        return _together(sides, paths, kind.unit)

    # Files are checked whole before any model is loaded.
    total = (
        sum(1 for _ in pairs()) if all(k != "-" and not Path(k).is_fifo() for k in paths) else None
    )
    as_json = kind_name != "spans" and (format_name or plain_suffix(output)[1:]) == "jsonl"
    report = LineReport(display_name(source_path), "projected", strict=strict)
    tally: Counter[str] = Counter()
    ahead, behind = tee(pairs())
    with open_output(output, paths) as file:
        results = kind.project(Projector(load_aligner(flags)), ahead)
        with progress_bar("Projecting", shown=is_watched(output)) as show:
            for number, (result, (source, target)) in enumerate(
                zip(results, behind, strict=True), 1
            ):
                line = kind.line(number, source)
                report.check(line, result.error, result.warnings)
                report.name_each(line, _doubtful(result, tally))
                record = as_line(projection_record(result)) + "\n" if as_json else None
                file.write(record or kind.written(source, target, result))
                show(number, total)
    report.close()
    other = "guessed" if kind_name == "xml" else "not found"
    log.info("%d placed, %d %s.", tally["placed"], tally["doubtful"], other)
    if tally["lost"]:
        raise ShiftalignError(f"{tally['lost']} of the lines were written without their tags")


def _doubtful(result: Projection, tally: Counter[str]) -> Iterator[str]:
    tally["lost"] += bool(result.error and not result.placements)
    for label, (start, end), target_span, _, guessed in result.placements:
        tally["doubtful" if guessed or not target_span else "placed"] += 1
        if guessed:
            yield f"the place of {label!r:.60} is a guess"
        elif not target_span:
            yield f"{label or 'the span'!r:.60} from {start} to {end} was not found"


def _together(sides: list[Iterator[Any]], paths: list[str], unit: str) -> Iterator[tuple[Any, Any]]:
    both = zip_longest(*sides)
    for number, (source, target) in enumerate(both):
        if source is None or target is None:
            rest = [(source, target), *both]
            if not any(getattr(item, "text", item) for pair in rest for item in pair):
                return  # Blank lines at the end of one file.
            first, second = (
                f"{display_name(path)} has {number + sum(pair[k] is not None for pair in rest)}"
                for k, path in enumerate(paths)
            )
            raise ShiftalignError(f"each {unit} needs a translation, but {first} and {second}")
        ids = [getattr(item, "others", {}).get("id") for item in (source, target)]
        if None not in ids and str(ids[0]) != str(ids[1]):
            raise ShiftalignError(
                f"{display_name(paths[1])}, line {target.line}: the id is {ids[1]!r:.40}, but that "
                f"of its source is {ids[0]!r:.40}. The two files must be in the same order"
            )
        yield source, target
