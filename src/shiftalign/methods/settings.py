"""What a user may choose about an alignment, and the checks that need no model."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from shiftalign.errors import ShiftalignError
from shiftalign.links.symmetrize import RULES
from shiftalign.methods.table import METHODS, Method
from shiftalign.text.values import optional_text, plain, whole_number

MAX_SAMPLES = 1000
MAX_TAUGHT_PAIRS = 50_000
DECODERS = ("argmax", "hmm", "learned")
MERGES = (*RULES, "forward", "reverse")

Layer = tuple[int, ...] | Literal["all", "auto"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of `Aligner` that can change links. None leaves a choice to the model."""

    langs: tuple[str, str] | None = None
    method: Method | None = None
    layer: Layer | None = None
    heads: str | None = None
    decoder: str | None = None
    symmetrize: str | None = None
    threshold: float | None = None
    final_punctuation: bool = True
    fast: bool = False
    samples: int | None = None
    teach: int | None = None

    @property
    def names_layers(self) -> bool:
        """Whether --layer or --heads is given."""
        return self.layer is not None or self.heads is not None

    @property
    def needs_both_directions(self) -> bool:
        """Whether the layers or heads speak of two directions."""
        two_layers = isinstance(self.layer, tuple) and len(self.layer) == 2
        return two_layers or self.layer == "auto" or "/" in (self.heads or "")

    def decoder_name(self, *, has_link_head: bool) -> str:
        if self.decoder:
            return self.decoder
        if self.symmetrize:
            return "argmax"
        return "learned" if has_link_head else "hmm"

    def __post_init__(self) -> None:
        _check_choice("--decoder", self.decoder, DECODERS)
        _check_choice("--symmetrize", self.symmetrize, MERGES)
        optional_text("--heads", self.heads)
        if self.threshold is not None and not (
            isinstance(self.threshold, Real) and 0 <= self.threshold <= 1
        ):
            raise ShiftalignError(
                f"--threshold is a probability from 0 to 1, not {self.threshold!r}"
            )
        if self.layer is not None and self.heads is not None:
            raise ShiftalignError("give --layer or --heads, not both")
        if self.method and self.names_layers and not self.method.takes_layers:
            raise ShiftalignError(f"--layer and --heads are not for {self.method.name}")
        if self.samples is not None:
            self._check_samples()
        if self.teach is not None:
            self._check_teach()
        if self.layer is not None and self.fast:
            raise ShiftalignError("give --layer or --fast, not both: --fast has its own layers")
        if self.symmetrize and self.decoder not in (None, "argmax"):
            raise ShiftalignError(
                f"--symmetrize is for --decoder argmax; {self.decoder} merges directions itself"
            )

    def _check_teach(self) -> None:
        taught = [k for k in METHODS.values() if k.training and k.training.from_teacher]
        if self.method not in taught:
            names = " or ".join(method.name for method in taught)
            raise ShiftalignError(f"--teach is for --method {names}")
        whole_number("--teach", self.teach, MAX_TAUGHT_PAIRS)
        if self.decoder_name(has_link_head=not self.fast) != "learned":
            raise ShiftalignError(
                "--teach adapts the head, which --fast and the other decoders leave out"
            )

    def _check_samples(self) -> None:
        if self.method is None or self.method.default_samples is None:
            names = [method.name for method in METHODS.values() if method.default_samples]
            raise ShiftalignError(f"--samples is for --method {' or '.join(names)}")
        if not isinstance(self.samples, int) or not 1 <= self.samples <= MAX_SAMPLES:
            raise ShiftalignError(f"--samples is from 1 to {MAX_SAMPLES}, not {self.samples!r}")


def parse_method(name: str | None, allowed: Collection[str] = METHODS.keys()) -> Method | None:
    _check_choice("--method", name, allowed)
    return None if name is None else METHODS[name]


def parse_langs(langs: str | tuple[str, str] | None) -> tuple[str, str] | None:
    if langs is None:
        return None
    given = langs.split(",") if isinstance(langs, str) else plain(langs)
    given = list(given) if isinstance(given, Iterable) else []
    codes = [code.strip() if isinstance(code, str) else "" for code in given]
    if len(codes) != 2 or not all(codes):
        raise ShiftalignError(f"--langs takes two codes, source first, as in en,fr; not {langs!r}")
    return codes[0], codes[1]


def parse_layer(layer: int | tuple[int, int] | str | None) -> Layer | None:
    if layer is None:
        return None
    layer = plain(layer)
    if layer in ("all", "auto"):
        return "all" if layer == "all" else "auto"
    if isinstance(layer, tuple | list):
        items = [str(number) for number in layer]
    else:
        items = str(layer).split(",")
    if not 1 <= len(items) <= 2 or not all(k.strip().isdecimal() and len(k) < 9 for k in items):
        raise ShiftalignError(f"--layer takes N, FORWARD,REVERSE, all or auto; not {layer!r}")
    return tuple(map(int, items))


def _check_choice(flag: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise ShiftalignError(f"{flag} is one of {', '.join(choices)}; not {value!r}")
