"""Write some of a file's records to another: unchanged, or converted if its name asks for that."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import TextIOWrapper
from typing import IO, Protocol

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import is_pipe, open_input, plain_suffix
from shiftalign.formats.outputs import open_output, write_all
from shiftalign.formats.pairs.delimited import BARS, write_tabs
from shiftalign.formats.records import Original, Row
from shiftalign.formats.scratch import Scratch, scratch
from shiftalign.formats.table import PairType, type_of_file

log = logger_for(__name__)

_LINES = ("text", "tsv")  # Either may hold the other's lines.


class Copy(Protocol):
    """Is shown every row of the input, in order."""

    def add(self, row: Row, *, is_wanted: bool) -> None:
        """What surrounds a row that is not wanted, such as a header, is still written."""

    def flush(self) -> None: ...


def names_for(given: Sequence[str], bitext: Bitext, flag: str) -> list[str]:
    """For two parallel files, one name is the stem of two, as kept is of kept.en and kept.de."""
    if len(given) > len(bitext.paths):
        raise ShiftalignError(f"{flag} is given once, or once for each of two parallel files")
    if len(given) != 1 or not bitext.target_path or is_pipe(given[0]):
        return list(given)
    if type_of_file(PairType, given[0]).suffixes or plain_suffix(given[0]) == ".txt":
        return list(given)
    suffixes = [plain_suffix(path) for path in bitext.paths]
    if suffixes[0] == suffixes[1] or not all(suffixes):
        suffixes = [f".{code}" for code in bitext.langs or ("source", "target")]
    return [given[0] + suffix for suffix in suffixes]


@contextmanager
def open_copy(names: Sequence[str], bitext: Bitext, own_type: str) -> Iterator[Copy]:
    """`own_type` is that of the rows' originals."""
    wanted = type_of_file(PairType, names[0])
    if not wanted.suffixes and not bitext.target_path:
        wanted = bitext.file_type
    is_same = wanted.name == own_type or (wanted.name in _LINES and own_type in _LINES)
    is_same |= wanted is bitext.file_type and not bitext.target_path  # Whatever it is named.
    with ExitStack() as stack:
        if len(names) == len(bitext.paths) and (len(names) == 2 or is_same) and own_type != "xlsx":
            content = wanted.name if wanted.suffixes or bitext.target_path else own_type
            encoding = "utf-8" if bitext.is_memory else bitext.encoding
            files = [
                stack.enter_context(open_output(name, bitext.paths, content, encoding))
                for name in names
            ]
            yield _Unchanged(files, [_byte_order_mark(path, bitext) for path in bitext.paths])
            return
        if bitext.is_memory:
            log.warning("%s is of another type, so it gets no inline codes or notes", names[0])
        next(wanted.write([], bitext.langs), None)  # So that it refuses now, if it is going to.
        file = stack.enter_context(open_output(names[0], bitext.paths, wanted.name))
        if wanted.name in (*_LINES, "jsonl"):
            yield _Lines(file, wanted)
            return
        held = stack.enter_context(scratch())
        yield _Held(held, keeps_originals=is_same)
        write_all(file, wanted.write(held, bitext.langs))


class _Unchanged:
    def __init__(self, files: Sequence[IO[str]], marks: Sequence[str]) -> None:
        self._files, self._marks = files, list(marks)

    def add(self, row: Row, *, is_wanted: bool) -> None:
        assert row.original is not None
        original = row.original if is_wanted else _surroundings(row.original)
        texts = original.whole(), original._replace(text=original.second).whole()
        for k, file in enumerate(self._files):
            if texts[k]:
                file.write(self._marks[k] + texts[k])
                self._marks[k] = ""

    def flush(self) -> None:
        for file in self._files:
            file.flush()


class _Lines:
    """Converts to a type with a line for each pair, and nothing around them."""

    def __init__(self, file: TextIOWrapper, file_type: PairType) -> None:
        self._file, self._type = file, file_type

    def add(self, row: Row, *, is_wanted: bool) -> None:
        if is_wanted:
            needs_tab = self._type.name == "text" and any(BARS in text for text in row.texts)
            write = write_tabs if needs_tab else self._type.write
            write_all(self._file, write([converted(row)], None))

    def flush(self) -> None:
        self._file.flush()


class _Held:
    """Keeps the rows until all are there, since a file type's writer asks for them in turn."""

    def __init__(self, rows: Scratch, *, keeps_originals: bool) -> None:
        self._rows, self._keeps_originals = rows, keeps_originals

    def add(self, row: Row, *, is_wanted: bool) -> None:
        if is_wanted:
            self._rows.add(row if self._keeps_originals else converted(row))
        elif self._keeps_originals and row.original:
            self._rows.add(Row(original=_surroundings(row.original)))

    def flush(self) -> None:
        pass


def converted(row: Row) -> Row:
    """For another type of file. Of a malformed record, all that there is stands as its sides."""
    if row.error and row.original and not row.source and not row.target:
        texts = (text or "" for text in (row.original.text, row.original.second))
        source, target = (text.strip() for text in texts)
        row = row._replace(source=source, target=target)
    return row._replace(original=None, source_codes=(), target_codes=())


def _surroundings(original: Original) -> Original:
    before = original.before if original.before.strip() else ""
    return original._replace(before=before, text="", second="")


def _byte_order_mark(path: str, bitext: Bitext) -> str:
    """Excel knows by it that a CSV file is UTF-8."""
    if is_pipe(path) or bitext.is_memory or codecs.lookup(bitext.encoding).name != "utf-8":
        return ""
    with open_input(path) as file:
        return "\ufeff" if file.read(3) == codecs.BOM_UTF8 else ""
