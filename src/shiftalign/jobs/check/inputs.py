"""Turn each kind of input into pairs that know their places in the user's files."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import islice, pairwise

from shiftalign.checks.finding import Finding, Severity, quoted
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import count_lines, display_name, plain_suffix
from shiftalign.formats.json_lines import MAX_RECORD_CHARACTERS, starts_json_lines
from shiftalign.formats.records import InputFile, Row
from shiftalign.formats.resources.file_names import langs_in_paths
from shiftalign.formats.resources.matching import KeyMatch, match_keys
from shiftalign.formats.resources.texts import ResourceText
from shiftalign.formats.table import DocumentType, FileType, PairType, ResourceType, type_by_suffix
from shiftalign.jobs.check.results import LocatedRow, Location
from shiftalign.pipeline.bitexts import langs_from_suffixes, rows_as_text, start_reading
from shiftalign.reporting import counted
from shiftalign.text.languages import language_name, main_language
from shiftalign.text.sentences import ends_sentence
from shiftalign.text.words import MAX_CHARACTERS

log = logger_for(__name__)

# These are judgements.
_N_LINES_SAMPLED = 200
_MIN_WRAPPED_SHARE = 0.5  # In wrapped text, so many of a paragraph's lines end inside a sentence.


class InputKind(Enum):
    """How the pairs of an input are found."""

    PAIRS = auto()
    """One file holds the pairs, or two files match line for line."""
    DOCUMENTS = auto()
    RESOURCES = auto()


def kind_of_input(bitext: Bitext, documents: bool | None) -> InputKind:
    """Return what one or two files are. `documents` is what the caller says, or None."""
    are_resources = [type_by_suffix(ResourceType, path) is not None for path in bitext.paths]
    if bitext.target_path is None:
        if documents or _has_one_side(bitext):
            raise ShiftalignError(
                f"{bitext.name} has only one side. Give the source's file, and then its translation"
            )
        return InputKind.PAIRS
    if any(are_resources):
        if not all(are_resources) or documents is not None or bitext.columns:
            raise ShiftalignError(
                f"{bitext.name}: a resource file is matched by key with another resource file. "
                "Give two, and neither `documents` nor `columns`"
            )
        return InputKind.RESOURCES
    if documents is None:
        is_formatted = any(type_by_suffix(DocumentType, path) for path in bitext.paths)
        documents = is_formatted or _are_plain_documents(bitext)
    if documents and bitext.columns:
        raise ShiftalignError("`columns` is for tables, and not for documents")
    return InputKind.DOCUMENTS if documents else InputKind.PAIRS


def _has_one_side(bitext: Bitext) -> bool:
    """Return True if a lone file is a document or a resource file. A .json may hold pairs."""
    if bitext.is_columnar:
        return False
    if plain_suffix(bitext.path) != ".json":
        return any(type_by_suffix(kind, bitext.path) for kind in (DocumentType, ResourceType))
    with bitext.files[0].open() as text:
        first_lines = [line or "" for line in islice(text.lines(MAX_RECORD_CHARACTERS), 2)]
        is_json_lines = sum(map(starts_json_lines, first_lines)) == 2 and first_lines[
            0
        ].rstrip().endswith("}")
        return not (is_json_lines or re.search('"(?:target|translation)"', text.first_line))


def _are_plain_documents(bitext: Bitext) -> bool:
    """Return True if two plain files cannot match line for line, and log why."""
    if bitext.columns or any(type_by_suffix(PairType, path) for path in bitext.paths):
        return False
    n_source, n_target = (
        count_lines(file.path, file.encoding, file.encoding_form) for file in bitext.files
    )
    if n_source is None or n_target is None:
        return False
    if n_source != n_target:
        cause = f"have {n_source} and {counted(n_target, 'line')}"
    elif any(map(_is_wrapped, bitext.files)):
        cause = "have paragraphs that run over several lines"
    else:
        return False
    log.info("%s %s, so they are paired as documents.", bitext.name, cause)
    return True


def _is_wrapped(file: InputFile) -> bool:
    """Return True if a file starts with paragraphs of sentences whose lines break inside those."""
    with file.open() as text:
        lines = [
            (line or "").strip() for line in islice(text.lines(MAX_CHARACTERS), _N_LINES_SAMPLED)
        ]
    inner = [ends_sentence(line) for line, following in pairwise(lines) if line and following]
    last = [ends_sentence(line) for line, following in pairwise(lines) if line and not following]
    has_paragraphs = len(last) > 1 and 2 * sum(last) >= len(last)
    return has_paragraphs and inner.count(False) > _MIN_WRAPPED_SHARE * len(inner)


def rows_of_bitext(bitext: Bitext) -> Iterator[LocatedRow]:
    """Yield the pairs of one file, or of two that match line for line. A header is left out."""
    source_name, target_name = display_name(bitext.paths[0]), display_name(bitext.paths[-1])
    unit_line = next_line = 1
    for number, row in enumerate(rows_as_text(start_reading(bitext)), 1):
        line = row.line or number
        if bitext.unit == "unit" and row.original:  # The texts of XML's units add up to the file.
            if row.original.text:
                unit_line = next_line + row.original.before.count("\n")
                next_line = unit_line + row.original.text.count("\n")
            line = unit_line
        if row.headings:
            continue
        source, target = (
            Location(name, place=f"row {line}") if bitext.unit == "row" else Location(name, line)
            for name in (source_name, target_name)
        )
        yield LocatedRow(row, source, target)


def rows_of_resources(bitext: Bitext) -> list[LocatedRow]:
    """Return the pairs of two resource files, and a finding for each key that only one has."""
    source_texts: list[ResourceText] = []
    target_texts: list[ResourceText] = []
    for file, texts in zip(bitext.files, (source_texts, target_texts), strict=True):
        file_type = type_by_suffix(ResourceType, file.path)
        assert file_type is not None
        texts += file_type.read(file)
    if not source_texts:
        raise ShiftalignError(f"{bitext.path} holds no text")
    langs = bitext.langs or langs_in_paths(*bitext.paths)
    for path, code in zip(bitext.paths, langs, strict=True):
        if code and not bitext.langs:
            log.info("%s is taken to be in %s, by its name.", path, language_name(code))
    language = langs[1] or main_language(text.text for text in target_texts[:_N_LINES_SAMPLED])
    matches = match_keys(source_texts, target_texts, language)
    return [_row_of_match(match, bitext.paths, langs) for match in matches]


def _row_of_match(
    match: KeyMatch, paths: Sequence[str], langs: tuple[str | None, str | None]
) -> LocatedRow:
    """Return the pair for one key, with a finding if either file lacks it."""
    source, target = match.source, match.target
    either = target or source
    assert either is not None
    key, findings = either.key, []
    if match.missing_category:
        assert either.plural is not None
        key = either.plural.plural_key
        message = f"The target lacks the plural form {quoted(match.missing_category)}."
        severity: Severity = "error" if match.missing_category == "other" else "warning"
        findings.append(Finding("key", severity, message))
    elif target is None:
        findings.append(Finding("key", "error", f"{paths[1]} lacks this key."))
    elif source is None:
        findings.append(Finding("key", "warning", f"{paths[0]} does not have this key."))
    row = Row(
        source.text if source else "",
        target.text if target else "",
        id=key,
        side_langs=langs,
        grammar=(source or either).grammar,
        optional_placeholders=match.optional_placeholders,
        plural_key=match.plural_key,
    )
    return LocatedRow(
        row,
        Location(paths[0], source.line) if source else None,
        Location(paths[1], target.line) if target else None,
        findings,
    )


def langs_of_plain_files(bitext: Bitext) -> tuple[str, str] | None:
    """Return the languages that suffixes such as .en name, or None if either names none, as .md."""
    is_typed = any(type_by_suffix(FileType, path) for path in bitext.paths)
    codes = None if is_typed else langs_from_suffixes(bitext)
    return codes if codes and all(language_name(code) != code for code in codes) else None
