"""SD-SmoothGrad (Ding et al. 2019): as SmoothGrad, with the gradient along the clean embedding.

S[i, j] ∝ mean over copies of max(0, e[j] · ∂ log p(y[i]) / ∂ e[j])
"""

from torch import Tensor

from shiftalign.backbones.directed import DirectedModel
from shiftalign.methods.baselines.importance import Explainer
from shiftalign.methods.baselines.smoothgrad import NoisyGradients, SmoothGrad


def directional_derivative(gradients: Tensor, probabilities: Tensor, clean: Tensor) -> Tensor:
    """A `Saliency` whose rows sum to 1."""
    positive = (gradients * clean).sum(3).clamp(min=0)
    return positive / (positive.sum(2, keepdim=True) + 1e-30)


class SdSmoothGrad(SmoothGrad):
    """Works on any translation model, with --samples noisy copies."""

    power = 1

    def explainer(self, model: DirectedModel) -> Explainer:
        return NoisyGradients(model, self.n_samples, directional_derivative)
