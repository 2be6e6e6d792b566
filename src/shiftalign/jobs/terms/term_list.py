"""List a corpus's terms, each in its base form, with its other forms and an example."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from shiftalign.errors import logger_for
from shiftalign.formats.scratch import scratch
from shiftalign.jobs.terms.base_forms import BaseForms, ListedForm
from shiftalign.links.alignment import Alignment
from shiftalign.methods.settings import parse_langs
from shiftalign.terminology.counting import Spelling
from shiftalign.terminology.extraction import CorpusTerms, RankedTerm
from shiftalign.terminology.sides import sides_of_alignments
from shiftalign.text.arguments import whole_number
from shiftalign.text.terms import is_term, term_key

log = logger_for(__name__)

MAX_TERM_WORDS = 8
"""The most words that a user may allow in a term. It is a judgement."""

# Both are judgements.
_INFLECTED_WEIGHT = 0.3  # It scales the score of a term that occurs only with a case ending.
_MIN_SHARE_WITH_CASE = 0.05  # A language has cases if this share of terms shows one.


class TermEntry(NamedTuple):
    """A term and one of its translations, each in its base form."""

    source: str
    target: str
    count: int  # type: ignore[assignment]
    """How often the two were linked, in any form."""
    p_target_given_source: float
    """The count, divided by the total count of all translations of this source."""
    p_source_given_target: float
    """The count, divided by the total count of all sources of this target."""
    source_forms: tuple[str, ...]
    """The other forms in which the source occurs, commonest first."""
    target_forms: tuple[str, ...]
    """The other forms in which the target occurs, commonest first."""
    example: tuple[str, str]
    """A source sentence with the term, and its translation."""


def extract_terms(
    alignments: Iterable[Alignment],
    *,
    max_words: int = 4,
    min_count: int = 1,
    langs: str | tuple[str, str] | None = None,
) -> list[TermEntry]:
    """Find the words and phrases of an aligned corpus that are likely to be terms.

    Args:
        alignments: The aligned pairs. They are read once, so they may be a stream.
        max_words: The most words that a term may have on either side, from 1 to 8.
        min_count: Rarer terms are left out.
        langs: The two languages, such as "en,ru". By default they are identified.

    Returns:
        Each term with its translation, the likeliest terms first. Everyday words are left out, and
        so are terms that are the same on both sides.
    """
    max_words = whole_number("`max_words`", max_words, MAX_TERM_WORDS)
    min_count = whole_number("`min_count`", min_count)
    languages = parse_langs(langs) or (None, None)
    with scratch() as pairs:
        for sides in sides_of_alignments(alignments):
            pairs.add(sides)
        corpus = CorpusTerms(pairs, languages, max_words, min_count)
    if corpus.counts.min_count > min_count:
        log.warning(
            "the corpus has too many phrases, so those seen fewer than %d times are left out",
            corpus.counts.min_count,
        )
    return list(_entries(corpus))


def _entries(corpus: CorpusTerms) -> Iterator[TermEntry]:
    """Yield an entry for each term, from the likeliest down."""
    terms = corpus.ranked()
    spellings = (spelling for term in terms for spelling in term.candidate.spellings)
    base_forms = BaseForms(spellings, corpus.forms)
    listed = [(term, base_forms.choose(term.candidate.spellings)) for term in terms]
    sides_with_cases = [side for side in (0, 1) if _has_cases(listed, side)]

    def score(item: tuple[RankedTerm, Sequence[ListedForm]]) -> float:
        """Return a term's score, which is lower if its reader would have to inflect it back."""
        term, forms = item
        is_inflected = any(forms[side].is_inflected for side in sides_with_cases)
        return term.score * _INFLECTED_WEIGHT if is_inflected else term.score

    seen = set()
    for (key, candidate, *_), (source, target) in sorted(listed, key=score, reverse=True):
        listed_key = term_key(source.text), term_key(target.text)
        is_new = listed_key not in seen and listed_key[0] != listed_key[1]
        if is_new and is_term(source.text, target.text):
            seen.add(listed_key)
            totals = [corpus.counts.translated_counts[side][key[side]] for side in (0, 1)]
            yield TermEntry(
                source.text,
                target.text,
                candidate.count,
                candidate.count / totals[0],
                candidate.count / totals[1],
                _other_forms(source.text, candidate.spellings, 0),
                _other_forms(target.text, candidate.spellings, 1),
                candidate.example,
            )


def _has_cases(listed: Sequence[tuple[RankedTerm, Sequence[ListedForm]]], side: int) -> bool:
    """Return True if one side's terms are often inflected where their translations are not."""
    n_inflected_alone = sum(
        bool(forms[side].is_inflected) and not forms[1 - side].is_inflected for _, forms in listed
    )
    return n_inflected_alone > _MIN_SHARE_WITH_CASE * len(listed)


def _other_forms(base: str, spellings: Mapping[Spelling, int], side: int) -> tuple[str, ...]:
    """Return one side's spellings that are not its base form in another case, by count."""
    counts: Counter[str] = Counter()
    for spelling, count in spellings.items():
        counts[spelling.target if side else spelling.source] += count
    forms = {term_key(base): base}
    for text, _ in counts.most_common():
        forms.setdefault(term_key(text), text)
    return tuple(forms.values())[1:]
