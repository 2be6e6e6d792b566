"""Training examples in which one word is mistranslated."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shiftalign.formats.aligned import Labelled
from shiftalign.links.aer import Gold
from shiftalign.text.words import Pair, is_punctuation
from shiftalign.training.link_head.examples import Labels

_N_FUNCTION_WORDS = 40  # The most frequent words are taken for these, and left alone.
# A right word that the encoder does not know looks like a wrong one. A model that learned to
# give those no link at all would drop right links from short sentences.
_WEAK_LINK = 0.7
_OF_A_KIND = (
    "red blue green yellow black white brown grey",
    "two three four five six seven eight nine ten twelve twenty",
    "hundred thousand million billion",
    "first second third fourth last",
    "monday tuesday wednesday thursday friday saturday sunday",
    "january february april june july september october november december",
    "hour day week month year",
    "hours days weeks months years",
    "spring summer autumn winter",
    "yesterday today tomorrow",
    "north south east west",
    "left right top bottom",
    "father mother brother sister son daughter",
    "man woman boy girl",
    "dog horse mouse wolf duck fish",
    "big small long short high low",
    "new old young",
    "good bad warm cold",
    "open close",
    "before after",
)


class WrongWord(NamedTuple):
    """A pair whose target word at `place` was replaced, and the gold that it had before."""

    pair: Pair
    gold: Gold
    place: int

    @classmethod
    def of(cls, item: Labelled, place: int, word: str) -> "WrongWord":
        (source, target), gold = item
        return cls(Pair(source, (*target[:place], word, *target[place + 1 :])), gold, place)

    def unlinked(self) -> Labelled:
        kept = (frozenset(cell for cell in cells if cell[1] != self.place) for cells in self.gold)
        return self.pair, Gold(*kept)

    def weakly_linked(self) -> Labels:
        labels = Labels.of_gold(self.pair, self.gold)
        wanted = labels.wanted.astype(np.float16)
        wanted[:, self.place] *= _WEAK_LINK
        return labels._replace(wanted=wanted)


def wrong_words(labelled: Sequence[Labelled], n: int, rng: random.Random) -> Iterator[WrongWord]:
    """Replace a target word by one that was seen after the same word, and so fits the grammar."""
    counts = Counter(word for (_, target), _ in labelled for word in target)
    frequent = {word for word, _ in counts.most_common(_N_FUNCTION_WORDS)}
    followers = defaultdict(list)
    for (_, target), _ in labelled:
        for previous, word in pairwise(target):
            if word not in frequent and not is_punctuation(word):
                followers[previous].append(word)
    for item in rng.sample(labelled, min(n, len(labelled))):
        (_, target), gold = item
        choices = []
        for j in sorted({j for _, j in gold.sure if j > 0}):
            fitting = followers[target[j - 1]]
            others = [word for word in fitting if word[:3] != target[j][:3]]
            if target[j] in fitting and others:
                choices.append((j, others))
        if choices:
            j, others = rng.choice(choices)
            yield WrongWord.of(item, j, rng.choice(others))


def stray_words(labelled: Sequence[Labelled], n: int, rng: random.Random) -> Iterator[WrongWord]:
    """Replace a target word by any word of any language.

    That is how an encoder sees a word that it takes for another language's, as it may take
    French "pain" for English.
    """
    words = [word for (_, target), _ in labelled for word in target if word.isalpha()]
    for item in rng.sample(labelled, min(n, len(labelled))):
        (_, target), gold = item
        if places := sorted({j for _, j in gold.sure if target[j].isalpha()}):
            yield WrongWord.of(item, rng.choice(places), rng.choice(words))


def near_misses(labelled: Iterable[Labelled], rng: random.Random) -> Iterator[WrongWord]:
    """One for each pair that allows it: an English target word gives way to another of its kind."""
    kinds = {word: kind.split() for kind in _OF_A_KIND for word in kind.split()}
    for item in labelled:
        (_, target), gold = item
        if places := sorted({j for _, j in gold.sure if target[j] in kinds}):
            j = rng.choice(places)
            others = [word for word in kinds[target[j]] if word != target[j]]
            yield WrongWord.of(item, j, rng.choice(others))
