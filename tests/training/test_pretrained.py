"""`tune` with no gold."""

import json
import shutil

import pytest
import texts
import tiny
from conftest import T5, T5_FLAGS, cells

from shiftalign import Aligner
from shiftalign.links.aer import agreement


def test_a_module_for_a_pretrained_model_with_one_direction(cli, write, tmp_path, t5):
    labelled = texts.labelled(240)
    settings = write(
        "settings.toml", "[module]\nupdates = 30\nbatch_tokens = 150\nlearning_rate = 0.02\n"
    )
    text, folder = write("text", texts.bitext(labelled[:200])), tmp_path / "model"
    cli("tune", text, *T5_FLAGS, "-o", folder, "--config", settings)
    assert (
        json.loads((folder / "shiftalign.json").read_text())["directions"]["forward"]["model"] == T5
    )
    pairs, aligner = [pair[:2] for pair in labelled[200:]], Aligner(folder, decoder="argmax")
    assert "shift-aet forward, argmax" in repr(aligner)
    plain = Aligner(T5, langs="en,fr", layer=3, decoder="argmax")
    labels = [*map(cells, t5.align_batch(pairs))]
    before, after = (agreement(map(cells, a.align_batch(pairs)), labels) for a in (plain, aligner))
    assert after > max(90, before + 5)
    assert Aligner(folder, method="shift-att").align_batch(pairs) == t5.align_batch(pairs)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("models", "decoder", "kept"),
    [
        (["m2m100"], "argmax", ["both"]),
        (["mbart25"], "hmm", ["both"]),
        (["marian-separate", "marian-reverse"], "argmax", ["forward", "reverse"]),
        (["marian-reverse"], "hmm", ["reverse"]),
    ],
)
def test_local_models_are_copied_in(models, decoder, kept, cli, write, tiny_model, tmp_path):
    text = write("text", "".join(f"{a} ||| {b}\n" for a, b in tiny.sentences(80)))
    settings = write("settings.toml", f"labels.decoder = '{decoder}'\nmodule.updates = 3\n")
    copies = [shutil.copytree(tiny_model(name), tmp_path / name) for name in models]
    flags = [x for both in zip(("--model", "--reverse-model"), copies, strict=False) for x in both]
    cli("tune", text, *flags, "--langs", "en,de", "-o", tmp_path / "model", "--config", settings)
    before = cli("align", text, *flags, "--langs", "en,de", "--layer", 2).stdout
    for copy in copies:
        shutil.rmtree(copy)
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    assert sorted(path.parent.name for path in moved.glob("*/config.json")) == kept
    assert cli("align", text, "--model", moved, "--layer", 2).stdout == before
    result = cli("align", text, "--model", moved)
    assert "shift-aet" in result.stderr and result.stdout != before


def test_flags_of_the_other_kind_of_tuning_are_refused(cli, write, tiny_model, tmp_path):
    def refusal(*flags):
        return cli(
            "tune", write("text", "a ||| b\n"), "-o", tmp_path / "m", *flags, status=1
        ).stderr

    assert "give --gold" in refusal()
    assert "is an encoder" in refusal("--model", tiny_model("bert"))
    assert "--fast is only for tuning with --gold" in refusal("--fast")
    assert "--config is only for tuning without" in refusal("--gold", "g", "--config", "c")
    settings = write("settings.toml", "[model]\nwidth = 8")
    assert "no setting model (it is for 'train' only)" in refusal(
        "--model", tiny_model("marian"), "--config", settings
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["settings.toml", "text"]
