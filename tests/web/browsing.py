"""Fixtures and helpers that drive the page of a real server in a real browser."""

import contextlib
import re
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT
from playwright.sync_api import expect, sync_playwright

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
CAT = "The black cat sleeps.", "Le chat noir dort."
RIGHT = "0-0 1-2 2-1 3-3 4-4"
THREE = f"{CAT[0]}\t{CAT[1]}\nGood night.\tLa table est verte.\nTake 2 pills.\tPrenez 6 pilules.\n"
GUIDE = ROOT / "examples/guide.en.md", ROOT / "examples/guide.de.txt"

expect.set_options(timeout=30_000)  # Another test may have both cores.


@contextlib.contextmanager
def server(port, *flags):
    command = [sys.executable, "-m", "shiftalign", "serve", "--port", port, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(k[1] for line in process.stderr if (k := re.search("//(127.*)/", line)))
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def address():
    with server("0") as found:
        yield found


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the page is tested in Chromium, which is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, address):
    """Open a tab: in a browser of its own, or `beside` another tab.

    `before` is called with the tab, at the page's origin, before the page has ever run in it.
    """
    contexts, problems = [], []

    def tab(beside=None, at=address, before=None, **device):
        contexts.append(beside.context if beside else browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(error.stack or error))
        page.on("request", lambda request: at in request.url or problems.append(request.url))
        if before:
            page.goto(f"http://{at}/health")
            before(page)
        page.goto(f"http://{at}/")
        return loaded(page)

    yield tab
    for context in contexts:
        context.close()
    assert not problems, problems


@pytest.fixture
def page(visit):
    return visit()


@pytest.fixture
def links(tmp_path):
    """Return the links of every checked pair, as they are downloaded."""
    return lambda page: download(page, "Links only", tmp_path).read_text().splitlines()


def loaded(page):
    page.wait_for_selector("body:not([inert])")
    return page


def saved(page):
    page.wait_for_selector("#work:not([data-saving])")
    return page


def reloaded(page):
    saved(page).reload()
    return loaded(page)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def answer_next_question(page, *, accept):
    """Answer the browser's next question, and return a list that will then hold its text."""
    asked = []

    def answer(dialog):
        asked.append(dialog.message)
        dialog.accept() if accept else dialog.dismiss()

    page.once("dialog", answer)
    return asked


def paste(page, source, target):
    page.get_by_label("Source", exact=True).fill(source)
    page.get_by_role("textbox", name="Translation", exact=True).fill(target)
    button(page, "Align").click()
    page.wait_for_selector("#view [role=button]")


def expect_open(page, name):
    expect(page.locator("#shelf :checked")).to_have_text(name)


def choose(page, *paths, view="words"):
    """Open files, and wait until the first pair is shown in the view that is named."""
    page.locator("#file").set_input_files(list(paths))
    expect(page.locator("#open-busy")).to_be_hidden()
    expect_open(page, re.compile(re.escape(str(paths[0]).split("/")[-1])))
    if page.locator("body").get_attribute("data-view") != view:
        page.locator(f"#show-{view}").click()
    page.wait_for_selector("#view [role=button]" if view == "words" else ".pair-row")


def pair_documents(page, source=GUIDE[0], translation=GUIDE[1], langs=""):
    button(page, "Pair sentences").click()
    page.locator("#document").set_input_files(source)
    page.locator("#translated").set_input_files(translation)
    page.get_by_label("Their languages").fill(langs)
    button(page, "Pair").click()
    expect(page.locator("#pairing")).to_be_hidden()
    page.wait_for_selector(".pair-row")


def set_languages(page, source, target):
    for label, tag in ("From", source), ("Into", target):
        page.get_by_label(label, exact=True).fill(tag)
    press(page, "Enter")
    for side, tag in ("source", source), ("target", target):
        expect(page.locator(f"#{side}-heading")).to_contain_text(f"({tag})")


def reviewed(page):
    """Wait until the server has nothing more to say about the open document."""
    expect(page.locator("#pause")).to_be_hidden()
    return page


def row(page, number):
    return page.locator(f"#pair-row-{number - 1}")


def expect_current(page, number):
    expect(row(page, number)).to_have_attribute("aria-selected", "true")


def shown_pairs(page):
    """Return the sentences of each side of each row on screen that is not left out."""
    script = """rows => rows.map(row => [...row.querySelectorAll(".side")].map(
        side => [...side.children].map(sentence => sentence.textContent).filter(Boolean)))"""
    return page.locator(".pair-row:not(.is-left-out)").evaluate_all(script)


def download(page, name, folder):
    with page.expect_download() as started:
        button(page, name).click()
    started.value.save_as(folder / started.value.suggested_filename)
    return folder / started.value.suggested_filename


def expect_checked(page, n):
    expect(page.locator("#count")).to_contain_text(re.compile(f"^{n} checked"))


def left_to_right(locator):
    script = "all => all.map(node => [node.getBoundingClientRect().left, node.textContent])"
    return [text for _, text in sorted(locator.evaluate_all(script))]
