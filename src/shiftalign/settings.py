"""What a user may choose about an alignment, and the checks that need no model."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from shiftalign.errors import ShiftalignError
from shiftalign.links.symmetrize import RULES

TRANSLATION_METHODS = ("shift-aet", "shift-att", "naive-att")
TRAINED_BASELINES = ("add-sgd", "mtl-fullc", "bao-guided")
GRADIENT_METHODS = ("smoothgrad", "sd-smoothgrad")
BASELINES = ("pd", *GRADIENT_METHODS, *TRAINED_BASELINES)
STATISTICAL_METHODS = ("fast-align", "ibm4")
METHODS = (*TRANSLATION_METHODS, "similarity", *BASELINES, *STATISTICAL_METHODS)
MAX_SAMPLES = 1000
DECODERS = ("argmax", "hmm", "learned")
MERGES = (*RULES, "forward", "reverse")

Layer = tuple[int, ...] | Literal["all", "auto"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None leaves a choice to the model."""

    langs: tuple[str, str] | None = None
    method: str | None = None
    layer: Layer | None = None
    heads: str | None = None
    decoder: str | None = None
    symmetrize: str | None = None
    threshold: float | None = None
    final_punctuation: bool = True
    fast: bool = False
    samples: int | None = None

    @property
    def points(self) -> bool:
        """Whether layers or heads are named."""
        return self.layer is not None or self.heads is not None

    @property
    def needs_both(self) -> bool:
        """Whether the layers or heads speak of two directions."""
        two_layers = isinstance(self.layer, tuple) and len(self.layer) == 2
        return two_layers or self.layer == "auto" or "/" in (self.heads or "")

    def __post_init__(self) -> None:
        _check_choice("--method", self.method, METHODS)
        _check_choice("--decoder", self.decoder, DECODERS)
        _check_choice("--symmetrize", self.symmetrize, MERGES)
        if self.threshold is not None and not (
            isinstance(self.threshold, Real) and 0 <= self.threshold <= 1
        ):
            raise ShiftalignError(
                f"--threshold is a probability from 0 to 1, not {self.threshold!r}"
            )
        if self.layer is not None and self.heads is not None:
            raise ShiftalignError("give --layer or --heads, not both")
        if self.method in ("shift-aet", *BASELINES, *STATISTICAL_METHODS) and self.points:
            raise ShiftalignError(f"--layer and --heads are not for {self.method}")
        if self.samples is not None and self.method not in GRADIENT_METHODS:
            raise ShiftalignError(f"--samples is for --method {' or '.join(GRADIENT_METHODS)}")
        if self.samples is not None and self.samples not in range(1, MAX_SAMPLES + 1):
            raise ShiftalignError(f"--samples is from 1 to {MAX_SAMPLES}, not {self.samples!r}")
        if self.layer is not None and self.fast:
            raise ShiftalignError("give --layer or --fast, not both: --fast has its own layers")
        if self.symmetrize and self.decoder not in (None, "argmax"):
            raise ShiftalignError(
                f"--symmetrize is for --decoder argmax; {self.decoder} merges directions itself"
            )


def learns(method: str | None, models: Collection[object]) -> bool:
    """Whether the method is trained on the very pairs that it aligns, and so needs them all."""
    return method in STATISTICAL_METHODS and not models


def parse_langs(langs: str | tuple[str, str] | None) -> tuple[str, str] | None:
    if langs is None:
        return None
    codes = [code.strip() for code in (langs.split(",") if isinstance(langs, str) else langs)]
    if len(codes) != 2 or not all(codes):
        raise ShiftalignError(f"--langs takes two codes, source first, as in en,fr; not {langs!r}")
    return codes[0], codes[1]


def parse_layer(layer: int | tuple[int, int] | str | None) -> Layer | None:
    if layer is None:
        return None
    if layer in ("all", "auto"):
        return "all" if layer == "all" else "auto"
    items = [str(k) for k in layer] if isinstance(layer, tuple | list) else str(layer).split(",")
    if not 1 <= len(items) <= 2 or not all(k.strip().isdecimal() and len(k) < 9 for k in items):
        raise ShiftalignError(f"--layer takes N, FORWARD,REVERSE, all or auto; not {layer!r}")
    return tuple(map(int, items))


def _check_choice(flag: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise ShiftalignError(f"{flag} is one of {', '.join(choices)}; not {value!r}")
