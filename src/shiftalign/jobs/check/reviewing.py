"""Check a file a few pairs at a time while a person edits it, and keep nothing between calls."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shiftalign.checks.aligned_batch import ExpectedLanguages
from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.consistency import ConsistencyCheck
from shiftalign.checks.expected_languages import InputLanguages
from shiftalign.checks.finding import Finding
from shiftalign.checks.term_uses import without_weak_links
from shiftalign.formats.editing.edits import UNNESTED_CODES
from shiftalign.formats.json_lines import Record
from shiftalign.formats.localisation.code_tokens import describe_unshared_tokens, unshared_tokens
from shiftalign.jobs.check.accepted import AcceptedFindings, accepting_record
from shiftalign.jobs.check.contexts import TextPair
from shiftalign.jobs.check.judging import PairJudge
from shiftalign.jobs.check.results import CheckResult
from shiftalign.links.alignment import Alignment, Link
from shiftalign.links.pairs import RawPair
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.runtime.turns import while_awaited

_PROBABILITY_STEPS = 10_000

StoredLinks = Sequence[tuple[int, int, int]]
"""Each link's source word, its target word, and its probability in ten-thousandths."""


class ShownFinding(NamedTuple):
    """A finding whose spans are those of the texts that a person sees."""

    finding: Finding
    accepting: Record
    """The record with which a file of accepted findings keeps it quiet."""


class Review(NamedTuple):
    """What the checks say of one pair by itself."""

    risk: float = 0.0
    findings: Sequence[ShownFinding] = ()
    not_checked: str | None = None
    links: StoredLinks | None = None
    """What `find_inconsistencies` needs in place of a model, or None if the pair has no links."""


@dataclass(frozen=True)
class Reviewer:
    """Gives a file's pairs the findings that `check` gives on the whole file.

    Args:
        pipeline: The default model's pipeline.
        langs: The languages of the file.
        find_term_errors: The check of a glossary's terms, if there is a glossary.
    """

    pipeline: Pipeline
    langs: ExpectedLanguages
    find_term_errors: Callable[[AlignedRow], list[Finding]] | None

    def review(self, pairs: Sequence[TextPair]) -> list[Review]:
        """Return the review of each pair. It lacks the findings that need the other pairs."""
        judge = PairJudge(
            pipeline=self.pipeline,
            languages=InputLanguages(self.langs, are_given=False),
            skipped=(),
            accepted=AcceptedFindings(),
            find_term_errors=self.find_term_errors,
        )
        judged = judge.results([pair.located_row() for pair in pairs])
        return [
            Review(not_checked="a header")
            if pair.context.is_header
            else Review(
                result.risk,
                [_shown(finding, result, pair) for finding in _all_findings(result, pair)],
                result.not_checked,
                _stored_links(aligned.alignment) if aligned else None,
            )
            for pair, (result, aligned) in zip(pairs, judged, strict=True)
        ]


def find_inconsistencies(
    pairs: Iterable[tuple[int, TextPair, StoredLinks]],
    langs: ExpectedLanguages,
    segmenter: str,
    *,
    has_glossary: bool,
) -> Iterator[tuple[int, ShownFinding]]:
    """Yield the findings of consistency in a whole file, each with its pair's number.

    Args:
        pairs: Each pair that has links from its review, with its number, which must rise.
        langs: The languages of the file.
        segmenter: The name of what found the words for those links.
        has_glossary: Whether the pairs were reviewed with a glossary.
    """
    check = ConsistencyCheck()
    by_number = {}
    for number, pair, links in while_awaited(pairs):
        row = pair.located_row().row
        raw_pair = RawPair.of(*row.texts, segmenter)
        source, target = raw_pair.words
        if all(0 <= i < len(source) and 0 <= j < len(target) for i, j, _ in links):
            weighted = tuple(Link(i, j, steps / _PROBABILITY_STEPS) for i, j, steps in links)
            alignment = raw_pair.locate(Alignment(source, target, weighted))
            check.add(number, AlignedRow.alone(row, alignment, row.langs or langs))
            by_number[number] = pair, CheckResult(0.0, (), *row.texts)
    for number, finding in check.findings(has_glossary=has_glossary):
        pair, result = by_number[number]
        yield number, _shown(finding, result, pair)


def _all_findings(result: CheckResult, pair: TextPair) -> Sequence[Finding]:
    """Return a result's findings, and one more if an edit has left codes that XML cannot hold.

    `check` need not look for those, since no file can have them.
    """
    is_reported = any(finding.check == "placeholder" for finding in result.findings)
    if is_reported or all(segment.is_well_nested() for segment in pair.segments()):
        return result.findings
    return [Finding("placeholder", "error", f"{UNNESTED_CODES.capitalize()}."), *result.findings]


def _stored_links(alignment: Alignment) -> StoredLinks:
    """Return the links that show how terms are translated, in a form that is short as JSON."""
    links = without_weak_links(alignment).links
    return [(i, j, int(probability * _PROBABILITY_STEPS)) for i, j, probability in links]


def _shown(finding: Finding, result: CheckResult, pair: TextPair) -> ShownFinding:
    """Return a result's finding with its spans in the pair's own texts.

    A finding about inline codes has no words to mark, so it marks and names the tokens that differ.
    """
    source_spans = pair.spans_in_text(0, result.source, finding.source_spans)
    target_spans = pair.spans_in_text(1, result.target, finding.target_spans)
    message = finding.message
    if finding.check == "placeholder" and not source_spans and not target_spans:
        source_spans, target_spans = unshared_tokens(pair.texts, pair.context.codes)
        if clause := describe_unshared_tokens(pair.texts, pair.context.codes):
            message = f"{clause[0].upper()}{clause[1:]}."
    shown = finding._replace(message=message, source_spans=source_spans, target_spans=target_spans)
    return ShownFinding(shown, accepting_record(result, finding))
