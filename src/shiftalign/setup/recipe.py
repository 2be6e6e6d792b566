"""Load a user's models, and settle on the method and decoder that they and the settings allow."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any

from shiftalign.decoding.argmax import Argmax
from shiftalign.decoding.hmm import Hmm
from shiftalign.decoding.learned import Learned
from shiftalign.engines.engine import Engine
from shiftalign.errors import ShiftalignError
from shiftalign.methods import fusion
from shiftalign.methods.scores import Method
from shiftalign.methods.similarity import Similarity
from shiftalign.methods.statistical import Statistical
from shiftalign.models import folder, statistical, statistical_folder
from shiftalign.models.head_folder import LinkHead
from shiftalign.settings import BASELINES, STATISTICAL_METHODS, Settings, learns
from shiftalign.setup.attention import AttentionSetup
from shiftalign.setup.baselines import BaselineSetup
from shiftalign.setup.directions import find_directions, is_swapped, warn_of_sides
from shiftalign.setup.loading import Loaded, load_model
from shiftalign.setup.similarity import DEFAULT_ENCODER, find_head, find_reading
from shiftalign.text.words import Pair

_WEAK = 0.02


class Recipe:
    def __init__(
        self, models: Sequence[Any], reverse_model: Any, settings: Settings, engine: Engine
    ) -> None:
        self._settings, self._engine = settings, engine
        self._names: list[str] = []
        self._similarity: Similarity | None = None
        self._translation: AttentionSetup | BaselineSetup | None = None
        self._statistical: Statistical | None = None
        self.learns = learns(settings.method, models)
        """Whether `method` must be given all the pairs."""
        models = models or [DEFAULT_ENCODER] * (not self.learns)
        tables = [source for source in models if folder.kind_of(source) in STATISTICAL_METHODS]
        neural = [source for source in models if folder.kind_of(source) not in STATISTICAL_METHODS]
        _check_before_loading(tables, neural, reverse_model, settings)
        loaded = [load_model(source, engine) for source in neural]
        self._folders = [Path(source) for source in models if folder.is_model_folder(source)]
        self._backbones = [model.backbone for model in loaded]
        encoders = [model for model in loaded if not model.translates]
        translators = [model for model in loaded if model.translates]
        if max(map(len, (encoders, translators, tables))) > 1:
            raise ShiftalignError(
                "fusion takes two models of different kinds: an encoder, a translation model or a "
                "statistical one. For a translation model's other direction, use --reverse-model"
            )
        if encoders and not translators:
            _refuse_attention_settings(encoders[0].name, "an encoder", reverse_model, settings)
        if settings.fast and not encoders:
            raise ShiftalignError(f"--fast is for an encoder, not {(*models, settings.method)[0]}")
        head = self._set_up_encoder(encoders[0]) if encoders else None
        if translators:
            self._set_up_translator(translators[0], reverse_model, alone=len(models) == 1)
        if tables or self.learns:
            self._set_up_statistical(tables)
        self._decoder_name = _decoder_name(settings, head)
        self.decoder = _decoder(self._decoder_name, settings, head, engine)
        self.weak_decoder = self.decoder
        """Also gives the links that are too weak to be reported, unless a threshold was set."""
        if settings.threshold is None and self._decoder_name != "argmax":
            self.weak_decoder = copy(self.decoder)
            self.weak_decoder.threshold = _WEAK

    def method(self, first_pairs: Sequence[Pair]) -> Method:
        if self.learns:
            name, threads = str(self._settings.method), self._engine.threads
            return Statistical(statistical.learn(name, first_pairs, threads))
        if self._statistical and self._statistical.fits_better_swapped(first_pairs):
            warn_of_sides(self._statistical_langs)
        translation = self._translation and self._translation.method(first_pairs)
        parts: list[Method] = [k for k in (self._similarity, translation, self._statistical) if k]
        if len(parts) == 1:
            return parts[0]
        weight = fusion.STATISTICAL_WEIGHT if self._statistical else fusion.ATTENTION_WEIGHT
        return fusion.Fusion(parts[0], parts[1], weight)

    def fingerprints(self) -> list[str]:
        """Of all the weights, whatever their names and places."""
        backbones = dict.fromkeys(backbone.spec.fingerprint for backbone in self._backbones)
        return [*backbones, *map(folder.fingerprint, self._folders)]

    def _set_up_encoder(self, model: Loaded) -> LinkHead | None:
        """Gives the head, if one fits the layers."""
        settings, encoder = self._settings, model.backbone
        head = None if settings.layer else find_head(encoder, model.head, fast=settings.fast)
        if head and _decoder_name(settings, head) == "learned":
            self._similarity = Similarity(encoder, head.reading, head.vector_layer)
        else:
            reading = head.reading if head and settings.fast else None
            self._similarity = Similarity(encoder, reading or find_reading(encoder, settings.layer))
        self._names.append(model.name + " (fast)" * settings.fast)
        return head

    def _set_up_translator(self, model: Loaded, reverse_model: Any, *, alone: bool) -> None:
        settings = self._settings
        if settings.method == "similarity":
            raise ShiftalignError(f"--method similarity is for an encoder, not {model.name}")
        directions = find_directions(model, reverse_model, settings.langs)
        self._backbones += [translator.backbone for translator in directions.translators]
        if alone and settings.symmetrize:
            directions.check_merge(settings.symmetrize)
        name = settings.method or (None if settings.points else directions.method)
        if alone and settings.symmetrize in ("forward", "reverse") and not settings.needs_both:
            directions = directions.only(settings.symmetrize)
        if name in BASELINES:
            self._translation = BaselineSetup(str(name), directions, settings)
        else:
            self._translation = AttentionSetup(directions, settings)
        ways = " and ".join(t.direction for t in directions.translators)
        self._names.append(f"{model.name}, {self._translation.name} {ways}")

    def _set_up_statistical(self, tables: Sequence[Any]) -> None:
        if self.learns:
            statistical.library(str(self._settings.method))
            self._names.append(f"{self._settings.method}, trained on the input")
            return
        model, langs = statistical_folder.load(Path(tables[0]))
        swapped = is_swapped(langs, str(tables[0]), self._settings.langs)
        self._statistical = Statistical(model.swapped() if swapped else model)
        self._statistical_langs = (langs[1], langs[0]) if swapped else langs
        self._names.append(f"{tables[0]} ({model.method})")

    def __str__(self) -> str:
        return f"{' fused with '.join(self._names)}, {self._decoder_name} decoder"


def _check_before_loading(
    tables: Sequence[Any], neural: Sequence[Any], reverse_model: Any, settings: Settings
) -> None:
    n_models, method = len(tables) + len(neural), settings.method
    if n_models > 2:
        raise ShiftalignError("--model can be given twice at most")
    if len(neural) == 2 and settings.layer:
        raise ShiftalignError("--layer cannot tell two fused models apart; leave it out")
    if (
        method in STATISTICAL_METHODS
        and n_models
        and (neural or folder.kind_of(tables[0]) != method)
    ):
        raise ShiftalignError(
            f"--method {method} takes no --model but a folder from 'train --method {method}'. To "
            "fuse that folder with another model, give both as --model, and no --method"
        )
    if not neural:
        if settings.layer or method == "similarity":
            raise ShiftalignError("a statistical model has no layers to read")
        name = str(tables[0] if tables else method)
        _refuse_attention_settings(name, "statistical", reverse_model, settings)
    elif list(neural) == [DEFAULT_ENCODER]:
        _refuse_attention_settings(DEFAULT_ENCODER, "an encoder", reverse_model, settings)


def _refuse_attention_settings(
    name: str, kind: str, reverse_model: Any, settings: Settings
) -> None:
    own = (None, "similarity", *STATISTICAL_METHODS)
    given = {
        f"--method {settings.method}": settings.method not in own,
        "--heads": settings.heads is not None,
        "--reverse-model": reverse_model is not None,
    }
    for flag in filter(given.get, given):
        raise ShiftalignError(
            f"{flag} needs a translation model as --model, such as google-t5/t5-small; "
            f"{name} is {kind}"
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
