"""What a pair's links say: whether it is a translation at all, and whether one side says more.

Each is a logistic regression on a few measures of how much text is linked, none of which names a
word or a language. `benchmarks/filtering.py fit` writes their weights.
"""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from math import log, log1p, sqrt
from operator import mul
from pathlib import Path
from typing import Literal

from shiftalign.links.alignment import Alignment, likeness_of
from shiftalign.text.words import Words

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

LinkKind = Literal["network", "counted", "counted fast"]
"""Links of each kind are strong and weak in their own way, and have weights of their own."""

_WORTH = [
    (re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]"), 2.6),  # Han.
    (re.compile("[\uac00-\ud7a3\u1200-\u137f]"), 2.2),  # Hangul and Ethiopic syllables.
    (re.compile("[\u30a0-\u30ff\u0590-\u06ff]"), 1.25),  # Katakana, Hebrew and Arabic.
    (re.compile("[\u3040-\u309f]"), 0.3),  # Hiragana, which mostly spells grammar.
]
_STOPS = frozenset(".!?。！？؟।")
_FUNCTION_WORD = 3  # Letters.
_FEWEST_WORDS, _FEWEST_LETTERS = 4, 12
_ALL_LINKED, _CLEAR = 0.7, 0.8
_LINKED_LABEL = 0.2  # A score. The regression was fitted to sentences, so labels go by this alone.


class Side:
    """How much of one side is linked. Lengths are in Latin letters' worth, and marks have none."""

    def __init__(
        self, words: Words, sizes: Sequence[float], strengths: Sequence[float], probable: float
    ) -> None:
        """A word's strength is that of its best link. `probable` is as `linked`, but by the links'
        probabilities alone."""
        solid = [(size, own) for size, own in zip(sizes, strengths, strict=True) if size]
        self.length, self.n_words = sum(sizes), sum(size >= 1 for size in sizes)
        self.linked = sum(map(mul, sizes, strengths))
        self.probable = probable
        self.lost_content = sum(max(size - _FUNCTION_WORD, 0) * (1 - own) for size, own in solid)
        self.first, self.last = (solid[0][1], solid[-1][1]) if solid else (0.0, 0.0)
        self.n_stops = sum(word in _STOPS for word in words[:-2])
        self.is_closed = not sizes[-1]
        self.is_label = self.n_words < _FEWEST_WORDS or self.length < _FEWEST_LETTERS
        """Such a text is often translated by what it is for, and not by its words."""
        self.run, self.run_length, self.edge_length = _unlinked_run(sizes, strengths)


def _unlinked_run(sizes: Sequence[float], strengths: Sequence[float]) -> tuple[range, float, float]:
    """The words in which unlinked text most outweighs linked text, and by how much. Then that
    amount for a run that starts or ends the sentence."""
    best, run, start, total, lowest, highest = -math.inf, range(1), 0, 0.0, 0.0, 0.0
    for k, size in enumerate(sizes):
        total += size * (1 - 2 * strengths[k])
        if size and total - lowest > best:
            best, run = total - lowest, range(start, k + 1)
        if total <= lowest:
            lowest, start = total, k + 1
        elif total > highest:
            highest = total
    return run, max(best, 0), max(highest, total - lowest)


@lru_cache(maxsize=1 << 16)
def _size(word: str) -> float:
    if not any(map(str.isalnum, word)):
        return 0.0
    return len(word) + sum((worth - 1) * len(script.findall(word)) for script, worth in _WORTH)


def measure(alignment: Alignment) -> tuple[Side, Side]:
    """A word that shares its partner with a better claimant has only part of that link."""
    words = alignment.source, alignment.target
    sizes = [list(map(_size, own)) for own in words]
    links = [
        (i, j, chance, chance * likeness)
        for (i, j, chance), likeness in zip(alignment.links, likeness_of(alignment), strict=True)
        if sizes[0][i] and sizes[1][j]
    ]
    both = links, [(j, i, chance, strength) for i, j, chance, strength in links]
    best = [_highest((k, own) for k, _, _, own in side) for side in both]
    sides = []
    for side, own_links in enumerate(both):
        rivals, places = best[1 - side], range(len(words[side]))
        chances = _highest((k, chance) for k, _, chance, _ in own_links)
        shares = _highest((k, own**2 / (rivals[other] + 1e-9)) for k, other, _, own in own_links)
        strengths = [shares.get(k, 0.0) for k in places]
        probable = sum(sizes[side][k] * chance for k, chance in chances.items())
        sides.append(Side(words[side], sizes[side], strengths, probable))
    return sides[0], sides[1]


def _highest(values: Iterable[tuple[int, float]]) -> dict[int, float]:
    """Of each word's."""
    return dict(sorted(values))


def mismatch_features(first: Side, second: Side) -> dict[str, float]:
    """The same whichever side comes first."""
    both = first, second
    features = {
        "bias": 1.0,
        "length": log(first.length + second.length + 5),
        "length ratio": abs(log((first.length + 5) / (second.length + 5))),
        "linked": log1p((first.linked + second.linked) / 5),
    }
    for name, values in {
        "linked share": [sqrt(side.linked / (side.length + 2)) for side in both],
        "probable share": [sqrt(side.probable / (side.length + 2)) for side in both],
        "lost content": [log1p(side.lost_content / 3) for side in both],
        "run": [log1p(side.run_length / 5) for side in both],
    }.items():
        features[f"lesser {name}"], features[f"greater {name}"] = sorted(values)
    return features


def surplus_features(own: Side, other: Side) -> dict[str, float]:
    """For whether `own` has text that the other lacks."""
    features = {
        "bias": 1.0,
        "length": log(own.length + other.length + 5),
        "length ratio": log((own.length + 5) / (other.length + 5)),
        "word ratio": log((own.n_words + 1) / (other.n_words + 1)),
        "more sentences": max(-1, min(own.n_stops - other.n_stops, 1)),
        "other is cut short": own.is_closed and not other.is_closed,
    }
    for name, side in ("own", own), ("other", other):
        features |= {
            f"{name} linked share": side.linked / (side.length + 2),
            f"{name} probable share": side.probable / (side.length + 2),
            f"{name} lost content": log1p(side.lost_content / 3),
            f"{name} run": log1p(side.run_length / 5),
            f"{name} run share": side.run_length / (side.length + 5),
            f"{name} run at an end": log1p(side.edge_length / 5),
            f"{name} first word": side.first,
            f"{name} last word": side.last,
        }
    return features


class Content:
    """How strongly each fault is suspected, from 0 to 1."""

    def __init__(self, alignment: Alignment, kind: LinkKind) -> None:
        self._offsets = alignment.source_offsets or (), alignment.target_offsets or ()
        self._sides, weights = measure(alignment), _weights()[kind]
        self.mismatch = _suspicion(mismatch_features(*self._sides), weights["mismatch"])
        if all(side.is_label for side in self._sides):
            self.mismatch = max(1 - alignment.score / _LINKED_LABEL, 0)
        self.surplus = [
            _suspicion(surplus_features(own, other), weights["surplus"]) * (not own.is_label)
            for own, other in (self._sides, self._sides[::-1])
        ]
        """For the source and for the target: that it has text which the other lacks."""

    @property
    def is_partial(self) -> bool:
        """Whether one side is nearly all linked, and the other clearly says more."""
        sides = zip(self._sides, self.surplus[::-1], strict=True)
        return any(own.linked > _ALL_LINKED * own.length and more > _CLEAR for own, more in sides)

    def unlinked_run(self, side: int) -> tuple[int, int]:
        """Where it starts and ends in that side's text."""
        run, offsets = self._sides[side].run, self._offsets[side]
        return offsets[run[0]][0], offsets[run[-1]][1]


@cache
def _weights() -> dict[str, dict[str, dict[str, float]]]:
    return json.loads(WEIGHTS_FILE.read_bytes())


def _suspicion(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return (1 + math.tanh(sum(weights[name] * value for name, value in features.items()) / 2)) / 2
