"""Every layer's and head's AER, shifted and not, beside the criteria that need no gold."""

from collections.abc import Sequence

from shiftalign.analysis.report import Heat, Lines, Report, Row
from shiftalign.analysis.sample import Sample
from shiftalign.analysis.selection import attender, head_agreement, layer_agreement
from shiftalign.decoding.argmax import choose
from shiftalign.links import aer
from shiftalign.methods.attention import Attended, Extraction
from shiftalign.methods.heads import Choice, Heads, Layers
from shiftalign.models.directed import DirectedModel

READINGS = {"shifted": Extraction(), "unshifted": Extraction(shifted=False)}


def error_rates(
    attended: Sequence[Attended], gold: Sequence[aer.Gold] | None, choice: Choice
) -> Row:
    """By argmax, as in the paper."""
    return {
        f"aer_{name}": aer.quality(
            aer.count(choose(pair.grid(choice, extraction), pair.direction).keys(), right)
            for pair, right in zip(attended, gold or (), strict=True)
        ).aer
        for name, extraction in READINGS.items()
        if gold
    }


def analyse_layers(translators: Sequence[DirectedModel], sample: Sample) -> Report:
    readers = {translator: attender(translator) for translator in translators}
    attended = {translator: read(sample.pairs) for translator, read in readers.items()}
    layers: list[Row] = []
    heads: list[Row] = []
    report, table = Report({"layers": layers, "heads": heads}), {}
    if len(translators) == 2:
        forward, reverse = attended.values()
        table = layer_agreement(forward, reverse, Extraction())
        best = max(table, key=table.__getitem__)
        report.tables["agreement"] = [
            {"forward": a, "reverse": b, "agreement": value, "selected": (a, b) == best}
            for (a, b), value in table.items()
        ]
        values = [
            [v for (a, _), v in table.items() if a == k] for k in sorted(forward[0].attention)
        ]
        report.panels.append(Heat("Agreement, %", "reverse layer", "forward layer", values))
    for translator, pairs in attended.items():
        direction, numbers = translator.direction, Layers.all(translator.decoder).layers
        agreed = head_agreement(sample.pairs, readers[translator], Extraction(), pairs)
        for layer in numbers:
            row = {"direction": direction, "layer": layer}
            layers.append(row | error_rates(pairs, sample.gold, Layers((layer,))))
            if table:
                own = (v for both, v in table.items() if both[translator.reverse] == layer)
                layers[-1]["agreement"] = max(own)
            layers[-1]["best_head_agreement"] = max(v for k, v in agreed.items() if k[0] == layer)
        heads += [
            {"direction": direction, "layer": layer, "head": head}
            | error_rates(pairs, sample.gold, Heads(((layer, head),), geometric=False))
            | {"agreement": value}
            for (layer, head), value in agreed.items()
        ]
        shown = {"aer_shifted": "AER shifted", "aer_unshifted": "AER unshifted"}
        for key, title in (shown if sample.gold else {"agreement": "Agreement"}).items():
            rows = [row for row in heads if row["direction"] == direction]
            values = [[row[key] for row in rows if row["layer"] == k] for k in numbers]
            report.panels.append(Heat(f"{title}, {direction}", "head", "layer", values))
    if sample.gold:
        series = {
            f"{t.direction}, {name}": [
                (row["layer"], row[f"aer_{name}"])
                for row in layers
                if row["direction"] == t.direction
            ]
            for t in translators
            for name in READINGS
        }
        report.panels.insert(0, Lines("Whole layers", "layer", "AER", series))
    return report
