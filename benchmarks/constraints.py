"""Draw glossary terms from gold links, as Chen et al. (2020) and their follow-up's code do."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.text.terms import term_key
from shiftalign.text.words import Words, is_punctuation, split

N_STOP_WORDS = 100


class Labelled(NamedTuple):
    source: Words
    target: Words
    links: Set[tuple[int, int]]


def read(text: Path, *, swap: bool) -> list[Labelled]:
    gold = LinkFile(str(text.with_suffix(".gold")), swap=swap)
    labelled = []
    for row, record in zip(Bitext(str(text)), gold, strict=True):
        source, target = (row.target, row.source) if swap else (row.source, row.target)
        labelled.append(Labelled(split(source), split(target), record.links.possible))
    return labelled


def contains(text: str, phrase: str) -> bool:
    """As whole words, in any letter case."""
    text, phrase = (" ".join(term_key(k) for k in _atoms(x)) for x in (text, phrase))
    return f" {phrase} " in f" {text} "


def _atoms(text: str) -> list[str]:
    return "".join(char if char.isalnum() else f" {char} " for char in text).split()


def draw(
    pairs: Sequence[Labelled], seed: int, avoided: Sequence[str] | None = None
) -> list[dict[str, str]]:
    """Up to 3 terms a pair. A target that is already in the pair's `avoided` text is no term.

    A side's stop words are its 100 commonest words in these pairs.
    """
    rng, found = random.Random(seed), []
    counts = (Counter(word.lower() for pair in pairs for word in pair[side]) for side in (0, 1))
    stops = [{word for word, _ in side.most_common(N_STOP_WORDS)} for side in counts]
    for k, pair in enumerate(pairs):
        phrases = [p for p in _phrases(pair, stops) if not (avoided and contains(avoided[k], p[2]))]
        terms = {}
        for size in sorted((rng.randint(1, 3) for _ in range(rng.randint(1, 3))), reverse=True):
            fitting = [phrase for phrase in phrases if len(phrase[0]) <= size]
            if fitting:
                longest = max(len(phrase[0]) for phrase in fitting)
                span, source, target = rng.choice([p for p in fitting if len(p[0]) == longest])
                terms[source] = target
                phrases = [phrase for phrase in phrases if not set(phrase[0]) & set(span)]
        found.append(terms)
    return found


def _phrases(pair: Labelled, stops: Sequence[Set[str]]) -> Iterator[tuple[range, str, str]]:
    """Spans that are linked word for word to each other and to nothing else, and occur once."""
    lowered = [word.lower() for word in pair.source]
    for size in (1, 2, 3):
        grams = list(zip(*(lowered[k:] for k in range(size)), strict=False))
        for start, gram in enumerate(grams):
            span = range(start, start + size)
            linked = sorted({j for i, j in pair.links if i in span})
            if not linked or len(linked) != linked[-1] - linked[0] + 1 or len(linked) >= 2 * size:
                continue
            if {i for i, j in pair.links if j in linked} != set(span) or grams.count(gram) > 1:
                continue
            sides = pair.source[start : start + size], pair.target[linked[0] : linked[-1] + 1]
            source, target = map(" ".join, sides)
            if not (
                any(map(is_punctuation, sides[0] + sides[1]))
                or any(map(str.isdigit, source))
                or any({w.lower() for w in s} <= stop for s, stop in zip(sides, stops, strict=True))
            ):
                yield span, source, target
