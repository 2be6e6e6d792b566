"""The graphs that are written by hand, as the onnx package reads them."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from shiftalign.runtime import onnx_format


def test_onnx_reads_back_every_kind_of_field():
    table = np.arange(-150, 150).reshape(2, 150)
    attributes = {"axis": -1, "epsilon": 0.25, "perm": (0, 300, 1)}
    data = onnx_format.model(
        [onnx_format.node("Kind", ["x", "é"], ["y"], "domain", attributes)],
        [
            onnx_format.tensor("é", table),
            onnx_format.tensor("w", np.ones((3, 4), np.int8), external=True),
        ],
        {"x": np.zeros((1, 2, 3), np.float32)},
        ["y"],
        {"": 18, "domain": 1},
    )
    model = onnx.load_from_string(data)
    (node,), (inner, outer), (x,), (y,) = (
        getattr(model.graph, k) for k in ("node", "initializer", "input", "output")
    )
    assert [(k.domain, k.version) for k in model.opset_import] == [("", 18), ("domain", 1)]
    assert (node.op_type, node.domain, node.input, node.output, y.name) == (
        "Kind",
        "domain",
        ["x", "é"],
        ["y"],
        "y",
    )
    assert {k.name: helper.get_attribute_value(k) for k in node.attribute} == attributes | {
        "perm": [0, 300, 1]
    }
    np.testing.assert_array_equal(numpy_helper.to_array(inner), table)
    assert (outer.dims, outer.data_type, outer.data_location) == (
        [3, 4],
        outer.INT8,
        outer.EXTERNAL,
    )
    assert (x.type.tensor_type.elem_type, len(x.type.tensor_type.shape.dim)) == (inner.FLOAT, 3)
