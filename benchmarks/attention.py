"""AER of the attention methods on t5-small. The model runs once, and every row reads that run."""

from functools import partial
from pathlib import Path

import click
from measure import T5, print_header, print_row

from shiftalign.decoding.argmax import Argmax
from shiftalign.decoding.hmm import Hmm
from shiftalign.engines.engine import Engine
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.links import LinkFile
from shiftalign.links import aer
from shiftalign.methods.attention import Extraction, attend, vocabularies_of
from shiftalign.methods.heads import Heads, Layers
from shiftalign.models.backbone import Backbone
from shiftalign.models.directed import AttentionReader
from shiftalign.pipeline import piece_counts
from shiftalign.setup.attention import MEASURED_HEADS
from shiftalign.setup.directions import find_translators

LAYERS = (1, 2, 3, 4, 5, 6)
ROWS = {
    "Naive-Att, argmax": (Extraction(shifted=False), Argmax()),
    "Shift-Att, argmax": (Extraction(), Argmax()),
    "Shift-Att, argmax, no punctuation rule": (Extraction(final_punctuation=False), Argmax()),
    "Shift-Att, hmm": (Extraction(), Hmm()),
}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    model = Backbone.load(T5[1], Engine.choose("cpu", False, None))
    layers = [*(Layers((layer,)) for layer in LAYERS), Layers(LAYERS)]
    heads = Heads.parse(MEASURED_HEADS[model.spec.fingerprint])
    print_header(["Set", "Method", *map(str, LAYERS), "all", "chosen heads"])
    for name in ("en-fr", "ro-en"):
        text = data / f"gold/test/{name}.txt"
        labelled = read_gold(Bitext(str(text)), LinkFile(str(text.with_suffix(".gold"))))
        pairs, golds = zip(*labelled, strict=True)
        (translator,) = find_translators(model, None, tuple(name.split("-")))
        read = partial(attend, AttentionReader(translator, LAYERS))
        attended = model.engine.in_batches(read, piece_counts(pairs, vocabularies_of(translator)))
        for label, (extraction, decoder) in ROWS.items():
            rates = []
            for choice in [*layers, heads]:
                found = [decoder([attended[pair].scores(choice, extraction)])[0] for pair in pairs]
                rates.append(aer.quality(map(aer.count, map(dict.keys, found), golds)).aer)
            print_row([name, label, *rates[:-1], rates[-1] if extraction.shifted else ""])


if __name__ == "__main__":
    main()
