"""A formatted source and a plain translation give the formatted translation."""

import shutil
import subprocess
from pathlib import Path

import pytest
from formatted import (
    BOLD,
    DOCUMENTS,
    HEADING,
    NOTE_MARK,
    NOTE_REFERENCE,
    NUMBERED,
    RAISED,
    WORD_PARTS,
    docx,
    epub,
    field,
    members,
    paragraph,
    parse,
    run,
    table,
    texts,
)

from shiftalign import Projector, ShiftalignError, project_document
from shiftalign.formats.documents import markdown_spelling
from shiftalign.formats.documents.blocks import UNSEEN_KINDS
from shiftalign.jobs.project.documents.copies import gloss_end


@pytest.fixture
def project(labse, write, tmp_path):
    """Return the output and the summary for a source's name and content, and a translation."""

    def run_project(name, source, translation, **options):
        output = tmp_path / f"out{Path(name).suffix}"
        files = write(name, source), write("translation.txt", translation)
        summary = project_document(*files, output=output, aligner=labse, **options)
        data = output.read_bytes()
        return data if name.endswith(("docx", "epub")) else data.decode(), summary

    return run_project


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_projected_onto_its_own_text_is_unchanged(name, labse, write, tmp_path):
    source, output = write(name, DOCUMENTS[name]), tmp_path / f"out{Path(name).suffix}"
    blocks = parse(name, DOCUMENTS[name]).blocks
    text = "\n\n".join(block.segment.text for block in blocks if block.kind not in UNSEEN_KINDS)
    for translation in source, write("own.txt", text):
        summary = project_document(source, translation, output=output, aligner=labse)
        assert output.read_bytes() == DOCUMENTS[name] and not summary.doubts


def test_own_text_that_keeps_the_wrapping_changes_nothing(project):
    source = "# Hello\n\n🌍\n*Read this* in your\nOwn language.\n\nThat is all.\n"
    assert project("a.md", source, source.replace("*", "").replace("# ", ""))[0] == source


SOURCE = """# The pump

The pump moves **cold water** to the roof. It needs [a new filter](f.md) every year.

The motor is very quiet.

| Part | Price |
|---|---|
| Filter | 12 |

1. Close the valve.
2. Run `pump stop --now` and wait.
"""
GERMAN = [
    "Die Pumpe",
    "Die Pumpe befördert kaltes Wasser auf das Dach.",
    "Sie braucht jedes Jahr einen neuen Filter.",
    "Der Motor ist sehr leise.",
    *["Teil", "Preis", "Filter", "12"],
    "Schließen Sie das Ventil.",
    "Führen Sie pump stop --now aus und warten Sie.",
]
FORMATTED = """# Die Pumpe

Die Pumpe befördert **kaltes Wasser** auf das Dach. Sie braucht jedes Jahr [einen neuen Filter](f.md).

Der Motor ist sehr leise.

| Teil | Preis |
|---|---|
| Filter | 12 |

1. Schließen Sie das Ventil.
2. Führen Sie `pump stop --now` aus und warten Sie.
"""  # noqa: E501
PARAGRAPHS = [GERMAN[0], " ".join(GERMAN[1:3]), *GERMAN[3:]]


@pytest.mark.parametrize(
    "lines",
    [
        PARAGRAPHS,
        [GERMAN[0], " ".join(GERMAN[1:4]), *GERMAN[4:]],
        [*PARAGRAPHS[:3], "Teil\tPreis", "Filter\t12", *GERMAN[8:]],
        [*PARAGRAPHS[:3], "Teil | Preis\nFilter | 12", *GERMAN[8:]],
        [*PARAGRAPHS[:3], "| Teil | Preis |\n|---|---|\n| Filter | 12 |", *GERMAN[8:]],
        [*PARAGRAPHS[:-2], f"1.\t{GERMAN[8]}\n2.\t{GERMAN[9]}"],
        [FORMATTED],
        [*PARAGRAPHS[:-2], f"1. {GERMAN[8]}", f"2. {GERMAN[9]}"],
        [" ".join(GERMAN)],
    ],
    ids=[
        "as it is",
        "joined",
        "rows",
        "bars",
        "ruled table",
        "tabbed list",
        "Markdown",
        "numbered",
        "one line",
    ],
)
def test_the_translation_gets_the_shape_of_the_source(lines, project):
    output, summary = project("a.md", SOURCE, "\n\n".join(lines))
    assert output == FORMATTED and not summary.untranslated and summary.language == "de"


def test_signs_of_markdown_that_the_source_shows_are_text(project):
    code = "## first\nls | wc\nps | wc\n## second"
    source = f"Type this:\n\n```\n{code}\n```\n\n| Part |\n|---|\n"
    output, _ = project("a.md", source, f"Tippen Sie dies:\n\n{code}\n\nTeil")
    assert output == source.replace("Type this", "Tippen Sie dies").replace("Part", "Teil")


@pytest.mark.parametrize("is_joined", [True, False], ids=["joined", "left out"])
@pytest.mark.parametrize(
    ("heading", "sentence", "new_heading", "new_sentence"),
    [
        (
            "Filters",
            "Filters and seals last for a year.",
            "Filtres",
            "Filtres et joints durent un an.",
        ),
        ("Backups", "Backups are made every night.", "Sicherungen", "Sicherungen laufen nachts."),
        (
            "NFS server",
            "The NFS server is part of Linux.",
            "NFS 服务器",
            "NFS 服务器是 Linux 的一部分。",
        ),
    ],
)
def test_a_heading_whose_words_start_the_next_sentence(
    heading, sentence, new_heading, new_sentence, is_joined, project
):
    translation = f"{new_heading} {new_sentence}" if is_joined else new_sentence
    output, summary = project("a.md", f"# {heading}\n\n{sentence}\n", translation)
    assert output == f"# {new_heading if is_joined else heading}\n\n{new_sentence}\n"
    assert len(summary.untranslated) == (0 if is_joined else 1)


def test_a_title_whose_heading_is_the_same_in_both_languages_is_translated(project):
    page = "<title>Debian</title><h1>Debian</h1><p>The system is free.</p>"
    assert not project("a.html", page, "Debian\n\nDas System ist frei.")[1].untranslated


def test_a_paragraph_that_was_split_stays_split(project):
    output, _ = project("a.md", SOURCE, "\n\n".join(GERMAN))
    assert output == FORMATTED.replace("Dach. ", "Dach.\n\n")


def test_what_has_no_translation_stays_and_what_is_new_is_added(project, caplog):
    added = "Anmerkung des Übersetzers: Diese Ausgabe erschien 1998 in Wien."
    output, summary = project("a.md", SOURCE, "\n\n".join([*PARAGRAPHS[:2], *GERMAN[4:], added]))
    assert output.startswith(FORMATTED.replace(GERMAN[3], "The motor is very quiet."))
    assert output.endswith(f"\n\n   {added}\n")
    assert [remark.place for remark in summary.untranslated] == ["line 5"]
    assert "a.md, line 5: “The motor is very quiet.” has no translation" in caplog.text
    assert "was added here" in summary.doubts[-1].message


def test_a_sentence_with_no_translation_keeps_its_link(project):
    output, summary = project("a.md", SOURCE, "\n\n".join([*GERMAN[:2], *GERMAN[3:]]))
    assert "auf das Dach. It needs [a new filter](f.md) every year.\n" in output
    assert len(summary.untranslated) == 1


def test_strict_writes_nothing_if_text_is_untranslated(project, tmp_path):
    with pytest.raises(ShiftalignError, match=r"a\.md, line 5: .* has no translation"):
        project("a.md", SOURCE, "\n\n".join([*PARAGRAPHS[:2], *GERMAN[4:]]), strict=True)
    assert not list(tmp_path.glob("out*"))


def test_an_output_that_reads_back_wrongly_is_not_written(project, tmp_path, monkeypatch):
    monkeypatch.setattr(markdown_spelling, "escape_markdown", lambda text, **_: text)
    with pytest.raises(ShiftalignError, match=r"not written.*line 1"):
        project("a.md", "Type a star here.", "Tippen Sie *hier* einen Stern.")
    assert not list(tmp_path.glob("out*"))


def test_a_page_with_alt_text_a_note_and_an_exponent(project):
    page = (
        "<html><head><title>Growing cells</title></head><body><h1>Growing cells</h1>"
        '<p>Each tube holds 10<sup>6</sup> cells.<a href="#fn1">1</a></p>'
        '<p><img src="a.png" alt="A woman looks through a microscope"></p>'
        "<p>Never touch the <b>glass</b>.</p></body></html>"
    )
    lines = [
        "Cultiver des cellules",
        "Chaque tube contient 106 cellules.1",
        "Ne <script> touchez jamais le verre.",
        "Une femme regarde dans un microscope",
    ]
    assert project("a.html", page, "\n\n".join(lines))[0] == (
        '<html lang="fr"><head><meta charset="utf-8"><title>Cultiver des cellules</title></head>'
        "<body><h1>Cultiver des cellules</h1>"
        '<p>Chaque tube contient 10<sup>6</sup> cellules.<a href="#fn1">1</a></p>'
        '<p><img src="a.png" alt="Une femme regarde dans un microscope"></p>'
        "<p>Ne &lt;script&gt; touchez jamais le <b>verre</b>.</p></body></html>"
    )


@pytest.mark.parametrize(
    ("source", "target", "formatted"),
    [
        (
            "A *repository* holds code.",
            "Un dépôt (repository) contient du code.",
            "*dépôt (repository)*",
        ),
        ("See [FIPS-204](a.md) too.", "FIPS-204도 참조하십시오.", "[FIPS-204](a.md)도"),
        ("Use `ls` or `ls -l`.", "使用ls -l或ls。", "使用`ls -l`或`ls`。"),
        ("It is true.[^1]\n\n[^1]: Ibid.", "Es ist wahr.[1]\n\n[1] Ebd.", "r.[^1]\n\n[^1]: Ebd."),
        ("Type this:\n\n    make all", "Tippen Sie dies:\n\nViel Glück!", "\n\n    make all"),
        ("![a](a.png) Open the door.", "Öffnen Sie die Tür.", "![a](a.png) Öffnen"),
    ],
    ids=["gloss", "name", "code", "note", "block of code", "icon"],
)
def test_what_translators_copy(source, target, formatted, project):
    assert formatted in project("a.md", source, target)[0]


@pytest.mark.parametrize(
    ("brackets", "is_gloss"),
    [("(Redis)", True), ("（redises）", True), ("（Redisを話すもの）", False), ("(Rom)", False)],
)
def test_a_gloss_repeats_the_term_and_no_more(brackets, is_gloss):
    assert gloss_end("Redis", "Use Redis.", f"X{brackets}", 1) == 1 + is_gloss * len(brackets)


def test_a_book_gets_its_headings_in_its_navigation(project):
    book = epub(("The storm", "<p>It rained all night.</p>"), ("The morning", "<p>We slept.</p>"))
    lines = ["La tempête", "Il a plu toute la nuit.", "Le matin", "Nous avons dormi."]
    output, summary = project("a.epub", book, "\n\n".join(lines))
    assert set(texts("a.epub", output)) == set(lines) and not summary.untranslated


WORD_FILE = docx(
    paragraph("The pump", properties=HEADING)
    + paragraph("The pump moves ", run("cold water", BOLD), " to the roof.", NOTE_REFERENCE)
    + paragraph("Figure ", field("SEQ Figure", "7"), " shows 10", run("6", RAISED), " litres.")
    + paragraph("This page was left out of the translation by mistake.")
    + paragraph("Close the valve.", properties=NUMBERED)
    + table(["Part", "Price"]),
    footnotes=f'<w:footnote w:id="2">{paragraph(NOTE_MARK, " Only in summer.")}</w:footnote>',
    **WORD_PARTS,
)
ARABIC = [
    "المضخة",
    "تنقل المضخة الماء البارد إلى السطح.",
    "يوضح الشكل 7 كمية 10⁶ لتر.",
    "3.1 أغلق الصمام.",
    *["الجزء", "السعر", "في الصيف فقط."],
]


def test_a_word_file_in_arabic_with_comments(project):
    output, summary = project("a.docx", WORD_FILE, "\n".join(ARABIC), comments=True)
    markups = [block.segment.markup for block in parse("a.docx", output).blocks]
    assert markups[1] == "تنقل المضخة <b>الماء البارد</b> إلى السطح.<footnoteReference/>"
    assert markups[2] == "يوضح الشكل <field>7</field> كمية 10<sup>⁶</sup> لتر."
    assert markups[4:] == ["أغلق الصمام.", "الجزء", "السعر", "<footnoteRef/> في الصيف فقط."]
    assert summary.language == "ar" and summary.untranslated[0].place == "paragraph 4"
    parts = members(output)
    assert "by mistake.” has no translation" in parts["word/comments.xml"]
    assert "comments.xml" in parts["[Content_Types].xml"]
    assert "comments.xml" in parts["word/_rels/document.xml.rels"]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_the_output(project, tmp_path):
    project("a.docx", WORD_FILE, "\n".join(ARABIC), comments=True)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "txt:Text (encoded):UTF8"]
    subprocess.run([*command, "out.docx"], cwd=tmp_path, check=True, capture_output=True)
    shown = (tmp_path / "out.txt").read_text(encoding="utf-8")
    assert "الماء البارد إلى السطح" in shown and "3.1 أغلق الصمام." in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.md b.txt --as xml", "a.md, line 3: this is Markdown"),
        ("b.txt a.md", "Give the formatted document first"),
        ("a.md", "give the target too"),
        ("a.md b.txt --comments", "--comments is for DOCX"),
        ("a.md b.txt -o out.html", "same type as a.md"),
        ("a.md b.txt -o out.docx", "same type as a.md"),
        ("a.md b.txt -o a.md", "also an input"),
        ("a.md empty.txt", "empty.txt holds no text"),
        ("a.md b.tsv", "b.tsv holds pairs"),
        ("a.docx b.txt -o out.docx", "a.docx is not a whole DOCX"),
    ],
)
def test_bad_arguments_are_refused(arguments, message, cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a.md", "a.docx", "b.txt", "b.tsv":
        write(name, SOURCE)
    write("empty.txt", "\n")
    result = cli("project", *arguments.split(), status=None)
    assert result.exit_code and message in result.stderr and not list(tmp_path.glob("out*"))


def test_a_markdown_link_in_a_tagged_line_gets_a_warning(labse, write, tmp_path, caplog):
    files = write("a.en", "Read [this](a.md).\n"), write("a.de", "Lies das.\n")
    Projector(labse).project_file(*files, output=tmp_path / "out", file_type="xml")
    assert "line 1: a Markdown link is no tag" in caplog.text


def test_project_file_names_the_call_for_documents(write):
    with pytest.raises(ShiftalignError, match="project_document"):
        Projector().project_file(write("a.md", "A"), write("b.txt", "B"))
