"""Our own int8 code gives ONNX Runtime's results, bit for bit."""

import platform
import sys
from functools import cache

import numpy as np
import pytest
from llvmlite import binding, ir

from shiftalign import Aligner
from shiftalign.runtime import onnx_engine
from shiftalign.runtime.int8.avx2 import Avx2Product
from shiftalign.runtime.int8.builder import INT8, INT32
from shiftalign.runtime.int8.processor import compile_product
from shiftalign.runtime.int8.vnni import VnniProduct
from shiftalign.runtime.onnx_engine import OnnxNetwork, no_product, passes_trial

pytestmark = pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64"), reason="the code is for x86"
)


class EmulatedVnni(VnniProduct):
    """The VNNI code, with its one special instruction spelled out so that AVX2 can run it."""

    features = ("avx2",)

    def _add_products(self, code, sums, unsigned, signed):
        as_bytes, wide = ir.VectorType(INT8, 64), ir.VectorType(INT32, 64)
        products = code.mul(
            code.zext(code.bitcast(unsigned, as_bytes), wide),
            code.sext(code.bitcast(signed, as_bytes), wide),
        )
        for byte in range(4):
            picks = sums.type(list(range(byte, 64, 4)))
            sums = code.add(sums, code.shuffle_vector(products, products, picks))
        return sums


@cache
def compiled(kind):
    if not all(map(binding.get_host_cpu_features().get, kind.features)):
        pytest.skip(f"this processor lacks one of {kind.features}")
    return kind()


@pytest.fixture(params=[Avx2Product, VnniProduct, EmulatedVnni])
def product(request):
    return compiled(request.param)


def layer(rng, n_outputs, n_inputs, name="layer"):
    return {
        f"{name}.weight": rng.integers(-64, 65, (n_outputs, n_inputs), np.int8),
        f"{name}.scale": rng.random(n_outputs, np.float32) / 100,
        f"{name}.bias": rng.standard_normal(n_outputs, np.float32),
    }


def assert_same_bits(product, weights, x, network=onnx_engine._one_layer, *, is_ours=True):
    ours = OnnxNetwork(network, weights, own_product=lambda: product)
    results, expected = (
        ours({"x": x}),
        OnnxNetwork(network, weights, own_product=no_product)({"x": x}),
    )
    assert any(stage._layers for stage in ours._stages) == is_ours
    assert results.keys() == expected.keys()
    for name, y in results.items():
        np.testing.assert_array_equal(y, expected[name], strict=True)


@pytest.mark.parametrize("seed", range(24))
def test_any_shape(product, seed):
    rng = np.random.default_rng(seed)
    n_outputs, n_inputs = 16 * rng.integers(1, [40, 8] if seed % 2 else [12, 200])
    weights = layer(rng, n_outputs, n_inputs)
    if seed % 3 == 0:
        del weights["layer.bias"]
    x = rng.standard_normal((seed + 1, n_inputs), np.float32) ** int(rng.choice([1, 3, 7]))
    assert_same_bits(product, weights, x)


def test_the_largest_sums_do_not_overflow(product):
    rng = np.random.default_rng(0)
    weights = layer(rng, 32, 1024)
    weights["layer.weight"][:] = np.tile(np.int8([[64], [-64]]), (16, 1))
    for level in (*range(-127, 128, 9), 1, 2, 4, 8, 16, 32, 64, 127):
        x = np.full((1, 1024), level, np.float32)
        x[:, -1] = 127
        assert_same_bits(product, weights, x)


def test_halves_zeros_and_extreme_magnitudes_are_rounded_alike(product):
    halves = np.float32([*(np.arange(254) - 126.5), -127, 127])
    x = np.stack([halves * np.float32(factor) for factor in (1, 0, 1e-30, 1e-19, 1e30)])
    assert_same_bits(product, layer(np.random.default_rng(0), 16, 256), x)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_shows_in_its_row_alone(product, value):
    x = np.ones((3, 32), np.float32)
    x[1, 5] = value
    packed = product.pack(*layer(np.random.default_rng(0), 16, 32).values())
    assert np.isfinite(product.apply([packed], x)[0]).any(1).tolist() == [True, False, True]


def test_no_rows_and_a_wrong_width(product):
    packed = product.pack(*layer(np.random.default_rng(0), 16, 32).values())
    assert product.apply([packed], np.ones((0, 32), np.float32))[0].shape == (0, 16)
    with pytest.raises(ValueError, match="does not take 48 inputs"):
        product.apply([packed], np.ones((2, 48), np.float32))


def test_layers_that_do_not_suit_are_left_to_onnx_runtime(product):
    rng = np.random.default_rng(0)
    for n_outputs, n_inputs in (20, 32), (16, 20):
        x = rng.random((3, n_inputs), np.float32)
        assert_same_bits(product, layer(rng, n_outputs, n_inputs), x, is_ours=False)


@pytest.mark.parametrize("weight", [65, -65, 127, -128])
def test_avx2_refuses_weights_that_could_overflow(weight):
    assert compiled(Avx2Product).pack(np.full((16, 16), weight, np.int8), np.ones(16), None) is None


def test_a_graph_that_is_cut_into_stages(product):
    def network(ops, inputs):
        x = inputs["x"]
        first, second = ops.linear(x, "a"), ops.linear(x, "b")
        ops.linear(first, "b")  # Nothing reads this.
        third = ops.linear(ops.activate(first * second, "gelu"), "a") + x
        fourth = ops.linear(ops.linear(ops.activate(third, "relu"), "b"), "a")
        return {"x": x, "first": first, "again": first, "y": ops.top_k(fourth + second, 2)[0]}

    rng = np.random.default_rng(0)
    weights = layer(rng, 32, 32, "a") | layer(rng, 32, 32, "b")
    assert_same_bits(product, weights, rng.standard_normal((7, 32), np.float32), network)


def test_the_vnni_code_compiles_on_any_x86():
    assert VnniProduct()._functions.keys() == {"quantize", "multiply"}


def test_a_product_that_is_wrong_fails_its_trial(monkeypatch):
    product = compiled(Avx2Product)
    apply = product.apply
    monkeypatch.setattr(product, "apply", lambda *given: [np.nextafter(apply(*given)[0], 0)])
    assert not passes_trial(product)


def test_without_llvm_there_is_no_product(monkeypatch):
    monkeypatch.setitem(sys.modules, "llvmlite", None)
    assert compile_product() is None


@pytest.mark.slow
def test_the_fast_model_gives_the_same_probabilities_either_way(monkeypatch):
    pairs = [("The black cat sleeps .", "Le chat noir dort ."), ("Thank you", "Merci beaucoup")]
    results = []
    for choice in no_product, lambda: compiled(Avx2Product):
        monkeypatch.setattr(onnx_engine, "best_product", choice)
        alignments = Aligner(fast=True, device="cpu", threads=1).align_batch(pairs)
        results.append([alignment.links for alignment in alignments])
    assert results[0] == results[1] and all(results[0])
