"""Commands in a process that cannot import what the light install leaves out, with no cache.

scripts/check_install does the same in a real light install.
"""

import os
import shutil
import subprocess
import sys

import invented
import pytest
import torch
from conftest import ROOT, TINY
from safetensors.torch import load_file

pytestmark = pytest.mark.slow

WITHOUT = """
import sys
LEFT_OUT = "torch transformers tensorboardX matplotlib numba anyascii"
sys.modules.update(dict.fromkeys(LEFT_OUT.split()))
from shiftalign.cli.main import main
main()
"""
HEAD = ROOT / "tests/fixtures/link-head-1"
SOURCE, TARGET, _ = invented.UNSEEN[0]


@pytest.fixture
def light(write, tmp_path, monkeypatch):
    write("text", invented.bitext(30))
    write("plain", f"{SOURCE}\n")
    write("tagged", f"<b>{SOURCE[:4]}</b>{SOURCE[4:]}\n")
    write("target", f"{TARGET}\n")
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        command = [sys.executable, "-c", WITHOUT, *map(str, arguments)]
        environment = os.environ | {"HF_ASSETS_CACHE": str(tmp_path / "cache")}
        return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")

    return run


@pytest.mark.parametrize(
    "arguments",
    [
        ["align", "text", "--model", HEAD],
        ["align", "text", "--model", TINY, "--method", "pd"],
        ["project", "tagged", "target", "--as", "xml", "--model", TINY],
        ["translate", "plain", "--model", TINY],
        ["analyze", "layers", "text", "--model", TINY],
    ],
    ids=lambda arguments: arguments[0],
)
def test_jobs_that_need_no_training_give_what_the_full_install_gives(arguments, light, cli):
    result = light(*arguments)
    assert result.returncode == 0, result.stderr
    assert "Converting" in result.stderr
    assert result.stdout == cli(*arguments, "--device", "cpu").stdout != ""


@pytest.mark.parametrize(
    ("arguments", "packages"),
    [
        (["train", "text", "-o", "out"], "torch transformers tensorboardX numba anyascii"),
        (["tune", "text", "--model", TINY, "-o", "out"], "torch tensorboardX"),
        (["align", "text", "--model", TINY, "--method", "smoothgrad"], "torch"),
        (["align", "text", "--device", "cuda"], "torch"),
        (["analyze", "probe", "text", "--model", TINY], "torch"),
        (["analyze", "layers", "text", "--model", TINY, "--plot", "out.png"], "matplotlib"),
    ],
)
def test_the_rest_say_what_to_install(arguments, packages, light, tmp_path):
    result = light(*arguments)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert result.stderr.endswith(f"pip install {packages}\n")
    assert not list(tmp_path.glob("out*"))


def test_pickled_weights_say_what_to_install(light, tmp_path):
    folder = shutil.copytree(HEAD / "encoder", tmp_path / "encoder")
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert light("align", "text", "--model", folder).stderr.endswith("pip install torch\n")


@pytest.mark.parametrize("command", [["align"], ["train", "-o", "out"]])
def test_counts_names_its_extra(command, light):
    result = light(*command, "text", "--method", "counts")
    assert result.returncode == 1 and "the 'counts' extra" in result.stderr
