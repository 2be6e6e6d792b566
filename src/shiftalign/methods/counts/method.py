"""Load the counts method, let it learn from a corpus, and offer its links to the pipeline."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain

from shiftalign.errors import ShiftalignError, logger_for, require
from shiftalign.folders.translation_folder import UNNAMED
from shiftalign.links.alignment import Alignment
from shiftalign.methods.base import (
    LinkerFactory,
    LoadedMethod,
    MethodRequest,
    Progress,
    Scorer,
    WindowLinker,
)
from shiftalign.methods.counts import learning, storage
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.encoded import EncodedPairs
from shiftalign.methods.counts.linker import CountsLinker
from shiftalign.methods.counts.model import CountsModel
from shiftalign.methods.counts.storage import LearnedCounts
from shiftalign.methods.directions import is_swapped, report_swapped_sides
from shiftalign.methods.language_check import CountsCheck
from shiftalign.methods.linking import SharedDecoding, keeps_usual_links, link_threshold
from shiftalign.methods.settings import DEFAULT_MEMORY_GB, LinkChoice
from shiftalign.methods.windows import windows
from shiftalign.reporting import counted
from shiftalign.runtime.ops import Weights
from shiftalign.runtime.replicas import Replicate
from shiftalign.text.words import Pair, SentencePair, as_pair

log = logger_for(__name__)

# These values are judgements.
_MIN_PAIRS_WITHOUT_WARNING = 500
_N_CHECKED_PAIRS = 128
_MIN_UNKNOWN_WORDS = 8  # Fewer unknown words are no sign that the sides are swapped.
_UNKNOWN_WORDS_RATIO = 3  # The sides seem swapped if swapping leaves a third as many unknown.


class CountsMethod(LoadedMethod):
    """Aligns by counts from a saved folder or, given none, learned from the pairs to be aligned."""

    def __init__(self, request: MethodRequest) -> None:
        self._request, self._is_swapped = request, False
        model, settings = request.model, request.settings
        self._saved = storage.load(model.folder) if model.folder else None
        if self._saved is None:
            if settings.teach:
                require("`teach`", "torch", "tensorboardX")
            self.description = "counts, learned from the input"
            return
        self._is_swapped = is_swapped(self._saved.langs, model.name, settings.langs)
        self.description = f"{model.name} (counts)"
        if request.fused and self._saved.is_adapted:
            log.warning("fusion has a head of its own, so that of %s is not used", model.name)

    def learn(
        self, pairs: Iterable[SentencePair], progress: Progress | None, replicate: Replicate
    ) -> LearnedCounts:
        """Count as much of a corpus as fits in memory, and teach the head if that is asked for."""
        request, memory_gb = self._request, self._request.settings.memory or DEFAULT_MEMORY_GB
        corpus = NumberedCorpus.of(pairs, memory_gb * 1e9)
        model = learning.learn(corpus, request.engine, progress, replicate)
        if model.is_partial:
            log.info(
                "Learned from %s pairs, drawn at random from all %s, to keep within `memory=%g`.",
                f"{model.n_pairs:,}",
                f"{corpus.n_read:,}",
                memory_gb,
            )
        if 0 < model.n_pairs < _MIN_PAIRS_WITHOUT_WARNING and not request.fused:
            log.warning(
                "counts has only %s to learn from, so many of its links will be wrong. %s, or "
                "use the default model if it knows the languages",
                counted(model.n_pairs, "distinct pair"),
                "Raise `memory`" if model.is_partial else "Add more pairs",
            )
        learned = LearnedCounts(model, storage.shipped_weights(), request.settings.langs or UNNAMED)
        if not request.settings.fast and not request.fused:
            _warn_if_end_is_out_of_step(learned, corpus)
        if not request.settings.teach:
            return learned
        assert request.teach_head is not None
        weights = request.teach_head(learned, corpus, request.settings.teach, request.engine)
        return replace(learned, weights=weights)

    def counts_linker(
        self, first_pairs: Sequence[Pair], learned: LearnedCounts | None, *, with_head: bool
    ) -> CountsLinker:
        """Return what links pairs by the counts in `learned` or, for None, by the saved ones."""
        reads_swapped, is_saved = False, learned is None
        if learned is None:
            assert self._saved is not None
            learned = self._saved
            reads_swapped = self._reads_swapped(learned, first_pairs)
        weights = self._fused_weights if self._request.fused else learned.weights
        return CountsLinker(
            learned.model,
            weights if with_head else None,
            self._request.engine,
            is_swapped=reads_swapped,
            warns_of_unknown=is_saved,
        )

    def scorer(self, first_pairs: Sequence[Pair]) -> Scorer:
        """Return a scorer that gives the HMMs' posteriors under the saved counts."""
        return self.counts_linker(first_pairs, None, with_head=False).scorer

    def linker_factory(self, fused_with: LoadedMethod | None) -> LinkerFactory:
        """Return a factory whose linkers find the links of a whole window in compiled code."""
        return _CountsLinkerFactory(self, self._request, fused_with)

    @cached_property
    def _fused_weights(self) -> Weights:
        """Return the weights of the shipped head that also reads another model's links."""
        return storage.shipped_weights(fused=True)

    def _reads_swapped(self, saved: LearnedCounts, pairs: Sequence[Pair]) -> bool:
        """Return True if an input's pairs are to be read the other way round from saved counts.

        `langs` decides that if it was given, and otherwise the words of these first pairs do.
        """
        langs = saved.langs
        if self._is_swapped:
            pairs, langs = [pair.swapped() for pair in pairs], (langs[1], langs[0])
        if not fits_better_swapped(saved.model, pairs):
            return self._is_swapped
        are_named = self._request.settings.langs is not None
        return report_swapped_sides(langs, are_named=are_named) or self._is_swapped


class _CountsLinkerFactory(LinkerFactory):
    """Makes linkers for the counts method, alone or fused with another method.

    The counts' own head and HMMs give links directly. In fusion, that head also reads the other
    method's weak links. For the other decoders, the counts give scores as any method does.
    """

    def __init__(
        self, counts: CountsMethod, request: MethodRequest, fused_with: LoadedMethod | None
    ) -> None:
        self._counts, self._request, self._fused_with = counts, request, fused_with
        settings, engine = request.settings, request.engine
        if fused_with is None:
            if settings.fast and settings.decoder == "learned":
                raise ShiftalignError("`decoder='learned'` is the head, which `fast` leaves out")
            self.decoder_name = settings.decoder_name(has_link_head=not settings.fast)
            self._gives_links = self.decoder_name in ("learned", "hmm")
            self.shards_at_once = 2
            self.checks_tokenised_numbers = False  # That would take longer than aligning does.
        else:
            self.decoder_name = settings.decoder_name(has_link_head=True)
            self._gives_links = self.decoder_name == "learned"
        if self._gives_links and fused_with:  # The other method decodes as it would by itself.
            other_head = fused_with.link_head
            name = "learned" if other_head else "hmm"
            self._decoding = SharedDecoding(name, settings, other_head, engine)
        elif not self._gives_links:
            self._decoding = SharedDecoding(self.decoder_name, settings, None, engine)

    def learn(
        self, pairs: Iterable[SentencePair], progress: Progress | None, replicate: Replicate
    ) -> tuple[list[Pair], LearnedCounts | None]:
        """Return the first window of pairs, and the counts of all pairs unless some were saved."""
        pairs = iter(pairs)
        first_pairs = next(windows(map(as_pair, pairs)), [])
        if self._request.model.folder or not first_pairs:
            return first_pairs, None
        return first_pairs, self._counts.learn(chain(first_pairs, pairs), progress, replicate)

    def linker(
        self, first_pairs: Sequence[Pair], learned: LearnedCounts | None, choice: LinkChoice
    ) -> WindowLinker:
        """Return a linker for the counts that were learned or saved."""
        other = self._fused_with
        other_scorers = [other.for_input(first_pairs).scorer(first_pairs)] if other else []
        with_head = self.decoder_name == "learned"
        counts = self._counts.counts_linker(first_pairs, learned, with_head=with_head)
        threshold = link_threshold(choice)
        if not self._gives_links:
            linker = self._decoding.linker([*other_scorers, counts.scorer], choice)
        elif other_scorers:
            other_linker = self._decoding.linker(other_scorers, LinkChoice(weak_links=True))
            linker = WindowLinker(partial(_link_with_other, counts, other_linker, threshold))
        else:
            linker = WindowLinker(
                lambda pairs: counts.link(pairs, threshold, None),
                pharaoh=lambda pairs: counts.pharaoh(pairs, threshold),
                batch=lambda pairs: counts.batch(pairs, threshold),
            )
        can_check = with_head and keeps_usual_links(choice)
        return replace(
            linker,
            language_check=CountsCheck() if can_check else None,
            learned_digest=lambda: counts.digest,
        )


def _warn_if_end_is_out_of_step(learned: LearnedCounts, corpus: NumberedCorpus) -> None:
    """Log a warning if a corpus's first pairs can be linked and its last ones cannot.

    That is what a line that one side has lost or gained does to all the pairs after it.
    """

    def is_linkable(start: int) -> bool:
        """Return False if hardly any words are linked in a run of pairs from this index on."""
        pairs = [corpus.pair(index) for index in range(start, start + _N_CHECKED_PAIRS)]
        return CountsCheck().warning(learned.align(pairs)) is None

    good_start, bad_start = 0, len(corpus) - _N_CHECKED_PAIRS
    if bad_start < _N_CHECKED_PAIRS or is_linkable(bad_start) or not is_linkable(good_start):
        return
    while bad_start - good_start > _N_CHECKED_PAIRS // 4:
        middle = (good_start + bad_start) // 2
        good_start, bad_start = (middle, bad_start) if is_linkable(middle) else (good_start, middle)
    log.warning(
        "hardly any words could be linked in the last pairs, from about pair %s on. Check that "
        "neither side has lost or gained a line there",
        f"{corpus.positions[bad_start + _N_CHECKED_PAIRS // 8]:,}",
    )


def _link_with_other(
    counts: CountsLinker, other: WindowLinker, threshold: float, pairs: Sequence[Pair]
) -> list[Alignment]:
    """Align pairs with the counts' head, which also reads another method's links for them."""
    return counts.link(pairs, threshold, other.align(pairs))


def fits_better_swapped(model: CountsModel, pairs: Sequence[Pair]) -> bool:
    """Return True if the model would know far more of the pairs' words with their sides swapped."""
    sides = EncodedPairs.of(pairs).sides

    def count_unknown(side: int, vocabulary: int) -> int:
        """Count the words on one side that one vocabulary lacks. 0 is source, and 1 is target."""
        return int((model.vocabularies[vocabulary].words.find(sides[side]) == 0).sum())

    n_as_given = count_unknown(0, 0) + count_unknown(1, 1)
    n_if_swapped = count_unknown(0, 1) + count_unknown(1, 0)
    return n_as_given >= max(_MIN_UNKNOWN_WORDS, _UNKNOWN_WORDS_RATIO * n_if_swapped)
