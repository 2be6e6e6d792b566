"""The exact checks of literals, copies, languages, scripts and encodings."""

import tarfile

import pytest
from checked_pairs import kinds, marked, unlinked_pair

from shiftalign.checks.encoding import find_misdecoded
from shiftalign.checks.language import find_wrong_language
from shiftalign.checks.numbers import find_number_errors
from shiftalign.checks.protected_text import find_changed_literals, find_placeholder_errors
from shiftalign.checks.untranslated import find_untranslated


def test_a_placeholder_is_named_and_marked():
    pair = unlinked_pair("Hello {name}, see %d.", "Hallo {Name}, siehe %d.")
    findings = find_placeholder_errors(pair)
    assert set(kinds(findings)) == {("placeholder", "error")}
    assert [marked(pair, finding) for finding in findings] == [("{name}", ""), ("", "{Name}")]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("See https://a.org/a.", "Siehe https://a.org/b.", [("url", "error")]),
        ("See https://a.org/a.", "Siehe https://a.org/a/b.", [("url", "error")]),
        ("See https://a.org/a/b.", "Siehe https://a.org/a.", [("url", "error")]),
        ("See https://a.org/a.", "Siehe dort.", [("url", "error")]),
        ("See https://a.org/en/a.", "Siehe https://a.org/de/a.", [("url", "warning")]),
        ("See https://a.org/a.", "见https://a.org/a。", []),
        ("See https://a.org/ü", "Siehe https://a.org/%C3%BC", []),
        ("Write to jo@a.org.", "Schreiben Sie an ja@a.org.", [("url", "error")]),
        ("Such as you@example.com", "Etwa sie@beispiel.de", [("url", "warning")]),
        ("Run `git push -f`.", "Starte `git pull -f`.", [("code", "error")]),
        ("Run `git push`.", "Starte `git push -f`.", [("code", "error")]),
        ("Run `git push`.", "Starte „git push“.", []),
        ("Run `cat FILE`.", "运行 `cat 文件`。", [("code", "warning")]),
        ("Use --force.", "Nutze --erzwingen.", [("code", "error")]),
        ("Keep [it](a.md).", "Behalte es.", [("markup", "error")]),
        ("Keep [it](a.md).", "Behalte [es] (a.md).", [("markup", "error")]),
        ("Keep [it](https://a.org).", "保留[它]（https://a.org）。", [("markup", "error")]),
        ("Keep [it](a.md).", "Behalte [es](b.md).", [("url", "error")]),
        ("Keep [it](#saving).", "Behalte [es](#speichern).", []),
        ("Click **Save**.", "Klicke auf Speichern.", [("markup", "warning")]),
        ("Click **Save**.", "点击**保存**按钮。", []),
        ("Set a_b_c to 2 * 3 * 4.", "Setze a_b_c auf 24.", []),
    ],
)
def test_literals(source, target, expected):
    assert kinds(find_changed_literals(unlinked_pair(source, target, ("en", "de")))) == expected


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("The file could not be saved.", "error"),
        ("Save changes", "error"),
        ("Save All Changes", "error"),
        ("ฉันไม่เข้าใจที่คุณพูด", "error"),
        ("Microsoft Visual Studio", "warning"),
        ("sudo apt install curl", "warning"),
        ("Status", None),
        ("sat/vB", None),
        ("JSON-java", None),
        ("for i in range(10): print(i)", None),
        ("find . -name '*.py' | xargs grep something", None),
    ],
)
def test_a_copy_is_an_error_unless_it_may_be_a_name_or_code(text, severity):
    findings = find_untranslated(unlinked_pair(text, text, ("en", "de")), 0.8)
    assert kinds(findings) == ([("untranslated", severity)] if severity else [])


def test_a_part_that_is_left_untranslated_is_marked():
    rest = "Then remove all of the old screws from the cover"
    source = f"Switch the machine off and wait until it has cooled down. {rest}."
    target = f"Schalten Sie die Maschine aus und warten Sie, bis sie ganz abgekühlt ist. {rest}."
    pair = unlinked_pair(source, target, ("en", "de"))
    (finding,) = find_untranslated(pair, 0.8)
    assert (finding.severity, marked(pair, finding)) == ("error", (rest, rest))
    quotation = unlinked_pair(source, target.replace(rest, f"„{rest}“"), ("en", "de"))
    assert kinds(find_untranslated(quotation, 0.8)) == [("untranslated", "warning")]


def test_variants_of_one_language_may_agree():
    pair = unlinked_pair("Save the file.", "Save the file.", ("en-US", "en-GB"))
    assert find_untranslated(pair, 0.8) == []


@pytest.mark.parametrize(
    ("tag", "target", "expected"),
    [
        ("de", "Die Datei kann nicht geöffnet werden.", []),
        ("de", "Le fichier ne peut pas être ouvert.", [("language", "error")]),
        ("zh-Hans", "無法開啟這個檔案。", [("script", "error")]),
        ("zh_CN", "儲存", [("script", "error")]),
        ("zh-TW", "无法打开这个文件。", [("script", "error")]),
        ("zh-Hans", "无法打开朱镕基的文件。", []),
        ("zh", "無法開啟這個檔案。", []),
        ("sr-Cyrl", "Datoteka ne može da se otvori.", [("script", "error")]),
        ("sr-Latn", "Датотека не може да се отвори.", [("script", "error")]),
        ("sr", "Datoteka ne može da se otvori.", []),
        ("sr-Cyrl", "Отвори PDF у Firefox-у", []),
        ("ja", "PDF", []),
        ("dv-Thaa", "Faailu nuhulhuvunu.", [("script", "error")]),
        ("tlh", "teywI' poSmoHlaHbe'.", []),
        ("und", "Anything at all goes here.", []),
        ("en-Zxxx", "The file will not open.", []),
        (None, "Le fichier ne peut pas être ouvert.", []),
    ],
)
def test_languages_and_scripts(tag, target, expected):
    pair = unlinked_pair("The file cannot be opened in Firefox.", target, ("en", tag))
    assert kinds(find_wrong_language(pair, 2.0)) == expected


def test_a_short_label_is_in_no_wrong_language():
    pair = unlinked_pair("Non-zero base fee", "Grundgebühr ungleich null", ("en", "de"))
    assert find_wrong_language(pair, 2.0) == []


@pytest.mark.parametrize(
    ("text", "written_in", "read_in"),
    [
        ("Les élèves sont partis.", "utf-8", "cp1252"),
        ("It’s here.", "utf-8", "latin-1"),
        ("Größe", "utf-8", "mac_roman"),
        ("Привет, мир", "utf-8", "cp1251"),
        ("无法打开文件", "utf-8", "cp1252"),
        ("无法打开文件", "utf-8", "gb18030"),
        ("Привет, мир", "cp1251", "cp1252"),
        ("Größe", "cp1252", "utf-8"),
        ("Привет, мир", "ascii", "ascii"),
    ],
)
def test_misread_text_is_found(text, written_in, read_in):
    garbled = text.encode(written_in, "replace").decode(read_in, "replace")
    assert find_misdecoded(unlinked_pair("Hello", text)) == []
    assert kinds(find_misdecoded(unlinked_pair("Hello", garbled))) == [("encoding", "error")]


def test_the_message_gives_the_right_character():
    (finding,) = find_misdecoded(unlinked_pair("Coffee", "CafÃ©"))
    assert finding.message == "The target was read in the wrong encoding: it has “Ã©” for “é”."


@pytest.mark.parametrize(
    "text", ["„Gruß“", "“IRMÃ”", "«\xa0café\xa0»", "Ні, Він", "PÄŤ", "d’Äerd", "What?? Why??"]
)
def test_real_text_is_not_taken_for_misread(text):
    assert find_misdecoded(unlinked_pair("Hello", text)) == []


@pytest.mark.slow
def test_good_translations_seldom_have_an_error(public_data):
    codes = {"deu": "de", "rus": "ru", "cmn_Hans": "zh-Hans", "jpn": "ja", "tha": "th", "ara": "ar"}
    n_pairs = n_wrong = 0
    with tarfile.open(public_data / "bitext/tatoeba.tar.xz") as archive:
        for member in archive:
            if tag := codes.get(member.name.rpartition("eng-")[2].removesuffix(".txt")):
                for line in archive.extractfile(member).read().decode().splitlines()[-200:]:
                    pair = unlinked_pair(*line.split(" ||| "), ("en", tag))
                    findings = [
                        *find_number_errors(pair),
                        *find_changed_literals(pair),
                        *find_untranslated(pair, 0.8),
                        *find_wrong_language(pair, 2.0),
                        *find_misdecoded(pair),
                    ]
                    n_pairs += 1
                    n_wrong += any(finding.severity == "error" for finding in findings)
    assert n_pairs == 1200 and n_wrong < 0.01 * n_pairs


@pytest.mark.parametrize(
    "nested", ["$t(common.terms)", "$t(app:terms-2)", '$t(terms, {"count": {{n}} })', "@:terms"]
)
def test_the_key_of_a_nested_message_must_stay(nested):
    source, target = f"See {nested}.", f"Zobacz {nested}."
    assert find_placeholder_errors(unlinked_pair(source, target)) == []
    findings = find_placeholder_errors(unlinked_pair(source, target.replace("terms", "warunki")))
    assert set(kinds(findings)) == {("placeholder", "error")}
