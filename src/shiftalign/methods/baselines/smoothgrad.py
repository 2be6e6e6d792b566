"""SmoothGrad: the saliency of Li et al. (2016), averaged over noisy copies of the source.

    S[i, j] = mean over copies and dimensions of |∂ p(y[i]) / ∂ e[j]|

e[j] is the embedding of source piece j. This needs a backward pass for each target piece and copy.
"""

import zlib
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from shiftalign.backbones.directed import DirectedModel, IdBatch
from shiftalign.backbones.torch_model import TorchModel
from shiftalign.errors import logger_for
from shiftalign.methods.base import MethodRequest
from shiftalign.methods.baselines.importance import Explainer, ImportanceMethod
from shiftalign.runtime.ops import Array
from shiftalign.runtime.torch_engine import one_thread

log = logger_for(__name__)

NOISE = 1.0
"""The noise's standard deviation, as a share of that of the sentence's embeddings. Ding et al. take
a share of their range, which T5's few huge values would make far too wide."""
_STEPS_AT_ONCE = 8
_MAX_NUMBERS = 600_000  # Of one layer's states, in a backward pass on a CPU.


Saliency = Callable[[Tensor, Tensor, Tensor], Tensor]
"""Gives [step, sample, piece], from the log probabilities' gradients [step, sample, piece, width],
the probabilities [step, sample] and the clean embeddings [piece, width]."""


def gradient_magnitude(gradients: Tensor, probabilities: Tensor, clean: Tensor) -> Tensor:
    return gradients.abs().mean(3) * probabilities[:, :, None]


class SmoothGrad(ImportanceMethod):
    """Works on any translation model, with --samples noisy copies."""

    power = 4

    def __init__(self, request: MethodRequest) -> None:
        self.n_samples = request.settings.samples or request.method.default_samples or 1
        if request.settings.samples is None:
            log.info(
                "%s takes %d backward passes for each piece, which is slow on a CPU. "
                "A lower --samples is quicker.",
                request.method.name,
                self.n_samples,
            )
        super().__init__(request)

    def explainer(self, model: DirectedModel) -> Explainer:
        return NoisyGradients(model, self.n_samples, gradient_magnitude)


class NoisyGradients:
    """The mean of a saliency over noisy copies of the source. A single copy has no noise."""

    def __init__(self, directed: DirectedModel, n_samples: int, saliency: Saliency) -> None:
        self._model, self._n_samples, self._saliency = TorchModel(directed), n_samples, saliency
        self._budget = _MAX_NUMBERS * (1 if directed.backbone.engine.on_cpu else 32)

    def __call__(self, read: IdBatch, written: IdBatch) -> list[Array]:
        with one_thread(), torch.enable_grad():
            return [self._explain(list(a), list(b)) for a, b in zip(read, written, strict=True)]

    def _explain(self, read: list[int], written: list[int]) -> Array:
        clean = self._model.word_vectors("encoder", [read])
        noise = self.noise(read, clean)
        found = clean.new_zeros(len(written), len(read))
        size = max(
            1, self._budget // (_STEPS_AT_ONCE * max(len(read), len(written)) * clean.shape[1])
        )
        first = len(self._model.directed.special_tokens.decoder_start) - 1
        for start in range(first, len(written) - 1, _STEPS_AT_ONCE):
            # Later steps cannot matter to these, so they are not run.
            stop = min(start + _STEPS_AT_ONCE, len(written) - 1)
            for part in noise.split(size):
                gradients, probabilities = self._gradients(read, written[: stop + 1], start, part)
                found[start:stop] += self._saliency(gradients, probabilities, clean).sum(1)
        return (found / len(noise)).cpu().numpy()

    def noise(self, read: list[int], clean: Tensor) -> Tensor:
        """[sample, piece, width]. It follows from the sentence, so neighbours never matter."""
        if self._n_samples == 1:
            return torch.zeros_like(clean)[None]
        rng = np.random.default_rng(zlib.crc32(np.array(read, "<i8").tobytes()))
        drawn = self._model.tensor(rng.standard_normal((self._n_samples, *clean.shape), np.float32))
        return drawn * (NOISE * clean.std())

    def _gradients(
        self, read: list[int], written: list[int], start: int, noise: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Of the log probabilities from step `start`: [step, sample, piece, width], and those
        probabilities."""
        model, n_samples = self._model, len(noise)
        inputs = model.inputs([read] * n_samples, [written[:-1]] * n_samples)
        noisy = inputs["encoder.embedded"] = inputs["encoder.embedded"] + noise.flatten(0, 1)
        noisy.requires_grad_()
        top = model.decode(inputs, model.encode(inputs))[-1]
        states = top.unflatten(0, (n_samples, -1))[:, start:]  # [sample, step, width]
        # The output layer is the largest, and one backward pass through it serves every step.
        loose = states.detach().requires_grad_()
        following = model.tensor(written[start + 1 :]).expand(n_samples, -1)
        chosen = model.logits(loose).log_softmax(2).gather(2, following[:, :, None])[:, :, 0]
        (pull,) = torch.autograd.grad(chosen.sum(), loose)
        each_step = torch.eye(states.shape[1], device=pull.device)[:, None, :, None] * pull
        (gradients,) = torch.autograd.grad(states, noisy, each_step, is_grads_batched=True)
        return gradients.unflatten(1, (n_samples, -1)), chosen.detach().exp().T
