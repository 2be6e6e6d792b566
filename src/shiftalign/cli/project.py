"""The command `shiftalign project`, which calls `Projector.project_file` or `project_document`."""

from typing import TYPE_CHECKING, Any

import click

from shiftalign.cli import options
from shiftalign.cli.flags import flags_of, with_flags
from shiftalign.cli.reporting import progress_bars
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.table import (
    AnnotationType,
    DatasetType,
    DocumentType,
    LocalisationType,
    file_types,
    formatted_type,
)

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner

log = logger_for(__name__)

_TYPE_NAMES = [*file_types(AnnotationType), *file_types(DatasetType), *file_types(LocalisationType)]
_TYPE_NAMES += [name for name, row in file_types(DocumentType).items() if row.parse]


@click.command()
@click.argument("source")
@click.argument("target", required=False)
@click.option(
    "--as",
    "file_type",
    type=click.Choice(_TYPE_NAMES),
    help="What SOURCE is. Lines with inline tags are xml. [told by its name and its first record]",
)
@options.encoding
@options.output_or_jsonl(
    "text",
    "For labels and xml, jsonl adds each placement's confidence. [text; jsonl for OUT.jsonl]",
)
@click.option(
    "--drop-unplaced/--keep-unplaced",
    default=True,
    help="For SQuAD, leave out a question that lost its answers, or keep it with none. [drop]",
)
@click.option(
    "--scheme",
    type=click.Choice(["bio", "plain"]),
    help="Whether labels mark spans, as B-LOC does, or single words. [told by the labels]",
)
@click.option(
    "--field",
    metavar="NAME",
    help="The field of CoNLL-U with the labels: UPOS, XPOS, FEATS, DEPREL or a MISC name. [UPOS]",
)
@click.option(
    "--raw/--no-raw",
    default=None,
    help="For labels, whether TARGET has untokenised lines, whose words are found. [told by them]",
)
@click.option("--comments", is_flag=True, help="In DOCX, add a comment at each doubtful place.")
@click.option(
    "--strict",
    is_flag=True,
    help="Stop at text that cannot be projected.",
)
@options.with_aligner(*options.METHOD_DETAILS, "samples")
def project(aligner: "Aligner", format_name: str | None, **arguments: Any) -> None:
    """Carry the formatting, labels, spans or tags of SOURCE over to its translation, TARGET.

    If SOURCE is DOCX, Markdown, HTML or EPUB, and TARGET is its translation as plain text, the
    output is SOURCE in the other language, with its formatting.

    An XLIFF, TMX or PO file holds both, and so needs no TARGET: each source's codes go into its
    plain target.

    For Label Studio, doccano and spans, TARGET has one text on each line, or JSON records with a
    'text'. For Label Studio and doccano, a record may also be a string, or have a 'translation'
    or the source's own key. If the records of both files have an 'id', the ids must agree.

    In CoNLL, tabs or spaces separate the columns. The token is the first column, or the second if
    the first numbers the tokens. Comments and -DOCSTART- lines are kept. For CoNLL and CoNLL-U,
    TARGET may also have one sentence on each line, tokenised or not.

    Without --threshold, this command counts links down to a probability of 0.02.
    """
    from shiftalign.formats.rewriting import RewriteSummary
    from shiftalign.jobs.project.files import MissingArgumentError
    from shiftalign.jobs.project.projector import Projector

    if formatted_type(arguments["source"], arguments["file_type"]):
        _project_document(aligner, format_name, **arguments)
        return
    if arguments.pop("comments"):
        raise click.UsageError("--comments is for a DOCX document")
    projector = Projector(aligner)
    try:
        with progress_bars(arguments["output"]) as progress:
            summary = projector.project_file(format=format_name, progress=progress, **arguments)
    except MissingArgumentError as error:
        flags = flags_of(click.get_current_context().command)
        raise click.UsageError(with_flags(str(error), flags)) from error
    if isinstance(summary, RewriteSummary):
        log.info(summary.describe("given their codes"))
        return
    log.info(str(summary))
    if summary.file_type == "xml" and summary.n_failed:
        raise ShiftalignError(f"{summary.n_failed} of the lines were written without their tags")


def _project_document(
    aligner: "Aligner",
    format_name: str | None,
    source: str,
    target: str | None,
    drop_unplaced: bool,
    scheme: str | None,
    field: str | None,
    raw: bool | None,
    **arguments: Any,
) -> None:
    """Write a formatted document in the language of its translation, and log the summary."""
    from shiftalign.workflows import project_document

    if target is None:
        raise click.UsageError(f"give the target too: the translation of {source}")
    if format_name == "jsonl" or not drop_unplaced:
        raise click.UsageError("a document takes neither --format jsonl nor --keep-unplaced")
    if scheme or field or raw is False:
        raise click.UsageError("--scheme, --field and --no-raw are only for CoNLL and CoNLL-U")
    with progress_bars(arguments["output"]) as progress:
        summary = project_document(source, target, aligner=aligner, progress=progress, **arguments)
    log.info(str(summary))
