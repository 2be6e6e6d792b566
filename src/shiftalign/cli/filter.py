"""`shiftalign filter`"""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from shiftalign.cli import options
from shiftalign.cli.aligning import (
    as_texts,
    check_job_on_ray,
    prepared,
    rows_of,
    shared_settings,
    start_worker,
    take_bitext,
)
from shiftalign.cli.langs import from_suffixes
from shiftalign.cli.reporting import is_watched
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.copies import names_for, open_copy
from shiftalign.formats.outputs import is_stream, open_output, write_all
from shiftalign.formats.records import Row
from shiftalign.jobs.filter.checks import CHECKS, DUPLICATE, MALFORMED, chosen_checks
from shiftalign.jobs.filter.duplicates import Seen
from shiftalign.jobs.filter.reasons import open_reasons
from shiftalign.jobs.filter.report import Tally
from shiftalign.jobs.filter.sorting import Judged, Sorter
from shiftalign.reporting import progress_bar

if TYPE_CHECKING:
    from shiftalign.jobs.filter.judging import FilterJob

log = logger_for(__name__)

_N_FIRST_ROWS = 512
_MANY_PAIRS, _N_ERRORS_SAID = 20, 3
_CUTOFFS = ", ".join(f"{k.name}={k.cutoff}" for k in CHECKS.values() if k.cutoff is not None)


@click.command("filter", epilog=f"Checks: {', '.join(CHECKS)}.")
@options.bitext
@click.option(
    "--raw", is_flag=True, help="The text is not tokenised. It may be either without this."
)
@click.option(
    "-o",
    "--output",
    multiple=True,
    metavar="KEPT",
    help="For two files: a stem, or once for each. [standard output]",
)
@click.option("--rejected", multiple=True, metavar="FILE", help="The other pairs, in the same way.")
@click.option("--reasons", metavar="FILE", help="Why each was rejected: TSV, CSV, xlsx or JSONL.")
@click.option("--report", metavar="FILE", help="One HTML page, with counts and examples.")
@click.option("--skip", multiple=True, metavar="CHECK", help="Turn a check off.")
@click.option("--cutoff", multiple=True, metavar="CHECK=N", help=f"Higher keeps more. [{_CUTOFFS}]")
@click.option("--resume", is_flag=True, help="Go on with a KEPT that was left unfinished.")
@options.ray
@options.aligner
def filter_pairs(
    output: tuple[str, ...],
    rejected: tuple[str, ...],
    reasons: str | None,
    report: str | None,
    skip: tuple[str, ...],
    cutoff: tuple[str, ...],
    resume: bool,
    address: str | None,
    workers: int | None,
    **flags: Any,
) -> None:
    """Keep a corpus's good pairs, and say what is wrong with the others.

    INPUT and TARGET are as for 'align'. Records come out unchanged, in the input's format.
    """
    from shiftalign.jobs.filter.journal import open_journal, replay
    from shiftalign.jobs.filter.judging import verdict_of
    from shiftalign.pipeline.shards import shards

    cutoffs = chosen_checks(skip, dict(map(_parse_cutoff, cutoff)))
    check_job_on_ray(address, workers, flags)
    bitext = replace(take_bitext(flags), is_copied=True)
    kept_names = names_for(output or ["-"], bitext, "-o")
    rejected_names = names_for(rejected, bitext, "--rejected")
    _check_distinct([*kept_names, *rejected_names, *filter(None, [reasons, report])])
    if resume and is_stream(kept_names[0]):
        raise ShiftalignError("--resume needs a file to go on with, as -o KEPT")
    shown, rows, tally = is_watched(kept_names[0]), rows_of(bitext), Tally()
    total = bitext.count() if shown or bitext.target_path or bitext.is_memory else None
    first = list(islice(rows, _N_FIRST_ROWS))
    langs = bitext.langs or from_suffixes(bitext) or next((k.langs for k in first if k.langs), None)
    job = _job(flags, cutoffs, langs, first)
    source, target = job.langs
    named = replace(bitext, langs=langs or ((source, target) if source and target else None))
    with ExitStack() as stack:
        journal = None
        if not is_stream(kept_names[0]):
            settings = shared_settings(job, bitext) | {"cutoff": cutoffs, "langs": job.langs}
            journal = stack.enter_context(
                open_journal(kept_names[0], bitext.paths, settings, resume=resume)
            )
        own_type = first[0].original.file_type if first and first[0].original else "text"
        kept, others = (
            stack.enter_context(open_copy(names, named, own_type)) if names else None
            for names in (kept_names, rejected_names)
        )
        page = stack.enter_context(open_output(report, bitext.paths, "html")) if report else None
        seen = (
            stack.enter_context(closing(Seen(bitext.unit))) if DUPLICATE.name in cutoffs else None
        )
        assert kept is not None
        sorter = Sorter(kept, others, seen, _noting(stack, tally, reasons, bitext))
        worker = start_worker(stack, job, address, workers)
        rest, size, n_rows = prepared(
            stack, worker, job, as_texts(chain(first, rows)), shown=shown, whole_rows=True
        )
        if journal:
            replay(journal, rest, worker.identity, sorter)
        with progress_bar("Filtering", shown=shown) as show:
            for done, lines in worker.map(shards(rest, size)):
                if journal:
                    journal.commit(done, "".join(line.text for line in lines), 0, 0)
                for row, line in zip(done, lines, strict=True):
                    sorter.add(row, verdict_of(line.text))
                sorter.flush()
                show(sorter.n_rows, n_rows or total)
        sorter.settle()
        if first and all(row.error for row in first) and not tally.n_kept:
            raise ShiftalignError(
                f"{bitext.name}, {bitext.unit} {first[0].line or 1}: {first[0].error}"
            )
        if page:
            write_all(
                page, tally.page(bitext.name, bitext.unit, [k for k in CHECKS if k not in cutoffs])
            )
    _summarise(tally)


def _parse_cutoff(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError as error:
        raise ShiftalignError(
            f"--cutoff takes a check and a number, as in added=0.8; not {text!r}"
        ) from error


def _check_distinct(names: Sequence[str]) -> None:
    places = [name if name == "-" else os.path.realpath(name) for name in names]
    for name, place in zip(names, places, strict=True):
        if places.count(place) > 1 and place != os.devnull:
            raise ShiftalignError(
                f"two outputs would go to {'standard output' if name == '-' else name}"
            )


def _job(
    flags: dict[str, Any],
    cutoffs: dict[str, float],
    langs: tuple[str, str] | None,
    first: Sequence[Row],
) -> "FilterJob":
    from shiftalign.jobs.filter.judging import FilterJob, expected_languages

    expected = expected_languages(langs, first) if "language" in cutoffs else (None, None)
    arguments = {**flags, "model": list(flags["model"])}
    return FilterJob(arguments, True, "jsonl", cutoffs=cutoffs, langs=expected)


def _noting(
    stack: ExitStack, tally: Tally, path: str | None, bitext: Bitext
) -> Callable[[Judged], None]:
    write = stack.enter_context(open_reasons(path, bitext.paths, bitext.unit)) if path else None

    said: set[str] = set()

    def note(judged: Judged) -> None:
        tally.add(judged)
        if judged.row.error and judged.row.error not in said and len(said) < _N_ERRORS_SAID:
            said.add(judged.row.error)
            log.warning("%s, %s %d: %s", bitext.name, bitext.unit, judged.number, judged.row.error)
        if write and not judged.verdict.keep:
            write(judged)

    return note


def _summarise(tally: Tally) -> None:
    log.info("%s", tally)
    for name, n in tally.by_check.most_common(1):
        is_most = 2 * n > tally.n_kept + tally.n_rejected >= _MANY_PAIRS
        if is_most and name == "language":
            log.warning("most pairs seem to be in other languages. Check --langs, and its order")
        elif is_most and name not in (MALFORMED.name, DUPLICATE.name):
            log.warning(
                "most pairs fail the check %s. --report shows some, and --skip turns it off", name
            )
