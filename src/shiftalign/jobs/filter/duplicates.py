"""Find the pairs that repeat an earlier pair."""

import hashlib
import os
import re
import sqlite3
import tempfile
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from shiftalign.formats.copies import for_other_file_type
from shiftalign.formats.records import Row
from shiftalign.formats.write_errors import WriteError
from shiftalign.jobs.filter.policy import DUPLICATE
from shiftalign.jobs.filter.verdicts import Reason

_CONTEXT_FIELDS = ("context", "msgctxt", "resname")
"""A column or a JSON key with one of these names says where a program shows the text."""
_SPREADSHEET_TYPES = ("csv", "tsv", "text", "xlsx")
_ROW_ID = re.compile(r"(?:[a-z]|id|key|row)?[_-]?\d+|[\da-f-]{16,}", re.IGNORECASE)
"""This matches a key that only numbers its row, or is a hash or a UUID."""
_CACHE_KILOBYTES = 16_000
_RECORDS_AT_ONCE = 480  # An old SQLite takes at most 999 values in a statement.
_DIGEST_BYTES = 12  # Among a billion pairs, two share a digest once in 10^11 runs.


class DuplicateFinder:
    """Remembers every pair that it is shown, and reports one that it has been shown before.

    Two pairs are the same if they have the same context, and their texts differ only in spacing or
    Unicode form. Letter case counts. Only a hash of each pair is kept, in a temporary database on
    disk, so memory does not grow with the corpus.

    Args:
        place_word: The word before a pair's number in a message, such as 'line' or 'row'.
    """

    def __init__(self, place_word: str) -> None:
        """Create the empty database, which `close` deletes."""
        self._place_word = place_word
        # With no file name, SQLite makes a temporary file once its cache is full.
        self._database = sqlite3.connect("", check_same_thread=False, cached_statements=4)
        self._database.execute(f"pragma cache_size = -{_CACHE_KILOBYTES}")
        self._database.execute("create table seen (digest blob primary key, number) without rowid")

    def check(self, records: Sequence[tuple[int, Sequence[Row]]]) -> list[Reason | None]:
        """Remember some records, and return for each a reason to reject it if it was seen before.

        Args:
            records: Each has a number, by which a later duplicate's reason refers to it, and its
                pairs. Most have one pair, but an XLIFF unit or a PO plural has several.
        """
        digests = [(_digest(rows), number) for number, rows in records]
        reasons: list[Reason | None] = []
        try:
            for start in range(0, len(digests), _RECORDS_AT_ONCE):
                reasons += self._check_digests(digests[start : start + _RECORDS_AT_ONCE])
        except sqlite3.OperationalError as error:
            raise WriteError(
                f"cannot write to the temporary folder {_sqlite_folder()}: {error}. Set TMPDIR to "
                "a folder with room"
            ) from error
        return reasons

    def _check_digests(self, records: Sequence[tuple[bytes, int]]) -> list[Reason | None]:
        """Do what `check` does, given each record's digest and number, in two statements."""
        query = f"select * from seen where digest in ({','.join('?' * len(records))})"
        first_numbers = dict(self._database.execute(query, [digest for digest, _ in records]))
        reasons: list[Reason | None] = []
        new_values: list[bytes | int] = []
        for digest, number in records:
            if digest in first_numbers:
                message = f"{DUPLICATE.title} of {self._place_word} {first_numbers[digest]}"
                reasons.append(Reason(DUPLICATE.name, message))
            else:
                first_numbers[digest] = number
                new_values += digest, number
                reasons.append(None)
        if new_values:
            places = ",".join(["(?, ?)"] * (len(new_values) // 2))
            self._database.execute(f"insert into seen values {places}", new_values)
        return reasons

    def close(self) -> None:
        """Delete the temporary database."""
        self._database.close()


def _sqlite_folder() -> str:
    """Return the folder in which SQLite makes temporary files, which may not be Python's."""
    candidates = os.environ.get("SQLITE_TMPDIR"), os.environ.get("TMPDIR"), "/var/tmp"
    usable = (folder for folder in candidates if folder and os.access(folder, os.W_OK))
    return next(usable, None) or tempfile.gettempdir()


def with_context(row: Row, item: object) -> Row:
    """Return a row with the fields that give its context, if its item of a batch has fields."""
    if not isinstance(item, Mapping):
        return row
    names = (name for name in item if str(name).casefold() in _CONTEXT_FIELDS)
    return row._replace(extra={name: item[name] for name in names})


def _contexts(row: Row) -> list[str]:
    """Return the values that say where a program shows a row's text.

    A dataset's `key` only identifies a row. A spreadsheet's names a message, unless it is a number.
    """
    fields = (row.extra or {}).items()
    contexts = [str(value) for name, value in fields if name.casefold() in _CONTEXT_FIELDS]
    keys = [row.context]
    if row.original and row.original.file_type in _SPREADSHEET_TYPES:
        keys += [value for name, value in fields if name.casefold() == "key"]
        keys = [key for key in keys if not _ROW_ID.fullmatch(key)]
    return [*contexts, *filter(None, keys)]


def _digest(rows: Iterable[Row]) -> bytes:
    """Return a hash of the rows' contexts and texts, which ignores spacing and Unicode form."""
    texts = []
    for row in rows:
        if row.context or row.extra:
            texts += _contexts(row)
        texts += (for_other_file_type(row) if row.error else row).texts
    key = "\n".join(map(_normalise, texts))
    return hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=_DIGEST_BYTES).digest()


def _normalise(text: str) -> str:
    """Return a text in Unicode's composed form, with single spaces between its words."""
    text = unicodedata.normalize("NFC", text)
    has_plain_spaces = text.isprintable() and "  " not in text  # This saves splitting most texts.
    return text.strip() if has_plain_spaces else " ".join(text.split())
