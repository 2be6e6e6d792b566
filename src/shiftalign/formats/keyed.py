"""Take the source and the target out of a record with named fields.

Such a record is a line of JSONL, a row of Parquet, or a dictionary in Python. Its sides may lie
inside one field, as in {"translation": {"en": "cat", "de": "Katze"}}.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from shiftalign.formats.records import Row

KeyPath = tuple[str, ...]
"""A field's key, and then the key inside that field if there is one."""

TRANSLATION_KEYS = ("translation", "translations")
"""The names of the field in which `datasets` keeps a text for each language."""
WORD_KEYS = ("source_words", "target_words")
"""The names of the columns in which `align` stores each side's words."""
_LANGUAGE_AND_TEXT = "language", "translation"  # `datasets` has these if the languages vary.
_KEY_AND_VALUE = "key", "value"  # polars has these for each entry of a map.


class SideKeys(NamedTuple):
    """The places of the source and the target in the records of one corpus."""

    source: KeyPath
    target: KeyPath
    langs: tuple[str, str] | None = None
    """The languages of the two sides, if both keys name one."""
    takes_words: bool = False
    """Whether a row gets the words under `WORD_KEYS`, with the two texts among its other fields."""

    def sides(self, record: Mapping[str, Any]) -> tuple[Any, Any]:
        """Return a record's source and target, whatever their types. A missing one is ''."""
        source, target = _value_at(record, self.source), _value_at(record, self.target)
        return "" if source is None else source, "" if target is None else target

    def row(self, record: Mapping[str, Any], *, raw: bool) -> Row:
        """Return the pair in a record, or an empty one that says what is wrong with it."""
        source, target = sides = self.sides(record)
        extra = self._other_fields(record)
        row_id = str(extra["id"]) if isinstance(extra.get("id"), str | int) else ""
        for side, path in zip(sides, (self.source, self.target), strict=True):
            if not isinstance(side, str) and (raw or not is_word_list(side)):
                kinds = "a string, as raw text is" if raw else "a string or a list of words"
                return Row(error=f"'{'.'.join(path)}' is not {kinds}", id=row_id, extra=extra)
        if self.takes_words and all(is_word_list(record.get(key)) for key in WORD_KEYS):
            extra |= {"source_text": source, "target_text": target}
            source, target = (record[key] for key in WORD_KEYS)
        return Row(source, target, id=row_id, extra=extra, langs=self.langs)

    def _other_fields(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """Return a record's fields without its two sides."""
        fields = dict(record)
        for key, *inner_keys in self.source, self.target:
            inner = fields.get(key) if inner_keys else None
            if type(inner) is dict and inner_keys[0] in inner and len(inner) > 1:
                fields[key] = {name: text for name, text in inner.items() if name != inner_keys[0]}
            elif not inner or (type(inner) is dict and inner_keys[0] in inner):
                fields.pop(key, None)
        return fields


PLAIN_KEYS = SideKeys(("source",), ("target",))


def is_word_list(side: object) -> bool:
    """Return True if the value is a list of strings."""
    return isinstance(side, list) and all(isinstance(word, str) for word in side)


def inner_fields(record: Mapping[str, Any], key: str) -> Mapping[str, Any] | None:
    """Return the fields inside one of a record's fields, or None if it holds no named values.

    They may be an object, an Arrow map, or the lists of languages and texts that `datasets` has
    where the languages vary. A language with several texts gets its first.
    """
    value = record.get(key)
    if isinstance(value, Mapping):
        return _texts_by_language(value) or value
    if not isinstance(value, list) or not value:
        return None
    if key == _LANGUAGE_AND_TEXT[1] and (texts := _texts_by_language(record)):
        return texts
    entries = [entry for entry in map(_name_and_value, reversed(value)) if entry]
    return dict(entries) if len(entries) == len(value) else None


def _value_at(record: Mapping[str, Any], path: KeyPath) -> Any:
    """Return the value at a path in a record, or None if there is none."""
    if len(path) == 1:
        return record.get(path[0])
    return (inner_fields(record, path[0]) or {}).get(path[1])


def _texts_by_language(fields: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return each language's first text, if the fields are a list of languages and one of texts."""
    languages, texts = map(fields.get, _LANGUAGE_AND_TEXT)
    if not isinstance(languages, list) or not isinstance(texts, list):
        return None
    if len(languages) != len(texts) or not is_word_list(languages):
        return None
    return dict(zip(reversed(languages), reversed(texts), strict=True))


def _name_and_value(entry: Any) -> tuple[str, Any] | None:
    """Return the name and the value of one entry of a map, or None if it is no such entry."""
    if isinstance(entry, Mapping):
        keys = _KEY_AND_VALUE if _KEY_AND_VALUE[0] in entry else _LANGUAGE_AND_TEXT
        entry = [entry.get(key) for key in keys]
    is_entry = isinstance(entry, list | tuple) and len(entry) == 2 and isinstance(entry[0], str)
    return (entry[0], entry[1]) if is_entry else None
