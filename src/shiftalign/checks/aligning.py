"""Align rows in the way that the checks need. Both `check` and `filter` get their links here."""

from collections.abc import Callable, Iterator, Sequence
from weakref import WeakKeyDictionary

from shiftalign.checks.aligned_batch import AlignedBatch
from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.expected_languages import InputLanguages
from shiftalign.checks.tagger.tagger import Tagger
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.records import Row
from shiftalign.links.pairs import RawPair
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


def align_batch_for_checks(
    session: Session, rows: Sequence[Row], languages: InputLanguages
) -> AlignedBatch:
    """Return the rows with their links and languages. The session is from `checking_session`."""
    texts, segmenter = [row.texts for row in rows], session.pipeline.segmenter
    pairs = [RawPair.words_of(source, target, segmenter) for source, target in texts]
    return AlignedBatch(
        rows=rows,
        texts=texts,
        alignments=session.align_as_batch(pairs),
        model=_regression_model(session.pipeline),
        langs=list(map(languages.of_row, rows)),
        segmenter=segmenter,
    )


def align_for_checks(
    session: Session, rows: Sequence[Row], languages: InputLanguages
) -> Iterator[AlignedRow]:
    """Yield each pair of the batch that `align_batch_for_checks` gives."""
    batch = align_batch_for_checks(session, rows, languages)
    return (AlignedRow(batch, index) for index in range(len(batch)))


def _regression_model(pipeline: Pipeline) -> ModelName:
    """Return the name of the model whose regressions suit this pipeline's links best."""
    if pipeline.methods != (FOR_CORPORA,):
        return "default"
    return "counts with head" if pipeline.decoder_name == "learned" else "counts fast"
