"""Codes land where a translator would put them, and a result that may be wrong says so."""

import re

import pytest

from shiftalign import Projector


@pytest.fixture(scope="module")
def projector(labse):
    return Projector(labse)


@pytest.mark.parametrize(
    ("source", "right"),
    [
        ("Call us<br/>if the pump stops.", "Rufen Sie uns an,<br/> wenn die Pumpe stoppt."),
        ("Do not forget<br>that it rains.", "Не забудьте,<br> что идёт дождь."),
        ("Are you ready<br>Then start", "Êtes-vous prêt ?<br> Alors commencez"),
        (
            "It is known as a <em>code repository</em>.",
            "Это называется <em>репозиторием кода</em> (англ. code repository).",
        ),
        ("It is a <em>code repository</em>.", "这是<em>代码仓库</em>（code repository）。"),
        ("Use <i>code repositories</i>.", "Берите <i>репозитории кода</i> («code repository»)."),
        ("A <a>pull request</a> was made", "Создан <a>запрос на слияние</a> [pull request, PR]"),
        ("Open the <b>Settings</b> menu.", "<b>설정</b>(Settings) 메뉴를 엽니다."),
        ("Use a <b>firewall</b>.", "Utilisez un <b>pare-feu</b> (en anglais firewall)."),
        ("Use a tool such as <b>pip</b>.", "Utilisez un outil (par exemple <b>pip</b>)."),
        ("The Union (<b>EU</b>) said so.", "Die Union (<b>EU</b>) sagte das."),
        ("The old bridge<sup>1</sup> was closed.", "Le vieux pont<sup>1</sup> a été fermé."),
        ("The old bridge <sup>12</sup> was closed.", "Старый мост<sup>12</sup> был закрыт."),
        ("On the 1<sup>st</sup> floor", "Au 1<sup>er</sup> étage"),
        (
            "Please wait.<script>start(3);</script> The page is loading.",
            "Veuillez patienter.<script>start(3);</script> La page se charge.",
        ),
        ("<style>b {color: red}</style>The car", "<style>b {color: red}</style>La voiture"),
        ("Click <b>Save</b> to keep the file.", "파일을 보관하려면 <b>저장</b>을 누르십시오."),
        ("Open it in the <a>browser</a>.", "<a>브라우저</a>에서 여십시오."),
        ("Run <code>git pull</code> first.", "最初に<code>git pull</code>を実行します。"),
        ("Edit <code>app.yaml</code> now.", "지금 <code>app.yaml</code>을 편집하십시오."),
        ("Pass <code>--force</code> to it.", "Передайте ей <code>--force</code>."),
        ("<i>Red <b>car</b></i> here.", "<i><b>Voiture</b> rouge</i> ici."),
    ],
)
def test_tags(projector, source, right):
    target = re.sub(r"<(script|style)>.*</\1>|<[^>]*>", "", right)
    assert projector.markup(source, target).text == right


@pytest.mark.parametrize("element", ["<script>start(3);</script>", "<style>b {top: 0}</style>"])
def test_code_that_was_left_in_the_translation_is_not_written_twice(projector, element):
    right = f"Bitte warten.{element} Die Seite wird geladen."
    source, target = f"Please wait.{element} The page is loading.", re.sub("<.*?>", "", right)
    assert projector.markup(source, target).text == right


@pytest.mark.parametrize(
    ("source", "right"),
    [
        ('Table "%s" has no column "%s"', "Tabelle »%s« hat keine Spalte »%s«"),
        ("Change the password for %1$s (%2$s).", "Cambiar la contraseña para %1$s (%2$s)."),
        ("The file %s is missing", "Die Datei »%s« fehlt"),
        ("%s days ago", "il y a %s jours"),
        ("Received message #%u (%s)", "İleti #%u alındı (%s)"),
        (
            "{n, plural, one {# file} other {# files}}",
            "{n, plural, one {un fichier} other {# fichiers}}",
        ),
    ],
)
def test_placeholders(projector, source, right):
    target = re.sub(r"%[\d$]*[su]|# (?=f)", "", right).replace("  ", " ")
    assert projector.markup(source, target).text == right


@pytest.mark.parametrize(
    ("source", "right"),
    [
        ("between %1$s and %2$s", "%1$s〜%2$sの間"),
        ("from %1$s to %2$s", "%1$sから%2$sまで"),
        ("Enter a value between %1$s and %2$s.", "%1$sから%2$sの間の値を入力してください。"),
        (
            'Version "%1$s" of package "%2$s" was not found',
            '"%2$s" paketinin "%1$s" sürümü bulunamadı',
        ),
    ],
)
def test_placeholders_that_could_change_places_are_right_or_marked(projector, source, right):
    result = projector.markup(source, re.sub(r"%\d\$s", "", right))
    assert result.text == right or any(placement.guessed for placement in result.placements)


def test_a_name_goes_on_its_translation_and_not_on_the_gloss(projector):
    target = "Er wohnt in Köln (Cologne)."
    assert projector.spans("He lives in Cologne.", [(12, 19)], target).placements[
        0
    ].target_span == (12, 16)
    labels = projector.labels(
        "He lives in Cologne", "O O O B-LOC", "Er wohnt in Köln ( Cologne )"
    ).labels
    assert labels == ("O", "O", "O", "B-LOC", "O", "O", "O")


@pytest.mark.parametrize(
    ("source", "span", "right"),
    [
        ("She moved to Seoul last year.", "Seoul", "그녀는 작년에 [서울]로 이사했다."),
        ("The mill closed in 1931.", "1931", "这家工厂于[1931年]关闭。"),
        ("They crossed the old bridge.", "the old bridge", "Διέσχισαν [την παλιά γέφυρα]."),
    ],
)
def test_a_span_takes_in_what_its_language_counts_as_part_of_it(projector, source, span, right):
    start, target = source.index(span), re.sub(r"[][]", "", right)
    (placement,) = projector.spans(source, [(start, start + len(span))], target).placements
    assert placement.target_span == (right.index("["), right.index("]") - 1)


def test_tags_stay_where_they_are_in_a_text_that_was_not_translated(projector):
    source = "The <b>the</b> the <i>of, and</i> un<u>do</u> (it<a>)</a>."
    assert projector.markup(source, re.sub("<.*?>", "", source)).text == source


def test_a_result_that_would_break_its_program_is_not_returned_as_good(projector):
    result = projector.markup("Hello {name} and <b>you</b>", "Bonjour {nom} et toi")
    assert result.text == "Bonjour {nom} et <b>toi</b>"
    assert "the target lacks {name}" in result.warnings and result.placements[0].guessed
    assert projector.markup("Time: %I:%M %p", "Heure : %H:%M").text == "Heure : %H:%M"
