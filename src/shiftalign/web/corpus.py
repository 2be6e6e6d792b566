"""Read an uploaded corpus as `align` would, and describe its pairs and links for the page."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from shiftalign.characters import CJK_COMMAS, COMMON_SENTENCE_ENDS
from shiftalign.checks.expected_languages import input_languages
from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.copies import for_other_file_type
from shiftalign.formats.files import read_lines
from shiftalign.formats.json_lines import Record
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.links.jsonl import gold_of
from shiftalign.formats.records import LinkRecord, Row
from shiftalign.links.conventions import StrayLinks
from shiftalign.links.pairs import RawPair
from shiftalign.methods.settings import parse_langs
from shiftalign.runtime.turns import while_awaited
from shiftalign.text.words import (
    MAX_CHARACTERS,
    Pair,
    looks_raw,
    looks_unsegmented,
    split,
    why_unalignable,
)
from shiftalign.web.schemas import MAX_FILE_CHARACTERS, MAX_FILE_PAIRS
from shiftalign.web.uploads import FileRole, UploadOptions, saved_uploads, with_control_names

# Both are judgements.
_N_SAMPLE_ROWS = 200  # So many rows decide a file's layout, its languages and whether it is raw.
_MAX_UNREADABLE_CHARACTERS = 300  # The page shows so much of each side of an unreadable pair.

_PAIR_THEN_LINKS = re.compile(
    r"(?P<pair>.+(?:\t|\|\|\|).+?)\s*(?:\t|\|\|\|)(?P<links>(?: *\d{1,9}[-p?]\d{1,9})*+)\s*"
)
_ATTACHED_FINAL_PUNCTUATION = re.compile(rf"[^\s.][{COMMON_SENTENCE_ENDS}]$")
_SPACED_PUNCTUATION = re.compile(rf" [.,](?: |$)| [{CJK_COMMAS}。]")


class _UploadedCorpus(NamedTuple):
    """The rows of an upload, with the links that came beside them."""

    rows: list[Row]
    link_records: list[LinkRecord]
    """The links from a file or a column of their own. It is empty if there are none."""
    is_memory: bool
    """Whether it is a translation memory, whose text is never tokenised."""


def read_corpus(options: UploadOptions, content: bytes, segmenter: str) -> Record:
    """Read the files of an upload, and return the JSON record that the page shows.

    The record has the `pairs`, whether they were read as `raw` text, their `langs`, and `warnings`.
    """
    with saved_uploads(options, content) as (paths, warnings):
        if "text" not in paths:
            raise ShiftalignError("open the text that these belong to first")
        corpus = _read_files(paths, options)
        raw = _is_raw(corpus, options)
        pairs = [_describe_pair(row, raw, segmenter) for row in while_awaited(corpus.rows)]
        _check_any_readable(pairs, paths["text"])
        _add_links(pairs, corpus, paths.get("links", paths["text"]), options.checked)
        langs = (
            parse_langs(options.langs or None)
            or next((row.langs for row in corpus.rows if row.langs), None)
            or input_languages(None, corpus.rows[:_N_SAMPLE_ROWS]).usual
        )
    return {"pairs": pairs, "raw": raw, "langs": langs, "warnings": warnings}


def _read_files(paths: Mapping[FileRole, str], options: UploadOptions) -> _UploadedCorpus:
    """Read all the rows of the uploaded text, and the links of another file or a last column."""
    bitext = Bitext(
        paths["text"],
        paths.get("translation"),
        options.encoding.strip() or "utf-8",
        langs=parse_langs(options.langs or None),
        columns=options.columns or None,
        may_be_raw=True,
    )
    links_path = paths.get("links")
    if not links_path and _has_links_column(bitext):
        bitext, links_path = _split_off_links_column(bitext)
    rows = _read_within_limits(replace(bitext, raw=bitext.is_memory), bitext.name)
    if not links_path:
        return _UploadedCorpus(rows, [], bitext.is_memory)
    link_file = LinkFile(links_path, base=int(options.base), swap=options.swap)
    records = list(islice(link_file, MAX_FILE_PAIRS + 1))
    if len(records) < len(rows) or any(record.links.possible for record in records[len(rows) :]):
        raise ShiftalignError(
            f"{bitext.name} has {len(rows)} pairs but {link_file.name} has {len(records)}"
        )
    return _UploadedCorpus(rows, records, bitext.is_memory)


def _read_within_limits(rows: Iterable[Row], file_name: str) -> list[Row]:
    """Read rows into a list, and raise an error if there are none or too many for the page."""
    all_rows = []
    n_characters = 0
    for row in while_awaited(rows):
        all_rows.append(for_other_file_type(row))
        n_characters += sum(map(len, row.texts))
        if len(all_rows) > MAX_FILE_PAIRS or n_characters > MAX_FILE_CHARACTERS:
            raise ShiftalignError(
                f"{file_name}: the page takes {MAX_FILE_PAIRS:,} pairs and "
                f"{MAX_FILE_CHARACTERS:,} characters"
            )
    if not all_rows:
        raise ShiftalignError(f"{file_name} is empty")
    return all_rows


def _has_links_column(bitext: Bitext) -> bool:
    """Return True if a file's first lines each hold a source, a target and then Pharaoh links."""
    if bitext.file_type.name not in ("text", "tsv") or bitext.target_path:
        return False
    lines = islice(read_lines(bitext.path, bitext.encoding, MAX_CHARACTERS), _N_SAMPLE_ROWS)
    matches = [_PAIR_THEN_LINKS.fullmatch(line) for line in lines if line]
    return all(matches) and any(match and match["links"] for match in matches)


def _split_off_links_column(bitext: Bitext) -> tuple[Bitext, str]:
    """Write a file's pairs and its last column of links to two new files beside it.

    Returns:
        The bitext of the pairs, and the path of the links.
    """

    def split_lines() -> Iterator[Row]:
        """Yield each line as a row that has the pair as its source and the links as its target."""
        for line in read_lines(bitext.path, bitext.encoding, MAX_CHARACTERS):
            match = _PAIR_THEN_LINKS.fullmatch(line or "")
            yield Row(match["pair"], match["links"]) if match else Row(line or "")

    rows = _read_within_limits(split_lines(), bitext.name)
    # Messages call the two files by these names.
    text_path, links_path = (
        Path(bitext.path).with_name(name) for name in ("its text", "its links")
    )
    text_path.write_text("".join(f"{row.source}\n" for row in rows), "utf-8", "surrogateescape")
    links_path.write_text("".join(f"{row.target}\n" for row in rows), "utf-8", "surrogateescape")
    return Bitext(str(text_path), may_be_raw=True), str(links_path)


def _is_raw(corpus: _UploadedCorpus, options: UploadOptions) -> bool:
    """Return True if a corpus is untokenised, by its type, the user's choice, or else a guess."""
    if corpus.is_memory or options.words == "raw":
        return True
    return options.words == "auto" and not corpus.link_records and _seems_raw(corpus.rows)


def _seems_raw(rows: Sequence[Row]) -> bool:
    """Return True if more of the first sentences look untokenised than look tokenised."""
    n_raw = n_tokenised = 0
    for row in rows[:_N_SAMPLE_ROWS]:
        for text, translation in (row.source, row.target), (row.target, row.source):
            if not isinstance(text, str) or not (words := split(text)):
                continue
            if _SPACED_PUNCTUATION.search(text):
                n_tokenised += 1
            elif (
                looks_raw(text, words)
                or _ATTACHED_FINAL_PUNCTUATION.search(text.rstrip())
                or looks_unsegmented(words, split(translation))
            ):
                n_raw += 1
    return n_raw > n_tokenised


def _describe_pair(row: Row, raw: bool, segmenter: str) -> Record:
    """Return a row's words for the page, with its raw `texts` and `id`, or else its `error`."""
    extra = row.extra or {}
    is_text = isinstance(row.source, str) and isinstance(row.target, str)
    if raw and is_text and "links" not in extra:
        texts: Sequence[object] = row.texts
        words = RawPair.of(row.source, row.target, segmenter).words
    else:
        texts = extra.get("source_text"), extra.get("target_text")
        words = Pair(split(row.source), split(row.target))
    if error := row.error or why_unalignable(words):
        return {
            "source": [],
            "target": [],
            "texts": [text[:_MAX_UNREADABLE_CHARACTERS] for text in row.texts],
            "error": with_control_names(error),
        }
    pair: Record = words._asdict()
    if all(isinstance(text, str) for text in texts):
        pair["texts"] = texts
    if pair_id := row.id or extra.get("id") or extra.get("context"):
        pair["id"] = str(pair_id)
    return pair


def _check_any_readable(pairs: Sequence[Record], path: str) -> None:
    """Raise the first pair's error if every pair of a file has one."""
    if all("error" in pair for pair in pairs):
        error = pairs[0]["error"]
        hint = " If it is in one language, give its translation too." if "|||" in error else ""
        raise ShiftalignError(f"{path}, pair 1: {error}.{hint}")


def _add_links(
    pairs: Sequence[Record], corpus: _UploadedCorpus, links_path: str, is_checked: bool
) -> None:
    """Add to each described pair the links that came with it, and whether they count as checked.

    `is_checked` is whether the user says that all the links are checked. Links in JSONL also count
    as checked if their record says so, or if it has no model's score.
    """
    strays = StrayLinks(links_path, "See `gold_base=1`, `swap=True` and `raw=True`")
    for index, (pair, row) in enumerate(while_awaited(zip(pairs, corpus.rows, strict=True))):
        if "error" in pair:
            continue
        words, location = Pair(pair["source"], pair["target"]), f"{links_path}, pair {index + 1}"
        extra = row.extra or {}
        if corpus.link_records:
            record = corpus.link_records[index]
            if not record.links.possible:  # The annotator has not come to this pair yet.
                continue
            record.check_words(words, location)
            links, pair["checked"] = record.links, is_checked
        elif isinstance(extra.get("links"), list):
            try:
                links = gold_of(extra)
            except ShiftalignError as error:
                raise ShiftalignError(f"{location}: {error}") from error
            pair["checked"] = is_checked or extra.get("checked", "score" not in extra) is True
            if isinstance(extra.get("score"), int | float) and 0 <= extra["score"] <= 1:
                pair["score"] = extra["score"]
        else:
            continue
        links = strays.leave_out(words, links, index + 1)
        pair["links"], pair["possible"] = sorted(links.sure), sorted(links.possible - links.sure)
    strays.finish()
