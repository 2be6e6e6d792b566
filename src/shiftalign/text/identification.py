"""Tell which language a text is in, with py3langid."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from shiftalign.text.languages import base_language

_MOST_CHARACTERS = 160
_FEWEST_BYTES = 25
_NO_LANGUAGE = "zxx"
# Too close to be told apart on one sentence.
_KIN = [
    {"bs", "hr", "sr"},
    {"id", "ms"},
    {"no", "nb", "nn"},
    {"zh", "yue", "wuu"},
    {"ar", "ary", "arz"},
    {"en", "pcm"},
    {"es", "ext", "an"},
    {"zu", "xh"},
]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


@cache
def _labels(code: str) -> frozenset[str]:
    """The identifier's names for a language and its closest kin."""
    base = base_language(code)
    own = {label for label in _identifier().labels if base_language(label) == base}
    return frozenset(own.union(*(kin for kin in _KIN if base in kin or kin & own)))


def is_identifiable(code: str) -> bool:
    return bool(_labels(code))


def other_language(text: str, expected: str) -> tuple[str, float]:
    """The likeliest language, and how far ahead of the expected one it is: 0 if it is that one.

    The lead is a difference of log probabilities, over the square root of the text's length.
    """
    text, labels = text[:_MOST_CHARACTERS], _labels(expected)
    if _identifier().classify(text)[0] in labels:
        return expected, 0.0
    # On a line of names, the best guess is often a small language, which has a longer code.
    ranked = [k for k in _identifier().rank(text) if len(k[0]) == 2 or k[0] in labels]
    own = max(score for label, score in ranked if label in labels)
    return ranked[0][0], (ranked[0][1] - own) / math.sqrt(len(text.encode(errors="replace")) or 1)


def main_language(texts: Iterable[str], share: float = 0.0) -> str | None:
    """That of the most text, if it has at least this share. Short texts have no say."""
    votes: Counter[str] = Counter()
    for text in texts:
        start = text[:_MOST_CHARACTERS]
        if (size := len(start.encode(errors="replace"))) >= _FEWEST_BYTES:
            votes[_identifier().classify(start)[0]] += size
    votes.pop(_NO_LANGUAGE, None)
    if not votes:
        return None
    language = max(votes, key=votes.__getitem__)
    with_kin = sum(votes[label] for label in _labels(language))
    return language if with_kin >= share * votes.total() else None
