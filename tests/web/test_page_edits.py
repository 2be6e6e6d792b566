"""A corpus is downloaded with the user's edits, and with every other byte as it was."""

import gzip
import lzma
import random
import shutil
import subprocess
from difflib import SequenceMatcher

import pytest
from conftest import TINY
from page_client import PageClient, Refused, downloaded, shown
from translate.storage.tmx import tmxfile

from shiftalign import Aligner

XLIFF = """<?xml version="1.0" encoding="{}"?>\r
<xliff version='1.2' xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">\r
<file source-language="en" target-language="de"><body><!-- caf&#233; -->\r
<trans-unit id="0" translate="no"><source>Acme</source></trans-unit>\r
<trans-unit id="1"><source>Press &lt;1/&gt; or <g id="1">Stop</g><x id="2"/></source>\r
 <target state="needs-review-translation" state-qualifier="mt-suggestion">&lt;1/&gt; oder \
<g id="1">Halt</g><x id="2" ctype="x-own"/></target></trans-unit>\r
<trans-unit id="2" approved="yes"><source>Open</source><target>Öfnen</target></trans-unit>\r
<trans-unit id="3"><source>Hi <x id="NAME"/></source></trans-unit>\r
<trans-unit id="4"><source>A. B.</source><seg-source><mrk mtype="seg" mid="1">A.</mrk> \
<mrk mtype="seg" mid="2">B.</mrk></seg-source><target><mrk mtype="seg" mid="1">a.</mrk> \
<mrk mtype="seg" mid="2">b.</mrk></target><sdl:seg-defs><sdl:seg id="1" locked="true"/>\
<sdl:seg id="2" conf="Draft" origin="tm" percent="80"/></sdl:seg-defs></trans-unit>\r
</body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" srcLang="en" trgLang="de"><file id="f"><unit id="u">
<originalData><data id="d1">&lt;b></data><data id="d2">&lt;/b></data></originalData>
<segment state="initial" subState="x:y"><source><ph id="1" dataRef="d1"/>Go<ph id="2" dataRef="d2"/>
</source></segment></unit></file></xliff>"""
PO = """msgid ""
msgstr ""
"Language: de\\n"
"Content-Type: text/plain; charset={}\\n"
"Plural-Forms: nplurals=2; plural=n != 1;\\n"

#, read-only
msgid "Acme"
msgstr "Äcme"

#: a.c:1
#, fuzzy, c-format
#| msgid "Shut %s"
msgid "Open %s"
msgstr "%s schließen"

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#, fuzzy
msgid "Done\\n"
msgstr "Fertig\\n"
"""
TMX = """<?xml version="1.0" encoding="ISO-8859-1"?>
<tmx version="1.4"><header srclang="en"/><body>
 <tu><tuv xml:lang="de"><seg>Tür</seg></tuv><tuv xml:lang="en"><seg>Dor</seg></tuv></tu>
 <tu><tuv xml:lang="en"><seg>Bad</seg></tuv><tuv xml:lang="de"><seg>Gut</seg></tuv></tu>
 <tu><prop type="x-plain_side">target</prop><tuv xml:lang="en"><seg><bpt i="1">&lt;b></bpt>Go\
<ept i="1">&lt;/b></ept></seg></tuv><tuv xml:lang="de"><seg>Los</seg></tuv></tu>
</body></tmx>"""


@pytest.fixture(scope="module")
def page():
    return PageClient(Aligner(TINY))


def replaced(text, *changes):
    for old, new in changes:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_xliff_gets_its_targets_and_states_in_its_own_encoding(page, encoding):
    text = XLIFF.format(encoding)
    file = "job.sdlxliff", text.encode(encoding)
    opened = page.open(file)
    assert opened["is_localisation"]
    assert opened["write_back"] == {"sides": [False, True], "can_leave_out": False}
    assert opened["pairs"][1]["texts"] == [
        "Press <1/> or <2>Stop</2><3/>",
        "<1/> oder <2>Halt</2><3/>",
    ]
    targets = {1: "<2>Stopp</2> & <1/><3/>", 2: "Öffnen", 3: "Hallo <1/>", 5: "c."}
    edits = [{"index": index, "target": target} for index, target in targets.items()]
    expected = replaced(
        text,
        ('needs-review-translation" state-qualifier="mt-suggestion', "translated"),
        ('&lt;1/&gt; oder <g id="1">Halt</g>', '<g id="1">Stopp</g> &amp; &lt;1/&gt;'),
        ('approved="yes"', 'approved="no"'),
        ("Öfnen", "Öffnen"),
        (
            '"/></source></t',
            '"/></source><target state="translated">Hallo <x id="NAME"/></target></t',
        ),
        (">b.<", ">c.<"),
        ('"Draft" origin="tm" percent="80"', '"Translated" origin="interactive"'),
    )
    assert page.edited(file, *edits) == (expected.encode(encoding), [])
    assert page.edited(file) == (file[1], [])


def test_xliff_2_takes_the_sources_codes_and_stays_compressed(page):
    file = "job.xlf.gz", gzip.compress(XLIFF_2.encode())
    assert page.open(file)["pairs"][0]["texts"] == ["<b1>Go</b1>\n", ""]
    content, _ = page.edited(file, {"index": 0, "target": "<b1>Los</b1>"})
    target = '<target><ph id="1" dataRef="d1"/>Los<ph id="2" dataRef="d2"/></target>'
    changes = ('"initial" subState="x:y"', '"translated"'), ("</source>", "</source>" + target)
    assert gzip.decompress(content).decode() == replaced(XLIFF_2, *changes)


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ({"index": 1, "target": "<2>Halt<3/>"}, "pair 2 .* lacks </2>"),
        ({"index": 1, "target": "<2>Halt</2>"}, "pair 2 .* lacks <3/>"),
        ({"index": 3, "target": "Hallo <1/><1/>"}, "pair 4 .* only the target has <1/>"),
        ({"index": 2, "target": "a\x01"}, "pair 3 .* exactly its text"),
        ({"index": 2, "source": "Shut"}, "pair 3 .* only its translation"),
        ({"index": 2, "left_out": True}, "pair 3 .* left out of job.xlf"),
        ({"index": 4, "target": "x"}, "pair 5 .* locked"),
        ({"index": 6, "target": "x"}, "pair 7 .* only 6 pairs"),
    ],
)
def test_an_edit_that_cannot_be_written_names_its_pair(page, edit, problem):
    with pytest.raises(Refused, match=f"422: {problem}"):
        page.edited(("job.xlf", XLIFF.format("UTF-8")), edit)


def test_a_file_that_is_opened_the_other_way_round_has_its_translation_edited(page):
    file = "job.xlf", XLIFF.format("UTF-8")
    assert page.open(file, langs="de,en")["write_back"]["sides"] == [True, False]
    content, _ = page.edited(file, {"index": 2, "source": "Öffnen"}, langs="de,en")
    assert "<source>Open</source><target>Öffnen<" in content.decode()


@pytest.mark.parametrize(
    ("charset", "encoding"), [("UTF-8", ""), ("ISO-8859-1", ""), ("UTF-16", "utf-16")]
)
def test_po_loses_the_fuzzy_flag_of_an_edited_entry(page, charset, encoding):
    text = PO.format(charset)
    targets = {1: "%s öffnen", 2: "Eine Datei", 3: "%d Dateien"}
    edits = [{"index": index, "target": target} for index, target in targets.items()]
    expected = replaced(
        text,
        ('fuzzy, c-format\n#| msgid "Shut %s"', "c-format"),
        ("schließen", "öffnen"),
        ('[0] ""', '[0] "Eine Datei"'),
        ('[1] ""', '[1] "%d Dateien"'),
    )
    file = "de.po", text.encode(charset)
    assert page.edited(file, *edits, encoding=encoding) == (expected.encode(charset), [])
    with pytest.raises(Refused, match=r"pair 2 .* %d where the program fills in %s"):
        page.edited(file, {"index": 1, "target": "%d öffnen"}, encoding=encoding)


def assert_compiles(content):
    if not shutil.which("msgfmt"):
        pytest.skip("gettext is not installed")
    subprocess.run(["msgfmt", "--check-format", "-o", "-", "-"], input=content, check=True)


def test_an_edit_that_msgfmt_would_refuse_is_marked_fuzzy_with_a_note(page):
    edits = {"index": 2, "target": "Eine Datei"}, {"index": 4, "target": "Erledigt"}
    content, notes = page.edited(("de.po", PO.format("UTF-8")), *edits)
    assert [note[:27] for note in notes] == [f"Pair {n} is marked for review" for n in (3, 5)]
    assert_compiles(content)


def test_tmx_has_both_sides_edited_and_a_unit_left_out(page):
    file = "a.tmx", TMX.encode("latin-1")
    assert page.open(file)["pairs"][2]["texts"] == ["<b1>Go</b1>", "Los"]
    edits = [
        {"index": 0, "source": "Door", "target": "Tür €"},
        {"index": 1, "left_out": True},
        {"index": 2, "source": "<b1>Go on</b1>"},
    ]
    bad_line = TMX.splitlines(keepends=True)[3]
    changes = ("Dor", "Door"), ("Tür", "Tür &#8364;"), (bad_line, ""), (">Go<", ">Go on<")
    assert page.edited(file, *edits) == (replaced(TMX, *changes).encode("latin-1"), [])


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.txt", "a b ||| c\r\nd ||| e\r\nf ||| g", 'a b ||| "x", y\r\nf ||| g'),
        ("a.tsv", '\ufeff"a b"\tc\nd\te\nf\tg\n', '\ufeff"a b"\t"""x"", y"\nf\tg\n'),
        (
            "a.csv",
            'id;target;source\n1;c;"a;b"\n2;e;d\n3;"g";f\n',
            'id;target;source\n1;"""x"", y";"a;b"\n3;"g";f\n',
        ),
        (
            "a.jsonl",
            '{"m":{"target":"c"},"source":"a","target":"c","n":1e0}\n{"source":"d","target":"e"}\n',
            '{"m":{"target":"c"},"source":"a","target":"\\"x\\", y","n":1e0}\n',
        ),
    ],
)
def test_a_table_changes_only_in_the_edited_cell(page, name, before, after):
    assert page.open((name, before))["write_back"] == {"sides": [True, True], "can_leave_out": True}
    edits = {"index": 0, "target": '"x", y'}, {"index": 1, "left_out": True}
    assert page.edited((name, before), *edits) == (after.encode(), [])


def test_a_file_with_links_or_two_files_are_not_written_back(page):
    linked = '{"source": "a", "target": "b", "links": [[0, 0]]}'
    assert page.open(("a.jsonl", linked))["write_back"] is None
    assert page.open(("a.txt", "a ||| b ||| 0-0"))["write_back"] is None
    files = {"text": ("a.en", "a"), "translation": ("a.de", "b")}
    assert page.upload("open", files)["write_back"] is None


def test_another_reader_finds_the_pairs_of_a_downloaded_memory(page):
    pairs = list(map(shown, page.open(("job.xlf", XLIFF.format("UTF-8")))["pairs"]))
    pairs[4]["left_out"] = True
    first, second = ({"text": text, "joint": "", "origins": []} for text in ("甲。", " <乙>&"))
    pairs.append({"sides": [[first, second], [first]], "confidence": 0.5})
    content, notes = downloaded(page.post("tmx", langs=["EN_us", "de"], pairs=pairs))
    units = tmxfile.parsestring(content).units
    assert [(unit.gettarget("en-US"), unit.gettarget("de")) for unit in units[1:]] == [
        ("Open", "Öfnen"),
        ("B.", "b."),
        ("甲。 <乙>&", "甲。"),
    ]
    assert notes == [
        "The file lacks 1 pair that you left out.",
        "The file lacks 2 pairs with an empty side.",
    ]
    assert page.open(("a.tmx", content))["pairs"][0]["texts"] == [
        "Press <1/> or <g1>Stop</g1><x2/>",
        "<1/> oder <g1>Halt</g1><x2/>",
    ]


def test_a_memory_keeps_the_codes_of_a_memory(page):
    pairs = list(map(shown, page.open(("a.tmx", TMX.encode("latin-1")))["pairs"]))
    content, _ = downloaded(page.post("tmx", langs=["en", "de"], pairs=pairs))
    assert b'<seg><bpt i="1">&lt;b></bpt>Go<ept i="1">&lt;/b></ept></seg>' in content
    assert list(map(shown, page.open(("b.tmx", content))["pairs"])) == pairs


@pytest.mark.parametrize("langs", [["en", None], ["en", ""], ["en", "EN"]])
def test_a_memory_needs_two_different_languages(page, langs):
    with pytest.raises(Refused, match=r"two different languages\. Give both in “Languages”"):
        page.post("tmx", langs=langs, pairs=[])


@pytest.mark.parametrize("name", ["django-admin.de.po", "tmxeditor.fr.xlf.xz"])
def test_random_edits_to_a_real_file_change_only_their_own_lines(page, public_data, name):
    content = (public_data / "localisation" / name).read_bytes()
    file = name.removesuffix(".xz"), lzma.decompress(content) if name[-1] == "z" else content
    pairs = list(map(shown, page.open(file)["pairs"]))
    with_codes = [
        k for k, pair in enumerate(pairs) if "<" in pair["target"] or "%" in pair["target"]
    ]
    chosen = random.Random(0).sample(with_codes, 20)
    for index in chosen:
        pairs[index]["target"] = pairs[index]["target"].replace(" ", " ñ & ", 1) + "é"
    edits = [{"index": index, "target": pairs[index]["target"]} for index in chosen]
    edited, _ = page.edited(file, *edits)
    again = list(map(shown, page.open((file[0], edited))["pairs"]))
    assert [(k["source"], k["target"]) for k in again] == [
        (k["source"], k["target"]) for k in pairs
    ]
    changes = SequenceMatcher(None, file[1].splitlines(), edited.splitlines()).get_opcodes()
    assert 0 < sum(kind != "equal" for kind, *_ in changes) <= 2 * len(edits)
    if name.endswith(".po"):
        assert_compiles(edited)
