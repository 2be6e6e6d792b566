"""Choose the gap of a translation in which a placeholder would stand, if it were a word.

Each gap is scored by the links of the placeholder's neighbours, and by any sign of a hole. An
encoder then reads the translation with a stand-in at each of the likeliest, and says how like the
source each reading is. `benchmarks/gaps_fit.py` fits the weights, on names and numbers that are
taken out of ordinary sentences.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from shiftalign.backbones.encoder import Encoded, Encoder
from shiftalign.decoding.scores import softmax
from shiftalign.jobs.project.holes import hole_scores
from shiftalign.jobs.project.parts import Part, Tag
from shiftalign.jobs.project.ranges import Range, crossings
from shiftalign.jobs.project.tags import Gap
from shiftalign.links.alignment import Link
from shiftalign.runtime.ops import Array
from shiftalign.text.marks import same_mark
from shiftalign.text.words import Pair, Words, is_punctuation

WEIGHTS_FILE = Path(__file__).with_name("gap_weights.json")
N_TRIED = 6
TRIED_LAYERS = (8,)

_HOPELESS = 7.0  # In log odds, behind the best gap.
_SHARED = 6.0  # Against a gap that another placeholder has taken.
_CROSSED = 1.0  # Against changing places with another.
_MOST_TRIED_PIECES = 128


@dataclass(eq=False)
class Blank:
    """Placeholders with only spaces between them, which stay together."""

    tags: list[Tag]
    words: Range
    holes: Array
    """[gaps]"""
    features: Array
    """[gaps, features]"""
    scores: Array


@cache
def _weights() -> dict[str, Array]:
    return {k: np.array(own) for k, own in json.loads(WEIGHTS_FILE.read_bytes()).items()}


def blanks_of(part: Part, links: Sequence[Link], *, is_french: bool) -> list[Blank]:
    runs: list[list[Tag]] = []
    for tag in part.placeholders:
        if runs and part.beyond_codes(runs[-1][-1].opening, part.after).atom is tag.opening:
            runs[-1].append(tag)
        else:
            runs.append([tag])
    grid = np.zeros([len(side) for side in part.words], np.float32)
    for i, j, probability in links:
        grid[i, j] = probability
    grid[[tag.words[0] for tag in part.placeholders]] = 0
    found = []
    for run in runs:
        words = run[0].words[0], run[-1].words[1]
        holes = hole_scores(part, run[0], run[-1], is_french=is_french)
        features = link_features(part.words, grid, words)
        found.append(Blank(run, words, holes, features, holes + features @ _weights()["links"]))
    return found


def link_features(pair: Pair, links: Array, words: Range) -> Array:
    """[gaps, features]. `links` is [source words, target words], and `words` have none."""
    (start, end), (source, target) = words, pair
    padded = np.pad(links, 2)

    def linked(i: int, side: int) -> Array:
        """How well source word i is linked to the word before each gap (-1) or after it (0)."""
        return padded[i + 2, 2 + side : 3 + side + len(target)]

    before, after = source[start - 1] if start else "", source[end] if end < len(source) else ""
    lefts, rights = ["", *target], [*target, ""]
    is_final = [all(map(is_punctuation, target[j : j + 3])) for j in range(len(target) + 1)]
    ends_source = all(map(is_punctuation, source[end:]))
    crossing, best = crossings(links, start, end), padded.max(0)
    columns = [
        crossing - crossing.min(),
        np.log1p(crossing),
        *(linked(i, side) for i in (start - 1, end) for side in (-1, 0)),
        *(linked(start - 2, -1), linked(start - 1, -2), linked(end + 1, 0), linked(end, 1)),
        np.minimum(padded[:, 1:-2], padded[:, 2:-1]).max(0),  # Inside one word's translation.
        best[1:-2] * np.array([*map(bool, lefts)]),
        best[2:-1] * np.array([*map(bool, rights)]),
        [same_mark(word, before) for word in lefts],
        [same_mark(word, after) and not ends_source for word in rights],
        [not word and not before for word in lefts],
        [not word and bool(before) for word in lefts],
        [
            final and ends_source and not is_punctuation(k)
            for final, k in zip(is_final, lefts, strict=True)
        ],
        [
            not b and same_mark(a, source[-1]) and bool(after)
            for a, b in zip(lefts, rights, strict=True)
        ],
        [is_punctuation(word) for word in lefts],
        np.abs(np.linspace(0, 1, len(lefts)) - (start + end) / 2 / len(source)),
    ]
    return np.array(columns, np.float32).T


def reading_features(source: Encoded, word: int, reading: Encoded, gap: int) -> Array:
    """How like the source a translation is, with the stand-in for its `word` at `gap`."""
    a, b = (side.averaging @ side.states for side in (source, reading))  # [layers, words, width]
    cosines = _unit(a) @ _unit(b).mT
    whole = np.vecdot(*(_unit(side.states.mean(1)) for side in (source, reading)))
    matched, size = cosines.max(1).sum(1) + cosines.max(2).sum(1), np.sqrt(len(source.sizes))
    return np.concatenate([cosines[:, word, gap], matched, matched / size, whole, whole * size])


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def try_gaps(parts: Sequence[tuple[Part, list[Blank]]], encoder: Encoder) -> None:
    """Scores again each blank that has more than one likely gap."""
    vocabulary = encoder.backbone.source_vocabulary
    trials: dict[tuple[Words, Words, int, int], list[tuple[Blank, int]]] = {}
    for part, blanks in parts:
        if not all(
            all(map(vocabulary.ids, side)) and vocabulary.count(side) <= _MOST_TRIED_PIECES
            for side in part.words
        ):
            continue
        chosen = _assigned(blanks)
        for blank in blanks:
            best = np.argsort(-blank.scores, kind="stable")[:N_TRIED]
            likely = [int(k) for k in best if blank.scores[k] > blank.scores.max() - _HOPELESS]
            for gap in likely if len(likely) > 1 else ():
                reading, place = _reading(part, chosen | {blank: gap}, blank)
                key = part.words.source, reading, blank.words[0], place
                trials.setdefault(key, []).append((blank, gap))

    def run(batch: Sequence[tuple[Words, Words, int, int]]) -> list[Array]:
        sentences = list(dict.fromkeys(words for trial in batch for words in trial[:2]))
        read = dict(zip(sentences, encoder(sentences), strict=True))
        return [reading_features(read[a], i, read[b], j) for a, b, i, j in batch]

    sizes = {trial: vocabulary.count(trial[1]) for trial in trials}
    found = encoder.backbone.engine.in_batches(run, sizes)
    scores: dict[Blank, dict[int, float]] = {}
    for trial, uses in trials.items():
        for blank, gap in uses:
            features = np.concatenate([blank.features[gap], found[trial]])
            scores.setdefault(blank, {})[gap] = blank.holes[gap] + features @ _weights()["tried"]
    for blank, own in scores.items():
        blank.scores = blank.scores - blank.scores.max() - 2 * _HOPELESS
        blank.scores[list(own)] = np.array(list(own.values())) - max(own.values())


def _reading(part: Part, gaps: dict[Blank, int], tried: Blank) -> tuple[Words, int]:
    """The target with all its stand-ins, and the place of the first for `tried`."""
    words, place = list(part.words.target), 0
    for blank in sorted(gaps, key=lambda blank: (gaps[blank], blank.words)):
        start = gaps[blank] + len(words) - len(part.words.target)
        words[start:start] = part.words.source[slice(*blank.words)]
        place = start if blank is tried else place
    return tuple(words), place


def chosen_gaps(blanks: Sequence[Blank]) -> dict[Tag, Gap]:
    gaps = _assigned(blanks)
    return {
        tag: Gap(gap, float(softmax(_given_others(blank, gaps), 0)[gap]))
        for blank, gap in gaps.items()
        for tag in blank.tags
    }


def _assigned(blanks: Sequence[Blank]) -> dict[Blank, int]:
    """The best gaps for all of them together, by a beam search."""
    beam: list[tuple[float, dict[Blank, int]]] = [(0.0, {})]
    for blank in blanks:
        grown = []
        for total, gaps in beam:
            scores = _given_others(blank, gaps)
            best = np.argsort(-scores, kind="stable")[:N_TRIED]
            grown += [(total + scores[gap], gaps | {blank: int(gap)}) for gap in best]
        beam = sorted(grown, key=lambda option: -option[0])[: N_TRIED if len(blanks) < 30 else 1]
    return beam[0][1]


def _given_others(blank: Blank, gaps: dict[Blank, int]) -> Array:
    scores = blank.scores.copy()
    for other, gap in gaps.items():
        if other is not blank:
            scores[gap] -= _SHARED
            scores[slice(gap) if other.words < blank.words else slice(gap + 1, None)] -= _CROSSED
    return scores
