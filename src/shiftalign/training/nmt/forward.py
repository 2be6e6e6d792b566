"""Run a Marian model forward for training, with fewer and larger steps than transformers takes.

States are [sentences * length, width]. A batch holds sentences of nearly one length, so little of
that is padding.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.runtime.ops import Array
from shiftalign.training.nmt import fused_attention
from shiftalign.training.nmt.linear import Linear

_Attend = Callable[[Tensor, Tensor], Tensor]
"""A function from queries, and keys with values, to the heads' outputs."""


class Decoded(NamedTuple):
    """The decoder's last states, and each layer's cross-attention queries and keys.

    Each tensor is [sentences, length, width].
    """

    states: Tensor
    queries: list[Tensor]
    keys: list[Tensor]


class MarianForward:
    """The teacher-forced forward pass of a Marian model, which reads the model's own weights.

    Args:
        model: A model from `marian.build`. Dropout applies while it is in training mode.
        linear: The function that applies its linear layers.
        fuses_attention: Whether attention runs in `fused_attention`, and not in torch.
    """

    def __init__(self, model: Any, linear: Linear, *, fuses_attention: bool) -> None:
        self._model, self._linear, self._fuses_attention = model, linear, fuses_attention

    def __call__(self, read: Array, written: Array) -> Decoded:
        """Run the model on [sentences, length] subword ids, in which -1 is padding."""
        encoder, decoder = self._model.get_encoder(), self._model.get_decoder()
        (n_sentences, n_steps), is_read = written.shape, read[:, None] >= 0
        attend = self._attention(is_read.repeat(read.shape[1], 1))
        memory = self._embed(encoder, read)
        for layer in encoder.layers:
            memory = self._feed_forward(layer, self._self_attention(layer, memory, attend))
        is_earlier = np.broadcast_to(np.tri(n_steps, dtype=bool), (n_sentences, n_steps, n_steps))
        attend, attend_to_memory = map(self._attention, (is_earlier, is_read.repeat(n_steps, 1)))
        states, all_queries, all_keys = self._embed(decoder, written), [], []
        for layer in decoder.layers:
            states, cross = self._self_attention(layer, states, attend), layer.encoder_attn
            queries = self._project(states, cross.q_proj)
            keys_values = self._project(memory, cross.k_proj, cross.v_proj)
            output = self._project(attend_to_memory(queries, keys_values), cross.out_proj)
            states = layer.encoder_attn_layer_norm(states + self._dropout(output))
            states = self._feed_forward(layer, states)
            all_queries.append(queries.unflatten(0, written.shape))
            all_keys.append(keys_values.unflatten(0, read.shape).chunk(2, -1)[0])
        return Decoded(states.unflatten(0, written.shape), all_queries, all_keys)

    def embeddings(self, ids: Array) -> Tensor:
        """Return the embeddings of these subwords. On a CPU, their gradient is sparse."""
        table, pad = self._model.get_input_embeddings().weight, self._model.config.pad_token_id
        indices = torch.as_tensor(np.where(ids < 0, pad, ids), device=table.device)
        return functional.embedding(indices, table, pad, sparse=table.is_cpu)

    def _embed(self, stack: Any, ids: Array) -> Tensor:
        """Return the input of the encoder's or the decoder's first layer."""
        positions = stack.embed_positions.weight[: ids.shape[1]].detach()
        states = positions.add(self.embeddings(ids), alpha=self._model.config.d_model**0.5)
        return self._dropout(states.flatten(0, 1))

    def _self_attention(self, layer: Any, states: Tensor, attend: _Attend) -> Tensor:
        """Return the states after a layer's self-attention."""
        block = layer.self_attn
        projected = self._project(states, block.q_proj, block.k_proj, block.v_proj)
        output = self._project(attend(projected, projected), block.out_proj)
        return layer.self_attn_layer_norm(states + self._dropout(output))

    def _feed_forward(self, layer: Any, states: Tensor) -> Tensor:
        """Return the states after a layer's feed-forward sublayer."""
        output = self._project(self._project(states, layer.fc1).relu_(), layer.fc2)
        return layer.final_layer_norm(states + self._dropout(output))

    def _project(self, states: Tensor, *layers: Any) -> Tensor:
        """Apply several linear layers in one product, and return their outputs side by side."""
        if len(layers) == 1:
            return self._linear(states, layers[0].weight, layers[0].bias)
        weight = torch.cat([layer.weight for layer in layers])
        return self._linear(states, weight, torch.cat([layer.bias for layer in layers]))

    def _dropout(self, states: Tensor) -> Tensor:
        """Apply the model's dropout, if it is in training mode."""
        return functional.dropout(states, self._model.config.dropout, self._model.training)

    def _attention(self, is_visible: Array) -> _Attend:
        """Return the attention function for a [sentences, queries, keys] mask of what is seen."""
        n_heads, width = self._model.config.decoder_attention_heads, self._model.config.d_model
        if self._fuses_attention:
            bias = fused_attention.score_bias(is_visible)
            return lambda *inputs: fused_attention.attend(*inputs, bias, n_heads, width)
        mask = torch.tensor(is_visible, device=self._model.device)[:, None]

        def attend(queries: Tensor, keys_values: Tensor) -> Tensor:
            """Attend with torch's own kernels."""
            columns = keys_values.split(width, 1)
            inputs = columns if queries is keys_values else (queries, *columns)
            heads = [
                x.view(len(mask), -1, n_heads, width // n_heads).transpose(1, 2) for x in inputs
            ]
            outputs = functional.scaled_dot_product_attention(heads[0], heads[1], heads[2], mask)
            return outputs.transpose(1, 2).reshape(-1, width)

        return attend
