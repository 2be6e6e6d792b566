"""Share a `Replica`'s work among copies of it on Ray actors."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from shiftalign.errors import logger_for
from shiftalign.pipeline.ray_cluster import Cluster
from shiftalign.reporting import counted
from shiftalign.runtime.replicas import Replica

log = logger_for(__name__)

_PATIENCE_SECONDS = 120


class _Actor:
    """A copy in a process of Ray's."""

    def __init__(self, pickled: bytes) -> None:
        self._replica: Replica = pickle.loads(pickled)

    def work(self, tasks: Sequence[Any]) -> list[Any]:
        return self._replica.work(tasks)

    def absorb(self, tasks: Sequence[Any], pickled_results: bytes) -> None:
        self._replica.absorb(tasks, pickle.loads(pickled_results))


class _Replicas:
    """The share of an actor that dies, or never finds room, is done by the original."""

    def __init__(self, ray: Any, original: Replica, actors: list[Any]) -> None:
        self._ray, self._original, self._actors = ray, original, actors
        self._absorbing: dict[Any, Any] = {}

    def work(self, tasks: Sequence[Any]) -> list[Any]:
        if not self._actors:
            return self._original.work(tasks)
        n = len(self._actors)
        edges = pairwise(len(tasks) * k // n for k in range(n + 1))
        shares = [
            (actor, tasks[start:stop], actor.work.remote(tasks[start:stop]))
            for actor, (start, stop) in zip(self._actors, edges, strict=True)
        ]
        results = []
        for actor, share, pending in shares:
            try:
                # A copy that failed to absorb the last results would give wrong ones.
                awaited = [pending, self._absorbing[actor]] if self._absorbing else [pending]
                results += self._ray.get(awaited, timeout=_PATIENCE_SECONDS)[0]
            except self._ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                log.warning("a Ray worker was lost, and the others go on: %s", cause)
                self._actors.remove(actor)
                self._ray.kill(actor)
                results += self._original.work(share)
        return results

    def absorb(self, tasks: Sequence[Any], results: Sequence[Any]) -> None:
        # As bytes, since arrays that Ray itself passes are read-only and pin its store.
        sent = self._ray.put(pickle.dumps(results))
        self._absorbing = {actor: actor.absorb.remote(tasks, sent) for actor in self._actors}
        self._original.absorb(tasks, results)


@contextmanager
def replicated(
    cluster: Cluster, n_workers: int | None, threads: int, original: Replica
) -> Iterator[Replica]:
    """With its first three arguments, a `Replicate`."""
    ray = cluster.ray
    room = max(int(ray.cluster_resources().get("CPU", 0)) // threads, 1)
    kind, pickled = ray.remote(num_cpus=threads)(_Actor), ray.put(pickle.dumps(original))
    actors = [kind.remote(pickled) for _ in range(min(n_workers or room, room))]
    log.info("Counting on %s.", counted(len(actors), "Ray worker"))
    try:
        yield _Replicas(ray, original, list(actors))
    finally:
        for actor in actors:
            ray.kill(actor)
