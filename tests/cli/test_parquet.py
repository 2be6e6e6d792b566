"""Commands on Parquet and Arrow files as pandas, `datasets` and pyarrow write them."""

import datetime
import decimal
import gzip
import json
import sys
from pathlib import Path

import datasets
import invented
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import TINY

from shiftalign import Aligner, Checker, Filter, ShiftalignError, lexicon
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.pipeline import runs
from shiftalign.web.corpus import read_corpus
from shiftalign.web.uploads import UploadedFile, UploadOptions

TEXT = invented.bitext(12)
PAIRS = [tuple(line.split(" ||| ")) for line in TEXT.splitlines()]
SOURCES, TARGETS = map(list, zip(*PAIRS, strict=True))
TRANSLATIONS = [{"de": target, "en": source} for source, target in PAIRS]
MODEL = "--model", TINY.parent / "link-head-1", "--threads", "1"
LANGS = "--langs", "en,de"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text").write_text(TEXT)
    datasets.disable_progress_bars()


def dataset():
    features = datasets.Features(
        id=datasets.Value("int16"),
        score=datasets.ClassLabel(names=["bad", "good"]),
        translation=datasets.Translation(["de", "en"]),
    )
    columns = {"id": range(12), "score": [0, 1] * 6, "translation": TRANSLATIONS}
    return datasets.Dataset.from_dict({k: list(v) for k, v in columns.items()}, features)


def frame():
    columns = {
        "de": TARGETS,
        "en": SOURCES,
        "domain": pd.Categorical(["law", "news"] * 6, ["web", "news", "law"], ordered=True),
        "seen": pd.date_range("2020-01-01 00:00:00.000000001", periods=12, tz="Asia/Tokyo"),
        "n": pd.array([1, None] * 6, "Int8"),
    }
    return pd.DataFrame(columns, index=pd.Index([f"k{k}" for k in range(12)], name="key"))


def pairs_in_file(path):
    return [row.texts for row in Bitext(path, langs=("en", "de"))]


def pharaoh_of(links):
    return [" ".join(f"{i}-{j}" for i, j, *_ in row) for row in links]


def with_type(data_type, values=TRANSLATIONS):
    return lambda path: pq.write_table(pa.table({"translation": pa.array(values, data_type)}), path)


def save_variable_languages(path):
    features = datasets.Features(translation=datasets.TranslationVariableLanguages(["de", "en"]))
    datasets.Dataset.from_dict({"translation": TRANSLATIONS}, features).to_parquet(path)


def save_shards(path):
    Path(path, "data/.cache").mkdir(parents=True)
    for name in "README.md", "data/_SUCCESS", "data/.cache/a.parquet":
        Path(path, name).touch()
    for k, pair in enumerate(PAIRS):
        text_type = pa.string() if k % 2 else pa.large_string()
        schema = pa.schema({"en": text_type, "de": text_type})
        pq.write_table(
            pa.table([[pair[0]], [pair[1]]], schema=schema), f"{path}/data/p-{k}.parquet"
        )


def save_to_disk_with_cache(path):
    dataset().save_to_disk(path, num_shards=3)
    datasets.load_from_disk(path).map(lambda row: {"id": 0})


@pytest.mark.parametrize(
    "save",
    [
        lambda path: dataset().to_parquet(path),
        lambda path: frame().to_parquet(path, row_group_size=5),
        lambda path: frame().astype({"en": "category"}).to_parquet(path, compression="zstd"),
        lambda path: frame().to_feather(path),
        lambda path: Path(path).write_bytes(gzip.compress(frame().to_parquet())),
        with_type(pa.map_(pa.string(), pa.string())),
        with_type(pa.struct({"de": pa.string_view(), "en": pa.large_string()})),
        with_type(pa.json_(), list(map(json.dumps, TRANSLATIONS))),
        save_variable_languages,
        save_shards,
        save_to_disk_with_cache,
    ],
)
def test_every_way_to_save_a_table_gives_its_pairs_whatever_its_name(save):
    for name in "a.parquet", "a.csv", "a":
        save(name)
        assert pairs_in_file(name) == PAIRS and Bitext(name).count() == len(PAIRS)


def test_a_folder_with_several_splits_names_the_patterns_that_read_them():
    Path("hub").mkdir()
    dataset().to_parquet("hub/train-00000-of-00001.parquet")
    dataset().select([0]).to_parquet("hub/test-00000-of-00001.parquet")
    with pytest.raises(ShiftalignError, match=r"hub/test\*.parquet, hub/train\*.parquet"):
        pairs_in_file("hub")
    assert pairs_in_file("hub/train*.parquet") == PAIRS
    assert pairs_in_file("hub/**/*.parquet") == PAIRS[:1] + PAIRS
    datasets.DatasetDict(train=dataset(), test=dataset()).save_to_disk("saved")
    with pytest.raises(ShiftalignError, match="saved/test, saved/train"):
        pairs_in_file("saved")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-20], "not a whole Parquet file, and may have been cut short"),
        (lambda data: data[:30] + bytes(200) + data[230:], "not a whole Parquet file"),
        (lambda data: b"", "is empty"),
        (lambda data: b"<!DOCTYPE html>", "not Parquet or Arrow, as it starts with '<!DOC"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_damaged_file_is_refused_and_nothing_is_written(damage, message, cli):
    Path("a.parquet").write_bytes(damage(frame().to_parquet()))
    assert message in cli("align", "a.parquet", *LANGS, "-o", "out.parquet", status=1).stderr
    assert not list(Path().glob("out*"))


def test_what_cannot_be_read_says_what_to_do(cli, monkeypatch):
    frame().to_parquet("a.parquet")
    assert "give their folder" in cli("align", "a.parquet", "a.parquet", status=1).stderr
    piped = cli("align", "-", *MODEL, stdin=frame().to_parquet(), status=1)
    assert "not from a pipe" in piped.stderr
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    for arguments in ["a.parquet"], ["text", "-o", "b.parquet"], ["text", "--links", "a.parquet"]:
        message = cli("show" if "--links" in arguments else "align", *arguments, status=1).stderr
        assert "pyarrow, which needs the 'parquet' extra" in message


def test_align_adds_typed_columns_and_keeps_the_features(cli):
    dataset().to_parquet("a.parquet")
    result = cli("align", "a.parquet", *LANGS, *MODEL, "-o", "out.parquet")
    assert "keeps score as score_2" in result.stderr
    assert [path.name for path in Path().glob("out*")] == ["out.parquet"]
    out = datasets.Dataset.from_parquet("out.parquet", cache_dir="cache")
    assert out.features["score_2"] == dataset().features["score"]
    assert out.features["translation"] == dataset().features["translation"]
    assert (out["score_2"], out["translation"]) == ([0, 1] * 6, TRANSLATIONS)
    assert pq.read_schema("out.parquet").field("links").type == pa.list_(pa.list_(pa.int32()))
    lines = list(
        map(json.loads, cli("align", "text", *MODEL, "--format=jsonl").stdout.splitlines())
    )
    assert any(out["links"]) and pharaoh_of(out["links"]) == pharaoh_of(k["links"] for k in lines)
    assert out["score"] == [line["score"] for line in lines]
    assert out["source_words"] == [line["source"] for line in lines]


def test_align_keeps_a_frames_index_and_types_and_its_bad_rows(cli):
    table = frame().assign(de=[None, *TARGETS[1:]], Links="mine")
    table.to_parquet("a.parquet")
    cli("align", "a.parquet", *LANGS, *MODEL, "--raw", "-o", "out.parquet")
    out = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(out.iloc[:, :6], table.rename(columns={"Links": "Links_2"}))
    assert list(out.error) == ["the target is empty"] + [""] * 11
    assert list(out.source_offsets.iloc[1][0]) == [0, len(SOURCES[1].split()[0])]


def test_a_partitioned_folder_keeps_its_partitions_and_is_never_written_into(cli):
    frame().astype({"domain": str}).to_parquet("parts", partition_cols=["domain"])
    cli("align", "parts", *LANGS, *MODEL, "-o", "out.parquet")
    assert list(pd.read_parquet("out.parquet").domain) == ["law"] * 6 + ["news"] * 6
    for path in "parts", "parts/*/*.parquet":
        output = "-o", "parts/domain=law/new.parquet"
        assert "one of the shards" in cli("align", path, *LANGS, *output, status=1).stderr


def test_align_keeps_every_key_of_jsonl_in_jsonl_and_in_parquet(cli):
    records = [
        {"id": k, "translation": pair, "source": "web", "mixed": [k] if k % 2 else "a", "none": {}}
        for k, pair in enumerate(TRANSLATIONS)
    ]
    Path("a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    for flags in MODEL, ("--method", "counts", "--fast", "--threads", "1"):
        result = cli("align", "a.jsonl", *LANGS, *flags, "-o", "out.jsonl")
        assert result.stderr.count("keeps source as source_2") == 1
        for line, record in zip(Path("out.jsonl").read_text().splitlines(), records, strict=True):
            line = json.loads(line)
            assert line["source"] == record["translation"]["en"].split()
            assert (line | {"source": line["source_2"]}).items() >= record.items()
    assert next(iter(Bitext("out.jsonl", langs=("en", "de")))).source == SOURCES[0].split()
    assert next(iter(Bitext("out.jsonl", langs=("de", "en")))).source == TARGETS[0]
    cli("align", "a.jsonl", *LANGS, *MODEL, "-o", "out.parquet")
    out = pq.read_table("out.parquet").to_pydict()
    assert (out["id"], out["translation"]) == (list(range(12)), TRANSLATIONS)
    assert (out["mixed"][:2], out["source"]) == (["a", "[1]"], ["web"] * 12)


def test_any_column_can_be_written_as_json(cli):
    others = {
        "when": pa.array([1], pa.timestamp("ns")),
        "day": [[datetime.date(2020, 1, 2)]],
        "price": [decimal.Decimal("1.50")],
        "image": [{"bytes": b"\xff"}],
        "weight": [float("nan")],
    }
    pq.write_table(pa.table({"source": SOURCES[:1], "target": TARGETS[:1], **others}), "a.parquet")
    line = json.loads(cli("align", "a.parquet", *MODEL, "--format", "jsonl").stdout)
    expected = ["1970-01-01 00:00:00.000000001", ["2020-01-02"], "1.50", {"bytes": "/w=="}, None]
    assert [line[name] for name in others] == expected


def test_text_that_is_not_utf8_spoils_only_its_row():
    texts = pa.array([b"caf\xe9", b"tea"]).view(pa.string())
    pq.write_table(pa.table({"source": texts, "target": ["a", "b"]}), "a.parquet")
    assert [row.error for row in Bitext("a.parquet")] == ["'source' is not valid UTF-8", None]


def test_other_commands_read_the_pairs_and_the_links_that_align_wrote(cli):
    Path("out.parquet").write_bytes(cli("align", "text", *MODEL, "--format=parquet").stdout_bytes)
    cli("align", "text", *MODEL, "-o", "my.txt.zstd")
    for command in "lexicon", "show":
        of_text = cli(command, "text", "--links", "my.txt.zstd").stdout
        of_parquet = cli(command, "out.parquet", "--links", "out.parquet").stdout
        assert of_parquet.replace("out.parquet", "my.txt.zstd") == of_text != ""
    scores = (cli("score", name, "my.txt.zstd").stdout for name in ("out.parquet", "my.txt.zstd"))
    assert next(scores) == next(scores)


def test_train_learns_the_same_from_shards_as_from_text(cli):
    save_shards("shards")
    counts = *LANGS, "--method", "counts", "--threads", "1"
    for name in "text", "shards":
        cli("train", name, *counts, "-o", f"{name}.model")
    links = (cli("align", "text", "--model", f"{name}.model").stdout for name in ("text", "shards"))
    assert next(links) == next(links)


def test_check_names_the_row_and_its_id(labse):
    pairs = [{"de": "Guten Morgen.", "en": "Good morning."}, {"de": None, "en": "Take 20 pills."}]
    pq.write_table(pa.table({"id": [7, 8], "translation": pairs}), "a.parquet")
    Checker(labse, langs="en,de").check_file("a.parquet", output="found.txt")
    assert Path("found.txt").read_text("utf-8").startswith("a.parquet, row 2: error: 8: The target")


def test_a_stopped_run_goes_on_and_gives_the_same_bytes(monkeypatch, caplog):
    monkeypatch.setattr(runs, "WINDOW_PAIRS", 5)
    caplog.set_level("INFO")
    save_shards("shards")
    aligner = Aligner(MODEL[1], langs="en,de", threads=1)
    aligner.align_file("shards", output="whole.parquet")

    def stop(stage, done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        aligner.align_file("shards", output="out.parquet", progress=stop)
    assert not Path("out.parquet").exists()
    assert aligner.align_file("shards", output="out.parquet", resume=True).n_pairs == 12
    assert "Going on with out.parquet after line 5" in caplog.text
    assert Path("out.parquet").read_bytes() == Path("whole.parquet").read_bytes()
    assert len(list(Path().glob("out*"))) == 1


@pytest.fixture
def keep(cli):
    """Filter a file, and return the indices of the pairs that its reasons do not list."""

    def kept_indices(path, *outputs):
        cli("filter", path, *LANGS, *MODEL, "--skip=language", "--reasons=why.jsonl", *outputs)
        reasons = map(json.loads, Path("why.jsonl").read_text().splitlines())
        rejected = {reason.get("row", reason.get("line")) - 1 for reason in reasons}
        assert 0 < len(rejected) < 12
        return [k for k in range(12) if k not in rejected], sorted(rejected)

    return kept_indices


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_filter_splits_a_frame_and_changes_nothing_in_its_rows(suffix, keep):
    table = frame().assign(de=[None, *TARGETS[1:]])
    getattr(table, f"to_{suffix}")("data")
    kept, rejected = keep("data", "-o", f"kept.{suffix}", "--rejected", "rejected")
    read = getattr(pd, f"read_{suffix}")
    pd.testing.assert_frame_equal(read(f"kept.{suffix}"), table.iloc[kept], check_freq=False)
    pd.testing.assert_frame_equal(read("rejected"), table.iloc[rejected], check_freq=False)


def test_filter_keeps_a_datasets_features_and_not_its_fingerprint(keep):
    data = dataset().select([0, *range(11)])
    data.save_to_disk("saved")
    kept, rejected = keep("saved", "-o", "kept.arrow", "--rejected", "rejected.jsonl")
    out = datasets.Dataset.from_file("kept.arrow")
    assert (out.features, out.to_list()) == (data.features, data.select(kept).to_list())
    assert b"fingerprint" not in pa.ipc.open_stream("kept.arrow").schema.metadata[b"huggingface"]
    first = json.loads(Path("rejected.jsonl").read_text().splitlines()[0])
    assert first["id"] == data[rejected[0]]["id"] and first["reasons"]


def test_filter_copies_string_views_and_converts_text(keep):
    views = pa.table({"en": SOURCES, "de": ["", *TARGETS[1:]]})
    pq.write_table(
        views.cast(pa.schema(dict.fromkeys(("en", "de"), pa.string_view()))), "a.parquet"
    )
    kept, _ = keep("a.parquet", "-o", "kept.parquet", "--rejected", "rejected.txt")
    assert pq.read_schema("kept.parquet").types == [pa.string_view()] * 2
    assert pairs_in_file("kept.parquet") == [PAIRS[k] for k in kept]
    assert Path("rejected.txt").read_text().startswith(f"{SOURCES[0]} ||| \n")
    Path("text").write_text(TEXT.replace(TARGETS[0], "", 1))
    keep("text", "-o", "new.parquet")
    assert pairs_in_file("new.parquet") == pairs_in_file("kept.parquet")


def test_arrow_types_that_parquet_lacks_are_converted_or_refused_at_once(cli):
    def save_with(column):
        table = pa.table({"source": SOURCES[:1], "target": TARGETS[:1], "other": column})
        with pa.ipc.new_file("a.arrow", table.schema) as writer:
            writer.write(table)

    save_with(pa.DictionaryArray.from_arrays([0], pa.array(["law"], pa.string_view())))
    cli("align", "a.arrow", *MODEL, "-o", "out.parquet")
    assert pq.read_table("out.parquet")["other"].to_pylist() == ["law"]
    save_with(pa.array([{}]))
    message = cli("align", "a.arrow", *MODEL, "-o", "out.parquet", status=1).stderr
    assert "cannot be written as parquet" in message and "Aligning" not in message


def test_the_page_opens_parquet():
    content = frame().to_parquet()
    file = UploadedFile(role="text", name="a.parquet", size=len(content))
    corpus = read_corpus(UploadOptions(files=[file], langs="en,de"), content, "icu")
    assert [" ".join(pair["source"]) for pair in corpus["pairs"]] == SOURCES


def test_a_table_with_no_rows_gives_one(cli):
    frame().iloc[:0].to_parquet("a.parquet")
    for command in "align", "filter":
        cli(command, "a.parquet", *LANGS, *MODEL, "-o", "out.parquet")
        out = pd.read_parquet("out.parquet")
        assert out.empty and list(out)[:5] == list(frame())


def open_in_page(name, **options):
    content = Path(name).read_bytes()
    file = UploadedFile(role="text", name=name, size=len(content))
    return read_corpus(UploadOptions(files=[file], **options), content, "icu")


@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl", "converted.jsonl"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_what_align_wrote_is_read_back_with_its_words_and_direction(name, is_nested, cli):
    records = [{"de": f"({pair['de']})", "en": f"{pair['en']}!"} for pair in TRANSLATIONS]
    records[3]["de"] = None
    pd.DataFrame({"translation": records} if is_nested else records).to_parquet("a.parquet")
    written = name if name.startswith("out") else "out.parquet"
    cli("align", "a.parquet", *LANGS, *MODEL, "--raw", "-o", written)
    if name != written:
        pd.read_parquet(written).to_json(name, orient="records", lines=True)
    for command in ["lexicon"], ["lexicon", "--phrases", "2"], ["show"]:
        expected = cli(*command, "a.parquet", *LANGS, "--raw", "--links", name).stdout
        for flags in (), LANGS, ("--raw",):
            assert cli(*command, name, *flags, "--links", name).stdout == expected
        for text in name, "a.parquet":
            result = cli(*command, text, "--langs", "de,en", "--links", name, status=1)
            assert "run the other way" in result.stderr
    assert cli("show", name, *MODEL).stdout == (
        cli("show", "a.parquet", *LANGS, "--raw", *MODEL).stdout
    )
    (first_pair, gold), *_ = read_gold(Bitext(name), LinkFile(name))
    assert first_pair.source == (*SOURCES[0].split(), "!") and gold.sure
    page = open_in_page(name)
    assert page["langs"] == ("en", "de") and page["pairs"][0]["links"] == sorted(gold.sure)
    assert page["pairs"][0]["texts"] == (records[0]["en"], records[0]["de"])
    with pytest.raises(ShiftalignError, match="run the other way"):
        open_in_page(name, langs="de,en")


def test_score_refuses_results_of_opposite_directions(cli):
    frame().to_parquet("a.parquet")
    cli("align", "a.parquet", *LANGS, *MODEL, "-o", "en.parquet")
    cli("align", "a.parquet", "--langs", "de,en", *MODEL, "-o", "de.jsonl")
    assert "opposite directions" in cli("score", "en.parquet", "de.jsonl", status=1).stderr
    assert "AER" in cli("score", "en.parquet", "de.jsonl", "--swap").stdout


def test_the_lexicon_of_a_frame_is_the_same_from_jsonl_and_from_parquet(cli):
    frame().assign(de=[None, *TARGETS[1:]]).to_parquet("a.parquet")
    for name in "out.parquet", "out.jsonl":
        cli("align", "a.parquet", *LANGS, *MODEL, "--raw", "-o", name)
    expected = lexicon(pd.read_parquet("out.parquet"))
    assert lexicon(pd.read_json("out.jsonl", lines=True)) == expected != []


def test_filter_keeps_a_records_own_fields_between_jsonl_and_parquet(keep):
    records = [
        {"translation": pair | {"fr": "x"}, "source": "web", "reasons": "mine"}
        for pair in [TRANSLATIONS[0], *TRANSLATIONS[:11]]
    ]
    Path("a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    pq.write_table(pa.Table.from_pylist(records), "a.parquet")
    kept, rejected = keep("a.jsonl", "-o", "kept.parquet", "--rejected", "rejected.csv")
    assert pq.read_table("kept.parquet").to_pylist() == [records[k] for k in kept]
    assert list(pd.read_csv("rejected.csv").source) == [
        records[k]["translation"]["en"] for k in rejected
    ]
    keep("a.parquet", "-o", "kept.jsonl", "--rejected", "rejected.jsonl")
    lines = Path("kept.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == [records[k] for k in kept]
    first = json.loads(Path("rejected.jsonl").read_text().splitlines()[0])
    assert first | {"reasons": first.pop("reasons_2")} == records[rejected[0]]


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(12), pd.RangeIndex(124, 100, -2, name="row"), pd.RangeIndex(12, name="n")],
)
def test_filter_keeps_an_index_that_pandas_stored_as_a_range(index, keep):
    table = frame().assign(de=[None, *TARGETS[1:]]).set_axis(index)
    table.to_parquet("a.parquet", row_group_size=5)
    kept, rejected = keep("a.parquet", "-o", "kept.parquet", "--rejected", "rejected.jsonl")
    pd.testing.assert_frame_equal(
        pd.read_parquet("kept.parquet"), table.iloc[kept], check_freq=False
    )
    if index.name == "row":
        assert list(pd.read_json("rejected.jsonl", lines=True).row) == list(index[rejected])


@pytest.mark.parametrize(
    ("column", "values", "n_kept"),
    [("key", ["k0", "k1", "k2"], 1), ("context", ["menu", "door", "menu"], 2)],
)
def test_files_and_frames_have_the_same_duplicates(column, values, n_kept):
    table = pd.DataFrame({column: values, "en": SOURCES[0], "de": TARGETS[0]})
    table.set_index(column).to_parquet("a.parquet")
    table.to_json("a.jsonl", orient="records", lines=True)
    table.to_csv("a.csv", index=False)
    skipped = "language", "mismatch", "missing", "added"
    for aligner in Aligner(MODEL[1], threads=1), Aligner(method="counts", fast=True, threads=1):
        judge = Filter(aligner, langs="en,de", skip=skipped)
        assert sum(verdict.keep for verdict in judge.check_batch(table)) == n_kept
    for name in "a.parquet", "a.jsonl", "a.csv":
        assert judge.filter_file(name, output=f"kept.{name}").n_kept == n_kept


def test_shards_of_jsonl_are_refused_with_a_cure_that_works(cli):
    Path("js").mkdir()
    for k in 0, 1:
        frame()[["de", "en"]][6 * k : 6 * k + 6].to_json(
            f"js/{k}.jsonl.zst", orient="records", lines=True
        )
    for path in "js/*.jsonl.zst", "js":
        assert "into one file with cat" in cli("align", path, *LANGS, status=1).stderr
    Path("all.jsonl.zst").write_bytes(b"".join(map(Path.read_bytes, sorted(Path("js").iterdir()))))
    assert pairs_in_file("all.jsonl.zst") == PAIRS


def test_a_small_memory_is_named_as_the_cause_of_learning_little(cli):
    pairs = (line.split(" ||| ") for line in invented.bitext(2000).splitlines())
    Path("text").write_text("".join(f"{f'{en} ' * 8}||| {f'{de} ' * 8}\n" for en, de in pairs))
    flags = "--method", "counts", "--fast", "--threads", "1", "--memory", "0.001"
    assert "Raise --memory" in cli("align", "text", *flags).stderr
