"""Compare the numbers of a source and its target."""

from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.checks.finding import Finding
from shiftalign.text.numbers import Number, unmatched_numbers

_OFTEN_IMPLIED_NUMBERS = {0, 1}  # A translation may say 'no' or 'a' for these.
_MIN_SPELLED_OUT_LINK = 0.2  # A word with a weaker link does not count as a number's translation.
_MAX_LISTED_ITEMS = 5


def find_number_errors(pair: AlignedRow) -> list[Finding]:
    """Report the numbers that one side has and the other lacks."""
    unmatched = [
        [number for number in numbers if not _is_spelled_out(number, side, pair)]
        for side, numbers in enumerate(unmatched_numbers(*pair.prose))
    ]
    if not all(unmatched):  # A number was lost rather than changed, which is fine for 0 and 1.
        unmatched = [
            [number for number in numbers if number.values.isdisjoint(_OFTEN_IMPLIED_NUMBERS)]
            for numbers in unmatched
        ]
    if not any(unmatched):
        return []
    spans = [tuple((number.start, number.end) for number in numbers) for numbers in unmatched]
    source, target = (
        [pair.texts[side][start:end] for start, end in spans[side]] for side in (0, 1)
    )
    message = f"The numbers differ: {_describe_unmatched(source, target)}."
    return [Finding("number", "error", message, *spans)]


def _is_spelled_out(number: Number, side: int, pair: AlignedRow) -> bool:
    """Return True if a number's best link is to a word with no digits, as 3 may link to March."""
    number_words = {
        k
        for k, (start, end) in enumerate(pair.offsets(side))
        if start < number.end and number.start < end
    }
    alignment = pair.alignment
    links = [link for link in alignment.links if link[side] in number_words]
    best = max(links, key=lambda link: link.probability, default=None)
    if best is None or best.probability < _MIN_SPELLED_OUT_LINK:
        return False
    partner = alignment.source[best.source] if side else alignment.target[best.target]
    return any(map(str.isalpha, partner)) and not any(map(str.isdecimal, partner))


def _describe_unmatched(only_source: list[str], only_target: list[str]) -> str:
    """Return a phrase such as 'only the source has 15, and only the target has 50'."""
    return ", and ".join(
        f"only the {side} has {' and '.join(items[:_MAX_LISTED_ITEMS])}"
        for side, items in zip(SIDE_NAMES, (only_source, only_target), strict=True)
        if items
    )
