"""Describe each gap of a translation to the scorer, as the place of a code that encloses nothing.

Such a code is a placeholder, which stands for a word, or it marks a point, as a line break does.
The left and right words are those beside a target gap. The previous and next words are those beside
the code in the source.
"""

from collections.abc import Collection
from itertools import pairwise, product

import numpy as np

from shiftalign.placing.runs import Range
from shiftalign.placing.scorer import Features, with_prefix
from shiftalign.placing.word_table import PADDING, WordTable
from shiftalign.runtime.ops import Array

# These numbers are a judgement.
_MIN_ANCHOR_LINK = 0.4
_MAX_DISTANCE = 4  # Greater distances in words are capped.
_MAX_STAND_INS = 4

_TARGET_NEIGHBOURS = {
    "second left word": -2,
    "left word": -1,
    "right word": 0,
    "second right word": 1,
}
"""How far each word lies from the word that has a gap's number."""


def gap_features(
    source: WordTable,
    target: WordTable,
    links: Array,
    code_words: Range,
    stand_ins: Collection[int] = (),
) -> Features:
    """Describe every target gap as the place of one code.

    Args:
        source: The source's words.
        target: The translation's words.
        links: Link probabilities, with shape [source words, target words].
        code_words: The stand-ins of the placeholders to place, or an empty run for a point.
        stand_ins: All the source words that stand for placeholders which the target lacks.
    """
    (start, end), gaps = code_words, np.arange(len(target.words) + 1)
    padded_links = np.pad(links.clip(max=1), PADDING)
    own_links = padded_links[start + PADDING : end + PADDING].max(0, initial=0)
    padded_links[[word + PADDING for word in stand_ins]] = 0
    source_position = (start + end) / 2 / max(len(source.words), 1)
    features: Features = {
        "is a placeholder": start < end,
        "is a number": start < end and source.words[start].isdigit(),
        "is several placeholders": end - start > 1,
        "placeholders in the source": min(len(stand_ins), _MAX_STAND_INS),
        "follows another placeholder": any(word < start for word in stand_ins),
        "precedes another placeholder": any(word >= end for word in stand_ins),
        "log of the gaps": np.log(min(len(gaps), 40)),
        "distance from the source's position": np.abs(
            np.linspace(0, 1, len(gaps)) - source_position
        ),
        "previous word touches the code": not source.spaces[start],
        "next word touches the code": not source.spaces[end],
        "source starts in upper case": source.word_at(0)[:1].isupper(),
        "target starts in lower case": target.word_at(0)[:1].islower(),
        "source has the same two words": _is_in_source(source, target),
        "link of the stand-in to the left word": own_links[gaps + PADDING - 1],
        "link of the stand-in to the right word": own_links[gaps + PADDING],
        **target.gap_features(gaps),
        **target.event_features("missing word", gaps),
        **target.event_features("missing number", gaps),
        **target.event_features("span start", gaps),
        **target.event_features("span end", gaps),
        **with_prefix("source", source.event_features("missing word", start)),
        **with_prefix("source", source.event_features("missing number", end)),
    }
    features |= _order_features(padded_links, code_words)
    return features | _neighbour_features(source, target, padded_links, code_words, stand_ins)


def _order_features(padded_links: Array, code_words: Range) -> Features:
    """Say how well each gap keeps the source's words before the code apart from those after it."""
    links, (start, end) = padded_links[PADDING:-PADDING, PADDING:-PADDING], code_words
    gaps = np.arange(links.shape[1] + 1)
    # A line from the code to a gap crosses these links. Those of the nearest words count most.
    earlier = (links[:start] / np.sqrt(np.arange(start)[::-1] + 0.5)[:, None]).sum(0)
    later = (links[end:] / np.sqrt(np.arange(len(links) - end) + 0.5)[:, None]).sum(0)
    crossing = (np.cumsum([0, *later]) + earlier.sum() - np.cumsum([0, *earlier])).clip(0)
    features: Features = {
        "log of crossing links": np.log1p(crossing),
        "log of crossing links above the fewest": np.log1p(crossing - crossing.min()),
        "both words link to one source word": np.minimum(
            padded_links[:, gaps + PADDING - 1], padded_links[:, gaps + PADDING]
        ).max(0),
    }
    for name, rows in ("previous", links[:start][::-1]), ("next", links[end:]):
        anchors = (np.flatnonzero(row > _MIN_ANCHOR_LINK) for row in rows)
        partners = next((anchor for anchor in anchors if len(anchor)), None)
        before = after = np.zeros(len(gaps))
        if partners is not None:
            before, after = partners[0] + 1 - gaps, gaps - partners[-1]
        features |= with_prefix(
            f"{name} linked word",
            {
                "words to its translation on the right": before.clip(0, _MAX_DISTANCE),
                "words to its translation on the left": after.clip(0, _MAX_DISTANCE),
                "its translation starts here": before == 1,
                "its translation ends here": after == 1,
            },
        )
    return features


def _neighbour_features(
    source: WordTable,
    target: WordTable,
    padded_links: Array,
    code_words: Range,
    stand_ins: Collection[int],
) -> Features:
    """Describe the words around the code and around each gap, and compare the two."""
    (start, end), gaps = code_words, np.arange(len(target.words) + 1)
    source_neighbours = {
        "second previous word": start - 2,
        "previous word": start - 1,
        "next word": end,
        "second next word": end + 1,
    }
    features: Features = {}
    for name, word in source_neighbours.items():
        in_source = source.word_features(word) | {
            "best link": padded_links[word + PADDING].max(),
            "is a placeholder": word in stand_ins,
        }
        features |= with_prefix(name, in_source)
    to_earlier = padded_links[: start + PADDING].max(0)
    to_later = padded_links[end + PADDING :].max(0)
    for name, step in _TARGET_NEIGHBOURS.items():
        in_target = target.word_features(gaps + step) | {
            "link to an earlier word": to_earlier[gaps + step + PADDING],
            "link to a later word": to_later[gaps + step + PADDING],
        }
        features |= with_prefix(name, in_target)
    for (source_name, word), (name, step) in product(
        source_neighbours.items(), _TARGET_NEIGHBOURS.items()
    ):
        links = padded_links[word + PADDING, gaps + step + PADDING]
        features[f"link of the {source_name} to the {name}"] = np.sqrt(links)
    for (source_name, word), (name, step) in zip(
        source_neighbours.items(), _TARGET_NEIGHBOURS.items(), strict=True
    ):
        is_same = target.is_same_word(gaps + step, source.word_at(word))
        features[f"{name} is the {source_name}"] = is_same
    return features


def _is_in_source(source: WordTable, target: WordTable) -> Array:
    """Return whether the two words at each target gap are neighbours in the source too."""
    source_pairs = set(pairwise(["", *source.casefolded, ""]))
    return np.array([words in source_pairs for words in pairwise(["", *target.casefolded, ""])])
