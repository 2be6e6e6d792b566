import json
import re
import shutil

import pytest
import texts
import tiny
from conftest import ROOT, cells
from test_loop import stop_after_each_step

from shiftalign import Aligner, ShiftalignError
from shiftalign.links.alignment import pharaoh

FIXTURES = ROOT / "tests/fixtures"


@pytest.fixture
def gold_files(write):
    def make(labelled):
        gold = "".join(pharaoh(links) + "\n" for *_, links in labelled)
        return write("text", texts.bitext(labelled)), "--gold", write("gold", gold)

    return make


def rates(result):
    return [
        float(rate)
        for rate in re.search(r"([\d.]+) before, ([\d.]+) after", result.stdout).groups()
    ]


def test_the_default_head_learns_a_convention(cli, gold_files, labse, tmp_path):
    labelled = texts.without_articles(texts.labelled(100))
    result = cli("tune", *gold_files(labelled[:80]), "-o", tmp_path / "model")
    before, after = rates(result)
    assert "12 held-out pairs" in result.stdout
    assert after < 3 < 10 < before
    unseen = [(english, french) for english, french, _ in labelled[80:]]
    assert texts.error_rate(labse.align_batch(unseen), labelled[80:]) > 10
    assert texts.error_rate(Aligner(tmp_path / "model").align_batch(unseen), labelled[80:]) < 3
    assert "CC BY-SA" in (tmp_path / "model/NOTICE").read_text(encoding="utf-8")


@pytest.mark.slow
def test_any_encoder_gets_a_head_in_a_folder_that_can_be_moved(
    cli, gold_files, tiny_model, tmp_path
):
    encoder = shutil.copytree(tiny_model("bert"), tmp_path / "encoder")
    labelled = [(s, t, {(k, k) for k in range(len(s.split()))}) for s, t in tiny.sentences(70)]
    files = gold_files(labelled[:60])
    before, after = rates(cli("tune", *files, "--model", encoder, "-o", tmp_path / "first"))
    assert after < min(before, 3)
    shutil.rmtree(encoder)
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    assert texts.error_rate(Aligner(moved).align_batch(tiny.sentences(70)[60:]), labelled[60:]) < 3

    assert "--force" in cli("tune", *files, "--model", moved, "-o", moved, status=1).stderr
    assert rates(cli("tune", *files, "--model", moved, "-o", moved, "--force"))[0] < 3
    assert "learned decoder" in repr(Aligner(moved))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda i, j: (i + 1, j + 1), "--gold-base 1"),
        (lambda i, j: (i, j + 40), "gold, pair 1: the link 0-40"),
    ],
)
def test_gold_outside_its_sentences_is_refused(change, message, cli, gold_files, tmp_path):
    labelled = [(en, fr, {change(*cell) for cell in links}) for en, fr, links in texts.labelled(20)]
    assert message in cli("tune", *gold_files(labelled), "-o", tmp_path / "m", status=1).stderr


@pytest.mark.slow
def test_gold_in_the_wrong_direction_is_refused(cli, gold_files, tmp_path):
    labelled = []
    for english, french, links in texts.labelled(20):
        words = french.split()
        moved = {((j + 2) % len(words), i) for i, j in links}
        labelled.append((english, " ".join(words[-2:] + words[:-2]), moved))
    assert "--swap" in cli("tune", *gold_files(labelled), "-o", tmp_path / "m", status=1).stderr


def test_other_refusals_write_nothing(cli, gold_files, write, tiny_model, tmp_path):
    def refusal(*arguments):
        return cli("tune", "-o", tmp_path / "m", *arguments, status=1).stderr

    text, flag, gold = gold_files(texts.labelled(5))
    assert "at least 10" in refusal(text, flag, gold, "--model", tiny_model("bert"))
    assert "translation model" in refusal(text, flag, gold, "--model", tiny_model("marian"))
    assert "has 5 lines but" in refusal(text, flag, write("short", "0-0\n"))
    assert "over 10,000 pairs" in refusal(write("huge", "a ||| x\n" * 10_001), flag, gold)
    assert "not a model folder" in refusal(text, flag, gold, "-o", tmp_path, "--force")
    assert not (tmp_path / "m").exists()


def test_a_folder_of_format_1_gives_the_links_that_it_always_gave():
    aligner = Aligner(FIXTURES / "link-head-1", threshold=0.05, device="cpu")
    for line in (FIXTURES / "link-head-1.jsonl").read_text(encoding="utf-8").splitlines():
        record = json.loads(line)
        result = aligner.align(record["source"], record["target"])
        assert cells(result) == {(i, j) for i, j, _ in record["links"]}
        expected = [probability for *_, probability in record["links"]]
        assert [link.probability for link in result.links] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "format 2.*Upgrade"),
        ({"fingerprint": "0" * 16}, "other weights"),
        ({"layers": [1]}, "damaged"),
        ({"layers": None}, "damaged"),
        ({"encoder": "./gone"}, "no model folder"),
    ],
)
def test_a_folder_that_cannot_be_trusted_is_refused(change, message, tmp_path):
    description = shutil.copytree(FIXTURES / "link-head-1", tmp_path / "m") / "shiftalign.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | change))
    with pytest.raises(ShiftalignError, match=message):
        Aligner(tmp_path / "m")


@pytest.fixture
def small(gold_files, tmp_path):
    """A command that tunes a tiny encoder's head."""
    labelled = [(s, t, {(k, k) for k in range(len(s.split()))}) for s, t in tiny.sentences(30)]
    files = gold_files(labelled)
    return lambda name: ["tune", *files, "--model", FIXTURES / "link-head-1", "-o", tmp_path / name]


def stopped(cli, arguments, monkeypatch):
    """At the first checkpoint, which comes at the end of the first stage."""
    with monkeypatch.context() as patch:
        stop_after_each_step(patch)
        cli(*arguments, status=130)


@pytest.mark.slow
def test_a_stopped_run_goes_on_and_ends_as_an_unbroken_one(cli, small, tmp_path, monkeypatch):
    unbroken = cli(*small("unbroken"))
    stopped(cli, small("model"), monkeypatch)
    resumed = cli(*small("model"))
    assert "Going on" in resumed.stderr and "Tuning: update" not in resumed.stderr
    assert "Tuning: update" in unbroken.stderr and resumed.stdout == unbroken.stdout
    first, second = (
        (tmp_path / name / "head.safetensors").read_bytes() for name in ("unbroken", "model")
    )
    assert first == second
    assert not (tmp_path / "model.partial").exists()


@pytest.mark.slow
def test_a_stopped_run_gives_way_to_one_with_other_settings(cli, small, tmp_path, monkeypatch):
    cli(*small("usual"))
    stopped(cli, small("model"), monkeypatch)
    assert "Starting again" in cli(*small("model"), "--seed", 1).stderr
    first, second = (
        (tmp_path / name / "head.safetensors").read_bytes() for name in ("usual", "model")
    )
    assert first != second


@pytest.mark.slow
def test_a_budget_cuts_it_short(cli, small):
    def n_updates(*arguments):
        return int(re.search(r"Tuning: update (\d+) \(100%", cli(*arguments).stderr)[1])

    assert n_updates(*small("short"), "--minutes", 1e-6) == 1 < n_updates(*small("whole"))
