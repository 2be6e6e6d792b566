"""Every file type's writer puts back what its reader read."""

from pathlib import Path

import pytest
from copying import copied
from hypothesis import given, settings, strategies as st

from shiftalign import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.copies import for_other_file_type
from shiftalign.formats.glossary import read_glossary
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.records import InputFile, LinkRecord, Row
from shiftalign.formats.table import (
    AnnotationType,
    LinkType,
    PairType,
    TermType,
    file_types,
    type_of_file,
)
from shiftalign.links.aer import Gold
from shiftalign.text.terms import Entry
from shiftalign.text.words import Pair

PAIR_TYPES = file_types(PairType)
LANGS = ("en", "fr")
TMX = """<?xml version="1.0"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<!-- made by hand --><tmx version="1.4"><header srclang="en"><note>a &amp; b</note></header>
<body>
  <tu tuid="1"><prop type="x">kept</prop><!-- why -->
    <tuv xml:lang="en">
    <seg>a <bpt i="1">&lt;b></bpt>r<!-- c -->ed<ept i="1">&lt;/b></ept> car</seg></tuv>
    <tuv xml:lang="fr"><seg><![CDATA[une <voiture>]]></seg></tuv></tu>
  <?pause?>
  <tu><tuv xml:lang="en"><seg>alone</seg></tuv></tu>
</body></tmx><!-- end -->
"""
XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:s="urn:s">
<file source-language="en" target-language="fr"><header><s:tool name="x"/></header><body>
<group id="g"><note>first</note>
<trans-unit id="1" s:locked="yes"><source>a <g id="1">red</g><x id="2" ctype="lb"/>car</source>
<target state="new">une voiture</target></trans-unit> between </group><group id="empty"/>
<trans-unit id="2"><source>cat</source></trans-unit></body></file>
<file source-language="de" target-language="it"><body>
<trans-unit id="3"><source>Hund</source><target>cane</target></trans-unit></body></file></xliff>
"""
XLIFF_2 = """<x:xliff version="2.0" xmlns:x="urn:oasis:names:tc:xliff:document:2.0" srcLang="en"
trgLang="fr"><x:file id="f"><x:unit id="u"><x:notes><x:note>n</x:note></x:notes>
<x:segment id="a"><x:source>One.</x:source><x:target>Un.</x:target></x:segment>
<x:ignorable><x:source> </x:source></x:ignorable>
<x:segment><x:source>Two.</x:source><x:target>Deux.</x:target></x:segment></x:unit>
<x:unit id="v"><x:segment><x:source><x:pc id="1">Go</x:pc></x:source></x:segment></x:unit>
</x:file></x:xliff>
"""


def rows_of(path):
    return list(Bitext(path, raw=True, langs=LANGS))


def written(path, rows):
    return "".join(type_of_file(PairType, path).write(rows, LANGS))


def copy_of(path, left_out=()):
    return copied(path, Path(path).with_stem("copy"), left_out).decode()


def as_bytes(pieces):
    return b"".join(k if isinstance(k, bytes) else k.encode() for k in pieces)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "a  b|||x \r\n\nno bars\na ||| b ||| c\nlast\tline"),
        ("a.tsv", '"a ""b"""\tx\t\t\r\n1\t2\t3\n'),
        ("a.jsonl", '{ "n": 1.0, "target":"x", "source":"\\u00e9" }\r\n\n[3]\n'),
    ],
)
def test_lines_come_back_unchanged_even_if_malformed(name, text, write):
    path = write(name, text)
    assert copy_of(path) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.tmx", TMX), ("a.xlf", XLIFF_1), ("b.xlf", XLIFF_2)],
    ids=["tmx", "1", "2"],
)
def test_xml_comes_back_as_it_was_spelled(name, text, write):
    path = write(name, text)
    assert copy_of(path) == text


def test_xml_of_many_parser_chunks_comes_back(write):
    unit = '<unit id="{0}"><segment><source>a {0}</source><target>b</target></segment> </unit>\n'
    text = f"<xliff><file>{''.join(map(unit.format, range(3000)))}</file></xliff>"
    path = write("a.xlf", text)
    assert copy_of(path) == text


def test_a_unit_can_be_left_out_and_the_rest_stays(write):
    path = write("a.xlf", XLIFF_1)
    kept = copy_of(path, left_out=[1])
    assert [row.id for row in rows_of(write("b.xlf", kept))] == ["1", "3"]
    assert "<note>first</note>" in kept


def test_a_row_keeps_its_id_its_other_keys_and_its_codes(write):
    row = rows_of(write("a.xlf", XLIFF_1))[0]
    assert (row.id, row.source) == ("1", "a red car")
    offsets = row.source_segment.code_offsets()
    assert [(offset, code.text, code.markup) for code, offset in offsets.items()] == [
        (2, "", '<g id="1">'),
        (5, "", "</g>"),
        (5, " ", '<x id="2" ctype="lb"/>'),
    ]
    changed = for_other_file_type(row)._replace(target="<rouge>")
    (again,) = rows_of(write("b.xlf", written("b.xlf", [changed])))
    # The lock is another tool's attribute, which only the original has.
    assert row.is_exempt and again._replace(original=None) == changed._replace(exemption=None)

    (record,) = rows_of(write("a.jsonl", '{"source": "a", "target": "b", "page": 3}'))
    changed = record._replace(target="c", original=None)
    assert written("a.jsonl", [changed]) == '{"source": "a", "target": "c", "page": 3}\n'


def test_a_line_that_was_too_long_to_read_is_not_silently_lost(write, monkeypatch):
    line = "a" * 300_000 + " ||| b\n"
    path = write("a.txt", line)
    assert copy_of(path) == line
    monkeypatch.setattr("shiftalign.formats.records.MAX_COPIED_CHARACTERS", 250_000)
    with pytest.raises(ShiftalignError, match="too long"):
        copy_of(path)


WORDS = st.lists(st.text("ab\"<&=é,'", min_size=1, max_size=4), min_size=1, max_size=4).map(tuple)


@settings(max_examples=25)
@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=4))
@pytest.mark.parametrize("name", PAIR_TYPES)
def test_new_pairs_are_read_as_they_were_written(name, tmp_path_factory, pairs):
    file_type, rows = PAIR_TYPES[name], [Row(" ".join(a), " ".join(b)) for a, b in pairs]
    path = tmp_path_factory.getbasetemp() / f"new{(*file_type.suffixes, '.txt')[0]}"
    path.write_bytes(as_bytes(file_type.write(rows, LANGS)))
    assert [row.texts for row in rows_of(str(path))] == [row.texts for row in rows]


@settings(max_examples=25)
@given(
    st.lists(st.frozensets(st.tuples(st.integers(0, 2), st.integers(0, 3))), min_size=1, max_size=4)
)
@pytest.mark.parametrize("name", file_types(LinkType))
def test_links_are_read_as_they_were_written(name, tmp_path_factory, corpus):
    words = Pair(("NULL", "({", "a b"), tuple("wxyz"))
    records = [LinkRecord(Gold(cells, cells), words=words) for cells in corpus]
    path = tmp_path_factory.getbasetemp() / "links"
    path.write_text("".join(file_types(LinkType)[name].write(records)), encoding="utf-8")
    file = LinkFile(str(path))
    assert file.file_type.name == name
    assert [record.links.sure for record in file] == corpus


@pytest.mark.parametrize("file_type", file_types(TermType).values(), ids=lambda row: row.name)
def test_terms_are_read_as_they_were_written(file_type, write):
    terms = [("=A1", "+1"), ('say "a, b"', "<dire> & ;"), ("cat", "chat")]
    text = as_bytes(file_type.write([Entry(*term, "") for term in terms], LANGS))
    entries = file_type.read(InputFile(write(f"terms{file_type.suffixes[0]}", text), langs=LANGS))
    assert [entry[:2] for entry in entries] == terms
    assert b"\n=A1" not in text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("conll", "# id = 1\n1\tAnna\tNNP\tB-PER\n2\tran\tVBD\tO\n\nGo VB O\n\n"),
        ("conllu", "# sent_id = 1\n1\tAnna\t_\tPROPN\t_\t_\t0\troot\t_\t_\n\n"),
        ("spans", '{"id": 4, "text": "a b", "spans": [{"start": 0, "end": 1, "label": "X"}]}\n'),
        ("xml", "a <b>b</b>\n<broken\n"),
    ],
)
def test_annotations_come_back(name, text, write):
    file_type = file_types(AnnotationType)[name]
    assert "".join(file_type.write(file_type.read(InputFile(write("a", text))))) == text


def test_a_lexicon_takes_the_type_that_its_name_promises(cli, write, tmp_path):
    flags = write("text", "red car ||| voiture rouge\n"), "--links", write("links", "0-1 1-0\n")
    assert "--langs" in cli("lexicon", *flags, "-o", tmp_path / "out.tbx", status=1).stderr
    assert not list(tmp_path.glob("out*"))
    for name, start in ("out.tbx", "<?xml"), ("out.csv", "source,target,count"):
        cli("lexicon", *flags, "--langs", "en,fr", "-o", tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)
        assert read_glossary(str(tmp_path / name), LANGS).entries["red"].target == "rouge"
