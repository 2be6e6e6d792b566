"""Train a Transformer for each direction, or one for both, to translate."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from shiftalign.decoding.scores import Direction
from shiftalign.links.aer import agreement
from shiftalign.links.alignment import Cell
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array
from shiftalign.training.config import TrainConfig
from shiftalign.training.data.batches import DirectedPairs, batch_by_length
from shiftalign.training.data.tokenised import Batch, TokenisedCorpus, link_loss
from shiftalign.training.loop.task import Task, Validation
from shiftalign.training.nmt import fused_attention, int16, marian
from shiftalign.training.nmt.forward import Decoded, MarianForward
from shiftalign.training.nmt.guide import Guide
from shiftalign.training.nmt.linear import fastest_linear

_MIN_KERNEL_WIDTH = 64  # A judgement: a narrower model would not repay compiling the kernels.


class TranslationTask(Task[DirectedPairs]):
    """The task of predicting each next subword and, with a guide, of attending to its links."""

    name = settings_table = "translation"
    title = "Learning to translate"

    def __init__(
        self,
        models: Mapping[str, Any],
        tokenised: TokenisedCorpus,
        held_out: Array,
        guide: Guide | None,
        config: TrainConfig,
        engine: Engine,
    ) -> None:
        """Prepare to train `models`, whose keys are "forward" and "reverse", or else "both"."""
        self._models, self._tokenised = models, tokenised
        self._guide, self._config = guide, config
        self._held_out = batch_by_length(
            held_out, tokenised.lengths, config.translation.batch_tokens
        )
        self.directions = list(tokenised.models)
        # Most CPUs, and older GPUs, are far slower in bfloat16 than in float32.
        cuda = engine.device.startswith("cuda") and not engine.exact
        self._uses_bfloat16 = cuda and torch.cuda.is_bf16_supported(including_emulation=False)
        self.parameters = {
            f"{network}.{name}": x
            for network, model in models.items()
            for name, x in marian.trainable(model).items()
        }
        self.hidden = [
            name
            for name, weight in self.parameters.items()
            if weight.ndim == 2 and ".layers." in name
        ]
        shape = config.model
        uses_kernels = engine.on_cpu and not engine.exact and shape.width >= _MIN_KERNEL_WIDTH
        self._linear = fastest_linear() if uses_kernels else functional.linear
        # int16's kernels take a sampled softmax only if its size is a multiple of this.
        self._sample_step = int16.SIZE_STEP if uses_kernels else 1
        if self._linear is not functional.linear and int16.IS_FAST:
            self.orthogonalise = int16.orthogonalise
        fuses = uses_kernels and shape.width // shape.heads % fused_attention.SIZE_STEP == 0
        self._forward = {
            network: MarianForward(model, self._linear, fuses_attention=fuses)
            for network, model in models.items()
        }

    def loss(self, part: DirectedPairs, rng: np.random.Generator) -> tuple[Tensor, int]:
        """Return the summed translation loss, with any guide's loss, and the number of tokens."""
        direction, pairs = part
        batch, settings = self._tokenised.batch(direction, pairs), self._config.translation
        sampler = rng if settings.sampled_pieces else None
        loss, n_tokens, decoded = self._translation_loss(batch, sampler)
        if self._guide:
            labels = batch.with_unlinked(batch.spread(self._guide.probabilities(pairs)))
            attention = self._log_attention(
                batch, decoded, self._config.guided_layer - 1, self._config.guide.heads
            )
            loss = loss + self._config.guide.weight * link_loss(attention, labels)
        return loss, n_tokens

    def validate(self) -> Validation:
        """Measure each model's held-out loss, and the directions' agreement in their best layer."""
        totals = {network: np.zeros(2) for network in self._models}
        layers = range(self._config.model.decoder_layers)
        links: dict[tuple[Direction, int], list[set[Cell]]] = {}
        for direction in self.directions:
            network = self._network(direction)
            self._models[network].eval()
            for pairs in self._held_out:
                batch = self._tokenised.batch(direction, pairs)
                loss, n_tokens, decoded = self._translation_loss(batch, None)
                totals[network] += loss.item(), n_tokens
                for layer in layers:
                    batch_links = batch.word_links(
                        self._log_attention(batch, decoded, layer, self._config.model.heads)
                    )
                    links.setdefault((direction, layer), []).extend(batch_links)
            self._models[network].train()
        best = max(agreement(links["forward", layer], links["reverse", layer]) for layer in layers)
        return Validation(
            {network: loss / n_tokens for network, (loss, n_tokens) in totals.items()}, best
        )

    def _network(self, direction: Direction) -> str:
        """Return the key of the model that translates in this direction."""
        return direction if direction in self._models else "both"

    def _log_attention(self, batch: Batch, decoded: Decoded, layer: int, n_heads: int) -> Tensor:
        """Return the log mean cross-attention of a layer's first heads.

        The layer counts from 0, and the result is [pair, step, read position].
        """
        width = n_heads * self._config.model.width // self._config.model.heads
        return batch.log_attention(
            decoded.written.pad(decoded.queries[layer][:, :width]),
            decoded.read.pad(decoded.keys[layer][:, :width]),
            n_heads,
        )

    def _translation_loss(
        self, batch: Batch, sampler: np.random.Generator | None
    ) -> tuple[Tensor, int, Decoded]:
        """Run a batch forward, and return its summed cross-entropy, its tokens and its states.

        With a `sampler`, the softmax is over a sample of the vocabulary.
        """
        network, settings = self._network(batch.direction), self._config.translation
        model, forward = self._models[network], self._forward[network]
        tensor = partial(torch.as_tensor, device=model.device)
        pad, end = model.config.pad_token_id, model.config.eos_token_id
        written = batch.written.ids
        following = np.pad(written[:, 1:], ((0, 0), (0, 1)), constant_values=-1)
        targets = np.where(following < 0, end, following)[written >= 0]
        with _gpu_bfloat16() if self._uses_bfloat16 else nullcontext():
            decoded = forward(batch.read.ids, written)
            states = decoded.states
            if sampler is None:
                logits = functional.linear(states, model.get_input_embeddings().weight[:pad])
            else:
                subwords, bias, targets = sample_subwords(
                    targets, pad, settings.sampled_pieces, sampler, self._sample_step
                )
                logits = self._linear(states, forward.embeddings(subwords), tensor(bias))
        if logits.is_cpu and not settings.label_smoothing:
            return _CrossEntropy.apply(logits, tensor(targets)), len(targets), decoded
        loss = functional.cross_entropy(
            logits.float(),
            tensor(targets),
            reduction="sum",
            label_smoothing=settings.label_smoothing,
        )
        return loss, len(targets), decoded


class _CrossEntropy(torch.autograd.Function):
    """The summed cross-entropy, computed in the logits' own memory, which it overwrites."""

    @staticmethod
    def forward(context: Any, logits: Tensor, targets: Tensor) -> Tensor:
        """Return the loss of [tokens, subwords] logits, and keep their exponentials."""
        logits, targets = logits.detach(), targets[:, None]
        target_logits = logits.sub_(logits.amax(1, keepdim=True)).gather(1, targets)
        sums = logits.exp_().sum(1, keepdim=True)
        context.save_for_backward(logits, sums, targets)
        return (sums.log() - target_logits).sum()

    @staticmethod
    def backward(context: Any, *loss_gradients: Tensor) -> tuple[Tensor, None]:
        """Return the logits' gradient, which is the probabilities less 1 for each target."""
        powers, sums, targets = context.saved_tensors
        return powers.scatter_add_(1, targets, -sums).mul_(loss_gradients[0] / sums), None


@contextmanager
def _gpu_bfloat16() -> Iterator[None]:
    """Compute in bfloat16 on a CUDA GPU inside the block, with any attention kernel but cuDNN's.

    cuDNN builds a plan for each new shape, and nearly every batch has a shape of its own.
    """
    kernels = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    with torch.autocast("cuda", torch.bfloat16), sdpa_kernel(kernels):
        yield


def sample_subwords(
    targets: Array, n_subwords: int, n_drawn: int, rng: np.random.Generator, size_step: int = 1
) -> tuple[Array, Array, Array]:
    """Choose the subwords of a sampled softmax: the batch's own, and a draw from the rest.

    A few more than `n_drawn` are drawn, if that makes the total a multiple of `size_step`.

    Returns:
        The subwords' ids, a bias for their logits that lets the draw stand for all the rest, and
        the index of each target among them.
    """
    batch_subwords, target_indices = np.unique(targets, return_inverse=True)
    rest = np.delete(np.arange(n_subwords), batch_subwords)
    n_drawn += -(len(batch_subwords) + n_drawn) % size_step
    drawn = rng.choice(rest, min(n_drawn, len(rest)), replace=False)
    bias = np.repeat([0, np.log(len(rest) / len(drawn))], [len(batch_subwords), len(drawn)])
    return np.concatenate([batch_subwords, drawn]), bias.astype(np.float32), target_indices
