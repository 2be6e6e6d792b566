"""`shiftalign compat fast_align`"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.compat.common import aligned, ignored, log_score, notice, one_way, own_options
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.outputs import open_output
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment, Link
from shiftalign.methods.settings import parse_method
from shiftalign.methods.table import FOR_CORPORA

log = logger_for(__name__)

_SEPARATOR = re.compile(r"(?<![^ ])\|\|\|(?![^ \t])|\t")
_NULL = "<eps>"


@click.command("fast_align")
@click.option("-i", "--input", "path", required=True, metavar="FILE", help="source ||| target")
@click.option("-r", "--reverse", is_flag=True, help="One link a source word, not a target word.")
@click.option("-s", "--print_scores", is_flag=True, help="Add a log score to each line.")
@click.option("-N", "--no_null_word", is_flag=True, help="Give every word its best link.")
@click.option("-p", "--conditional_probabilities", "table", metavar="FILE", help="Write a table.")
@click.option("-t", "--beam_threshold", default=-4.0, help="Prunes the table, as a log10. [-4]")
@click.option(
    "-f", "--force_align", metavar="FILE", help="Answer each line at once, with its text."
)
@ignored("-d", "--favor_diagonal", is_flag=True)
@ignored("-o", "--optimize_tension", is_flag=True)
@ignored("-v", "--variational_bayes", is_flag=True)
@ignored("-I", "--iterations")
@ignored("-q", "--p0")
@ignored("-a", "--alpha")
@ignored("-T", "--diagonal_tension")
@ignored("-m", "--mean_srclen_multiplier")
@ignored("-b", "--thread_buffer_size")
@click.option("--method", type=click.Choice([FOR_CORPORA.name]), help="Learn from the input.")
@options.teach
@own_options
def fast_align(
    path: str,
    reverse: bool,
    print_scores: bool,
    no_null_word: bool,
    table: str | None,
    beam_threshold: float,
    force_align: str | None,
    **flags: Any,
) -> None:
    """Take fast_align's flags, and write as it does. Those for its training are ignored."""
    from shiftalign.methods.loading import learns_from_input

    forced = force_align is not None
    if forced and table:
        raise ShiftalignError("-p writes the table that -f stands for; give one of them")
    if forced and learns_from_input(parse_method(flags["method"]), flags["model"]):
        raise ShiftalignError(
            f"-f answers each line at once, and --method {flags['method']} would read them all "
            "first. Give as --model a folder from 'train'"
        )
    if forced:
        notice("the table of -f")
    if forced or print_scores:
        log.info("Scores are on another scale than fast_align's, so choose any cut-off anew.")
    flags["threshold"] = 0.0 if no_null_word else None
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with ExitStack() as stack:
        file = stack.enter_context(open_output("-", [path], "pharaoh"))
        table_file = stack.enter_context(open_output(table, [path], "text")) if table else None
        for result in aligned(path, _parse, flags, line_buffered=forced):
            chosen = one_way(result, reverse)
            fields = [" ".join(result.source), " ".join(result.target)] if forced else []
            fields.append(" ".join(f"{link.source}-{link.target}" for link in chosen if link))
            if forced or print_scores:
                fields.append(f"{log_score(chosen, result):g}")
            file.write(" ||| ".join(fields) + "\n")
            if forced:
                file.flush()
            if table_file and not result.error:
                _count(counts, result, chosen, reverse)
        if table_file:
            table_file.writelines(_table(counts, beam_threshold))


def _parse(line: str) -> Row:
    sides = _SEPARATOR.split(line, 1)
    if len(sides) < 2:
        return Row(error="no '|||' between spaces, and no tab, between source and target")
    return Row(sides[0], sides[1])


def _count(
    counts: dict[str, Counter[str]], result: Alignment, chosen: list[Link | None], reverse: bool
) -> None:
    given, generated = (result.target, result.source) if reverse else (result.source, result.target)
    for word, link in zip(generated, chosen, strict=True):
        counts[given[link.target if reverse else link.source] if link else _NULL][word] += 1


def _table(counts: dict[str, Counter[str]], threshold: float) -> Iterator[str]:
    for given, words in counts.items():
        total, most = words.total(), max(words.values())
        for word, n in words.most_common():
            if math.log10(n / most) >= min(threshold, 0):
                yield f"{given}\t{word}\t{math.log(n / total):g}\n"
