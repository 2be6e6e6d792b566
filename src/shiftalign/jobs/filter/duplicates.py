"""Find the pairs that repeat an earlier pair."""

import hashlib
import os
import sqlite3
import tempfile
import unicodedata
from collections.abc import Iterable

from shiftalign.formats.copies import for_other_file_type
from shiftalign.formats.records import Row
from shiftalign.formats.write_errors import WriteError
from shiftalign.jobs.filter.policy import DUPLICATE
from shiftalign.jobs.filter.verdicts import Reason

_CONTEXT_FIELDS = ("context", "msgctxt", "resname", "key")
"""A column or a JSON key with one of these names says where a program shows the text."""
_CACHE_KILOBYTES = 16_000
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
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute(f"pragma cache_size = -{_CACHE_KILOBYTES}")
        self._database.execute("create table seen (digest blob primary key, number) without rowid")

    def check(self, rows: Iterable[Row], number: int) -> Reason | None:
        """Return a reason to reject a record that was seen before, or else remember it.

        Args:
            rows: The record's pairs. Most have one, but an XLIFF unit or a PO plural has several.
            number: The record's number, by which a later duplicate's reason refers to it.
        """
        digest, execute = _digest(rows), self._database.execute
        try:
            if execute("insert or ignore into seen values (?, ?)", (digest, number)).rowcount:
                return None
            (first,) = execute("select number from seen where digest = ?", (digest,)).fetchone()
        except sqlite3.OperationalError as error:
            raise WriteError(
                f"cannot write to the temporary folder {_sqlite_folder()}: {error}. Set TMPDIR to "
                "a folder with room"
            ) from error
        return Reason(DUPLICATE.name, f"{DUPLICATE.title} of {self._place_word} {first}")

    def close(self) -> None:
        """Delete the temporary database."""
        self._database.close()


def _sqlite_folder() -> str:
    """Return the folder in which SQLite makes temporary files, which may not be Python's."""
    candidates = os.environ.get("SQLITE_TMPDIR"), os.environ.get("TMPDIR"), "/var/tmp"
    usable = (folder for folder in candidates if folder and os.access(folder, os.W_OK))
    return next(usable, None) or tempfile.gettempdir()


def _digest(rows: Iterable[Row]) -> bytes:
    """Return a hash of the rows' contexts and texts, which ignores spacing and Unicode form."""
    texts = []
    for row in rows:
        fields = (row.extra or {}).items()
        contexts = [str(value) for name, value in fields if name.casefold() in _CONTEXT_FIELDS]
        texts += [row.context, *contexts, *for_other_file_type(row).texts]
    key = "\n".join(" ".join(unicodedata.normalize("NFC", text).split()) for text in texts)
    return hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=_DIGEST_BYTES).digest()
