"""Reading glossaries, and finding their terms in a sentence."""

import openpyxl
import pytest
from hypothesis import given, strategies as st

from shiftalign import ShiftalignError
from shiftalign.formats.cells import escape_formula, unescape_formula
from shiftalign.formats.glossary import glossary_of, read_glossary
from shiftalign.formats.terms.tables import write_xlsx
from shiftalign.text.terms import Entry, find_terms

TERMS = {"mouse": "souris", "hard drive": "disque dur, interne"}
TBX = """<?xml version="1.0"?>{}<martif type="TBX"><text><body>
<termEntry><langSet xml:lang="en-US"><tig><term>mouse</term></tig></langSet>
<langSet xml:lang="de"><tig><term>Maus</term></tig></langSet>
<langSet xml:lang="fr"><tig><term>mulot</term>
<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
<tig><term>{}</term></tig></langSet></termEntry>
<termEntry><langSet xml:lang="fr"><tig><term>disque dur, interne</term></tig></langSet>
<langSet xml:lang="en"><tig><term>hard drive</term></tig></langSet></termEntry>
</body></text></martif>"""
FILES = {
    "plain.tsv": "mouse\tsouris\nhard drive\tdisque dur, interne\n",
    "excel.csv": '\ufeffmouse,souris\r\nhard drive,"disque dur, interne"\r\n,\r\n',
    "european.csv": "Source;Target;Note\nmouse;souris;\nhard drive;disque dur, interne;IT\n",
    "hint.csv": "sep=;\nmouse;souris\nhard drive;disque dur, interne",
    "names.tsv": "French\tGerman\tEnglish\nsouris\tMaus\tmouse\n"
    "disque dur, interne\t\thard drive\n",
    "codes.txt": "My terms\nen-US\tfr_FR\n mouse \tsouris\n\nhard drive\tdisque dur, interne\n",
    "repeated.tsv": "mouse\tsouris\nMouse\tsouris\nhard drive\tdisque dur, interne\n",
    "counted.tsv": "source\ttarget\tcount\nmouse\trat\t2\nmouse\tsouris\t10\n"
    "hard drive\tdisque dur, interne\t1\n",
    "terms.tbx": TBX.format("", "souris"),
}


def read(path):
    return {e.source: e.target for e in read_glossary(path, ("en", "fr")).entries.values()}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_terms(name, write):
    assert read(write(name, FILES[name])) == TERMS


def test_a_first_row_of_ordinary_words_is_a_term(write):
    assert read(write("t.csv", "source,origine\nmouse,souris\n"))["source"] == "origine"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "mouse,souris\nhard drive,disque dur, interne\n", "line 2: 3 cells"),
        ("t.csv", 'mouse,souris\ncat,"chat\n', "line 2"),
        ("t.csv", "mouse souris\n", "line 1: a row needs"),
        ("t.csv", "English,German\nmouse,Maus\n", "no column for fr"),
        ("t.csv", "mouse,souris\ndesk,écritoire\n".encode("cp1252"), "line 2: not valid utf-8"),
        ("t.tsv", "a" * 301 + "\tb\n", "line 1: .*300 characters"),
        ("t.xlsx", "PK", "not a whole xlsx"),
        ("t.ods", "PK", "TSV, CSV, xlsx or TBX"),
        ("t.tbx", "<martif><text>", "not well-formed"),
        ("t.tbx", TBX.format("", "x").replace('"fr"', '"it"'), "languages are de, en, en-US, it"),
    ],
)
def test_bad_files_name_the_cause(name, content, message, write):
    with pytest.raises(ShiftalignError, match=message):
        read(write(name, content))


def test_an_external_entity_is_not_read(write):
    doctype = f'<!DOCTYPE martif [<!ENTITY x SYSTEM "{write("secret", "souris")}">]>'
    with pytest.raises(ShiftalignError, match="&x; is not resolved"):
        read(write("t.tbx", TBX.format(doctype, "&x;")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The MOUSE's mousetrap, and a mouse.", ["MOUSE", "mouse"]),
        ("A hard  drive is a hard thing to drive", ["hard  drive", "drive"]),
        ("l’e\u0301cole", ["e\u0301cole"]),
        ("🙂 我喜欢鼠标和猫", ["鼠标"]),
        ("C++ and C#", ["C++"]),
    ],
)
def test_matching_is_by_whole_words_longest_first_in_any_case(text, expected):
    glossary = glossary_of(TERMS | dict.fromkeys(["drive", "école", "鼠标", "c++"], "x"), "test")
    assert [text[start:end] for start, end, *_ in find_terms(text, [glossary])] == expected


@given(st.text("'=+-@a1 ", max_size=5))
def test_a_guarded_cell_is_no_formula_and_reads_back(cell):
    assert not escape_formula(cell).startswith(tuple("=+-@"))
    assert unescape_formula(escape_formula(cell)) == cell


@pytest.mark.parametrize(
    "text",
    [
        'mouse,pointeur,"noun; masculine"\n',
        "Term [en],Description [en],Term [fr]\nmouse,a device,pointeur\n",
        "source,target,status\nmouse,mulot,Forbidden\nmouse,pointeur,\n",
    ],
)
def test_other_columns_do_not_mislead(write, text):
    (entry,) = read_glossary(write("a.csv", text), ("en", "fr")).entries.values()
    assert entry[:2] == ("mouse", "pointeur")


def test_a_workbook_has_counts_as_numbers_and_terms_as_text(write):
    entry = Entry("007", "12", "", (("count", "3"), ("p_target_given_source", "0.500000")))
    path = write("a.xlsx", b"".join(write_xlsx([entry], None)))
    assert list(openpyxl.load_workbook(path).active.values)[1] == ("007", "12", 3, 0.5)
    assert list(read_glossary(path, None).entries) == ["007"]
