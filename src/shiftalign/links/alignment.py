"""Define the results of aligning words and of pairing sentences, and helpers for sets of links."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import mul
from typing import Any, NamedTuple, TypeVar, cast

from shiftalign.errors import ShiftalignError
from shiftalign.links.grid import MAX_DRAWN_WORDS, draw_grids
from shiftalign.links.groups import Group, group_indices, spans_of_words
from shiftalign.links.result_columns import AlignmentRecord, as_lists
from shiftalign.text.arguments import to_builtin
from shiftalign.text.passages import DocumentSentence

_Similarity = TypeVar("_Similarity", bound=Any)  # It is one number, or an array of them.

Cell = tuple[int, int]
"""A source word's index and a target word's index, both from 0."""

# At a similarity of about this, a link counts half in a pair's score. It is low because right links
# between unrelated languages often have a low similarity. `benchmarks/jobs.py score` measures it.
_HALF_WEIGHT_SIMILARITY = 0.15

_KEYS_OF_WORDS_AND_LINKS = (
    "source_words",
    "target_words",
    "links",
    "probabilities",
    "source_offsets",
    "target_offsets",
)

DOUBTFUL_CONFIDENCE = 0.7
"""A bead under this confidence is in doubt. docs/results.md says how often one is right."""


class Link(NamedTuple):
    """A source word and a target word that correspond."""

    source: int
    """The index of the source word, from 0."""
    target: int
    """The index of the target word, from 0."""
    probability: float
    """The aligner's confidence in the link, from 0 to 1."""


@dataclass(frozen=True)
class Alignment:
    """One sentence pair's words and links. `str()` gives the links in Pharaoh format."""

    source: tuple[str, ...]
    """The words of the source sentence."""
    target: tuple[str, ...]
    """The words of the target sentence."""
    links: tuple[Link, ...] = ()
    """The links, sorted by source word and then by target word."""
    error: str | None = None
    """The reason why the pair was not aligned. It is None if it was, even with no link found."""
    warnings: tuple[str, ...] = ()
    """Any reasons to trust the links less."""
    source_offsets: tuple[tuple[int, int], ...] | None = None
    """The start and end of each source word in code points, if the input was raw text."""
    target_offsets: tuple[tuple[int, int], ...] | None = None
    """The start and end of each target word in code points, if the input was raw text."""
    similarities: tuple[float, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    """How alike the encoder finds each link's two words, from 0 to 1. This is not public API.

    It is empty for methods without an encoder. It matters in a very short pair, where a link is
    probable only because its words have no rivals.
    """

    @property
    def link_similarities(self) -> tuple[float, ...]:
        """Return how alike each link's two words are, or 1.0 if the method cannot tell.

        This is not public API.
        """
        return self.similarities + (1.0,) * (len(self.links) - len(self.similarities))

    def _score(self) -> float:
        """Return the value of `score`, which is computed only when it is asked for."""
        total = 0.0
        best_by_side = self._best_strengths(map(link_weight, self.link_similarities))
        for words, strengths in zip((self.source, self.target), best_by_side, strict=True):
            lengths = list(map(len, words))
            linked_share = sum(map(mul, lengths, strengths)) / (sum(lengths) or 1)
            # The sides count by their words, since a character says more in some scripts.
            total += linked_share * len(words)
        return total / (len(self.source) + len(self.target) or 1)

    # This is a property, and is declared as a field so that `pandas.DataFrame(results)` has it.
    score: float = field(
        default=cast(float, property(_score)), init=False, repr=False, compare=False
    )
    """A score from 0 to 1, which is low if the sentences do not translate each other.

    It is the mean probability of each word's best link. Within a side, a word counts by its
    length, so punctuation and short words that the other language leaves out count for little.
    With the default model, a link counts for less if the encoder finds its two words unlike.
    """

    @property
    def mean_link_strength(self) -> float:
        """Return the mean over all words of the best link's probability times its similarity.

        This is not public API. Stored weights were fitted to it, so it must not change.
        """
        source_best, target_best = self._best_strengths(self.link_similarities)
        return (sum(source_best) + sum(target_best)) / (len(source_best) + len(target_best) or 1)

    def _best_strengths(self, link_weights: Iterable[float]) -> tuple[list[float], list[float]]:
        """Return the highest weighted link probability of each source word and each target word."""
        source_best, target_best = [0.0] * len(self.source), [0.0] * len(self.target)
        for (i, j, probability), weight in zip(self.links, link_weights, strict=False):
            strength = probability * weight
            source_best[i] = max(source_best[i], strength)
            target_best[j] = max(target_best[j], strength)
        return source_best, target_best

    @property
    def source_unaligned(self) -> list[int]:
        """Return the indices of the source words that have no link."""
        linked = {link.source for link in self.links}
        return [i for i in range(len(self.source)) if i not in linked]

    @property
    def target_unaligned(self) -> list[int]:
        """Return the indices of the target words that have no link."""
        linked = {link.target for link in self.links}
        return [j for j in range(len(self.target)) if j not in linked]

    @property
    def source_coverage(self) -> float:
        """Return the share of the source words that have a link, from 0 to 1."""
        return len({link.source for link in self.links}) / (len(self.source) or 1)

    @property
    def target_coverage(self) -> float:
        """Return the share of the target words that have a link, from 0 to 1."""
        return len({link.target for link in self.links}) / (len(self.target) or 1)

    @property
    def groups(self) -> list[Group]:
        """Return the groups of words that belong together, for highlighting, in source order.

        Each linked word is in one group, with the partner of its most probable link. Two groups
        become one only if at least half of the possible links between them are there.
        """
        return [
            Group(
                tuple(sources),
                tuple(targets),
                self.source_offsets and spans_of_words(sources, self.source_offsets),
                self.target_offsets and spans_of_words(targets, self.target_offsets),
            )
            for sources, targets in group_indices(self.links)
        ]

    def by_source(self) -> list[list[int]]:
        """Return, for each source word, the indices of the target words linked to it."""
        return _partners_by_word(((i, j) for i, j, _ in self.links), len(self.source))

    def by_target(self) -> list[list[int]]:
        """Return, for each target word, the indices of the source words linked to it."""
        return _partners_by_word(((j, i) for i, j, _ in self.links), len(self.target))

    def to_dict(self) -> AlignmentRecord:
        """Return the alignment as plain values, under the same keys whatever the pair.

        The words are `source_words` and `target_words`. Each of the `links` is [source index,
        target index], and has its place in `probabilities`. Nothing is None: `error` is '' if there
        is none, and `warnings` is one text with a line for each.
        """
        return {
            "source_words": list(self.source),
            "target_words": list(self.target),
            "links": [[i, j] for i, j, _ in self.links],
            "probabilities": [probability for _, _, probability in self.links],
            "score": self.score,
            "source_coverage": self.source_coverage,
            "target_coverage": self.target_coverage,
            "source_unaligned": self.source_unaligned,
            "target_unaligned": self.target_unaligned,
            "source_offsets": as_lists(self.source_offsets),
            "target_offsets": as_lists(self.target_offsets),
            "groups": [
                {
                    "source": list(group.source),
                    "target": list(group.target),
                    "source_spans": as_lists(group.source_spans),
                    "target_spans": as_lists(group.target_spans),
                }
                for group in self.groups
            ],
            "error": self.error or "",
            "warnings": "\n".join(self.warnings),
        }

    def __str__(self) -> str:
        return " ".join([f"{i}-{j}" for i, j, _ in sorted(self.links)])

    def _repr_html_(self) -> str | None:
        """Return an SVG grid for a notebook, or None if the pair failed or is too long to draw."""
        if self.error or max(len(self.source), len(self.target)) > MAX_DRAWN_WORDS:
            return None
        probabilities = {(i, j): probability for i, j, probability in self.links}
        return draw_grids(self.source, self.target, {"links": probabilities})


def alignment_of_record(record: Mapping[str, Any]) -> Alignment:
    """Return the words, links and offsets in what `to_dict` gave, or in a line of JSONL."""
    try:
        if "source_words" not in record:
            record = _columns_of_json_line(record)
        source, target, cells, probabilities, *offsets = (
            to_builtin(record[name]) for name in _KEYS_OF_WORDS_AND_LINKS
        )
        links = [Link(i, j, p) for (i, j), p in zip(cells, probabilities, strict=True)]
        if not all(0 <= i < len(source) and 0 <= j < len(target) for i, j, _ in links):
            raise ShiftalignError("a link lies outside its sentences")
        source_offsets, target_offsets = (tuple(map(tuple, side)) or None for side in offsets)
    except (KeyError, TypeError, ValueError) as error:
        raise ShiftalignError(
            f"give the results of an Aligner, or their whole `to_dict`; not {record!r:.60}"
        ) from error
    return Alignment(
        tuple(source), tuple(target), tuple(links), None, (), source_offsets, target_offsets
    )


def _columns_of_json_line(record: Mapping[str, Any]) -> dict[str, Any]:
    """Return the words, links and offsets of a line that `align` wrote, as `to_dict` has them."""
    links = [to_builtin(link) for link in record["links"]]
    # A table may hold a link's indices as floats, and has NaN or None for a key that a line lacks.
    columns = {
        "links": [(int(i), int(j)) for i, j, _ in links],
        "probabilities": [probability for _, _, probability in links],
    }
    for side in "source", "target":
        words, offsets = to_builtin(record[side]), to_builtin(record.get(f"{side}_offsets"))
        if not isinstance(words, list | tuple):
            raise TypeError(f"{side} is not a list of words")
        columns[f"{side}_words"] = list(words)
        columns[f"{side}_offsets"] = offsets if isinstance(offsets, list) else []
    return columns


class Line(NamedTuple):
    """The output text for one sentence pair, with the problems to report about that pair."""

    text: str
    error: str | None
    warnings: tuple[str, ...]


def pharaoh(cells: Iterable[Cell]) -> str:
    """Format links as a sorted Pharaoh string, such as "0-0 1-2"."""
    return " ".join(f"{i}-{j}" for i, j in sorted(cells))


def transpose(cells: Iterable[Cell]) -> frozenset[Cell]:
    """Return the links with the source and target index of each one exchanged."""
    return frozenset((j, i) for i, j in cells)


def link_weight(similarity: _Similarity) -> _Similarity:
    """Return how much a link between words of this similarity counts in a score, from 0 to 1."""
    return similarity / (similarity + _HALF_WEIGHT_SIMILARITY * (1 - similarity))


def _partners_by_word(cells: Iterable[Cell], n_words: int) -> list[list[int]]:
    """Group (word, partner) index pairs into a list of partners for each of `n_words` words."""
    partners: list[list[int]] = [[] for _ in range(n_words)]
    for word, partner in cells:
        partners[word].append(partner)
    return partners


class _BeadValues(NamedTuple):
    """The five values that a bead compares by, and unpacks into."""

    source: tuple[int, ...]
    """The indices of the source sentences in their document, from 0."""
    target: tuple[int, ...]
    """The indices of the target sentences in their document, from 0."""
    source_text: str
    """The text of the source sentences."""
    target_text: str
    """The text of the target sentences."""
    confidence: float
    """The probability that exactly these sentences belong together, or have no partner."""


class Bead(_BeadValues):
    """Sentences that translate each other. One side is empty for a sentence with no partner."""

    source_file: str = ""
    """The source's file inside its folder or its book, or "" if neither input is one."""
    target_file: str = ""
    """The target's file, in the same way."""
    groups: tuple[Group, ...] = ()
    """The words that belong together, if they were aligned for a page. This is not public API."""
    source_sentences: tuple[DocumentSentence, ...] = ()
    """The source's sentences, each with its place in its document. This is not public API."""
    target_sentences: tuple[DocumentSentence, ...] = ()
    """The target's sentences, each with its place in its document. This is not public API."""

    def __str__(self) -> str:
        return f"{list(self.source)}:{list(self.target)}"
