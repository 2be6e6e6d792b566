"""The interfaces of a method: what it is loaded from, and what it offers to the pipeline.

A `LoadedMethod` gives a `Scorer`, which turns pairs into score matrices. That is all that most
methods write. The pipeline itself sees only a `LinkerFactory`, which gives a `WindowLinker` for
each input. `linking.py` builds that factory from scorers and the decoders that all methods share.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from shiftalign.backbones.backbone import Backbone
from shiftalign.decoding.scores import Scores
from shiftalign.folders.head_folder import LinkHead
from shiftalign.links.alignment import Alignment, Line
from shiftalign.links.batch import AlignmentBatch
from shiftalign.methods.language_check import LanguageCheck
from shiftalign.methods.models import Model
from shiftalign.methods.settings import LinkChoice, Settings
from shiftalign.methods.table import Method
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Weights
from shiftalign.runtime.replicas import Replicate
from shiftalign.text.subwords import Tokenizers
from shiftalign.text.words import Pair, SentencePair

BatchScorer = Callable[[Sequence[Pair]], list[Scores]]
"""A function that returns the score matrices of each pair in a batch."""

Progress = Callable[[int, int], object]
"""A function that is called with the amount of work that is done, and with the total."""

TeachHead = Callable[[Any, Any, int, Engine], Weights]
"""A function that adapts a method's head to the default model's links, and returns its weights.

It takes what the method has learned, its corpus, the number of pairs to label, and the engine.
Training lies above the methods, so whoever loads a method hands this function down to it.
"""


class Scorer(Protocol):
    """Turns batches of pairs into score matrices.

    It may also have `cpu_batch_subwords`, which is how many subwords a batch should hold on a CPU.
    """

    @property
    def vocabularies(self) -> Sequence[Tokenizers]:
        """Return the source and target tokenizers of each model that it runs."""

    @property
    def capacity(self) -> int:
        """Return the most subwords that it takes on one side of a pair."""

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        """Return a function that scores any batch of these pairs. Threads may share it.

        No pair is over capacity, and every word has at least one subword.
        """


@dataclass(frozen=True)
class WindowLinker:
    """Turns windows of one input into links, with all that was chosen or learned for it."""

    align: Callable[[Sequence[Pair]], list[Alignment]]
    """A function that returns one alignment for each pair of a window."""
    language_check: LanguageCheck | None = None
    """A check that watches the input's alignments for a language that the model does not know."""
    learned_digest: Callable[[], str] | None = None
    """A function that returns a digest of what was learned, if the weights do not cover that."""
    pharaoh: Callable[[Sequence[SentencePair]], list[Line]] | None = None
    """A function that returns `align`'s results as Pharaoh lines, if it is the quicker way.

    It splits any strings into words itself.
    """
    batch: Callable[[Sequence[Pair]], AlignmentBatch] | None = None
    """A function that returns `align`'s links as arrays, if it is the quicker way."""


class LinkerFactory(ABC):
    """Makes a `WindowLinker` for each input. This is how the pipeline runs every method."""

    decoder_name: str
    """The decoder that picks the links: "learned", "hmm" or "argmax"."""
    shards_at_once: int = 1
    """How many parts of a file to align at a time, which helps only a very fast method."""
    checks_tokenised_numbers: bool = True
    """Whether to warn of differing numbers in tokenised pairs, as is always done in raw ones."""
    can_gloss: bool = False
    """Whether its linkers can follow a `LinkChoice` that asks for `gloss`."""

    @abstractmethod
    def learn(
        self, pairs: Iterable[SentencePair], progress: Progress | None, replicate: Replicate
    ) -> tuple[list[Pair], Any]:
        """Read as much of an input as the method needs before it can align any of it.

        The pairs' strings are not yet split into words, since a method may do that faster itself.

        Returns:
            The pairs on which open choices are to be made, and whatever else was learned. Both can
            be pickled, so that other processes can make the same linker.
        """

    @abstractmethod
    def linker(self, first_pairs: Sequence[Pair], learned: Any, choice: LinkChoice) -> WindowLinker:
        """Return a linker for what `learn` gave, which keeps the links that `choice` asks for."""


@dataclass(frozen=True)
class MethodRequest:
    """Holds all that a method is loaded from."""

    method: Method
    """The method's row in the table of methods."""
    model: Model
    """A model of the kind that the row asks for."""
    settings: Settings
    engine: Engine
    reverse_model: Any = None
    """The model for the other direction, as the caller named it. It is not yet loaded."""
    fused: bool = False
    """Whether the method runs together with another."""
    teach_head: TeachHead | None = None
    """The function that teaches the head, which is needed if `settings.teach` is set."""


class LoadedMethod(ABC):
    """A method whose model is loaded. No call may change what a later one gives."""

    description: str
    """The names of the method and its model, for the notice at the start of a run."""
    backbones: Sequence[Backbone] = ()
    """The networks that the method runs. That of the main model comes first."""
    link_head: LinkHead | None = None
    """A trained head that can decode the method's scores, if there is one."""

    @abstractmethod
    def scorer(self, first_pairs: Sequence[Pair]) -> Scorer:
        """Return a scorer for one input, with any open choices made on its first pairs.

        A method that learns from its input is given all the pairs.
        """

    def for_input(self, first_pairs: Sequence[Pair]) -> "LoadedMethod":
        """Return the method that is to score the input with these first pairs.

        That is this one, unless its model was trained on text whose sides were the other way round.
        """
        return self

    def language_check(self, decoder_name: str) -> LanguageCheck | None:
        """Return a new check that the model knows an input's languages, if the method has one."""
        return None

    def linker_factory(self, fused_with: "LoadedMethod | None") -> LinkerFactory | None:
        """Return the method's own way from pairs to links, or None to use the shared decoders.

        Only a method so fast that a score matrix for each pair would slow it needs its own.
        """
        return None
