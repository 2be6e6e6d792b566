"""The loaded methods behind an `Aligner`, and the session that aligns one input with them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import Any, NamedTuple

from shiftalign.backbones.backbone import Backbone, whole_digest
from shiftalign.backbones.encoder import Encoder
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.folders import description
from shiftalign.formats.scratch import scratch
from shiftalign.links.alignment import Alignment, Line
from shiftalign.links.batch import AlignmentBatch
from shiftalign.links.pairs import (
    RawPair,
    TokenisedPair,
    is_plainly_tokenised,
    tokenise_pair,
    with_number_warning,
)
from shiftalign.methods.base import LinkerFactory, Progress, TeachHead, WindowLinker
from shiftalign.methods.linking import linker_factory
from shiftalign.methods.loading import learns_from_input, load_methods
from shiftalign.methods.settings import LinkChoice, Settings
from shiftalign.methods.similarity import is_labse
from shiftalign.methods.table import ModelKind
from shiftalign.methods.windows import WINDOW_PAIRS, checked_pair, windows
from shiftalign.pipeline.checkpoints import LEARNED
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.replicas import Replicate
from shiftalign.text.arguments import each_checked, to_builtin, yes_or_no
from shiftalign.text.unspaced import unspaced_side, why_unspaced
from shiftalign.text.words import Pair, Sentence, SentencePair, as_pair, split

log = logger_for(__name__)

Pairs = Iterable[Sequence[Sentence]]
"""Sentence pairs as a caller gives them: each side is a string or a list of words."""


class Pipeline:
    """Holds the loaded methods and their decoder, for the jobs, the server and Ray's workers.

    It keeps nothing from one input to the next, since that is the job of a `Session`. It is not
    part of the public API.
    """

    def __init__(
        self,
        sources: Sequence[Any],
        engine: Engine,
        settings: Settings,
        segmenter: str,
        teach_head: TeachHead | None = None,
    ) -> None:
        """Load the models in `sources`, whose last item is the reverse model or None."""
        *models, reverse_model = sources
        self.engine, self.segmenter, self._settings = engine, segmenter, settings
        self.learns_from_input = learns_from_input(settings.method, models)
        """Whether a session must be given all of its input before it aligns any."""
        self._folders = [Path(model) for model in models if description.is_model_folder(model)]
        self._loaded = load_methods(models, reverse_model, settings, engine, teach_head)
        kinds = list(ModelKind)
        self.methods = tuple(sorted(self._loaded, key=lambda method: kinds.index(method.reads)))
        """The table's row for each method that runs. There are two if methods are fused."""
        self.linker_factory = linker_factory(
            [self._loaded[method] for method in self.methods],
            settings,
            engine,
            learns_from_input=self.learns_from_input,
        )
        self._encoders: dict[tuple[int, ...], Encoder] = {}
        if settings.gloss:
            self._check_can_gloss()

    def session(
        self,
        *,
        gloss: bool | None = None,
        threshold: float | None = None,
        weak_links: bool = False,
        on_doubt: Callable[[str], None] = log.warning,
    ) -> "Session":
        """Return a new session, for one input.

        Args:
            gloss: Whether the gloss head picks the links, or None to follow the settings.
            threshold: The threshold for this input, or None to follow the settings.
            weak_links: Whether to keep links that are too improbable to be reported. A threshold
                that the caller set still holds. The jobs that read such links were fitted to the
                usual head, so `gloss` does not apply to them.
            on_doubt: It is called with a warning, once at most, if the model seems not to know
                one of the input's languages.
        """
        settings = self._settings
        if gloss is not None:
            settings = replace(settings, gloss=yes_or_no("`gloss`", gloss))
        if threshold is not None:
            settings = replace(settings, threshold=to_builtin(threshold))
        if settings.gloss:
            self._check_can_gloss()
        choice = LinkChoice(
            threshold=settings.threshold,
            gloss=settings.gloss and not weak_links,
            weak_links=weak_links,
        )
        return Session(self, self.linker_factory, choice, on_doubt)

    def _check_can_gloss(self) -> None:
        """Raise an error unless the links are picked by a model that has a gloss head."""
        if not self.linker_factory.can_gloss:
            raise ShiftalignError(
                "`gloss` works only with the default model, `fast` or `model='accurate'`, and not "
                f"with {self._model_names}"
            )

    @cached_property
    def identity(self) -> list[str]:
        """Return digests of the weights, whatever their names and paths, and name the arithmetic.

        Pipelines with the same identity and settings give the same links. Checkpoints store the
        list, so its order must not change.
        """
        methods = self._loaded.values()
        backbones = [backbone for method in methods for backbone in method.backbones[:1]]
        backbones += [backbone for method in methods for backbone in method.backbones[1:]]
        fingerprints = dict.fromkeys(backbone.config.fingerprint for backbone in backbones)
        folders = [description.fingerprint(folder) for folder in self._folders]
        link_heads = [method.link_head for method in methods if method.link_head]
        heads = [link_head.weights for link_head in link_heads]
        if self._settings.gloss:  # Without it, the digest is the one that earlier releases stored.
            heads += [link_head.gloss_weights for link_head in link_heads]
        return [*fingerprints, *folders, self.engine.arithmetic, whole_digest(backbones, heads)]

    @property
    def decoder_name(self) -> str:
        """Return the name of the decoder in use: "learned", "hmm" or "argmax"."""
        return self.linker_factory.decoder_name

    @property
    def langs(self) -> tuple[str, str] | None:
        """Return the source and target languages, if the caller named them."""
        return self._settings.langs

    @property
    def encoder(self) -> Backbone | None:
        """Return the multilingual encoder that a method reads, or None if no method reads one."""
        for method, loaded in self._loaded.items():
            if method.reads is ModelKind.ENCODER:
                return loaded.backbones[0]
        return None

    @property
    def has_default_encoder(self) -> bool:
        """Return True if the encoder is LaBSE and `fast` is off."""
        return bool(self.encoder and is_labse(self.encoder)) and not self._settings.fast

    @property
    def is_default_model(self) -> bool:
        """Return True for the default or the accurate model alone, with its usual links."""
        is_shipped = self.has_default_encoder and len(self.methods) == 1 and not self._folders
        return is_shipped and self.decoder_name == "learned" and self._settings.threshold is None

    def states(self, layers: tuple[int, ...]) -> Encoder:
        """Return an `Encoder` that gives these layers' hidden states, without any adapters.

        It is for jobs that read the encoder themselves. Each set of layers is compiled once.
        """
        assert self.encoder is not None
        if layers not in self._encoders:
            backbone = self.encoder.unadapted or self.encoder
            self._encoders[layers] = Encoder(backbone, layers, attention=False)
        return self._encoders[layers]

    @property
    def _model_names(self) -> str:
        """Return the name of the model, or of both fused models, for a message."""
        return " fused with ".join(self._loaded[method].description for method in self.methods)

    def __str__(self) -> str:
        return f"{self._model_names}, {self.decoder_name} decoder"


class _RefusedPair(NamedTuple):
    """A pair that gets an error in place of links."""

    words: Pair
    error: str

    def locate(self, alignment: Alignment) -> Alignment:
        """Return the alignment's words with this pair's error, and with no links."""
        return Alignment(alignment.source, alignment.target, error=self.error)


class Session:
    """Aligns one input, in any number of calls.

    What the method chooses on the start of the input, or learns from it, holds for every call.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        factory: LinkerFactory,
        choice: LinkChoice,
        on_doubt: Callable[[str], None],
    ) -> None:
        self.pipeline, self._factory = pipeline, factory
        self._choice, self._on_doubt = choice, on_doubt
        self._linker: WindowLinker | None = None

    @property
    def identity(self) -> list[str]:
        """Return the pipeline's identity, followed by a digest of anything that was learned."""
        if self._linker and self._linker.learned_digest:
            return [*self.pipeline.identity, LEARNED + self._linker.learned_digest()]
        return list(self.pipeline.identity)

    def learn(
        self,
        pairs: Pairs,
        *,
        raw: bool,
        progress: Progress | None = None,
        replicate: Replicate = nullcontext,
    ) -> tuple[list[Pair], Any]:
        """Read the first window of pairs or, for a method that learns from its input, all of them.

        Returns:
            The two arguments of `start`: the first pairs, and whatever was learned.
        """
        check = self._tokenise if raw else _checked_sentences
        return self._factory.learn(each_checked(check, pairs, "pair"), progress, replicate)

    def start(self, first_pairs: Sequence[Pair], learned: Any = None) -> None:
        """Get ready to align, from what `learn` returned. If this is not called, aligning does it.

        Sessions that start from the same values can share out the parts of one input.
        """
        if first_pairs:
            self._linker = self._factory.linker(first_pairs, learned, self._choice)

    def align(
        self, pairs: Pairs, *, raw: bool, window: int = WINDOW_PAIRS, needs_spaces: bool = False
    ) -> Iterator[list[Alignment]]:
        """Split (source, target) pairs into words, and yield a list of alignments per window.

        With `needs_spaces`, a pair fails if it is not raw and has no spaces between its words.
        """
        if self._linker is None and self.pipeline.learns_from_input:
            with scratch() as stored_pairs:  # They are read twice, and may not fit in memory.
                for pair in each_checked(_checked_sentences, pairs, "pair"):
                    stored_pairs.add(pair)
                self.start(*self.learn(stored_pairs, raw=raw))
                yield from self._align_all(stored_pairs, raw, window, needs_spaces)
        else:
            yield from self._align_all(pairs, raw, window, needs_spaces)

    def _align_all(
        self, pairs: Pairs, raw: bool, window: int, needs_spaces: bool
    ) -> Iterator[list[Alignment]]:
        """Do the work of `align`, once there is nothing more to learn."""
        checks_numbers = raw or self._factory.checks_tokenised_numbers
        split_pairs = each_checked(lambda pair: self._split(pair, raw, needs_spaces), pairs, "pair")
        to_align, to_locate = tee(split_pairs)
        for words in windows((pair.words for pair in to_align), window):
            alignments = [next(to_locate).locate(result) for result in self._align_window(words)]
            yield list(map(with_number_warning, alignments)) if checks_numbers else alignments

    def align_words(self, pairs: Sequence[Pair]) -> Iterator[Alignment]:
        """Yield one alignment for each pair that is already split into words."""
        for window in windows(pairs, max(len(pairs), WINDOW_PAIRS)):
            yield from self._align_window(window)

    def align_as_batch(self, pairs: Sequence[Pair]) -> AlignmentBatch:
        """Align pairs that are already split into words, and return all their links as arrays."""
        if self._linker is None and self.pipeline.learns_from_input:
            self.start(*self.learn(pairs, raw=False))
        if self._linker is None or self._linker.batch is None:
            return AlignmentBatch.of(list(self.align_words(pairs)))
        batch, check = self._linker.batch(pairs), self._linker.language_check
        first_alignments = map(batch.alignment, range(min(len(pairs), WINDOW_PAIRS)))
        if check and (warning := check.warning(first_alignments)):
            self._on_doubt(warning)
        return batch

    def pharaoh(self, pairs: Sequence[SentencePair]) -> list[Line] | None:
        """Return the Pharaoh lines of tokenised pairs, if the linker has a quick way to them.

        Otherwise return None, and the caller formats what `align` gives, which is the same.
        """
        linker = self._linker
        if linker is None or linker.pharaoh is None:
            return None
        check = linker.language_check
        if check and not check.has_decided:
            for window in windows(map(as_pair, pairs)):
                self._align_window(window)  # The check needs whole alignments.
                if check.has_decided:
                    break
        lines = linker.pharaoh(pairs)
        for index, (source, target) in enumerate(pairs):
            if not (is_plainly_tokenised(source) and is_plainly_tokenised(target)):
                line, warnings = lines[index], TokenisedPair.of(source, target).warnings
                if warnings and not line.error:
                    lines[index] = line._replace(warnings=line.warnings + warnings)
        return lines

    def _align_window(self, window: Sequence[Pair]) -> list[Alignment]:
        """Align one window of pairs, and report it if they show an unknown language."""
        if self._linker is None:
            self.start(window)
        assert self._linker is not None
        alignments, check = self._linker.align(window), self._linker.language_check
        if check and (warning := check.warning(alignments)):
            self._on_doubt(warning)
        return alignments

    def _split(
        self, pair: Sequence[Sentence], raw: bool, needs_spaces: bool = False
    ) -> RawPair | TokenisedPair | _RefusedPair:
        """Check a caller's pair and split it into words, with their offsets or any warnings."""
        source, target = checked_pair(pair)
        if raw:
            return RawPair.of(source, target, self.pipeline.segmenter)
        if needs_spaces and (side := unspaced_side(source, target)):
            return _RefusedPair(Pair(split(source), split(target)), why_unspaced(side))
        return TokenisedPair.of(source, target)

    def _tokenise(self, pair: Sequence[Sentence]) -> SentencePair:
        """Check a caller's pair of untokenised strings, and return them tokenised."""
        return tokenise_pair(*checked_pair(pair), self.pipeline.segmenter)


def _checked_sentences(pair: Sequence[Sentence]) -> SentencePair:
    """Check a caller's pair, and return it with each side as a string or a tuple of words."""
    if type(pair) is tuple and len(pair) == 2 and type(pair[0]) is type(pair[1]) is str:
        return pair  # Nearly every pair takes this quick path.
    source, target = checked_pair(pair)
    return (
        source if isinstance(source, str) else split(source),
        target if isinstance(target, str) else split(target),
    )
