"""Look up subwords in the text of a JSON vocabulary, without parsing all of it.

A dictionary of LaBSE's half a million subwords would take as long to build as a hundred pairs take
to align. NumPy finds, hashes and sorts them in a tenth of that time.
"""

import re
from json.encoder import encode_basestring

import numpy as np

_ID = re.compile(rb":(\d+)")
_ESCAPE = re.compile(rb"\\.")
_FIRST_PRIME, _SECOND_PRIME = 524_287, 524_269


class SubwordIds:
    """An index of a JSON object from subwords to ids, as the `tokenizers` library writes one.

    Args:
        data: The object in UTF-8, with no spaces between its parts and no needless escapes.
    """

    def __init__(self, data: bytes) -> None:
        self._data = data = b" " * 8 + data + b" " * 8
        unescaped = _ESCAPE.sub(b"  ", data)
        quotes = np.flatnonzero(np.frombuffer(unescaped, np.uint8) == ord('"'))
        starts, ends = quotes[::2], quotes[1::2] + 1
        # These are the numbers that `get` makes of a key's first and last eight bytes.
        spare_bits = (64 - 8 * np.minimum(ends - starts, 8)).astype(np.uint64)
        eight_bytes = np.ndarray(len(data) - 7, "<u8", data, strides=1)
        firsts = eight_bytes[starts].byteswap() >> spare_bits
        lasts = eight_bytes[ends - 8] >> spare_bits
        hashes = (firsts % _FIRST_PRIME + lasts % _SECOND_PRIME).astype(np.int64)
        # With a hash in the high bits and its key's start in the low, sorting orders the starts.
        self._starts = np.sort(hashes << 32 | starts).astype(np.uint32).data
        n_keys_by_hash = np.bincount(hashes + 1, minlength=_FIRST_PRIME + _SECOND_PRIME)
        self._first_by_hash = n_keys_by_hash.cumsum(dtype=np.uint32).data
        self.max_length = int((ends - starts).max(initial=0))
        """No subword has more characters than this."""

    def get(self, subword: str) -> int | None:
        """Return a subword's id, or None if the vocabulary lacks it."""
        key = encode_basestring(subword).encode()
        first, last = int.from_bytes(key[:8], "big"), int.from_bytes(key[-8:], "little")
        key_hash = first % _FIRST_PRIME + last % _SECOND_PRIME
        begin, end = self._first_by_hash[key_hash : key_hash + 2]
        for start in self._starts[begin:end]:
            if self._data.startswith(key, start):
                return int(_ID.match(self._data, start + len(key))[1])  # type: ignore[index]
        return None
