"""List the runs of target words that could translate a span, and describe each to the scorer.

The links propose a few starts and a few ends. Copies of the source's words, brackets, and affixes
that spans often leave out add more. Every start with every later end is a candidate.
"""

import unicodedata
from enum import Enum, auto
from functools import cached_property
from itertools import product

import numpy as np

from shiftalign.placing.contexts import MAX_AFFIX_CHARACTERS, Event, Side
from shiftalign.placing.scorer import Features, with_prefix
from shiftalign.placing.word_table import PADDING, WordTable
from shiftalign.runtime.ops import Array
from shiftalign.segments.scanner import find_protected

Range = tuple[int, int]
"""The start and the end of a run of words or characters. The end is not part of the run."""

MIN_LINK_PROBABILITY = 0.1
"""A run must hold a word with a stronger link to the span than this, or be a copy of the span."""

# These numbers only make the shortlist, and are a judgement. Gains are in units of one sure link.
_N_EDGES = 6
_MAX_WORDS_PAST_LINKS = 5
_OUTSIDE_LINK_PENALTY = 0.7
_UNLINKED_WORD_PENALTY = 0.2
_MAX_COPIES = 6
_MIN_STEM_CHARACTERS = 3  # A shorter source word could start a target word by chance.
_MAX_COUNT = 4  # Sums over a run's words are capped, so that a long run is nothing unheard of.


class SpanUse(Enum):
    """What a span is for, which decides how much it takes in."""

    LABEL = auto()
    """A name or another labelled span."""
    ANSWER = auto()
    """An answer, which also takes in such things as its original in brackets."""
    TAG = auto()
    """The content of a pair of codes."""


class CandidateRuns:
    """Holds the candidate runs for one span.

    Args:
        source: The source's words.
        target: The translation's words.
        links: Link probabilities, with shape [source words, target words].
        span: The source words of the span.
        is_free: Whether each target word may be a part of the run.
    """

    def __init__(
        self, source: WordTable, target: WordTable, links: Array, span: Range, is_free: Array
    ) -> None:
        self._source, self._target, self._links, self._span = source, target, links, span
        start, end = span
        # These have shape [target words].
        self._inside = links[start:end].max(0, initial=0)
        self._outside = np.maximum(links[:start].max(0, initial=0), links[end:].max(0, initial=0))
        self._unlinked = 1 - np.maximum(self._inside, self._outside).clip(max=1)
        self._gains = (
            self._inside
            - _OUTSIDE_LINK_PENALTY * self._outside
            - _UNLINKED_WORD_PENALTY * self._unlinked
        )
        self._copies = self._find_copies(is_free)
        self.places = self._list_places(self._list_runs(is_free))
        """Each candidate's start, end, and the characters that it leaves out of its first and last
        words. The shape is [candidates, 4]."""

    def support(self, start: int, end: int) -> float:
        """Return the share of the links that stay between the span and a run, times their strength.

        It is 1 for a copy of the span, and near 0 if the translator left the span out.
        """
        if start in self._copies:
            return 1.0
        inside, outside = self._inside[start:end], self._outside[start:end]
        share = inside.sum() / (self._inside.sum() + (outside - inside).clip(0).sum())
        strength = (self._links[slice(*self._span), start:end].max(1).mean() + inside.mean()) / 2
        return float(share * strength)

    def features(self, use: SpanUse) -> Features:
        """Describe each candidate by its two edges, and as a whole."""
        starts, ends, start_trims, end_trims = self.places.T
        return {
            "is an answer": use is SpanUse.ANSWER,
            "is a tag": use is SpanUse.TAG,
            "text is tokenised": self._target.is_tokenised,
            **self._link_features(starts, ends),
            **self._text_features(starts, ends),
            **with_prefix("start", self._edge_features("start", starts, start_trims)),
            **with_prefix("end", self._edge_features("end", ends, end_trims)),
        }

    def _find_copies(self, is_free: Array) -> list[int]:
        """Return where the target repeats the span's words, with the best-linked copies first."""
        words, target = self._source.casefolded[slice(*self._span)], self._target.casefolded
        copies = [
            j
            for j, word in enumerate(target)
            if (word,) == words[:1]
            and target[j : j + len(words)] == words
            and is_free[j : j + len(words)].all()
        ]
        return sorted(copies, key=lambda j: -self._gains[j : j + len(words)].sum())[:_MAX_COPIES]

    def _list_runs(self, is_free: Array) -> set[Range]:
        """Return the candidates as runs of whole words."""
        is_linked = is_free & (self._inside > MIN_LINK_PROBABILITY)
        starts, ends = self._linked_edges(is_linked, is_free) if is_linked.any() else ([], [])
        linked_runs = {
            run
            for run in product(starts, ends)
            if is_linked[slice(*run)].any() and is_free[slice(*run)].all()
        }
        length = self._span[1] - self._span[0]
        return linked_runs | {(start, start + length) for start in self._copies}

    def _list_places(self, runs: set[Range]) -> Array:
        """Return the value of `places`, which has each run with each of its trims."""
        start_trims = {start: self._trims("start", start) for start in {run[0] for run in runs}}
        end_trims = {end: self._trims("end", end - 1) for end in {run[1] for run in runs}}
        characters = self._target.character_counts
        places = [
            (start, end, start_trim, end_trim)
            for start, end in sorted(runs)
            for start_trim in start_trims[start]
            for end_trim in end_trims[end]
            if start_trim + end_trim < characters[end] - characters[start]
        ]
        return np.array(places, int).reshape(-1, 4)

    def _linked_edges(self, is_linked: Array, is_free: Array) -> tuple[list[int], list[int]]:
        """Return the starts and the ends of the runs that gain most by their links."""
        linked_words = np.flatnonzero(is_linked)
        first = max(0, int(linked_words[0]) - _MAX_WORDS_PAST_LINKS)
        window = slice(first, int(linked_words[-1]) + _MAX_WORDS_PAST_LINKS + 1)
        is_allowed = (_run_sums(is_linked[window]) > 0) & (_run_sums(~is_free[window]) == 0)
        gains = np.where(is_allowed, _run_sums(self._gains[window]), -np.inf)
        starts = (first + np.argsort(-gains.max(1), kind="stable")[:_N_EDGES]).tolist()
        ends = (first + 1 + np.argsort(-gains.max(0), kind="stable")[:_N_EDGES]).tolist()
        best_start, best_end = starts[0], ends[0]
        for opener, closer in self._target.brackets.tolist():
            if (
                opener <= best_end + 1
                and best_start <= closer
                and not best_start < closer < best_end - 1
            ):
                starts += [opener, opener + 1]
                ends += [closer, closer + 1]
        return starts, ends

    def _trims(self, side: Side, index: int) -> list[int]:
        """Return how many characters of a target word an edge might leave out, starting with 0."""
        if self._target.is_tokenised:
            return [0]
        word = self._target.words[index]
        trims = {0, *self._target.contexts.affix_shares(word, side), self._copy_trim(side, word)}
        return sorted(
            trim for trim in trims if _may_cut(word, trim if side == "start" else len(word) - trim)
        )

    def _copy_trim(self, side: Side, word: str) -> int:
        """Return the length of the affix that a word adds to the span's edge word, or else 0."""
        stem = self._source.words[self._span[0] if side == "start" else self._span[1] - 1]
        has_stem = word.endswith(stem) if side == "start" else word.startswith(stem)
        trim = len(word) - len(stem)
        is_likely = len(stem) >= _MIN_STEM_CHARACTERS and trim <= MAX_AFFIX_CHARACTERS
        return trim if has_stem and is_likely else 0

    def _link_features(self, starts: Array, ends: Array) -> Features:
        """Describe the links of each run's words."""

        def total(values: Array) -> Array:
            """Add up a value of each target word over each run."""
            totals = np.concatenate([[0], np.cumsum(values)])
            return totals[ends] - totals[starts]

        span_links, n_words = self._links[slice(*self._span)], ends - starts
        gains, inside = total(self._gains), total(self._inside)
        best_links = span_links.max(1).clip(max=1)  # [words of the span]
        kept_partners = total(np.bincount(span_links.argmax(1), best_links, len(self._inside)))
        return {
            "gain behind the best run": (gains.max() - gains).clip(max=_MAX_COUNT),
            "mean link to the span": (inside / n_words).clip(max=1),
            "links to the span that are left out": (self._inside.sum() - inside).clip(
                0, _MAX_COUNT
            ),
            "links to other words": total(self._outside).clip(max=_MAX_COUNT),
            "unlinked words": total(self._unlinked).clip(max=_MAX_COUNT),
            "best partners that are left out": (best_links.sum() - kept_partners).clip(
                0, _MAX_COUNT
            ),
            "mean best link of the span's words": best_links.mean(),
            "unlinked words of the span": min((1 - best_links).sum(), _MAX_COUNT),
        }

    def _text_features(self, starts: Array, ends: Array) -> Features:
        """Compare each run's length, position and punctuation with the span's."""
        source, target, (start, end) = self._source, self._target, self._span
        source_at, target_at = source.character_counts, target.character_counts
        length_ratio = np.log(
            (target_at[ends] - target_at[starts] + 1)
            / ((source_at[end] - source_at[start]) * target_at[-1] / max(source_at[-1], 1) + 1)
        )
        distances = target_at[starts] / max(target_at[-1], 1) - source_at[start] / max(
            source_at[-1], 1
        )
        copies = np.array(self._copies, int)[:, None]
        holds_copy = ((starts <= copies) & (copies + end - start <= ends)).any(0)
        features: Features = {
            "log of the span's words": np.log(min(end - start, 12)),
            "log of the length ratio": length_ratio,
            "size of the length ratio": np.abs(length_ratio),
            "distance from the span's position": np.abs(distances),
            "target has a copy": bool(self._copies),
            "holds a copy": holds_copy,
            "is a copy": holds_copy & (ends - starts == end - start),
        }
        for name in "is punctuation", "is a stop", "has a digit", "is in upper case":
            surplus = target.count_between(name, starts, ends) - source.count_between(
                name, *self._span
            )
            features[f"more words than in the span: {name}"] = surplus.clip(-2, 2)
        in_source = _bracket_features(source, np.array([start]), np.array([end]))
        return features | _bracket_features(target, starts, ends) | with_prefix("span", in_source)

    def _edge_features(self, side: Side, gaps: Array, trims: Array) -> Features:
        """Describe one edge of each run, by the words just inside and outside it on both sides."""
        source, target = self._source, self._target
        source_gap, outwards = (self._span[0], -1) if side == "start" else (self._span[1], 1)
        inner, source_inner = (gaps, source_gap) if side == "start" else (gaps - 1, source_gap - 1)
        event: Event = "span start" if side == "start" else "span end"
        features = target.gap_features(gaps) | target.event_features(event, gaps)
        features |= with_prefix("source", source.gap_features(source_gap))
        features |= with_prefix("source", source.event_features(event, source_gap))
        for name, step in ("inner word", 0), ("outer word", outwards):
            words, source_word = inner + step, source_inner + step
            source_links = self._padded_row(source_word)
            features |= with_prefix(
                name,
                target.word_features(words)
                | self._word_link_features(words)
                | {
                    "link to the source's": np.sqrt(source_links[words + PADDING]),
                    "is the same as the source's": target.is_same_word(
                        words, source.word_at(source_word)
                    ),
                },
            )
            in_source = source.word_features(source_word) | {"best link": source_links.max()}
            features |= with_prefix(f"source's {name}", in_source)
        for name, step in ("second inner word", -outwards), ("second outer word", 2 * outwards):
            features |= with_prefix(name, self._word_link_features(inner + step))
        return features | self._trim_features(side, inner, trims)

    def _word_link_features(self, words: Array) -> Features:
        """Describe the links of these target words, which may lie just outside the text."""
        return {name: values[words + PADDING] for name, values in self._padded_word_links.items()}

    @cached_property
    def _padded_word_links(self) -> dict[str, Array]:
        """Return the values of `_word_link_features` for all the padded target words."""
        partners, best_links = self._links.argmax(1), self._links.max(1).clip(max=1)
        in_span = np.zeros(len(partners), bool)
        in_span[slice(*self._span)] = True
        rows = np.zeros((4, len(self._inside) + 2 * PADDING), np.float32)
        # The root makes weak links count, which often show what a function word belongs to.
        rows[:2, PADDING:-PADDING] = np.sqrt(np.minimum([self._inside, self._outside], 1))
        np.maximum.at(rows, (np.where(in_span, 2, 3), partners + PADDING), best_links)
        names = (
            "link to the span",
            "link elsewhere",
            "best partner in the span",
            "best partner elsewhere",
        )
        return dict(zip(names, rows, strict=True))

    def _padded_row(self, source_word: int) -> Array:
        """Return a source word's links to the padded target words, or zeros outside the source."""
        row = np.zeros(len(self._inside) + 2 * PADDING, np.float32)
        if 0 <= source_word < len(self._links):
            row[PADDING:-PADDING] = self._links[source_word].clip(max=1)
        return row

    def _trim_features(self, side: Side, inner: Array, trims: Array) -> Features:
        """Describe the affix that each edge leaves out of its word, and those that it could."""
        edges, rows = list(zip(inner.tolist(), trims.tolist(), strict=True)), {}
        for index, trim in set(edges):
            word = "" if self._target.is_tokenised else self._target.words[index]
            shares = self._target.contexts.affix_shares(word, side)
            copy_trim = self._copy_trim(side, word)
            rows[index, trim] = (
                trim > 0,
                shares.get(trim, 0),
                max((share for other, share in shares.items() if other > trim), default=0),
                0 < trim == copy_trim,
                trim < copy_trim,
            )
        names = (
            "cuts a word",
            "how often that affix is left out",
            "how often a longer affix is left out",
            "leaves a copy of the source's word",
            "could leave a copy of the source's word",
        )
        return dict(zip(names, np.array([rows[edge] for edge in edges]).T, strict=True))


def _bracket_features(text: WordTable, starts: Array, ends: Array) -> Features:
    """Say how each run of a text lies among the text's brackets and quotation marks."""
    openers, closers = text.brackets.T[:, :, None]  # Each has shape [pairs, 1].
    has_opener = (starts <= openers) & (openers < ends)
    has_closer = (starts <= closers) & (closers < ends)
    return {
        "splits a pair of brackets": (has_opener != has_closer).any(0),
        "splits a pair of quotation marks": text.count_between("is a quotation mark", starts, ends)
        % 2,
        "is a whole bracket": ((openers == starts) & (closers == ends - 1)).any(0),
        "fills a bracket": ((openers == starts - 1) & (closers == ends)).any(0),
        "lies in a bracket": ((openers < starts) & (closers >= ends)).any(0),
        "ends with a whole bracket": ((openers > starts) & (closers == ends - 1)).any(0),
    }


def _may_cut(word: str, offset: int) -> bool:
    """Return True unless a cut would part a letter from its marks, or lie in a number or markup."""
    if offset in (0, len(word)):
        return True
    is_in_number = word[offset - 1].isdigit() or word[offset].isdigit()
    is_in_number &= not any(map(str.isalpha, word[offset - 1 : offset + 1]))
    is_mark = unicodedata.category(word[offset]) in ("Mn", "Mc", "Me", "Cf")
    return not is_mark and not is_in_number and not find_protected(word)


def _run_sums(values: Array) -> Array:
    """Return a matrix whose cell [first, last] is the sum of `values[first : last + 1]`."""
    totals = np.concatenate([[0], np.cumsum(values)]).astype(np.float32)
    return totals[1:] - totals[:-1, None]
