"""The public `Aligner`, which aligns one pair, a batch, a stream or a file.

This module puts the pipeline and training together, and so lies above both.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.in_memory import Batch, pairs_in
from shiftalign.links.alignment import Alignment
from shiftalign.links.result_columns import NoResults
from shiftalign.methods.settings import (
    MAX_TAUGHT_PAIRS,
    Settings,
    parse_langs,
    parse_layer,
    parse_method,
)
from shiftalign.methods.windows import WINDOW_PAIRS
from shiftalign.pipeline.align_file import AlignRequest, AlignSummary, write_links
from shiftalign.pipeline.bitexts import FilePath, FileProgress, open_bitext, path_text
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.pipeline.reloading import Reloadable
from shiftalign.pipeline.spec import AlignerSpec
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.forking import ForkSafeLock
from shiftalign.runtime.ops import Weights
from shiftalign.text.arguments import to_builtin, whole_number, yes_or_no
from shiftalign.text.segmenter import check_segmenter
from shiftalign.text.words import Sentence

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

log = logger_for(__name__)

ModelSource: TypeAlias = (
    "str | os.PathLike[str] | PreTrainedModel | tuple[PreTrainedModel, PreTrainedTokenizerBase]"
)


class Aligner:
    """Loads a model once, and then finds which words of a sentence and its translation correspond.

    A sentence is a string, which is split on ASCII space and tab, or a list of words, which are
    kept whole. No call changes what a later one gives. Threads may share an aligner, and it can be
    pickled, or used after a fork.

    The arguments are named as the flags of `shiftalign align`. None leaves a choice to the model.

    Args:
        model: A name on the Hugging Face hub, a folder, a loaded transformers model, or a
            (model, tokenizer) tuple. A list of two models of different kinds fuses them. The
            default is LaBSE, adapted to aligning, and "accurate" is a larger and slower form of it.
        reverse_model: A translation model for the direction that `model` does not translate in.
        langs: The languages of the pairs, source first, as "en,fr" or ("en", "fr"). A translation
            model needs them, and they choose among the languages of a table or translation memory.
        method: The name of a method, such as "shift-att". The methods "counts", "fast-align" and
            "ibm4" learn from the pairs of each call, unless `model` was trained for them.
        layer: The layer to read, counted from 1, or a (forward, reverse) tuple of layers. "all"
            takes the mean of all layers, and "auto" the two on which the directions agree best.
        heads: The attention heads to read in place of a layer, such as "2.8,3.7". Each is
            LAYER.HEAD, counted from 1. A second list after "/" is for the reverse direction.
        decoder: What turns scores into links: "learned", "hmm" or "argmax". The default is the
            first of these that the model allows.
        symmetrize: The rule by which the argmax decoder merges the two directions, such as
            "grow-diag". Giving one selects that decoder.
        threshold: Links are kept if their probability is above this. The default is 0.5, or 0 for
            the argmax decoder.
        gloss: Whether to link every word to whatever carries its meaning, for a reading aid: a
            pronoun to a verb's ending, say, and an idiom as a whole. It needs a shipped model.
            `Filter`, `Pairer` and `Projector` read the usual links all the same.
        final_punctuation: Whether attention methods link a sentence's final punctuation only to
            the other sentence's final punctuation.
        fast: Whether to run a smaller default model, or the counts method without its head.
        samples: The number of noisy copies that SmoothGrad averages. The default is 30.
        teach: The number of pairs that the default model labels, so that the head of the counts
            method can adapt to their languages.
        memory: The gigabytes that the counts method may take to learn. From a larger corpus, it
            learns on a random sample. The default is 1.5.
        segmenter: What finds the words of raw text: "icu", or "jieba" for its Chinese, or "sudachi"
            for whole Japanese words.
        device: "cpu", "cuda", "cuda:1" or "mps". The default is a GPU if there is one.
        float32: Whether to compute in float32, in place of int8 on a CPU or half precision on a
            GPU.
        threads: The number of batches that run at once. The default is one for each core.
        lazy: Whether to put off loading the model until it is first needed. A call on a file then
            refuses bad input before the model loads, and with `ray` only the workers load it.

    Raises:
        ShiftalignError: If an argument is wrong, or a model cannot be loaded.
    """

    def __init__(
        self,
        model: "ModelSource | list[ModelSource] | None" = None,
        *,
        reverse_model: "ModelSource | None" = None,
        langs: str | tuple[str, str] | None = None,
        method: str | None = None,
        layer: int | tuple[int, int] | str | None = None,
        heads: str | None = None,
        decoder: str | None = None,
        symmetrize: str | None = None,
        threshold: float | None = None,
        gloss: bool = False,
        final_punctuation: bool = True,
        fast: bool = False,
        samples: int | None = None,
        teach: int | None = None,
        memory: float | None = None,
        segmenter: str = "icu",
        device: str | None = None,
        float32: bool = False,
        threads: int | None = None,
        lazy: bool = False,
    ) -> None:
        settings = Settings(
            langs=parse_langs(langs),
            method=parse_method(method),
            layer=parse_layer(layer),
            heads=heads,
            decoder=decoder,
            symmetrize=symmetrize,
            threshold=to_builtin(threshold),
            gloss=yes_or_no("`gloss`", gloss),
            final_punctuation=yes_or_no("`final_punctuation`", final_punctuation),
            fast=yes_or_no("`fast`", fast),
            samples=to_builtin(samples),
            teach=None if teach is None else whole_number("`teach`", teach, MAX_TAUGHT_PAIRS),
            memory=to_builtin(memory),
        )
        check_segmenter(segmenter)
        if model is None:
            model = []
        self._spec = AlignerSpec(
            models=tuple(model) if isinstance(model, list) else (model,),
            reverse_model=reverse_model,
            settings=settings,
            segmenter=segmenter,
            device=device,
            float32=yes_or_no("`float32`", float32),
            threads=None if threads is None else whole_number("`threads`", threads),
            teach_head=_teach_head,
        )
        self._loaded: Reloadable[Pipeline] | None = None
        self._lock = ForkSafeLock()
        if not yes_or_no("`lazy`", lazy):
            self._load()

    def align(
        self,
        source: Sentence,
        target: Sentence,
        *,
        raw: bool = False,
        gloss: bool | None = None,
        threshold: float | None = None,
    ) -> Alignment:
        """Align one sentence with its translation.

        Args:
            source: A string or a list of words.
            target: Its translation, as a string or a list of words.
            raw: Whether the two are untokenised strings. Their words are then found, and the
                result has each word's offsets.
            gloss: Whether to give a gloss's links in this call. None follows the aligner.
            threshold: The threshold for this call. None follows the aligner.

        Returns:
            The words and their links. A pair that cannot be aligned raises nothing: its result has
            no links, and has `error` set. That is so for an empty side, and for a string of
            Chinese, say, that has no spaces between its words and is not marked `raw`.
        """
        return self.align_batch([(source, target)], raw=raw, gloss=gloss, threshold=threshold)[0]

    def align_batch(
        self,
        pairs: Batch,
        *,
        columns: str | Sequence[str] | None = None,
        raw: bool = False,
        gloss: bool | None = None,
        threshold: float | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> list[Alignment]:
        """Align many pairs, which is much faster than calling `align` for each.

        Args:
            pairs: The (source, target) pairs, with each side as `align` takes it. They may also be
                dictionaries, a dictionary of columns, a DataFrame or a dataset, where an empty
                cell gives a result with an `error`.
            columns: The names of the source's and the target's columns, such as "en,de". By default
                they are chosen by `langs` or by their names.
            raw: Whether the sides are untokenised strings.
            gloss: Whether to give a gloss's links in this call. None follows the aligner.
            threshold: The threshold for this call. None follows the aligner.
            progress: A function that is called now and then with the number of finished pairs.

        Returns:
            One alignment for each pair, in order. If the model seems not to know a language, that
            is logged, and is among each alignment's `warnings`.

        Raises:
            ShiftalignError: If an item is not a pair of sentences. The message gives its index.
        """
        pairs = pairs_in(pairs, self._spec.langs, columns)
        alignments: list[Alignment] = []
        doubts: list[str] = []
        session = self.pipeline.session(gloss=gloss, threshold=threshold, on_doubt=doubts.append)
        for window in session.align(pairs, raw=raw, needs_spaces=True):
            alignments += window
            if progress:
                progress(len(alignments))
        for doubt in doubts:
            log.warning(doubt)
            alignments = [
                replace(alignment, warnings=(*alignment.warnings, doubt))
                for alignment in alignments
            ]
        return alignments or NoResults(Alignment)

    def align_stream(
        self,
        pairs: Batch,
        *,
        columns: str | Sequence[str] | None = None,
        raw: bool = False,
        gloss: bool | None = None,
        threshold: float | None = None,
        window: int = WINDOW_PAIRS,
    ) -> Iterator[Alignment]:
        """Align any number of pairs as they come, in memory that does not grow with their number.

        A method that learns from its input first reads all the pairs. Of those methods, only
        "counts" bounds its memory.

        Args:
            pairs: The (source, target) pairs, with each side as `align` takes it. They may also be
                dictionaries, a dictionary of columns, a DataFrame or a dataset, where an empty
                cell gives a result with an `error`.
            columns: The names of the source's and the target's columns, such as "en,de". By default
                they are chosen by `langs` or by their names.
            raw: Whether the sides are untokenised strings.
            gloss: Whether to give a gloss's links in this call. None follows the aligner.
            threshold: The threshold for this call. None follows the aligner.
            window: The most pairs that are read ahead of the results. With 1, each pair is
                answered before the next is read.

        Returns:
            An iterator over one alignment for each pair, in order.
        """
        window = whole_number("`window`", window)
        pairs = pairs_in(pairs, self._spec.langs, columns, may_read_ahead=window >= WINDOW_PAIRS)
        session = self.pipeline.session(gloss=gloss, threshold=threshold)
        return chain.from_iterable(session.align(pairs, raw=raw, window=window, needs_spaces=True))

    def align_file(
        self,
        path: FilePath,
        target: FilePath | None = None,
        *,
        output: FilePath = "-",
        format: str | None = None,
        raw: bool = False,
        encoding: str = "utf-8",
        columns: str | None = None,
        strict: bool = False,
        line_buffered: bool = False,
        resume: bool = False,
        ray: str | None = None,
        workers: int | None = None,
        spm: FilePath | Sequence[FilePath] | None = None,
        pieces: bool = False,
        progress: FileProgress | None = None,
    ) -> AlignSummary:
        """Write one line of links for each pair in a file, as `shiftalign align` does.

        A pair that cannot be aligned gets a line with no links, and a warning is logged.

        Args:
            path: A file of pairs, such as `source ||| target` lines, a table, JSONL, Parquet, TMX,
                XLIFF or PO, a folder of Parquet or Arrow shards, or "-" for standard input. With
                `target`, it holds only the source sentences.
            target: A file of translations, one for each line of `path`.
            output: The file to write, or "-" for standard output. A file gets this name only once
                it is whole. It is compressed if the name ends in .gz, .bz2, .xz or .zst.
            format: "pharaoh", "jsonl" or "parquet". The default is what the output's suffix names,
                or else "jsonl" for raw text and "pharaoh" for other text.
            raw: Whether the text is untokenised. A translation memory always is.
            encoding: The encoding of the input, or of each of two files, as in "utf-8,cp1252". The
                output is always UTF-8.
            columns: The source and target columns of a table, by heading or by number from 1,
                such as "3,2". By default they are worked out from the table. For two files, give
                the number of a tab-separated column in each, such as "2,2" to skip ids.
            strict: Whether to raise an error at the first pair that cannot be aligned.
            line_buffered: Whether to write each line's links before the next line is read.
            resume: Whether it is an error if `output` was left unfinished with other input or
                settings. If not, that run is kept under another name. An unfinished run with the
                same input and settings always goes on.
            ray: Where to run on Ray: "local", "auto" or "HOST:PORT".
            workers: The number of Ray workers. The default is one for each GPU, or else each core.
            spm: A SentencePiece model file, or one for each side. The links are then between its
                pieces, and not between words.
            pieces: Whether the text is already in SentencePiece pieces, which are to be linked.
            progress: A function that is called now and then as `progress(stage, done, total)`. The
                stage is "Learning" or "Aligning", and the total is None if it is not known.

        Returns:
            The number of pairs, and how many of them failed or have a warning.

        Raises:
            ShiftalignError: If an argument is wrong, a file cannot be read or written, the output
                cannot be resumed, the text needs `raw`, or no pair at all could be aligned.
        """
        bitext = open_bitext(
            path,
            target,
            encoding=encoding,
            columns=columns,
            raw=raw,
            langs=self._spec.langs,
            segmenter=self._spec.segmenter,
            line_buffered=line_buffered,
        )
        spm_paths = [spm] if isinstance(spm, str | os.PathLike) else spm or []
        request = AlignRequest(
            bitext=bitext,
            output=path_text("output", output),
            format=format,
            strict=bool(strict),
            line_buffered=bool(line_buffered),
            resume=bool(resume),
            ray=ray,
            workers=workers,
            spm=[path_text("spm", spm_path) for spm_path in spm_paths],
            pieces=bool(pieces),
        )
        return write_links(self, request, progress)

    @property
    def is_loaded(self) -> bool:
        """Return True unless the aligner is lazy and has not yet needed its model."""
        return self._loaded is not None

    @property
    def spec(self) -> AlignerSpec:
        """Return the checked arguments, without loading a model. This is not public API."""
        return self._spec

    @property
    def pipeline(self) -> Pipeline:
        """Return the loaded models and decoder, which the jobs run. This is not public API."""
        return self._load().get()

    def _load(self) -> Reloadable[Pipeline]:
        """Load the models, unless that has been done, and return what holds them."""
        with self._lock:
            if self._loaded is None:
                self._loaded = self._spec.load()
                # A transformers model has now been converted, and need not be kept alive.
                *models, reverse_model = self._loaded.models
                self._spec = replace(self._spec, models=tuple(models), reverse_model=reverse_model)
            return self._loaded

    def __getstate__(self) -> dict[str, Any]:
        """Return the state to pickle. A lazy aligner loads first, so a copy can check weights."""
        self._load()
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore a pickled state, with a new lock."""
        vars(self).update(state, _lock=ForkSafeLock())

    def __repr__(self) -> str:
        if not self.is_loaded:
            return "<Aligner: not yet loaded>"
        return f"<Aligner: {self.pipeline}, on {self.pipeline.engine}>"


def _teach_head(learned: Any, corpus: Any, n_pairs: int, engine: Engine) -> Weights:
    """Adapt the counts method's head to the default model's links, and return its new weights."""
    from shiftalign.training.counts.teach import teach  # It imports torch.

    return teach(learned, corpus, n_pairs, engine)


def checked_aligner(aligner: Aligner | None, user: str, *, lazy: bool = False) -> Aligner:
    """Return the aligner that a caller gave or, for None, a new default one, which may be `lazy`.

    Anything else raises an error, which shows how to call the class or function named `user`.
    """
    if aligner is not None and not isinstance(aligner, Aligner):
        raise ShiftalignError(f"give an Aligner, as in {user}(Aligner({aligner!r:.60}))")
    return aligner or Aligner(lazy=lazy)
