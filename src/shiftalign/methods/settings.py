"""The settings that a caller may choose for an alignment, and the checks that need no model."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from shiftalign.errors import ShiftalignError
from shiftalign.links.symmetrize import RULES
from shiftalign.methods.table import METHODS, Method
from shiftalign.text.arguments import optional_text, to_builtin, whole_number

# These limits are judgements, which catch a slip of the keyboard before it costs hours.
MAX_SAMPLES = 1000
MAX_TAUGHT_PAIRS = 50_000
_MAX_LAYER_DIGITS = 8

DEFAULT_MEMORY_GB = 1.5
"""The memory for learning counts, which leaves a whole process under 2 GB."""
_MIN_MEMORY_GB, _MAX_MEMORY_GB = 0.001, 1000

DECODERS = ("argmax", "hmm", "learned")
MERGES = (*RULES, "forward", "reverse")
"""The values of `symmetrize`: a rule that merges the two directions, or one direction alone."""

Layer = tuple[int, ...] | Literal["all", "auto"]
"""A parsed `layer` argument. A tuple has one layer, or the forward and the reverse one."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Holds the arguments of `Aligner` that choose the method and its decoder, once checked.

    `Aligner` documents each field. None leaves a choice to the model.
    """

    langs: tuple[str, str] | None = None
    method: Method | None = None
    layer: Layer | None = None
    heads: str | None = None
    decoder: str | None = None
    symmetrize: str | None = None
    threshold: float | None = None
    gloss: bool = False
    final_punctuation: bool = True
    fast: bool = False
    samples: int | None = None
    teach: int | None = None
    memory: float | None = None

    @property
    def names_layers(self) -> bool:
        """Return True if the caller chose what to read, with `layer` or `heads`."""
        return self.layer is not None or self.heads is not None

    @property
    def needs_both_directions(self) -> bool:
        """Return True if `layer` or `heads` makes a choice for each of the two directions."""
        has_two_layers = isinstance(self.layer, tuple) and len(self.layer) == 2
        return has_two_layers or self.layer == "auto" or "/" in (self.heads or "")

    def decoder_name(self, *, has_link_head: bool) -> str:
        """Return the decoder that the settings name or imply, or else the best that is possible."""
        if self.decoder:
            return self.decoder
        if self.symmetrize:
            return "argmax"
        return "learned" if has_link_head else "hmm"

    def __post_init__(self) -> None:
        """Raise an error if a value is wrong, or if two of them contradict each other."""
        self._check_decoding()
        self._check_layers()
        if self.samples is not None:
            self._check_samples()
        if self.teach is not None:
            self._check_teach()
        if self.memory is not None:
            self._check_memory()

    def _check_decoding(self) -> None:
        """Check `decoder`, `symmetrize`, `threshold` and `gloss`."""
        _check_choice("`decoder`", self.decoder, DECODERS)
        _check_choice("`symmetrize`", self.symmetrize, MERGES)
        threshold = self.threshold
        is_number = isinstance(threshold, Real) and not isinstance(threshold, bool)
        if threshold is not None and not (is_number and 0 <= threshold <= 1):
            raise ShiftalignError(f"`threshold` is a probability from 0 to 1, not {threshold!r}")
        if self.symmetrize and self.decoder not in (None, "argmax"):
            raise ShiftalignError(
                f"`symmetrize` is for `decoder='argmax'`; {self.decoder} merges directions itself"
            )
        if self.gloss and (self.layer or self.decoder_name(has_link_head=True) != "learned"):
            raise ShiftalignError(
                "`gloss` is for the learned decoder, so it does not go with `layer`, `symmetrize` "
                "or another `decoder`"
            )

    def _check_layers(self) -> None:
        """Check that `layer` and `heads` go with each other, with the method and with `fast`."""
        optional_text("`heads`", self.heads)
        if self.layer is not None and self.heads is not None:
            raise ShiftalignError("give `layer` or `heads`, not both")
        if self.method and self.names_layers and not self.method.takes_layers:
            raise ShiftalignError(f"`layer` and `heads` are not for {self.method.name}")
        if self.layer is not None and self.fast:
            raise ShiftalignError("give `layer` or `fast`, not both: `fast` has its own layers")

    def _check_samples(self) -> None:
        """Check that the method draws samples, and that their number is in range."""
        if self.method is None or self.method.default_samples is None:
            sampling = [method.as_argument for method in METHODS.values() if method.default_samples]
            raise ShiftalignError(f"`samples` is for {' or '.join(sampling)}")
        if not isinstance(self.samples, int) or not 1 <= self.samples <= MAX_SAMPLES:
            raise ShiftalignError(f"`samples` is from 1 to {MAX_SAMPLES}, not {self.samples!r}")

    def _check_teach(self) -> None:
        """Check that the method has a head that can be taught, and that the head will be used."""
        if self.method is None or not self.method.can_be_taught:
            teachable = [method.as_argument for method in METHODS.values() if method.can_be_taught]
            raise ShiftalignError(f"`teach` is for {' or '.join(teachable)}")
        whole_number("`teach`", self.teach, MAX_TAUGHT_PAIRS)
        if self.decoder_name(has_link_head=not self.fast) != "learned":
            raise ShiftalignError(
                "`teach` adapts the head, which `fast` and the other decoders leave out"
            )

    def _check_memory(self) -> None:
        """Check that the method can keep to a memory budget, and that the budget is in range."""
        if self.method is None or not self.method.links_itself:
            bounded = [method.as_argument for method in METHODS.values() if method.links_itself]
            raise ShiftalignError(f"`memory` is for {' or '.join(bounded)}")
        memory = self.memory
        is_number = isinstance(memory, int | float) and not isinstance(memory, bool)
        if memory is None or not (is_number and _MIN_MEMORY_GB <= memory <= _MAX_MEMORY_GB):
            raise ShiftalignError(
                f"`memory` is in gigabytes, from {_MIN_MEMORY_GB} to {_MAX_MEMORY_GB}, "
                f"not {memory!r:.40}"
            )


@dataclass(frozen=True, kw_only=True)
class LinkChoice:
    """Says which links one input is to get. A loaded model can serve any such choice."""

    threshold: float | None = None
    """The caller's own threshold, if there is one."""
    gloss: bool = False
    """Whether the model's gloss head picks the links, in place of its usual head."""
    weak_links: bool = False
    """Whether to keep links that are too improbable to be reported, unless `threshold` is set."""


def parse_method(name: str | None, allowed: Collection[str] = METHODS.keys()) -> Method | None:
    """Return the row of the method with this name, which must be allowed, or None for None."""
    _check_choice("`method`", name, allowed)
    return None if name is None else METHODS[name]


def parse_langs(langs: str | tuple[str, str] | None) -> tuple[str, str] | None:
    """Return the source and target codes from "en,fr" or ("en", "fr"), or None for None."""
    if langs is None:
        return None
    items = langs.split(",") if isinstance(langs, str) else to_builtin(langs)
    if not isinstance(items, Iterable):
        items = []
    codes = [item.strip() if isinstance(item, str) else "" for item in items]
    if len(codes) != 2 or not all(codes):
        raise ShiftalignError(f"`langs` takes two codes, source first, as in en,fr; not {langs!r}")
    return codes[0], codes[1]


def parse_layer(layer: int | tuple[int, int] | str | None) -> Layer | None:
    """Return a tuple of one or two layers from 3, "3,4" or (3, 4). "all", "auto" and None stay."""
    if layer is None:
        return None
    layer = to_builtin(layer)
    if layer == "all":
        return "all"
    if layer == "auto":
        return "auto"
    if isinstance(layer, tuple | list):
        items = [str(number) for number in layer]
    else:
        items = str(layer).split(",")
    are_numbers = all(item.strip().isdecimal() and len(item) <= _MAX_LAYER_DIGITS for item in items)
    if len(items) not in (1, 2) or not are_numbers:
        raise ShiftalignError(f"`layer` takes N, FORWARD,REVERSE, all or auto; not {layer!r}")
    return tuple(map(int, items))


def _check_choice(argument: str, value: str | None, choices: Collection[str]) -> None:
    """Raise an error about an argument if its value is neither None nor one of the choices."""
    if value is not None and not (isinstance(value, str) and value in choices):
        raise ShiftalignError(f"{argument} is one of {', '.join(choices)}; not {value!r}")
