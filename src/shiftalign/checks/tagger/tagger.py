"""Run the shipped tagger, which links a pair's words and says what is wrong with each of them."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import safetensors.numpy

from shiftalign.backbones.backbone import Backbone
from shiftalign.backbones.encoder import Encoder
from shiftalign.checks.tagger import network
from shiftalign.checks.tagger.inputs import (
    LAYERS,
    ComparedPair,
    EncodedSentence,
    PrincipalComponents,
    compare_pairs,
)
from shiftalign.checks.tagger.tags import FAULTS, TaggedAlignment, Tags
from shiftalign.decoding.scores import links_above
from shiftalign.links.alignment import Alignment
from shiftalign.methods.base import LinkerFactory, Progress, WindowLinker
from shiftalign.methods.language_check import EncoderCheck
from shiftalign.methods.linking import WEAK_THRESHOLD
from shiftalign.methods.settings import LinkChoice
from shiftalign.methods.similarity import similarities_of
from shiftalign.methods.windows import ScoredLinks, join_parts
from shiftalign.runtime.ops import Array, Weights
from shiftalign.runtime.replicas import Replicate
from shiftalign.runtime.turns import while_awaited
from shiftalign.text.subwords import WINDOW_SUBWORDS, PreparedPair, prepare_pair, subword_counts
from shiftalign.text.words import Pair, SentencePair, as_pair
from shiftalign.weights import WEIGHTS_FOLDER

WEIGHTS_FILE = "tagger/tagger.safetensors"


def plain_encoder(backbone: Backbone, layers: Sequence[int] = LAYERS) -> Encoder:
    """Return an encoder that gives what the tagger reads, from LaBSE with or without adapters."""
    plain = backbone
    while plain.unadapted:
        plain = plain.unadapted
    return Encoder(plain.respelling(), layers, attention=False)


class Tagger(LinkerFactory):
    """Links and tags pairs in one pass of the encoder, in place of a pipeline's own linker."""

    decoder_name = "hmm"

    def __init__(self, backbone: Backbone, weights_folder: Path = WEIGHTS_FOLDER) -> None:
        """Load the tagger's weights for LaBSE. Nothing is compiled until the first pair."""
        stored = safetensors.numpy.load((weights_folder / WEIGHTS_FILE).read_bytes())
        weights = {name: array.astype(np.float32) for name, array in stored.items()}
        self._projection = PrincipalComponents(
            weights["projection.weight"], weights["projection.bias"]
        )
        self._encoder, self._engine = plain_encoder(backbone), backbone.engine
        self._networks = [
            self._engine.compile(network.tag_words, member) for member in _members(weights)
        ]
        vocabulary = self._encoder.backbone.source_vocabulary
        self._tokenizers = vocabulary, vocabulary

    def learn(
        self, pairs: Iterable[SentencePair], progress: Progress | None, replicate: Replicate
    ) -> tuple[list[Pair], Any]:
        """Return just the first pair, since the tagger learns nothing from its input."""
        return next(([as_pair(pair)] for pair in pairs), []), None

    def linker(self, first_pairs: Sequence[Pair], learned: Any, choice: LinkChoice) -> WindowLinker:
        """Return a linker whose alignments are `TaggedAlignment`s, unless they have an error."""
        check = EncoderCheck(self._encoder.backbone.name, self._tokenizers, self.decoder_name)
        return WindowLinker(self._tag_window, language_check=check)

    def _tag_window(self, pairs: Sequence[Pair]) -> list[Alignment]:
        """Link and tag some pairs. A long pair is cut into overlapping parts."""
        prepared_pairs = [
            prepare_pair(pair, [self._tokenizers], WINDOW_SUBWORDS) for pair in while_awaited(pairs)
        ]
        parts = [part for prepared in prepared_pairs for part in prepared.parts]
        results = self._engine.in_batches(self._tag_batch, subword_counts(parts, self._tokenizers))
        links_by_part = {part: links for part, (links, _) in results.items()}
        alignments = []
        for prepared in prepared_pairs:
            alignment = join_parts(prepared, links_by_part)
            if not alignment.error:
                tags = _join_tags(prepared, [results[part][1] for part in prepared.parts])
                alignment = TaggedAlignment(**vars(alignment), tags=tags)
            alignments.append(alignment)
        return alignments

    def _tag_batch(self, pairs: Sequence[Pair]) -> list[tuple[ScoredLinks, Tags]]:
        """Return the links and the tags of each pair in a batch."""
        sentences = list(dict.fromkeys(chain(*pairs)))
        encoded = {
            words: EncodedSentence(words, states)
            for words, states in zip(sentences, self._encoder(sentences), strict=True)
        }
        sides = [(encoded[source], encoded[target]) for source, target in pairs]
        compared_pairs = compare_pairs(sides, self._projection)
        outputs = self._mean_outputs(network.batch_inputs(compared_pairs))
        results = []
        for index, compared in enumerate(compared_pairs):
            n_source, n_target = compared.source_choices.shape
            word_logits = outputs["words"][index, : n_source + n_target]
            faults, post_edits = np.split(word_logits, [len(FAULTS)], axis=1)
            is_unrelated, has_error, poor_quality = outputs["pair"][index].tolist()
            tags = Tags(
                words=(faults[:n_source], faults[n_source:]),
                has_large_surplus=outputs["sides"][index, :, 0],
                is_unrelated=is_unrelated,
                has_error=has_error,
                poor_quality=poor_quality,
                needs_post_editing=float(np.logaddexp.reduce(post_edits[:n_source, 0])),
            )
            results.append((_scored_links(compared), tags))
        return results

    def _mean_outputs(self, inputs: dict[str, Array]) -> dict[str, Array]:
        """Run every network of the ensemble on a batch, and return the mean of each output."""
        with self._engine.guarded():
            all_outputs = [member(inputs) for member in self._networks]
        return {
            name: np.mean([outputs[name] for outputs in all_outputs], axis=0)
            for name in all_outputs[0]
        }


def _members(weights: Weights) -> list[Weights]:
    """Split the stored weights, with names such as 'member1/block1.up.bias', into the networks."""
    by_member: dict[str, dict[str, Array]] = {}
    for stored_name in sorted(weights):
        member, separator, name = stored_name.partition("/")
        if separator:
            by_member.setdefault(member, {})[name] = weights[stored_name]
    return list(by_member.values())


def _scored_links(compared: ComparedPair) -> ScoredLinks:
    """Return a pair's links, down to weak ones, each with its probability and similarity."""
    probabilities = compared.link_probabilities
    # An HMM must link every word, so it overrates the weak links of words that have no partner.
    probabilities = np.minimum(probabilities, 2 * probabilities**2)
    similarities = similarities_of(compared.link_cosines)
    return {
        cell: (probability, float(similarities[cell]))
        for cell, probability in links_above(probabilities, WEAK_THRESHOLD).items()
    }


def _join_tags(prepared: PreparedPair, part_tags: Sequence[Tags]) -> Tags:
    """Join the tags of a pair's overlapping parts.

    A word near the edge of a part may have its partner outside it. So each word gets its lowest
    logits from any part, and a word that the encoder cannot see gets no fault.
    """
    source_logits, target_logits = (
        np.full((len(words), len(FAULTS)), np.inf, np.float32) for words in prepared.pair
    )
    for window, tags in zip(prepared.windows, part_tags, strict=True):
        np.minimum.at(source_logits, list(window.source), tags.words[0])
        np.minimum.at(target_logits, list(window.target), tags.words[1])
    for logits in source_logits, target_logits:
        logits[logits == np.inf] = -np.inf
    return Tags(
        (source_logits, target_logits),
        np.mean([tags.has_large_surplus for tags in part_tags], axis=0),
        fmean(tags.is_unrelated for tags in part_tags),
        fmean(tags.has_error for tags in part_tags),
        fmean(tags.poor_quality for tags in part_tags),
        fmean(tags.needs_post_editing for tags in part_tags),
    )
