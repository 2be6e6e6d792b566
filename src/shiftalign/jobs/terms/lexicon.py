"""Count a bilingual dictionary of single words from word links."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Alignment
from shiftalign.segments.scanner import find_protected, strip_markup
from shiftalign.terminology.forms import WordForms
from shiftalign.terminology.sides import sides_of_alignments
from shiftalign.text.terms import is_term
from shiftalign.text.words import is_punctuation


class LexiconEntry(NamedTuple):
    """A word or phrase, one of its translations, and how often the two were linked."""

    source: str
    target: str
    count: int  # type: ignore[assignment]
    p_target_given_source: float
    """The count, divided by the total count of all entries with this source."""
    p_source_given_target: float
    """The count, divided by the total count of all entries with this target."""


def lexicon(alignments: Iterable[Alignment], *, min_count: int = 1) -> list[LexiconEntry]:
    """Count how often each source word is linked to each target word, ignoring letter case.

    Args:
        alignments: The aligned pairs. They are read once, so they may be a stream.
        min_count: Rarer entries are left out, but still count towards the probabilities.

    Returns:
        The entries, commonest first, with each word in its commonest spelling. Punctuation and
        placeholders are left out.
    """
    if isinstance(min_count, float) and math.isnan(min_count):
        raise ShiftalignError("`min_count` is a number, not nan")
    linked_words: Counter[tuple[str, str]] = Counter()
    for source_side, target_side in sides_of_alignments(alignments):
        linked_words.update(
            (word, target_side.words[j])
            for word, partners in zip(source_side.words, source_side.partners, strict=True)
            for j in partners
        )

    source_keys, target_keys = (
        _lower_case_keys(strip_markup(words[side]) for words in linked_words) for side in (0, 1)
    )
    # These three are keyed by words in lower case.
    counts: Counter[tuple[str, str]] = Counter()
    source_spellings: dict[str, Counter[str]] = defaultdict(Counter)
    target_spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for words, count in linked_words.items():
        source, target = map(strip_markup, words)
        if _is_dictionary_entry(source, target):
            source_key, target_key = source_keys[source], target_keys[target]
            counts[source_key, target_key] += count
            source_spellings[source_key][source] += count
            target_spellings[target_key][target] += count

    commonest_first = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [
        LexiconEntry(
            commonest_spelling(source_spellings[source_key]),
            commonest_spelling(target_spellings[target_key]),
            count,
            count / source_spellings[source_key].total(),
            count / target_spellings[target_key].total(),
        )
        for (source_key, target_key), count in commonest_first
        if count >= min_count
    ]


def commonest_spelling(spellings: Counter[str]) -> str:
    """Return the spelling with the highest count.

    A tie goes to lower case, since any word is capitalised at the start of a sentence.
    """
    return max(spellings, key=lambda text: (spellings[text], text))


def _is_dictionary_entry(source: str, target: str) -> bool:
    """Return True if a glossary can hold both words, and neither is punctuation or a code."""
    if not is_term(source, target):
        return False
    return not any(is_punctuation(word) or find_protected(word) for word in (source, target))


def _lower_case_keys(words: Iterable[str]) -> dict[str, str]:
    """Map each word to its lower case, in NFC form.

    Capitals may hide a spelling, as they do in Işık for ışık and ΠΟΡΤΑ for πόρτα. Such a word takes
    the spelling that the corpus has in lower case.
    """
    fold = WordForms(None).fold
    keys = {word: unicodedata.normalize("NFC", word).replace("İ", "i").lower() for word in words}
    written_keys = {key for word, key in keys.items() if word.islower()}
    by_folded = {fold(key): key for key in sorted(written_keys) if not key.isascii()}
    return {
        word: key if key in written_keys else by_folded.get(fold(key), key)
        for word, key in keys.items()
    }
