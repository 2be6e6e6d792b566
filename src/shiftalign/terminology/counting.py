"""Count the term candidates of a corpus in bounded memory, with all forms of a term together."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shiftalign.formats.scratch import scratch
from shiftalign.terminology.candidates import Phrase, SentencePhrases, phrase_pairs
from shiftalign.terminology.sides import AlignedSide
from shiftalign.terminology.sketch import CountSketch
from shiftalign.terminology.vocabulary import SideVocabulary

MAX_CANDIDATES = 150_000
"""About the most candidates in memory at once, a judgement. Past it the rarest are left out."""

# All of these are judgements.
_UNLINKED_END_WEIGHT = 0.6  # It scales an occurrence once for each end word that has no link.
_MAX_SPELLINGS = 24
_MAX_FURTHER_SPELLINGS = 400_000  # Of all candidates together, not counting the first of each.
_MAX_OVERFLOW = 1.2  # So many times `MAX_CANDIDATES` are counted if the sketch lets too many pass.
_BEST_EXAMPLE_CHARACTERS = 60

TextPair = tuple[str, str]
"""A text or a key for the source, and one for the target."""


class Spelling(NamedTuple):
    """A way in which a corpus writes a term and its translation."""

    source: str
    target: str
    is_at_start: bool
    """True if either side starts its sentence."""


class _PhrasePair(NamedTuple):
    """A source phrase and a target phrase that translate each other in one pair."""

    key: TextPair
    spelling: Spelling
    phrases: tuple[Phrase, Phrase]
    stems: tuple[tuple[str, ...], tuple[str, ...]]
    n_function_words: int
    n_unlinked_ends: int
    is_at_end: bool


@dataclass(slots=True)
class Candidate:
    """The statistics of a source phrase with a target phrase, in all their forms."""

    stems: tuple[tuple[str, ...], tuple[str, ...]]
    """The stems of the content words of the source phrase and of the target phrase."""
    example: TextPair
    """The pair with the term whose length is best for a reader."""
    nested_keys: Collection[TextPair]
    """The keys of the shorter candidates inside this one."""
    count: int = 0
    weighted_count: float = 0.0
    """The count, in which an occurrence with an unlinked end word counts as less than one."""
    n_function_words: int = 0
    """The function words inside all its occurrences, on whichever side has fewer."""
    n_at_end: int = 0
    """How often the source phrase ends a sentence or stands before punctuation, as nouns do."""
    spellings: dict[Spelling, int] = field(default_factory=dict)
    """How often each of its first few spellings occurs."""

    def commonest_spelling(self) -> TextPair:
        """Return the source text and the target text that occur together most often."""
        return max(self.spellings, key=self.spellings.__getitem__)[:2]


class CorpusCounts:
    """The candidates of a corpus, and how often their phrases occur.

    Attributes:
        candidates: The candidates by their keys, which ignore inflection and function words.
        phrase_counts: For each side, how often the phrases and words of the candidates occur.
        translated_counts: For each side, how often those phrases occur as part of any candidate.
        n_words: The number of source words and of target words in the corpus.
        min_count: Rarer candidates were left out. It is higher than was asked if too many were not.
    """

    def __init__(
        self,
        pairs: Iterable[Sequence[AlignedSide]],
        vocabularies: Sequence[SideVocabulary],
        max_words: int,
        min_count: int,
    ) -> None:
        self.candidates: dict[TextPair, Candidate] = {}
        self.phrase_counts: list[Counter[str]] = [Counter(), Counter()]
        self.translated_counts: list[Counter[str]] = [Counter(), Counter()]
        self.n_words = [0, 0]
        self._n_further_spellings = 0
        sketch = CountSketch()
        with scratch() as sentences, scratch() as keys:
            for sides in pairs:
                source, target = phrases = [
                    SentencePhrases(side, vocabulary, max_words)
                    for side, vocabulary in zip(sides, vocabularies, strict=True)
                ]
                occurrences = list(_occurrences(source, target))
                for occurrence in occurrences:
                    sketch.add("\t".join(occurrence.key))
                sentences.add(((sides[0].text(), sides[1].text()), occurrences))
                links = [(pair.key, pair.n_unlinked_ends) for pair in occurrences]
                keys.add(([list(side.keys.values()) for side in phrases], links))
                self.n_words = [
                    n + len(side.words) for n, side in zip(self.n_words, sides, strict=True)
                ]
            self.min_count = max(min_count, sketch.lowest_count_within(MAX_CANDIDATES))
            for texts, occurrences in sentences:
                self._count_candidates(texts, occurrences, sketch)
            self._count_phrases(keys, sketch)

    def _count_candidates(
        self, texts: TextPair, occurrences: Sequence[_PhrasePair], sketch: CountSketch
    ) -> None:
        """Count those candidates of one pair that the sketch finds common enough."""
        for occurrence in occurrences:
            if not (candidate := self.candidates.get(occurrence.key)):
                is_full = len(self.candidates) >= _MAX_OVERFLOW * MAX_CANDIDATES
                if is_full or not sketch.may_reach("\t".join(occurrence.key), self.min_count):
                    continue
                nested = tuple(inner.key for inner in occurrences if _is_nested(inner, occurrence))
                candidate = Candidate(occurrence.stems, texts, nested)
                self.candidates[occurrence.key] = candidate
            candidate.count += 1
            candidate.weighted_count += _UNLINKED_END_WEIGHT**occurrence.n_unlinked_ends
            candidate.n_function_words += occurrence.n_function_words
            candidate.n_at_end += occurrence.is_at_end
            candidate.example = min(candidate.example, texts, key=_example_badness)
            self._count_spelling(candidate.spellings, occurrence.spelling)

    def _count_spelling(self, spellings: dict[Spelling, int], spelling: Spelling) -> None:
        """Count one of a candidate's spellings, unless it is new and there is no room for it."""
        if spellings and spelling not in spellings:
            is_full = self._n_further_spellings >= _MAX_FURTHER_SPELLINGS
            if is_full or len(spellings) >= _MAX_SPELLINGS:
                return
            self._n_further_spellings += 1
        spellings[spelling] = spellings.get(spelling, 0) + 1

    def _count_phrases(
        self,
        keys: Iterable[tuple[list[list[str]], list[tuple[TextPair, int]]]],
        sketch: CountSketch,
    ) -> None:
        """Count the candidates' phrases, given each pair's phrases and its candidates' keys."""
        wanted: list[set[str]] = [set(), set()]
        for key, candidate in self.candidates.items():
            for side in 0, 1:
                wanted[side].update([key[side], *candidate.stems[side]])
        for phrase_keys, links in keys:
            # A candidate with an unlinked end word counts only if it occurs more than once.
            counted = [
                key
                for key, n_unlinked_ends in links
                if not n_unlinked_ends or sketch.may_reach("\t".join(key), 2)
            ]
            for side in 0, 1:
                is_wanted = wanted[side].__contains__
                self.phrase_counts[side].update(filter(is_wanted, phrase_keys[side]))
                self.translated_counts[side].update(
                    filter(is_wanted, (key[side] for key in counted))
                )


def _occurrences(source: SentencePhrases, target: SentencePhrases) -> Iterator[_PhrasePair]:
    """Yield each candidate of one aligned pair."""
    for phrase, translation, n_unlinked_ends in phrase_pairs(source, target):
        is_at_start = source.starts_sentence(phrase) or target.starts_sentence(translation)
        yield _PhrasePair(
            (source.keys[phrase], target.keys[translation]),
            Spelling(source.text(phrase), target.text(translation), is_at_start),
            (phrase, translation),
            (source.content_stems(phrase), target.content_stems(translation)),
            min(source.n_function_words(phrase), target.n_function_words(translation))
            + source.n_particles(phrase)
            + target.n_particles(translation),
            n_unlinked_ends,
            source.ends_clause(phrase),
        )


def _is_nested(inner: _PhrasePair, outer: _PhrasePair) -> bool:
    """Return True if one pair of phrases lies inside a different pair, on both sides."""
    return inner.key != outer.key and all(
        long.start <= short.start and short.end <= long.end
        for short, long in zip(inner.phrases, outer.phrases, strict=True)
    )


def _example_badness(texts: TextPair) -> int:
    """Return how far a pair is from the length at which it shows a term best."""
    return abs(len(texts[0]) - _BEST_EXAMPLE_CHARACTERS)
