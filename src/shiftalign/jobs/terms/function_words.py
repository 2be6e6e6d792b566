"""Find a corpus's function words. No term starts or ends with one."""

from collections import Counter
from collections.abc import Sequence

from shiftalign.jobs.terms.sides import Side, folded

_LEAST_COVERAGE = 0.2  # Of a side's words, by the stop list of its language.
_MOST_PAIRS_COUNTED = 50_000
_COMMON, _SHORT, _OFTEN_UNLINKED, _FEWEST_USES = 0.005, 3, 0.5, 5


class FunctionWords:
    """Stop lists also hold words such as 'name' and 'system', but seldom those of both languages.

    So a listed word counts only if most of its uses are linked to a listed word, or to none.
    """

    def __init__(self) -> None:
        self._n_pairs = 0
        self._uses: list[Counter[tuple[str, str]]] = [Counter(), Counter()]
        """For each side: each word with its longest partner, or with ''."""

    def add(self, sides: Sequence[Side]) -> None:
        self._n_pairs += 1
        if self._n_pairs > _MOST_PAIRS_COUNTED:
            return
        for side, other, uses in zip(sides, sides[::-1], self._uses, strict=True):
            for word, partners in zip(side.words, side.partners, strict=True):
                partner = max((other.words[k] for k in partners), key=len, default="")
                uses[folded(word), folded(partner)] += 1

    def found(self) -> list[set[str]]:
        """For each side, in lower case."""
        counts = [_word_counts(uses) for uses in self._uses]
        listed = [_stop_list(*both) for both in zip(counts, self._uses, strict=True)]
        found = []
        for k, uses in enumerate(self._uses):
            n_with_content: Counter[str] = Counter()
            for (word, partner), n in uses.items():
                if len(partner) > 1 + partner.isascii() and partner not in listed[1 - k]:
                    n_with_content[word] += n
            found.append({w for w in listed[k] if 2 * n_with_content[w] <= counts[k][w]})
            found[k] |= {w for w in listed[k] if _is_common_and_short(w, counts[k])}
        return found


def _word_counts(uses: Counter[tuple[str, str]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for (word, _), n in uses.items():
        if any(map(str.isalpha, word)):
            counts[word] += n
    return counts


def _stop_list(counts: Counter[str], uses: Counter[tuple[str, str]]) -> set[str]:
    """The one that covers most of the text. For a language with none, the counts must tell."""
    from stopwordsiso import langs, stopwords

    def coverage(words: set[str]) -> int:
        return sum(counts[word] for word in words)

    best = max((stopwords(code) for code in sorted(langs())), key=coverage)
    elided = {word for word in counts if len(word) <= _SHORT and "'" in (word[0], word[-1])}
    if coverage(best) >= _LEAST_COVERAGE * counts.total():
        return best | elided
    frequent = [word for word, n in counts.items() if n >= _FEWEST_USES]
    unlinked = {word for word in frequent if uses[word, ""] >= _OFTEN_UNLINKED * counts[word]}
    cased = {word for word in frequent if word.islower() and _is_common_and_short(word, counts)}
    return best | elided | unlinked | cased


def _is_common_and_short(word: str, counts: Counter[str]) -> bool:
    is_short = len(word) <= (_SHORT if word.islower() else 1)
    return is_short and counts[word] > 0 and counts[word] >= _COMMON * counts.total()
