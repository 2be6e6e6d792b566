"""Extract bilingual terms from a corpus's links, and rank real terms above chance phrases.

The score of a pair of phrases is the product of these things:

- how often it occurs outside any longer candidate, as in the C-value of Frantzi et al. (2000);
- how consistently each phrase is translated by the other, which is their Dice coefficient;
- how seldom its words occur apart;
- how rare its words are in everyday language;
- how often it ends a clause, as a noun does and an adjective does not;
- a penalty for each function word inside it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from shiftalign.terminology.counting import Candidate, CorpusCounts, TextPair
from shiftalign.terminology.forms import WordForms, split_term, word_forms
from shiftalign.terminology.sides import AlignedSide
from shiftalign.terminology.vocabulary import learn_vocabularies

MAX_PAIRS_TO_IDENTIFY = 200
"""The languages of a corpus are identified from this many of its first pairs."""

# These weights are judgements, not fitted. benchmarks/terms.py measures the ranking they give.
_FUNCTION_WORD_WEIGHT = 0.4  # It scales a score once for each function word in the term.
_SINGLE_WORD_COHESION = 0.5  # It stands in for cohesion where both sides are one word.
_NESTED_DISCOUNT = 0.9  # This share of an occurrence inside a longer candidate does not count.
_CHANCE_DISCOUNT = 0.9  # It is taken off a count, since any phrase may occur once.
_RARE_ZIPF = 4.0  # A word that is not listed as common is taken to be this common.
_EVERYDAY_ZIPF = 5.0
_MIN_KEYNESS = 1.5  # An everyday word is a term if it is 10 ** 1.5 times as common in the corpus.
_COMMON_EDGE_ZIPF = 5.65
_MIN_SET_PHRASE_COUNT = 5  # So common a phrase may start with a stop word, as 'open source' does.
_COMMON_EDGE_WEIGHT = 0.6
_RIVAL_WEIGHT = 0.5  # It scales the score of a term's second and later translations.
_NOUN_SHARE_AT_END = 0.15  # A noun ends a clause in at least this share of its uses.
_NO_NOUN_WEIGHT = 0.3


class RankedTerm(NamedTuple):
    """A candidate that may be a term, with what a corpus shows about it."""

    key: TextPair
    candidate: Candidate
    score: float
    source_zipf: float
    """How common the source is in everyday language."""


class CorpusTerms:
    """The terms of a corpus, without everyday words.

    Args:
        pairs: The two sides of each pair. They are read three times, so they cannot be a stream.
        langs: The languages of the source and the target. One that is None is identified.
        max_words: The most words that a term may have on either side.
        min_count: Rarer terms are left out.

    Attributes:
        forms: The forms of the source's language and of the target's.
        vocabularies: What the corpus shows about the words of each side.
        counts: The counts of all candidates.
    """

    def __init__(
        self,
        pairs: Iterable[Sequence[AlignedSide]],
        langs: Sequence[str | None],
        max_words: int,
        min_count: int,
    ) -> None:
        self.forms = forms_of_corpus(pairs, langs)
        self.vocabularies = learn_vocabularies(pairs, self.forms)
        self.counts = CorpusCounts(pairs, self.vocabularies, max_words, min_count)

    def ranked(self, *, with_copies: bool = False) -> list[RankedTerm]:
        """Return the terms, the likeliest first. A copy is the same on both sides."""
        candidates = self.counts.candidates
        nested_counts: dict[TextPair, int] = {}
        for candidate in candidates.values():
            if candidate.count > 1 and candidate.weighted_count >= 1:
                for inner in candidate.nested_keys:
                    nested_counts[inner] = max(nested_counts.get(inner, 0), candidate.count)
        terms = []
        for key, candidate in candidates.items():
            if candidate.count < self.counts.min_count or candidate.weighted_count < 1:
                continue
            words = self._commonest_words(candidate)
            zipfs = self._zipfs(candidate)
            zipf = (sum(zipfs) + max(zipfs)) / 3  # The commoner side counts twice.
            if (with_copies or not self._is_copy(words)) and not self._is_everyday(key, zipf):
                score = self._score(key, nested_counts.get(key, 0)) * self._edge_weight(
                    words, candidate.count
                )
                terms.append(RankedTerm(key, candidate, score / (1 + zipf - _RARE_ZIPF), zipfs[0]))
        return _best_first(_with_lower_rivals(_best_first(terms)))

    def _is_copy(self, words: Sequence[Sequence[str]]) -> bool:
        """Return True if one side of a candidate has no content word that the other side lacks."""
        source, target = (
            {part for part in split_term(" ".join(side)) if not vocabulary.is_function_word(part)}
            or set(side)
            for side, vocabulary in zip(words, self.vocabularies, strict=True)
        )
        return source <= target or target <= source or "".join(words[0]) == "".join(words[1])

    def _edge_weight(self, words: Sequence[Sequence[str]], count: int) -> float:
        """Return a weight that is low if a candidate starts or ends with an unlikely word."""
        vocabulary = self.vocabularies[0]
        is_set_phrase = len(words[0]) > 1 and count >= _MIN_SET_PHRASE_COUNT
        has_stop_word = not is_set_phrase and any(
            vocabulary.is_stop_word(word) and vocabulary.stem(word) not in self._nouns
            for word in (words[0][0], words[0][-1])
        )
        is_verb = any(self.forms[side].is_participle(words[side][-1], ("ed",)) for side in (0, 1))
        n_common_edges = sum(
            forms.zipf(word) >= _COMMON_EDGE_ZIPF
            for forms, side in zip(self.forms, words, strict=True)
            if len(side) > 1
            for word in (side[0], side[-1])
        )
        return _COMMON_EDGE_WEIGHT**n_common_edges * _NO_NOUN_WEIGHT ** (has_stop_word + is_verb)

    @cached_property
    def _nouns(self) -> set[str]:
        """Return the keys of the source phrases that often end a clause."""
        return {
            key[0]
            for key, candidate in self.counts.candidates.items()
            if candidate.n_at_end >= _NOUN_SHARE_AT_END * candidate.count
        }

    def _commonest_words(self, candidate: Candidate) -> list[list[str]]:
        """Return the folded words of the commonest spelling of a candidate's two sides."""
        return [
            [forms.fold(word) for word in text.replace("-", " ").split()]
            for forms, text in zip(self.forms, candidate.commonest_spelling(), strict=True)
        ]

    def _zipfs(self, candidate: Candidate) -> tuple[float, float]:
        """Return how common a candidate's source and target are. A phrase counts as rare.

        A side whose language has no frequencies is taken to be as common as the other.
        """
        source_forms, target_forms = self.forms
        source = max(
            source_forms.zipf(source_forms.fold(form.source)) for form in candidate.spellings
        )
        target = max(
            target_forms.zipf(target_forms.fold(form.target)) for form in candidate.spellings
        )
        return (
            max(source if source_forms.has_frequencies else target, _RARE_ZIPF),
            max(target if target_forms.has_frequencies else source, _RARE_ZIPF),
        )

    def _is_everyday(self, key: TextPair, zipf: float) -> bool:
        """Return True for a common word that this corpus does not use far more than others do."""
        share = self.counts.phrase_counts[0][key[0]] / self.counts.n_words[0]
        return zipf >= _EVERYDAY_ZIPF and math.log10(share) + 9 - zipf < _MIN_KEYNESS

    def _score(self, key: TextPair, n_nested: int) -> float:
        """Score how likely a candidate is a term, given how often it is inside a longer one."""
        candidate, all_phrase_counts = self.counts.candidates[key], self.counts.phrase_counts
        phrase_counts = [
            max(counts[phrase], candidate.count)
            for counts, phrase in zip(all_phrase_counts, key, strict=True)
        ]
        standalone_count = candidate.count - _NESTED_DISCOUNT * min(n_nested, candidate.count)
        dice = 2 * candidate.weighted_count / (sum(phrase_counts) + 1)
        lengths = [len(stems) for stems in candidate.stems]
        if max(lengths) == 1:
            cohesion = _SINGLE_WORD_COHESION
        elif min(lengths) == 1:  # One language has a single word for the other's phrase.
            cohesion = math.sqrt(1 - _CHANCE_DISCOUNT / candidate.count)
        else:
            cohesion = max(map(_cohesion, phrase_counts, candidate.stems, all_phrase_counts))
        penalty = _FUNCTION_WORD_WEIGHT ** (candidate.n_function_words / candidate.count)
        evidence = max(standalone_count - _CHANCE_DISCOUNT, standalone_count / 10)
        return math.log1p(evidence) * dice * cohesion * penalty * _nounness(candidate)


def forms_of_corpus(
    pairs: Iterable[Sequence[AlignedSide]], langs: Sequence[str | None]
) -> list[WordForms]:
    """Return the forms of both sides' languages, which the first pairs show if `langs` does not."""
    sample = list(islice(pairs, MAX_PAIRS_TO_IDENTIFY))
    return [word_forms(langs[side], (pair[side].text() for pair in sample)) for side in (0, 1)]


def _best_first(terms: Iterable[RankedTerm]) -> list[RankedTerm]:
    """Sort terms from the highest score down."""
    return sorted(terms, key=lambda term: (-term.score, term.key))


def _with_lower_rivals(terms: Iterable[RankedTerm]) -> Iterator[RankedTerm]:
    """Lower the score of each term whose source or target a term before it already has."""
    sources, targets = set(), set()
    for term in terms:
        is_rival = term.key[0] in sources or term.key[1] in targets
        yield term._replace(score=term.score * _RIVAL_WEIGHT) if is_rival else term
        sources.add(term.key[0])
        targets.add(term.key[1])


def _nounness(candidate: Candidate) -> float:
    """Return a weight that is low for a phrase that occurs often, but never ends a clause."""
    share_at_end = (candidate.n_at_end + _NOUN_SHARE_AT_END) / (candidate.count + 1)
    return max(_NO_NOUN_WEIGHT, min(1.0, share_at_end / _NOUN_SHARE_AT_END))


def _cohesion(phrase_count: int, stems: Sequence[str], counts: Counter[str]) -> float:
    """Return a value that nears 1 if the phrase's rarest word never occurs outside the phrase."""
    rarest_word_count = max(min(counts[stem] for stem in stems), phrase_count)
    return math.sqrt((phrase_count - _CHANCE_DISCOUNT) / rarest_word_count)
