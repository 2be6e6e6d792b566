"""Records with named fields give the same pairs from JSONL, from Parquet and from Python."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from shiftalign import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.in_memory import pairs_in

PAIRS = [("the red car", "das rote Auto"), ("a small house", "ein kleines Haus")]


@pytest.fixture(params=["jsonl", "parquet", "dictionaries", "columns"])
def read(request, tmp_path):
    def pairs_of(records, langs=None, columns=None):
        langs, path = langs and tuple(langs.split(",")), tmp_path / f"data.{request.param}"
        names = dict.fromkeys(name for record in records for name in record)
        by_column = {name: [record.get(name) for record in records] for name in names}
        if request.param == "dictionaries":
            return list(pairs_in(records, langs, columns))
        if request.param == "columns":
            return list(pairs_in(by_column, langs, columns))
        if request.param == "jsonl":
            path.write_text("".join(json.dumps(record) + "\n" for record in records))
        else:
            pq.write_table(pa.table(by_column), path)
        return [(row.source, row.target) for row in Bitext(str(path), langs=langs, columns=columns)]

    return pairs_of


def records_like(template, pairs=PAIRS):
    """Each is the template with EN and DE replaced by a pair's sides."""
    text = json.dumps(template)
    return [json.loads(text.replace("EN", en).replace("DE", de)) for en, de in pairs]


BY_LANGUAGE = [
    {"id": "7", "translation": {"de": "DE", "en": "EN"}},
    {"translation": {"de": "DE", "en": "EN", "fr": "le chat"}, "source": "a crawl"},
    {"translation": {"deu_Latn": "DE", "eng_Latn": "EN"}},
    {"translations": {"language": ["de", "de", "en"], "translation": ["DE", "nein", "EN"]}},
    {"language": ["de", "en"], "translation": ["DE", "EN"]},
    {"translation": [{"key": "de", "value": "DE"}, {"key": "en", "value": "EN"}]},
    {"texts": {"de": "DE", "en": "EN"}},
    {"translation.de": "DE", "translation.en": "EN"},
    {"de": "DE", "en": "EN", "source": "wiki", "score": 1.5},
    {"de": "DE", "en": "EN", "de_url": "http://a.de/1", "en_url": "http://a.com/1"},
    {"de_AT": "DE", "en-US": "EN", "fr-CA": "le chat"},
    {"German": "DE", "English": "EN"},
    {"url": "http://a.de", "sentence_deu_Latn": "DE", "sentence_eng_Latn": "EN"},
    {"non_english": "DE", "english": "EN"},
]


@pytest.mark.parametrize("template", BY_LANGUAGE, ids=json.dumps)
def test_langs_choose_the_fields_and_the_direction(template, read, caplog):
    assert read(records_like(template), "en,de") == PAIRS
    assert read(records_like(template), "de,en") == [pair[::-1] for pair in PAIRS]
    assert not caplog.text


@pytest.mark.parametrize(
    "template",
    [
        {"target": "DE", "source": "EN", "note": "a note"},
        {"source": "EN", "target": "DE", "titles": {"de": "Titel", "en": "Title"}},
        {"source": "EN", "target": "DE", "de_url": "http://a.de/1", "en_url": "http://a.com/1"},
        {"tgt": "DE", "src": "EN", "id": 3},
        {"src": "EN", "tgt": "DE", "source_words": ["a"], "probabilities": [0.5]},
        {"translation": {"tgt": "DE", "src": "EN"}},
        {"translation": "DE", "text": "EN"},
        {"sourceLang": "eng", "targetLang": "deu", "sourceString": "EN", "targetString": "DE"},
    ],
    ids=json.dumps,
)
@pytest.mark.parametrize("langs", [None, "en,de"])
def test_names_of_roles_need_no_langs(template, langs, read, caplog):
    assert read(records_like(template), langs) == PAIRS
    assert not caplog.text


@pytest.mark.parametrize("names", [("en", "de"), ("sentence1", "sentence2")])
def test_two_fields_that_name_no_direction_are_read_in_order_with_a_warning(names, read, caplog):
    assert read(records_like({"id": "a1", names[0]: "EN", names[1]: "DE"})) == PAIRS
    assert f"{names[0]} is read as the source, and {names[1]} as the target" in caplog.text


@pytest.mark.parametrize(
    ("template", "langs", "message"),
    [
        ({"translation": {"de": "DE", "en": "EN"}}, None, "has de, en. Say which is the source"),
        ({"translation": {"de": "DE", "en": "EN"}}, "en,fr", "has de, en, and no text in fr"),
        ({"de": "DE", "en": "EN", "fr": "un chat"}, None, "has de, en, fr. .*`langs="),
        ({"source": "a crawl", "de": "DE", "fr": "un chat"}, "en,de", "no text in en"),
        ({"id": "12", "en": "EN", "ms": "DE"}, "en,id", "no text in id"),
        ({"en-US": "EN", "en-GB": "EN", "de": "DE"}, "en,de", "may be en-US or en-GB"),
        ({"source": "wiki", "text": "EN", "translation": "DE"}, None, "may be source or text"),
        ({"source": "wiki", "text": "EN", "target": "DE"}, None, "labels such as 'wiki'"),
        ({"first": "EN", "second": "DE", "third": "a b"}, None, "`columns='second,third'`"),
        ({"en_url": "a://b", "de_url": "a://c", "q": "EN", "a": "DE"}, "en,de", "hold labels"),
        ({"text": "EN", "label": "good"}, None, "no names say"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cure(template, langs, message, read):
    with pytest.raises(ShiftalignError, match=message):
        read(records_like(template, PAIRS * 6), langs)


@pytest.mark.parametrize("columns", ["translation.en,mt", "en,MT", "English,3"])
def test_columns_name_any_two_fields(columns, read):
    template = {"n": 1, "translation": {"de": "nein", "en": "EN"}, "mt": "DE"}
    assert read(records_like(template), columns=columns) == PAIRS
    with pytest.raises(ShiftalignError, match=r"no text under n\. Its text is in translation.de"):
        read(records_like(template), columns="n,mt")


@pytest.mark.parametrize("code", ["id", "no", "ppk", "to"])
def test_any_language_can_be_asked_for(code, read):
    assert read(records_like({code: "DE", "en": "EN", "url": "a.b"}), f"en,{code}") == PAIRS
    nested = {"id": "1", "translation": {code: "DE", "en": "EN"}}
    assert read(records_like(nested), f"en,{code}") == PAIRS


def test_a_missing_side_is_empty_and_a_language_may_begin_late(read):
    records = [{"translation": None}, *[{"translation": {"en": "a", "fr": "b"}}] * 80]
    records += [{"translation": {"en": None, "de": "c"}}, {"translation": {"en": "d", "de": "e"}}]
    assert read(records, "en,de") == [("", ""), *[("a", "")] * 80, ("", "c"), ("d", "e")]


def test_lists_of_words_are_kept_whole(read):
    words = ["good", "pupil"], ["học sinh", "giỏi"]
    assert read([{"translation": dict(zip(("en", "vi"), words, strict=True))}], "en,vi") == [words]


def test_a_bad_line_of_jsonl_spoils_only_itself(write):
    lines = ["{", '{"en": "a", "de": 7}', "[]", '{"en": "a", "de": "b", "id": 4}']
    for may_read_ahead in True, False:
        path = write("a.jsonl", "\n".join(lines))
        rows = list(Bitext(path, langs=("en", "de"), may_read_ahead=may_read_ahead))
        assert [bool(row.error) for row in rows] == [True, True, True, False]
        assert (rows[3].texts, rows[3].id, rows[3].langs) == (("a", "b"), "4", ("en", "de"))
