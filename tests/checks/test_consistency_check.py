"""A term or a whole segment that is translated in two ways is reported, and nothing else."""

import pytest
from linked import linked_row

from shiftalign.checks.consistency import ConsistencyCheck
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.records import Original
from shiftalign.jobs.check.inputs import rows_of_bitext, rows_of_resources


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


def test_a_context_of_po_is_another_message():
    def row(target, file_type, **fields):
        return linked_row("Open", target, original=Original(file_type, ""), **fields)

    assert findings(row("Öffnen", "po", context="verb"), row("Frei", "po", context="state")) == []
    assert findings(row("Öffnen", "xliff", context="id1"), row("Frei", "xliff", context="id2"))


def test_no_pairs_and_empty_sides_give_nothing():
    assert findings() == findings(("Save", ""), ("Save", "Speichern"), ("", "")) == []


YEARS = {"one": "%d год", "few": "%d года", "many": "%d лет", "other": "%d года"}
ENGLISH_YEARS = {"one": "%d year", "other": "%d years"}


def plural_files(kind):
    """Gives the files of a plural whose Russian forms are different words."""

    def listed(pattern, forms=YEARS):
        return [pattern.format(*form, index=index) for index, form in enumerate(forms.items())]

    sides = {"en": ENGLISH_YEARS, "ru": YEARS}.items()
    unit = '<trans-unit id="{}"><source>%d years</source><target>{{1}}</target></trans-unit>'
    item = '<item quantity="{}">{}</item>'
    android = '<resources><plurals name="a">{}</plurals></resources>'
    group = '<xliff><group restype="x-gettext-plurals">{}</group></xliff>'
    entry = 'msgid "%d year"\nmsgid_plural "%d years"\n'
    return {
        "json": {
            f"{code}.json": "{" + ",".join(listed('"a_{}": "{}"', forms)) + "}"
            for code, forms in sides
        },
        "android": {
            f"{code}.xml": android.format("".join(listed(item, forms))) for code, forms in sides
        },
        "po": {"a.po": entry + "".join(listed('msgstr[{index}] "{1}"\n'))},
        "xliff": {"a.xlf": group.format("".join(listed(unit.format("a[{index}]"))))},
        "xcode": {"a.xlf": f"<xliff>{''.join(listed(unit.format('a.plural.{0}')))}</xliff>"},
    }[kind]


@pytest.mark.parametrize("kind", ["json", "android", "po", "xliff", "xcode"])
def test_the_forms_of_one_plural_are_not_compared(kind, write):
    paths = [str(write(name, text)) for name, text in plural_files(kind).items()]
    read = rows_of_resources if len(paths) == 2 else rows_of_bitext
    rows = [located.row for located in read(Bitext(*paths))]
    assert [row.target for row in rows] == list(YEARS.values())
    langs = "en", "ru"
    assert findings(*(row.texts for row in rows), langs=langs)
    forms = [linked_row(*row.texts, langs=langs, plural_key=row.plural_key) for row in rows]
    assert findings(*forms) == []
