"""The table of the checks that look at one pair. `check` and `filter` each run some of its rows.

To add a check, write a function from an `AlignedRow` to its findings, and give it a row here.
For speed, also give it a screen, which rules out most pairs of a batch at once.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial

import numpy as np

from shiftalign.checks import meaning
from shiftalign.checks.aligned_batch import AlignedBatch
from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.encoding import find_misdecoded, screen_misdecoded
from shiftalign.checks.finding import Finding
from shiftalign.checks.language import find_wrong_language, screen_language
from shiftalign.checks.numbers import find_number_errors, screen_numbers
from shiftalign.checks.protected_text import (
    find_changed_literals,
    find_placeholder_errors,
    screen_placeholders,
)
from shiftalign.checks.untranslated import find_untranslated, screen_untranslated
from shiftalign.errors import ShiftalignError
from shiftalign.runtime.ops import Array
from shiftalign.text.arguments import to_builtin


@dataclass(frozen=True)
class Check:
    """A check is one function that looks for faults in a pair, with its default cut-off."""

    find: Callable[..., list[Finding]]
    """It takes the pair, and also a cut-off if the check has one."""
    names: tuple[str, ...]
    """The names that its findings may have."""
    screen: Callable[..., Array] | None = None
    """It takes a batch and any cut-off, and gives False for pairs in which `find` finds nothing."""
    cutoff: float | None = None
    """The default cut-off, if the check has one. With a higher one, it finds less."""
    max_cutoff: int = 1
    is_final: bool = False
    """Whether its error on a whole pair makes later checks pointless, as they would repeat it."""

    def suspects(self, batch: AlignedBatch, cutoff: float | None = None) -> Array:
        """Return for each pair of a batch whether the check may have a finding in it."""
        if self.screen is None:
            return np.ones(len(batch), bool)
        return batch.once(self.screen, *self._arguments(cutoff))

    def run(self, pair: AlignedRow, cutoff: float | None = None) -> list[Finding]:
        """Return the check's findings in a pair, at this cut-off or else at the default one."""
        if self.screen and not self.suspects(pair.batch, cutoff)[pair.index]:
            return []
        return self.find(pair, *self._arguments(cutoff))

    def _arguments(self, cutoff: float | None) -> tuple[float, ...]:
        """Return the cut-off to pass on, or nothing if the check has none."""
        if self.cutoff is None:
            return ()
        return (self.cutoff if cutoff is None else cutoff,)

    def ends_checking(self, pair: AlignedRow, findings: Iterable[Finding]) -> bool:
        """Return True if the check is final, and one of its findings faults the whole target."""
        whole_target = (), ((0, len(pair.texts[1])),)
        errors = (finding for finding in findings if finding.severity == "error")
        return self.is_final and any(error.target_spans in whole_target for error in errors)


# The cut-offs were chosen on the dev corpora of benchmarks/filtering.py.
UNTRANSLATED = Check(
    find_untranslated, ("untranslated",), screen_untranslated, cutoff=0.8, is_final=True
)
ENCODING = Check(find_misdecoded, ("encoding",), screen_misdecoded)
LANGUAGE = Check(
    find_wrong_language, ("language", "script"), screen_language, cutoff=2.0, max_cutoff=100
)
PLACEHOLDERS = Check(find_placeholder_errors, ("placeholder",), screen_placeholders)
LITERALS = Check(find_changed_literals, ("url", "code", "markup"))
NUMBERS = Check(find_number_errors, ("number", "unit", "date"), screen_numbers)
MISMATCH = Check(
    meaning.find_mismatch, ("mismatch",), meaning.screen_mismatch, cutoff=0.5, is_final=True
)
MISSING_PART = Check(
    meaning.find_missing_part, ("omission",), partial(meaning.screen_surplus, 0), cutoff=0.5
)
ADDED_PART = Check(
    meaning.find_added_part, ("addition",), partial(meaning.screen_surplus, 1), cutoff=0.5
)
WORDS = Check(meaning.find_word_errors, ("omission", "addition", "mistranslation", "negation"))

# Each row has a name that `filter` uses, and then the names that `check` has for the same faults.
_SYNONYMS = (
    ("copy", "untranslated"),
    ("missing", "omission"),
    ("added", "addition"),
    ("numbers", *NUMBERS.names),
    ("placeholders", *PLACEHOLDERS.names),
    ("malformed", *ENCODING.names),
    LANGUAGE.names,
)


def parse_check_names(names: Iterable[str] | str, known_names: Iterable[str]) -> frozenset[str]:
    """Return the names of checks that a caller gave, or raise an error if one is not known.

    An item may hold several names with commas between them.
    """
    names, known_names = to_builtin(names), list(known_names)
    if not isinstance(names, Iterable):
        raise ShiftalignError(f"`skip` is a list of checks, not {names!r:.60}")
    items = [names] if isinstance(names, str) else names
    parsed = [name.strip() for item in items for name in str(item).split(",")]
    for name in parsed:
        if name not in known_names:
            raise unknown_check(name, known_names)
    return frozenset(parsed)


def unknown_check(name: str, known_names: Collection[str]) -> ShiftalignError:
    """Return the error for a name that is no check, with the name that was probably meant."""
    meanings = {
        synonym: known_name
        for synonyms in _SYNONYMS
        for known_name in reversed(synonyms)
        if known_name in known_names
        for synonym in synonyms
    } | {known_name: known_name for known_name in known_names}
    closest = get_close_matches(str(name).lower(), list(meanings), n=1, cutoff=0.75)
    suggestion = f" Did you mean {meanings[closest[0]]!r}?" if closest else ""
    return ShiftalignError(
        f"{name!r} is no check.{suggestion} The checks are {', '.join(known_names)}"
    )
