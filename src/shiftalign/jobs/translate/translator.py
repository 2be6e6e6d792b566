"""The public object that translates, with or without a glossary."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.glossary import glossary_of, read_glossary
from shiftalign.jobs.translate.loading import TranslationSetup
from shiftalign.jobs.translate.result import Translation
from shiftalign.jobs.translate.texts import TextTranslator
from shiftalign.links.pairs import RawPair
from shiftalign.methods.settings import Settings, parse_langs, parse_layer, parse_method
from shiftalign.methods.table import GUIDING_METHODS
from shiftalign.pipeline.aligner import ModelSource
from shiftalign.pipeline.reloading import Reloadable
from shiftalign.pipeline.windows import WINDOW_PAIRS
from shiftalign.runtime.engine import Engine
from shiftalign.text.terms import Glossary
from shiftalign.text.values import each_checked, optional_text, plain, whole_number, yes_or_no

log = logger_for(__name__)

Terms: TypeAlias = Mapping[str, str] | Sequence[tuple[str, str]]
Item: TypeAlias = str | tuple[str, Terms | None]

MAX_BEAM = 32


class Translator:
    """Loads a translation model once, then translates raw sentences, using a glossary's terms.

    No call changes what a later one gives, and threads may share a translator. It can be pickled,
    and used after a fork.

    The arguments are the flags of `shiftalign translate`; None leaves a choice to the model.

    Args:
        model: A translation model, in any form that `Aligner` takes.
        langs: The language to read and the one to write: "en,fr" or ("en", "fr").
        glossary: A TSV, CSV, xlsx or TBX file, or a mapping from terms to their translations.
        glossary_encoding: That of a TSV or CSV file.
        columns: The glossary's two headings or column numbers, such as "2,3".
        method: What finds a term's place: "shift-aet", "shift-att" or "naive-att".
        layer: A layer from 1, or "all".
        heads: Such as "2.8,3.7", each LAYER.HEAD from 1.
        beam: How many hypotheses are kept. The default is the model's own, or else 5.
        max_length: The most pieces in the translation of a sentence.
        links: Whether to align each translation with its source.
        fast: Compute in int8 on a CPU or half precision on a GPU, in place of float32.
        device: "cpu", "cuda", "cuda:1", "mps". The default is a GPU if there is one.
        threads: How many batches run at once. The default is one a core.

    Raises:
        ShiftalignError: If a setting or the glossary is wrong, or the model cannot be loaded.
    """

    def __init__(
        self,
        model: ModelSource,
        *,
        langs: str | tuple[str, str] | None = None,
        glossary: str | os.PathLike[str] | Terms | None = None,
        glossary_encoding: str = "utf-8",
        columns: str | None = None,
        method: str | None = None,
        layer: int | str | None = None,
        heads: str | None = None,
        beam: int | None = None,
        max_length: int | None = None,
        links: bool = True,
        fast: bool = False,
        device: str | None = None,
        threads: int | None = None,
    ) -> None:
        settings = Settings(
            langs=parse_langs(langs),
            method=parse_method(method, GUIDING_METHODS),
            layer=parse_layer(layer),
            heads=heads,
        )
        beam = None if beam is None else whole_number("--beam", beam, MAX_BEAM)
        self._max_length = None if max_length is None else whole_number("--max-length", max_length)
        self._engine = Engine.choose(device, not yes_or_no("fast", fast), threads)
        self._links = yes_or_no("links", links)
        self._loaded = Reloadable(TranslationSetup, [model], self._engine, settings, beam)
        encoding = optional_text("--glossary-encoding", glossary_encoding) or "utf-8"
        if isinstance(glossary, str | os.PathLike):
            path, columns = os.fspath(glossary), optional_text("--columns", columns)
            self._glossary = read_glossary(path, self._setup.langs, encoding, columns)
        elif columns is not None:
            raise ShiftalignError("--columns is for a glossary in TSV, CSV or xlsx")
        else:
            self._glossary = glossary_of(glossary, "the glossary")
        log.info("Translating with %s, on %s.", self._setup, self._engine)

    @property
    def _setup(self) -> TranslationSetup:
        return self._loaded.get()

    def translate(self, sentence: str, terms: Terms | None = None) -> Translation:
        """`terms` are for this sentence alone, and come before the glossary's."""
        return self.translate_batch([(sentence, terms)])[0]

    def translate_batch(self, sentences: Iterable[Item]) -> list[Translation]:
        """One result for each sentence or (sentence, terms), in order."""
        return list(self.translate_stream(sentences))

    def translate_stream(
        self, sentences: Iterable[Item], *, window: int = WINDOW_PAIRS
    ) -> Iterator[Translation]:
        """As `translate_batch`, in flat memory. Reads at most `window` sentences ahead."""
        if isinstance(sentences, str | Mapping):
            raise ShiftalignError(f"give a list of sentences, not {sentences!r:.60}")
        return self._stream(
            each_checked(_checked, sentences, "sentence"), whole_number("window", window)
        )

    def _stream(self, items: Iterator[tuple[str, Glossary]], size: int) -> Iterator[Translation]:
        texts = text_translator(self)
        while window := list(islice(items, size)):
            results = [_trimmed(own.translation) for own in texts.translate(window)]
            if self._links:
                pairs = [RawPair.of(a, b.text) for (a, _), b in zip(window, results, strict=True)]
                found = texts.align([pair.words for pair in pairs])
                results = [
                    replace(result, alignment=pair.locate(alignment))
                    for result, pair, alignment in zip(results, pairs, found, strict=True)
                ]
            yield from results

    def __repr__(self) -> str:
        return f"<Translator: {self._setup}, on {self._engine}>"


def text_translator(translator: Translator) -> TextTranslator:
    """For one input. As a member of `Translator`, it would be public for good."""
    own = translator
    return TextTranslator(own._setup, own._engine, own._glossary, own._max_length)  # noqa: SLF001


def _trimmed(result: Translation) -> Translation:
    """Only in a localisation file does the white space around a text matter."""
    shift = len(result.text) - len(result.text.lstrip())
    terms = tuple(
        term._replace(target_span=span and (span[0] - shift, span[1] - shift))
        for term in result.terms
        for span in [term.target_span]
    )
    return replace(result, text=result.text.strip(), terms=terms)


def _checked(item: Item) -> tuple[str, Glossary]:
    item = plain(item, 1)
    text, terms = item if isinstance(item, tuple | list) and len(item) == 2 else (item, None)
    if not isinstance(text, str):
        raise ShiftalignError(f"a sentence is a string or (string, terms), not {item!r:.60}")
    return str(text), glossary_of(terms, "the sentence's terms")
