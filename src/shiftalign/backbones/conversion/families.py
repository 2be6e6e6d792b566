"""Each transformers family's layers. A setting that config.json lacks has its usual default."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from shiftalign.backbones.config import StackConfig
from shiftalign.backbones.conversion.checkpoint import Checkpoint
from shiftalign.backbones.conversion.parts import MAX_PIECES, Parts
from shiftalign.backbones.conversion.positions import (
    fairseq_sinusoids,
    marian_sinusoids,
    t5_buckets,
)
from shiftalign.errors import ShiftalignError
from shiftalign.runtime.ops import ACTIVATIONS, Array


def _bert(checkpoint: Checkpoint) -> Parts:
    """Post-norm, with learned positions."""
    config, parts = checkpoint.config, Parts(checkpoint)
    head_width = config["hidden_size"] // config["num_attention_heads"]
    first = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
    positions = checkpoint["embeddings.position_embeddings.weight"].rows()[first:]
    first_type = checkpoint["embeddings.token_type_embeddings.weight"].rows()[0]
    parts.add_positions("encoder", positions + first_type)
    parts.add_norm("encoder.embedding_norm", "embeddings.LayerNorm")
    for k in range(config["num_hidden_layers"]):
        name, layer = f"encoder.{k + 1}", f"encoder.layer.{k}"
        roles = ["self.query", "self.key", "self.value", "output.dense"]
        projections = [f"{layer}.attention.{role}" for role in roles]
        norm = f"{layer}.attention.output.LayerNorm"
        parts.add_attention(f"{name}.self", projections, norm, head_width**-0.5)
        parts.add_feed_forward(
            name,
            f"{layer}.output.LayerNorm",
            up=f"{layer}.intermediate.dense",
            down=f"{layer}.output.dense",
        )
    parts.stacks["encoder"] = StackConfig(
        n_layers=config["num_hidden_layers"],
        n_heads=config["num_attention_heads"],
        head_width=head_width,
        activation=_activation(config.get("hidden_act", "gelu")),
        eps=config.get("layer_norm_eps", 1e-12),
        table=parts.add_table("source", checkpoint["embeddings.word_embeddings.weight"]),
    )
    return parts


def _distilbert(checkpoint: Checkpoint) -> Parts:
    """As BERT, under other names, and with no token types."""
    config, parts = checkpoint.config, Parts(checkpoint)
    head_width = config["dim"] // config["n_heads"]
    parts.add_positions("encoder", checkpoint["embeddings.position_embeddings.weight"].rows())
    parts.add_norm("encoder.embedding_norm", "embeddings.LayerNorm")
    for k in range(config["n_layers"]):
        name, layer = f"encoder.{k + 1}", f"transformer.layer.{k}"
        projections = [f"{layer}.attention.{role}_lin" for role in ("q", "k", "v", "out")]
        parts.add_attention(f"{name}.self", projections, f"{layer}.sa_layer_norm", head_width**-0.5)
        parts.add_feed_forward(
            name, f"{layer}.output_layer_norm", up=f"{layer}.ffn.lin1", down=f"{layer}.ffn.lin2"
        )
    parts.stacks["encoder"] = StackConfig(
        n_layers=config["n_layers"],
        n_heads=config["n_heads"],
        head_width=head_width,
        activation=_activation(config.get("activation", "gelu")),
        eps=1e-12,
        table=parts.add_table("source", checkpoint["embeddings.word_embeddings.weight"]),
    )
    return parts


def _marian(checkpoint: Checkpoint) -> Parts:
    """Post-norm, with sinusoids that some checkpoints store."""
    config, parts = checkpoint.config, _fairseq(checkpoint, pre_norm=False)
    for side in parts.stacks:
        usual = marian_sinusoids(config.get("max_position_embeddings", 1024), config["d_model"])
        name = f"{side}.embed_positions.weight"
        table = checkpoint[name].rows() if name in checkpoint else usual
        is_usual = table.shape == usual.shape and np.allclose(table, usual, atol=1e-2)
        parts.add_positions(side, table, is_computed=is_usual)
    return parts


def _m2m100(checkpoint: Checkpoint) -> Parts:
    """Also NLLB. Pre-norm, with sinusoids that count from 2."""
    config = checkpoint.config
    parts = _fairseq(checkpoint, pre_norm=True, activation="relu", scale_embedding=True)
    table = fairseq_sinusoids(config.get("max_position_embeddings", 1024) + 2, config["d_model"])
    for side in parts.stacks:
        parts.add_positions(side, table[2:], is_computed=True)
        parts.add_norm(f"{side}.final_norm", f"{side}.layer_norm")
    return parts


def _mbart(checkpoint: Checkpoint) -> Parts:
    """Pre-norm, with learned positions that count from 2."""
    parts = _fairseq(checkpoint, pre_norm=True)
    for side in parts.stacks:
        parts.add_positions(side, checkpoint[f"{side}.embed_positions.weight"].rows()[2:])
        parts.add_norm(f"{side}.embedding_norm", f"{side}.layernorm_embedding")
        parts.add_norm(f"{side}.final_norm", f"{side}.layer_norm")
    return parts


def _fairseq(
    checkpoint: Checkpoint,
    *,
    pre_norm: bool,
    activation: str = "gelu",
    scale_embedding: bool = False,
) -> Parts:
    """The layers that those three share. `activation` and `scale_embedding` are defaults."""
    config, parts = checkpoint.config, Parts(checkpoint)
    for side, attentions in _ATTENTIONS.items():
        n_layers, n_heads = config[f"{side}_layers"], config[f"{side}_attention_heads"]
        head_width = config["d_model"] // n_heads
        for k in range(n_layers):
            name, layer = f"{side}.{k + 1}", f"{side}.layers.{k}"
            for kind in attentions:
                block = f"{layer}.self_attn" if kind == "self" else f"{layer}.encoder_attn"
                projections = [f"{block}.{role}_proj" for role in ("q", "k", "v", "out")]
                norm = f"{block}_layer_norm"
                parts.add_attention(f"{name}.{kind}", projections, norm, head_width**-0.5)
            norm = f"{layer}.final_layer_norm"
            parts.add_feed_forward(name, norm, up=f"{layer}.fc1", down=f"{layer}.fc2")
        scaled = config.get("scale_embedding", scale_embedding)
        parts.stacks[side] = StackConfig(
            n_layers=n_layers,
            n_heads=n_heads,
            head_width=head_width,
            activation=_activation(config.get("activation_function", activation)),
            eps=1e-5,
            pre_norm=pre_norm,
            embedding_scale=config["d_model"] ** 0.5 if scaled else 1.0,
            table=_add_embeddings(parts, side),
        )
    return parts


def _t5(checkpoint: Checkpoint) -> Parts:
    """Pre-norm, with a bias by distance in place of positions, and unscaled attention."""
    config, parts = checkpoint.config, Parts(checkpoint, has_biases=False)
    usual = "relu" if config["model_type"] == "t5" else "gated-gelu"
    feed_forward = config.get("feed_forward_proj", usual)
    activation = "gelu_new" if feed_forward == "gated-gelu" else feed_forward.removeprefix("gated-")
    ups = {"up": "wi_0", "gate": "wi_1"} if feed_forward.startswith("gated-") else {"up": "wi"}
    for side, attentions in _ATTENTIONS.items():
        n_layers = config.get(f"num_{side}_layers") or config["num_layers"]
        parts.arrays[f"{side}.distance_bias"] = _t5_distance_bias(checkpoint, side)
        parts.add_norm(f"{side}.final_norm", f"{side}.final_layer_norm")
        for k in range(n_layers):
            name, layer = f"{side}.{k + 1}", f"{side}.block.{k}.layer"
            for place, kind in enumerate(attentions):
                block = "SelfAttention" if kind == "self" else "EncDecAttention"
                projections = [f"{layer}.{place}.{block}.{role}" for role in "qkvo"]
                parts.add_attention(f"{name}.{kind}", projections, f"{layer}.{place}.layer_norm", 1)
            last = f"{layer}.{len(attentions)}"
            linears = {
                role: f"{last}.DenseReluDense.{w}" for role, w in (ups | {"down": "wo"}).items()
            }
            parts.add_feed_forward(name, f"{last}.layer_norm", **linears)
        parts.stacks[side] = StackConfig(
            n_layers=n_layers,
            n_heads=config["num_heads"],
            head_width=config["d_kv"],
            activation=_activation(activation),
            eps=config.get("layer_norm_epsilon", 1e-6),
            pre_norm=True,
            rms_norm=True,
            table=_add_embeddings(parts, side),
        )
    return parts


def _t5_distance_bias(checkpoint: Checkpoint, side: str) -> Array:
    """[heads, key position - query position + MAX_PIECES - 1]"""
    bias = checkpoint[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"].rows()
    max_distance = checkpoint.config.get("relative_attention_max_distance", 128)
    distances = np.arange(1 - MAX_PIECES, MAX_PIECES)
    buckets = t5_buckets(distances, len(bias), max_distance, causal=side == "decoder")
    return np.ascontiguousarray(bias[buckets].T)


def _add_embeddings(parts: Parts, side: str) -> str:
    table = parts.checkpoint.first_of(
        f"{side}.embed_tokens.weight",
        "shared.weight",
        "decoder.embed_tokens.weight",
        "lm_head.weight",
        "encoder.embed_tokens.weight",
    )
    return parts.add_table("source" if side == "encoder" else "target", table)


def _activation(name: str) -> str:
    if name not in ACTIVATIONS:
        raise ShiftalignError(f"its activation, {name!r}, is not supported")
    return ACTIVATIONS[name]


def has_fast_path(config: Mapping[str, Any]) -> bool:
    """Whether `transformer.py` computes what this model does."""
    if config["model_type"] not in FAMILIES:
        return False
    if FAMILIES[config["model_type"]] not in (_bert, _distilbert):
        return True
    activation = config.get("hidden_act", config.get("activation", "gelu"))
    is_absolute = config.get("position_embedding_type", "absolute") == "absolute"
    if not is_absolute or config.get("is_decoder"):
        raise ShiftalignError("only encoders with absolute positions are supported in this family")
    return isinstance(activation, str) and activation in ACTIVATIONS


_ATTENTIONS = {"encoder": ["self"], "decoder": ["self", "cross"]}

FAMILIES: dict[str, Callable[[Checkpoint], Parts]] = {
    "bert": _bert,
    "roberta": _bert,
    "xlm-roberta": _bert,
    "camembert": _bert,
    "distilbert": _distilbert,
    "marian": _marian,
    "m2m_100": _m2m100,
    "mbart": _mbart,
    "t5": _t5,
    "mt5": _t5,
}
"""By transformers' `model_type`."""
