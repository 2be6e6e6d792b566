"""The recipe for the heads of the counts method that ship in the package.

python -m shiftalign.training.counts.shipped GOLD VERSES

A head must serve a corpus of any size, either way round. So its examples come from many corpora,
each counted on its own: parts of the gold sets, and verses that the default model labels.
"""

import random
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import safetensors.numpy

from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.learning import learn
from shiftalign.methods.counts.storage import SHIPPED
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Weights
from shiftalign.text.words import Pair, refusal
from shiftalign.training.config import RunConfig
from shiftalign.training.counts.cipher import ciphered
from shiftalign.training.counts.examples import (
    Example,
    Targets,
    examples_of,
    gold_targets,
    in_larger_corpus,
    model_targets,
)
from shiftalign.training.counts.network import initial_weights
from shiftalign.training.counts.task import CountsHeadTask, fit_counts_head
from shiftalign.training.counts.teach import Teacher
from shiftalign.training.link_head.augmentation import unrelated
from shiftalign.training.loop.run import running
from shiftalign.training.request import RunRequest

# Two languages that the default model knows, and how many verses of theirs are counted. From
# about the 4,400th on, the English verses are out of step with the rest.
VERSES = [
    ("en", "lv", 4000),
    ("en", "ru", 4000),
    ("en", "sw", 4000),
    ("en", "uk", 4000),
    ("en", "gu", 1000),
    ("en", "zu", 1000),
    ("ru", "lv", 8000),
    ("uk", "ru", 8000),
]
N_LABELLED = 600  # Of each.
_KEPT_LABELS = 0.7  # Those of which the model is surest. Doubts would teach a head to be timid.
N_BLOCKS = 3
_N_PASSES_FUSED = 10
_LEARNING_RATES = {"alone": 6e-3, "fused": 4e-3}
_GOLD_SIZES = (120, 300, 1000, 2500)  # Of the corpora that a gold set is cut into.
_MOST_GROWTH = 100  # Half of the examples look as if from a corpus up to this many times larger.
_UNRELATED = 0.03  # Of the labelled pairs.
_CIPHERED_SHARES = (0.0, 0.5, 0.8, 1.0)  # Of a side's distinct words, for the fused head.
_FUSED_PAIRS, _FUSED_VERSES = 330, 60  # Of a set, for each of those shares.


class Corpus(NamedTuple):
    """Pairs to count, the first of which have labels."""

    pairs: list[Pair]
    targets: list[Targets]

    def swapped(self) -> "Corpus":
        targets = [{(j, i): p for (i, j), p in each.items()} for each in self.targets]
        return Corpus([pair.swapped() for pair in self.pairs], list(targets))

    def with_unrelated(self, rng: random.Random) -> "Corpus":
        """Or a head would link whatever stands in the same place."""
        n_pairs = round(_UNRELATED * len(self.targets))
        made = [unrelated(*rng.sample(self.pairs, 2)) for _ in range(n_pairs)]
        pairs, targets = [pair for pair, _ in made], [gold_targets(gold) for _, gold in made]
        return Corpus(pairs + self.pairs, targets + self.targets)

    def examples(self, engine: Engine, teacher: Teacher | None = None) -> list[Example]:
        """With a teacher, its links are there for the head to see."""
        model = learn(NumberedCorpus.of(self.pairs), engine)
        labelled = self.pairs[: len(self.targets)]
        opinions = teacher.links(labelled) if teacher else None
        return examples_of(model, labelled, self.targets, opinions)


def gold_sets(folder: Path) -> Iterator[Corpus]:
    """Every NAME.txt, with its NAME.gold."""
    for path in sorted(folder.glob("*.txt")):
        labelled = read_gold(Bitext(str(path)), LinkFile(str(path.with_suffix(".gold"))))
        usable = [(pair, gold) for pair, gold in labelled if not refusal(pair)]
        yield Corpus([pair for pair, _ in usable], [gold_targets(gold) for _, gold in usable])


def verse_sets(folder: Path, teacher: Teacher, rng: random.Random) -> Iterator[Corpus]:
    """From a LANGUAGE.xz for each, line for line."""
    for source, target, n_verses in VERSES:
        bitext = Bitext(str(folder / f"{source}.xz"), str(folder / f"{target}.xz"), raw=True)
        pairs = [pair for pair in map(bitext.words, list(bitext)[:n_verses]) if not refusal(pair)]
        rng.shuffle(pairs)
        labels = sorted(teacher.links(pairs[:N_LABELLED]), key=lambda label: -label.score)
        pairs[:N_LABELLED] = [Pair(label.source, label.target) for label in labels]
        kept = labels[: round(_KEPT_LABELS * len(labels))]
        yield Corpus(pairs, [_sharpened(model_targets(label)) for label in kept])


def _sharpened(targets: Targets) -> Targets:
    """Nearer to 0 or 1, as gold is. Or a head would tell the two kinds apart by their corpora."""
    return {cell: p**2 / (p**2 + (1 - p) ** 2) for cell, p in targets.items()}


def parts(corpus: Corpus, size: int) -> list[Corpus]:
    """Of about that many pairs. All the corpus's pairs must have labels."""
    n_parts = max(round(len(corpus.pairs) / size), 1)
    step = -(-len(corpus.pairs) // n_parts)
    return [
        Corpus(corpus.pairs[k : k + step], corpus.targets[k : k + step])
        for k in range(0, len(corpus.pairs), step)
    ]


def passes_alone(
    gold: Sequence[Corpus], verses: Sequence[Corpus], engine: Engine, rng: random.Random
) -> list[list[Example]]:
    """Each pass counts the gold sets in parts of another size. More passes would overfit."""

    def both_ways(corpus: Corpus) -> list[Example]:
        corpus = corpus.with_unrelated(rng)
        return corpus.examples(engine) + corpus.swapped().examples(engine)

    of_verses = [example for corpus in verses for example in both_ways(corpus)]
    by_size = []
    for size in _GOLD_SIZES:
        examples = []
        for corpus in gold:
            own = [example for part in parts(corpus, size) for example in both_ways(part)]
            examples += rng.choices(own, k=_n_draws(corpus))
        by_size.append(examples)
    return [of_verses + examples for examples in by_size]


def passes_fused(
    gold: Sequence[Corpus],
    verses: Sequence[Corpus],
    engine: Engine,
    teacher: Teacher,
    rng: random.Random,
) -> list[list[Example]]:
    """One side is put in cipher, so that the encoder knows all, some or none of its words."""
    corpora = []
    for share in _CIPHERED_SHARES:
        for corpus in gold:
            part = rng.choice(parts(corpus, rng.choice(_GOLD_SIZES)))
            corpora.append((share, Corpus(part.pairs, part.targets[:_FUSED_PAIRS])))
        # Uncovered, verses would teach the head to copy the encoder, whose labels they have.
        for corpus in verses if share > 0.5 else ():
            start = rng.randrange(len(corpus.targets) - _FUSED_VERSES + 1)
            targets = corpus.targets[start : start + _FUSED_VERSES]
            corpora.append((share, Corpus(corpus.pairs[start:], targets)))
    examples = []
    for share, corpus in corpora:
        corpus = rng.choice([corpus, corpus.swapped()])
        corpus = corpus._replace(pairs=ciphered(corpus.pairs, share, rng)).with_unrelated(rng)
        examples += rng.choice([corpus, corpus.swapped()]).examples(engine, teacher)
    return [examples] * _N_PASSES_FUSED


def _n_draws(corpus: Corpus) -> int:
    """For one pass. By the root of the size, so that large sets do not set all conventions."""
    return round(70 * len(corpus.pairs) ** 0.5)


def fitted(name: str, start: Weights, passes: Sequence[Sequence[Example]]) -> Weights:
    rng = random.Random(1)
    passes = [
        [
            in_larger_corpus(k, _MOST_GROWTH ** rng.random()) if rng.random() <= 0.5 else k
            for k in examples
        ]
        for examples in passes
    ]
    with tempfile.TemporaryDirectory() as scratch:
        # One thread, so that the weights do not depend on the number of cores.
        request = RunRequest(output=Path(scratch) / name, engine=Engine(threads=1))
        with running(request, RunConfig(), {}, is_short=True) as run:
            task = CountsHeadTask(name, f"Training the head '{name}'", start)
            return fit_counts_head(run, task, passes, _LEARNING_RATES[name])


_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("gold_folder", metavar="GOLD", type=_FOLDER)
@click.argument("verse_folder", metavar="VERSES", type=_FOLDER)
@click.option("-o", "--output", type=Path, default=SHIPPED, help="[in the package]")
def main(gold_folder: Path, verse_folder: Path, output: Path) -> None:
    """Rebuild the heads of the counts method from training gold and the New Testament."""
    gold = list(gold_sets(gold_folder))
    if not gold:
        raise click.ClickException(f"{gold_folder} has no NAME.txt files")
    engine, rng = Engine.choose("cpu", False, None), random.Random(0)
    teacher = Teacher(engine)
    verses = list(verse_sets(verse_folder, teacher, rng))
    output.mkdir(parents=True, exist_ok=True)
    alone = fitted("alone", initial_weights(N_BLOCKS, 0), passes_alone(gold, verses, engine, rng))
    (output / "alone.safetensors").write_bytes(safetensors.numpy.save(dict(alone)))
    fused = fitted("fused", alone, passes_fused(gold, verses, engine, teacher, rng))
    (output / "fused.safetensors").write_bytes(safetensors.numpy.save(dict(fused)))


if __name__ == "__main__":
    main()
