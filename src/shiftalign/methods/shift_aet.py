"""Shift-AET (Chen et al. 2020, section 3.2): an attention module that is trained to align.

The module sits beside one decoder layer's attention over the source, takes the same inputs, and
feeds nothing back. Let u[t] be that layer's query state at step t, and h[j] the top encoder state
of source piece x[j]. With H heads of width d, and the shift of Shift-Att:

    S[i, j] = 1/H · Σ_k softmax_j( (Q_k u[i + 1] + b_k) · (K_k h[j] + c_k) / √d )

It learns from A, the model's own symmetrised Shift-Att links (or, in a guided run, the guide's),
while the model stays frozen. With r[i] links in row i, and rows without any left out:

    loss = − 1/|y| · Σ_i Σ_j  A[i, j] / r[i] · log S[i, j]     in training/shift_aet.py
"""

from collections.abc import Collection, Mapping

from shiftalign.backbones.config import StackConfig
from shiftalign.backbones.directed import AttentionReader, DirectedModel
from shiftalign.backbones.transformer import Block, module_inputs
from shiftalign.errors import ShiftalignError
from shiftalign.methods.attention_method import Sources
from shiftalign.methods.heads import Layers
from shiftalign.methods.shift_att import ShiftAtt
from shiftalign.runtime.ops import Ops, Tensor, Weights

WEIGHTS = ("query.weight", "query.bias", "key.weight", "key.bias")
"""Q, b, K and c, with the heads stacked: [H · d, width] and [H · d]."""


def module_attention(
    ops: Ops,
    inputs: Mapping[str, Tensor],
    encoder: StackConfig,
    decoder: StackConfig,
    wanted: Collection[int],
) -> dict[str, Tensor]:
    """Each head's softmax, for the module beside the one `wanted` layer."""
    (layer,) = wanted
    states = module_inputs(ops, inputs, encoder, decoder, layer)
    u, h = states["query"], states["key"]  # [steps, width] and [read pieces, width]
    block = Block(ops, inputs, "decoder", decoder)
    query = block.heads(u, "module.query", "decoder")  # [sentences, H, steps, d]
    key = block.heads(h, "module.key", "memory")  # [sentences, H, read places, d]
    logits = query @ key.permute(0, 1, 3, 2) + inputs["memory.bias"]  # The bias masks padding.
    return {str(layer): logits.softmax(-1)}


class AlignmentModule(Layers):
    """One direction's module. As with a layer's own attention, its heads are averaged."""

    hmm_floor = 0.1  # A module is sure even of a word that has no partner.

    def __init__(self, layer: int, weights: Weights) -> None:
        super().__init__((layer,))
        self._weights = weights

    def added_weights(self, model: DirectedModel) -> Weights:
        """With 1/√d folded into the query."""
        scale = model.decoder.head_width**-0.5
        return {
            f"module.{name}": x * scale if name.startswith("query") else x
            for name, x in self._weights.items()
        }

    def reader(self, model: DirectedModel) -> AttentionReader:
        return AttentionReader(model, self.layers, module_attention, self.added_weights(model))


class ShiftAet(ShiftAtt):
    """Reads the modules of a folder from `train` or `tune`."""

    def default_sources(self) -> Sources:
        return {model: self._module(model) for model in self.directions.models}

    def _module(self, model: DirectedModel) -> AlignmentModule:
        weights = self.directions.weights(model, WEIGHTS)
        matrix = model.backbone.weights["decoder.1.cross.query.weight"].shape
        for name, x in weights.items():
            if x.shape != (matrix if name.endswith("weight") else matrix[:1]):
                raise ShiftalignError(
                    f"the model folder {self.directions.name} is damaged: its parts do not fit "
                    "together"
                )
        return AlignmentModule(self.directions.trained[model].module_layer, weights)
