"""Save and load the counts method's model folder, and load the heads that ship in the package."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from shiftalign.folders import counts_folder
from shiftalign.folders.description import open_description
from shiftalign.links.alignment import Alignment
from shiftalign.methods.counts.grid import HmmCounts
from shiftalign.methods.counts.head import CountsHead
from shiftalign.methods.counts.hmm import N_JUMPS
from shiftalign.methods.counts.index import WordIndex
from shiftalign.methods.counts.linker import CountsLinker
from shiftalign.methods.counts.model import CountsModel
from shiftalign.methods.counts.table import add_counts, empty_table, entries
from shiftalign.methods.counts.words import WORD, CountsVocabulary
from shiftalign.methods.table import FOR_CORPORA
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Weights
from shiftalign.text.words import Pair
from shiftalign.weights import WEIGHTS_FOLDER

HEADS_FOLDER = WEIGHTS_FOLDER / FOR_CORPORA.name
_SIDES = ("source", "target")


@dataclass(frozen=True)
class LearnedCounts:
    """A corpus's counts, with the weights of the head that reads them and the two languages."""

    model: CountsModel
    weights: Weights
    langs: tuple[str, str]

    @property
    def is_adapted(self) -> bool:
        """Return True if the head was taught or tuned for this corpus."""
        return "vectors" in self.weights

    def align(self, pairs: Sequence[Pair]) -> list[Alignment]:
        """Align a few pairs on one thread, keeping the links that are more likely than not."""
        return CountsLinker(self.model, self.weights, Engine()).link(pairs, 0.5, None)


def shipped_weights(*, fused: bool = False) -> Weights:
    """Load the shipped head that reads counts alone or, if `fused`, an encoder's links too."""
    name = "fused" if fused else "alone"
    return safetensors.numpy.load_file(HEADS_FOLDER / f"{name}.safetensors")


def save(learned: LearnedCounts, folder: Path) -> None:
    """Write counts and their head into an existing folder, which then serves as a model."""
    model, counts = learned.model, learned.model.counts
    table_keys, table_counts = entries(counts.table)
    arrays = {
        "joint_keys": table_keys,
        "joint_counts": table_counts,
        "frequencies": counts.frequencies,
        "linked": counts.linked,
        "n_words": counts.n_words,
        "jumps": counts.jumps,
        "fingerprints": model.fingerprints,
        "counted": model.counted_links,
        "counted_spans": model.counted_spans,
    }
    for side, vocabulary in zip(_SIDES, model.vocabularies, strict=True):
        arrays[f"{side}_records"] = vocabulary.records.view(np.uint8)
    stored = counts_folder.StoredCounts(
        learned.langs,
        [vocabulary.words for vocabulary in model.vocabularies],
        [vocabulary.keys for vocabulary in model.vocabularies],
        arrays,
        learned.weights,
        (HEADS_FOLDER / "NOTICE").read_text(encoding="utf-8"),
    )
    counts_folder.write(stored, folder, FOR_CORPORA.name)


def load(folder: Path) -> LearnedCounts:
    """Read the counts and the head that `save` wrote, and refuse a folder that is damaged."""
    stored = counts_folder.load(folder)
    with open_description(folder):
        arrays = stored.arrays
        n_keys = arrays["frequencies"].shape[-1]
        source, target = (
            CountsVocabulary(
                WordIndex(words), WordIndex(keys), arrays[f"{side}_records"].view(WORD)
            )
            for side, words, keys in zip(_SIDES, stored.words, stored.keys, strict=True)
        )
        _check_bounds(stored, (source, target), n_keys)
        table = add_counts(empty_table(n_keys), arrays["joint_keys"], arrays["joint_counts"])
        counts = HmmCounts(
            table, arrays["frequencies"], arrays["linked"], arrays["n_words"], arrays["jumps"]
        )
        model = CountsModel(
            vocabularies=(source, target),
            counts=counts,
            fingerprints=arrays["fingerprints"],
            counted_links=arrays["counted"],
            counted_spans=arrays["counted_spans"],
        )
        return LearnedCounts(model, stored.head, stored.langs)


def _check_bounds(
    stored: counts_folder.StoredCounts,
    vocabularies: tuple[CountsVocabulary, CountsVocabulary],
    n_keys: int,
) -> None:
    """Raise ValueError if a stored shape or key is out of bounds, which compiled code ignores."""
    arrays = stored.arrays
    shapes = {
        "joint_keys": (len(arrays["joint_counts"]), 2),
        "frequencies": (2, n_keys),
        "linked": (2, n_keys),
        "n_words": (2,),
        "jumps": (2, N_JUMPS),
        "counted_spans": (len(arrays["fingerprints"]), 2),
    }
    shapes_fit = all(arrays[name].shape == shape for name, shape in shapes.items())
    key_arrays = [arrays["joint_keys"], *(side.records["keys"] for side in vocabularies)]
    keys_fit = all(keys.min(initial=0) >= 0 and keys.max(initial=0) < n_keys for keys in key_arrays)
    vocabularies_fit = all(
        len(side.keys) < n_keys and len(side.words) < len(side.records) for side in vocabularies
    )
    if not (shapes_fit and keys_fit and vocabularies_fit):
        raise ValueError("its arrays do not fit together")
    try:
        CountsHead.of(stored.head, n_keys)
    except IndexError as error:
        raise ValueError("its head is for other counts") from error
