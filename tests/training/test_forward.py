"""The fast forward pass and its kernels, against transformers' and torch's own."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from shiftalign.runtime.torch_engine import one_thread
from shiftalign.training.config import ModelConfig
from shiftalign.training.loop import muon
from shiftalign.training.nmt import int16, linear, marian
from shiftalign.training.nmt.forward import MarianForward
from shiftalign.training.nmt.task import _CrossEntropy

needs_int16 = pytest.mark.skipif(not int16.IS_FAST, reason="needs AVX2")


def relative_error(found, wanted):
    return ((found - wanted).norm() / wanted.norm()).item()


@pytest.mark.parametrize(
    ("function", "fuses_attention", "tolerance"),
    [
        (functional.linear, False, 1e-5),
        pytest.param(functional.linear, True, 1e-4, marks=pytest.mark.slow),
        pytest.param(linear.int16_linear, True, 0.03, marks=[needs_int16, pytest.mark.slow]),
        (linear.bfloat16_linear, False, 0.2),
    ],
)
@pytest.mark.parametrize(("n_read", "n_written"), [(19, 6), (2, 17)])
def test_states_and_gradients_are_those_of_transformers(
    function, fuses_attention, tolerance, n_read, n_written
):
    torch.manual_seed(0)
    layers = {"encoder_layers": 1, "decoder_layers": 2}
    shape = ModelConfig(shared=True, width=64, ffn_width=96, heads=2, max_pieces=32, **layers)
    model, rng = marian.build(shape, 50, 0.0), np.random.default_rng(0)
    read, written = rng.integers(49, size=(3, n_read)), rng.integers(49, size=(3, n_written))
    read[1, -1:], written[0, 3:], written[:, 0] = -1, -1, 49
    wanted = model.base_model(
        input_ids=torch.tensor(read % 50),
        attention_mask=torch.tensor(read >= 0),
        decoder_input_ids=torch.tensor(written % 50),
    ).last_hidden_state[written >= 0]
    found = MarianForward(model, function, fuses_attention=fuses_attention)(read, written).states
    assert relative_error(found, wanted) < tolerance / 10
    # A key's bias has no gradient but rounding error.
    weights = [x for name, x in marian.trainable(model).items() if "k_proj.bias" not in name]
    direction = torch.randn_like(wanted)
    gradients = (torch.autograd.grad(states, weights, direction) for states in (found, wanted))
    assert max(relative_error(a.to_dense(), b) for a, b in zip(*gradients, strict=True)) < tolerance


@needs_int16
@pytest.mark.slow
@pytest.mark.parametrize("n_rows", [1, 2, 7, 33, 1001])
@pytest.mark.parametrize("kind", ["random", "equal", "one large", "tiny"])
def test_int16_is_close_to_float32_and_never_overflows(n_rows, kind):
    torch.manual_seed(n_rows)
    inputs, weight, gradient = torch.randn(n_rows, 96), torch.randn(64, 96), torch.randn(n_rows, 64)
    for matrix in inputs, weight, gradient:
        if kind == "equal":
            matrix.fill_(-3)
        elif kind == "one large":
            matrix[0, 0] = 1e6
        elif kind == "tiny":
            matrix *= 1e-8
            matrix[:, 5] = 0
    arguments = [x.requires_grad_() for x in (inputs, weight, weight[:, 1] * inputs[0, 1])]
    results = []
    for function in linear.int16_linear, functional.linear:
        outputs = function(*arguments)
        results.append([outputs, *torch.autograd.grad(outputs, arguments, gradient)])
    assert all(relative_error(a, b) < 1e-3 for a, b in zip(*results, strict=True))


@needs_int16
@pytest.mark.slow
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_int16_does_not_hide_divergence(value):
    inputs = torch.ones(3, 32)
    inputs[1, 4] = value
    outputs = linear.int16_linear(inputs, torch.ones(32, 32), torch.zeros(32))
    assert outputs.isfinite().all(1).tolist() == [True, False, True]


@needs_int16
@pytest.mark.slow
@pytest.mark.parametrize("shape", [(64, 64), (32, 96)])
def test_int16_orthogonalises_as_float32_does(shape):
    torch.manual_seed(0)
    # As in a gradient, a few directions dwarf the rest.
    scales = torch.logspace(0, -2, shape[0])
    matrices = (torch.randn(3, shape[0], shape[0]) * scales) @ torch.randn(3, *shape)
    matrices[2] = 0
    with one_thread():
        found = int16.orthogonalise(matrices)
    assert 0 < relative_error(found, muon.orthogonalise(matrices)) < 0.05
    assert not found[2].any()


def test_the_cross_entropy_in_place_is_torchs():
    logits, targets = (torch.randn(5, 9) * 60).requires_grad_(), torch.tensor([3, 0, 3, 8, 1])
    results = [
        (loss, *torch.autograd.grad(3 * loss, logits))
        for loss in (
            _CrossEntropy.apply(logits.clone(), targets),
            functional.cross_entropy(logits, targets, reduction="sum"),
        )
    ]
    torch.testing.assert_close(*results)


@pytest.mark.parametrize(("seconds", "is_chosen"), [(0.5, True), (0.9, False)])
def test_bfloat16_is_chosen_only_where_it_is_clearly_faster(seconds, is_chosen, monkeypatch):
    monkeypatch.setattr(int16, "HAS_BFLOAT16", True)
    monkeypatch.setattr(linear, "_seconds", lambda f: seconds if f is linear.bfloat16_linear else 1)
    assert (linear.fastest_linear.__wrapped__() is linear.bfloat16_linear) == is_chosen
