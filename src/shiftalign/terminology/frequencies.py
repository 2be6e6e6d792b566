"""Say how common a word is in everyday use of its language.

A frequency is on the Zipf scale, which is the base-10 logarithm of a word's uses in a billion
words. English 'the' has 7.7, 'example' 5.3 and 'folder' 3.7.
"""

import zipfile
from functools import cache

from shiftalign.weights import WEIGHTS_FOLDER

MIN_LISTED_ZIPF = 4.3
"""Rarer words are not listed. About 4,000 words of a language are this common."""


@cache
def common_words(language: str | None) -> dict[str, float]:
    """Map a language's common words to their Zipf frequencies. An unlisted language has none."""
    with zipfile.ZipFile(WEIGHTS_FOLDER / "word_frequencies.zip") as archive:
        if language is None or language not in archive.namelist():
            return {}
        lines = archive.read(language).decode().splitlines()
    return {word: float(zipf) for zipf, *words in map(str.split, lines) for word in words}
