"""Label an edited pair by the links of the good pair that it was made from.

If words are removed, their partners on the other side have no counterpart any more. If a word is
replaced, both it and its partners are wrong.
"""

import numpy as np

from recipes.tagger.edits import Edit, Fault
from recipes.tagger.english import is_negative
from recipes.tagger.examples import UNKNOWN, Example
from shiftalign.checks.tagger.inputs import ComparedPair
from shiftalign.checks.tagger.tags import STRAY_NEGATION, UNMATCHED, WRONG
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Words

_FAULT_COLUMNS = {
    Fault.REMOVED_WORDS: UNMATCHED,
    Fault.ADDED_WORDS: UNMATCHED,
    Fault.REPLACED_WORDS: WRONG,
    Fault.REMOVED_NEGATION: STRAY_NEGATION,
    Fault.ADDED_NEGATION: STRAY_NEGATION,
}
# These are judgements.
SURE_LINK, POSSIBLE_LINK = 0.6, 0.15
_LARGE_SHARE, _SMALL_SHARE, _MIN_WORDS_OF_LARGE_PART = 0.28, 0.17, 3


def _partner_strengths(edit: Edit, good_pair: ComparedPair) -> Array:
    """Return how probably each word of the partner translates one of the removed words."""
    removed = slice(edit.removed.start, edit.removed.stop)
    return good_pair.target_choices[:, removed].sum(1, dtype=np.float32)


def can_be_labelled(edit: Edit, partner: Words, good_pair: ComparedPair) -> bool:
    """Return False if the edit removes or replaces words that the partner does not translate."""
    if edit.fault not in (Fault.REMOVED_WORDS, Fault.REPLACED_WORDS):
        return True
    links = good_pair.link_probabilities[edit.removed.start : edit.removed.stop]
    return any(partner[j][0].isalnum() for _, j in np.argwhere(links > SURE_LINK))


def label_edit(
    kind: str, edit: Edit, partner: Words, good_pair: ComparedPair, pair: ComparedPair
) -> Example:
    """Return the example of an edited sentence, as the source, with one of its partners."""
    faults = np.zeros((len(pair.features), 3), np.float16)
    if edit.fault is Fault.NONE:
        return Example(kind, pair, faults, has_error=0.0)
    n_edited, column = len(edit.words), _FAULT_COLUMNS[edit.fault]
    edited_faults, partner_faults = faults[:n_edited, column], faults[n_edited:, column]
    strengths = _partner_strengths(edit, good_pair)
    if edit.fault is Fault.ADDED_NEGATION:
        new_negators = [index for index in edit.inserted if is_negative(edit.words[index])]
        edited_faults[new_negators or edit.inserted] = 1
    elif edit.fault is not Fault.REMOVED_NEGATION:
        edited_faults[edit.inserted] = 1
    if edit.fault is not Fault.ADDED_NEGATION:
        partner_faults[strengths > POSSIBLE_LINK] = UNKNOWN
        partner_faults[strengths > SURE_LINK] = 1
    if edit.fault is Fault.REMOVED_NEGATION and not (partner_faults == 1).any():
        partner_faults[:] = UNKNOWN  # The negation is there, but perhaps as a part of a word.
    is_punctuation = [not any(map(str.isalnum, word)) for word in (*edit.words, *partner)]
    faults[np.array(is_punctuation) & (faults[:, column] == 1), column] = UNKNOWN
    source_surplus, target_surplus = map(_is_large, np.split(faults[:, UNMATCHED], [n_edited]))
    # A label with one of its two words replaced may or may not count as a translation.
    is_mostly_wrong = (faults[:, WRONG] == 1).mean() > _LARGE_SHARE
    return Example(
        kind,
        pair,
        faults,
        has_error=1.0,
        is_unrelated=UNKNOWN if is_mostly_wrong else 0.0,
        has_large_surplus=(source_surplus, target_surplus),
    )


def _is_large(unmatched: Array) -> float:
    """Return the label for whether a side's unmatched words are a large part of it."""
    n_unmatched = (unmatched == 1).sum()
    if n_unmatched >= max(_MIN_WORDS_OF_LARGE_PART, _LARGE_SHARE * len(unmatched)):
        return 1.0
    return 0.0 if n_unmatched <= max(1, _SMALL_SHARE * len(unmatched)) else UNKNOWN
