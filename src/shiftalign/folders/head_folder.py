"""A model folder that holds a link head, and says which encoder it belongs to."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import safetensors.numpy

from shiftalign.backbones.backbone import Backbone
from shiftalign.folders.description import DESCRIPTION, describe, locate, reading, take_in
from shiftalign.runtime.ops import Weights
from shiftalign.text.words import Pair

KIND = "link-head"
_WEIGHTS = "head.safetensors"
_ADAPTERS = "adapters.safetensors"
_NOTICE = "NOTICE"


@dataclass(frozen=True)
class SimilarityConfig:
    """Which of an encoder's layers' cosines are averaged, and how they become log scores."""

    layers: tuple[int, ...]
    sharpness: float = 25.0
    centred: bool = True
    """Subtract each sentence's mean state. In most encoders all cosines are high without this."""


@dataclass(frozen=True)
class LinkHead:
    """A head's weights, with the encoder and the layers that it was fitted to."""

    encoder: str
    """A hub name or a folder."""
    fingerprint: str
    config: SimilarityConfig
    vector_layer: int
    """The layer that gives the word vectors. 0 is the embedding."""
    weights: Weights
    notice: str = ""
    """Credit and terms, which pass on to any head tuned from this one."""
    digest: str | None = None
    """Of all the encoder's weights. A folder from 0.1.0 has only the fingerprint."""
    adapters: Weights = field(default_factory=dict)
    """Of the encoder, if they were trained with the head."""
    learned: frozenset[str] = frozenset()
    """The `pair_digest` of each pair of gold that it was trained on, as far as is known."""

    def has_learned(self, pair: Pair) -> bool:
        return pair_digest(pair) in self.learned

    def having_learned(self, pairs: Iterable[Pair]) -> "LinkHead":
        return replace(self, learned=self.learned.union(map(pair_digest, pairs)))

    @classmethod
    def for_encoder(
        cls, encoder: Backbone, config: SimilarityConfig, vector_layer: int, weights: Weights
    ) -> "LinkHead":
        fingerprint, digest = encoder.config.fingerprint, encoder.config.digest
        return cls(encoder.name, fingerprint, config, vector_layer, weights, digest=digest)


def pair_digest(pair: Pair) -> str:
    """The same whichever side is first."""
    return hashlib.sha256(json.dumps(sorted(pair)).encode()).hexdigest()[:8]


def load(folder: Path) -> LinkHead:
    with reading(folder) as fields:
        layers = tuple(map(int, fields["layers"]))
        head = LinkHead(
            locate(fields["encoder"], folder),
            fields["fingerprint"],
            SimilarityConfig(layers, float(fields["sharpness"]), bool(fields["centred"])),
            int(fields["vector_layer"]),
            safetensors.numpy.load_file(folder / _WEIGHTS),
            digest=fields.get("digest"),
            adapters=_adapters(folder, fields["adapters"]) if "adapters" in fields else {},
            learned=frozenset(str(fields.get("learned", "")).split()),
        )
        # The head has a channel for each layer from 0, and three more.
        fits = head.weights["cells.shared.weight"].shape[1] == max(layers) + 4
        if not fits or min(layers) < 0 or not 0 <= head.vector_layer <= max(layers):
            raise ValueError(f"the layers in {DESCRIPTION} are not those of {_WEIGHTS}")
    if (folder / _NOTICE).is_file():
        return replace(head, notice=(folder / _NOTICE).read_text("utf-8", errors="replace"))
    return head


def _adapters(folder: Path, sha256: str) -> Weights:
    data = (folder / _ADAPTERS).read_bytes()
    if hashlib.sha256(data).hexdigest() != sha256:
        raise ValueError(f"{_ADAPTERS} has changed")
    return safetensors.numpy.load(data)


def write(head: LinkHead, folder: Path) -> None:
    if head.notice:
        (folder / _NOTICE).write_text(head.notice, encoding="utf-8")
    (folder / _WEIGHTS).write_bytes(safetensors.numpy.save(dict(head.weights)))
    fields = {
        "encoder": take_in(head.encoder, folder, "encoder"),
        "fingerprint": head.fingerprint,
        "digest": head.digest,
        "layers": head.config.layers,
        "sharpness": head.config.sharpness,
        "centred": head.config.centred,
        "vector_layer": head.vector_layer,
    }
    if head.learned:
        fields["learned"] = " ".join(sorted(head.learned))
    if head.adapters:
        data = safetensors.numpy.save(dict(head.adapters))
        (folder / _ADAPTERS).write_bytes(data)
        fields["adapters"] = hashlib.sha256(data).hexdigest()
    # A reader of format 1 would run the head on an encoder without them.
    describe(folder, KIND, fields, version=2 if head.adapters else 1)
