"""Each term's linked words must be a form of the translation that a glossary gives."""

import pytest
from linked import linked_row

from shiftalign.checks.glossary import GlossaryCheck
from shiftalign.formats.glossary import glossary_of, read_glossary
from shiftalign.text.terms import Entry, Glossary


def check(terms, source, target, links=None, langs=("en", "de")):
    return GlossaryCheck(glossary_of(terms, "terms"), langs)(linked_row(source, target, links))


def test_another_word_is_an_error_that_marks_both_sides():
    [finding] = check({"folder": "Ordner"}, "Open the folders.", "Öffne die Verzeichnisse.")
    assert finding[:2] == ("term", "error")
    assert finding.message == (
        "“folders” is translated as “Verzeichnisse”, but the glossary has “Ordner”."
    )
    assert (finding.source_spans, finding.target_spans) == (((9, 16),), ((10, 23),))


@pytest.mark.parametrize(
    ("language", "translation", "written", "other"),
    [
        ("de", "Datei", "Dateien", "Dokument"),
        ("de", "Datei", "Protokolldateien", "Daten"),
        ("de", "Benutzerkonto", "Benutzer-Konto", "Zugang"),
        ("de", "Haus", "Häusern", "Gebäude"),
        ("fr", "mot de passe", "mots de passe", "code secret"),
        ("fr", "utilisateur", "l'utilisateur", "l'usager"),
        ("ru", "учётная запись", "учетной записью", "аккаунтом"),
        ("uk", "програма", "програмами", "застосунками"),
        ("tr", "ışık", "IŞIĞI", "lambayı"),
        ("tr", "dosya", "dosyalarınızdan", "belgelerinizden"),
        ("el", "πόρτα", "ΠΟΡΤΑΣ", "ΘΥΡΑΣ"),
        ("fi", "tiedosto", "tiedostoissa", "asiakirjoissa"),
        ("ar", "ملف", "والملفات", "المستند"),
        ("he", "קובץ", "והקובץ", "המסמך"),
        ("hi", "फ़ाइल", "फ़ाइलों", "दस्तावेज़"),
        ("ko", "파일", "파일에서는", "문서에서는"),
        ("ko", "삭제하다", "삭제합니다", "제거합니다"),
        ("ja", "読み込む", "読み込みました", "開きました"),
        ("ja", "サーバー", "サーバ", "ホスト"),
        ("zh", "配置文件", "的配置文件", "的设置文档"),
        ("th", "ไฟล์", "ไฟล์นี้", "เอกสารนี้"),
    ],
)
def test_a_form_passes_and_another_word_does_not(language, translation, written, other):
    def findings(target):
        n_words = len(linked_row("widget", target).alignment.target)
        links = " ".join(f"0-{j}" for j in range(n_words))
        return check({"widget": translation}, "widget", target, links, ("en", language))

    assert findings(written) == []
    assert [finding.check for finding in findings(other)] == ["term"]


@pytest.mark.parametrize(
    ("language", "term", "source", "links"),
    [
        ("ru", "база данных", "в базах данных", "1-0 2-0"),
        ("ko", "파일", "파일을", "0-0"),
        ("tr", "ışık", "Işık", "0-0"),
        ("zh", "配置文件", "打开配置文件", "1-0 2-0"),
        ("en", "open source", "open-source", "0-0 2-0"),
        ("en", "PDF", "PDFs", "0-0"),
        ("en", "folder", "Fol&der", "0-0"),
    ],
)
def test_a_term_is_found_in_any_form_of_the_source(language, term, source, links):
    assert len(check({term: "richtig"}, source, "falsch", links, (language, "de"))) == 1


@pytest.mark.parametrize(
    ("term", "source"),
    [
        ("setting", "set"),
        ("break", "breaker"),
        ("ON", "on"),
        ("C", "C++"),
        ("file", "{file}"),
        ("file", "https://example.com/file"),
    ],
)
def test_other_words_and_codes_are_not_the_term(term, source):
    assert check({term: "richtig"}, source, "falsch") == []


def test_the_longest_term_wins():
    terms = {"circuit": "Stromkreis", "circuit breaker": "Leistungsschalter"}
    assert check(terms, "circuit breakers", "Leistungsschalter", "0-0 1-0") == []


def test_each_use_is_judged_by_its_own_links():
    source, target = (
        "Copy one file and move that file",
        "Kopiere eine Datei und verschiebe jenes Dokument",
    )
    [finding] = check({"file": "Datei"}, source, target)
    assert finding.source_spans == ((28, 32),)
    assert check({"file": "Datei"}, "file and file", "Datei und sie") == []


def test_a_missing_term_and_a_near_miss_are_warnings():
    [missing] = check({"file": "Datei"}, "Save file", "Speichern", "0-0")
    [similar] = check({"enable": "aktivieren"}, "enable", "deaktivieren")
    assert (missing.severity, similar.severity) == ("warning", "warning")
    assert missing.message == "The target lacks “Datei”, which the glossary has for “file”."


def test_a_name_must_be_kept():
    terms = {"Windows": "Windows"}
    assert check(terms, "Windows", "Fenster")[0].message.startswith("The glossary says to keep")
    assert check(terms, "windows", "Fenster") == check(terms, "for Windows", "für Windows") == []


def test_a_forbidden_translation_is_an_error_even_if_it_holds_the_allowed_one():
    terms = Glossary(
        [Entry("folder", "Ordner", ""), Entry("folder", "Dateiordner", "", is_forbidden=True)]
    )
    [finding] = check(terms, "folders", "Dateiordnern")
    assert finding.message == "The glossary forbids “Dateiordner” for “folders”. It has “Ordner”."
    assert check(terms, "folder", "Ordner") == []


TBX = """<martif><text><body><termEntry>
<langSet xml:lang="en"><tig><term>folder</term></tig></langSet>
<langSet xml:lang="de"><tig><term>Ordner</term></tig><tig><term>Mappe</term></tig></langSet>
</termEntry></body></text></martif>"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tbx", TBX),
        ("a.csv", "source,target\nfolder,Ordner\nfolder,Mappe\n"),
        ("a.csv", "source,target,count\nfolder,Mappe,1\nfolder,Ordner,5\n"),
    ],
)
def test_every_translation_that_a_file_admits_passes(write, name, text):
    glossary = read_glossary(write(name, text), ("en", "de"))
    assert check(glossary, "folder", "Mappen") == check(glossary, "folder", "Ordner") == []
    assert "“Ordner” or “Mappe”" in check(glossary, "folder", "Verzeichnis")[0].message


def test_the_languages_need_not_be_known():
    assert check({"file": "Datei"}, "files", "Dateien", langs=(None, None)) == []
    assert len(check({"file": "Datei"}, "file", "Dokument", langs=(None, None))) == 1
