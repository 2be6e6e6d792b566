"""Tell which roles and languages the names of a record's fields stand for."""

import re

from shiftalign.formats.headings import Headings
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
        names = [path[-1].rpartition(".")[2] for path in texts]
        body = SheetRow(1, [" ".join(field_texts) for field_texts in texts.values()])
        headings = Headings(SheetRow(0, names), file, [body])
        sources, targets = ([self.paths[k] for k in columns] for columns in headings.roles)
        self.roles = sources, targets
        """The fields that are named as a source, and those that are named as a target."""
        self.languages = {self.paths[k]: tag for k, tag in headings.languages.items()}
        """The language tag of each field that is named for one."""
        for path, name in zip(self.paths, names, strict=True):
            # Here a code counts even if CLDR does not know it.
            is_wanted = any(same_base(name, code) for code in file.langs or ())
            if PLAIN_TAG.fullmatch(name) and (is_wanted or self.is_translation):
                self.languages[path] = name
        for path, name in zip(self.paths, names, strict=True) if all(self.roles) else ():
            # 'src' and 'to' are also languages' codes, and 'en_url' is a valid tag.
            is_doubtful = path in sources or path in targets or not PLAIN_TAG.fullmatch(name)
            if is_doubtful and self.languages.get(path) == name:
                del self.languages[path]

    def fields_in(self, language: str) -> list[KeyPath]:
        """Return the fields whose language best matches this tag. A bare name beats en_url."""
        tags = best_tags(language, list(self.languages.values()))
        paths = [path for path, tag in self.languages.items() if tag in tags]
        return [path for path in paths if self.languages[path] == path[-1]] or paths
