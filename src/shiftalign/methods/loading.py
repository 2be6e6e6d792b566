"""From a user's models and settings to the method that reads each model."""

from collections.abc import Sequence
from typing import Any

from shiftalign.errors import ShiftalignError, require
from shiftalign.methods.base import LoadedMethod, MethodRequest
from shiftalign.methods.models import DEFAULT_ENCODER, Model, method_of_folder, open_model
from shiftalign.methods.settings import Settings, learns_from_input
from shiftalign.methods.table import DEFAULT_METHODS, Method, ModelKind, resolve
from shiftalign.runtime.engine import Engine


def load_methods(
    sources: Sequence[Any], reverse_model: Any, settings: Settings, engine: Engine
) -> dict[ModelKind, LoadedMethod]:
    """One for each model, in their order. With no model, the default encoder is read."""
    if settings.method and learns_from_input(settings.method, sources):
        models = [Model(settings.method.name, settings.method.reads)]
    else:
        sources = sources or [DEFAULT_ENCODER]
        _check_before_loading(sources, reverse_model, settings)
        models = [open_model(source, engine) for source in sources]
    _check(models, reverse_model, settings)
    loaded = {}
    for model in models:
        method, fused = method_for(model, settings), len(models) > 1
        request = MethodRequest(method, model, settings, engine, reverse_model, fused)
        loaded[model.kind] = load_method(request)
    return loaded


def load_method(request: MethodRequest) -> LoadedMethod:
    method = request.method
    if method.needs_own_folder and request.model.trained_for is not method:
        raise ShiftalignError(
            f"--method {method.name} needs a trained module, in a folder that was trained for it: "
            f"'shiftalign tune --method {method.name}' gives a translation model one, and "
            "'shiftalign train' makes a whole model"
        )
    if method.needs_torch:
        require(f"--method {method.name}", "torch")
    return resolve("methods", method.loader)(request)


def method_for(model: Model, settings: Settings) -> Method:
    """The one that is asked for, or else the one that the model was trained for, if any."""
    if settings.method and settings.method.reads is model.kind:
        return settings.method
    own = model.trained_for
    if own is None:
        return DEFAULT_METHODS[model.kind]
    if settings.names_layers and not own.takes_layers:
        return DEFAULT_METHODS.get(model.kind, own)
    return own


def needs_float32(settings: Settings, sources: Sequence[Any]) -> bool:
    """Methods that run in torch cannot read int8 weights."""
    methods = [settings.method] if settings.method else map(method_of_folder, sources)
    return any(method and method.needs_torch for method in methods)


def _check_before_loading(sources: Sequence[Any], reverse_model: Any, settings: Settings) -> None:
    """As much as can be told without a download."""
    if len(sources) > 2:
        raise ShiftalignError("--model can be given twice at most")
    trained_for = [method_of_folder(source) for source in sources]
    method = settings.method
    if method and method.reads is ModelKind.STATISTICAL and trained_for != [method]:
        raise ShiftalignError(
            f"--method {method.name} takes no --model but a folder from 'train --method "
            f"{method.name}'. To fuse that folder with another model, give both as --model, and "
            "no --method"
        )
    if list(sources) == [DEFAULT_ENCODER]:
        _check([Model(DEFAULT_ENCODER, ModelKind.ENCODER)], reverse_model, settings)


def _check(models: Sequence[Model], reverse_model: Any, settings: Settings) -> None:
    kinds = {model.kind for model in models}
    if len(kinds) < len(models):
        raise ShiftalignError(
            "fusion takes two models of different kinds: an encoder, a translation model or a "
            "statistical one. For a translation model's other direction, use --reverse-model"
        )
    with_layers = kinds - {ModelKind.STATISTICAL}
    if settings.layer and len(with_layers) == 2:
        raise ShiftalignError("--layer cannot tell two fused models apart; leave it out")
    if settings.layer and not with_layers:
        raise ShiftalignError("a statistical model has no layers to read")

    needs = {}
    if settings.method:
        needs[f"--method {settings.method.name}"] = settings.method.reads
    if settings.heads is not None:
        needs["--heads"] = ModelKind.TRANSLATION
    if reverse_model is not None:
        needs["--reverse-model"] = ModelKind.TRANSLATION
    if settings.fast:
        needs["--fast"] = ModelKind.ENCODER
    for flag, kind in needs.items():
        if kind in kinds:
            continue
        given = f"{models[0].name} is {models[0].kind.value}"
        if kind is ModelKind.ENCODER:
            raise ShiftalignError(f"{flag} is for an encoder, and {given}")
        raise ShiftalignError(
            f"{flag} needs {kind.value} as --model, such as google-t5/t5-small; {given}"
        )
