"""Find a glossary's terms in a pair, and see what the target makes of each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Spans
from shiftalign.links.alignment import Alignment
from shiftalign.terminology.forms import WordForms
from shiftalign.terminology.matching import Likeness, content_words, find_word
from shiftalign.terminology.term_index import TermIndex
from shiftalign.text.terms import Entry, Glossary, best_entries, is_occurrence, term_key

# All of these are judgements.
_MIN_SURE_PROBABILITY = 0.8
_MIN_LINK_PROBABILITY = 0.3
_MIN_PRONOUN_ZIPF = 5.8
_MAX_GAP_WORDS = 1  # So many words between two linked ones are shown as part of a translation.

_CODE = "\ufffc"  # Unicode's object replacement character stands in for a placeholder.


class TargetMatch(NamedTuple):
    """How well a target has one of a term's translations. A greater value is a better match."""

    likeness: Likeness = Likeness.NONE
    """How like the target's words are to the translation's, at the worst word."""
    length: int = 0
    """The translation's length, since a translation that holds another is the better match."""
    translation: str = ""


class TermUse(NamedTuple):
    """A glossary's term where it stands in a source, and the words that it is linked to."""

    span: tuple[int, int]
    is_inflected: bool
    entries: Sequence[Entry]
    """The entries of the translations that are allowed here, the preferred ones first."""
    allowed: TargetMatch
    forbidden: TargetMatch
    target_spans: Spans
    """Where the content words stand that are linked to the term."""
    is_clearly_linked: bool
    """True if the links to those words are sure, and no other content word is linked to them."""

    def linked_text(self, pair: AlignedRow) -> str:
        """Return the target's words for the term. Parts that stand apart are joined by ' … '."""
        return " … ".join(pair.texts[1][start:end] for start, end in self.target_spans)


class TermFinder:
    """Finds the uses of a glossary's terms, given the forms of the two languages."""

    def __init__(self, glossary: Glossary, forms: Sequence[WordForms]) -> None:
        self._glossary = glossary
        self._source_forms, self._target_forms = forms
        forbidden = (entries[0] for entries in glossary.forbidden.values())
        sources = {entry.source for entry in (*glossary.entries.values(), *forbidden)}
        self._index = TermIndex(sources, self._source_forms)

    def uses(self, pair: AlignedRow) -> list[TermUse]:
        """Return the use of each term of the source, in order."""
        terms = list(self._find_terms(pair))
        if not terms:
            return []
        alignment = without_weak_links(pair.alignment)
        target = _Target(_words_without_codes(pair, 1), alignment, self._target_forms)
        uses = []
        for words, span, is_inflected, allowed, forbidden in terms:
            linked = target.linked_to(words)
            if target.may_be_pronoun(linked):
                linked = []
            allowed_match, forbidden_match = (
                max(
                    (target.match(entry.target, linked) for entry in entries), default=TargetMatch()
                )
                for entries in (allowed, forbidden)
            )
            spans = _joined_spans(linked, pair.offsets(1))
            is_clear = _is_clearly_linked(words, linked, alignment, self._source_forms)
            uses.append(
                TermUse(
                    span, is_inflected, allowed, allowed_match, forbidden_match, spans, is_clear
                )
            )
        return sorted(uses, key=lambda use: use.span)

    def _find_terms(
        self, pair: AlignedRow
    ) -> Iterator[tuple[range, tuple[int, int], bool, list[Entry], list[Entry]]]:
        """Find the terms of a source. Of two that overlap, the longer wins.

        Yields:
            The term's words, its span, whether it is inflected, and its allowed and forbidden
            entries.
        """
        text, offsets = pair.texts[0], pair.offsets(0)
        keys: dict[tuple[range, bool], set[str]] = defaultdict(set)
        for start, end, term, is_inflected in self._index.find(_words_without_codes(pair, 0)):
            keys[range(start, end), is_inflected].add(term_key(term))
        taken_words: set[int] = set()
        # A term that is written as it is listed also beats one of which it may be a form.
        for words, is_inflected in sorted(keys, key=lambda key: (-len(key[0]), key[1])):
            span = offsets[words[0]][0], offsets[words[-1]][1]
            allowed: list[Entry] = []
            forbidden: list[Entry] = []
            for key in sorted(keys[words, is_inflected]):
                allowed += best_entries(self._glossary.entries_for(key), text, *span)
                allowed += best_entries(self._glossary.admitted.get(key, ()), text, *span)
                forbidden += self._glossary.forbidden.get(key, ())
            forbidden = [entry for entry in forbidden if is_occurrence(entry, text, *span)]
            if (allowed or forbidden) and taken_words.isdisjoint(words):
                taken_words.update(words)
                yield words, span, is_inflected, allowed, forbidden


class _Target:
    """The folded words of a target, with their links."""

    def __init__(self, words: Sequence[str], alignment: Alignment, forms: WordForms) -> None:
        self._forms = forms
        self._words = [forms.fold(word) for word in words]
        self._by_source, self._by_target = alignment.by_source(), alignment.by_target()

    def linked_to(self, source_words: range) -> list[int]:
        """Return the indices of the content words that are linked to these words of the source."""
        return [
            j
            for j in sorted({j for i in source_words for j in self._by_source[i]})
            if self._words[j][:1].isalnum() and not self._forms.is_function_word(self._words[j])
        ]

    def may_be_pronoun(self, linked: Sequence[int]) -> bool:
        """Return True if the words at these indices are one word, which is as common as 'him'."""
        return len(linked) == 1 and self._forms.zipf(self._words[linked[0]]) >= _MIN_PRONOUN_ZIPF

    def match(self, translation: str, linked: Sequence[int]) -> TargetMatch:
        """Return how well the words at the `linked` indices match a translation.

        Links are seldom complete. So a word also counts if it stands beside the linked words, or is
        linked to nothing. If the term has no links, any word of the target counts.
        """
        bases = content_words(translation, self._forms)
        worst = min(self._likeness(base, linked, len(bases)) for base in bases)
        return TargetMatch(worst, len(translation), translation)

    def _likeness(self, base: str, linked: Sequence[int], max_distance: int) -> Likeness:
        """Return the best likeness to one word of a translation among the words that count."""
        linked_words = [self._words[j] for j in linked]
        if base in linked_words:  # Most uses take one of these two quick paths.
            return Likeness.SAME
        if any(self._forms.is_form(word, base) for word in linked_words):
            return Likeness.FORM
        best = Likeness.NONE
        for j, likeness in find_word(base, self._words, self._forms).items():
            distance = min((abs(j - index) for index in linked), default=0)
            if distance <= max_distance or (not self._by_target[j] and likeness >= Likeness.FORM):
                best = max(best, likeness)
        return best


def without_weak_links(alignment: Alignment) -> Alignment:
    """Return an alignment with only the links that are likely enough to show a translation."""
    links = tuple(link for link in alignment.links if link.probability >= _MIN_LINK_PROBABILITY)
    return replace(alignment, links=links, similarities=())


def _is_clearly_linked(
    words: range, linked: Sequence[int], alignment: Alignment, source_forms: WordForms
) -> bool:
    """Return True if a term has a sure link to each of its target words, and no other word has."""
    links = [link for link in alignment.links if link.target in linked]
    others = (alignment.source[link.source] for link in links if link.source not in words)
    sure = {link.target for link in links if link.probability >= _MIN_SURE_PROBABILITY}
    are_others_minor = all(source_forms.is_function_word(word.lower()) for word in others)
    return bool(linked) and sure == set(linked) and are_others_minor


def _words_without_codes(pair: AlignedRow, side: int) -> list[str]:
    """Return one side's words, with a sign that is in no term for each placeholder or address."""
    words = pair.alignment.target if side else pair.alignment.source
    return [
        word if pair.prose[side][start:end].strip() else _CODE
        for word, (start, end) in zip(words, pair.offsets(side), strict=False)
    ]


def _joined_spans(indices: Sequence[int], offsets: Sequence[tuple[int, int]]) -> Spans:
    """Return the spans of the words at these indices. Words that stand close share one span."""
    runs: list[list[int]] = []
    for index in indices:
        if runs and index - runs[-1][-1] - 1 <= _MAX_GAP_WORDS:
            runs[-1].append(index)
        else:
            runs.append([index])
    return tuple((offsets[run[0]][0], offsets[run[-1]][1]) for run in runs)
