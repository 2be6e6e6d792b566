"""Count more keys than fit in memory, roughly, to learn which are worth counting exactly."""

from hashlib import blake2b

import numpy as np

_INDEX_BYTES = 3  # This gives 16 million counters of one byte, in each of two rows.
_MAX_COUNT = 255


class CountSketch:
    """A count-min sketch (Cormode and Muthukrishnan, 2005). A count is never too low."""

    def __init__(self) -> None:
        self._rows = [np.zeros(256**_INDEX_BYTES, np.uint8).data for _ in range(2)]
        self._n_keys_reaching = [0] * (_MAX_COUNT + 1)

    def add(self, key: str) -> None:
        """Count a key once more."""
        (first, second), (i, j) = self._rows, _indices(key)
        count = min(first[i], second[j]) + 1
        if count <= _MAX_COUNT:
            first[i], second[j] = max(first[i], count), max(second[j], count)
            self._n_keys_reaching[count] += 1

    def may_reach(self, key: str, count: int) -> bool:
        """Return False if a key was surely added fewer times than this."""
        (first, second), (i, j) = self._rows, _indices(key)
        return min(first[i], second[j]) >= min(count, _MAX_COUNT)

    def lowest_count_within(self, max_keys: int) -> int:
        """Return the lowest count that at most this many keys reach."""
        counts = range(1, _MAX_COUNT)
        return next((n for n in counts if self._n_keys_reaching[n] <= max_keys), _MAX_COUNT)


def _indices(key: str) -> tuple[int, int]:
    """Return a key's place in each row. Python's own hash would differ from run to run."""
    digest = blake2b(key.encode(errors="replace"), digest_size=2 * _INDEX_BYTES).digest()
    return int.from_bytes(digest[:_INDEX_BYTES]), int.from_bytes(digest[_INDEX_BYTES:])
