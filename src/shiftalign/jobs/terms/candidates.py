"""The phrases of one pair that translate each other and could be terms."""

from collections.abc import Collection, Iterator
from enum import Enum, auto
from typing import NamedTuple

from shiftalign.jobs.terms.sides import Side, folded
from shiftalign.text.placeholders import without_protected
from shiftalign.text.words import is_unspaced

_JOINERS = frozenset(["-", "‐", "‑", "/", "'", "’", "@-@", "・"])


class Role(Enum):
    """What a word may be in a term."""

    CONTENT = auto()
    FUNCTION = auto()  # Only inside one.
    JOINER = auto()  # A hyphen or the like: only inside one, and not counted as a word.
    BREAK = auto()  # Other marks, numbers and placeholders: never in one.


class Phrase(NamedTuple):
    """The words from `start` to before `end`."""

    start: int
    end: int


class Phrases:
    """Of one side."""

    def __init__(self, side: Side, function_words: Collection[str], max_words: int) -> None:
        self.side, self.roles = side, _roles(side, function_words)
        self.all = {
            phrase: None
            for start, role in enumerate(self.roles)
            if role is Role.CONTENT and not self._is_joined(start - 1)
            for phrase in self._from(start, max_words)
        }

    def content(self, phrase: Phrase) -> list[int]:
        return [k for k in range(*phrase) if self.roles[k] is Role.CONTENT]

    def _from(self, start: int, max_words: int) -> Iterator[Phrase]:
        n_words = 0.0
        for k in range(start, min(len(self.roles), start + 4 * max_words)):
            if self.roles[k] is Role.BREAK:
                return
            if is_unspaced(self.side.words[k][0]):  # Such a script's words are cut finer.
                n_words += 0.75 if self.side.offsets else 1
            elif k == start or self.side.is_spaced(k):
                n_words += 1
            if n_words > max_words:
                return
            if self.roles[k] is Role.CONTENT and not self._is_joined(k + 1):
                yield Phrase(start, k + 1)

    def _is_joined(self, k: int) -> bool:
        """Whether a hyphen here makes one word of its neighbours."""
        return 0 <= k < len(self.roles) and self.roles[k] is Role.JOINER and self._is_hyphen(k)

    def _is_hyphen(self, k: int) -> bool:
        return self.side.words[k] in ("-", "‐", "‑", "@-@") and bool(self.side.offsets)


def _roles(side: Side, function_words: Collection[str]) -> list[Role]:
    text, roles, place = side.text(), [], 0
    unprotected = without_protected(text)
    for k, word in enumerate(side.words):
        place = text.find(word.strip(), place)
        if not unprotected[place : place + len(word)].strip():
            roles.append(Role.BREAK)
        elif word in _JOINERS:
            is_inside = 0 < k < len(side.words) - 1
            touches = is_inside and not (side.is_spaced(k) or side.is_spaced(k + 1))
            roles.append(Role.JOINER if touches or not side.offsets else Role.BREAK)
        elif not any(map(str.isalpha, word)):
            roles.append(Role.BREAK)
        else:
            is_acronym = len(word) > 1 and word.isupper() and not text.isupper()
            is_function = folded(word) in function_words and not is_acronym
            roles.append(Role.FUNCTION if is_function else Role.CONTENT)
        place += len(word.strip())
    for k, role in enumerate(roles):  # As in 'check-in'.
        if role is Role.JOINER and side.offsets and side.words[k] in "-‐‑":
            for near in k - 1, k + 1:
                roles[near] = Role.CONTENT if roles[near] is Role.FUNCTION else roles[near]
    return roles


def translations(source: Phrases, target: Phrases) -> Iterator[tuple[Phrase, Phrase, int]]:
    """Phrases whose content words are linked to each other's and to no others.

    With each comes the number of its ends that are linked to nothing.
    """
    by_core: dict[tuple[int, int], list[tuple[Phrase, int]]] = {}
    for phrase in target.all:
        if linked := [j for j in target.content(phrase) if _partners(target, source, j)]:
            n_loose = (linked[0] - phrase.start > 0) + (phrase.end - 1 > linked[-1])
            by_core.setdefault((linked[0], linked[-1]), []).append((phrase, n_loose))
    for phrase in source.all:
        linked = [i for i in source.content(phrase) if _partners(source, target, i)]
        partners = [j for i in linked for j in _partners(source, target, i)]
        if not partners:
            continue
        n_loose = (linked[0] - phrase.start > 0) + (phrase.end - 1 > linked[-1])
        for other, n_other in by_core.get((min(partners), max(partners)), ()):
            back = (i for j in target.content(other) for i in _partners(target, source, j))
            if all(phrase.start <= i < phrase.end for i in back):
                yield phrase, other, n_loose + n_other


def _partners(own: Phrases, other: Phrases, k: int) -> list[int]:
    return [j for j in own.side.partners[k] if other.roles[j] is Role.CONTENT]
