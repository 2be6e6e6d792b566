"""Score words by the cosine of their states in a multilingual encoder.

This is the method of the default model, whose link head decodes these scores.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from types import MappingProxyType

import numpy as np

from shiftalign.backbones.backbone import Backbone, EncoderRun
from shiftalign.backbones.encoder import EncodedBatch, Encoder, concatenate_batches
from shiftalign.backbones.known_models import LABSE_DIGEST
from shiftalign.decoding.scores import Direction, Scores, SubwordScores
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.folders import head_folder
from shiftalign.folders.head_folder import LinkHead, SimilarityConfig
from shiftalign.methods.base import BatchScorer, LoadedMethod, MethodRequest
from shiftalign.methods.comparison import Comparison, PaddedSide
from shiftalign.methods.language_check import EncoderCheck
from shiftalign.methods.models import DEFAULT_ENCODER, SHIPPED_HEADS, Model, load_fitted
from shiftalign.methods.settings import Layer
from shiftalign.runtime.arrays import to_numpy
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array
from shiftalign.text.subwords import WINDOW_SUBWORDS
from shiftalign.text.words import Pair, Words

log = logger_for(__name__)

_LABSE_FINGERPRINT = "b414ff848c2b380f"  # A copy of LaBSE with a few other words has this too.
# These two are for the decoders that need no head, and were chosen on development data. LaBSE was
# trained to match translations, so its cosines are spread out without centring.
_LABSE_CONFIG = SimilarityConfig((5, 6, 7, 8), sharpness=34.0, centred=False)
_FAST_LAYERS = (2,)
# The rest are judgements. A sigmoid turns a cosine into a similarity from 0 to 1. That is done only
# if high layers are read, since in low ones the level of a cosine means nothing.
_SIGMOID_MIDPOINT = 0.5
_SIGMOID_WIDTH = 0.04
_MIN_LAYER_FOR_SIMILARITY = 5
_MAX_REUSED_SUBWORDS = 128  # A longer sentence's attention takes too much memory to keep.


class Similarity(LoadedMethod):
    """Aligns words by the cosines of their states in a multilingual encoder.

    With a link head, the head's own layers and adapters are used. Without one, or if the settings
    ask for a `layer` or another decoder, the plain encoder is read.
    """

    def __init__(self, request: MethodRequest) -> None:
        settings = request.settings
        encoder, folder_head = load_encoder(request.model, request.engine)
        head = None if settings.layer else find_head(encoder, folder_head, fast=settings.fast)
        if head and settings.decoder_name(has_link_head=True) == "learned":
            encoder = encoder.adapted(head.adapters)  # They were trained for this head alone.
            self._scorer = SimilarityScorer(encoder, head.config, head.vector_layer)
        else:
            layer = _FAST_LAYERS if settings.fast else settings.layer
            self._scorer = SimilarityScorer(encoder, default_config(encoder, layer))
        self.backbones, self.link_head = [encoder], head
        self.description = f"{request.model.name} (fast)" if settings.fast else request.model.name
        if not encoder.is_converted:
            self.description += " (run by transformers, in float32)"

    def scorer(self, first_pairs: Sequence[Pair]) -> "SimilarityScorer":
        """Return the scorer, which is the same for every input."""
        return self._scorer

    def language_check(self, decoder_name: str) -> EncoderCheck:
        """Return a new check that the encoder knows an input's languages."""
        return EncoderCheck(self.backbones[0].name, self._scorer.vocabularies[0], decoder_name)


def load_encoder(model: Model, engine: Engine) -> tuple[Backbone, LinkHead | None]:
    """Load the pretrained encoder behind a model that a caller named.

    Args:
        model: A pretrained encoder, or a folder from `tune`, which names the encoder it belongs to.
        engine: The device and the precision to run the encoder with.

    Returns:
        The encoder as it was published, and the folder's link head, or None if there is no folder.
        The head holds any adapters, which the caller merges in with `Backbone.adapted`.
    """
    if model.backbone:
        return model.backbone, None
    assert model.folder is not None
    if model.folder.parent == SHIPPED_HEADS:
        head = _load_shipped_head(model.folder.name)
    else:
        head = head_folder.load(model.folder)
    encoder = load_fitted(head.encoder, head.fingerprint, head.digest, model.name, engine)
    return encoder, head


def find_head(encoder: Backbone, folder_head: LinkHead | None, *, fast: bool) -> LinkHead | None:
    """Return the model folder's link head, or else a shipped one if the encoder is LaBSE.

    Only the shipped heads have a `fast` form, so asking for it with any other is an error.
    """
    if folder_head is None and encoder.config.digest == LABSE_DIGEST:
        return _load_shipped_head("fast" if fast else "default")
    if fast:
        hint = "leave out either `fast` or `model`" if folder_head else "try `layer`"
        raise ShiftalignError(f"`fast` is only for {DEFAULT_ENCODER} as it comes; {hint}")
    if folder_head is None and (is_labse(encoder) or "labse" in Path(encoder.name).name.lower()):
        log.warning(
            "%s has other weights than %s, so the default model's link head and adapters do not "
            "fit it, and it will make more errors. 'shiftalign tune' gives it a head of its own",
            encoder.name,
            DEFAULT_ENCODER,
        )
    return folder_head


def _load_shipped_head(name: str) -> LinkHead:
    """Load one of the shipped link heads, with the notice that credits its training data."""
    notice = (SHIPPED_HEADS / "NOTICE").read_text(encoding="utf-8")
    return replace(head_folder.load(SHIPPED_HEADS / name), notice=notice)


def is_labse(encoder: Backbone) -> bool:
    """Return True if the encoder is LaBSE, whatever name it was loaded by."""
    return encoder.config.fingerprint == _LABSE_FINGERPRINT


def default_config(encoder: Backbone, layer: Layer | None) -> SimilarityConfig:
    """Return how to compare words when no link head is used, reading `layer` if it is given."""
    n_layers = encoder.config.encoder.n_layers
    if is_labse(encoder):
        config = _LABSE_CONFIG
    else:
        # mBERT and XLM-R align best two thirds of the way up.
        top_layer = max(1, round(2 * n_layers / 3))
        config = SimilarityConfig(tuple(range(max(1, top_layer - 1), top_layer + 1)))
    if layer is None:
        return config
    if layer == "all":
        return replace(config, layers=tuple(range(1, n_layers + 1)))
    if layer == "auto" or len(layer) != 1:
        raise ShiftalignError(f"{encoder.name} is an encoder, so `layer` takes one layer, or all")
    if not 1 <= layer[0] <= n_layers:
        raise ShiftalignError(f"{encoder.name} has layers 1 to {n_layers}, not {layer[0]}")
    return replace(config, layers=layer)


class SimilarityScorer:
    """Encodes each side on its own, and compares every source word with every target word."""

    cpu_batch_subwords = (
        512  # With less than the usual batch, a link head's grids stay in cache too.
    )

    def __init__(
        self,
        backbone: Backbone,
        config: SimilarityConfig,
        vector_layer: int | None = None,
        run: EncoderRun | None = None,
    ) -> None:
        """Set up the encoder for the layers that are compared.

        Args:
            backbone: The encoder.
            config: Which layers to compare, and how.
            vector_layer: The layer whose word vectors a link head reads. If it is given, scores
                carry the head's evidence, and have no scores for subwords.
            run: What runs the encoder in place of the engine, as in training.
        """
        self._config, self._vector_layer = config, vector_layer
        if config.respells:
            backbone = backbone.respelling()
        for_head = vector_layer is not None
        layers = range(max(config.layers) + 1) if for_head else config.layers
        self._encoder = Encoder(backbone, layers, attention=for_head, run=run)
        self.vocabularies = [(backbone.source_vocabulary, backbone.source_vocabulary)]
        self.capacity = self._encoder.capacity
        if for_head:  # A head holds some hundreds of numbers for each pair of words.
            self.capacity = min(self.capacity, WINDOW_SUBWORDS)

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        """Encode the sentences that the window repeats, and return a scorer that reuses them."""
        backbone = self._encoder.backbone
        sizes = {
            words: backbone.source_vocabulary.count(words)
            for words, n_uses in Counter(chain(*window)).items()
            if n_uses > 1
        }
        sizes = {words: size for words, size in sizes.items() if size <= _MAX_REUSED_SUBWORDS}
        return partial(self.score, repeated=backbone.engine.in_batches(self._encode_apart, sizes))

    def score(
        self,
        pairs: Sequence[Pair],
        repeated: Mapping[Words, EncodedBatch] = MappingProxyType({}),
        *,
        is_checked: bool = True,
    ) -> list[Scores]:
        """Return the scores of each pair in a batch.

        Args:
            pairs: The batch.
            repeated: Sentences that are already encoded.
            is_checked: Whether to raise an error if a score is not finite. Training turns this
                off, since it checks its loss.
        """
        backbone, sharpness = self._encoder.backbone, self._config.sharpness
        evidence, subword_scores = {}, None
        with backbone.engine.guarded():
            source, target = self._encode_sides(pairs, repeated)
            comparison = Comparison(source, target, self._config)
            cosines = to_numpy(comparison.word_cosines)
            if self._vector_layer is None:
                subword_scores = sharpness * to_numpy(comparison.subword_cosines.mean(-1))
            else:
                evidence = comparison.evidence(self._vector_layer)
        if is_checked:
            backbone.check_finite(cosines)
        similarities = self._similarities(cosines)
        scores = []
        for index, pair in enumerate(pairs):
            n_source, n_target = map(len, pair)
            grids = {}
            if subword_scores is not None:
                sizes = source.sizes[index, :n_source], target.sizes[index, :n_target]
                grids = _subword_grids(subword_scores[index], *sizes)
            unpadded = np.s_[index, :n_source, :n_target]
            similarity = None if similarities is None else similarities[unpadded]
            scores.append(Scores(pair, grids, sharpness * cosines[unpadded], evidence, similarity))
        return scores

    def _similarities(self, cosines: Array) -> Array | None:
        """Squash cosines to between 0 and 1, or return None if their level means nothing."""
        if self._config.centred or max(self._config.layers) < _MIN_LAYER_FOR_SIMILARITY:
            return None
        return similarities_of(cosines)

    def _encode_apart(self, sentences: Sequence[Words]) -> list[EncodedBatch]:
        """Encode sentences together, and return a batch of one for each, to be reused later."""
        encoded = self._encoder.batch(sentences)
        return [encoded.only(index) for index in range(len(sentences))]

    def _encode_sides(
        self, pairs: Sequence[Pair], repeated: Mapping[Words, EncodedBatch]
    ) -> tuple[PaddedSide, PaddedSide]:
        """Encode the sentences that are not in `repeated`, and return sources and targets."""
        sentences = dict.fromkeys(chain(*pairs))
        new = [words for words in sentences if words not in repeated]
        reused = [words for words in sentences if words in repeated]
        batches = [self._encoder.batch(new)] if new else []
        encoded = concatenate_batches(batches + [repeated[words] for words in reused])
        indices = {words: index for index, words in enumerate(new + reused)}
        return (
            PaddedSide(encoded, [indices[pair.source] for pair in pairs]),
            PaddedSide(encoded, [indices[pair.target] for pair in pairs]),
        )


def similarities_of(cosines: Array) -> Array:
    """Squash the cosines of LaBSE's middle layers to similarities between 0 and 1."""
    return 1 / (1 + np.exp((_SIGMOID_MIDPOINT - cosines) / _SIGMOID_WIDTH))


def _subword_grids(
    padded: Array, source_sizes: Array, target_sizes: Array
) -> dict[Direction, SubwordScores]:
    """Cut the padding off a pair's subword scores, and return them for both directions.

    The sizes give the number of subwords in each word.
    """
    starts = (sizes.cumsum() - sizes for sizes in (source_sizes, target_sizes))
    grid = SubwordScores(padded[: source_sizes.sum(), : target_sizes.sum()], *starts)
    return {"forward": grid, "reverse": grid}
