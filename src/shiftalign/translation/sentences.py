"""From a sentence and its terms to a job for the search, and from its result back to text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.text.terms import Glossary, Match, find_terms
from shiftalign.text.words import MAX_CHARACTERS, is_text
from shiftalign.translation.beam import Hypothesis
from shiftalign.translation.guidance import Guide
from shiftalign.translation.result import Term, Translation
from shiftalign.translation.search import Job
from shiftalign.translation.spelling import Spelling
from shiftalign.translation.steps import Writer


@dataclass(frozen=True)
class Prepared:
    job: Job | None = None
    """None if there is nothing to translate, or an `error`."""
    matches: Sequence[Match] = ()
    absent: tuple[Term, ...] = ()
    error: str | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sentences:
    writer: Writer
    spelling: Spelling
    glossary: Glossary
    max_length: int | None

    def prepare(self, text: str, own_terms: Glossary) -> Prepared:
        model = self.writer.model
        vocabulary, frame = model.backbone.source_vocabulary, model.frame
        if len(text) > MAX_CHARACTERS:
            return Prepared(error=f"too long: the limit is {MAX_CHARACTERS:,} characters")
        if not is_text(text):
            return Prepared(error="the sentence is not valid Unicode")
        _, ids, offsets = vocabulary.cut(text.rstrip())
        if len(ids) > model.capacity:
            return Prepared(
                error=f"too long: it has {len(ids):,} pieces and the model takes {model.capacity}. "
                "Split it into sentences"
            )
        matches = find_terms(text, [own_terms, self.glossary]) if ids else []
        found = {match.entry for match in matches}
        absent = tuple(
            Term(entry.source, entry.target, None, None)
            for entry in own_terms.entries.values()
            if entry not in found
        )
        if not ids:
            return Prepared(absent=absent)
        starts, ends = np.array(offsets).T[:, :, None]
        covered = (starts < [m.end for m in matches]) & (ends > [m.start for m in matches])
        unseen = [
            text[start:end].strip()
            for k, (start, end), in_terms in zip(ids, offsets, covered, strict=True)
            if k == vocabulary.unknown_id and not in_terms.any()
        ]
        warnings = (f"the model cannot read {' '.join(unseen)[:40]!r}",) if unseen else ()
        terms = [self.spelling.spell(match.entry.target) for match in matches]
        columns = slice(len(frame.before), len(frame.before) + len(ids))
        guide = Guide(
            terms, covered.astype(float), columns, self.spelling, self.writer.writing.end_ids
        )
        limit = self.max_length or 3 * len(ids) + 10 + sum(len(term.spaced) for term in terms)
        source = [*frame.before, *ids, *frame.after]
        job = Job(source, min(limit, model.capacity), guide if terms else None)
        return Prepared(job, matches, absent, warnings=warnings)

    def finish(self, prepared: Prepared, hypothesis: Hypothesis | None) -> Translation:
        job = prepared.job
        if job is None or hypothesis is None:
            return Translation(terms=prepared.absent, error=prepared.error)
        text, starts = self.spelling.text(hypothesis, job.guide.terms if job.guide else ())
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
        if self.spelling.n_unknown(hypothesis):
            warnings.append(
                "the model wrote characters that it has no pieces for; they are missing"
            )
        if not text:
            warnings.append("the model wrote nothing")
        return Translation(text, terms + prepared.absent, warnings=tuple(warnings))
