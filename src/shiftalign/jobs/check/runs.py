"""Check all the pairs of one input. These are the bodies of the calls of `Checker`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from operator import itemgetter

from shiftalign.aligner import Aligner
from shiftalign.checks.consistency import ConsistencyCheck
from shiftalign.checks.expected_languages import input_languages
from shiftalign.checks.finding import Finding
from shiftalign.checks.glossary import GlossaryCheck
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.glossary import read_glossary
from shiftalign.formats.scratch import Scratch, scratch
from shiftalign.jobs.check.accepted import AcceptedFindings
from shiftalign.jobs.check.judging import PairJudge
from shiftalign.jobs.check.outputs import CheckOutputs
from shiftalign.jobs.check.results import CheckResult, CheckSummary, LocatedRow
from shiftalign.methods.settings import Settings
from shiftalign.text.terms import Glossary

log = logger_for(__name__)

# These are judgements.
N_FIRST_ROWS = 512  # The input's languages are found from so many rows.
_MIN_PAIRS_TO_WARN = 20
_ADVICE_IF_MOST_FAIL = {
    "language": "most pairs seem to be in other languages. Check `langs` and its order",
    "mismatch": "most pairs are not translations. If two files do not match line for line, give "
    "`documents=True`",
}


@dataclass(frozen=True, kw_only=True)
class CheckSettings:
    """The arguments of `Checker`, once they have been checked."""

    aligner: Aligner
    skipped: Collection[str]
    glossary: str | Glossary | None
    """The glossary, or the path of one, which can be read only once the languages are known."""
    glossary_encoding: str

    def __post_init__(self) -> None:
        """Raise an error unless the aligner has the default model, which the checks were fit to."""
        if not suits_checks(self.aligner):
            raise ShiftalignError(
                "Checker needs the default model. Give its Aligner no `model`, `method` or other "
                "argument that changes the links"
            )


def suits_checks(aligner: Aligner) -> bool:
    """Return True if an aligner has the default model, and no argument that changes its links."""
    spec = aligner.spec
    is_default = replace(spec.settings, langs=None, gloss=False) == Settings()
    return is_default and not spec.models and not spec.reverse_model


def start_judging(
    settings: CheckSettings,
    rows: Iterable[LocatedRow],
    langs: tuple[str, str] | None,
    accepted: AcceptedFindings,
) -> tuple[PairJudge, Iterator[LocatedRow]]:
    """Read the start of an input and the glossary, and only then load the model.

    Returns:
        A judge for the input, and all of the input's rows.
    """
    rows = iter(rows)
    first_rows = list(islice(rows, N_FIRST_ROWS))
    _refuse_if_unreadable(first_rows)
    is_checked = "language" not in settings.skipped
    languages = input_languages(langs, [row.row for row in first_rows], is_checked=is_checked)
    glossary = settings.glossary
    if isinstance(glossary, str):
        glossary = read_glossary(glossary, languages.if_both_known, settings.glossary_encoding)
    judge = PairJudge(
        find_term_errors=GlossaryCheck(glossary, languages.usual) if glossary else None,
        languages=languages,
        skipped=settings.skipped,
        accepted=accepted,
        pipeline=settings.aligner.pipeline,
    )
    return judge, chain(first_rows, rows)


def _refuse_if_unreadable(first_rows: Sequence[LocatedRow]) -> None:
    """Raise the first row's error if no early row could be read, as the file is then misread."""
    faulty = [located for located in first_rows if located.row.error and not located.row.exemption]
    if faulty and len(faulty) == len(first_rows):
        raise ShiftalignError(f"{faulty[0].target_location}: {faulty[0].row.error}")


@contextmanager
def all_results(
    judge: PairJudge,
    rows: Iterable[LocatedRow],
    show: Callable[[CheckResult, Sequence[Finding]], None] = lambda result, findings: None,
    progress: Callable[[int], object] | None = None,
) -> Iterator[Scratch]:
    """Check every pair, and then their consistency, and give the results as a list on disk.

    Args:
        judge: The judge of the input.
        rows: The whole input.
        show: It is called with a pair's findings as soon as they are known. Those of consistency
            come after all the others.
        progress: It is called with the number of pairs that are done.
    """
    with scratch() as first_results, scratch() as final_results:
        consistency = None if "consistency" in judge.skipped else ConsistencyCheck()
        for index, (result, pair) in enumerate(judge.results(rows)):
            first_results.add(result)
            show(result, result.findings)
            if consistency and pair:
                consistency.add(index, pair)
            if progress:
                progress(index + 1)
        has_glossary = judge.find_term_errors is not None
        late_findings = consistency.findings(has_glossary=has_glossary) if consistency else ()
        groups = groupby(late_findings, itemgetter(0))
        next_index, group = next(groups, (None, ()))
        for index, result in enumerate(first_results):
            if index == next_index:
                findings = judge.wanted(result, (finding for _, finding in group))
                result = result._replace(findings=(*result.findings, *findings))
                show(result, findings)
                next_index, group = next(groups, (None, ()))
            final_results.add(result)
        yield final_results


def check_and_write(
    judge: PairJudge,
    rows: Iterable[LocatedRow],
    outputs: CheckOutputs,
    progress: Callable[[int], object] | None,
) -> CheckSummary:
    """Check every pair of an input, write all the outputs, and return the counts."""
    with all_results(judge, rows, outputs.show, progress) as results:
        summary = CheckSummary(n_accepted=judge.n_accepted)
        for result in results:
            summary.add(result)
        outputs.finish(results, summary, judge.accepted.lines)
    for name, advice in _ADVICE_IF_MOST_FAIL.items():
        if summary.n_pairs >= _MIN_PAIRS_TO_WARN and summary.by_check[name] > summary.n_pairs / 2:
            log.warning(advice)
    return summary
