"""A word as a pretrained encoder is shown it. The user gets back the word as it was given."""

import re

from shiftalign.text.protected import Kind, kind_of, plain_form

# Hebrew, Arabic and Syriac vowel points, tatweel, and the accent that marks stress in Cyrillic.
_POINTS = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u0652"
    "\u0656-\u065f\u0670\u06d6-\u06ed\u0730-\u074a]|(?<=[\u0400-\u04ff])[\u0300\u0301]"
)
_LONGEST_LITERAL = 48


def as_usually_written(word: str) -> str:
    """Without vowel points, entities and tags. Of a long URL, only its two ends."""
    if word.isalpha() and word.isascii():
        return word
    if len(word) > _LONGEST_LITERAL and kind_of(word) not in (None, Kind.CHARACTER):
        return word[: _LONGEST_LITERAL // 2] + word[-_LONGEST_LITERAL // 2 :]
    return _POINTS.sub("", plain_form(word)).replace("ٱ", "ا") or word
