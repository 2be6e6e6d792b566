"""Run a translation model's decoder a step at a time over a batch, and keep its cache."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from shiftalign.backbones import stepping
from shiftalign.backbones.config import GenerationConfig
from shiftalign.backbones.directed import DirectedModel
from shiftalign.methods.heads import AttentionSource
from shiftalign.runtime.ops import MASKED, Array, Compiled, Tensor, padding_bias

_CACHE_GROWTH_STEPS = 8  # A judgement: the cache grows by room for this many steps at a time.


class StepNetworks:
    """Holds what every batch shares: the compiled decoder step, and masks over the vocabulary."""

    def __init__(
        self,
        model: DirectedModel,
        generation: GenerationConfig,
        beam_width: int,
        word_boundary_ids: Sequence[int],
    ) -> None:
        """Compile the decoder step. Only `word_boundary_ids` may follow a glossary term."""
        backbone = model.backbone
        self.model, self.generation, self.beam_width = model, generation, beam_width
        n_subwords = backbone.tables[generation.table].n_rows
        self.n_candidates = min((1 + len(generation.end_ids)) * beam_width, n_subwords)
        network = partial(
            stepping.advance, decoder=model.decoder, n_rows=beam_width, n_best=self.n_candidates
        )
        self.advance = backbone.compile(network, model.output_weights(), is_small_step=True)
        self.masks = self.advance.zeros(2, n_subwords)
        """Two rows to add to the logits: the second directly after a term, and else the first."""
        self.banned = self.advance.zeros(n_subwords)
        """A row to add to the log probabilities, which rules out the model's banned subwords."""
        allowed_after_term = (*word_boundary_ids, *generation.end_ids)
        self.masks[1] = MASKED
        self.masks[1, [token_id for token_id in allowed_after_term if token_id < n_subwords]] = 0
        if generation.renormalize:
            self.masks[:, generation.banned_ids] = MASKED
        else:
            self.banned[generation.banned_ids] = MASKED
        self.unguided = AttentionProbe(self, None)
        """The probe for sentences without terms, which reads no attention."""


class AttentionProbe:
    """Holds the compiled networks that depend on which attention aligns the candidates."""

    def __init__(self, networks: StepNetworks, source: AttentionSource | None) -> None:
        """Compile the encoder, and the part of the decoder that `source` reads."""
        model = networks.model
        self.networks, self.source = networks, source
        added_weights = source.added_weights(model) if source else {}
        memory = partial(
            stepping.source_keys_and_values,
            encoder=model.backbone.config.encoder,
            decoder=model.decoder,
        )
        if source is not None and not added_weights:
            self.memory: Compiled = networks.unguided.memory  # The two would be the same network.
        else:
            self.memory = model.backbone.compile(memory, added_weights)
        network = partial(
            stepping.candidate_attention,
            decoder=model.decoder,
            n_rows=networks.n_candidates,
            wanted=source.layers if source else (),
        )
        self.probe = model.backbone.compile(network, added_weights, is_small_step=True)


class DecoderState:
    """Holds the encoder's output and the decoder's cache while a batch is being translated.

    Each sentence has one row for each hypothesis. The arguments `parents` and `ids` are arrays
    [sentences, rows]: the row of the previous step that each hypothesis extends, and its last
    subword. The cache has a slot for every row of every step, and is never reordered.
    """

    def __init__(self, probe: AttentionProbe, sources: Sequence[Sequence[int]]) -> None:
        """Encode the sentences, given as subword ids, and start an empty cache."""
        self._probe, self._networks, self._model = probe, probe.networks, probe.networks.model
        self._network, decoder = self._networks.advance, self._model.decoder
        inputs = self._model.encoder_inputs(sources)
        self._state: dict[str, Tensor] = probe.memory.tensors(inputs)
        self._state["memory.bias"] = inputs["memory.bias"]
        self._cache_names = [
            f"decoder.{layer}.self.{role}"
            for layer in range(1, decoder.n_layers + 1)
            for role in ("key", "value")
        ]
        for name in self._cache_names:
            self._state[name] = self._network.zeros(
                len(sources), decoder.n_heads, 0, decoder.head_width
            )
        # [sentences, rows, cache slots]: True where the slot holds a subword of that hypothesis.
        self._ancestors = np.zeros((len(sources), self._networks.beam_width, 0), bool)
        self._position = 0
        self._last_outputs: dict[str, Tensor] = {}
        self._grow_cache()

    def advance(self, parents: Array, ids: Array, word_ended: Array) -> tuple[Array, Array]:
        """Feed one subword to each hypothesis, and score the subwords that may follow it.

        Where `word_ended` is 1, no subword that would lengthen the last word may follow.

        Returns:
            The log probabilities and the ids of the best next subwords, best first. Each is an
            array [sentences, rows, candidates].
        """
        networks, (n_sentences, n_rows) = self._networks, ids.shape
        inputs = self._inputs(parents, ids)
        inputs.pop("module.key", None)  # This network also serves sentences with no guidance.
        inputs |= {"masks": networks.masks, "banned": networks.banned}
        self._last_outputs = self._network.tensors(
            inputs | {"mask_rows": word_ended.ravel().astype(np.int64)}
        )
        slots = slice(self._position * n_rows, (self._position + 1) * n_rows)
        for name in self._cache_names:
            self._state[name][:, :, slots] = self._last_outputs[f"new.{name}"]
        self._ancestors = self._ancestors_of(parents)
        self._ancestors[:, :, slots] = np.eye(n_rows, dtype=bool)
        self._position += 1
        if slots.stop == self._ancestors.shape[2]:
            self._grow_cache()
        scores, next_ids = (
            self._network.array(self._last_outputs[name]).reshape(n_sentences, n_rows, -1)
            for name in ("best", "ids")
        )
        self._model.backbone.check_finite(scores)
        return scores, next_ids

    def attention(self, parents: Array, ids: Array, *, shifted: bool) -> Array:
        """Return the log attention [sentences, rows, source positions] of candidate subwords.

        If `shifted`, each candidate is fed to the decoder, but is not added to the cache.
        Otherwise it gets the attention of the step that proposed it.
        """
        source = self._probe.source
        assert source is not None
        outputs = (
            self._probe.probe.tensors(self._inputs(parents, ids)) if shifted else self._last_outputs
        )
        weights_by_layer = {
            layer: self._network.array(outputs[f"attention.{layer}"]).swapaxes(0, 1)
            for layer in source.layers
        }
        scores = source.log_scores(weights_by_layer)
        return scores if shifted else np.take_along_axis(scores, parents[:, :, None], 1)

    def drop(self, sentence: int) -> None:
        """Remove the sentence at this index. The last takes its place, so only one is copied."""
        for name, tensor in self._state.items():
            tensor[sentence] = tensor[-1]
            self._state[name] = tensor[:-1]
        self._ancestors[sentence] = self._ancestors[-1]
        self._ancestors = self._ancestors[:-1]

    def _ancestors_of(self, parents: Array) -> Array:
        """Return the mask [sentences, rows, cache slots] of the slots that each parent fills."""
        return self._ancestors[np.arange(len(parents))[:, None], parents]

    def _inputs(self, parents: Array, ids: Array) -> dict[str, Tensor]:
        """Build the decoder's inputs for one step, with its attention mask and position bias."""
        backbone, (n_sentences, n_rows) = self._model.backbone, ids.shape
        itself = np.broadcast_to(np.eye(n_rows, dtype=bool), (n_sentences, n_rows, n_rows))
        visible = np.concatenate([itself, self._ancestors_of(parents)], 2)
        distances = np.zeros((1, 1), np.float32)
        if (by_distance := backbone.distance_bias("decoder")) is not None:
            step_of_slot = np.arange(self._ancestors.shape[2]) // self._networks.beam_width
            # The current step's own rows come first, at distance 0.
            relative_positions = np.pad(step_of_slot - self._position, (n_rows, 0))
            distances = by_distance[:, relative_positions + by_distance.shape[1] // 2]
        return self._state | {
            "decoder.embedded": backbone.embed(
                "decoder", self._model.decoder, ids.ravel(), self._position
            ),
            "ancestry": padding_bias(visible)[:, None],
            "distances": np.ascontiguousarray(distances[:, None]),
        }

    def _grow_cache(self) -> None:
        """Add empty slots to the cache for a few more steps."""
        n_added = _CACHE_GROWTH_STEPS * self._networks.beam_width
        for name in self._cache_names:
            old = self._state[name]
            n_sentences, n_heads, n_slots, width = old.shape
            self._state[name] = self._network.zeros(n_sentences, n_heads, n_slots + n_added, width)
            self._state[name][:, :, :n_slots] = old
        self._ancestors = np.pad(self._ancestors, ((0, 0), (0, 0), (0, n_added)))
