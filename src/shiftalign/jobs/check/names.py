"""List the checks that `check` runs, in their order, and the names of their findings."""

from shiftalign.checks import table

EXACT_CHECKS = (
    table.UNTRANSLATED,
    table.ENCODING,
    table.LANGUAGE,
    table.PLACEHOLDERS,
    table.LITERALS,
    table.NUMBERS,
)
MEANING_CHECKS = table.MISMATCH, table.WORDS
CHECK_NAMES = (
    *(name for check in (*MEANING_CHECKS, *EXACT_CHECKS) for name in check.names),
    "term",
    "consistency",
    "key",
    "malformed",
)
"""The name of every finding that `check` can give."""
