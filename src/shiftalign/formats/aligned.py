"""Read a parallel corpus together with links that were made for it earlier."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkSource
from shiftalign.formats.records import LinkRecord, Row
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Alignment, Link
from shiftalign.links.conventions import (
    GOLD_ADVICE,
    N_SAMPLE_PAIRS,
    PLAIN_ADVICE,
    StrayLinks,
    check_inside,
)
from shiftalign.text.segmenter import Offsets
from shiftalign.text.words import Pair, Words

log = logger_for(__name__)

MAX_GOLD_PAIRS = 10_000
"""The most gold pairs that are read. Tuning keeps about 0.3 MB of features in memory for each."""

Labelled = tuple[Pair, Gold]
"""A sentence pair with its gold links."""


class Linked(NamedTuple):
    """One row of a parallel corpus, with its words and its links."""

    pair: Pair
    links: Gold
    row: Row

    @property
    def alignment(self) -> Alignment:
        """Return the pair as an alignment in which every link has a probability of 1."""
        links = tuple(Link(i, j, 1.0) for i, j in sorted(self.links.possible))
        source_offsets, target_offsets = map(self._stored_offsets, Pair._fields, self.pair)
        return Alignment(*self.pair, links, self.row.error, (), source_offsets, target_offsets)

    def _stored_offsets(self, side: str, words: Words) -> Offsets | None:
        """Return the offsets that `align` stored for the words of a side's raw text, or None."""
        spans = (self.row.extra or {}).get(f"{side}_offsets")
        with suppress(TypeError, ValueError):
            if spans and len(spans) == len(words):
                return tuple((int(start), int(end)) for start, end in spans)
        return None


def with_links(bitext: Bitext, file: LinkSource, advice: str = PLAIN_ADVICE) -> Iterator[Linked]:
    """Yield each pair of a corpus with its links. A malformed line has no words and no links.

    A few links that lie outside their sentences are left out, with a warning. Many are an error
    that ends with `advice`. It comes before any pair is yielded, if the first pairs show it.
    """
    strays = StrayLinks(file.name, advice)
    linked_pairs = _read_linked_pairs(replace(bitext, reads_aligned_words=True), file, strays)
    first_pairs = list(islice(linked_pairs, N_SAMPLE_PAIRS))
    strays.check()
    yield from chain(first_pairs, linked_pairs)
    strays.finish()


def _read_linked_pairs(bitext: Bitext, file: LinkSource, strays: StrayLinks) -> Iterator[Linked]:
    """Yield each pair of a corpus with those of its links that `strays` does not leave out."""
    for number, (row, record) in enumerate(zip_longest(bitext, file), 1):
        if row is None and not record.links.possible:
            continue
        if row is None or (record is None and not row.error):
            more, fewer = (file.name, bitext.name) if row is None else (bitext.name, file.name)
            raise ShiftalignError(f"{fewer} ends after {number - 1} pairs, but {more} goes on")
        pair = bitext.words(row)
        if row.error:
            record = LinkRecord()
        record.check_words(pair, f"{file.name}, pair {number}")
        yield Linked(pair, strays.leave_out(pair, record.links, number), row)


def links_for(pair: Pair, record: LinkRecord, place: str) -> Gold:
    """Return a record's links, after checking that they fit the pair. An error names `place`."""
    record.check_words(pair, place)
    check_inside(pair, record.links.possible, place)
    return record.links


def read_gold(
    bitext: Bitext, gold_file: LinkSource, max_pairs: int = MAX_GOLD_PAIRS
) -> list[Labelled]:
    """Return every pair of a corpus with its gold links, line for line.

    A malformed line is reported and comes back empty. A pair that the review page saved as
    unchecked comes back with no links.
    """
    pairs, golds = [], []
    for number, row in enumerate(replace(bitext, reads_aligned_words=True), 1):
        if number > max_pairs:
            raise ShiftalignError(
                f"{bitext.name} has over {max_pairs:,} pairs, which is the most that is read"
            )
        if row.error:
            log.warning(
                "%s, %s %d: left out: %s", bitext.name, bitext.unit, row.line or number, row.error
            )
        pairs.append(bitext.words(row))
    n_records = last_with_links = 0
    for n_records, record in enumerate(gold_file, 1):
        if n_records <= len(pairs):
            record.check_words(pairs[n_records - 1], f"{gold_file.name}, pair {n_records}")
            is_unchecked = (record.extra or {}).get("checked") is False  # The page sets this.
            golds.append(LinkRecord().links if is_unchecked else record.links)
        if record.links.possible:
            last_with_links = n_records
    if last_with_links > len(pairs) or any(all(pair) for pair in pairs[n_records:]):
        raise ShiftalignError(
            f"{bitext.name} has {len(pairs)} lines but {gold_file.name} has {n_records} pairs"
        )
    labelled = list(zip(pairs, golds, strict=False))
    strays = StrayLinks(gold_file.name, GOLD_ADVICE)
    for number, (pair, gold) in enumerate(labelled, 1):
        if pair.source and pair.target:
            strays.leave_out(pair, gold, number)
    strays.finish()
    return labelled  # The stray links stay for the caller, since published scores count them.
