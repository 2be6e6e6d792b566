"""The training gold, drawn so that large sets do not set all conventions."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, islice
from pathlib import Path

from shiftalign.formats.aligned import Labelled, read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.links.aer import Gold
from shiftalign.training.link_head.augmentation import corrupted, reordered

MODEL_LABELLED = Path(__file__).parent / "model_labelled"
"""Chinese pairs that a language model wrote and linked, for want of gold that may be trained on.

A word is linked only to its counterpart. So articles have no link, since Chinese has neither
articles nor endings that stand for them.
"""

_WITHOUT_POSSIBLE_LINKS = ("en-cs", "en-es", "en-pt", "en-sv")
_OFTEN_SUFFIXES = ("the", "a", "an", "of")
_REACH = 3  # The most words by which one of those comes before its noun.
_CORRUPTED, _REORDERED = 0.15, 0.25  # For each real pair.


def read_sets(folder: Path) -> dict[str, list[Labelled]]:
    """Every NAME.txt, with its NAME.gold."""
    sets = {}
    for path in sorted(folder.glob("*.txt")):
        real = read_gold(Bitext(str(path)), LinkFile(str(path.with_suffix(".gold"))))
        if path.stem in _WITHOUT_POSSIBLE_LINKS:
            real = list(map(with_possible_links, real))
        sets[path.stem] = real
    return sets


def with_possible_links(item: Labelled) -> Labelled:
    """An unlinked English article or "of" may go with a neighbour's partner.

    Most gold links them so. A set that has no possible links would teach that this is wrong.
    Freeing every unlinked word in this way links too many auxiliaries.
    """
    pair, gold = item
    linked = {i for i, _ in gold.sure}
    added = {
        (near, j)
        for i, j in gold.sure
        for near in range(max(i - _REACH, 0), min(i + 2, len(pair.source)))
        if near not in linked and pair.source[near].lower() in _OFTEN_SUFFIXES
    }
    return pair, Gold(gold.sure, gold.possible | added)


def rounds(sets: Mapping[str, Sequence[Labelled]], rng: random.Random) -> Iterator[list[Labelled]]:
    """Without end. Each draws on a set by the root of its size, and makes new examples from it."""
    sources = {name: _endless(real, rng) for name, real in sets.items()}
    while True:
        drawn: list[Labelled] = []
        for name, real in sets.items():
            n = round(13 * len(real) ** 0.5)
            drawn += islice(sources[name], n)
            drawn += corrupted(real, round(_CORRUPTED * n), rng)
            drawn += reordered(real, round(_REORDERED * n), rng)
        yield drawn


def _endless(real: Sequence[Labelled], rng: random.Random) -> Iterator[Labelled]:
    return chain.from_iterable(rng.sample(real, len(real)) for _ in count())
