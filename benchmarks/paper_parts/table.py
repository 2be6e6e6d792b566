"""Redo the paper's main table: the AER of every method, in each direction and symmetrised."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from measure import T5, print_header, print_row

from paper_parts import statistical
from paper_parts.analyses import layer_report
from paper_parts.links import DIRECTIONS, MethodLinks, align_gold, gap_interval
from paper_parts.study import GoldSet, Study
from shiftalign.links import aer

ATTENTION_METHODS = {
    "Naive-Att": {"method": "naive-att"},
    "Naive-Att-LA": {"method": "naive-att", "layer": "all"},
    "Shift-Att-LA": {"method": "shift-att", "layer": "all"},
    "Shift-Att": {"method": "shift-att"},
}
"""The arguments of `Aligner` for each method that reads attention, by its name in the paper."""
_COMPARISONS = [
    ("Shift-AET", "GIZA++"),
    ("Shift-Att", "fast_align"),
    ("Shift-AET", "Shift-Att"),
    ("Shift-Att", "Naive-Att"),
    ("Shift-AET", "eflomal"),
]
"""The paper claims that the first method of each pair is ahead. eflomal stands in for GIZA++."""
_T5_EVERY = 8  # A judgement: on t5-small, feature importance takes seconds for each pair.


class Row(NamedTuple):
    """One method of the table."""

    group: str
    """The kind of method, by which --only can pick it."""
    title: str
    get_links: Callable[[], MethodLinks]
    every: int = 1
    """The method is scored on one sentence pair in this many."""
    needs_eflomal: bool = False

    @property
    def name(self) -> str:
        """Return the name that --only matches, such as 'trained attention Shift-Att'."""
        return f"trained {self.group} {self.title}"


def list_rows(study: Study) -> Iterator[Row]:
    """Yield the table's rows. Nothing is trained or aligned until a row's links are asked for."""
    for title, links in statistical.published_links(study).items():
        yield Row("published", title, lambda links=links: links)
    eflomal = partial(statistical.eflomal_links, study)
    yield Row("statistical", "eflomal", eflomal, needs_eflomal=True)
    yield Row("statistical", "counts --fast", partial(statistical.counts_links, study, fast=True))
    yield Row("statistical", "counts", partial(statistical.counts_links, study, fast=False))

    def on_model(settings: dict[str, Any], every: int = 1) -> MethodLinks:
        """Align the gold with the study's own model."""
        return align_gold(study, study.model, settings, every=every)

    every = study.budget.every
    for title, settings in _importance_methods(study).items():
        yield Row("importance", title, partial(on_model, settings, every), every)
    for title, settings in ATTENTION_METHODS.items():
        yield Row("attention", title, partial(on_model, settings))
    yield Row(
        "attention",
        "Naive-Att, at its best layer on dev gold",
        lambda: on_model({"method": "naive-att", "layer": _best_naive_layer(study)}),
    )
    yield Row("attention", "Shift-AET", partial(on_model, {"method": "shift-aet"}))

    tuned = partial(_tuned_links, study)
    yield Row("baseline", "AddSGD", partial(tuned, "add-sgd"))
    yield Row("baseline", "Mtl-Fullc", partial(tuned, "mtl-fullc"))
    yield Row(
        "baseline",
        "Mtl-Fullc-GZ, on eflomal's links",
        lambda: tuned("mtl-fullc", statistical.eflomal_labels(study)),
        needs_eflomal=True,
    )
    yield Row("baseline", "BAO-Guided", partial(tuned, "bao-guided"))
    yield Row("baseline", "Shift-AET, on the baselines' budget", partial(tuned, "shift-aet"))


def _importance_methods(study: Study) -> dict[str, dict[str, Any]]:
    """Return the arguments of `Aligner` for each feature importance method. These are slow."""
    return {
        "PD": {"method": "pd"},
        "SmoothGrad": {"method": "smoothgrad", "samples": study.budget.samples},
        "SD-SmoothGrad": {"method": "sd-smoothgrad", "samples": study.budget.samples},
    }


def _best_naive_layer(study: Study) -> int:
    """Return the layer where Naive-Att has its lowest AER on development gold.

    The paper reads the penultimate layer, but in a shallow decoder that may align the input.
    """
    aer_of_both_directions: Counter[int] = Counter()
    for row in layer_report(study, study.dev_gold)["layers"]:
        aer_of_both_directions[row["layer"]] += row["aer_unshifted"]
    best_layer, _ = aer_of_both_directions.most_common()[-1]
    return best_layer


def _tuned_links(study: Study, method: str, labels: Sequence[Path] = ()) -> MethodLinks:
    """Train a method on the study's model, with the same pairs and updates as every other."""
    module = {"updates": study.budget.baseline_updates}
    if method == "mtl-fullc":
        module["layer"] = _best_naive_layer(study)
    return align_gold(study, study.tune(study.model, method, module, labels), {"method": method})


def print_table(study: Study, rows: Sequence[Row]) -> None:
    """Print the rows, and then the gaps between the methods that the paper's claims compare."""
    print_header(
        [
            *(f"AER on {study.split} {study.pair}", *DIRECTIONS, "symmetrised", "95% interval"),
            *("precision", "recall", "pairs", "ms a pair"),
        ]
    )
    merged_counts = {}
    for row in rows:
        links = row.get_links()
        counts = links.counts(study.gold.links[:: row.every])
        merged = merged_counts[row.title] = counts["merged"]
        quality = aer.quality(merged)
        print_row(
            [
                row.title,
                *(aer.quality(counts[name]).aer if name in counts else "" for name in DIRECTIONS),
                *(quality.aer, _interval_text(aer.AerTally(merged).aer_interval())),
                *(quality.precision, quality.recall, len(merged), links.ms_per_pair or ""),
            ]
        )
    comparisons = [titles for titles in _COMPARISONS if merged_counts.keys() >= set(titles)]
    if comparisons:
        print()
        print_header(["Symmetrised AER", "gap", "95% interval, by paired bootstrap"])
    for titles in comparisons:
        first, second = (merged_counts[title] for title in titles)
        gap = aer.quality(first).aer - aer.quality(second).aer
        print_row([" minus ".join(titles), gap, _interval_text(gap_interval(first, second))])


def _interval_text(interval: tuple[float, float]) -> str:
    """Return an interval as in '4.2 to 5.3'."""
    return "{:.1f} to {:.1f}".format(*interval)


def print_t5_table(study: Study) -> None:
    """Print the AER of the methods that need no training, on t5-small.

    It translates only from English, so it aligns each test set in one direction.
    """
    print_header(["t5-small", "en-fr", "ms a pair", "ro-en", "ms a pair"])
    for title, settings in (_importance_methods(study) | ATTENTION_METHODS).items():
        every, cells = 1 if title in ATTENTION_METHODS else _T5_EVERY * study.budget.every, []
        for pair, direction in ("en-fr", "forward"), ("ro-en", "reverse"):
            gold = GoldSet(study.data / f"gold/test/{pair}.txt")
            links = align_gold(study, T5[1], settings, gold, [direction], every)
            cells += [links.error_rates(gold.links[::every])[direction], links.ms_per_pair]
        print_row([title, *cells])
