"""The parts that rebuild the heads of the counts method."""

import random

import invented
import numpy as np
import pytest
import texts

from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.learning import learn
from shiftalign.methods.counts.linker import CountsLinker
from shiftalign.runtime.engine import Engine
from shiftalign.text.words import Pair, split
from shiftalign.training.counts import shipped
from shiftalign.training.counts.cipher import ciphered
from shiftalign.training.counts.network import initial_weights


def pairs_of(labelled):
    return [Pair(split(source), split(target)) for source, target, _ in labelled]


@pytest.mark.parametrize(("share", "fewest", "most"), [(0, 0, 0), (0.5, 0.2, 0.7), (1, 0.7, 1)])
def test_a_cipher_changes_its_share_of_words_each_in_one_way(share, fewest, most):
    pairs = pairs_of(invented.labelled(200))
    changed = ciphered(pairs, share, random.Random(0))
    assert [pair.source for pair in changed] == [pair.source for pair in pairs]
    before, after = ([word for pair in k for word in pair.target] for k in (pairs, changed))
    key = set(zip(before, after, strict=True))
    assert len(key) == len(set(before)) and (".", ".") in key
    assert fewest <= np.mean([old != new for old, new in key]) <= most


@pytest.mark.slow
def test_the_recipe_learns_what_its_gold_says_and_not_what_the_hmms_do():
    """The gold leaves closing marks unlinked."""
    engine, gold = Engine(), [(a, b, k - {max(k)}) for a, b, k in invented.labelled(700)]
    corpus = shipped.Corpus(pairs_of(gold[:600]), [dict.fromkeys(k, 1.0) for *_, k in gold[:600]])
    passes = shipped.passes_alone([corpus], [], engine, random.Random(0))
    weights = shipped.fitted("alone", initial_weights(1, 0), passes)
    model, rates = learn(NumberedCorpus.of(pairs_of(gold)), engine), []
    for head in weights, None:
        linker = CountsLinker(model, head, engine, is_swapped=False)
        rates.append(texts.error_rate(linker.link(pairs_of(gold[600:]), 0.5, None), gold[600:]))
    assert rates[0] < 2 < 6 < rates[1]
