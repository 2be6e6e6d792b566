"""Choose the fields of JSONL, Parquet or Python's records that hold the source and the target.

The first of these rules that applies decides:

1. The `columns` argument names two fields.
2. Two fields are named for the languages in `langs`, at the top or inside another field.
3. The records are results of `align`, whose words show which two fields it read.
4. Two fields are named as a source and a target.
5. Exactly two fields are named for languages, or exactly two hold text. They are taken in order,
   with a warning, unless they are inside `translation`, where `datasets` sorts them.

Otherwise only names decide, so that all the batches of one table are read alike. Values can veto.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any, get_type_hints

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.aligned_fields import fields_with_words
from shiftalign.formats.columns import ID_CELL, two_column_names
from shiftalign.formats.field_groups import PLAIN_TAG, FieldGroup
from shiftalign.formats.headings import ID_HEADING, usual_spelling
from shiftalign.formats.keyed import (
    PLAIN_KEYS,
    TRANSLATION_KEYS,
    WORD_KEYS,
    KeyPath,
    SideKeys,
    inner_fields,
    is_word_list,
)
from shiftalign.formats.records import InputFile
from shiftalign.links.result_columns import AlignmentRecord
from shiftalign.text.languages import language_named

log = logger_for(__name__)

# These limits are judgements. The larger sample is for records that do not all have each language.
N_SAMPLE_RECORDS = 50
_N_MORE_RECORDS = 5000
_MIN_TELLING_VALUES, _MAX_DISTINCT_LABEL_SHARE = 10, 0.2

_LABEL = re.compile(r"[!-~]+")


class TooFewTextFields(ShiftalignError):
    """The first records have text in fewer than two fields, so that nothing can be chosen."""


def choose_keys(records: Iterable[Mapping[str, Any]], file: InputFile) -> SideKeys:
    """Return where the sides of a corpus's records are, or raise an error that says what to give.

    Args:
        records: The records from the first. Only as many are read as the choice needs.
        file: The input, with the `langs` and `columns` that the user gave.
    """
    records = iter(records)
    sample = list(islice(records, N_SAMPLE_RECORDS if file.may_read_ahead else 1))
    if not sample:
        return PLAIN_KEYS
    try:
        return _Fields(sample, file).choose()
    except ShiftalignError:
        if not file.may_read_ahead:
            raise
    return _Fields(chain(sample, islice(records, _N_MORE_RECORDS)), file).choose()


class _Fields:
    """The fields of some records that hold text or nothing, and what their names say."""

    def __init__(self, records: Iterable[Mapping[str, Any]], file: InputFile) -> None:
        self._file = file
        self._keys: dict[str, None] = {}
        self._texts: dict[KeyPath, list[str]] = {}
        """The first few texts of each field, in order of their first appearance."""
        others = set()
        for record in records:
            self._keys |= dict.fromkeys(record)
            for path, value in _leaves(record):
                if value is not None and not isinstance(value, str) and not is_word_list(value):
                    others.add(path)
                    continue
                texts = self._texts.setdefault(path, [])
                if value and len(texts) < N_SAMPLE_RECORDS:
                    texts.append(value if isinstance(value, str) else " ".join(value))
        others |= {path[:1] for path in self._texts if len(path) > 1}
        self._texts = {
            path: texts for path, texts in self._texts.items() if texts or path not in others
        }

    def choose(self) -> SideKeys:
        """Return the keys of the sides, which give the words of `align` if those are wanted."""
        keys = self._keys_by_first_rule()
        aligned = self._aligned_keys(preferred=keys[:2])
        if not aligned or keys[:2] != aligned[:2]:
            return keys
        if self._has_word_columns:
            return keys._replace(takes_words=self._file.reads_aligned_words)
        return keys if self._file.columns else PLAIN_KEYS._replace(langs=keys.langs)

    def _keys_by_first_rule(self) -> SideKeys:
        """Return the keys that the first rule which applies gives."""
        if self._file.columns:
            source, target = map(self._named_field, two_column_names(self._file.columns))
            return self._side_keys([source], [target])
        if self._has_plain_keys and len(self._texts) <= 2:
            return PLAIN_KEYS
        if self._file.langs and (keys := self._keys_by_langs(self._file.langs)):
            return keys
        if (keys := self._aligned_keys()) and not (self._file.langs and keys.langs):
            return keys
        for group in self._groups:
            if group.is_translation and group.languages and not self._is_output_of_align:
                raise self._langs_error(group)
        return self._unless_labels(self._keys_by_roles() or self._keys_in_order())

    @property
    def _has_plain_keys(self) -> bool:
        """Return True if there are fields named 'source' and 'target'."""
        return "source" in self._keys and "target" in self._keys

    @property
    def _is_output_of_align(self) -> bool:
        """Return True if the records have words and links, as `align` writes them in JSONL."""
        return self._has_plain_keys and "links" in self._keys

    @property
    def _has_word_columns(self) -> bool:
        """Return True if the records have words and links, as `align` writes them in Parquet."""
        return all(key in self._keys for key in (*WORD_KEYS, "links"))

    def _aligned_keys(self, preferred: Sequence[KeyPath] = ()) -> SideKeys | None:
        """Return the keys that `align` read, if these records are its results and show them.

        Where several fields hold the same text, a `preferred` one is taken.
        """
        if not self._has_word_columns and not self._is_output_of_align:
            return None
        word_keys = WORD_KEYS if self._has_word_columns else ("source", "target")
        texts = {path: self._texts.get(path, []) for path in (*preferred, *self._texts)}
        if paths := fields_with_words(texts, word_keys):
            return self._side_keys([paths[0]], [paths[1]])
        if self._has_word_columns and self._file.reads_aligned_words:
            return SideKeys((WORD_KEYS[0],), (WORD_KEYS[1],))
        return None

    def _keys_by_langs(self, langs: tuple[str, str]) -> SideKeys | None:
        """Return the keys that are named for these two languages, or None if there are none."""
        for group in self._groups:
            sources, targets = map(group.fields_in, langs)
            # Beside a source and a target, a field such as `titles` is only about the pair.
            if sources and targets and (group.is_usual or not self._has_plain_keys):
                keys = self._side_keys(sources, targets)
                return keys if PLAIN_TAG.fullmatch(keys.source[-1]) else self._unless_labels(keys)
        return None

    def _keys_by_roles(self) -> SideKeys | None:
        """Return the keys that are named as a source and a target, or None if there are none."""
        if self._has_plain_keys:
            return PLAIN_KEYS
        named = (group for group in self._groups if group.is_usual and all(group.roles))
        return next((self._side_keys(*group.roles) for group in named), None)

    @cached_property
    def _groups(self) -> list[FieldGroup]:
        """Return the fields by what they lie in: `translation` first, and then the record.

        Ids are left out, and so are the results of aligning the records before.
        """
        by_parent: dict[str, dict[KeyPath, list[str]]] = {}
        results = get_type_hints(AlignmentRecord) if "probabilities" in self._keys else ()
        for path, texts in self._texts.items():
            is_id = ID_HEADING.fullmatch(path[-1]) and all(map(ID_CELL.fullmatch, texts))
            is_side = len(path) > 1 or not (is_id and texts)
            if is_side and path[0] not in results:
                by_parent.setdefault(".".join(path).rpartition(".")[0], {})[path] = texts
        groups = [FieldGroup(parent, texts, self._file) for parent, texts in by_parent.items()]
        return sorted(groups, key=lambda group: (not group.is_translation, bool(group.parent)))

    def _numbered_field(self, name: str) -> list[KeyPath]:
        """Return the field of text that has this number, from 1, or none if there is none."""
        paths = ((key,) for number, key in enumerate(self._keys, 1) if str(number) == name)
        return [path for path in paths if path in self._texts]

    def _named_field(self, name: str) -> KeyPath:
        """Return the field that one of the names in `columns` stands for."""
        tag = language_named(name, self._file.langs or ())
        parent, _, inner_key = name.partition(".")
        may_come_later = inner_key and parent in TRANSLATION_KEYS and parent in self._keys
        candidates: Sequence[list[KeyPath]] = (
            [path for path in self._texts if ".".join(path) == name],
            [path for path in self._texts if path[-1].casefold() == name.casefold()],
            [path for group in self._groups if tag for path in group.fields_in(tag)],
            self._numbered_field(name),
            [(parent, inner_key)] if may_come_later else [],
        )
        if paths := next(filter(None, candidates), None):
            return self._only(paths)
        raise ShiftalignError(
            f"`columns={self._file.columns!r}`: {self._file.name} has no text under {name}. "
            f"{self._summary()}"
        )

    def _keys_in_order(self) -> SideKeys:
        """Return the only two languages or texts, where no name says which is the source."""
        langs = self._file.langs
        for group in self._groups:
            if len(group.languages) > 1 and (langs or group.parent or len(group.languages) > 2):
                raise self._langs_error(group)
        top = next((group for group in self._groups if not group.parent), None)
        if top is None or not (paths := top.only_two_fields()):
            raise self._columns_error()
        if langs and top.languages:
            return self._keys_by_one_language(top, paths, langs)
        keys = self._side_keys(paths[:1], paths[1:])
        log.warning(
            "%s: %s is read as the source, and %s as the target. `%s` chooses",
            self._file.name,
            *(path[-1] for path in paths),
            "langs" if keys.langs else "columns",
        )
        return keys

    def _keys_by_one_language(
        self, group: FieldGroup, paths: list[KeyPath], langs: tuple[str, str]
    ) -> SideKeys:
        """Put two fields in order by the one that names a language, as in english, non_english."""
        sources, targets = map(group.fields_in, langs)
        if not sources and not targets:
            raise self._langs_error(group)
        is_reversed = paths[1] in sources or paths[0] in targets
        return SideKeys(paths[1], paths[0]) if is_reversed else SideKeys(paths[0], paths[1])

    def _side_keys(self, sources: list[KeyPath], targets: list[KeyPath]) -> SideKeys:
        """Return the only candidate for each side, with the languages that their names give."""
        source, target = self._only(sources), self._only(targets)
        if source == target:
            raise ShiftalignError(
                f"{self._file.name}: both sides would be {'.'.join(source)}. {self._summary()}"
            )
        tags = {path: tag for group in self._groups for path, tag in group.languages.items()}
        if source not in tags or target not in tags:
            return SideKeys(source, target)
        return SideKeys(
            source, target, (usual_spelling(tags[source]), usual_spelling(tags[target]))
        )

    def _only(self, paths: Sequence[KeyPath]) -> KeyPath:
        """Return the only candidate for a side. Raise an error if there is a choice."""
        if len(paths) > 1:
            raise ShiftalignError(
                f"{self._file.name}: the field to read may be {' or '.join(map('.'.join, paths))}. "
                "Pick two with `columns`"
            )
        return paths[0]

    def _unless_labels(self, keys: SideKeys) -> SideKeys:
        """Return the keys, unless a side holds labels such as 'wiki', and other fields do not."""
        sides = keys.source, keys.target
        other_texts = (
            texts
            for path, texts in self._texts.items()
            if path not in sides and texts and not all(map(_LABEL.fullmatch, texts))
        )
        for path in sides if any(other_texts) else ():
            if _are_labels(texts := self._texts.get(path, [])):
                raise ShiftalignError(
                    f"{self._file.name}: {'.'.join(path)} seems to hold labels such as "
                    f"{texts[0]!r:.40}, and not sentences. {self._summary()}. Pick two with "
                    "`columns`"
                )
        return keys

    def _langs_error(self, group: FieldGroup) -> ShiftalignError:
        """Return the error for fields whose languages `langs` does not choose two of."""
        names = sorted(path[-1].rpartition(".")[2] for path in group.languages)
        listed = f"{self._file.name} has {', '.join(names):.300}"
        if missing := [code for code in self._file.langs or () if not group.fields_in(code)]:
            return ShiftalignError(
                f"{listed}, and no text in {' or '.join(missing)}. Pick two with `langs`, or name "
                "two fields with `columns`"
            )
        example = ",".join([*names, "…"][:2])
        return ShiftalignError(
            f"{listed}. Say which is the source and which the target, as in `langs='{example}'`"
        )

    def _columns_error(self) -> ShiftalignError:
        """Return the error for fields whose names do not say which two are the sides."""
        filled = [path for path, texts in self._texts.items() if texts]
        n_texts = sum(not ID_HEADING.fullmatch(path[-1]) for path in filled)
        is_translation_empty = any(self._texts.get((key,)) == [] for key in TRANSLATION_KEYS)
        if n_texts < 2 or is_translation_empty:
            return TooFewTextFields(
                f"{self._file.name} does not have two fields of text. {self._summary()}"
            )
        return ShiftalignError(
            f"{self._file.name}: no names say which fields are the source and the target. "
            f"{self._summary()}. Pick two, as in `columns='{','.join(map('.'.join, filled[-2:]))}'`"
        )

    def _summary(self) -> str:
        """Return a sentence that lists the fields, without its full stop."""
        if names := [".".join(path) for path, texts in self._texts.items() if texts]:
            return f"Its text is in {', '.join(names):.300}"
        return f"It has {', '.join(self._keys) or 'no fields':.300}"


def _leaves(record: Mapping[str, Any]) -> Iterator[tuple[KeyPath, Any]]:
    """Yield each field's path and value. One that holds named values gives those in its place."""
    for key, value in record.items():
        if (inner := inner_fields(record, key)) is None:
            yield (key,), value
        else:
            yield from (((key, str(name)), text) for name, text in inner.items())


def _are_labels(texts: Sequence[str]) -> bool:
    """Return True if the texts are URLs, or a few names that recur, as of corpora or languages."""
    if len(texts) < _MIN_TELLING_VALUES or not all(map(_LABEL.fullmatch, texts)):
        return False
    are_few = len(set(texts)) <= _MAX_DISTINCT_LABEL_SHARE * len(texts)
    return are_few or all("://" in text for text in texts)
