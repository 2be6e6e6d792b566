"""The edits that make the tagger's training pairs say what their labels claim."""

import random

import numpy as np
import pytest
from small_data_tagger import write_wordnet

from recipes.tagger.edits import Edit, Fault, Language
from recipes.tagger.english import WordNet, reverse_negation
from recipes.tagger.labelling import label_edit
from shiftalign.checks.tagger.inputs import ComparedPair
from shiftalign.checks.tagger.tags import STRAY_NEGATION, UNMATCHED, WRONG


@pytest.fixture
def wordnet(tmp_path):
    write_wordnet(tmp_path / "wordnet")
    return WordNet(tmp_path / "wordnet", {"big", "small", "smaller", "fell", "falls", "rising"})


@pytest.mark.parametrize(
    ("word", "opposite"),
    [
        ("large", "small"),
        ("larger", "smaller"),
        ("huge", "small"),
        ("rose", "fell"),
        ("rises", "falls"),
        ("falling", "rising"),
    ],
)
def test_an_opposite_is_inflected_like_the_word(wordnet, word, opposite):
    assert set(wordnet.opposites(word)) == {opposite}


def test_only_words_of_the_vocabulary_are_proposed(wordnet):
    assert wordnet.synonyms("large") == ["big"]
    assert wordnet.synonyms("big") == wordnet.opposites("small") == []


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Prices rose .", "Prices did not rise ."),
        ("It is not here .", "It is here ."),
        ("Don't go .", "Go ."),
        ("We can’t stay .", "We can stay ."),
    ],
)
def test_a_negation_is_put_in_or_taken_out(wordnet, sentence, expected):
    edit = reverse_negation(tuple(sentence.split()), wordnet, random.Random(0))
    assert " ".join(edit.words) == expected


def test_a_new_word_is_one_that_the_text_has_between_the_same_neighbours():
    filler = [tuple(f"w{number}" for number in range(50))] * 5
    language = Language([*filler, ("w1", "green", "w2"), ("w3", "quick", "w4")])
    assert language.add_word(("w1", "w2"), random.Random(0)).words == ("w1", "green", "w2")
    assert language.replace_word(("w3", "slow", "w4"), random.Random(0)).new_words == ("quick",)


def linked_in_reverse(n_source, n_target):
    choices = np.eye(n_source, n_target)[:, ::-1]
    rows = np.zeros((n_source + n_target, 1))
    return ComparedPair(rows, rows, choices, choices.T, choices)


@pytest.mark.parametrize(
    ("removed", "new_words", "fault", "expected"),
    [
        (range(1), (), Fault.REMOVED_WORDS, {("A", UNMATCHED)}),
        (range(1, 1), ("x",), Fault.ADDED_WORDS, {("x", UNMATCHED)}),
        (range(2, 3), ("x",), Fault.REPLACED_WORDS, {("x", WRONG), ("C", WRONG)}),
        (range(1, 2), ("b", "not"), Fault.ADDED_NEGATION, {("not", STRAY_NEGATION)}),
        (range(1, 2), (), Fault.REMOVED_NEGATION, {("B", STRAY_NEGATION)}),
        (range(1, 2), ("x",), Fault.NONE, set()),
    ],
)
def test_the_links_say_which_words_an_edit_makes_faulty(removed, new_words, fault, expected):
    edit, partner = Edit(tuple("abc"), removed, new_words, fault), tuple("CBA")
    edited_pair = linked_in_reverse(len(edit.words), 3)
    example = label_edit("", edit, partner, linked_in_reverse(3, 3), edited_pair)
    words = *edit.words, *partner
    faulty = {(words[row], column) for row, column in np.argwhere(example.word_faults == 1)}
    assert faulty == expected and example.has_error == bool(expected)
