"""Run a network on the CPU with ONNX Runtime."""

from collections.abc import Mapping

import numpy as np
import onnxruntime

from shiftalign.runtime.forking import ForkSafeLock
from shiftalign.runtime.onnx_graph import Graph, Value
from shiftalign.runtime.ops import Array, Network, Weights


class OnnxNetwork:
    """Built at the first call, with only the weights that the network touches.

    A call uses one thread. Running a batch on each core is faster than sharing each product
    among cores, and keeps the cores busy during the Python steps in between.
    """

    def __init__(self, network: Network, weights: Weights, *, arena: bool = True) -> None:
        """With an `arena`, it keeps the memory of its largest call for the next ones."""
        self._network, self._arena = network, arena
        self._weights = weights
        self._lock = ForkSafeLock()
        self._session: onnxruntime.InferenceSession | None = None
        self._outputs: list[str] = []

    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        with self._lock:
            if self._session is None:
                self._session = self._build(inputs)
        return dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))

    tensors = __call__

    def zeros(self, *shape: int) -> Array:
        return np.zeros(shape, np.float32)

    def array(self, x: Array) -> Array:
        return x

    def _build(self, inputs: Mapping[str, Array]) -> onnxruntime.InferenceSession:
        graph = Graph(self._weights)
        outputs = self._network(graph, {name: Value(graph, name) for name in inputs})
        self._outputs = list(outputs)
        options = session_options()
        options.enable_cpu_mem_arena = self._arena
        matrices = [onnxruntime.OrtValue.ortvalue_from_numpy(m) for m in graph.matrices.values()]
        options.add_external_initializers(list(graph.matrices), matrices)
        return onnxruntime.InferenceSession(
            graph.serialize(inputs, outputs), options, providers=["CPUExecutionProvider"]
        )


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Every batch has a new shape, and a memory plan would be kept for each of them.
    options.enable_mem_pattern = False
    return options
