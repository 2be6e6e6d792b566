"""Find the function words of a corpus, which may not start or end a term."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from shiftalign.terminology.forms import WordForms

# All of these are judgements.
_MIN_STOP_LIST_COVERAGE = 0.2  # A stop list that covers fewer tokens is for another language.
_MIN_COMMON_WORD_SHARE = 0.005  # A word is common if it makes up this share of the tokens.
_MAX_SHORT_WORD_LENGTH = 3
_MIN_UNLINKED_SHARE = 0.5  # Without a stop list, a word this often unlinked is a function word.
_MIN_OCCURRENCES = 5  # Without a stop list, rarer words are not judged.

LinkCounts = Counter[tuple[str, str]]
"""How often each folded word is linked to each partner. The partner of an unlinked word is ''."""


class FunctionWords(NamedTuple):
    """The folded words of one side of a corpus that carry little meaning."""

    confirmed: set[str]
    """The words that the corpus uses as function words."""
    listed: set[str]
    """All words of the language's stop list."""


def find_function_words(
    link_counts: Sequence[LinkCounts], forms: Sequence[WordForms]
) -> list[FunctionWords]:
    """Return the function words of a corpus's source, and those of its target.

    Stop lists also hold content words such as 'name' and 'system', but seldom in both languages.
    So a listed word counts only if it is mostly linked to another listed word, or to nothing.
    """
    listed = list(map(_stop_words, link_counts, forms))
    return [
        FunctionWords(_confirmed_stop_words(listed[side], listed[1 - side], counts), listed[side])
        for side, counts in enumerate(link_counts)
    ]


def _confirmed_stop_words(
    stop_words: set[str], other_stop_words: set[str], link_counts: LinkCounts
) -> set[str]:
    """Return the stop words that are common and short, or seldom linked to a content word."""
    word_counts = _count_words(link_counts)
    n_content_links: Counter[str] = Counter()
    for (word, partner), count in link_counts.items():
        min_content_length = 3 if partner.isascii() else 2
        if len(partner) >= min_content_length and partner not in other_stop_words:
            n_content_links[word] += count
    return {
        word
        for word in stop_words
        if 2 * n_content_links[word] <= word_counts[word] or _is_common_and_short(word, word_counts)
    }


def _count_words(link_counts: LinkCounts) -> Counter[str]:
    """Count the occurrences of each word that has a letter in it."""
    word_counts: Counter[str] = Counter()
    for (word, _), count in link_counts.items():
        if any(map(str.isalpha, word)):
            word_counts[word] += count
    return word_counts


def _stop_words(link_counts: LinkCounts, forms: WordForms) -> set[str]:
    """Return the published stop list that covers most of one side, plus elided forms such as l'.

    If no list covers enough, the words that behave like function words are added.
    """
    from stopwordsiso import langs, stopwords

    word_counts = _count_words(link_counts)

    def n_tokens_covered(words: set[str]) -> int:
        """Count the tokens of the corpus that are among these words."""
        return sum(word_counts[word] for word in words)

    # The corpus may be in another language than was identified, so every list is tried.
    best_list = max((stopwords(code) for code in sorted(langs())), key=n_tokens_covered)
    best_list = set(map(forms.fold, best_list))
    short_words = (word for word in word_counts if len(word) <= _MAX_SHORT_WORD_LENGTH)
    elided_forms = {word for word in short_words if "'" in (word[0], word[-1])}
    if n_tokens_covered(best_list) >= _MIN_STOP_LIST_COVERAGE * word_counts.total():
        return best_list | elided_forms
    return best_list | elided_forms | _guess_function_words(word_counts, link_counts)


def _guess_function_words(word_counts: Counter[str], link_counts: LinkCounts) -> set[str]:
    """Return the words that are often unlinked, or common and short in a script with case."""
    function_words = set()
    for word, count in word_counts.items():
        if count < _MIN_OCCURRENCES:
            continue
        is_often_unlinked = link_counts[word, ""] >= _MIN_UNLINKED_SHARE * count
        if is_often_unlinked or (word.islower() and _is_common_and_short(word, word_counts)):
            function_words.add(word)
    return function_words


def _is_common_and_short(word: str, word_counts: Counter[str]) -> bool:
    """Return True for a common word of up to three letters, or one in a script without case."""
    max_length = _MAX_SHORT_WORD_LENGTH if word.islower() else 1
    if len(word) > max_length or word_counts[word] == 0:
        return False
    return word_counts[word] >= _MIN_COMMON_WORD_SHARE * word_counts.total()
