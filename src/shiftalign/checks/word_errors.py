"""Turn the tagger's probability for each word into findings, each of which marks a run of words."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex

from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.checks.finding import Finding, Severity, quoted
from shiftalign.checks.tagger.tags import STRAY_NEGATION, UNMATCHED, WRONG, Tags
from shiftalign.decoding.scores import sigmoid
from shiftalign.runtime.ops import Array

Span = tuple[int, int]

# These were chosen on the development sets, so that few good translations get an error.
_ERROR_CONFIDENCE = {UNMATCHED: 0.93, WRONG: 0.93, STRAY_NEGATION: 0.85}
_ERROR_CONFIDENCE_IN_LABEL = 0.85  # A few words give the tagger few chances to be wrong.
_MAX_LABEL_WORDS = 3
_WARNING_CONFIDENCE = 0.6
_MARKED_PROBABILITY = 0.3  # A finding's run of words extends over neighbours above this.
_MIN_PARTNER_LINK = 0.3
_CLAUSE_EDGE = regex.compile(r"[\p{Terminal_Punctuation}\p{Ps}\p{Pe}]+")  # Stops and brackets.


class _FaultyRun(NamedTuple):
    """Some neighbouring words of the source (0) or the target (1) that share a fault."""

    side: int
    words: range
    fault: int
    confidence: float


def find_tagged_errors(
    pair: AlignedRow, tags: Tags, already_found: Sequence[Finding]
) -> list[Finding]:
    """Return a finding for each run of faulty words that no other finding marks, surest first."""
    runs = [run for side in (0, 1) for run in _faulty_runs(pair, tags, side)]
    findings = list(already_found)
    for run in sorted(runs, key=lambda run: -run.confidence):
        if run.confidence >= _WARNING_CONFIDENCE:
            finding = _describe(pair, run, runs)
            if not any(_overlap(finding, earlier) for earlier in findings):
                findings.append(finding)
    return findings[len(already_found) :]


def _faulty_runs(pair: AlignedRow, tags: Tags, side: int) -> Iterator[_FaultyRun]:
    """Yield each run of one side's words that may have a fault, without punctuation at its ends."""
    probabilities = sigmoid(tags.words[side])
    any_fault = 1 - (1 - probabilities).prod(1)
    is_marked = any_fault > _MARKED_PROBABILITY
    is_marked[1:-1] |= is_marked[:-2] & is_marked[2:]  # A gap of one word is closed.
    for marked, group in groupby(range(len(is_marked)), is_marked.__getitem__):
        if marked and (words := _trimmed(pair, side, list(group))):
            fault = int(probabilities[words].max(0).argmax())
            confidence = np.sqrt(any_fault[words].max() * sigmoid(tags.has_error))
            yield _FaultyRun(side, words, fault, float(confidence))


def _trimmed(pair: AlignedRow, side: int, indices: Sequence[int]) -> range:
    """Return the run from the first to the last of these words that is prose, which may be empty.

    Placeholders, code and addresses have exact checks of their own.
    """
    offsets, prose = pair.offsets(side), pair.prose[side]
    kept = [index for index in indices if any(map(str.isalnum, prose[slice(*offsets[index])]))]
    return range(kept[0], kept[-1] + 1) if kept else range(0)


def _describe(pair: AlignedRow, run: _FaultyRun, all_runs: Sequence[_FaultyRun]) -> Finding:
    """Return the finding for one run of words."""
    span = _span(pair, run.side, run.words)
    partner = _partner_words(pair, run, all_runs) if run.fault == WRONG else None
    if run.fault != STRAY_NEGATION and not partner:
        run = run._replace(fault=UNMATCHED)
    severity: Severity = "error" if _is_error(pair, run) else "warning"
    if run.fault == UNMATCHED:
        return describe_surplus(pair, run.side, span, severity)
    spans: list[tuple[Span, ...]] = [(), ()]
    spans[run.side] = (span,)
    if not partner:
        words, other = quoted(pair.texts[run.side][slice(*span)]), SIDE_NAMES[1 - run.side]
        message = f"The {SIDE_NAMES[run.side]} is negated by {words}, and the {other} is not."
        return Finding("negation", severity, message, *spans)
    spans[1 - run.side] = (_span(pair, 1 - run.side, partner),)
    source, target = (quoted(pair.texts[side][slice(*spans[side][0])]) for side in (0, 1))
    message = f"The target has {target} where the source has {source}."
    return Finding("mistranslation", severity, message, *spans)


def _is_error(pair: AlignedRow, run: _FaultyRun) -> bool:
    """Return True if a run is sure enough to fail a build.

    Translators often spell out a word that the source only implies. So added words are an error
    only if they are a clause of their own, as a chat model's greeting is.
    """
    words = pair.alignment.source, pair.alignment.target
    if run.fault == WRONG and max(map(len, words)) <= _MAX_LABEL_WORDS:
        return run.confidence >= _ERROR_CONFIDENCE_IN_LABEL
    if run.fault == UNMATCHED and run.side == 1:
        before, after = words[1][: run.words.start][-1:], words[1][run.words.stop :][:1]
        if not all(map(_CLAUSE_EDGE.fullmatch, (*before, *after))):
            return False
    return run.confidence >= _ERROR_CONFIDENCE[run.fault]


def _partner_words(pair: AlignedRow, run: _FaultyRun, all_runs: Sequence[_FaultyRun]) -> range:
    """Return the other side's words that stand for a run of wrong ones, or an empty range.

    They are a faulty run that it is linked to, or else the only run of wrong words on that side,
    or else the word with its most probable link.
    """
    links = [
        link
        for link in pair.alignment.links
        if link[run.side] in run.words and link.probability > _MIN_PARTNER_LINK
    ]
    links.sort(key=lambda link: -link.probability)
    partners = [(link.target, link.source)[run.side] for link in links]
    other_runs = [other for other in all_runs if other.side != run.side]
    candidates = [other for index in partners for other in other_runs if index in other.words]
    wrong_runs = [other for other in other_runs if other.fault == WRONG]
    if candidates or len(wrong_runs) == 1:
        return (candidates or wrong_runs)[0].words
    return _trimmed(pair, 1 - run.side, partners[:1])


def describe_surplus(pair: AlignedRow, side: int, span: Span, severity: Severity) -> Finding:
    """Return the finding for text of the source (0) or target (1) that the other side lacks."""
    words = quoted(pair.texts[side][slice(*span)])
    if side == 0:
        return Finding("omission", severity, f"The target lacks {words}.", source_spans=(span,))
    return Finding("addition", severity, f"The target adds {words}.", target_spans=(span,))


def surplus_span(pair: AlignedRow, tags: Tags, side: int) -> Span:
    """Return where one side has the run of words that most probably has no counterpart."""
    probabilities = sigmoid(tags.words[side][:, UNMATCHED])
    words = _best_run(probabilities - min(_MARKED_PROBABILITY, probabilities.max() / 2))
    return _span(pair, side, _trimmed(pair, side, words) or words)


def _best_run(gains: Array) -> range:
    """Return the run of items, which is never empty, with the highest sum."""
    totals = np.concatenate([[0], gains.cumsum()])
    stop = 1 + int((totals[1:] - np.minimum.accumulate(totals[:-1])).argmax())
    return range(int(totals[:stop].argmin()), stop)


def _span(pair: AlignedRow, side: int, words: range) -> Span:
    """Return where a run of words starts and ends in its text."""
    offsets = pair.offsets(side)
    return offsets[words[0]][0], offsets[words[-1]][1]


def _overlap(first: Finding, second: Finding) -> bool:
    """Return True if two findings mark some of the same text."""
    sides = (first.source_spans, second.source_spans), (first.target_spans, second.target_spans)
    return any(
        start < other_end and other_start < end
        for spans, other_spans in sides
        for start, end in spans
        for other_start, other_end in other_spans
    )
