"""Carrying labels, spans and tags over to a translation."""

import json
import re
from xml.etree import ElementTree

import pytest
from conftest import T5_FLAGS
from hypothesis import given, strategies as st
from random_links import random_linker

from shiftalign import Projector, ShiftalignError
from shiftalign.formats.annotations import labelled_words
from shiftalign.formats.records import InputFile
from shiftalign.jobs.project.markup import project_markup
from shiftalign.jobs.project.spans import LabelTask
from shiftalign.segments.markup import parse_markup
from shiftalign.text.spans import bio_labels, chunks_from_labels

TAG = re.compile("<[^>]*>")


@pytest.fixture(scope="module")
def projector(labse):
    return Projector(labse)


def test_labels_follow_their_words(projector):
    result = projector.labels(
        "Anna Berg visited the European Parliament",
        ["B-PER", "I-PER", "O", "O", "B-ORG", "I-ORG"],
        "Das Europäische Parlament wurde von Anna Berg besucht",
    )
    assert result.labels == ("O", "B-ORG", "I-ORG", "O", "O", "B-PER", "I-PER", "O")
    assert all(placement.confidence > 0.7 for placement in result.placements)


def test_every_scheme_of_labels_is_read():
    expected = [(0, 2, "X"), (2, 3, "X"), (4, 5, "Y")]
    for labels in (
        "B-X I-X B-X O B-Y",
        "I-X I-X B-X O I-Y",
        "B-X E-X S-X O S-Y",
        "B-X L-X U-X O U-Y",
    ):
        assert chunks_from_labels(labels.split()) == expected


@given(
    st.lists(st.sampled_from(["O", "B-X", "I-X", "I-Y"]), max_size=9),
    st.integers(0, 9),
    st.integers(),
)
def test_labels_are_valid_whatever_the_links(labels, n, seed):
    task = LabelTask(("w",) * len(labels), labels, ("v",) * n)
    result = task.finish(random_linker(seed).align(task.pairs))
    assert list(result.labels) == bio_labels(chunks_from_labels(result.labels), n)
    assert len(chunks_from_labels(result.labels)) == sum(
        bool(p.target_span) for p in result.placements
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# id = 1\n# text = a b\n1\ta\tgreet\tO\n2\tb\tgreet\tB-X\n", ["a", "b"]),
        ("\ufeff-DOCSTART- -X- O\r\n\r\na NN O \r\nb NN B-X", ["a", "b"]),
        ("# O\n#tag B-X\n\n\n", ["#", "#tag"]),
        ("1\tO\n2\tO\n", ["1", "2"]),
        ("học sinh\tB-X\ngiỏi\tO\n", ["học sinh", "giỏi"]),
        ("# SYM\n1 NUM\n", ["#", "1"]),
        ("# newpar\n# id = A\nYes INTJ\n", ["Yes"]),
    ],
)
def test_conll_as_it_comes(write, text, words):
    assert [record.text for record in labelled_words.read(InputFile(write("a", text)))] == [words]


@pytest.mark.slow
def test_conll_command(cli, write):
    source = write("en", "The O\nblack B-X\ncat O\n\nYes O\n")
    project = ["project", source, *T5_FLAGS, "--as", "conll"]
    bare = cli(*project, write("fr", "Le\nchat\nnoir\n\nOui\n")).stdout
    assert bare == "Le\tO\nchat\tO\nnoir\tB-X\n\nOui\tO\n\n"
    numbered = cli(*project, write("fr", "# id = 1\n1\tLe\n2\tchat\n3\tnoir\n\n1\tOui\n")).stdout
    assert numbered == "# id = 1\n1\tLe\tO\n2\tchat\tO\n3\tnoir\tB-X\n\n1\tOui\tO\n\n"
    assert "has 2 and" in cli(*project, write("fr", "Le\nchat\n"), status=1).stderr
    write("en", "The B-X\nblack ADJ\n")
    assert "en, line 2" in cli(*project, write("fr", "Le\n"), status=1).stderr


def test_spans_are_found_or_said_not_to_be(projector):
    source, target = "🙂 Come in, Anna. It is raining.", "Anna, komm rein."
    anna, rain = projector.spans(source, [(11, 15, "PER"), (23, 30)], target).placements
    assert (anna.label, anna.target_span) == ("PER", (0, 4)) and anna.confidence > 0.8
    assert (rain.target_span, rain.confidence) == (None, 0)


def test_spans_over_a_paragraph_longer_than_the_model_takes(projector):
    source, target = (
        " ".join(form.format(n) for n in range(100, 145))
        for form in ("Room {} has a window.", "Ein Fenster hat Zimmer {}.")
    )
    spans = [(start := source.index(f"Room {n}"), start + 8) for n in (101, 122, 143)]
    texts = [
        target[slice(*p.target_span)] for p in projector.spans(source, spans, target).placements
    ]
    assert texts == ["Zimmer 101", "Zimmer 122", "Zimmer 143"]


@pytest.mark.slow
def test_spans_command(cli, write):
    span = {"start": 4, "end": 9, "label": "X", "note": 1}
    source = write("en.jsonl", json.dumps({"id": 7, "text": "The black cat.", "spans": [span]}))
    project = ["project", source, *T5_FLAGS, "--as", "spans"]
    record = json.loads(cli(*project, write("fr", "Le chat noir.\n")).stdout)
    assert record["id"] == 7 and record["spans"][0].pop("confidence") > 0.5
    assert record["spans"] == [span | {"start": 8, "end": 12, "text": "noir", "found": True}]
    assert "same order" in cli(*project, write("fr", '{"id": 8, "text": "x"}'), status=1).stderr
    for bad in {"text": "lack "}, {"end": 99}, {"start": "four"}:
        write("en.jsonl", "\n" + json.dumps({"text": "The black cat.", "spans": [span | bad]}))
        assert "en.jsonl, line 2" in cli(*project, write("fr", "x"), status=1).stderr


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("the <b>red</b> car", "la voiture <b>rouge</b>"),
        (
            "<a href='?a=1&amp;b=>'>the <i>red</i> car</a>",
            "<a href='?a=1&amp;b=>'>la voiture <i>rouge</i></a>",
        ),
        ("Caf&eacute; &amp; <B>milk</B>&nbsp;&x;", "Caf&#233; &amp; <B>lait</B>&nbsp;&x;"),
        (
            '<x id="1"/>Thank you.<br>Good night.<!-- c -->',
            '<x id="1"/>Merci.<br>Bonne nuit.<!-- c -->',
        ),
        ('the <bx id="1"/>red<ex id="1"/> car', 'la voiture <bx id="1"/>rouge<ex id="1"/>'),
        ("<li>Open the file</li><li>Close it</li>", "<li>Ouvrez le fichier</li><li>Fermez-le</li>"),
        ("Click <b>Save</b>.", "<b>[保存]</b> をクリックします。"),
        ("<b>Merkel</b> then flew to Berlin.", "<b>默克尔</b>随后飞往柏林。"),
        ("<p>Open the file.</p><p>Save it.</p>", "<p>ファイルを開きます。</p><p>保存します。</p>"),
        ("Click <0>here</0> now", "Jetzt <0>hier</0> klicken"),
        ("Open the <b>settings</b> page.", "<b>設定</b>ページを開きます。"),
    ],
)
def test_tags(projector, source, expected):
    target = re.sub("<(?:'[^']*'|[^>])*>", "", expected)
    result = projector.markup(source, target)
    assert result.text == expected
    assert not any(placement.guessed for placement in result.placements)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (
            "You have {} unread letters.",
            "Sie haben ungelesene Briefe.",
            "Sie haben {} ungelesene Briefe.",
        ),
        (
            "{} photos were uploaded.",
            "Es wurden Fotos hochgeladen.",
            "Es wurden {} Fotos hochgeladen.",
        ),
        ("Do you want to write to {}?", "Voulez-vous écrire à ?", "Voulez-vous écrire à {} ?"),
        ("Send {} a reminder", "Envoyer un rappel à", "Envoyer un rappel à {}"),
        (
            'Error deleting folder "{}".',
            "フォルダー「」の削除中にエラー。",
            "フォルダー「{}」の削除中にエラー。",
        ),
    ],
)
def test_a_placeholder_goes_where_its_word_would(projector, source, target, expected):
    code = '<x id="PH"/>'
    assert projector.markup(source.format(code), target).text == expected.format(code)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (
            r"First line\n<b>second</b> line",
            r"Erste Zeile\nzweite Zeile",
            r"Erste Zeile\n<b>zweite</b> Zeile",
        ),
        (
            r"{\an8}<i>The boat is late.</i>",
            "Das Boot ist spät.",
            r"{\an8}<i>Das Boot ist spät.</i>",
        ),
        (
            "<b>help</b> at www.a.de/help",
            "Hilfe auf www.a.de/help",
            "<b>Hilfe</b> auf www.a.de/help",
        ),
        (
            "<ruby>東京<rt>とうきょう</rt></ruby>に住んでいます。",
            "I live in Tokyo.",
            "I live in <ruby>Tokyo<rt>とうきょう</rt></ruby>.",
        ),
        ("green <b>tea</b>", "<![CDATA[thé vert]]>", "<b><![CDATA[thé]]></b><![CDATA[ vert]]>"),
    ],
    ids=["escape", "styling", "address", "ruby", "cdata"],
)
def test_protected_text_stays_whole(projector, source, target, expected):
    assert projector.markup(source, target).text == expected


@pytest.mark.parametrize("space", [" ", "\xa0", "\u202f"], ids=ascii)
@pytest.mark.parametrize(
    "form", ["La ville compte {} habitants.", "В городе {} жителей."], ids=["fr", "ru"]
)
def test_a_number_with_a_space_is_not_cut(projector, form, space):
    target = form.format(f"16{space}000")
    (placement,) = projector.spans(
        "The town has 16,000 inhabitants.", [(13, 19)], target
    ).placements
    assert target[slice(*placement.target_span)] == f"16{space}000"


def test_xliff_codes_are_carried_whole(projector):
    bold = '<bpt id="1">&lt;b&gt;</bpt>{}<ept id="1">&lt;/b&gt;</ept>'
    line = '<ph id="2">&lt;br/&gt;</ph>'
    result = projector.markup(f"the {bold.format('red')} car{line}", "la voiture rouge")
    assert result.text == f"la voiture {bold.format('rouge')}{line}"


def test_tags_that_have_no_place_survive_and_are_flagged(projector):
    result = projector.markup("<b>c</b><i>at</i><br/>", "Katze")
    assert sorted(TAG.findall(result.text)) == ["</b>", "</i>", "<b>", "<br/>", "<i>"]
    assert "Katze" in result.text and [p.guessed for p in result.placements] == [True, True, False]


def test_an_empty_translation_is_an_error_and_keeps_its_tags(projector):
    result = projector.markup("<b>cat</b>", "")
    assert (result.text, result.error) == ("<b></b>", "the target is empty")


def test_a_bare_mark_in_the_translation_stays_text(projector):
    result = projector.markup("<b>salt</b> &amp; pepper", "sel & <poivre>")
    assert result.text == "<b>sel</b> &amp; &lt;poivre>" and "escaped" in result.warnings[0]


WORDS = st.sampled_from(["a", "Bb", " ", " ", "&amp;", "猫", "책을", "Bbb", "Bbbs", "[", "]", "."])
TREES = st.recursive(
    WORDS | st.just("<br/>"),
    lambda inner: st.builds(
        '<{0} k="v">{1}</{0}>'.format, st.sampled_from("bi"), st.lists(inner).map("".join)
    ),
    max_leaves=10,
)


@pytest.mark.slow
@given(st.lists(TREES).map("".join), st.lists(WORDS).map("".join), st.integers())
def test_markup_is_whole_whatever_the_links(source, target, seed):
    (result,) = project_markup([(source, target)], random_linker(seed), None)
    assert TAG.sub("", result.text) == target
    assert sorted(TAG.findall(result.text)) == sorted(TAG.findall(source))

    def shape(element):
        return element.tag, sorted(map(shape, element))

    before, after = (ElementTree.fromstring(f"<r>{text}</r>") for text in (source, result.text))
    assert shape(before) == shape(after)


@given(st.lists(st.sampled_from(["<", ">", "/", "b", "ph", " ", '"', "&", ";", "!", "--", "<b>"])))
def test_the_parser_gives_a_tree_or_a_reason(parts):
    try:
        segment, _ = parse_markup("".join(parts))
    except ShiftalignError as error:
        assert "malformed" in str(error)
    else:
        assert segment.is_well_nested()


@pytest.mark.slow
def test_malformed_lines_are_named_and_the_rest_are_written(cli, write):
    lines = ["a <b>cat</b>", "<b><i>x</b></i>", "<b>x", '<!DOCTYPE a SYSTEM "x">y', "<b>" * 200, ""]
    files = write("en", "\n".join(lines) + "\n"), write("fr", "un chat\n" + "x\n" * 4 + "\n")
    result = cli("project", *files, "--as", "xml", *T5_FLAGS, status=1)
    assert result.stdout == "un <b>chat</b>\n" + "x\n" * 4 + "\n"
    assert re.findall(r"en, line (\d)", result.stderr) == list("2345")
