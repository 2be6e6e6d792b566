"""Read SRT and WebVTT subtitles, without their styling and the dashes before speakers.

The two formats share one grammar here: a line with a timing, and then the cue's text. pysubs2 and
webvtt-py are not used, because they drop text that looks like a time, a tag or an escape.
"""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from shiftalign.characters import ARABIC, ELLIPSES, HEBREW, LATIN_SENTENCE_ENDS, UNSPACED
from shiftalign.errors import ShiftalignError
from shiftalign.formats.records import InputFile
from shiftalign.text.passages import Passage, Times
from shiftalign.text.sentences import collapse_spaces, ends_sentence, join_texts

_TIME = r"(?:\d+:)?\d\d?:\d\d?[.,]\d{1,3}"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})")
_BROKEN_TIMING = re.compile(r"\s*-?\d+:[\d:.,]+\s*-+ ?>")
_RUBY_READING = re.compile(r"<(rt|rp)\b[^<>]*>.*?(?:</\1>|(?=</ruby>)|$)", re.I | re.S)
# SRT has no escapes, so only the tags that players know are markup, and ASS's codes such as {\an8}.
_SRT_MARKUP = re.compile(
    r"</?(?:[bius]|ruby|font(?:\s[^<>]*)?)\s*>|\{\\[a-zA-Z\d][^{}]*\}|\{/?[biu]\}", re.I
)
_SRT_LINE_BREAK = re.compile(r"<br\s*/?>", re.I)
_WINDOWS_PATH = re.compile(r"\b[A-Za-z]:\\|\\\\")
_VTT_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|<[\d:.]+>")
# After a blank line come comments, styles and the next cue's name.
_VTT_OTHER_BLOCK = re.compile(r"\n\n(?:(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*|.+\Z)")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# A dash marks a new speaker at the start of a line, or after the end of a sentence.
_NEW_SPEAKER = re.compile(rf"(?:^|\n)\s*[-–—](?!-)(?!\d) *|(?<=[{LATIN_SENTENCE_ENDS}…]) +[-–—] +")
_RIGHT_TO_LEFT = HEBREW | ARABIC
_MARKS_FIRST = re.compile(r"""(["']?[.,!?:;…؟،؛]+["']?|)(.*?)(-?)""")

# These are judgements.
_MAX_PAUSE_SECONDS = 3.0  # This is the longest gap between two cues of one sentence.
_MAX_CUES_JOINED = 8
_MIN_PUNCTUATED_SHARE = 1 / 8  # If fewer cues end a sentence, the file has no full stops to go by.
_MAX_ROLLING_GAP_SECONDS = 0.5
_MAX_ROLLING_LINES = 4


class _Cue(NamedTuple):
    """One cue of a file, or one speaker's turn in it."""

    lines: list[str]
    times: Times
    line_number: int
    """The number of the line that holds its timing."""

    @property
    def text(self) -> str:
        """Return the cue's text on one line."""
        return collapse_spaces("\n".join(self.lines))


def read_srt(file: InputFile) -> Iterator[Passage]:
    """Return the passages of an SRT file. Each is the run of cues that a sentence spans."""
    lines = file.read_text().split("\n")
    return _to_passages(_read_cues(lines, _srt_text, "00:01:02,500 --> 00:01:04,000", file))


def read_vtt(file: InputFile) -> Iterator[Passage]:
    """Return the passages of a WebVTT file. Each is the run of cues that a sentence spans."""
    lines = file.read_text().split("\n")
    if not lines[0].startswith("WEBVTT"):
        raise ShiftalignError(f"{file.name}, line 1: a WebVTT file starts with WEBVTT")
    lines[0] = ""
    return _to_passages(_read_cues(lines, _vtt_text, "00:01:02.500 --> 00:01:04.000", file))


def _read_cues(
    lines: Sequence[str], text_of: Callable[[list[str]], str], example: str, file: InputFile
) -> list[_Cue]:
    """Return every cue, or refuse a malformed timing by showing the `example`.

    `text_of` takes all the lines from one timing to the next, and returns the cue's plain text.
    """
    timings = {}
    for index, line in enumerate(lines):
        if timing := _TIMING.match(line):
            timings[index] = _seconds(timing[1]), _seconds(timing[2])
        elif _BROKEN_TIMING.match(line):
            raise ShiftalignError(f"{file.name}, line {index + 1}: a timing looks like {example}")
    if not timings and any(map(str.strip, lines)):
        raise ShiftalignError(f"{file.name} has no cue, with a timing such as {example}")
    is_numbered = _ends_in_number(lines[: min(timings, default=0)])
    cues = []
    for index, next_index in pairwise([*timings, len(lines)]):
        body = list(lines[index + 1 : next_index])
        if next_index == len(lines):
            body.append("")
        elif is_numbered and _ends_in_number(body):  # This is the next cue's number.
            body = [*"\n".join(body).rstrip().split("\n")[:-1], ""]
        text = _DIRECTION_MARKS.sub("", text_of(body))
        cue_lines = [line.strip() for line in text.split("\n") if line.strip()]
        cues.append(_Cue(cue_lines, timings[index], index + 1))
    return cues


def _ends_in_number(lines: Sequence[str]) -> bool:
    """Return True if the last line that is not blank holds only a number."""
    return "\n".join(lines).rstrip().rpartition("\n")[2].strip().isdecimal()


def _seconds(timestamp: str) -> float:
    """Convert a timestamp such as 00:01:02.500 to seconds."""
    parts = reversed(timestamp.replace(",", ".").split(":"))
    return sum(float(part) * 60**place for place, part in enumerate(parts))


def _srt_text(lines: list[str]) -> str:
    r"""Return an SRT cue without its markup. Outside a Windows path, \N is ASS's line break."""
    text = _SRT_LINE_BREAK.sub("\n", "\n".join(lines))
    if not _WINDOWS_PATH.search(text):
        text = text.replace("\\N", "\n")
    return _SRT_MARKUP.sub("", _RUBY_READING.sub("", text))


def _vtt_text(lines: list[str]) -> str:
    """Return a WebVTT cue without its markup, and without the blocks that follow it."""
    text = _RUBY_READING.sub("", _VTT_OTHER_BLOCK.sub("", "\n".join(["", *lines])))
    return html.unescape(_VTT_MARKUP.sub("", text))


def _to_passages(cues: Sequence[_Cue]) -> Iterator[Passage]:
    """Yield a passage for each run of cues that a sentence spans."""
    cues = _with_marks_last(_without_rolled_text([cue for cue in cues if cue.lines]))
    turns = [
        cue._replace(lines=[turn])
        for cue in cues
        for turn in _NEW_SPEAKER.split("\n".join(cue.lines))
        if turn.strip()
    ]
    for run in _group_cues(turns):
        text, timed_spans = "", []
        for cue in run:
            text = join_texts([text, cue.text])
            timed_spans.append(((len(text) - len(cue.text), len(text)), cue.times))
        # A cue that starts with a capital may follow a title or a sign, which has no stop.
        cue_starts = tuple(start for (start, _), _ in timed_spans[1:] if text[start].isupper())
        yield Passage(text, f"line {run[0].line_number}", cue_starts, tuple(timed_spans))


def _without_rolled_text(cues: Sequence[_Cue]) -> Sequence[_Cue]:
    """Keep the text of rolling captions only in the first cue that shows it.

    Captions roll if most cues start with the last lines of the cue before, and some add to them.
    Elsewhere a repeated line was really said twice.
    """
    new_lines = [_new_lines(*neighbours) for neighbours in pairwise(cues)]
    shortened = [new for new, cue in zip(new_lines, cues[1:], strict=True) if new != cue.lines]
    if not any(shortened) or 2 * len(shortened) <= len(new_lines):
        return cues
    rest = (cue._replace(lines=new) for new, cue in zip(new_lines, cues[1:], strict=True) if new)
    return [cues[0], *rest]


def _new_lines(cue: _Cue, following: _Cue) -> list[str]:
    """Return the lines of a cue, less any start that repeats the end of the cue before."""
    if following.times[0] - cue.times[1] <= _MAX_ROLLING_GAP_SECONDS:
        text = "\n".join(following.lines)
        for n_lines in range(_MAX_ROLLING_LINES, 0, -1):
            rest = text.removeprefix("\n".join(cue.lines[-n_lines:]))
            if rest != text and (not rest or rest[0].isspace() or rest in UNSPACED):
                return [line for line in rest.strip().split("\n") if line]
    return following.lines


def _with_marks_last(cues: Sequence[_Cue]) -> Sequence[_Cue]:
    """Put the punctuation of right-to-left lines where it is read, if the file stores it first.

    Such files are made for players that lay out every line from left to right. They have a line's
    closing marks at its start, and a speaker's dash at its end.
    """
    lines = [line for cue in cues for line in cue.lines if _RIGHT_TO_LEFT.count(line)]
    marks = tuple(".,!?؟،")
    n_first = sum(line.startswith(marks) and not line.startswith(ELLIPSES) for line in lines)
    if n_first <= sum(line.endswith(marks) and not line.endswith(ELLIPSES) for line in lines):
        return cues

    def in_reading_order(line: str) -> str:
        """Return one line with its dash first and its closing marks last."""
        parts = _MARKS_FIRST.fullmatch(line)
        if not parts or not _RIGHT_TO_LEFT.count(line):
            return line
        return f"{parts[3]}{parts[2].strip()}{parts[1][::-1]}"

    return [cue._replace(lines=list(map(in_reading_order, cue.lines))) for cue in cues]


def _group_cues(cues: Sequence[_Cue]) -> Iterator[list[_Cue]]:
    """Yield each run of cues that a sentence spans."""
    n_ended = sum(ends_sentence(cue.text) for cue in cues)
    is_punctuated = n_ended > _MIN_PUNCTUATED_SHARE * len(cues)
    run: list[_Cue] = []
    for cue in cues:
        may_grow = is_punctuated and len(run) < _MAX_CUES_JOINED
        if run and not (may_grow and _cue_continues(run[-1], cue)):
            yield run
            run = []
        run.append(cue)
    if run:
        yield run


def _cue_continues(cue: _Cue, following: _Cue) -> bool:
    """Return True if a cue's sentence goes on in the following cue."""
    if cue.times == following.times or following.times[0] - cue.times[1] > _MAX_PAUSE_SECONDS:
        return False
    if cue.text.endswith(ELLIPSES):
        return following.text.startswith(ELLIPSES) or following.text[0].islower()
    return not ends_sentence(cue.text) and not cue.text.endswith(tuple(")]♪"))
