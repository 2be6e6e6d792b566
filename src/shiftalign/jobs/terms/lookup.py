"""How a word or phrase is translated in a corpus, with examples."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.jobs.terms.extraction import as_many, checked_sides
from shiftalign.jobs.terms.sides import Side, folded
from shiftalign.links.alignment import Alignment
from shiftalign.text.terms import MAX_TERM_CHARACTERS, term_key
from shiftalign.text.values import each_checked
from shiftalign.text.words import is_punctuation

MARKS = "[[", "]]"

_N_EXAMPLES = 3
_WIDEST_GAP = 2  # Words between two of a translation's, which count as part of it.


class Rendering(NamedTuple):
    """One way in which a term is translated."""

    translation: str
    """Empty where the term is linked to nothing. Parts that stand apart are joined by ' … '."""
    count: int  # type: ignore[assignment]
    side: str
    """Where the term itself stands: 'source' or 'target'."""
    examples: tuple[tuple[str, str], ...]
    """Up to three (source, target), with the term and its translation in [[ and ]]."""


def look_up(term: str, alignments: Iterable[Alignment]) -> list[Rendering]:
    """The commonest first. Whole words match, on either side and in any letter case."""
    wanted = search_key(term)
    spellings: dict[tuple[str, str], Counter[str]] = {}
    examples: dict[tuple[str, str], dict[tuple[str, str], None]] = {}
    for sides in each_checked(checked_sides, as_many(alignments), "alignment"):
        for name, (own, other) in ("source", sides), ("target", sides[::-1]):
            for match in _matches(wanted, own):
                runs = _runs(match, own, other)
                translation = " … ".join(other.text(run.start, run.stop) for run in runs)
                if name == "target" and _bare(translation) == wanted:
                    continue  # It was left as it is, and has been counted in the source.
                key = name, folded(translation)
                spellings.setdefault(key, Counter())[translation] += 1
                if len(examples.setdefault(key, {})) < _N_EXAMPLES:
                    first, second = _marked(own, [match]), _marked(other, runs)
                    examples[key][(first, second) if name == "source" else (second, first)] = None
    found = [
        Rendering(
            max(own, key=lambda text: (own[text], text)), own.total(), key[0], (*examples[key],)
        )
        for key, own in spellings.items()
    ]
    return sorted(found, key=lambda k: (k.side, not k.translation, -k.count, k.translation))


def search_key(term: str) -> str:
    if not isinstance(term, str) or not _bare(term) or len(term) > MAX_TERM_CHARACTERS:
        raise ShiftalignError(
            f"a term to look up has 1 to {MAX_TERM_CHARACTERS} characters, not {term!r:.60}"
        )
    return _bare(term)


def may_hold(texts: Iterable[str], key: str) -> bool:
    """A quick test, so that only such pairs need be aligned. `key` is from `search_key`."""
    return any(key in _bare(text) for text in texts)


def _bare(text: str) -> str:
    """Without spaces, since the term and the corpus may be cut into words differently."""
    return term_key(text).replace(" ", "")


def _matches(wanted: str, side: Side) -> Iterator[range]:
    words = [_bare(word) for word in side.words]
    for start, word in enumerate(words):
        text, end = word, start + 1
        while word and text != wanted and wanted.startswith(text) and end < len(words):
            text, end = text + words[end], end + 1
        if text == wanted:
            yield range(start, end)


def _runs(match: range, own: Side, other: Side) -> list[range]:
    """The other side's words that translate these. A gap is filled unless it translates others."""
    linked = sorted({j for i in match for j in own.partners[i]})
    linked = [j for j in linked if not is_punctuation(other.words[j])] or linked
    runs: list[range] = []
    for j in linked:
        gap = range(runs[-1].stop, j) if runs else range(0)
        is_own = all(i in match for k in gap for i in other.partners[k])
        if runs and len(gap) <= _WIDEST_GAP and is_own:
            runs[-1] = range(runs[-1].start, j + 1)
        else:
            runs.append(range(j, j + 1))
    return runs


def _marked(side: Side, runs: Sequence[range]) -> str:
    words = list(side.words)
    for run in runs:
        words[run.start] = MARKS[0] + words[run.start]
        words[run.stop - 1] += MARKS[1]
    return side._replace(words=tuple(words)).text()
