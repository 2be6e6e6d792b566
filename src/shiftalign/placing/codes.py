"""Put the codes of many source segments into their plain translations.

Placeholders are placed first, since the tags then need them as words. Each of the two steps aligns
all the segments in one batch.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shiftalign.backbones.encoder import Encoder
from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Alignment, Link
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.placing.branches import pair_branches
from shiftalign.placing.placeholders import GapChooser, run_trials
from shiftalign.placing.scorer import shipped_scorer
from shiftalign.placing.spacing import SpacingStyle, insertions_with_spaces
from shiftalign.placing.tags import CodeInGap, PlacedNode, TagPlacer
from shiftalign.placing.tree import CodedPair, CodeNode
from shiftalign.placing.trials import load_trial_encoder
from shiftalign.segments.codes import restore_placeholder_order
from shiftalign.segments.segment import Insertion, Role, Segment
from shiftalign.segments.tags import short_markup
from shiftalign.text.words import Pair

_LINKED_PROBABILITY = 0.5

OUT_OF_ORDER = "its placeholders have no names or numbers, and the translation wants another order"
"""The warning for placeholders such as %s, which must keep their order whatever the grammar."""


class PlacingModel(NamedTuple):
    """A placing model holds the parts of an aligner that placing codes needs."""

    align: Callable[[Sequence[Pair]], Iterable[Alignment]]
    """Aligns tokenised pairs, and gives their weak links too."""
    segmenter: str = "icu"
    """The name of the word segmenter."""
    load_encoder: Callable[[], Encoder | None] = lambda: None
    """Returns the encoder that compares a placeholder's likely gaps, if there is one."""

    @classmethod
    def from_pipeline(cls, pipeline: Pipeline) -> "PlacingModel":
        """Return a model that places the codes of one input with a loaded aligner.

        Only the default encoder compares gaps, since the weights for that are fitted to it.
        """
        return cls(
            pipeline.session(weak_links=True).align_words,
            pipeline.segmenter,
            lambda: load_trial_encoder(pipeline) if pipeline.has_default_encoder else None,
        )


class CodeRequest(NamedTuple):
    """A request asks for a source's codes to be put into a translation that has none."""

    source: Segment
    target: str
    style: SpacingStyle
    number: int | None = None
    """The number that the translation is shown for, if it is a plural form for just one."""


@dataclass
class PlacedCodes:
    """This is where the codes of one request go in its translation."""

    insertions: list[Insertion] = field(default_factory=list)
    """Each code and added space with its offset, in order. It is empty if none could be placed."""
    nodes: list[PlacedNode] = field(default_factory=list)
    """Each pair of codes or lone code, with the confidence in its place."""
    error: str | None = None
    """Why the pair could not be read or aligned. If there are insertions, they are then guesses."""
    warnings: list[str] = field(default_factory=list)
    is_out_of_order: bool = False
    """Whether the translation wants another order of placeholders that must keep theirs."""
    spelled_out: list[str] = field(default_factory=list)
    """The markup of the placeholders that were left out, because a word gives their number."""

    def guess_warnings(self, *roles: Role) -> list[str]:
        """Return a warning for each code whose place is a guess, or only for those with `roles`."""
        guessed_codes = [placed.node.opening for placed in self.nodes if placed.guessed]
        warnings = [
            f"the place of {short_markup(code.markup)!r} is a guess"
            for code in guessed_codes
            if not roles or code.role in roles
        ]
        return [*warnings, OUT_OF_ORDER] if self.is_out_of_order else warnings


class _MessagePart(NamedTuple):
    """A text whose codes are placed on their own: a whole request, or one branch of its plural."""

    pair: CodedPair
    offsets: Sequence[int]
    """The offset in the request's target of each character of this pair's, and then of its end."""
    style: SpacingStyle
    result: PlacedCodes
    """The request's result, which all its parts add to."""
    number: int | None


def place_codes(requests: Sequence[CodeRequest], model: PlacingModel) -> list[PlacedCodes]:
    """Find where each source's tags and placeholders go in its translation.

    Returns:
        One result for each request, in order. A request that fails has an `error`.
    """
    results = [PlacedCodes() for _ in requests]
    parts = []
    for request, result in zip(requests, results, strict=True):
        try:
            parts += [
                _MessagePart(
                    CodedPair(source, target, model.segmenter),
                    offsets,
                    request.style,
                    result,
                    number,
                )
                for source, target, offsets, number in pair_branches(
                    request.source, request.target, 0, request.number
                )
            ]
        except ShiftalignError as error:
            result.error = str(error)
    parts = _without_spelled_numbers(parts, model)
    placers = _place_placeholders(parts, model)
    all_links = _align(parts, [placer.words_to_align for placer in placers], model)
    for part, placer, links in zip(parts, placers, all_links, strict=True):
        _add_to_result(part, *placer.place(links))
    for request, result in zip(requests, results, strict=True):
        result.insertions.sort(key=lambda insertion: insertion[0])
        inserted = Segment(item for _, item in result.insertions)
        if request.source.is_well_nested() and not inserted.is_well_nested():
            result.insertions, result.nodes = [], []
            result.error = "a pair of codes starts in one branch of a plural and ends in another"
    return results


def _without_spelled_numbers(
    parts: Sequence[_MessagePart], model: PlacingModel
) -> list[_MessagePart]:
    """Take the number's placeholder out of each plural form that spells it out, as 'a file' does.

    The source is aligned with the number in the placeholder's place, to see if a word links to it.
    """
    counters: list[CodeNode | None] = []
    pairs: list[Pair | None] = []
    for part in parts:
        counter = None if part.number is None else part.pair.find_counter()
        counters.append(counter)
        source = list(part.pair.words.source)
        if counter:
            source[counter.words[0]] = str(part.number)
        pairs.append(Pair(tuple(source), part.pair.words.target) if counter else None)
    new_parts = []
    for part, counter, links in zip(parts, counters, _align(parts, pairs, model), strict=True):
        if counter and _is_translated(counter.words[0], links):
            part.result.spelled_out.append(counter.opening.markup)
            items = Segment(item for item in part.pair.segment if item is not counter.opening)
            new_parts.append(
                part._replace(pair=CodedPair(items, part.pair.target, model.segmenter))
            )
        else:
            new_parts.append(part)
    return new_parts


def _is_translated(source_word: int, links: Sequence[Link]) -> bool:
    """Return True if a target word links surely to this source word, and to no other so surely."""
    best_links = {link.target: link for link in sorted(links, key=lambda link: link.probability)}
    return any(
        link.source == source_word and link.probability > _LINKED_PROBABILITY
        for link in best_links.values()
    )


def _place_placeholders(parts: Sequence[_MessagePart], model: PlacingModel) -> list[TagPlacer]:
    """Choose a gap for every placeholder, and return a placer for each part's remaining codes."""
    pairs = [part.pair for part in parts]
    all_links = _align(parts, [pair.words if pair.placeholders else None for pair in pairs], model)
    choosers = [
        GapChooser(pair, links, shipped_scorer())
        for pair, links in zip(pairs, all_links, strict=True)
    ]
    if any(pair.placeholders for pair in pairs) and (encoder := model.load_encoder()):
        for chooser, group, similarities in run_trials(choosers, encoder):
            chooser.rescore(group, similarities)
    return [
        TagPlacer(pair, chooser.chosen_gaps())
        for pair, chooser in zip(pairs, choosers, strict=True)
    ]


def _align(
    parts: Sequence[_MessagePart], pairs: Sequence[Pair | None], model: PlacingModel
) -> list[Sequence[Link]]:
    """Return the links of each part's pair, and add the aligner's doubts to the part's result.

    A pair that is None, or whose target has no words, gets no links.
    """
    indices = [index for index, pair in enumerate(pairs) if pair and pair.target]
    alignments = model.align([pair for pair in pairs if pair and pair.target])
    all_links: list[Sequence[Link]] = [()] * len(parts)
    for index, alignment in zip(indices, alignments, strict=True):
        result = parts[index].result
        result.error = result.error or alignment.error
        result.warnings += [text for text in alignment.warnings if text not in result.warnings]
        all_links[index] = alignment.links
    return all_links


def _add_to_result(
    part: _MessagePart, nodes: Sequence[PlacedNode], codes: Sequence[CodeInGap]
) -> None:
    """Add a part's placed codes, with the spaces that they need, to its request's result."""
    best_order = [placed.code for placed in codes]
    allowed_order = restore_placeholder_order(best_order, part.pair.codes)
    codes = [placed._replace(code=code) for placed, code in zip(codes, allowed_order, strict=True)]
    part.result.is_out_of_order |= allowed_order != best_order
    part.result.nodes += nodes
    for offset, item in insertions_with_spaces(part.pair, codes, part.style):
        part.result.insertions.append((part.offsets[offset], item))
