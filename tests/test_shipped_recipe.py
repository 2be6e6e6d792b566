"""The parts that rebuild the shipped heads."""

import random

import texts

from shiftalign.engines.engine import Engine
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import pharaoh
from shiftalign.models.backbone import Backbone
from shiftalign.setup.similarity import DEFAULT_ENCODER
from shiftalign.text.words import Pair
from shiftalign.training import link_head, shipped
from shiftalign.training.spoiling import reordered, spoiled


def test_spoiled_examples_link_only_words_that_still_correspond():
    rng, real = random.Random(0), []
    for _ in range(60):
        nouns = [f"{k:03}" for k in rng.sample(range(900), 4)]
        source = (*(word for noun in nouns for word in ("the", noun)), ".")
        cells = frozenset((k, k) for k in range(len(source)))
        real.append((Pair(source, source), Gold(cells, cells)))
    made = spoiled(real, 60, rng)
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


def test_the_recipe_learns_from_a_folder_of_gold(write, tmp_path):
    labelled = texts.labelled(60)
    write("en-fr.txt", texts.bitext(labelled))
    write("en-fr.gold", "".join(pharaoh(links) + "\n" for *_, links in labelled))
    engine = Engine(threads=2)
    ((real, *made),) = shipped.encode_sets(
        tmp_path, "fast", Backbone.load(DEFAULT_ENCODER, engine)
    ).values()
    weights = shipped.train({"en-fr": shipped.GoldSet(real[:50], *made)}, link_head.Design(), 10)
    assert link_head.error_rate(link_head.predict(weights, real[50:], engine), real[50:]) < 2
