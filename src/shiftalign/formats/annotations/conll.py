"""Read and write CoNLL files, which have a token on each line and a blank line after a sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.annotations.losses import NOTE_KEY
from shiftalign.text.spans import is_label
from shiftalign.text.words import MAX_WORDS

log = logger_for(__name__)

NumberedLines = Iterable[tuple[int, str]]
"""A file's lines without their endings, each with its number."""

MAX_SPACES_IN_A_TOKEN = 4
"""This is a judgement: a Vietnamese token has a few spaces, and a sentence has more."""
_MAX_TOKEN_COLUMNS = 4  # CoNLL-2003 has four columns.
_MAX_NUMBERS_IN_A_ROW = 3  # A judgement: a longer count from 1 is no sentence.
_COMMENT = re.compile(r"#(?: +\S|[\w.-]+ *[=:] )")
_NON_WORD_ID = re.compile(r"\d+[-.]\d+")  # CoNLL-U's multiword tokens and empty nodes have these.


@dataclass
class ConllSentence:
    """This holds the lines of one sentence, so that they can be written back with new labels."""

    lines: list[str] = field(default_factory=list)
    """The lines as they were read, with the comments and blank lines that came before them."""
    rows: dict[int, list[str]] = field(default_factory=dict)
    """Each token's columns, by the index of its line in `lines`."""
    start: int = 1
    """The number in the file of the first of `lines`."""
    is_numbered: bool = False
    """Whether the first column numbers the tokens."""
    has_labels: bool = False
    spaces_after: Sequence[bool] = ()
    """Whether a space or the end follows each word, if the words were found in raw text."""

    @classmethod
    def of_words(
        cls, words: Sequence[str], line: int, spaces_after: Sequence[bool] = ()
    ) -> "ConllSentence":
        """Return a sentence of these words, which all stood on one line of a file."""
        rows = {index: [word] for index, word in enumerate(words)}
        return cls(list(words), rows, line, spaces_after=spaces_after)

    @property
    def first_token_line(self) -> int:
        """Return the number in the file of the line that holds the first token."""
        return self.start + next(iter(self.rows), 0)

    @property
    def token_lines(self) -> list[int]:
        """Return the number in the file of each token's line."""
        return [self.start + index for index in self.rows]

    @property
    def comments(self) -> list[str]:
        """Return the comment lines before the first token."""
        headers = self.lines[: next(iter(self.rows), 0)]
        return [line.strip(" \t") for line in headers if line.lstrip(" \t").startswith("#")]

    @property
    def has_only_words(self) -> bool:
        """Return True if there is no column but the tokens and any numbers."""
        return all(len(row) == (2 if self.is_numbered else 1) for row in self.rows.values())

    @property
    def words(self) -> list[str]:
        """Return the tokens, from the first column or else the one after their numbers."""
        return [row[1 if self.is_numbered else 0] for row in self.rows.values()]

    @property
    def labels(self) -> list[str]:
        """Return each token's last column."""
        return [row[-1] for row in self.rows.values()]

    def with_labels(self, labels: Sequence[str], lost_spans: Sequence[str] = ()) -> str:
        """Return the sentence's text with these labels as its last column, in place of its own.

        A comment names the `lost_spans` if the sentence has comments. Elsewhere the file's reader
        might take a comment for a token.
        """
        lines = list(self.lines)
        for (index, row), label in zip(self.rows.items(), labels, strict=True):
            line = lines[index].rstrip(" \t")
            if self.has_labels:
                lines[index] = line.removesuffix(row[-1]) + label
            else:
                separator = "\t" if len(row) == 1 or "\t" in lines[index] else " "
                lines[index] = line + separator + label
        first_token = next(iter(self.rows), 0)
        if lost_spans and first_token and is_comment(lines[first_token - 1]):
            lines.insert(first_token, f"# {NOTE_KEY} = {'; '.join(lost_spans)}")
        return "".join(line + "\n" for line in lines) + "\n"


def read_sentences(
    lines: NumberedLines, file_name: str, *, has_labels: bool
) -> Iterator[ConllSentence]:
    """Yield a file's sentences, and raise at a line that is not a token with any label it needs."""
    is_numbered = False
    for sentence in _group_lines(lines, file_name):
        sentence.has_labels = has_labels
        _split_columns(sentence)
        is_numbered = _has_token_numbers(sentence, 3 if has_labels else 2, is_numbered)
        sentence.is_numbered = is_numbered
        for index, row in list(sentence.rows.items()):
            if is_numbered and _NON_WORD_ID.fullmatch(row[0]):
                del sentence.rows[index]
        if has_labels:
            _check_label_column(sentence, file_name)
        else:
            _check_one_token_per_line(sentence, file_name)
        yield sentence


def _check_label_column(sentence: ConllSentence, file_name: str) -> None:
    """Raise an error at a line that lacks a label.

    Any text can be a plain label, so only the number of a line's columns shows that it has one.
    """
    widths = Counter(map(len, sentence.rows.values()))
    usual_width = max(widths, key=lambda width: (widths[width], width))
    has_only_numbered_words = (
        len(sentence.rows) > _MAX_NUMBERS_IN_A_ROW
        and usual_width == 2
        and _has_token_numbers(sentence, 2, previous_had=False)
    )
    for index, row in sentence.rows.items():
        fits_columns = len(row) == usual_width and not has_only_numbered_words
        if len(row) < 2 or not (fits_columns or is_label(row[-1])):
            raise ShiftalignError(
                f"{file_name}, line {sentence.start + index}: a line needs a token, then a tab or "
                "space, and last a label such as B-LOC or NOUN, in as many columns as the other "
                f"lines; not {' '.join(row)!r:.60}. Give the file with the labels first"
            )


def _check_one_token_per_line(sentence: ConllSentence, file_name: str) -> None:
    """Warn of a line that may be a whole sentence, and raise at one that surely is."""
    for index, row in sentence.rows.items():
        line, location = sentence.lines[index], f"{file_name}, line {sentence.start + index}"
        is_lone_line = len(sentence.rows) == 1 and "\t" not in line and not is_label(row[-1])
        if is_lone_line and len(row) > (2 if sentence.is_numbered else 1):
            log.warning(
                "%s: %r is read as one token with its columns. If it is a sentence, put one token "
                "a line",
                location,
                line[:40],
            )
        if len(row) == 1 and row[0].count(" ") > MAX_SPACES_IN_A_TOKEN:
            raise ShiftalignError(
                f"{location}: this seems to be a sentence. Put one token a line, and a blank line "
                "after each sentence"
            )


def _group_lines(lines: NumberedLines, file_name: str) -> Iterator[ConllSentence]:
    """Group a file's lines into sentences at its blank lines."""
    sentence = ConllSentence()
    for number, line in lines:
        text = line.strip(" \t")
        if not text and sentence.rows:
            yield sentence
            sentence = ConllSentence(start=number + 1)
            continue
        is_header = text.startswith("-DOCSTART-") or (not sentence.rows and is_comment(text))
        if text and not is_header:
            sentence.rows[len(sentence.lines)] = [text]
        sentence.lines.append(line if text else "")
        if len(sentence.lines) > 2 * MAX_WORDS:
            raise ShiftalignError(
                f"{file_name}, line {sentence.first_token_line}: this sentence has over "
                f"{MAX_WORDS:,} tokens. Put a blank line after each sentence"
            )
    if sentence.rows:
        yield sentence


def _split_columns(sentence: ConllSentence) -> None:
    """Split each of a sentence's rows into columns, in place.

    Tabs always separate columns. Spaces do so only if every line has as many, or the line ends in
    a label. Otherwise they lie inside a token, as in Vietnamese.
    """
    _restore_first_token(sentence)
    rows_by_spaces = [re.split("[ \t]+", text) for (text,) in sentence.rows.values()]
    has_even_columns = len(set(map(len, rows_by_spaces))) == 1
    for (index, (text,)), columns in zip(sentence.rows.items(), rows_by_spaces, strict=True):
        if "\t" in text:
            sentence.rows[index] = [column.strip(" ") for column in re.split("\t+", text)]
        elif has_even_columns or sentence.has_labels or is_label(columns[-1]):
            sentence.rows[index] = columns


def _restore_first_token(sentence: ConllSentence) -> None:
    """Make a token again of a first line such as '# SYM', which was taken for a comment.

    It is one if it has as many columns as the next line, and both end in a plain label in capitals.
    """
    index, (next_line,) = next(iter(sentence.rows.items()))
    line = sentence.lines[index - 1].strip(" \t") if index else ""
    columns, next_columns = line.split(), next_line.split()
    has_same_columns = "\t" not in next_line and len(columns) == len(next_columns)
    if line.startswith("#") and "=" not in columns and has_same_columns:
        labels = columns[-1], next_columns[-1]
        if not is_label(labels[1]) and not any(map(str.islower, "".join(labels))):
            sentence.rows = {index - 1: [line], **sentence.rows}


def is_comment(line: str) -> bool:
    """Return True for a comment line, but not for a token's line such as '# O' or '#tag B-ORG'."""
    if not _COMMENT.match(line):
        return False
    columns = line.split()
    is_token = len(columns) <= _MAX_TOKEN_COLUMNS and "=" not in columns and is_label(columns[-1])
    return not is_token


def _has_token_numbers(sentence: ConllSentence, min_columns: int, previous_had: bool) -> bool:
    """Return True if a sentence's first column counts its tokens, from 0 or from 1.

    A sentence of one token could be the word "1". It counts as numbered only if it is the file's
    first, or the previous sentence was numbered.
    """
    rows = [row for row in sentence.rows.values() if not _NON_WORD_ID.fullmatch(row[0])]
    if not rows or any(len(row) < min_columns for row in rows):
        return False
    first_column = [row[0] for row in rows]
    numbers = [str(number) for number in range(len(rows) + 1)]
    counts_up = first_column in (numbers[:-1], numbers[1:])
    return counts_up and (len(rows) > 1 or previous_had or sentence.start == 1)
