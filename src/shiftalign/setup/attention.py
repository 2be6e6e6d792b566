"""Set up an attention method: find the models' directions, then the layers or heads to read."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from shiftalign.analysis.selection import layer_agreement, select_heads
from shiftalign.errors import ShiftalignError
from shiftalign.methods.attention import Attended, Attention, Extraction, attend, vocabularies_of
from shiftalign.methods.heads import Choice, Heads, Layers
from shiftalign.models.backbone import Backbone
from shiftalign.models.languages import frames
from shiftalign.models.translator import AttentionReader, Translator
from shiftalign.pipeline import piece_counts, plan
from shiftalign.settings import Settings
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


def find_translators(
    model: Backbone, reverse_model: Backbone | None, langs: tuple[str, str] | None
) -> list[Translator]:
    """One for each direction that can be had, forward first."""
    first = frames(model.spec.languages, langs, model.name)
    if reverse_model is None:
        return [Translator(model, first[reverse], reverse=reverse) for reverse in sorted(first)]
    if reverse_model.spec.decoder is None:
        raise ShiftalignError(f"--reverse-model {reverse_model.name} is not a translation model")
    second = frames(
        reverse_model.spec.languages, langs, reverse_model.name, prefer_reverse=False in first
    )
    if langs is None and _same_languages(model, reverse_model):
        second = {}
    if False in first and True in second:
        both = [(model, first[False]), (reverse_model, second[True])]
    elif True in first and False in second:
        both = [(reverse_model, second[False]), (model, first[True])]
    else:
        raise ShiftalignError(
            f"{model.name} and --reverse-model {reverse_model.name} translate in the same direction"
        )
    return [Translator(*found, reverse=bool(k)) for k, found in enumerate(both)]


def _same_languages(first: Backbone, second: Backbone) -> bool:
    a, b = first.spec.languages, second.spec.languages
    declared = a.sources.keys() != a.targets.keys()
    return declared and (a.sources.keys(), a.targets.keys()) == (b.sources.keys(), b.targets.keys())


class AttentionSetup:
    def __init__(self, translators: Sequence[Translator], settings: Settings) -> None:
        self.translators, self._settings = translators, settings
        self._extraction = Extraction(settings.method != "naive-att", settings.final_punctuation)
        if settings.layer == "auto":
            self._need_both_directions("--layer auto")
        self._choices = self._given()
        for translator, choice in self._choices.items():
            choice.check(translator.decoder, translator.backbone.name)
        self._last: tuple[dict[Translator, Choice], Attention] | None = None

    def check_merge(self, rule: str) -> None:
        if rule != ("reverse" if self.translators[0].reverse else "forward"):
            self._need_both_directions(f"--symmetrize {rule}")

    def _need_both_directions(self, what: str) -> None:
        if len(self.translators) < 2:
            raise ShiftalignError(
                f"{what} needs both directions, but {self.translators[0].backbone.name} "
                "translates only one way between these languages. Add --reverse-model"
            )

    def method(self, first_pairs: Sequence[Pair]) -> Attention:
        """What the settings leave open is chosen on these pairs, and forgotten afterwards."""
        choices = self._choices
        if len(choices) < len(self.translators):
            choices = self._choose(first_pairs)
        last = self._last
        if last is None or last[0] != choices:  # Building the graph again would take a second.
            last = self._last = choices, Attention(choices, self._extraction)
        return last[1]

    def _given(self) -> dict[Translator, Choice]:
        layer, heads = self._settings.layer, self._settings.heads
        if heads is not None:
            return self._each("--heads", [Heads.parse(text) for text in heads.split("/")])
        if layer == "all":
            return {t: _all_layers(t) for t in self.translators}
        if layer == "auto":
            return {}
        if layer is not None:
            return self._each("--layer", [Layers((number,)) for number in layer])
        if not self._extraction.shifted:
            return {t: self._usual_layer(t) for t in self.translators}
        measured = {t: MEASURED_HEADS.get(t.backbone.spec.fingerprint) for t in self.translators}
        return {t: Heads.parse(text) for t, text in measured.items() if text}

    def _each(self, flag: str, choices: Sequence[Choice]) -> dict[Translator, Choice]:
        if len(choices) > 2:
            raise ShiftalignError(f"{flag} takes one choice, or one for each of two directions")
        if len(choices) == 2:
            self._need_both_directions(f"{flag} with a choice for each direction")
        return {t: choices[-1 if t.reverse else 0] for t in self.translators}

    def _usual_layer(self, translator: Translator) -> Layers:
        n_layers = translator.decoder.n_layers
        if self._extraction.shifted:  # Of 6 layers, the best is 3 in the paper and 2 in t5-small.
            return Layers((max(1, round(n_layers / 3)),))
        return Layers((max(1, n_layers - 1),))

    def _choose(self, first_pairs: Sequence[Pair]) -> dict[Translator, Choice]:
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
            t: self._choices.get(t) or select_heads(sample, _attender(t), self._extraction)
            for t in self.translators
        }
        pinned = "/".join(map(str, choices.values()))
        log.info(
            "Heads chosen on the first %d usable pairs. To pin: --heads %s", len(sample), pinned
        )
        return choices

    def _choose_layers(self, sample: Sequence[Pair]) -> dict[Translator, Choice]:
        forward, reverse = (_attender(t)(sample) for t in self.translators)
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


def _all_layers(translator: Translator) -> Layers:
    return Layers(tuple(range(1, translator.decoder.n_layers + 1)))


def _attender(translator: Translator) -> Callable[[Sequence[Pair]], list[Attended]]:
    read = partial(attend, AttentionReader(translator, _all_layers(translator).layers))

    def attend_all(pairs: Sequence[Pair]) -> list[Attended]:
        sizes = piece_counts(pairs, vocabularies_of(translator))
        found = translator.backbone.engine.in_batches(read, sizes)
        return [found[pair] for pair in pairs]

    return attend_all
