"""The files that `check` reads and writes, and its exit status."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest
from lxml import html

import shiftalign.aligner
from shiftalign.formats.xlsx.new import workbook_bytes
from shiftalign.jobs.check import html_report

GOOD = "Close the door.", "Schließen Sie die Tür."
BAD = "Wait 15 minutes.", "Warten Sie 50 Minuten."
ONLY_EXACT = "--skip", "mismatch,omission,addition,mistranslation,negation,consistency"


def tsv(*pairs):
    return "".join("\t".join(pair) + "\n" for pair in pairs)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def check(cli, labse, monkeypatch, write):
    """Writes the files, and checks them with the model that is already loaded."""
    monkeypatch.setattr(shiftalign.aligner.Aligner, "pipeline", labse.pipeline)

    def run(files, *flags, status=3):
        for name, content in files.items():
            write(name, content)
        return cli("check", *files, *flags, status=status)

    return run


@pytest.fixture
def records(check):
    def run(files, *flags, status=3):
        lines = check(files, "--format", "jsonl", *flags, status=status).stdout.splitlines()
        return list(map(json.loads, lines))

    return run


def places(records):
    """Gives the file, the line and the check of every finding."""
    return [
        (record["file"], record.get("line", record.get("place")), finding["check"])
        for record in records
        for finding in record["findings"]
    ]


def test_each_finding_is_a_line_with_its_words_marked(check):
    result = check({"a.tsv": tsv(("English", "German"), GOOD, BAD)})
    (line,) = result.stdout.splitlines()
    assert line.startswith("a.tsv:3: error: ") and "[number] | Wait ⟦15" in line
    assert "Warten Sie ⟦50" in line and "\x1b" not in line
    assert "Found 1 error and 0 warnings in 2 pairs: 1 number." in result.stderr
    assert check({"a.tsv": tsv(GOOD)}, status=0).stdout == ""


def test_jsonl_has_a_record_for_each_pair_in_order(records):
    good, bad, blank, broken = records({"a.txt": tsv(GOOD, BAD, [""], ["no tab"])})
    assert good["findings"] == [] and good["risk"] < bad["risk"]
    assert list(bad["findings"][0]) == [
        "check",
        "severity",
        "message",
        "source_spans",
        "target_spans",
    ]
    assert bad["findings"][0]["source_spans"][0][0] == 5
    assert (blank["not_checked"], blank["findings"]) == ("empty", [])
    assert places([broken]) == [("a.txt", 4, "malformed")]


XLIFF_UNIT = '<trans-unit id="{}">\n<source>{}</source>\n<target>{}</target></trans-unit>\n'.format
TMX_UNIT = (
    '<tu>\n<tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="de"><seg>{}</seg></tuv></tu>\n'
).format
PO_ENTRY = 'msgid "{}"\nmsgstr "{}"\n\n'.format


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"a.en": f"{GOOD[0]}\n{BAD[0]}\n", "a.de": f"{GOOD[1]}\n{BAD[1]}\n"}, 2),
        ({"a.csv": 'en,de\n"Close\nit.","Schließe\nes."\n' + ",".join(BAD)}, 5),
        ({"a.xlsx": workbook_bytes([("en", "de"), GOOD, BAD])}, "row 3"),
        ({"a.po": f"{PO_ENTRY(*GOOD)}#, fuzzy\n{PO_ENTRY(*BAD)}"}, 5),
        ({"a.xlf": f"<xliff>\n{XLIFF_UNIT('a', *GOOD)}{XLIFF_UNIT('b', *BAD)}</xliff>"}, 5),
        ({"a.tmx": f"<tmx>\n<header/>\n<body>{TMX_UNIT(*GOOD)}{TMX_UNIT(*BAD)}</body></tmx>"}, 5),
    ],
    ids=["parallel", "csv", "xlsx", "po", "xliff", "tmx"],
)
def test_a_finding_names_the_users_own_line(files, place, records):
    assert places(records(files, *ONLY_EXACT)) == [([*files][-1], place, "number")]


def test_a_unit_that_waits_is_a_warning_and_a_locked_one_is_passed_over(check):
    content = PO_ENTRY("Open", "") + "#, read-only\n" + PO_ENTRY(*BAD)
    result = check({"a.po": content}, status=0)
    assert result.stdout.startswith("a.po:1: warning: The unit has no translation yet.")
    assert "Did not check 1 more: 1 locked." in result.stderr


def test_a_record_may_name_its_own_languages(records):
    source = "The file was deleted from the folder."
    french = "Le fichier a été supprimé de votre dossier."
    lines = [
        json.dumps({"langs": ["en", code], "source": source, "target": french})
        for code in ("fr", "de")
    ]
    files = {"a.jsonl": "\n".join(lines)}
    assert places(records(files, *ONLY_EXACT)) == [("a.jsonl", 2, "language")]
    assert not places(records(files, *ONLY_EXACT, "--langs", "en,fr", status=0))


def test_resource_files_are_matched_by_key(check, records):
    source = {"door": GOOD[0], "timer": {"wait": BAD[0]}, "new": "Print"}
    target = {"old": "Faxen", "timer": {"wait": BAD[1]}, "door": GOOD[1]}
    files = {"en.json": json.dumps(source, indent=1), "de.json": json.dumps(target, indent=1)}
    found = records(files)
    assert [record["key"] for record in found] == ["door", "timer.wait", "new", "old"]
    assert places(found) == [("de.json", 4, "number"), ("en.json", 6, "key"), ("de.json", 2, "key")]
    assert "en.json:6: error: new: de.json lacks this key. [key]" in check(files).stdout


def test_a_resource_file_names_the_syntax_of_its_placeholders(records):
    files = {"a.properties": "a=The user {0}", "a_fr.properties": "a=L'utilisateur {0}"}
    assert places(records(files, *ONLY_EXACT)) == [("a_fr.properties", 1, "placeholder")]


SOURCE_DOCUMENT = (
    "# Safety\n\nClose the door. Wear gloves.\n\n"
    "This chapter was revised after the inspection of our factory in spring.\n\n"
    "Wait 15 minutes.\n\nClean the filter every week.\n"
)
TARGET_DOCUMENT = (
    "# Sicherheit\n\nSchließen Sie die Tür. Tragen Sie Handschuhe.\n\nWarten Sie 50 Minuten.\n\n"
    "Reinigen Sie den Filter jede Woche.\n"
)


@pytest.mark.parametrize("suffix", ["md", "txt"])
def test_two_documents_are_paired_first(suffix, records):
    source, target = f"en.{suffix}", f"de.{suffix}"
    found = records({source: SOURCE_DOCUMENT, target: TARGET_DOCUMENT})
    assert places(found) == [(source, 5, "omission"), (target, 5, "number")]
    found = records({target: TARGET_DOCUMENT, source: SOURCE_DOCUMENT})
    assert places(found) == [(source, 5, "addition"), (source, 7, "number")]


def test_a_documents_code_is_compared_and_is_no_untranslated_text(records):
    block = "\n\n```\nfind the files and print them\n{}\n```\n".format
    files = {
        "en.md": "Run `git push` to upload the branch." + block("make all  # slow"),
        "de.html": "<p>Führen Sie <code>git pull</code> aus, um den Branch hochzuladen.</p>\n"
        "<pre>find the files and print them\nmake all  # langsam</pre>",
    }
    changed, same, commented = records(files, *ONLY_EXACT, status=None)
    assert places([changed]) == [("de.html", 1, "code")]
    assert same["not_checked"] and not same["findings"]
    assert [(each["check"], each["severity"]) for each in commented["findings"]] == [
        ("code", "warning")
    ]


def test_wrapped_text_is_a_document_though_its_lines_are_as_many(check, records):
    files = {
        "a.txt": "Close the door before you\nstart the machine.\n\n"
        "Clean the filter\nevery week.\n\n",
        "b.txt": "Schließen Sie die Tür, bevor Sie die\nMaschine starten.\n\n"
        "Reinigen Sie jede Woche\nden Filter.\n\n",
    }
    assert len(records(files, *ONLY_EXACT, status=0)) == 2
    assert len(records(files, *ONLY_EXACT, "--no-documents", status=0)) == 6
    files["b.txt"] += "\n"
    assert "has 6 lines but b.txt has 7" in check(files, "--no-documents", status=1).stderr


def test_accepted_findings_stay_quiet_when_lines_move(check):
    accepted, other = ("--accepted", "accepted.jsonl"), ("Take 20 pills.", "Nimm 30 Pillen.")
    check({"a.tsv": tsv(BAD)}, *accepted, "--accept", status=0)
    result = check({"a.tsv": tsv(GOOD, other, BAD)}, *accepted)
    assert result.stdout.startswith("a.tsv:2:") and result.stdout.count("\n") == 1
    assert "Left out 1 accepted finding." in result.stderr
    check({"a.tsv": tsv(other, other)}, *accepted, "--accept", status=0)
    lines = Path("accepted.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["source"] for line in lines] == [BAD[0], other[0]]
    assert check({"a.tsv": tsv(BAD, other)}, *accepted, status=0).stdout == ""


def test_accepting_a_missing_key_accepts_no_other(check):
    files = {"en.json": '{"a": "Open"}', "de.json": "{}"}
    check(files, "--accepted", "accepted.jsonl", "--accept", status=0)
    files["en.json"] = '{"a": "Open", "b": "Open"}'
    (line,) = check(files, "--accepted", "accepted.jsonl").stdout.splitlines()
    assert " b: " in line


def test_reports_keep_text_as_text_and_put_the_worst_first(check, monkeypatch):
    hostile = "=cmd <script>alert()</script> \x1b[2J 15", "=cmd <script>alert()</script> 50"
    entries = PO_ENTRY("Open", "") + PO_ENTRY(*GOOD) + PO_ENTRY(*hostile)
    reports = [part for suffix in ("html", "csv", "xlsx") for part in ("--report", f"r.{suffix}")]
    result = check({"<i>.po": entries}, *ONLY_EXACT, "--skip", "encoding", *reports)
    assert "\x1b" not in result.stdout
    page = html.parse("r.html").getroot()
    assert not page.xpath("//script | //i | //*[@src] | //link")
    assert page.xpath("//h2/span[1]/text()") == ["<i>.po:7", "<i>.po:1"]
    assert {"15", "50"} <= set(page.xpath("//mark/text()"))
    rows = list(csv.DictReader(Path("r.csv").read_text("utf-8").splitlines()))
    assert rows[0]["location"] == "<i>.po:1" and rows[-1]["target"].startswith("'=cmd")
    sheet = openpyxl.load_workbook("r.xlsx").active
    assert sheet.max_row == len(rows) + 1
    assert {cell.data_type for row in sheet.rows for cell in row[:-1]} == {"s"}
    assert [cell.value for cell in sheet["H"][1:]] == [float(row["risk"]) for row in rows]
    monkeypatch.setattr(html_report, "MAX_PAIRS_SHOWN", 1)
    check({"<i>.po": entries}, *ONLY_EXACT, "--report", "r.html")
    assert html.parse("r.html").xpath("//h2/span[1]/text()") == ["<i>.po:7"]


def test_a_glossary_is_enforced(records, write):
    write("terms.csv", "en,de\ndoor,Klappe\n")
    found = records({"a.tsv": tsv(GOOD)}, "--glossary", "terms.csv", "--langs", "en,de")
    assert places(found) == [("a.tsv", 1, "term")]


def test_a_text_that_is_translated_in_two_ways_is_a_warning(records):
    pairs = (
        GOOD,
        ("Wear gloves.", "Tragen Sie Handschuhe."),
        GOOD,
        (GOOD[0], "Machen Sie die Tür zu."),
    )
    found = records({"a.tsv": tsv(*pairs)}, "--skip", "addition", status=0)
    assert len(found) == 4 and ("a.tsv", 4, "consistency") in places(found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.tsv --report r.pdf", "ends in .html"),
        ("a.tsv --report a.tsv", "also an input"),
        ("a.tsv --glossary terms.csv --report terms.csv", "also an input"),
        ("a.tsv --accepted bad.jsonl", "bad.jsonl, line 2: a record needs"),
        ("a.tsv --accepted none.jsonl", "cannot read none.jsonl"),
        ("a.tsv --glossary none.csv -o out.txt", "cannot read none.csv"),
        ("a.tsv --accept", "needs a file"),
        ("a.tsv --skip numbers", "is no check. Did you mean 'number'?"),
        ("a.tsv --skip copy", "Did you mean 'untranslated'?"),
        ("a.tsv --skip spelling", "is no check. The checks are"),
        ("a.tsv --documents", "only one side"),
        ("a.md", "only one side"),
        ("a.json", "only one side"),
        ("a.json a.md", "another resource file"),
        ("prose.txt", "prose.txt:1: no '|||'"),
    ],
)
def test_what_is_wrong_is_refused_before_a_model_loads(arguments, message, cli, write, tmp_path):
    files = {
        "a.tsv": tsv(BAD),
        "a.md": "Text.",
        "prose.txt": "Text.",
        "a.json": '{"a": "b"}',
        "terms.csv": "a,b\n",
        "bad.jsonl": '\n{"check": "number"}\n',
    }
    for name, content in files.items():
        write(name, content)
    stderr = cli("check", *arguments.split(), status=1).stderr
    assert message in stderr and "Aligning" not in stderr
    assert {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()} == files
