"""Choose each placeholder's gap in a translation, and say how sure that gap is.

The scorer rates every gap, and rates the likeliest again once an encoder has tried them. The
placeholders of a pair are then placed together, since they seldom share a gap or change places.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shiftalign.backbones.encoder import Encoder
from shiftalign.characters import is_quote
from shiftalign.links.alignment import Link
from shiftalign.placing import trials
from shiftalign.placing.gaps import gap_features
from shiftalign.placing.runs import Range
from shiftalign.placing.scorer import Features, PlaceScorer, with_bonus
from shiftalign.placing.spans import link_matrix
from shiftalign.placing.tree import CodedPair, CodeNode
from shiftalign.placing.word_table import WordTable, bracket_pairs
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair

# The scorer leans on the habits of the catalogues that it learned from, which other software does
# not share. These log odds give plain evidence more weight. They were chosen on the odd-numbered
# units of the localisation benchmark.
_OMISSION_LOG_ODDS = 5.0  # For a gap whose own words clearly lack one, as after a last preposition.
_CLEAR_OMISSION = 2.25
# This is for the gap before a word's apostrophe, and for brackets that are empty in the source too.
_NO_PLACE_LOG_ODDS = -12.0
_NEIGHBOUR_LOG_ODDS = 1.5  # For each source neighbour that the placeholder keeps.
_LOST_CAPITAL_LOG_ODDS = 4.5  # For the start of a target that lacks its source's capital.
_LOOSE_HYPHEN_LOG_ODDS = 8.0  # A judgement, for a compound that lacks its first part.
_LOOSE_HYPHEN = re.compile(r"\s-[^\W\d]")
_NEIGHBOUR_LINKS = (
    "link of the previous word to the left word",
    "link of the next word to the right word",
)
# These two log odds are a judgement.
_SHARED_GAP_PENALTY = 5.0
_REORDERING_PENALTY = 0.1  # It only breaks ties, since the scorer already weighs the order.
# These two numbers are a judgement, for placeholders that seem to have changed places.
_MIN_ANCHOR_LINK = 0.5
_CROSSED_CONFIDENCE = 0.5
# These numbers are a judgement, and limit the time that one segment takes.
_N_BEST_GAPS = 6
_MAX_SCORE_BEHIND = 5.0  # A gap whose log probability is further behind the best gets no trial.
_BEAM_SIZE = 24
_MIN_GROUPS_FOR_GREEDY_SEARCH = 30


class ChosenGap(NamedTuple):
    """A placeholder goes before this target word, which is right with this probability."""

    word: int
    confidence: float


@dataclass(eq=False)
class PlaceholderGroup:
    """Placeholders that only white space separates form a group, and go into one gap together."""

    nodes: list[CodeNode]

    @property
    def source_words(self) -> Range:
        """Return the run of the group's stand-ins."""
        return self.nodes[0].words[0], self.nodes[-1].words[1]


Assignment = dict[PlaceholderGroup, int]
"""The gap that each group of one pair goes into."""


def describe_gaps(
    pair: CodedPair, links: Sequence[Link], scorer: PlaceScorer
) -> dict[PlaceholderGroup, Features]:
    """Group a pair's adjacent placeholders, and describe every target gap for each group."""
    groups: list[PlaceholderGroup] = []
    for node in pair.placeholders:
        if groups and pair.text_after(groups[-1].nodes[-1].opening).item is node.opening:
            groups[-1].nodes.append(node)
        else:
            groups.append(PlaceholderGroup([node]))
    if not groups:
        return {}
    source = WordTable(pair.words.source, pair.source_spaces, scorer.contexts)
    target = WordTable(pair.words.target, pair.target_spaces, scorer.contexts)
    matrix, stand_ins = (
        link_matrix(pair.words, links),
        [node.words[0] for node in pair.placeholders],
    )
    return {
        group: gap_features(source, target, matrix, group.source_words, stand_ins)
        for group in groups
    }


class GapChooser:
    """Holds the log probability of each gap, for each group of one pair's placeholders."""

    def __init__(self, pair: CodedPair, links: Sequence[Link], scorer: PlaceScorer) -> None:
        self.words, self._scorer = pair.words, scorer
        self.scores: dict[PlaceholderGroup, Array] = {}
        self._bonuses: dict[PlaceholderGroup, Array] = {}
        for group, features in describe_gaps(pair, links, scorer).items():
            self.scores[group] = scorer.log_probabilities("gap", features)
            self._bonuses[group] = _plain_evidence(pair, features)
        self._anchors = _find_anchors(pair.words, links, list(self.scores))

    def propose_trials(self) -> dict[PlaceholderGroup, dict[int, trials.Trial]]:
        """Return a trial of each likely gap, for each group that has several."""
        _, best = _search(self.scores)[0]
        proposals = {}
        for group, scores in self.scores.items():
            gaps = [
                gap for gap in _best_gaps(scores) if scores[gap] > scores.max() - _MAX_SCORE_BEHIND
            ]
            if len(gaps) > 1:
                proposals[group] = {gap: self._make_trial(best, group, gap) for gap in gaps}
        return proposals

    def describe_trials(
        self, group: PlaceholderGroup, similarities: Mapping[int, Array]
    ) -> Features:
        """Describe the gaps that a group was tried in, given each one's `trials.TRIAL_FEATURES`."""
        scores, rows = self.scores[group][list(similarities)], np.array(list(similarities.values()))
        return {
            "log probability before the trial": scores,
            "probability before the trial": np.exp(scores),
            "is a number": self.words.source[group.source_words[0]].isdigit(),
            "has other placeholders": len(self.scores) > 1,
            "log of the source's words": np.log(len(self.words.source)),
            **dict(zip(trials.TRIAL_FEATURES, (rows.max(0) - rows).T, strict=True)),
        }

    def rescore(self, group: PlaceholderGroup, similarities: Mapping[int, Array]) -> None:
        """Score the gaps that a group was tried in again. The other gaps keep their low scores."""
        features = self.describe_trials(group, similarities)
        self.scores[group][list(similarities)] = self._scorer.log_probabilities("trial", features)

    def chosen_gaps(self) -> dict[CodeNode, ChosenGap]:
        """Return the best gap for each placeholder, given where the others go."""
        final_scores = {
            group: with_bonus(scores, self._bonuses[group]) for group, scores in self.scores.items()
        }
        totals, assignments = zip(*_search(final_scores), strict=True)
        probabilities = np.exp(totals - np.logaddexp.reduce(totals))
        _, scorers_choice = _search(self.scores)[0]
        chosen: dict[CodeNode, ChosenGap] = {}
        for group, gap in assignments[0].items():
            scores = final_scores[group]
            agrees = [assignment[group] == gap for assignment in assignments]
            searched = min(1.0, np.exp(scores[_best_gaps(scores)]).sum())
            # A greedy search keeps one assignment, which says nothing of its rivals.
            confidence = (
                searched * probabilities[agrees].sum() if len(totals) > 1 else np.exp(scores[gap])
            )
            is_disputed = len(final_scores) > 1 and gap != scorers_choice[group]
            if is_disputed or self._has_crossed_anchor(group, assignments[0]):
                confidence = min(confidence, _CROSSED_CONFIDENCE)
            chosen |= dict.fromkeys(group.nodes, ChosenGap(gap, float(confidence)))
        return chosen

    def _has_crossed_anchor(self, group: PlaceholderGroup, gaps: Assignment) -> bool:
        """Return True if a group and another stand in the opposite order to their anchors."""
        anchors = self._anchors
        return group in anchors and any(
            (gaps[group] - gaps[other]) * (anchors[group] - anchors[other]) < 0 for other in anchors
        )

    def _make_trial(self, best: Assignment, tried: PlaceholderGroup, gap: int) -> trials.Trial:
        """Put all the stand-ins into the target, with one group moved from its best gap to `gap`.

        A group that was in that gap takes the place of the one that is tried.
        """
        gaps = best | {group: best[tried] for group in best if best[group] == gap}
        gaps[tried] = gap
        source, target, starts = self.words.source, list(self.words.target), {}
        for group in sorted(gaps, key=lambda group: gaps[group]):
            start = starts[group] = gaps[group] + len(target) - len(self.words.target)
            target[start:start] = source[slice(*group.source_words)]
        return trials.Trial(source, tuple(target), tried.source_words[0], starts[tried])


def _plain_evidence(pair: CodedPair, features: Features) -> Array:
    """Return the log odds that are added to the scorer's, for each gap of one group."""
    kept_neighbours = np.sum([np.asarray(features[name]) for name in _NEIGHBOUR_LINKS], 0)
    omission = features["missing number" if features["is a number"] else "missing word"]
    bonus = _NEIGHBOUR_LOG_ODDS * kept_neighbours
    beside_punctuation = np.logical_or(
        features["left word: is punctuation"], features["right word: is punctuation"]
    )
    if len(pair.words.target) > 1:  # A word on its own always looks incomplete.
        bonus += _OMISSION_LOG_ODDS * (np.greater(omission, _CLEAR_OMISSION) & ~beside_punctuation)
    if pair.source[:1].isupper() and pair.target.lstrip()[:1].islower():
        bonus[0] += _LOST_CAPITAL_LOG_ODDS
    for gap, (left, right) in enumerate(pairwise(pair.words.target), 1):
        if left[-1:].islower() and right in ("'", "’") and not pair.target_spaces[gap]:
            bonus[gap] += _NO_PLACE_LOG_ODDS
    bonus[_gaps_before_loose_hyphens(pair)] += _LOOSE_HYPHEN_LOG_ODDS
    for opener, closer in bracket_pairs(pair.words.target):
        if "".join(pair.words.target[opener : closer + 1]) in pair.segment.masked_text:
            bonus[opener + 1 : closer + 1] += _NO_PLACE_LOG_ODDS
    return bonus


def _gaps_before_loose_hyphens(pair: CodedPair) -> list[int]:
    """Return each gap before a hyphen that starts a word, unless the source has such words too."""
    if _LOOSE_HYPHEN.search(pair.segment.masked_text):  # They may be a command's options.
        return []
    words, spaces = pair.words.target, pair.target_spaces
    spaced_words = [" " * bool(spaces[index]) + word for index, word in enumerate(words)]
    return [
        gap
        for gap in range(len(words))
        if _LOOSE_HYPHEN.match("".join(spaced_words[gap : gap + 2]))
    ]


def _find_anchors(
    pair: Pair, links: Sequence[Link], groups: Sequence[PlaceholderGroup]
) -> dict[PlaceholderGroup, int]:
    """Return the target word that translates the word which introduces each quoted group.

    Quotation marks look alike, so only such a word shows which placeholder belongs in which.
    """
    by_strength = sorted(links, key=lambda link: link.probability)
    partners = {i: j for i, j, probability in by_strength if probability > _MIN_ANCHOR_LINK}
    starts = {group: group.source_words[0] for group in groups}
    return {
        group: partners[start - 2]
        for group, start in starts.items()
        if start - 2 in partners and is_quote(pair.source[start - 1])
    }


def run_trials(
    choosers: Sequence[GapChooser], encoder: Encoder
) -> list[tuple[GapChooser, PlaceholderGroup, dict[int, Array]]]:
    """Try the likely gaps of many pairs in one batch, and return each tried gap's similarities."""
    proposals = [
        (chooser, group, by_gap)
        for chooser in choosers
        if chooser.scores and trials.can_encode(chooser.words, encoder)
        for group, by_gap in chooser.propose_trials().items()
    ]
    all_trials = (trial for _, _, by_gap in proposals for trial in by_gap.values())
    similarities = trials.trial_features(all_trials, encoder)
    return [
        (chooser, group, {gap: similarities[trial] for gap, trial in by_gap.items()})
        for chooser, group, by_gap in proposals
    ]


def _search(gap_scores: Mapping[PlaceholderGroup, Array]) -> list[tuple[float, Assignment]]:
    """Return the best assignments of all the groups with their total scores, best first."""
    beam_size = _BEAM_SIZE if len(gap_scores) < _MIN_GROUPS_FOR_GREEDY_SEARCH else 1
    beam: list[tuple[float, Assignment]] = [(0.0, {})]
    for group, own_scores in gap_scores.items():
        candidates = []
        for total, gaps in beam:
            scores = own_scores.copy()
            for earlier_gap in gaps.values():
                scores[earlier_gap] -= _SHARED_GAP_PENALTY
                scores[:earlier_gap] -= _REORDERING_PENALTY
            candidates += [(total + scores[gap], gaps | {group: gap}) for gap in _best_gaps(scores)]
        beam = sorted(candidates, key=lambda candidate: -candidate[0])[:beam_size]
    return beam


def _best_gaps(scores: Array) -> list[int]:
    """Return the few gaps with the highest scores, best first."""
    return np.argsort(-scores, kind="stable")[:_N_BEST_GAPS].tolist()
