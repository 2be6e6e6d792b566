"""Work on the page belongs to its document, and none is lost without a word."""

import json
import os
from pathlib import Path

from browsing import (
    RIGHT,
    THREE,
    address as address,
    answer_next_question,
    browser as browser,
    button,
    choose,
    download,
    expect,
    expect_checked,
    expect_open,
    links as links,
    page as page,
    pair_documents,
    paste,
    press,
    reloaded,
    reviewed,
    row,
    saved,
    set_languages,
    shown_pairs,
    visit as visit,
)
from conftest import ROOT

from shiftalign.formats.bitext import Bitext

TEXT = "".join(f"the cat {k} ||| le chat {k}\n" for k in range(7))
GOLD = "0-0 1-1\n" * 7
PUMP = {
    "en": "The pump is heavy. Lift it with care.\n\nClose the valve before you open the lid.\n",
    "de": "Die Pumpe ist schwer. Heben Sie sie vorsichtig an.\n\n"
    "Schließen Sie das Ventil, bevor Sie den Deckel öffnen.\n",
    "zh": "这台泵很重。请小心搬运。\n\n打开盖子之前，请关闭阀门。\n",
}
STORE_VERSION_2 = """entries => new Promise((resolve) => {
  const request = indexedDB.open("shiftalign", 2);
  request.onupgradeneeded = () => {
    for (const name of ["corrections", "migrated", "files", "scores", "documents"]) {
      request.result.createObjectStore(name);
    }
    for (const [name, key, value] of entries) request.transaction.objectStore(name).put(value, key);
  };
  request.onsuccess = () => resolve(request.result.close());
})"""


def gold_line(word, links):
    return json.dumps({"source": ["a", word], "target": ["un", word], "links": links}) + "\n"


def test_two_peoples_corrections_are_both_kept(page, tmp_path, links):
    contents = [
        gold_line("cat", [[0, 0]]) + gold_line("dog", [[0, 0]]),
        gold_line("dog", [[1, 1]]) + gold_line("cow", [[0, 1]]),
    ]
    for person, content in enumerate(contents):
        path = tmp_path / str(person) / "corrections.jsonl"
        path.parent.mkdir()
        path.write_text(content)
        choose(page, path)
    expect_open(page, "corrections.jsonl (2)")
    assert links(page) == ["0-0", "0-0", "0-1"]
    asked = answer_next_question(page, accept=True)
    button(page, "Use the file's links for those").click()
    assert links(page) == ["0-0", "1-1", "0-1"] and "1 pair" in asked[0]


def test_checked_pairs_stay_when_their_text_is_opened_alone_or_closed(page, write):
    text = write("a.txt", TEXT)
    choose(page, text, write("a.gold", GOLD))
    press(page, *["Enter", "j"] * 5)
    choose(page, text)
    expect_open(page, "a.txt (2)")
    expect_checked(page, 7)
    button(page, "Close").click()
    expect_open(page, "a.txt")
    button(page, "Options").click()
    page.get_by_label("Links are already checked").uncheck()
    expect_checked(page, 5)
    expect(page.locator("#open-note")).to_contain_text("Removed from the gold")


def test_options_belong_to_one_file(page, write, links):
    choose(page, write("a.txt", TEXT), write("a.gold", GOLD))
    button(page, "Options").click()
    tick = page.get_by_label("Links are already checked")
    page.get_by_role("combobox", name="Words").select_option("split")
    expect(page.locator("#open-busy")).to_be_hidden()
    page.locator("#file").set_input_files(write("model.links", "2-2\n" * 7))
    expect_open(page, "a.txt (2)")
    expect(tick).not_to_be_checked()
    assert links(page) == ["0-0 1-1"] * 7
    page.get_by_label("Open documents").select_option(label="a.txt")
    expect(tick).to_be_checked()
    button(page, "Type a pair").click()
    paste(page, "Good night.", "Bonne nuit.")
    expect(button(page, "nuit")).to_be_visible()
    expect(tick).not_to_be_checked()


def test_swapping_turns_the_links_and_the_checked_pairs_round(page, write, links):
    files = {"a.en": "black cat\nbig dog\n", "a.fr": "le chat noir\ngros chien\n"}
    choose(page, *(write(*item) for item in files.items()), write("a.links", "0-2 1-1\n0-1\n"))
    press(page, "Enter")
    button(page, "Swap the two").click()
    expect_open(page, "a.fr + a.en")
    assert links(page) == ["1-1 2-0"]
    expect(page.locator("#state")).to_have_text("Checked")
    page.locator("#view").press("j")
    expect(page.locator(".word.alone")).to_have_text(["gros", "dog"])
    press(page, "u")
    expect_open(page, "a.en + a.fr")
    assert links(page) == ["0-2 1-1"]


def test_swapping_leaves_another_files_checked_pairs_as_they_are(page, write):
    choose(page, write("both.tsv", "black cat\tchat noir\t0-1\n"))
    press(page, "Enter")
    choose(page, write("a.en", "black cat\n"), write("a.fr", "chat noir\n"))
    button(page, "Swap the two").click()
    expect_open(page, "a.fr + a.en")
    page.get_by_label("Open documents").select_option(label="both.tsv")
    expect(page.locator(".sentence").first).to_have_text("black cat")
    expect(page.locator("#state")).to_have_text("Checked")


def test_each_document_keeps_shows_and_checks_its_own_languages(page, write, tmp_path):
    paths = {language: write(f"pump.{language}", text) for language, text in PUMP.items()}
    pair_documents(page, paths["en"], paths["de"], "en,de")
    pair_documents(page, paths["en"], paths["zh"], "en,zh-CN")
    button(page, "Link words").click()
    expect(page.locator(".sentence + .sentence")).to_contain_text("泵")
    page.get_by_label("Open documents").select_option(label="pump.en + pump.de")
    expect(page.locator(".sentence + .sentence")).to_contain_text("Pumpe")
    page.locator("#show-sentences").click()
    expect(page.locator("#target-heading")).to_have_text("German (de)")
    memory = download(page, "Download TMX", tmp_path)
    assert {pair.langs for pair in Bitext(str(memory), raw=True)} == {("en", "de")}
    set_languages(page, "en", "zh-CN")
    expect(page.locator("#language-error")).to_contain_text("Chinese")
    asked = answer_next_question(page, accept=False)
    with page.expect_event("dialog"):
        button(page, "Download TMX").click()
    assert "Chinese" in asked[0]
    page.get_by_label("Into", exact=True).fill("not a tag")
    press(page, "Enter")
    expect(page.get_by_label("Into", exact=True)).to_have_value("zh-CN")


def test_typing_the_languages_after_mending_shows_the_mended_copy(page):
    pair_documents(page)
    press(page, "m")
    mended = shown_pairs(page)
    pair_documents(page, langs="en-GB,de-AT")
    expect(page.get_by_label("Into", exact=True)).to_have_value("de-AT")
    assert shown_pairs(page) == mended
    expect(page.locator("#shelf option")).to_have_count(1)


def test_edits_outlive_a_new_reading_or_stay_in_the_old_one(page, write):
    choose(
        page,
        write("a.tsv", "en\tde\tnote\nOne cat.\tEine Katze.\tUn chat.\n"),
        view="sentences",
    )
    press(page, "t", "!", "Enter")
    button(page, "Options").click()
    page.get_by_role("combobox", name="Words").select_option("split")
    expect(page.locator("#open-busy")).to_be_hidden()
    expect(row(page, 1)).to_contain_text("Eine Katze.!")
    page.get_by_label("Columns").fill("en,note")
    press(page, "Tab")
    expect(page.locator("#open-note")).to_contain_text("your edits stay in a.tsv")
    expect(row(page, 1)).to_contain_text("Un chat.")
    page.get_by_label("Open documents").select_option(label="a.tsv")
    expect(row(page, 1)).to_contain_text("Eine Katze.!")
    asked = answer_next_question(page, accept=False)
    with page.expect_event("dialog"):
        button(page, "Close").click()
    assert "your changes to 1 pair" in asked[0]
    expect_open(reloaded(page), "a.tsv")


def test_undo_in_one_tab_never_deletes_another_tabs_later_work(visit):
    page = visit()
    pair_documents(page)
    press(page, "m")
    other = visit(saved(page))
    press(other, "t", "!", "Enter")
    expect(row(page, 1)).to_contain_text("!")
    for _ in "merge", "pairing":
        button(page, "Undo").click()
        expect(page.locator("#page-note")).to_contain_text("Another tab")
    assert shown_pairs(reloaded(page)) == shown_pairs(other)
    expect(row(page, 1)).to_contain_text("!")


def test_a_tab_that_missed_a_change_cannot_save_over_it(visit):
    page = visit()
    pair_documents(page)
    before = shown_pairs(page)
    deaf = "BroadcastChannel.prototype.addEventListener = () => {}"
    other = visit(saved(page), before=lambda tab: tab.add_init_script(deaf))
    press(page, "ArrowDown", "m")
    saved(page)
    press(other, "m")
    expect(other.locator("#page-note")).to_contain_text("Another tab")
    assert shown_pairs(other) == shown_pairs(reloaded(page)) != before


def test_a_file_that_was_saved_anew_is_named_as_the_cause(page, write):
    paths = [write(f"pump.{language}", PUMP[language]) for language in ("en", "de")]
    button(page, "Pair sentences").click()
    page.locator("#document").set_input_files(paths[0])
    page.locator("#translated").set_input_files(paths[1])
    Path(paths[1]).write_text(PUMP["de"].replace("schwer", "sehr schwer"))
    os.utime(paths[1], (1e9, 1e9))
    button(page, "Pair").click()
    expect(page.locator("#pairing-error")).to_contain_text("pump.de has changed")
    page.locator("#translated").set_input_files(paths[1])
    expect(page.locator("#pairing-error")).to_be_hidden()
    button(page, "Pair").click()
    expect(row(page, 1)).to_contain_text("sehr schwer")


def test_messages_name_the_pages_controls_and_do_not_go_stale(page, write):
    choose(page, write("a.tsv", THREE))
    page.locator("#file").set_input_files(write("b.txt", "Tea.\tThé.\n".encode("cp1252")))
    error = page.locator("#open-error")
    expect(error).to_contain_text("“Encoding”")
    expect(error).not_to_contain_text("--")
    button(page, "Accept and go on").click()
    expect(error).to_be_hidden()
    expect(page.locator("#options-title")).to_have_text("How to read a.tsv")


def test_a_text_that_starts_with_a_range_of_years_is_no_file_of_links(page, write):
    choose(page, write("a.en", "2019-2020\nThe report\n"), write("a.fr", "2019-2020\nLe rapport\n"))
    expect(page.locator("#pair-title")).to_have_text("Pair 1 of 2")


def test_all_work_is_saved_to_one_file_and_opened_elsewhere(visit, write, tmp_path, links):
    page = visit()
    choose(page, write("a.tsv", THREE))
    press(page, "Enter")
    pair_documents(page)
    page.locator("#glossary").set_input_files(write("terms.csv", "en,de\nrail,Hutschiene\n"))
    expect(page.locator("#table")).to_contain_text("Hutschiene")
    page.locator("#table").press("m")
    press(reviewed(page), "f", "i")
    work = download(page, "Save all work", tmp_path)

    other = visit()
    lines = work.read_text().splitlines(keepends=True)
    damaged = {
        "ends too soon": lines[:-1],
        "line 2: this is not work": [lines[0], lines[1].replace('"source"', '"x"'), *lines[2:]],
    }
    for message, content in damaged.items():
        other.locator("#file").set_input_files(write("damaged.jsonl", "".join(content)))
        expect(other.locator("#open-error")).to_contain_text(message)
    expect_checked(other, 0)
    for note in "Added 2 documents and 1 checked pair", "Added 0 documents and 0 checked pairs":
        other.locator("#file").set_input_files(work)
        expect(other.locator("#open-note")).to_contain_text(note)
    button(other, "Link words").click()
    assert links(other) == [RIGHT]
    other.get_by_label("Open documents").select_option(label="guide.en.md + guide.de.txt")
    other.locator("#show-sentences").click()
    expect(other.locator("#table")).to_contain_text("Hutschiene")
    assert shown_pairs(other) == shown_pairs(page)
    for name in "Download formatted translation", "Download dismissed findings":
        here, there = (download(tab, name, tmp_path).read_bytes() for tab in (page, other))
        assert here == there


def test_saved_work_that_differs_becomes_a_copy_and_asks_before_replacing_links(
    page, write, tmp_path, links
):
    choose(page, write("a.tsv", THREE))
    press(page, "Enter")
    work = download(page, "Save all work", tmp_path)
    page.locator("#view").press("k")
    press(page, "p")
    page.locator("#show-sentences").click()
    press(page, "x")
    asked = answer_next_question(page, accept=False)
    page.locator("#file").set_input_files(work)
    expect_open(page, "a.tsv (2)")
    button(page, "Link words").click()
    assert links(page)[0].startswith("0p0") and "1 checked pair" in asked[0]


def test_corrections_of_format_1_still_open(page, links):
    """Then, %s was two words."""
    stored = {
        'shiftalign.1.pair.[["a","cat","%","s"],["un","chat"]]': '{"links":[[0,1]],"time":1}',
        "shiftalign.1.open": '[{"source":"a cat %s","target":"un chat","raw":true}]',
    }
    page.evaluate("stored => Object.assign(localStorage, stored)", stored)
    button(reloaded(page), "a").hover()
    expect(page.locator(".word.lit")).to_have_text(["a", "chat"])
    assert links(page) == ["0-1"]
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Forget all…").click()
    expect_checked(page, 0)
    expect_checked(reloaded(page), 0)


def test_saved_work_of_format_3_still_opens(page, links, tmp_path):
    page.locator("#file").set_input_files(ROOT / "tests/fixtures/browser-3.jsonl")
    expect(page.locator("#open-note")).to_contain_text("Added 2 documents and 1 checked pair")
    button(page, "Link words").click()
    assert links(page) == [RIGHT]
    page.get_by_label("Open documents").select_option(label="guide.en.md + guide.de.txt")
    page.locator("#show-sentences").click()
    expect(row(page, 1).locator(".state")).to_have_text(["Edited", "Accepted"])
    expect(row(page, 2).locator(".is-cut")).to_have_text("live.")
    expect(row(page, 6)).to_contain_text("Left out")
    expect(button(page, "Remove terms.csv")).to_be_visible()
    dismissed = download(page, "Download dismissed findings", tmp_path).read_text("utf-8")
    assert json.loads(dismissed)["check"] == "omission"
    formatted = download(page, "Download formatted translation", tmp_path).read_text("utf-8")
    assert formatted.startswith("# Einen Leistungsschalter austauschen!")


def test_what_format_2_stored_still_opens(visit, links, tmp_path):
    stored = json.loads((ROOT / "tests/fixtures/browser-2.json").read_text("utf-8"))
    page = reloaded(visit(before=lambda tab: tab.evaluate(STORE_VERSION_2, stored)))
    assert links(page) == ["0-0 1p1"]
    expect_open(page, "a.txt")
    expect(page.locator("#state")).to_have_text("Checked")
    page.get_by_label("Open documents").select_option(label="a.txt + b.txt")
    page.locator("#show-sentences").click()
    expect(page.locator(".sentence-text")).to_have_text(["One.", "Two.", "Un, deux."])
    [pair] = Bitext(str(download(page, "Download TMX", tmp_path)), raw=True)
    assert (pair.texts, pair.langs) == (("One. Two.", "Un, deux."), ("en", "fr"))
