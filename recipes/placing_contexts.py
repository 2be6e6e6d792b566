"""Fit what the text around a gap suggests, which needs no aligner and so can read much text."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from recipes.marked_text import PLACEHOLDER, CatalogueMessage, MarkedText, MarkedTranslation
from recipes.regression import fit
from shiftalign.characters import UNSPACED, needs_no_space
from shiftalign.placing.contexts import (
    TEMPLATES,
    ContextWeights,
    Event,
    Side,
    affixes_of,
    context_keys,
    first_word,
)
from shiftalign.placing.word_table import spaces_between, usual_spaces
from shiftalign.runtime.ops import Array
from shiftalign.text.segmenter import Offsets, find_word_offsets, words_at

# These numbers are a judgement.
_MIN_KEY_COUNT = 8
_MAX_KEYS: dict[Event, int] = {
    "missing word": 9000,
    "missing number": 4000,
    "span start": 3500,
    "span end": 3500,
}
_PENALTY = 1.0
_MIN_AFFIX_COUNT, _MIN_AFFIX_SHARE = 3, 0.03
_MIN_SUFFIX_SHARE = 0.8
_SHARE_WITH_DOUBLE_SPACES, _SHARE_WITH_TIDY_SPACES = 0.08, 0.15
_SPACE_IN_UNSPACED_TEXT = re.compile(rf"(?<=[{UNSPACED}]) (?=%)|(?<=\$[sd]) (?=[{UNSPACED}])")


class BareText(NamedTuple):
    """A translation without its placeholders, and the offset at which each one was."""

    text: str
    offsets: dict[str, int]


class _Gaps(NamedTuple):
    """The context keys of one text's gaps, and the gaps at which an event happens."""

    keys: list[tuple[str, ...]]
    happens_at: set[int]


def remove_codes(target: str, rng: random.Random) -> BareText:
    """Take the placeholders or the line break out of a translation, as people and programs do.

    Mostly the doubled spaces are then collapsed. Sometimes they stay, and sometimes the space
    before a stop goes too, so that the scorer does not rely on either.
    """
    chance, text, offsets = rng.random(), "", {}
    if int(chance * 1000) % 2:  # Only some translators space a placeholder in unspaced text.
        target = _SPACE_IN_UNSPACED_TEXT.sub("", target)
    for index, part in enumerate(re.split(r"(%\d\$[sd]|\n+)", target)):
        if index % 2:
            offsets[part] = len(text)
            text += " " * (part[0] == "\n" and not needs_no_space(text[-1:]) and text[-1:] != " ")
        elif chance < _SHARE_WITH_DOUBLE_SPACES:
            text += part
        elif chance > 1 - _SHARE_WITH_TIDY_SPACES and part.startswith(tuple(".,:;?!)")):
            text = text.rstrip() + part
        else:
            text += part.lstrip(" ") if text[-1:] in ("", " ") else part
    return BareText(text if chance < _SHARE_WITH_DOUBLE_SPACES else text.rstrip(), offsets)


def gap_at(words: Offsets, offset: int) -> int | None:
    """Return the gap that a character offset lies in, or None if it lies inside a word."""
    if any(start < offset < end for start, end in words):
        return None
    return sum(end <= offset for _, end in words)


def word_offsets(text: str, *, is_tokenised: bool) -> Offsets:
    """Return the offsets of a text's words, which only spaces divide if it is tokenised."""
    if is_tokenised:
        return tuple(word.span() for word in re.finditer("[^ ]+", text))
    return find_word_offsets(text, with_markup=True)


def fit_contexts(
    translations: Sequence[MarkedTranslation],
    messages: Sequence[CatalogueMessage],
    rng: random.Random,
) -> ContextWeights:
    """Fit the weights to these translations' spans, and to these messages' placeholders."""
    texts = [(translation.target, translation.is_tokenised) for translation in translations]
    # English comes from only some of the sources, so that it is one language among the others.
    sources = {item.source.text: (item.source, item.is_tokenised) for item in translations[::8]}
    one_liners = [message for message in messages if "\n" not in message.source]
    targets = [message.target for message in one_liners]
    examples = _span_examples([*texts, *sources.values()]) | _placeholder_examples(
        [*targets, *dict.fromkeys(message.source for message in one_liners)], rng
    )
    return ContextWeights(
        {event: _fit_event(gaps, _MAX_KEYS[event]) for event, gaps in examples.items()},
        _count_affixes(marked for marked, is_tokenised in texts if not is_tokenised),
        _find_placeholder_suffixes(targets),
    )


def _span_examples(texts: Iterable[tuple[MarkedText, bool]]) -> dict[Event, list[_Gaps]]:
    """Return where spans start and end in these texts, each given with whether it is tokenised."""
    examples: dict[Event, list[_Gaps]] = {"span start": [], "span end": []}
    for marked, is_tokenised in texts:
        words = word_offsets(marked.text, is_tokenised=is_tokenised)
        keys = _keys_of(marked.text, words, is_tokenised=is_tokenised)
        starts, ends = zip(*(span for _, span in marked.spans), strict=True)
        examples["span start"].append(_Gaps(keys, _gaps_at(words, starts)))
        examples["span end"].append(_Gaps(keys, _gaps_at(words, ends)))
    return examples


def _placeholder_examples(texts: Iterable[str], rng: random.Random) -> dict[Event, list[_Gaps]]:
    """Take the placeholders out of these texts, and return where words and numbers are missing."""
    examples: dict[Event, list[_Gaps]] = {"missing word": [], "missing number": []}
    for text, offsets in (remove_codes(text, rng) for text in texts):
        words = word_offsets(text, is_tokenised=False)
        keys = _keys_of(text, words, is_tokenised=False)
        examples["missing word"].append(_Gaps(keys, _gaps_at(words, offsets.values())))
        if numbers := [offset for code, offset in offsets.items() if code.endswith("d")]:
            examples["missing number"].append(_Gaps(keys, _gaps_at(words, numbers)))
    return examples


def _keys_of(text: str, offsets: Offsets, *, is_tokenised: bool) -> list[tuple[str, ...]]:
    """Return the context keys of each gap between these words of a text."""
    words = words_at(text, offsets)
    return context_keys(
        words, usual_spaces(words) if is_tokenised else spaces_between(text, offsets)
    )


def _gaps_at(words: Offsets, offsets: Iterable[int]) -> set[int]:
    """Return the gaps that these character offsets lie in."""
    return {gap for offset in offsets if (gap := gap_at(words, offset)) is not None}


def _fit_event(texts: Sequence[_Gaps], max_keys: int) -> dict[str, dict[str, float]]:
    """Fit a logistic regression on the gaps' keys, and then again on the keys that matter most."""
    numbers: list[dict[str, int]] = [{} for _ in TEMPLATES]
    rows = [row for text in texts for row in text.keys]
    labels = np.array(
        [gap in text.happens_at for text in texts for gap in range(len(text.keys))], bool
    )
    columns = []
    names: list[tuple[str, str]] = []
    for index, (template, number_of) in enumerate(zip(TEMPLATES, numbers, strict=True)):
        column = [number_of.setdefault(row[index], len(number_of)) for row in rows]
        columns.append(np.array(column, int) + len(names))
        names += [(template, key) for key in number_of]
    keys = np.array(columns)  # [templates, gaps]
    counts = np.bincount(keys.ravel(), minlength=len(names))
    kept = np.flatnonzero(counts >= _MIN_KEY_COUNT)
    for _ in range(2):
        weights = _fit_keys(keys, labels, kept, len(names))
        n_events = np.bincount(keys[:, labels].ravel(), minlength=len(names))[kept]
        importance = np.abs(weights) * np.sqrt(1 + n_events + labels.mean() * counts[kept])
        best = np.sort(np.argsort(-importance, kind="stable")[:max_keys])
        kept, weights = kept[best], weights[best]
    tables: dict[str, dict[str, float]] = {template: {} for template in TEMPLATES}
    for (template, key), weight in sorted(
        zip((names[n] for n in kept), weights.tolist(), strict=True)
    ):
        tables[template][key] = round(weight, 1)
    return tables


def _fit_keys(keys: Array, labels: Array, kept: Array, n_keys: int) -> Array:
    """Return the weights of the `kept` keys, as log odds above those of an average gap."""
    if not len(kept):
        return np.zeros(0)
    positions = np.full(n_keys, len(kept))
    positions[kept] = np.arange(len(kept))
    features = positions[keys]  # The keys that are not kept share one position, with no weight.
    prior = np.log((labels.sum() + 1) / ((~labels).sum() + 1))
    # The optimiser moves faster if a common key's weight is in smaller units than a rare one's.
    scales = np.sqrt(1 + 0.05 * np.bincount(features.ravel())[: len(kept)])

    def loss(weights: Array) -> tuple[float, Array]:
        """Return the penalised sum of the gaps' cross-entropies, and its gradient."""
        logits = prior + np.append(weights, 0)[features].sum(0)
        errors = 1 / (1 + np.exp(-logits)) - labels
        gradient = np.sum([np.bincount(row, errors, len(kept) + 1) for row in features], 0)
        value = np.logaddexp(0, logits).sum() - logits[labels].sum() + _PENALTY * weights @ weights
        return value, gradient[:-1] + 2 * _PENALTY * weights

    weights = fit(loss, list(map(str, kept)), scales, penalty=0, max_iterations=30)
    return np.array(list(weights.values()))


def _count_affixes(texts: Iterable[MarkedText]) -> dict[Side, dict[str, float]]:
    """Return how often each affix is left out, of the words at a span's edge that have it."""
    n_seen: Counter[tuple[Side, str]] = Counter()
    n_left_out: Counter[tuple[Side, str]] = Counter()
    for text, spans in texts:
        for start, end in word_offsets(text, is_tokenised=False):
            for _, (first, last) in spans:
                if start <= first < end:
                    n_seen.update(
                        ("start", affix) for affix in affixes_of(text[start:end], "start")
                    )
                    n_left_out["start", text[start:first]] += 1
                if start < last <= end:
                    n_seen.update(("end", affix) for affix in affixes_of(text[start:end], "end"))
                    n_left_out["end", text[last:end]] += 1
    shares: dict[Side, dict[str, float]] = {"start": {}, "end": {}}
    for (side, affix), n_words in sorted(n_seen.items()):
        share = n_left_out[side, affix] / (n_words + 1)
        if n_left_out[side, affix] >= _MIN_AFFIX_COUNT and share >= _MIN_AFFIX_SHARE:
            shares[side][affix] = round(share, 2)
    return shares


def _find_placeholder_suffixes(targets: Iterable[str]) -> list[str]:
    """Return the words of spaced scripts that nearly always touch the placeholder before them."""
    n_touching: Counter[str] = Counter()
    n_spaced: Counter[str] = Counter()
    for target in targets:
        for placeholder in PLACEHOLDER.finditer(target):
            after = target[placeholder.end() :]
            (n_spaced if after.startswith(" ") else n_touching)[first_word(after.lstrip())] += 1
    return sorted(
        word
        for word, count in n_touching.items()
        if word.lstrip("(").isalpha()
        and not needs_no_space(word)
        and count >= max(_MIN_AFFIX_COUNT, _MIN_SUFFIX_SHARE * (count + n_spaced[word]))
    )
