"""Read links from a file or from Python objects in the same way, and report a wrong reading."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import index
from typing import Any, NamedTuple

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.in_memory import items_in
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.links.pharaoh import parse_pharaoh
from shiftalign.formats.records import LinkRecord
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Alignment, Link

log = logger_for(__name__)

FilePath = str | os.PathLike[str]

PairLinks = Alignment | Gold | str | Iterable[tuple[int, int] | Link]
"""One sentence pair's links: an `Alignment`, a Pharaoh string, or (source, target) indices."""

LinkSource = FilePath | Iterable[PairLinks]
"""The path of a link file, or an iterable with one item for each sentence pair."""


class LinksWritten(NamedTuple):
    """The numbers of sentence pairs and of links that were written to a file."""

    n_pairs: int
    n_links: int


class LinksInMemory:
    """Links given as Python objects, which are read one pair at a time as a `LinkFile` is.

    Args:
        pairs: The links of each sentence pair.
        name: The name by which errors refer to these links.
        base: The number that Pharaoh strings and plain indices count from.
        swap: Whether the links are given target first.
    """

    def __init__(self, pairs: Iterable[PairLinks], name: str, *, base: int, swap: bool) -> None:
        self._pairs, self.name, self._base, self._swap = pairs, name, base, swap

    def __iter__(self) -> Iterator[LinkRecord]:
        for number, pair_links in enumerate(items_in(self._pairs, "pair"), 1):
            try:
                record = _as_record(pair_links, self._base)
            except ShiftalignError as error:
                raise ShiftalignError(f"{self.name}, pair {number}: {error}") from error
            yield record.swapped() if self._swap else record


LinkReader = LinkFile | LinksInMemory


def open_links(
    source: LinkSource, argument: str, *, base: int = 0, swap: bool = False
) -> LinkReader:
    """Return a reader that yields each pair's links, counted from 0 and source first.

    Args:
        source: The path of a link file, or the links of each sentence pair.
        argument: The name of the caller's argument, by which messages refer to links in memory.
        base: The number that Pharaoh links and plain indices count from, 0 or 1.
        swap: Whether the links are given target first.
    """
    if base not in (0, 1):
        raise ShiftalignError(f"links count from 0 or from 1, not from {base!r}")
    if isinstance(source, str | os.PathLike):
        return LinkFile(os.fspath(source), base=base, swap=swap)
    if not isinstance(source, Iterable):
        raise ShiftalignError(
            f"`{argument}` must be a path, or a list with an item for each sentence pair, "
            f"not {source!r:.60}"
        )
    return LinksInMemory(source, f"`{argument}`", base=base, swap=swap)


def paths_among(*sources: object) -> list[str]:
    """Return, as strings, those of the arguments that are paths rather than data in memory."""
    return [os.fspath(source) for source in sources if isinstance(source, str | os.PathLike)]


class ConventionProblem(NamedTuple):
    """A sign that two sets of links differ in their base or in their direction."""

    message: str
    """What seems to be wrong, and which argument would mend it."""
    override: str | None
    """The argument that reads the links as they are, or None if the caller already gave it."""


def direction_problem(swap: bool | None) -> ConventionProblem:
    """Describe links that agree better if swapped. `swap` is the argument as the caller gave it."""
    return ConventionProblem(
        "the files seem to differ in direction: they agree better with source and target swapped. "
        f"Try {'without ' if swap else ''}`swap=True`",
        override="`swap=False`" if swap is None else None,
    )


def warn_or_refuse(problems: Sequence[ConventionProblem], *, is_certain: bool) -> list[str]:
    """Raise an error if the problems are certain and not overridden, or log and return them."""
    messages = [problem.message for problem in problems]
    overrides = [problem.override for problem in problems if problem.override]
    if is_certain and overrides:
        raise ShiftalignError(
            f"{'; '.join(messages)}. To take them as they are, pass {' and '.join(overrides)}"
        )
    for message in messages:
        log.warning("%s", message)
    return messages


def _as_record(pair_links: PairLinks, base: int) -> LinkRecord:
    """Convert one sentence pair's links, in any accepted form, to a record that counts from 0."""
    if isinstance(pair_links, Mapping) and "links" in pair_links:  # It is a row of a table.
        pair_links = pair_links["links"]
    if isinstance(pair_links, Alignment):
        return LinkRecord.of(pair_links)
    if isinstance(pair_links, Gold):
        return LinkRecord(pair_links)
    if isinstance(pair_links, str):
        return LinkRecord(parse_pharaoh(pair_links, base))
    try:
        cells = frozenset(_as_cell(link, base) for link in pair_links)
    except (TypeError, ValueError) as error:
        raise ShiftalignError(
            "a sentence pair's links must be an Alignment, a string such as '0-0 1-2' or a set of "
            f"(source, target) indices, not {pair_links!r:.60}"
        ) from error
    return LinkRecord(Gold(cells, cells))


def _as_cell(link: Any, base: int) -> tuple[int, int]:
    """Return a link's source and target index as plain integers that count from 0."""
    source, target, *_probability = link
    cell = index(source) - base, index(target) - base
    if min(cell) < 0:
        raise ShiftalignError(f"the link {source}-{target} does not count from {base}")
    return cell
