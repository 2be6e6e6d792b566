"""Terms from a corpus's links, ranked so that real ones come before chance phrases.

A pair of phrases scores the product of four things: how often it stands outside any longer one (as
in the C-value of Frantzi et al. 2000), how faithfully each is translated by the other (Dice), how
closely its words hold together, and its shape.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.scratch import scratch
from shiftalign.jobs.lexicon import LexiconEntry
from shiftalign.jobs.terms.candidates import Phrase, Phrases, Role, translations
from shiftalign.jobs.terms.function_words import FunctionWords
from shiftalign.jobs.terms.sides import Side, folded, sides_of
from shiftalign.links.alignment import Alignment
from shiftalign.text.terms import is_term
from shiftalign.text.values import each_checked, whole_number

log = logger_for(__name__)

MAX_TERM_WORDS = 8
MAX_CANDIDATES = 1_000_000
"""Held at once. Past that the rarest are forgotten."""

_LOOSE_END, _FUNCTION_WORD, _ONE_WORD = 0.6, 0.5, 0.35  # What each does to a score.
_NESTED = 0.9
_CHANCE = 0.7  # Taken off a count, since any phrase may be seen once.

Key = tuple[str, str]


@dataclass(slots=True)
class _Candidate:
    """A source phrase with a target phrase, whatever their letter case."""

    words: tuple[Sequence[str], Sequence[str]]
    """Each side's content words."""
    n_function_words: int
    """On the side that has fewer."""
    count: int = 0
    firmness: float = 0.0
    """The count, less for each time that an end was linked to nothing."""
    spellings: dict[Key, float] = field(default_factory=dict)
    parts: Collection[Key] = ()
    """The shorter candidates inside it."""


def extract_terms(
    alignments: Iterable[Alignment], *, max_words: int = 4, min_count: int = 1
) -> list[LexiconEntry]:
    """Words and phrases with their translations, the likeliest terms first.

    Args:
        alignments: Read once, so they may be a stream.
        max_words: The most words that a term has on either side.
        min_count: Rarer terms are left out.
    """
    max_words = whole_number("max_words", max_words, MAX_TERM_WORDS)
    min_count = whole_number("min_count", min_count)
    finder, tally = FunctionWords(), _Tally()
    with scratch() as kept:
        for sides in each_checked(checked_sides, as_many(alignments), "alignment"):
            finder.add(sides)
            kept.add(sides)
        function_words = finder.found()
        for sides in kept:
            tally.add(*map(Phrases, sides, function_words, [max_words] * 2))
    if tally.most_forgotten:
        log.warning(
            "the corpus has over %s phrases, so those seen up to %d times may be missing or "
            "counted too low",
            f"{MAX_CANDIDATES:,}",
            tally.most_forgotten,
        )
    return [entry for entry in tally.ranked() if entry.count >= min_count]


def as_many(alignments: Iterable[Alignment]) -> Iterable[Alignment]:
    return [alignments] if isinstance(alignments, Alignment) else alignments


def checked_sides(alignment: Alignment) -> tuple[Side, Side]:
    if not isinstance(alignment, Alignment):
        raise ShiftalignError(f"give the results of an Aligner, not {alignment!r:.60}")
    return sides_of(alignment)


class _Tally:
    def __init__(self) -> None:
        self._candidates: dict[Key, _Candidate] = {}
        self._phrases: list[Counter[str]] = [Counter(), Counter()]
        """For each side, how often each phrase stands in the text, translated or not."""
        self.most_forgotten = 0

    def add(self, source: Phrases, target: Phrases) -> None:
        texts = [{k: side.side.text(*k) for k in side.all} for side in (source, target)]
        for counts, own in zip(self._phrases, texts, strict=True):
            counts.update(map(folded, own.values()))
        found = {
            (first, second): ((folded(texts[0][first]), folded(texts[1][second])), n_loose)
            for first, second, n_loose in translations(source, target)
        }
        for (first, second), (key, n_loose) in found.items():
            if key not in self._candidates:
                self._candidates[key] = _new_candidate([(source, first), (target, second)])
                self._candidates[key].parts = {
                    part for spans, (part, _) in found.items() if _inside(spans, (first, second))
                }
            candidate, spelling = self._candidates[key], (texts[0][first], texts[1][second])
            candidate.count += 1
            candidate.firmness += _LOOSE_END**n_loose
            vote = 1.0 if first.start and second.start else 0.4  # Any word may open a sentence.
            candidate.spellings[spelling] = candidate.spellings.get(spelling, 0) + vote
        if max(len(self._candidates), *map(len, self._phrases)) > MAX_CANDIDATES:
            self._forget()

    def _forget(self) -> None:
        """The rarest, until there is room for as many again."""
        rarest = 0
        while 2 * max(len(self._candidates), *map(len, self._phrases)) > MAX_CANDIDATES:
            rarest += 1
            self._candidates = {k: v for k, v in self._candidates.items() if v.count > rarest}
            self._phrases = [
                Counter({phrase: n for phrase, n in counts.items() if n > rarest})
                for counts in self._phrases
            ]
        self.most_forgotten = max(self.most_forgotten, rarest)

    def ranked(self) -> Iterator[LexiconEntry]:
        nested: dict[Key, int] = {}
        totals: list[Counter[str]] = [Counter(), Counter()]
        kept = {key: found for key, found in self._candidates.items() if _is_shown(found)}
        for key, candidate in kept.items():
            for counts, phrase in zip(totals, key, strict=True):
                counts[phrase] += candidate.count
            for part in candidate.parts if candidate.count > 1 else ():
                nested[part] = max(nested.get(part, 0), candidate.count)
        scores = {key: self._score(key, nested.get(key, 0)) for key in kept}
        for key in sorted(kept, key=lambda key: (-scores[key], key)):
            count, spellings = kept[key].count, kept[key].spellings
            source, target = max(spellings, key=lambda both: (spellings[both], both))
            shares = count / totals[0][key[0]], count / totals[1][key[1]]
            if is_term(source, target):
                yield LexiconEntry(source, target, count, *shares)

    def _score(self, key: Key, n_nested: int) -> float:
        candidate = self._candidates[key]
        uses = [max(own[k], candidate.count) for own, k in zip(self._phrases, key, strict=True)]
        free = candidate.count - _NESTED * min(n_nested, candidate.count)
        dice = 2 * candidate.firmness / (sum(uses) + 1)
        lengths = [len(words) for words in candidate.words]
        if max(lengths) == 1:
            cohesion = _ONE_WORD
        elif min(lengths) == 1:  # One language has a single word for it.
            cohesion = math.sqrt(1 - _CHANCE / candidate.count)
        else:
            cohesion = max(map(_cohesion, uses, candidate.words, self._phrases))
        shape = _FUNCTION_WORD**candidate.n_function_words
        return math.log1p(free) * dice * cohesion * shape


def _new_candidate(spans: Sequence[tuple[Phrases, Phrase]]) -> _Candidate:
    source, target = (
        tuple(folded(side.side.words[k]) for k in side.content(span)) for side, span in spans
    )
    n_function_words = min(side.roles[slice(*span)].count(Role.FUNCTION) for side, span in spans)
    return _Candidate((source, target), n_function_words)


def _inside(inner: Sequence[Phrase], outer: Sequence[Phrase]) -> bool:
    return inner != outer and all(
        big.start <= small.start and small.end <= big.end
        for small, big in zip(inner, outer, strict=True)
    )


def _is_shown(candidate: _Candidate) -> bool:
    """A phrase with a loose end is a guess, until it has been seen again."""
    return candidate.firmness >= 1


def _cohesion(n_uses: int, words: Sequence[str], counts: Counter[str]) -> float:
    """Up to 1, if its rarest word stands nowhere else."""
    rarest = max(min(counts[word] for word in words), n_uses)
    return math.sqrt((n_uses - _CHANCE) / rarest)
