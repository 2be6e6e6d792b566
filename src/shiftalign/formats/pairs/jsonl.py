"""Read a pair on each line, as a JSON object with 'source' and 'target' or with other keys."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.json_lines import MAX_RECORD_CHARACTERS, JsonLine, json_lines
from shiftalign.formats.key_choice import TooFewTextFields, choose_keys
from shiftalign.formats.keyed import PLAIN_KEYS, SideKeys, is_word_list
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.text.words import Pair

_MAX_LINES_READ_AHEAD = 10_000  # A judgement, for a file in which few lines are objects.


def read(file: InputFile) -> Iterator[Row]:
    """Yield a pair for each line of a JSONL file. A malformed line gives one with an error."""
    with file.open() as text:
        lines = json_lines(text, file.encoding, file.longest(MAX_RECORD_CHARACTERS))
        keys = None
        if file.may_read_ahead:
            lines, first_lines = tee(lines)
            keys = _keys_of(first_lines, file)
            del first_lines  # Otherwise `tee` would keep every line for it.
        for line in lines:
            try:
                if keys is None and isinstance(line.value, dict) and not file.may_read_ahead:
                    keys = _keys_of([line], file)
                row = _row_of_line(line, keys or PLAIN_KEYS, file)
            except ShiftalignError as error:  # A later line may yet show the keys.
                row = Row(error=str(error))
            yield row._replace(original=Original("jsonl", line.text))


def _keys_of(lines: Iterable[JsonLine], file: InputFile) -> SideKeys | None:
    """Return the keys of the sides, or None if these first lines have too little text to tell."""
    first_lines = zip(range(_MAX_LINES_READ_AHEAD), lines, strict=False)
    records = (line.value for _, line in first_lines if isinstance(line.value, dict))
    try:
        return choose_keys(records, file)
    except TooFewTextFields:
        return None


def _row_of_line(line: JsonLine, keys: SideKeys, file: InputFile) -> Row:
    """Return the pair in a parsed line, or an empty one that says what is wrong with it."""
    if line.error or line.value is None:
        return Row(error=line.error or "the line is empty")
    if not isinstance(line.value, dict):
        return Row(error="a record needs to be a JSON object")
    if keys[:2] != PLAIN_KEYS[:2] or keys.takes_words:
        row = keys.row(line.value, raw=file.raw)
    else:
        row = _row_of_plain_record(line.value, file.raw, keys.langs)
    return row._replace(record=line.value) if file.keeps_records else row


def _row_of_plain_record(
    record: Mapping[str, Any], raw: bool, langs: tuple[str, str] | None
) -> Row:
    """Return the pair under 'source' and 'target', or an empty one if the record lacks either."""
    extra = dict(record)
    source, target = (extra.pop(side, None) for side in Pair._fields)
    if raw:  # The output of `align --raw` has the words as its sides, and the text beside them.
        source, target = extra.pop("source_text", source), extra.pop("target_text", target)
    if all(isinstance(side, str) or (not raw and is_word_list(side)) for side in (source, target)):
        return Row(source, target, extra=extra, langs=langs)
    kinds = "a string" if raw else "a string or a list of words"
    return Row(error=f"a record needs 'source' and 'target', each {kinds}")
