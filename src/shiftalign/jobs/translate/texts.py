"""Translate whole texts: sentence by sentence, with their codes and their terms."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from shiftalign.decoding.hmm import HmmDecoder
from shiftalign.errors import ShiftalignError
from shiftalign.jobs.project.placing import OUT_OF_ORDER, Linker, place_codes
from shiftalign.jobs.project.spacing import Style
from shiftalign.jobs.translate.beam import Hypothesis
from shiftalign.jobs.translate.loading import Guidance, TranslationSetup
from shiftalign.jobs.translate.masked import MaskedSentence, is_shown
from shiftalign.jobs.translate.outline import Outline
from shiftalign.jobs.translate.result import Term, Translation
from shiftalign.jobs.translate.search import SearchJob, search
from shiftalign.jobs.translate.sentences import SentenceCodec
from shiftalign.links.alignment import Alignment
from shiftalign.links.pairs import RawPair
from shiftalign.pipeline.windows import align_window
from shiftalign.runtime.engine import Engine
from shiftalign.text.codes import (
    Atom,
    Coded,
    codes_of,
    in_source_order,
    is_nested,
    lifted,
    unlifted,
    written,
)
from shiftalign.text.languages import base_language, is_french
from shiftalign.text.placeholders import placeholders, without_protected
from shiftalign.text.protected import Kind
from shiftalign.text.terms import Glossary, Match
from shiftalign.text.words import Pair

_N_DRAFTS = 64  # Sentences that are translated only to choose heads on.
_WEAK_LINK = 0.02


class CodedTranslation(NamedTuple):
    """A translation, and the same as atoms."""

    translation: Translation
    atoms: Coded = ()


class TextTranslator:
    """For one input. The heads that are chosen on its start hold for all of it."""

    def __init__(
        self, setup: TranslationSetup, engine: Engine, glossary: Glossary, max_length: int | None
    ) -> None:
        self._setup, self._engine, self._glossary = setup, engine, glossary
        self._codec = SentenceCodec(setup.networks, setup.target_pieces, max_length)
        self.langs = setup.langs
        self._sample: list[str] = []

    @cached_property
    def _guidance(self) -> Guidance:
        def drafts() -> list[RawPair]:
            results = self._search([(text, []) for text in self._sample])
            return [RawPair.of(a, b.text) for a, b in zip(self._sample, results, strict=True)]

        return self._setup.guidance(drafts)

    def translate(self, items: Sequence[tuple[Coded, Glossary]]) -> list[CodedTranslation]:
        """Each text comes with terms of its own."""
        outlines = [self._outline(coded) for coded, _ in items]
        matches = {
            sentence: sentence.matches([terms, self._glossary])
            for outline, (_, terms) in zip(outlines, items, strict=True)
            for sentence in (outline.sentences() if isinstance(outline, Outline) else ())
        }
        self._sample = list(dict.fromkeys(sentence.text for sentence in matches))[:_N_DRAFTS]
        self._draft(matches)
        self._draft({k: sorted([*own, *k.forced()]) for k, own in matches.items() if k.forced()})
        style = Style(mirrors_source=True, is_french=is_french(self.langs and self.langs[1]))
        requests = {k: k.request(style) for k in matches if not k.draft.error}
        place_codes(list(requests.values()), Linker(partial(self.align, threshold=_WEAK_LINK)))
        for sentence, request in requests.items():
            sentence.finish(request)
            if request.error and not request.insertions:
                sentence.draft = replace(sentence.draft, error=request.error)
        return [
            _assembled(outline, coded, terms, matches)
            if isinstance(outline, Outline)
            else CodedTranslation(Translation(error=outline))
            for outline, (coded, terms) in zip(outlines, items, strict=True)
        ]

    def align(self, pairs: Sequence[Pair], threshold: float = 0.5) -> list[Alignment]:
        if not pairs:
            return []
        return align_window(pairs, self._guidance.scorer, HmmDecoder(threshold), self._engine)

    def _outline(self, coded: Coded) -> Outline | str:
        """Or why there can be none."""
        try:
            return Outline(coded, base_language(self.langs[0]) if self.langs else "")
        except ShiftalignError as error:
            return str(error)

    def _draft(self, matches: dict[MaskedSentence, list[Match]]) -> None:
        found = self._search([(sentence.text, own) for sentence, own in matches.items()])
        for sentence, translation in zip(matches, found, strict=True):
            sentence.draft = translation

    def _search(self, sentences: Sequence[tuple[str, Sequence[Match]]]) -> list[Translation]:
        """Sentences with no term are searched apart, at no extra cost."""
        prepared = [self._codec.prepare(*sentence) for sentence in sentences]
        jobs = [p.job for p in prepared if p.job]
        best: dict[SearchJob, Hypothesis] = {}
        for has_terms in False, True:
            if sizes := {job: len(job.source) for job in jobs if bool(job.guide) == has_terms}:
                probe = self._guidance.probe if has_terms else self._setup.networks.unguided
                run = partial(search, probe, shifted=self._setup.needs_next_step)
                with self._engine.guarded():
                    best |= self._engine.in_batches(run, sizes)
        return [self._codec.finish(p, best[p.job] if p.job else None) for p in prepared]


def _assembled(
    outline: Outline, source: Coded, own_terms: Glossary, matches: dict[MaskedSentence, list[Match]]
) -> CodedTranslation:
    sentences = list(outline.sentences())
    if error := next(filter(None, (sentence.draft.error for sentence in sentences)), None):
        return CodedTranslation(Translation(error=error))
    found = list(outline.translation())
    atoms = _with_percent_escaped([atom for atom, _ in found], written(source))
    warnings = [own for k in sentences for own in (*k.draft.warnings, *k.warnings)]
    codes = codes_of(atoms)
    ordered = in_source_order(codes, outline.codes)
    if ordered != codes:
        warnings.append(OUT_OF_ORDER)
        swapped = iter(ordered)
        atoms = [atom if isinstance(atom, str) else next(swapped) for atom in atoms]
    if is_nested(source) and not is_nested(unlifted(atoms)):
        return CodedTranslation(
            Translation(error="its codes could not be nested in the translation")
        )
    shown: dict[MaskedSentence | None, list[tuple[int, int]]] = {}
    offset = 0
    for atom, (_, sentence) in zip(atoms, found, strict=True):
        start, offset = offset, offset + len(written([atom]))
        if is_shown(atom):
            shown.setdefault(sentence, []).append((start, offset))
    terms = [
        term._replace(
            source_span=k.source_span(term), target_span=k.target_span(term, shown.get(k, []))
        )
        for k in sentences
        for term in k.terms
    ]
    present = {match.entry for sentence in sentences for match in matches[sentence]}
    absent = [
        Term(*entry[:2], None, None) for entry in own_terms.entries.values() if entry not in present
    ]
    text = written(atoms)
    if added := placeholders(text) - placeholders(written(source)):
        warnings.append(f"the model wrote {next(iter(added))!r:.60}, which the source lacks")
    terms.sort(key=lambda term: term.source_span or (0, 0))
    return CodedTranslation(
        Translation(text, (*terms, *absent), warnings=tuple(dict.fromkeys(warnings))), atoms
    )


def _with_percent_escaped(atoms: list[Atom], source: str) -> list[Atom]:
    """In a printf format, a % that the model wrote for 'percent' would start a placeholder."""
    is_printf = any(own.startswith("%") for own in placeholders(source))
    if not is_printf or "%" in without_protected(source):
        return atoms
    return [lifted("%%", [Kind.PLACEHOLDER])[0] if atom == "%" else atom for atom in atoms]
