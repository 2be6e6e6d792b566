"""Project the labels of a column file or of CoNLL-U onto its translation."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, tee

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.annotations import conllu, labelled_words
from shiftalign.formats.annotations.conllu import NO_VALUE, ConlluSentence, comment_value
from shiftalign.formats.annotations.losses import NOTE_KEY
from shiftalign.formats.annotations.schemes import Scheme, SchemeCheck
from shiftalign.formats.files import is_pipe, plain_suffix
from shiftalign.formats.records import AnnotatedText, InputFile
from shiftalign.formats.table import AnnotationType
from shiftalign.jobs.project.labels import LabelledPair, project_labels
from shiftalign.jobs.project.records import RecordPair, pair_records
from shiftalign.jobs.project.results import Projection
from shiftalign.jobs.project.swapped_files import refuse_swapped
from shiftalign.methods.windows import WINDOW_PAIRS
from shiftalign.pipeline.pipeline import Pipeline

log = logger_for(__name__)

_SPAN_ATTRIBUTE = "NER"  # CoNLL-U has no field for BIO labels, so they go into MISC by this name.


class LabelFiles:
    """Pairs the sentences of a labelled file with their translations, and labels those.

    Both files are checked from start to end when this is made, unless one of them is a pipe. The
    arguments are those of `Projector.project_file`.
    """

    def __init__(
        self,
        file_type: AnnotationType,
        source: InputFile,
        target: InputFile,
        output: str,
        scheme: Scheme | None,
        field: str | None,
        raw: bool | None,
        segmenter: str,
    ) -> None:
        self._file_type, self._source, self._target = file_type, source, target
        self._named_field = field and conllu.checked_field(field)
        self._source_field = self._named_field or "UPOS"
        records = self._read_labelled(source)
        self._first_records = list(islice(records, WINDOW_PAIRS))
        self._is_source_conllu = any(map(_is_conllu, self._first_records))
        self._check = SchemeCheck(scheme, map(self._labels_as_bio, self._sample()))
        self._refuse_unlabelled_source()
        read_translations = partial(
            labelled_words.read_translations,
            target,
            self._first_records,
            raw=raw,
            segmenter=segmenter,
        )
        translations = read_translations()
        first_translations = list(islice(translations, 1))
        if raw is None and any(map(_was_raw, first_translations)):
            log.info(
                "%s is not tokenised, so its words are found. `raw=False` stops that.", target.name
            )
        self.output_type = self._choose_output_type(first_translations, plain_suffix(output))
        """The type of file that is written: "conll" or "conllu"."""
        self._target_field = self._choose_target_field()
        self.n_sentences: int | None = None
        """The number of sentences, if both files can be read twice."""
        if not is_pipe(source.path) and not is_pipe(target.path):
            self.n_sentences = sum(1 for _ in self._pair(self._sample(), read_translations()))
        self._pairs = self._pair(
            chain(self._first_records, records), chain(first_translations, translations)
        )

    def project(
        self, pipeline: Pipeline, progress: Callable[[int], object]
    ) -> Iterator[tuple[AnnotatedText, AnnotatedText, Projection]]:
        """Yield each source sentence, its translation, and the projection between them."""
        pairs_to_align, pairs = tee(self._pairs)
        labelled_pairs = (
            LabelledPair(tuple(record.text), record.annotations, tuple(translation.text))
            for record, translation in pairs_to_align
        )
        results = project_labels(labelled_pairs, self._check.scheme, pipeline, progress)
        for result, (record, translation) in zip(results, pairs, strict=True):
            yield record, translation, result

    def labelled(
        self, record: AnnotatedText, translation: AnnotatedText, result: Projection
    ) -> AnnotatedText:
        """Return a translation's record with its projected labels, ready to be written."""
        lost = [
            f"{label} “{' '.join(record.text[slice(*source_span)])}”"
            for label, source_span, target_span, _, _ in result.placements
            if source_span and not target_span
        ]
        extra = {"field": self._target_field, NOTE_KEY: lost}
        return translation._replace(annotations=result.labels or (), extra=extra)

    def _read_labelled(self, file: InputFile) -> Iterator[AnnotatedText]:
        """Yield a file's sentences, with the labels of the chosen field if it is CoNLL-U."""
        for record in self._file_type.read(file):
            if _is_conllu(record):
                record = record._replace(annotations=record.original.values(self._source_field))
            yield record

    def _sample(self) -> Iterable[AnnotatedText]:
        """Return all of the source's sentences afresh, or only its first ones if it is a pipe."""
        source = self._source
        return self._first_records if is_pipe(source.path) else self._read_labelled(source)

    def _labels_as_bio(self, record: AnnotatedText) -> list[str]:
        """Return a sentence's labels, with O for each word of CoNLL-U that has none."""
        no_label = NO_VALUE if self._is_source_conllu else "O"
        return ["O" if label == no_label else label for label in record.annotations]

    def _refuse_unlabelled_source(self) -> None:
        """Raise an error if the source has no labels, and is CoNLL-U or else the target has."""

        def count_labels(records: Iterable[AnnotatedText]) -> Iterator[int]:
            """Yield each sentence's number of labels other than O and the underscore."""
            return (len(set(record.annotations) - {"O", NO_VALUE}) for record in records)

        if not is_pipe(self._source.path) and not is_pipe(self._target.path):
            files = self._source, self._target
            refuse_swapped(
                lambda file, _: count_labels(self._read_labelled(file)), *files, "labels"
            )
        if self._is_source_conllu and not any(count_labels(self._sample())):
            raise ShiftalignError(
                f"{self._source.name} has no labels in {self._source_field}. Name the field that "
                "has them with `field`"
            )

    def _choose_output_type(self, first_translations: list[AnnotatedText], suffix: str) -> str:
        """Return the target's own type or, if it has only words, the output's or the source's."""
        if any(map(_is_conllu, first_translations)):
            return "conllu"
        if not all(translation.original.has_only_words for translation in first_translations):
            return "conll"
        if suffix in (".conll", ".conllu"):
            return suffix.removeprefix(".")
        return "conllu" if self._is_source_conllu else "conll"

    def _choose_target_field(self) -> str:
        """Return the field of CoNLL-U, or the attribute of MISC, that is to get the labels."""
        if self._named_field and not self._is_source_conllu and self.output_type != "conllu":
            raise ShiftalignError("`field` is for CoNLL-U. Other files have their labels last")
        if self._named_field or self._is_source_conllu or self.output_type != "conllu":
            return self._source_field
        if self._check.scheme == "bio":
            log.info("The labels go into MISC, as %s.", _SPAN_ATTRIBUTE)
            return _SPAN_ATTRIBUTE
        allowed = conllu.UPOS_TAGS | {NO_VALUE}
        if all(allowed.issuperset(record.annotations) for record in self._sample()):
            return "UPOS"
        log.info("Some labels are not universal parts of speech, so they all go into XPOS.")
        return "XPOS"

    def _pair(
        self, records: Iterable[AnnotatedText], translations: Iterable[AnnotatedText]
    ) -> Iterator[RecordPair]:
        """Yield each checked source sentence with its translation, in the layout of the output."""
        pairs = pair_records(records, translations, "sentence", self._source, self._target)
        for position, (record, translation) in enumerate(pairs, 1):
            location = f"{self._target.name}, line {translation.line}"
            if _is_conllu(record) or _is_conllu(translation):
                _check_same_sentence(record, translation, position, location)
            if self.output_type == "conllu" and not _is_conllu(translation):
                translation = _as_conllu(translation, record, position, location)
            yield self._with_checked_labels(record), translation

    def _with_checked_labels(self, record: AnnotatedText) -> AnnotatedText:
        """Return a source sentence, unless a label is of another scheme or cannot be written."""
        if self._check.scheme == "bio":
            record = record._replace(annotations=self._labels_as_bio(record))
        places = [f"{self._source.name}, line {line}" for line in record.original.token_lines]
        self._check.raise_at_misfit(record.annotations, places)
        for label, place in zip(record.annotations, places, strict=True):
            if self.output_type == "conllu" and not conllu.can_hold(self._target_field, label):
                raise ShiftalignError(
                    f"{place}: CoNLL-U does not allow {label!r:.40} in {self._target_field}"
                )
        return record


def _is_conllu(record: AnnotatedText) -> bool:
    """Return True if a sentence is laid out as CoNLL-U."""
    return isinstance(record.original, ConlluSentence)


def _was_raw(translation: AnnotatedText) -> bool:
    """Return True if a translation's words were found in untokenised text."""
    return not _is_conllu(translation) and bool(translation.original.spaces_after)


def _as_conllu(
    translation: AnnotatedText, record: AnnotatedText, position: int, location: str
) -> AnnotatedText:
    """Lay out a translation that has only words as CoNLL-U, under its source's id."""
    if not translation.original.has_only_words:
        raise ShiftalignError(
            f"{location}: this sentence seems to have columns, which CoNLL-U has no place for. "
            "Give only a word on each line"
        )
    sentence_id = comment_value(record.original.comments, "sent_id") or str(position)
    comments, spaces_after = translation.original.comments, translation.original.spaces_after
    sentence = ConlluSentence.of_words(translation.text, comments, sentence_id, spaces_after)
    return translation._replace(original=sentence)


def _check_same_sentence(
    record: AnnotatedText, translation: AnnotatedText, position: int, location: str
) -> None:
    """Raise an error if the ids in two sentences' comments show that they do not correspond.

    UD gives the same parallel_id to translations of each other. Failing that, sent_id is compared.
    """
    for name in "parallel_id", "sent_id":
        source_id = comment_value(record.original.comments, name)
        target_id = comment_value(translation.original.comments, name)
        if not source_id or not target_id:
            continue
        if not _may_be_same_id(source_id, target_id, position):
            raise ShiftalignError(
                f"{location}: this sentence has the {name} {target_id!r:.60}, but its source has "
                f"{source_id!r:.60}. Put the sentences in the same order or, if they are, remove "
                f"one file's {name} comments"
            )
        return


def _may_be_same_id(first: str, second: str, position: int) -> bool:
    """Return True if two ids are equal, or differ only as en-12 and de-12 do.

    It is also True if just one of them merely counts the sentences, as a tokeniser's ids do.
    """
    if first.isdecimal() != second.isdecimal() and str(position) in (first, second):
        return True
    numbers = re.findall(r"\d+", first)
    return first == second or (bool(numbers) and numbers == re.findall(r"\d+", second))
