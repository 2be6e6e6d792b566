"""`shiftalign project`"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.aligning import load_aligner
from shiftalign.cli.reporting import is_watched
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.files import display_name, is_pipe, plain_suffix
from shiftalign.formats.json_lines import as_line
from shiftalign.formats.outputs import open_output
from shiftalign.formats.records import InputFile
from shiftalign.formats.table import Annotation, AnnotationType, file_types
from shiftalign.jobs.project.records import projection_record
from shiftalign.jobs.project.results import Projection
from shiftalign.reporting import LineReport, progress_bar

log = logger_for(__name__)


@click.command()
@click.argument("source_path", metavar="SOURCE")
@click.argument("target_path", metavar="TARGET")
@click.option(
    "--as",
    "type_name",
    required=True,
    type=click.Choice(list(file_types(AnnotationType))),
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
    type_name: str,
    encoding: str,
    output: str,
    format_name: str | None,
    strict: bool,
    **flags: Any,
) -> None:
    """Carry the labels, spans or tags of SOURCE over to its translation, TARGET."""
    from shiftalign.jobs.project.files import project_pairs, read_pairs
    from shiftalign.jobs.project.projector import Projector

    file_type, paths = file_types(AnnotationType)[type_name], [source_path, target_path]
    if paths == ["-", "-"]:
        raise ShiftalignError("only one of the two files can be standard input")
    files = InputFile(source_path, encoding), InputFile(target_path, encoding)
    total = None
    if not any(map(is_pipe, paths)):
        total = sum(1 for _ in read_pairs(file_type, *files))  # Checked before a model is loaded.
    as_json = (format_name or plain_suffix(output)[1:]) == "jsonl"
    writes_json = as_json
    if file_type.annotation is Annotation.SPANS:  # Its own records are JSON, with confidences.
        as_json, writes_json = False, True
    report = LineReport(display_name(source_path), "projected", strict=strict)
    tally: Counter[str] = Counter()
    with open_output(output, paths, "jsonl" if writes_json else file_type.name) as file:
        projector = Projector(load_aligner(flags))
        results = project_pairs(projector, file_type.annotation, read_pairs(file_type, *files))
        with progress_bar("Projecting", shown=is_watched(output)) as show:
            for number, (source, result, target) in enumerate(results, 1):
                report.check(source.line, result.error, result.warnings)
                report.name_each(source.line, _doubtful(result, tally))
                if as_json:
                    file.write(as_line(projection_record(result)) + "\n")
                else:
                    file.writelines(file_type.write([target]))
                show(number, total)
        report.close()
    other = "guessed" if file_type.annotation is Annotation.TAGS else "not found"
    log.info("%d placed, %d %s.", tally["placed"], tally["doubtful"], other)
    if tally["lost"] and file_type.annotation is Annotation.TAGS:
        raise ShiftalignError(f"{tally['lost']} of the lines were written without their tags")


def _doubtful(result: Projection, tally: Counter[str]) -> Iterator[str]:
    """Gives what to warn of, and counts it."""
    if result.error and not result.placements:
        tally["lost"] += 1
    for label, (start, end), target_span, _, guessed in result.placements:
        tally["doubtful" if guessed or not target_span else "placed"] += 1
        if guessed:
            yield f"the place of {label!r:.60} is a guess"
        elif not target_span:
            yield f"{label or 'the span'!r:.60} from {start} to {end} was not found"
