"""Label a corpus with a translation model's own links, a shard at a time."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy

from shiftalign.decoding.decoder import Decoder
from shiftalign.engines.ops import Array
from shiftalign.methods.scores import Grid, Method, Scores
from shiftalign.pipeline import plan, score_and
from shiftalign.training.corpus import Corpus, Ragged
from shiftalign.training.run.loop import Run
from shiftalign.training.run.workspace import write_whole

_SHARD_PAIRS = 256
LINK = np.dtype([("source", np.int16), ("target", np.int16)])


class Labels:
    def __init__(self, pairs: Array, links: Ragged, *, by_pieces: bool) -> None:
        """`links` has a row for each of `pairs`. They join words, unless `by_pieces`."""
        self.pairs, self._links, self.by_pieces = pairs, links, by_pieces
        self._rows = np.zeros(pairs.max() + 1, np.int64)
        self._rows[pairs] = np.arange(len(pairs))

    def matrices(self, pairs: Array, size: int) -> Array:
        """[pair, source, target], each side of at least `size` words or pieces."""
        links, counts = self._links.take(self._rows[pairs])
        size = max(size, *(int(links[side].max(initial=0)) + 1 for side in ("source", "target")))
        found = np.zeros((len(pairs), size, size), np.float32)
        owners = np.repeat(np.arange(len(pairs)), counts)
        found[owners, links["source"], links["target"]] = 1
        return found


def label(
    run: Run,
    corpus: Corpus,
    pairs: Array,
    n_needed: int,
    method: Method,
    decoder: Decoder,
    deadline: float,
    *,
    by_pieces: bool,
) -> Labels:
    """As many of `pairs` as there is time for, and at least the first `n_needed`.

    With `by_pieces`, the decoder takes each piece for a word.
    """
    team, workspace = run.team, run.workspace
    folder = workspace.stage("labels", lambda _: None)
    shards = np.split(pairs, range(_SHARD_PAIRS, len(pairs), _SHARD_PAIRS))
    if not team.leaders((folder / "done").exists()):
        began, n_made, n_done = workspace.now(), 0, 0
        while n_done < len(shards):
            if (k := n_done + team.rank) < len(shards) and not _shard(folder, k).exists():
                found = _links(corpus, shards[k], method, decoder, run, by_pieces)
                write_whole(_shard(folder, k), safetensors.numpy.save(found))
                n_made += team.size
            n_done = min(n_done + team.size, len(shards))
            if team.leads and n_made:
                workspace.note_time()
                left = (workspace.now() - began) / n_made * (len(shards) - n_done)
                left = max(0, min(left, deadline - workspace.now()))
                run.monitor.show(f"Labelling: {n_done * _SHARD_PAIRS:,} pairs", None, left)
            if team.leaders(workspace.now() > deadline and n_done * _SHARD_PAIRS >= n_needed):
                break
        if team.leads:
            write_whole(folder / "done", str(n_done).encode())
        team.wait()
    n_done = int((folder / "done").read_bytes())
    stored = [safetensors.numpy.load(_shard(folder, k).read_bytes()) for k in range(n_done)]
    links = np.empty(sum(len(shard["source"]) for shard in stored), LINK)
    for name in ("source", "target"):
        links[name] = np.concatenate([shard[name] for shard in stored])
    starts = np.cumsum(np.concatenate([[0], *(shard["counts"] for shard in stored)]))
    return Labels(pairs[: len(starts) - 1], Ragged(links, starts), by_pieces=by_pieces)


def _shard(folder: Path, number: int) -> Path:
    return folder / f"{number}.safetensors"


def _links(
    corpus: Corpus, pairs: Array, method: Method, decoder: Decoder, run: Run, by_pieces: bool
) -> dict[str, Array]:
    plans = [plan(corpus.pair(k), method.vocabularies, method.capacity) for k in pairs.tolist()]
    found = score_and(
        lambda batch: decoder(_unworded(batch) if by_pieces else batch),
        plans,
        method,
        run.team.engine,
    )
    rows = [
        [
            (i, j) if by_pieces else (span.source[i], span.target[j])
            for span, part in zip(planned.spans, planned.parts, strict=True)
            for i, j in found[part]
        ]
        for planned in plans
    ]
    links = np.array([link for row in rows for link in row], LINK)
    columns = {name: links[name].copy() for name in ("source", "target")}
    return columns | {"counts": np.array([*map(len, rows)])}


def _unworded(batch: Sequence[Scores]) -> list[Scores]:
    """The paper merges its labels with each piece taken for a word."""
    return [
        replace(scores, pieces={k: Grid.of_words(g.values) for k, g in scores.pieces.items()})
        for scores in batch
    ]
