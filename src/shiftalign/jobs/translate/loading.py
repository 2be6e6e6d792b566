"""Load a model to translate with, and settle which of its attention guides the search."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from shiftalign.backbones.backbone import whole_digest
from shiftalign.backbones.config import ANY_LANGUAGE, Languages
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.folders import description
from shiftalign.folders.translation_folder import UNNAMED
from shiftalign.jobs.translate.spelling import TargetPieces
from shiftalign.jobs.translate.steps import AttentionProbe, StepNetworks
from shiftalign.links.pairs import RawPair
from shiftalign.methods.attention import AttentionScorer
from shiftalign.methods.attention_method import AttentionMethod
from shiftalign.methods.base import MethodRequest
from shiftalign.methods.loading import load_method, method_for
from shiftalign.methods.models import open_translation_model
from shiftalign.methods.settings import Settings
from shiftalign.methods.table import DEFAULT_METHODS
from shiftalign.runtime.engine import Engine

log = logger_for(__name__)

_USUAL_BEAM = 5


class Guidance(NamedTuple):
    """The attention that is read, during the search and after it."""

    probe: AttentionProbe
    scorer: AttentionScorer
    """For the links of finished translations."""


class TranslationSetup:
    """One direction of a translation model, compiled for a search."""

    def __init__(
        self, sources: Sequence[Any], engine: Engine, settings: Settings, beam: int | None
    ) -> None:
        opened = open_translation_model(sources[0], engine)
        method = method_for(opened, settings)
        if not method.guides_translation:
            method = DEFAULT_METHODS[opened.kind]
        attention = load_method(MethodRequest(method, opened, settings, engine))
        assert isinstance(attention, AttentionMethod)
        self._attention, directions = attention, attention.directions
        model = directions.models[0]
        if model.reverse:
            read, written = directions.langs
            raise ShiftalignError(
                f"{opened.name} translates {written} to {read}, and not {read} to {written}"
            )
        generation = model.generation
        if generation.ignored:
            log.warning("these generation settings are not used: %s", ", ".join(generation.ignored))
        self.langs = None if directions.langs == UNNAMED else directions.langs
        if self.langs is None and not opened.folder:
            self.langs = _only_direction(model.backbone.config.languages)
        self.needs_next_step = attention.needs_next_step
        self.target_pieces = TargetPieces(model.backbone.target_vocabulary)
        beam = beam or (generation.beam if generation.beam > 1 else _USUAL_BEAM)
        self.networks = StepNetworks(model, generation, beam, self.target_pieces.breaks)
        self._description = f"{opened.name}, beam {beam}, {method.name}"
        self._last: Guidance | None = None
        self.identity = [whole_digest(attention.backbones)]
        if opened.folder:
            self.identity.append(description.fingerprint(opened.folder))

    def guidance(self, drafts: Callable[[], Sequence[RawPair]]) -> Guidance:
        """`drafts` is called only if there are heads or layers to choose."""
        sample = [pair.words for pair in drafts()] if self._attention.needs_sample else []
        scorer, last = self._attention.scorer(sample), self._last
        if last is None or last.scorer is not scorer:
            probe = AttentionProbe(self.networks, scorer.sources[self.networks.model])
            last = self._last = Guidance(probe, scorer)
        return last

    def __str__(self) -> str:
        return self._description


def _only_direction(languages: Languages) -> tuple[str, str] | None:
    codes = (*languages.sources, *languages.targets)
    return (codes[0], codes[1]) if len(codes) == 2 and ANY_LANGUAGE not in codes else None
