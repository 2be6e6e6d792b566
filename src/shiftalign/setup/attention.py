"""Set up an attention method: the layers, heads or module to read in each direction."""

import logging
from collections.abc import Sequence

from shiftalign.analysis.selection import attender, layer_agreement, select_heads
from shiftalign.errors import ShiftalignError
from shiftalign.methods.attention import Attention, Extraction, vocabularies_of
from shiftalign.methods.heads import Choice, Heads, Layers, Module
from shiftalign.models.aet_folder import Selection
from shiftalign.models.directed import DirectedModel
from shiftalign.pipeline import plan
from shiftalign.settings import Settings
from shiftalign.setup.directions import Directions
from shiftalign.text.words import Pair

log = logging.getLogger(__name__)

MEASURED_HEADS = {
    "2aa65875262358e2": "1.2,1.4,2.6,2.7,2.8,3.7",  # google-t5/t5-small
    "5729ac15fdd925a9": "1.7,2.2,2.9,3.5,3.12",  # google-t5/t5-base
}
"""By fingerprint: what `select_heads` chose on 200 pairs of Hansards training text."""

MIN_SAMPLE_PAIRS = 20
MAX_SAMPLE_PAIRS = 200
_SAMPLE_WORDS = (3, 80)  # Shorter pairs tell nothing, and longer ones take too much memory.
_MAX_SAMPLE_WEIGHTS = 100_000_000


class AttentionSetup:
    def __init__(self, directions: Directions, settings: Settings) -> None:
        self.translators, self._directions = directions.translators, directions
        self._settings = settings
        has_module = directions.method == "shift-aet"
        self.name = settings.method or (
            "shift-aet" if has_module and not settings.points else "shift-att"
        )
        if self.name == "shift-aet" and not has_module:
            raise ShiftalignError(
                "--method shift-aet needs a trained module: 'shiftalign tune' gives a translation "
                "model one, and 'shiftalign train' makes a whole model"
            )
        self._extraction = Extraction(settings.method != "naive-att", settings.final_punctuation)
        if settings.layer == "auto":
            self._directions.need_both("--layer auto")
        self._choices = self._given()
        for translator, choice in self._choices.items():
            choice.check(translator.decoder, translator.backbone.name)
        self._last: tuple[dict[DirectedModel, Choice], Attention] | None = None

    def method(self, first_pairs: Sequence[Pair]) -> Attention:
        """What the settings leave open is chosen on these pairs, and forgotten afterwards."""
        self._directions.check_sides(first_pairs)
        choices = self.choices(first_pairs)
        last = self._last
        if last is None or last[0] != choices:  # Building the graph again would take a second.
            last = self._last = choices, Attention(choices, self._extraction)
        return last[1]

    @property
    def settled(self) -> bool:
        return len(self._choices) == len(self.translators)

    def choices(self, first_pairs: Sequence[Pair]) -> dict[DirectedModel, Choice]:
        return self._choices if self.settled else self._choose(first_pairs)

    def _given(self) -> dict[DirectedModel, Choice]:
        layer, heads = self._settings.layer, self._settings.heads
        if heads is not None:
            return self._each("--heads", [Heads.parse(text) for text in heads.split("/")])
        if layer == "all":
            return {t: Layers.all(t.decoder) for t in self.translators}
        if layer == "auto":
            return {}
        if layer is not None:
            return self._each("--layer", [Layers((number,)) for number in layer])
        if not self._extraction.shifted:
            return {t: self._usual_layer(t) for t in self.translators}
        if trained := self._directions.trained:
            return {
                t: Module((trained[t].module_layer,), trained[t].module)
                if self.name == "shift-aet"
                else choice_of(trained[t].selection)
                for t in self.translators
            }
        measured = {t: MEASURED_HEADS.get(t.backbone.spec.fingerprint) for t in self.translators}
        return {t: Heads.parse(text) for t, text in measured.items() if text}

    def _each(self, flag: str, choices: Sequence[Choice]) -> dict[DirectedModel, Choice]:
        if len(choices) > 2:
            raise ShiftalignError(f"{flag} takes one choice, or one for each of two directions")
        if len(choices) == 2:
            self._directions.need_both(f"{flag} with a choice for each direction")
        return {t: choices[-1 if t.reverse else 0] for t in self.translators}

    def _usual_layer(self, translator: DirectedModel) -> Layers:
        n_layers = translator.decoder.n_layers
        if self._extraction.shifted:  # Of 6 layers, the best is 3 in the paper and 2 in t5-small.
            return Layers((max(1, round(n_layers / 3)),))
        return Layers.penultimate(translator.decoder)

    def _choose(self, first_pairs: Sequence[Pair]) -> dict[DirectedModel, Choice]:
        sample = self._sample(first_pairs)
        if len(sample) < MIN_SAMPLE_PAIRS:
            layers = {t: self._usual_layer(t) for t in self.translators}
            log.warning(
                "too few pairs to choose %s on (%d usable and distinct, of %d needed), so "
                "--layer %s is used, counting from 1",
                "layers" if self._settings.layer else "heads",
                len(sample),
                MIN_SAMPLE_PAIRS,
                ",".join(str(choice.layers[0]) for choice in layers.values()),
            )
            return dict(layers)
        if self._settings.layer == "auto":
            return self._choose_layers(sample)
        choices = {
            t: self._choices.get(t) or select_heads(sample, attender(t), self._extraction)
            for t in self.translators
        }
        pinned = "/".join(map(str, choices.values()))
        log.info(
            "Heads chosen on the first %d usable pairs. To pin: --heads %s", len(sample), pinned
        )
        return choices

    def _choose_layers(self, sample: Sequence[Pair]) -> dict[DirectedModel, Choice]:
        forward, reverse = (attender(t)(sample) for t in self.translators)
        table = layer_agreement(forward, reverse, self._extraction)
        best = max(table, key=table.__getitem__)
        log.info(
            "Layers chosen on the first %d usable pairs, where the two directions agree on "
            "%.1f%% of links. To pin: --layer %d,%d",
            len(sample),
            table[best],
            *best,
        )
        return self._each("--layer", [Layers((number,)) for number in best])

    def _sample(self, pairs: Sequence[Pair]) -> list[Pair]:
        vocabularies = [vocabularies_of(t) for t in self.translators]
        capacity = min(t.capacity for t in self.translators)
        n_heads = sum(t.decoder.n_layers * t.decoder.n_heads for t in self.translators)
        sample: list[Pair] = []
        n_weights, (shortest, longest) = 0, _SAMPLE_WORDS
        for pair in dict.fromkeys(pairs):
            if not all(shortest <= len(words) <= longest for words in pair):
                continue
            if len(parts := plan(pair, vocabularies, capacity).parts) == 1:
                sample += parts
                source, target = vocabularies[0]
                n_weights += n_heads * source.count(pair.source) * target.count(pair.target)
            enough = len(sample) >= MIN_SAMPLE_PAIRS and n_weights > _MAX_SAMPLE_WEIGHTS
            if enough or len(sample) == MAX_SAMPLE_PAIRS:
                break
        return sample


def choice_of(selection: Selection) -> Choice:
    return Heads.parse(selection.heads) if selection.heads else Layers((selection.layer,))
