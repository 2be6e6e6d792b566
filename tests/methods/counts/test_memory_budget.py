"""Within `memory`, counts learns from a sample of the whole corpus, and aligns all of it."""

import json
import random
import re
from dataclasses import replace

import invented
import numpy as np
import pytest
import texts

from shiftalign import Aligner, ShiftalignError
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.learning import learn
from shiftalign.methods.counts.table import entries
from shiftalign.runtime.engine import Engine

pytestmark = pytest.mark.slow

TINY_BUDGET = "--method", "counts", "--memory", "0.001"


def with_names(labelled):
    """Each pair starts with a name that no other has, which is spelled alike on both sides."""
    rng = random.Random(0)
    for source, target, links in labelled:
        name = "".join(rng.choices("cfhjqvwxyz", k=8))
        yield f"{name} {source}", f"{name} {target}", {(0, 0), *((i + 1, j + 1) for i, j in links)}


CORPUS = list(with_names(invented.labelled(2500, seed=3)))
PAIRS = [pair[:2] for pair in CORPUS]
TEXT = texts.bitext(CORPUS)


def contents(corpus):
    return [corpus.pair(index) for index in range(len(corpus))]


def n_learned_from(result):
    found = re.search(r"from ([\d,]+) pairs, .* all 2,500, .* --memory 0.001", result.stderr)
    return int(found[1].replace(",", ""))


def test_the_sample_is_drawn_evenly_and_grows_with_the_budget():
    small, large = NumberedCorpus.of(PAIRS, 1e6), NumberedCorpus.of(PAIRS, 2e6)
    assert small.is_partial and set(small.positions) < set(large.positions)
    assert 1.5 < len(large) / len(small) < 2.5
    per_fifth = np.bincount(small.positions // 500)
    assert len(per_fifth) == 5 and per_fifth.min() > 0.7 * per_fifth.max()
    words = [tuple(tuple(side.split()) for side in PAIRS[k]) for k in small.positions]
    assert contents(small) == words
    assert set(small.vocabularies[0].words) == {word for source, _ in words for word in source}


def test_the_sample_does_not_depend_on_the_order_or_on_repeats():
    wanted = contents(NumberedCorpus.of(PAIRS, 1e6))
    assert contents(NumberedCorpus.of(PAIRS[::-1], 1e6)) == wanted[::-1]
    assert set(contents(NumberedCorpus.of(PAIRS * 3, 1e6))) == set(wanted)
    repeated = NumberedCorpus.of(PAIRS[:300] * 40, 1e6)
    assert not repeated.is_partial and len(set(contents(repeated))) == 300


def test_learning_stops_when_the_counts_fill_the_budget():
    corpus = NumberedCorpus.of(PAIRS)
    whole, part = (learn(replace(corpus, spare_bytes=size), Engine()) for size in (1e9, 4e5))
    assert part.is_partial and not whole.is_partial and 100 < part.n_pairs < whole.n_pairs / 2
    assert 2 * part.counts.table.n_bytes < 1.2 * 4e5
    counted = np.isin(corpus.fingerprints(), part.fingerprints)
    assert part.counts.n_words[0] == 1 + np.diff(corpus.sentences[0].starts)[counted].sum()
    assert entries(part.counts.table)[1].sum() == pytest.approx(part.counts.linked[0].sum())


def test_every_pair_is_aligned_well_however_the_text_comes(cli, write, tmp_path):
    path = write("text", TEXT)
    result = cli("align", path, *TINY_BUDGET, "--threads", "1")
    assert 300 < n_learned_from(result) < 1000 and "Warning" not in result.stderr
    assert cli("align", "-", *TINY_BUDGET, "--threads", "3", stdin=TEXT).stdout == result.stdout
    streamed = list(Aligner(method="counts", memory=0.001).align_stream(iter(PAIRS)))
    assert list(map(str, streamed)) == result.stdout.splitlines()
    assert texts.error_rate(streamed, CORPUS) < 2
    assert np.mean([pair.links[0][:2] == (0, 0) for pair in streamed]) > 0.98
    trained = cli("train", path, *TINY_BUDGET, "-o", tmp_path / "model")
    assert n_learned_from(trained) == n_learned_from(result)
    assert cli("align", path, "--model", tmp_path / "model").stdout == result.stdout


@pytest.mark.parametrize("command", [["filter"], ["lexicon"], ["show", "--format", "svg"]])
def test_other_commands_keep_to_the_budget(command, cli):
    result = cli(command[0], "-", *command[1:], *TINY_BUDGET, stdin=TEXT)
    assert n_learned_from(result) < 1000 and result.stdout


@pytest.mark.parametrize("decoder", ["learned", "argmax"])
def test_words_outside_the_sample_are_not_reported_as_unknown(decoder, cli):
    text = TEXT + "".join(f"{k}a {k}b ||| {k}a {k}b\n" for k in range(100, 130))
    flags = *TINY_BUDGET, "--decoder", decoder, "--format", "jsonl"
    last_lines = cli("align", "-", *flags, stdin=text).stdout.splitlines()[-30:]
    for record in map(json.loads, last_lines):
        assert [link[:2] for link in record["links"]] == [[0, 0], [1, 1]]
        assert "warnings" not in record


@pytest.mark.parametrize("memory", [0, -1, 2048, float("nan"), "2 GB", True])
def test_a_budget_that_is_no_number_of_gigabytes_is_refused(memory):
    with pytest.raises(ShiftalignError, match="`memory` is in gigabytes"):
        Aligner(method="counts", memory=memory)


def test_other_methods_refuse_a_budget(cli):
    assert "--memory is for --method counts" in cli("align", "-", "--memory", "1", status=1).stderr
