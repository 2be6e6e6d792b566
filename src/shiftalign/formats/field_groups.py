"""Tell which roles and languages the names of a record's fields stand for."""

import re
from collections.abc import Sequence
from itertools import chain

from shiftalign.formats.headings import ID_HEADING, Headings
from shiftalign.formats.keyed import TRANSLATION_KEYS, KeyPath
from shiftalign.formats.records import InputFile
from shiftalign.formats.spreadsheets import SheetRow
from shiftalign.text.languages import best_tags, same_base

PLAIN_TAG = re.compile(r"[a-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Z]{2}|\d{3}))?")
"""This matches a language tag as programs spell it, such as en, en-US or eng_Latn."""


class FieldGroup:
    """The fields that lie side by side, in a record or inside one of its fields.

    Args:
        parent: The name of the field that they lie in, or '' for the record itself.
        texts: The first few texts of each field.
        file: The input, with the `langs` that the user gave.
    """

    def __init__(self, parent: str, texts: dict[KeyPath, list[str]], file: InputFile) -> None:
        self.parent, self.paths = parent, list(texts)
        self.is_translation = parent in TRANSLATION_KEYS
        self.is_usual = self.is_translation or not parent
        """Whether sides usually lie here, and not in a field such as `meta`."""
        names = [path[-1].rpartition(".")[2] for path in texts]
        body = SheetRow(1, [" ".join(field_texts) for field_texts in texts.values()])
        headings = Headings(SheetRow(0, names), file, [body])
        sources, targets = (
            [self.paths[column] for column in columns] for columns in headings.roles
        )
        self.roles = sources, targets
        """The fields that are named as a source, and those that are named as a target."""
        self.languages = {self.paths[column]: tag for column, tag in headings.languages.items()}
        """The language tag of each field that is named for one."""
        for path, name in zip(self.paths, names, strict=True):
            self._correct_language(path, name, file.langs or ())

    def _correct_language(self, path: KeyPath, name: str, langs: Sequence[str]) -> None:
        """Accept a code that CLDR does not know, or reject a name that only looks like a code."""
        is_plain_tag = bool(PLAIN_TAG.fullmatch(name))
        if is_plain_tag and (self.is_translation or any(same_base(name, code) for code in langs)):
            self.languages[path] = name
        # 'src' and 'to' are also languages' codes, and 'en_url' is a valid tag.
        is_doubtful = path in chain(*self.roles) or not is_plain_tag
        if all(self.roles) and is_doubtful and self.languages.get(path) == name:
            del self.languages[path]

    def only_two_fields(self) -> list[KeyPath]:
        """Return the only two languages, or else the only two fields, unless one has a role."""
        paths = list(self.languages)
        if len(paths) != 2:
            paths = [path for path in self.paths if not ID_HEADING.fullmatch(path[-1])]
        has_role = any(path in paths for path in chain(*self.roles))
        return paths if len(paths) == 2 and not has_role else []

    def fields_in(self, language: str) -> list[KeyPath]:
        """Return the fields whose language best matches this tag. A bare name beats en_url."""
        tags = best_tags(language, list(self.languages.values()))
        paths = [path for path, tag in self.languages.items() if tag in tags]
        return [path for path in paths if self.languages[path] == path[-1]] or paths
