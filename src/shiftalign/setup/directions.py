"""Find the directions in which a user's models translate between a file's languages."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.models.aet_folder import UNNAMED, OneWay
from shiftalign.models.backbone import Backbone
from shiftalign.models.directed import DirectedModel
from shiftalign.models.languages import frames, same_language
from shiftalign.setup.loading import Loaded, load_fitted, load_model
from shiftalign.text.words import Pair

log = logging.getLogger(__name__)

_MIN_TELLING_WORDS = 4


@dataclass(frozen=True)
class Directions:
    translators: list[DirectedModel]
    """One for each direction that can be had, forward first."""
    trained: dict[DirectedModel, OneWay] = field(default_factory=dict)
    """What a folder from `train` or `tune` has for each, if that is where they come from."""
    langs: tuple[str, str] = UNNAMED
    telling_words: Sequence[Sequence[str]] = ((), ())
    method: str | None = None
    """What `trained` is for."""

    def only(self, direction: str) -> "Directions":
        return replace(self, translators=[t for t in self.translators if t.direction == direction])

    def check_merge(self, rule: str) -> None:
        if rule != self.translators[0].direction:
            self.need_both(f"--symmetrize {rule}")

    def need_both(self, what: str) -> None:
        if len(self.translators) < 2:
            remedy = "Tune again with" if self.trained else "Add"
            raise ShiftalignError(
                f"{what} needs both directions, but {self.translators[0].backbone.name} "
                f"translates only one way between these languages. {remedy} --reverse-model"
            )

    def check_sides(self, pairs: Sequence[Pair]) -> None:
        """Given its languages the wrong way round, a model gives poor links and no sign of it."""
        first, second = map(set, self.telling_words)
        n_straight = n_crossed = 0
        for pair in pairs if first else ():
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


def find_directions(model: Loaded, reverse_model: Any, langs: tuple[str, str] | None) -> Directions:
    engine = model.backbone.engine
    other = None if reverse_model is None else load_model(reverse_model, engine)
    if other and (model.aet or other.aet):
        raise ShiftalignError(
            "a folder from 'train' or 'tune' holds its own directions, and does not go with "
            "--reverse-model. To have both in one, give --reverse-model to 'tune'"
        )
    if model.aet is None:
        translators = find_translators(model.backbone, other.backbone if other else None, langs)
        return Directions(translators, langs=langs or UNNAMED)
    swapped, backbones, trained = (
        is_swapped(model.aet.langs, model.name, langs),
        [model.backbone],
        {},
    )
    for name, way in model.aet.directions.items():
        if way.model != backbones[-1].name:
            backbones.append(load_fitted(way.model, way.fingerprint, model.name, engine))
        _check_fit(way, backbones[-1], model.name, model.aet.method)
        trained[DirectedModel(backbones[-1], way.frame, reverse=(name == "reverse") != swapped)] = (
            way
        )
    source, target = model.aet.langs
    return Directions(
        sorted(trained, key=lambda translator: translator.reverse),
        trained,
        (target, source) if swapped else (source, target),
        model.aet.telling_words[:: -1 if swapped else 1],
        model.aet.method,
    )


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


def _check_fit(way: OneWay, backbone: Backbone, name: str, method: str) -> None:
    shape = backbone.weights["decoder.1.cross.query.weight"].shape if backbone.spec.decoder else ()
    if method == "shift-aet":
        fits = all(x.shape == shape[: 1 + k.endswith("weight")] for k, x in way.module.items())
    else:
        fits = bool(
            backbone.spec.decoder and 0 < way.module_layer <= backbone.spec.decoder.n_layers
        )
    if not fits or not way.module or not way.frame.decoder_start:
        raise ShiftalignError(f"the model folder {name} is damaged: its parts do not fit together")


def find_translators(
    model: Backbone, reverse_model: Backbone | None, langs: tuple[str, str] | None
) -> list[DirectedModel]:
    first = frames(model.spec.languages, langs, model.name)
    if reverse_model is None:
        return [DirectedModel(model, first[reverse], reverse=reverse) for reverse in sorted(first)]
    if reverse_model.spec.decoder is None:
        raise ShiftalignError(f"--reverse-model {reverse_model.name} is not a translation model")
    second = frames(
        reverse_model.spec.languages, langs, reverse_model.name, prefer_reverse=False in first
    )
    if langs is None and _same_languages(model, reverse_model):
        second = {}
    if False in first and True in second:
        both = [(model, first[False]), (reverse_model, second[True])]
    elif True in first and False in second:
        both = [(reverse_model, second[False]), (model, first[True])]
    else:
        raise ShiftalignError(
            f"{model.name} and --reverse-model {reverse_model.name} translate in the same direction"
        )
    return [DirectedModel(*found, reverse=bool(k)) for k, found in enumerate(both)]


def _same_languages(first: Backbone, second: Backbone) -> bool:
    a, b = first.spec.languages, second.spec.languages
    declared = a.sources.keys() != a.targets.keys()
    return declared and (a.sources.keys(), a.targets.keys()) == (b.sources.keys(), b.targets.keys())
