"""ONNX's protocol buffer messages."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

from shiftalign.runtime.ops import Array


def _messages() -> Any:
    """The `onnx` package's generated classes alone. Importing all of it takes over a second."""
    package = find_spec("onnx")
    spec = package and PathFinder.find_spec("onnx_ml_pb2", package.submodule_search_locations)
    if not spec or not spec.loader:
        raise ModuleNotFoundError("No module named 'onnx.onnx_ml_pb2'")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_onnx = _messages()


def _type_of(array: Array) -> int:
    return _onnx.TensorProto.DataType.Value(array.dtype.name.upper().replace("FLOAT32", "FLOAT"))


def tensor(name: str, array: Array, *, external: bool = False) -> Any:
    """An external tensor holds no data: the runtime is handed that separately."""
    content: dict[str, Any] = (
        {"data_location": "EXTERNAL", "external_data": [{"key": "location", "value": "memory"}]}
        if external
        else {"raw_data": array.tobytes()}
    )
    return _onnx.TensorProto(name=name, dims=array.shape, data_type=_type_of(array), **content)


def node(
    kind: str,
    inputs: Sequence[str],
    outputs: Sequence[str],
    domain: str,
    attributes: Mapping[str, Any],
) -> Any:
    fields = []
    for name, value in attributes.items():
        type_name, field = {int: ("INT", "i"), float: ("FLOAT", "f")}.get(
            type(value), ("INTS", "ints")
        )
        fields.append({"name": name, "type": type_name, field: value})
    return _onnx.NodeProto(
        op_type=kind, name=outputs[0], input=inputs, output=outputs, domain=domain, attribute=fields
    )


def model(
    nodes: Sequence[Any],
    constants: Sequence[Any],
    inputs: Mapping[str, Array],
    outputs: Iterable[str],
    opsets: Mapping[str, int],
) -> bytes:
    declared = [
        {
            "name": name,
            "type": {"tensor_type": {"elem_type": _type_of(x), "shape": {"dim": [{}] * x.ndim}}},
        }
        for name, x in inputs.items()
    ]
    results = [{"name": name} for name in outputs]
    graph = _onnx.GraphProto(
        name="network", node=nodes, initializer=constants, input=declared, output=results
    )
    versions = [{"domain": domain, "version": version} for domain, version in opsets.items()]
    return _onnx.ModelProto(ir_version=9, graph=graph, opset_import=versions).SerializeToString()
