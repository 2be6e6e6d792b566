"""From a sentence and its terms to a job for the search, and from its result back to text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.jobs.translate.beam import Hypothesis
from shiftalign.jobs.translate.guidance import TermGuide
from shiftalign.jobs.translate.result import Term, Translation
from shiftalign.jobs.translate.search import SearchJob
from shiftalign.jobs.translate.spelling import TargetPieces
from shiftalign.jobs.translate.steps import StepNetworks
from shiftalign.text.terms import Match

_FEWEST_JUDGED, _LEAST_SHARE = 12, 0.45  # Of the source's pieces, in a whole translation.


@dataclass(frozen=True)
class PreparedSentence:
    """A sentence, with the terms that were found in it."""

    job: SearchJob | None = None
    """None if there is nothing to translate, or an `error`."""
    matches: Sequence[Match] = ()
    n_pieces: int = 0
    error: str | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class SentenceCodec:
    """Text to pieces before the search, and pieces to text after it."""

    networks: StepNetworks
    target_pieces: TargetPieces
    max_length: int | None

    def prepare(self, text: str, matches: Sequence[Match]) -> PreparedSentence:
        model = self.networks.model
        vocabulary, special_tokens = model.backbone.source_vocabulary, model.special_tokens
        _, ids, offsets = vocabulary.tokenise(text.rstrip())
        if len(ids) > model.capacity:
            return PreparedSentence(
                error=f"too long: a sentence has {len(ids):,} pieces, and the model takes "
                f"{model.capacity}"
            )
        if not ids:
            return PreparedSentence()
        starts, ends = np.array(offsets).T[:, :, None]
        covered = (starts < [m.end for m in matches]) & (ends > [m.start for m in matches])
        unseen = [
            text[start:end].strip()
            for k, (start, end), in_terms in zip(ids, offsets, covered, strict=True)
            if k == vocabulary.unknown_id and not in_terms.any()
        ]
        warnings = (f"the model cannot read {' '.join(unseen)[:40]!r}",) if unseen else ()
        terms = [self.target_pieces.spell(match.entry.target) for match in matches]
        columns = slice(len(special_tokens.before), len(special_tokens.before) + len(ids))
        guide = TermGuide(
            terms,
            covered.astype(float),
            columns,
            self.target_pieces,
            self.networks.generation.end_ids,
        )
        limit = self.max_length or 3 * len(ids) + 10 + sum(len(term.spaced) for term in terms)
        source = [*special_tokens.before, *ids, *special_tokens.after]
        job = SearchJob(source, min(limit, model.capacity), guide if terms else None)
        return PreparedSentence(job, matches, len(ids), warnings=warnings)

    def finish(self, prepared: PreparedSentence, hypothesis: Hypothesis | None) -> Translation:
        job = prepared.job
        if job is None or hypothesis is None:
            return Translation(error=prepared.error)
        text, starts = self.target_pieces.text(hypothesis, job.guide.terms if job.guide else ())
        terms = tuple(
            Term(
                entry.source,
                entry.target,
                (start, end),
                (starts[k], starts[k] + len(entry.target)) if k in starts else None,
            )
            for k, (start, end, entry) in enumerate(prepared.matches)
        )
        warnings = list(prepared.warnings)
        if len(hypothesis.ids) == job.limit:
            warnings.append(f"the translation reached the limit of {job.limit} pieces and was cut")
        if self.target_pieces.n_unknown(hypothesis):
            warnings.append(
                "the model wrote characters that it has no pieces for; they are missing"
            )
        if not text:
            warnings.append("the model wrote nothing")
        elif _FEWEST_JUDGED <= prepared.n_pieces > len(hypothesis.ids) / _LEAST_SHARE:
            warnings.append("the translation is so short that part of the sentence may be missing")
        return Translation(text, terms, warnings=tuple(warnings))
