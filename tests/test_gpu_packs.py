"""The packs of benchmarks/gpu.py. These tests need no GPU."""

import json
import lzma
import time

import click
import pytest
from conftest import ROOT


@pytest.fixture
def gpu_packs(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import gpu_packs

    def download_wheels(packages, folder, python_version):
        folder.mkdir(parents=True, exist_ok=True)
        gpu_packs.zipfile.ZipFile(folder / "babel-1.whl", "w").close()

    monkeypatch.setattr(gpu_packs, "_BLOCK_LINES", 500)
    monkeypatch.setattr(gpu_packs, "_download_wheels", download_wheels)
    monkeypatch.setattr(gpu_packs, "_repository_bytes", lambda: 10_000)
    monkeypatch.setattr("gpu_encoder.pack", lambda lines, folder: None)
    return gpu_packs


@pytest.fixture
def data(gpu_packs, tmp_path):
    for name in gpu_packs.SPEED_TEXT, *gpu_packs._PAPER_FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("a ||| b\n")
    for lang in gpu_packs.LANGS:
        text = "".join(f"{lang} {number**3}\n" for number in range(3000))
        (tmp_path / f"bitext/hansards.{lang}.xz").write_bytes(lzma.compress(text.encode()))
    return tmp_path


def test_packs_fit_the_limit_and_join_to_the_corpus_in_any_order(gpu_packs, data):
    gpu_packs.write_packs(data, data / "packs", 25_000, "3.12")
    for pack in (data / "packs").iterdir():
        assert sum(path.stat().st_size for path in pack.rglob("*.*") if path.is_file()) <= 15_000
    first, *others = sorted((data / "packs").glob("paper-*"))
    assert json.loads((first / "pack.json").read_text())["n_parts"] == 1 + len(others) > 1

    (data / "work").mkdir()
    for pack in others:
        assert gpu_packs.gather_hansards(pack, data / "work", may_be_partial=False) is None
    for path in gpu_packs.gather_hansards(first, data / "work", may_be_partial=False):
        assert path.read_bytes() == lzma.decompress((data / f"bitext/{path.name}.xz").read_bytes())

    (data / "bare").mkdir()
    english, french = gpu_packs.gather_hansards(others[0], data / "bare", may_be_partial=True)
    assert english.read_text().replace("en", "fr") == french.read_text() != ""


def test_a_pack_over_the_limit_is_refused(gpu_packs, data):
    with pytest.raises(click.ClickException, match="The limit is"):
        gpu_packs.write_packs(data, data / "packs", 11_500, "3.12")


def test_a_step_is_stopped_at_its_deadline(gpu_packs, tmp_path):
    from gpu import run_python

    assert run_python(["-c", "print('a'); exit(3)"], tmp_path, float("inf")) == 3
    assert run_python(["-c", "import time; time.sleep(600)"], tmp_path, time.monotonic()) is None
    assert (tmp_path / "report.txt").read_text() == "a\n"
