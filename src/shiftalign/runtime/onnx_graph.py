"""Write a network as an ONNX graph, with per-token int8 products where its weights are int8."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from shiftalign.runtime.ops import Array, Weights

if TYPE_CHECKING:
    from shiftalign.runtime.int8.product import PackedLayer, Product

_CONTRIB = "com.microsoft"  # The domain of ONNX Runtime's own operators.
OPSETS = {"": 18, _CONTRIB: 1}


class GraphNode(NamedTuple):
    """One operator of a graph, with the names of its inputs and outputs."""

    kind: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    domain: str
    attributes: Mapping[str, Any]
    layer: "PackedLayer | None" = None
    """The linear layer, if our own machine code computes this node in place of ONNX Runtime."""


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor that an ONNX graph will compute.

    Each method adds a node to the graph, and means what the torch method of that name means.
    """

    graph: "Graph"
    name: str
    non_negative: bool = False

    def __add__(self, other: "Value | float") -> "Value":
        return self.graph.node("Add", self, other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self.graph.node("Sub", self, other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self.graph.node("Mul", self, other)

    def __matmul__(self, other: "Value") -> "Value":
        return self.graph.node("MatMul", self, other)

    def __getitem__(self, rows: "Value") -> "Value":
        return self.graph.node("Gather", self, rows)

    def reshape(self, *shape: int) -> "Value":
        """Return this tensor in another shape, in which 0 keeps an axis's size."""
        return self.graph.node("Reshape", self, np.array(shape))

    def reshape_as(self, other: "Value") -> "Value":
        """Return this tensor in the shape of another."""
        return self.graph.node("Reshape", self, self.graph.node("Shape", other))

    def unflatten(self, axis: int, sizes: tuple[int, ...]) -> "Value":
        """Split one axis into axes of these sizes. `axis` must count from the front."""
        return self._reshape_axes(axis, axis, sizes)

    def flatten(self, axis: int, last_axis: int | None = None) -> "Value":
        """Merge the axes from `axis` to `last_axis`, or to the end, into one."""
        if last_axis is None:
            return self.reshape(*[0] * axis, -1)
        return self._reshape_axes(axis, last_axis, (-1,))

    def _reshape_axes(self, first: int, last: int, sizes: tuple[int, ...]) -> "Value":
        """Replace the axes from `first` to `last` by axes of these sizes."""
        later_sizes = self.graph.node("Shape", self, start=last + 1)
        shape = self.graph.node("Concat", np.array([*[0] * first, *sizes]), later_sizes, axis=0)
        return self.graph.node("Reshape", self, shape)

    def unsqueeze(self, axis: int) -> "Value":
        """Insert an axis of size 1 at this position."""
        return self.graph.node("Unsqueeze", self, np.array([axis]))

    def permute(self, *axes: int) -> "Value":
        """Return this tensor with its axes in the given order."""
        return self.graph.node("Transpose", self, perm=axes)

    def softmax(self, axis: int) -> "Value":
        """Return the softmax along one axis."""
        return self.graph.node("Softmax", self, axis=axis)

    def log_softmax(self, axis: int) -> "Value":
        """Return the logarithm of the softmax along one axis."""
        return self.graph.node("LogSoftmax", self, axis=axis)

    def tensor_split(self, cuts: tuple[int], axis: int) -> tuple["Value", ...]:
        """Cut this tensor in two at one index of an axis."""
        return tuple(
            self.graph.node(
                "Slice", self, *(np.array([argument]) for argument in (start, end, axis))
            )
            for start, end in ((0, cuts[0]), (cuts[0], sys.maxsize))
        )

    def amax(self, axis: int, keepdim: bool) -> "Value":
        """Return the maximum along one axis."""
        return self.graph.node("ReduceMax", self, np.array([axis]), keepdims=int(keepdim))


class Graph:
    """An implementation of `Ops` that records ONNX nodes in place of computing.

    Args:
        weights: The network's weights.
        own_product: Returns our own code for int8 layers, or None to leave them to ONNX Runtime.
    """

    def __init__(self, weights: Weights, own_product: Callable[[], "Product | None"]) -> None:
        self._weights, self._own_product = weights, own_product
        self._quantized: dict[Value, tuple[Value, Value]] = {}
        self.nodes: list[GraphNode] = []
        self.constants: dict[str, Array] = {}
        self.matrices: dict[str, Array] = {}
        """The runtime is handed these matrices directly, since a graph may not pass 2 GB."""

    def node(
        self,
        kind: str,
        *inputs: Any,
        domain: str = "",
        layer: "PackedLayer | None" = None,
        **attributes: Any,
    ) -> Value:
        """Add an operator to the graph, and return its output.

        An input that is no `Value` becomes a constant.
        """
        names = [x.name if isinstance(x, Value) else self._constant(x) for x in inputs]
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(GraphNode(kind, names, [output], domain, attributes, layer))
        return Value(self, output, non_negative=kind == "Relu")

    def has(self, name: str) -> bool:
        """Return True if there are weights for the layer of this name."""
        return f"{name}.weight" in self._weights

    def linear(self, x: Value, name: str) -> Value:
        """Apply the named linear layer, as an int8 product if its matrix is stored as int8."""
        weight, bias = self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")
        scale = self._weights.get(f"{name}.scale")
        if scale is None:
            y = x @ self._matrix(name, weight)
        else:
            product = None if x.non_negative else self._own_product()
            if product and (layer := product.pack(weight, scale, bias)):
                return self.node("Linear", x, layer=layer)
            levels, step = self._quantize(x)
            factors = levels, self._matrix(name, weight), step, scale
            zero = np.uint8(0 if x.non_negative else 128)
            y = self.node("MatMulIntegerToFloat", *factors, zero, domain=_CONTRIB)
        return y if bias is None else self.node("Add", y, bias)

    def conv(self, x: Value, name: str) -> Value:
        """Apply the named 3x3 convolution to [batch, rows, columns, channels]."""
        y = self.node("Conv", x.permute(0, 3, 1, 2), *self._affine(name), pads=[1] * 4)
        return y.permute(0, 2, 3, 1)

    def layer_norm(self, x: Value, name: str, eps: float) -> Value:
        """Apply the named layer normalisation to the last axis."""
        return self.node("LayerNormalization", x, *self._affine(name), epsilon=eps)

    def rms_norm(self, x: Value, name: str, eps: float) -> Value:
        """Apply the named RMS normalisation to the last axis."""
        gain = self._weights[f"{name}.weight"]
        return self.node("SimplifiedLayerNormalization", x, gain, epsilon=eps, axis=-1)

    def activate(self, x: Value, kind: str) -> Value:
        """Apply the activation function "relu", "gelu", "gelu_tanh" or "silu"."""
        if kind == "relu":
            return self.node("Relu", x)
        if kind == "silu":
            return x * self.node("Sigmoid", x)
        return self.node({"gelu": "Gelu", "gelu_tanh": "FastGelu"}[kind], x, domain=_CONTRIB)

    def rows(self, x: Value, numbers: Value) -> Value:
        """Return the rows of `x` that have these indices."""
        return x[numbers]

    def concat(self, xs: Sequence[Value], axis: int) -> Value:
        """Join tensors along one axis."""
        return self.node("Concat", *xs, axis=axis)

    def top_k(self, x: Value, k: int) -> tuple[Value, Value]:
        """Return the k largest values along the last axis, and their indices."""
        values, places = (f"TopK_{len(self.nodes)}_{part}" for part in ("values", "places"))
        inputs = [x.name, self._constant(np.array([k]))]
        self.nodes.append(GraphNode("TopK", inputs, [values, places], "", {}))
        return Value(self, values), Value(self, places)

    def dropout(self, x: Value) -> Value:
        """Return `x` unchanged, since ONNX graphs are never trained."""
        return x

    def _quantize(self, x: Value) -> tuple[Value, Value]:
        """Quantise each row of [tokens, width] to bytes, and return those and each row's scale.

        Runtimes offer one scale for the whole tensor, which a few outlying tokens would set, and
        that ruins the links. It would also let a pair's batch change the pair's links.
        """
        if x not in self._quantized:
            last = np.array([1])
            top = self.node("ReduceMax", x, last, keepdims=0)
            if x.non_negative:
                step, zero = self.node("Max", top, 1e-20) * (1 / 255), np.uint8(0)
            else:
                bottom = self.node("Neg", self.node("ReduceMin", x, last, keepdims=0))
                step, zero = self.node("Max", top, bottom, 1e-20) * (1 / 127), np.uint8(128)
            zeros = self.node("Expand", zero, self.node("Shape", step))
            levels = self.node("QuantizeLinear", x, step, zeros, axis=0)
            self._quantized[x] = levels, step.unsqueeze(1)
        return self._quantized[x]

    def _affine(self, name: str) -> tuple[Array, Array]:
        """Return the weight and the bias of the named layer."""
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _constant(self, value: Array | np.generic | float) -> str:
        """Store a value in the graph as a constant, and return the constant's name."""
        name = f"constant_{len(self.constants)}"
        self.constants[name] = np.asarray(value, np.float32 if isinstance(value, float) else None)
        return name

    def _matrix(self, layer: str, weight: Array) -> Value:
        """Return a layer's weight, transposed, as a constant that lies outside the graph."""
        name = f"{layer}.weight"
        if name not in self.matrices:
            self.matrices[name] = np.ascontiguousarray(weight.T)
        return Value(self, name)


def quantize_matrix(weight: Array) -> tuple[Array, Array]:
    """Round an [outputs, inputs] matrix to int8, and return it with a scale for each output.

    Only 7 bits are used: AVX2 sums pairs of byte products in 16 bits, which 8 would overflow.
    """
    scale = np.maximum(np.abs(weight).max(axis=1), 1e-20) / 64
    return np.rint(weight / scale[:, None]).astype(np.int8), scale.astype(np.float32)
