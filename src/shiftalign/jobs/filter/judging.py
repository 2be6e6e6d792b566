"""Align rows and give each its verdict, for pairs in memory and in files alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow, ExpectedLanguages
from shiftalign.errors import logger_for
from shiftalign.formats.records import Row
from shiftalign.jobs.filter.checks import chosen_checks, run_checks
from shiftalign.jobs.filter.verdicts import Verdict, format_verdict
from shiftalign.links.alignment import Line
from shiftalign.methods.table import FOR_CORPORA
from shiftalign.pipeline.bitexts import named_side_langs
from shiftalign.pipeline.pipeline import Pipeline, Session
from shiftalign.pipeline.workers import ShardTask
from shiftalign.text.languages import is_identifiable, language_name, main_language
from shiftalign.weights import ModelName

log = logger_for(__name__)

# These are judgements. A side's language is guessed if this share of at least so many rows have it.
_MAJORITY_SHARE, _MIN_ROWS_TO_GUESS = 0.6, 10


@dataclass(frozen=True)
class RowJudge(ShardTask):
    """Aligns rows and runs the chosen checks on each, in this process or on Ray's workers."""

    cutoffs: Mapping[str, float]
    """The cut-off of each check that is on, by name."""
    langs: ExpectedLanguages

    raw = True
    weak_links = True

    @classmethod
    def for_input(
        cls, cutoffs: Mapping[str, float], langs: tuple[str, str] | None, first_rows: Sequence[Row]
    ) -> "RowJudge":
        """Return a judge for one input, whose first rows tell its languages if `langs` is None."""
        if "language" not in cutoffs:
            return cls(cutoffs, (None, None))
        return cls(cutoffs, expected_languages(langs, first_rows))

    def verdicts(self, session: Session, rows: Sequence[Row]) -> Iterator[Verdict]:
        """Yield each row's verdict, not counting duplicates. The session must give weak links."""
        model, texts = _regression_model(session.pipeline), [row.texts for row in rows]
        alignments = chain.from_iterable(session.align(texts, raw=True))
        for row, row_texts, alignment in zip(rows, texts, alignments, strict=True):
            yield run_checks(AlignedRow(row, row_texts, alignment, model, self.langs), self.cutoffs)

    def lines(self, session: Session, rows: Sequence[Row]) -> list[Line]:
        """Return each row's verdict as a line of JSON."""
        return [Line(format_verdict(verdict), None, ()) for verdict in self.verdicts(session, rows)]


def _regression_model(pipeline: Pipeline) -> ModelName:
    """Return the name of the model whose regressions suit this pipeline's links best."""
    if pipeline.methods != (FOR_CORPORA,):
        return "default"
    return "counts with head" if pipeline.decoder_name == "learned" else "counts fast"


def judge_pair_quietly(
    pipeline: Pipeline, source: str, target: str, langs: Sequence[str | None]
) -> Verdict:
    """Return one raw pair's verdict under the default checks, without logging anything.

    `langs` has a code or None for each side. A language that cannot be identified is not checked.
    """
    source_lang, target_lang = (code if code and is_identifiable(code) else None for code in langs)
    judge = RowJudge(chosen_checks((), None), (source_lang, target_lang))
    session = pipeline.session(weak_links=True, on_doubt=lambda doubt: None)
    (verdict,) = judge.verdicts(session, [Row(source, target)])
    return verdict


def expected_languages(
    langs: tuple[str, str] | None, first_rows: Sequence[Row]
) -> ExpectedLanguages:
    """Return the languages to check the sides against: `langs`, or else those of the rows.

    A side that the rows' file does not name gets the language of most of them. It gets None if its
    language is unclear or cannot be identified. What was decided is logged.
    """
    named = langs or named_side_langs(first_rows)
    if not any(named):
        return _guess_languages(first_rows)
    codes = []
    for side, code, texts in zip(SIDE_NAMES, named, _texts_by_side(first_rows), strict=True):
        if not code:
            code = _majority_language(texts)
            finding = f"is taken to be {language_name(code)}" if code else "is not checked"
            log.info("The language of the %s is not named, and %s.", side, finding)
        elif not is_identifiable(code):
            log.warning(
                "the language of the %s is not checked: %s cannot be identified", side, code
            )
        codes.append(code if code and is_identifiable(code) else None)
    return codes[0], codes[1]


def _texts_by_side(rows: Sequence[Row]) -> tuple[list[str], list[str]]:
    """Return the sources and the targets of the rows that are to be judged."""
    pairs = [row.texts for row in rows if not row.error and not row.is_exempt]
    return [source for source, _ in pairs], [target for _, target in pairs]


def _majority_language(texts: Sequence[str]) -> str | None:
    """Return the language of most of the texts, or None if they are too few or too mixed."""
    return main_language(texts, _MAJORITY_SHARE) if len(texts) >= _MIN_ROWS_TO_GUESS else None


def _guess_languages(rows: Sequence[Row]) -> ExpectedLanguages:
    """Return and log the language that most rows have on each side, or None if it is unclear."""
    source, target = map(_majority_language, _texts_by_side(rows))
    if source or target:
        findings = (
            f"the {side} is taken to be {language_name(code)}"
            if code
            else f"that of the {side} is not checked"
            for side, code in zip(SIDE_NAMES, (source, target), strict=True)
        )
        log.info("No languages were named, so %s.", ", and ".join(findings))
    elif rows:
        log.info("No languages were named or are clear from the text, so none is checked.")
    return source, target
