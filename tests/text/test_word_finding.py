"""The quick ways to find words give what ICU gives for a whole text."""

from hypothesis import given, strategies as st
from icu4py.breakers import WordBreaker

from shiftalign.text import word_cache
from shiftalign.text.segmenter import find_word_offsets, find_words, tokenise, words_at
from shiftalign.text.words import split

PLAIN = [*"  ab.1,:-\u0301\u200d\u200b\xa0\u202f\t\nกัน日本のカー한😀🇩\xad"]
MARKED = [*PLAIN, *"&~'’", "l", "<b>", "</b>", "%s", "&amp;", "www.a.org", "(_F)", "`a b`"]


@given(st.lists(st.sampled_from(MARKED)).map("".join))
def test_the_words_are_those_at_the_offsets(text):
    assert find_words(text) == words_at(text, find_word_offsets(text)) == split(tokenise(text))


@given(st.lists(st.sampled_from([char for char in PLAIN if char not in ":-"])).map("".join))
def test_cutting_at_spaces_first_changes_no_word(text):
    runs = [run for token in WordBreaker(text, "") for run in token.split()]
    assert list(find_words(text)) == [run for run in runs if run.strip("\u200d\u200b\xad")]


def test_a_cache_of_words_stays_small(monkeypatch):
    monkeypatch.setattr(word_cache, "_MAX_WORDS", 10)
    lengths = word_cache.WordCache(len)
    assert lengths["猫" * 100] == 100 and not lengths
    assert [lengths["a" * size] for size in range(25)] == list(range(25))
    assert 0 < len(lengths) <= 10
