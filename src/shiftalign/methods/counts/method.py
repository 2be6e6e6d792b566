"""Load the counts method, and learn from a corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from shiftalign.errors import logger_for, require
from shiftalign.folders.translation_folder import UNNAMED
from shiftalign.methods.base import LinkingMethod, MethodRequest, Progress
from shiftalign.methods.counts import learning, storage
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.linker import CountsLinker
from shiftalign.methods.counts.model import CountsModel
from shiftalign.methods.counts.storage import Learned
from shiftalign.methods.directions import is_swapped, warn_of_sides
from shiftalign.methods.table import resolve
from shiftalign.reporting import counted
from shiftalign.runtime.ops import Weights
from shiftalign.runtime.replicas import Replicate
from shiftalign.text.words import Pair

log = logger_for(__name__)

_FEW_PAIRS = 500
_MIN_UNKNOWN = 8  # Fewer unknown words are no sign that the sides are swapped.


class CountsMethod(LinkingMethod):
    """Reads a saved folder or, given none, learns from the pairs that it is to align."""

    def __init__(self, request: MethodRequest) -> None:
        self._request, self._is_swapped = request, False
        model, settings = request.model, request.settings
        self._saved = storage.load(model.folder) if model.folder else None
        if self._saved is None:
            if settings.teach:
                require("--teach", "torch", "tensorboardX")
            self.description = "counts, learned from the input"
            return
        self._is_swapped = is_swapped(self._saved.langs, model.name, settings.langs)
        self.description = f"{model.name} (counts)"
        if request.fused and self._saved.is_adapted:
            log.warning("fusion has a head of its own, so that of %s is not used", model.name)

    def learn(
        self, pairs: Iterable[Pair], progress: Progress | None, replicate: Replicate
    ) -> Learned:
        request, corpus = self._request, NumberedCorpus.of(pairs)
        model = learning.learn(corpus, request.engine, progress, replicate)
        if 0 < model.n_pairs < _FEW_PAIRS and not request.fused:
            log.warning(
                "counts has only %s to learn from, so many of its links will be wrong. Add "
                "more of the same two languages, or use the default model if it knows them",
                counted(model.n_pairs, "distinct pair"),
            )
        learned = Learned(model, storage.shipped_weights(), request.settings.langs or UNNAMED)
        if not request.settings.teach:
            return learned
        assert request.method.training and request.method.training.from_teacher
        teach = resolve("training", request.method.training.from_teacher)
        return replace(
            learned, weights=teach(learned, corpus, request.settings.teach, request.engine)
        )

    def linker(
        self, first_pairs: Sequence[Pair], learned: Learned | None, *, with_head: bool
    ) -> CountsLinker:
        if learned is None:
            assert self._saved is not None
            learned, way = self._saved, -1 if self._is_swapped else 1
            if fits_better_swapped(learned.model, [Pair(*pair[::way]) for pair in first_pairs]):
                warn_of_sides((learned.langs[::way][0], learned.langs[::way][1]))
        weights = self._fused_weights if self._request.fused else learned.weights
        return CountsLinker(
            learned.model,
            weights if with_head else None,
            self._request.engine,
            is_swapped=self._is_swapped,
        )

    @cached_property
    def _fused_weights(self) -> Weights:
        return storage.shipped_weights(fused=True)


def fits_better_swapped(model: CountsModel, pairs: Sequence[Pair]) -> bool:
    def n_unknown(side: int, vocabulary: int) -> int:
        known = model.vocabularies[vocabulary].numbers
        return sum(word not in known for pair in pairs for word in pair[side])

    own, crossed = n_unknown(0, 0) + n_unknown(1, 1), n_unknown(0, 1) + n_unknown(1, 0)
    return own >= max(_MIN_UNKNOWN, 3 * crossed)
