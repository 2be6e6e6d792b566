"""Label a corpus with a translation model's own links, a shard at a time."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy

from shiftalign.decoding.decoder import Decoder
from shiftalign.decoding.scores import PieceScores, Scores
from shiftalign.methods.base import Scorer
from shiftalign.pipeline.windows import map_scores
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged
from shiftalign.text.pieces import prepare_pair
from shiftalign.training.config import TuneConfig
from shiftalign.training.data.corpus import Corpus
from shiftalign.training.loop.run import Run
from shiftalign.training.loop.workspace import write_whole

_SHARD_PAIRS = 256
LINK = np.dtype([("source", np.int16), ("target", np.int16)])


class Labels:
    """The links that a method learns from, for some pairs of the corpus."""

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
    run: Run[TuneConfig],
    corpus: Corpus,
    pairs: Array,
    n_needed: int,
    scorer: Scorer,
    decoder: Decoder,
    deadline: float,
    *,
    by_pieces: bool,
) -> Labels:
    """As many of `pairs` as there is time for, and at least the first `n_needed`.

    With `by_pieces`, the decoder takes each piece for a word.
    """
    processes, workspace = run.processes, run.workspace
    folder = workspace.stage("labels", lambda _: None)
    shards = np.split(pairs, range(_SHARD_PAIRS, len(pairs), _SHARD_PAIRS))
    if not processes.broadcast((folder / "done").exists()):
        began, n_made, n_done = workspace.now(), 0, 0
        while n_done < len(shards):
            k = n_done + processes.rank
            if k < len(shards) and not _shard(folder, k).exists():
                found = _links(corpus, shards[k], scorer, decoder, run, by_pieces)
                write_whole(_shard(folder, k), safetensors.numpy.save(found))
                n_made += processes.size
            n_done = min(n_done + processes.size, len(shards))
            if processes.is_main and n_made:
                workspace.note_time()
                left = (workspace.now() - began) / n_made * (len(shards) - n_done)
                left = max(0, min(left, deadline - workspace.now()))
                run.monitor.show(f"Labelling: {n_done * _SHARD_PAIRS:,} pairs", None, left)
            if processes.broadcast(
                workspace.now() > deadline and n_done * _SHARD_PAIRS >= n_needed
            ):
                break
        if processes.is_main:
            write_whole(folder / "done", str(n_done).encode())
        processes.barrier()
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
    corpus: Corpus,
    pairs: Array,
    scorer: Scorer,
    decoder: Decoder,
    run: Run[TuneConfig],
    by_pieces: bool,
) -> dict[str, Array]:
    prepared_pairs = [
        prepare_pair(corpus.pair(k), scorer.vocabularies, scorer.capacity) for k in pairs.tolist()
    ]
    found = map_scores(
        lambda batch: decoder(_unworded(batch) if by_pieces else batch),
        prepared_pairs,
        scorer,
        run.processes.engine,
    )
    rows = [
        [
            (i, j) if by_pieces else (span.source[i], span.target[j])
            for span, part in zip(prepared.spans, prepared.parts, strict=True)
            for i, j in found[part]
        ]
        for prepared in prepared_pairs
    ]
    links = np.array([link for row in rows for link in row], LINK)
    columns = {name: links[name].copy() for name in ("source", "target")}
    return columns | {"counts": np.array([*map(len, rows)])}


def _unworded(batch: Sequence[Scores]) -> list[Scores]:
    """The paper merges its labels with each piece taken for a word."""
    return [
        replace(
            scores, pieces={k: PieceScores.of_words(g.values) for k, g in scores.pieces.items()}
        )
        for scores in batch
    ]
