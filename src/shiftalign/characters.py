"""The one table of writing systems and of punctuation, and tests on single characters.

A script is a set of Unicode blocks, taken from the Unicode Standard's code charts. A row of
punctuation is a plain string. Shipped weights were fitted to features that read these rows, so
refit the weights after changing a row.
"""

import re
import unicodedata
from functools import cached_property


class Script:
    """The characters of one or more writing systems.

    `char in HAN` tests one character, `HAN | KATAKANA` joins two scripts, and `f"[{HAN}]"` is a
    character class for a regular expression.

    Args:
        ranges: The ranges of characters, as they are written between a pattern's square brackets.
    """

    def __init__(self, ranges: str) -> None:
        self._ranges = ranges

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Return a pattern for one character. Compiling every script's would slow the start."""
        return re.compile(f"[{self._ranges}]")

    def __contains__(self, text: str) -> bool:
        """Return True if the text's first character is of this script, and False for no text."""
        return self._pattern.match(text) is not None

    def __or__(self, other: "Script") -> "Script":
        return Script(f"{self}{other}")

    def __str__(self) -> str:
        return self._ranges

    def count(self, text: str) -> int:
        """Return how many of the text's characters are of this script."""
        return len(self._pattern.findall(text))


# Scripts

HAN = Script("\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f")
"""Chinese characters: the unified ideographs, extensions A to G and the compatibility block."""
BASIC_PLANE_HAN = Script("\u3400-\u9fff")
"""The part of Han that the counts method treats as Han. Saved models' keys depend on this range."""
HIRAGANA = Script("\u3040-\u309f")
KATAKANA = Script("\u30a0-\u30ff")
HANGUL = Script("\uac00-\ud7a3")
"""Whole Korean syllables."""
HANGUL_JAMO = Script("\u1100-\u11ff\u3131-\u318e")
"""The single letters from which Korean syllables are made."""
THAI_AND_LAO = Script("\u0e00-\u0eff")
"""These two scripts put a space between clauses, but none between words."""
MYANMAR = Script("\u1000-\u109f")
KHMER = Script("\u1780-\u17ff")
ETHIOPIC = Script("\u1200-\u137f")
HEBREW = Script("\u0590-\u05ff")
ARABIC = Script("\u0600-\u06ff")
CYRILLIC = Script("\u0400-\u04ff")

UNSPACED = THAI_AND_LAO | MYANMAR | KHMER | HIRAGANA | KATAKANA | HAN
"""The scripts that are written without spaces between words."""
CJK_PUNCTUATION = Script("\u3000-\u303f")
"""The ideographic space, stops and brackets that Chinese and Japanese share."""
FULL_WIDTH_FORMS = Script("\uff00-\uff65")
"""ASCII's letters, digits and punctuation in the width of a Han character."""
VOWEL_POINTS = Script(
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew.
    "\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670\u06d6-\u06ed"  # Arabic, with tatweel.
    "\u0730-\u074a"  # Syriac.
)
"""The signs that everyday Hebrew, Arabic and Syriac text leaves out."""

# Punctuation that ends a sentence

LATIN_SENTENCE_ENDS = ".!?"
CJK_SENTENCE_ENDS = "。！？"
COMMON_SENTENCE_ENDS = LATIN_SENTENCE_ENDS + CJK_SENTENCE_ENDS + "؟।"
"""The Latin and CJK rows, the Arabic question mark and the danda. `filter` counts these."""
SENTENCE_ENDS = COMMON_SENTENCE_ENDS + "…॥۔։።"
"""Every known ending: also the ellipsis, the double danda and the Urdu, Armenian and Ethiopic
full stops."""
TYPED_SENTENCE_ENDS = {
    Script("\u0531-\u0587"): r":(?![\d/a-zA-Z])",  # Armenian.
    Script("\u0900-\u0b7f"): r"\|+|৷",  # Devanagari to Odia.
    ETHIOPIC: r"፡ ?፡|::",
    Script("\u0386-\u03ce"): r"(?<=[ά-ώ])[;\u037e](?= +[Ά-Ω])",  # Greek's question mark.
}
"""For each script, a pattern for the look-alikes that people type in place of its own ending."""
LATIN_CLAUSE_ENDS = LATIN_SENTENCE_ENDS + ":"
"""The Latin characters after which a new sentence may start, which include the colon."""
CLAUSE_ENDS = LATIN_CLAUSE_ENDS + CJK_SENTENCE_ENDS + "："
"""The Latin and CJK characters after which a new sentence may start."""

# Other punctuation

ELLIPSES = ("...", "…")
CJK_COMMAS = "，、"
FULL_WIDTH_PAUSES = "，！？：；"
"""These have a space built into their width, so none follows them."""
NEVER_AFTER_SPACE = ".,…،؛؟।"
"""The narrow stops and commas that no language puts a space before."""
TRAILING_PUNCTUATION = ".,…。、，،؟।)）]"
"""The stops, commas and closing brackets that follow a word directly, even in French."""
SPACED_IN_FRENCH = "?!:;»"
"""French puts a space before these, and other languages do not."""
QUOTATION_MARKS = "\"'`“”„‟‘’‚«»‹›「」『』《》"
SENTENCE_CLOSERS = "\"'”’“»«›)]」』）"
"""The quotation marks and brackets that may follow a sentence's final stop in some language."""
CJK_OPENERS = "“‘「『（《"
"""The quotation marks and brackets that open a passage in Chinese or Japanese."""
ASCII_EQUIVALENTS = {
    "。": ".",
    "।": ".",
    "、": ",",
    "،": ",",
    "؟": "?",
    "–": "-",
    "—": "-",
    "【": "[",
    "】": "]",
}
"""The ASCII form of the punctuation that Unicode's NFKC normalisation does not map to ASCII."""


def continues_word(before: str, after: str) -> bool:
    """Return True if two characters with only markup between them seem to be in one word."""
    if not before.isalpha() or not after.isalpha() or before in UNSPACED or after in UNSPACED:
        return False
    return before.isupper() or not after.isupper()


_NEEDS_NO_SPACE = UNSPACED | CJK_PUNCTUATION | FULL_WIDTH_FORMS
_LOW_QUOTES = "„‚"  # These open a quotation in every language that has them.


def is_quote(char: object) -> bool:
    """Return True if the value is one character, and is a quotation mark of any language."""
    return isinstance(char, str) and len(char) == 1 and char in QUOTATION_MARKS


def needs_no_space(char: str) -> bool:
    """Return True for a letter or punctuation of a script that is written without spaces."""
    return char in _NEEDS_NO_SPACE


def ends_with_opener(text: str) -> bool:
    """Return True if the text ends in an opening bracket, an opening quotation mark, ¿ or ¡.

    Languages differ on which quotation marks open, so the text before the mark decides.
    """
    last, before = text[-1:], text[-2:-1]
    if is_quote(last) and not needs_no_space(last):
        follows_no_word = not before.strip() or before in "([>" or needs_no_space(before)
        closes_guillemets = last in "»›" and "«" in text
        return last in _LOW_QUOTES or (follows_no_word and not closes_guillemets)
    return bool(last) and (unicodedata.category(last) == "Ps" or last in "¿¡")


def starts_with_closer(text: str) -> bool:
    """Return True if the text starts with a closing bracket or a closing quotation mark."""
    first, after = text[:1], text[1:2]
    if is_quote(first) and not needs_no_space(first):
        # A Korean particle follows a closing quotation mark with no space.
        precedes_no_word = not after.isalnum() or needs_no_space(after) or after in HANGUL
        opens_guillemets = first in "«‹" and "»" in text
        return first not in _LOW_QUOTES and precedes_no_word and not opens_guillemets
    return bool(first) and unicodedata.category(first) == "Pe"


def is_same_punctuation(first: object, second: object) -> bool:
    """Return True if both values are the same punctuation in any script's form, as . and 。 are.

    All quotation marks count as the same.
    """
    if not isinstance(first, str) or not isinstance(second, str) or not first or first.isalnum():
        return False
    return _ascii_form(first) == _ascii_form(second)


def _ascii_form(punctuation: str) -> str:
    """Return the ASCII character that does this punctuation's work, or else its first character."""
    if is_quote(punctuation):
        return '"'
    return ASCII_EQUIVALENTS.get(punctuation) or unicodedata.normalize("NFKC", punctuation)[:1]
