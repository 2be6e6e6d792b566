"""Load a model to translate with, and settle which of its attention guides the search."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from shiftalign.engines.engine import Engine
from shiftalign.errors import ShiftalignError
from shiftalign.links.pairs import RawPair
from shiftalign.methods.attention import Attention
from shiftalign.models.aet_folder import UNNAMED
from shiftalign.models.spec import ANY_LANGUAGE
from shiftalign.settings import TRANSLATION_METHODS, Settings
from shiftalign.setup.attention import AttentionSetup
from shiftalign.setup.directions import find_directions
from shiftalign.setup.loading import load_model
from shiftalign.translation.spelling import Spelling
from shiftalign.translation.steps import Reader, Writer

log = logging.getLogger(__name__)

_USUAL_BEAM = 5


class Guidance(NamedTuple):
    reader: Reader
    method: Attention
    """For the links of finished translations."""


class TranslationSetup:
    def __init__(self, source: Any, settings: Settings, beam: int | None, engine: Engine) -> None:
        if settings.method not in (None, *TRANSLATION_METHODS):
            raise ShiftalignError(
                f"--method is one of {', '.join(TRANSLATION_METHODS)}; not {settings.method!r}"
            )
        loaded = load_model(source, engine)
        self._name = loaded.name
        if not loaded.translates:
            raise ShiftalignError(
                f"{loaded.name} is an encoder. Give a translation model, such as google-t5/t5-small"
            )
        directions = find_directions(loaded, None, settings.langs)
        model = directions.translators[0]
        if model.reverse:
            read, written = directions.langs
            raise ShiftalignError(
                f"{loaded.name} translates {written} to {read}, and not {read} to {written}"
            )
        writing = model.writing
        if writing.ignored:
            log.warning("these generation settings are not used: %s", ", ".join(writing.ignored))
        declared = model.backbone.spec.languages
        self.langs = None if directions.langs == UNNAMED else directions.langs
        codes = (*declared.sources, *declared.targets)
        if not self.langs and not loaded.aet and len(codes) == 2 and ANY_LANGUAGE not in codes:
            self.langs = codes[0], codes[1]
        self._attention = AttentionSetup(directions, settings)
        self.shifted = self._attention.name != "naive-att"
        self.spelling = Spelling(model.backbone.target_vocabulary)
        beam = beam or (writing.beam if writing.beam > 1 else _USUAL_BEAM)
        self.writer = Writer(model, writing, beam, self.spelling.breaks)
        self._last: Guidance | None = None

    def guidance(self, drafts: Callable[[], Sequence[RawPair]]) -> Guidance:
        """`drafts` is called only if there are heads or layers to choose."""
        sample = [] if self._attention.settled else [pair.words for pair in drafts()]
        method, last = self._attention.method(sample), self._last
        if last is None or last.method is not method:
            reader = Reader(self.writer, method.choices[self.writer.model])
            last = self._last = Guidance(reader, method)
        return last

    def __str__(self) -> str:
        return f"{self._name}, beam {self.writer.beam}, {self._attention.name}"
