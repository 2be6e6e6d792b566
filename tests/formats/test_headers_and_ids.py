"""Headers and leading ids are never read as words, in any layout of a bitext."""

import json

import pytest
from conftest import TINY

from shiftalign import ShiftalignError
from shiftalign.formats.bitext import Bitext

PAIRS = [
    ("The window is open .", "Das Fenster ist offen ."),
    ("Where is the station ?", "Wo ist der Bahnhof ?"),
    ("She is reading a book .", "Sie liest ein Buch ."),
    ("We left very early .", "Wir sind sehr früh gegangen ."),
    ("That is not my house .", "Das ist nicht mein Haus ."),
]
FLAGS = "--model", TINY, "--threads", "1"


def lines(rows, delimiter):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def texts(*paths, **options):
    return [row.texts for row in Bitext(*paths, **options) if not row.headings]


@pytest.fixture(params=["tsv", "csv", "bars", "two files"])
def saved(request, write):
    def save(rows):
        if request.param == "two files":
            return [write(f"side{k}", lines([row[k : k + 1] for row in rows], "")) for k in (0, 1)]
        delimiter = {"tsv": "\t", "csv": ",", "bars": " ||| "}[request.param]
        return [write(f"a.{request.param}", lines(rows, delimiter))]

    return save


@pytest.mark.parametrize(
    "header",
    [
        "source,target",
        "EN,DE",
        "En,De",
        "eng,deu",
        "eng_Latn,deu_Latn",
        "Source,German",
        "English,Deutsch",
        "anglais,allemand",
        "英語,ドイツ語",
        "Original,Übersetzung",
        "sentence1,sentence2",
        "text_a,text_b",
        "input,output",
        "msgid,msgstr",
        "translation.en,translation.de",
        "English words/sentences,German words/sentences",
        "left_side,right_side",
    ],
)
def test_a_header_is_no_pair(header, saved):
    assert texts(*saved([header.split(","), *PAIRS])) == PAIRS


@pytest.mark.parametrize(
    "rows",
    [
        [("No", "Ne"), ("Yes", "Ano")],
        [("no", "ne"), ("yes thanks", "ano děkuji")],
        [("Yes", "Ano"), ("No", "Ne"), ("Open the file", "Otevřít soubor")],
        [("No", "Ne")],
        [("it", "es"), *PAIRS],
        [("From", "De"), ("Open the file", "Ouvrir le fichier")],
        [("German", "Allemand"), ("Open the file", "Ouvrir le fichier")],
        [("Is important", "Es important"), *PAIRS],
        [("Chapter 1", "Kapitel 1"), *PAIRS],
    ],
)
def test_a_pair_is_no_header(rows, saved):
    assert texts(*saved(rows)) == rows


def test_the_text_below_confirms_codes_and_a_languages_own_name(saved):
    rows = [("Das ist nicht mein Haus .", "Ce n' est pas ma maison .")]
    assert texts(*saved([("de", "fr"), *rows])) == rows
    rows = [("That is not my house .", "Tämä ei ole minun taloni vaan hänen .")]
    assert texts(*saved([("English", "Suomi"), *rows])) == rows


@pytest.mark.parametrize("saved", ["tsv", "csv", "bars"], indirect=True)
def test_the_header_of_a_second_joined_file_is_no_pair(saved):
    assert texts(*saved([("en", "de"), *PAIRS] * 2)) == PAIRS * 2


@pytest.mark.parametrize(
    "first_rows", [[("sitting Resumed", "reprise de la séance")], [("Left", "Gauche")] * 2]
)
def test_a_title_or_a_repeated_pair_is_not_suspected(first_rows, write, caplog):
    rows = [*first_rows, *PAIRS * 3]
    assert texts(write("a.tsv", lines(rows, "\t"))) == rows and "header" not in caplog.text


def test_labels_that_may_be_a_pair_are_pointed_out(write, caplog):
    path = write("a.csv", lines([("Left", "Right"), *PAIRS], ","))
    assert texts(path)[0] == ("Left", "Right") and "may be a header" in caplog.text
    assert texts(path, columns="Left,Right") == PAIRS


@pytest.mark.parametrize("method", [FLAGS, ("--method", "counts", "--fast", "--threads", "1")])
def test_a_header_gets_an_empty_line_and_is_no_failure(method, cli, write):
    body = lines(PAIRS, "\t")
    result = cli("align", write("a.tsv", "en\tde\n" + body), "--strict", *method)
    assert result.stdout == "\n" + cli("align", write("b.tsv", body), *method).stdout
    assert "line 1 is a header" in result.stderr


def test_a_header_does_not_make_a_failed_run_a_success(cli, write):
    assert "no line" in cli("align", write("a.tsv", "en\tde\nx\n"), *FLAGS, status=1).stderr


def test_filter_keeps_the_header_in_both_outputs(cli, write, tmp_path):
    header, outputs = "en\tde\n", [tmp_path / "kept.tsv", tmp_path / "rejected.tsv"]
    path = write("a.tsv", header + lines(PAIRS, "\t") + "one side\n")
    cli("filter", path, "-o", outputs[0], "--rejected", outputs[1], *FLAGS)
    kept, rejected = (output.read_text() for output in outputs)
    assert kept.startswith(header) and rejected.startswith(header)
    assert (kept + rejected).count("\n") == 2 + len(PAIRS) + 1


def test_a_headers_languages_reach_a_translation_memory(cli, write, tmp_path):
    rows = [("id", "en", "de_AT"), *((k, *pair) for k, pair in enumerate(PAIRS))]
    output = tmp_path / "rejected.tmx"
    path = write("a.csv", lines([*rows, (9, "Left over .", "")], ","))
    cli("filter", path, "-o", tmp_path / "kept.csv", "--rejected", output, *FLAGS)
    assert 'xml:lang="en"' in output.read_text() and 'xml:lang="de-AT"' in output.read_text()


@pytest.mark.parametrize("line", ["{}\t{} ||| {}\n", "{} ||| {} ||| {}\n", "doc.s{}\t{} ||| {}\n"])
def test_an_id_before_bars_is_an_error_that_names_the_columns(line, write):
    path = write("a", "".join(line.format(k, *pair) for k, pair in enumerate(PAIRS)))
    with pytest.raises(ShiftalignError, match=r"starts with an id.*`columns='2,3'`"):
        texts(path)
    assert texts(path, columns="2,3") == PAIRS


def test_ids_in_two_files_are_an_error_that_names_the_columns(cli, write):
    source, target = (
        write(f"side{side}", lines([(k, pair[side]) for k, pair in enumerate(PAIRS)], "\t"))
        for side in (0, 1)
    )
    assert "--columns 2,2" in cli("align", source, target, *FLAGS, status=1).stderr
    assert texts(source, target, columns="2,2") == PAIRS
    output = cli("align", source, target, "--columns", "2,2", "--format", "jsonl", *FLAGS).stdout
    assert [json.loads(line)["id"] for line in output.splitlines()] == list("01234")
    plain = write("plain", lines([pair[1:] for pair in PAIRS], ""))
    with pytest.raises(ShiftalignError, match="`columns='2,1'`"):
        texts(source, plain)
    assert texts(source, plain, columns="2,1") == PAIRS


def test_two_files_whose_ids_differ_are_not_paired(write):
    (row,) = Bitext(write("s.tsv", "1\tred\n"), write("t.tsv", "2\trot\n"), columns="2,2")
    assert row.error == "the source has the id 1, but the target has 2"


@pytest.mark.parametrize(("source", "command"), [("{} {}", "cut -d"), ("<s snum={}> {}", "sed -E")])
@pytest.mark.parametrize("saved", ["tsv", "bars", "two files"], indirect=True)
def test_an_id_among_the_words_is_an_error(source, command, saved):
    paths = saved([(source.format(k, a), b) for k, (a, b) in enumerate(PAIRS, 1)])
    with pytest.raises(ShiftalignError, match=command):
        texts(*paths)


def test_numbered_verses_are_text(saved):
    verses = [(f"{k} {a}", f"{k} {b}") for k, (a, b) in enumerate(PAIRS, 1)]
    assert texts(*saved(verses)) == verses


@pytest.mark.parametrize(("name", "delimiter"), [("a.tsv", "\t"), ("a.csv", ",")])
def test_keys_beside_one_language_are_refused(name, delimiter, write):
    with pytest.raises(ShiftalignError, match="seems to hold ids"):
        texts(write(name, lines([(f"s{k}", a) for k, (a, _) in enumerate(PAIRS)], delimiter)))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", '"red\tcar",rotes Auto\ncat,Katze\n'),
        ("a.csv", "red\tcar,rotes Auto\ncat,Katze\n"),
        ("a.tsv", '"red\tcar"\trotes Auto\ncat\tKatze\n'),
        ("a.tsv", 'id\ten\tde\n1\t"red\tcar"\trotes Auto\n2\tcat\tKatze\n'),
    ],
)
def test_a_tab_in_a_cell_is_text(name, text, write):
    assert texts(write(name, text)) == [("red\tcar", "rotes Auto"), ("cat", "Katze")]


@pytest.mark.parametrize("line", ['"a ""b"" c "|||" x ""y"""', '"a ""b"" c ||| x ""y"""'])
def test_a_spreadsheets_quoting_of_bars_is_undone(line, write):
    assert texts(write("a", line + "\n")) == [('a "b" c', 'x "y"')]
