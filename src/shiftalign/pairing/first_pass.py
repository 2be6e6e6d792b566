"""Score every bead from the encoder's vectors, without aligning any words."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import numpy as np

from shiftalign.backbones.encoder import Encoder
from shiftalign.errors import ShiftalignError
from shiftalign.formats.scratch import scratch_file
from shiftalign.pairing.band import Band, find_anchors
from shiftalign.pairing.features import (
    BEAD_FEATURES,
    EncodedDocument,
    bead_features,
    paragraph_scores,
    timing_scores,
)
from shiftalign.pairing.search import SHAPES, Lattice, PathStep, best_path, posteriors
from shiftalign.pairing.vectors import DocumentVectors
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.runtime.ops import Array
from shiftalign.text.passages import DocumentSentence
from shiftalign.weights.regression import shipped_regressions

FEATURE_NAMES = (*BEAD_FEATURES, "gap")
"""The names of the first pass's weights, which `recipes/pairing.py` fits."""

# These three are judgements, and the weights are fitted with them.
GAP_OPENING = -3.0
_BAND_MARGIN = 5  # Sentences.
_ENCODER_DEPTH = 0.5  # The vectors come from halfway up the encoder: layer 6 of LaBSE.


def match_sentences(
    source: Sequence[str], target: Sequence[str], pipeline: Pipeline
) -> list[PathStep]:
    """Return the beads and gaps of two lists of sentences, in order, by the first pass alone.

    Neither list may be empty or hold a blank sentence.
    """
    sentences = [*map(DocumentSentence, source)], [*map(DocumentSentence, target)]
    with encode_documents(*sentences, pipeline) as documents:
        return best_path(posteriors(score_beads(*documents)))


def score_beads(source: EncodedDocument, target: EncodedDocument) -> Lattice:
    """Return the score of every bead and gap that is worth trying in two documents."""
    fitted = shipped_regressions("pairing")["first pass"].weights_for(FEATURE_NAMES)
    weights = dict(zip(FEATURE_NAMES, fitted, strict=True))
    anchors, band = find_band(source, target)
    beads = np.zeros((band.n_nodes, len(SHAPES)), np.float32)
    for name, values in bead_features(source, target, anchors, band):
        beads += weights[name] * values
    sides = source.sentences, target.sentences
    beads += paragraph_scores(*sides, band)
    beads += timing_scores(*sides, anchors, band)[:, None]
    source_gaps, target_gaps = (np.full(len(side), weights["gap"]) for side in sides)
    return Lattice(band, beads, source_gaps, target_gaps, GAP_OPENING)


def sentence_encoder(pipeline: Pipeline) -> Encoder:
    """Return the lower half of a pipeline's encoder, without adapters, or raise if it has none."""
    if pipeline.encoder is None:
        raise ShiftalignError("pairing sentences needs an encoder, such as the default model")
    n_layers = pipeline.encoder.config.encoder.n_layers
    return pipeline.states((max(1, round(_ENCODER_DEPTH * n_layers)),))


@contextmanager
def encode_documents(
    source: Sequence[DocumentSentence],
    target: Sequence[DocumentSentence],
    pipeline: Pipeline,
    progress: Callable[[int, int], object] | None = None,
) -> Iterator[tuple[EncodedDocument, EncodedDocument]]:
    """Encode both documents, and keep their vectors in scratch files until the block ends.

    `progress` is called with the number of sentences encoded so far, and the number in all.
    """
    encoder = sentence_encoder(pipeline)

    def encode(
        sentences: Sequence[DocumentSentence], file: IO[bytes], n_earlier: int
    ) -> EncodedDocument:
        """Encode one document into a file. `n_earlier` sentences were encoded before it."""

        def report(n_done: int) -> None:
            """Tell `progress` how many of both documents' sentences are encoded."""
            if progress:
                progress(n_earlier + n_done, len(source) + len(target))

        texts = [sentence.text for sentence in sentences]
        return EncodedDocument(sentences, DocumentVectors(texts, encoder, file, report))

    with scratch_file() as source_file, scratch_file() as target_file:
        yield encode(source, source_file, 0), encode(target, target_file, len(source))


def find_band(source: EncodedDocument, target: EncodedDocument) -> tuple[Array, Band]:
    """Return the sentences that match best, as [anchors, 2], and the band to search around them."""
    anchors = find_anchors(*(side.vectors.sums.astype(np.float32) for side in (source, target)))
    return anchors, Band.around(anchors, len(source.sentences), len(target.sentences), _BAND_MARGIN)
