"""Write the edited targets of an XLIFF or PO file, with the states that a reviewer would set."""

from collections.abc import Iterator, Mapping, Sequence

from shiftalign.errors import logger_for
from shiftalign.formats.copies import exact_encoding
from shiftalign.formats.editing.edits import pair_error
from shiftalign.formats.localisation.checking import rewrite_unit
from shiftalign.formats.localisation.units import Change, Message, Outcome, Unit
from shiftalign.formats.records import InputFile, Row
from shiftalign.formats.table import LocalisationType, type_of_file
from shiftalign.segments.segment import Segment

log = logger_for(__name__)


def edited_catalogue(file: InputFile, rows: Sequence[Row], targets: Mapping[int, Segment]) -> bytes:
    """Return a file's bytes with new targets, which are given by the indices of their rows.

    A target that is in doubt, as when it is too long, is marked for review with a warning.
    """
    file_type = type_of_file(LocalisationType, file.path)
    # The units of PO are in UTF-8, whatever encoding the user named for the file.
    encoding, mark = exact_encoding(file) if file_type.name == "po" else ("utf-8", b"")
    contents = []
    recode_file = None
    for unit, indices in _with_row_indices(file_type.read(file, None)):
        outcomes = [
            _outcome_of(message, rows[index], targets.get(index))
            for index, message in zip(indices, unit.messages, strict=True)
        ]
        content, outcomes = rewrite_unit(unit, outcomes)
        for index, outcome in zip(indices, outcomes, strict=True):
            _report(index, outcome, encoding)
        contents.append(content)
        recode_file = recode_file or unit.recode_file
    whole = b"".join(contents)
    if mark or encoding != "utf-8":
        return mark + whole.decode().encode(encoding).removeprefix(mark)
    return recode_file(whole) if recode_file else whole


def _with_row_indices(units: Iterator[Unit]) -> Iterator[tuple[Unit, list[int]]]:
    """Yield each unit with the index of each message's row. A locked segment is a row too."""
    n_rows = 0
    for unit in units:
        n_segments = len(unit.messages) + len(unit.locked_indices)
        yield unit, [n_rows + k for k in range(n_segments) if k not in unit.locked_indices]
        n_rows += n_segments


def _outcome_of(message: Message, row: Row, target: Segment | None) -> Outcome:
    """Return what is to become of a message, given its row and any new target."""
    if target is None:
        return Outcome(message)
    if message.error:
        return Outcome(message, error=message.error)
    message = message._replace(optional_codes={*message.optional_codes, *row.optional_placeholders})
    is_emptied = not target.masked_text.strip()
    return Outcome(message, Change(target, is_doubtful=is_emptied, is_by_reviewer=True))


def _report(index: int, outcome: Outcome, encoding: str) -> None:
    """Raise an error if a row's edit cannot be written, or warn if it is marked for review."""
    if outcome.error:
        raise pair_error(index, outcome.error)
    if outcome.change is None:
        return
    try:
        outcome.change.target.text.encode(encoding)
    except UnicodeEncodeError as error:
        raise pair_error(index, f"{encoding} has no “{error.object[error.start]}”") from error
    if outcome.change.needs_review:
        doubts = "; ".join(outcome.doubts) or "its target is empty"
        log.warning("pair %d is marked for review: %s", index + 1, doubts)
