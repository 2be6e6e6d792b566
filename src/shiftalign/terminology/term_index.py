"""Find many terms at once among the words of a sentence, in any of their forms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shiftalign.terminology.forms import HYPHENS, SUFFIX_SEPARATORS, WordForms, split_term
from shiftalign.text.spelling import as_usually_written


class FoundTerm(NamedTuple):
    """A term that stands in a sentence, from the word at index `start` to before that at `end`."""

    start: int
    end: int
    term: str
    is_inflected: bool
    """False if the words differ from the term in nothing but case, spaces and hyphens."""


class _Part(NamedTuple):
    """A folded word, punctuation mark or unspaced character of a sentence."""

    text: str
    word_index: int


class TermIndex:
    """A set of terms that are found as whole words, however they are inflected or hyphenated."""

    def __init__(self, terms: Iterable[str], forms: WordForms) -> None:
        self._forms = forms
        # These make a trie. A node is the tuple of folded parts that lead to it.
        self._terms: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._nodes: set[tuple[str, ...]] = set()
        self._parts_by_stem: dict[str, set[str]] = defaultdict(set)
        for term in terms:
            parts = tuple(part.text for part in self._parts_of([term]))
            for spelling in {parts, ("".join(parts),)}:  # 'Log file' is also written 'logfile'.
                self._terms[spelling].append(term)
                self._nodes.update(spelling[:end] for end in range(1, len(spelling) + 1))
        for part in {node[-1] for node in self._nodes}:
            for stem in forms.stems_of_base(part):
                self._parts_by_stem[stem].add(part)

    def find(self, words: Sequence[str]) -> Iterator[FoundTerm]:
        """Yield every occurrence of a term among the words. Occurrences may overlap."""
        parts = self._parts_of(words)
        # Each match that has begun is its node, its first part, and whether it is inflected.
        matches: list[tuple[tuple[str, ...], int, bool]] = []
        for position, part in enumerate(parts):
            if _is_word_boundary(parts, position):
                matches.append(((), position, False))
            bases = self._bases_of(part.text)
            matches = [
                ((*node, base), first, is_inflected or base != part.text)
                for node, first, is_inflected in matches
                for base in bases
                if (*node, base) in self._nodes
            ]
            if _is_word_boundary(parts, position + 1):
                for node, first, is_inflected in matches:
                    start, end = parts[first].word_index, part.word_index + 1
                    for term in self._terms.get(node, ()):
                        yield FoundTerm(start, end, term, is_inflected)

    def may_be_in(self, text: str) -> bool:
        """Return False if a text holds no term, however it is cut into words."""
        return any(self.find([part for word in text.split() for part in split_term(word)]))

    def _parts_of(self, words: Sequence[str]) -> list[_Part]:
        """Split words into folded parts, and leave out each hyphen that stands between two."""
        parts = [
            _Part(self._forms.fold(text), index)
            for index, word in enumerate(words)
            for text in split_term("-" if word in HYPHENS else as_usually_written(word))
        ]
        return [
            part
            for position, part in enumerate(parts)
            if part.text not in HYPHENS or not _is_between_words(parts, position)
        ]

    def _bases_of(self, word: str) -> list[str]:
        """Return the parts of terms of which a folded word is a form."""
        stems = self._forms.possible_stems(word)
        bases = {base for stem in stems for base in self._parts_by_stem.get(stem, ())}
        return sorted(base for base in bases if self._forms.is_inflection(word, base))


def _is_between_words(parts: Sequence[_Part], position: int) -> bool:
    """Return True if the parts before and after this one are no punctuation."""
    if not 0 < position < len(parts) - 1:
        return False
    return parts[position - 1].text[:1].isalnum() and parts[position + 1].text[:1].isalnum()


def _is_word_boundary(parts: Sequence[_Part], position: int) -> bool:
    """Return True if a term may start or end just before the part at this position."""
    if position in (0, len(parts)):
        return True
    before, after = parts[position - 1], parts[position]
    is_separated = not SUFFIX_SEPARATORS.isdisjoint((before.text, after.text))
    return is_separated or before.word_index != after.word_index
