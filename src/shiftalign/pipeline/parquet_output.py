"""Write the links of a file as Parquet, in a run that can be resumed.

Parquet cannot be appended to. So the run writes a journal beside the output, with a line for each
pair, and turns that into Parquet once every pair is aligned.
"""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import open_input
from shiftalign.formats.json_lines import as_json_line
from shiftalign.formats.outputs import is_stream, open_output, refuse_terminal, write_all
from shiftalign.formats.pairs.columnar import require_pyarrow
from shiftalign.formats.pairs.writers import record_of
from shiftalign.formats.records import Row
from shiftalign.formats.write_errors import writing_to_temporary_folder
from shiftalign.links.alignment import Alignment
from shiftalign.pipeline.resuming import ResumableOutput, resumable

PARQUET = "parquet"
_JOURNAL_SUFFIX = ".journal.zst"  # Unfinished runs are stored under this name, so it is fixed.
_N_DECIMALS = 4  # JSONL has as many.


def journal_line(alignment: Alignment, score: float | None, row: Row | None) -> str:
    """Return a pair's line of the journal: its input's fields as JSON, a tab, and its results.

    Args:
        alignment: The pair's words and links.
        score: A score to store in place of the alignment's own, or None.
        row: The pair in the input, or None if its fields can be read again from a stored table.
    """
    results = alignment.to_dict()
    results["probabilities"] = [round(value, _N_DECIMALS) for value in results["probabilities"]]
    results["score"] = round(results["score"] if score is None else score, _N_DECIMALS)
    results["source_coverage"] = round(results["source_coverage"], _N_DECIMALS)
    results["target_coverage"] = round(results["target_coverage"], _N_DECIMALS)
    fields: Mapping[str, Any] = {}
    if row and (row.record or not row.error or row.id):  # An unreadable line has no fields.
        fields = record_of(row)
    return f"{as_json_line(fields)}\t{as_json_line(results)}\n"


@contextmanager
def parquet_output(
    name: str,
    bitext: Bitext,
    also_read: Sequence[str],
    settings: Mapping[str, Any],
    *,
    resume: bool,
) -> Iterator[ResumableOutput]:
    """Open the journal for an output, and write the output itself if the block ends well.

    The arguments are those of `resumable`, with `bitext` for its `inputs`.
    """
    require_pyarrow()
    from shiftalign.formats.columnar.links import parquet_of_journal
    from shiftalign.formats.columnar.writing import check_writable

    table_path = bitext.path if bitext.is_columnar else None
    if table_path:
        check_writable(PARQUET, table_path)
    with ExitStack() as stack:
        path = name + _JOURNAL_SUFFIX
        if is_stream(name):
            with writing_to_temporary_folder():
                path = (
                    f"{stack.enter_context(tempfile.TemporaryDirectory())}/links{_JOURNAL_SUFFIX}"
                )
        with (
            resumable(
                path, bitext.paths, also_read, settings, resume=resume, label=name
            ) as journal,
            open_output(name, [*bitext.paths, *also_read], PARQUET) as file,
        ):
            refuse_terminal(file, PARQUET)
            yield journal
            write_all(file, parquet_of_journal(lambda: _lines_of(journal.partial), table_path))
        Path(path).unlink()


def _lines_of(path: Path) -> Iterator[bytes]:
    """Yield the lines of a journal."""
    with open_input(str(path)) as file:
        yield from file
