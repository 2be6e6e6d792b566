"""Compare the numbers of two texts, however each language writes them."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

from shiftalign.segments.scanner import blank_protected

_DIGITS = re.compile(r"\d+")
# Chinese, Japanese and Korean write these powers of ten inside a number, as in 3万5千.
_POWERS = {
    "百": 2,
    "백": 2,
    "千": 3,
    "천": 3,
    "万": 4,
    "萬": 4,
    "만": 4,
    "亿": 8,
    "億": 8,
    "억": 8,
    "兆": 12,
}
_POWER_CHARACTERS = "".join(_POWERS)
_TERM = r"\d{1,12}(?:,\d{3})?(?!\d)"
_NUMBER = re.compile(
    r"(?=\d)(?:"  # Looking ahead makes the search for a number several times as fast.
    rf"(?:{_TERM}[{_POWER_CHARACTERS}]{{1,2}}){{1,8}}{_TERM}[{_POWER_CHARACTERS}]{{0,2}}"
    r"|\d+(?:[.,٫٬．]\d+|(?:[ '’，\xa0\u202f\u2009]| [.,] )\d{3}(?!\d)| [.,] \d\d?(?!\d))*)"
)
# These words scale a number. Each key lists the powers of ten that they mean in some language.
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
_ANY_SCALE = re.compile(rf"\s?-?(?:{'|'.join(_SCALES.values())})", re.I)
_NEGATIVE = re.compile(r"(?:(?:^|[^\d\s]\s|[(=])-|(?<![\d\s])\s?−|^−)[$€£¥]?$")
_MAY_BE_NEGATIVE = re.compile(
    r"[-−–—]|minus|moins|menos|meno|минус|零下|负|マイナス", re.IGNORECASE
)
_AFTERNOON = re.compile(r"(?:[:.]\d\d)?\s?(?:p\. ?m|pm\b|o'clock|点|時)", re.IGNORECASE)
_DECADE = re.compile(r"['’]?s\b|er|年代|-?[ехt]")
_YEAR_BEFORE = re.compile(r"(?<!\d)(\d\d)\d\d ?[-–/] ?$")  # This precedes the 99 of 1998-99.
_MAX_DIGITS = 100  # A judgement. It keeps a very long run of digits cheap to compare.


class Number(NamedTuple):
    """A number in a text: its offsets in code points, and what it may mean."""

    start: int
    end: int
    values: frozenset[Decimal]
    """The values that it may have: 1,500 is either fifteen hundred or one and a half."""
    is_scaled: bool = False
    """Whether a word such as 'million' follows. The values then include that factor."""


class Numeral(NamedTuple):
    """A numeral is one word of a number, such as 'twenty' or 'million'."""

    value: int
    is_scale: bool = False
    """Whether it multiplies the number before it, as 'hundred' does."""


def combine(numerals: Sequence[Numeral]) -> int | None:
    """Return the number that these numerals make in this order, or None if they make none."""
    terms: list[int] = []
    for value, is_scale in numerals:
        if is_scale:
            multiplier = 0
            while terms and terms[-1] < value:
                multiplier += terms.pop()
            value *= multiplier or 1
        if terms and (not value or terms[-1] % 10 ** len(str(value))):
            return None
        terms.append(value)
    return sum(terms)


def unmatched_numbers(source: str, target: str) -> tuple[list[Number], list[Number]]:
    """Return the numbers that only the source has, and those that only the target has.

    A date or a time may match part by part, in any order.
    """
    source_only, target_only = _without_shared(_find_numbers(source), _find_numbers(target))
    if not source_only and not target_only:
        return [], []
    source_parts = _parts_of(source_only, source)
    target_parts = _parts_of(target_only, target)
    is_one_each = len(source_only) == len(target_only) == 1
    are_quantities = is_one_each and source_only[0].values and target_only[0].values
    if are_quantities and len(source_parts) == len(target_parts):
        return source_only, target_only  # 1.5 is not 5.1.
    source_parts, target_parts = _without_shared(source_parts, target_parts)
    return _containing(source_only, source_parts), _containing(target_only, target_parts)


def differing_numbers(source: str, target: str) -> str | None:
    """Return a warning if each text has a number that the other lacks, and else None."""
    if not _DIGITS.search(source) or not _DIGITS.search(target):
        return None
    source, target = blank_protected(source), blank_protected(target)
    source_only, target_only = unmatched_numbers(source, target)
    if not source_only or not target_only:
        return None
    in_source = " and ".join(_as_written(number, source)[:30] for number in source_only[:5])
    in_target = " and ".join(_as_written(number, target)[:30] for number in target_only[:5])
    return f"numbers differ: the source has {in_source}, and the target {in_target}"


def _as_written(number: Number, text: str) -> str:
    """Return a number as the text writes it, with any word such as 'million' that follows."""
    return text[number.start : guess_scale(text, number.end)[1]]


def guess_scale(text: str, start: int) -> tuple[tuple[int, ...], int]:
    """Read a word such as 'million' at this offset, without knowing the text's language.

    Returns:
        The powers of ten that the word means in some language, and where it ends. If there is no
        such word, they are () and `start`.
    """
    for pattern, powers in _SCALED if _ANY_SCALE.match(text, start) else ():
        if scale := pattern.match(text, start):
            rest_of_word = "".join(takewhile(str.islower, text[scale.end() :]))
            return powers, scale.end() + len(rest_of_word)
    return (), start


def _containing(numbers: Sequence[Number], parts: Sequence[Number]) -> list[Number]:
    """Return the numbers that contain any of these digit groups, other than the 00 of 10:00."""
    starts = {part.start for part in parts if part.values != {0} or part.end - part.start != 2}
    return [number for number in numbers if not starts.isdisjoint(range(number.start, number.end))]


def _without_shared(
    first: Sequence[Number], second: Sequence[Number]
) -> tuple[list[Number], list[Number]]:
    """Return both lists without the numbers that they share, however often each is repeated."""
    return _missing_from(first, second), _missing_from(second, first)


def _missing_from(numbers: Sequence[Number], others: Sequence[Number]) -> list[Number]:
    """Return those of `numbers` that equal none of `others`.

    A bare number may be followed by a word for 'million' that is not known here. So a bare number
    also matches a scaled one that has the same significant digits.
    """
    values = {value for other in others for value in other.values}
    digits_by_scaling: dict[bool, set[tuple[int, ...]]] = {False: set(), True: set()}
    for other in others:
        digits_by_scaling[other.is_scaled].update(map(significant_digits, other.values))
    missing = []
    for number in numbers:
        digits = map(significant_digits, number.values)
        is_new_value = values.isdisjoint(number.values)
        if is_new_value and digits_by_scaling[not number.is_scaled].isdisjoint(digits):
            missing.append(number)
    return missing


def significant_digits(value: Decimal) -> tuple[int, ...]:
    """Return a value's digits without its scale, so that 1.5 and 1,500,000 both give (1, 5)."""
    return value.normalize().as_tuple().digits


def read_digits(text: str) -> list[Number]:
    """Return every number that a text writes in digits, without regard to the word after it."""
    return [_read_number(text, *match.span()) for match in _NUMBER.finditer(text)]


def digit_groups(text: str, start: int, end: int) -> list[Number]:
    """Return each run of digits in a span as a number of its own, as for a date's parts."""
    return [_read_number(text, *match.span()) for match in _DIGITS.finditer(text, start, end)]


def _find_numbers(text: str) -> list[Number]:
    """Return every number that a text writes in digits, with the effect of the word after it."""
    return [_with_next_word(number, text) for number in read_digits(text)]


def _parts_of(numbers: Sequence[Number], text: str) -> list[Number]:
    """Return the digit groups of all these numbers, with the effect of the word after each."""
    return [
        _with_next_word(group, text)
        for number in numbers
        for group in digit_groups(text, number.start, number.end)
    ]


def _with_next_word(number: Number, text: str) -> Number:
    """Return a number scaled by a word such as 'million', and with 15 as a value of 3 pm."""
    values = number.values
    if _AFTERNOON.match(text, number.end):
        values |= {value + 12 for value in values if value < 12}
    if powers := guess_scale(text, number.end)[0]:
        values = frozenset(value * 10**power for value in values for power in powers)
    return number._replace(values=values, is_scaled=bool(powers))


def _read_number(text: str, start: int, end: int) -> Number:
    """Return the number at text[start:end], with its sign and any short form of a year."""
    values = _possible_values(text[start:end][:_MAX_DIGITS])
    before = text[max(start - 8, 0) : start]
    if _DECADE.match(text, end):
        values |= {value % 100 for value in values if 1000 < value < 2100}
    if end - start == 2 and (year := _YEAR_BEFORE.search(before)):
        values |= {value + 100 * int(year[1]) for value in values}
    if _NEGATIVE.search(before):
        values = {-value for value in values}
    elif _MAY_BE_NEGATIVE.search(before):
        values |= {-value for value in values}
    return Number(start, end, frozenset(values))


def _possible_values(written: str) -> set[Decimal]:
    """Return the values that digits and separators may have in any language. A date has none."""
    if written.isdecimal():
        return {Decimal(written)}
    if re.search(f"[{_POWER_CHARACTERS}]", written):
        terms = re.findall(r"\d+|\D", written.replace(",", ""))
        total = combine(
            [
                Numeral(10 ** _POWERS[term], True) if term in _POWERS else Numeral(int(term))
                for term in terms
            ]
        )
        return set() if total is None else {Decimal(total)}
    normalised = unicodedata.normalize("NFKC", written).replace("٫", ".").replace("٬", ",")
    groups = re.findall(r"\d+", normalised)
    separators = [separator.strip() for separator in re.findall(r"\D+", normalised)][
        : len(groups) - 1
    ]
    readings = set()
    if _is_grouped(groups, separators):
        readings.add(Decimal("".join(groups)))
    has_point = (
        separators and separators[-1] in (".", ",") and separators[-1] not in separators[:-1]
    )
    if has_point and _is_grouped(groups[:-1], separators[:-1]):
        readings.add(Decimal(f"{''.join(groups[:-1])}.{groups[-1]}"))
    return readings


def _is_grouped(groups: Sequence[str], separators: Sequence[str]) -> bool:
    """Return True if runs of digits form one whole number, grouped in thousands or in lakhs."""
    if len(groups) == 1:
        return True
    have_usual_sizes = len(groups[-1]) == 3 and all(len(group) in (2, 3) for group in groups[1:])
    return (
        have_usual_sizes
        and len(groups[0]) <= 3
        and int(groups[0]) > 0
        and len(set(separators)) == 1
    )
