"""AER against BLEU over a run's checkpoints."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sacrebleu.metrics.bleu import BLEU

from shiftalign.analysis.layers import READINGS, error_rates
from shiftalign.analysis.report import Lines, Report, Row
from shiftalign.analysis.sample import Sample
from shiftalign.analysis.selection import attender
from shiftalign.methods.heads import Layers
from shiftalign.models.directed import DirectedModel
from shiftalign.text.words import Pair


class Checkpoint(NamedTuple):
    update: int
    translator: DirectedModel
    translate: Callable[[Sequence[str]], Sequence[str]]


def measure(checkpoint: Checkpoint, sample: Sample, validation: Sequence[Pair]) -> list[Row]:
    """BLEU is lowercased, since a model from `train` mostly is."""
    translator = checkpoint.translator
    sides = [[" ".join(pair[k]) for pair in validation] for k in range(2)]
    sources, references = sides[:: -1 if translator.reverse else 1]
    bleu = BLEU(lowercase=True, force=True).corpus_score(
        checkpoint.translate(sources), [references]
    )
    attended = attender(translator)(sample.pairs)
    return [
        {"direction": translator.direction, "update": checkpoint.update, "bleu": bleu.score}
        | {"layer": layer}
        | error_rates(attended, sample.gold, Layers((layer,)))
        for layer in Layers.all(translator.decoder).layers
    ]


def curve(rows: Sequence[Row]) -> Report:
    ordered = sorted(rows, key=lambda row: (row["direction"], row["update"]))
    panels: dict[str, Lines] = {}
    for row in ordered:
        title = str(row["direction"])
        series = panels.setdefault(title, Lines(title, "BLEU", "AER", {})).series
        for name in READINGS:
            series.setdefault(f"layer {row['layer']}, {name}", []).append(
                (row["bleu"], row[f"aer_{name}"])
            )
    return Report({"curve": ordered}, list(panels.values()))
