"""Numbers, units and dates."""

import pytest
from checked_pairs import kinds, linked_pair, marked, unlinked_pair
from hypothesis import given, settings, strategies as st

from shiftalign.checks.numbers import find_number_errors


def cases(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


RIGHT = """
de | Take 2 tablets. | Nehmen Sie zwei Tabletten.
de | There were 250 guests. | Es waren zweihundertfünfzig Gäste.
de | It cost 3 billion dollars. | Es kostete 3 Milliarden Dollar.
de | It cost $5m. | Es kostete 5 Mio. Dollar.
de | Between 3 and 5 million came. | Zwischen 3 Millionen und 5 Millionen kamen.
de | Walk 5 miles. | Gehen Sie 8 km.
de | Walk 5 miles (8 km). | Gehen Sie 8 Kilometer.
de | Take 500 mg. | Nehmen Sie 0,5 g.
de | Bake at 350 °F. | Bei 180 °C backen.
de | He is 5 feet 10 inches tall. | Er ist 1,78 m groß.
de | Wait 90 minutes. | Warten Sie 1,5 Stunden.
de | It is -5 °C. | Es sind minus 5 °C.
de | We open at 3 pm. | Wir öffnen um 15 Uhr.
de | We open at 3:30 p.m. | Wir öffnen um 15.30 Uhr.
de | It is due on March 4, 2024. | Es ist am 04.03.2024 fällig.
de | It is due on 4 Mar 2024. | Es ist am 2024-03-04 fällig.
de | Mon-Fri 9-5 | Mo-Fr 9-17 Uhr
de | Open 9 to 5. | Von 9 bis 17 Uhr geöffnet.
de | Open 1-5. | 13-17 Uhr geöffnet.
de | Mon-Fri 8-10 | Mo-Fr 8-22 Uhr
de | It was 10 percent 20 years ago. | Vor 20 Jahren waren es 10 Prozent.
de | Save 20%. | Spare 20 Prozent.
de | Save 20% in 20 days. | In 20 Tagen 20 % sparen.
tr | It rose 20% year on year. | Yüzde 20 yıllık artış oldu.
ja | 30% are made in Japan. | 3割日本製です。
de | We open at 7:30. | Wir öffnen um halb acht.
de | Sales fell in FY19. | Der Umsatz sank 2019.
my | It costs 30,000. | သုံးသောင်း ကျတယ်။
de | Call 0800 555 111. | Rufen Sie 0800555111 an.
de | Install version 1.2.3. | Installieren Sie Version 1.2.3.
fr | There were 97 guests. | Il y avait quatre-vingt-dix-sept invités.
fr | It dates from the 19th century. | Il date du XIXe siècle.
fr | The file has 5 MB. | Le fichier fait 5 Mo.
es | It cost 2 billion euros. | Costó 2 mil millones de euros.
ru | I spoke to 25 people. | Я говорил с двадцатью пятью людьми.
hi | There are 500,000 people. | 5 लाख लोग हैं।
sw | It cost 3 million shillings. | Iligharimu shilingi milioni 3.
sw | We leave at 7 am. | Tunaondoka saa 1 asubuhi.
ja | It cost 125 million yen. | 1億2,500万円かかった。
ja | It cost 120 million yen. | 1億2千万円かかった。
ja | Prices rose by 30%. | 価格は3割上がった。
ja | It opened in 2020. | 令和2年に開業した。
ja | It opens on 4 March. | 3月4日に開業する。
zh | Everything is 20% off. | 全场8折。
zh | Everything is 15% off. | 全场八五折。
zh | Prices rose by 30%. | 价格上涨了百分之三十。
zh | There are 35,000 people. | 有三万五千人。
zh | It opened in 2019. | 它于二〇一九年开业。
zh-TW | It opened in 2020. | 它於民國109年開業。
zh | I know 2500 characters. | 我认识两千五百个字。
ko | It cost 35 million. | 3천5백만이 들었다.
ko | There are 15,000 people. | 1만 5천 명이 있다.
th | It opened in 2010. | เปิดในปี พ.ศ. 2553
fa | It opened in 2016. | در سال ۱۳۹۵ افتتاح شد.
fa | It opened on 10 May 2016. | در ۲۱ اردیبهشت ۱۳۹۵ افتتاح شد.
ar | It opened in 2020. | افتتح في عام 1441 هـ.
"""


@pytest.mark.parametrize(("language", "source", "target"), cases(RIGHT))
def test_the_same_quantity_in_another_form_needs_no_links(language, source, target):
    assert find_number_errors(unlinked_pair(source, target, ("en", language))) == []
    assert find_number_errors(unlinked_pair(target, source, (language, "en"))) == []


WRONG = """
de | Wait 15 minutes. | Warten Sie 50 Minuten. | number | 15 | 50
de | Take 2 tablets every 8 hours. | Nehmen Sie alle 2 Stunden 8 Tabletten. | number | 2|8 | 2|8
de | It rose from 5 to 10 points. | Es stieg von 10 auf 5 Punkte. | number | 5|10 | 10|5
de | Take 2 tablets a day. | Nehmen Sie täglich drei Tabletten. | number | 2 | drei
de | Take two tablets a day. | Nehmen Sie täglich drei Tabletten. | number | two | drei
de | Take 2 tablets every 2 hours. | Nehmen Sie 2 Tabletten alle 8 Stunden. | number | 2 | 8
de | Take 2 tablets a day. | Nehmen Sie täglich 14 Tabletten. | number | 2 | 14
de | The dose is 5 mg. | Die Dosis beträgt 5 g. | unit | 5 mg | 5 g
de | The dose is 500 mg. | Die Dosis beträgt 5 g. | unit | 500 mg | 5 g
de | Wait two hours. | Warten Sie zwei Tage. | unit | two hours | zwei Tage
de | The fee is $500. | Die Gebühr beträgt 500 €. | unit | $500 | 500 €
de | Walk 5 miles. | Gehen Sie 5 Kilometer. | unit | 5 miles | 5 Kilometer
de | Walk 5 miles. | Gehen Sie 12 km. | unit | 5 miles | 12 km
de | Store at -20 °C. | Bei 20 °C lagern. | number | -20 | 20
de | It cost 3 billion. | Es kostete 3 Billionen. | number | 3 billion | 3 Billionen
de | It cost 3 million euros. | Es kostete 3 Euro. | number | 3 million | 3
de | It is due on 3 March 2024. | Es ist am 3. Mai 2024 fällig. | date | March | Mai
de | It is due on March 4, 2024. | Es ist am 03.04.2024 fällig. | date | March 4 | 03.04.2024
de | We meet on Monday. | Wir treffen uns am Dienstag. | date | Monday | Dienstag
ru | We meet in March. | Мы встретимся в апреле. | date | March | апреле
ru | He bought five books. | Он купил семь книг. | number | five | семь
ja | It opens on 4 March. | 5月4日に開業する。 | date | March | 5
ja | We open at 4 am. | 午後4時に開店します。 | date | 4 | 4
ja | It opened in 2020. | 令和5年に開業した。 | number | 2020 | 5
zh | It cost 20 million dollars. | 花费了200万美元。 | number | 20 million | 200万
zh | The fee is 500 dollars. | 费用是500欧元。 | unit | 500 dollars | 500欧元
zh | It will rain for nine days. | 将下三天雨。 | number | nine | 三
zh | It was read on July 18. | 它于7月8日宣读。 | number | 18 | 8
th | It opened in 2010. | เปิดในปี พ.ศ. 2558 | number | 2010 | 2558
"""


@pytest.mark.parametrize("case", cases(WRONG), ids=" ".join)
def test_a_changed_quantity_is_an_error_that_marks_it(labse, case):
    language, source, target, check, *words = case
    pair = linked_pair(labse, source, target, ("en", language))
    findings = find_number_errors(pair)
    assert kinds(findings) == [(check, "error")]
    assert marked(pair, findings[0]) == tuple(words)


FREE = """
de | Fit the new one. | Setzen Sie das neue Teil ein.
de | Buy 12 eggs. | Kaufen Sie ein Dutzend Eier.
de | It is half past six. | Es ist halb sieben.
de | It is -5 degrees outside. | Draußen sind es 5 Grad unter null.
de | It costs $500. | Es kostet etwa 450 €.
de | Every 8 hours, take 2 tablets. | Nehmen Sie 2 Tabletten alle 8 Stunden.
fr | I will be back in two weeks. | Je reviens dans quinze jours.
fr | She lives on the third floor. | Elle habite au deuxième étage.
ja | It grew from 5 to 10. | 5から10に増えた。
"""


@pytest.mark.parametrize(("language", "source", "target"), cases(FREE))
def test_a_free_translation_is_no_error(labse, language, source, target):
    findings = find_number_errors(linked_pair(labse, source, target, ("en", language)))
    assert "error" not in [finding.severity for finding in findings]


WITHOUT_LINKS = """
de | Save 20% | Spare 20 € | unit | error
de | Save $20 | Spare 20 Prozent | unit | error
fr | Add 5% | Ajoutez 5 kg | unit | error
tr | Save $20 | %20 tasarruf edin | unit | error
de | Pages 2-5 | Seiten 2-17 | number | error
de | Open 9-5 | 9-18 Uhr geöffnet | number | error
de | Available 24/7 | Rund um die Uhr verfügbar | number | warning
de | Available 24/7 | Verfügbar | number | error
de | Rated 4/5 | Mit der Note 4 bewertet | number | error
de | Due 3/4/2024 | Es ist bald fällig | number | error
"""


@pytest.mark.parametrize("case", cases(WITHOUT_LINKS), ids=lambda case: case[2])
def test_percentages_ranges_and_numbers_joined_by_a_slash(case):
    language, source, target, *kind = case
    findings = find_number_errors(unlinked_pair(source, target, ("en", language)))
    assert kinds(findings) == [tuple(kind)]


def test_messages_say_what_is_wrong():
    pairs = [
        ("Store at -20 °C.", "Bei 20 °C lagern."),
        ("Wait 15 minutes.", "Warten Sie 50 Minuten."),
        ("Wait 15 minutes.", "Warten Sie."),
    ]
    assert [str(*find_number_errors(unlinked_pair(*pair, ("en", "de")))) for pair in pairs] == [
        "The target lacks the minus sign of “-20”.",
        "The source has “15”, but the target has “50”.",
        "The target lacks “15”.",
    ]


def test_languages_need_not_be_named(labse):
    pair = linked_pair(labse, "Take two tablets every day.", "Nehmen Sie täglich drei Tabletten.")
    assert kinds(find_number_errors(pair)) == [("number", "error")]


@pytest.mark.parametrize("tag", [None, "yo", "tlh", "und", "x-klingon", "deu_Latn", "sr@latin"])
def test_digits_are_compared_in_any_language(tag):
    findings = find_number_errors(unlinked_pair("It is 15 kg.", "Xa 50 kg.", ("en", tag)))
    assert kinds(findings) == [("number", "error")]


def test_a_number_may_be_spelled_out_in_a_language_without_rules():
    findings = find_number_errors(unlinked_pair("I have 3 dogs.", "Mo ní ajá mẹ́ta.", ("en", "yo")))
    assert kinds(findings) == [("number", "warning")]


PIECES = [
    *"0125٣ ,.:-$%万億折İ",
    "2020",
    "two ",
    " million",
    " miles",
    "March ",
    " pm",
    " °F",
    "9" * 40,
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(TEXTS, TEXTS, st.sampled_from(["en", "fa", "zh"]))
def test_any_text_agrees_with_itself_and_spans_lie_in_the_texts(source, target, language):
    assert find_number_errors(unlinked_pair(source, source, (language, language))) == []
    for finding in find_number_errors(unlinked_pair(source, target, ("en", language))):
        for text, spans in ((source, finding.source_spans), (target, finding.target_spans)):
            assert all(0 <= start < end <= len(text) for start, end in spans)
