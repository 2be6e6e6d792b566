"""Run `ShiftalignFilter` under the real OpusFilter, from a configuration file."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import TINY
from opusfilter import ConfigurationError
from opusfilter.pipeline import FilterPipeline

from shiftalign import Filter

GOOD = [
    ("The pump weighs 15 kg.", "La pompe pèse 15 kg."),
    ("Wear gloves when you clean the filter.", "Portez des gants quand vous nettoyez le filtre."),
]
BAD = [
    ("The pump weighs 15 kg.", "La pompe pèse 50 kg."),
    ("Close the door before you start the machine.", "Mon frère aime beaucoup les pommes vertes."),
    ("Close the door.", ""),
]
CORPUS = [GOOD[0], BAD[0], GOOD[1], BAD[1], BAD[2], GOOD[0]]
# The steps with two jobs fork a process in which an earlier step has loaded the model.
CONFIGURATION = """
common:
  output_directory: {folder}
steps:
  - type: score
    parameters:
      inputs: [in.en, in.fr]
      output: scores.jsonl
      filters: &filters
        - LengthFilter: {{min_length: 0}}
        - ShiftalignFilter: {{languages: [en, fr], threads: 1}}
          module: shiftalign.opusfilter
  - type: filter
    parameters:
      inputs: [in.en, in.fr]
      outputs: [kept.en, kept.fr]
      n_jobs: 2
      filters: *filters
  - type: filter
    parameters:
      inputs: [in.en, in.fr]
      outputs: [rejected.en, rejected.fr]
      filterfalse: true
      filters: *filters
  - type: sort
    parameters:
      inputs: [in.en, in.fr]
      outputs: [sorted.en, sorted.fr]
      values: scores.jsonl
      key: ShiftalignFilter
      reverse: true
"""


def load(workdir=None, **parameters):
    configuration = [{"ShiftalignFilter": parameters, "module": "shiftalign.opusfilter"}]
    return FilterPipeline.from_config(configuration, workdir).filters[0]


@pytest.mark.usefixtures("labse")
def test_opusfilter_scores_filters_and_sorts(write, tmp_path):
    def read_pairs(stem):
        sides = [(tmp_path / f"{stem}.{code}").read_text("utf-8") for code in ("en", "fr")]
        return list(zip(*map(str.splitlines, sides), strict=True))

    for side, code in enumerate(["en", "fr"]):
        write(f"in.{code}", "".join(pair[side] + "\n" for pair in CORPUS))
    configuration = write("steps.yaml", CONFIGURATION.format(folder=tmp_path))
    command = [sys.executable, Path(sys.executable).with_name("opusfilter"), configuration]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
    assert result.returncode == 0, result.stderr
    lines = (tmp_path / "scores.jsonl").read_text().splitlines()
    scores = [json.loads(line)["ShiftalignFilter"] for line in lines]
    assert [score >= 0.5 for score in scores] == [pair in GOOD for pair in CORPUS]
    assert read_pairs("kept") == [*GOOD, GOOD[0]]
    assert read_pairs("rejected") == read_pairs("sorted")[3:] == BAD


def test_pairs_are_judged_together_and_come_back_unchanged(monkeypatch):
    calls, check_stream = [], Filter.check_stream
    monkeypatch.setattr(
        Filter, "check_stream", lambda *arguments: calls.append(1) or check_stream(*arguments)
    )
    pairs = [("baba 1", "papa 1"), ("baba 1", "papa 2"), ("bebe", ""), ("baba 1", "papa 1")]
    skip = ["language", "mismatch", "missing", "added"]
    judge = load(str(TINY.parent), model=TINY.name, skip=skip)
    assert list(judge.filter(iter(pairs))) == [pairs[0], pairs[3]]
    assert list(judge.filterfalse(iter(pairs))) == pairs[1:3]
    assert len(calls) == 2
    assert list(judge.filter(iter([]))) == []
    for threshold, expected in (judge.accept_threshold, pairs), (judge.reject_threshold, []):
        judge.threshold = threshold
        assert list(judge.filter(pairs)) == expected
    with pytest.raises(ConfigurationError, match="two input files, not 3"):
        list(judge.score([("a", "b", "c")]))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"treshold": 0.6}, "no parameter treshold"),
        ({"threshold": "high"}, "threshold is a number"),
        ({"languages": ["en"]}, "`languages`"),
        ({"languages": 3}, "`languages`"),
        ({"skip": ["speling"]}, "speling"),
        ({"cutoffs": {"missing": 7}}, "cut-off of missing"),
    ],
)
def test_a_bad_configuration_is_refused_at_once(parameters, message):
    with pytest.raises(ConfigurationError, match=message):
        load(**parameters)


def test_shiftalign_does_not_import_opusfilter():
    program = "import sys; from shiftalign import *; sys.exit('opusfilter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
