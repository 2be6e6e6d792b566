"""Keep a span off the gloss in which a translation repeats the original, as in 'Köln (Cologne)'.

An aligner links a word to its own copy far more strongly than to its translation, so the glosses
are taken out before a pair is aligned.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from shiftalign.characters import CJK_COMMAS, FULL_WIDTH_PAUSES, QUOTATION_MARKS
from shiftalign.links.alignment import Alignment, Link
from shiftalign.placing.word_table import bracket_pairs
from shiftalign.text.words import Pair, Words

# These numbers are a judgement.
_MAX_GLOSS_WORDS = 12
_MAX_OTHER_WORDS = 2  # A gloss may also name its language, as in '(engl.: repository)'.
_MAX_ENDING = 2  # The letters by which 'repositories' is longer than 'repository'.
_MIN_TRANSLATION_LINK = 0.3
_GLOSS_LINK = 0.25  # This is strong enough to place a span, but only as a guess.
_GLOSS_SEPARATORS = frozenset(QUOTATION_MARKS + FULL_WIDTH_PAUSES + CJK_COMMAS + ".,:;")


class GlossedPair:
    """Hides a translation's glosses from the aligner, and then maps the links back.

    Args:
        pair: The words of a source and of its translation.
        hides: Whether to hide the glosses at all.
    """

    def __init__(self, pair: Pair, *, hides: bool = True) -> None:
        self._target = pair.target
        self._glosses: list[list[Link]] = []
        hidden: set[int] = set()
        source, target = (tuple(word.casefold() for word in words) for words in pair)
        bracketed = {i for first, last in _brackets(source) for i in range(first, last)}
        for opener, closer in _brackets(target) if hides else ():
            inside = range(opener + 1, closer)
            copies = [inside] if bracketed else [inside, *_lower_case_ends(pair.target, inside)]
            all_links = (_link_copy(source, target, copy, bracketed) for copy in copies)
            if opener > 0 and (links := next(filter(None, all_links), None)):
                self._glosses.append(links)
                hidden.update(range(opener, closer + 1))
        self._shown = [j for j in range(len(target)) if j not in hidden]
        self.words_to_align = Pair(pair.source, tuple(pair.target[j] for j in self._shown))
        """The pair without its glosses."""

    def restore(self, links: Iterable[Link]) -> tuple[Link, ...]:
        """Turn links of `words_to_align` into those of the whole pair.

        A gloss is linked to its original only if that has no other translation.
        """
        restored = [link._replace(target=self._shown[link.target]) for link in links]
        translated = {link.source for link in restored if link.probability > _MIN_TRANSLATION_LINK}
        for gloss in self._glosses:
            if not any(link.source in translated for link in gloss):
                restored += gloss
        return tuple(sorted(restored))

    def restore_alignment(self, alignment: Alignment) -> Alignment:
        """Turn an alignment of `words_to_align` into one of the whole pair."""
        if not self._glosses:
            return alignment
        links = () if alignment.error else self.restore(alignment.links)
        return replace(alignment, target=self._target, links=links)


def _brackets(words: Words) -> list[tuple[int, int]]:
    """Return the word indices of each pair of brackets that could hold a gloss.

    One word in square brackets is more often the name of a button, as in [OK].
    """
    return [
        (opener, closer)
        for opener, closer in bracket_pairs(words)
        if words[opener] in "(（" or (words[opener] == "[" and closer - opener > 2)
    ]


def _lower_case_ends(words: Words, inside: range) -> list[range]:
    """Return the ends of the words `inside` two brackets that may follow the name of a language.

    An example is '(en anglais firewall)'. Only common words count, since a name is copied anyway.
    """
    ends = (inside[n_skipped:] for n_skipped in range(1, _MAX_OTHER_WORDS + 1))
    return [end for end in ends if all(words[j].isalpha() and words[j].islower() for j in end)]


def _link_copy(source: Words, target: Words, inside: range, bracketed: set[int]) -> list[Link]:
    """Link the words `inside` two brackets to the source words that they copy, if they do.

    `bracketed` has the source words that are in brackets themselves. Their copy is no gloss.
    """
    if len(inside) > _MAX_GLOSS_WORDS:
        return []
    n_words = sum(_has_letter(target[j]) for j in inside)
    for is_phrase, group in groupby(inside, lambda j: target[j] not in _GLOSS_SEPARATORS):
        copy = list(group)
        n_copied = sum(_has_letter(target[j]) for j in copy)
        if not is_phrase or not n_copied or n_words - n_copied > _MAX_OTHER_WORDS:
            continue
        starts = [
            start
            for start in range(len(source) - len(copy) + 1)
            if all(_is_same_word(source[i], target[j]) for i, j in enumerate(copy, start))
        ]
        if starts and bracketed.isdisjoint(starts):
            return [Link(i, j, _GLOSS_LINK) for start in starts for i, j in enumerate(copy, start)]
    return []


def _has_letter(word: str) -> bool:
    """Return True if a word is not just a number or punctuation."""
    return any(map(str.isalpha, word))


def _is_same_word(original: str, copy: str) -> bool:
    """Return True if a copy is its original, or the singular that a gloss gives for a plural."""
    is_inflected = original.startswith(copy[:-1]) and 0 < len(original) - len(copy) <= _MAX_ENDING
    return original == copy or (len(copy) > 2 * _MAX_ENDING and is_inflected)
