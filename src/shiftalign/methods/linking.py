"""Turn the scores of one method, or the fused scores of two, into links with a shared decoder."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from shiftalign.decoding.argmax import ArgmaxDecoder
from shiftalign.decoding.hmm import HmmDecoder
from shiftalign.decoding.link_head import LinkHeadDecoder, LinkHeadNetwork
from shiftalign.decoding.scores import Decoder, Scores, SubwordScores
from shiftalign.errors import ShiftalignError
from shiftalign.folders.head_folder import LinkHead
from shiftalign.methods.base import (
    BatchScorer,
    LinkerFactory,
    LoadedMethod,
    Progress,
    Scorer,
    WindowLinker,
)
from shiftalign.methods.language_check import MIN_LINK_PROBABILITY
from shiftalign.methods.settings import LinkChoice, Settings
from shiftalign.methods.windows import align_window, windows
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.replicas import Replicate
from shiftalign.text.words import Pair, SentencePair, as_pair

_DEFAULT_THRESHOLD = 0.5  # A link is kept if it is more likely than not.
WEAK_THRESHOLD = 0.02  # A judgement. The jobs' weights were fitted to links down to this.
_SECOND_SCORER_WEIGHT = 0.5  # No measurement of this weight is recorded.


def linker_factory(
    methods: Sequence[LoadedMethod], settings: Settings, engine: Engine, *, learns_from_input: bool
) -> LinkerFactory:
    """Return what makes linkers for one method, or for two fused ones in `ModelKind`'s order."""
    fused_with = methods[0] if len(methods) > 1 else None
    return methods[-1].linker_factory(fused_with) or _DecodingFactory(
        methods, settings, engine, learns_from_input
    )


class _DecodingFactory(LinkerFactory):
    """Makes linkers that have the methods score each pair, and a shared decoder pick the links."""

    def __init__(
        self,
        methods: Sequence[LoadedMethod],
        settings: Settings,
        engine: Engine,
        learns_from_input: bool,
    ) -> None:
        self._methods = methods
        self._learns_from_input = learns_from_input
        link_head = methods[0].link_head
        self.decoder_name = settings.decoder_name(has_link_head=link_head is not None)
        self._decoding = SharedDecoding(self.decoder_name, settings, link_head, engine)
        self.can_gloss = self._decoding.can_gloss

    def learn(
        self, pairs: Iterable[SentencePair], progress: Progress | None, replicate: Replicate
    ) -> tuple[list[Pair], Any]:
        """Return the first window of pairs, or all pairs if a scorer learns from them, and None."""
        words = map(as_pair, pairs)
        return list(words) if self._learns_from_input else next(windows(words), []), None

    def linker(self, first_pairs: Sequence[Pair], learned: Any, choice: LinkChoice) -> WindowLinker:
        """Return a linker whose scorers have made their choices on the first pairs."""
        scorers = [method.for_input(first_pairs).scorer(first_pairs) for method in self._methods]
        linker = self._decoding.linker(scorers, choice)
        if len(self._methods) > 1:
            return linker  # The second model may well know a language that the first does not.
        check = self._methods[0].language_check(self.decoder_name)
        if check and (choice.gloss or not keeps_usual_links(choice)):
            check.align_as_usual = self._decoding.linker(scorers, LinkChoice()).align
        return replace(linker, language_check=check)


class SharedDecoding:
    """Holds one of the decoders that all methods share, ready for any choice of links."""

    def __init__(
        self, name: str, settings: Settings, link_head: LinkHead | None, engine: Engine
    ) -> None:
        """Prepare the decoder called `name`. Only "learned" needs a link head."""
        self._name, self._engine = name, engine
        self._merge_rule = settings.symmetrize or ArgmaxDecoder.rule
        self.can_gloss = False
        """Whether the decoder is a link head, and the model has a gloss head beside it."""
        if name != "learned":
            return
        if link_head is None:
            raise ShiftalignError(
                "`decoder='learned'` needs a link head: use the default encoder or a folder from "
                "'shiftalign tune', and no `layer`"
            )
        self._usual_network = LinkHeadNetwork(link_head.weights, engine)
        if link_head.gloss_weights:
            self._gloss_network = LinkHeadNetwork(link_head.gloss_weights, engine)
            self.can_gloss = True

    def linker(self, scorers: Sequence[Scorer], choice: LinkChoice) -> WindowLinker:
        """Return a linker that decodes the scores of one scorer, or the fused scores of two."""
        scorer = scorers[0] if len(scorers) == 1 else FusionScorer(*scorers)
        return WindowLinker(
            partial(align_window, scorer=scorer, decoder=self._decoder(choice), engine=self._engine)
        )

    def _decoder(self, choice: LinkChoice) -> Decoder:
        """Return a decoder that keeps the chosen links. This compiles nothing."""
        if self._name == "argmax":
            return ArgmaxDecoder(self._merge_rule, choice.threshold or 0.0)
        if self._name == "hmm":
            return HmmDecoder(link_threshold(choice))
        network = self._gloss_network if choice.gloss else self._usual_network
        return LinkHeadDecoder(network, link_threshold(choice))


def link_threshold(choice: LinkChoice) -> float:
    """Return the probability above which a link is kept. A caller's own threshold always holds."""
    if choice.threshold is not None:
        return choice.threshold
    return WEAK_THRESHOLD if choice.weak_links else _DEFAULT_THRESHOLD


def keeps_usual_links(choice: LinkChoice) -> bool:
    """Return True if the threshold keeps every link that a `LanguageCheck` judges by."""
    return (choice.threshold or 0) <= MIN_LINK_PROBABILITY


class FusionScorer:
    """Adds half of a second scorer's log scores to a first scorer's, word by word.

    Only the first may carry the evidence that a link head reads.
    """

    def __init__(self, first: Scorer, second: Scorer) -> None:
        self._first, self._second = first, second
        self.vocabularies = [*first.vocabularies, *second.vocabularies]
        self.capacity = min(first.capacity, second.capacity)

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        """Return a function that gives the fused scores of any batch of these pairs."""
        first, second = self._first.for_window(window), self._second.for_window(window)
        return lambda pairs: list(map(_add_scores, first(pairs), second(pairs)))


def _add_scores(first: Scores, second: Scores) -> Scores:
    """Fuse two methods' scores for a pair. Their subwords differ, so each word counts as one."""
    words = first.words + _SECOND_SCORER_WEIGHT * second.words
    grid = SubwordScores.of_words(words)
    return replace(first, subwords={"forward": grid, "reverse": grid}, words=words)
