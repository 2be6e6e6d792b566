"""A bilingual dictionary, counted from links."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.jobs.terms.sides import sides_of
from shiftalign.links.alignment import Alignment
from shiftalign.text.protected import plain_form, protected
from shiftalign.text.terms import is_term
from shiftalign.text.words import is_punctuation

_MAX_PHRASE_WORDS = 4


class LexiconEntry(NamedTuple):
    """A word or phrase, one of its translations, and how often the two were linked."""

    source: str
    target: str
    count: int  # type: ignore[assignment]
    p_target_given_source: float
    p_source_given_target: float


def lexicon(
    alignments: Iterable[Alignment], *, min_count: int = 1, phrases: bool = False
) -> list[LexiconEntry]:
    """Count which words are linked, whatever their letter case. The commonest come first.

    Args:
        alignments: Read once, so they may be a stream.
        min_count: Rarer entries are left out, but still count towards the probabilities.
        phrases: Count adjacent words that are linked as a group as one entry.
    """
    alignments = [alignments] if isinstance(alignments, Alignment) else alignments
    if isinstance(min_count, float) and math.isnan(min_count):
        raise ShiftalignError("min_count is a number, not nan")
    spelled: Counter[tuple[str, str]] = Counter()
    for alignment in alignments:
        spelled.update(_groups(alignment) if phrases else _words(alignment))
    counts: Counter[tuple[str, str]] = Counter()
    sources: dict[str, Counter[str]] = {}
    targets: dict[str, Counter[str]] = {}
    for written, n in spelled.items():
        both = plain_form(written[0]), plain_form(written[1])
        if is_term(*both) and not any(is_punctuation(text) or protected(text) for text in both):
            source, target = (unicodedata.normalize("NFC", text).lower() for text in both)
            counts[source, target] += n
            sources.setdefault(source, Counter())[both[0]] += n
            targets.setdefault(target, Counter())[both[1]] += n
    return [
        LexiconEntry(
            _usual(sources[source]),
            _usual(targets[target]),
            n,
            n / sources[source].total(),
            n / targets[target].total(),
        )
        for (source, target), n in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        if n >= min_count
    ]


def _usual(spellings: Counter[str]) -> str:
    """A tie goes to lower case, since any word may start a sentence."""
    return max(spellings, key=lambda text: (spellings[text], text))


def _words(alignment: Alignment) -> Iterator[tuple[str, str]]:
    return ((alignment.source[i], alignment.target[j]) for i, j, _ in alignment.links)


def _groups(alignment: Alignment) -> Iterator[tuple[str, str]]:
    """Words that are joined by links. A group with a gap, or a long one, is counted by words."""
    source, target = sides_of(alignment)
    by_source, by_target = source.partners, target.partners
    left = {i for i, partners in enumerate(by_source) if partners}
    while left:
        rows: set[int] = set()
        grown = {left.pop()}
        while grown != rows:
            rows = grown
            columns = {j for i in rows for j in by_source[i]}
            grown = {i for j in columns for i in by_target[j]}
        left -= rows
        if all(max(k) - min(k) + 1 == len(k) <= _MAX_PHRASE_WORDS for k in (rows, columns)):
            yield source.text(min(rows), max(rows) + 1), target.text(min(columns), max(columns) + 1)
        else:
            yield from (
                (alignment.source[i], alignment.target[j]) for i in rows for j in by_source[i]
            )
