"""Edit a sentence in any language so that its translation no longer says quite the same.

A new word is one that the language's own text has between the same neighbours, so that the tagger
cannot tell an edit by its grammar alone.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from shiftalign.text.words import Words

# These are judgements.
_N_FUNCTION_WORDS = 50
_MAX_PHRASE_WORDS = 7
_LARGE_PART_SHARES = 0.3, 0.65
_MIN_WORDS_TO_CUT = 5


class Fault(Enum):
    """What an edit does to a sentence's meaning."""

    NONE = auto()
    REMOVED_WORDS = auto()
    ADDED_WORDS = auto()
    REPLACED_WORDS = auto()
    REMOVED_NEGATION = auto()
    ADDED_NEGATION = auto()


class Edit(NamedTuple):
    """An edit puts some new words in the place of a run of a sentence's words."""

    original: Words
    removed: range
    """The indices of the removed words. If it is empty, the new words go in at its start."""
    new_words: Words
    fault: Fault

    @property
    def words(self) -> Words:
        """Return the edited sentence, which starts with a capital if the original does."""
        before, after = self.original[: self.removed.start], self.original[self.removed.stop :]
        first, *rest = (*before, *self.new_words, *after)
        return (first if before else with_case_of(self.original[0], first), *rest)

    @property
    def inserted(self) -> range:
        """Return the indices of the new words in the edited sentence."""
        return range(self.removed.start, self.removed.start + len(self.new_words))


def with_case_of(model: str, word: str) -> str:
    """Return a word with a capital first letter if `model` has one."""
    return word[0].upper() + word[1:] if model[0].isupper() else word


class Language:
    """What one language's text shows: its function words, its names, and each word's neighbours."""

    def __init__(self, sentences: Iterable[Words]) -> None:
        self.sentences = list(sentences)
        self.counts = Counter(word.lower() for words in self.sentences for word in words)
        self._function_words = {word for word, _ in self.counts.most_common(_N_FUNCTION_WORDS)}
        self._lower_case_words = {
            word for words in self.sentences for word in words if word.islower()
        }
        self._words_by_neighbours: dict[tuple[str | None, str | None], list[str]] = defaultdict(
            list
        )
        self._names = [
            words[place.start : place.stop]
            for words in self.sentences
            for place in self.find_names(words)
        ]
        for words in self.sentences:
            for index, word in enumerate(words):
                if self.is_content_word(word):
                    before, after = _neighbours(words, range(index, index + 1))
                    for neighbours in (before, after), (before, None), (None, after):
                        self._words_by_neighbours[neighbours].append(word)

    def is_content_word(self, word: str) -> bool:
        """Return True for a word of letters that is neither very common nor very short."""
        is_long_enough = len(word) > 3 or (len(word) > 1 and not word.isascii())
        return word[0].isalpha() and is_long_enough and word.lower() not in self._function_words

    def find_names(self, words: Words) -> list[range]:
        """Return the runs of capitalised words that the text never has in lower case."""
        names = []
        for is_name, run in groupby(range(len(words)), lambda index: self._is_name(words[index])):
            if is_name:
                indices = list(run)
                names.append(range(indices[0], indices[-1] + 1))
        return names

    def _is_name(self, word: str) -> bool:
        """Return True if a word is always capitalised."""
        return len(word) > 2 and word[0].isupper() and word.lower() not in self._lower_case_words

    def has_beside(self, word: str, words: Words, place: range) -> bool:
        """Return True if the text has this word beside one of the neighbours of `place`."""
        before, after = _neighbours(words, place)
        sides = (before, None), (None, after)
        return any(word in self._words_by_neighbours.get(side, ()) for side in sides)

    def remove_word(self, words: Words, rng: random.Random) -> Edit | None:
        """Remove one content word."""
        place = self._draw_content_word(words, rng)
        return self._remove(words, place) if place else None

    def remove_name(self, words: Words, rng: random.Random) -> Edit | None:
        """Remove a name."""
        names = self.find_names(words)
        return self._remove(words, rng.choice(names)) if names else None

    def remove_phrase(self, words: Words, rng: random.Random) -> Edit | None:
        """Remove a few words that start at a function word or end before one."""
        boundaries = [index for index, word in enumerate(words) if not self.is_content_word(word)]
        phrases = [
            range(start, stop)
            for start in (0, *boundaries)
            for stop in boundaries
            if 2 <= stop - start <= min(_MAX_PHRASE_WORDS, len(words) // 2)
            and self.is_content_word(words[stop - 1])
        ]
        return self._remove(words, rng.choice(phrases)) if phrases else None

    def remove_large_part(self, words: Words, rng: random.Random) -> Edit | None:
        """Remove the start or the end of a sentence, with or without its final punctuation."""
        if len(words) < _MIN_WORDS_TO_CUT:
            return None
        n_removed, n_words = round(len(words) * rng.uniform(*_LARGE_PART_SHARES)), len(words)
        start = rng.choice([0, n_words - n_removed, n_words - n_removed - 1])
        return self._remove(words, range(start, start + n_removed))

    def add_word(self, words: Words, rng: random.Random) -> Edit | None:
        """Put in a word that the text has between the same two neighbours."""
        for index in rng.sample(range(len(words)), len(words)):
            place = range(index, index)
            candidates = self._words_by_neighbours.get(_neighbours(words, place))
            if candidates and (word := rng.choice(candidates)) not in words:
                return Edit(words, place, (word,), Fault.ADDED_WORDS)
        return None

    def add_sentence(self, words: Words, rng: random.Random) -> Edit:
        """Put another sentence, or its first few words, before or after this one."""
        added = rng.choice(self.sentences)
        if rng.random() < 0.4:
            added = (*added[: rng.randint(2, 6)], rng.choice(",:.!"))
        index = rng.choice([0, len(words)])
        return Edit(words, range(index, index), added, Fault.ADDED_WORDS)

    def replace_word(self, words: Words, rng: random.Random) -> Edit | None:
        """Swap a content word for one that the text has beside the same neighbours."""
        if not (place := self._draw_content_word(words, rng)):
            return None
        before, after = _neighbours(words, place)
        stems = {word[:3].lower() for word in words}  # Another form of a word is no fault.
        for neighbours in (before, after), *rng.sample([(before, None), (None, after)], 2):
            candidates = self._words_by_neighbours.get(neighbours, [])
            for word in rng.sample(candidates, min(len(candidates), 5)):
                if word[:3].lower() not in stems:
                    return Edit(words, place, (word,), Fault.REPLACED_WORDS)
        return None

    def replace_name(self, words: Words, rng: random.Random) -> Edit | None:
        """Swap a name for another."""
        if not (names := self.find_names(words)) or not self._names:
            return None
        name = rng.choice(self._names)
        is_new = set(name).isdisjoint(words)
        return Edit(words, rng.choice(names), name, Fault.REPLACED_WORDS) if is_new else None

    def _draw_content_word(self, words: Words, rng: random.Random) -> range | None:
        """Return the place of a random content word, or None if there is none."""
        indices = [index for index, word in enumerate(words) if self.is_content_word(word)]
        if not indices:
            return None
        index = rng.choice(indices)
        return range(index, index + 1)

    def _remove(self, words: Words, place: range) -> Edit | None:
        """Return the edit that removes these words, unless it would leave no other word."""
        rest = (*words[: place.start], *words[place.stop :])
        if not any(word[0].isalpha() for word in rest):
            return None
        return Edit(words, place, (), Fault.REMOVED_WORDS)


def _neighbours(words: Words, place: range) -> tuple[str, str]:
    """Return the words before and after a place in lower case, with "" for a sentence's edge."""
    before = words[place.start - 1] if place.start else ""
    after = words[place.stop] if place.stop < len(words) else ""
    return before.lower(), after.lower()
