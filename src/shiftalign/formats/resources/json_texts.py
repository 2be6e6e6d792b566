"""Read the texts of a JSON resource file: flat or nested, of i18next, of ARB or of an extension."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.json_lines import parse_json_document
from shiftalign.formats.records import InputFile
from shiftalign.formats.resources.texts import PLURAL_CATEGORIES, PluralForm, ResourceText

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_PLURAL_KEY = re.compile(rf"(.+?)(_ordinal)?[_.]({'|'.join(PLURAL_CATEGORIES)})")
# Browser extensions and FormatJS keep each text in an object, beside notes for its translator.
_TEXT_FIELDS = {"message", "defaultMessage"}
_NOTE_FIELDS = {"description", "placeholders"}
_MAX_DEPTH = 100  # A judgement, far past any real file.


class _JsonObject(list[tuple[str, Any]]):
    """The members of a JSON object in their order, with any repeated keys."""


def read(file: InputFile) -> Iterator[ResourceText]:
    """Yield each string of the file. Its key joins the keys around it, as in 'menu.items[0]'.

    A key that starts with @, such as those of ARB, holds notes and no text.
    """
    text = file.read_text()
    decoder = json.JSONDecoder(object_pairs_hook=_JsonObject)
    root = parse_json_document(text, file, decoder)
    if not isinstance(root, list):
        raise ShiftalignError(f"{file.name} is not a JSON object of keys and their texts")
    walk = _JsonWalk(file, _lines_of_strings(text), _is_described(root))
    return map(_with_plural_form, walk.texts_in(root, key="", is_note=False, depth=0))


def _is_described(root: list[Any]) -> bool:
    """Return True if every key of the file has an object with one text and only notes beside it."""
    if not isinstance(root, _JsonObject):
        return False
    fields = [
        {name for name, _ in value} if isinstance(value, _JsonObject) else set()
        for key, value in root
        if not _is_metadata(key)
    ]
    return all(len(names - _NOTE_FIELDS) == 1 and names & _TEXT_FIELDS for names in fields)


def _is_metadata(key: str) -> bool:
    """Return True if a key holds notes about the file or about another key, and no text."""
    return key.startswith("@") or key == "$schema"


def _lines_of_strings(text: str) -> Iterator[int]:
    """Yield the line of each string of valid JSON in order, whether it is a key or a value."""
    line, position = 1, 0
    for string in _STRING.finditer(text):
        line += text.count("\n", position, string.start())
        position = string.start()
        yield line


@dataclass(frozen=True)
class _JsonWalk:
    """Goes through a file's values in order, and takes the next line for each string it meets."""

    file: InputFile
    lines: Iterator[int]
    is_described: bool
    """Whether each text is in an object of its own, beside notes such as a description."""

    def texts_in(self, value: Any, key: str, is_note: bool, depth: int) -> Iterator[ResourceText]:
        """Yield the texts in the value that has this key. A note has none."""
        if depth > _MAX_DEPTH:
            raise ShiftalignError(f"{self.file.name} is nested over {_MAX_DEPTH} deep")
        if isinstance(value, str):
            line = next(self.lines)
            if not is_note:
                yield ResourceText(key, value, line)
        elif isinstance(value, _JsonObject):
            for name, member in value:
                next(self.lines)
                is_description = self.is_described and depth == 1 and name in _NOTE_FIELDS
                holds_note = is_note or is_description or _is_metadata(name)
                member_key = f"{key}.{name}" if key else name
                yield from self.texts_in(member, member_key, holds_note, depth + 1)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from self.texts_in(item, f"{key}[{index}]", is_note, depth + 1)


def _with_plural_form(text: ResourceText) -> ResourceText:
    """Return the text, marked as a plural form if its key is like 'file_one' or 'file.one'.

    Only its file's other keys can show that it is none, as when 'step_one' has no 'step_other'.
    """
    match = _PLURAL_KEY.fullmatch(text.key)
    if not match:
        return text
    stem, ordinal, category = match.groups("")
    return text._replace(plural=PluralForm(stem + ordinal, category, is_ordinal=bool(ordinal)))
