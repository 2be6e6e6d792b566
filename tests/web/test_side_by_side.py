"""The page that `pair -o OUT.html` writes, in a real browser."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from browsing import PHONE, browser as browser, left_to_right
from playwright.sync_api import expect

from shiftalign import Bead, Pairer
from shiftalign.formats.side_by_side.page import write_page
from shiftalign.links.groups import Group

pytestmark = pytest.mark.slow


def bead(source, target, *linked_words, confidence=1.0):
    def spans(text, word):
        return ((text.index(word), text.index(word) + len(word)),)

    made = Bead((0,) * bool(source), (0,) * bool(target), source, target, confidence)
    made.groups = tuple(Group((), (), spans(source, s), spans(target, t)) for s, t in linked_words)
    return made


CAT = bead("😺 The black cat.", "Le chat noir.", ("black", "noir"), ("cat", "chat"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from the disk, after writing it if beads are given. It must fetch nothing."""
    path, contexts, problems = tmp_path / "a.html", [], []

    def tab(beads=None, langs=("en", "fr"), **device):
        if beads:
            path.write_text("".join(write_page(beads, langs)), encoding="utf-8")
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("console", problems.append)
        page.on("request", lambda sent: sent.url == path.as_uri() or problems.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield tab
    for context in contexts:
        context.close()
    assert not problems


def word(page, text):
    return page.get_by_text(text, exact=True)


def test_two_files_give_a_page_whose_words_light_up(show, labse, write, tmp_path):
    paths = write("a.md", "The **black** cat sleeps."), write("a.txt", "Le chat noir dort.")
    Pairer(labse).pair_files(*paths, output=tmp_path / "a.html")
    page = show()
    word(page, "black").hover()
    expect(page.locator(".lit")).to_have_text(["black", "noir"])
    expect(word(page, "noir")).to_have_css("background-color", "rgb(255, 226, 122)")
    assert word(page, "black").bounding_box()["y"] == word(page, "noir").bounding_box()["y"]
    page.locator("h1").hover()
    expect(page.locator(".lit")).to_have_count(0)


def test_the_keyboard_reaches_each_word(show):
    page = show([CAT, bead("Alone.", ""), bead("Yes.", "Non.", confidence=0.2)])
    for lit in ["black", "noir"], ["cat", "chat"]:
        page.keyboard.press("Tab")
        expect(page.locator(".lit")).to_have_text(lit)
    expect(page.locator("small")).to_contain_text(["No partner", "In doubt"])
    assert Axe().run(page).violations_count == 0


def test_a_tap_on_a_phone_with_right_to_left_text(show):
    arabic = bead(
        "iPhone is new " + "x" * 200, "iPhone هاتف جديد.", ("new", "جديد"), ("iPhone",) * 2
    )
    page = show([arabic], ("en", "ar"), **PHONE)
    word(page, "جديد").tap()
    expect(page.locator(".lit")).to_have_text(["new", "جديد"])
    assert left_to_right(page.locator("[lang=ar] span")) == ["جديد", "iPhone"]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_text_stays_text(show):
    source, target = "</p><script>alert(1)</script> &amp; <b>x\x00 cat", '"><img src=x> <!-- chat'
    odd = bead(source, target, ("cat", "chat"), ("<script>", "<img"))
    odd.source_file = "<i>a</i>.md"
    page = show([odd], ('e"><b>', "fr"))
    expect(page.locator(".pair p")).to_have_text([source.replace("\x00", "\ufffd"), target])
    expect(page.locator("h2")).to_have_text("<i>a</i>.md")
    assert page.locator("main script, img, b, i").count() == 0
    word(page, "chat").hover()
    expect(page.locator(".lit")).to_have_text(["cat", "chat"])


def test_a_long_book_marks_only_the_words_near_the_screen(show):
    page = show([CAT] * 10_000 + [bead("The end.", "La fin.", ("end", "fin"))])
    page.locator(".pair").last.scroll_into_view_if_needed()
    page.locator(".pair").last.locator("span").last.hover()
    expect(page.locator(".lit")).to_have_text(["end", "fin"])
    assert page.locator("span").count() < 2000
