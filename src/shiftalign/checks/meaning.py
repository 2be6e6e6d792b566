"""Find the faults of meaning: no translation at all, a large part lost or added, and wrong words.

With the default model, the tagger judges all of these. Other models give only links. From those,
`Adequacy` can tell the first two faults, but not a wrong word.
"""

import numpy as np

from shiftalign.checks.aligned_batch import AlignedBatch
from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding
from shiftalign.checks.tagger.tags import TaggedAlignment, Tags
from shiftalign.checks.word_errors import describe_surplus, find_tagged_errors, surplus_span
from shiftalign.decoding.scores import sigmoid
from shiftalign.runtime.ops import Array

# These were chosen on the development sets. The first two are subtracted from the tagger's logits,
# so that the usual cut-off keeps nearly all good translations and rejects most damaged ones.
_UNRELATED_SHIFT, _SURPLUS_SHIFT = 0.5, -3.0
_SURE_CUTOFF = 0.98  # To fail a build, `check` must be surer than `filter` is.
_FAULT_SHIFTS = np.array([[0.3, -2.7, -3.6], [0.6, -2.7, -3.6]])
"""What is added to each fault's logit, in the source and in the target, for a pair's risk. Real
omissions get low logits, and good pairs often have a word that seems wrong."""
_FAULT_SHARPNESS = 1.1
_RISK_WEIGHTS = {"bias": -0.5, "has_fault": 1.18, "poor_quality": 0.61, "needs_post_editing": 0.08}


def screen_mismatch(batch: AlignedBatch, cutoff: float) -> Array:
    """Return for each pair whether `find_mismatch` may report it."""
    return np.ones(len(batch), bool) if _has_tags(batch) else batch.adequacy.mismatch > cutoff


def screen_surplus(side: int, batch: AlignedBatch, cutoff: float) -> Array:
    """Return for each pair whether its source (0) or its target (1) may be found to say more."""
    return np.ones(len(batch), bool) if _has_tags(batch) else batch.adequacy.surplus[side] > cutoff


def find_mismatch(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report a pair whose sides are suspected, by more than the cut-off, of being unrelated."""
    if not pair.can_be_judged_by_links:
        return []
    if tags := _tags_of(pair):
        suspicion = float(sigmoid(tags.is_unrelated - _UNRELATED_SHIFT))
        alignment = pair.alignment
        if len(alignment.source) == len(alignment.target) == 1:
            # The tagger calls a lone word wrong, whether it is only amiss or quite unlike.
            unlikeness = 1 - alignment.mean_link_strength
            suspicion = max(suspicion, float(sigmoid(tags.has_error)) * unlikeness)
    elif pair.batch.adequacy.is_partial_translation[pair.index]:
        return []  # A missing or an added part describes it better.
    else:
        suspicion = pair.batch.adequacy.mismatch[pair.index]
    if suspicion <= cutoff:
        return []
    return [Finding("mismatch", "error", "The target is not a translation of the source.")]


def find_missing_part(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report a target that is suspected, by more than the cut-off, of lacking a large part."""
    return _find_large_surplus(pair, 0, cutoff)


def find_added_part(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report a target that is suspected, by more than the cut-off, of adding a large part."""
    return _find_large_surplus(pair, 1, cutoff)


def _find_large_surplus(pair: AlignedRow, side: int, cutoff: float) -> list[Finding]:
    """Report a large part of the source (0) or the target (1) that the other side lacks."""
    if not pair.can_be_judged_by_links:
        return []
    if tags := _tags_of(pair):
        suspicion = float(sigmoid(tags.has_large_surplus[side] - _SURPLUS_SHIFT))
    else:
        suspicion = pair.batch.adequacy.surplus[side][pair.index]
    if suspicion <= cutoff:
        return []
    span = surplus_span(pair, tags, side) if tags else _unlinked_span(pair, side)
    return [describe_surplus(pair, side, span, "error")]


def _unlinked_span(pair: AlignedRow, side: int) -> tuple[int, int]:
    """Return the character span of the least linked words of the source (0) or the target (1)."""
    first, last = pair.batch.adequacy.unlinked_words(pair.index, side)
    return pair.offsets(side)[first][0], pair.offsets(side)[last][1]


def find_word_errors(pair: AlignedRow) -> list[Finding]:
    """Report each omission, addition, mistranslation and lost or added negation."""
    tags = _tags_of(pair)
    findings = find_missing_part(pair, _SURE_CUTOFF) + find_added_part(pair, _SURE_CUTOFF)
    if tags and pair.can_be_judged_by_links:
        findings += find_tagged_errors(pair, tags, already_found=findings)
    return findings


def meaning_risk(pair: AlignedRow) -> float:
    """Return a number from 0 to 1 that ranks a pair by how likely, and how badly, it is wrong."""
    if not pair.can_be_judged_by_links:
        return 0.0
    if not (tags := _tags_of(pair)):
        adequacy = pair.batch.adequacy
        return float(max(values[pair.index] for values in (adequacy.mismatch, *adequacy.surplus)))
    faults = np.array([np.logaddexp.reduce(logits) for logits in tags.words])
    any_fault = np.logaddexp.reduce((faults + _FAULT_SHIFTS).ravel())
    features = {
        "bias": 1.0,
        "has_fault": float(sigmoid(_FAULT_SHARPNESS * any_fault)),
        "poor_quality": tags.poor_quality,
        "needs_post_editing": tags.needs_post_editing,
    }
    return float(sigmoid(sum(_RISK_WEIGHTS[name] * value for name, value in features.items())))


def _tags_of(pair: AlignedRow) -> Tags | None:
    """Return the tagger's judgement of a pair, or None if another model aligned it."""
    originals = pair.batch.alignments.originals
    alignment = originals[pair.index] if originals else None
    return alignment.tags if isinstance(alignment, TaggedAlignment) else None


def _has_tags(batch: AlignedBatch) -> bool:
    """Return True if the tagger has judged any pair of a batch."""
    return any(isinstance(alignment, TaggedAlignment) for alignment in batch.alignments.originals)
