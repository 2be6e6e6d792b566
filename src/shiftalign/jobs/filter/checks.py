"""Define the filter's checks. To add one, write a function and a row in CHECKS."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.errors import ShiftalignError
from shiftalign.jobs.filter.verdicts import Reason, Verdict
from shiftalign.segments.segment import Segment
from shiftalign.segments.verification import find_faults
from shiftalign.text.arguments import to_builtin
from shiftalign.text.languages import language_name, likeliest_language
from shiftalign.text.numbers import Number, unmatched_numbers

# All of these are judgements.
_MAX_NAME_WORDS = 2
_MIN_COPIED_WORDS = 3
_MIN_IDENTIFIED_BYTES = 12
_LABEL_LEAD_FACTOR = 5  # Another language must lead by so much more in a label than in a sentence.
_OFTEN_IMPLIED_NUMBERS = {0, 1}  # A translation may say 'no' or 'a' for these.
_MIN_SPELLED_OUT_LINK = 0.2  # A word with a weaker link does not count as a number's translation.
_MAX_QUOTED_CHARACTERS = 300
_MAX_LISTED_ITEMS = 5


def _check_copy(pair: AlignedRow, cutoff: float) -> Reason | None:
    """Reject a target that is the source, or whose share of copied words reaches the cut-off.

    Names and single words are often the same in both languages, so they do not count.
    """
    source, target = pair.prose_words
    folded_source = [word.casefold() for word in source]
    common_words = [word for word in target if not word[0].isupper()]
    if folded_source == [word.casefold() for word in target]:
        is_copy = len(target) > (1 if common_words else _MAX_NAME_WORDS)
    else:
        source_vocabulary = set(folded_source)
        n_copied = sum(word.casefold() in source_vocabulary for word in common_words)
        is_copy = n_copied >= max(_MIN_COPIED_WORDS, cutoff * len(common_words))
    return Reason("copy", "untranslated copy") if is_copy else None


def _check_language(pair: AlignedRow, cutoff: float) -> Reason | None:
    """Reject a pair if, on a side, another language leads the expected one by over the cut-off."""
    for side, expected in enumerate(pair.langs):
        words = pair.prose_words[side]
        if not expected or len(words) < 2:
            continue
        text = _without_shared_names(pair, side)
        if len("".join(filter(str.isalpha, text)).encode()) < _MIN_IDENTIFIED_BYTES:
            continue
        rival, lead = likeliest_language(text, expected)
        if lead > cutoff * (_LABEL_LEAD_FACTOR if _is_label(words) else 1):
            names = f"{language_name(rival)}, not {language_name(expected)}"
            return Reason("language", f"wrong language: the {SIDE_NAMES[side]} seems to be {names}")
    return None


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


def _check_mismatch(pair: AlignedRow, cutoff: float) -> Reason | None:
    """Reject a pair whose sides are suspected, by more than the cut-off, of being unrelated."""
    if not pair.can_be_judged_by_links or pair.adequacy.mismatch <= cutoff:
        return None
    if pair.adequacy.is_partial_translation:  # The checks 'missing' and 'added' describe it better.
        return None
    return Reason("mismatch", "not a translation")


def _check_surplus(side: int, pair: AlignedRow, cutoff: float) -> Reason | None:
    """Reject a pair in which this side is suspected, by more than the cut-off, of saying more."""
    if not pair.can_be_judged_by_links or pair.adequacy.surplus[side] <= cutoff:
        return None
    start, end = span = pair.adequacy.unlinked_span(side)
    words = pair.texts[side][start:end]
    if len(words) > _MAX_QUOTED_CHARACTERS:
        words = words[:_MAX_QUOTED_CHARACTERS] + "…"
    if side == 0:
        return Reason("missing", f'part missing: the target lacks "{words}"', source_spans=(span,))
    return Reason("added", f'text added: the source lacks "{words}"', target_spans=(span,))


def _check_numbers(pair: AlignedRow, cutoff: float) -> Reason | None:
    """Reject a pair in which one side has a number that the other lacks. There is no cut-off."""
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
        return None
    spans = [tuple((number.start, number.end) for number in numbers) for numbers in unmatched]
    source, target = (
        [pair.texts[side][start:end] for start, end in spans[side]] for side in (0, 1)
    )
    return Reason("numbers", f"numbers differ: {_describe_unmatched(source, target)}", *spans)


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


def _check_placeholders(pair: AlignedRow, cutoff: float) -> Reason | None:
    """Reject a pair whose target would break its program, by its placeholders, tags or codes."""
    row = pair.row
    source = row.source_segment or Segment(pair.texts[0])
    target = row.target_segment or Segment(pair.texts[1])
    faults = find_faults(source, target, row.grammar, row.optional_placeholders)
    return (
        Reason("placeholders", f"placeholders differ: {', and '.join(faults)}") if faults else None
    )


def _describe_unmatched(only_source: list[str], only_target: list[str]) -> str:
    """Return a phrase such as 'only the source has 15, and only the target has 50'."""
    return ", and ".join(
        f"only the {side} has {' and '.join(items[:_MAX_LISTED_ITEMS])}"
        for side, items in zip(SIDE_NAMES, (only_source, only_target), strict=True)
        if items
    )


@dataclass(frozen=True)
class Check:
    """A check is one test that a pair can fail."""

    name: str
    title: str
    """The words that the message of each of its reasons starts with."""
    run: Callable[[AlignedRow, float], Reason | None] | None = None
    """The test, which is given the cut-off. It is None if one aligned pair cannot decide it."""
    cutoff: float | None = None
    """The default cut-off, if the check has one. A higher cut-off keeps more pairs."""
    max_cutoff: int = 1
    is_final: bool = False
    """Whether later checks are skipped once it fails, because they would only repeat it."""


MALFORMED = Check("malformed", "malformed")
DUPLICATE = Check("duplicate", "duplicate")
# The cut-offs were chosen on the dev corpora of benchmarks/filtering.py.
CHECKS = {
    check.name: check
    for check in [
        MALFORMED,
        Check("copy", "untranslated copy", _check_copy, cutoff=0.8, is_final=True),
        Check("language", "wrong language", _check_language, cutoff=2.0, max_cutoff=100),
        Check("mismatch", "not a translation", _check_mismatch, cutoff=0.5, is_final=True),
        Check("missing", "part missing", partial(_check_surplus, 0), cutoff=0.5),
        Check("added", "text added", partial(_check_surplus, 1), cutoff=0.5),
        Check("numbers", "numbers differ", _check_numbers),
        Check("placeholders", "placeholders differ", _check_placeholders),
        DUPLICATE,
    ]
}
"""All the checks by name, in the order in which they run."""


def chosen_checks(
    skip: Iterable[str] | str, cutoffs: Mapping[str, float] | None
) -> dict[str, float]:
    """Validate a caller's `skip` and `cutoffs`, and return the cut-off of each check that is on.

    An item of `skip` may hold several names with commas between. A check with no cut-off gets 0.
    """
    skip, cutoffs = to_builtin(skip), to_builtin(cutoffs or {})
    if not isinstance(skip, Iterable) or not isinstance(cutoffs, Mapping):
        raise ShiftalignError(
            "`skip` is a list of checks, and `cutoffs` a mapping such as {'added': 0.9}"
        )
    items = [skip] if isinstance(skip, str) else skip
    skipped = [name.strip() for item in items for name in str(item).split(",")]
    for name in [*skipped, *cutoffs]:
        if name not in CHECKS:
            raise ShiftalignError(f"{name!r} is no check. They are {', '.join(CHECKS)}")
    for name, cutoff in cutoffs.items():
        _validate_cutoff(CHECKS[name], cutoff)
    return {
        name: cutoffs.get(name, check.cutoff or 0.0)
        for name, check in CHECKS.items()
        if name not in skipped
    }


def _validate_cutoff(check: Check, cutoff: object) -> None:
    """Raise an error unless the check takes a cut-off and this is a number in its range."""
    if check.cutoff is None:
        raise ShiftalignError(f"the check {check.name} has no cut-off. It can only be skipped")
    if not isinstance(cutoff, int | float) or not 0 <= cutoff <= check.max_cutoff:
        raise ShiftalignError(
            f"the cut-off of {check.name} is from 0 to {check.max_cutoff}, not {cutoff!r:.40}"
        )


def run_checks(pair: AlignedRow, cutoffs: Mapping[str, float]) -> Verdict:
    """Run the checks that `cutoffs` names on one pair, except the check for duplicates."""
    if pair.row.is_exempt or pair.is_only_placeholders:
        return Verdict((), pair.alignment.score)
    if error := pair.row.error or pair.alignment.error:
        malformed = Reason(MALFORMED.name, f"{MALFORMED.title}: {error}")
        return Verdict((malformed,) if MALFORMED.name in cutoffs else (), 0.0)
    reasons = []
    for name, cutoff in cutoffs.items():
        check = CHECKS[name]
        if check.run and (reason := check.run(pair, cutoff)):
            reasons.append(reason)
            if check.is_final:
                break
    return Verdict(tuple(reasons), pair.alignment.score)
