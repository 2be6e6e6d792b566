import pytest
from hypothesis import given, strategies as st

from shiftalign.text.passages import Passage, sentences_of_passages
from shiftalign.text.sentences import join_texts, split_sentences


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "Dr. Weber met Mr. J. R. Smith at 5 p.m. on Monday. |It was No. 7, e.g. Fig. 2."),
        ("en", '"Why?" he asked. |So did I. |Take vitamin C. |It helps.'),
        ("en", "1. Introduction"),
        ("en", "It costs $3.50. |I said no. |He left... |Really?! |Yes."),
        ("de", "Am 3. Oktober kam z. B. Prof. Dr. Huber. |Es waren 12. |Sie kam als die 2. Frau."),
        ("de", "„Komm!“ rief sie. |Er kam."),
        ("fr", "Il a dit : « Viens. » |M. Dupont est venu. |« Pourquoi ? » demanda-t-il."),
        ("zh", "他来了。|“你好吗？”|我很好！"),
        ("ja", "「行こう。」と彼は言った。|雨だ。"),
        ("ru", "А. С. Пушкин жил на ул. Мойке. |Это известно."),
        ("en", "It was cold. |20 people left, or approx. 30."),
        ("el", "Πού μένεις; |Ο καιρός είναι καλός."),
        ("th", "วันนี้อากาศดีมากเลยครับ |ฉันจะไปตลาดกับแม่ 2 คน"),
        ("hi", "वह आया। |मैं गया।"),
        (
            "en",
            "It is of stone.[1] |A flood.[2][note 3] |It fell.¹ |So.[citation needed] |No.",
        ),
        ("zh", "它是石头的。[1]|洪水来了。[2][3]|桥塌了。"),
        ("en", "Check that it exists: `${name:?error message}`. |Open a.org/p?id=1 in .NET now."),
        ("en", "Type `echo Hi. Bye!` there. |`ls` lists files."),
        ("hy", "Նա եկավ ժամը 10:30-ին: |Ես գնացի: |Վերջ"),
        ("am", "እሱ መጣ፡፡ |እኔ ሄድኩ፡፡|ጨረስን:: |አዎ"),
        ("de", "Er ging. |»Komm!« rief sie."),
    ],
)
def test_where_sentences_end(language, marked):
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert split_sentences(marked.replace("|", ""), language) == expected


@given(st.text('aB1 .!?»«"\n\t。猫🙂\xa0', max_size=40), st.sampled_from(["", "de", "en"]))
def test_splitting_loses_nothing_but_spaces(text, language):
    sentences = split_sentences(text, language)
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(sentence == sentence.strip() != "" for sentence in sentences)


def test_a_script_without_spaces_is_joined_without():
    assert join_texts(["他来了。", "我走", "了。"]) == "他来了。我走了。"
    assert join_texts(["그가 왔다.", "나는 갔다."]) == "그가 왔다. 나는 갔다."


def test_a_sentence_knows_its_block_and_span():
    passages = [Passage("Title", "line 1"), Passage(" "), Passage(" One  day.  Two.", "line 3")]
    assert [
        (k.text, k.block, k.span, k.place, k.ends_passage)
        for k in sentences_of_passages(passages, "en")
    ] == [
        ("Title", 0, (0, 5), "line 1", True),
        ("One day.", 2, (1, 10), "line 3", False),
        ("Two.", 2, (12, 16), "line 3", True),
    ]


def test_a_hindi_bar_ends_a_sentence():
    assert split_sentences("वह आया | मैं गया|वह सोया |") == ["वह आया |", "मैं गया|", "वह सोया |"]
    assert split_sentences("Run ls | less now.") == ["Run ls | less now."]
