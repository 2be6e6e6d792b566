"""What the methods that read attention share: which layers or heads to read in each direction."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from shiftalign.backbones.directed import DirectedModel
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.methods.attention import AttentionScorer, Extraction
from shiftalign.methods.base import LoadedMethod, MethodRequest
from shiftalign.methods.directions import directions_for
from shiftalign.methods.heads import AttentionSource, Heads, Layers
from shiftalign.methods.layer_selection import attention_reader, layer_agreement, select_heads
from shiftalign.text.pieces import prepare_pair
from shiftalign.text.words import Pair

log = logger_for(__name__)

MIN_SAMPLE_PAIRS = 20
MAX_SAMPLE_PAIRS = 200
_SAMPLE_WORDS = (3, 80)  # Shorter pairs tell nothing, and longer ones take too much memory.
_MAX_SAMPLE_WEIGHTS = 100_000_000

Sources = dict[DirectedModel, AttentionSource]
"""What is read in each direction."""


class AttentionMethod(LoadedMethod):
    """Reads what --layer or --heads name, or else its defaults, or else chooses on the input."""

    extraction: Extraction
    needs_next_step = True
    """Whether a piece must be the decoder's input before it can be aligned."""

    def __init__(self, request: MethodRequest) -> None:
        self._settings = settings = request.settings
        self.directions = directions_for(request)
        self.backbones = self.directions.backbones
        self.description = self.directions.describe(request.method.name)
        self.extraction = replace(self.extraction, final_punctuation=settings.final_punctuation)
        self._known = self._named_sources() if settings.names_layers else self.default_sources()
        for model, source in self._known.items():
            source.check(model.decoder, model.backbone.name)
        self._last_scorer: AttentionScorer | None = None

    @abstractmethod
    def default_sources(self) -> Sources:
        """Heads are chosen on the input for any direction that this leaves out."""

    @abstractmethod
    def usual_layer(self, model: DirectedModel) -> Layers:
        """For an input that is too short to choose on."""

    @property
    def needs_sample(self) -> bool:
        """Whether anything is left to choose on the input."""
        return len(self._known) < len(self.directions.models)

    def sources(self, first_pairs: Sequence[Pair]) -> Sources:
        return self._choose(first_pairs) if self.needs_sample else self._known

    def scorer(self, first_pairs: Sequence[Pair]) -> AttentionScorer:
        self.directions.check_sides(first_pairs)
        sources, scorer = self.sources(first_pairs), self._last_scorer
        if scorer is None or scorer.sources != sources:  # A new graph takes a second to build.
            scorer = self._last_scorer = AttentionScorer(sources, self.extraction)
        return scorer

    def _named_sources(self) -> Sources:
        layer, heads = self._settings.layer, self._settings.heads
        if heads is not None:
            return self._by_direction("--heads", [Heads.parse(text) for text in heads.split("/")])
        if isinstance(layer, tuple):
            return self._by_direction("--layer", [Layers((number,)) for number in layer])
        if layer == "all":
            return {model: Layers.all(model.decoder) for model in self.directions.models}
        self.directions.need_both("--layer auto")
        return {}

    def _by_direction(self, flag: str, sources: Sequence[AttentionSource]) -> Sources:
        """One source serves both directions. Of two, the second is for the reverse."""
        if len(sources) > 2:
            raise ShiftalignError(f"{flag} takes one choice, or one for each of two directions")
        if len(sources) == 2:
            self.directions.need_both(f"{flag} with a choice for each direction")
        forward, reverse = sources[0], sources[-1]
        return {model: reverse if model.reverse else forward for model in self.directions.models}

    def _choose(self, first_pairs: Sequence[Pair]) -> Sources:
        sample = self._sample(first_pairs)
        if len(sample) < MIN_SAMPLE_PAIRS:
            layers = {model: self.usual_layer(model) for model in self.directions.models}
            log.warning(
                "too few pairs to choose %s on (%d usable and distinct, of %d needed), so "
                "--layer %s is used, counting from 1",
                "layers" if self._settings.layer else "heads",
                len(sample),
                MIN_SAMPLE_PAIRS,
                ",".join(str(source.layers[0]) for source in layers.values()),
            )
            return dict(layers)
        if self._settings.layer == "auto":
            return self._choose_layers(sample)
        sources = {
            model: self._known.get(model)
            or select_heads(sample, attention_reader(model), self.extraction)
            for model in self.directions.models
        }
        pinned = "/".join(map(str, sources.values()))
        log.info(
            "Heads chosen on the first %d usable pairs. To pin: --heads %s", len(sample), pinned
        )
        return sources

    def _choose_layers(self, sample: Sequence[Pair]) -> Sources:
        forward, reverse = (attention_reader(model)(sample) for model in self.directions.models)
        table = layer_agreement(forward, reverse, self.extraction)
        best = max(table, key=table.__getitem__)
        log.info(
            "Layers chosen on the first %d usable pairs, where the two directions agree on "
            "%.1f%% of links. To pin: --layer %d,%d",
            len(sample),
            table[best],
            *best,
        )
        return self._by_direction("--layer", [Layers((number,)) for number in best])

    def _sample(self, pairs: Sequence[Pair]) -> list[Pair]:
        """The first distinct pairs of a middling length, as many as memory allows."""
        vocabularies = [model.vocabularies for model in self.directions.models]
        capacity = min(model.capacity for model in self.directions.models)
        n_heads = sum(
            model.decoder.n_layers * model.decoder.n_heads for model in self.directions.models
        )
        sample: list[Pair] = []
        n_weights, (shortest, longest) = 0, _SAMPLE_WORDS
        for pair in dict.fromkeys(pairs):
            if not all(shortest <= len(words) <= longest for words in pair):
                continue
            parts = prepare_pair(pair, vocabularies, capacity).parts
            if len(parts) == 1:
                sample += parts
                source, target = vocabularies[0]
                n_weights += n_heads * source.count(pair.source) * target.count(pair.target)
            enough = len(sample) >= MIN_SAMPLE_PAIRS and n_weights > _MAX_SAMPLE_WEIGHTS
            if enough or len(sample) == MAX_SAMPLE_PAIRS:
                break
        return sample
