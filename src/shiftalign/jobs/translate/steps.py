"""Run a translation model's decoder a step at a time over a batch, and keep its cache."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from shiftalign.backbones import stepping
from shiftalign.backbones.config import GenerationConfig
from shiftalign.backbones.directed import DirectedModel
from shiftalign.methods.heads import AttentionSource
from shiftalign.runtime.ops import MASKED, Array, Compiled, Tensor, padding_bias

_STEPS_A_CHUNK = 8  # The cache grows by this much at a time.


class StepNetworks:
    """What every batch shares: the compiled networks, and the masks over the vocabulary."""

    def __init__(
        self, model: DirectedModel, generation: GenerationConfig, beam: int, breaks: Sequence[int]
    ) -> None:
        """`breaks` are the pieces that can follow a finished word."""
        backbone = model.backbone
        self.model, self.generation, self.beam = model, generation, beam
        n_pieces = backbone.tables[generation.table].n_rows
        self.n_candidates = min((1 + len(generation.end_ids)) * beam, n_pieces)
        network = partial(
            stepping.advance, decoder=model.decoder, n_rows=beam, n_best=self.n_candidates
        )
        self.advance = backbone.compile(network, model.output_weights())
        self.masks, self.banned = self.advance.zeros(2, n_pieces), self.advance.zeros(n_pieces)
        self.masks[1] = MASKED
        self.masks[1, [k for k in (*breaks, *generation.end_ids) if k < n_pieces]] = 0
        if generation.renormalize:  # `masks` come before the softmax, and `banned` after it.
            self.masks[:, generation.banned_ids] = MASKED
        else:
            self.banned[generation.banned_ids] = MASKED
        self.unguided = AttentionProbe(self, None)


class AttentionProbe:
    """The networks that differ with the attention that is read."""

    def __init__(self, networks: StepNetworks, source: AttentionSource | None) -> None:
        model = networks.model
        self.networks, self.source = networks, source
        added = source.added_weights(model) if source else {}
        memory = partial(
            stepping.memory, encoder=model.backbone.config.encoder, decoder=model.decoder
        )
        shared = source is not None and not added
        self.memory: Compiled = (
            networks.unguided.memory if shared else model.backbone.compile(memory, added)
        )
        network = partial(
            stepping.probe,
            decoder=model.decoder,
            n_rows=networks.n_candidates,
            wanted=source.layers if source else (),
        )
        self.probe = model.backbone.compile(network, added)


class Candidates(NamedTuple):
    """[sentences, hypotheses, candidates] each, from the best down."""

    scores: Array
    ids: Array


class DecoderState:
    """Arrays are [sentences, rows]. `parents` are rows of the step before."""

    def __init__(self, probe: AttentionProbe, sources: Sequence[Sequence[int]]) -> None:
        self._probe, self._networks, self._model = probe, probe.networks, probe.networks.model
        self._run, decoder = self._networks.advance, self._model.decoder
        inputs = self._model.encoder_inputs(sources)
        self._state: dict[str, Tensor] = probe.memory.tensors(inputs)
        self._state["memory.bias"] = inputs["memory.bias"]
        self._cached = [
            f"decoder.{layer}.self.{role}"
            for layer in range(1, decoder.n_layers + 1)
            for role in ("key", "value")
        ]
        for name in self._cached:
            self._state[name] = self._run.zeros(
                len(sources), decoder.n_heads, 0, decoder.head_width
            )
        self._ancestors = np.zeros((len(sources), self._networks.beam, 0), bool)
        self._position = 0
        self._last: dict[str, Tensor] = {}
        self._grow()

    def advance(self, parents: Array, ids: Array, word_ended: Array) -> Candidates:
        """Where `word_ended`, only pieces that do not lengthen the last word are scored."""
        networks, (n_sentences, beam) = self._networks, ids.shape
        inputs = self._inputs(parents, ids)
        inputs.pop("module.key", None)  # This network also serves sentences with no guidance.
        inputs |= {"masks": networks.masks, "banned": networks.banned}
        self._last = self._run.tensors(inputs | {"mask_rows": word_ended.ravel().astype(np.int64)})
        slots = slice(self._position * beam, (self._position + 1) * beam)
        for name in self._cached:
            self._state[name][:, :, slots] = self._last[f"new.{name}"]
        self._ancestors = self._lineage(parents)
        self._ancestors[:, :, slots] = np.eye(beam, dtype=bool)
        self._position += 1
        if slots.stop == self._ancestors.shape[2]:
            self._grow()
        found = (self._run.array(self._last[name]) for name in ("best", "ids"))
        scored = Candidates(*(x.reshape(n_sentences, beam, -1) for x in found))
        self._model.backbone.check_finite(scored.scores)
        return scored

    def attention(self, parents: Array, ids: Array, *, shifted: bool) -> Array:
        """[sentences, rows, source places]: log scores for candidates to follow the last step."""
        source = self._probe.source
        assert source is not None
        found = self._probe.probe.tensors(self._inputs(parents, ids)) if shifted else self._last
        scores = source.log_scores(
            {k: self._run.array(found[f"attention.{k}"]).swapaxes(0, 1) for k in source.layers}
        )
        return scores if shifted else np.take_along_axis(scores, parents[:, :, None], 1)

    def drop(self, sentence: int) -> None:
        """The last sentence takes its place, so that only one is copied."""
        for name, x in self._state.items():
            x[sentence] = x[-1]
            self._state[name] = x[:-1]
        self._ancestors[sentence] = self._ancestors[-1]
        self._ancestors = self._ancestors[:-1]

    def _lineage(self, parents: Array) -> Array:
        return self._ancestors[np.arange(len(parents))[:, None], parents]

    def _inputs(self, parents: Array, ids: Array) -> dict[str, Tensor]:
        backbone, (n_sentences, n_rows) = self._model.backbone, ids.shape
        itself = np.broadcast_to(np.eye(n_rows, dtype=bool), (n_sentences, n_rows, n_rows))
        seen = np.concatenate([itself, self._lineage(parents)], 2)
        distances = np.zeros((1, 1), np.float32)
        if (by_distance := backbone.distance_bias("decoder")) is not None:
            past = np.arange(self._ancestors.shape[2]) // self._networks.beam - self._position
            distances = by_distance[:, np.pad(past, (n_rows, 0)) + by_distance.shape[1] // 2]
        return self._state | {
            "decoder.embedded": backbone.embed(
                "decoder", self._model.decoder, ids.ravel(), self._position
            ),
            "ancestry": padding_bias(seen)[:, None],
            "distances": np.ascontiguousarray(distances[:, None]),
        }

    def _grow(self) -> None:
        n_added = _STEPS_A_CHUNK * self._networks.beam
        for name in self._cached:
            old = self._state[name]
            n_sentences, n_heads, n_slots, width = old.shape
            self._state[name] = self._run.zeros(n_sentences, n_heads, n_slots + n_added, width)
            self._state[name][:, :, :n_slots] = old
        self._ancestors = np.pad(self._ancestors, ((0, 0), (0, 0), (0, n_added)))
