"""Compare the numbers of two texts, however each language writes them."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

from shiftalign.text.placeholders import without_protected

_DIGIT = re.compile(r"\d")
_POWERS = {"千": 3, "천": 3, "万": 4, "萬": 4, "만": 4, "亿": 8, "億": 8, "억": 8, "兆": 12}
_MYRIADS = "".join(_POWERS)
_NUMBER = re.compile(
    rf"(?:\d+[{_MYRIADS}])+\d+[{_MYRIADS}]?"
    r"|\d+(?:[.,٫٬．]\d+|(?:[ '’，\xa0\u202f\u2009]| [.,] )\d{3}(?!\d)| [.,] \d\d?(?!\d))*"
)
# The words that scale a number, each with the powers of ten that it stands for in some language.
_SCALES = {
    (9,): r"milliard|mil[ij]+ard|miljard|mili[aá]rd|mil millones|bn\b|mrd\b|mld\b|млрд|мил+иард|"
    r"мільярд|مليار|tỷ|十[亿億]",
    (9, 12): r"bil+[ijhaoóõe]|tril|трил|трлн|兆|조|万亿",
    (8,): r"[亿億억]",
    (7,): r"千[万萬]|천만|crore|करोड़",
    (6,): r"mil+[ijh]*[aoóõu]?[noõã]|mio\b|mln\b|m\b|млн|мил+ион|мільйон|مليون|triệu|百[万萬]",
    (5,): r"lakh|लाख",
    (4,): r"[万萬만]",
    (3,): r"thousand|tausend|mil(?:le|a)?\b|k\b|tys|тыс|тис|хил|ألف|[千천]",
}
_SCALED = [(re.compile(rf"\s?-?(?:{words})", re.I), powers) for powers, words in _SCALES.items()]
_NEGATIVE = re.compile(r"(?:^|[^\d\s]\s|\()[-−]$")
_MAY_BE_NEGATIVE = re.compile(
    r"[-−–—]|minus|moins|menos|meno|минус|零下|负|マイナス", re.IGNORECASE
)
_AFTERNOON = re.compile(r"(?:[:.]\d\d)?\s?(?:p\. ?m|pm\b|o'clock|点|時)", re.IGNORECASE)
_DECADE = re.compile(r"['’]?s\b|er|年代|-?[ехt]")
_YEAR_BEFORE = re.compile(r"(?<!\d)(\d\d)\d\d ?[-–/] ?$")  # As in 1998-99.
_MOST_DIGITS = 100


class Number(NamedTuple):
    """As it stands in a text."""

    start: int
    end: int
    values: frozenset[Decimal]
    """What it may mean: 1,500 is a thousand and a half, or one and a half."""
    is_scaled: bool = False
    """Whether a word such as 'million' follows. Its values then have that in them."""


def unmatched_numbers(source: str, target: str) -> tuple[list[Number], list[Number]]:
    """Those of each text that the other lacks. A date or a time may match part by part."""
    first, second = _unmatched(_numbers(source), _numbers(target))
    if not first and not second:
        return first, second
    parts = _unmatched(_parts(first, source), _parts(second, target))
    is_swap = len(first) == len(second) == 1 and first[0].values and second[0].values
    if is_swap and len(_parts(first, source)) == len(_parts(second, target)):
        return first, second  # 1.5 is not 5.1.
    return _holding(first, parts[0]), _holding(second, parts[1])


def differing_numbers(source: str, target: str) -> str | None:
    """A warning, if each text has a number that the other lacks."""
    if not _DIGIT.search(source) or not _DIGIT.search(target):
        return None
    texts = without_protected(source), without_protected(target)
    first, second = (
        " and ".join(_as_written(number, text)[:30] for number in numbers[:5])
        for text, numbers in zip(texts, unmatched_numbers(*texts), strict=True)
    )
    if not first or not second:
        return None
    return f"numbers differ: the source has {first}, and the target {second}"


def _as_written(number: Number, text: str) -> str:
    """With any word such as 'million'."""
    scales = (found for words, _ in _SCALED if (found := words.match(text, number.end)))
    if (scale := next(scales, None)) is None:
        return text[number.start : number.end]
    rest_of_word = "".join(takewhile(str.islower, text[scale.end() :]))
    return text[number.start : scale.end()] + rest_of_word


def _holding(numbers: Sequence[Number], parts: Sequence[Number]) -> list[Number]:
    """The numbers that these parts are of. The 00 of 10:00 is often left out."""
    starts = [part.start for part in parts if part.values != {0} or part.end - part.start != 2]
    return [k for k in numbers if any(k.start <= start < k.end for start in starts)]


def _unmatched(
    first: Sequence[Number], second: Sequence[Number]
) -> tuple[list[Number], list[Number]]:
    """A number may be said once on one side, and twice on the other."""

    def lacking(numbers: Sequence[Number], others: Sequence[Number]) -> list[Number]:
        values = {value for other in others for value in other.values}
        # A bare number may have a word after it that is not known here.
        bare, scaled = (
            {_digits(value) for other in others if other.is_scaled == own for value in other.values}
            for own in (False, True)
        )
        return [
            number
            for number in numbers
            if values.isdisjoint(number.values)
            and (bare if number.is_scaled else scaled).isdisjoint(map(_digits, number.values))
        ]

    return lacking(first, second), lacking(second, first)


def _digits(value: Decimal) -> tuple[int, ...]:
    """The same for 1.5 million and 150万."""
    return value.normalize().as_tuple().digits


def _numbers(text: str) -> list[Number]:
    return [_number(found, 0, text) for found in _NUMBER.finditer(text)]


def _parts(numbers: Sequence[Number], text: str) -> list[Number]:
    return [
        _number(found, number.start, text)
        for number in numbers
        for found in re.finditer(r"\d+", text[number.start : number.end])
    ]


def _number(found: re.Match[str], offset: int, text: str) -> Number:
    start, end = offset + found.start(), offset + found.end()
    values = _readings(found[0][:_MOST_DIGITS])
    if _AFTERNOON.match(text, end):
        values |= {value + 12 for value in values if value < 12}
    if _DECADE.match(text, end):
        values |= {value % 100 for value in values if 1000 < value < 2100}
    if end - start == 2 and (year := _YEAR_BEFORE.search(text[max(start - 8, 0) : start])):
        values |= {value + 100 * int(year[1]) for value in values}
    powers = next((own for words, own in _SCALED if words.match(text, end)), ())
    if powers:
        values = {value * 10**power for value in values for power in powers}
    before = text[max(start - 8, 0) : start]
    if _NEGATIVE.search(before):
        values = {-value for value in values}
    elif _MAY_BE_NEGATIVE.search(before):
        values |= {-value for value in values}
    return Number(start, end, frozenset(values), bool(powers))


def _readings(written: str) -> set[Decimal]:
    if written.isdecimal():
        return {Decimal(written)}
    if re.search(f"[{_MYRIADS}]", written):
        terms = re.findall(r"(\d+)(\D?)", written)
        return {Decimal(sum(int(digits) * 10 ** _POWERS.get(unit, 0) for digits, unit in terms))}
    plain = unicodedata.normalize("NFKC", written).replace("٫", ".")
    groups = re.findall(r"\d+", plain)
    marks = [mark.strip() for mark in re.findall(r"\D+", plain)][: len(groups) - 1]
    readings = set()
    if _is_grouped(groups, marks):
        readings.add(Decimal("".join(groups)))
    has_point = marks and marks[-1] in (".", ",") and marks[-1] not in marks[:-1]
    if has_point and _is_grouped(groups[:-1], marks[:-1]):
        readings.add(Decimal(f"{''.join(groups[:-1])}.{groups[-1]}"))
    return readings


def _is_grouped(groups: Sequence[str], marks: Sequence[str]) -> bool:
    """In thousands, or in India's lakhs."""
    if len(groups) == 1:
        return True
    are_even = len(groups[-1]) == 3 and all(len(group) in (2, 3) for group in groups[1:])
    return are_even and len(groups[0]) <= 3 and int(groups[0]) > 0 and len(set(marks)) == 1
