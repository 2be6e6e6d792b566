"""Read and write numbers in words, by ICU's spelling rules for about eighty languages."""

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache

from icu4py.messageformat import MessageFormat

from shiftalign.checks.numbers.cldr import (
    PhraseTable,
    fold,
    format_each,
    is_word_boundary,
    words_around_number,
)
from shiftalign.text.languages import cldr_locales
from shiftalign.text.numbers import Numeral, combine

# A language that lacks one of these rule sets uses its default one.
_GENDERS = ("", "-masculine", "-feminine", "-neuter")
_CARDINAL_RULES = (
    "numbering",
    *(f"cardinal{gender}" for gender in _GENDERS),
    "cardinal-genitive",
    "cardinal-masculine-genitive",
    "cardinal-alternate2",
    "cardinal-native",
    "cardinal-native-attributive",
)
_OTHER_RULES = ("numbering-year", *(f"ordinal{gender}" for gender in _GENDERS[:3]))
_LISTED_NUMBERS = (*range(101), *range(200, 1000, 100))
_NO_LOCALE = "qaa"  # ISO 639 keeps this code for private use.
_MAX_SPELLED_NUMBER = 10**13
_MAX_NUMERALS = 16


@cache
def _spellers(locale: str) -> list[tuple[str, MessageFormat]]:
    """Return a locale's distinct rule sets for spelling numbers, each with its name."""
    # ICU uses the machine's locale in place of rules that it lacks.
    spelled, default = (format_each("{x,spellout}", name, [1987]) for name in (locale, _NO_LOCALE))
    if spelled == default and not _is_machine_language(locale):
        return []
    spellers: dict[tuple[str, ...], tuple[str, MessageFormat]] = {}
    for rules in (*_CARDINAL_RULES, *_OTHER_RULES):
        speller = MessageFormat(f"{{x,spellout,%spellout-{rules}}}", locale)
        sample = tuple(speller.format({"x": number}) for number in (1, 2, 3, 20, 1987))
        spellers.setdefault(sample, (rules, speller))
    return list(spellers.values())


def _is_machine_language(locale: str) -> bool:
    """Return True if ICU's default locale names a date as this one does."""
    from babel.dates import format_date

    date = datetime(2001, 1, 15, 12)
    (default,) = format_each("{x,date,EEEE MMMM}", _NO_LOCALE, [date])
    return format_date(date, "EEEE MMMM", locale) == default


def can_spell(language: str) -> bool:
    """Return True if ICU has rules for spelling numbers in this language."""
    return any(map(_spellers, cldr_locales(language)))


def _spell(speller: MessageFormat, number: int) -> str:
    """Return a number in folded words, without the marks at which they may be hyphenated."""
    return fold(re.sub("[\xad\u200b]", "", speller.format({"x": number})))


@cache
def scale_words(language: str) -> PhraseTable[int]:
    """Return a language's words such as 'million', each with its value."""
    return PhraseTable(_scale_entries(language), is_inflected=True)


def _scale_entries(language: str) -> Iterator[tuple[str, int]]:
    """Yield the words for powers of ten that a language's compact and spelled numbers use."""
    pattern = "{x,number,::compact-long group-off}"
    for locale in cldr_locales(language):
        seen: set[str] = set()
        for power in range(3, 13):
            if re.findall(r"\d+", format_each(pattern, locale, [7 * 10**power])[0]) == ["7"]:
                amounts = [int(count * 10**power) for count in (1, 1.5, 2, 5)]
                words = words_around_number(pattern, locale, amounts) - seen
                seen |= words  # A larger number may use the word again, with another before it.
                yield from ((fold(word), 10**power) for word in words if len(word.encode()) > 2)
        for _, speller in _spellers(locale)[:1]:
            seven = _spell(speller, 7)
            hundred = _spell(speller, 700).removeprefix(seven).strip()
            if _spell(speller, 100).endswith(hundred):
                yield hundred, 100
            thousand = _spell(speller, 7000).removeprefix(seven).strip()
            if _spell(speller, 1000).endswith(thousand):
                yield thousand, 1000


@cache
def number_words(language: str) -> PhraseTable[Numeral]:
    """Return the words from which a language makes its cardinal numbers."""
    scales = dict(_scale_entries(language))
    entries = [(word, Numeral(value, is_scale=True)) for word, value in scales.items()]
    for locale in cldr_locales(language):
        for rules, speller in _spellers(locale):
            if rules in _CARDINAL_RULES:
                spelled = ((_spell(speller, number), number) for number in _LISTED_NUMBERS)
                entries += [(word, Numeral(value)) for word, value in spelled if word not in scales]
    return PhraseTable(entry for entry in entries if not any(map(str.isdecimal, entry[0])))


@cache
def ordinal_words(language: str) -> PhraseTable[int]:
    """Return a language's ordinal numbers as far as a month has days, each with its value."""
    entries = (
        (_spell(speller, number), number)
        for locale in cldr_locales(language)
        for rules, speller in _spellers(locale)
        if rules.startswith("ordinal")
        for number in range(1, 32)
    )
    return PhraseTable(entries, is_inflected=True)


def read_number_words(text: str, start: int, language: str) -> tuple[Decimal, int] | None:
    """Return the value and the end of the number in words at an offset of a folded text, if any."""
    numerals: list[Numeral] = []
    reading, position = None, start
    while len(numerals) < _MAX_NUMERALS:
        meanings, end = number_words(language).match(text, position, in_compound=True)
        if not meanings or (value := combine([*numerals, min(meanings)])) is None:
            return reading
        numerals.append(min(meanings))
        if is_word_boundary(text, end):
            reading = Decimal(value), end
        position = end + (text[end : end + 1] == " ")
    return reading


def is_spelled_in(value: Decimal, text: str, language: str) -> bool:
    """Return True if a folded text seems to have this number in words, or in Roman numerals.

    The words may be ordinal, and may have another ending.
    """
    if not 0 <= value < _MAX_SPELLED_NUMBER or value % 1:
        return False
    matches = _spelling_pattern(int(value), language).finditer(text)
    return any(_is_whole_number(text, match, value, language) for match in matches)


def _is_whole_number(text: str, match: re.Match[str], value: Decimal, language: str) -> bool:
    """Return False if a match starts inside a word, or starts another number, as in 'sixty'."""
    reading = read_number_words(text, match.start(), language)
    is_another = reading is not None and reading[0] != value and reading[1] > match.end()
    return is_word_boundary(text, match.start()) and not is_another


@lru_cache(maxsize=4096)
def _spelling_pattern(number: int, language: str) -> re.Pattern[str]:
    """Return a pattern for the stems of all the ways to spell a number in a language."""
    spellers = (speller for locale in cldr_locales(language) for _, speller in _spellers(locale))
    patterns = []
    for spelling in sorted({_spell(speller, number) for speller in spellers}, key=len):
        if any(map(str.isdecimal, spelling)):
            continue
        pattern = r"\w* ?".join(
            re.escape(word[:-1]) + r"\w?" if len(word) > 4 else re.escape(word)
            for word in spelling.split()
        )
        is_short = len(spelling.encode()) < 4 and spelling.isascii()
        patterns.append(pattern + (r"\b" if is_short else ""))
    if 1 < number < 4000:
        roman = MessageFormat("{x,number}", "en@numbers=romanlow").format({"x": number})
        patterns.append(rf"{roman}(?![a-df-z])")  # French adds an e.
    return re.compile("|".join(reversed(patterns)) or "(?!)")
