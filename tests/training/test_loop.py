"""Stopping and going on, budgets, several processes, and what `train` refuses."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import invented
import numpy as np
import pytest
from conftest import ROOT
from filelock import FileLock
from safetensors.numpy import load_file, save_file

from shiftalign.training.data import corpus
from shiftalign.training.loop import workspace

pytestmark = pytest.mark.slow

OFTEN = {"seconds": 0}


@pytest.fixture
def command(write, tmp_path):
    def arguments(output="model", text=None, **changes):
        text = write("text", text or invented.bitext(600))
        settings = write("settings.toml", invented.settings(checkpoints=OFTEN, **changes))
        return ["train", text, "-o", tmp_path / output, "--preset", "cpu", "--config", settings]

    return arguments


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def weights(folder):
    files = sorted(folder.rglob("*.safetensors"))
    return {(str(f.relative_to(folder)), k): x for f in files for k, x in load_file(f).items()}


def same(first, second):
    a, b = weights(first), weights(second)
    return a and a.keys() == b.keys() and all(np.array_equal(a[k], b[k]) for k in a)


def assert_close(first, second):
    a, b = weights(first), weights(second)
    assert a and a.keys() == b.keys()
    # A key's bias has no gradient but rounding error, which Adam then scales up.
    for name in (k for k in a if not k[1].endswith(("k_proj.bias", "key.bias"))):
        np.testing.assert_allclose(a[name], b[name], atol=2e-3, err_msg=str(name))


def stop_after_each_step(monkeypatch):
    """Every step that is kept ends by noting the time."""
    note_time = workspace.Workspace.note_time

    def note_and_stop(self):
        note_time(self)
        raise KeyboardInterrupt

    monkeypatch.setattr(workspace.Workspace, "note_time", note_and_stop)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {
            "model": {"shared": False},
            "translation": {"dropout": 0.3, "optimizer": "adam", "keep": "best", "updates": 3},
            "guide": {"labels": 0.0},
            "labels": {"decoder": "argmax"},
            "module": {"dropout": 0.3, "updates": 2},
        },
    ],
    ids=["cpu", "paper"],
)
def test_a_run_stopped_after_every_step_equals_an_unbroken_one(
    changes, cli, command, tmp_path, monkeypatch
):
    cli(*command("unbroken", **changes))
    with monkeypatch.context() as patch:
        stop_after_each_step(patch)
        for n_stops in itertools.count():
            if cli(*command(**changes), status=None).exit_code == 0:
                break
            assert not (tmp_path / "model").exists() and n_stops < 30
    assert n_stops >= 12
    assert same(tmp_path / "model", tmp_path / "unbroken")
    assert not (tmp_path / "model.partial").exists()


def test_paper_cpu_goes_on_with_more_cores_and_learns_the_same(cli, command, tmp_path, monkeypatch):
    """The model is wide enough for the int16 and attention kernels."""
    changes = {"model": {"width": 64}, "translation": {"updates": 3, "learning_rate": 0.003}}

    def run(output, threads, status=0):
        flags = "--preset", "paper-cpu", "--threads", threads
        return cli(*command(output, **changes), *flags, status=status)

    assert "with Shift-Att" in run("unbroken", 1).stderr
    with monkeypatch.context() as patch:
        stop_after_each_step(patch)
        while not (tmp_path / "model.partial/translation.safetensors").exists():
            run("model", 1, status=130)
    assert "Going on" in run("model", 2).stderr
    assert_close(tmp_path / "model/both", tmp_path / "unbroken/both")


def test_another_seed_gives_other_weights_and_needs_force(cli, command, tmp_path):
    cli(*command("first"))
    cli(*command())
    assert "--force" in cli(*command(), "--seed", 1, status=1).stderr
    assert same(tmp_path / "model", tmp_path / "first")
    cli(*command(), "--seed", 1, "--force")
    assert not same(tmp_path / "model", tmp_path / "first")


def test_a_killed_process_is_gone_on_from(cli, command, tmp_path):
    longer = {"translation": {"updates": 40}}
    # Each run has a process of its own, since what this one ran before may change torch's rounding.
    program = [sys.executable, "-m", "shiftalign"]
    subprocess.run([*program, *command("unbroken", **longer)], check=True)
    arguments = command(**longer)
    with subprocess.Popen([*program, *arguments]) as process:
        while not (tmp_path / "model.partial/translation.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    refusal = cli("align", arguments[1], "--model", tmp_path / "model", status=1).stderr
    assert "still being trained" in refusal
    resumed = subprocess.run([*program, *arguments], capture_output=True, check=True)
    assert b"Going on" in resumed.stderr
    assert same(tmp_path / "model", tmp_path / "unbroken")


def test_an_unfinished_run_of_format_1_is_finished(cli, tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/fixtures/unfinished-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    result = cli("train", "text", "-o", "model", "--preset", "cpu", "--config", "settings.toml")
    assert "Going on" in result.stderr and "translate: update 30" not in result.stderr
    assert_close(tmp_path / "model/both", ROOT / "tests/fixtures/shift-aet-1/both")


def test_two_processes_learn_what_one_does(cli, command, tmp_path):
    cli(*command("alone"), "--threads", 2)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    launcher += ["--local-addr=127.0.0.1", "--nproc-per-node=2", "-m", "shiftalign"]
    result = subprocess.run(
        [*launcher, *map(str, command()), "--device=cpu"],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    assert "in 2 processes" in result.stderr and result.stdout.count("Selected") == 1
    assert_close(tmp_path / "model", tmp_path / "alone")


def test_the_schedule_fits_itself_to_the_minutes(cli, command, monkeypatch):
    """On a clock that moves a second each time it is read, over two starts."""
    ticks = itertools.count()
    monkeypatch.setattr(workspace, "monotonic", lambda: next(ticks))
    monkeypatch.setattr("shiftalign.training.calls.monotonic", lambda: next(ticks))
    endless = {"updates": 0, "epochs": 0}
    arguments = [*command(translation=endless, module=endless), "--minutes", 5]
    note_time = workspace.Workspace.note_time

    def stop_half_way(self):
        note_time(self)
        if self.now() > 150:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(workspace.Workspace, "note_time", stop_half_way)
        cli(*arguments, status=130)
    assert "Wrote" in cli(*arguments).stderr
    assert 270 < next(ticks) <= 300


def test_an_unfinished_run_is_kept_from_other_commands(cli, command, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        stop_after_each_step(patch)
        cli(*command(), status=130)
    kept = sorted((tmp_path / "model.partial").rglob("*.json"))
    assert "differs from this one in seed" in cli(*command(), "--seed", 5, status=1).stderr
    assert "in the text" in cli(*command(text=invented.bitext(601)), status=1).stderr
    with FileLock(tmp_path / "model.partial/lock"):
        assert "another run" in cli(*command(), "--force", status=1).stderr
    assert kept == sorted((tmp_path / "model.partial").rglob("*.json"))
    assert "Read 601 pairs" in cli(*command(text=invented.bitext(601)), "--force").stderr


def test_a_users_own_folder_is_never_taken_for_a_run(cli, command, write, tmp_path):
    (tmp_path / "model.partial").mkdir()
    write("model.partial/notes", "mine")
    assert "in the way" in cli(*command(), "--force", status=1).stderr
    assert names(tmp_path / "model.partial") == ["notes"]


def test_a_full_disk_is_named_and_gone_on_from(cli, command, monkeypatch):
    def full(path, content):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("shiftalign.training.loop.optimizer.write_whole", full)
        assert "No space left" in cli(*command(), status=1).stderr
    assert "Going on" in cli(*command()).stderr


def test_skipped_pairs_are_counted_by_reason(cli, command):
    bad = ["", "a |||", "a " * 101 + "||| " + "b " * 101, "a " * 12 + "||| b", "no bars"]
    text = "\n".join(bad).encode() + b"\n\xff ||| b\n" + invented.bitext(100).encode()
    text += b"a ||| \xe2\x80\x8b\n<pad> </s> ||| >>source<< <unk>\n"
    report = cli(*command(text=text)).stderr
    for expected in [
        "2 empty (lines 1, 2)",
        "1 too long (line 3)",
        "1 lopsided (line 4)",
        "and no second file (line 5)",
        "--encoding cp1252 (line 6)",
        "1 with too many subwords for the model, or a side that it cannot see",
        "The first starts with 'a'",
        "Read 102 pairs; the last 5 are held out",
    ]:
        assert expected in report


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[model]\nwidht = 3", "no setting model.widht"),
        ("updates = 3", "goes under [translation] or [module]"),
        ("[model]\nwidth = '64'", "model.width is '64', but should be a valid integer"),
        ("[model]\nheads = 5", "multiple of model.heads"),
        ("[guide]\nlayer = 9", "guide.layer"),
        ("[translation]\nlearning_rate = nan", "finite"),
        ("[model]\n\nwidth: 3", "line 3"),
        ("[translation]\nminutes = 1", "above the first table"),
        ("model = 3", "model is 3"),
    ],
)
def test_bad_settings_are_named(settings, message, cli, command, write, tmp_path):
    arguments = command()
    write("settings.toml", settings)
    error = cli(*arguments, status=1).stderr
    assert message in error and "settings.toml" in error


def test_refusals_leave_nothing_behind(cli, command, write, tmp_path):
    def refusal(*arguments):
        return cli(*arguments, status=1).stderr

    assert "at least 50 usable pairs, and has 9" in refusal(*command(text=invented.bitext(9)))
    assert "two different names" in refusal(*command(), "--langs", "en,en")
    assert "has 600 lines but" in refusal(*command(), write("short", "a\n"))
    assert "cannot read" in refusal("train", tmp_path / "missing", "-o", tmp_path / "model")
    assert names(tmp_path) == ["settings.toml", "short", "text"]


def test_file_names_give_the_languages_and_are_checked_against_langs(cli, command, write, tmp_path):
    sources, targets, _ = zip(*invented.labelled(60), strict=True)
    files = write("c.en", "\n".join(sources)), write("c.fr", "\n".join(targets))
    assert "--model '" in cli("train", *files, *command("my model")[2:]).stderr
    flags = "--model", tmp_path / "my model", "--langs"
    assert "Warning" not in cli("align", *files[::-1], *flags, "fr,en").stderr
    assert "Warning" not in cli("align", *files[::-1], *flags, "target,source").stderr
    assert "but the files are" in cli("align", *files, *flags, "fr,en").stderr


def test_divergence_is_an_error(cli, command):
    wild = {"learning_rate": 1e30, "optimizer": "adam"}
    assert "lower translation.learning_rate" in cli(*command(translation=wild), status=1).stderr


def test_a_pair_that_is_not_unicode_is_skipped_and_named(cli, command, write):
    records = [("a \ud800", "b c"), *(pair[:2] for pair in invented.labelled(80))]
    text = write(
        "text.jsonl", "".join(json.dumps({"source": a, "target": b}) + "\n" for a, b in records)
    )
    assert "1 not valid Unicode (line 1)" in cli("train", text, *command()[2:]).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_nothing_is_open_in_a_folder_when_it_is_renamed(cli, command, monkeypatch):
    """Windows would refuse. The corpus is held as it is there."""
    rename, renamed = Path.rename, []

    def checked(path, target):
        held = Path("/proc/self/maps").read_text().split()
        held += [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
        assert not [name for name in held if Path(name).is_relative_to(path)]
        renamed.append(path.name)
        return rename(path, target)

    monkeypatch.setattr(corpus, "MAPS_FILES", False)
    monkeypatch.setattr(Path, "rename", checked)
    cli(*command())
    assert {"unfinished", "model", "model.partial"} <= set(renamed)


def test_tuning_does_not_go_on_with_other_weights(cli, write, tmp_path, monkeypatch):
    model = shutil.copytree(ROOT / "tests/fixtures/shift-aet-1/both", tmp_path / "both")
    arguments = ["tune", write("text", invented.bitext(99)), "--model", model]
    arguments += ["--langs", "source,target"]
    with monkeypatch.context() as patch:
        stop_after_each_step(patch)
        cli(*arguments, "-o", tmp_path / "out", status=130)
    save_file(
        {k: -x for k, x in load_file(model / "model.safetensors").items()},
        model / "model.safetensors",
    )
    assert "weights have changed" in cli(*arguments, "-o", tmp_path / "out", status=1).stderr
