"""The loaded methods and decoder behind an `Aligner`, as the rest of this package uses them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import Any

from shiftalign.backbones.backbone import whole_digest
from shiftalign.decoding.argmax import ArgmaxDecoder
from shiftalign.decoding.decoder import Decoder
from shiftalign.decoding.hmm import HmmDecoder
from shiftalign.decoding.link_head import LinkHeadDecoder, LinkHeadNetwork
from shiftalign.errors import ShiftalignError
from shiftalign.folders import description
from shiftalign.folders.head_folder import LinkHead
from shiftalign.links.alignment import Alignment
from shiftalign.links.pairs import RawPair, TokenisedPair
from shiftalign.methods.base import Scorer
from shiftalign.methods.fusion import FusionScorer
from shiftalign.methods.loading import load_methods
from shiftalign.methods.settings import Settings, learns_from_input
from shiftalign.methods.table import ModelKind
from shiftalign.pipeline.windows import WINDOW_PAIRS, align_window, checked_pair, windows
from shiftalign.runtime.engine import Engine
from shiftalign.text.values import each_checked
from shiftalign.text.words import Pair, Sentence

Pairs = Iterable[Sequence[Sentence]]

_THRESHOLD = 0.5
_WEAK_THRESHOLD = 0.02


class Pipeline:
    """What the server, Ray's workers and the jobs use. It is no part of the public API.

    It keeps nothing from one input to the next. That is left to a `Session`.
    """

    def __init__(
        self, sources: Sequence[Any], engine: Engine, settings: Settings, segmenter: str
    ) -> None:
        """`sources` are the models, and last the reverse model or None."""
        *models, reverse_model = sources
        self.engine, self.segmenter = engine, segmenter
        self.learns_from_input = learns_from_input(settings.method, models)
        """Whether a session must be given all of its input before it aligns any."""
        self._folders = [Path(model) for model in models if description.is_model_folder(model)]
        self._by_kind = load_methods(models, reverse_model, settings, engine)
        self._methods = [self._by_kind[kind] for kind in ModelKind if kind in self._by_kind]
        head = self._methods[0].link_head
        self._decoder_name = settings.decoder_name(has_link_head=head is not None)
        self._decoder, self._weak_decoder = _decoders(self._decoder_name, settings, head, engine)

    @cached_property
    def identity(self) -> list[str]:
        """The weights, whatever their names and places, and the arithmetic.

        Pipelines that share it give the same links. Checkpoints store it, in this order.
        """
        methods = self._by_kind.values()
        backbones = [backbone for method in methods for backbone in method.backbones[:1]]
        backbones += [backbone for method in methods for backbone in method.backbones[1:]]
        fingerprints = dict.fromkeys(backbone.config.fingerprint for backbone in backbones)
        folders = [description.fingerprint(folder) for folder in self._folders]
        heads = [method.link_head.weights for method in methods if method.link_head]
        return [*fingerprints, *folders, self.engine.arithmetic, whole_digest(backbones, heads)]

    def session(self, *, weak_links: bool = False) -> "Session":
        """`weak_links` are those too weak to be reported. A threshold that was set still holds."""
        return Session(self, self._weak_decoder if weak_links else self._decoder)

    def scorer(self, first_pairs: Sequence[Pair]) -> Scorer:
        scorers = [method.scorer(first_pairs) for method in self._methods]
        return scorers[0] if len(scorers) == 1 else FusionScorer(*scorers)

    def __str__(self) -> str:
        methods = " fused with ".join(method.description for method in self._methods)
        return f"{methods}, {self._decoder_name} decoder"


class Session:
    """Aligns one input, in any number of calls. What is chosen on its start holds for all of it."""

    def __init__(self, pipeline: Pipeline, decoder: Decoder) -> None:
        self._pipeline, self._decoder = pipeline, decoder
        self._scorer: Scorer | None = None

    def start_with(self, first_pairs: Pairs, *, raw: bool) -> None:
        """Choose on these, or learn from them, and not on the first pairs that are aligned.

        Sessions that start with the same pairs can then share out the parts of one input.
        """
        words = (pair.words for pair in self._split_each(first_pairs, raw))
        sample = list(words) if self._pipeline.learns_from_input else next(windows(words), [])
        if sample:
            self._scorer = self._pipeline.scorer(sample)

    def align(
        self, pairs: Pairs, *, raw: bool, window: int = WINDOW_PAIRS
    ) -> Iterator[list[Alignment]]:
        """The results of one window of (source, target) after another."""
        if self._scorer is None and self._pipeline.learns_from_input:
            pairs = list(pairs)
            self.start_with(pairs, raw=raw)
        ahead, behind = tee(self._split_each(pairs, raw))
        for words in windows((pair.words for pair in ahead), window):
            yield [next(behind).locate(alignment) for alignment in self.align_words(words)]

    def align_words(self, pairs: Sequence[Pair]) -> Iterator[Alignment]:
        """For pairs that are already split into words."""
        for window in windows(pairs, max(len(pairs), WINDOW_PAIRS)):
            if self._scorer is None:
                self._scorer = self._pipeline.scorer(window)
            yield from align_window(window, self._scorer, self._decoder, self._pipeline.engine)

    def _split_each(self, pairs: Pairs, raw: bool) -> Iterator[RawPair | TokenisedPair]:
        return each_checked(lambda pair: self._split(pair, raw), pairs, "pair")

    def _split(self, pair: Sequence[Sentence], raw: bool) -> RawPair | TokenisedPair:
        source, target = checked_pair(pair)
        if raw:
            return RawPair.of(source, target, self._pipeline.segmenter)
        return TokenisedPair.of(source, target)


def _decoders(
    name: str, settings: Settings, head: LinkHead | None, engine: Engine
) -> tuple[Decoder, Decoder]:
    """The usual one, and one that also gives weak links."""
    if name == "argmax":
        argmax = ArgmaxDecoder(settings.symmetrize or ArgmaxDecoder.rule, settings.threshold or 0.0)
        return argmax, argmax
    usual, weak = _THRESHOLD, _WEAK_THRESHOLD
    if settings.threshold is not None:
        usual = weak = settings.threshold
    if name == "hmm":
        return HmmDecoder(usual), HmmDecoder(weak)
    if head is None:
        raise ShiftalignError(
            "--decoder learned needs a link head: use the default encoder or a folder from "
            "'shiftalign tune', and no --layer"
        )
    network = LinkHeadNetwork(head.weights, engine)
    return LinkHeadDecoder(network, usual), LinkHeadDecoder(network, weak)
