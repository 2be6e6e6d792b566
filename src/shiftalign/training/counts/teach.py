"""--teach: adapt the head of the counts method to the default model's links for some pairs."""

import tempfile
from pathlib import Path

import numpy as np

from shiftalign.errors import logger_for
from shiftalign.links.alignment import Alignment
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.storage import Learned
from shiftalign.methods.models import DEFAULT_ENCODER
from shiftalign.methods.settings import Settings
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.reporting import counted
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Weights
from shiftalign.text.words import Pair
from shiftalign.training.config import RunConfig
from shiftalign.training.counts.examples import examples_of, model_targets
from shiftalign.training.counts.task import CountsHeadTask, fit_counts_head, with_word_vectors
from shiftalign.training.loop.run import running
from shiftalign.training.request import RunRequest

log = logger_for(__name__)

_MAX_WORDS = 60  # The teacher is slow on longer pairs, and the head learns no more from them.
_N_CHECKED = 150  # Pairs by which to tell, at least, whether the teacher knows the languages.
_N_PASSES = 24
_MOST_SEEN = 100_000  # Pairs, over all passes.
_LEARNING_RATE = 6e-3


class Teacher:
    """The default model."""

    def __init__(self, engine: Engine) -> None:
        self._pipeline = Pipeline([None], engine, Settings(), "icu")
        self.doubts: list[str] = []
        """Signs that it does not know a language that it was given."""

    def links(self, pairs: list[Pair]) -> list[Alignment]:
        """Weak ones too."""
        session = self._pipeline.session(weak_links=True, on_doubt=self.doubts.append)
        return list(session.align_words(pairs))


def teach(learned: Learned, corpus: NumberedCorpus, n_pairs: int, engine: Engine) -> Weights:
    """The head as it was, if the teacher does not know the languages."""
    _, distinct = np.unique(corpus.fingerprints(), return_index=True)  # In a shuffled order.
    longest = np.maximum(*(side.sizes(distinct) for side in corpus.sentences))
    chosen = distinct[np.argsort(longest.clip(min=_MAX_WORDS), kind="stable")]
    pairs = [corpus.pair(k) for k in chosen[: max(n_pairs, _N_CHECKED)].tolist()]
    log.info("Labelling %s with %s.", counted(min(len(pairs), n_pairs), "pair"), DEFAULT_ENCODER)
    teacher = Teacher(engine)
    labels = [label for label in teacher.links(pairs)[:n_pairs] if not label.error]
    if teacher.doubts:
        log.warning(
            "%s does not seem to know these languages, so it teaches nothing", DEFAULT_ENCODER
        )
        return learned.weights
    pairs = [Pair(label.source, label.target) for label in labels]
    examples = examples_of(learned.model, pairs, list(map(model_targets, labels)), is_wide=True)
    if not examples:
        return learned.weights
    start, n_keys = with_word_vectors(learned.weights, learned.model), learned.model.n_keys
    start = {**start, "wide": np.ones(1, np.uint8)}
    passes = [examples] * min(_N_PASSES, _MOST_SEEN // len(examples))
    with tempfile.TemporaryDirectory() as scratch:
        # One thread, so that the weights do not depend on the number of cores.
        request = RunRequest(output=Path(scratch) / "head", engine=Engine(threads=1))
        with running(request, RunConfig(), {}, is_short=True) as run:
            task = CountsHeadTask("head", "Adapting the head", start, n_keys)
            return fit_counts_head(run, task, passes, _LEARNING_RATE)
