"""Every shipped weight names its features, and was fitted to the model that ships."""

import json
import shutil

import pytest
from safetensors.numpy import load_file

from recipes.counts import FEATURES
from recipes.provenance import stale_networks
from shiftalign.decoding.head_inputs import channel_names
from shiftalign.folders import head_folder
from shiftalign.weights import WEIGHTS_FOLDER
from shiftalign.weights.regression import stale_regressions

REMEDY = "Fit these again with 'python -m recipes DATA --step STEP'; see recipes/README.md."


def test_every_shipped_network_was_fitted_to_the_shipped_model():
    assert stale_networks(WEIGHTS_FOLDER) == [], REMEDY


def test_every_shipped_regression_was_fitted_to_the_shipped_model():
    assert stale_regressions() == [], REMEDY


def test_a_changed_default_model_makes_what_reads_it_stale(tmp_path):
    weights = shutil.copytree(WEIGHTS_FOLDER, tmp_path / "weights")
    shutil.copy(weights / "fast/head.safetensors", weights / "default")
    assert stale_networks(weights) == [
        "counts/fused.safetensors",
        "default/head.safetensors",
        "placing/networks.safetensors",
    ]
    assert "pairing.json: second pass" in stale_regressions(weights, weights)


@pytest.mark.parametrize("name", ["accurate", "default", "fast"])
def test_a_link_head_names_the_channels_that_it_reads(name):
    head = head_folder.load(WEIGHTS_FOLDER / name)
    features = json.loads((WEIGHTS_FOLDER / name / "provenance.json").read_bytes())["features"]
    assert features == channel_names(max(head.config.layers))
    layers = "cells.shared", "cells.row", "words.facts"
    for names, layer in zip(features.values(), layers, strict=True):
        assert len(set(names)) == head.weights[f"{layer}.weight"].shape[1]


@pytest.mark.parametrize("name", ["alone", "fused"])
def test_a_head_of_counts_names_the_features_that_it_reads(name):
    weights = load_file(WEIGHTS_FOLDER / f"counts/{name}.safetensors")
    features = json.loads((WEIGHTS_FOLDER / f"counts/{name}.json").read_bytes())["features"]
    assert features == {group: list(names) for group, names in FEATURES.items()}
    assert len(set(features["cells"])) == len(weights["cells.in"])
    assert len(set(features["words"])) == len(weights["source.in"])
