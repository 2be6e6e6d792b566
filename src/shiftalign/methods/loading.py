"""From a user's models and settings to the method that reads each model."""

from collections.abc import Sequence
from typing import Any

from shiftalign.errors import ShiftalignError, require
from shiftalign.methods.base import LoadedMethod, MethodRequest
from shiftalign.methods.models import DEFAULT_ENCODER, Model, method_of_folder, open_model
from shiftalign.methods.settings import Settings
from shiftalign.methods.table import DEFAULT_METHODS, Method, ModelKind, resolve
from shiftalign.runtime.engine import Engine


def load_methods(
    sources: Sequence[Any], reverse_model: Any, settings: Settings, engine: Engine
) -> dict[ModelKind, LoadedMethod]:
    """One for each model, in their order. With no model, the default encoder is read."""
    learns = learns_from_input(settings.method, sources)
    if not learns:
        sources = sources or [DEFAULT_ENCODER]
    _check_before_loading(sources, reverse_model, settings, learns)
    models = [open_model(source, engine) for source in sources]
    if settings.method and learns:
        models.append(Model(settings.method.name, settings.method.reads))
    _check(models, reverse_model, settings)
    loaded = {}
    for model in models:
        method, fused = method_for(model, settings), len(models) > 1
        request = MethodRequest(method, model, settings, engine, reverse_model, fused)
        loaded[model.kind] = load_method(request)
    return loaded


def learns_from_input(method: Method | None, sources: Sequence[Any]) -> bool:
    """Whether the method is trained on the very pairs that it aligns, and so needs them all."""
    if method is None or not method.learns_from_input:
        return False
    if method.links_itself:
        return method not in map(method_of_folder, sources)
    return not sources


def load_method(request: MethodRequest) -> LoadedMethod:
    method = request.method
    if method.needs_own_folder and request.model.trained_for is not method:
        raise ShiftalignError(
            f"--method {method.name} needs a trained module, in a folder that was trained for it: "
            f"'shiftalign tune --method {method.name}' gives a translation model one, and "
            "'shiftalign train' makes a whole model"
        )
    method.check_installed()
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


def runs_no_network(settings: Settings, sources: Sequence[Any]) -> bool:
    """Such a method computes in float32 on the CPU, and need not wait for a GPU to be tried."""
    methods = list(map(method_of_folder, sources)) or [settings.method]
    return not settings.teach and all(method and method.links_itself for method in methods)


def _check_before_loading(
    sources: Sequence[Any], reverse_model: Any, settings: Settings, learns: bool
) -> None:
    """As much as can be told without a download."""
    if len(sources) > 2:
        raise ShiftalignError("--model can be given twice at most")
    if learns and len(sources) > 1:
        raise ShiftalignError(
            "a method that learns from the input is fused with one --model at most"
        )
    if settings.teach and sources:
        raise ShiftalignError(
            "--teach takes no --model: the default model teaches. To keep what it taught, give "
            "--teach to 'train'"
        )
    if settings.method:
        settings.method.check_installed()
    trained_for = [method_of_folder(source) for source in sources]
    method = settings.method
    is_statistical = method and method.reads is ModelKind.STATISTICAL and not method.links_itself
    if method and is_statistical and sources and trained_for != [method]:
        raise ShiftalignError(
            f"--method {method.name} takes no --model but a folder from 'train --method "
            f"{method.name}'. To fuse that folder with another model, give both as --model, and "
            "no --method"
        )
    if list(sources) == [DEFAULT_ENCODER] and not learns:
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
    if settings.fast and (len(models) > 1 or not method_for(models[0], settings).links_itself):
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
