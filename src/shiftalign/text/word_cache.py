"""Remember what a function says of each word, since a corpus repeats most of its words."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

# These are judgements, which keep one cache under about 20 MB.
_MAX_WORDS = 1 << 16
_MAX_WORD_LENGTH = 32


class WordCache(dict[str, Result]):
    """Maps any word to a function's result for it. Threads may share it.

    Unlike `lru_cache`, it never stores a long string, such as a whole Chinese sentence. A look-up
    also takes half as long.
    """

    def __init__(self, function: Callable[[str], Result]) -> None:
        self._function = function

    def __missing__(self, word: str) -> Result:
        result = self._function(word)
        if len(word) <= _MAX_WORD_LENGTH:
            if len(self) >= _MAX_WORDS:
                self.clear()
            self[word] = result
        return result


def word_cache(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Return a function of one word that remembers its results in a `WordCache`."""
    return WordCache(function).__getitem__
