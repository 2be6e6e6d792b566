"""Align rows and give each its verdict, for pairs in memory and in files alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from shiftalign.checks.aligned_batch import ExpectedLanguages
from shiftalign.checks.aligning import align_batch_for_checks, checking_session
from shiftalign.checks.expected_languages import InputLanguages, input_languages
from shiftalign.checks.numbers import load_number_tables
from shiftalign.formats.records import Row
from shiftalign.jobs.filter.policy import apply_rules
from shiftalign.jobs.filter.verdicts import Verdict, format_verdict
from shiftalign.links.alignment import Line
from shiftalign.pipeline.pipeline import Pipeline, Session
from shiftalign.pipeline.workers import ShardTask
from shiftalign.runtime.worker_processes import WorkerProcesses
from shiftalign.text.identification import language_model
from shiftalign.text.languages import is_identifiable

_ROWS_BEFORE_EACH_PROCESS = 5000, 45_000
"""A process is started after each of these runs of rows, so that the two do not load at once.

The sizes are judgements. A third process would mostly wait for rows to be read and written.
"""


@dataclass(frozen=True)
class RowJudge(ShardTask):
    """Aligns rows and applies the chosen rules to each, in this process or on Ray's workers."""

    cutoffs: Mapping[str, float]
    """The cut-off of each rule that is on, by name."""
    languages: InputLanguages
    processes: WorkerProcesses | None = None
    """Where the rules are applied, if not in the thread that aligns."""

    raw = True

    @classmethod
    def for_input(
        cls, cutoffs: Mapping[str, float], langs: tuple[str, str] | None, first_rows: Sequence[Row]
    ) -> "RowJudge":
        """Return a judge for one input, whose first rows tell its languages if `langs` is None."""
        return cls(cutoffs, input_languages(langs, first_rows, is_checked="language" in cutoffs))

    @property
    def identified_langs(self) -> ExpectedLanguages:
        """Return the languages that the sides are held to. Unfinished runs store them."""
        source, target = (
            code if code and "language" in self.cutoffs and is_identifiable(code) else None
            for code in self.languages.usual
        )
        return source, target

    @property
    def n_waiting_shards(self) -> int:
        """Return 1 if processes apply the rules, so that the next shard is aligned meanwhile."""
        return 1 if self.processes else 0

    def new_session(self, pipeline: Pipeline) -> Session:
        """Return a session that gives all that the checks read."""
        return checking_session(pipeline)

    def verdicts(self, session: Session, rows: Sequence[Row]) -> list[Verdict]:
        """Return each row's verdict, not counting duplicates. The session is from `new_session`."""
        batch = align_batch_for_checks(session, rows, self.languages)
        if self.processes:
            return self.processes.call(apply_rules, batch, self.cutoffs)
        return apply_rules(batch, self.cutoffs)

    def starting_processes(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Yield the rows, and start any processes once there prove to be enough rows."""
        for n_rows in _ROWS_BEFORE_EACH_PROCESS:
            yield from islice(rows, n_rows)
            for next_row in islice(rows, 1):
                if self.processes:
                    self.processes.start_one(partial(_load_language_data, self.languages.usual))
                yield next_row
        yield from rows

    def lines(self, session: Session, rows: Sequence[Row]) -> list[Line]:
        """Return each row's verdict as a line of JSON."""
        return [Line(format_verdict(verdict), None, ()) for verdict in self.verdicts(session, rows)]


def _load_language_data(langs: ExpectedLanguages) -> None:
    """Load what the checks will need for these languages, which takes a second or two."""
    language_model()
    for language in filter(None, langs):
        load_number_tables(language)
