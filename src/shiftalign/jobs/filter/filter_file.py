"""Sort a file's pairs into kept and rejected. This is the body of `Filter.filter_file`.

A run that writes to a file also keeps a journal of its verdicts. A resumed run writes all its
outputs again from that journal, and aligns only the rows that come after.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.copies import open_copy
from shiftalign.formats.outputs import is_stream, output_group, write_all
from shiftalign.formats.records import Exemption, Row
from shiftalign.jobs.filter.duplicates import DuplicateFinder
from shiftalign.jobs.filter.judging import RowJudge
from shiftalign.jobs.filter.policy import DUPLICATE, MALFORMED
from shiftalign.jobs.filter.report import FilterStatistics, FilterSummary, open_reasons
from shiftalign.jobs.filter.sorting import RowSorter
from shiftalign.jobs.filter.verdicts import parse_verdict
from shiftalign.methods.loading import runs_no_network
from shiftalign.pipeline.bitexts import (
    FileProgress,
    count_rows,
    langs_from_suffixes,
    rows_as_text,
    start_reading,
)
from shiftalign.pipeline.resuming import ResumableOutput, resumable
from shiftalign.pipeline.runs import ShardRun, check_ray, resume_settings, start_run
from shiftalign.pipeline.spec import AlignerSpec, PipelineSource
from shiftalign.pipeline.workers import shards
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.worker_processes import WorkerProcesses

log = logger_for(__name__)

_JOURNAL_SUFFIX = ".verdicts"  # Unfinished runs are stored under this name, so it is fixed.

# These are judgements.
_N_FIRST_ROWS = 512  # The input's languages are found from so many rows.
_MIN_PAIRS_TO_WARN = 20


@dataclass(frozen=True, kw_only=True)
class FilterRequest:
    """The arguments of `Filter.filter_file`, with the input opened and paths as text."""

    bitext: Bitext
    cutoffs: Mapping[str, float]
    kept_paths: Sequence[str]
    """One path, or one for each of two parallel files."""
    rejected_paths: Sequence[str]
    reasons: str | None
    report: str | None
    resume: bool
    ray: str | None
    workers: int | None


def filter_bitext(
    aligner: PipelineSource, request: FilterRequest, progress: FileProgress | None
) -> FilterSummary:
    """Check the request and the start of the input, then judge every row and write the outputs."""
    _check_request(aligner.spec, request)
    bitext, statistics = request.bitext, FilterStatistics()
    rows = start_reading(bitext)
    total = count_rows(bitext, needs_total=progress is not None)
    first_rows = list(islice(rows, _N_FIRST_ROWS))
    langs = bitext.langs or langs_from_suffixes(bitext)
    judge = RowJudge.for_input(request.cutoffs, langs, first_rows)
    if _needs_processes(aligner.spec) and not request.ray:
        judge = replace(judge, processes=WorkerProcesses())
    with (
        closing(judge.processes) if judge.processes else nullcontext(),
        _open_journal(aligner.spec, request, judge) as journal,
        _open_outputs(request, judge.languages.if_both_known, first_rows, statistics) as sorter,
        start_run(
            aligner,
            judge,
            judge.starting_processes(rows_as_text(chain(first_rows, rows))),
            ray=request.ray,
            workers=request.workers,
            whole_rows=True,
            progress=progress,
        ) as run,
    ):
        for n_done in _sort_all_rows(run, journal, sorter):
            if progress:
                progress("Filtering", n_done, run.n_rows or total)
        _refuse_if_unreadable(bitext, first_rows, statistics)
    summary = statistics.summary()
    _warn_if_most_fail(summary)
    return summary


def _check_request(spec: AlignerSpec, request: FilterRequest) -> None:
    """Raise an error if the arguments contradict each other."""
    check_ray(spec, request.ray, request.workers)
    if request.resume and is_stream(request.kept_paths[0]):
        raise ShiftalignError("`resume` needs a file to go on with, as `output`")


def _needs_processes(spec: AlignerSpec) -> bool:
    """Return True if the checks take longer than aligning does, and may have a core to run on."""
    if not runs_no_network(spec.settings, spec.models):
        return False
    return Engine.choose("cpu", True, spec.threads).threads > 1


@contextmanager
def _open_journal(
    spec: AlignerSpec, request: FilterRequest, judge: RowJudge
) -> Iterator[ResumableOutput | None]:
    """Open the journal of verdicts beside the kept pairs, and delete it once the run has succeeded.

    There is no journal if the kept pairs go to a stream.
    """
    if is_stream(request.kept_paths[0]):
        yield None
        return
    path = request.kept_paths[0] + _JOURNAL_SUFFIX
    settings = resume_settings(spec, request.bitext)
    settings |= {"cutoff": judge.cutoffs, "langs": judge.identified_langs, "format": "verdicts"}
    with resumable(
        path, request.bitext.paths, (), settings, resume=request.resume, label=request.kept_paths[0]
    ) as journal:
        yield journal
    Path(path).unlink()


@contextmanager
def _open_outputs(
    request: FilterRequest,
    langs: tuple[str, str] | None,
    first_rows: Sequence[Row],
    statistics: FilterStatistics,
) -> Iterator[RowSorter]:
    """Open every output, and give a sorter that fills them. The report is written at the end.

    `langs` are for outputs that name their languages, and the first rows tell the input's type.
    """
    bitext = replace(request.bitext, langs=langs)
    first_original = first_rows[0].original if first_rows else None
    input_type = first_original.file_type if first_original else "text"
    with output_group() as group, ExitStack() as stack:
        enter = stack.enter_context
        kept = enter(open_copy(group, request.kept_paths, bitext, input_type))
        rejected = page = write_reasons = duplicates = None
        if request.rejected_paths:
            rejected = enter(open_copy(group, request.rejected_paths, bitext, input_type))
        if request.report:
            page = group.open(request.report, bitext.paths, "html")
        if request.reasons:
            write_reasons = enter(open_reasons(group, request.reasons, bitext.paths, bitext.unit))
        if DUPLICATE.name in request.cutoffs:
            duplicates = enter(closing(DuplicateFinder(bitext.unit)))
        yield RowSorter(
            bitext=bitext,
            kept=kept,
            rejected=rejected,
            write_reasons=write_reasons,
            duplicates=duplicates,
            statistics=statistics,
        )
        if page:
            write_all(page, statistics.html_page(bitext.name, bitext.unit, request.cutoffs))


def _sort_all_rows(
    run: ShardRun, journal: ResumableOutput | None, sorter: RowSorter
) -> Iterator[int]:
    """Judge and sort every row, and yield the number done at the start and after each shard."""
    if journal:
        run = replace(run, rows=journal.choose_run(run.rows, run.identity))
        journal.begin(_replay_journal(journal, run.rows, sorter))
    yield sorter.n_rows
    for rows, lines in run.finished_shards():
        if journal:
            journal.commit(rows, "".join(line.text for line in lines), 0, 0)
        sorter.add(rows, [parse_verdict(line.text) for line in lines])
        # The reader of a pipe gets the pairs as they come. A file is not flushed, since that would
        # make its compressed bytes depend on where a run was resumed.
        if not journal:
            sorter.kept.flush()
        yield sorter.n_rows
    sorter.write_waiting_rows()


def _replay_journal(
    journal: ResumableOutput, rows: Iterator[Row], sorter: RowSorter
) -> Iterator[Row]:
    """Yield the rows that an earlier run finished, and sort each by the verdict that it stored."""
    with journal.partial.open(encoding="utf-8") as lines:
        for shard in shards(islice(rows, journal.done.n_rows)):
            sorter.add(shard, map(parse_verdict, islice(lines, len(shard))))
            yield from shard


def _refuse_if_unreadable(
    bitext: Bitext, first_rows: Sequence[Row], statistics: FilterStatistics
) -> None:
    """Raise the first row's error if no early row could be read, and nothing was kept."""
    summary = statistics.summary()
    has_usable_row = summary.n_kept or summary.not_judged.keys() - {Exemption.OTHER_LANGUAGES.value}
    if first_rows and all(row.error for row in first_rows) and not has_usable_row:
        row = first_rows[0]
        raise ShiftalignError(f"{bitext.name}, {bitext.unit} {row.line or 1}: {row.error}")


def _warn_if_most_fail(summary: FilterSummary) -> None:
    """Log a warning if one check rejected most pairs, as a setting is then probably wrong."""
    n_pairs = summary.n_kept + summary.n_rejected
    if n_pairs < _MIN_PAIRS_TO_WARN or not summary.by_check:
        return
    name, n_failed = next(iter(summary.by_check.items()))
    if n_failed <= n_pairs / 2 or name in (MALFORMED.name, DUPLICATE.name):
        return
    if name == "language":
        log.warning(
            "most pairs seem to be in other languages. Check `langs` and its order, or the header"
        )
    else:
        log.warning(
            "most pairs fail the check %s. `report` shows some, and `skip` turns it off", name
        )
