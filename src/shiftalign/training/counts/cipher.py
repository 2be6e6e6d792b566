"""Make a known language into one that an encoder half knows, and keep its gold links true."""

import random
from collections.abc import Sequence

from shiftalign.text.words import Pair

_KEPT_LETTERS = (0, 0, 1, 2, 3)  # At a word's start, as a related language might share them.


def ciphered(pairs: Sequence[Pair], share: float, rng: random.Random) -> list[Pair]:
    """That share of the target's words get other letters, each the same way wherever it stands.

    Words that begin alike are treated alike, so counting learns as much from them as before.
    """
    words = sorted({word for pair in pairs for word in pair.target})
    letters = sorted({char for word in words for char in word if char.isalpha()})
    key: dict[int, str] = {}
    for block in sorted({ord(char) >> 8 for char in letters}):  # So that scripts do not mix.
        own = [char for char in letters if ord(char) >> 8 == block and not char.isupper()]
        key |= zip(map(ord, own), rng.sample(own, len(own)), strict=True)
    beginnings = sorted({word[:3].lower() for word in words})
    kept = {k: rng.choice(_KEPT_LETTERS) for k in beginnings if rng.random() < share}

    def changed(word: str) -> str:
        n_kept = kept.get(word[:3].lower())
        if n_kept is None:
            return word
        new = word[:n_kept] + word[n_kept:].lower().translate(key)
        return new.capitalize() if word[0].isupper() else new

    return [Pair(pair.source, tuple(map(changed, pair.target))) for pair in pairs]
