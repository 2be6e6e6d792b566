"""The Python API on real models. Most of these are faults that other aligners have had."""

import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest
import texts
from conftest import cells
from hypothesis import given, settings, strategies as st

import shiftalign
from shiftalign import ShiftalignError
from shiftalign.methods.windows import WINDOW_PAIRS
from shiftalign.text.words import MAX_WORDS

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["t5_german", "labse"])
def aligner(request):
    return request.getfixturevalue(request.param)


def test_strings_and_word_lists_are_the_same(aligner):
    result = aligner.align("good  morning ", "guten\tMorgen\n")
    assert result == aligner.align(["good", "morning"], ("guten", "Morgen"))
    assert result.source == ("good", "morning")
    assert str(result) == "0-0 1-1"


@pytest.mark.parametrize("unseen", ["\u200b", "\ufffd", "\x07", "\ufeff", "\u00a0", ""])
def test_a_word_of_no_pieces_shifts_no_index(unseen, aligner):
    assert str(aligner.align(["red", unseen, "car"], ["rotes", "Auto"])) == "0-0 2-1"


def test_indices_count_words_not_pieces(aligner):
    assert str(aligner.align("lawnmower", "Rasenmäher")) == "0-0"


def test_list_items_stay_whole(labse):
    assert str(labse.align(["học sinh", "giỏi"], ["good", "pupil"])) == "0-1 1-0"


def test_decomposed_accents_give_the_same_links(aligner):
    source, target = "the green door is beautiful", "die grüne Tür ist schön"
    decomposed = unicodedata.normalize("NFD", target)
    assert aligner.align(source, decomposed).links == aligner.align(source, target).links


def test_the_given_target_decides_the_links(aligner):
    first, second = (
        cells(aligner.align("I read the book today", target))
        for target in ("Ich lese heute das Buch", "Heute lese ich das Buch")
    )
    assert {(0, 0), (4, 2)} <= first
    assert {(0, 2), (4, 0)} <= second


def test_links_can_be_viewed_from_either_side():
    links = [shiftalign.Link(*link, 0.8) for link in [(0, 0), (1, 1), (2, 0)]]
    result = shiftalign.Alignment(("does", "not", "go"), ("geht", "nicht", "!"), tuple(links))
    assert result.by_source() == [[0], [1], [0]]
    assert result.by_target() == [[0, 2], [1], []]
    assert result.score == pytest.approx(0.8 * (1 + 9 / 10) / 2)
    assert result.mean_link_strength == pytest.approx(0.8 * 5 / 6)


def test_a_word_counts_in_the_score_by_its_length_and_a_side_by_its_words():
    def score(source, target, *cells):
        links = tuple(shiftalign.Link(*cell, 1.0) for cell in cells)
        return shiftalign.Alignment(tuple(source.split()), tuple(target.split()), links).score

    assert score("I am eating", "Ninakula", (2, 0)) == pytest.approx(0.75)
    assert score("Good morning .", "Zu spät .", (2, 2)) < 0.15
    assert score("yes", "是 的 我 明 天 会 来", (0, 0)) == pytest.approx(0.25)
    assert score("* *", "* *", (0, 0), (1, 1)) == 1
    assert score("", "") == score("word", "") == 0


def test_a_good_short_sentence_scores_above_the_cut_off_and_a_mismatch_below(labse):
    pairs = [
        ("She didn't like him.", "Hakumpenda."),
        ("Will we be in time for the train?", "هل سنلحق بالقطار؟"),
        ("I don't understand.", "Anlamıyorum."),
        ("It is raining.", "雨が降っています。"),
    ]
    mismatched = [(pairs[k][0], pairs[k - 1][1]) for k in range(len(pairs))]
    scores = [result.score for result in labse.align_batch(pairs + mismatched, raw=True)]
    assert max(scores[len(pairs) :]) < 0.4 < min(scores[: len(pairs)])


@pytest.mark.parametrize("wrong", ["großes", "blaues"])
def test_a_wrong_word_has_the_weakest_link_or_none(wrong, labse):
    links = {(i, j): p for i, j, p in labse.align("a red car", f"ein {wrong} Auto").links}
    assert links.get((1, 1), 0) < min(links[0, 0], links[2, 2])


def test_untranslated_text_stays_unaligned(labse):
    result = labse.align("Come in . It is raining .", "Komm rein .")
    assert {(0, 0), (1, 1)} <= cells(result)
    assert result.by_source()[3:6] == [[], [], []]


def test_true_pairs_score_above_shuffled_ones(labse):
    pairs = [
        ("The committee will meet again on Tuesday .", "Le comité se réunira de nouveau mardi ."),
        ("My brother has never seen the sea .", "Mon frère n' a jamais vu la mer ."),
        ("Prices rose faster than wages .", "Les prix ont augmenté plus vite que les salaires ."),
    ]
    shuffled = [(pairs[k][0], pairs[k - 1][1]) for k in range(3)]
    true, false = ([r.score for r in labse.align_batch(some)] for some in (pairs, shuffled))
    assert 0 <= max(false) < min(true) <= 1


def test_an_unknown_script_keeps_its_indices_and_is_reported(aligner):
    result = aligner.align("ᎠᏍᎦᏯ 1984 ᎠᏓᏪᎳᎩᏍᎬ ᎤᏍᏗ", "der Mann schrieb 1984")
    assert (1, 3) in cells(result)
    assert result.warnings == ("75% of the source's words are unknown to the model",)


def test_text_that_is_not_split_into_words_is_reported(labse):
    assert "lacks plain spaces" in labse.align("I like cats !", "我喜欢猫！").error
    assert "lacks plain spaces" in labse.align("I\u00a0like\u00a0cats", "Ich mag Katzen").error
    assert "is a single word" in labse.align("I like cats !", ["我喜欢猫！"]).warnings[0]


def test_a_pair_that_cannot_be_aligned_does_not_stop_the_batch(aligner):
    good = ("good morning", "guten Morgen")
    bad = [("🙂", ""), ([], []), ("a\ud800", "x"), ("a " * (MAX_WORDS + 1), "x"), ("a", "x." * 900)]
    *failed, last = aligner.align_batch([*bad, good])
    assert all(result.error and not result.links for result in failed)
    assert last == aligner.align(*good)


@pytest.mark.parametrize("n_words", [700, 1100])
def test_a_long_pair_is_aligned_in_windows_to_its_end(n_words, aligner):
    words = [f"w{k}" for k in range(n_words)]
    result = aligner.align(words, words)
    assert "windows" in result.warnings[0]
    assert {k // 50 for k, j in cells(result) if k == j} == set(range(n_words // 50))


def test_a_long_passage_keeps_its_links(labse):
    source, target, gold = [], [], set()
    for english, french, links in texts.labelled(100):
        gold |= {(i + len(source), j + len(target)) for i, j in links}
        source += english.split()
        target += french.split()
    assert len(gold & cells(labse.align(source, target))) > 0.9 * len(gold)


def test_batching_and_order_do_not_change_links(aligner):
    rng, words = random.Random(0), " ".join(map(" ".join, texts.pairs(30))).split()
    pairs = [[rng.choices(words, k=rng.randint(1, 45)) for _ in "st"] for _ in range(30)]
    for together, pair in zip(aligner.align_batch(pairs), pairs, strict=True):
        alone = aligner.align(*pair)
        assert (str(together), together.source) == (str(alone), tuple(pair[0]))
        assert together.score == pytest.approx(alone.score, abs=1e-4)


def test_a_stream_reads_one_window_ahead_and_no_more(t5):
    n_read = count()
    endless = (("good morning", "bon matin") for _ in n_read)
    assert len(list(islice(t5.align_stream(endless), WINDOW_PAIRS + 1))) == WINDOW_PAIRS + 1
    assert next(n_read) == 2 * WINDOW_PAIRS


def test_progress_is_reported(t5):
    done = []
    t5.align_batch([("a", "x")] * (WINDOW_PAIRS + 5), progress=done.append)
    assert done == [WINDOW_PAIRS, WINDOW_PAIRS + 5]


def test_threads_may_share_an_aligner(aligner):
    pairs = texts.pairs(16)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(aligner.align, *zip(*pairs, strict=True))) == [
            aligner.align(*pair) for pair in pairs
        ]


@pytest.mark.parametrize(
    "pairs",
    [["ab"], [("a", "b", "c")], [(1, "a")], [(["a", 1], "b")], [None]],
)
def test_arguments_of_the_wrong_kind_are_named(pairs, t5):
    with pytest.raises(ShiftalignError, match=r"a (pair|sentence) is"):
        t5.align_batch(pairs)


odd_words = st.lists(
    st.text(max_size=6) | st.sampled_from(["</s>", "[SEP]", "▁", ".", "½"]), max_size=8
)


@settings(max_examples=40)
@given(odd_words, odd_words)
def test_any_words_give_links_inside_the_sentences(aligner, source, target):
    result = aligner.align(source, target)
    assert (result.source, result.target) == (tuple(source), tuple(target))
    assert list(result.links) == sorted(set(result.links))
    for i, j, probability in result.links:
        assert 0 <= i < len(source)
        assert 0 <= j < len(target)
        assert 0.5 < probability <= 1
