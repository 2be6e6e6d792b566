"""Mending sentences on the page, and downloading the result."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from browsing import (
    CAT,
    PHONE,
    THREE,
    address as address,
    browser as browser,
    button,
    choose,
    download,
    expect,
    expect_current,
    page as page,
    pair_documents,
    press,
    reloaded,
    reviewed,
    row,
    shown_pairs,
    visit as visit,
)
from lxml import html
from translate.storage.tmx import tmxfile

HEADING = "Einen Leistungsschalter austauschen"
PUMP = "The pump **weighs** 40 kg. Lift it with care.\n\nSee the [manual](https://example.com/m).\n"
PUMPE = "Die Pumpe wiegt 40 kg. Heben Sie sie vorsichtg an.\n\nSiehe das Handbuch.\n"


def sentence(page, number, side, index=0):
    return row(page, number).locator(f".{side} .sentence-text").nth(index)


def read_tmx(path, source="en", target="de"):
    """Return a memory's pairs as translate-toolkit reads them, after checking its languages."""
    units = tmxfile.parsefile(str(path)).units
    return [(unit.gettarget(source), unit.gettarget(target)) for unit in units]


def test_the_tmx_holds_exactly_what_is_on_screen(page, tmp_path):
    pair_documents(page)
    press(page, "t")
    page.keyboard.type(" & <b>prüfen</b>")
    press(page, "Enter", "ArrowDown", "ArrowDown", "s", "m", "End", "x")
    expect(row(page, 6)).to_contain_text("Left out")
    on_screen = [tuple(map(" ".join, sides)) for sides in shown_pairs(reloaded(page))]
    assert on_screen[0][1] == f"{HEADING} & <b>prüfen</b>"
    with_partner = [texts for texts in on_screen if all(texts)]
    assert len(with_partner) == len(on_screen) - 1 == 4
    assert read_tmx(download(page, "Download TMX", tmp_path)) == with_partner
    expect(page.locator("#download-note")).to_contain_text("1")
    page.locator("#table").press("x")
    expect(page.locator("#download-note")).to_be_hidden()
    assert len(read_tmx(download(page, "Download TMX", tmp_path))) == 5


def test_letters_typed_over_a_sentence_edit_it_and_run_no_shortcut(page):
    pair_documents(page)
    before = shown_pairs(page)
    sentence(page, 2, "target").click()
    press(page, "Control+a")
    page.keyboard.type("made sequence x")
    sentence(page, 2, "source").click()
    press(page, "End", "!")
    sentence(page, 3, "source").click()
    expect_current(page, 3)
    edited = shown_pairs(page)
    assert edited[1][1] == ["made sequence x"] and edited[1][0][0].endswith("!")
    assert edited[2:] == before[2:]
    button(page, "Undo").click()
    expect(row(page, 2)).not_to_contain_text("Edited")
    assert shown_pairs(page) == before


def test_escape_takes_typing_back_and_redo_restores_it(page):
    pair_documents(page)
    press(page, "t", "?", "Escape")
    expect(sentence(page, 1, "target")).to_have_text(HEADING)
    button(page, "Redo").click()
    expect(sentence(page, 1, "target")).to_have_text(f"{HEADING}?")


def test_text_that_is_still_being_typed_outlives_a_reload(page):
    pair_documents(page)
    press(page, "t", "?")
    page.on("dialog", lambda dialog: dialog.dismiss())
    page.evaluate("location.reload()")
    expect(row(page, 1)).to_contain_text("Edited")
    expect(sentence(reloaded(page), 1, "target")).to_have_text(f"{HEADING}?")


def test_a_cut_made_by_keyboard_is_shown_and_joined_again_after_a_reload(page, write, tmp_path):
    pair_documents(page, write("pump.en.md", PUMP), write("pump.de.txt", PUMPE), "en,de")
    press(page, "c")
    expect(page.locator("#page-note")).to_contain_text("Put the caret")
    press(page, "Tab", "Home", *["ArrowRight"] * len("The pump we"), "Control+Enter")
    assert shown_pairs(reloaded(page))[0][0] == ["The pump we", "ighs 40 kg."]
    expect(row(page, 1).locator(".is-cut")).to_have_text("ighs 40 kg.")
    assert read_tmx(download(page, "Download TMX", tmp_path))[0][0] == "The pump weighs 40 kg."
    page.locator("#table").press("a")
    assert shown_pairs(page)[1][0] == ["ighs 40 kg.", "Lift it with care."]
    press(page, "j")
    assert [sides[0] for sides in shown_pairs(page)[:2]] == [
        ["The pump weighs 40 kg."],
        ["Lift it with care."],
    ]


@pytest.mark.parametrize("device", [{}, PHONE], ids=["mouse", "touch"])
def test_a_pointer_alone_edits_cuts_joins_and_leaves_out(visit, device):
    page = visit(**device)

    def point_at(locator, **where):
        if device:
            page.wait_for_timeout(600)  # Any sooner after the last tap, and it is a double tap.
            locator.tap(**where)
        else:
            locator.click(**where)

    pair_documents(page)
    before = shown_pairs(page)
    if device:
        point_at(sentence(page, 2, "source"))
        expect(page.locator(":focus.sentence-text")).to_have_count(0)
    point_at(sentence(page, 2, "source"), position={"x": 60, "y": 10})
    point_at(button(page, "Cut"))
    pieces = shown_pairs(page)[1][0]
    assert len(pieces) == len(before[1][0]) + 1 and 3 < len(pieces[0]) < 12
    point_at(button(page, "Join"))
    assert shown_pairs(page)[:2] == before[:2]
    point_at(button(page, "Edit"))
    page.keyboard.type(" Gut.")
    point_at(button(page, "Leave out"))
    expect(row(page, 2)).to_contain_text("Left out")
    expect(button(page, "Undo")).to_be_in_viewport()
    point_at(page.locator("#leave-out"))
    assert shown_pairs(page)[1][1] == [f"{before[1][1][0]} Gut."]
    for _ in range(5):
        point_at(button(page, "Undo"))
    expect(row(page, 2)).not_to_contain_text("Edited")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_double_click_or_a_held_key_changes_one_pair(page):
    pair_documents(page)
    button(page, "Merge").dblclick()
    expect(page.locator("#listed")).to_contain_text("5 pairs")
    for key in "m", "Enter":
        for _ in range(3):
            page.keyboard.down(key)
        page.keyboard.up(key)
    expect(page.locator("#listed")).to_contain_text("4 pairs")
    expect(page.locator(".is-accepted")).to_have_count(1)


def test_edited_accepted_and_sure_are_three_states(page):
    pair_documents(page)
    sure = row(page, 1).locator(".is-confidence").inner_text()
    press(page, "Enter", "d")
    expect(row(page, 1).locator(".state")).to_have_text(["Accepted", sure])
    for number in 2, 3:
        expect(row(page, number).locator(".state")).to_have_text(["Edited"])


def test_no_edit_reaches_a_pair_that_is_hidden_or_left_out(page):
    pair_documents(page)
    before = shown_pairs(page)
    page.get_by_label("Search").fill("Leistungsschalter")
    press(page, "Enter", "m")
    expect(page.locator("#page-note")).to_contain_text("nothing has changed")
    assert shown_pairs(page) == before
    press(page, "ArrowDown", "x", "ArrowUp", "m")
    expect(page.locator("#page-note")).to_contain_text("Pair 2 is left out")


def test_a_long_document_scrolls_to_its_end_and_is_searched(page, write):
    lines = (f"{'Long text. ' * (k % 30)}Step {k}.\tSchritt {k}.\n" for k in range(1, 5001))
    choose(page, write("a.tsv", "".join(lines)), view="sentences")
    button(page, "Pause").click()
    page.locator("#table").evaluate("table => table.scrollTo(0, table.scrollHeight)")
    expect(sentence(page, 5000, "target")).to_be_in_viewport()
    assert page.locator(".pair-row").count() < 60
    page.locator("#table").press("x")
    expect(row(page, 1)).to_be_in_viewport()
    expect(page.locator(".is-left-out")).to_have_count(0)
    press(page, "/")
    page.keyboard.type("schritt 4321")
    expect(page.locator(".pair-row")).to_have_count(1)
    page.get_by_label("Search").fill("#3000")
    press(page, "Enter")
    expect_current(page, 3000)
    expect(row(page, 2999)).to_be_attached()
    expect(button(page, "Undo")).to_be_in_viewport()


def test_two_mended_documents_give_the_formatted_translation_and_the_page(page, write, tmp_path):
    pair_documents(page, write("Manual v1.2.md", PUMP), write("de.txt", PUMPE), "en,de")
    press(page, "ArrowDown", "t", *["ArrowLeft"] * len("g an."), "i", "Enter")
    formatted = download(page, "Download formatted translation", tmp_path)
    assert formatted.name == "Manual v1.2.de.md"
    assert formatted.read_text() == (
        "Die Pumpe **wiegt** 40 kg. Heben Sie sie vorsichtig an.\n\n"
        "Siehe das [Handbuch](https://example.com/m).\n"
    )
    side_by_side = download(page, "Download side by side", tmp_path)
    assert "Heben Sie sie vorsichtig an." in html.parse(side_by_side).getroot().text_content()
    assert download(page, "Download TMX", tmp_path).name == "Manual v1.2.tmx"


@pytest.mark.parametrize("is_typed", [False, True], ids=["paired", "typed"])
def test_alt_text_is_translated_too(page, write, tmp_path, is_typed):
    source = write("pump.md", f"![A red pump on a table](a.png)\n\n{PUMP}")
    picture = "![Eine rote Pumpe auf einem Tisch](a.png)\n\n"
    translation = write("de.txt", PUMPE) if is_typed else write("de.md", picture + PUMPE)
    pair_documents(page, source, translation, "en,de")
    expect(row(page, 4)).to_contain_text("Outside the running text")
    if is_typed:
        expect(row(page, 4)).to_contain_text("(untranslated)")
        press(page, "End", "t")
        page.keyboard.type("Eine rote Pumpe auf einem Tisch")
    formatted = download(page, "Download formatted translation", tmp_path).read_text()
    assert formatted.startswith(f"{picture}Die Pumpe **wiegt**")


def test_swapped_documents_keep_their_edits_and_take_the_other_format(page, write, tmp_path):
    pair_documents(page, write("de.txt", PUMPE), write("pump.md", PUMP), "de,en")
    expect(button(page, "Download formatted translation")).to_be_hidden()
    press(page, "o", "Backspace", "!", "Enter")
    button(page, "Swap the two").click()
    expect(page.get_by_label("From", exact=True)).to_have_value("en")
    formatted = download(page, "Download formatted translation", tmp_path).read_text()
    assert formatted.startswith("Die Pumpe **wiegt** 40 kg! Heben")


def test_a_memory_is_mended_in_its_own_file(page, write, tmp_path):
    units = [
        f'<tu tuid="{k}"><tuv xml:lang="en"><seg>{source}</seg></tuv>'
        f'<tuv xml:lang="fr"><seg>{target}</seg></tuv></tu>\n'
        for k, (source, target) in enumerate(line.split("\t") for line in THREE.splitlines())
    ]
    text = f'<tmx version="1.4"><header srclang="en"/><body>\n{"".join(units)}</body></tmx>\n'
    choose(page, write("memory.tmx", text), view="sentences")
    press(page, "ArrowDown", "x", "ArrowDown", "t", "Control+a")
    page.keyboard.type("Prenez 2 pilules.")
    (tmp_path / "out").mkdir()
    mended = download(page, "Download with edits", tmp_path / "out")
    assert read_tmx(mended, "en", "fr") == [CAT, ("Take 2 pills.", "Prenez 2 pilules.")]
    assert units[0] in mended.read_text()
    button(page, "Link words").click()
    expect(page.locator(".sentence + .sentence")).to_have_text("Prenez 2 pilules .")


def test_the_warning_about_unrelated_documents_stays_in_view(page, write):
    recipe = "".join(f"Schälen Sie {k} Äpfel. Backen Sie den Kuchen im Ofen.\n\n" for k in range(9))
    law = "".join(f"The court ruled on appeal {k}0. The judge retired.\n\n" for k in range(9))
    pair_documents(page, write("law.txt", law), write("recipe.txt", recipe))
    note = reviewed(page).locator("#open-note")
    expect(note).to_be_in_viewport(ratio=1)
    warning = note.inner_text()
    assert "translat" in warning
    expect(reloaded(page).locator("#open-note")).to_have_text(warning)


@pytest.mark.parametrize(
    "device", [{}, PHONE | {"color_scheme": "dark"}], ids=["desk", "dark phone"]
)
def test_axe_finds_nothing_serious(visit, write, device):
    page = visit(**device)

    def check():
        violations = Axe().run(page).response["violations"]
        serious = [found for found in violations if found["impact"] in ("serious", "critical")]
        assert not [(found["id"], found["nodes"][0]["html"]) for found in serious]

    choose(page, write("a.tsv", f"{CAT[0] * 9}\t{CAT[1] * 9}\n{THREE}alone\n"))
    for name in "Options", "Pair sentences", "Type a pair", "Next finding":
        button(reviewed(page), name).click()
    check()
    press(page, "k", "v", "p")
    check()
    button(page, "Pair sentences").click()
    pair_documents(page)
    press(reviewed(page), "Enter", "x", "ArrowDown", "s", "f")
    press(reviewed(page), "f", "i", "t")
    check()
