"""`shiftalign score`"""

import hashlib
import json
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path

import click

from shiftalign.cli import options
from shiftalign.errors import ShiftalignError, logger_for, printable
from shiftalign.formats.link_file import LinkFile, side_by_side
from shiftalign.formats.outputs import echo
from shiftalign.links import aer
from shiftalign.links.conventions import N_SAMPLE_PAIRS, mismatch
from shiftalign.version import __version__

log = logger_for(__name__)


@click.command()
@click.argument("links_path", metavar="LINKS")
@click.argument("gold_path", metavar="GOLD")
@click.option(
    "--links-base", type=click.IntRange(0, 1), default=0, help="What Pharaoh LINKS count from. [0]"
)
@options.gold_base
@click.option("--swap", is_flag=True, help="LINKS name the two languages in the other order.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def score(
    links_path: str, gold_path: str, links_base: int, gold_base: int, swap: bool, as_json: bool
) -> None:
    """Score links against gold: AER, precision, recall and F1, in percent.

    Each file may be Pharaoh (0-1 sure, 0p1 possible), NAACL, GIZA A3 or JSONL.
    """
    links_file = LinkFile(links_path, base=links_base, swap=swap)
    gold_file = LinkFile(gold_path, base=gold_base)
    pairs = side_by_side(links_file, gold_file)
    sample = list(islice(pairs, N_SAMPLE_PAIRS))
    tally, digest, has_possible = aer.Tally(), _GoldDigest(), False
    for found, right in chain(sample, pairs):
        tally.add(aer.count(found.possible, right))
        digest.add(right)
        has_possible = has_possible or found.sure != found.possible
    if not tally.total().sure:
        raise ShiftalignError(f"{gold_file.name} has no sure links to score against")

    if has_possible:
        log.warning(
            "%s has possible links, which count as plain ones. If it is the gold, give it second",
            links_file.name,
        )
    off = mismatch([found.possible for found, _ in sample], [right.possible for _, right in sample])
    if off.first_from_one or off.second_from_one:
        name, flag = (links_file.name, "links") if off.first_from_one else (gold_file.name, "gold")
        log.warning(
            "the files seem to differ in base: %s seems to count from 1. Try --%s-base 1",
            name,
            flag,
        )
    if off.swapped:
        log.warning(
            "the files seem to differ in direction: they agree better with source and target "
            "swapped. Try %s",
            "without --swap" if swap else "--swap",
        )

    quality, (low, high) = aer.quality([tally.total()]), tally.aer_interval()
    fields = {
        "gold": printable(Path(gold_file.name).name),
        "hash": digest.short(),
        "pairs": len(tally),
        "gold-base": gold_base,
        "links-base": links_base,
        "swap": "yes" if swap else "no",
        "resamples": aer.N_RESAMPLES,
        "seed": aer.SEED,
        "version": __version__,
    }
    signature = "|".join(f"{key}:{value}" for key, value in fields.items())
    if as_json:
        record = {key: round(value, 4) for key, value in asdict(quality).items()}
        record |= {"aer_interval": [round(low, 4), round(high, 4)], "signature": signature}
        echo(json.dumps(record))
    else:
        echo(
            f"AER {quality.aer:.1f} (95% interval {low:.1f} to {high:.1f})  "
            f"precision {quality.precision:.1f}  recall {quality.recall:.1f}  F1 {quality.f1:.1f}"
            f"\n{signature}"
        )


class _GoldDigest:
    """Of the links as one JSON list, so the same gold in any format has the same hash."""

    def __init__(self) -> None:
        self._hash, self._separator = hashlib.sha256(), "["

    def add(self, gold: aer.Gold) -> None:
        links = json.dumps([sorted(gold.sure), sorted(gold.possible)])
        self._hash.update((self._separator + links).encode())
        self._separator = ", "

    def short(self) -> str:
        whole = self._hash.copy()
        whole.update(b"]")
        return whole.hexdigest()[:8]
