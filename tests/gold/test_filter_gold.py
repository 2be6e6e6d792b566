"""`filter` on people's translations, as they are and with damage added."""

import json
from collections import Counter

import pytest

from recipes.damage import damage_pairs, read_pair_file, read_parallel
from shiftalign import Aligner, Filter

MIN_CLEAN_KEPT, MIN_DAMAGED_REJECTED = 0.94, 0.96


def test_clean_pairs_are_kept_and_damaged_ones_rejected(public_data, labse, write, tmp_path):
    clean = read_pair_file(public_data / "gold/dev/en-et.txt")
    pairs = damage_pairs(clean, ["mismatch", "missing", "added", "copy", "numbers"], n_each=11)
    path = write("a.jsonl", "".join(json.dumps(pair._asdict()) + "\n" for pair in pairs))
    summary = Filter(labse, langs="en,et").filter_file(path, output=tmp_path / "kept.jsonl")
    lines = (tmp_path / "kept.jsonl").read_text("utf-8").splitlines()
    n_kept = Counter(json.loads(line)["kind"] == "clean" for line in lines)
    n_all = Counter(pair.kind == "clean" for pair in pairs)
    assert summary.n_kept == len(lines)
    assert n_kept[True] / n_all[True] >= MIN_CLEAN_KEPT
    assert 1 - n_kept[False] / n_all[False] >= MIN_DAMAGED_REJECTED


@pytest.mark.slow
@pytest.mark.parametrize("fast", [False, True])
def test_counts_keeps_captions_that_are_short_or_lack_a_stop(public_data, fast):
    paths = [public_data / f"bitext/multi30k/train.{code}.xz" for code in ("en", "de")]
    pairs = [pair[:2] for pair in read_parallel(paths, 0, 3000)]
    pair_filter = Filter(Aligner(method="counts", fast=fast), langs="en,de")
    judged = list(zip(pairs, pair_filter.check_batch(pairs), strict=True))
    short = [verdict.keep for (source, _), verdict in judged if len(source.split()) <= 7]
    no_stop = [verdict.keep for (source, _), verdict in judged if source[-1].isalpha()]
    for are_kept in short, no_stop:
        assert sum(are_kept) / len(are_kept) >= MIN_CLEAN_KEPT
