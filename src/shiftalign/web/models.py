"""Choose the model for each of the page's jobs, whatever model the server links words with."""

import hashlib
from functools import cached_property

from shiftalign.aligner import Aligner
from shiftalign.jobs.check.runs import suits_checks
from shiftalign.version import __version__
from shiftalign.weights import WEIGHTS_FOLDER, model_digest

_WEIGHTS_OF_CHECKS = ("tagger/tagger.safetensors", "filtering.json")


class PageModels:
    """The server's aligner, and the default one for the jobs that the server's cannot do.

    Attributes:
        for_links: The server's own aligner.
        for_review: An aligner with the default model. If that is not the server's own, it is loaded
            when it is first needed.
        for_documents: An aligner with an encoder, which pairs sentences and places formatting.
    """

    def __init__(self, aligner: Aligner) -> None:
        self.for_links = self.for_review = aligner
        if not suits_checks(aligner):
            spec = aligner.spec
            self.for_review = Aligner(
                segmenter=spec.segmenter,
                device=spec.device,
                float32=spec.float32,
                threads=spec.threads,
                lazy=True,
            )
        self.for_documents = aligner if aligner.pipeline.encoder else self.for_review

    @cached_property
    def reviewer(self) -> str:
        """Return a text that changes whenever the findings of the same pair might."""
        spec = self.for_review.spec
        settings = model_digest("default"), spec.segmenter, spec.device, spec.float32
        digest = hashlib.sha256(repr(settings).encode())
        for name in _WEIGHTS_OF_CHECKS:
            digest.update((WEIGHTS_FOLDER / name).read_bytes())
        return f"{__version__}-{digest.hexdigest()[:16]}"
