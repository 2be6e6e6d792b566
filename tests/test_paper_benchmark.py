"""benchmarks/paper.py, run on a tiny model of the invented language."""

import lzma
import re

import invented
import pytest
from click.testing import CliRunner
from conftest import ROOT

from shiftalign.links.aer import Counts

TINY_BUDGET = {
    "baseline-updates": 2,
    "curve-updates": 2,
    "tuning-pairs": 60,
    "statistical-pairs": 200,
    "validation-pairs": 20,
    "bleu-pairs": 2,
    "guided-pairs": 3,
    "samples": 1,
    "every": 10,
}


@pytest.fixture(autouse=True)
def benchmarks_on_path(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def pharaoh_lines(all_links):
    return "".join(" ".join(f"{i}-{j}" for i, j in sorted(links)) + "\n" for links in all_links)


def write_data(data):
    """GIZA++'s published links are made the gold, and fast_align's are made the diagonal."""
    corpus = invented.labelled(1000)
    for side, lang in enumerate(["en", "xx"]):
        write(data / lang, "".join(f"{pair[side]}\n" for pair in corpus))
    for split, seed in ("dev", 2), ("test", 1):
        gold = [links for *_, links in invented.labelled(20, seed)]
        write(data / f"gold/{split}/en-xx.txt", invented.bitext(20, seed))
        write(data / f"gold/{split}/en-xx.gold", pharaoh_lines(gold))
    diagonal = [{(i, i) for i, _ in links} for links in gold]
    for direction in "forward", "reverse":
        write(data / f"symmetrize/giza.en-xx/{direction}", pharaoh_lines(gold))
        write(data / f"symmetrize/fastalign.en-xx/{direction}", pharaoh_lines(diagonal))
    write(data / "tiny.toml", invented.settings(model={"max_pieces": 32}))


@pytest.mark.slow
def test_every_part_runs_and_is_kept(tmp_path, monkeypatch):
    from paper import main

    monkeypatch.setattr("shiftalign.jobs.analyze.probe._N_UPDATES", 5)
    data, work = tmp_path / "data", tmp_path / "work"
    write_data(data)

    def run(*flags):
        arguments = [data, work, "--pair", "en-xx", "--corpus", data / "en", data / "xx"]
        arguments += ["--config", data / "tiny.toml"]
        arguments += [f"--{name}={size}" for name, size in TINY_BUDGET.items()]
        # The tests of counts already pay for compiling its kernels.
        arguments += ["--only", "^(?!.*counts|t5)", *flags]
        result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    first = run()
    assert "| GIZA++ | 0.0 | 0.0 | 0.0 | 0.0 to 0.0 | 100.0 | 100.0 | 20 |" in first.stdout
    for title in "PD", "SmoothGrad", "Naive-Att", "Shift-AET", "AddSGD", "Mtl-Fullc", "BAO-Guided":
        assert re.search(rf"^\| {title}( \| \d+\.\d){{3}} \|", first.stdout, re.MULTILINE)
    shift_aet = re.search(r"\| Shift-AET \| \S+ \| \S+ \| (\S+)", first.stdout)[1]
    assert f"| Shift-AET minus GIZA++ | {shift_aet} |" in first.stdout
    assert "| xx to en | Shift-AET |" in first.stdout
    plots = {path.stem for path in work.glob("*.png")}
    assert plots == {"training", "layers", "probe", "bleu"}

    again = run()
    assert again.stdout == first.stdout and "Working on" not in again.stderr
    changed = run("--samples=2")
    redone = re.findall(r"Working on (.*)\.", changed.stderr)
    assert redone == ["smoothgrad-links", "sd-smoothgrad-links"]


def test_the_paired_bootstrap_sees_a_small_steady_gap():
    from paper_parts.links import gap_interval

    better = [Counts(100, 100, n_right, n_right) for n_right in range(50, 100)]
    worse = [Counts(100, 100, n_right - 1, n_right - 1) for n_right in range(50, 100)]
    assert gap_interval(better, worse) == pytest.approx((-1, -1))


def test_gold_and_corpus_get_the_same_japanese_words(tmp_path):
    from paper_parts import kyoto

    (tmp_path / "bitext").mkdir()
    raw = "ひとつの寺である。 ||| It is Honen's sub-temple.\n"
    (tmp_path / "bitext/kyoto.ja-en.txt.xz").write_bytes(lzma.compress(raw.encode()))
    for split in "train", "test":
        text = "ひと つ の 寺 で あ る 。 ||| it is honen 's sub-temple .\n"
        write(tmp_path / f"gold/{split}/ja-en.txt", text)
        write(tmp_path / f"gold/{split}/ja-en.gold", "0-0 3-4\n")
    corpus = kyoto.segment_corpus(tmp_path, tmp_path / "work").read_text("utf-8")
    gold = kyoto.carry_gold_over(tmp_path, tmp_path / "work") / "gold/test"
    assert (gold / "ja-en.txt").read_text("utf-8") == corpus
    japanese, english = (side.split() for side in corpus.split("|||"))
    links = [link.split("-") for link in (gold / "ja-en.gold").read_text().split()]
    linked = [(japanese[int(i)], english[int(j)]) for i, j in links]
    assert linked == [("ひとつ", "it"), ("寺", "sub"), ("寺", "-"), ("寺", "temple")]
