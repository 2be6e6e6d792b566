"""Find the terms and the whole segments that a text translates in two ways."""

import heapq
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from weakref import finalize

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding, quoted
from shiftalign.checks.repeated_segments import inconsistent_segments
from shiftalign.checks.term_uses import TermFinder, TermUse, without_weak_links
from shiftalign.formats.records import Row
from shiftalign.formats.scratch import scratch
from shiftalign.reporting import counted
from shiftalign.runtime.turns import while_awaited
from shiftalign.terminology.extraction import CorpusTerms, RankedTerm, forms_of_corpus
from shiftalign.terminology.forms import WordForms
from shiftalign.terminology.matching import Likeness, are_related, has_words_like
from shiftalign.terminology.sides import AlignedSide, sides_of_alignments
from shiftalign.text.terms import Entry, Glossary, is_term

# All of these are judgements, made by reading the findings on real translations.
_MAX_TERM_WORDS = 3
_MIN_USUAL_COUNT = 2
_MIN_SHARE_OF_SOURCE = 0.4  # The usual translation has this share of the term's uses.
_MIN_SHARE_OF_TARGET = 0.25  # And the term has this share of that translation's.
_MIN_SHARE_AT_END = 0.1  # A noun ends a clause in at least this share of its uses.
_MAX_TERM_ZIPF = 4.9  # A commoner word has too many senses to be held to one translation.
_MAX_OTHER_TRANSLATIONS = 2  # A word with more than this is translated freely, and is no term.

_NumberedPairs = Iterable[tuple[int, AlignedRow]]


class ConsistencyCheck:
    """Reports each use of a term, and each segment, that is not translated as it usually is.

    Call `add` for every pair, and then `findings` once. The pairs wait in a temporary file.
    """

    def __init__(self) -> None:
        files = ExitStack()
        self._pairs = files.enter_context(scratch())
        self._close = finalize(self, files.close)
        self._langs: tuple[str | None, str | None] = (None, None)
        self._last_plural_key = ""

    def add(self, number: int, pair: AlignedRow) -> None:
        """Take note of a pair. `number` comes back with its findings, and must rise."""
        if pair.alignment.error or not all(text.strip() for text in pair.texts):
            return
        if pair.row.plural_key and pair.row.plural_key == self._last_plural_key:
            return  # The forms of a plural rightly differ, so only the first is compared.
        self._langs, self._last_plural_key = pair.langs, pair.row.plural_key
        # Only in PO does a context say that a text has another meaning. Elsewhere it is a key.
        is_po = pair.row.original is not None and pair.row.original.file_type == "po"
        row = Row(*pair.texts, context=pair.row.context if is_po else "", grammar=pair.row.grammar)
        alone = AlignedRow.alone(row, without_weak_links(pair.alignment), pair.langs)
        self._pairs.add((number, alone))

    def findings(self, *, has_glossary: bool = False) -> Iterator[tuple[int, Finding]]:
        """Yield each finding with the number of its pair, in the order of the pairs.

        With a glossary only segments are compared, as it and not the majority says what a term is.
        """
        try:
            if has_glossary:
                _, target_forms = forms_of_corpus(_Sides(self._pairs), self._langs)
                yield from inconsistent_segments(self._pairs, target_forms)
                return
            corpus = CorpusTerms(
                _Sides(self._pairs), self._langs, _MAX_TERM_WORDS, _MIN_USUAL_COUNT
            )
            with scratch() as segment_findings, scratch() as term_findings:
                for item in inconsistent_segments(self._pairs, corpus.forms[1]):
                    segment_findings.add(item)
                for item in _inconsistent_terms(self._pairs, corpus):
                    term_findings.add(item)
                reported_segment = None
                merged = heapq.merge(segment_findings, term_findings, key=lambda item: item[0])
                for number, finding in merged:
                    if number != reported_segment:  # A segment's finding covers its terms.
                        yield number, finding
                    if not finding.source_spans:
                        reported_segment = number
        finally:
            self._close()


class _Sides:
    """The two sides of each stored pair that is no copy. They can be read more than once."""

    def __init__(self, pairs: _NumberedPairs) -> None:
        self._pairs = pairs

    def __iter__(self) -> Iterator[Sequence[AlignedSide]]:
        return sides_of_alignments(
            pair.alignment for _, pair in while_awaited(self._pairs) if pair.can_be_judged_by_links
        )


def _inconsistent_terms(
    pairs: _NumberedPairs, corpus: CorpusTerms
) -> Iterator[tuple[int, Finding]]:
    """Yield a finding for each use of a term that lacks the term's usual translation."""
    finder = TermFinder(Glossary(_usual_translations(corpus)), corpus.forms)
    usual_counts: Counter[Entry] = Counter()
    other_translations: dict[Entry, set[str]] = defaultdict(set)
    other_counts: Counter[Entry] = Counter()
    with scratch() as departures:
        for number, pair in while_awaited(pairs):
            for use in finder.uses(pair) if pair.can_be_judged_by_links else ():
                entry = use.entries[0]
                if use.allowed.likeness >= Likeness.COMPOUND:
                    usual_counts[entry] += 1
                elif _is_other_translation(use, pair, corpus.forms):
                    written = use.linked_text(pair)
                    other_counts[entry] += 1
                    variants = other_translations[entry]
                    is_known = any(are_related(written, text, corpus.forms[1]) for text in variants)
                    if not is_known and len(variants) <= _MAX_OTHER_TRANSLATIONS:
                        variants.add(written)
                    departures.add((number, pair.texts[0][slice(*use.span)], written, use))
        for number, term, written, use in departures:
            entry = use.entries[0]
            is_usual = usual_counts[entry] >= max(_MIN_USUAL_COUNT, other_counts[entry])
            if is_usual and len(other_translations[entry]) <= _MAX_OTHER_TRANSLATIONS:
                message = (
                    f"{quoted(term)} is translated as {quoted(written)} here, but as "
                    f"{quoted(entry.target)} {counted(usual_counts[entry], 'time')} elsewhere."
                )
                yield (
                    number,
                    Finding("consistency", "warning", message, (use.span,), use.target_spans),
                )


def _usual_translations(corpus: CorpusTerms) -> Iterator[Entry]:
    """Yield each term that the corpus mostly translates in one way, with that translation."""
    seen_sources = set()
    terms = corpus.ranked(with_copies=True)
    for term in sorted(terms, key=lambda term: -term.candidate.weighted_count):
        source, target = term.candidate.commonest_spelling()
        if term.key[0] not in seen_sources and _is_fixed(term, corpus) and is_term(source, target):
            source = source if source.isupper() else corpus.forms[0].lower(source)
            yield Entry(source, target, "")
        seen_sources.add(term.key[0])


def _is_fixed(term: RankedTerm, corpus: CorpusTerms) -> bool:
    """Return True for a noun that is no everyday word, and that mostly has this translation.

    Translators rightly vary verbs, adjectives and everyday words.
    """
    candidate, vocabulary = term.candidate, corpus.vocabularies[0]
    source_count, target_count = (
        corpus.counts.phrase_counts[side][term.key[side]] for side in (0, 1)
    )
    is_usual = (
        candidate.weighted_count >= _MIN_SHARE_OF_SOURCE * source_count
        and candidate.weighted_count >= _MIN_SHARE_OF_TARGET * target_count
    )
    words = vocabulary.forms.fold(candidate.commonest_spelling()[0]).split()
    if len(words) == 1:
        ends_clauses = candidate.n_at_end >= _MIN_SHARE_AT_END * candidate.count
        is_noun = ends_clauses and not vocabulary.may_be_verb(words[0])
    else:  # A phrase such as 'type the name' or 'please choose' is only a part of a sentence.
        is_noun = not candidate.n_function_words and not any(
            vocabulary.forms.zipf(word) > _MAX_TERM_ZIPF and vocabulary.is_stop_word(word)
            for word in words
        )
    return is_usual and is_noun and term.source_zipf <= _MAX_TERM_ZIPF


def _is_other_translation(use: TermUse, pair: AlignedRow, forms: Sequence[WordForms]) -> bool:
    """Return True if a term is clearly linked to words that are unlike its usual translation."""
    term, usual = pair.texts[0][slice(*use.span)], use.entries[0].target
    is_participle = use.is_inflected and forms[0].is_participle(forms[0].fold(term))
    if is_participle or len(use.target_spans) != 1 or not use.is_clearly_linked:
        return False
    written = use.linked_text(pair)
    # In another script, a word that is kept is the name of a command or a setting.
    has_copy = any(are_related(text, term, forms[0]) for text in (written, usual))
    if has_copy and _script_of(written) != _script_of(usual):
        return False
    is_only_use = pair.texts[0].casefold().count(term.casefold()) == 1
    is_usual_elsewhere = is_only_use and has_words_like(pair.texts[1], usual, forms[1])
    return not is_usual_elsewhere and not are_related(written, usual, forms[1])


def _script_of(text: str) -> str:
    """Return the name of the script of a text's last letter, such as 'LATIN'."""
    return unicodedata.name(text[-1], "").partition(" ")[0]
