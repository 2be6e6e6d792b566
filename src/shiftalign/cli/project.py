"""`shiftalign project`"""

from typing import Any

import click

from shiftalign.cli import options
from shiftalign.errors import ShiftalignError
from shiftalign.formats.datasets.records import JsonFile
from shiftalign.formats.files import is_pipe, plain_suffix
from shiftalign.formats.records import InputFile
from shiftalign.formats.table import (
    AnnotationType,
    DatasetType,
    FileType,
    LocalisationType,
    file_types,
    type_by_suffix,
)

_KINDS: tuple[type[FileType], ...] = (AnnotationType, DatasetType, LocalisationType)
_TYPES = {name: row for kind in _KINDS for name, row in file_types(kind).items()}


@click.command()
@click.argument("source_path", metavar="SOURCE")
@click.argument("target_path", metavar="[TARGET]", required=False)
@click.option(
    "--as",
    "type_name",
    type=click.Choice(list(_TYPES)),
    help="What SOURCE is. Lines with inline tags are xml. [by its name and its first record]",
)
@options.encoding
@options.output_or_jsonl(
    "text", "For conll and xml, jsonl adds each placement's confidence. [text; jsonl for OUT.jsonl]"
)
@click.option(
    "--drop-unplaced", is_flag=True, help="For SQuAD: leave out a question that lost its answers."
)
@click.option("--strict", is_flag=True, help="Stop at a pair that cannot be projected.")
@options.aligner
def project(
    source_path: str,
    target_path: str | None,
    type_name: str | None,
    encoding: str,
    output: str,
    format_name: str | None,
    drop_unplaced: bool,
    strict: bool,
    **flags: Any,
) -> None:
    """Carry the labels, spans, answers or tags of SOURCE over to its translation, TARGET.

    An XLIFF, TMX or PO file holds both, and so needs no TARGET: each source's codes go into its
    bare target.
    """
    from shiftalign.cli import projecting

    source = InputFile(source_path, encoding)
    file_type = _TYPES[type_name] if type_name else _type_of(source)
    run = projecting.Run(output, strict, flags)
    if drop_unplaced and file_type.name != "squad":
        raise ShiftalignError("--drop-unplaced is for SQuAD")
    if format_name == "jsonl" and not isinstance(file_type, AnnotationType):
        raise ShiftalignError(
            f"{file_type.name} is written in its own shape, and takes no --format"
        )
    if not isinstance(file_type, AnnotationType) and any(
        map(is_pipe, [source_path, target_path or ""])
    ):
        raise ShiftalignError(f"{file_type.name} is read twice, and so cannot come from a pipe")
    if isinstance(file_type, LocalisationType):
        if target_path:
            raise ShiftalignError(f"{source.name} holds its own targets. Name the output with -o")
        projecting.localisation(run, file_type, source)
    elif not target_path:
        raise click.UsageError(f"Give TARGET too: the translation of {source.name}.")
    elif isinstance(file_type, DatasetType):
        projecting.dataset(run, file_type, source, InputFile(target_path, encoding), drop_unplaced)
    else:
        assert isinstance(file_type, AnnotationType)
        projecting.annotated(run, file_type, source, InputFile(target_path, encoding), format_name)


def _type_of(source: InputFile) -> FileType:
    for kind in _KINDS:
        if row := type_by_suffix(kind, source.path):
            return row
    if plain_suffix(source.path) in (".json", ".jsonl", ".ndjson") and not is_pipe(source.path):
        first = JsonFile(source).first
        if row := next((own for own in file_types(DatasetType).values() if own.fits(first)), None):
            return row
        if isinstance(first, dict) and "spans" in first:
            return _TYPES["spans"]
    raise click.UsageError(f"Say what {source.name} is with --as: {', '.join(_TYPES)}.")
