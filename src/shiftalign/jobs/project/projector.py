"""`Projector` is the public object that carries annotations from a source to its translation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from shiftalign.aligner import Aligner, checked_aligner
from shiftalign.errors import ShiftalignError
from shiftalign.formats.annotations.schemes import SchemeCheck, checked_scheme
from shiftalign.formats.in_memory import Batch, items_in, pairs_in
from shiftalign.formats.records import input_files
from shiftalign.formats.rewriting import RewriteSummary
from shiftalign.jobs.project.files import FileProjector
from shiftalign.jobs.project.labels import LabelledPair, project_label_stream, project_labels
from shiftalign.jobs.project.markup import project_markup
from shiftalign.jobs.project.results import Projection, ProjectionSummary
from shiftalign.jobs.project.spans import SpanTask, project_spans
from shiftalign.pipeline.bitexts import FilePath, FileProgress, path_text
from shiftalign.placing.codes import PlacingModel
from shiftalign.text.arguments import each_checked, optional_text, to_builtin, yes_or_no
from shiftalign.text.words import Sentence

Spans: TypeAlias = Sequence[Mapping[str, Any] | Sequence[Any]]


class Projector:
    """Carries labels, spans and inline tags from a text to its translation, over word links.

    Threads may share a projector, and it can be pickled. For many texts, the `_stream` methods are
    much faster than a loop.

    Args:
        aligner: The aligner whose links are followed. The default one is loaded when first needed.

    Raises:
        ShiftalignError: If the aligner is a statistical one that has not been trained and saved.
    """

    def __init__(self, aligner: Aligner | None = None) -> None:
        self._aligner = checked_aligner(aligner, "Projector", lazy=True)
        if self._aligner.spec.learns_from_input:
            raise ShiftalignError(
                "to project with a statistical aligner, first save one with 'shiftalign train "
                "--method', and give its folder as the model"
            )

    def labels(
        self,
        source: Sentence,
        labels: Sequence[str],
        target: Sentence,
        *,
        scheme: str | None = None,
    ) -> Projection:
        """Carry a tokenised sentence's labels over to its tokenised translation.

        Args:
            source: A list of words, or a string with spaces between its words.
            labels: One label for each source word. They mark spans in BIO, IOB1, BIOES or BILOU, or
                are plain labels such as parts of speech. For those, `labels_stream` does better.
            target: The translation, in the same form as `source`.
            scheme: What the labels are, "bio" or "plain". By default they tell themselves.

        Returns:
            A projection whose `labels` has one BIO label or one plain label for each target word.
        """
        pair = LabelledPair.of(source, labels, target)
        check = SchemeCheck(checked_scheme(scheme), [pair.labels])
        check.raise_at_misfit(pair.labels)
        return next(project_labels([pair], check.scheme, self._aligner.pipeline))

    def spans(self, source: str, spans: Spans, target: str) -> Projection:
        """Find where character spans of a raw text lie in its translation.

        Args:
            source: The raw text, which may be a whole paragraph.
            spans: Each is (start, end), (start, end, label), or a mapping with those keys. Offsets
                count code points, and the end is not part of the span.
            target: The raw translation.

        Returns:
            A projection with one placement for each span, in order.
        """
        task = self._make_span_task((source, spans, target))
        return next(project_spans([task], self._aligner.pipeline))

    def markup(self, source: str, target: str) -> Projection:
        """Put a source's inline HTML or XLIFF tags into its plain translation.

        Args:
            source: One segment with inline tags.
            target: Its translation, without tags.

        Returns:
            A projection whose `text` is the translation with every tag of the source.

        Raises:
            ShiftalignError: If the markup is malformed, or the translation already has its tags.
        """
        result = next(self.markup_stream([_checked_texts(source, target)]))
        if result.error and not result.placements:
            raise ShiftalignError(result.error)
        return result

    def labels_stream(
        self,
        items: Batch,
        *,
        scheme: str | None = None,
    ) -> Iterator[Projection]:
        """Carry the labels of many sentences over, in batches.

        A word's plain label also rests on what the other items say of that word.

        Args:
            items: Tuples of (source, labels, target), as `labels` takes them. They may also be
                dictionaries or a table with those three names.
            scheme: What the labels are, "bio" or "plain". By default the first 512 items tell.

        Returns:
            An iterator with one projection for each item, in order.
        """
        items = items_in(items, "item")
        pairs = each_checked(lambda item: LabelledPair.of(*_values(item, "labels")), items, "item")
        return project_label_stream(pairs, checked_scheme(scheme), self._aligner.pipeline)

    def spans_stream(self, items: Batch) -> Iterator[Projection]:
        """Carry the character spans of many texts over, in batches.

        Args:
            items: Tuples of (source, spans, target), as `spans` takes them. They may also be
                dictionaries or a table with those three names.

        Returns:
            An iterator with one projection for each item, in order.
        """
        tasks = each_checked(self._make_span_task, items_in(items, "item"), "item")
        return project_spans(tasks, self._aligner.pipeline)

    def markup_stream(self, pairs: Batch) -> Iterator[Projection]:
        """Put the inline tags of many segments into their translations, in batches.

        Args:
            pairs: Tuples of (source, target), as `markup` takes them. They may be in a table, as
                for `align_batch`.

        Returns:
            An iterator with one projection for each pair, in order. Malformed markup gives the
            plain translation with an `error`, so that the other pairs go on.
        """
        pairs = pairs_in(items_in(pairs, "pair"), self._aligner.spec.langs, None)
        texts = each_checked(lambda pair: _checked_texts(*_checked_tuple(pair, 2)), pairs, "pair")
        pipeline = self._aligner.pipeline
        language = pipeline.langs and pipeline.langs[1]
        return project_markup(texts, PlacingModel.from_pipeline(pipeline), language)

    def project_file(
        self,
        source: FilePath,
        target: FilePath | None = None,
        *,
        output: FilePath = "-",
        file_type: str | None = None,
        format: str | None = None,
        encoding: str = "utf-8",
        drop_unplaced: bool = True,
        scheme: str | None = None,
        field: str | None = None,
        raw: bool | None = None,
        strict: bool = False,
        progress: FileProgress | None = None,
    ) -> ProjectionSummary | RewriteSummary:
        """Carry a whole file's annotations over to its translation, as `shiftalign project` does.

        A warning is logged for each record that cannot be read, and for each annotation that is
        not found or only guessed. The other records go on.

        Args:
            source: The annotated file, or "-" for standard input. An XLIFF, TMX or PO file holds
                its own translations, and each source's codes go into its plain target.
            target: The translation of any other type of file.
            output: The file to write, or "-" for standard output.
            file_type: What `source` is, as `--as` says it: "conll", "conllu", "spans", "xml",
                "squad", "label-studio", "doccano", "xliff", "tmx" or "po". By default its name and
                its first record tell.
            format: For labels and "xml", "jsonl" writes each placement with its confidence. The
                default is "jsonl" if the output is so named, and otherwise "text".
            encoding: The encoding of the input files, or one for each, as in "utf-8,cp1252".
            drop_unplaced: For SQuAD, whether to leave out a question that lost all its answers.
                If it is kept, its `answers` is empty, as if it had none.
            scheme: What a file's labels are, "bio" or "plain". By default they tell themselves.
            field: The field of CoNLL-U that holds the labels: "UPOS", "XPOS", "FEATS", "DEPREL" or
                the name of an attribute in MISC. The default is UPOS.
            raw: For labels, whether each line of `target` is an untokenised sentence, whose words
                are to be found. By default its first lines tell.
            strict: Whether to raise an error at the first record that cannot be projected.
            progress: A function that is called as `progress("Projecting", done, total)`. The total
                is None if it is not known.

        Returns:
            For XLIFF, TMX and PO, the numbers of targets that were changed, marked for review and
            left alone. For other files, the numbers of annotations that were placed, guessed and
            not found, and of records that failed.

        Raises:
            ShiftalignError: If the files do not match, or no record could be projected.
        """
        projector = FileProjector(
            self._aligner,
            path_text("output", output),
            format,
            drop_unplaced,
            strict,
            progress,
            checked_scheme(scheme),
            optional_text("`field`", field),
            None if raw is None else yes_or_no("`raw`", raw),
        )
        target_paths = [] if target is None else [path_text("target", target)]
        files = input_files([path_text("source", source), *target_paths], encoding)
        return projector.project(
            replace(files[0], langs=self._aligner.spec.langs),
            None if target is None else files[1],
            optional_text("`file_type`", file_type),
        )

    def _make_span_task(self, item: tuple[str, Spans, str]) -> SpanTask:
        """Check a tuple of (source, spans, target), and prepare it for aligning."""
        source, spans, target = _values(item, "spans")
        source, target = _checked_texts(source, target)
        return SpanTask(source, spans, target, self._aligner.pipeline)


def _values(item: Any, annotations_name: str) -> tuple[Any, ...]:
    """Return the source, the annotations and the target of a tuple or a dictionary."""
    if not isinstance(item, Mapping):
        return _checked_tuple(item, 3)
    names = "source", annotations_name, "target"
    if not all(name in item for name in names):
        raise ShiftalignError(f"give fields named {', '.join(names)}; not {list(item)!r:.100}")
    return tuple(to_builtin(item[name]) for name in names)


def _checked_tuple(item: Any, length: int) -> tuple[Any, ...]:
    """Return a stream's item as a tuple, and raise unless it has `length` values."""
    is_sequence = isinstance(item, Iterable) and not isinstance(item, str | Mapping)
    values = tuple(item) if is_sequence else ()
    if len(values) != length:
        raise ShiftalignError(f"give a tuple of {length} values, not {item!r:.60}")
    return values


def _checked_texts(source: str, target: str) -> tuple[str, str]:
    """Return a source and its translation as plain strings, and raise unless both are strings."""
    if not isinstance(source, str) or not isinstance(target, str):
        raise ShiftalignError(f"raw text is a string, not {(source, target)!r:.60}")
    return str(source), str(target)
