"""`pair` on two folders and on two books, and the inline codes in its TMX."""

import json
import pickle
import zipfile

import pytest
from conftest import ROOT
from lxml import etree
from validators import tmx_errors

from shiftalign import Aligner, Filter, Pairer, ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.outputs import open_output, write_all
from shiftalign.formats.table import BeadType, file_types
from shiftalign.jobs.pair.folders import match_names

MANUAL = [line.split("\t") for line in (ROOT / "examples/manual.tsv").read_text().splitlines()]


def text(side, start):
    return "\n\n".join(pair[side] for pair in MANUAL[start : start + 3])


def make_folder(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def make_book(path, chapters):
    items = "".join(
        f'<item id="c{k}" href="{name}" media-type="application/xhtml+xml"/>'
        for k, name in enumerate(chapters)
    )
    spine = "".join(f'<itemref idref="c{k}"/>' for k in range(len(chapters)))
    with zipfile.ZipFile(path, "w") as book:
        book.writestr(
            "META-INF/container.xml", '<container><rootfile full-path="a.opf"/></container>'
        )
        book.writestr(
            "a.opf", f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>"
        )
        for name, content in chapters.items():
            book.writestr(name, f"<html><body><p>{content}</p></body></html>")
    return path


@pytest.fixture(scope="module")
def pairer(labse):
    return Pairer(labse)


@pytest.mark.parametrize(
    ("source", "target", "others"),
    [
        ("a/it.md", "a/it.md", ["a/no.md"]),
        ("guide.en.md", "guide.de.txt", ["index.de.txt"]),
        ("guide.md", "guide_pt_BR.md", ["guide2.md"]),
        ("en-US/guide.html", "zh-Hans/guide.html", ["zh-Hans/old/guide.html"]),
        ("Film.English.srt", "film.German.vtt", []),
        ("part1.en", "part1.de", ["part2.de"]),
        ("guide.en.md", "guide.de.md", ["guide.fr.md", "guide.de.html"]),
    ],
)
def test_names_match_whatever_their_languages_and_types(source, target, others):
    assert match_names([source], [*others, target], ("en", "de")) == {source: target}


def test_an_ambiguous_name_is_not_matched():
    assert match_names(["guide.md"], ["guide.de.md", "guide.fr.md"], None) == {}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    english = {
        "10.md": text(0, 0),
        "2 b.en.txt": text(0, 3),
        "deep/printing.md": text(0, 6),
        "shifted.txt": text(0, 9),
        "untranslated.md": text(0, 12),
        ".git/config": "Never read.",
        "logo.png": b"\x89PNG",
    }
    french = {
        "10.md": text(1, 0),
        "2 b.fr.md": text(1, 3),
        "impression.txt": text(1, 6),
        "other.txt": text(1, 9),
        "shifted.txt": text(1, 18),
        "latin.txt": b"caf\xe9",
    }
    root = tmp_path_factory.mktemp("folders")
    return make_folder(root / "en", english), make_folder(root / "fr", french)


def test_files_are_matched_by_name_or_text_and_the_rest_are_reported(
    pairer, folders, caplog, tmp_path
):
    calls = []
    beads = pairer.pair_files(*folders, progress=lambda *done: calls.append(done))
    files = [
        ("2 b.en.txt", "2 b.fr.md", 3),
        ("10.md", "10.md", 0),
        ("deep/printing.md", "impression.txt", 6),
        ("shifted.txt", "other.txt", 9),
    ]
    expected = [(*MANUAL[k], *names) for *names, start in files for k in range(start, start + 3)]
    copies = pickle.loads(pickle.dumps(beads))
    assert [
        (k.source_text, k.target_text, k.source_file, k.target_file) for k in copies
    ] == expected
    warnings = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert len(warnings) == 3 and "latin.txt, line 1" in warnings[0]
    assert warnings[1].endswith("untranslated.md") and warnings[2].endswith("fr/shifted.txt")
    assert calls == sorted(calls) and calls[-1][0] <= calls[-1][1] == 30

    for name, file_type in file_types(BeadType).items():
        path = tmp_path / f"out.{name}"
        with open_output(str(path), [], name) as file:
            write_all(file, file_type.write(beads, ("en", "fr")))
        if name not in ("beads", "html"):
            rows = [row for row in Bitext(str(path), raw=True) if row.source]
            assert [row.texts for row in rows] == [pair[:2] for pair in expected], name
        content = path.read_text() if name != "xlsx" else str(rows[6].extra)
        assert "deep/printing.md" in content and "impression.txt" in content, name


def test_one_folder_may_hold_both_languages(pairer, tmp_path):
    make_folder(tmp_path, {"a.md": text(0, 0), "fr/a.md": text(1, 0)})
    nested = pairer.pair_files(tmp_path, tmp_path / "fr")
    assert nested == pairer.pair_files(tmp_path, tmp_path, langs="en,fr")
    assert [[bead.source_text, bead.target_text] for bead in nested] == MANUAL[:3]


def test_what_is_refused_before_a_model_loads(folders, tmp_path):
    pairer, (english, french) = Pairer(Aligner("no/such-model", lazy=True)), folders
    for paths, arguments, message in [
        ((english, french / "10.md"), {}, "two folders or two files"),
        ((english, english), {}, "`langs` must tell"),
        ((english, tmp_path), {}, "holds no document"),
        (folders, {"output": english / "shifted.txt"}, "also an input"),
    ]:
        with pytest.raises(ShiftalignError, match=message):
            pairer.pair_files(*paths, **arguments)


def test_a_pair_from_two_books_names_its_chapters(pairer, tmp_path):
    source = make_book(tmp_path / "en.epub", {"one.xhtml": text(0, 0), "two.xhtml": text(0, 3)})
    target = make_book(tmp_path / "fr.epub", {"tout.xhtml": f"{text(1, 0)} {text(1, 3)}"})
    pairer.pair_files(source, target, output=tmp_path / "a.jsonl")
    records = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert [(k["source"], k["source_file"], k["target_file"]) for k in records] == [
        (MANUAL[k][0], "one.xhtml" if k < 3 else "two.xhtml", "tout.xhtml") for k in range(6)
    ]


def test_tmx_keeps_inline_codes(pairer, write, tmp_path):
    source = write(
        "a.md",
        "See the [red car](r.html) of my [old friend](f.html). **Never open it. It is hot** if "
        "1 < 2.[^1] ![](i.png) Type `a. B` now.\n\n[^1]: A note.",
    )
    target = write(
        "a.html",
        '<p>Voyez la <a href="r.html">voiture rouge</a> de mon vieil ami. '
        "<b>Ne l'ouvrez jamais.</b> Elle est <i>chaude</i> si 1 &lt; 2. "
        "Tapez <code>a. B</code> maintenant.<p>Une note.",
    )
    beads = pairer.pair_files(source, target, output=tmp_path / "a.tmx", langs="en,fr")
    root = etree.parse(tmp_path / "a.tmx").getroot()
    assert not tmx_errors(root)
    assert ["".join(seg.itertext()) for seg in root.iter("seg")][:8] == [
        "See the [red car](r.html) of my [old friend](f.html).",
        'Voyez la <a href="r.html">voiture rouge</a> de mon vieil ami.',
        "**Never open it.**",
        "<b>Ne l'ouvrez jamais.</b>",
        "**It is hot** if 1 < 2.[^1]",
        "Elle est <i>chaude</i> si 1 < 2.",
        "![](i.png) Type `a. B` now.",
        "Tapez <code>a. B</code> maintenant.",
    ]
    ids = [[code.get("x") for code in seg if code.tag != "ept"] for seg in root.iter("seg")]
    assert ids[:8] == [["1", "2"], ["1"], ["1"], ["1"], ["1", "2"], ["3"], ["1", "2"], ["2"]]
    rows = Bitext(str(tmp_path / "a.tmx"), raw=True)
    assert [row.target for row in rows] == [bead.target_text for bead in beads]


def test_links_that_swap_places_keep_their_partners(pairer, write, tmp_path):
    source = write("en.md", "My [friend](f) has a [car](c).")
    target = write("fr.md", "La [voiture](c) est à mon [ami](f).")
    pairer.pair_files(source, target, output=tmp_path / "a.tmx", langs="en,fr")
    assert [code.get("x") for code in etree.parse(tmp_path / "a.tmx").iter("bpt")] == list("1221")


def test_filter_does_not_blame_a_plain_translation_for_lacking_codes(labse, write, tmp_path):
    paths = (
        write("en.md", "Press the **red** button."),
        write("de.txt", "Drücken Sie den roten Knopf."),
    )
    Pairer(labse).pair_files(*paths, output=tmp_path / "a.tmx", langs="en,de")
    Filter(labse).filter_file(tmp_path / "a.tmx", output=tmp_path / "kept.tmx")
    assert len(etree.parse(tmp_path / "kept.tmx").findall(".//bpt")) == 1
