"""What a document must be told about the script of its language."""

import langcodes

_RIGHT_TO_LEFT_SCRIPTS = ("Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg", "Mand", "Samr")


def script_of(language: str) -> str:
    """Return the ISO 15924 code of the script that CLDR gives a language, such as 'Arab'."""
    try:
        return langcodes.Language.get(language).maximize().script or ""
    except ValueError:
        return ""


def is_right_to_left(language: str) -> bool:
    """Return True if the language with this code is written from right to left."""
    return script_of(language) in _RIGHT_TO_LEFT_SCRIPTS
