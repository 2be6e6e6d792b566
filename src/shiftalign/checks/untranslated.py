"""Find text that was copied from the source instead of being translated.

Names, code and symbols are rightly the same in both languages, so only ordinary words count.
"""

from difflib import SequenceMatcher
from functools import cache
from itertools import chain

import numpy as np
import regex

from shiftalign.checks.aligned_batch import AlignedBatch
from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding, Severity, quoted
from shiftalign.runtime.ops import Array
from shiftalign.text.identification import identify_languages
from shiftalign.text.languages import (
    base_language,
    is_identifiable,
    likeliest_language,
    same_base,
    usual_scripts,
)
from shiftalign.text.word_cache import word_cache

# These are judgements.
_MAX_NAME_WORDS = 2
_MIN_COPIED_WORDS = 3
_MIN_PART_WORDS = 6
_MIN_PART_COMMON_WORDS = 4
_MIN_PART_LEAD = 2.0
_MIN_CODE_SHARE = 0.3
_MIN_COMMAND_CODE_SHARE = 0.1
_MAX_COMPARED_WORDS = 2000
_MAX_STOP_WORD_LENGTH = 4

# A stretch between spaces is code if it has a sign that prose does not put in or beside a word.
_CODE = regex.compile(
    r"(?<!\S)(?=\S{0,80}?(?:[_=|\\<>{}$#@^~]|[a-zA-Z]\(|\w\[|\(\)|&&|::|[a-zA-Z][./][a-zA-Z]"
    r"|[a-z][A-Z]|[a-z]\d|(?<![\w-])--?[a-zA-Z]))[!-~]+(?!\S)"
)
_COMPOUND_START = regex.compile(r"\p{L}-")
_QUOTED = regex.compile(r"[\"“„«»「『《‘'(（\[*_]\s?$")
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\W*$")


def screen_untranslated(batch: AlignedBatch, cutoff: float) -> Array:
    """Return for each pair whether its sides share enough words for the target to be a copy."""
    source, target = batch.alignments.sides
    folded_words = [list(map(str.casefold, words.distinct)) for words in (source, target)]
    numbers = {word: number for number, word in enumerate(chain(*folded_words))}
    source_keys, target_keys = (  # A key stands for one word of one pair, in any letter case.
        np.array([numbers[word] for word in folded], np.intp)[words.numbers]
        + words.pair_indices * sum(map(len, folded_words))
        for words, folded in zip((source, target), folded_words, strict=True)
    )
    source_keys = np.append(np.sort(source_keys), np.iinfo(np.intp).max)
    is_copied = source_keys[source_keys.searchsorted(target_keys)] == target_keys
    is_word = target.map(_starts_with_letter, bool)
    is_counted = np.zeros_like(is_word)
    is_counted[np.unique(target_keys, return_index=True)[1]] = True
    is_counted &= is_word
    n_shared, n_words = target.sum(is_counted & is_copied), target.sum(is_counted)
    n_common = target.sum(is_copied & is_word & target.map(_is_common, bool))
    has_run = target.sum(is_copied & np.roll(is_copied, 1) & np.roll(is_copied, 2)) > 0
    is_mostly_shared = (n_shared > 0) & (2 * n_shared >= n_words)
    return is_mostly_shared | (has_run & (np.minimum(n_shared, n_common) >= _MIN_COPIED_WORDS))


@word_cache
def _starts_with_letter(word: str) -> bool:
    """Return True if a word's first character is a letter."""
    return word[0].isalpha()


def find_untranslated(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report a target that copies the source, or a long part of it.

    The whole target counts as a copy if at least `cutoff` of its ordinary words are the source's.
    """
    source_words, target_words = (
        {word.casefold() for word in words if word[0].isalpha()} for words in pair.words
    )
    shared = source_words & target_words
    is_mostly_shared = bool(shared) and 2 * len(shared) >= len(target_words)
    n_common = sum(_is_common(word) for word in pair.words[1] if word.casefold() in shared)
    shares_run = min(len(shared), n_common) >= _MIN_COPIED_WORDS and _shares_run(pair)
    if not (is_mostly_shared or shares_run) or _are_variants(*pair.langs):
        return []
    if severity := _judge_whole(pair, cutoff):
        spans = (((0, len(text)),) for text in pair.texts)
        return [Finding("untranslated", severity, "The target is not translated.", *spans)]
    return _copied_parts(pair) if shares_run and cutoff < 1 else []


def _shares_run(pair: AlignedRow) -> bool:
    """Return True if both sides have the same three words in a row, which is a quick first test."""
    source, target = (zip(words, words[1:], words[2:], strict=False) for words in pair.words)
    return not set(source).isdisjoint(target)


def _are_variants(source: str | None, target: str | None) -> bool:
    """Return True for two variants of one language, such as en-US and en-GB."""
    return bool(source and target and source != target and same_base(source, target))


def _plain_words(pair: AlignedRow, side: int) -> list[tuple[str, int, int]]:
    """Return a side's words that are in no placeholder or code, each with its start and end."""
    text = pair.texts[side]
    matches = _CODE.finditer(text) if _count_code(text) else ()
    code = {offset for match in matches for offset in range(*match.span())}
    return [
        (text[start:end], start, end)
        for start, end in pair.offsets(side)
        if pair.prose[side][start].isalpha() and start not in code
        if not _COMPOUND_START.match(text, max(start - 2, 0), start)  # Count a compound once.
    ]


@word_cache
def _is_common(word: str) -> bool:
    """Return True for a word that is neither a name nor a single letter."""
    return not word[0].isupper() and (len(word) > 1 or not word.isascii())


def _judge_whole(pair: AlignedRow, cutoff: float) -> Severity | None:
    """Return how grave it is that the whole target copies the source, or None if it does not."""
    text = pair.texts[1]
    if not _is_sentence(text) and _is_code(text):
        return None
    source, target = ([word for word, *_ in _plain_words(pair, side)] for side in (0, 1))
    folded_source = list(map(str.casefold, source))
    if folded_source == list(map(str.casefold, target)):
        return _judge_same_words(pair, target)
    common_words, vocabulary = list(filter(_is_common, target)), set(folded_source)
    n_copied = sum(word.casefold() in vocabulary for word in common_words)
    if n_copied < max(_MIN_COPIED_WORDS, cutoff * len(common_words)) or _is_code(text):
        return None
    return "warning" if _may_be_target_language(pair, " ".join(target)) else "error"


def _judge_same_words(pair: AlignedRow, words: list[str]) -> Severity | None:
    """Return how grave it is that both sides have just these words, or None if it is usual."""
    text = pair.texts[1]
    if len(words) < 2 or not any(map(_is_common, words)) or _is_name(text):
        return _judge_capitalised(pair, words)
    # A command such as 'sudo apt install curl' is in lower case, and is no sentence.
    is_lower_case = text.isascii() and text.lstrip()[0].islower() and not _SENTENCE_END.search(text)
    return "warning" if is_lower_case and not _has_function_word(words, pair) else "error"


def _judge_capitalised(pair: AlignedRow, words: list[str]) -> Severity | None:
    """Return how grave it is to copy one word, or capitalised words, which may be a name."""
    text = pair.texts[1]
    if len(words) <= _MAX_NAME_WORDS:
        return "warning" if words and not text.isupper() and _scripts_differ(pair) else None
    is_title = _has_function_word(words, pair) and not _is_name(text)
    is_shouted = len(words) > _MIN_COPIED_WORDS and text.isupper()
    return "error" if _is_sentence(text) or is_title or is_shouted else "warning"


def _is_sentence(text: str) -> bool:
    """Return True if a text starts and ends as a sentence does."""
    return bool(_SENTENCE_END.search(text)) and not text.lstrip()[:1].islower()


def _is_code(text: str) -> bool:
    """Return True if a text has much code, or starts as no sentence does and has a little."""
    n_code, n_stretches = _count_code(text), len(text.split())
    starts_as_code = text.lstrip()[:1].isascii() and not text.lstrip()[:1].isupper()
    return n_code >= _MIN_CODE_SHARE * n_stretches or (
        starts_as_code and n_code >= _MIN_COMMAND_CODE_SHARE * n_stretches
    )


def _count_code(text: str) -> int:
    """Return how many of a text's stretches between spaces are code."""
    return sum(map(_is_code_stretch, text.split()))


@word_cache
def _is_code_stretch(stretch: str) -> bool:
    """Return True if a stretch of text with no space is code."""
    return _CODE.match(stretch) is not None


def _is_name(text: str) -> bool:
    """Return True for capitalised words with an acronym or a number, as an address has."""
    words = text.split()
    n_lower_case = sum(word[0].islower() for word in words)
    has_label = any(word.isupper() or word.isdecimal() for word in words if len(word) > 1)
    return has_label and 4 * n_lower_case < len(words)


def _scripts_differ(pair: AlignedRow) -> bool:
    """Return True if both languages are known, and share no script."""
    source, target = (usual_scripts(tag) if tag else frozenset() for tag in pair.langs)
    return bool(source and target) and source.isdisjoint(target)


def _has_function_word(words: list[str], pair: AlignedRow) -> bool:
    """Return True if any of the words is in the stop list of the source's language."""
    stop_words = _stop_words(base_language(pair.langs[0] or identify_languages(pair.texts[:1])[0]))
    return any(word.casefold() in stop_words for word in words)


@cache
def _stop_words(language: str) -> frozenset[str]:
    """Return the short words of a language's published stop list. The long ones include nouns."""
    from stopwordsiso import stopwords

    return frozenset(word for word in stopwords(language) if 1 < len(word) <= _MAX_STOP_WORD_LENGTH)


def _may_be_target_language(pair: AlignedRow, text: str) -> bool:
    """Return True if copied words may be right as they are, since close languages share many."""
    language = pair.langs[1]
    if language is None or not is_identifiable(language):
        return False
    return likeliest_language(text, language)[1] < _MIN_PART_LEAD


def _copied_parts(pair: AlignedRow) -> list[Finding]:
    """Return a finding for each long run of words that the target has just as the source does."""
    source, target = (_plain_words(pair, side)[:_MAX_COMPARED_WORDS] for side in (0, 1))
    source_words, target_words = ([word for word, *_ in words] for words in (source, target))
    matcher = SequenceMatcher(None, source_words, target_words)
    findings = []
    for source_index, target_index, size in matcher.get_matching_blocks():
        run = target[target_index : target_index + size]
        words = [word for word, *_ in run]
        if size < _MIN_PART_WORDS or sum(map(_is_common, words)) < _MIN_PART_COMMON_WORDS:
            continue
        start, end = run[0][1], run[-1][2]
        part = pair.texts[1][start:end]
        if _is_code(part) or _may_be_target_language(pair, part):
            continue
        # A title, a quotation or a list of names is often left in its own language.
        is_set_off = _QUOTED.search(pair.texts[1], max(start - 2, 0), start)
        is_prose = _has_function_word(words, pair) and 3 * sum(map(_is_common, words)) >= 2 * size
        severity: Severity = "error" if is_prose and not is_set_off else "warning"
        source_span = source[source_index][1], source[source_index + size - 1][2]
        message = f"The target leaves {quoted(part)} untranslated."
        findings.append(Finding("untranslated", severity, message, (source_span,), ((start, end),)))
    return findings
