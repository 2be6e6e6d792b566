"""The list of every rejected pair with its reasons, as a table or as JSONL."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from shiftalign.formats.copies import converted
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.json_lines import as_line
from shiftalign.formats.outputs import open_output, write_all
from shiftalign.formats.scratch import scratch
from shiftalign.formats.spreadsheets import table_line
from shiftalign.formats.workbooks import workbook_bytes
from shiftalign.jobs.filter.sorting import Judged

_TYPES = {".csv": "csv", ".xlsx": "xlsx", ".jsonl": "jsonl", ".ndjson": "jsonl"}


@contextmanager
def open_reasons(path: str, inputs: Sequence[str], unit: str) -> Iterator[Callable[[Judged], None]]:
    """Gives a function to call with each rejected row. `unit` is what holds a pair."""
    content = _TYPES.get(plain_suffix(path), "tsv")
    headings = [unit, "id", "source", "target", "checks", "reasons", "score"]
    with open_output(path, inputs, content) as file, scratch() as sheet:

        def write(cells: Sequence[str]) -> None:
            if content == "xlsx":
                sheet.add(cells)
            else:
                file.write(table_line(cells, "," if content == "csv" else "\t"))

        if content == "jsonl":
            yield lambda judged: write_all(file, [_json_line(judged, unit)])
            return
        write(headings)
        yield lambda judged: write(_cells(judged))
        if content == "xlsx":
            write_all(file, [workbook_bytes(sheet)])


def _cells(judged: Judged) -> list[str]:
    number, row, verdict = judged
    checks = " ".join(reason.check for reason in verdict.reasons)
    texts = (text.encode(errors="replace").decode() for text in converted(row).texts)
    return [str(number), row.id, *texts, checks, str(verdict), f"{verdict.score:.3f}"]


def _json_line(judged: Judged, unit: str) -> str:
    number, row, verdict = judged
    source, target = converted(row).texts
    record = {unit: number, "id": row.id, "source": source, "target": target}
    reasons = [reason._asdict() for reason in verdict.reasons]
    return as_line(record | {"reasons": reasons, "score": round(verdict.score, 3)}) + "\n"
