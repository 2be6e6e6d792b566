"""The presets' numbers, and the trainer's parts against slow and obvious computations."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings, strategies as st

from shiftalign.methods.table import METHODS
from shiftalign.training.config import TrainConfig, load
from shiftalign.training.data.batches import PairBatches
from shiftalign.training.data.tokenised import Batch, Side, link_loss
from shiftalign.training.loop.fit import n_validations_by
from shiftalign.training.loop.muon import Muon
from shiftalign.training.loop.optimizer import Optimizer, learning_rate
from shiftalign.training.nmt import marian
from shiftalign.training.nmt.task import sample_subwords

PAPER = load(TrainConfig, "paper", None)


def test_the_paper_preset_has_the_papers_sizes():
    with torch.device("meta"):
        model = marian.build(PAPER.model, 10_270, 0.3)
    n_weights = sum(x.numel() for x in marian.trainable(model).values())
    assert n_weights == 31_543_296 + 512 * 10_270
    assert round(n_weights / 1e6, 1) == 36.8
    assert round((n_weights + 2 * (512 + 1) * PAPER.model.width) / 1e6, 1) == 37.3
    assert (PAPER.subwords.merges, PAPER.minutes, PAPER.guide.weight) == (10_000, 0, 0)
    for stage, n_updates in (PAPER.translation, 50_000), (PAPER.module, 10_000):
        assert (stage.updates, stage.batch_tokens * stage.accumulate) == (n_updates, 36_000)


def test_mtl_fullc_has_the_papers_weight_only_in_the_paper_preset(write):
    training = METHODS["mtl-fullc"].training
    own = write("settings.toml", "[module]\nalignment_weight = 0.5\n")
    choices = ("paper", None), ("cpu", None), ("paper", own)
    weights = [load(TrainConfig, *k, training).module.alignment_weight for k in choices]
    assert weights == [0.05, 2, 0.5]


@pytest.mark.parametrize("stage", [PAPER.translation, PAPER.module])
def test_the_papers_learning_rate(stage):
    for update, wanted in (2000, 2.5005e-4), (4000, 5e-4), (9000, 5e-4 * 2 / 3):
        shares = (update - 1) / stage.updates, update / stage.updates
        assert learning_rate(stage, *shares) == pytest.approx(wanted)


def test_the_paper_cpu_preset_learns_from_nothing_but_its_own_attention():
    config = load(TrainConfig, "paper-cpu", None)
    assert (config.guide.weight, config.module.layer, config.minutes) == (0, 0, 0)
    assert config.labels == PAPER.labels and config.model.decoder_layers >= 4


def test_the_rate_stays_at_its_peak_until_the_decay():
    stage = load(TrainConfig, "cpu", None).translation.model_copy(update={"decay": 0.2})
    rates = [learning_rate(stage, share, share) / stage.learning_rate for share in (0.1, 0.8, 0.9)]
    assert rates == pytest.approx([1, 1, 0.5])


def test_early_validations_halve_the_first_interval():
    stage = PAPER.translation.model_copy(update={"validations": 4, "early_validations": 2})
    counts = [n_validations_by(stage, update / 64) for update in range(65)]
    assert (np.flatnonzero(np.diff(counts)) + 1).tolist() == [4, 8, 16, 32, 48, 64]


def test_a_run_without_a_count_of_updates_gets_an_hour(write):
    assert load(TrainConfig, "cpu", None).minutes == 60
    path = write("settings.toml", "\ufeff[translation]\r\nupdates = 5\r\n")
    assert load(TrainConfig, "cpu", path).minutes == 0
    assert load(TrainConfig, "cpu", path, minutes=2.0).minutes == 2


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.integers(1, 30)] * 2), min_size=1, max_size=60), st.integers(1, 99))
def test_an_epoch_has_every_pair_once_within_the_token_limit(lengths, tokens):
    lengths, pairs = np.array(lengths), np.arange(len(lengths))
    batches = PairBatches(pairs, lengths, tokens, seed=0)
    for epoch in (1, 0):
        found = [batches[epoch * batches.per_epoch + k] for k in range(batches.per_epoch)]
        assert sorted(np.concatenate(found)) == pairs.tolist()
        assert all(len(b) == 1 or len(b) * lengths[b].max() <= tokens for b in found)


@pytest.mark.parametrize("direction", ["forward", "reverse"])
def test_the_loss_on_links_is_the_papers(direction):
    # It reads a tag, words of two pieces and one, and EOS. It writes words of one, two and one.
    read = Side(np.array([[9, 5, 6, 7, 0, -1]]), np.array([[-1, 0, 0, 1, -1, -1]]))
    written = Side(np.array([[8, 3, 4, 2, 5]]), np.array([[-1, 0, 1, 1, 2]]))
    batch, links = Batch(direction, read, written), np.array([[[0, 1, 0], [1, 0, 0]]], np.float32)
    labels = batch.spread(links if direction == "forward" else links.transpose(0, 2, 1))
    queries, keys = torch.randn(2, 1, 6, 4, generator=torch.Generator().manual_seed(0))
    loss = link_loss(batch.log_attention(queries[:, :5], keys, 2), labels)
    halves = zip(queries[0].chunk(2, 1), keys[0, :5].chunk(2, 1), strict=True)
    s = (sum((q @ k.T / 2**0.5).softmax(1) for q, k in halves) / 2).log()
    torch.testing.assert_close(loss, -s[1, 3] - s[2:4, 1:3].sum() / 2)


@pytest.mark.parametrize(("size_step", "size"), [(1, 22), (32, 32)])
def test_a_sampled_softmax_has_the_whole_sum_on_average(size_step, size):
    rng = np.random.default_rng(0)
    weights, targets = rng.random(200), np.array([7, 3, 7])
    draws = [sample_subwords(targets, 200, 20, rng, size_step) for _ in range(400)]
    assert {len(pieces) for pieces, _, _ in draws} == {size}
    assert all((pieces[places] == targets).all() for pieces, _, places in draws)
    sums = [(weights[pieces] * np.exp(bias)).sum() for pieces, bias, _ in draws]
    assert np.mean(sums) == pytest.approx(weights.sum(), rel=0.02)


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_steps_as_torchs_own_does(shape):
    generator = torch.Generator().manual_seed(0)
    ours, theirs = (torch.ones(shape, requires_grad=True) for _ in range(2))
    optimizers = [
        Muon([ours], 0.1),
        torch.optim.Muon([theirs], weight_decay=0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        ours.grad = torch.randn(shape, generator=generator)
        theirs.grad = ours.grad.clone()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = 0.1
            optimizer.step()
    assert (ours - 1).abs().max() > 0.05
    torch.testing.assert_close(ours, theirs, atol=5e-3, rtol=0)


def test_each_network_keeps_its_own_best_weights_through_a_checkpoint(tmp_path):
    def optimizer():
        weights = {f"{k}.w": torch.zeros(1, requires_grad=True) for k in ("forward", "reverse")}
        return weights, Optimizer(weights, [], PAPER.translation)

    (weights, first), seen = optimizer(), []
    for losses in (3, 1), (1, 2), (2, 3):
        first.step([torch.ones(1), torch.ones(1)], 0.5)
        seen.append(weights["forward.w"].item())
        first.note_loss("forward", losses[0])
        first.note_loss("reverse", losses[1])
    first.save(tmp_path / "checkpoint")
    weights, second = optimizer()
    second.load(tmp_path / "checkpoint")
    second.take_best()
    assert [x.item() for x in weights.values()] == [seen[1], seen[0]] and len(set(seen)) == 3
