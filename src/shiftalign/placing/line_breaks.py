"""Find the gaps of a translation at which a line may be broken."""

from itertools import pairwise

import numpy as np

from shiftalign.characters import (
    CLAUSE_ENDS,
    FULL_WIDTH_PAUSES,
    NEVER_AFTER_SPACE,
    TRAILING_PUNCTUATION,
    ends_with_opener,
    starts_with_closer,
)
from shiftalign.placing.tree import CodedPair, CodeNode
from shiftalign.runtime.ops import Array
from shiftalign.segments.segment import Role
from shiftalign.text.segmenter import Offsets

_STOPS = tuple(TRAILING_PUNCTUATION + NEVER_AFTER_SPACE + FULL_WIDTH_PAUSES + CLAUSE_ENDS + ";")


def allowed_gaps(pair: CodedPair, node: CodeNode, word_offsets: Offsets) -> Array:
    """Return whether a code may go into each target gap, as it may unless it breaks a line.

    No line should be empty, start with a comma or end with an opening bracket, unless the source's
    own does. `word_offsets` has the target's words, and an empty span for each placeholder.
    """
    is_allowed = np.ones(len(word_offsets) + 1, bool)
    source_before, source_after = pair.source[: node.span[0]], pair.source[node.span[0] :]
    if node.opening.role is not Role.BREAK:
        return is_allowed
    checks_line_start = not _must_follow_word(source_after.lstrip())
    checks_line_end = not ends_with_opener(source_before.rstrip())
    is_allowed[[0, -1]] = False
    for gap, ((left_start, left_end), (right_start, right_end)) in enumerate(
        pairwise(word_offsets), 1
    ):
        before = pair.target[:left_end] if left_start < left_end else ""
        after = pair.target[right_start:] if right_start < right_end else ""
        starts_badly = checks_line_start and _must_follow_word(after)
        if starts_badly or (checks_line_end and ends_with_opener(before)):
            is_allowed[gap] = False
    return is_allowed


def _must_follow_word(text: str) -> bool:
    """Return True if the text starts with punctuation that cannot start a line."""
    starts_word = text[:1] == "." and text[1:2].isalnum()  # As in .NET.
    return not starts_word and (text.startswith(_STOPS) or starts_with_closer(text))
