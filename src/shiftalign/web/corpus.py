"""The pairs of a file that the page opens, read as `align` would, with any links that it has."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.copies import converted
from shiftalign.formats.files import read_lines
from shiftalign.formats.json_lines import Record
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.links.jsonl import gold_of
from shiftalign.formats.records import LinkRecord, Row
from shiftalign.jobs.filter.judging import expected_languages
from shiftalign.links.conventions import check_inside
from shiftalign.links.pairs import RawPair
from shiftalign.methods.settings import parse_langs
from shiftalign.text.words import MAX_CHARACTERS, Pair, looks_raw, looks_unsegmented, refusal, split
from shiftalign.web.schemas import MAX_FILE_CHARACTERS, MAX_FILE_PAIRS
from shiftalign.web.uploads import Options, Role, in_the_pages_words, saved

_N_JUDGED = 200
_LAST_COLUMN = re.compile(r"(.+(?:\t|\|\|\|).+?)\s*(?:\t|\|\|\|)((?: *\d{1,9}[-p?]\d{1,9})*+)\s*")
_GLUED_END = re.compile(r"[^\s.][.!?。！？؟]$")
_LONE_MARK = re.compile(r" [.,](?: |$)| [，。、]")


def read_corpus(options: Options, content: bytes, segmenter: str) -> Record:
    with saved(options, content) as (paths, warnings):
        if "text" not in paths:
            raise ShiftalignError("open the text that these belong to first")
        rows, records, is_memory = _read(paths, options)
        raw = is_memory or (options.words == "raw")
        if options.words == "auto" and not is_memory:
            raw = not records and _seems_raw(rows)
        pairs = [_pair(row, raw, segmenter) for row in rows]
        if all("error" in pair for pair in pairs):
            hint = " If it is in one language, give its translation too." * (
                "|||" in pairs[0]["error"]
            )
            raise ShiftalignError(f"{paths['text']}, pair 1: {pairs[0]['error']}.{hint}")
        for number, (pair, row) in enumerate(zip(pairs, rows, strict=True), 1):
            if "error" not in pair:
                record = records[number - 1] if records else None
                pair |= _links(
                    pair,
                    row,
                    record,
                    options,
                    f"{paths.get('links', paths['text'])}, pair {number}",
                )
        named = next((row.langs for row in rows if row.langs), None)
        langs = (
            parse_langs(options.langs or None)
            or named
            or expected_languages(None, rows[:_N_JUDGED])
        )
    return {"pairs": pairs, "raw": raw, "langs": langs, "warnings": warnings}


def _read(paths: Mapping[Role, str], options: Options) -> tuple[list[Row], list[LinkRecord], bool]:
    """The rows, the links of another file or column, and whether the text is never tokenised."""
    bitext = Bitext(
        paths["text"],
        paths.get("translation"),
        options.encoding.strip() or "utf-8",
        langs=parse_langs(options.langs or None),
        columns=options.columns or None,
    )
    links, is_lines = (
        paths.get("links"),
        bitext.file_type.name in ("text", "tsv") and not bitext.target_path,
    )
    first = (
        list(islice(read_lines(bitext.path, bitext.encoding, MAX_CHARACTERS), _N_JUDGED))
        if is_lines
        else []
    )
    columns = [_LAST_COLUMN.fullmatch(line) for line in first if line]
    if not links and all(columns) and any(own and own[2] for own in columns):
        bitext, links = _without_last_column(bitext)
    rows = _limited(replace(bitext, raw=bitext.is_memory), bitext.name)
    if not links:
        return rows, [], bitext.is_memory
    file = LinkFile(links, base=int(options.base), swap=options.swap)
    records = list(islice(file, MAX_FILE_PAIRS + 1))
    if len(records) < len(rows) or any(own.links.possible for own in records[len(rows) :]):
        raise ShiftalignError(
            f"{bitext.name} has {len(rows)} pairs but {file.name} has {len(records)}"
        )
    return rows, records, bitext.is_memory


def _limited(rows: Iterable[Row], name: str) -> list[Row]:
    found, n_characters = [], 0
    for row in rows:
        found.append(converted(row))
        n_characters += sum(map(len, row.texts))
        if len(found) > MAX_FILE_PAIRS or n_characters > MAX_FILE_CHARACTERS:
            raise _too_large(name)
    if not found:
        raise ShiftalignError(f"{name} is empty")
    return found


def _too_large(name: str) -> ShiftalignError:
    return ShiftalignError(
        f"{name}: the page takes {MAX_FILE_PAIRS:,} pairs and {MAX_FILE_CHARACTERS:,} characters"
    )


def _without_last_column(bitext: Bitext) -> tuple[Bitext, str]:
    """Gold is often kept as source, target and links on one line."""

    def halves() -> Iterator[Row]:
        for line in read_lines(bitext.path, bitext.encoding, MAX_CHARACTERS):
            found = _LAST_COLUMN.fullmatch(line or "")
            yield Row(found[1], found[2]) if found else Row(line or "")

    rows = _limited(halves(), bitext.name)
    paths = [str(Path(bitext.path).with_name(name)) for name in ("its text", "its links")]
    for k, path in enumerate(paths):
        Path(path).write_text("".join(f"{row[k]}\n" for row in rows), "utf-8", "surrogateescape")
    return Bitext(paths[0]), paths[1]


def _seems_raw(rows: Sequence[Row]) -> bool:
    """By a vote. Where nothing tells, the file's own words are kept."""
    lead = 0
    for row in rows[:_N_JUDGED]:
        for text, other in (row[:2], row[1::-1]):
            if isinstance(text, str) and (words := split(text)):
                is_glued = looks_raw(text, words) or _GLUED_END.search(text.rstrip())
                is_raw = is_glued or looks_unsegmented(words, split(other))
                lead += -1 if _LONE_MARK.search(text) else bool(is_raw)
    return lead > 0


def _pair(row: Row, raw: bool, segmenter: str) -> Record:
    extra = row.extra or {}
    has_own_words = "links" in extra or not all(isinstance(side, str) for side in row[:2])
    texts = extra.get("source_text"), extra.get("target_text")
    words = Pair(split(row.source), split(row.target))
    if raw and not has_own_words:
        texts, words = row.texts, RawPair.of(row.source, row.target, segmenter).words
    if error := row.error or refusal(words):
        return {
            "source": [],
            "target": [],
            "texts": [k[:300] for k in row.texts],
            "error": in_the_pages_words(error),
        }
    pair: Record = words._asdict()
    if all(isinstance(text, str) for text in texts):
        pair["texts"] = texts
    if name := row.id or extra.get("id") or extra.get("context"):
        pair["id"] = str(name)
    return pair


def _links(
    pair: Record, row: Row, record: LinkRecord | None, options: Options, place: str
) -> Record:
    """The page's own gold is checked. A model's links, which come with a score, are not."""
    words, extra = Pair(pair["source"], pair["target"]), row.extra or {}
    found: Record = {"checked": options.checked}
    if record and not record.links.possible:  # Its annotator has not come to it yet.
        return {}
    if record:
        record.check_words(words, place)
        links = record.links
    elif isinstance(extra.get("links"), list):
        try:
            links = gold_of(extra)
        except ShiftalignError as error:
            raise ShiftalignError(f"{place}: {error}") from error
        found["checked"] |= extra.get("checked", "score" not in extra) is True
        if isinstance(extra.get("score"), int | float) and 0 <= extra["score"] <= 1:
            found["score"] = extra["score"]
    else:
        return {}
    try:
        check_inside(words, links.possible, place)
    except ShiftalignError as error:
        raise ShiftalignError(f"{error}. See --gold-base 1, --swap and --raw") from error
    return found | {"links": sorted(links.sure), "possible": sorted(links.possible - links.sure)}
