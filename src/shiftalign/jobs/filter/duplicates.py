"""Remember the pairs that were kept, on disk, so that memory stays flat."""

import hashlib
import sqlite3
import unicodedata
from collections.abc import Iterable

from shiftalign.errors import ShiftalignError
from shiftalign.jobs.filter.checks import DUPLICATE
from shiftalign.jobs.filter.verdicts import Reason


class Seen:
    """Spacing and Unicode form make no difference. Letter case does."""

    def __init__(self, unit: str) -> None:
        """`unit` is what holds a pair, for messages."""
        self._unit = unit
        self._table = sqlite3.connect("", check_same_thread=False)  # A temporary file.
        self._table.execute("pragma cache_size = -16000")  # Kilobytes.
        self._table.execute("create table seen (digest blob primary key, number) without rowid")

    def check(self, texts: Iterable[str], number: int) -> Reason | None:
        plain = "\n".join(" ".join(unicodedata.normalize("NFC", text).split()) for text in texts)
        digest = hashlib.blake2b(plain.encode(errors="surrogatepass"), digest_size=12).digest()
        try:
            if self._table.execute(
                "insert or ignore into seen values (?, ?)", (digest, number)
            ).rowcount:
                return None
            (first,) = self._table.execute(
                "select number from seen where digest = ?", (digest,)
            ).fetchone()
        except sqlite3.Error as error:
            raise ShiftalignError(
                f"cannot keep the list of pairs seen: {error}. Set TMPDIR to a folder with room"
            ) from error
        return Reason(DUPLICATE.name, f"{DUPLICATE.title} of {self._unit} {first}")

    def close(self) -> None:
        self._table.close()
