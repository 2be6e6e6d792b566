"""A check's screen hides nothing, and a pair's findings do not depend on its batch."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from linked import linked
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from shiftalign.adequacy import Adequacy, measure_coverage
from shiftalign.checks import table
from shiftalign.checks.aligned_batch import AlignedBatch
from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.formats.records import Row
from shiftalign.links.batch import AlignmentBatch
from shiftalign.text.identification import identify_languages, language_model

SCREENED = [check for check in vars(table).values() if getattr(check, "screen", None)]
PHRASES = [
    *("the valve is closed and the pump runs", "das Ventil ist zu und die Pumpe läuft"),
    *("насос сейчас не работает", "這個問題很難", "阀门已关闭", "Anna Smith", "run_all", "CafÃ©"),
    *("two", "twenty-one", "drei", "Monday", "Dienstag", "三十", "15", "5 km", "%s", "<b>", "."),
]
TEXTS = st.lists(st.sampled_from(PHRASES), min_size=1, max_size=4).map(" ".join)
LANGS = st.sampled_from([("en", "de"), ("en", "zh-Hans"), ("en", None)])
PAIRS = st.one_of(st.tuples(TEXTS, TEXTS, LANGS), TEXTS.map(lambda t: (t, t, ("en", "de"))))


def batch_of(pairs):
    return AlignedBatch(
        rows=[Row(source, target) for source, target, _ in pairs],
        texts=[pair[:2] for pair in pairs],
        alignments=AlignmentBatch.of([linked(*pair[:2]) for pair in pairs]),
        model="counts with head",
        langs=[langs for *_, langs in pairs],
    )


@settings(max_examples=40)
@given(st.lists(PAIRS, min_size=1, max_size=6))
def test_a_screened_batch_gives_what_each_pair_gives_alone_with_no_screen(pairs):
    batch = batch_of(pairs)
    for index, pair in enumerate(pairs):
        alone = AlignedRow(batch_of([pair]), 0)
        for check in SCREENED:
            arguments = () if check.cutoff is None else (check.cutoff,)
            assert check.run(AlignedRow(batch, index)) == check.find(alone, *arguments)


def test_a_plain_good_pair_is_not_looked_at_again():
    batch = batch_of([(f"{PHRASES[0]}.", f"{PHRASES[1]}.", ("en", "de"))])
    assert not any(check.suspects(batch).any() for check in SCREENED)


def test_the_least_linked_run_of_each_sentence_is_found():
    alignments = [
        linked("Close it , then call an engineer today", "Zu es heute", "0-0 1-1 7-2"),
        linked("", "nichts"),
        linked("Warning first . Go", "Los", "3-0"),
    ]
    batch = AlignmentBatch.of(alignments)
    adequacy = Adequacy(batch, "default")
    assert [adequacy.unlinked_words(index, 0) for index in (0, 2)] == [(3, 6), (0, 1)]
    source, _ = measure_coverage(batch)
    assert source.unlinked_run.excess == pytest.approx([18, 0, 12])
    assert source.unlinked_run.edge_excess == pytest.approx([13, 0, 12])
    assert source.first_word_strength == pytest.approx([1, 0, 0])
    assert source.last_word_strength == pytest.approx([1, 0, 1])


def test_many_texts_get_the_scores_that_py3langid_gives_each():
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    texts = [*PHRASES, "", "THE PUMP RUNS", "cafe\u0301 \udc80", "la la la la la " * 9] * 7
    assert identify_languages(texts) == [identifier.classify(text)[0] for text in texts]
    best_scores = [identifier.classify(text)[1] for text in texts]
    assert np.allclose(language_model().scores(texts).max(axis=1), best_scores)
