"""Read a corpus file with its links, which come from an aligner or from a file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

from shiftalign.formats.aligned import with_links
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.outputs import open_output, write_all
from shiftalign.formats.records import Row
from shiftalign.formats.table import TermType, type_of_file
from shiftalign.links.alignment import Alignment
from shiftalign.links.pairs import RawPair
from shiftalign.pipeline.bitexts import (
    FilePath,
    FileProgress,
    langs_of,
    open_bitext,
    path_text,
    start_reading,
)
from shiftalign.reporting import LineReport
from shiftalign.terminology.extraction import MAX_PAIRS_TO_IDENTIFY
from shiftalign.terminology.forms import WordForms, word_forms
from shiftalign.terminology.term_index import TermIndex
from shiftalign.text.labels import strip_accelerators
from shiftalign.text.terms import Entry

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner


_Item = TypeVar("_Item")
_WriteResult = Callable[[Iterable[Entry], Iterable[str] | None], None]
"""A function that takes a result as glossary entries and, if it has that form, as plain text."""


class AlignedCorpus:
    """A corpus file whose links come from an aligner, or from a file of links."""

    def __init__(
        self,
        path: FilePath,
        target: FilePath | None,
        aligner: "Aligner | None",
        links: FilePath | None,
        langs: str | tuple[str, str] | None,
        raw: bool,
        encoding: str,
        columns: str | None,
        segmenter: str,
        progress: FileProgress | None,
    ) -> None:
        """Describe the corpus without reading it. The arguments are `lexicon_from_file`'s."""
        if aligner is not None or links is None:
            # This import is slow, and counting stored links does not need it.
            from shiftalign.aligner import Aligner, checked_aligner

            default = Aligner(segmenter=segmenter, lazy=True)
            aligner = checked_aligner(aligner or default, "lexicon_from_file")
            langs, segmenter = langs or aligner.spec.langs, aligner.spec.segmenter
        self.bitext = open_bitext(
            path,
            target,
            encoding=encoding,
            columns=columns,
            raw=raw,
            langs=langs,
            segmenter=segmenter,
        )
        self._links_path = None if links is None else path_text("links", links)
        self._aligner, self._progress = aligner, progress

    @contextmanager
    def open_result(self, output: FilePath | None) -> Iterator[_WriteResult]:
        """Check and open the output, and yield the function that writes the result to it.

        That function does nothing if `output` is None.
        """
        if output is None:
            yield lambda entries, plain_text: None
            return
        path = path_text("output", output)
        file_type, langs = type_of_file(TermType, path), langs_of(self.bitext)
        next(file_type.write([], langs), None)  # A writer that needs languages refuses right now.
        is_named_as_glossary = plain_suffix(path) in file_type.suffixes
        inputs = [*self.bitext.paths, *filter(None, [self._links_path])]
        with open_output(path, inputs, file_type.name) as file:

            def write(entries: Iterable[Entry], plain_text: Iterable[str] | None) -> None:
                """Write the entries, or the plain text if the file is not named as a glossary."""
                if plain_text is None or is_named_as_glossary:
                    write_all(file, file_type.write(entries, langs))
                else:
                    write_all(file, plain_text)

            yield write

    def alignments(self, *, as_raw: bool = False) -> Iterator[Alignment]:
        """Yield each pair's alignment. With `as_raw`, the aligner takes any text as raw."""
        bitext = replace(self.bitext, may_be_raw=as_raw, reads_aligned_words=not as_raw)
        total = bitext.count() if self._progress or bitext.target_path else None
        if self._links_path:
            return self._reported(_rows_with_stored_links(bitext, self._links_path), total)
        return self._reported(self._aligned(start_reading(bitext), as_raw or bitext.raw), total)

    def alignments_with(self, term: str) -> tuple[list[WordForms], Iterator[Alignment]]:
        """Return the forms of both languages, and the alignments of the pairs that may hold a term.

        Other pairs are aligned only if the method learns from its input.
        """
        bitext = replace(self.bitext, may_be_raw=True)
        total = bitext.count() if self._progress or bitext.target_path else None
        if self._links_path:
            first, aligned = _peek(_rows_with_stored_links(bitext, self._links_path))
            forms = self._forms_of([row for row, _ in first])
        else:
            assert self._aligner is not None
            first_rows, rows = _peek(start_reading(bitext))
            forms = self._forms_of(first_rows)
            if not self._aligner.pipeline.learns_from_input:
                rows, total = _rows_that_may_hold(term, forms, rows, bitext), None
            aligned = self._aligned(rows, raw=True)
        return forms, self._reported(aligned, total, allow_untranslated=True)

    def _forms_of(self, rows: Sequence[Row]) -> list[WordForms]:
        """Return the forms of both languages, which these rows show if the corpus names none."""
        langs = langs_of(self.bitext) or (None, None)
        return [word_forms(langs[side], (row.texts[side] for row in rows)) for side in (0, 1)]

    def _aligned(self, rows: Iterator[Row], raw: bool) -> Iterator[tuple[Row, Alignment]]:
        """Yield each row with the aligner's links."""
        from shiftalign.pipeline.runs import aligned_rows

        assert self._aligner is not None
        return aligned_rows(
            self._aligner, map(_without_accelerators, rows) if raw else rows, raw=raw
        )

    def _reported(
        self,
        aligned: Iterable[tuple[Row, Alignment]],
        total: int | None,
        *,
        allow_untranslated: bool = False,
    ) -> Iterator[Alignment]:
        """Yield the alignments, show the progress, and log the pairs that could not be aligned."""
        report = LineReport(self.bitext.name, "counted", strict=False, unit=self.bitext.unit)
        for row, alignment in aligned:
            # A look-up shows a term whose sentence has no translation, so that is no failure.
            is_untranslated_hit = allow_untranslated and not row.error and not all(row.texts)
            error = None if is_untranslated_hit else alignment.error
            report.check(row.line, error, alignment.warnings)
            if self._progress:
                self._progress("Counting", report.n_lines, total)
            yield alignment
        report.close()


def _peek(items: Iterator[_Item]) -> tuple[list[_Item], Iterator[_Item]]:
    """Return enough of a stream's first items to identify their languages, and the whole stream."""
    first_items = list(islice(items, MAX_PAIRS_TO_IDENTIFY))
    return first_items, chain(first_items, items)


def _without_accelerators(row: Row) -> Row:
    """Return a row as two strings without the marks of accelerators, which would cut words."""
    source, target = strip_accelerators(*row.texts)
    return row._replace(source=source, target=target)


def _rows_with_stored_links(bitext: Bitext, links_path: str) -> Iterator[tuple[Row, Alignment]]:
    """Yield each row with its links from a file, and with its words' offsets if the text is raw."""
    for linked in with_links(bitext, LinkFile(links_path)):
        row, alignment = linked.row, linked.alignment
        if bitext.raw:
            alignment = RawPair.of(row.source, row.target, bitext.segmenter).locate(alignment)
        yield row, alignment


def _rows_that_may_hold(
    term: str, forms: Sequence[WordForms], rows: Iterable[Row], bitext: Bitext
) -> Iterator[Row]:
    """Yield the rows that may hold a form of a term, and log the unreadable ones."""
    indexes = [TermIndex([term], side_forms) for side_forms in forms]
    report = LineReport(bitext.name, "searched", strict=False, unit=bitext.unit)
    for number, row in enumerate(rows, 1):
        report.check(row.line, row.error, ())
        if any(map(TermIndex.may_be_in, indexes, strip_accelerators(*row.texts))):
            yield row._replace(line=row.line or number)
    report.close()
