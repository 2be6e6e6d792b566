"""Time each stage of the counts method on one core, beside what the core's limits would allow.

The limits are measured too: arithmetic by a large float32 matrix product, and memory traffic by a
large copy. The limit of starting is the time that Python takes to import numba.
"""

import lzma
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import click
import numpy as np
from measure import SHIFTALIGN, data_argument, print_header, print_row, run
from threadpoolctl import threadpool_limits

from shiftalign import Aligner
from shiftalign.formats.bitext import Bitext
from shiftalign.methods.counts import candidates, hmm, storage
from shiftalign.methods.counts.agreement import agreed_links
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.head import WIDTH, CountsHead, head_links
from shiftalign.methods.counts.learning import learn
from shiftalign.methods.counts.linker import CountsLinker
from shiftalign.methods.counts.model import CountsModel
from shiftalign.methods.counts.words import N_KEYS, WORD
from shiftalign.runtime.engine import Engine
from shiftalign.text.words import Pair

N_PAIRS = 100_000
BLOCK_SIZE = 1000
CACHE_LINE = 64
# Two directions, each forward and backward, multiply and add once for each jump.
HMM_FLOPS_A_CELL = 2 * 2 * 2 * hmm.N_JUMPS


def timed(function: Callable[[], Any]) -> tuple[float, Any]:
    """Call a function, and return the seconds that it took and its result."""
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def measure_limits() -> tuple[float, float]:
    """Measure one core's floating-point operations per second, and memory bytes per second."""
    square, long = np.ones((1500, 1500), np.float32), np.ones((2, 200_000_000), np.uint8)
    product = min(timed(lambda: square @ square)[0] for _ in range(5))
    copy = min(timed(lambda: np.copyto(long[0], long[1]))[0] for _ in range(5))
    return 2 * len(square) ** 3 / product, long.size / copy


def head_flops(head: CountsHead, model: CountsModel, pairs: list[Pair]) -> float:
    """Return the mean number of operations in the head's matrix products for one pair."""
    n_rows, n_layers = 0, len(head.output)  # Each row is a multiply and add of WIDTH numbers.
    for pair in pairs:
        no_links = candidates.FusedLinks.none(1)
        links, cells = head_links(head, model.counts, model.block([pair]), no_links, -1)
        n_cells, n_words = len(links.cells), sum(map(len, pair))
        n_neighbours = int((cells.neighbours[:n_cells] >= 0).sum())
        n_rows += n_cells * candidates.N_CELL_FEATURES + n_words * candidates.N_WORD_FEATURES
        n_rows += WIDTH * (n_words + n_layers * (3 * n_words + 2 * n_cells + n_neighbours))
    return 2 * WIDTH * n_rows / len(pairs)


def write_hansards(data: Path, lang: str, scratch: Path) -> str:
    """Write the first lines of one language's side of the Hansards to a file, and name that."""
    with lzma.open(data / f"bitext/hansards.{lang}.xz") as lines:
        (scratch / lang).write_bytes(b"".join(islice(lines, N_PAIRS)))
    return str(scratch / lang)


def time_start(scratch: Path) -> tuple[float, float]:
    """Return the seconds that the command takes for one pair, and that importing numba takes."""
    (scratch / "pair").write_text("a b ||| a b\n")
    command = *SHIFTALIGN, "align", scratch / "pair", "--method", "counts"
    whole = min(run(*command).seconds for _ in range(3))  # The first may compile the kernels.
    return whole, min(run(sys.executable, "-c", "import numba").seconds for _ in range(3))


def time_stages(paths: list[str], flops: float, traffic: float) -> list[tuple[Any, ...]]:
    """Return each stage's name, its seconds, its seconds at the limit, and which limit that is."""
    engine, weights = Engine(threads=1), storage.shipped_weights()
    reading, pairs = timed(lambda: [(row.source, row.target) for row in Bitext(*paths)])
    Aligner(method="counts").align_batch(pairs[:BLOCK_SIZE])  # This loads the kernels.
    numbering, corpus = timed(lambda: NumberedCorpus.of(pairs))
    progress: list[int] = []
    counting, model = timed(lambda: learn(corpus, engine, lambda done, _: progress.append(done)))
    parts = [pairs[start : start + BLOCK_SIZE] for start in range(0, N_PAIRS, BLOCK_SIZE)]
    head, blocks = CountsHead.of(weights, model.n_keys), list(map(model.block, parts))
    hmms, _ = timed(lambda: [len(agreed_links(model.counts, block, 0.18)) for block in blocks])
    inputs = [(block, candidates.FusedLinks.none(len(block.sizes))) for block in blocks]
    with_head, _ = timed(lambda: [len(head_links(head, model.counts, *two, 0.5)) for two in inputs])
    linker = CountsLinker(model, None, engine)
    linking, lines = timed(lambda: [line for part in parts for line in linker.pharaoh(part, 0.5)])
    aligner = Aligner(method="counts", fast=True, threads=1)
    whole, _ = timed(lambda: aligner.align_file(*paths, output=f"{paths[0]}.links"))
    rest = whole - reading - numbering - counting - linking

    sizes = np.concatenate([block.sizes for block in blocks])
    n_cells, n_words = sizes.prod(axis=1).sum(), sizes.sum()
    text_limit = sum(Path(path).stat().st_size for path in paths) / traffic
    lines_limit = sum(len(line.text) for line in lines) / traffic
    looked_up = n_cells * N_KEYS * CACHE_LINE / traffic
    hmm_limit = max(looked_up, n_cells * HMM_FLOPS_A_CELL / flops)
    hmm_bound = "memory" if hmm_limit == looked_up else "arithmetic"
    sample = list(map(corpus.pair, range(0, len(corpus), 100)))
    head_limit = N_PAIRS * head_flops(head, model, sample) / flops
    words_limit = text_limit + n_words * WORD.itemsize / traffic + lines_limit
    return [
        ("Reading lines", reading, text_limit, "memory"),
        ("Splitting and numbering words", numbering, text_limit + 4 * n_words / traffic, "memory"),
        ("Counting", counting, hmm_limit * progress[-1] / N_PAIRS, hmm_bound),
        ("The table and the HMMs, to align", hmms, hmm_limit, hmm_bound),
        ("The head", with_head - hmms, head_limit, "arithmetic"),
        ("Words in and lines out, to align", linking - hmms, words_limit, "memory"),
        ("Storing, checking and writing rows", rest, 2 * text_limit + lines_limit, "memory"),
    ]


@click.command()
@data_argument
def main(data: Path) -> None:
    """Print each stage's time per pair, on the first Hansards of the public data in DATA."""
    threadpool_limits(1)
    flops, traffic = measure_limits()
    with tempfile.TemporaryDirectory() as scratch:
        stages = [("Starting", *time_start(Path(scratch)), "importing numba")]
        paths = [write_hansards(data, lang, Path(scratch)) for lang in ("en", "fr")]
        stages += time_stages(paths, flops, traffic)
    print(f"{flops / 1e9:.0f} GFLOP/s, {traffic / 1e9:.0f} GB/s, {N_PAIRS:,} pairs\n")
    print_header(["Stage", "µs a pair", "at the limit", "of", "× the limit"])
    for stage, seconds, limit, bound in stages:
        costs = seconds * 1e6 / N_PAIRS, f"{limit * 1e6 / N_PAIRS:.2g}"
        print_row([stage, *costs, bound, float(seconds / limit)])


if __name__ == "__main__":
    main()
