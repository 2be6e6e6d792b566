"""The page's small requests, the wording of their messages, and reopening its downloads."""

import ast
import json
import re

import pytest
from conftest import ROOT, TINY
from page_client import PageClient, Refused, shown

from shiftalign import Aligner
from shiftalign.cli.flags import flags_of
from shiftalign.cli.main import main
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.web.wording import with_control_names

ENGLISH = "The pump must be switched off before you open the cover."
GERMAN = "Die Pumpe muss ausgeschaltet werden, bevor Sie die Abdeckung öffnen."


@pytest.fixture(scope="module")
def page():
    return PageClient(Aligner(TINY))


def test_words_are_those_of_opening_the_file(page):
    unit = '<source>Hi,<x id="1" ctype="lb"/><g id="2">you</g>!</source><target>Du!</target>'
    opened = page.open(("a.xlf", f'<xliff><trans-unit id="1">{unit}</trans-unit></xliff>'))
    pairs = [shown(opened["pairs"][0]), {"source": "a", "target": " "}]
    assert page.post("words", raw=True, pairs=pairs)["pairs"] == [
        {side: opened["pairs"][0][side] for side in ("source", "target")},
        {"source": [], "target": [], "error": "the target is empty"},
    ]
    (split,) = page.post("words", raw=False, pairs=[{"source": "a, b", "target": "c"}])["pairs"]
    assert split["source"] == ["a,", "b"]


def test_texts_are_whole_and_exact_unless_the_words_give_them(page):
    long_text = "word " * 9000
    pairs = page.open(("a.txt", f"a . ||| b .\na  . ||| b .\n{long_text}||| b .\n"))["pairs"]
    assert [pair.get("texts") for pair in pairs] == [None, ["a  .", "b ."], [long_text[:-1], "b ."]]
    assert "too long" in pairs[2]["error"] and "read_only" not in pairs[2]


def test_a_template_opens_so_that_it_can_be_filled_in(page):
    opened = page.open(ROOT / "examples/messages.pot")
    assert all(pair["error"] and pair["texts"][0] for pair in opened["pairs"])


def test_the_name_of_a_symfony_file_gives_its_syntax(page):
    unit = '<xliff><trans-unit id="1"><source>a</source><target>b</target></trans-unit></xliff>'
    (pair,) = page.open(("messages+intl-icu.pt_BR.xlf", unit))["pairs"]
    assert pair["context"]["syntaxes"][0] == ["icu"]


def test_links_come_without_the_warning_on_numbers(page):
    pairs = [{"source": ["2", "cats"], "target": ["6", "chats"]}, {"source": [], "target": ["a"]}]
    linked, empty = page.post("align", pairs=pairs, gloss=False)["results"]
    assert linked["links"] and 0 < linked["score"] <= 1
    assert not any("number" in warning for warning in linked.get("warnings", []))
    assert empty == {"links": [], "score": 0, "error": "the source is empty"}
    with pytest.raises(Refused, match="no links for “Gloss”"):
        page.post("align", pairs=pairs, gloss=True)


def test_typed_languages_are_normalised_and_named(page):
    assert page.post("languages", langs=[" zh_tw", "Arabic"], pairs=[]) == {
        "langs": ["zh-TW", "ar"],
        "names": ["Chinese (Taiwan)", "Arabic"],
        "problems": [],
    }
    answer = page.post("languages", langs=["", "ppk"], pairs=[{"source": "a", "target": GERMAN}])
    assert (answer["langs"], answer["names"][0], answer["problems"]) == (
        [None, "ppk"],
        None,
        [],
    )


@pytest.mark.parametrize("tag", ["xx", "und", "en,de", "english please", "de-", "?", "x-mine", "1"])
def test_a_tag_that_is_no_language_is_refused(page, tag):
    with pytest.raises(Refused, match=r"422: .* is no language"):
        page.post("languages", langs=["en", tag], pairs=[])


@pytest.mark.parametrize(
    ("langs", "problem"),
    [
        (["en", "de-CH"], ""),
        (["en", "zh-CN"], "The target seems to be German, not Chinese."),
        (["de", "en"], "The languages seem to be exchanged"),
    ],
)
def test_text_in_another_language_is_a_problem(page, langs, problem):
    pairs = [{"source": ENGLISH, "target": GERMAN}, *[{"source": ENGLISH, "target": ENGLISH}] * 3]
    problems = page.post("languages", langs=langs, pairs=pairs)["problems"]
    assert [text[: len(problem)] for text in problems] == [problem] * bool(problem)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("It is odd. Use `method='counts'`; or give `langs`.", "It is odd; or give “Languages”."),
        ("a.txt: it is odd; see `output`", "a.txt: it is odd"),
        ("“Set `raw`. Or `output`” stays", "“Set `raw`. Or `output`” stays"),
    ],
)
def test_advice_with_no_control_is_dropped_and_the_users_text_is_not(message, expected):
    assert with_control_names(message) == expected


def test_no_message_of_the_parts_that_the_page_uses_names_an_argument():
    parts = "formats text links checks terminology pairing placing jobs/pair jobs/check web"
    arguments, n_messages = "|".join(flags_of(main)), 0
    patterns = [f"{part}/**/*.py" for part in [*parts.split(), "jobs/project/documents"]]
    for pattern in [*patterns, "methods/language_check.py", "pipeline/pipeline.py"]:
        for path in (ROOT / "src/shiftalign").glob(pattern):
            source = path.read_text()
            if path.name in ("app.py", "server.py") or "`" not in source:  # These are the API's.
                continue
            for message in messages_in(ast.parse(source)):
                n_messages += 1
                left = re.search(
                    rf"`({arguments})[`=]|(?<![\w-])--[a-z]", with_control_names(message)
                )
                assert not left, (path.name, message)
    assert n_messages > 40


def messages_in(node):
    """Yield each string but a docstring that names an argument, with X for its fields."""
    if isinstance(node, ast.JoinedStr | ast.Constant):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        text = "".join(str(k.value) if isinstance(k, ast.Constant) else "X" for k in parts)
        if re.search(r"`[a-z_]+[`=]", text):
            yield text
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from messages_in(child)


@pytest.mark.parametrize(
    ("route", "files", "wanted"),
    [
        ("open", {"text": ("My file.txt", "é ||| è\n".encode("utf-16"))}, "“Encoding”"),
        ("open", {"text": ("My file.xlf", "<a>")}, "My file.xlf is not well-formed"),
        ("open", {"text": ("My file.xlsx", "a")}, "My file.xlsx"),
        ("open", {"text": ("My file.a", "a ||| b"), "translation": ("b", "c")}, "give it alone"),
        ("open", {"text": ("My file.txt", "a ||| b\nc\td\te\n" + "f ||| g\n" * 9)}, "“Columns”"),
        ("pair", {"text": ("My file.docx", "a"), "translation": ("b", "c")}, "My file.docx"),
        ("pair", {"text": ("My file.epub", "a"), "translation": ("b", "c")}, "My file.epub"),
        ("glossary", {"glossary": ("My file.tbx", "<martif/>")}, "My file.tbx"),
        ("glossary", {"glossary": ("My file.csv", "en,de,fr\na,b,c\n")}, "My file.csv"),
        ("glossary", {"glossary": ("My file.tsv", "é\tè\n".encode("cp1252"))}, "“Encoding”"),
        ("formatted", {"text": ("My file.txt", "a"), "work": ("w", "{}")}, "request is wrong"),
        (
            "formatted",
            {"text": ("My file.txt", "a"), "work": ("w", '{"langs": ["en", "de"], "pairs": []}')},
            "My file.txt is not known to be DOCX",
        ),
    ],
)
def test_messages_name_the_users_file_and_the_pages_controls(page, route, files, wanted):
    try:
        text = json.dumps(page.upload(route, files), ensure_ascii=False)
    except Refused as refusal:
        text = str(refusal)
    assert wanted in text
    assert not re.search(r"`|--[a-z]|/tmp|\b(text|glossary|translation)\.[a-z]", text)
    assert route != "glossary" or "“Columns”" not in text


def test_a_whole_file_from_the_page_is_read_with_blank_and_unlinked_pairs(page, write):
    records = [
        {"source": [], "target": [], "source_text": "", "target_text": "", "checked": False},
        {"source": [], "target": [], "source_text": "Open.", "target_text": "", "checked": False},
        {"source": ["a"], "target": ["b"], "checked": False, "score": None},
        {"source": ["c"], "target": ["d"], "links": [[0, 0]], "checked": True},
    ]
    path = write("a.linked.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    golds = [set(gold.sure) for _, gold in read_gold(Bitext(path), LinkFile(path))]
    assert golds == [set(), set(), set(), {(0, 0)}]
    for files in {"text": path}, {"text": path, "links": path}:
        pairs = page.upload("open", files)["pairs"]
        assert [pair.get("links") for pair in pairs] == [None, None, None, [[0, 0]]]
        assert pairs[1]["texts"] == ["Open.", ""]
