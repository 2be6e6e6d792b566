"""The parts that rebuild the shipped heads."""

import random

import pytest
import texts
from click.testing import CliRunner

from shiftalign import Aligner
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import pharaoh
from shiftalign.text.words import Pair
from shiftalign.training import shipped
from shiftalign.training.link_head.augmentation import corrupted, reordered


def test_corrupted_examples_link_only_words_that_still_correspond():
    rng, real = random.Random(0), []
    for _ in range(60):
        nouns = [f"{k:03}" for k in rng.sample(range(900), 4)]
        source = (*(word for noun in nouns for word in ("the", noun)), ".")
        cells = frozenset((k, k) for k in range(len(source)))
        real.append((Pair(source, source), Gold(cells, cells)))
    made = corrupted(real, 60, rng)
    kinds = set()
    for (source, target), gold in made:
        assert all(source[i] == target[j] for i, j in gold.possible)
        kinds.add((len(source) - len(target), len(gold.sure)))
    wrong_word, omitted, added, unrelated, passage = (0, 8), (9, 9), (-9, 9), (0, 1), (0, 27)
    assert (
        kinds >= {wrong_word, omitted, added, unrelated} and max(n for _, n in kinds) >= passage[1]
    )


def test_reordered_examples_keep_their_links_and_their_closing_mark():
    source, target = (*"abcdefghijkl", "."), (*"ABCDEFGHIJKL", "!")
    cells = frozenset((k, k) for k in range(13))
    made = reordered([(Pair(source, target), Gold(cells, cells))], 20, random.Random(0))
    for (first, second), gold in made:
        linked = {frozenset((first[i], second[j])) for i, j in gold.sure}
        assert linked == set(map(frozenset, zip(source, target, strict=True)))
        assert gold.sure != cells and (12, 12) in gold.sure
    assert {pair.source for pair, _ in made} == {source, target}


@pytest.mark.slow
def test_the_recipe_learns_what_its_gold_says_and_not_what_the_encoder_does(write, tmp_path):
    """The gold leaves articles unlinked. An encoder links them, and so would a head that only
    learned to follow it."""
    labelled = texts.without_articles(texts.labelled(70))
    write("en-fr.txt", texts.bitext(labelled[:50]))
    write("en-fr.gold", "".join(pharaoh(links) + "\n" for *_, links in labelled[:50]))
    arguments = [str(tmp_path), "--only", "fast", "-o", str(tmp_path / "heads")]
    result = CliRunner().invoke(shipped.main, arguments, catch_exceptions=False)
    assert result.stdout == "fast: 50 pairs of en-fr\n"
    unseen = [pair[:2] for pair in labelled[50:]]
    rebuilt, usual = Aligner(tmp_path / "heads/fast"), Aligner(fast=True)
    assert texts.error_rate(rebuilt.align_batch(unseen), labelled[50:]) < 3
    assert texts.error_rate(usual.align_batch(unseen), labelled[50:]) > 10
