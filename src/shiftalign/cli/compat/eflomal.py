"""`shiftalign compat eflomal-align`"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.compat.common import aligned_pairs, ignored, log_score, one_way, read_rows
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import display_name
from shiftalign.formats.outputs import is_stream, open_output
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment
from shiftalign.methods.table import FOR_CORPORA

log = logger_for(__name__)


@click.command("eflomal-align")
@click.option("-i", "--input", "joint", metavar="FILE", help="source ||| target")
@click.option("-s", "--source", metavar="FILE")
@click.option("-t", "--target", metavar="FILE")
@click.option("-f", "--forward-links", metavar="FILE", help="One link a target word.")
@click.option("-r", "--reverse-links", metavar="FILE", help="One link a source word.")
@click.option("-F", "--forward-scores", metavar="FILE", help="A cost a line; lower is better.")
@click.option("-R", "--reverse-scores", metavar="FILE")
@click.option("--overwrite", is_flag=True, help="Replace link files that are already there.")
@click.option("-p", "--priors", hidden=True)
@ignored("-m", "--model")
@ignored("-M", "--score-model")
@ignored("--null-prior")
@ignored("-l", "--length")
@ignored("-1", "--ibm1-iters")
@ignored("-2", "--hmm-iters")
@ignored("-3", "--fert-iters")
@ignored("--n-samplers")
@ignored("--source-prefix")
@ignored("--source-suffix")
@ignored("--target-prefix")
@ignored("--target-suffix")
@ignored("-v", "--verbose", is_flag=True)
@ignored("--debug", is_flag=True)
@click.option("--langs", metavar="SRC,TGT", help="As for align, with --counts.")
@click.option(
    "--counts",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="A folder from 'train', to learn nothing new.",
)
@click.option("--fast", is_flag=True, help="As for align.")
@click.option("--threads", type=int, metavar="N", help="[one a core]")
@options.teach
def eflomal_align(
    joint: str | None,
    source: str | None,
    target: str | None,
    forward_links: str | None,
    reverse_links: str | None,
    forward_scores: str | None,
    reverse_scores: str | None,
    overwrite: bool,
    priors: str | None,
    counts: str | None,
    **flags: Any,
) -> None:
    """Take eflomal-align's flags, and write as it does, with the counts method."""
    if priors:
        raise ShiftalignError(
            "eflomal's priors cannot be read. To bring in what a larger corpus knows, run 'train "
            "--method counts -o DIR' on it, and give --counts DIR"
        )
    paths = [path for path in (joint, source, target) if path]
    if len(paths) != (1 if joint else 2):
        raise ShiftalignError("give -i, or both -s and -t")
    wanted = [
        (forward_links, "pharaoh", _links, False),
        (reverse_links, "pharaoh", _links, True),
        (forward_scores, "text", _cost, False),
        (reverse_scores, "text", _cost, True),
    ]
    named = [path for path, *_ in wanted if path]
    if len(set(named)) < len(named):
        raise ShiftalignError("give each of -f, -r, -F and -R a file of its own")
    if not named:
        raise ShiftalignError("give a file to write, with -f, -r, -F or -R")
    for path in filter(None, [forward_links, reverse_links]):
        if not overwrite and not is_stream(path) and Path(path).exists():
            raise ShiftalignError(f"{path} is already there; to replace it, pass --overwrite")
    if forward_scores or reverse_scores:
        log.info("Scores are on another scale than eflomal's, so choose any cut-off anew.")
    flags |= {"method": FOR_CORPORA.name, "model": [counts] if counts else []}
    rows = read_rows(joint, _parse) if joint else _parallel_rows(Bitext(paths[0], paths[1]))
    with ExitStack() as stack:
        outputs = [
            (stack.enter_context(open_output(path, paths, content)), line, reverse)
            for path, content, line, reverse in wanted
            if path
        ]
        for result in aligned_pairs(rows, list(map(display_name, paths)), flags):
            for file, line, reverse in outputs:
                file.write(line(result, reverse) + "\n")


def _parse(line: str) -> Row:
    sides = line.split(" ||| ")
    if len(sides) != 2:
        return Row(error="there must be one '|||', between spaces")
    return Row(sides[0].split(), sides[1].split())


def _parallel_rows(bitext: Bitext) -> Iterator[Row]:
    for row in bitext:
        source, target = row.texts
        yield row._replace(source=source.split(), target=target.split())


def _links(result: Alignment, reverse: bool) -> str:
    return " ".join(f"{k.source}-{k.target}" for k in one_way(result, reverse) if k)


def _cost(result: Alignment, reverse: bool) -> str:
    chosen = one_way(result, reverse)
    return f"{abs(log_score(chosen, result)) / max(len(chosen), 1):g}"
