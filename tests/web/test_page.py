"""Linking words on the page of a real server, in a real browser."""

import gzip

import pytest
from browsing import (
    CAT,
    PHONE,
    RIGHT,
    THREE,
    address as address,
    browser as browser,
    button,
    choose,
    download,
    expect,
    expect_checked,
    expect_open,
    left_to_right,
    links as links,
    page as page,
    paste,
    press,
    reloaded,
    server,
    visit as visit,
)

from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.xlsx.new import workbook_bytes

ARABIC = "iPhone 15 Pro هو الهاتف الجديد في New York"


def test_right_to_left_text_reads_in_its_own_order_in_every_view(page):
    paste(page, "The iPhone 15 Pro is the new phone in New York", ARABIC)
    order = ["New", "York", "في", "الجديد", "الهاتف", "هو", "iPhone", "15", "Pro"]
    assert left_to_right(page.locator(".sentence + .sentence .word")) == order
    press(page, "v")
    assert left_to_right(page.locator(".columns .head")) == order
    assert left_to_right(page.locator("#reading p + p span")) == order
    expect(page.locator(".row .text + .text")).to_have_attribute("dir", "rtl")


def test_every_change_is_undone_and_redone(page, links):
    paste(page, *CAT)
    button(page, "cat").click()
    button(page, "Le").click()
    changed = ["0-0 1-2 2-0 2-1 3-3 4-4"]
    assert links(page) == changed
    button(page, "Reset").click()
    expect_checked(page, 0)
    press(page, "Control+z")
    page.once("dialog", lambda dialog: dialog.dismiss())
    button(page, "Forget all…").click()
    expect_checked(page, 1)
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Forget all…").click()
    button(page, "Close").click()
    expect(page.locator("#desk")).to_be_hidden()
    for n_checked in 0, 1, 0:
        button(page, "Undo").click()
        expect(page.locator("#desk")).to_be_visible()
        expect_checked(page, n_checked)
    button(page, "Redo").click()
    assert links(page) == changed


def test_a_pair_is_checked_only_if_it_is_changed_or_accepted(page, write, links):
    choose(page, write("a.tsv", THREE))
    press(page, "Space")
    expect_checked(page, 1)
    press(page, "Space")
    expect_checked(page, 0)
    press(page, "Enter")
    expect(page.locator("#pair-title")).to_have_text("Pair 2 of 3")
    press(page, "k", "Space", "Space")
    assert links(page) == [RIGHT]


def test_keys_move_a_link_make_a_possible_one_and_link_groups(page, links):
    paste(page, *CAT)
    press(page, "v", "Space", "ArrowRight", "Space")
    assert links(page) == ["0-1 1-2 2-1 3-3 4-4"]
    page.locator("#view").focus()
    press(page, ".", "p", "ArrowDown", "Shift+ArrowDown", "Shift+ArrowRight", "Space")
    assert links(page) == ["0-1 1p2 2-1 2-2 2-3 3-2 3-3 4-4"]
    expect(page.locator("#spoken")).to_have_text("linked cat sleeps – noir dort")
    expect(page.locator("#word-keys")).to_contain_text("Possible link")


def test_a_mouse_links_cells_and_groups(page, links):
    paste(page, *CAT)
    button(page, "The").click(modifiers=["Shift"])
    button(page, "black").click(modifiers=["Shift"])
    button(page, "dort").click()
    button(page, "Grid").click()
    page.locator(".cells").click(position={"x": 5, "y": 5})
    assert links(page) == ["0-3 1-2 1-3 2-1 3-3 4-4"]


def test_downloads_are_gold_for_tune_and_open_again_whole(visit, tmp_path, links):
    page = visit()
    paste(page, "It's the black cat.", "C'est l'ami noir.")
    press(page, "p")
    names = "Download gold", "Text only", "Links only"
    both, text, own = (str(download(page, name, tmp_path)) for name in names)
    [(pair, gold)] = read_gold(Bitext(both), LinkFile(both))
    assert pair.target == ("C'", "est", "l'", "ami", "noir", ".")
    assert gold.possible - gold.sure == {(0, 0)}
    assert read_gold(Bitext(text), LinkFile(own)) == [(pair, gold)]
    expect(page.locator("#gold")).to_contain_text("tune corrections.jsonl --gold corrections.jsonl")
    expected = links(page)
    choose(page, text)
    expect(page.locator("#state")).to_have_text("Checked")
    for files in [both], [text, own]:
        fresh = visit()
        choose(fresh, *files)
        assert links(fresh) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "e.g. cats ||| p.ex. chats\n", "a.links": "0-1\n"},
        {"a.tsv": "e.g. cats\tp.ex. chats\t0-1\n"},
        {
            "a.jsonl": '{"source": "e.g. cats", "target": "p.ex. chats", '
            '"links": [[0, 1]], "score": 1}'
        },
        {
            "a.txt": "e.g. cats ||| p.ex. chats\n",
            "a.A3": "# Sentence pair (1)\np.ex. chats\nNULL ({ }) e.g. ({ 2 }) cats ({ })\n",
        },
    ],
    ids=["pharaoh", "column", "jsonl", "giza"],
)
def test_a_files_own_words_and_links_are_shown_and_edited(page, write, links, files):
    choose(page, *(write(*own) for own in files.items()))
    expect(page.locator("#state")).to_have_text("Unchecked, from the file")
    button(page, "cats").click()
    button(page, "p.ex.").click()
    assert links(page) == ["0-1 1-0"]


def test_reading_gold_again_replaces_what_was_taken_from_it(page, write, links):
    choose(page, write("a.txt", "a b c ||| x y z\nd ||| w\n"), write("a.gold", "1-2\n\n"))
    expect(page.locator("#open-note")).to_contain_text("added to the gold: 1 pair")
    button(page, "Options").click()
    page.get_by_label("Links count from 1").check()
    expect(page.locator(".word.alone")).to_have_text(["b", "c", "x", "z"])
    page.locator("#view").press("p")
    button(page, "Reset").click()
    assert links(page) == ["0-1"]
    page.get_by_label("Links are already checked").uncheck()
    expect_checked(page, 0)
    expect(page.locator("#open-note")).to_contain_text("Removed from the gold")


def test_an_undo_spares_another_tabs_work(visit, write, links):
    page = visit()
    choose(page, write("a.tsv", THREE))
    press(page, "p")
    other = visit(page)
    expect_checked(other, 1)
    press(other, "Space")
    expect_checked(page, 0)
    press(other, "Enter")
    expect_checked(page, 1)
    press(page, "u")
    expect(page.locator("#page-note")).to_contain_text("Another tab")
    assert links(page) == [RIGHT]


def test_a_whole_file_is_downloaded_and_only_its_checked_pairs_are_gold(page, write, tmp_path):
    choose(page, write("a.fr", "un chat\nun chien\n"), write("a.en", "a cat\na dog\n"))
    button(page, "Swap the two").click()
    expect_open(page, "a.en + a.fr")
    page.wait_for_selector("#accept:enabled")
    button(page, "Accept and go on").click()
    page.wait_for_selector(".word:text-is('dog')")
    page.get_by_label("What to download").select_option("file")
    path = str(download(page, "Download JSONL", tmp_path))
    assert [len(record.links.sure) for record in LinkFile(path)] == [2, 2]
    found = read_gold(Bitext(path), LinkFile(path))
    assert [(pair.source[1], len(gold.sure)) for pair, gold in found] == [("cat", 2), ("dog", 0)]


def test_on_a_phone_looking_never_edits(visit, links):
    page = visit(**PHONE)
    paste(page, *CAT)
    for name in "black", "dort", "cat", "Le", "Grid":
        button(page, name).tap()
    page.locator(".cells").tap(position={"x": 45, "y": 5})
    expect_checked(page, 0)
    button(page, "Link").tap()
    assert links(page) == [f"0-0 0-1 {RIGHT[4:]}"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_long_pair_can_be_read_and_keeps_its_headers(page, write):
    words = " ".join(f"w{k}" for k in range(100))
    held = []
    page.route("**/page/review", lambda route: held.append(route))
    with page.expect_request("**/page/review"):
        choose(page, write("a.tsv", f"{words}\t{words.replace('w50', '%s')}\t0-0 99-99\n"))
    tops = page.locator(".word").evaluate_all("all => all.map(own => own.offsetTop)")
    assert len(set(tops[:100])) == 100
    press(page, "v", ",")
    page.unroute_all()
    expect(page.locator("#reasons")).to_contain_text("%s")
    for head in page.locator(".rows .head").last, page.locator(".columns .head").last:
        expect(head).to_be_in_viewport(ratio=0.9)


def test_work_shows_and_errors_stand_beside_their_causes(page, write):
    held = []
    page.route("**/page/align", lambda route: held.append(route))
    page.locator("#file").set_input_files(write("a.tsv", f"{CAT[0]}\t{CAT[1]}\nalone\n"))
    expect(page.locator("#pair-busy")).to_have_text("Aligning…")
    press(page, "Enter")
    expect_checked(page, 0)
    for route in held:
        route.abort()
    expect(page.locator("#pair-error")).to_contain_text("cannot be reached")
    press(page, "j")
    expect(page.locator("#pair-error")).to_contain_text("no '|||' or tab")
    page.locator("#file").set_input_files(write("b.tmx", "<tmx>"))
    expect(page.locator("#open-error")).to_contain_text("b.tmx is not well-formed")


def test_the_list_sorts_searches_and_shows_findings(page, write):
    choose(page, write("a.tsv", THREE))
    expect(page.locator("#pause")).to_be_hidden()
    page.get_by_label("Order").select_option("doubt")
    expect(page.locator("#pair-title")).to_have_text("Pair 2 of 3")
    expect(page.locator("#reasons")).to_contain_text("error")
    button(page, "Accept and go on").click()
    page.get_by_label("Show", exact=True).select_option("unchecked")
    expect(page.locator(".row")).to_have_count(2)
    page.get_by_label("Search").fill("PILULES")
    press(page, "Enter")
    expect(page.locator("#reasons")).to_contain_text("The source has “2”")
    expect(page.locator("#listed")).to_have_text("1 of 3 pairs, 1 checked")


def test_a_long_list_holds_only_the_rows_in_view(page, write):
    choose(page, write("a.txt", "".join(f"cat {k} ||| chat {k}\n" for k in range(50_000))))
    button(page, "Pause").click()
    page.locator("#list").press("End")
    expect(page.locator("#pair-title")).to_have_text("Pair 50,000 of 50,000")
    expect(page.locator(".row").last).to_contain_text("chat 49999")
    assert page.locator(".row").count() < 40


def test_work_outlives_a_reload_a_second_tab_and_the_server(visit, write, links):
    with server("0", "--fast") as own:
        page = visit(at=own)
        choose(page, write("a.tsv", THREE))
        other = visit(page, own)
        other.wait_for_selector(".word")
        press(other, "p", "j")
        expect(page.locator("#state")).to_have_text("Checked")
        press(page, "j", "j")
        page.wait_for_selector(".word:text-is('pills')")
        press(page, "Enter")
        expect_checked(other, 2)
        expected = links(other)
    with server(own.split(":")[1], "--fast"):
        assert links(reloaded(page)) == expected and expected[0].startswith("0p0")
        expect(page.locator("#pair-title")).to_have_text("Pair 2 of 3")


def test_controls_and_every_kind_of_file(page, write):
    variants = "".join(f'<tuv xml:lang="{k}"><seg>{k}1 ok</seg></tuv>' for k in ("en", "fr", "de"))
    page.locator("#file").set_input_files(write("a.tmx", f"<tmx><tu>{variants}</tu></tmx>"))
    expect(page.locator("#open-error")).to_contain_text("Choose two with “Languages”")
    page.get_by_label("Languages", exact=True).fill("en,de")
    press(page, "Tab")
    expect(button(page, "de1")).to_be_visible()
    page.locator("#file").set_input_files(write("b.txt", "Tea.\tThé.\n".encode("cp1252")))
    page.get_by_label("Encoding", exact=True).fill("cp1252")
    press(page, "Tab")
    expect(button(page, "Thé")).to_be_visible()
    page.get_by_role("combobox", name="Words").select_option("split")
    expect(button(page, "Thé.")).to_be_visible()
    attack = "<img/src=x/onerror=alert(1)>"
    files = {
        "packed": [write("c.tsv.gz", gzip.compress(b"a\tpacked\n"))],
        "sheet": [write("d.xlsx", workbook_bytes([["source", "target"], ["a", "sheet"]]))],
        "entry": [write("e.po", 'msgid "a"\nmsgstr "entry"\n')],
        attack: [write("f.en", "a\n"), write("f.fr", f"{attack}\n")],
    }
    for word, paths in files.items():
        choose(page, *paths)
        expect(button(page, word)).to_be_visible()
    assert page.locator("img").count() == 0


def test_the_language_or_else_the_words_outside_addresses_give_the_direction(page, write):
    address_first = "https://example.com/help/reset-your-password افتح"
    choose(page, write("a.tsv", f"Open the page\t{address_first}\n"))
    expect(page.locator(".sentence + .sentence")).to_have_attribute("dir", "rtl")
    texts = {"en": "Run git pull and make install", "ar": "git pull make install شغّل"}
    variants = "".join(f'<tuv xml:lang="{k}"><seg>{text}</seg></tuv>' for k, text in texts.items())
    choose(page, write("b.tmx", f"<tmx><tu>{variants}</tu></tmx>"), view="sentences")
    expect(page.locator(".target .sentence-text")).to_have_attribute("dir", "rtl")
    button(page, "Link words").click()
    expect(page.locator(".sentence + .sentence")).to_have_attribute("dir", "rtl")


def test_a_word_in_two_scripts_stays_in_one_piece(page):
    paste(page, "Search in Google Maps now .", "חפשו ב-Google Maps עכשיו .")
    assert button(page, "ב-Google").evaluate("word => word.getClientRects().length") == 1


def test_a_double_click_or_a_held_key_accepts_one_pair(page, write):
    choose(page, write("a.tsv", "".join(f"cat {k}\tchat {k}\t0-0\n" for k in range(6))))
    button(page, "Accept and go on").dblclick()
    expect(page.locator("#pair-title")).to_have_text("Pair 2 of 6")
    for focused in "#view", "#accept":
        page.locator(focused).focus()
        for _ in range(3):
            page.keyboard.down("Enter")
        page.keyboard.up("Enter")
    expect_checked(page, 3)


def test_space_changes_only_a_link_that_is_in_view(page, write):
    words = " ".join(f"w{k}" for k in range(100))
    choose(page, write("a.tsv", f"{words}\t{words}\t0-0 99-99\n"))
    press(page, ",", "v")
    cursor = page.locator(".cells .cursor")
    expect(cursor).to_be_in_viewport()
    page.locator("#view").evaluate("view => view.scrollTo(0, 0)")
    press(page, "Space")
    expect(cursor).to_be_in_viewport()
    page.locator("#list").focus()
    press(page, "Space")
    expect_checked(page, 0)
    press(page, "Space")
    expect_checked(page, 1)


def test_on_a_short_screen_the_grid_still_shows_cells(visit):
    page = visit(viewport={"width": 740, "height": 340})
    paste(page, "The speed limit is low.", "Die Geschwindigkeitsbegrenzung ist niedrig.")
    press(page, "v", "ArrowDown", "Space")
    expect_checked(page, 1)
    view, header = (page.locator(name).bounding_box() for name in ("#view", ".columns"))
    assert view["height"] - header["height"] > 2 * 26


def test_the_whole_file_is_gold_for_tune_with_a_blank_line_and_before_scoring_ends(
    page, write, tmp_path, cli
):
    lines = [f"the cat {k}\tle chat {k}\n" for k in range(14)]
    choose(page, write("a.tsv", "".join(lines[:12])))
    for number in range(1, 13):
        expect(page.locator("#pair-title")).to_have_text(f"Pair {number} of 12")
        page.wait_for_selector("#accept:enabled")
        press(page, "Enter")
    page.route("**/page/align", lambda route: None)
    choose(page, write("b.tsv", "".join([*lines[:6], "\n", *lines[6:]])))
    page.get_by_label("What to download").select_option("file")
    path = download(page, "Download JSONL", tmp_path)
    assert len(path.read_text().splitlines()) == 15
    cli("tune", path, "--gold", path, "-o", tmp_path / "model")
    assert any((tmp_path / "model").iterdir())


def test_the_links_of_an_aligned_parquet_file_are_shown(page, write, tmp_path, cli):
    aligned = tmp_path / "a.parquet"
    cli("align", write("a.tsv", "\t".join(CAT)), "--raw", "-o", aligned)
    page.locator("#file").set_input_files(
        write("b.parquet.gz", gzip.compress(aligned.read_bytes()))
    )
    expect(page.locator("#open-error")).to_contain_text("b.parquet.gz is a compressed table")
    choose(page, aligned)
    expect(page.locator("#state")).to_have_text("Unchecked, from the file")
    expect(page.locator("#view path")).to_have_count(5)
