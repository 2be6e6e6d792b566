"""Editing and cutting in Firefox, whose editable text differs from Chromium's.

Playwright drives only its own build of Firefox, so Mozilla's Marionette drives the system's.
"""

import shutil

import pytest
from browsing import GUIDE, address as address
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

READ_TEXTS = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"


@pytest.fixture
def firefox(address, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    options = {"port": 0, "headless": True, "gecko_log": str(tmp_path / "firefox.log")}
    driver = Marionette(bin=program, workspace=str(tmp_path), **options)
    try:
        driver.start_session()
        driver.navigate(f"http://{address}/")
        yield driver
    finally:
        driver.cleanup()


def test_sentences_are_edited_cut_and_joined(firefox):
    def find(selector):
        return Wait(firefox, timeout=60).until(
            lambda _: firefox.find_elements(By.CSS_SELECTOR, selector), message=selector
        )[0]

    def press(*keys, holding=None):
        sequence = firefox.actions.sequence("key", "keyboard")
        if holding:
            sequence.key_down(holding)
        sequence.send_keys("".join(keys)).perform()
        firefox.actions.release()

    def sentences(number, side):
        selector = f"#pair-row-{number - 1} .{side} .sentence-text"
        return firefox.execute_script(READ_TEXTS, [selector])

    find("body:not([inert]) #show-pairing").click()
    find("#document").send_keys(str(GUIDE[0]))
    find("#translated").send_keys(str(GUIDE[1]))
    find("#pairing .primary").click()
    find("#pair-row-0 .target .sentence-text").click()
    press("a", holding=Keys.CONTROL)
    press(Keys.BACK_SPACE, "Masse des Schalters ", Keys.ENTER)
    assert sentences(1, "target") == ["Masse des Schalters"]

    press("t", Keys.ARROW_LEFT * len("ters"))
    press(Keys.ENTER, holding=Keys.CONTROL)
    find("#work:not([data-saving])")
    firefox.refresh()
    find("body:not([inert]) .is-cut")
    assert sentences(1, "target") == ["Masse des Schal", "ters"]
    press("j")
    assert sentences(1, "target") == ["Masse des Schalters"]

    whole = sentences(2, "source")
    find("#pair-row-1 .source .sentence-text").click()
    press(Keys.HOME, Keys.ARROW_RIGHT * len("Switch off"))
    find("#table-actions [aria-keyshortcuts=C]").click()
    assert sentences(2, "source") == ["Switch off", "the main supply.", *whole[1:]]
    press("u")
    assert sentences(2, "source") == whole

    find("#pair-row-0 .source .sentence-text").click()
    press(Keys.END)
    press(Keys.ENTER, holding=Keys.SHIFT)
    press("safely", Keys.ENTER)
    assert sentences(1, "source") == ["Replacing a circuit breaker safely"]
