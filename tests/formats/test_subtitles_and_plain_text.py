"""Subtitles and plain text give all their words, each once."""

import textwrap

import pytest

from shiftalign.formats.documents import plain, subtitles
from shiftalign.formats.records import InputFile
from shiftalign.text.passages import sentences_of_passages


@pytest.fixture
def read(write):
    """Write cues of two seconds each, and return the sentences that are read from them."""

    def read_cues(kind, *texts):
        timing = "00:00:{:02}.000 --> 00:00:{:02}.000".replace(".", "," if kind == "srt" else ".")
        cues = [
            f"{k + 1}\n{timing.format(2 * k, 2 * k + 2)}\n{text}\n\n"
            for k, text in enumerate(texts)
        ]
        path = write(f"a.{kind}", "WEBVTT\n\n" * (kind == "vtt") + "".join(cues))
        reader = subtitles.read_srt if kind == "srt" else subtitles.read_vtt
        return list(sentences_of_passages(reader(InputFile(path)), ""))

    return read_cues


def texts(sentences):
    return [sentence.text for sentence in sentences]


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_text_that_looks_like_a_time_an_escape_or_a_tag_stays(kind, read):
    cues = [
        "She ran 2:14:04.5, he ran 2:15:25.0.",
        r"Open C:\new\home or D:\Notes.",
        "The set is {1, 2, 3}.",
        "Is 1 < 2 and 3 > 2?",
        "1984",
    ]
    assert texts(read(kind, *cues)) == cues


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_a_blank_line_inside_a_cue_loses_nothing(kind, read):
    assert texts(read(kind, "\nOne.\n\nTwo.", "Three.\n\nFour.")) == [
        "One.",
        "Two.",
        "Three.",
        "Four.",
    ]


def test_comments_and_the_names_of_cues_are_no_text(write):
    cue = "00:01.000 --> 00:02.000\nYes.\n\nNOTE No,\nnever.\n\n"
    path = write("a.vtt", f"WEBVTT\n\n{cue}second\n{cue}")
    assert texts(subtitles.read_vtt(InputFile(path))) == ["Yes.", "Yes."]


def test_styling_is_left_out(read):
    styled = r'{\an8}<font color="red"><I>Press</I></font> <Enter>\Nnow.'
    assert texts(read("srt", styled)) == ["Press <Enter> now."]


@pytest.mark.parametrize("end", ["</rt></ruby>", "</ruby>"])
def test_ruby_gives_the_word_without_its_reading(end, read):
    assert texts(read("vtt", f"<ruby>東<rt>とう</rt>京<rt>きょう{end}に行く。")) == ["東京に行く。"]


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_rolling_captions_give_each_line_once(kind, read):
    by_line = " \nWe bake.", "We bake.\n ", "We bake.\nIt rises.", "It rises.", "It rises.\nWe eat."
    by_word = "We", "We bake.", "We bake.\nIt", "We bake.\nIt rises.", "It rises.\nWe eat."
    for cues in by_line, by_word:
        assert texts(read(kind, *cues)) == ["We bake.", "It rises.", "We eat."]


def test_what_is_said_twice_stays(read):
    cues = "Run!", "Run!", "Run!\nNow!", "Where?", "Home.", "Why?", "Rain."
    assert texts(read("srt", *cues)) == " ".join(cues).split()
    assert texts(read("srt", "No!", "No!", "No!")) == ["No!"] * 3


def test_marks_that_are_stored_first_go_to_the_end_of_their_line(read):
    stored = "?איפה המפתח", "\u202b,הוא בבית\n.על השולחן", "!לא -\n.כן -"
    in_order = ["איפה המפתח?", "הוא בבית, על השולחן.", "לא!", "כן."]
    assert texts(read("srt", *stored)) == in_order
    assert texts(read("srt", *in_order)) == in_order


def test_a_sentence_runs_over_cues_and_shares_their_time(read):
    first, second = read("srt", "I think that", "it rains. Go!")
    assert (first.text, first.place, second.text) == ("I think that it rains.", "line 2", "Go!")
    assert first.times[0] == 0 and 3 < first.times[1] < second.times[0] < second.times[1] == 4


def test_cues_without_any_marks_stay_apart(read):
    assert len(read("srt", "你好", "我来了", "走吧")) == 3


@pytest.mark.parametrize(
    "lines",
    [
        ["Open a recent document", "Save the current file", "Print the whole page"],
        ["so we went down to the river", "and then it started to rain", "nobody had a coat on"],
        ["apples", "pears", "plums"],
    ],
)
def test_lines_with_no_stops_stay_apart(lines):
    passages = list(plain.paragraphs(lines))
    assert texts(passages) == lines and passages[2].place == "line 3"


def test_only_lines_that_are_joined_on_a_guess_may_start_a_sentence():
    [guessed] = plain.paragraphs(["Open a recent document", "Do you want to save it?"])
    assert guessed.line_starts == (23,)
    [wrapped] = plain.paragraphs(textwrap.wrap("The pump must never run dry in Berlin. " * 5, 30))
    assert wrapped.line_starts == ()


@pytest.mark.parametrize(
    ("name", "text", "warning"),
    [
        ("a.rst", "Title\n=====\n\nText.", "a.rst: this seems to be markup"),
        ("a.txt", "Text.\n\n.. note:: Mind the step.", "a.txt, line 3: this seems"),
        ("a.txt", "See :ref:`the index`.", "line 1"),
        ("a.txt", "\\section{Pumps}", "line 1"),
        ("a.txt", "== Pumps ==", "line 1"),
        ("a.txt", "Title\n=====\n\nIf a < b, then 2 * 3 = 6 [1].\n# of pumps: 3", None),
    ],
)
def test_unknown_markup_gets_a_notice(name, text, warning, write, caplog):
    assert list(plain.read(InputFile(write(name, text))))
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Pump\n\n## Care\nUse **[oil](http://a.org)**.", ["Pump", "Care", "Use oil."]),
        ("| Part | Price |\n|:--|--:|\n| Seal | 5 |", ["Part", "Price", "Seal", "5"]),
        ("# one\n\n# two", ["# one", "# two"]),
        ("## one\n\n**two**", ["## one", "**two**"]),
        ("# Keys\n\n## Saving\n\nPress <Enter>.", ["# Keys", "## Saving", "Press <Enter>."]),
    ],
    ids=["headings", "table", "comments", "one heading", "a word would be lost"],
)
def test_plain_text_is_read_as_markdown_only_if_it_surely_is(text, expected, write):
    assert texts(plain.read(InputFile(write("a.txt", text)))) == expected
