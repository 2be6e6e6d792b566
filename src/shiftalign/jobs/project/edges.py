"""Widen a span to what its language counts as part of it, though no source word stands for that."""

import re

from shiftalign.jobs.project.ranges import Located, Range
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair, Words, is_unspaced

_YEAR_OR_DAY = re.compile(r"(?:^|\D)\d{4}$|月\d\d?$")
_DATE_UNITS = ("年", "日", "号", "년", "일")
_NEGATIONS = frozenset(["no", "not", "non", "nicht", "ne", "não", "nu", "не", "δεν", "不"])
_ENGLISH_NEGATION = re.compile(r"no[tn]?$|non\w|never|cannot|n['’]t", re.IGNORECASE)
_ARTICLES = frozenset(
    "el la los las un una le les l' l’ une il lo gli uno os um uma der die das "  # noqa: SIM905
    "den dem ein eine einen einem einer het een ο η το οι τα τον την".split()
)
_ENGLISH_ARTICLES = ("the", "a", "an")
_DETERMINERS = (*_ENGLISH_ARTICLES, "its", "his", "her", "their", "this", "these", "'s")
_RANGES = {"de": "a à", "del": "al", "da": "a", "dal": "al", "von": "bis", "от": "до"}
_REFLEXIVES = ("se", "s'", "s’", "si")
_LINKED = 0.5
_MOST_GLOSSED = 8  # Words, of a name that is followed by its source in brackets.
_LONG_PHRASE = 4


def widened(place: Located, words: Range, pair: Pair, links: Array, *, is_phrase: bool) -> Located:
    """`words` are the source's. A phrase, unlike a name, takes its article and its title marks."""
    start, end, confidence = place
    source, target = pair.source[slice(*words)], pair.target
    before, after = "".join(target[max(0, start - 1) : start]), "".join(target[end : end + 1])
    rivals = links[: words[0]].max(0, initial=0) + links[words[1] :].max(0, initial=0)
    if after in _DATE_UNITS and _YEAR_OR_DAY.search("".join(target[start:end])):
        end += 1
    if _belongs(before, source, target[start:end]):
        start -= 1
    elif is_phrase and (before, after) == ("《", "》"):
        start, end = start - 1, end + 1
    elif is_phrase and before + after in ("()", "（）") and target[start:end] == source:
        first = start - 1  # The copy is only a gloss on the words before it.
        while start - first <= _MOST_GLOSSED and first and is_unspaced(target[first - 1][0]):
            if rivals[first - 1] > _LINKED:
                break
            first -= 1
        start, end = (first, end + 1) if first < start - 1 else (start, end)
    elif is_phrase and start and rivals[start - 1] < _LINKED:
        previous = pair.source[words[0] - 1] if words[0] else ""
        start -= _opens_phrase(before, previous, source, target[start:end])
    return Located(start, end, confidence)


def _belongs(before: str, source: Words, found: Words) -> bool:
    """Without it, the span would mean something else."""
    if before == "第" or (before.isdigit() and found[0] in ("世纪", "世紀")):
        return True
    return before.lower() in _NEGATIONS and any(map(_ENGLISH_NEGATION.match, source[:2]))


def _opens_phrase(before: str, previous: str, source: Words, found: Words) -> bool:
    """`before` translates no other word. `previous` is the word before the source's span."""
    word = before.lower()
    if word in _REFLEXIVES or set(_RANGES.get(word, "").split()) & set(found[1:2]):
        return True
    if word not in _ARTICLES or previous.lower() in _DETERMINERS or not source[0].isalpha():
        return False
    if source[0].lower() in _ENGLISH_ARTICLES:
        return found[0].lower() not in _ARTICLES
    is_name = all(own[0].isupper() for own in source[-2:])
    return (before.istitle() and len(source) > 1) or (len(source) >= _LONG_PHRASE and not is_name)
