"""Run a Marian model forward for training, with fewer and larger steps than transformers takes.

A batch's states are packed: its sentences lie end to end as [subwords, width], with no padding.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.runtime.ops import Array
from shiftalign.training.nmt import fused_attention
from shiftalign.training.nmt.linear import Linear


class PackedSide:
    """One side of a batch without its padding, and the indices that put the padding back."""

    def __init__(self, ids: Array, device: torch.device) -> None:
        """Pack [sentences, length] subword ids, in which -1 is padding."""
        self._is_subword, self._device = ids >= 0, device
        self.ids = ids[self._is_subword]
        self.positions = torch.as_tensor(np.nonzero(self._is_subword)[1], device=device)
        self.starts = np.cumsum([0, *self._is_subword.sum(1)])

    @cached_property
    def mask(self) -> Tensor:
        """Return the [sentences, 1, 1, length] mask that is False for padding."""
        return torch.as_tensor(self._is_subword, device=self._device)[:, None, None]

    @cached_property
    def _packed_rows(self) -> Tensor:
        """Return the packed row of each padded position. Padding repeats the subword before it."""
        return torch.as_tensor(np.cumsum(self._is_subword) - 1, device=self._device)

    @cached_property
    def _padded_rows(self) -> Tensor:
        """Return the padded position of each packed row."""
        return torch.as_tensor(np.flatnonzero(self._is_subword), device=self._device)

    def pad(self, packed: Tensor) -> Tensor:
        """Turn [subwords, width] states into [sentences, length, width]."""
        return packed.index_select(0, self._packed_rows).unflatten(0, self._is_subword.shape)

    def pack(self, padded: Tensor) -> Tensor:
        """Turn [sentences, length, width] states into [subwords, width]."""
        return padded.flatten(0, 1).index_select(0, self._padded_rows)


class Decoded(NamedTuple):
    """The decoder's last states, and each layer's cross-attention queries and keys, all packed."""

    states: Tensor
    queries: list[Tensor]
    keys: list[Tensor]
    read: PackedSide
    written: PackedSide


class MarianForward:
    """The teacher-forced forward pass of a Marian model, which reads the model's own weights.

    Args:
        model: A model from `marian.build`. Dropout applies while it is in training mode.
        linear: The function that applies its linear layers.
        fuses_attention: Whether attention runs in `fused_attention`, and not in torch.
    """

    def __init__(self, model: Any, linear: Linear, *, fuses_attention: bool) -> None:
        self._model, self._linear, self._fuses_attention = model, linear, fuses_attention

    def __call__(self, read_ids: Array, written_ids: Array) -> Decoded:
        """Run the model on [sentences, length] subword ids, in which -1 is padding."""
        encoder, decoder = self._model.get_encoder(), self._model.get_decoder()
        read, written = (PackedSide(ids, self._model.device) for ids in (read_ids, written_ids))
        memory = self._embed(encoder, read)
        for layer in encoder.layers:
            memory = self._self_attention(layer, memory, read, causal=False)
            memory = self._feed_forward(layer, memory)
        states, all_queries, all_keys = self._embed(decoder, written), [], []
        for layer in decoder.layers:
            states = self._self_attention(layer, states, written, causal=True)
            cross = layer.encoder_attn
            queries = self._project(states, cross.q_proj)
            keys_values = self._project(memory, cross.k_proj, cross.v_proj)
            output = self._attend(queries, keys_values, written, read, causal=False)
            output = self._dropout(self._project(output, cross.out_proj))
            states = self._feed_forward(layer, layer.encoder_attn_layer_norm(states + output))
            all_queries.append(queries)
            all_keys.append(keys_values.chunk(2, 1)[0])
        return Decoded(states, all_queries, all_keys, read, written)

    def embeddings(self, ids: Array) -> Tensor:
        """Return the embeddings of these subwords. On a CPU, their gradient is sparse."""
        table, pad = self._model.get_input_embeddings().weight, self._model.config.pad_token_id
        indices = torch.as_tensor(ids, device=table.device)
        return functional.embedding(indices, table, pad, sparse=table.is_cpu)

    def _embed(self, stack: Any, side: PackedSide) -> Tensor:
        """Return the input of the encoder's or the decoder's first layer."""
        positions = stack.embed_positions.weight.detach().index_select(0, side.positions)
        scale = self._model.config.d_model**0.5
        return self._dropout(positions.add(self.embeddings(side.ids), alpha=scale))

    def _self_attention(self, layer: Any, states: Tensor, side: PackedSide, causal: bool) -> Tensor:
        """Return the states after a layer's self-attention."""
        block = layer.self_attn
        projected = self._project(states, block.q_proj, block.k_proj, block.v_proj)
        output = self._attend(projected, projected, side, side, causal)
        output = self._dropout(self._project(output, block.out_proj))
        return layer.self_attn_layer_norm(states + output)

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

    def _attend(
        self,
        queries: Tensor,
        keys_values: Tensor,
        query_side: PackedSide,
        key_side: PackedSide,
        causal: bool,
    ) -> Tensor:
        """Return the heads' outputs. In self-attention, one tensor has queries, keys and values."""
        n_heads, width = self._model.config.decoder_attention_heads, self._model.config.d_model
        shape = n_heads, width // n_heads
        if self._fuses_attention:
            starts = np.stack([query_side.starts, key_side.starts], 1)
            return fused_attention.attend(queries, keys_values, starts, shape, causal=causal)
        padded = key_side.pad(keys_values).split(width, 2)
        inputs = padded if queries is keys_values else (query_side.pad(queries), *padded)
        query, key, value = (x.unflatten(2, shape).transpose(1, 2) for x in inputs)
        outputs = functional.scaled_dot_product_attention(
            query, key, value, None if causal else key_side.mask, is_causal=causal
        )
        return query_side.pack(outputs.transpose(1, 2).flatten(2))
