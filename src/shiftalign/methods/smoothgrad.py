"""SmoothGrad and SD-SmoothGrad: gradients by the source's embeddings, averaged over noisy copies.

SmoothGrad is the saliency of Li et al. (2016): the mean magnitude of a probability's gradient.
SD-SmoothGrad (Ding et al. 2019) takes the log probability's gradient along the clean embedding, and
keeps what is positive. Either needs a backward pass for each target piece and copy.
"""

import zlib

import numpy as np
import torch
from torch import Tensor

from shiftalign.engines.ops import Array
from shiftalign.engines.torch_engine import one_thread
from shiftalign.methods.piecewise import Sentences
from shiftalign.models.directed import DirectedModel
from shiftalign.models.torch_model import TorchModel

NOISE = 1.0
"""The noise's standard deviation, as a share of that of the sentence's embeddings. Ding et al. take
a share of their range, which T5's few huge values would make far too wide."""
_STEPS_AT_ONCE = 8
_MAX_NUMBERS = 600_000  # Of one layer's states, in a backward pass on a CPU.


class SmoothGrad:
    def __init__(self, translator: DirectedModel, n_samples: int, *, directed: bool) -> None:
        """`directed` is SD-SmoothGrad. A single sample has no noise."""
        self._model, self._n_samples, self._directed = TorchModel(translator), n_samples, directed
        self._budget = _MAX_NUMBERS * (1 if translator.backbone.engine.on_cpu else 32)

    def __call__(self, read: Sentences, written: Sentences) -> list[Array]:
        with one_thread(), torch.enable_grad():
            return [self._explain(list(a), list(b)) for a, b in zip(read, written, strict=True)]

    def _explain(self, read: list[int], written: list[int]) -> Array:
        clean = self._model.word_vectors("encoder", [read])
        noise = self.noise(read, clean)
        found = clean.new_zeros(len(written), len(read))
        size = max(
            1, self._budget // (_STEPS_AT_ONCE * max(len(read), len(written)) * clean.shape[1])
        )
        first = len(self._model.translator.frame.decoder_start) - 1
        for start in range(first, len(written) - 1, _STEPS_AT_ONCE):
            # Later steps cannot matter to these, so they are not run.
            stop = min(start + _STEPS_AT_ONCE, len(written) - 1)
            for part in noise.split(size):
                gradients, probabilities = self._gradients(read, written[: stop + 1], start, part)
                if self._directed:
                    saliency = (gradients * clean).sum(3).clamp(min=0)
                    saliency /= saliency.sum(2, keepdim=True) + 1e-30
                else:
                    saliency = gradients.abs().mean(3) * probabilities[:, :, None]
                found[start:stop] += saliency.sum(1)
        return (found / len(noise)).cpu().numpy()

    def noise(self, read: list[int], clean: Tensor) -> Tensor:
        """[sample, piece, width]. It follows from the sentence, so neighbours never matter."""
        rng = np.random.default_rng(zlib.crc32(np.array(read, "<i8").tobytes()))
        drawn = self._model.tensor(rng.standard_normal((self._n_samples, *clean.shape), np.float32))
        return drawn * (NOISE * clean.std() * (self._n_samples > 1))

    def _gradients(
        self, read: list[int], written: list[int], start: int, noise: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Of the log probabilities from step `start`: [step, sample, piece, width], and those
        probabilities."""
        model, n_samples = self._model, len(noise)
        inputs = model.inputs([read] * n_samples, [written[:-1]] * n_samples)
        noisy = inputs["encoder.embedded"] = inputs["encoder.embedded"] + noise.flatten(0, 1)
        noisy.requires_grad_()
        states = model.decode(inputs, model.encode(inputs))[-1].unflatten(0, (n_samples, -1))[
            :, start:
        ]
        # The output layer is the largest, and one backward pass through it serves every step.
        loose = states.detach().requires_grad_()
        following = model.tensor(written[start + 1 :]).expand(n_samples, -1)
        chosen = model.logits(loose).log_softmax(2).gather(2, following[:, :, None])[:, :, 0]
        (pull,) = torch.autograd.grad(chosen.sum(), loose)
        each_step = torch.eye(states.shape[1], device=pull.device)[:, None, :, None] * pull
        (gradients,) = torch.autograd.grad(states, noisy, each_step, is_grads_batched=True)
        return gradients.unflatten(1, (n_samples, -1)), chosen.detach().exp().T
