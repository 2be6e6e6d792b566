"""Guess which parts of a text are placeholders, where its file names no syntax.

The patterns cover the common syntaxes together, and leave alone what prose also writes, such as
50% off, 10%-os and my%20file. Their bounds on length are judgements, and keep the search linear.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple


class Style(Enum):
    """The ways of writing a placeholder that a guess tells apart."""

    PRINTF = auto()
    """It is a printf conversion, such as %s, %2$d or %(name).2f."""
    DATE = auto()
    """It is a field of strftime that printf lacks, such as %Y."""
    NUMBERED = auto()
    """It is written as %1 is, which is also how Turkish and Basque write a percentage."""
    NAMED = auto()
    """It names its value between delimiters, as {name} and %name% do, or is a bare {}."""
    WORD = auto()
    """It is a sign and a word, such as @count or $file. Manuals translate such words."""
    PERCENT_SIGN = auto()
    """It is %%, which printf shows as one sign."""


class Guess(NamedTuple):
    """A stretch of text that looks like a placeholder."""

    start: int
    end: int
    style: Style


_WIDTH = r"(?:\*(?:\d\$)?|\d{0,3})(?:\.(?:\*(?:\d\$)?|\d{1,3}|(?=[sf]\b|l+[du])))?"
_SIZE = "(?:ll?|hh?|[Ljzt])"
_ARGUMENT = r"(?:\([\w.-]{1,60}\)|\d{1,2}\$|<\w{1,60}>|\[\d\])"
_NUMBER_AND_SPACE = r"\d[ \xa0\u202f]"  # A percent sign may follow, as in 10 %ige.
_NO_LETTER = "(?![a-z])"
_CONVERSION = "[diouxXeEfgGcsrpmv@]"
_PRINTF = (
    rf"%{_ARGUMENT}[-+#0']{{0,2}}{_WIDTH}{_SIZE}?{_CONVERSION}",
    rf"%(?:\d\$)?[-#0']{{0,2}}{_WIDTH}<PRI\w{{1,12}}>",
    # Straight after a number a percent sign is likely, so only the commonest forms count: IPv6%s.
    r"(?<=\d)%(?:[sd@]|0\d[dxX]|l+[dux])(?![a-z'’])",
    # A unit may follow a conversion that has a size, a precision or zeros, as in %lums.
    rf"(?<!\d)%[-+#0']{{0,2}}{_WIDTH}{_SIZE}(?:[du]|[ioxXfsc]{_NO_LETTER})",
    r"(?<!\d)%[-+#]?(?:\d{0,3}\.(?:\d{1,3}|\*)|\*|0\d)[diouxXeEfgGs]",
    rf"(?<!\d)%[-+#0]{{0,2}}{_WIDTH}(?:[sd@](?![a-z]{{3}})|I[du])",
    rf"(?<!\d)(?<!{_NUMBER_AND_SPACE})%(?:[ifg]|\d?u)(?=[a-z]{{1,2}}{_NO_LETTER})",  # %us and %ums
    rf"(?<!\d)%[-+#0']{{0,2}}{_WIDTH}(?:[diuf]|(?<!')[oxXcgrp]){_NO_LETTER}",
    r"(?<!\d)%(?:[#+]?v|[emnqw]|Ln|q[sDET])(?![A-Za-z0-9])",
)
_NAME = r"[A-Za-z_]\w{0,60}+(?:[.-]\w{1,30}+){0,4}"
_NAMED = (
    r"%#@\w{1,60}@",  # %#@files@
    # %name%, but not the likes of %lu%% and %dx%d.
    rf"%(?!{_SIZE}?[sdiuf]%){_NAME}%(?![\w(%]|[-.]\d|-[a-zA-Z]{_NO_LETTER})",
    rf"%(?![sd]|c[A-Z]|{_SIZE}[du])(?=\w{{3}}){_NAME}%",
    rf"%(?=\w{{4}}){_NAME}%(?=%{_NAME}%|[A-Z])",
    r"(?<![\w$])\$[A-Z][A-Z_0-9]{1,60}\$?(?![a-z])",  # $NAME and $NAME$
    r"\{\{\{[^{}\n]{1,120}\}\}\}|\{\{[^{}\n]{1,120}\}\}",  # {{ name }}
    r"\$t\([^()\n]{1,200}\)",  # i18next nests another message as $t(key) or $t(key, {options}).
    rf"(?<![\w%])@(?:\.[a-z]{{1,12}})?:{_NAME}",  # Vue I18n does so as @:key or @.lower:key.
    r"\{% [^{}\n]{1,120} %\}",  # {% tag %}
    r"\{ ?\$[\w-]{1,60} ?\}",  # { $name }
    r"<%[=-] ?[\w.]{1,60} ?%>",  # <%= name %>
    # Braces with an optional format, such as {}, {0,8:N2}, ${name}, {x:{width}} or {n, number}.
    r"[$%#]?\{(?!\.\.)[\w.\[\]-]{0,60}(?:(?<=\d),-?\d{1,3})?(?:![rsa])?"
    r"(?::(?:[^{}\s]|\{\w{0,30}\}){1,20}|:[%dMyHh][^{}\n]{1,40}"
    r"|, ?(?:number|date|time|spellout|ordinal|duration)[^{}\n]{0,40})?\}",
)
_PROSE = (
    r"(?:%[C-Fc-f][0-9A-Fa-f](?:%[89ABab][0-9A-Fa-f]){1,3})",  # A character in a URL: %C3%A9.
    r"(?<=\w)%2[0-9](?=[A-Za-z]{2})",  # my%20document
    r"%[235][A-F]",  # %2F
    rf"(?<={_NUMBER_AND_SPACE})%[-'][a-z]",  # 10 %-ig
)
# Where two rules match at one offset, the earlier wins. A name in capitals is a `Style`.
_RULES = {
    "PERCENT_SIGN": ("%%",),
    "prose": _PROSE,
    "NAMED": _NAMED,
    "PRINTF": _PRINTF,
    "DATE": (r"(?<!\d)%[-_^]?[EO]?[A-Za-z](?=[a-zT]?%|h\b|(?![A-Za-z0-9]))",),
    "NUMBERED": (r"(?:(?<![\d%])|(?<=%\d))%L?[1-9]\d?(?![.,]?\d)(?:%(?![\w%(]))?",),
    "WORD": (
        r"(?<![\w@$])[@$][a-z][a-zA-Z_]\w{0,60}+(?!\.[a-z]|@)",
        rf"(?<!\d)(?<!{_NUMBER_AND_SPACE})%[a-z]{{3}}\w{{0,60}}+",
    ),
}
_PLACEHOLDER = re.compile(
    "(?=[%{$@#<])(?:"
    + "|".join(f"(?P<{rule}>{'|'.join(patterns)})" for rule, patterns in _RULES.items())
    + ")",
    re.ASCII,
)
_NUMBER = re.compile(r"(?<=%)L?(\d\d?)(?![.,]?\d)")


def guess_placeholders(text: str, stretches: list[tuple[int, int]]) -> Iterator[Guess]:
    """Yield in order what looks like a placeholder within the given stretches of a text."""
    numbers = {int(number) for number in _NUMBER.findall(text)}
    for start, end in stretches:
        for match in _PLACEHOLDER.finditer(text, start, end):
            if match.lastgroup is None or match.lastgroup == "prose":
                continue
            style = Style[match.lastgroup]
            if style is not Style.NUMBERED or _is_in_series(placeholder_number(match[0]), numbers):
                yield Guess(*match.span(), style)


def placeholder_number(placeholder: str) -> int:
    """Return the number of a placeholder such as %2, %L2 or %2%."""
    return int(placeholder.strip("%L"))


def _is_in_series(number: int, numbers: set[int]) -> bool:
    """Return False for the likes of %20 with no %1 or %19 in its text, which is a percentage."""
    return number < 10 or bool(numbers & {1, number - 1, number + 1})
