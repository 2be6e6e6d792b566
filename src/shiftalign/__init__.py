"""Word alignment. The names in ``__all__`` are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Alignment, Link
from shiftalign.links.lexicon import LexiconEntry, lexicon
from shiftalign.pictures.picture import Picture
from shiftalign.projection.results import Placement, Projection
from shiftalign.translation.result import Term, Translation
from shiftalign.version import __version__

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner
    from shiftalign.projector import Projector
    from shiftalign.translator import Translator

__all__ = [
    "Aligner",
    "Alignment",
    "LexiconEntry",
    "Link",
    "Picture",
    "Placement",
    "Projection",
    "Projector",
    "ShiftalignError",
    "Term",
    "Translation",
    "Translator",
    "__version__",
    "lexicon",
]

# Imported on first use, so that commands which need no model start at once.
_HOMES = {"Aligner": "aligner", "Projector": "projector", "Translator": "translator"}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"shiftalign.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'shiftalign' has no attribute {name!r}")
