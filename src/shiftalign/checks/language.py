"""Find a side that is in another language or script than the expected one."""

from collections.abc import Sequence

from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.checks.finding import Finding
from shiftalign.text.languages import is_identifiable, language_name, likeliest_language

_MIN_IDENTIFIED_BYTES = 12
_LABEL_LEAD_FACTOR = 5  # Another language must lead by so much more in a label than in a sentence.


def find_wrong_language(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report a side on which another language leads the expected one by more than the cut-off."""
    for side, expected in enumerate(pair.langs):
        words = pair.prose_words[side]
        if not expected or len(words) < 2 or not is_identifiable(expected):
            continue
        text = _without_shared_names(pair, side)
        if len("".join(filter(str.isalpha, text)).encode()) < _MIN_IDENTIFIED_BYTES:
            continue
        rival, lead = likeliest_language(text, expected)
        if lead > cutoff * (_LABEL_LEAD_FACTOR if _is_label(words) else 1):
            names = f"{language_name(rival)}, not {language_name(expected)}"
            return [Finding("language", "error", f"The {SIDE_NAMES[side]} seems to be {names}.")]
    return []


def _without_shared_names(pair: AlignedRow, side: int) -> str:
    """Return one side's prose without the capitalised words of 4 or more letters that both have."""
    other_names = {word for word in pair.prose_words[1 - side] if word[0].isupper()}
    text = pair.prose[side]
    shared_names = other_names.intersection(pair.prose_words[side])
    for name in sorted(shared_names, key=lambda name: (-len(name), name)):  # One may hold another.
        if len(name) > 3:
            text = text.replace(name, "")
    return " ".join(text.split())


def _is_label(words: Sequence[str]) -> bool:
    """Return True if there are too few words, or too many names, to identify a language well."""
    is_brief = len(words) < 3 or sum(map(len, words)) < 10
    is_mostly_names = sum(word.istitle() for word in words) >= 0.75 * len(words)
    return is_brief or is_mostly_names
