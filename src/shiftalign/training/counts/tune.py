"""`tune --gold` for a folder of counts: its head learns the user's conventions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shiftalign.errors import ShiftalignError
from shiftalign.folders import description
from shiftalign.formats.aligned import Labelled
from shiftalign.links import aer
from shiftalign.links.alignment import Cell
from shiftalign.methods.counts import storage
from shiftalign.methods.counts.linker import CountsLinker
from shiftalign.methods.counts.method import fits_better_swapped
from shiftalign.methods.counts.model import CountsModel
from shiftalign.methods.directions import is_swapped
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Weights
from shiftalign.training.counts.examples import examples_of, gold_targets
from shiftalign.training.counts.task import CountsHeadTask, fit_counts_head, with_word_vectors
from shiftalign.training.gold import check_enough, request_config, split_held_out
from shiftalign.training.link_head.augmentation import flipped
from shiftalign.training.link_head.examples import check_conventions, distinct_labelled, gold_digest
from shiftalign.training.loop.run import running
from shiftalign.training.request import GoldRequest, GoldResult

_N_PASSES = 10
_LEARNING_RATE = 3e-3


def tune(request: GoldRequest) -> GoldResult | None:
    """The counts stay as they are. None in all but the main process."""
    if request.fast:
        raise ShiftalignError("--fast leaves out the head of counts, which is what --gold tunes")
    learned = storage.load(Path(request.model))
    model, labelled = learned.model, list(distinct_labelled(request.labelled).items())
    check_enough(len(labelled))
    if is_swapped(learned.langs, request.model, request.langs):
        labelled = [flipped(item) for item in labelled]
    if fits_better_swapped(model, [pair for pair, _ in labelled]):
        raise ShiftalignError(
            f"the two sides seem to be the other way round from those of {request.model}. If so, "
            f"pass --langs {','.join((request.langs or learned.langs)[::-1])}"
        )
    check_conventions(_links(model, learned.weights, labelled), [gold for _, gold in labelled])
    trained, held_out = split_held_out(labelled)
    identity = {
        "--gold": gold_digest(labelled),
        "--model": description.fingerprint(Path(request.model)),
    }
    request = replace(request, engine=Engine(threads=1))  # More would not make it faster.
    with running(request, request_config(request), identity, is_short=True) as run:

        def fitted(name: str, title: str, items: Sequence[Labelled], time_share: float) -> Weights:
            targets = [gold_targets(gold) for _, gold in items]
            examples = examples_of(
                model, [pair for pair, _ in items], targets, is_wide="wide" in learned.weights
            )
            start = with_word_vectors(learned.weights, model)
            task = CountsHeadTask(name, title, start, model.n_keys)
            return fit_counts_head(run, task, [examples] * _N_PASSES, _LEARNING_RATE, time_share)

        tried = fitted("head", "Tuning", trained, 0.5)
        rates = (_error_rate(model, weights, held_out) for weights in (learned.weights, tried))
        before, after = rates
        result = GoldResult(len(trained), len(held_out), before, after)
        weights = fitted("final", "Adding the held-out pairs", labelled, 1)
        if run.processes.is_main:
            storage.save(replace(learned, weights=weights), run.workspace.model)
    return result if run.processes.is_main else None


def _links(model: CountsModel, weights: Weights, labelled: Sequence[Labelled]) -> list[set[Cell]]:
    linker = CountsLinker(model, weights, Engine(), is_swapped=False)
    found = linker.link([pair for pair, _ in labelled], 0.5, None)
    return [{(i, j) for i, j, _ in alignment.links} for alignment in found]


def _error_rate(model: CountsModel, weights: Weights, labelled: Sequence[Labelled]) -> float:
    pairs = zip(_links(model, weights, labelled), labelled, strict=True)
    return aer.quality(aer.count(links, gold) for links, (_, gold) in pairs).aer
