"""`pair`: its accuracy, how it scales, and the fit of its weights."""

import json
import lzma
import random
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import click
from measure import SHIFTALIGN, data_argument, print_header, print_row, run

Numbers = tuple[tuple[int, ...], ...]
"""A bead's source lines and target lines."""

LANGS = {"textberg": ("de", "fr"), "mac": ("zh", "en")}
IMPOSSIBLE = -300.0


def documents(data: Path, split: str, name: str) -> Iterator[tuple[list[Path], list[Numbers]]]:
    for gold in sorted(data.glob(f"documents/{split}/{name}*.gold")):
        yield [gold.with_suffix(f".{code}") for code in LANGS[name]], beads_of(gold.read_text())


def beads_of(text: str) -> list[Numbers]:
    return [tuple(tuple(json.loads(k)) for k in line.split(":")) for line in text.splitlines()]


@click.group()
def main() -> None:
    pass


@main.command()
@data_argument
@click.argument("split", type=click.Choice(["dev", "test"]))
def accuracy(data: Path, split: str) -> None:
    """Strict F1, and how often beads of each confidence are right."""
    print_header(["", "precision", "recall", "F1", "right of those under 0.7", "of the rest"])
    for name in LANGS:
        judged, n_found, n_gold = [], 0, 0
        for paths, gold in documents(data, split, name):
            command = [*SHIFTALIGN, "pair", *paths, "--lines", "--format", "jsonl"]
            lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
            for record in map(json.loads, lines):
                bead = tuple(record["source_numbers"]), tuple(record["target_numbers"])
                judged.append((bead in gold, record["confidence"]))
                n_found += all(bead) and bead in gold
            n_gold += sum(map(all, gold))
        if judged:
            precision, recall = share([right for right, _ in judged]), 100 * n_found / n_gold
            doubtful = share([right for right, confidence in judged if confidence < 0.7])
            sure = share([right for right, confidence in judged if confidence >= 0.7])
            f1 = 2 * precision * recall / (precision + recall)
            print_row([name, precision, recall, f"{f1:.2f}", doubtful, sure])


def share(flags: Sequence[bool]) -> float:
    return 100 * sum(flags) / len(flags)


@main.command()
@data_argument
def scale(data: Path) -> None:
    """Hansards as two documents, beside `align` on the same lines."""
    print_header(["Sentences", "Command", "seconds", "peak GB"])
    with tempfile.TemporaryDirectory() as scratch:
        sides = [Path(scratch, code) for code in ("en", "fr")]
        for n_lines, command in (2500, "pair"), (10_000, "pair"), (10_000, "align"):
            for side in sides:
                with lzma.open(data / f"bitext/hansards.{side.name}.xz") as lines:
                    side.write_bytes(b"".join(islice(lines, n_lines)))
            flags = ["--lines"] if command == "pair" else []
            cost = run(*SHIFTALIGN, command, *sides, *flags, "-o", Path(scratch, "out"))
            print_row([f"{n_lines:,}", f"`{command}`", cost.seconds, f"{cost.peak_gb:.2f}"])


def with_omissions(
    sides: Sequence[Sequence[str]], gold: Sequence[Numbers], seed: int
) -> tuple[list[list[str]], list[Numbers]]:
    """One side of every fifteenth bead or so is taken out, since the gold has few such gaps."""
    rng, dropped, beads = random.Random(seed), [set(), set()], []
    for bead in gold:
        if all(bead) and rng.random() < 1 / 15:
            side = rng.randrange(2)
            dropped[side].update(bead[side])
            beads += [((), (k,)) if side == 0 else ((k,), ()) for k in bead[1 - side]]
        else:
            beads.append(bead)
    kept = [
        [k for k in range(len(own)) if k not in dropped[side]] for side, own in enumerate(sides)
    ]
    beads = [tuple(tuple(map(kept[side].index, bead[side])) for side in (0, 1)) for bead in beads]
    return [[sides[side][k] for k in kept[side]] for side in (0, 1)], beads


class Example:
    """Two documents' features, and the scores that rule out every path but the gold's."""

    def __init__(self, sides: Sequence[Sequence[str]], gold: Sequence[Numbers], encoder) -> None:
        import numpy as np

        from shiftalign.jobs.pair import scores
        from shiftalign.jobs.pair.pairer import encoded
        from shiftalign.jobs.pair.search import SHAPES, in_beads
        from shiftalign.text.passages import Segment

        segments = [[Segment(line.strip()) for line in side] for side in sides]
        with encoded(*segments, encoder, None) as both:
            anchors, self.band = scores.search_band(*both)
            shape = self.band.starts[-1], len(SHAPES), len(scores.WEIGHTS)
            self.features = np.zeros(shape, np.float32)
            for name, values in scores.features(*both, anchors, self.band):
                self.features[:, :, list(scores.WEIGHTS).index(name)] += values
        self.outside = np.where(np.isfinite(self.features).all(2), 0, -np.inf).astype(np.float32)
        self.features = np.nan_to_num(self.features, neginf=0)
        self.gaps = [np.zeros(len(side)) for side in sides]
        is_settled, ends, shapes = (
            [np.zeros(len(side)) for side in sides],
            [-1, -1],
            SHAPES.tolist(),
        )
        steps = []
        for bead in gold:  # Those out of order or with a hole cannot be made, and bind nothing.
            runs = [
                tuple(range(max(k[0], end + 1), k[-1] + 1)) if k else k
                for k, end in zip(bead, ends, strict=True)
            ]
            size = [len(k) for k in bead]
            if tuple(runs) != bead or (all(bead) and size not in shapes):
                continue
            ends = [k[-1] if k else end for k, end in zip(bead, ends, strict=True)]
            for own, settled, gaps in zip(bead, is_settled, self.gaps, strict=True):
                settled[list(own)], gaps[list(own)] = 1, IMPOSSIBLE * all(bead)
            if all(bead):
                steps.append((self.band.number(*(np.array(ends) + 1)), shapes.index(size)))
        self.beads = IMPOSSIBLE * (sum(in_beads(self.band, *is_settled)) > 0)
        for step in steps:
            self.beads[step] = 0

    def loss(self, weights):
        """The gold's negative log likelihood, and its gradient. The last weight is a gap's."""
        import numpy as np

        from shiftalign.jobs.pair.scores import OPENING
        from shiftalign.jobs.pair.search import Lattice, posteriors, total_score

        beads, loss, gradient = self.features @ weights[:-1] + self.outside, 0, 0
        for sign in 1, -1:
            gaps = [weights[-1] + own * (sign < 0) for own in self.gaps]
            lattice = Lattice(self.band, beads + self.beads * (sign < 0), *gaps, OPENING)
            found = posteriors(lattice)
            n_gaps = found.source_gaps.sum() + found.target_gaps.sum()
            loss += sign * total_score(lattice)
            gradient += sign * np.append(np.tensordot(found.beads, self.features), n_gaps)
        return loss, gradient


@main.command()
@data_argument
def fit(data: Path) -> None:
    """The weights of jobs/pair/scores.py, by maximum likelihood on the development documents."""
    import numpy as np
    import torch

    from shiftalign import Aligner
    from shiftalign.jobs.pair import scores
    from shiftalign.jobs.pair.pairer import encoder_of

    encoder, examples = encoder_of(Aligner()), {}
    for name in LANGS:
        for paths, gold in documents(data, "dev", name):
            sides = [path.read_text("utf-8").split("\n")[:-1] for path in paths]
            weight = 2 if name == "textberg" else 1  # One document, against six.
            examples[Example(sides, gold, encoder)] = weight
            examples[Example(*with_omissions(sides, gold, len(examples)), encoder)] = 0.15 * weight
    first = next(iter(examples))
    scales = np.append(first.features[first.beads == 0].std(0) + 0.3, 1)
    scaled = torch.tensor(np.array([*scores.WEIGHTS.values(), scores.GAP]) * scales)

    def closure() -> float:
        total, scaled.grad = float(scaled @ scaled) / 4, scaled / 2
        for example, weight in examples.items():
            loss, gradient = example.loss((scaled.numpy() / scales).astype(np.float32))
            total += weight * loss
            scaled.grad += weight * torch.tensor(gradient / scales)
        return total

    torch.optim.LBFGS([scaled], max_iter=30, line_search_fn="strong_wolfe").step(closure)
    for name, weight in zip([*scores.WEIGHTS, "GAP"], scaled.numpy() / scales, strict=True):
        print(f'"{name}": {weight:.3f},')


if __name__ == "__main__":
    main()
