"""Define what the tagger says of a pair. The checks can import this without loading a model."""

from dataclasses import dataclass, field
from typing import NamedTuple

from shiftalign.links.alignment import Alignment
from shiftalign.runtime.ops import Array

UNMATCHED, WRONG, STRAY_NEGATION = FAULTS = range(3)
"""The faults that a word can have: nothing on the other side stands for it, its counterpart means
something else, or it negates and the other side does not."""


class Tags(NamedTuple):
    """The tagger's judgement of one pair. All but `poor_quality` are logits."""

    words: tuple[Array, Array]
    """For the source and for the target, whether each word has each fault, as [words, faults]."""
    has_large_surplus: Array
    """Whether the source, and whether the target, has a large part that the other lacks."""
    is_unrelated: float
    """Whether the two sides are no translation of each other."""
    has_error: float
    """Whether the pair has a fault of meaning anywhere."""
    poor_quality: float
    """How badly people would score the translation, in about standard deviations."""
    needs_post_editing: float
    """Whether a post-editor would change the translation of any source word, for any reason."""


@dataclass(frozen=True)
class TaggedAlignment(Alignment):
    """An alignment that also has the tagger's judgement of the pair."""

    tags: Tags = field(kw_only=True, repr=False, compare=False)
