"""Examples of what gold sets lack and users bring: passages, omissions, mistakes, word orders.

A head that has seen only faithful single sentences links any two words that stand in the same
place, whatever they mean, and loses its way in a paragraph. One that has seen only European word
orders takes a distant one for a bad translation.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import chain

from shiftalign.formats.aligned import Labelled
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Cell, transpose
from shiftalign.text.words import Pair, is_punctuation
from shiftalign.training.link_head.examples import MAX_WORDS
from shiftalign.training.link_head.wrong_words import wrong_words

_SHORT_WORDS = 14
_NO_LINKS = Gold(frozenset(), frozenset())


def corrupted(labelled: Sequence[Labelled], n: int, rng: random.Random) -> list[Labelled]:
    """About `n` examples. Their labels follow from the gold that they are made of."""
    usable = [item for item in labelled if all(item[0]) and max(map(len, item[0])) <= MAX_WORDS / 2]
    made = [own.unlinked() for own in wrong_words(usable, n // 4, rng)]
    made += (
        flipped(own.unlinked()) for own in wrong_words(list(map(flipped, usable)), n // 4, rng)
    )
    for _ in range(n // 6):
        a, b, c = rng.sample(usable, 3)
        extra = rng.choice([Pair(b[0].source, ()), Pair((), b[0].target)])
        made.append(_joined(rng.sample([a, (extra, _NO_LINKS)], 2)))
        made.append(unrelated(b[0], c[0]))
    for _ in range(n // 12):
        start = rng.randrange(len(usable))
        made.append(_joined(usable[start : start + rng.randint(2, 6)]))
    return made


def repetitive(labelled: Sequence[Labelled], n: int, rng: random.Random) -> list[Labelled]:
    """Passages in which a few short sentences recur, so that only their order can pair them."""
    short = [item for item in labelled if all(item[0]) and max(map(len, item[0])) <= _SHORT_WORDS]
    made = []
    for _ in range(n if short else 0):
        start = rng.randrange(len(short))
        made.append(_joined(rng.choices(short[start : start + rng.randint(2, 12)], k=MAX_WORDS)))
    return made


def phrases(labelled: Sequence[Labelled], rng: random.Random) -> Iterator[Labelled]:
    """A few words of each pair, if no link leaves them. Labels and titles are as short."""
    for (source, target), gold in labelled:
        start = rng.randrange(len(source))
        rows = range(start, min(start + rng.randint(3, 6), len(source)))
        if linked := [j for i, j in gold.sure if i in rows]:
            columns = range(min(linked), max(linked) + 1)
            if all(i in rows for i, j in gold.sure if j in columns):
                pair = Pair(source[rows.start : rows.stop], target[columns.start : columns.stop])
                yield pair, gold.within(rows, columns)


def reordered(labelled: Sequence[Labelled], n: int, rng: random.Random) -> list[Labelled]:
    """One side's phrases in reverse order, much as Japanese or Turkish stand to English."""
    usable = [item for item in labelled if all(item[0])]
    drawn = (rng.choice(usable) for _ in range(n))
    return [_reversed_phrases(rng.choice([item, flipped(item)]), rng) for item in drawn]


def _reversed_phrases(item: Labelled, rng: random.Random) -> Labelled:
    (source, target), gold = item
    end = len(target) - 1 if is_punctuation(target[-1]) else len(target)
    order: list[int] = []
    for clause in _runs(range(end), (6, 30), rng):
        order += chain(*reversed(_runs(clause, (1, 3), rng)))
    places = {j: place for place, j in enumerate([*order, *range(end, len(target))])}
    moved = (frozenset((i, places[j]) for i, j in cells if j in places) for cells in gold)
    return Pair(source, tuple(target[j] for j in places)), Gold(*moved)


def _runs(words: range, sizes: tuple[int, int], rng: random.Random) -> list[range]:
    runs = []
    while words:
        size = rng.randint(*sizes)
        runs.append(words[:size])
        words = words[size:]
    return runs


def flipped(item: Labelled) -> Labelled:
    (source, target), gold = item
    return Pair(target, source), Gold(*map(transpose, gold))


def unrelated(first: Pair, second: Pair) -> Labelled:
    """Only closing marks are linked. Without them there is no sure link, and it is left out."""
    source, target = first.source, second.target
    marked = is_punctuation(source[-1]) and is_punctuation(target[-1])
    cells = frozenset([(len(source) - 1, len(target) - 1)] if marked else [])
    return Pair(source, target), Gold(cells, cells)


def _joined(parts: Sequence[Labelled]) -> Labelled:
    source: list[str] = []
    target: list[str] = []
    links: tuple[set[Cell], set[Cell]] = set(), set()
    for pair, gold in parts:
        if max(len(source) + len(pair.source), len(target) + len(pair.target)) > MAX_WORDS:
            break
        for joined, cells in zip(links, gold, strict=True):
            joined.update((i + len(source), j + len(target)) for i, j in cells)
        source += pair.source
        target += pair.target
    return Pair(tuple(source), tuple(target)), Gold(*map(frozenset, links))
