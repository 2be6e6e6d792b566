"""The text of XLIFF and TMX units, and which language stands in for which."""

import pytest

from shiftalign import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.glossary import read_glossary
from shiftalign.text.languages import best_tags

ONE = (
    '<xliff xmlns:mq="m"><file source-language="en" target-language="fr">'
    "<body>{}</body></file></xliff>"
)
TWO = (
    '<xliff srcLang="en" trgLang="fr"><file><unit id="1">'
    "<segment>{}</segment></unit></file></xliff>"
)


def rows(write, name, text, langs=None):
    return list(Bitext(write(name, text), raw=True, langs=langs))


@pytest.mark.parametrize(
    ("inside", "text"),
    [
        ('voiture <mrk mtype="x-sdl-deleted">bleue</mrk>rouge', "voiture rouge"),
        ('a<mrk mq:tctype="del">b</mrk> <mrk mtype="x-sdl-added">c</mrk>', "a c"),
        ('red<x id="1" equiv-text=" "/>car', "red car"),
        ('red<x id="1" equiv-text="&lt;br/>"/>car', "red car"),
        ('red<ph id="1" ctype="x-tab">{1}</ph>car', "red car"),
        ('e<x id="1" equiv-text="-"/>mail', "e-mail"),
        ('<x id="1" equiv-text="&lt;b>"/>bold', "bold"),
        ('red<ph id="1" equiv=" "/>car', "red car"),
        ('voiture<cp hex="000B"/>rouge', "voiture\x0brouge"),
    ],
)
def test_a_code_gives_the_text_that_it_stands_for(inside, text, write):
    (row,) = rows(
        write,
        "a.xlf",
        TWO.replace("<xliff", '<xliff xmlns:mq="m"').format(f"<source>{inside}</source>"),
    )
    assert row.source == text


def test_each_marked_segment_is_a_pair(write):
    marks = '<mrk mtype="seg" mid="{}">{}</mrk>'
    unit = (
        '<trans-unit id="u"><source>Go. Stop. Wait.</source><seg-source>'
        f"{marks.format(1, 'Go.')} <g>{marks.format(2, 'Stop.')}</g>{marks.format(3, 'Wait.')}"
        f"</seg-source><target>{marks.format(2, 'Halte.')}{marks.format(1, 'Va.')}"
        "</target></trans-unit>"
    )
    found = rows(write, "a.sdlxliff", ONE.format(unit))
    assert [(row.id, row.source, row.target) for row in found] == [
        ("u/1", "Go.", "Va."),
        ("u/2", "Stop.", "Halte."),
        ("u/3", "Wait.", ""),
    ]
    assert "".join(row.original.whole() for row in found).count("<trans-unit") == 1


def test_what_is_not_to_be_translated_is_marked(write):
    unit = "<trans-unit {}><source>SKU 12</source><target>SKU 12</target></trans-unit>"
    no, yes, plain = (unit.format(k) for k in ('translate="no"', 'translate="yes"', ""))
    found = rows(
        write, "a.xlf", ONE.format(f'{no}{plain}<group translate="no">{plain}{yes}</group>')
    )
    assert [bool(row.error) for row in found] == [True, False, True, False]


@pytest.mark.parametrize(
    ("wanted", "tag", "matches"),
    [
        ("zh-CN", "zh-TW", False),
        ("zh-Hans", "zh-TW", False),
        ("fr-FR", "fr-CA", False),
        ("sr-Latn", "sr-Cyrl-RS", False),
        ("zh", "zh-TW", True),
        ("zh-CN", "zh", True),
        ("zh-Hant", "ZH_tw", True),
        ("fr_XX", "fr-CA", True),
        ("kor_Hang", "ko-KR", True),
    ],
)
def test_another_script_or_region_never_stands_in(wanted, tag, matches):
    assert best_tags(wanted, [tag, "en"]) == ([tag] if matches else [])


def test_tmx_and_tbx_name_what_they_pass_over(write, caplog):
    unit = '<tu><tuv xml:lang="en"><seg>a</seg></tuv><tuv xml:lang="{}"><seg>b</seg></tuv></tu>'
    with pytest.raises(ShiftalignError, match="Its languages are en, zh-tw"):
        rows(write, "a.tmx", f"<tmx>{unit.format('zh-TW')}</tmx>", ("en", "zh-CN"))
    both = f"<tmx>{unit.format('zh-CN')}{unit.format('zh-TW')}</tmx>"
    assert [row.error for row in rows(write, "a.tmx", both, ("en", "zh-CN"))] == [
        None,
        "it has zh-TW, and not zh-CN",
    ]
    section = '<langSet xml:lang="{}"><tig><term>{}</term></tig></langSet>'
    concepts = [
        section.format("en", a) + section.format(tag, "x")
        for a, tag in (("a", "fr"), ("b", "fr-CA"))
    ]
    text = "".join(f"<termEntry>{concept}</termEntry>" for concept in concepts)
    assert list(
        read_glossary(write("a.tbx", f"<martif>{text}</martif>"), ("en", "fr-FR")).entries
    ) == ["a"]
    assert "terms in fr-CA are not used" in caplog.text
