"""Find new names for the input's fields whose own names an output needs, so that none is lost."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count

from shiftalign.errors import logger_for
from shiftalign.formats.records import Row

log = logger_for(__name__)

_LINK_KEYS = frozenset(
    "source target links score source_coverage target_coverage source_unaligned "  # noqa: SIM905
    "target_unaligned source_text target_text source_offsets target_offsets groups error warnings "
    "possible checked source_words target_words".split()
)
"""The keys that have a meaning of their own in a line of links in JSONL, or to its readers."""


def free_names(names: Collection[str], reserved: Collection[str]) -> dict[str, str]:
    """Map each of the names that is reserved to a free one: 'score' becomes 'score_2'.

    Letter case is ignored, as it is by spreadsheets and by SQL.
    """
    new_names: dict[str, str] = {}
    for name in names:
        if name.strip().casefold() in reserved:
            taken = {other.casefold() for other in (*names, *new_names.values())}
            numbered: Iterable[str] = (f"{name}_{number}" for number in count(2))
            new_names[name] = next(new for new in numbered if new.casefold() not in taken)
    return new_names


def renamed(fields: Mapping[str, object], reserved: Collection[str]) -> dict[str, object]:
    """Return the fields in order, with a free name for each one whose name is reserved."""
    new_names = free_names(fields, reserved)
    return {new_names.get(name, name): value for name, value in fields.items()}


def fields_beside_links(row: Row) -> dict[str, object]:
    """Return the fields of a row's record that its line of links in JSONL is to hold too.

    Sides that are named 'source' and 'target' are left out, since the line has their words.
    """
    new_names, sides = _new_names_beside_links(row), ("source", "target")
    fields = {new_names.get(name, name): value for name, value in (row.record or {}).items()}
    return {name: value for name, value in fields.items() if name not in sides}


def _new_names_beside_links(row: Row) -> dict[str, str]:
    """Return a free name for each field of a row's record that a line of links would hide."""
    record = row.record or {}
    sides = {"source": row.source, "target": row.target}
    sides |= {"source_text": row.source, "target_text": row.target}
    clashing = [name for name in record if name not in sides or record[name] != sides[name]]
    return free_names(clashing, _LINK_KEYS)


def warn_of_new_names_in(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows, and warn at the first whose fields `fields_beside_links` renames."""
    rows = iter(rows)
    for row in rows:
        new_names = _new_names_beside_links(row) if row.record and not row.error else {}
        warn_of_new_names(new_names)
        yield row
        if new_names:
            break
    yield from rows


def warn_of_new_names(new_names: Mapping[str, str]) -> None:
    """Tell the user under which names the output has the input's fields that were renamed."""
    if new_names:
        changes = ", ".join(f"{old} as {new}" for old, new in new_names.items())
        log.warning("the results need some of the input's names, so the output keeps %s", changes)
