"""A term or a whole segment that is translated in two ways is reported, and nothing else."""

import pytest
from linked import linked_row

from shiftalign.checks.consistency import ConsistencyCheck
from shiftalign.formats.records import Original


def findings(*pairs, langs=("en", "de")):
    check = ConsistencyCheck()
    for number, pair in enumerate(pairs):
        check.add(number, linked_row(*pair, langs=langs) if type(pair) is tuple else pair)
    return list(check.findings())


USUAL = [("Open the folder.", "Öffne den Ordner."), ("Copy two folders.", "Kopiere zwei Ordner.")]


def test_the_rarer_translation_of_a_term_is_reported():
    [(number, finding)] = findings(
        USUAL[0], ("Hide this folder.", "Verbirg diese Mappe."), USUAL[1]
    )
    assert (number, *finding[:2]) == (1, "consistency", "warning")
    assert finding.message == (
        "“folder” is translated as “Mappe” here, but as “Ordner” 2 times elsewhere."
    )
    assert (finding.source_spans, finding.target_spans) == (((10, 16),), ((14, 19),))


@pytest.mark.parametrize(
    "pair",
    [
        ("In all folders.", "In allen Ordnern."),
        ("The log folder.", "Der Protokollordner.", "0-0 1-1 2-1 3-2"),
        ("Hide this folder.", "Verbirg ihn.", "0-0 2-1 3-2"),
    ],
)
def test_inflection_compounds_and_pronouns_are_quiet(pair):
    assert findings(*USUAL, pair) == []


def test_everyday_words_are_quiet():
    pairs = [("A big house.", "Ein großes Haus."), ("My old house.", "Mein altes Haus.")]
    assert findings(*pairs, ("Our new house.", "Unser neues Heim.")) == []


def test_a_segment_is_reported_once_and_in_order():
    save, keep = ("Save", "Speichern"), ("Save", "Sichern")
    folder = ("Open the folder.", "Öffne die Mappe.")
    reported = findings(keep, save, *USUAL, folder, save, ("Save", "speichern."))
    assert [number for number, _ in reported] == [0, 4]
    assert "“Sichern” here, but as “Speichern” 2 times" in reported[0][1].message


def test_a_segment_may_differ_in_inflection_and_in_its_accelerator():
    assert findings(("New", "Neuer"), ("New", "Neue"), ("&File", "&Datei"), ("File", "Datei")) == []


def test_a_context_or_a_plural_form_of_po_is_another_message():
    def row(target, file_type, **fields):
        return linked_row("Open", target, original=Original(file_type, ""), **fields)

    assert findings(row("Öffnen", "po", context="verb"), row("Frei", "po", context="state")) == []
    assert findings(row("Öffnen", "po", line=3), row("Frei", "po", line=3)) == []
    assert findings(row("Öffnen", "xliff", context="id1"), row("Frei", "xliff", context="id2"))


def test_no_pairs_and_empty_sides_give_nothing():
    assert findings() == findings(("Save", ""), ("Save", "Speichern"), ("", "")) == []
