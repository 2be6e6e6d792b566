"""Find the phrases of one aligned pair that translate each other and could be terms."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple
from unicodedata import normalize

from shiftalign.characters import HANGUL, UNSPACED
from shiftalign.segments.scanner import blank_protected
from shiftalign.terminology.forms import HYPHENS
from shiftalign.terminology.sides import AlignedSide
from shiftalign.terminology.vocabulary import SideVocabulary

_CONNECTORS = HYPHENS | {"/", "'", "’", "・"}
# Both are judgements. Raw text in a script without spaces is cut into shorter words than other
# text, so each counts for less. The second bounds a run of tokens with no space between them.
_UNSPACED_WORD_WEIGHT = 0.75
_MAX_TOKENS_PER_WORD = 4


class WordKind(Enum):
    """The kind of a word, which decides where in a term it may stand."""

    CONTENT = auto()
    """A content word may stand anywhere."""
    FUNCTION = auto()
    """A function word may not start or end a term."""
    CONNECTOR = auto()
    """A hyphen, slash or apostrophe may not start or end a term either."""
    BOUNDARY = auto()
    """Other punctuation, numbers and placeholders are never part of a term."""


class Phrase(NamedTuple):
    """The words of a sentence from index `start` to before index `end`."""

    start: int
    end: int


class SentencePhrases:
    """All phrases of one sentence that could be one side of a term.

    Attributes:
        side: The sentence.
        kinds: The kind of each of its words.
        keys: Each phrase, with a key that all forms of that phrase share.
    """

    def __init__(self, side: AlignedSide, vocabulary: SideVocabulary, max_words: int) -> None:
        """List the phrases of up to `max_words` words that start and end with a content word."""
        self.side = side
        self._folded = [vocabulary.forms.fold(word) for word in side.words]
        self._stems = [vocabulary.stem(word) for word in self._folded]
        self.kinds = _classify_words(side, vocabulary)
        self.keys = {
            phrase: "".join(self.content_stems(phrase))
            for start, kind in enumerate(self.kinds)
            if kind is WordKind.CONTENT and not self._is_compound_hyphen(start - 1)
            for phrase in self._phrases_starting_at(start, max_words)
        }

    def text(self, phrase: Phrase) -> str:
        """Return a phrase as it is written, but without the particles of its last word."""
        text, last = self.side.text(*phrase), phrase.end - 1
        if self._has_particle(last):
            return normalize("NFC", text).removesuffix(self._folded[last][len(self._stems[last]) :])
        return text

    def content_stems(self, phrase: Phrase) -> tuple[str, ...]:
        """Return the stems of the content words in a phrase."""
        return tuple(self._stems[index] for index in self.content_indices(phrase))

    def n_function_words(self, phrase: Phrase) -> int:
        """Count the function words in a phrase."""
        return self.kinds[phrase.start : phrase.end].count(WordKind.FUNCTION)

    def n_particles(self, phrase: Phrase) -> int:
        """Count the words before a phrase's last one that have particles written onto them."""
        return sum(map(self._has_particle, range(phrase.start, phrase.end - 1)))

    def starts_sentence(self, phrase: Phrase) -> bool:
        """Return True if no word stands before a phrase."""
        return all(kind is WordKind.BOUNDARY for kind in self.kinds[: phrase.start])

    def ends_clause(self, phrase: Phrase) -> bool:
        """Return True if a phrase is not followed by a word."""
        return self.kinds[phrase.end : phrase.end + 1] in ([], [WordKind.BOUNDARY])

    def _has_particle(self, index: int) -> bool:
        """Return True if a Korean word is longer than its stem."""
        return self._folded[index] in HANGUL and self._folded[index] != self._stems[index]

    def content_indices(self, phrase: Phrase) -> list[int]:
        """Return the indices of the content words in a phrase."""
        return [k for k in range(*phrase) if self.kinds[k] is WordKind.CONTENT]

    def _phrases_starting_at(self, start: int, max_words: int) -> Iterator[Phrase]:
        """Yield each phrase that starts at this word and ends with a content word."""
        n_words = 0.0
        for k in range(start, min(len(self.kinds), start + _MAX_TOKENS_PER_WORD * max_words)):
            if self.kinds[k] is WordKind.BOUNDARY:
                return
            if self.side.words[k][0] in UNSPACED:
                n_words += _UNSPACED_WORD_WEIGHT if self.side.offsets else 1
            elif k == start or self.side.follows_space(k):
                n_words += 1
            if n_words > max_words:
                return
            if self.kinds[k] is WordKind.CONTENT and not self._is_compound_hyphen(k + 1):
                yield Phrase(start, k + 1)

    def _is_compound_hyphen(self, index: int) -> bool:
        """Return True if the token at `index` is a hyphen inside a word of raw text."""
        if not self.side.offsets or not 0 <= index < len(self.kinds):
            return False
        return self.kinds[index] is WordKind.CONNECTOR and self.side.words[index] in HYPHENS


def _classify_words(side: AlignedSide, vocabulary: SideVocabulary) -> list[WordKind]:
    """Return the kind of each word of a sentence."""
    text = side.text()
    text_with_codes_blanked = blank_protected(text)
    kinds = []
    offset = 0
    for k, word in enumerate(side.words):
        offset = text.find(word.strip(), offset)
        if not text_with_codes_blanked[offset : offset + len(word)].strip():
            kinds.append(WordKind.BOUNDARY)
        elif word in _CONNECTORS:
            connects = not side.offsets or _touches_both_neighbours(side, k)
            kinds.append(WordKind.CONNECTOR if connects else WordKind.BOUNDARY)
        elif not any(map(str.isalpha, word)):
            kinds.append(WordKind.BOUNDARY)
        else:
            is_acronym = len(word) > 1 and word.isupper() and not text.isupper()
            is_listed = vocabulary.is_function_word(vocabulary.forms.fold(word))
            # A segmenter parts a Korean particle from a foreign word, a number or a bracket.
            is_particle = word in HANGUL and k > 0 and _is_attached(side, k)
            is_function_word = (is_listed and not is_acronym) or is_particle
            kinds.append(WordKind.FUNCTION if is_function_word else WordKind.CONTENT)
        offset += len(word.strip())
    if side.offsets:
        _promote_hyphenated_function_words(kinds, side)
    return kinds


def _is_attached(side: AlignedSide, index: int) -> bool:
    """Return True if a token is written onto the end of a word, or of a closing bracket."""
    before = side.words[index - 1][-1:]
    return not side.follows_space(index) and (before.isalnum() or before in ")]")


def _touches_both_neighbours(side: AlignedSide, index: int) -> bool:
    """Return True if the token at `index` has a token on each side, with no space between."""
    if not 0 < index < len(side.words) - 1:
        return False
    return not side.follows_space(index) and not side.follows_space(index + 1)


def _promote_hyphenated_function_words(kinds: list[WordKind], side: AlignedSide) -> None:
    """Mark a function word beside a hyphen, as in 'check-in', as a content word, in place."""
    for k, kind in enumerate(kinds):
        if kind is WordKind.CONNECTOR and side.words[k] in "-‐‑":
            for neighbour in k - 1, k + 1:
                if kinds[neighbour] is WordKind.FUNCTION:
                    kinds[neighbour] = WordKind.CONTENT


def phrase_pairs(
    source: SentencePhrases, target: SentencePhrases
) -> Iterator[tuple[Phrase, Phrase, int]]:
    """Find the pairs of phrases whose content words are linked to each other and to no others.

    Yields:
        The source phrase, the target phrase, and how many of their four end words are unlinked.
    """
    # Each target phrase is filed under its first and last linked word, with its unlinked ends.
    target_phrases: dict[tuple[int, int], list[tuple[Phrase, int]]] = {}
    for phrase in target.keys:
        if linked := _linked_content_words(phrase, target, source):
            entry = phrase, _count_unlinked_ends(phrase, linked)
            target_phrases.setdefault((linked[0], linked[-1]), []).append(entry)

    for phrase in source.keys:
        linked = _linked_content_words(phrase, source, target)
        if not linked:
            continue
        partners = [j for i in linked for j in _content_partners(i, source, target)]
        n_source_ends = _count_unlinked_ends(phrase, linked)
        for translation, n_target_ends in target_phrases.get((min(partners), max(partners)), ()):
            linked_back = (
                i
                for j in target.content_indices(translation)
                for i in _content_partners(j, target, source)
            )
            if all(phrase.start <= i < phrase.end for i in linked_back):
                yield phrase, translation, n_source_ends + n_target_ends


def _linked_content_words(
    phrase: Phrase, sentence: SentencePhrases, other: SentencePhrases
) -> list[int]:
    """Return the indices of a phrase's content words that link to content words of `other`."""
    return [i for i in sentence.content_indices(phrase) if _content_partners(i, sentence, other)]


def _content_partners(index: int, sentence: SentencePhrases, other: SentencePhrases) -> list[int]:
    """Return the indices of the content words of `other` that one word is linked to."""
    return [j for j in sentence.side.partners[index] if other.kinds[j] is WordKind.CONTENT]


def _count_unlinked_ends(phrase: Phrase, linked: list[int]) -> int:
    """Count how many of a phrase's first and last words are not among its `linked` words."""
    return (linked[0] > phrase.start) + (linked[-1] < phrase.end - 1)
