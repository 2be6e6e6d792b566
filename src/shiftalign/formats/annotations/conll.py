"""CoNLL files: a token a line, with any other columns, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.files import checked_lines, display_name
from shiftalign.formats.records import AnnotatedText, InputFile
from shiftalign.text.labels import is_label
from shiftalign.text.words import MAX_CHARACTERS, MAX_WORDS

log = logger_for(__name__)

_MAX_SPACES_IN_A_TOKEN = 4
_COMMENT = re.compile(r"#(?: +\S|[\w.-]+ *[=:] )")
_NO_TOKEN = re.compile(r"\d+[-.]\d+")  # CoNLL-U's multiword tokens and empty nodes.


@dataclass
class _Block:
    """One sentence's lines."""

    lines: list[str] = field(default_factory=list)
    """As they were, with the comments and blank lines that came before."""
    rows: dict[int, list[str]] = field(default_factory=dict)
    """Each token's columns, by its place in `lines`."""
    start: int = 1
    """The number in the file of the first of `lines`."""
    numbered: bool = False
    """Whether the first column counts the tokens."""
    has_labels: bool = False

    @property
    def line(self) -> int:
        return self.start + next(iter(self.rows), 0)

    @property
    def words(self) -> list[str]:
        return [row[1 if self.numbered else 0] for row in self.rows.values()]

    @property
    def labels(self) -> list[str]:
        return [row[-1] for row in self.rows.values()]

    def with_labels(self, labels: Sequence[str]) -> str:
        """They are the last column, in place of any labels that it has."""
        lines = list(self.lines)
        for (place, row), label in zip(self.rows.items(), labels, strict=True):
            line = lines[place].rstrip(" \t")
            if self.has_labels:
                lines[place] = line.removesuffix(row[-1]) + label
            else:
                separator = "\t" if len(row) == 1 or "\t" in lines[place] else " "
                lines[place] = line + separator + label
        return "".join(line + "\n" for line in lines) + "\n"


def read(file: InputFile) -> Iterator[AnnotatedText]:
    for block in _read_blocks(file.path, file.encoding, labelled=True):
        yield AnnotatedText(block.words, block.line, block.labels, original=block)


def read_translations(file: InputFile) -> Iterator[AnnotatedText]:
    for block in _read_blocks(file.path, file.encoding, labelled=False):
        yield AnnotatedText(block.words, block.line, original=block)


def write(records: Iterable[AnnotatedText]) -> Iterator[str]:
    """Into the lines that each was read from, with their comments and other columns."""
    for record in records:
        yield record.original.with_labels(record.annotations)


def _read_blocks(path: str, encoding: str, *, labelled: bool) -> Iterator[_Block]:
    name, numbered = display_name(path), False
    for block in _blocks(path, encoding):
        numbered = _is_numbered(block, 3 if labelled else 2, numbered)
        block.numbered, block.has_labels = numbered, labelled
        for place, row in list(block.rows.items()):
            if numbered and _NO_TOKEN.fullmatch(row[0]):
                del block.rows[place]
            elif labelled and (len(row) < 2 or not is_label(row[-1])):
                raise ShiftalignError(
                    f"{name}, line {block.start + place}: a line needs a token, then a tab or "
                    f"space, and last a label such as O or B-LOC; not {' '.join(row)!r:.60}"
                )
        if not labelled:
            _check_not_sentences(block, name)
        yield block


def _check_not_sentences(block: _Block, name: str) -> None:
    for place, row in block.rows.items():
        line = block.lines[place]
        alone = len(block.rows) == 1 and "\t" not in line and not is_label(row[-1])
        if alone and len(row) > (2 if block.numbered else 1):
            log.warning(
                "%s, line %d: %r is read as one token with its columns. If it is a sentence, put "
                "one token a line",
                name,
                block.start + place,
                line[:40],
            )
        if len(row) == 1 and row[0].count(" ") > _MAX_SPACES_IN_A_TOKEN:
            raise ShiftalignError(
                f"{name}, line {block.start + place}: this seems to be a sentence. Put one "
                "token a line, and a blank line after each sentence"
            )


def _blocks(path: str, encoding: str) -> Iterator[_Block]:
    block = _Block()
    for number, line in checked_lines(path, MAX_CHARACTERS, encoding):
        text = line.strip(" \t")
        if not text and block.rows:
            yield _with_columns(block)
            block = _Block(start=number + 1)
            continue
        if text and not text.startswith("-DOCSTART-") and (block.rows or not _is_comment(text)):
            block.rows[len(block.lines)] = [text]
        block.lines.append(line if text else "")
        if len(block.lines) > 2 * MAX_WORDS:
            raise ShiftalignError(
                f"{display_name(path)}, line {block.line}: this sentence has over "
                f"{MAX_WORDS:,} tokens. Put a blank line after each sentence"
            )
    if block.rows:
        yield _with_columns(block)


def _with_columns(block: _Block) -> _Block:
    """Spaces part columns only if all lines have as many, or end in a label.

    Otherwise they are inside bare tokens, as in Vietnamese.
    """
    spaced = [re.split("[ \t]+", text) for (text,) in block.rows.values()]
    even = len(set(map(len, spaced))) == 1
    for (place, (text,)), cells in zip(block.rows.items(), spaced, strict=True):
        if "\t" in text:
            block.rows[place] = [cell.strip(" ") for cell in re.split("\t+", text)]
        elif even or is_label(cells[-1]):
            block.rows[place] = cells
    return block


def _is_comment(text: str) -> bool:
    """A line such as '# O' or '#tag B-ORG' holds a token."""
    columns = text.split()
    is_token = len(columns) <= 4 and "=" not in columns and is_label(columns[-1])
    return bool(_COMMENT.match(text)) and not is_token


def _is_numbered(block: _Block, n_columns: int, last_was: bool) -> bool:
    rows = [row for row in block.rows.values() if not _NO_TOKEN.fullmatch(row[0])]
    if not rows or any(len(row) < n_columns for row in rows):
        return False
    firsts = [row[0] for row in rows]
    counts = any(firsts == [str(k + base) for k in range(len(rows))] for base in (0, 1))
    return counts and (len(rows) > 1 or last_was or block.start == 1)
