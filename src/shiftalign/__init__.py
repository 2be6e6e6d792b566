"""Word alignment. The names in ``__all__`` are the whole public API."""

from typing import TYPE_CHECKING

from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Alignment, Link
from shiftalign.version import __version__

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner

__all__ = ["Aligner", "Alignment", "Link", "ShiftalignError", "__version__"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that commands which need no model start at once.
    if name == "Aligner":
        from shiftalign.aligner import Aligner

        return Aligner
    raise AttributeError(f"module 'shiftalign' has no attribute {name!r}")
