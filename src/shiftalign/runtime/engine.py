"""Choose where and how precisely networks run, and spread batches over cores."""

import ctypes
import os
import platform
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import chain
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from shiftalign.errors import require
from shiftalign.reporting import counted
from shiftalign.runtime.forking import SharedSetting
from shiftalign.runtime.ops import Compiled, Network, Weights
from shiftalign.runtime.turns import CALLER
from shiftalign.text.arguments import optional_text, whole_number

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_DEFAULT_THREADS = 16  # A judgement: more threads mostly wait for the interpreter.
CPU_BATCH_SUBWORDS = 768  # Few enough for a batch's activations to stay in cache.
_GPU_BATCH_SUBWORDS = 4096
_SHORTEST_PADDED_LENGTH = 16  # Attention pads every sentence to a multiple of this.


@dataclass(frozen=True)
class Engine:
    """The device on which networks run, with their precision and their number of threads."""

    device: str = "cpu"
    exact: bool = False
    """Whether to use float32, in place of int8 on a CPU and half precision on a GPU."""
    threads: int = 1

    @classmethod
    def choose(cls, device: str | None, exact: bool, threads: int | None) -> "Engine":
        """Check a user's settings and return their engine. The default device is a working GPU."""
        threads = None if threads is None else whole_number("`threads`", threads)
        if not hasattr(device, "type"):  # As a torch.device has.
            optional_text("`device`", device)
        device = None if device is None else str(device)
        if device is None or device == "auto":
            device = _present_gpu(exact) or "cpu"
        elif device != "cpu":
            require(f"`device={device!r}`", "torch")
            from shiftalign.runtime.trial import check_device

            check_device(device, exact=exact)
        return cls(device, exact, threads or min(_n_cores(), MAX_DEFAULT_THREADS))

    @property
    def on_cpu(self) -> bool:
        """Return True if networks run on the CPU, and so in ONNX Runtime."""
        return self.device == "cpu"

    @property
    def quantized(self) -> bool:
        """Return True if matrices are rounded to int8, which is the default on a CPU."""
        return self.on_cpu and not self.exact

    def compile(
        self,
        network: Network,
        weights: Weights,
        half_type: str = "float32",
        *,
        is_small_step: bool = False,
    ) -> Compiled:
        """Bind a network to its weights, ready to run on this engine's device.

        `half_type` names the torch type in which this network's matrices are safe on a GPU.
        `is_small_step` says that a call has only a few rows, for which our int8 code gains nothing.
        """
        if self.on_cpu:
            from shiftalign.runtime.onnx_engine import OnnxNetwork, best_product, no_product

            return OnnxNetwork(
                network, weights, own_product=no_product if is_small_step else best_product
            )
        from shiftalign.runtime.torch_engine import TorchNetwork

        return TorchNetwork(network, weights, self.device, "float32" if self.exact else half_type)

    def held(self) -> AbstractContextManager[None]:
        """Return the context in which all work on the device must run.

        It keeps other threads off MPS, and keeps CUDA from rounding float32 if `exact` is set.
        """
        if self.on_cpu:
            return nullcontext()
        from shiftalign.runtime.torch_engine import holding

        return holding(self.device, exact=self.exact)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Hold the device as `held` does, and turn a GPU's failure into a `ShiftalignError`."""
        if self.on_cpu:
            yield
            return
        from shiftalign.runtime.torch_engine import device_errors

        with self.held(), device_errors(self.device):
            yield

    def in_batches(
        self,
        function: Callable[[list[Item]], Sequence[Result]],
        sizes: Mapping[Item, int],
        cpu_subwords: int = CPU_BATCH_SUBWORDS,
    ) -> dict[Item, Result]:
        """Apply a function to batches of items of similar length, and return each item's result.

        Args:
            function: Takes a batch, and returns one result for each of its items.
            sizes: The length of each item, in subwords.
            cpu_subwords: The most subwords in a batch on a CPU, padding included.
        """
        budget = cpu_subwords if self.on_cpu else _GPU_BATCH_SUBWORDS
        batches: list[list[Item]] = []
        batch_capacity = 0  # It is set by the first item of a batch, which is the longest.
        for item in sorted(sizes, key=lambda item: -sizes[item]):
            if not batches or len(batches[-1]) >= batch_capacity:
                batches.append([])
                batch_capacity = budget // max(sizes[item], _SHORTEST_PADDED_LENGTH)
            batches[-1].append(item)
        with _ONE_BLAS_THREAD:
            results = self.map(function, batches)
        return dict(zip(chain(*batches), chain(*results), strict=True))

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Apply a function to each item on all the threads, and return the results in order.

        In a server, each item waits for its caller's turn.
        """
        caller = CALLER.get()

        def run(item: Item) -> Result:
            """Apply the function to one item, once the caller has its turn."""
            # The device comes first, since a thread that holds it may be waiting for a core.
            with self.held(), caller.cores.turn(caller) if caller else nullcontext():
                return function(item)

        # MPS admits one thread at a time, and this one may hold it already.
        if len(items) <= 1 or self.threads == 1 or self.device.startswith("mps"):
            return list(map(run, items))
        return _map_in_threads(run, items, min(self.threads, len(items)))

    @property
    def precision(self) -> str:
        """Return the name of the number format, as messages show it."""
        if self.exact:
            return "float32"
        return "int8" if self.on_cpu else "half precision"

    @property
    def arithmetic(self) -> str:
        """Return the kind of device and the precision, which are all that can change a result."""
        return f"{self.device.partition(':')[0]} {self.precision}"

    def __str__(self) -> str:
        return f"{self.device} ({self.precision}, {counted(self.threads, 'thread')})"


# More threads in NumPy's BLAS would only compete with ours.
_ONE_BLAS_THREAD = SharedSetting(partial(ThreadpoolController().limit, limits=1, user_api="blas"))


def _map_in_threads(
    function: Callable[[Item], Result], items: Sequence[Item], n_threads: int
) -> list[Result]:
    """Apply a function to each item on `n_threads` threads, of which the calling one is the first.

    A caller that only waited would have to be woken for each result, which slows short items.
    """
    remaining = enumerate(items)
    results: dict[int, Result] = {}

    def work() -> None:
        """Take items until none is left. After an error or an interrupt, no thread takes more."""
        try:
            for index, item in remaining:
                results[index] = function(item)
        finally:
            deque(remaining, maxlen=0)

    with ThreadPoolExecutor(n_threads - 1) as pool:
        other_threads = [pool.submit(work) for _ in range(n_threads - 1)]
        work()
    for thread in other_threads:
        thread.result()
    return [results[index] for index in range(len(items))]


def _n_cores() -> int:
    """Return the number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _present_gpu(exact: bool) -> str | None:
    """Return the name of a working GPU, or None.

    Importing torch takes seconds, so torch is asked only where a GPU's driver is installed.
    """
    if find_spec("torch") is None:
        return None
    if not (platform.system() == "Darwin" and platform.machine() == "arm64"):
        try:
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        except OSError:
            return None
    from shiftalign.runtime.trial import best_gpu

    return best_gpu(exact=exact)
