"""The compiled parts of the counts method, against slow and obvious computations."""

import itertools
from collections import Counter

import invented
import numba
import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st

from shiftalign.methods.counts import hmm, table
from shiftalign.methods.counts.agreement import posteriors
from shiftalign.methods.counts.candidates import FusedLinks
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.head import CountsHead, head_links
from shiftalign.methods.counts.learning import learn
from shiftalign.runtime.engine import Engine
from shiftalign.text.words import Pair, split
from shiftalign.training.counts.examples import batch_inputs, make_examples
from shiftalign.training.counts.network import candidate_logits, initial_weights
from shiftalign.training.counts.task import with_word_vectors

pytestmark = pytest.mark.slow

PAIRS = [Pair(split(source), split(target)) for source, target, _ in invented.labelled(300)]


@numba.njit
def forward_backward(emissions, unlinked, n_states, jumps, result, jump_counts, scratch):
    hmm.forward_backward(emissions, unlinked, n_states, jumps, result, jump_counts, scratch)


@pytest.mark.parametrize(("n_steps", "n_states"), [(1, 1), (4, 3), (3, 8), (3, 19)])
def test_posteriors_and_jumps_equal_a_sum_over_all_paths(n_steps, n_states):
    rng, width = np.random.default_rng(0), -(-n_states // 8) * 8
    emissions = np.zeros((n_steps, width), np.float32)
    emissions[:, :n_states] = rng.random((n_steps, n_states))
    unlinked, jumps = rng.random(n_steps, np.float32), 1 + rng.random(hmm.N_JUMPS, np.float32)
    result, found_jumps = np.empty_like(emissions), np.zeros(hmm.N_JUMPS)
    scratch = np.empty(hmm.scratch_size(8 * width, max(width, 8)), np.float32)
    arrays = emissions.ravel(), unlinked, n_states, jumps, result.ravel(), found_jumps, scratch
    forward_backward(*arrays)

    def kind(jump):
        return jump + hmm.MAX_NEAR_JUMP if abs(jump) <= hmm.MAX_NEAR_JUMP else -1

    weights = np.append(
        jumps[:-1], jumps[-1] / max(n_states - hmm.MAX_NEAR_JUMP, hmm.MAX_NEAR_JUMP)
    )
    wanted, wanted_jumps, total = np.zeros(result.shape), np.zeros(hmm.N_JUMPS), 0
    for path in itertools.product([None, *range(n_states)], repeat=n_steps):
        weight, place, taken = 1.0, -1, []
        for step, state in enumerate(path):
            if state is None:
                weight *= unlinked[step]
                continue
            choices = [weights[kind(to - place)] for to in range(n_states)]
            weight *= choices[state] / sum(choices) * emissions[step, state]
            taken.append((step, state, kind(state - place)))
            place = state
        weight *= weights[kind(n_states - place) if place >= 0 else -1]
        total += weight
        for step, state, jump in taken:
            wanted[step, state] += weight
            wanted_jumps[jump] += weight
    np.testing.assert_allclose(result, wanted / total, atol=1e-5)
    np.testing.assert_allclose(found_jumps, wanted_jumps / total, atol=1e-5)


@settings(max_examples=30)
@given(st.integers(1, 5), st.integers(1, 3000), st.integers(0, 5000), st.integers(0, 99))
def test_the_table_holds_what_a_dictionary_holds(n_sources, n_targets, n_entries, seed):
    rng = np.random.default_rng(seed)
    keys = rng.integers(1, [n_sources + 1, n_targets + 1], (n_entries, 2), np.int32)
    counts = rng.integers(-2, 4, n_entries).astype(np.float32)
    wanted = Counter()
    for key, count in zip(map(tuple, keys.tolist()), counts, strict=True):
        wanted[key] = max(wanted[key] + count, 0)
    found_keys, stored = table.entries(
        table.add_counts(table.empty_table(n_sources + 1), keys, counts)
    )
    assert sorted(zip(map(tuple, found_keys.tolist()), stored, strict=True)) == sorted(
        (+wanted).items()
    )


def test_words_that_are_seen_once_do_not_vouch_for_themselves():
    """Left out of the counts, their pair looks as one of words that were never seen."""
    once, never = Pair(("qqq", "www"), ("xxx", "yyy")), Pair(("ccc", "fff"), ("hhh", "jjj"))
    model = learn(NumberedCorpus.of([*PAIRS, once]), Engine())
    seen, unseen = (posteriors(model.counts, model.block([pair])) for pair in (once, never))
    np.testing.assert_allclose(seen, unseen, atol=1e-4)


def test_the_compiled_head_is_the_one_that_is_trained():
    model, rng = learn(NumberedCorpus.of(PAIRS), Engine()), np.random.default_rng(0)
    weights = with_word_vectors(initial_weights(2, 1), model)
    weights["vectors"] = rng.standard_normal(weights["vectors"].shape, np.float32)
    head, pairs = CountsHead.of(weights, model.n_keys), PAIRS[:9]
    links, _ = head_links(head, model.counts, model.block(pairs), FusedLinks.none(9), -1)
    inputs = batch_inputs(make_examples(model, pairs, [{}] * 9), head.vector_rows)
    weights, inputs = (
        {name: torch.tensor(x) for name, x in arrays.items()} for arrays in (weights, inputs)
    )
    assert links.probabilities.std() > 0.02
    np.testing.assert_allclose(
        links.probabilities, candidate_logits(weights, inputs).sigmoid(), atol=2e-3
    )
