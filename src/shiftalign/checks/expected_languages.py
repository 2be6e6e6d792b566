"""Work out which languages the two sides of an input's pairs should be in."""

from collections.abc import Sequence
from typing import NamedTuple

from shiftalign.checks.aligned_batch import ExpectedLanguages
from shiftalign.checks.aligned_row import SIDE_NAMES
from shiftalign.errors import logger_for
from shiftalign.formats.records import Row
from shiftalign.pipeline.bitexts import named_side_langs
from shiftalign.text.languages import is_identifiable, language_name, main_language, same_base

log = logger_for(__name__)

# These are judgements. A side's language is guessed if this share of at least so many rows have it.
_MAJORITY_SHARE, _MIN_ROWS_TO_GUESS = 0.6, 10


class InputLanguages(NamedTuple):
    """The languages that an input's pairs should be in."""

    usual: ExpectedLanguages
    are_given: bool = True
    """Whether the caller named them. If not, a row that names its own languages has those."""

    @property
    def if_both_known(self) -> tuple[str, str] | None:
        """Return the usual languages of the source and the target, or None if either is unknown."""
        source, target = self.usual
        return (source, target) if source and target else None

    def of_row(self, row: Row) -> ExpectedLanguages:
        """Return the languages that one row of the input should be in."""
        return self.usual if self.are_given else langs_named_by(row) or self.usual


def langs_named_by(row: Row) -> tuple[str, str] | None:
    """Return the two languages that a row's file names for it, or that its key `langs` lists."""
    if row.langs:
        return row.langs
    match (row.extra or {}).get("langs"):
        case [str(source), str(target)] if source and target:
            return source, target
    return None


def input_languages(
    langs: tuple[str, str] | None, first_rows: Sequence[Row], *, is_checked: bool = True
) -> InputLanguages:
    """Return an input's languages: `langs`, or those that its first rows name or are in.

    A side whose language is neither named nor clear gets None. If the check of languages is on,
    which `is_checked` says, then what was decided is logged.
    """
    named = langs or next(filter(None, map(langs_named_by, first_rows)), None)
    source, target = named or named_side_langs(first_rows)
    usual = source or _majority_language(first_rows, 0), target or _majority_language(first_rows, 1)
    if usual[0] and usual[1] and not (source and target) and same_base(usual[0], usual[1]):
        # One side is untranslated. Taking its language as intended would excuse every copy.
        usual = (None, target) if target else (usual[0], None)
    if is_checked and first_rows:
        _log_languages((source, target), usual)
    return InputLanguages(usual, are_given=langs is not None)


def _majority_language(rows: Sequence[Row], side: int) -> str | None:
    """Return the language that most rows have on a side, or None if they are few or mixed."""
    texts = [row.texts[side] for row in rows if not row.error and not row.is_exempt]
    return main_language(texts, _MAJORITY_SHARE) if len(texts) >= _MIN_ROWS_TO_GUESS else None


def _log_languages(named: ExpectedLanguages, usual: ExpectedLanguages) -> None:
    """Log each language that was not named, and each that cannot be identified."""
    if not any(usual):
        log.info("No languages were named or are clear from the text, so none is checked.")
        return
    for side, named_code, code in zip(SIDE_NAMES, named, usual, strict=True):
        if not named_code:
            outcome = f"is taken to be {language_name(code)}" if code else "is not checked"
            log.info("The language of the %s is not named, and %s.", side, outcome)
        elif not is_identifiable(named_code):
            log.warning(
                "the language of the %s is not checked: %s cannot be identified", side, named_code
            )
