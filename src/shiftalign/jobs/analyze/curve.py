"""AER against BLEU over a run's checkpoints."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sacrebleu.metrics.bleu import BLEU

from shiftalign.backbones.directed import DirectedModel
from shiftalign.jobs.analyze.layers import EXTRACTIONS, error_rates
from shiftalign.jobs.analyze.report import Lines, Report, TableRow
from shiftalign.jobs.analyze.sample import Sample
from shiftalign.methods.heads import Layers
from shiftalign.methods.layer_selection import attention_reader
from shiftalign.text.words import Pair


class Snapshot(NamedTuple):
    """One direction of a model, as it was after an update."""

    update: int
    directed: DirectedModel
    translate: Callable[[Sequence[str]], Sequence[str]]


def measure(checkpoint: Snapshot, sample: Sample, validation: Sequence[Pair]) -> list[TableRow]:
    """BLEU is lowercased, since a model from `train` mostly is."""
    directed = checkpoint.directed
    pairs = [pair.swapped() for pair in validation] if directed.reverse else validation
    sources = [" ".join(pair.source) for pair in pairs]
    references = [" ".join(pair.target) for pair in pairs]
    bleu = BLEU(lowercase=True, force=True).corpus_score(
        checkpoint.translate(sources), [references]
    )
    attended = attention_reader(directed)(sample.pairs)
    return [
        {"direction": directed.direction, "update": checkpoint.update, "bleu": bleu.score}
        | {"layer": layer}
        | error_rates(attended, sample.gold, Layers((layer,)))
        for layer in Layers.all(directed.decoder).layers
    ]


def curve(rows: Sequence[TableRow]) -> Report:
    ordered = sorted(rows, key=lambda row: (row["direction"], row["update"]))
    panels: dict[str, Lines] = {}
    for row in ordered:
        title = str(row["direction"])
        series = panels.setdefault(title, Lines(title, "BLEU", "AER", {})).series
        for name in EXTRACTIONS:
            series.setdefault(f"layer {row['layer']}, {name}", []).append(
                (row["bleu"], row[f"aer_{name}"])
            )
    return Report({"curve": ordered}, list(panels.values()))
