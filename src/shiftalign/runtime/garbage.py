"""Keep Python's garbage collector from slowing work that makes many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Python looks for garbage every 700 new objects, and a window of links makes tens of thousands.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Look for garbage less often while the block runs."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
