"""Hold the data, the budget and the model of one study, and keep its results in a folder."""

import hashlib
import json
import random
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import tomli_w

import shiftalign
from shiftalign.folders.description import fingerprint
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.links.aer import Gold
from shiftalign.methods.models import open_translation_model
from shiftalign.runtime.engine import Engine
from shiftalign.training.loop.workspace import digests, write_whole

N_HELD_OUT = 1000
"""The corpus's last pairs are the validation set, in the paper as in `train`."""
MERGING_RULE = "grow-diag-strict"
"""The rule that the paper calls grow-diag."""

TextPair = tuple[str, str]


@dataclass(frozen=True)
class Budget:
    """The sizes that decide what the parts cost. paper.py's options describe each."""

    baseline_updates: int
    curve_updates: int
    tuning_pairs: int
    statistical_pairs: int
    validation_pairs: int
    bleu_pairs: int
    guided_pairs: int
    samples: int
    every: int


@dataclass(frozen=True)
class GoldSet:
    """A file of tokenised pairs, with their gold links in a .gold file beside it."""

    text: Path

    @property
    def links_path(self) -> Path:
        """Return the path of the gold links."""
        return self.text.with_suffix(".gold")

    @cached_property
    def pairs(self) -> list[TextPair]:
        """Return the source and the target of each pair."""
        return [(row.source, row.target) for row in Bitext(str(self.text))]

    @cached_property
    def links(self) -> list[Gold]:
        """Return the gold links of each pair."""
        labelled = read_gold(Bitext(str(self.text)), LinkFile(str(self.links_path)))
        return [links for _, links in labelled]

    @cached_property
    def digest(self) -> list[str]:
        """Return hashes that change if the text or the links do."""
        return digests([str(self.text), str(self.links_path)])


@dataclass(frozen=True)
class Study:
    """The experiments on one language pair and one translation model."""

    data: Path
    """The folder that has gold/dev, gold/test and perhaps published links in symmetrize/."""
    work: Path
    """The folder that keeps every finished model and result."""
    pair: str
    """The two languages, as in "en-fr"."""
    corpus: Sequence[Path]
    """The training text, as two parallel files or as one file of pairs."""
    split: str
    """The gold that is reported: "dev" or "test"."""
    budget: Budget
    hardware: dict[str, Any]
    """The arguments `device` and `threads` of every call."""
    get_model: Callable[[], Path]
    """A function that returns the model's folder, and trains the model first if need be."""

    @property
    def langs(self) -> str:
        """Return the two languages as the argument `langs` takes them."""
        return self.pair.replace("-", ",")

    @cached_property
    def engine(self) -> Engine:
        """Return the engine that runs a model in float32, as every reported figure needs."""
        return Engine.choose(self.hardware["device"], True, self.hardware["threads"])

    @cached_property
    def model(self) -> Path:
        """Return the folder of the translation model, with its Shift-AET module."""
        folder = self.get_model()
        open_translation_model(folder, self.engine)  # This refuses a run that is unfinished.
        return folder

    @cached_property
    def model_digest(self) -> str:
        """Return a hash that changes if the model does."""
        return fingerprint(self.model)

    @cached_property
    def gold(self) -> GoldSet:
        """Return the gold that is reported. No choice may be made on it."""
        return GoldSet(self.data / f"gold/{self.split}/{self.pair}.txt")

    @cached_property
    def dev_gold(self) -> GoldSet:
        """Return the gold on which choices are made."""
        return GoldSet(self.data / f"gold/dev/{self.pair}.txt")

    @cached_property
    def corpus_digest(self) -> list[str]:
        """Return hashes that change if the corpus does."""
        return digests([*map(str, self.corpus)])

    @cached_property
    def _corpus_pairs(self) -> tuple[list[TextPair], list[TextPair]]:
        """Return the corpus's training pairs and its held-out pairs, each in a seeded order."""
        rows = Bitext(*map(str, self.corpus))
        pairs = [(row.source.strip(), row.target.strip()) for row in rows if not row.error]
        n_training = len(pairs) - min(N_HELD_OUT, len(pairs) // 20)
        training, held_out = pairs[:n_training], pairs[n_training:]
        for part in training, held_out:
            random.Random(0).shuffle(part)
        return training, held_out

    def training_sample(self, n_pairs: int) -> list[TextPair]:
        """Return so many random training pairs. A smaller sample is the start of a larger one."""
        return self._corpus_pairs[0][:n_pairs]

    def tuning_text(self) -> Path:
        """Return the file of the pairs that the baselines and the curve's modules learn from."""
        n_pairs = self.budget.tuning_pairs
        return self._sample_file("tuning", n_pairs, lambda: self.training_sample(n_pairs))

    def validation_text(self, n_pairs: int) -> Path:
        """Return a file of so many pairs that the model never learned from."""
        return self._sample_file("validation", n_pairs, lambda: self._corpus_pairs[1][:n_pairs])

    def _sample_file(self, name: str, n_pairs: int, draw: Callable[[], list[TextPair]]) -> Path:
        """Return the file of a sample of the corpus, after writing it if need be."""
        path = self.path(name, [self.corpus_digest, n_pairs], ".txt")
        if not path.exists():
            write_pairs(path, draw())
        return path

    def path(self, name: str, inputs: object, suffix: str = "") -> Path:
        """Return where a result is kept. The path changes with the `inputs` that decide it."""
        digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
        folder = self.work / "cache"
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{name}-{digest[:8]}{suffix}"

    def cached(self, name: str, inputs: object, compute: Callable[[], Any]) -> Any:
        """Return the result of `compute` as JSON gives it back, running it only for new inputs."""
        path = self.path(name, inputs, ".json")
        if not path.exists():
            print(f"Working on {name}.", file=sys.stderr, flush=True)
            write_whole(path, json.dumps(compute()).encode())
        return json.loads(path.read_bytes())

    def tune(
        self, model: Path, method: str, module: dict[str, int], labels: Sequence[Path] = ()
    ) -> Path:
        """Return a folder in which `tune` has trained a method on `model`, labelling by argmax.

        `module` has the settings that differ from those of `tune`, such as the number of updates.
        """
        text = self.tuning_text()
        inputs = [fingerprint(model), text.name, module, [path.name for path in labels]]
        folder = self.path(method, inputs)
        if not folder.exists():
            config = folder.with_suffix(".toml")
            settings = {
                "labels": {"decoder": "argmax", "threshold": 0.0},
                "module": module | {"epochs": 0},  # Only the updates limit the training.
            }
            config.write_text(tomli_w.dumps(settings))
            arguments = {"model": model, "method": method, "labels": labels, "config": config}
            shiftalign.tune(text, output=folder, langs=self.langs, **arguments, **self.hardware)
        return folder


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write a file of lines, so that it appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, "".join(f"{line}\n" for line in lines).encode())


def write_pairs(path: Path, pairs: Iterable[TextPair]) -> None:
    """Write a file with a `source ||| target` line for each pair."""
    write_lines(path, map(" ||| ".join, pairs))
