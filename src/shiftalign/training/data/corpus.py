"""A parallel corpus, read once into numbers on disk and then memory-mapped."""

import json
import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, count
from pathlib import Path

import numpy as np

from shiftalign.formats.bitext import Bitext
from shiftalign.formats.records import Row
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged
from shiftalign.text.words import Pair, is_text, looks_unsegmented, split

MAX_WORD_CHARACTERS = 200
_LOPSIDED_FROM = 10  # Words. A heading of one word may well be translated by five.
MAPS_FILES = os.name != "nt"
"""Windows cannot rename a folder while a file in it is mapped."""
_CHUNK = 1 << 20
_N_LINES_NAMED = 3


def padded(values: Array, sizes: Array) -> Array:
    """Rows that lie end to end, as [rows, longest] with -1 past their ends."""
    table = np.full((len(sizes), sizes.max()), -1, np.int64)
    table[np.arange(table.shape[1]) < sizes[:, None]] = values
    return table


class Corpus:
    """Pair k is sentences 2k and 2k + 1. A sentence is a row of numbers into `words`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        facts = json.loads((folder / "words.json").read_bytes())
        self.words: list[str] = facts["words"]
        self.skipped: dict[str, list[int]] = facts["skipped"]
        """By reason: how many, and then the first few lines."""
        values, starts = _load(folder / "values", np.int32), _load(folder / "starts", np.int64)
        self.sentences = Ragged(values[: starts[-1]], starts)

    @property
    def n_lines(self) -> int:
        return len(self) + sum(n for n, *_ in self.skipped.values())

    def lines(self) -> Array:
        """Each pair's line, from 1."""
        return np.fromfile(self._folder / "lines", np.int64)

    def __len__(self) -> int:
        return len(self.sentences.starts) // 2

    def pair(self, k: int) -> Pair:
        start, middle, end = self.sentences.starts[2 * k : 2 * k + 3].tolist()
        words = [self.words[word] for word in self.sentences.values[start:end].tolist()]
        return Pair(tuple(words[: middle - start]), tuple(words[middle - start :]))

    def word_counts(self, n_pairs: int) -> Array:
        """[side, word], over the first pairs."""
        counts = np.zeros((2, len(self.words)), np.int64)
        for pairs in _chunks(n_pairs):
            for side, row in enumerate(counts):
                row += np.bincount(self.sentences.take(2 * pairs + side)[0], minlength=len(row))
        return counts

    def lengths(self, side: int, word_sizes: Array) -> Array:
        """Of one side's sentences, in pieces, given how many each word has."""
        found = []
        for pairs in _chunks(len(self)):
            words, sizes = self.sentences.take(2 * pairs + side)
            found.append(np.add.reduceat(word_sizes[words], np.cumsum(sizes) - sizes))
        return np.concatenate(found, dtype=np.int32)

    def describe_skipped(self) -> Iterator[str]:
        for reason, (n, *lines) in self.skipped.items():
            where = ", ".join(map(str, lines)) + (", …" if n > len(lines) else "")
            yield f"{n:,} {reason} ({'lines' if n > 1 else 'line'} {where})"


def _load(path: Path, dtype: type[np.integer]) -> Array:
    return np.memmap(path, dtype, "r").view(np.ndarray) if MAPS_FILES else np.fromfile(path, dtype)


def _chunks(n: int) -> Iterator[Array]:
    step = _CHUNK // 16
    return (np.arange(start, min(start + step, n)) for start in range(0, n, step))


def encode(
    bitext: Bitext,
    folder: Path,
    *,
    max_words: int,
    max_ratio: float,
    progress: Callable[[int], None],
) -> None:
    numbers: dict[str, int] = defaultdict(count().__next__)
    n_skipped: Counter[str] = Counter()
    lines: dict[str, list[int]] = defaultdict(list)
    values, starts, kept, n_words = array("i"), array("q", [0]), array("q"), 0
    with (folder / "values").open("wb") as value_file, (folder / "starts").open("wb") as start_file:
        for number, row in enumerate(bitext, 1):
            pair = Pair(split(row.source), split(row.target))
            if reason := _unfit(row, pair, max_words, max_ratio):
                n_skipped[reason] += 1
                if len(lines[reason]) < _N_LINES_NAMED:
                    lines[reason].append(row.line or number)
                continue
            kept.append(number)
            for words in pair:
                values.extend(map(numbers.__getitem__, words))
                n_words += len(words)
                starts.append(n_words)
            if len(values) > _CHUNK:
                value_file.write(values)
                start_file.write(starts)
                del values[:], starts[:]
                progress(number)
        values.append(0)  # An empty file cannot be mapped.
        value_file.write(values)
        start_file.write(starts)
    (folder / "lines").write_bytes(kept)
    skipped = {reason: [n, *lines[reason]] for reason, n in n_skipped.items()}
    facts = {"words": list(numbers), "skipped": skipped}
    (folder / "words.json").write_text(json.dumps(facts), encoding="utf-8")


def _unfit(row: Row, pair: Pair, max_words: int, max_ratio: float) -> str | None:
    if row.error:
        return "empty" if "empty" in row.error else f"with this fault: {row.error}"
    if not is_text("".join(chain(*pair))):
        return "not valid Unicode"
    shorter, longer = sorted(map(len, pair))
    if not shorter:
        return "empty"
    if shorter == 1 and (looks_unsegmented(*pair) or looks_unsegmented(*pair.swapped())):
        return "not split into words"
    if longer > max_words or max(map(len, chain(*pair))) > MAX_WORD_CHARACTERS:
        return "too long"
    if longer >= _LOPSIDED_FROM and longer > max_ratio * shorter:
        return "lopsided"
    return None
