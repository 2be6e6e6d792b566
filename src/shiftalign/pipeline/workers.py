"""Cut rows into shards, and turn each shard into lines of output.

A shard's lines depend on no other shard but the first, so any process can work on any shard.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from itertools import chain, islice
from typing import Any, NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Line
from shiftalign.methods.base import Progress
from shiftalign.methods.windows import WINDOW_PAIRS
from shiftalign.pipeline.pipeline import Pipeline, Session
from shiftalign.runtime.replicas import Replicate
from shiftalign.text.words import Pair, Sentence

_MAX_SHARD_CHARACTERS = 1_000_000  # A judgement, which bounds memory when lines are very long.


class FinishedShard(NamedTuple):
    """The rows of a shard, and one line of output for each."""

    rows: list[Row]
    lines: list[Line]


class ShardTask(ABC):
    """Says what line of output each row gets. It is pickled, to be sent to Ray's workers."""

    raw: bool
    """Whether the rows hold untokenised text."""

    @property
    def n_waiting_shards(self) -> int:
        """Return how many more shards to work on at a time, as some wait for other processes."""
        return 0

    def new_session(self, pipeline: Pipeline) -> Session:
        """Return the session in which the rows of one input are aligned."""
        return pipeline.session()

    def sentence_pairs(self, rows: Iterable[Row]) -> Iterator[tuple[Sentence, Sentence]]:
        """Yield the source and target of each row, in the form in which they are aligned."""
        return ((row.source, row.target) for row in rows)

    @abstractmethod
    def lines(self, session: Session, rows: Sequence[Row]) -> list[Line]:
        """Align the rows with the session, and return one line for each. Threads may share it."""


def shards(rows: Iterable[Row], size: int = WINDOW_PAIRS) -> Iterator[list[Row]]:
    """Yield lists of at most `size` rows, each as soon as it is full.

    Where a shard ends depends only on its own rows, so a resumed run cuts the same shards.
    """
    shard, n_characters = [], 0
    for row in rows:
        shard.append(row)
        for side in row.source, row.target:
            n_characters += len(side) if isinstance(side, str) else sum(map(len, side))
        if len(shard) == size or n_characters >= _MAX_SHARD_CHARACTERS:
            yield shard
            shard, n_characters = [], 0
    if shard:
        yield shard


class ShardWorker:
    """Does a task on the shards of one input, with a pipeline that is loaded in this process."""

    def __init__(self, pipeline: Pipeline, task: ShardTask) -> None:
        self._task = task
        self._session = task.new_session(pipeline)
        shards_at_once = pipeline.linker_factory.shards_at_once + task.n_waiting_shards
        self._shards_at_once = shards_at_once if pipeline.engine.threads > 1 else 1

    @property
    def identity(self) -> list[str]:
        """Return digests of the weights and of what was learned, which decide the output."""
        return self._session.identity

    def learn(
        self,
        rows: Iterable[Row],
        progress: Progress | None = None,
        replicate: Replicate = nullcontext,
    ) -> tuple[list[Pair], Any]:
        """Read the rows as `Session.learn` does, and return the arguments for `start`."""
        pairs = self._task.sentence_pairs(rows)
        return self._session.learn(
            pairs, raw=self._task.raw, progress=progress, replicate=replicate
        )

    def start(self, first_pairs: Sequence[Pair], learned: Any) -> None:
        """Get ready to align, from what `learn` returned in this worker or in another."""
        self._session.start(first_pairs, learned)

    def prepare(self, rows: Iterable[Row], progress: Progress | None = None) -> None:
        """Learn from the rows, or make the method's open choices on them, and get ready."""
        self.start(*self.learn(rows, progress))

    def process(self, rows: Sequence[Row]) -> list[Line]:
        """Return one line of output for each row of a shard."""
        return self._task.lines(self._session, rows)

    def process_all(
        self, shards: Iterable[list[Row]], *, read_ahead: bool = True
    ) -> Iterator[FinishedShard]:
        """Yield each shard with its lines, in order.

        Without `read_ahead`, each shard is yielded before the next one is read.
        """
        shards = iter(shards)
        overlaps = read_ahead and self._shards_at_once > 1
        # The input's start always goes alone, since its languages are judged on that.
        for rows in islice(shards, 1 if overlaps else None):
            if overlaps and len(rows) > 2 * WINDOW_PAIRS:
                self.process(rows[:WINDOW_PAIRS])  # Doing these twice is quicker than waiting.
                shards = chain([rows], shards)
            else:
                yield FinishedShard(rows, self.process(rows))
        if overlaps:
            yield from self._process_in_threads(shards)

    def _process_in_threads(self, shards: Iterator[list[Row]]) -> Iterator[FinishedShard]:
        """Yield each shard with its lines, in order, while threads work on the next few."""
        pending: deque[tuple[list[Row], Future[list[Line]]]] = deque()

        def finish_all_but(n_left: int) -> Iterator[FinishedShard]:
            """Wait for the oldest shards and yield them, until `n_left` are pending."""
            while len(pending) > n_left:
                rows, future = pending.popleft()
                yield FinishedShard(rows, future.result())

        with ThreadPoolExecutor(self._shards_at_once) as pool:
            while True:
                try:
                    rows = next(shards, None)
                except ShiftalignError:  # The lines before a fault in the input are still written.
                    yield from finish_all_but(0)
                    raise
                if rows is None:
                    break
                pending.append((rows, pool.submit(self.process, rows)))
                yield from finish_all_but(self._shards_at_once)
            yield from finish_all_but(0)
