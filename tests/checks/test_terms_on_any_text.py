"""The term checks and the term list take any text, and the table of frequencies can be rebuilt."""

import zipfile
from collections import Counter

from hypothesis import given, settings, strategies as st
from linked import linked_row

from recipes.word_frequencies import write_table
from shiftalign import extract_terms, look_up
from shiftalign.checks.consistency import ConsistencyCheck
from shiftalign.checks.glossary import GlossaryCheck
from shiftalign.formats.glossary import glossary_of
from shiftalign.terminology.sketch import CountSketch
from shiftalign.text.terms import is_term

PIECES = [
    *"aIıİß-'’.&_ \u0301\u200c\xad½ﬁ",
    " ",
    " ",
    "file",
    "%s",
    "<b>",
    "파일",
    "을",
    "文",
    "の",
    "ー",
    "וה",
    "ΟΣ",
    "😀",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
LANGUAGES = st.sampled_from(["en", "tr", "ko", "ja", "he", "xx", None])


@settings(max_examples=150)
@given(TEXTS, TEXTS, TEXTS, LANGUAGES, LANGUAGES)
def test_a_glossary_s_own_entry_is_no_finding(source, target, other, source_language, language):
    if is_term(source, target):
        check = GlossaryCheck(glossary_of({source: target}, "terms"), (source_language, language))
        for finding in check(linked_row(source, other)):
            assert all(0 <= start < end <= len(other) for start, end in finding.target_spans)
        if target.isalpha():
            assert check(linked_row(source, target)) == []


@settings(max_examples=10)
@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=12))
def test_any_corpus_gives_terms_that_a_glossary_accepts(pairs):
    rows = [linked_row(*pair) for pair in pairs * 2]
    check = ConsistencyCheck()
    for number, row in enumerate(rows):
        check.add(number, row)
    numbers = [number for number, _ in check.findings()]
    assert numbers == sorted(numbers)
    alignments = [row.alignment for row in rows]
    for entry in extract_terms(alignments, langs="en,ko"):
        assert is_term(entry.source, entry.target) and 0 < entry.p_target_given_source <= 1
        assert all(rendering.count for rendering in look_up(entry.source, alignments))


def test_a_sketch_never_counts_too_low():
    keys = [str(k % n) for n in (3, 50, 700) for k in range(900)]
    sketch = CountSketch()
    for key in keys:
        sketch.add(key)
    assert all(sketch.may_reach(key, count) for key, count in Counter(keys).items())
    assert not sketch.may_reach("699", 2)
    assert (sketch.lowest_count_within(700), sketch.lowest_count_within(50)) == (1, 3)


def test_the_recipe_keeps_the_common_words_and_credits_their_source(tmp_path):
    write_table({"sh": {"je": 0.01, "00": 0.01, "mapa": 1e-6}}, tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert archive.read("hr") == b"7.0 je\n" and b"CC BY-SA" in archive.read("NOTICE")
