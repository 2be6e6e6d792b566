"""Find how one word or phrase is translated in an aligned corpus, with examples."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.jobs.terms.lexicon import commonest_spelling
from shiftalign.links.alignment import Alignment
from shiftalign.methods.settings import parse_langs
from shiftalign.terminology.extraction import MAX_PAIRS_TO_IDENTIFY, forms_of_corpus
from shiftalign.terminology.forms import WordForms, split_term
from shiftalign.terminology.sides import AlignedSide, sides_of_alignments
from shiftalign.terminology.term_index import TermIndex
from shiftalign.text.terms import (
    MAX_TERM_CHARACTERS,
    Entry,
    is_occurrence,
    term_key,
)
from shiftalign.text.words import is_punctuation

# Both are judgements.
_MAX_EXAMPLES = 3
_MAX_GAP_WORDS = 2  # So many words between two linked ones still count as part of a translation.


class Rendering(NamedTuple):
    """One way in which a corpus translates a term."""

    translation: str
    """The linked words, or '' if there are none. Parts that stand apart are joined by ' … '."""
    count: int  # type: ignore[assignment]
    side: str
    """The side on which the term itself stands: 'source' or 'target'."""
    examples: tuple[tuple[str, str], ...]
    """Up to three (source, target) pairs, with the term and its translation in [[ and ]]."""


@dataclass
class _Uses:
    """The uses of a term on one side that have one translation, in any of its forms."""

    spellings: Counter[str] = field(default_factory=Counter)
    examples: list[tuple[str, str]] = field(default_factory=list)

    def add_example(self, example: tuple[str, str]) -> None:
        """Keep an example, if it is new and there is room for it."""
        if len(self.examples) < _MAX_EXAMPLES and example not in self.examples:
            self.examples.append(example)


def look_up(
    term: str, alignments: Iterable[Alignment], *, langs: str | tuple[str, str] | None = None
) -> list[Rendering]:
    """Find each translation that an aligned corpus has for a word or phrase.

    Args:
        term: The text to look for. It matches whole words on either side, in any letter case and
            with any inflection or particles.
        alignments: The aligned pairs. They are read once, so they may be a stream.
        langs: The two languages, such as "en,ru". By default they are identified.

    Returns:
        The renderings of the term in the source and then in the target, each commonest first. The
        forms of a translation count as one rendering.
    """
    check_term(term)
    languages = parse_langs(langs) or (None, None)
    pairs = sides_of_alignments(alignments)
    first_pairs = list(islice(pairs, MAX_PAIRS_TO_IDENTIFY))
    return find_renderings(term, chain(first_pairs, pairs), forms_of_corpus(first_pairs, languages))


def find_renderings(
    term: str, pairs: Iterable[Sequence[AlignedSide]], forms: Sequence[WordForms]
) -> list[Rendering]:
    """Return what `look_up` does, given each pair's sides and the forms of their languages."""
    indexes = [TermIndex([term], side_forms) for side_forms in forms]
    uses: list[dict[str, _Uses]] = [defaultdict(_Uses), defaultdict(_Uses)]
    for sides in pairs:
        for number, translation, example in _uses_in_pair(term, indexes, sides):
            same_uses = uses[number][forms[1 - number].fold(translation)]
            same_uses.spellings[translation] += 1
            same_uses.add_example(example)
    renderings = [
        rendering
        for number, side_name in enumerate(["source", "target"])
        for rendering in _grouped_by_form(uses[number], side_name, forms[1 - number])
    ]
    return sorted(renderings, key=_display_order)


def check_term(term: str) -> None:
    """Raise an error unless a term can be looked up."""
    if not isinstance(term, str) or not term_key(term) or len(term) > MAX_TERM_CHARACTERS:
        raise ShiftalignError(
            f"a term to look up has 1 to {MAX_TERM_CHARACTERS} characters, not {term!r:.60}"
        )


def _uses_in_pair(
    term: str, indexes: Sequence[TermIndex], sides: Sequence[AlignedSide]
) -> Iterator[tuple[int, str, tuple[str, str]]]:
    """Yield the side's number, the translation and the marked pair for each use of a term."""
    source, target = sides
    source_words: set[int] = set()
    for match in _find_matches(term, indexes[0], source):
        source_words.update(match)
        runs = _translating_runs(match, source, target)
        example = _text_with_brackets(source, [match]), _text_with_brackets(target, runs)
        yield 0, _text_of_runs(target, runs), example
    for match in _find_matches(term, indexes[1], target):
        runs = _translating_runs(match, target, source)
        if runs and all(map(source_words.issuperset, runs)):
            continue  # The translator kept the term, and it was counted in the source.
        example = _text_with_brackets(source, runs), _text_with_brackets(target, [match])
        yield 1, _text_of_runs(source, runs), example


def _text_of_runs(side: AlignedSide, runs: Sequence[range]) -> str:
    """Return the text of each run of words, joined by ' … '."""
    return " … ".join(side.text(run.start, run.stop) for run in runs)


def _grouped_by_form(uses: dict[str, _Uses], side: str, forms: WordForms) -> Iterator[Rendering]:
    """Yield a rendering for each translation, in its shortest form and with its other forms."""
    shortest_first = sorted(uses, key=lambda key: (len(key), -uses[key].spellings.total(), key))
    names = {key: commonest_spelling(uses[key].spellings) for key in uses}
    rank = {names[key]: position for position, key in enumerate(shortest_first)}
    index = TermIndex(filter(None, names.values()), forms)
    groups: dict[str, _Uses] = {}
    for key in shortest_first:
        words = split_term(names[key])
        bases = [
            match.term
            for match in index.find(words)
            if (match.start, match.end) == (0, len(words)) and match.term in groups
        ]
        group = groups.setdefault(min(bases, key=rank.__getitem__, default=names[key]), _Uses())
        group.spellings += uses[key].spellings
        for example in uses[key].examples:
            group.add_example(example)
    for name, group in groups.items():
        yield Rendering(name, group.spellings.total(), side, tuple(group.examples))


def _display_order(rendering: Rendering) -> tuple[str, bool, int, str]:
    """Return a key that sorts by side, then commonest first, with the untranslated uses last."""
    return rendering.side, not rendering.translation, -rendering.count, rendering.translation


def _find_matches(term: str, index: TermIndex, side: AlignedSide) -> list[range]:
    """Return the indices of each run of whole words that is an occurrence of a term."""
    runs = dict.fromkeys(range(match.start, match.end) for match in index.find(side.words))
    return [run for run in runs if _is_really_term(term, side, run)]


def _is_really_term(term: str, side: AlignedSide, run: range) -> bool:
    """Return False if symbols show that a run is part of another word, as C is of C++."""
    if not side.offsets:  # Tokenised text does not show which symbols touched a word.
        return True
    end = len(side.text(0, run.stop))
    start = end - len(side.text(run.start, run.stop))
    return is_occurrence(Entry(term.strip().lower(), "", ""), side.text(), start, end)


def _translating_runs(match: range, side: AlignedSide, other: AlignedSide) -> list[range]:
    """Return the runs of words in `other` that translate the words at `match` in `side`.

    A short gap between two linked words joins their run, unless it translates something else.
    """
    partners = sorted({j for i in match for j in side.partners[i]})
    linked_words = [j for j in partners if not is_punctuation(other.words[j])]
    runs: list[range] = []
    for j in linked_words or partners:
        if runs:
            gap = range(runs[-1].stop, j)
            translates_others = any(i not in match for word in gap for i in other.partners[word])
            if len(gap) <= _MAX_GAP_WORDS and not translates_others:
                runs[-1] = range(runs[-1].start, j + 1)
                continue
        runs.append(range(j, j + 1))
    return runs


def _text_with_brackets(side: AlignedSide, runs: Sequence[range]) -> str:
    """Return the text of a sentence with [[ and ]] around each run of words."""
    words = list(side.words)
    for run in runs:
        words[run.start] = "[[" + words[run.start]
        words[run.stop - 1] += "]]"
    return side._replace(words=tuple(words)).text()
