"""Define the text of a resource file, which is what every reader of such files gives."""

from typing import NamedTuple

from shiftalign.segments.grammars import GUESSED, Grammar

PLURAL_CATEGORIES = ("zero", "one", "two", "few", "many", "other")
"""The names that CLDR gives to plural forms."""


class PluralForm(NamedTuple):
    """Says which plural a text is a form of, and which form it is."""

    plural_key: str
    """The key that all forms of the plural share."""
    category: str
    """One of `PLURAL_CATEGORIES`."""
    is_ordinal: bool = False
    """Whether the forms are for ranks, as in 1st and 2nd, and not for amounts."""


class ResourceText(NamedTuple):
    """One text of a resource file, with its file's escapes undone."""

    key: str
    """Its whole key, such as 'menu.open', 'days[0]' or 'files[one]'."""
    text: str
    line: int
    grammar: Grammar = GUESSED
    plural: PluralForm | None = None
    is_translatable: bool = True
    may_be_missing: bool = False
    """Whether the file says that a translation need not have this key."""
