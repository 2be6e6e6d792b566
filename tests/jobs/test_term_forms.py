"""`lexicon` lists a term once, in its base form, and `--lookup` finds it in any form."""

import csv
import sys

import pytest
from conftest import TINY
from linked import linked

from shiftalign import Aligner, extract_terms, lexicon, look_up, look_up_in_file

RUSSIAN = [
    linked("Open the folder", "Откройте папку", "0-0 2-1"),
    linked("Names of folders", "Имена папок", "0-0 2-1"),
    linked("It is in the folder", "Он в папке", "0-0 2-1 4-2"),
    linked("With folders", "С папками"),
    linked("The database is full", "База данных полна", "1-0 1-1 3-2"),
    linked("Connect to the database", "Подключитесь к базе данных", "0-0 1-1 3-2 3-3"),
    linked("Copy the databases", "Скопируйте базы данных", "0-0 2-1 2-2"),
]
KOREAN = [
    linked("Delete the token", "토큰을 삭제", "0-1 2-0"),
    linked("The token expired", "토큰이 만료됨", "1-0 2-1"),
    linked("Length of the token", "토큰의 길이", "0-1 3-0"),
    linked("Delete the gateway", "게이트웨이를 삭제", "0-1 2-0"),
    linked("The gateway", "게이트웨이", "1-0"),
]


def listed(alignments, langs):
    return {entry.source: entry for entry in extract_terms(alignments, min_count=2, langs=langs)}


def test_inflected_forms_are_one_row_in_the_base_form():
    terms = listed(RUSSIAN, "en,ru")
    assert terms["folder"][1:3] == ("папка", 4)  # The corpus never has this form.
    assert terms["folder"].source_forms == ("folders",)
    assert terms["database"][1:3] == ("база данных", 3)
    assert set(terms["database"].target_forms) == {"базе данных", "базы данных"}
    assert terms["database"].example == ("Connect to the database", "Подключитесь к базе данных")


@pytest.mark.parametrize(
    ("verb", "participle", "german"),
    [("Delete", "deleting", "Löschen"), ("Save", "saving", "Speichern")],
)
def test_a_verb_is_listed_uninflected_and_never_as_another_word(verb, participle, german):
    alignments = [
        linked(verb, german),
        linked(f"Error {participle}", f"Fehler beim {german}", "1-2"),
        linked(f"Problem {participle}", f"Problem beim {german}", "1-2"),
    ]
    [entry] = listed(alignments, "en,de").values()
    assert (entry.source, entry.target) == (verb.lower(), german.lower())
    assert entry.source_forms == (participle,)


def test_without_dictionaries_a_form_of_the_corpus_is_listed(monkeypatch):
    monkeypatch.setitem(sys.modules, "simplemma.strategies", None)
    terms = listed(RUSSIAN, "en,ru")
    assert terms["folder"].target in ("папку", "папке") and terms["folder"].count == 4


def test_korean_particles_come_off_and_the_end_of_a_word_stays():
    terms = listed(KOREAN, "en,ko")
    assert (terms["token"][1:3], terms["gateway"][1:3]) == (("토큰", 3), ("게이트웨이", 2))


def test_a_phrase_whose_words_agree_is_never_made_up():
    pairs = [
        linked("for unsaved changes", "für ungespeicherte Änderungen"),
        linked("with unsaved changes", "mit ungespeicherten Änderungen"),
    ]
    assert listed(pairs, "en,de")["unsaved changes"].target == "ungespeicherte Änderungen"


def test_copies_and_everyday_words_are_left_out():
    pairs = [linked("ctrl-a", "ctrl-a"), linked("example", "例子"), linked("kernel", "内核")] * 2
    filler = [linked(*[" ".join(map(str, range(100)))] * 2)] * 40
    assert list(listed(pairs + filler, "en,zh")) == ["kernel"]


def test_the_table_has_forms_and_an_example_after_the_old_columns(cli, write, tmp_path):
    text = write("a.txt", "two folders ||| zwei Ordner\nin a folder ||| in Ordnern\n")
    links = write("a.links", "0-0 1-1\n0-0 2-1\n")
    output = tmp_path / "a.csv"
    cli("lexicon", text, "--links", links, "--langs=en,de", "--phrases=4", "-o", output)
    header, row = list(csv.reader(output.read_text("utf-8-sig").splitlines()))[:2]
    assert dict(zip(header, row, strict=True)) == {
        "source": "folder",
        "target": "Ordner",
        "count": "2",
        "p_target_given_source": "1.000000",
        "p_source_given_target": "1.000000",
        "source_forms": "folders",
        "target_forms": "Ordnern",
        "example": "two folders",
        "its_translation": "zwei Ordner",
    }


FORMS = [
    ("tr", "ışık", "Işık"),
    ("tr", "ışık", "ışıkları"),
    ("el", "πόρτα", "ΠΟΡΤΑ"),
    ("ko", "파일", "파일을"),
    ("ru", "запись", "записи"),
    ("ru", "список", "списками"),
    ("he", "קובץ", "בקובץ"),
    ("ar", "ملف", "الملف"),
]


@pytest.mark.parametrize(("language", "term", "written"), FORMS)
def test_a_look_up_finds_other_forms(language, term, written):
    [rendering] = look_up(term, [linked("word", written)], langs=f"en,{language}")
    assert rendering[:3] == ("word", 1, "target")


def test_a_look_up_aligns_the_pairs_that_hold_another_form(write):

    aligner = Aligner(TINY)
    path = write("a.tsv", "".join(f"word\t{written}\n" for _, _, written in FORMS))
    for term in "πόρτα", "파일", "קובץ":
        assert [found.count for found in look_up_in_file(term, path, aligner=aligner)] == [1]


@pytest.mark.parametrize(
    ("langs", "term", "written"),
    [("ko,en", "파일", "파일럿"), ("tr,en", "sık", "SİK"), ("en,de", "developer", "development")],
)
def test_a_look_up_leaves_out_other_words(langs, term, written):
    assert look_up(term, [linked(written, "x")], langs=langs) == []


def test_a_look_up_counts_the_forms_of_a_translation_together():
    [rendering] = look_up("token", [*KOREAN, linked("tokens", "토큰")], langs="en,ko")
    assert rendering[:2] == ("토큰", 4)


def test_a_dictionary_of_words_joins_capitals_but_not_accents():
    words = [("light", "ışık"), ("Light", "Işık"), ("door", "πόρτα"), ("DOOR", "ΠΟΡΤΑ")]
    words += [("when", "πότε"), ("never", "ποτέ")]
    entries = {entry[:3] for entry in lexicon(linked(*pair) for pair in words)}
    assert entries == {
        ("light", "ışık", 2),
        ("door", "πόρτα", 2),
        ("when", "πότε", 1),
        ("never", "ποτέ", 1),
    }
