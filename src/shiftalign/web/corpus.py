"""Read an uploaded corpus as `align` would, and describe its pairs and links for the page."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from shiftalign.checks.expected_languages import input_languages
from shiftalign.errors import REWORDING, ShiftalignError
from shiftalign.formats.binary_files import N_SIGNATURE_BYTES
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.compression import compression_of
from shiftalign.formats.copies import for_other_file_type
from shiftalign.formats.editing.edits import why_read_only
from shiftalign.formats.editing.files import allowed_edits, is_catalogue
from shiftalign.formats.files import read_lines
from shiftalign.formats.json_lines import Record
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.links.jsonl import gold_of, words_of
from shiftalign.formats.records import LinkRecord, Row
from shiftalign.jobs.check.contexts import TextPair
from shiftalign.jobs.check.inputs import langs_of_plain_files
from shiftalign.jobs.check.runs import N_FIRST_ROWS
from shiftalign.links.conventions import StrayLinks
from shiftalign.links.pairs import RawPair
from shiftalign.pipeline.bitexts import open_bitext
from shiftalign.runtime.turns import while_awaited
from shiftalign.text.unspaced import seem_raw
from shiftalign.text.words import MAX_CHARACTERS, Pair, split, why_unalignable
from shiftalign.web.schemas import MAX_FILE_CHARACTERS, MAX_FILE_PAIRS
from shiftalign.web.uploads import FileRole, UploadOptions, saved_uploads

_N_SAMPLE_ROWS = 200  # A judgement: so many rows decide a file's layout, and whether it is raw.

_PAIR_THEN_LINKS = re.compile(
    r"(?P<pair>.+(?:\t|\|\|\|).+?)\s*(?:\t|\|\|\|)(?P<links>(?: *\d{1,9}[-p?]\d{1,9})*+)\s*"
)


class _UploadedCorpus(NamedTuple):
    """The rows of an upload, with the links that came beside them."""

    rows: list[Row]
    link_records: list[LinkRecord]
    """The links from a file or a column of their own. It is empty if there are none."""
    is_memory: bool
    """Whether it is a translation memory, whose text is never tokenised."""


def read_corpus(options: UploadOptions, content: bytes, segmenter: str) -> Record:
    """Read the files of an upload, and return the JSON record that the page shows.

    The record has the `pairs`, whether they were read as `raw` text, their `langs`, `warnings`,
    whether the file `is_localisation`, and which edits the server can `write_back` into it.
    """
    with saved_uploads(options, content) as (paths, warnings):
        if "text" not in paths:
            raise ShiftalignError("open the text that these belong to first")
        bitext = bitext_of_upload(paths, options)
        corpus = _read_files(bitext, paths.get("links"), options)
        raw = _is_raw(corpus, options)
        named_langs = bitext.langs or langs_of_plain_files(bitext)
        langs = input_languages(named_langs, corpus.rows[:N_FIRST_ROWS], is_checked=False).usual
        memory_type = bitext.file_type.name if bitext.is_memory else ""
        pairs = []
        for row in while_awaited(corpus.rows):
            shown = TextPair.of_row(row, memory_type, None if named_langs else langs)
            pairs.append(_describe_pair(row, shown, raw, segmenter))
        _check_any_usable(pairs, paths["text"], can_fill_in=is_catalogue(bitext))
        _add_links(pairs, corpus, paths.get("links", paths["text"]), options.checked)
    allowed = None if corpus.link_records else allowed_edits(bitext, corpus.rows)
    return {
        "pairs": pairs,
        "raw": raw,
        "langs": langs,
        "warnings": warnings,
        "is_localisation": is_catalogue(bitext),
        "write_back": allowed and allowed._asdict(),
    }


def bitext_of_upload(paths: Mapping[FileRole, str], options: UploadOptions) -> Bitext:
    """Describe the uploaded text, so that it is read as `check` reads it."""
    bitext = open_bitext(
        paths["text"],
        paths.get("translation"),
        encoding=options.encoding_name,
        langs=options.langs or None,
        columns=options.columns or None,
        may_be_raw=True,
    )
    return replace(bitext, reads_fuzzy=True, reads_aligned_words=True)


def _read_files(bitext: Bitext, links_path: str | None, options: UploadOptions) -> _UploadedCorpus:
    """Read all the rows of the uploaded text, and the links of another file or a last column."""
    if not links_path and _has_links_column(bitext):
        bitext, links_path = _split_off_links_column(bitext)
    _refuse_compressed_table(bitext)
    rows = _read_within_limits(bitext, bitext.name)
    if not links_path:
        return _UploadedCorpus(rows, [], bitext.is_memory)
    link_file = LinkFile(links_path, base=int(options.base), swap=options.swap)
    records = list(islice(link_file, MAX_FILE_PAIRS + 1))
    if len(records) < len(rows) or any(record.links.possible for record in records[len(rows) :]):
        raise ShiftalignError(
            f"{bitext.name} has {len(rows)} pairs but {link_file.name} has {len(records)}"
        )
    return _UploadedCorpus(rows, records, bitext.is_memory)


def _refuse_compressed_table(bitext: Bitext) -> None:
    """Raise an error for compressed Parquet or Arrow, which could unpack to any size on disk."""
    with Path(bitext.path).open("rb") as file:
        if bitext.file_type.signature and compression_of(file.read(N_SIGNATURE_BYTES)):
            raise ShiftalignError(f"{bitext.name} is a compressed table. Unpack it first")


def _read_within_limits(rows: Iterable[Row], file_name: str) -> list[Row]:
    """Read rows into a list, and raise an error if there are none or too many for the page."""
    all_rows = []
    n_characters = 0
    for row in while_awaited(rows):
        all_rows.append(row)
        n_characters += sum(map(len, for_other_file_type(row).texts))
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
    if options.words == "split" or corpus.link_records:
        return False
    return _seems_raw(corpus.rows)


def _seems_raw(rows: Sequence[Row]) -> bool:
    """Return True if more of the first sentences look untokenised than look tokenised."""
    pairs = [_texts_beside_words(row) or (row.source, row.target) for row in rows[:_N_SAMPLE_ROWS]]
    return seem_raw([*pairs, *((target, source) for source, target in pairs)])


def _describe_pair(row: Row, shown: TextPair, raw: bool, segmenter: str) -> Record:
    """Return a row's record for the page. One that cannot be linked has an `error` and no words."""
    extra = row.extra or {}
    is_text = isinstance(row.source, str) and isinstance(row.target, str)
    texts = shown.texts
    if raw and is_text and "links" not in extra:
        words = RawPair.of(row.source, row.target, segmenter).words
    else:
        words = Pair(split(row.source), split(row.target))
        texts = _texts_beside_words(row) or texts
    pair: Record = words._asdict()
    if error := row.error or why_unalignable(words):
        pair = {"source": [], "target": [], "error": REWORDING.get()(error)}
    optional = {
        "texts": texts if "error" in pair or texts != tuple(map(" ".join, words)) else None,
        "id": str(row.id or extra.get("id") or extra.get("context") or ""),
        "read_only": why_read_only(row),
        "context": shown.context.record(),
    }
    return pair | {name: value for name, value in optional.items() if value}


def _texts_beside_words(row: Row) -> tuple[str, str] | None:
    """Return the untokenised texts that a record of JSONL has beside its words, if it has any."""
    source, target = ((row.extra or {}).get(f"{side}_text") for side in Pair._fields)
    return (source, target) if isinstance(source, str) and isinstance(target, str) else None


def _check_any_usable(pairs: Sequence[Record], path: str, *, can_fill_in: bool) -> None:
    """Raise the first pair's error if no pair can be linked, and none waits for a translation."""
    if all("error" in pair and ("read_only" in pair or not can_fill_in) for pair in pairs):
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
            LinkRecord(links, words=words_of(extra)).check_words(words, location)
            pair["checked"] = is_checked or extra.get("checked", "score" not in extra) is True
            if isinstance(extra.get("score"), int | float) and 0 <= extra["score"] <= 1:
                pair["score"] = extra["score"]
        else:
            continue
        links = strays.leave_out(words, links, index + 1)
        pair["links"], pair["possible"] = sorted(links.sure), sorted(links.possible - links.sure)
    strays.finish()
