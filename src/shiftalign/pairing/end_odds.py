"""Judge from one document alone how likely a sentence is to end at each possible place.

A logistic regression reads the shapes of the words on both sides, and how the rest of the document
uses those words. No feature names a word or a language. `recipes/sentence_ends.py` fits it to news
in over a hundred languages.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import log

from shiftalign.characters import SENTENCE_CLOSERS, SENTENCE_ENDS
from shiftalign.text.passages import Passage
from shiftalign.text.sentences import PossibleEnd, possible_ends, with_plain_punctuation
from shiftalign.weights.regression import shipped_regressions

# These log odds are judgements, for a place where two lines were joined on a guess.
_CONTINUED_LOG_ODDS = -3.0  # Lower case follows, or a comma comes before.
_WRAPPED_LINE_LOG_ODDS = -1.5  # Half of the paragraph's line breaks are of that kind.
_NEW_LINE_LOG_ODDS = 0.25
_NO_SENTENCE_AFTER = (",", "，", "、", "،", ".")  # The regression alone judges a full stop.

_CONTEXT = 200  # So many characters on each side of a place are read.
_WORD = re.compile(r"[^\s.,;:!?…\"“”„«»()\[\]]+")
_WORD_AND_STOP = re.compile(rf"({_WORD.pattern})(\.?)")
_OTHER_STOP = re.compile(f"[{SENTENCE_ENDS}](?<![.!?…؟！？])")
_OUTER_MARKS = SENTENCE_CLOSERS + "„‘([¿¡-–— "


class DocumentHabits:
    """This counts how a document writes its words and its stops."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.words: Counter[str] = Counter()
        """How often each word stands without a full stop after it."""
        self.stopped_words: Counter[str] = Counter()
        """How often each word stands before a full stop."""
        for text in texts:
            for word, stop in _WORD_AND_STOP.findall(text):
                (self.stopped_words if stop else self.words)[word] += 1
        n_other_stops = sum(len(_OTHER_STOP.findall(text)) for text in texts)
        self.other_stop_share = n_other_stops / (n_other_stops + self.stopped_words.total() + 1)
        """The share of its stops that are no full stop, but a danda or the like."""
        first_letters = [text.lstrip(_OUTER_MARKS)[:1] for text in texts]
        self.uses_capitals = 2 * sum(map(str.islower, first_letters)) < len(texts)
        """Whether its paragraphs start with something other than lower case."""


def end_log_odds(passages: Sequence[Passage], language: str) -> list[dict[int, float]]:
    """Map, for each passage, the offset of each possible end to the log odds that it is one."""
    regression = shipped_regressions("pairing")["sentence ends"]
    texts = [with_plain_punctuation(passage.text, passage.code_spans) for passage in passages]
    habits = DocumentHabits(texts)
    by_passage = []
    for passage, text in zip(passages, texts, strict=True):
        log_odds = _line_log_odds(text, passage.line_starts, habits)
        ends = possible_ends(passage.text, language, passage.code_spans)
        for end, features in zip(ends, end_features(text, ends, habits), strict=True):
            score = regression.score(features)
            log_odds[end.offset] = max(score, log_odds.get(end.offset, score))
        by_passage.append(dict(sorted(log_odds.items())))
    return by_passage


def _line_log_odds(
    text: str, line_starts: Sequence[int], habits: DocumentHabits
) -> dict[int, float]:
    """Return the log odds that a sentence starts at each offset where a line did."""
    continued = {
        offset
        for offset in line_starts
        if text[max(offset - 2, 0) : offset].rstrip().endswith(_NO_SENTENCE_AFTER)
        or _is_lower_case(text[offset], habits)
    }
    is_wrapped = 2 * len(continued) >= len(line_starts)
    other_odds = _WRAPPED_LINE_LOG_ODDS if is_wrapped else _NEW_LINE_LOG_ODDS
    return dict.fromkeys(line_starts, other_odds) | dict.fromkeys(continued, _CONTINUED_LOG_ODDS)


def end_features(
    text: str, ends: Sequence[PossibleEnd], habits: DocumentHabits
) -> Iterator[dict[str, float]]:
    """Yield the named features of each possible end of a paragraph with plain punctuation."""
    offsets = [0, *(end.offset for end in ends), len(text)]
    pieces = [text[start:end] for start, end in pairwise(offsets)]
    for end, (before, after) in zip(ends, pairwise(pieces), strict=True):
        before, after = before[-_CONTEXT:], after[:_CONTEXT]
        ending = before.rstrip(_OUTER_MARKS)
        is_ellipsis = ending.endswith(("..", "…"))
        is_full_stop = ending.endswith(".") and not is_ellipsis
        has_no_stop = not ending.endswith(tuple(SENTENCE_ENDS))
        is_closed = ending != before.rstrip()
        first_letter = after.lstrip(_OUTER_MARKS)[:1]
        recent_text = text[max(end.offset - _CONTEXT, 0) : end.offset]
        features = {
            "bias": 1.0,
            "first guess": end.is_likely,
            "full stop": is_full_stop,
            "ellipsis": is_ellipsis,
            "no stop": has_no_stop,
            "no stop, first guess": has_no_stop and end.is_likely,
            "no stop, length before": has_no_stop * log(len(before)),
            "no stop, length after": has_no_stop * log(len(after)),
            "no stop, before a capital": has_no_stop and first_letter.isupper(),
            "closing mark": is_closed,
            "inside brackets": recent_text.rfind("(") > recent_text.rfind(")"),
            "before lower case": _is_lower_case(first_letter, habits),
            "before a capital": first_letter.isupper(),
            "before a digit": first_letter.isdigit(),
        }
        is_bare_stop = is_full_stop and not is_closed
        for name, value in _full_stop_features(before, after, habits).items():
            features[f"full stop, {name}"] = is_bare_stop * value
        yield features


def _is_lower_case(letter: str, habits: DocumentHabits) -> bool:
    """Return True if a sentence in this document would have started with this letter's capital."""
    return habits.uses_capitals and letter.title() != letter  # Georgian has no title case.


def _full_stop_features(before: str, after: str, habits: DocumentHabits) -> dict[str, float]:
    """Return the features that tell if the full stop between two texts is an abbreviation's."""
    words_before, words_after = _WORD.findall(before) or [""], _WORD.findall(after) or [""]
    word, next_word = words_before[-1], words_after[0]
    n_letters = sum(map(str.isalpha, word))
    base_letters = unicodedata.normalize("NFD", word).lower()
    is_cased = word.lower() != word.upper()
    is_short = 0 < n_letters <= 4
    return {
        "other stops": habits.other_stop_share,
        "no space": not before[-1].isspace(),
        "number": word.isdigit(),
        "number under 100": word.isdigit() and len(word) <= 2,
        **{f"{n} cased letters": is_cased and n_letters == n for n in (1, 2, 3, 4)},
        **{f"{n} caseless letters": not is_cased and n_letters == n for n in (1, 2, 3)},
        "short and capitalised": is_short and word.istitle(),
        "no vowel": bool(re.fullmatch("[b-df-hj-np-tv-xzбвгджзк-нп-тф-щ]+", base_letters))
        and not word.isupper(),
        "inner stop": before.rstrip().endswith(f".{word}."),
        "word occurs without a stop": n_letters > 1 and habits.words[word] > 0,
        "short word recurs only with a stop": (
            is_short and habits.stopped_words[word] > 1 and not habits.words[word]
        ),
        "one word before": len(words_before) == 1,
        "one short word after": len(words_after) == 1 and sum(map(str.isalpha, next_word)) <= 3,
        "next word occurs in lower case": (
            next_word.istitle() and habits.words[next_word.lower()] > 0
        ),
    }
