"""Every layer's and head's AER, shifted and not, beside the criteria that need no gold."""

from collections.abc import Sequence

from shiftalign.backbones.directed import DirectedModel
from shiftalign.decoding.argmax import choose
from shiftalign.jobs.analyze.report import Heat, Lines, Report, TableRow
from shiftalign.jobs.analyze.sample import Sample
from shiftalign.links import aer
from shiftalign.methods.attention import PairAttention
from shiftalign.methods.baselines.naive_att import UNSHIFTED
from shiftalign.methods.heads import AttentionSource, Heads, Layers
from shiftalign.methods.layer_selection import attention_reader, head_agreement, layer_agreement
from shiftalign.methods.shift_att import SHIFTED

EXTRACTIONS = {"shifted": SHIFTED, "unshifted": UNSHIFTED}


def error_rates(
    attended: Sequence[PairAttention], gold: Sequence[aer.Gold] | None, source: AttentionSource
) -> TableRow:
    """By argmax, as in the paper."""
    return {
        f"aer_{name}": aer.quality(
            aer.count(choose(pair.grid(source, extraction), pair.direction).keys(), right)
            for pair, right in zip(attended, gold or (), strict=True)
        ).aer
        for name, extraction in EXTRACTIONS.items()
        if gold
    }


def analyse_layers(models: Sequence[DirectedModel], sample: Sample) -> Report:
    readers = {directed: attention_reader(directed) for directed in models}
    attended = {directed: read(sample.pairs) for directed, read in readers.items()}
    layers: list[TableRow] = []
    heads: list[TableRow] = []
    report, table = Report({"layers": layers, "heads": heads}), {}
    if len(models) == 2:
        forward, reverse = attended.values()
        table = layer_agreement(forward, reverse, SHIFTED)
        best = max(table, key=table.__getitem__)
        report.tables["agreement"] = [
            {"forward": a, "reverse": b, "agreement": value, "selected": (a, b) == best}
            for (a, b), value in table.items()
        ]
        values = [
            [v for (a, _), v in table.items() if a == k] for k in sorted(forward[0].attention)
        ]
        report.panels.append(Heat("Agreement, %", "reverse layer", "forward layer", values))
    for directed, pairs in attended.items():
        direction, numbers = directed.direction, Layers.all(directed.decoder).layers
        agreed = head_agreement(sample.pairs, readers[directed], SHIFTED, pairs)
        for layer in numbers:
            row = {"direction": direction, "layer": layer}
            layers.append(row | error_rates(pairs, sample.gold, Layers((layer,))))
            if table:
                own = (
                    v for both, v in table.items() if both[1 if directed.reverse else 0] == layer
                )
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
            for t in models
            for name in EXTRACTIONS
        }
        report.panels.insert(0, Lines("Whole layers", "layer", "AER", series))
    return report
