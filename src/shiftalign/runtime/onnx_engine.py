"""Run a network on the CPU with ONNX Runtime.

A network is one ONNX model, unless some of its int8 products are left to our own machine code.
Then the graph is cut at those products into stages, which run one after another.
"""

import random
import timeit
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime

from shiftalign.runtime import onnx_format
from shiftalign.runtime.forking import ForkSafeLock
from shiftalign.runtime.int8.processor import compile_product
from shiftalign.runtime.onnx_graph import OPSETS, Graph, GraphNode, Value
from shiftalign.runtime.ops import Array, Network, Ops, Tensor, Weights

if TYPE_CHECKING:
    from shiftalign.runtime.int8.product import Product

# These are judgements, by which a trial takes a hundredth of a second. Its last tile is not full.
_TRIAL_ROWS, _TRIAL_WIDTH, _TRIAL_RUNS = 95, 768, 6


class OnnxNetwork:
    """A network that ONNX Runtime runs on the CPU.

    Its graph is built at the first call, with only the weights that the network reads. A call uses
    one thread: running a batch on each core is faster than sharing each product among cores, and
    keeps the cores busy during the Python steps in between.
    """

    def __init__(
        self,
        network: Network,
        weights: Weights,
        *,
        arena: bool = True,
        own_product: Callable[[], "Product | None"] | None = None,
    ) -> None:
        """Keep a network and its weights.

        With `arena`, calls reuse the largest call's memory. `own_product` replaces `best_product`.
        """
        self._network, self._arena = network, arena
        self._weights, self._own_product = weights, own_product or best_product
        self._lock = ForkSafeLock()
        self._stages: list[_Stage] | None = None
        self._outputs: dict[str, str] = {}

    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Run the network on named arrays, and return its named outputs."""
        with self._lock:
            if self._stages is None:
                graph = Graph(self._weights, self._own_product)
                outputs = self._network(graph, {name: Value(graph, name) for name in inputs})
                self._outputs = {name: value.name for name, value in outputs.items()}
                self._stages = _cut_into_stages(graph, self._outputs.values(), arena=self._arena)
        values = dict(inputs)
        for stage in self._stages:
            values.update(zip(stage.outputs, stage.run(values), strict=True))
            # Memory that is freed at once is used again while it is still in the cache.
            values = {name: values[name] for name in stage.needed_later}
        return {name: values[value_name] for name, value_name in self._outputs.items()}

    tensors = __call__

    def zeros(self, *shape: int) -> Array:
        """Return a float32 array of zeros with this shape."""
        return np.zeros(shape, np.float32)

    def array(self, x: Array) -> Array:
        """Return an output unchanged, since on the CPU it is already a NumPy array."""
        return x


class _Stage:
    """Some nodes of a graph that run together: ONNX operators, or products of one input."""

    def __init__(
        self,
        graph: Graph,
        nodes: Sequence[GraphNode],
        needed_later: Collection[str],
        *,
        arena: bool,
    ) -> None:
        self._nodes, self.needed_later, self._arena = nodes, needed_later, arena
        read = dict.fromkeys(name for node in nodes for name in node.inputs)
        written = dict.fromkeys(name for node in nodes for name in node.outputs)
        self._constants = {name: graph.constants[name] for name in read if name in graph.constants}
        self._matrices = {name: graph.matrices[name] for name in read if name in graph.matrices}
        not_inputs = written | self._constants | self._matrices
        self.inputs = [name for name in read if name not in not_inputs]
        self.outputs = [name for name in written if name in needed_later]
        self._layers = [node.layer for node in nodes if node.layer]
        self._lock = ForkSafeLock()
        self._session: onnxruntime.InferenceSession | None = None

    def run(self, values: Mapping[str, Array]) -> Sequence[Array]:
        """Compute the stage's outputs from the values so far, which include its inputs."""
        inputs = {name: values[name] for name in self.inputs}
        if self._layers:
            return self._layers[0].product.apply(self._layers, *inputs.values())
        with self._lock:
            if self._session is None:
                self._session = self._load(inputs)
                self._constants, self._matrices = {}, {}  # The session has copied them.
        return self._session.run(self.outputs, inputs)

    def _load(self, inputs: Mapping[str, Array]) -> onnxruntime.InferenceSession:
        """Load the nodes as an ONNX model. The example inputs fix only types and ranks."""
        nodes = [
            onnx_format.node(node.kind, node.inputs, node.outputs, node.domain, node.attributes)
            for node in self._nodes
        ]
        constants = [
            onnx_format.tensor(name, array, external=name in self._matrices)
            for name, array in (self._constants | self._matrices).items()
        ]
        model = onnx_format.model(nodes, constants, inputs, self.outputs, OPSETS)
        options = session_options()
        options.enable_cpu_mem_arena = self._arena
        matrices = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, self._matrices.values()))
        options.add_external_initializers(list(self._matrices), matrices)
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _cut_into_stages(graph: Graph, outputs: Collection[str], *, arena: bool) -> list[_Stage]:
    """Group the nodes that the outputs need into few stages, and return those in order."""
    needed, nodes = set(outputs), []
    for node in reversed(graph.nodes):
        if not needed.isdisjoint(node.outputs):
            needed.update(node.inputs)
            nodes.append(node)
    # A value's depth is how many of our own products must run, one after another, to compute it.
    depths: defaultdict[str, int] = defaultdict(int)
    groups: defaultdict[tuple[int, str], list[GraphNode]] = defaultdict(list)
    for node in reversed(nodes):
        depth = max(depths[name] for name in node.inputs)
        groups[depth, node.inputs[0] if node.layer else ""].append(node)
        depths.update(dict.fromkeys(node.outputs, depth + 1 if node.layer else depth))
    if len(groups) > 1:
        arena = False  # An arena for each stage would crowd the cache.
        _keep_freed_memory()
    needed, stages = set(outputs), []
    for _, group in sorted(groups.items(), reverse=True):
        stages.append(_Stage(graph, group, needed, arena=arena))
        needed = needed.difference(stages[-1].outputs).union(stages[-1].inputs)
    return stages[::-1]


@cache
def best_product() -> "Product | None":
    """Return our own code for int8 layers, or None if ONNX Runtime should compute them here."""
    product = compile_product()
    return product if product and passes_trial(product) else None


def no_product() -> None:
    """Return None, which leaves all int8 layers to ONNX Runtime."""


def passes_trial(product: "Product") -> bool:
    """Return True if a product gives ONNX Runtime's exact results on a sample, and is quicker.

    Since the results are the same, a choice that is misled by a busy machine changes no link.
    """
    data = np.frombuffer(random.Random(0).randbytes(_TRIAL_WIDTH**2), np.int8)
    matrix = data.reshape(_TRIAL_WIDTH, -1)
    x = (matrix[:_TRIAL_ROWS] / np.float32(100)) ** 5  # As in a model, most inputs are small.
    weights = {"layer.weight": matrix >> 1, "layer.scale": x[0], "layer.bias": x[1]}
    ours, theirs = (
        partial(OnnxNetwork(_one_layer, weights, own_product=choice), {"x": x})
        for choice in (lambda: product, no_product)
    )
    if not np.array_equal(ours()["y"], theirs()["y"]):
        return False
    seconds = [[timeit.timeit(run, number=1) for run in (ours, theirs)] for _ in range(_TRIAL_RUNS)]
    our_seconds, their_seconds = np.min(seconds, axis=0)
    return bool(our_seconds < their_seconds)


def _one_layer(ops: Ops, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Define a network of one linear layer, from the input "x" to the output "y"."""
    return {"y": ops.linear(inputs["x"], "layer")}


def _keep_freed_memory() -> None:
    """Stop glibc from handing a batch's memory back to the system, only to ask for it again.

    It keeps up to twice the size of the largest block that was ever freed, if that is under 32 MiB.
    """
    np.empty(31 << 20, np.uint8)


def session_options() -> onnxruntime.SessionOptions:
    """Return ONNX Runtime's settings for a quiet session that runs on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Every batch has a new shape, and a memory plan would be kept for each of them.
    options.enable_mem_pattern = False
    return options
