"""Statistical aligners, as the Thot library implements them."""

import platform
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from shiftalign.errors import ShiftalignError, logger_for, missing_extra
from shiftalign.runtime.forking import ForkSafeLock, is_forked
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair, Words, refusal

log = logger_for(__name__)

_FEW_PAIRS = 1000
_UNKNOWN = 0


@dataclass(frozen=True)
class ThotSchedule:
    """Which statistical aligner to train."""

    name: str
    iterations: Mapping[str, int]
    """For each of Thot's model classes in turn. Each starts from the one before."""
    max_words: int
    """On a side. Longer pairs are not learned from, and are aligned in windows."""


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
    """A trained aligner in both directions, with the words of the source and the target."""

    schedule: ThotSchedule
    words: tuple[WholeWords, WholeWords]
    directions: tuple[Any, Any]
    """Thot's models: forward, which reads the source, and reverse."""
    _lock: ForkSafeLock = field(default_factory=ForkSafeLock)

    def swapped(self) -> "StatisticalModel":
        return StatisticalModel(self.schedule, self.words[::-1], self.directions[::-1])

    def read(self, pairs: Sequence[Pair], *, reverse: bool) -> list[tuple[Array, Array]]:
        """[read word, written word] each: the best alignment, and the translation probabilities."""
        model, found = self.directions[1 if reverse else 0], []
        own, other = self.words[::-1] if reverse else self.words
        with self._lock:
            for read, written in (pair.swapped() if reverse else pair for pair in pairs):
                rows = [model.get_src_word_index(str(own.ids(word)[0])) for word in read]
                columns = [model.get_trg_word_index(str(other.ids(word)[0])) for word in written]
                best = model.get_best_alignment(rows, columns)[1].to_numpy()
                probability = model.translation_prob
                table = np.array([[probability(i, j) for j in columns] for i in rows])
                links = np.array(best, bool) if best.size else np.zeros(table.shape, bool)
                found.append((links, table))
        return found


def library(schedule: ThotSchedule) -> Any:
    try:
        import thot.alignment
    except ImportError as error:
        if (platform.system(), platform.machine()) == ("Linux", "aarch64"):
            raise ShiftalignError(
                f"{schedule.name} needs the Thot library, which has no build for Linux on ARM"
            ) from error
        raise missing_extra(schedule.name, "statistical") from error
    return thot.alignment


def blank(schedule: ThotSchedule) -> Any:
    """An empty model of the schedule's last class, to load a saved one into."""
    return getattr(library(schedule), list(schedule.iterations)[-1])()


def learn(
    schedule: ThotSchedule,
    pairs: Iterable[Pair],
    threads: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> StatisticalModel:
    thot, (first_class, *_) = library(schedule), schedule.iterations
    models = [getattr(thot, first_class)() for _ in ("forward", "reverse")]
    words = _add_corpus(schedule, pairs, *models)
    n_done, total = 0, 2 * sum(schedule.iterations.values())
    with threadpool_limits(1 if is_forked() else threads, "openmp"):
        for k in range(2):
            for name, n_iterations in schedule.iterations.items():
                if name != first_class:
                    models[k] = getattr(thot, name)(models[k])
                models[k].start_training()
                for _ in range(n_iterations):
                    models[k].train()
                    n_done += 1
                    progress(n_done, total)
                models[k].end_training()
    return StatisticalModel(schedule, words, (models[0], models[1]))


def _add_corpus(
    schedule: ThotSchedule, pairs: Iterable[Pair], forward: Any, reverse: Any
) -> tuple[WholeWords, WholeWords]:
    name, max_words = schedule.name, schedule.max_words
    words, n_pairs, n_long = (WholeWords(), WholeWords()), 0, 0
    for pair in pairs:
        if max(map(len, pair)) > max_words:
            n_long += 1
        elif not refusal(pair):
            source, target = words[0].add(pair.source), words[1].add(pair.target)
            forward.add_sentence_pair(source, target)
            reverse.add_sentence_pair(target, source)
            n_pairs += 1
    if not n_pairs:
        raise ShiftalignError(f"{name} has no pair of 1 to {max_words} words to learn from")
    left_out = f", leaving out {n_long:,} of over {max_words} words" if n_long else ""
    log.info("Training %s on %s pairs%s.", name, f"{n_pairs:,}", left_out)
    if n_pairs < _FEW_PAIRS:
        log.warning(
            "%s learns from this text alone, and needs thousands of pairs to align well", name
        )
    return words
