"""Run a pipeline over all the rows of an input, in this process or on Ray.

`aligned_rows` is for a job that wants each row's `Alignment`. `start_run` is for one that writes a
line for each row, and so can be resumed, or spread over a cluster.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, tee
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.records import Row
from shiftalign.formats.scratch import Scratch, scratch
from shiftalign.links.alignment import Alignment
from shiftalign.methods.windows import WINDOW_PAIRS
from shiftalign.pipeline.bitexts import FileProgress
from shiftalign.pipeline.pipeline import Session
from shiftalign.pipeline.ray_cluster import check_ray_arguments, connected
from shiftalign.pipeline.ray_workers import RayWorkers
from shiftalign.pipeline.spec import AlignerSpec, PipelineSource
from shiftalign.pipeline.workers import FinishedShard, ShardTask, ShardWorker, shards
from shiftalign.runtime.garbage import collecting_rarely

# The counts method aligns one window in about the time that a checkpoint takes to write.
_LARGE_SHARD_ROWS = 8 * WINDOW_PAIRS


def aligned_rows(
    aligner: PipelineSource, rows: Iterator[Row], *, raw: bool, line_buffered: bool = False
) -> Iterator[tuple[Row, Alignment]]:
    """Yield each row with its alignment. The model is loaded when the first is asked for.

    A row that could not be read passes its error on to its alignment. With `line_buffered`, each
    row is yielded before the next is read. See `rows_after_learning` for what a row still holds.
    """
    session = aligner.pipeline.session()
    with rows_after_learning(session, rows, raw=raw) as all_rows:
        rows_to_align, rows_to_yield = tee(all_rows)
        pairs = ((row.source, row.target) for row in rows_to_align)
        windows = session.align(pairs, raw=raw, window=1 if line_buffered else WINDOW_PAIRS)
        for alignment, row in zip(chain.from_iterable(windows), rows_to_yield, strict=True):
            yield row, replace(alignment, error=row.error) if row.error else alignment


@contextmanager
def rows_after_learning(
    session: Session, rows: Iterator[Row], *, raw: bool, whole_rows: bool = False
) -> Iterator[Iterator[Row]]:
    """Let a session learn from all the rows, if its method does that, and give the rows again.

    Rows that were learned from come back with only their sides, error, id, line and headings,
    unless `whole_rows` is True.
    """
    if not session.pipeline.learns_from_input:
        yield rows
        return
    with scratch() as storage:
        spool = _Spool(storage, whole_rows=whole_rows)
        pairs = ((row.source, row.target) for row in spool.record(rows))
        session.start(*session.learn(pairs, raw=raw))
        yield spool.replay()


@dataclass(frozen=True)
class ShardRun:
    """A task that is ready to be done on an input: the model is loaded, and has learned."""

    rows: Iterator[Row]
    """All the input's rows. A resumed run reads past the finished ones before `finished_shards`."""
    n_rows: int | None
    """The number of rows, if they have all been read for learning."""
    worker: ShardWorker | RayWorkers
    shard_size: int
    read_ahead: bool

    @property
    def identity(self) -> Sequence[str]:
        """Return digests of the weights and of what was learned, for a checkpoint to store."""
        return self.worker.identity

    def finished_shards(self) -> Iterator[FinishedShard]:
        """Do the task on the rows that are left, and yield each shard with its lines, in order."""
        remaining = shards(self.rows, self.shard_size)
        return self.worker.process_all(remaining, read_ahead=self.read_ahead)


def check_ray(spec: AlignerSpec, ray: str | None, workers: int | None) -> None:
    """Raise an error if `ray` or `workers` is wrong, or if the method cannot be spread over Ray."""
    method = spec.settings.method
    if ray and method and not method.links_itself and spec.learns_from_input:
        raise ShiftalignError(
            f"{method.as_argument} learns from the input, and cannot be split over `ray`"
        )
    check_ray_arguments(ray, workers)


@contextmanager
def start_run(
    aligner: PipelineSource,
    task: ShardTask,
    rows: Iterator[Row],
    *,
    ray: str | None = None,
    workers: int | None = None,
    line_buffered: bool = False,
    whole_rows: bool = False,
    progress: FileProgress | None = None,
) -> Iterator[ShardRun]:
    """Load the model, here or on Ray's workers, and let it learn or choose on the input.

    Args:
        aligner: With `ray`, only its `spec` is used, so a lazy one stays unloaded.
        task: What makes each row's line.
        rows: The whole input.
        ray: The address of a Ray cluster, which has passed `check_ray`.
        workers: The number of Ray workers.
        line_buffered: Whether each row is a shard, which is finished before the next is read.
        whole_rows: Whether rows must keep all their fields, even when that means storing them.
        progress: It is told of the stage "Learning", if the method learns from its input.
    """
    spec = aligner.spec
    with ExitStack() as stack:
        worker: ShardWorker | RayWorkers
        if ray:
            n_cores = workers * (spec.threads or 1) if workers else None
            worker = RayWorkers(stack.enter_context(connected(ray, n_cores)), spec, task, workers)
        else:
            worker = ShardWorker(aligner.pipeline, task)
        stack.enter_context(collecting_rarely())
        shard_size = _shard_size(spec, line_buffered)
        if spec.learns_from_input:
            spool = _Spool(stack.enter_context(scratch()), whole_rows=whole_rows)
            if progress:
                progress("Learning", 0, None)
            worker.prepare(spool.record(rows), partial(progress, "Learning") if progress else None)
            rows, n_rows = spool.replay(), len(spool)
        else:
            first_shard = next(shards(rows, shard_size), [])
            worker.prepare(first_shard)
            rows, n_rows = chain(first_shard, rows), None
        yield ShardRun(rows, n_rows, worker, shard_size, read_ahead=not line_buffered)


def _shard_size(spec: AlignerSpec, line_buffered: bool) -> int:
    """Return how many rows are aligned and written between two checkpoints."""
    method = spec.settings.method
    if method and method.links_itself and not spec.models:
        return _LARGE_SHARD_ROWS
    return 1 if line_buffered else WINDOW_PAIRS


def resume_settings(spec: AlignerSpec, bitext: Bitext) -> dict[str, Any]:
    """Return the arguments that a resumed run must share with the run that it continues.

    Checkpoints store these names and values, so their form must not change. The models and the
    device are left out, since the identity covers them, and so are threads, which change no link.
    """
    settings, layer = spec.settings, spec.settings.layer
    return {
        "langs": settings.langs,
        "method": settings.method.name if settings.method else None,
        "layer": ",".join(map(str, layer)) if isinstance(layer, tuple) else layer,
        "heads": settings.heads,
        "decoder": settings.decoder,
        "symmetrize": settings.symmetrize,
        "threshold": settings.threshold,
        "gloss": settings.gloss,
        "no_final_punctuation": not settings.final_punctuation,
        "samples": settings.samples,
        "fast": settings.fast,
        "teach": settings.teach,
        "memory": settings.memory,
        "segmenter": spec.segmenter,
        "float32": spec.float32,
        "raw": bitext.raw,
        "encoding": bitext.encoding,
        "columns": bitext.columns,
    }


class _Spool:
    """Stores rows on disk for a method that reads them twice.

    The input itself cannot be read again, since it may be a pipe, or may change meanwhile.
    """

    def __init__(self, storage: Scratch, *, whole_rows: bool) -> None:
        self._storage, self._whole_rows = storage, whole_rows

    def __len__(self) -> int:
        return len(self._storage)

    def record(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Yield the rows, and store each one as it passes."""
        store = self._storage.add
        for row in rows:
            fields = row.source, row.target, row.error, row.id, row.line, row.headings
            store(row[:] if self._whole_rows else fields)  # A plain tuple is pickled faster.
            yield row

    def replay(self) -> Iterator[Row]:
        """Return the stored rows, in order."""
        if self._whole_rows:
            return map(Row._make, self._storage)
        return (
            Row(source, target, error, row_id, line=line, headings=headings)
            for source, target, error, row_id, line, headings in self._storage
        )
