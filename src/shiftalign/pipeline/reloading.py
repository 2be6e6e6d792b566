"""Pickle something that has loaded models, as the way to load them again."""

import multiprocessing
import os
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from shiftalign.backbones.backbone import Backbone
from shiftalign.errors import ShiftalignError
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.forking import ForkSafeLock


class HasIdentity(Protocol):
    """Two that share their identity give the same results."""

    @property
    def identity(self) -> list[str]: ...


Loaded = TypeVar("Loaded", bound=HasIdentity)

_last_in_worker: dict[bytes, Any] = {}


class Reloadable(Generic[Loaded]):
    """Holds `load(models, engine, *arguments)`. A copy loads at first use, and checks weights.

    A model that was given in memory has no name to be loaded by, so its converted form is carried.
    """

    def __init__(
        self, load: Callable[..., Loaded], models: Sequence[Any], engine: Engine, *arguments: Any
    ) -> None:
        self._load, self._arguments, self._folder = load, (engine, *arguments), _current_folder()
        self._models = [_named_or_converted(model, engine) for model in models]
        self._loaded: Loaded | None = load(self._models, *self._arguments)
        self._identity: list[str] = []
        self._lock = ForkSafeLock()

    def get(self) -> Loaded:
        with self._lock:
            if self._loaded is None:
                self._loaded = self._load_again()
            return self._loaded

    def __getstate__(self) -> dict[str, Any]:
        identity = self._identity if self._loaded is None else self._loaded.identity
        return vars(self) | {"_loaded": None, "_identity": identity, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=ForkSafeLock())

    def _load_again(self) -> Loaded:
        # A pool sends its function again with every task, which must not mean loading again.
        key = pickle.dumps([self._load, self._identity, self._arguments])
        if key in _last_in_worker:
            return _last_in_worker[key]
        loaded = self._load([self._found(model) for model in self._models], *self._arguments)
        if loaded.identity != self._identity:
            raise ShiftalignError("the model's weights have changed since this copy was pickled")
        if multiprocessing.parent_process():
            _last_in_worker.clear()
            _last_in_worker[key] = loaded
        return loaded

    def _found(self, model: Any) -> Any:
        """A relative path is from the folder that was current at first."""
        if isinstance(model, str) and self._folder and self._folder != _current_folder():
            return str(self._folder / model) if (self._folder / model).exists() else model
        return model


def _named_or_converted(model: Any, engine: Engine) -> Any:
    if model is None:
        return None
    return str(model) if isinstance(model, str | os.PathLike) else Backbone.load(model, engine)


def _current_folder() -> Path | None:
    try:
        return Path.cwd()
    except OSError:  # It has been deleted.
        return None
