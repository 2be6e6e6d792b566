"""Each transformers family's layers, under the names that `transformer.py` reads."""

from dataclasses import dataclass, field
from typing import Any

import torch

from shiftalign.engines.ops import ACTIVATIONS, Array
from shiftalign.errors import ShiftalignError
from shiftalign.models.spec import Stack

MAX_PIECES = 512
"""Longer input goes in spans, even where a model has room: few were trained on longer."""


@dataclass
class Parts:
    stacks: dict[str, Stack] = field(default_factory=dict)
    tables: dict[str, torch.Tensor] = field(default_factory=dict)
    linears: dict[str, tuple[torch.nn.Linear, float]] = field(default_factory=dict)
    """Each with a factor to fold into it."""
    arrays: dict[str, Array] = field(default_factory=dict)
    max_pieces: int = MAX_PIECES

    def add_norm(self, name: str, module: Any) -> None:
        for kind, parameter in module.named_parameters():
            self.arrays[f"{name}.{kind}"] = as_array(parameter)

    def add_attention(self, name: str, projections: list[Any], norm: Any, factor: float) -> None:
        for kind, linear in zip(("query", "key", "value", "out"), projections, strict=True):
            self.linears[f"{name}.{kind}"] = linear, factor if kind == "query" else 1.0
        self.add_norm(f"{name}.norm", norm)

    def add_feed_forward(self, name: str, norm: Any, **linears: Any) -> None:
        self.linears |= {f"{name}.ffn.{kind}": (linear, 1.0) for kind, linear in linears.items()}
        self.add_norm(f"{name}.ffn.norm", norm)

    def add_positions(self, stack: str, table: torch.Tensor) -> None:
        self.max_pieces = min(self.max_pieces, len(table))
        self.arrays[f"{stack}.positions"] = as_array(table[:MAX_PIECES])

    def add_table(self, table: torch.Tensor) -> str:
        source = self.tables.setdefault("source", table)
        if table is source or (table.shape == source.shape and torch.equal(table, source)):
            return "source"
        self.tables["target"] = table
        return "target"


def as_array(tensor: torch.Tensor) -> Array:
    return tensor.detach().to("cpu", torch.float32).contiguous().numpy()


def _activation(name: str) -> str:
    if name not in ACTIVATIONS:
        raise ShiftalignError(f"its activation, {name!r}, is not supported")
    return ACTIVATIONS[name]


def _bert(model: Any) -> Parts:
    config, model, parts = model.config, model.base_model, Parts()
    if getattr(config, "position_embedding_type", "absolute") != "absolute" or config.is_decoder:
        raise ShiftalignError("only encoders with absolute positions are supported")
    embeddings, head_width = model.embeddings, config.hidden_size // config.num_attention_heads
    first = 0 if config.model_type == "bert" else config.pad_token_id + 1
    positions = embeddings.position_embeddings.weight[first:]
    parts.add_positions("encoder", positions.float() + embeddings.token_type_embeddings.weight[0])
    parts.add_norm("encoder.embedding_norm", embeddings.LayerNorm)
    for number, layer in enumerate(model.encoder.layer, 1):
        name, inner, out = f"encoder.{number}", layer.attention.self, layer.attention.output
        projections = [inner.query, inner.key, inner.value, out.dense]
        parts.add_attention(f"{name}.self", projections, out.LayerNorm, head_width**-0.5)
        parts.add_feed_forward(
            name, layer.output.LayerNorm, up=layer.intermediate.dense, down=layer.output.dense
        )
    parts.stacks["encoder"] = Stack(
        n_layers=len(model.encoder.layer),
        n_heads=config.num_attention_heads,
        head_width=head_width,
        activation=_activation(config.hidden_act),
        eps=config.layer_norm_eps,
        table=parts.add_table(embeddings.word_embeddings.weight),
    )
    return parts


def _fairseq(model: Any) -> Parts:
    """Marian is post-norm. M2M100, NLLB and mBART are pre-norm."""
    config, parts = model.config, Parts()
    for side in ("encoder", "decoder"):
        stack, n_heads = getattr(model.base_model, side), getattr(config, f"{side}_attention_heads")
        head_width, positions = config.d_model // n_heads, stack.embed_positions
        table = positions.weights if config.model_type == "m2m_100" else positions.weight
        parts.add_positions(side, table[getattr(positions, "offset", 0) :])
        for ours, theirs in ("embedding_norm", "layernorm_embedding"), ("final_norm", "layer_norm"):
            if hasattr(stack, theirs):
                parts.add_norm(f"{side}.{ours}", getattr(stack, theirs))
        for number, layer in enumerate(stack.layers, 1):
            name = f"{side}.{number}"
            for ours, theirs in ("self", "self_attn"), ("cross", "encoder_attn"):
                if block := getattr(layer, theirs, None):
                    projections = [block.q_proj, block.k_proj, block.v_proj, block.out_proj]
                    norm = getattr(layer, f"{theirs}_layer_norm")
                    parts.add_attention(f"{name}.{ours}", projections, norm, head_width**-0.5)
            parts.add_feed_forward(name, layer.final_layer_norm, up=layer.fc1, down=layer.fc2)
        parts.stacks[side] = Stack(
            n_layers=len(stack.layers),
            n_heads=n_heads,
            head_width=head_width,
            activation=_activation(config.activation_function),
            eps=stack.layers[0].final_layer_norm.eps,
            pre_norm=config.model_type != "marian",
            embedding_scale=config.d_model**0.5 if config.scale_embedding else 1.0,
            table=parts.add_table(stack.embed_tokens.weight),
        )
    return parts


def _t5(model: Any) -> Parts:
    """Pre-norm, with a bias by distance in place of positions, and unscaled attention."""
    config, parts = model.config, Parts()
    for side in ("encoder", "decoder"):
        stack = getattr(model, side)
        bias = stack.block[0].layer[0].SelfAttention.compute_bias(MAX_PIECES, MAX_PIECES)[0]
        # [heads, key position - query position + MAX_PIECES - 1]
        by_distance = torch.cat([bias[:, -1, :-1], bias[:, 0]], dim=1)
        parts.arrays[f"{side}.distance_bias"] = as_array(by_distance)
        parts.add_norm(f"{side}.final_norm", stack.final_layer_norm)
        for number, layer in enumerate(stack.block, 1):
            name, (*attentions, last) = f"{side}.{number}", layer.layer
            for ours, sublayer in zip(("self", "cross"), attentions, strict=False):
                block = sublayer.SelfAttention if ours == "self" else sublayer.EncDecAttention
                projections = [block.q, block.k, block.v, block.o]
                parts.add_attention(f"{name}.{ours}", projections, sublayer.layer_norm, 1.0)
            dense = last.DenseReluDense
            ups = (
                {"up": dense.wi_0, "gate": dense.wi_1} if config.is_gated_act else {"up": dense.wi}
            )
            parts.add_feed_forward(name, last.layer_norm, down=dense.wo, **ups)
        parts.stacks[side] = Stack(
            n_layers=len(stack.block),
            n_heads=config.num_heads,
            head_width=config.d_kv,
            activation=_activation(config.dense_act_fn),
            eps=config.layer_norm_epsilon,
            pre_norm=True,
            rms_norm=True,
            table=parts.add_table(stack.embed_tokens.weight),
        )
    return parts


FAMILIES = {
    "bert": _bert,
    "roberta": _bert,
    "xlm-roberta": _bert,
    "camembert": _bert,
    "marian": _fairseq,
    "m2m_100": _fairseq,
    "mbart": _fairseq,
    "t5": _t5,
    "mt5": _t5,
}
"""By transformers' `model_type`."""
