"""The checks that read the two texts, and hardly need their links."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from shiftalign.jobs.filter.case import Case
from shiftalign.jobs.filter.verdicts import Reason
from shiftalign.links.alignment import Alignment
from shiftalign.text.identification import other_language
from shiftalign.text.languages import language_name
from shiftalign.text.numbers import Number, unmatched_numbers
from shiftalign.text.placeholders import placeholders, unnumbered, usual_form
from shiftalign.text.words import Pair

_FEWEST_IDENTIFIED_BYTES = 12
_FOR_A_LABEL = 5  # Times the usual lead.
_LONGEST_NAME = 2  # Words.
_OFTEN_IMPLIED = {0, 1}  # As in 'no' and 'a'.
_SPELLED_OUT = 0.2  # The weakest link by which a word counts as a number's translation.


def check_copy(case: Case, cutoff: float) -> Reason | None:
    """Names and single words are often the same in both languages."""
    source, target = _plain_words(case)
    known = {word.casefold() for word in source}
    ordinary = [word for word in target if not word[0].isupper()]
    if [word.casefold() for word in source] == [word.casefold() for word in target]:
        is_copy = len(target) > (1 if ordinary else _LONGEST_NAME)
    else:
        n_copied = sum(word.casefold() in known for word in ordinary)
        is_copy = n_copied >= max(3, cutoff * len(ordinary))
    return Reason("copy", "untranslated copy") if is_copy else None


def check_language(case: Case, cutoff: float) -> Reason | None:
    """Words that both sides have, such as names, are left out."""
    words = _plain_words(case)
    for k, (side, expected) in enumerate(zip(Pair._fields, case.langs, strict=True)):
        text = case.prose[k]
        for word in {word for word in words[1 - k] if word[0].isupper()}.intersection(words[k]):
            text = text.replace(word, "") if len(word) > 3 else text
        text = " ".join(text.split())
        n_bytes = len("".join(filter(str.isalpha, text)).encode())
        if expected and n_bytes >= _FEWEST_IDENTIFIED_BYTES and len(words[k]) > 1:
            found, lead = other_language(text, expected)
            if lead > cutoff * (_FOR_A_LABEL if _is_label(words[k]) else 1):
                names = f"{language_name(found)}, not {language_name(expected)}"
                return Reason("language", f"wrong language: the {side} seems to be {names}")
    return None


def _is_label(words: Sequence[str]) -> bool:
    """A few words, or mostly names. So is a little Japanese that happens to have no kana."""
    is_brief = len(words) < 3 or sum(map(len, words)) < 10
    return is_brief or 4 * sum(word.istitle() for word in words) >= 3 * len(words)


def _plain_words(case: Case) -> list[list[str]]:
    """Each side's words that have letters and are no placeholder."""
    own = case.alignment
    sides = zip((own.source, own.target), (own.source_offsets, own.target_offsets), strict=True)
    return [
        [
            word
            for word, (start, _) in zip(words, offsets or (), strict=True)
            if prose[start].isalpha()
        ]
        for prose, (words, offsets) in zip(case.prose, sides, strict=True)
    ]


def check_numbers(case: Case, cutoff: float) -> Reason | None:
    lacking = [
        [number for number in numbers if not _is_spelled_out(number, side, case.alignment)]
        for side, numbers in enumerate(unmatched_numbers(*case.prose))
    ]
    if not all(lacking):
        lacking = [[k for k in own if k.values.isdisjoint(_OFTEN_IMPLIED)] for own in lacking]
    if not any(lacking):
        return None
    source, target = (tuple((k.start, k.end) for k in own) for own in lacking)
    written = (
        [text[start:end] for start, end in spans]
        for text, spans in zip(case.texts, (source, target), strict=True)
    )
    return Reason("numbers", f"numbers differ: {_only_in(*written)}", source, target)


def _is_spelled_out(number: Number, side: int, alignment: Alignment) -> bool:
    """Whether its best link is to a word without digits, as that of 3 may be to March."""
    offsets = (alignment.source_offsets, alignment.target_offsets)[side] or ()
    own = {k for k, (start, end) in enumerate(offsets) if start < number.end and number.start < end}
    links = [link for link in alignment.links if link[side] in own]
    best = max(links, key=lambda link: link.probability, default=None)
    if best is None or best.probability < _SPELLED_OUT:
        return False
    partner = alignment.source[best.source] if side else alignment.target[best.target]
    return any(map(str.isalpha, partner)) and not any(map(str.isdecimal, partner))


def check_placeholders(case: Case, cutoff: float) -> Reason | None:
    source, target = (
        placeholders(text) + _code_names(code.markup for code in codes if code.start == code.end)
        for text, codes in zip(case.texts, case.codes, strict=True)
    )
    source -= Counter(map(usual_form, case.spared)) - target
    if source == target:
        first, second = map(unnumbered, case.texts)
        if len(first) != len(second) or first == second:
            return None
        return Reason(
            "placeholders", f"placeholders differ: the target's order is {' '.join(second)}"
        )
    lacking = list((source - target).elements()), list((target - source).elements())
    return Reason("placeholders", f"placeholders differ: {_only_in(*lacking)}")


def _code_names(markups: Iterable[str]) -> Counter[str]:
    """Of a memory's inline codes. Ids may be the target's own, and a mark is only a remark."""
    names = (re.match(r"<(?:\w+:)?(\w+)", markup) for markup in markups)
    return Counter(f"<{name[1]}>" for name in names if name and name[1] not in ("mrk", "sm", "em"))


def _only_in(source: list[str], target: list[str]) -> str:
    sides = zip(Pair._fields, (source, target), strict=True)
    return ", and ".join(
        f"only the {side} has {' and '.join(own[:5])}" for side, own in sides if own
    )
