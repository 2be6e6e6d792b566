"""fast_align, and GIZA++'s sequence up to IBM Model 4, as the Thot library implements them."""

import logging
import threading
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from shiftalign.engines.ops import Array
from shiftalign.errors import ShiftalignError, missing_extra
from shiftalign.text.words import Pair, Words, refusal

log = logging.getLogger(__name__)

MAX_WORDS = {"fast-align": 1000, "ibm4": 100}
"""On a side. Longer pairs are not learned from, and are aligned in windows."""
_SCHEDULES = {
    "fast-align": {"FastAlignModel": 4},  # fast_align's fifth iteration only decodes.
    "ibm4": {f"{name}AlignmentModel": 5 for name in ("Ibm1", "Hmm", "Ibm3", "Ibm4")},
}
_FEW_PAIRS = 1000
_UNKNOWN = 0


class WholeWords:
    """One side's words, whatever their letter case. Thot sees only their numbers, since its files
    cannot hold every word."""

    unknown_id = _UNKNOWN

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.numbers = {word: k for k, word in enumerate(words, 1)}

    def add(self, words: Words) -> list[str]:
        return [str(self.numbers.setdefault(_folded(w), len(self.numbers) + 1)) for w in words]

    def ids(self, word: str) -> tuple[int, ...]:
        return (self.numbers.get(_folded(word), _UNKNOWN),)

    def count(self, words: Words) -> int:
        return len(words)


def _folded(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word).lower()


@dataclass(frozen=True)
class StatisticalModel:
    method: str
    words: tuple[WholeWords, WholeWords]
    directions: tuple[Any, Any]
    """Thot's models: forward, which reads the source, and reverse."""
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def swapped(self) -> "StatisticalModel":
        return StatisticalModel(self.method, self.words[::-1], self.directions[::-1])

    def read(self, pairs: Sequence[Pair], *, reverse: bool) -> list[tuple[Array, Array]]:
        """[read word, written word] each: the best alignment, and the translation probabilities."""
        model, found = self.directions[reverse], []
        own, other = self.words[:: -1 if reverse else 1]
        with self._lock:
            for read, written in (pair[::-1] if reverse else pair for pair in pairs):
                rows = [model.get_src_word_index(str(own.ids(word)[0])) for word in read]
                columns = [model.get_trg_word_index(str(other.ids(word)[0])) for word in written]
                best = model.get_best_alignment(rows, columns)[1].to_numpy()
                probability = model.translation_prob
                table = np.array([[probability(i, j) for j in columns] for i in rows])
                found.append((np.array(best, bool) if best.size else table < 0, table))
        return found


def library(method: str) -> Any:
    try:
        import thot.alignment
    except ImportError as error:
        raise missing_extra(method, "statistical") from error
    return thot.alignment


def blank(method: str) -> Any:
    return getattr(library(method), list(_SCHEDULES[method])[-1])()


def learn(
    method: str,
    pairs: Iterable[Pair],
    threads: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> StatisticalModel:
    thot, schedule = library(method), _SCHEDULES[method]
    models = [getattr(thot, next(iter(schedule)))() for _ in range(2)]
    words, n_pairs, n_long = (WholeWords(), WholeWords()), 0, 0
    for pair in pairs:
        if max(map(len, pair)) > MAX_WORDS[method]:
            n_long += 1
        elif not refusal(pair):
            source, target = words[0].add(pair.source), words[1].add(pair.target)
            models[0].add_sentence_pair(source, target)
            models[1].add_sentence_pair(target, source)
            n_pairs += 1
    if not n_pairs:
        raise ShiftalignError(
            f"{method} has no pair of 1 to {MAX_WORDS[method]} words to learn from"
        )
    left_out = f", leaving out {n_long:,} of over {MAX_WORDS[method]} words" * bool(n_long)
    log.info("Training %s on %s pairs%s.", method, f"{n_pairs:,}", left_out)
    if n_pairs < _FEW_PAIRS:
        log.warning(
            "%s learns from this text alone, and needs thousands of pairs to align well", method
        )
    n_done, total = 0, 2 * sum(schedule.values())
    with threadpool_limits(threads, "openmp"):
        for k in range(2):
            for stage, (name, n_iterations) in enumerate(schedule.items()):
                models[k] = getattr(thot, name)(models[k]) if stage else models[k]
                models[k].start_training()
                for _ in range(n_iterations):
                    models[k].train()
                    progress(n_done := n_done + 1, total)
                models[k].end_training()
    return StatisticalModel(method, words, (models[0], models[1]))
