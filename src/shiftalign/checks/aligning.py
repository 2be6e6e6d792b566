"""Align rows in the way that the checks need. Both `check` and `filter` get their links here."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from weakref import WeakKeyDictionary

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.expected_languages import InputLanguages
from shiftalign.checks.tagger.tagger import Tagger
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.records import Row
from shiftalign.methods.settings import LinkChoice
from shiftalign.methods.table import FOR_CORPORA
from shiftalign.methods.windows import checked_pair
from shiftalign.pipeline.pipeline import Pipeline, Session
from shiftalign.text.arguments import to_builtin
from shiftalign.weights import ModelName

log = logger_for(__name__)

_TAGGERS: WeakKeyDictionary[Pipeline, Tagger] = WeakKeyDictionary()
"""The tagger of each loaded pipeline that has needed one, so that it is compiled only once."""


def row_of_texts(pair: Sequence[str]) -> Row:
    """Return a caller's pair as a row, or raise an error unless it is two strings."""
    source, target = map(to_builtin, checked_pair(pair))
    if not isinstance(source, str) or not isinstance(target, str):
        raise ShiftalignError(f"each side is a string, not {(source, target)!r:.60}")
    return Row(source, target)


def checking_session(pipeline: Pipeline, on_doubt: Callable[[str], None] = log.warning) -> Session:
    """Return a session for one input, whose alignments hold all that the checks read.

    With the default model, the tagger gives the links too. Other models give only their links.
    `on_doubt` is called with a warning if the model seems not to know one of the languages.
    """
    if not pipeline.is_default_model:
        return pipeline.session(weak_links=True, on_doubt=on_doubt)
    if pipeline not in _TAGGERS:
        assert pipeline.encoder is not None
        _TAGGERS[pipeline] = Tagger(pipeline.encoder)
    return Session(pipeline, _TAGGERS[pipeline], LinkChoice(weak_links=True), on_doubt)


def align_for_checks(
    session: Session, rows: Sequence[Row], languages: InputLanguages
) -> Iterator[AlignedRow]:
    """Yield each row with its links and its languages. The session is from `checking_session`."""
    model, texts = _regression_model(session.pipeline), [row.texts for row in rows]
    alignments = chain.from_iterable(session.align(texts, raw=True))
    for row, row_texts, alignment in zip(rows, texts, alignments, strict=True):
        yield AlignedRow(row, row_texts, alignment, model, languages.of_row(row))


def _regression_model(pipeline: Pipeline) -> ModelName:
    """Return the name of the model whose regressions suit this pipeline's links best."""
    if pipeline.methods != (FOR_CORPORA,):
        return "default"
    return "counts with head" if pipeline.decoder_name == "learned" else "counts fast"
