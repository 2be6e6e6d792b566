"""Score words by the cosine of their states in a multilingual encoder.

Two words score the mean of two cosines: that of their closest pieces, and that of their pieces'
averages. This is the method of the default model, whose link head decodes these scores.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from shiftalign.backbones.backbone import Backbone
from shiftalign.backbones.encoder import Encoded, Encoder
from shiftalign.decoding.scores import Direction, PieceScores, Scores, pool_max
from shiftalign.errors import ShiftalignError
from shiftalign.folders import head_folder
from shiftalign.folders.head_folder import LinkHead, SimilarityConfig
from shiftalign.methods.base import BatchScorer, LoadedMethod, MethodRequest
from shiftalign.methods.models import DEFAULT_ENCODER, Model, load_fitted
from shiftalign.methods.settings import Layer
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array
from shiftalign.text.long_pairs import SPAN_PIECES
from shiftalign.text.words import Pair, Words

SHIPPED_HEADS = Path(__file__).parent.parent / "heads"

_LABSE = "b414ff848c2b380f"  # Its fingerprint, which a model with a few other words shares.
# The shipped heads are for these very weights.
_LABSE_DIGEST = "26e71cd63adbf0a9bdf414235d1915c862126a08d9a207d15dbda6e1912aae4c"
# LaBSE was trained to match translations, so its cosines are spread out without centring.
_LABSE_CONFIG = SimilarityConfig((5, 6, 7, 8), sharpness=34.0, centred=False)
_TELLING_LAYER = 5
_ALIKE, _ALIKE_WIDTH = 0.5, 0.04
_MAX_KEPT_PIECES = 128  # A longer sentence's attention takes too much memory to keep.


class Similarity(LoadedMethod):
    """Chooses which of the encoder's layers to read, and with which link head."""

    def __init__(self, request: MethodRequest) -> None:
        settings = request.settings
        encoder, own_head = load_encoder(request.model, request.engine)
        head = None if settings.layer else find_head(encoder, own_head, fast=settings.fast)
        if head and settings.decoder_name(has_link_head=True) == "learned":
            self._scorer = SimilarityScorer(encoder, head.config, head.vector_layer)
        elif head and settings.fast:
            self._scorer = SimilarityScorer(encoder, head.config)
        else:
            self._scorer = SimilarityScorer(encoder, default_config(encoder, settings.layer))
        self.backbones, self.link_head = [encoder], head
        self.description = f"{request.model.name} (fast)" if settings.fast else request.model.name
        if not encoder.is_converted:
            self.description += " (run by transformers, in float32)"

    def scorer(self, first_pairs: Sequence[Pair]) -> "SimilarityScorer":
        return self._scorer


def load_encoder(model: Model, engine: Engine) -> tuple[Backbone, LinkHead | None]:
    """With the link head of its folder, if it comes from one."""
    if model.backbone:
        return model.backbone, None
    head = head_folder.load(Path(model.name))
    encoder = load_fitted(head.encoder, head.fingerprint, head.digest, model.name, engine)
    return encoder.adapted(head.adapters), head


def find_head(encoder: Backbone, own_head: LinkHead | None, *, fast: bool) -> LinkHead | None:
    """The folder's own head or else, for the default encoder, a shipped one."""
    if own_head is None and encoder.config.digest == _LABSE_DIGEST:
        head = head_folder.load(SHIPPED_HEADS / ("fast" if fast else "default"))
        return replace(head, notice=(SHIPPED_HEADS / "NOTICE").read_text(encoding="utf-8"))
    if fast:
        hint = "a model folder keeps the layers it was tuned with" if own_head else "try --layer"
        raise ShiftalignError(f"--fast is only for {DEFAULT_ENCODER} as it comes; {hint}")
    return own_head


def is_labse(encoder: Backbone) -> bool:
    return encoder.config.fingerprint == _LABSE


def default_config(encoder: Backbone, layer: Layer | None) -> SimilarityConfig:
    """For the decoders that need no head."""
    n_layers = encoder.config.encoder.n_layers
    if is_labse(encoder):
        usual = _LABSE_CONFIG
    else:
        # mBERT and XLM-R align best two thirds of the way up.
        top = max(1, round(2 * n_layers / 3))
        usual = SimilarityConfig(tuple(range(max(1, top - 1), top + 1)))
    if layer is None:
        return usual
    if layer == "auto" or (layer != "all" and len(layer) != 1):
        raise ShiftalignError(f"{encoder.name} is an encoder, so --layer takes one layer, or all")
    layers = tuple(range(1, n_layers + 1)) if layer == "all" else layer
    if not 1 <= layers[0] <= n_layers:
        raise ShiftalignError(f"{encoder.name} has layers 1 to {n_layers}, not {layers[0]}")
    return replace(usual, layers=layers)


class SimilarityScorer:
    """Encodes each side on its own, and compares every source word with every target word."""

    def __init__(
        self, backbone: Backbone, config: SimilarityConfig, vector_layer: int | None = None
    ) -> None:
        """Given `vector_layer`, scores carry the evidence that a link head reads."""
        self._config, self._vector_layer = config, vector_layer
        for_head = vector_layer is not None
        self._layers = list(range(max(config.layers) + 1) if for_head else config.layers)
        self._compared = [self._layers.index(layer) for layer in config.layers]
        self._encoder = Encoder(backbone, self._layers, attention=for_head)
        self.vocabularies = [(backbone.source_vocabulary, backbone.source_vocabulary)]
        # A head holds some hundreds of numbers for each cell of the grid.
        self.capacity = (
            min(self._encoder.capacity, SPAN_PIECES) if for_head else self._encoder.capacity
        )

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        """Sentences that occur in several pairs are encoded now, once. The rest are not kept."""
        backbone = self._encoder.backbone
        sizes = {
            words: backbone.source_vocabulary.count(words)
            for words, n_uses in Counter(chain(*window)).items()
            if n_uses > 1
        }
        sizes = {words: size for words, size in sizes.items() if size <= _MAX_KEPT_PIECES}
        return partial(self._score, backbone.engine.in_batches(self._encoder, sizes))

    def _score(self, repeated: Mapping[Words, Encoded], pairs: Sequence[Pair]) -> list[Scores]:
        new = [words for words in chain(*pairs) if words not in repeated]
        encoded = dict(repeated)
        if new:
            encoded.update(zip(new, self._encoder(new), strict=True))
        return [self._compare(pair, encoded[pair.source], encoded[pair.target]) for pair in pairs]

    def _compare(self, pair: Pair, source: Encoded, target: Encoded) -> Scores:
        starts = source.starts, target.starts
        a, b = (self._states(side) for side in (source, target))
        pieces = _cosines(a, b)  # [layers, source pieces, target pieces]
        # The best pair of pieces finds a shared stem; the mean of the pieces, the whole word.
        whole = _cosines(source.averaging @ a, target.averaging @ b)
        words = (pool_max(pieces, *starts) + whole).mean(0) / 2
        grid = PieceScores(self._config.sharpness * pieces.mean(0), *starts)
        evidence = {} if self._vector_layer is None else self._evidence(source, target)
        # Centred cosines, and those of low layers, have no level that means anything.
        telling = not self._config.centred and max(self._config.layers) >= _TELLING_LAYER
        likeness = 1 / (1 + np.exp((_ALIKE - words) / _ALIKE_WIDTH)) if telling else None
        grids: dict[Direction, PieceScores] = {"forward": grid, "reverse": grid}
        return Scores(pair, grids, self._config.sharpness * words, evidence, likeness)

    def _states(self, sentence: Encoded) -> Array:
        """[compared layers, pieces, width]"""
        states = sentence.states[self._compared]
        return _centred(states) if self._config.centred else states

    def _evidence(self, source: Encoded, target: Encoded) -> dict[str, Array]:
        """The arrays that `decoding/head_inputs.py` reads."""
        by_layer = pool_max(_cosines(source.states, target.states), source.starts, target.starts)
        top = _cosines(*(_centred(side.averaging @ side.states[-1:]) for side in (source, target)))
        evidence = {"cosines": np.concatenate([by_layer, top])}
        for name, side in (("source", source), ("target", target)):
            evidence[f"{name}.sizes"] = side.sizes
            evidence[f"{name}.vectors"] = side.averaging @ side.states[self._vector_layer]
            evidence[f"{name}.attention"] = side.averaging @ side.attention @ side.membership.T
        return evidence


def _centred(states: Array) -> Array:
    """Dividing by one more than the length leaves something of a one-word sentence."""
    return states - states.sum(1, keepdims=True) / np.float32(states.shape[1] + 1)


def _cosines(a: Array, b: Array) -> Array:
    """[layers, n, width] and [layers, m, width] give [layers, n, m]."""
    a_norm, b_norm = (np.sqrt(np.vecdot(x, x)) + 1e-12 for x in (a, b))
    return (a @ b.mT) / (a_norm[:, :, None] * b_norm[:, None, :])
