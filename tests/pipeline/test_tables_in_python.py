"""Batches from pandas, `datasets` and pyarrow, and results that go back into them whole."""

import json
import subprocess
import sys

import datasets
import invented
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import TINY
from datasets.fingerprint import Hasher

from shiftalign import (
    Aligner,
    Checker,
    CheckResult,
    Filter,
    Finding,
    ShiftalignError,
    lexicon,
    score,
    to_columns,
)

MODEL = TINY.parent / "link-head-1"
PAIRS = [
    ("", "papa"),
    ("", ""),
    *(tuple(k.split(" ||| ")) for k in invented.bitext(6).splitlines()),
]
RECORDS = [{"id": k, "de": de or None, "en": en or None} for k, (en, de) in enumerate(PAIRS)]
NESTED = [{"translation": {"de": k["de"], "en": k["en"]} if k["de"] else None} for k in RECORDS]


@pytest.fixture(scope="module")
def aligner():
    datasets.disable_progress_bars()
    return Aligner(MODEL, langs="en,de", threads=1)


@pytest.fixture(scope="module")
def expected(aligner):
    results = aligner.align_batch(PAIRS)
    assert results[0].error and results[2].links
    return results


@pytest.mark.parametrize("records", [RECORDS, NESTED], ids=["flat", "nested"])
@pytest.mark.parametrize(
    "table_of",
    [
        iter,
        pd.DataFrame,
        lambda records: pd.DataFrame(records, index=range(16, 0, -2)).convert_dtypes(),
        pd.json_normalize,
        pa.Table.from_pylist,
        datasets.Dataset.from_list,
        lambda records: datasets.Dataset.from_list(records).with_format("pandas"),
        lambda records: datasets.Dataset.from_list(records).with_format("numpy")[:],
        lambda records: datasets.Dataset.from_list(records).to_iterable_dataset(),
    ],
)
def test_any_table_gives_what_its_pairs_give(records, table_of, aligner, expected):
    assert aligner.align_batch(table_of(records)) == expected
    assert list(aligner.align_stream(table_of(records))) == expected


def test_columns_can_be_named_and_can_hold_arrays_of_words(aligner, expected):
    table = pd.DataFrame([[np.array(side.split(), object) for side in pair] for pair in PAIRS])
    assert aligner.align_batch(table, columns=(0, 1)) == expected
    assert aligner.align_batch(pd.DataFrame(NESTED[::-1]).translation) == expected[::-1]


def test_a_stream_of_dictionaries_is_read_no_further_than_its_window(aligner):
    records = iter(RECORDS[2:])
    next(aligner.align_stream(records, window=1))
    assert next(records) == RECORDS[3]


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ({"en": "a", "de": "b"}, "a list for each column"),
        ({"en": ["a"], "de": ["b", "c"]}, "differ in length"),
        ({"en": ["a"], "fr": ["b"]}, "no text in de"),
        ({"words": ["a"]}, "does not have two fields of text"),
        ({"en": ["a", 7], "de": ["b", "c"]}, r"pair 2 \(index 1\)"),
        (datasets.DatasetDict(train=datasets.Dataset.from_list(RECORDS)), "splits: train"),
        (pd.DataFrame([["a", "b", "c"]], columns=["en", "en", "de"]), "the same name"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(batch, message, aligner):
    with pytest.raises(ShiftalignError, match=message):
        aligner.align_batch(batch)


@pytest.mark.parametrize("records", [RECORDS, NESTED], ids=["flat", "nested"])
@pytest.mark.parametrize("n_processes", [None, 2])
def test_map_keeps_every_result_whole_though_its_first_batch_has_no_links(
    records, n_processes, aligner
):
    mapped = datasets.Dataset.from_list(records).map(
        lambda batch: to_columns(aligner.align_batch(batch, raw=True)),
        batched=True,
        batch_size=1,
        num_proc=n_processes,
    )
    results = (aligner.align(*pair, raw=True) for pair in PAIRS)
    assert mapped.to_list() == [k | r.to_dict() for k, r in zip(records, results, strict=True)]
    assert mapped.data.schema.field("links").type == pa.list_(pa.list_(pa.int32()))


def test_a_batch_with_no_pairs_has_the_same_columns(aligner, expected):
    def align_whole_pairs(batch):
        return to_columns(aligner.align_batch(pd.DataFrame(dict(batch)).dropna()))

    data = datasets.Dataset.from_list(RECORDS)
    mapped = data.map(
        align_whole_pairs, batched=True, batch_size=2, remove_columns=list(RECORDS[0])
    )
    assert mapped["links"] == [result.to_dict()["links"] for result in expected[2:]]
    assert to_columns(Filter(aligner).check_batch([])) == {"keep": [], "score": [], "reasons": []}


def test_map_can_cache_a_function_that_uses_an_aligner(aligner, expected):
    same, other = (Aligner(MODEL, langs=langs, threads=1) for langs in ("en,de", "de,en"))
    assert Hasher.hash(aligner) == Hasher.hash(same) != Hasher.hash(other)


def test_results_go_into_pandas_and_come_back_for_other_jobs(aligner, expected):
    assert list(pd.DataFrame(expected).score) == [result.score for result in expected]
    table = pd.DataFrame(RECORDS).assign(**to_columns(expected))
    assert list(table.score) == [result.score for result in expected]
    assert json.loads(json.dumps(expected[2].to_dict())) == expected[2].to_dict()
    for results in table, datasets.Dataset.from_pandas(table), pa.table(table).to_pandas():
        assert lexicon(results) == lexicon(expected) != []
        assert score(results, expected).aer == 0
    assert "aligned_score" in to_columns(expected, prefix="aligned_")


def test_the_filter_takes_tables_and_its_verdicts_have_one_schema(aligner):
    judge = Filter(aligner, skip=["language"])
    verdicts = judge.check_batch(PAIRS)
    assert judge.check_batch(pd.DataFrame(RECORDS)) == verdicts
    assert pa.table(to_columns(verdicts)).to_pylist() == [k.to_dict() for k in verdicts]
    kept, rejected = (
        pa.table(to_columns([k])) for k in (verdicts[0]._replace(reasons=()), verdicts[0])
    )
    assert kept.schema == rejected.schema and rejected["reasons"][0][0]["message"].as_py()


def test_check_results_have_one_schema():
    finding = Finding("number", "error", "It differs.", ((0, 2),))
    good, bad = (pa.table(to_columns([CheckResult(0.5, k, "12", "13")])) for k in ((), (finding,)))
    assert good.schema == bad.schema
    assert bad.to_pylist()[0]["findings"][0]["source_spans"] == [[0, 2]]


def test_the_checker_takes_a_dataset(labse):
    data = datasets.Dataset.from_dict({"de": ["Nimm 30 Pillen."], "en": ["Take 20 pills."]})
    [result] = Checker(labse, langs="en,de").check_batch(data)
    assert result.source == "Take 20 pills." and result.to_dict()["has_error"]


def test_dictionaries_and_their_results_need_no_library_of_tables():
    program = f"""
import sys
sys.modules.update(dict.fromkeys(["pandas", "pyarrow", "datasets"]))
from shiftalign import Aligner, Alignment, to_columns
from shiftalign.formats.in_memory import pairs_in
[pair] = pairs_in([{RECORDS[2]}], ("en", "de"), None)
assert to_columns([Alignment(*map(str.split, pair))])["links"] == [[]]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
