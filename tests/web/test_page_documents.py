"""Two mended documents give a formatted translation and a side-by-side page."""

import random
import re
from copy import deepcopy

import pytest
from conftest import ROOT
from page_client import PageClient, Refused, downloaded, shown

from shiftalign import Pairer, project_document

SOURCE = """<html lang="en"><head><title>The pump</title></head><body>
<h1>Safety</h1>
<p>The pump weighs <b>ten kilograms</b> and is very loud. Wear gloves. Keep children away.</p>
<ul><li>Close the <i>red</i> valve.</li><li>Call the service engineer.</li></ul>
</body></html>"""
TARGET = """Die Pumpe

Sicherheit

Die Pumpe wiegt zehn Kilogramm und ist sehr laut. Tragen Sie Handschuhe. Halten Sie Kinder fern.

Schließen Sie das rote Ventil.

Rufen Sie den Servicetechniker an.
"""
FILES = {"text": ("pump.html", SOURCE), "translation": ("pump.txt", TARGET)}


@pytest.fixture(scope="module")
def page(labse):
    return PageClient(labse)


@pytest.fixture(scope="module")
def paired(page):
    answer = page.upload("pair", FILES, langs="en,de")
    assert answer["formatted"] and len(answer["pairs"]) == 7
    return answer["pairs"]


@pytest.fixture
def pairs(paired):
    return deepcopy(paired)


def formatted(page, pairs, source=FILES["text"]):
    work = {"langs": ["en", "de"], "pairs": pairs}
    content, notes = downloaded(page.upload("formatted", {"text": source}, work))
    return content.decode(), notes


def cut(sentence, first, second, joint=" "):
    return sentence | {"text": first}, sentence | {"text": second, "joint": joint}


def test_an_unmended_pairing_gives_what_project_gives(page, labse, tmp_path):
    paths = ROOT / "examples/guide.en.md", ROOT / "examples/guide.de.txt"
    pairs = page.upload("pair", {"text": paths[0], "translation": paths[1]})["pairs"]
    project_document(*paths, output=tmp_path / "de.md", aligner=labse)
    assert formatted(page, pairs, paths[0])[0] == (tmp_path / "de.md").read_text()


def test_edited_text_is_formatted_and_a_left_out_pair_stays_untranslated(page, pairs):
    pairs[2]["sides"][1][0]["text"] = "Die Pumpe wiegt elf Kilogramm <netto>."
    pairs[3]["left_out"] = True
    text, notes = formatted(page, pairs)
    assert text.startswith('<html lang="de">') and "<title>Die Pumpe</title>" in text
    assert "<b>elf Kilogramm</b> &lt;netto&gt;. Wear gloves. Halten Sie Kinder fern.</p>" in text
    assert "<li>Schließen Sie das <i>rote</i> Ventil.</li>" in text
    assert notes == [
        "The source of 1 pair that you left out stays untranslated.",
        "pump.html, line 3: “Wear gloves.” has no translation, and stays.",
    ]


def test_the_users_pairing_holds_even_where_the_model_would_differ(page, pairs):
    pairs[5]["sides"][1], pairs[6]["sides"][1] = [], pairs[5]["sides"][1] + pairs[6]["sides"][1]
    text, _ = formatted(page, pairs)
    assert "<li>Close the <i>red</i> valve.</li><li>Schließen Sie das rote Ventil. Rufen" in text


def test_a_cut_is_found_in_a_source_that_was_also_retyped(page, pairs):
    (source,), (target,) = pairs[2]["sides"]
    sources = cut(source, "This pump weighs 10 kilograms", "and it is very loud.")
    targets = cut(target, "Die Pumpe wiegt zehn Kilogramm", "und ist sehr laut.")
    pairs[2:3] = [{"sides": [[s], [t]]} for s, t in zip(sources, targets, strict=True)]
    pairs[3]["left_out"] = True
    assert "wiegt <b>zehn Kilogramm</b> and is very loud. Tragen" in formatted(page, pairs)[0]


def test_a_typed_sentence_joins_its_sources_paragraph(page, pairs):
    for index, text in (2, "Sie ist laut."), (6, "Holen Sie Hilfe."):
        pairs[index]["sides"][1] = [{"text": text, "joint": " ", "origins": []}]
    text, _ = formatted(page, pairs)
    assert text.count("<p>") == 1 and ". Tragen Sie Handschuhe. Halten" in text
    assert "<li>Holen Sie Hilfe.</li>" in text


def test_a_pair_over_two_paragraphs_is_shared_out_and_an_unpaired_target_is_kept(page, pairs):
    for side in 0, 1:
        pairs[5]["sides"][side] += pairs[6]["sides"][side]
    pairs[3:4] = [{"sides": [pairs[3]["sides"][0], []]}, {"sides": [[], pairs[3]["sides"][1]]}]
    text, _ = formatted(page, pairs[:-1])
    assert "Ventil.</li><li>Rufen Sie den Servicetechniker an.</li>" in text
    assert "laut. Tragen Sie Handschuhe. Wear gloves. Halten" in text


@pytest.mark.parametrize("seed", range(6))
def test_random_mending_loses_no_kept_translation(page, pairs, seed):
    chance = random.Random(seed)
    for _ in range(4):
        index, side = chance.randrange(len(pairs) - 1), chance.randrange(2)
        sentences, following = (pair["sides"][side] for pair in pairs[index : index + 2])
        if sentences and " " in sentences[-1]["text"]:
            sentences[-1], rest = cut(sentences[-1], *sentences[-1]["text"].rsplit(" ", 1))
            following.insert(0, rest)
        elif following:
            sentences.append(following.pop(0))
    chance.choice(pairs)["left_out"] = True
    words = re.findall(r"\w+", re.sub("<[^>]*>", " ", formatted(page, pairs)[0]))
    kept = " ".join(shown(pair)["target"] for pair in pairs if not pair.get("left_out"))
    assert [word for word in words if word not in re.findall(r"\w+", SOURCE)] == re.findall(
        r"\w+", kept
    )


def test_a_source_that_has_changed_is_refused(page, pairs):
    with pytest.raises(Refused, match=r"b\.html is not the document that was paired"):
        formatted(page, pairs, ("b.html", SOURCE.replace("gloves", "boots")))


def test_the_side_by_side_page_is_that_of_pair_without_what_is_left_out(page, pairs, labse, write):
    paths = [write(*file) for file in FILES.values()]
    Pairer(labse).pair_files(*paths, output=paths[1] + ".html", langs="en,de")
    content, notes = downloaded(page.post("side-by-side", langs=["en", "de"], pairs=pairs))
    assert (content, notes) == (ROOT.joinpath(paths[1] + ".html").read_bytes(), [])
    pairs[3]["left_out"] = True
    content, notes = downloaded(page.post("side-by-side", langs=["en", "de"], pairs=pairs))
    assert b"gloves" not in content and notes == ["The file lacks 1 pair that you left out."]


def test_sentences_join_as_their_script_does(page):
    files = {
        "text": ("a.en", "It rains. I stay home."),
        "translation": ("a.zh", "下雨了。我待在家里。"),
    }
    answer = page.upload("pair", files)
    joints = [[s["joint"] for pair in answer["pairs"] for s in pair["sides"][k]] for k in (0, 1)]
    assert (joints, answer["langs"]) == ([["", " "], ["", ""]], ["en", "zh"])
    assert "".join(shown(pair)["target"] for pair in answer["pairs"]) == files["translation"][1]
    assert not answer["formatted"]
