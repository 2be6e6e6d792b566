"""Score words by the cosine of their states in a multilingual encoder.

This is the method of the default model, whose link head decodes these scores.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from types import MappingProxyType

import numpy as np

from shiftalign.backbones.backbone import Backbone, EncoderRun
from shiftalign.backbones.encoder import EncodedBatch, Encoder, joined
from shiftalign.decoding.scores import Direction, PieceScores, Scores
from shiftalign.errors import ShiftalignError
from shiftalign.folders import head_folder
from shiftalign.folders.head_folder import LinkHead, SimilarityConfig
from shiftalign.methods.base import BatchScorer, LoadedMethod, MethodRequest
from shiftalign.methods.comparison import Comparison, Side
from shiftalign.methods.models import DEFAULT_ENCODER, SHIPPED_HEADS, Model, load_fitted
from shiftalign.methods.settings import Layer
from shiftalign.runtime.arrays import on_host
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array
from shiftalign.text.long_pairs import SPAN_PIECES
from shiftalign.text.words import Pair, Words

_LABSE = "b414ff848c2b380f"  # Its fingerprint, which a model with a few other words shares.
# The shipped heads are for these very weights.
_LABSE_DIGEST = "26e71cd63adbf0a9bdf414235d1915c862126a08d9a207d15dbda6e1912aae4c"
# LaBSE was trained to match translations, so its cosines are spread out without centring.
_LABSE_CONFIG = SimilarityConfig((5, 6, 7, 8), sharpness=34.0, centred=False)
_FAST_LAYER = (2,)  # For the decoders that need no head.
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
            encoder = encoder.adapted(head.adapters)  # They were trained for this head alone.
            self._scorer = SimilarityScorer(encoder, head.config, head.vector_layer)
        else:
            layer = _FAST_LAYER if settings.fast else settings.layer
            self._scorer = SimilarityScorer(encoder, default_config(encoder, layer))
        self.backbones, self.link_head = [encoder], head
        self.description = f"{request.model.name} (fast)" if settings.fast else request.model.name
        if not encoder.is_converted:
            self.description += " (run by transformers, in float32)"

    def scorer(self, first_pairs: Sequence[Pair]) -> "SimilarityScorer":
        return self._scorer


def load_encoder(model: Model, engine: Engine) -> tuple[Backbone, LinkHead | None]:
    """Without adapters, and with the link head of its folder, if it comes from one."""
    if model.backbone:
        return model.backbone, None
    assert model.folder is not None
    head = (
        _shipped(model.folder.name)
        if model.folder.parent == SHIPPED_HEADS
        else head_folder.load(model.folder)
    )
    encoder = load_fitted(head.encoder, head.fingerprint, head.digest, model.name, engine)
    return encoder, head


def find_head(encoder: Backbone, own_head: LinkHead | None, *, fast: bool) -> LinkHead | None:
    """The folder's own head or else, for the default encoder, a shipped one."""
    if own_head is None and encoder.config.digest == _LABSE_DIGEST:
        return _shipped("fast" if fast else "default")
    if fast:
        hint = "leave out either --fast or --model" if own_head else "try --layer"
        raise ShiftalignError(f"--fast is only for {DEFAULT_ENCODER} as it comes; {hint}")
    return own_head


def _shipped(name: str) -> LinkHead:
    notice = (SHIPPED_HEADS / "NOTICE").read_text(encoding="utf-8")
    return replace(head_folder.load(SHIPPED_HEADS / name), notice=notice)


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

    cpu_batch_pieces = 384  # A head's grids then stay in cache too.

    def __init__(
        self,
        backbone: Backbone,
        config: SimilarityConfig,
        vector_layer: int | None = None,
        run: EncoderRun | None = None,
    ) -> None:
        """Given `vector_layer`, scores carry a link head's evidence, and no pieces' scores."""
        self._config, self._vector_layer = config, vector_layer
        for_head = vector_layer is not None
        layers = range(max(config.layers) + 1) if for_head else config.layers
        self._encoder = Encoder(backbone, layers, attention=for_head, run=run)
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
        return partial(self.score, repeated=backbone.engine.in_batches(self._each, sizes))

    def score(
        self,
        pairs: Sequence[Pair],
        repeated: Mapping[Words, EncodedBatch] = MappingProxyType({}),
        *,
        is_checked: bool = True,
    ) -> list[Scores]:
        """Training checks its own loss for values that are not finite."""
        backbone, sharpness = self._encoder.backbone, self._config.sharpness
        with backbone.engine.guarded():
            source, target = self._sides(pairs, repeated)
            compared = Comparison(source, target, self._config)
            words = on_host(compared.words)
            if self._vector_layer is None:
                evidence, pieces = {}, sharpness * on_host(compared.pieces.mean(-1))
            else:
                evidence, pieces = compared.evidence(self._vector_layer), None
        if is_checked:
            backbone.check_finite(words)
        # Centred cosines, and those of low layers, have no level that means anything.
        telling = not self._config.centred and max(self._config.layers) >= _TELLING_LAYER
        likeness = 1 / (1 + np.exp((_ALIKE - words) / _ALIKE_WIDTH))
        found = []
        for k, pair in enumerate(pairs):
            n, m = map(len, pair)
            sizes = source.sizes[k, :n], target.sizes[k, :m]
            grids = {} if pieces is None else _grids(pieces[k], *sizes)
            alike = likeness[k, :n, :m] if telling else None
            found.append(Scores(pair, grids, sharpness * words[k, :n, :m], evidence, alike))
        return found

    def _each(self, sentences: Sequence[Words]) -> list[EncodedBatch]:
        return list(map(self._encoder.batch(sentences).only, range(len(sentences))))

    def _sides(
        self, pairs: Sequence[Pair], repeated: Mapping[Words, EncodedBatch]
    ) -> tuple[Side, Side]:
        sentences = dict.fromkeys(chain(*pairs))
        new = [words for words in sentences if words not in repeated]
        old = [words for words in sentences if words in repeated]
        parts = [self._encoder.batch(new)] if new else []
        encoded = joined(parts + [repeated[words] for words in old])
        numbers = {words: k for k, words in enumerate(new + old)}
        return (
            Side(encoded, [numbers[pair.source] for pair in pairs]),
            Side(encoded, [numbers[pair.target] for pair in pairs]),
        )


def _grids(padded: Array, source_sizes: Array, target_sizes: Array) -> dict[Direction, PieceScores]:
    starts = (sizes.cumsum() - sizes for sizes in (source_sizes, target_sizes))
    grid = PieceScores(padded[: source_sizes.sum(), : target_sizes.sum()], *starts)
    return {"forward": grid, "reverse": grid}
