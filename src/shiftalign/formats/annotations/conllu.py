"""Read and write CoNLL-U, the format of Universal Dependencies, which has ten fields for a word.

A valid file comes back byte for byte, apart from the one field that is filled. An invalid one is
mended where its meaning is clear: it gets LF endings, tabs, and an underscore in each empty field.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from shiftalign.errors import ShiftalignError
from shiftalign.formats.annotations.conll import NumberedLines
from shiftalign.formats.files import without_byte_order_mark
from shiftalign.text.words import MAX_WORDS

FIELDS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
UPOS_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
"""The only values that the format allows in the field UPOS."""
NO_VALUE = "_"

_LABEL_FIELDS = ("UPOS", "XPOS", "FEATS", "DEPREL")
_ID = re.compile(r"[0-9]+(?:[-.][0-9]+)?")  # Multiword tokens have ranges, and empty nodes points.


@dataclass(frozen=True)
class ConlluSentence:
    """This holds one sentence's comments and fields, so that they can be written back."""

    comments: Sequence[str]
    rows: Sequence[Sequence[str]]
    """The ten fields of each word, multiword token and empty node."""
    first_token_line: int = 0

    @classmethod
    def of_words(
        cls,
        words: Sequence[str],
        comments: Sequence[str],
        sentence_id: str,
        spaces_after: Sequence[bool] = (),
    ) -> "ConlluSentence":
        """Return a sentence that has only these words, and the two comments that UD requires.

        `spaces_after` says whether a space follows each word. By default, one follows every word.
        """
        spaces = [" " if has_space else "" for has_space in spaces_after or [True] * len(words)]
        text = "".join(word + space for word, space in zip(words, spaces, strict=True))
        required = {"sent_id": sentence_id, "text": text.removesuffix(" ")}
        added = [
            f"# {name} = {value}"
            for name, value in required.items()
            if comment_value(comments, name) is None
        ]
        rows = [_padded([str(number), word]) for number, word in enumerate(words, 1)]
        for row, space in zip(rows, spaces, strict=True):
            row[-1] = NO_VALUE if space else "SpaceAfter=No"
        return cls([*comments, *added], rows)

    @property
    def words(self) -> list[str]:
        """Return the forms of the words, without the multiword tokens and the empty nodes."""
        return [row[1] for row in self.rows if _is_word(row)]

    @property
    def token_lines(self) -> list[int]:
        """Return the number in the file of each word's line."""
        return [line for line, row in enumerate(self.rows, self.first_token_line) if _is_word(row)]

    def values(self, field: str) -> list[str]:
        """Return each word's value in a field, or in the attribute of MISC that has this name."""
        rows = list(filter(_is_word, self.rows))
        if field in FIELDS:
            return [row[FIELDS.index(field)] for row in rows]
        attributes = (dict(item.partition("=")[::2] for item in row[-1].split("|")) for row in rows)
        return [values.get(field) or NO_VALUE for values in attributes]

    def with_values(self, field: str, values: Sequence[str]) -> "ConlluSentence":
        """Return the sentence with these values for its words, in a field or attribute of MISC."""
        rows = [list(row) for row in self.rows]
        for row, value in zip(filter(_is_word, rows), values, strict=True):
            if field in FIELDS:
                row[FIELDS.index(field)] = value
            else:
                row[-1] = _with_attribute(row[-1], field, value)
        return replace(self, rows=rows)

    def __str__(self) -> str:
        return "\n".join([*self.comments, *map("\t".join, self.rows), "", ""])


def checked_field(name: str) -> str:
    """Return the name of a field in capitals, or that of an attribute of MISC as it is."""
    if name.upper() in _LABEL_FIELDS:
        return name.upper()
    if name.upper() in FIELDS or not re.fullmatch(r"[^\s|=]+", name):
        raise ShiftalignError(
            f"`field` is {', '.join(_LABEL_FIELDS)} or the name of an attribute in MISC, such as "
            f"NER; not {name!r:.40}"
        )
    return name


def can_hold(field: str, label: str) -> bool:
    """Return True unless a label has a character that would break this field or attribute."""
    return not re.search(r"\s" if field in FIELDS else r"[|\t]", label)


def comment_value(comments: Sequence[str], name: str) -> str | None:
    """Return the value of the comment '# name = value', or None if there is no such comment."""
    parts = (comment.removeprefix("#").partition("=") for comment in comments)
    return next((value.strip() for key, _, value in parts if key.strip() == name), None)


def is_first_row(line: str, *, may_be_bare: bool) -> bool:
    """Return True if a file's first line that is not a comment shows that the file is CoNLL-U.

    With `may_be_bare`, a number and a word are enough.
    """
    fields = _split_fields(line)
    if not re.fullmatch(r"1|1-[0-9]+|0\.1", fields[0]):
        return False
    if len(fields) == len(FIELDS):
        return fields[-1] == NO_VALUE or "=" in fields[-1]  # Other files have ten columns too.
    return may_be_bare and len(fields) == 2 and "\t" in line


def read_sentences(lines: NumberedLines, file_name: str) -> Iterator[ConlluSentence]:
    """Yield a file's sentences, and raise an error at a line that is not CoNLL-U.

    A word's line may also end after its number and its form.
    """
    comments: list[str] = []
    rows: list[list[str]] = []
    n_words = first_token_line = 0
    for number, line in lines:
        line, location = without_byte_order_mark(line), f"{file_name}, line {number}"
        if not line.strip():
            if rows:
                yield ConlluSentence(comments, rows, first_token_line)
                comments, rows, n_words = [], [], 0
        elif line.startswith("#") and not rows:
            comments.append(line)
        else:
            first_token_line = number - len(rows)
            rows.append(_checked_row(line, n_words + 1, location))
            n_words += _is_word(rows[-1])
        if len(comments) + len(rows) > 2 * MAX_WORDS:
            raise ShiftalignError(f"{location}: this sentence has over {MAX_WORDS:,} words")
    if rows:
        yield ConlluSentence(comments, rows, first_token_line)
    elif comments:
        raise ShiftalignError(f"{file_name} ends in comments with no sentence. Is it cut short?")


def _checked_row(line: str, next_word: int, location: str) -> list[str]:
    """Return a line's ten fields, and raise an error unless it may follow the words before it."""
    fields = _split_fields(line)
    if line.startswith("#") or (fields[0].isdecimal() and fields[0] != str(next_word)):
        raise ShiftalignError(
            f"{location}: word {next_word} should come here, not {line!r:.40}. Number the words "
            "from 1, and put a blank line after each sentence"
        )
    has_all_fields = len(fields) == len(FIELDS) or (len(fields) > 1 and not any(fields[2:]))
    if not has_all_fields or not _ID.fullmatch(fields[0]) or not fields[1]:
        raise ShiftalignError(
            f"{location}: a line of CoNLL-U has a number, a word and eight more fields, with tabs "
            f"between them; not {line!r:.60}"
        )
    return _padded(fields)


def _split_fields(line: str) -> list[str]:
    """Split a line at its tabs, or at its spaces if an editor has replaced the tabs."""
    fields = line.strip(" ").split("\t") if "\t" in line else line.split()
    return fields if any(fields[len(FIELDS) :]) else fields[: len(FIELDS)]


def _padded(fields: Sequence[str]) -> list[str]:
    """Return ten fields, with an underscore for each one that is empty or missing."""
    return [field or NO_VALUE for field in fields] + [NO_VALUE] * (len(FIELDS) - len(fields))


def _is_word(row: Sequence[str]) -> bool:
    """Return True unless these are the fields of a multiword token or of an empty node."""
    return row[0].isdecimal()


def _with_attribute(misc: str, name: str, value: str) -> str:
    """Return a MISC field in which this attribute has this value, or is absent if that is '_'."""
    items = [item for item in misc.split("|") if item.partition("=")[0] not in (name, NO_VALUE)]
    return "|".join(items if value == NO_VALUE else [*items, f"{name}={value}"]) or NO_VALUE
