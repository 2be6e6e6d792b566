"""Reviewing a translation on the page, which must find what `check` finds."""

import json
import re
import shutil
import subprocess

import pytest
from browsing import (
    GUIDE,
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
    server,
    set_languages,
    visit as visit,
)

from shiftalign import Checker

PAIRS = [
    ("Close the door.", "Schließen Sie die Tür."),
    ("🙂 Wait 15 minutes.", "🙂 Warten Sie 50 Minuten."),
    ("The pump is heavy.", "Die Pumpe ist schwer."),
    ("Hello, %s!", "Hallo!"),
    ("Do not open the valve.", "Öffnen Sie das Ventil."),
]
TABLE = "".join(f"{source}\t{target}\n" for source, target in PAIRS)
CATALOGUE = """msgid ""
msgstr ""
"Language: de\\n"
"Content-Type: text/plain; charset=UTF-8\\n"

#: main.c:3
#, c-format
msgid "Delete %d files?"
msgstr "%s Dateien löschen?"

# Keep this comment.
msgid   "Close the door."
msgstr  "Schließen Sie die Tür."

msgid "Save"
msgstr ""
"""
XLIFF = """<?xml version="1.0" encoding="UTF-8"?>
<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" datatype="html" source-language="en" target-language="de"><body>
<trans-unit id='1'><source>Wait <g id="1">15</g> minutes.</source><target>Warten Sie <g id="1">50</g> Minuten.</target></trans-unit>
<trans-unit id='2' translate="no"><source>Pump</source><target>Pump</target></trans-unit>
</body></file></xliff>
"""  # noqa: E501


@pytest.fixture
def table(page, write):
    path = write("pairs.tsv", TABLE)
    choose(page, path, view="sentences")
    set_languages(page, "en", "de")
    reviewed(page).locator("#table").focus()
    return path


def shown_messages(page):
    texts = page.locator("#table .finding:not(.is-dismissed) .message").all_inner_texts()
    return [re.sub(r" \(\w+\)$", "", text) for text in texts]


def shown_numbers(page):
    return [int(text) for text in page.locator("#table .number").all_inner_texts()]


def test_the_list_marks_counts_filters_and_sorts_as_check_judges(page, table):
    results = Checker(langs="en,de").check_batch(PAIRS)
    findings = [finding for result in results for finding in result.findings]
    assert shown_messages(page) == [finding.message for finding in findings]
    n_errors = sum(finding.severity == "error" for finding in findings)
    expect(page.locator("#found")).to_contain_text(f"{n_errors} errors")
    expect(row(page, 2).locator("mark")).to_have_text(["15", "50"])
    expect(page.locator("#only")).to_contain_text("With findings (3)")
    page.get_by_label("Show", exact=True).select_option("check:number")
    assert shown_numbers(page) == [2]
    page.get_by_label("Show", exact=True).select_option("findings")
    page.get_by_label("Order").select_option("risk")
    by_risk = sorted([2, 4, 5], key=lambda number: -results[number - 1].risk)
    assert shown_numbers(page) == by_risk
    reloaded(page)
    expect(page.locator("#table .number")).to_have_text(list(map(str, by_risk)))
    expect(page.get_by_label("Order")).to_have_value("risk")
    expect(page.get_by_label("Show", exact=True)).to_have_value("findings")
    button(page, "Link words").click()
    expect(page.locator("#list .review.is-error")).to_have_count(3)
    expect(page.locator("#reasons mark").first).to_be_visible()


def test_dismissed_findings_download_as_the_file_that_check_reads(page, table, tmp_path, cli):
    n_findings = len(shown_messages(page))
    press(page, "f")
    expect_current(page, 2)
    press(page, "i")
    expect_current(page, 4)
    expect(row(page, 2).locator("mark")).to_have_count(0)
    accepted = download(reloaded(page), "Download dismissed findings", tmp_path)
    remaining = cli("check", table, "--langs", "en,de", "--accepted", accepted, status=3).stdout
    assert len(remaining.splitlines()) == n_findings - 1 and "[number]" not in remaining
    row(page, 2).get_by_role("button", name="Bring back").click()
    expect(row(page, 2).locator("mark")).to_have_count(2)
    expect(button(page, "Download dismissed findings")).to_be_hidden()


def test_mending_a_pair_reviews_it_again_and_keeps_it_in_the_list(page, table):
    page.get_by_label("Show", exact=True).select_option("findings")
    page.locator("#table").press("t")
    press(page, *["ArrowLeft"] * len("0 Minuten."), "Delete", "ArrowLeft", "1", "Enter")
    expect(row(page, 2).locator(".review")).to_have_attribute("title", "No findings")
    press(page, "f")
    expect(page.locator("#table .number")).to_have_text(["4", "5"])


def test_a_glossary_belongs_to_its_document_and_outlives_the_server(visit, write):
    with server("0") as address:
        page = visit(at=address)
        choose(page, write("pairs.tsv", TABLE), view="sentences")
        page.locator("#glossary").set_input_files(write("terms.csv", "en,de\npump,Förderer\n"))
        expect(row(page, 3)).to_contain_text("Förderer")
        expect(row(page, 3).locator("mark").first).to_have_text("pump")
        reviewed(page).locator("#table").focus()
    with server(address.split(":")[1]):
        press(page, "t")
        page.keyboard.type(" Die Pumpe.")
        press(page, "Tab")
        page.keyboard.type(" The pump.")
        press(page, "Enter")
        expect(row(page, 1)).to_contain_text("Förderer")
        choose(page, write("other.tsv", TABLE), view="sentences")
        expect(reviewed(page).locator("#table")).not_to_contain_text("Förderer")
        page.get_by_label("Open documents").select_option(label="pairs.tsv")
        button(page, "Remove terms.csv").click()
        expect(row(page, 3).locator(".review")).to_have_attribute("title", "No findings")


def test_two_documents_are_reviewed_as_check_reviews_them(page, tmp_path, cli):
    pair_documents(page)
    records = cli("check", *GUIDE, "--format", "jsonl", status=3).stdout.splitlines()
    messages = [found["message"] for line in records for found in json.loads(line)["findings"]]
    assert shown_messages(reviewed(page)) == messages != []
    press(page, "f", *["i"] * len(messages))
    expect(page.locator("#found")).to_have_text("0 errors, 0 warnings")
    accepted = download(page, "Download dismissed findings", tmp_path)
    assert cli("check", *GUIDE, "--accepted", accepted).stdout == ""


def test_a_segment_that_is_translated_in_two_ways_is_found(page, write):
    lines = "Close the door.\tSchließen Sie die Tür.\nClose the door.\tMachen Sie die Tür zu.\n"
    choose(page, write("a.tsv", f"en\tde\n{lines}"), view="sentences")
    expect(page.locator("#table")).to_contain_text("(consistency)")
    expect(row(page, 1)).to_contain_text("Not reviewed: a header")
    expect_current(page, 2)


def test_a_review_that_fails_never_looks_like_a_clean_pair(page, write):
    page.route("**/page/review", lambda route: route.fulfill(status=500))
    choose(page, write("pairs.tsv", TABLE))
    expect(page.locator("#reasons")).to_contain_text("could not be reviewed")
    page.locator("#show-sentences").click()
    expect(page.locator("#background-error")).to_contain_text("not reviewed")
    expect(row(page, 1).locator(".review")).to_have_attribute("title", "Not reviewed yet")
    page.unroute_all()
    expect(row(page, 1).locator(".review")).to_have_attribute("title", "No findings")
    expect(page.locator("#background-error")).to_be_hidden()


def test_a_catalogue_is_downloaded_with_its_edits_and_nothing_else_changed(page, write, tmp_path):
    choose(page, write("de.po", CATALOGUE), view="sentences")
    expect(row(page, 1)).to_contain_text("(placeholder)")
    press(page, "o")
    expect(page.locator("#page-note")).to_contain_text("source cannot be edited")
    press(page, "t", "Home", "ArrowRight", "Delete", "d", "Enter", "End", "t")
    page.keyboard.type('"Speichern"')
    (tmp_path / "out").mkdir()
    edited = download(page, "Download with edits", tmp_path / "out")
    assert edited.name == "de.po"
    expected = CATALOGUE.replace('"%s D', '"%d D').removesuffix('""\n') + '"\\"Speichern\\""\n'
    assert edited.read_text() == expected
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "--check-format", "-o", tmp_path / "de.mo", edited], check=True)


def test_an_xliff_file_keeps_its_codes_and_its_locked_units(page, write, tmp_path):
    choose(page, write("job.xlf", XLIFF), view="sentences")
    expect(row(page, 1).locator("mark")).to_have_text(["15", "50"])
    expect(row(page, 2).get_by_role("textbox")).to_have_count(0)
    row(page, 1).locator(".target mark").dblclick()
    page.keyboard.type("15")
    (tmp_path / "out").mkdir()
    edited = download(page, "Download with edits", tmp_path / "out").read_text()
    assert re.sub(r' state="[\w-]+"', "", edited) == XLIFF.replace("50", "15")


def test_a_broken_code_is_named_as_it_is_shown_and_is_not_written(page, write):
    choose(page, write("job.xlf", XLIFF), view="sentences")
    end_token = row(page, 1).locator(".target .code").last.inner_text()
    press(page, "t", *["ArrowLeft"] * len(" Minuten."), *["Backspace"] * len(end_token), "Enter")
    expect(row(page, 1)).to_contain_text(f"The target lacks {end_token}.")
    button(page, "Download with edits").click()
    expect(page.locator("#download-error")).to_contain_text(f"the target lacks {end_token}")


def test_the_tmx_lacks_untranslated_units_and_says_what_is_still_wrong(page, write, tmp_path):
    waiting = '><source>Open the lid.</source><target state="needs-translation">Open the lid.<'
    text = XLIFF.replace(' translate="no"><source>Pump</source><target>Pump<', waiting)
    choose(page, write("job.xlf", text), view="sentences")
    assert "Open the lid" not in download(reviewed(page), "Download TMX", tmp_path).read_text()
    expect(page.locator("#download-note")).to_contain_text("1 pair with no translation yet")
    expect(page.locator("#download-note")).to_contain_text("Still marked with an error: 1 pair")


def test_dismissing_goes_on_past_a_finding_that_a_pair_has_twice(page, write):
    twice = "Lift the pump, and clean the pump.\tDie Pumpe anheben und die Pumpe reinigen.\n"
    choose(page, write("pairs.tsv", twice + TABLE), view="sentences")
    set_languages(page, "en", "de")
    page.locator("#glossary").set_input_files(write("terms.csv", "en,de\npump,Förderer\n"))
    expect(row(page, 1)).to_contain_text("Förderer")
    reviewed(page).locator("#table").focus()
    press(page, *["i"] * len(shown_messages(page)))
    expect(page.locator("#found")).to_have_text("0 errors, 0 warnings")
