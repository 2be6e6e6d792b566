"""The blocks of formatted documents: what is read, and what is written back."""

import random
import re
import zipfile
from collections import Counter

import pytest
from formatted import (
    DOCUMENTS,
    NUMBERED,
    RAISED,
    WORD_PARTS,
    docx,
    epub,
    members,
    paragraph,
    parse,
    run,
    texts,
    zipped,
)
from lxml import etree

from shiftalign import ShiftalignError
from shiftalign.formats.documents import archives
from shiftalign.formats.documents.blocks import BlockTranslation, Kind
from shiftalign.formats.documents.inline import cut_segment, tidy_segment
from shiftalign.jobs.pair.reading import read_documents
from shiftalign.jobs.project.documents.codes import SentenceCodes
from shiftalign.jobs.project.documents.sides import squeezed
from shiftalign.placing.codes import PlacedCodes
from shiftalign.segments.segment import Segment

every_document = pytest.mark.parametrize("name", DOCUMENTS)
NASTY_TEXT = r"""
* ** _ __ ` ``` [ ] ( ) ! # ## - + 1. 2) > | \ ~ ~~ = === : ::: $ $a$ {{a}} {#a} ' "
<b> </p> <script> &amp; & < <!-- ]]> [a](b) ![a](b) [^1] [d] <http://a.b> a_b *a* \* \|
"""
PLAIN_TEXT = "word Wort слово 「言葉」 は كلمة open() code 7 10⁶ "
NASTY_WORDS = (NASTY_TEXT + 3 * PLAIN_TEXT).split()


def outline(name):
    blocks = parse(name, DOCUMENTS[name]).blocks
    return [
        (block.kind.name, block.place, block.label, block.segment.text.strip()) for block in blocks
    ]


def rewrite(name, data, new_texts, language=None):
    """Replace the text of the blocks that `new_texts` names, and keep the codes at their edges."""
    document = parse(name, data)
    translations = {}
    for block in document.blocks:
        if new := new_texts.get(block.segment.text):
            parts = [new if isinstance(part, str) else part for part in block.segment.parts()]
            translations[block] = BlockTranslation([Segment(parts)])
    return document.write(translations, language)


def test_the_blocks_of_markdown():
    assert outline("a.md") == [
        ("METADATA", "line 2", "", "A page"),
        ("HEADING", "line 5", "", "A page"),
        (
            "PARAGRAPH",
            "line 7",
            "",
            "See the end, the docs, d and https://example.org/a_b. It has bold and nested text, "
            "code, old words and $x_1$. Then Ctrl stops.",
        ),
        ("LIST_ITEM", "line 11", "1.", "An item with  in it, which is wrapped."),
        ("DESCRIPTION", "line 11", "", "A red car"),
        ("DESCRIPTION", "line 11", "", "Its title"),
        ("LIST_ITEM", "line 13", "2.", "A task"),
        ("CELL", "line 15", "", "Name"),
        ("CELL", "line 15", "", "a|b"),
        ("CELL", "line 17", "", "Name"),
        ("CELL", "line 17", "", "x y"),
        ("CODE", "line 20", "", "ls -l # list"),
        ("PARAGRAPH", "line 24", "", "Raw HTML"),
        ("HEADING", "line 28", "", "The end"),
        ("NOTE", "line 32", "", "Ibid."),
    ]


def test_the_blocks_of_html():
    assert outline("a.html") == [
        ("TITLE", "line 2", "", "A page"),
        ("HEADING", "line 2", "", "A page"),
        ("PARAGRAPH", "line 3", "", "Read our best answers & call open(). Then stop."),
        ("DESCRIPTION", "line 3", "", "Questions"),
        ("LIST_ITEM", "line 5", "3.", "Click  twice."),
        ("DESCRIPTION", "line 5", "", "A red car"),
        ("LIST_ITEM", "line 5", "", "10⁶ cells"),
        ("CELL", "line 6", "", "Name"),
        ("CELL", "line 6", "", "Value here"),
        ("CODE", "line 7", "", "if a < b:"),
        ("CODE", "line 8", "", "stop()"),
        ("PARAGRAPH", "line 9", "", "The area is πr now."),
        ("NOTE", "line 10", "", "Ibid."),
    ]


def test_the_blocks_of_docx():
    assert outline("a.docx") == [
        ("HEADING", "paragraph 1", "", "A page"),
        ("PARAGRAPH", "paragraph 2", "", "Read our best answers now."),
        ("PARAGRAPH", "paragraph 3", "", "Figure 7: 10⁶ cells"),
        ("LIST_ITEM", "paragraph 4", "3.1", "Stop here"),
        ("PARAGRAPH", "paragraph 5", "", "Title is πr"),
        ("TEXT_BOX", "paragraph 5", "", "In a box."),
        ("DESCRIPTION", "paragraph 5", "", "A red car"),
        ("CELL", "paragraph 6", "", "Name"),
        ("CELL", "paragraph 7", "", "Value"),
        ("NOTE", "footnote 2", "", "Ibid."),
        ("PAGE_MARGIN", "header, paragraph 1", "", "Page 1"),
    ]


def test_runs_with_the_same_look_share_one_pair_of_codes():
    markup = parse("a.docx", DOCUMENTS["a.docx"]).blocks[1].segment.markup
    assert "Read <a>our <b>best</b></a> <b>answers</b><del/> <span>now</span>." in markup


def test_a_book_is_read_in_the_order_of_its_spine():
    headings = [entry[1:] for entry in outline("a.epub") if entry[0] == "HEADING"]
    assert headings == [
        ("a/part 0.xhtml, line 2", "", "One"),
        ("a/part 1.xhtml, line 2", "", "Two"),
    ]


def in_run(markup):
    return f"<w:r>{markup}</w:r>"


RUBY = f"<w:ruby><w:rt>{run('とう')}</w:rt><w:rubyBase>{run('東')}</w:rubyBase></w:ruby>"
HALF = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>n+1</m:t></m:r></m:den></m:f>"


@pytest.mark.parametrize(
    ("contents", "shown"),
    [
        (["Figure ", f'<w:fldSimple w:instr="SEQ a">{run("7")}</w:fldSimple>', ":"], "Figure 7:"),
        ([in_run(RUBY), "京"], "東京"),
        (["Use ", f"<m:oMath>{HALF}</m:oMath>"], "Use 1/(n+1)"),
        (["Call ", f'<w:dir w:val="ltr">{run("555")}</w:dir>'], "Call 555"),
        (["a ", run("no ", "<w:vanish/>"), run("no ", '<w:rStyle w:val="Unseen"/>'), "b"], "a b"),
        ([run("a", '<w:rStyle w:val="Unseen"/><w:vanish w:val="0"/>')], "a"),
        (["5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "m"], "5 µm"),
        ([in_run('<w:sym w:font="Symbol" w:char="F0B3"/>'), " 7"], "≥ 7"),
        ([in_run('<w:sym w:font="Wingdings" w:char="F0FC"/>'), " Yes"], "✓ Yes"),
        (["2", in_run("<w:noBreakHyphen/>"), "4"], "2-4"),
        (["10", run("-", RAISED), run("6", RAISED), " m"], "10⁻⁶ m"),
        (["H", run("2", '<w:vertAlign w:val="subscript"/>'), "O"], "H₂O"),
        ([f"<w:moveFrom>{run('no')}</w:moveFrom><w:moveTo>{run('yes')}</w:moveTo>"], "yes"),
    ],
)
def test_docx_gives_what_word_shows(contents, shown):
    assert texts("a.docx", docx(paragraph(*contents), **WORD_PARTS)) == [shown]


def test_a_symbol_that_is_not_known_gets_a_warning():
    symbol = in_run('<w:sym w:font="Webdings" w:char="F021"/>')
    assert parse("a.docx", docx(paragraph("A ", symbol))).warnings == [
        "a.docx, paragraph 1: a symbol in the font Webdings is not read"
    ]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ('Call <a href="#fn_open">open()</a> first.', ["Call open() first."]),
        ('Stone.<sup><a href="#cite_note-1">[1]</a></sup> A flood', ["Stone. A flood"]),
        ('<p style="color:red; display: none">No<p>Yes<li hidden>No<li>Yes', ["Yes", "Yes"]),
        ("<ruby>東<rp>(<rt>とう<rp>)</ruby>京\nへ", ["東京へ"]),
        ("<td>a<td>b<tr><td>c < d<script>'<p>'</script>", ["a", "b", "c < d"]),
        ('<a title="a > b"><div>Inside</div></a>', ["a > b", "Inside"]),
        (b'<meta charset="windows-1252"><p>caf\xe9 \x80', ["café €"]),
        (b'<meta content="text/html; charset=ISO-8859-1"><p>\x93a\x94', ["“a”"]),
        ('<meta charset="windows-1252"><p>café', ["café"]),
        ("<p>café".encode("utf-16"), ["café"]),
        ("<font>" * 1000 + "Old", ["Old"]),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_html_gives_what_a_browser_shows(page, shown):
    assert texts("a.html", page) == shown


@pytest.mark.parametrize(("other", "shown"), [("3.1. Halt", "3.1 Stop"), ("Halt", "Stop")])
def test_an_automatic_number_is_in_a_pair_if_the_other_side_types_it(other, shown, write):
    source = write("a.docx", docx(paragraph("Stop", properties=NUMBERED), **WORD_PARTS))
    files = source, write("b.txt", other)
    document, _ = read_documents(*files, langs=("en", "de"), lines=False, encoding="utf-8")
    assert [sentence.text for sentence in document.sentences] == [shown]


@every_document
def test_with_no_translation_the_bytes_are_the_same(name):
    assert parse(name, DOCUMENTS[name]).write({}, "ar") == DOCUMENTS[name]


@every_document
def test_each_block_can_be_written_as_it_was_read(name):
    def describe(document):
        return [
            (block.kind, block.segment.text, [code.tag_name for code in block.segment.codes])
            for block in document.blocks
        ]

    document = parse(name, DOCUMENTS[name])
    same = {block: BlockTranslation([block.segment]) for block in document.blocks}
    assert describe(parse(name, document.write(same, "en"))) == describe(document)


def random_translation(block, generator):
    """Return nasty text with the block's codes at random places, however badly they nest."""
    words = generator.choices(NASTY_WORDS, k=generator.randint(1, 8))
    text = "".join(word + generator.choice([" ", " ", ""]) for word in words).strip()
    sentence = SentenceCodes(block.segment, text)
    codes, length = sentence.request.source.codes, len(sentence.request.target)
    offsets = sorted(generator.randint(0, length) for _ in codes)
    placed = PlacedCodes(list(zip(offsets, codes, strict=True)))
    return tidy_segment(sentence.finish(placed).parts())


@every_document
@pytest.mark.parametrize("seed", range(15))
def test_text_never_becomes_markup(name, seed):
    generator, document = random.Random(seed), parse(name, DOCUMENTS[name])
    new = {block: random_translation(block, generator) for block in document.blocks}
    data = document.write({block: BlockTranslation([new[block]]) for block in new}, "ar")
    written = parse(name, data).blocks
    expected = [(block.kind, squeezed(segment.text)) for block, segment in new.items()]
    actual = [(block.kind, squeezed(block.segment.text)) for block in written]
    assert Counter(actual) == Counter(entry for entry in expected if entry[1])
    for tag_name in "img", "note", "fixed", "field", "br":
        n_old, n_new = (
            sum(code.tag_name == tag_name for block in blocks for code in block.segment.codes)
            for blocks in (document.blocks, written)
        )
        assert n_old == n_new or name == "a.md"
    if name.endswith(("docx", "epub")):
        for member, content in members(data).items():
            assert member == "mimetype" or etree.fromstring(content.encode()) is not None


@pytest.mark.parametrize("seed", range(10))
def test_pieces_add_up_to_their_segment_and_are_each_balanced(seed):
    segment = parse("a.md", DOCUMENTS["a.md"]).blocks[2].segment
    offsets = sorted(random.Random(seed).sample(range(1, len(segment.text)), 6))
    pieces = cut_segment(segment, offsets)
    assert [len(piece.text) for piece in pieces[:1]] == offsets[:1]
    assert "".join(piece.text for piece in pieces) == segment.text
    assert {code for piece in pieces for code in piece.codes} == set(segment.codes)
    for piece in pieces:
        assert len(piece.pair_positions()) == sum(code.role.name == "OPEN" for code in piece.codes)


def test_only_the_block_changes_in_a_file_with_mixed_line_endings():
    page = "\ufeff# One\r\n\r\ntwo\r\nlines\n\n*   Three  \r\n"
    written = rewrite("a.md", page, {"Three": "Drei"})
    assert written.decode() == page.replace("Three", "Drei")


def test_markdown_keeps_what_its_links_and_its_front_matter_need():
    new_texts = {"The end": "Fin", "A page": "Une : page", "A red car": "Une [auto]"}
    written = rewrite("a.md", DOCUMENTS["a.md"], new_texts, "fr").decode()
    assert 'title: "Une : page"\nlang: "fr"\n' in written
    assert '<a id="the-end"></a>Fin\n===' in written
    assert '![Une \\[auto\\]](a.png "Its title")' in written
    assert rewrite("a.md", "[d]\n\n[d]: /a", {"d": "e"}) == b"[e][d]\n\n[d]: /a"


@pytest.mark.parametrize(
    ("source", "parts", "spelled"),
    [
        ("_a_ b", ["これは", 0, "赤", 1, "です"], "これは*赤*です"),
        ("**a** b", ["これは", 0, "「赤」", 1, "です"], "これは<strong>「赤」</strong>です"),
        ("`a` b", [0, "x`y", 1], "`` x`y ``"),
        ("[a](u) b", ["Oh!", 0, "x", 1], "Oh\\![x](u)"),
    ],
)
def test_markdown_codes_work_beside_any_text(source, parts, spelled):
    document = parse("a.md", source)
    codes = document.blocks[0].segment.codes
    segment = Segment(part if isinstance(part, str) else codes[part] for part in parts)
    assert (
        document.write({document.blocks[0]: BlockTranslation([segment])}, None).decode() == spelled
    )


def test_a_page_gets_its_language_its_direction_and_an_encoding_that_holds_them():
    page = b'<html lang=en><meta charset="windows-1252"><p>caf\xe9</p><p>Yes</p>'
    assert rewrite("a.html", page, {"Yes": "نعم"}, "ar").decode() == (
        '<html dir="rtl" lang="ar"><meta charset="utf-8"><p>café</p><p>نعم</p>'
    )
    assert rewrite("a.html", '<html dir="rtl"><p>نعم', {"نعم": "Yes"}, "en") == (
        b'<html lang="en" dir="ltr"><p>Yes'
    )
    assert b'dir="rtl"' in rewrite("a.html", "<p>Yes</p>", {"Yes": "نعم"}, "ar")


def test_a_book_gets_its_language_and_stays_a_book():
    data = rewrite("a.epub", DOCUMENTS["a.epub"], {"Two": "اثنان"}, "ar")
    old, new = members(DOCUMENTS["a.epub"]), members(data)
    assert list(new) == list(old) and data[30:58] == b"mimetypeapplication/epub+zip"
    assert new["a/part 0.xhtml"] == old["a/part 0.xhtml"]
    assert 'xml:lang="ar"' in new["a/part 1.xhtml"] and 'dir="rtl"' in new["a/part 1.xhtml"]
    assert "<dc:language>ar<" in new["a/book.opf"] and 'direction="rtl"' in new["a/book.opf"]
    assert "اثنان" in new["a/toc.ncx"] and "اثنان" in new["a/nav.xhtml"]


def test_word_is_told_which_text_runs_from_right_to_left():
    new_texts = {"A page": "صفحة Git 2", "Name": "اسم", "In a box.": "صندوق"}
    old = members(DOCUMENTS["a.docx"])
    new = members(rewrite("a.docx", DOCUMENTS["a.docx"], new_texts, "ar"))
    assert [name for name in old if old[name] != new[name]] == ["word/document.xml"]
    body = new["word/document.xml"]
    assert body.count("صندوق") == 2 and "In a box." not in body
    assert '<w:pStyle w:val="H"/><w:bidi/>' in body and "<w:bidiVisual/>" in body
    assert "<w:titlePg/><w:bidi/><w:docGrid/>" in body
    arabic, latin = re.findall("<w:r>.*?</w:r>", body)[:2]
    assert '<w:bCs/><w:szCs w:val="32"/><w:rtl/><w:lang w:bidi="ar' in arabic
    assert "Git 2" in latin and "<w:rtl/>" not in latin


def test_a_content_control_does_not_bring_the_old_text_back():
    document = parse("a.docx", DOCUMENTS["a.docx"])
    block = document.blocks[4]
    data = document.write({block: BlockTranslation([block.segment])}, None)
    assert "dataBinding" not in members(data)["word/document.xml"]


@every_document
def test_added_paragraphs_stay_out_of_a_heading(name):
    document = parse(name, DOCUMENTS[name])
    heading = next(block for block in document.blocks if block.kind is Kind.HEADING)
    data = document.write({heading: BlockTranslation(before=["# A"], after=["B", "C"])}, None)
    written = [(block.kind, block.segment.text) for block in parse(name, data).blocks]
    index = written.index((Kind.HEADING, heading.segment.text))
    added = [written[index - 1], *written[index + 1 : index + 3]]
    assert added == [(Kind.PARAGRAPH, text) for text in ("# A", "B", "C")]


ENTITY = '<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><document>&e;</document>'
DRM = '<encryption><CipherReference URI="a/part%200.xhtml"/></encryption>'


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.docx", DOCUMENTS["a.docx"][:-40], "not a whole DOCX"),
        ("a.docx", zipped({"word/document.xml": "<a><b></a>"}), "word/document.xml: .*mismatch"),
        ("a.docx", zipped({"word/document.xml": ENTITY}), "the entity &e; is not resolved"),
        ("a.docx", zipped({"word/document.xml": "<workbook/>"}), "not a Word document"),
        ("a.docx", DOCUMENTS["a.epub"], "lacks word/document.xml"),
        ("a.epub", DOCUMENTS["a.docx"], "not a whole EPUB.* lacks META-INF"),
        ("a.epub", epub(("A", ""), extra={"META-INF/encryption.xml": DRM}), "encrypted"),
        ("a.html", "<div>" * 300, "line 1: tags may nest"),
        ("a.md", ">" * 300 + "a", "blocks may nest"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_file_is_refused_with_its_fault(name, data, message):
    with pytest.raises(ShiftalignError, match=f"{name}.*{message}"):
        parse(name, data)


@pytest.mark.parametrize("limit", ["_MAX_MEMBERS", "_MAX_UNPACKED_BYTES", "_MAX_TAGS"])
def test_an_archive_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(archives, limit, 3)
    with pytest.raises(ShiftalignError, match="holds over 3 "):
        parse("a.epub", DOCUMENTS["a.epub"])


def test_a_damaged_picture_is_found_before_it_is_copied(tmp_path):
    path = tmp_path / "a.docx"
    path.write_bytes(DOCUMENTS["a.docx"])
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("word/media/a.png", "a picture")
    document = parse("a.docx", path.read_bytes().replace(b"a picture", b"a pixture"))
    with pytest.raises(ShiftalignError, match=r"word/media/a\.png is damaged"):
        document.check_whole()
