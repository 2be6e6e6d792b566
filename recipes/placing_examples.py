"""Align marked translations as `project` would, and turn them into choices for the scorer."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recipes.marked_text import CatalogueMessage, MarkedTranslation
from recipes.placing_contexts import gap_at, remove_codes, word_offsets
from shiftalign.backbones.encoder import Encoder
from shiftalign.characters import HAN
from shiftalign.links.alignment import Link
from shiftalign.links.pairs import RawPair
from shiftalign.placing.codes import PlacingModel
from shiftalign.placing.gaps import gap_features
from shiftalign.placing.glosses import GlossedPair
from shiftalign.placing.placeholders import GapChooser, describe_gaps, run_trials
from shiftalign.placing.runs import CandidateRuns, Range, SpanUse
from shiftalign.placing.scorer import Features, PlaceKind, PlaceScorer, feature_matrix
from shiftalign.placing.spans import link_matrix
from shiftalign.placing.tree import CodedPair
from shiftalign.placing.word_table import WordTable, spaces_between
from shiftalign.placing.words import split_at_spans, words_within
from shiftalign.runtime.ops import Array
from shiftalign.segments.segment import Code, Role, Segment
from shiftalign.text.segmenter import words_at
from shiftalign.text.words import Pair

# These shares are a judgement.
_SHARE_OF_EDGES_AS_POINTS = 0.25
_SHARE_OF_HIDDEN_NUMBERS = 0.4  # Many placeholders do not show that they stand for a number.
_SHARE_WITHOUT_SOURCE_STOP = 0.1  # Translators often add a full stop that the source lacks.
_SHARE_WITH_ADDED_STOP = 0.15  # Few of the catalogues' messages end in a full stop.
_SHARE_WITH_WORSE_LINKS, _SHARE_OF_DROPPED_LINKS = 0.12, 0.2


class PlaceChoice(NamedTuple):
    """A choice is the candidate places of one span or code, of which at most one is right."""

    kind: PlaceKind
    subject: str
    """What is placed, such as 'tag' or 'placeholder'."""
    language: str
    feature_names: Sequence[str]
    candidates: Array
    """The features, with shape [candidates, features]."""
    right: int | None

    @classmethod
    def of(
        cls, kind: PlaceKind, subject: str, language: str, features: Features, right: int | None
    ) -> "PlaceChoice":
        """Return the choice among the candidates that these features describe."""
        candidates = feature_matrix(features).astype(np.float16)
        return cls(kind, subject, language, list(features), candidates, right)


class _BareMessage(NamedTuple):
    """A message whose translation has lost its codes, with the gap that each one was in."""

    language: str
    pair: CodedPair
    gaps: dict[Code, int | None]
    links: Sequence[Link] = ()


def span_choices(
    translations: Sequence[MarkedTranslation],
    model: PlacingModel,
    scorer: PlaceScorer,
    rng: random.Random | None,
) -> Iterator[PlaceChoice]:
    """Yield a choice of run for each span, and a choice of gap for some edges of tags.

    With `rng`, the links of some pairs are made worse, as they should be for training.
    """
    pairs = list(map(_split_into_words, translations))
    glossed = [
        GlossedPair(pair.words, hides=translation.use is not SpanUse.ANSWER)
        for pair, translation in zip(pairs, translations, strict=True)
    ]
    alignments = model.align([pair.words_to_align for pair in glossed])
    for translation, pair, glosses, alignment in zip(
        translations, pairs, glossed, alignments, strict=True
    ):
        links = _sometimes_worse(glosses.restore(alignment.links), rng)
        yield from _choices_in_pair(translation, pair, link_matrix(pair.words, links), scorer)


def _split_into_words(translation: MarkedTranslation) -> RawPair:
    """Split both sides into words, as `project` does."""
    source, target = translation.source.text, translation.target.text
    if random.Random(source + target).random() < _SHARE_WITHOUT_SOURCE_STOP:
        last_end = max(end for _, (_, end) in translation.source.spans)
        source = source[:last_end] + source[last_end:].rstrip(" .")
    if not translation.is_tokenised:
        return split_at_spans(source, [span for _, span in translation.source.spans], target, "icu")
    offsets = [word_offsets(text, is_tokenised=True) for text in (source, target)]
    return RawPair(Pair(words_at(source, offsets[0]), words_at(target, offsets[1])), *offsets)


def _choices_in_pair(
    translation: MarkedTranslation,
    pair: RawPair,
    links: Array,
    scorer: PlaceScorer,
) -> Iterator[PlaceChoice]:
    """Yield the choices of one aligned translation."""
    rng = random.Random(translation.target.text)
    language, marked_source, marked_target, use, is_tokenised = translation
    source, target = (
        WordTable(words, None if is_tokenised else spaces_between(text, offsets), scorer.contexts)
        for words, text, offsets in (
            (pair.words.source, marked_source.text, pair.source_offsets),
            (pair.words.target, marked_target.text, pair.target_offsets),
        )
    )
    word_starts, word_ends = np.array(pair.target_offsets).T
    for name, source_span in marked_source.spans:
        span = words_within(pair.source_offsets, *source_span)
        if span[0] == span[1]:
            continue
        partners = [other for other_name, other in marked_target.spans if other_name == name]
        first, last = _best_linked(partners, links[slice(*span)].max(0), word_starts, word_ends)
        runs = CandidateRuns(source, target, links, span, np.ones(len(target.words), bool))
        if len(runs.places):
            starts, ends, start_trims, end_trims = runs.places.T
            is_right = word_starts[starts] + start_trims == first
            is_right &= word_ends[ends - 1] - end_trims == last
            right = int(is_right.argmax()) if is_right.any() else None
            yield PlaceChoice.of("run", use.name.lower(), language, runs.features(use), right)
        gap, offset = rng.choice([(span[0], first), (span[1], last)])
        is_inner = 0 < gap < len(source.words)
        if use is SpanUse.TAG and is_inner and rng.random() < _SHARE_OF_EDGES_AS_POINTS:
            features = gap_features(source, target, links, (gap, gap))
            right = gap_at(pair.target_offsets, offset)
            yield PlaceChoice.of("gap", "point", language, features, right)


def _best_linked(spans: Sequence[Range], links: Array, starts: Array, ends: Array) -> Range:
    """Return which of the target's spans of one name has the strongest links to a source span."""

    def shared_links(span: Range) -> float:
        """Return the links of the span's words, less a little for each of those words."""
        return float((links[(starts < span[1]) & (span[0] < ends)] - 0.2).sum())

    return max(spans, key=shared_links)


def gap_choices(
    messages: Sequence[CatalogueMessage],
    model: PlacingModel,
    scorer: PlaceScorer,
    rng: random.Random | None,
) -> Iterator[PlaceChoice]:
    """Yield a choice of gap for each group of placeholders, and for each line break."""
    for language, pair, gaps, all_links in _align_bare_messages(messages, model):
        links = _sometimes_worse(all_links, rng)
        for group, features in describe_gaps(pair, links, scorer).items():
            right = gaps[group.nodes[0].opening]
            yield PlaceChoice.of("gap", "placeholder", language, features, right)
        if not pair.placeholders:
            (node,) = pair.root.children
            source = WordTable(pair.words.source, pair.source_spaces, scorer.contexts)
            target = WordTable(pair.words.target, pair.target_spaces, scorer.contexts)
            features = gap_features(source, target, link_matrix(pair.words, links), node.words)
            yield PlaceChoice.of("gap", "line break", language, features, gaps[node.opening])


def trial_choices(
    messages: Sequence[CatalogueMessage],
    model: PlacingModel,
    scorer: PlaceScorer,
    encoder: Encoder,
) -> Iterator[PlaceChoice]:
    """Yield a choice among the tried gaps of each group. The scorer must know gaps already."""
    by_chooser = {
        GapChooser(message.pair, message.links, scorer): message
        for message in _align_bare_messages(messages, model)
    }
    for chooser, group, similarities in run_trials(list(by_chooser), encoder):
        message, tried_gaps = by_chooser[chooser], list(similarities)
        gap = message.gaps[group.nodes[0].opening]
        right = tried_gaps.index(gap) if gap in similarities else None
        features = chooser.describe_trials(group, similarities)
        yield PlaceChoice.of("trial", "placeholder", message.language, features, right)


def _align_bare_messages(
    messages: Sequence[CatalogueMessage], model: PlacingModel
) -> list[_BareMessage]:
    """Take the codes out of each translation, and align it with its source."""
    bare_messages = [_take_out_codes(message) for message in messages]
    alignments = model.align([message.pair.words for message in bare_messages])
    return [
        message._replace(links=alignment.links)
        for message, alignment in zip(bare_messages, alignments, strict=True)
    ]


def _take_out_codes(message: CatalogueMessage) -> _BareMessage:
    """Return a message with codes in its source, and none in its translation."""
    message, rng = _vary_final_stops(message), random.Random(message.target)
    text, offsets = remove_codes(message.target, rng)
    parts: list[str | Code] = list(re.split(r"(%\d\$[sd]|\n+)", message.source))
    offset_of: dict[Code, int] = {}
    for index in range(1, len(parts), 2):
        markup = str(parts[index])
        if markup.startswith("\n"):
            code, parts[index + 1] = Code("<br/>", Role.BREAK), f" {parts[index + 1]}"
        else:
            code = Code("%s" if rng.random() < _SHARE_OF_HIDDEN_NUMBERS else markup, Role.WORD)
        parts[index], offset_of[code] = code, offsets[markup]
    pair = CodedPair(Segment(parts), text, "icu")
    gaps = {code: gap_at(pair.target_offsets, offset) for code, offset in offset_of.items()}
    return _BareMessage(message.language, pair, gaps)


def _vary_final_stops(message: CatalogueMessage) -> CatalogueMessage:
    """Now and then end a translation with a full stop, and mostly its source too."""
    language, source, target = message
    rng = random.Random(source + target)
    if source[-1].isalnum() and target[-1].isalnum() and rng.random() < _SHARE_WITH_ADDED_STOP:
        source, target = source + ".", target + ("。" if re.search(f"[{HAN}]", target) else ".")
    if source.endswith(".") and rng.random() < 2 * _SHARE_WITHOUT_SOURCE_STOP:
        source = source.rstrip(" .")
    return CatalogueMessage(language, source, target)


def _sometimes_worse(links: Sequence[Link], rng: random.Random | None) -> Sequence[Link]:
    """Now and then make links like a simpler aligner's: fewer, and too sure of themselves."""
    if not rng or rng.random() > _SHARE_WITH_WORSE_LINKS:
        return links
    return [
        link._replace(probability=link.probability**0.5)
        for link in links
        if link.probability > rng.random() and rng.random() > _SHARE_OF_DROPPED_LINKS
    ]
