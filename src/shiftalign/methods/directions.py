"""Find the directions in which a user's models translate between a file's languages."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from shiftalign.backbones.backbone import Backbone
from shiftalign.backbones.directed import DirectedModel
from shiftalign.backbones.languages import same_language, special_tokens_for
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.folders import translation_folder
from shiftalign.folders.translation_folder import UNNAMED, TrainedDirection
from shiftalign.methods.base import MethodRequest
from shiftalign.methods.heads import Layers
from shiftalign.methods.models import Model, load_fitted, open_model
from shiftalign.methods.table import ModelKind
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Weights
from shiftalign.text.words import Pair

log = logger_for(__name__)

_MIN_TELLING_WORDS = 4


@dataclass(frozen=True)
class Directions:
    """The translation models that can be run between a file's two languages."""

    name: str
    models: list[DirectedModel]
    """One for each direction that can be had, forward first."""
    backbones: list[Backbone]
    """All that were loaded. That of --model comes first."""
    trained: dict[DirectedModel, TrainedDirection] = field(default_factory=dict)
    """What a folder from `train` or `tune` has for each, if that is where they come from."""
    langs: tuple[str, str] = UNNAMED
    telling_words: Sequence[Sequence[str]] = ((), ())
    """For the source and the target: words that are common on that side alone."""

    def describe(self, method_name: str) -> str:
        directions = " and ".join(model.direction for model in self.models)
        return f"{self.name}, {method_name} {directions}"

    def weights(self, model: DirectedModel, names: Sequence[str]) -> Weights:
        """Those of these names that were trained for one direction."""
        stored = self.trained[model].module
        for name in names:
            if name not in stored:
                raise ShiftalignError(f"the model folder {self.name} is damaged: it lacks {name!r}")
        return {name: stored[name] for name in names}

    def only(self, direction: str) -> "Directions":
        return replace(
            self, models=[model for model in self.models if model.direction == direction]
        )

    def check_merge(self, rule: str) -> None:
        if rule != self.models[0].direction:
            self.need_both(f"--symmetrize {rule}")

    def need_both(self, what: str) -> None:
        if len(self.models) < 2:
            remedy = "Tune again with" if self.trained else "Add"
            raise ShiftalignError(
                f"{what} needs both directions, but {self.models[0].backbone.name} "
                f"translates only one way between these languages. {remedy} --reverse-model"
            )

    def check_sides(self, pairs: Sequence[Pair]) -> None:
        """Given its languages the wrong way round, a model gives poor links and no sign of it."""
        first, second = map(set, self.telling_words)
        if not first:
            return
        n_straight = n_crossed = 0
        for pair in pairs:
            source, target = ({word.casefold() for word in words} for words in pair)
            n_straight += len(source & first) + len(target & second)
            n_crossed += len(source & second) + len(target & first)
        if n_crossed >= max(_MIN_TELLING_WORDS, 2 * n_straight):
            warn_of_sides(self.langs)


def warn_of_sides(langs: tuple[str, str]) -> None:
    log.warning(
        "the two sides seem to be the other way round from what the model expects, and links "
        "will be poor. If so, pass --langs %s,%s",
        *langs[::-1],
    )


def directions_for(request: MethodRequest) -> Directions:
    """Without a direction whose links the settings would throw away."""
    settings = request.settings
    directions = find_directions(
        request.model, request.reverse_model, settings.langs, request.engine
    )
    if request.fused or not settings.symmetrize:
        return directions
    directions.check_merge(settings.symmetrize)
    if settings.symmetrize in ("forward", "reverse") and not settings.needs_both_directions:
        return directions.only(settings.symmetrize)
    return directions


def find_directions(
    model: Model, reverse_source: Any, langs: tuple[str, str] | None, engine: Engine
) -> Directions:
    """`model` is a translation model, and `reverse_source` is --reverse-model as it was given."""
    other = None if reverse_source is None else open_model(reverse_source, engine)
    if other and other.kind is not ModelKind.TRANSLATION:
        raise ShiftalignError(f"--reverse-model {other.name} is not a translation model")
    if other and (model.folder or other.folder):
        raise ShiftalignError(
            "a folder from 'train' or 'tune' holds its own directions, and does not go with "
            "--reverse-model. To have both in one, give --reverse-model to 'tune'"
        )
    if model.backbone is None:
        return _of_folder(model.name, langs, engine)
    models = directed_models(model.backbone, other.backbone if other else None, langs)
    backbones = [model.backbone, *(directed.backbone for directed in models)]
    return Directions(model.name, models, backbones, langs=langs or UNNAMED)


def _of_folder(name: str, langs: tuple[str, str] | None, engine: Engine) -> Directions:
    folder = translation_folder.load(Path(name))
    swapped = is_swapped(folder.langs, name, langs)
    backbones: dict[str, Backbone] = {}
    trained = {}
    for direction, own in folder.directions.items():
        if own.model not in backbones:
            backbones[own.model] = load_fitted(own.model, own.fingerprint, own.digest, name, engine)
        backbone, reverse = backbones[own.model], (direction == "reverse") != swapped
        _check_fit(own, backbone, name)
        trained[DirectedModel(backbone, own.special_tokens, reverse=reverse)] = own
    models = sorted(trained, key=lambda model: model.reverse)
    langs, telling_words = folder.langs, folder.telling_words
    if swapped:
        langs, telling_words = langs[::-1], telling_words[::-1]
    return Directions(name, models, list(backbones.values()), trained, langs, telling_words)


def is_swapped(trained: tuple[str, str], name: str, langs: tuple[str, str] | None) -> bool:
    """Whether a file in `langs` is the other way round from the corpus that a model learned."""
    for names in trained, UNNAMED:
        if langs in (names, names[::-1]):
            return langs != names
    if langs is None or trained == UNNAMED:
        return False
    for swapped, own in (False, trained), (True, trained[::-1]):
        if all(map(same_language, langs, own)):
            return swapped
    raise ShiftalignError(
        f"{name} was trained on {' and '.join(trained)}, not {' and '.join(langs)}"
    )


def _check_fit(trained: TrainedDirection, backbone: Backbone, name: str) -> None:
    decoder = backbone.config.decoder
    if decoder is None or not trained.module or not trained.special_tokens.decoder_start:
        raise ShiftalignError(f"the model folder {name} is damaged: its parts do not fit together")
    Layers((trained.module_layer,)).check(decoder, f"the model in {name}")


def directed_models(
    model: Backbone, reverse_model: Backbone | None, langs: tuple[str, str] | None
) -> list[DirectedModel]:
    first = special_tokens_for(model.config.languages, langs, model.name)
    if reverse_model is None:
        return [DirectedModel(model, first[reverse], reverse=reverse) for reverse in sorted(first)]
    second = special_tokens_for(
        reverse_model.config.languages, langs, reverse_model.name, prefer_reverse=False in first
    )
    if langs is None and _same_languages(model, reverse_model):
        second = {}
    # In `first` and `second`, the key is whether the model reads the pair's target.
    if False in first and True in second:
        forward, reverse = (model, first[False]), (reverse_model, second[True])
    elif True in first and False in second:
        forward, reverse = (reverse_model, second[False]), (model, first[True])
    else:
        raise ShiftalignError(
            f"{model.name} and --reverse-model {reverse_model.name} translate in the same direction"
        )
    return [DirectedModel(*forward, reverse=False), DirectedModel(*reverse, reverse=True)]


def _same_languages(first: Backbone, second: Backbone) -> bool:
    a, b = first.config.languages, second.config.languages
    declared = a.sources.keys() != a.targets.keys()
    return declared and (a.sources.keys(), a.targets.keys()) == (b.sources.keys(), b.targets.keys())
