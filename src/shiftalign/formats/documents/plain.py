"""Read plain text, in which a line is a paragraph unless the text is hard-wrapped."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from shiftalign.characters import THAI_AND_LAO, UNSPACED
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.documents.blocks import passages_of
from shiftalign.formats.documents.unnamed_markdown import markdown_blocks
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.plain_lines import document_kind
from shiftalign.formats.records import InputFile
from shiftalign.text.passages import Passage
from shiftalign.text.sentences import ends_sentence, is_broken_sentence, join_texts, sentence_spans

log = logger_for(__name__)

MARKUP_SUFFIXES = frozenset(
    ".rst .rest .adoc .asciidoc .tex .org .textile .wiki .mediawiki .pod .typ .texi".split()  # noqa: SIM905
)
"""The suffixes of markup languages that have no reader, and so are read as plain text."""
_MARKUP_SIGN = re.compile(
    r"^\s*\.\. (?:[\w:-]+::|_[^:]+:)|:[a-z:]+:`[^`]+`|`__?(?!\w)"  # reStructuredText.
    r"|\\(?:begin|(?:sub)*section|emph|textbf)\{"  # LaTeX.
    r"|^={1,6} ?\w[^=]*(?:={2,6})?$|\[\[\w[^\[\]]*\]\]|^#\+[A-Za-z_]+:"  # AsciiDoc, wikis and Org.
    r"|\]\((?:https?:|\.{0,2}/|#)|^#{2,6} \w|\*\*\w[^*]*\*\*|^```"  # Markdown.
    r"|</[a-z]\w*>|\[/[a-z]+\]"  # HTML, XML and BBCode.
)

_WRAPPING_WIDTHS = range(20, 161)  # Columns; a judgement of what editors wrap text to.
# A line counts as full at this share of the width. It is a judgement, and is under 1 because
# letters differ in size and some editors even out their lines.
_FULL_SHARE = 0.85
# These are judgements too.
_MAX_CHARACTERS_PER_STOP = 1000  # Text with fewer stops has none to go by, as in a transcript.
_MIN_STOPS_INSIDE_LINES = 2  # So many, and one for every so many lines, prove that text is wrapped.
_MAX_LINES_PER_INNER_STOP = 12
_N_LINES_SAMPLED = 2000
_LIST_ITEM = re.compile(r"\s*(?:[-*•–]|\d{1,2}[.)]|[a-z]\)) +\S")
_HORIZONTAL_RULE = re.compile(r"\s*([-=_*~#] ?)\1{2,}\s*")


def read(file: InputFile) -> Iterator[Passage]:
    """Return the paragraphs of a plain text file, or of the Markdown that it really holds."""
    lines = read_lines(file)
    if blocks := markdown_blocks(lines, file):
        return passages_of(blocks)
    warn_of_markup(lines, file)
    return paragraphs(lines)


def warn_of_markup(lines: Sequence[str], file: InputFile) -> None:
    """Log a warning if the lines of a plain text file seem to hold markup."""
    marked = next((n for n, line in enumerate(lines, 1) if _MARKUP_SIGN.search(line[:1000])), None)
    if marked or plain_suffix(file.path) in MARKUP_SUFFIXES:
        log.warning(
            "%s: this seems to be markup, such as reStructuredText, and is read as plain text, "
            "markup and all. Markdown and HTML are known by the suffixes .md and .html; convert "
            "other markup to one of them",
            f"{file.name}, line {marked}" if marked else file.name,
        )


def read_lines(file: InputFile) -> list[str]:
    """Return a plain text file's lines. Refuse a file that is really markup or subtitles."""
    text = file.read_text()
    lines = text.removesuffix("\n").split("\n") if text else []
    for number, line in enumerate(lines, 1):
        if kind := document_kind(line, number):
            raise ShiftalignError(
                f"{file.name}, line {number}: this seems to be {kind}, and is not read as plain "
                "text. HTML and subtitles are known by their suffixes: .html, .srt and .vtt"
            )
    return lines


def paragraphs(lines: Sequence[str]) -> Iterator[Passage]:
    """Yield the paragraphs of plain text, joining the lines that wrapping has broken.

    Unless the text is surely wrapped, each paragraph says where its lines were joined.
    """
    lines = ["" if _HORIZONTAL_RULE.fullmatch(line) else line.rstrip() for line in lines]
    sample = [line[:1000] for line in lines if line][:_N_LINES_SAMPLED]
    n_inner_stops = sum(len(sentence_spans(line)[1:]) for line in sample)
    width = _wrapping_width(lines)
    min_inner_stops = max(_MIN_STOPS_INSIDE_LINES, len(sample) / _MAX_LINES_PER_INNER_STOP)
    is_surely_wrapped = width is not None and n_inner_stops >= min_inner_stops
    for run in _runs_of_lines(lines, width):
        parts = [lines[index].strip() for index in run]
        if is_surely_wrapped:
            yield Passage(_join_lines(parts)[0], f"line {run[0] + 1}")
        elif len(parts) > 1 and _has_stops(parts):
            text, line_starts = _join_lines(parts)
            yield Passage(text, f"line {run[0] + 1}", line_starts)
        else:
            yield from (Passage(lines[index].strip(), f"line {index + 1}") for index in run)


def _runs_of_lines(lines: Sequence[str], width: int | None) -> Iterator[range]:
    """Yield the indices of each run of lines that looks like one paragraph."""
    start = 0
    for index, (line, following) in enumerate(pairwise([*lines, ""])):
        if not line:
            start = index + 1
        elif not _paragraph_continues(line, following, width):
            yield range(start, index + 1)
            start = index + 1


def _has_stops(lines: Sequence[str]) -> bool:
    """Return True if lines are punctuated as running text is, and not as labels or a transcript."""
    text = " ".join(lines)
    if THAI_AND_LAO.count(text):  # These scripts have no stops.
        return True
    n_stops = len(sentence_spans(text)) - 1 + (ends_sentence(text) or text.endswith((":", ";")))
    return n_stops * _MAX_CHARACTERS_PER_STOP >= len(text)


def _join_lines(lines: Sequence[str]) -> tuple[str, tuple[int, ...]]:
    """Join a paragraph's lines, and return its text and the offsets of the lines after the first.

    A line that goes on with a word which was broken at its hyphen has no offset.
    """
    parts, line_starts, length = [lines[0]], [], len(lines[0])
    for previous, line in pairwise(lines):
        continues_word = re.search(r"[^\W_]-$", previous[-2:])
        parts.append(line if continues_word else join_texts([previous[-1], line])[1:])
        length += len(parts[-1])
        if not continues_word:
            line_starts.append(length - len(line))
    return "".join(parts), tuple(line_starts)


def _paragraph_continues(line: str, following: str, width: int | None) -> bool:
    """Return True if the following line is in the same paragraph, in text wrapped at `width`."""
    if not following:
        return False
    is_full = width is not None and _is_full(line, following, width)
    if _LIST_ITEM.match(following):
        # Wrapping can put a dash or a number at the start of a line by chance.
        ends_in_word = line[-1].isalpha() and not _LIST_ITEM.match(line)
        return is_full and ends_in_word and not following.startswith(" ")
    is_indented = _indent(following) > _indent(line) and ends_sentence(line)
    return is_broken_sentence(line, following) or (is_full and not is_indented)


def _wrapping_width(lines: Sequence[str]) -> int | None:
    """Return the width in columns at which the text was hard-wrapped, or None if it was not.

    Text is wrapped if most lines that another follows are full, and half of those end inside a
    sentence.
    """
    breaks = [(line, following) for line, following in pairwise(lines) if line and following]
    if not breaks:
        return None
    widths = sorted(_display_width(line) for line, _ in breaks)
    width = widths[len(widths) * 9 // 10]  # The 90th percentile passes over a few long URLs.
    if width not in _WRAPPING_WIDTHS:
        return None
    full = [line for line, following in breaks if _is_full(line, following, width)]
    n_unfinished = sum(not ends_sentence(line) for line in full)
    return width if 2 * len(full) >= len(breaks) and 2 * n_unfinished >= len(full) else None


def _is_full(line: str, following: str, width: int) -> bool:
    """Return True if the following line's first word would hardly have fitted on this line."""
    word = following.split(maxsplit=1)[0]
    if word[0] in UNSPACED:
        word = word[0]
    return _display_width(f"{line} {word}") > _FULL_SHARE * width


def _display_width(line: str) -> int:
    """Return how many columns a line takes up, where an East Asian character takes two."""
    if line.isascii():
        return len(line)
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in line)


def _indent(line: str) -> int:
    """Return the number of white-space characters at the start of a line."""
    return len(line) - len(line.lstrip())
