"""The page's review gives the findings of `check`, on every kind of input."""

import json
import lzma
import re
from pathlib import Path

import pytest
from conftest import ROOT, TINY
from page_client import PageClient, Refused, marked, shown

from shiftalign import Aligner, Checker

XLIFF = """<xliff version="1.2"><file source-language="en" target-language="de"><body>
<trans-unit id="1"><source>🙂 Wait <g id="1" ctype="bold">15</g> minutes.</source>
<target>🙂 Warten Sie <g id="1" ctype="bold">50</g> Minuten.</target></trans-unit>
<trans-unit id="2"><source>Delete <x id="NAME"/> now?</source><target>Jetzt löschen?</target>
</trans-unit>
<trans-unit id="3" translate="no"><source>Acme</source></trans-unit>
<trans-unit id="4"><source>Close the door.</source>
<target state="new">Close the door.</target></trans-unit>
<trans-unit id="5"><source><x id="1"/></source><target><x id="1"/></target></trans-unit>
<trans-unit id="6"><source>One</source><source>Two</source></trans-unit>
<trans-unit id="7"><source>Open<x id="1" ctype="lb"/>the 3 valves.</source>
<target>Öffnen Sie<x id="1" ctype="lb"/>die 4 Ventile.</target></trans-unit>
</body></file></xliff>"""
PO = """msgid ""
msgstr "Language: de\\nPlural-Forms: nplurals=2; plural=n != 1;\\n"

#, fuzzy, c-format
msgid "Open %s now"
msgstr "%d jetzt öffnen"

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "Eine Datei"
msgstr[1] "%d Dateien"

msgid "Print"
msgstr ""

msgctxt "verb"
msgid "Order"
msgstr "Bestellen"

msgctxt "noun"
msgid "Order"
msgstr "Reihenfolge"

#, read-only
msgid "Wait 5 days"
msgstr "6 Tage warten"
"""
TSV = (
    "en\tde\n"
    + "Start the engine.\tStarten Sie den Motor.\n" * 2
    + "Start the engine.\tLassen Sie die Maschine an.\n\nOnly a source.\t\n"
    + "no tab here " * 40
    + "\nThe pump is not running.\tDie Pumpe läuft.\n"
)
SOURCE = (
    "# Setup\n\nRun `make all` first. Then wait 15 minutes.\n\n"
    "Never open the cover while the motor is still running.\n\n```\nmake clean\n```\n"
)
TARGET = (
    "# Einrichtung\n\nFühren Sie zuerst `make alle` aus. Warten Sie dann 50 Minuten.\n\n"
    "```\nmake clean\n```\n"
)


@pytest.fixture(scope="module")
def page(labse):
    return PageClient(labse)


def check_records(aligner, folder, *paths, **options):
    output = folder / "findings.jsonl"
    Checker(aligner, **options).check_file(*paths, output=output)
    return [json.loads(line) for line in output.read_text().splitlines()]


def assert_same_as_check(page, aligner, folder, paths, opened, digest=None, **options):
    """Also make sure that accepting every finding makes `check` quiet. Return the results."""
    pairs = list(map(shown, opened["pairs"]))
    results = page.review_all(pairs, opened["langs"], digest)
    judged = [result for result in results if result.get("not_checked") != "a header"]
    expected = check_records(aligner, folder, *paths, **options)
    assert list(map(outline, judged)) == list(map(outline, expected))
    assert [k["risk"] for k in judged] == pytest.approx([k["risk"] for k in expected], abs=0.02)
    records = [finding["accepting"] for result in results for finding in result["findings"]]
    accepted = folder / "accepted.jsonl"
    accepted.write_text("".join(json.dumps(record) + "\n" for record in records))
    quiet = check_records(aligner, folder, *paths, accepted=accepted, **options)
    assert records and not any(record["findings"] for record in quiet)
    return [
        [(finding["check"], *marked(pair, finding)) for finding in result["findings"]]
        for pair, result in zip(pairs, results, strict=True)
    ]


def outline(result):
    """Leave out the names of inline codes, since the page calls them by the tokens it shows."""
    findings = [
        (finding["check"], finding["severity"], re.sub("<[^>]*>", "<>", finding["message"]))
        for finding in result["findings"]
    ]
    return findings, result.get("not_checked")


def test_xliff_is_reviewed_as_check_does_with_spans_around_the_tokens(page, labse, write, tmp_path):
    path = write("job.xlf", XLIFF)
    opened = page.open(path)
    found = assert_same_as_check(page, labse, tmp_path, [path], opened)
    assert shown(opened["pairs"][0])["source"] == "🙂 Wait <b1>15</b1> minutes."
    assert found[0] == [("number", "15", "50")]
    assert ("placeholder", "<1/>") in found[1]
    assert ("number", "3", "4") in found[6]
    reasons = [pair.get("read_only") for pair in opened["pairs"]]
    assert reasons == [None, None, "locked", None, None, "unreadable", None]


def test_po_has_its_fuzzy_entries_and_plural_forms_reviewed(page, labse, write, tmp_path):
    path = write("de.po", PO)
    found = assert_same_as_check(page, labse, tmp_path, [path], page.open(path))
    checks = [[check for check, *_ in findings] for findings in found]
    assert checks == [["placeholder"], [], [], ["untranslated"], [], [], []]


def test_a_table_gets_its_consistency_warnings(page, labse, write, tmp_path):
    path = write("memory.tsv", TSV)
    found = assert_same_as_check(page, labse, tmp_path, [path], page.open(path))
    assert ("consistency",) in found[3]


def test_documents_have_their_code_compared(page, labse, write, tmp_path):
    paths = write("a.md", SOURCE), write("b.md", TARGET)
    opened = page.upload("pair", {"text": paths[0], "translation": paths[1]}, langs="en,de")
    found = assert_same_as_check(page, labse, tmp_path, paths, opened, langs="en,de")
    assert ("code", "make all", "make alle") in found[1]
    assert any(finding[0] == "omission" for findings in found for finding in findings)


def test_edits_are_reviewed_as_check_reviews_the_downloaded_file(page, labse, write, tmp_path):
    opened = page.open(("job.xlf", XLIFF))
    targets = {0: "", 1: "<1/> jetzt nicht löschen?", 3: "Schließen Sie die 2 Türen."}
    for index, target in targets.items():
        pair = opened["pairs"][index]
        pair["texts"] = [shown(pair)["source"], target]
    edits = [{"index": index, "target": target} for index, target in targets.items()]
    path = write("edited.xlf", page.edited(("job.xlf", XLIFF), *edits)[0])
    found = assert_same_as_check(page, labse, tmp_path, [path], opened)
    assert found[0] == [("untranslated",)] and found[1] == [("negation", "nicht")]


def test_a_glossary_is_enforced_until_the_server_forgets_it(page):
    def upload(langs):
        return page.upload("glossary", {"glossary": ("a.tsv", "engine\tTriebwerk\n")}, langs=langs)

    glossary, pair = upload("en,de"), {"source": "Start the engine.", "target": "Motor starten."}
    assert (glossary["n_terms"], glossary["warnings"]) == (1, [])
    (result,) = page.review_all([pair], ["en", "de"], glossary["digest"])
    assert [marked(pair, finding) for finding in result["findings"]] == [["engine", "Motor"]]
    others = {upload(f"en,de-x-{number}")["digest"] for number in range(8)}
    assert len(others | {glossary["digest"]}) == 9
    for route in "review", "compare":
        with pytest.raises(Refused, match="409"):
            page.post(route, pairs=[pair], glossary=glossary["digest"])


def test_one_bad_pair_harms_no_other(page):
    good = {"source": "Wait 15 minutes.", "target": "Warten Sie 50 Minuten."}
    contexts = [
        {"syntaxes": [["?"], [], []]},
        {"memory_type": "tmx", "codes": [{"1": [["<x", ""]]}, {}]},
        5,
    ]
    bad = [good | {"context": context} for context in contexts]
    odd = [good | {"source": "\ud800 x"}, good | {"source": "word " * 9000}, good | {"source": ""}]
    results = page.review_all([*bad, *odd, good], ["en", "de"])
    assert ["error" in result for result in results] == [True] * 3 + [False] * 4
    checks = [result["findings"][0]["check"] for result in results[3:]]
    assert checks == ["malformed", "malformed", "addition", "number"]


@pytest.mark.slow
def test_a_server_with_another_model_loads_the_default_for_review(page):
    other = PageClient(Aligner(TINY))
    pairs = [{"source": "The pump is not running.", "target": "Die Pumpe läuft."}]
    assert other.review_all(pairs, ["en", "de"]) == page.review_all(pairs, ["en", "de"])
    assert other.get("model")["reviewer"] == page.get("model")["reviewer"]


def test_the_examples_get_the_findings_of_check(page, labse, tmp_path):
    paths = ROOT / "examples/guide.en.md", ROOT / "examples/notice.de.txt"
    opened = page.upload("pair", {"text": paths[0], "translation": paths[1]}, langs="en,de")
    assert_same_as_check(page, labse, tmp_path, paths, opened, langs="en,de")
    assert "seem unrelated" in opened["warnings"][0]


def test_a_real_catalogue_gets_the_findings_of_check(page, labse, public_data, write, tmp_path):
    text = lzma.decompress(Path(public_data, "localisation/wise.es.xlf.xz").read_bytes()).decode()
    start = "</trans-unit>".join(text.split("</trans-unit>")[:40])
    path = write("wise.xlf", start + "</trans-unit></body></file></xliff>")
    assert_same_as_check(page, labse, tmp_path, [path], page.open(path))


def test_codes_that_no_file_could_hold_are_a_finding(page):
    pair = shown(page.open(("job.xlf", XLIFF))["pairs"][0])
    pair |= {"source": "Wait <b1>15 minutes.", "target": "Warten Sie <b1>15</b1> Minuten."}
    (result,) = page.review_all([pair], ["en", "de"])
    assert [(k["check"], marked(pair, k)) for k in result["findings"]] == [
        ("placeholder", ["</b1>"])
    ]
