"""Find text that was copied from the source instead of being translated."""

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding

# Both are judgements.
_MAX_NAME_WORDS = 2
_MIN_COPIED_WORDS = 3


def find_untranslated(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report a target that is the source, or whose share of copied words reaches the cut-off."""
    source, target = pair.prose_words
    folded_source = [word.casefold() for word in source]
    common_words = [word for word in target if not word[0].isupper()]
    if folded_source == [word.casefold() for word in target]:
        is_copy = len(target) > (1 if common_words else _MAX_NAME_WORDS)
    else:
        source_vocabulary = set(folded_source)
        n_copied = sum(word.casefold() in source_vocabulary for word in common_words)
        is_copy = n_copied >= max(_MIN_COPIED_WORDS, cutoff * len(common_words))
    message = "The target is an untranslated copy of the source."
    return [Finding("untranslated", "error", message)] if is_copy else []
