"""Draw one pair of a file, with links from other files, from a model, or from both."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.aligned import links_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.links.pharaoh import as_pharaoh
from shiftalign.formats.outputs import open_output
from shiftalign.formats.records import Row
from shiftalign.formats.scratch import scratch
from shiftalign.jobs.pictures.picture import Picture, check_drawable
from shiftalign.jobs.pictures.scene import FORMATS
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Alignment, Link
from shiftalign.pipeline.bitexts import FilePath, open_bitext, path_text
from shiftalign.text.arguments import whole_number
from shiftalign.text.words import Pair, why_unalignable

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner

log = logger_for(__name__)
Item = TypeVar("Item")

MAX_LINE = 2**62
"""A bound on the line number that keeps it within what `islice` accepts."""
_FORMAT_BY_SUFFIX = {"": "text", "txt": "text", "htm": "html"}


def show(
    path: FilePath,
    target: FilePath | None = None,
    *,
    line: int = 1,
    links: FilePath | Sequence[FilePath] | Mapping[str, FilePath] = (),
    gold: FilePath | None = None,
    gold_base: int = 0,
    aligner: "Aligner | None" = None,
    output: FilePath | None = None,
    format: str | None = None,
    raw: bool = False,
    encoding: str = "utf-8",
    columns: str | None = None,
    langs: str | tuple[str, str] | None = None,
    segmenter: str = "icu",
) -> Picture:
    """Draw the word links of one sentence pair in a file, as `shiftalign show` does.

    Args:
        path: A file of pairs, as for `Aligner.align_file`.
        target: A file of translations, if `path` holds only the source sentences.
        line: The number of the pair, from 1.
        links: Link files to draw side by side. Name them by a mapping, or as "NAME=FILE".
        gold: A file of the right links, to compare the others with.
        gold_base: The number that Pharaoh gold counts from, 0 or 1.
        aligner: An aligner whose links are drawn too. If there is neither an aligner nor any
            `links`, the default one is used.
        output: A file to write the picture to; '-' is standard output.
        format: 'text', 'svg', 'png' or 'html'. The default follows the name of `output`.
        raw: Whether the text is untokenised.
        encoding: The encoding of the text.
        columns: The source and target columns of a table, such as "3,2".
        langs: The file's languages, source first. An `aligner` brings its own.
        segmenter: What finds the words of raw text. An `aligner` brings its own.

    Returns:
        The picture, which prints as a table and shows itself in a notebook.
    """
    line = whole_number("`line`", line, MAX_LINE)
    output_path = None if output is None else path_text("output", output)
    format = _choose_format(format, output_path or "-")
    link_paths = _name_link_files(links)
    if aligner is not None or not link_paths:
        aligner = _given_or_default_aligner(aligner, langs, segmenter)
        langs, segmenter = aligner.spec.langs, aligner.spec.segmenter
    bitext = open_bitext(
        path, target, encoding=encoding, columns=columns, raw=raw, langs=langs, segmenter=segmenter
    )
    bitext = replace(bitext, reads_aligned_words=True)
    with ExitStack() as stack:
        corpus = stack.enter_context(scratch())
        for other_row in bitext if aligner and aligner.spec.learns_from_input else ():
            corpus.add(other_row)
        row = _nth_pair(corpus or bitext, line, bitext.name)
        place = f"{bitext.name}, {bitext.unit} {row.line or line}"
        pair = _drawable_words(bitext, row, place)

        systems = {name: _read_alignment(file, line, pair) for name, file in link_paths.items()}
        input_paths, gold_links = [*bitext.paths, *link_paths.values()], None
        if gold:
            input_paths.append(path_text("gold", gold))
            gold_links = as_pharaoh(_read_links(os.fspath(gold), line, pair, base=gold_base))
        # The output is opened first, so that a bad name is refused before a model loads.
        file = None
        if output_path is not None:
            file = stack.enter_context(open_output(output_path, input_paths, format))
        if aligner:
            alignment = _align_row(aligner, row, corpus, place, raw=bitext.raw)
            systems = {"shiftalign": alignment} | systems
        picture = Picture(systems, gold_links)
        if file:
            colour = output_path == "-" and sys.stdout.isatty()
            file.buffer.write(picture.scene.render(format, colour=colour))
    return picture


def _choose_format(format: str | None, output: str) -> str:
    """Return the picture format that was asked for, or else the one that `output` is named for."""
    if format is None:
        suffix = plain_suffix(output).removeprefix(".")
        format = _FORMAT_BY_SUFFIX.get(suffix, suffix)
        if format not in FORMATS:
            raise ShiftalignError(f"end {output} in .svg, .png, .html or .txt, or give `format`")
    elif format not in FORMATS:
        raise ShiftalignError(f"`format` must be one of {', '.join(FORMATS)}, not {format!r:.60}")
    return format


def _name_link_files(
    links: FilePath | Sequence[FilePath] | Mapping[str, FilePath],
) -> dict[str, str]:
    """Return each link file's path under its system's name, which by default is the file's name."""
    if isinstance(links, Mapping):
        return {name: path_text("links", path) for name, path in links.items()}
    paths: dict[str, str] = {}
    for entry in [links] if isinstance(links, str | os.PathLike) else links:
        name, path = "", path_text("links", entry)
        if not Path(path).exists():
            name, _, path = path.rpartition("=")
        if not name:
            name = path if Path(path).name in paths else Path(path).name
        paths[name] = path
    return paths


def _given_or_default_aligner(
    aligner: "Aligner | None", langs: str | tuple[str, str] | None, segmenter: str
) -> "Aligner":
    """Return the caller's aligner, or else a default one that has not loaded its model yet."""
    from shiftalign.aligner import Aligner, checked_aligner

    if aligner is None:
        return Aligner(langs=langs, segmenter=segmenter, lazy=True)
    return checked_aligner(aligner, "show")


def _drawable_words(bitext: Bitext, row: Row, place: str) -> Pair:
    """Return a row's words, or raise an error if the row is malformed, empty or too long."""
    pair = bitext.words(row)
    if error := row.error or why_unalignable(pair):
        raise ShiftalignError(f"{place}: {error}")
    check_drawable(pair)
    return pair


def _align_row(
    aligner: "Aligner", row: Row, corpus: Iterable[Row], place: str, *, raw: bool
) -> Alignment:
    """Align one row after learning from any `corpus`, and log its problems under `place`."""
    session = aligner.pipeline.session()
    session.start(*session.learn(((other.source, other.target) for other in corpus), raw=raw))
    [[alignment]] = session.align([(row.source, row.target)], raw=raw)
    for problem in filter(None, [alignment.error, *alignment.warnings]):
        log.warning("%s: %s", place, problem)
    return alignment


def _read_alignment(path: str, line: int, pair: Pair) -> Alignment:
    """Read one pair's links from a link file, as an alignment in which every link is certain."""
    cells = sorted(_read_links(path, line, pair).possible)
    return Alignment(pair.source, pair.target, tuple(Link(i, j, 1.0) for i, j in cells))


def _read_links(path: str, line: int, pair: Pair, *, base: int = 0) -> Gold:
    """Read the links of pair number `line` from a link file, and check that they fit its words."""
    file = LinkFile(path, base=base)
    return links_for(pair, _nth_pair(file, line, file.name), f"{file.name}, pair {line}")


def _nth_pair(records: Iterable[Item], number: int, file_name: str) -> Item:
    """Return a file's record with this number, from 1, or raise an error if there is none."""
    record = next(islice(records, number - 1, None), None)
    if record is None:
        raise ShiftalignError(f"{file_name} has no pair {number}")
    return record
