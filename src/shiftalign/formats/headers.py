"""Find a table's header among its first rows, and the columns that it names for the two sides."""

import re
from collections.abc import Mapping, Sequence

from shiftalign.errors import ShiftalignError
from shiftalign.formats.records import InputFile
from shiftalign.formats.spreadsheets import SheetRow
from shiftalign.text.languages import best_tags, language_named, same_base

_MAX_TITLE_ROWS = 8
_MAX_HEADING_CHARACTERS = 60
_DETAIL = r"(?:[ _-]?(?:terms?|text|word|phrase|sentence|segment|string))?(?: ?[(\[].*[)\]])?"
_ROLES = (
    re.compile(rf"(?:source|src|original|terms?|text|sentence|from){_DETAIL}", re.IGNORECASE),
    re.compile(rf"(?:target|tgt|trg|translations?|translated|to){_DETAIL}", re.IGNORECASE),
)
_ROLE_LANGUAGE = re.compile(r"(?:(source|src)|target|tgt|trg)[ _-]?lang(?:uage)?", re.IGNORECASE)
_BRACKETED = re.compile(
    r"^(?:term|text|source|target|translation|original)s?(?: te\w+)? ?[\[(](.+)[\])]$",
    re.IGNORECASE,
)
_AROUND_LANGUAGE = re.compile(
    r"^(?:term|text|sentence)[ _-]|[ _-](?:term|text|sentence|translation)s?$", re.IGNORECASE
)
ID_HEADING = re.compile(r"(?:\w+[ _-])?(?:id|key)|tuid|index|idx|no\.?|nr\.?|#", re.IGNORECASE)


class AmbiguousColumnsError(ShiftalignError):
    """More than two columns may hold the text, and nothing says which."""


def named_by_flag(
    sample: Sequence[SheetRow], file: InputFile
) -> tuple[SheetRow | None, tuple[int, int]]:
    names = [name.strip() for name in (file.columns or "").split(",")]
    if len(names) != 2 or not all(names) or names[0].casefold() == names[1].casefold():
        raise ShiftalignError(
            f"--columns takes two different headings or numbers, as in 2,3; not {file.columns!r}"
        )
    candidates, width = sample[: _MAX_TITLE_ROWS + 1], max(len(row.cells) for row in sample)
    if all(name.isdecimal() and len(name) < 6 for name in names):
        source, target = (int(name) - 1 for name in names)
        if min(source, target) < 0 or max(source, target) >= width or source == target:
            hint = ". CSV is known by its name, so it cannot be piped" if width == 1 else ""
            raise ShiftalignError(
                f"--columns {file.columns}: {file.name} has columns 1 to {width}{hint}"
            )
        first = next((row for row in candidates if row.n_filled > 1), None)
        return first if first and is_header(first, file) else None, (source, target)
    for row in candidates:
        sources, targets = (_columns_headed(name, row, file) for name in names)
        if sources and targets:
            return row, _only(sources, targets, row, file)
    headings = ", ".join(next((row for row in sample if row.n_filled > 1), sample[0]).cells)
    raise ShiftalignError(
        f"--columns {file.columns}: {file.name} has no such headings, and numbers count from 1. It "
        f"starts with: {headings:.200}"
    )


def _columns_headed(name: str, row: SheetRow, file: InputFile) -> list[int]:
    same = [k for k, cell in enumerate(row.cells) if cell.strip().casefold() == name.casefold()]
    tag = language_named(name, file.langs or ())
    return same or (_of_language(tag, _languages(row, file)) if tag else [])


def find_header(
    sample: Sequence[SheetRow], file: InputFile
) -> tuple[SheetRow | None, tuple[int, int] | None]:
    """With the columns that it names for the two sides, if it does."""
    for row in sample[: _MAX_TITLE_ROWS + 1]:
        if is_header(row, file, is_first=_is_first(row, sample)):
            return row, _named_sides(row, file)
    return None, None


def _is_first(row: SheetRow, sample: Sequence[SheetRow]) -> bool:
    return not any(other.n_filled > 1 and other.line < row.line for other in sample)


def is_header(row: SheetRow, file: InputFile, *, is_first: bool = True) -> bool:
    """Short words are often language codes too, so below other rows there must be no doubt."""
    if row.n_filled < 2:
        return False
    sources, targets = _roles(row)
    tags = _languages(row, file)
    distinct = {tag.lower() for tag in tags.values()}
    asked = [code for code in file.langs or () if any(same_base(tag, code) for tag in distinct)]
    if (sources and targets) or (len(asked) == 2 and len(distinct) > 1):
        return True
    if len(distinct) > 1:
        headings = [row.cell(k).strip() for k in tags]
        are_names = sum(len(heading) > 3 for heading in headings) > 1
        are_codes = sum(len(heading) == 2 for heading in headings) > 1
        if is_first and (asked or are_names or (file.langs is None and are_codes)):
            return True
        if file.langs is None and (are_names or are_codes):
            return True
    if is_first and asked and (sources or targets):  # As in 'Source, French'.
        return True
    return is_first and row.n_filled > 2 and bool(ID_HEADING.fullmatch(row.cells[0].strip()))


def _named_sides(header: SheetRow, file: InputFile) -> tuple[int, int] | None:
    sources, targets = _roles(header)
    tags, place = _languages(header, file), f"{file.name}, line {header.line}"
    if file.langs and len(tags) > 1:
        by_language = [_of_language(code, tags) for code in file.langs]
        if all(by_language) and by_language[0] != by_language[1]:
            return _only(by_language[0], by_language[1], header, file)
    if sources and targets:
        sides = _only(sources, targets, header, file)
        for column, code in zip(sides, file.langs or (), strict=False):
            if column in tags and not best_tags(code, [tags[column]]):
                raise ShiftalignError(
                    f"{place}: this header names {header.cell(column).strip()}, and has no column "
                    f"for {code}. Pick two with --columns"
                )
        return sides
    if file.langs is None and len(tags) > 1:
        if len(tags) > 2:
            names = ", ".join(header.cell(k).strip() for k in tags)
            raise AmbiguousColumnsError(
                f"{place}: the table has {names}. Pick two with --columns or --langs"
            )
        first, second = tags
        return first, second
    if file.langs is None or not tags:
        return None
    sources, targets = (
        _of_language(code, tags) or own
        for code, own in zip(file.langs, (sources, targets), strict=True)
    )
    if not sources or not targets or sources == targets:
        names = " and ".join(header.cell(k).strip() for k in tags)
        raise ShiftalignError(
            f"{place}: this header names {names}, and has no column for "
            f"{file.langs[1 if sources else 0]}. Pick two with --columns"
        )
    return _only(sources, targets, header, file)


def _only(
    sources: list[int], targets: list[int], header: SheetRow, file: InputFile
) -> tuple[int, int]:
    for columns in sources, targets:
        if len(columns) > 1 or sources == targets:
            names = " or ".join(header.cell(k).strip() for k in columns)
            raise AmbiguousColumnsError(
                f"{file.name}, line {header.line}: the column to read may be {names}. Pick two "
                "with --columns"
            )
    return sources[0], targets[0]


def _roles(row: SheetRow) -> tuple[list[int], list[int]]:
    """The columns that are headed as a source, and as a target."""
    found: tuple[list[int], list[int]] = [], []
    for columns, role, is_source in zip(found, _ROLES, (True, False), strict=True):
        headings = {k: cell.strip() for k, cell in enumerate(row.cells)}
        columns += [k for k, heading in headings.items() if role.fullmatch(heading)]
        if not columns:  # 'Source language' heads the text only if nothing else does.
            matches = {k: _ROLE_LANGUAGE.fullmatch(heading) for k, heading in headings.items()}
            columns += [k for k, match in matches.items() if match and bool(match[1]) == is_source]
    return found


def _languages(row: SheetRow, file: InputFile) -> dict[int, str]:
    """The tag of each column that is headed by a language. 'id' and 'no' may be either."""
    tags = {}
    for k, cell in enumerate(row.cells[:200]):
        heading = _AROUND_LANGUAGE.sub("", _BRACKETED.sub(r"\1", cell.strip()))
        if len(heading) <= _MAX_HEADING_CHARACTERS:
            tag = language_named(heading, file.langs or ())
            is_asked = tag and any(same_base(tag, code) for code in file.langs or ())
            may_be_id = ID_HEADING.fullmatch(heading) and row.n_filled > 2
            if tag and (not may_be_id or (is_asked and k > 0)):
                tags[k] = tag
    return tags


def _of_language(code: str, tags: Mapping[int, str]) -> list[int]:
    best = best_tags(code, list(tags.values()))
    return [k for k, tag in tags.items() if tag in best]
