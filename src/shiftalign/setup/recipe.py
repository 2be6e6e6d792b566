"""Load a user's models, and settle on the method and decoder that they and the settings allow."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from shiftalign.decoding.argmax import Argmax
from shiftalign.decoding.hmm import Hmm
from shiftalign.decoding.learned import Learned
from shiftalign.engines.engine import Engine
from shiftalign.errors import ShiftalignError
from shiftalign.methods.fusion import Fusion
from shiftalign.methods.scores import Method
from shiftalign.methods.similarity import Similarity
from shiftalign.models.backbone import Backbone
from shiftalign.models.head_folder import LinkHead
from shiftalign.settings import Settings
from shiftalign.setup.attention import AttentionSetup
from shiftalign.setup.directions import find_directions
from shiftalign.setup.loading import load_model
from shiftalign.setup.similarity import DEFAULT_ENCODER, find_head, find_reading
from shiftalign.text.words import Pair

_WEAK = 0.02


class Recipe:
    def __init__(
        self, models: Sequence[Any], reverse_model: Any, settings: Settings, engine: Engine
    ) -> None:
        _check_before_loading(models, reverse_model, settings)
        models = models or [DEFAULT_ENCODER]
        loaded = [load_model(source, engine) for source in models]
        encoders = [(model.backbone, model.head) for model in loaded if not model.translates]
        translators = [model for model in loaded if model.translates]
        if len(encoders) > 1 or len(translators) > 1:
            raise ShiftalignError(
                "fusion takes one encoder and one translation model. For a translation model's "
                "other direction, use --reverse-model"
            )
        self._names = " fused with ".join(model.name for model in loaded)
        self._names += " (fast)" * settings.fast
        self._attention: AttentionSetup | None = None
        self._similarity: Similarity | None = None

        if translators:
            if settings.method == "similarity" or (settings.fast and not encoders):
                flag = "--fast" if settings.fast else "--method similarity"
                raise ShiftalignError(f"{flag} is for an encoder, not {translators[0].name}")
            directions = find_directions(translators[0], reverse_model, settings.langs)
            self._attention = AttentionSetup(directions, settings)
            ways = " and ".join(t.direction for t in directions.translators)
            self._names += f", {self._attention.name} {ways}"
            if not encoders and settings.symmetrize:
                self._attention.check_merge(settings.symmetrize)
        else:
            _refuse_attention_settings(encoders[0][0].name, reverse_model, settings)

        head = self._set_up_encoder(*encoders[0], settings) if encoders else None
        self._decoder_name = _decoder_name(settings, head)
        self.decoder = _decoder(self._decoder_name, settings, head, engine)
        self.weak_decoder = self.decoder
        """Also gives the links that are too weak to be reported, unless a threshold was set."""
        if settings.threshold is None and self._decoder_name != "argmax":
            self.weak_decoder = copy(self.decoder)
            self.weak_decoder.threshold = _WEAK

    def method(self, first_pairs: Sequence[Pair]) -> Method:
        if self._attention is None:
            assert self._similarity is not None
            return self._similarity
        attention = self._attention.method(first_pairs)
        return attention if self._similarity is None else Fusion(self._similarity, attention)

    def _set_up_encoder(
        self, encoder: Backbone, own_head: LinkHead | None, settings: Settings
    ) -> LinkHead | None:
        """Gives the head, if one fits the layers."""
        head = None if settings.layer else find_head(encoder, own_head, fast=settings.fast)
        if head and _decoder_name(settings, head) == "learned":
            self._similarity = Similarity(encoder, head.reading, head.vector_layer)
        else:
            reading = head.reading if head and settings.fast else None
            self._similarity = Similarity(encoder, reading or find_reading(encoder, settings.layer))
        return head

    def __str__(self) -> str:
        return f"{self._names}, {self._decoder_name} decoder"


def _check_before_loading(models: Sequence[Any], reverse_model: Any, settings: Settings) -> None:
    if len(models) > 2:
        raise ShiftalignError("--model can be given twice at most")
    if len(models) == 2 and settings.layer:
        raise ShiftalignError("--layer cannot tell two fused models apart; leave it out")
    if not models:
        _refuse_attention_settings(DEFAULT_ENCODER, reverse_model, settings)


def _refuse_attention_settings(encoder: str, reverse_model: Any, settings: Settings) -> None:
    given = {
        f"--method {settings.method}": settings.method not in (None, "similarity"),
        "--heads": settings.heads is not None,
        "--reverse-model": reverse_model is not None,
    }
    for flag in filter(given.get, given):
        raise ShiftalignError(
            f"{flag} needs a translation model as --model, such as google-t5/t5-small; "
            f"{encoder} is an encoder"
        )


def _decoder_name(settings: Settings, head: LinkHead | None) -> str:
    return settings.decoder or ("argmax" if settings.symmetrize else "learned" if head else "hmm")


def _decoder(
    name: str, settings: Settings, head: LinkHead | None, engine: Engine
) -> Argmax | Hmm | Learned:
    if name == "argmax":
        return Argmax(settings.symmetrize or Argmax.rule, settings.threshold or 0.0)
    threshold = 0.5 if settings.threshold is None else settings.threshold
    if name == "hmm":
        return Hmm(threshold)
    if head is None:
        raise ShiftalignError(
            "--decoder learned needs a link head: use the default encoder or a folder from "
            "'shiftalign tune', and no --layer"
        )
    return Learned(head.weights, engine, threshold)
