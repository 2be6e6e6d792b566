"""Naive-Att (Garg et al. 2019): read a piece's attention at the step that predicts it.

    S[i, j] = W[i, j]

W is as in shift_att.py, and of the penultimate layer.
"""

from shiftalign.backbones.directed import DirectedModel
from shiftalign.methods.attention import Extraction
from shiftalign.methods.attention_method import AttentionMethod, Sources
from shiftalign.methods.heads import Layers
from shiftalign.runtime.ops import Array


def unshifted_rows(attention: Array) -> Array:
    """The last step predicts the end of the sentence, and so belongs to no piece."""
    return attention[..., :-1, :]


UNSHIFTED = Extraction(unshifted_rows)


class NaiveAtt(AttentionMethod):
    """Reads the penultimate layer, unless the settings name another."""

    extraction = UNSHIFTED
    needs_next_step = False

    def default_sources(self) -> Sources:
        return {model: self.usual_layer(model) for model in self.directions.models}

    def usual_layer(self, model: DirectedModel) -> Layers:
        return Layers.penultimate(model.decoder)
