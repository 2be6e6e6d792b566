"""Read machine translations whose errors people judged, as examples for the tagger."""

import json
import lzma
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recipes.tagger.examples import UNKNOWN, Example, SentenceEncoder
from recipes.tagger.texts import Passage, split_words
from shiftalign.checks.tagger.inputs import ComparedPair
from shiftalign.checks.tagger.tags import UNMATCHED, WRONG
from shiftalign.runtime.ops import Array
from shiftalign.text.segmenter import find_word_offsets

MLQE_PAIRS = ("en-de", "en-zh", "et-en", "ne-en", "ro-en", "ru-en", "si-en")
Record = dict[str, Any]
"""One line of a file in the public data's `review` folder."""

_SIDES = "source", "target"
_FAULT_OF_CATEGORY = {
    "Accuracy/Omission": UNMATCHED,
    "Accuracy/Addition": UNMATCHED,
    "Accuracy/Mistranslation": WRONG,
}
# These are judgements.
_WEIGHT_OF_SEVERITY = {"Major": 1.0, "Minor": 0.3}
_GOOD_QUALITY = 0.3
_SMALL_SHARE = 0.12


def read_records(data: Path, name: str) -> list[Record]:
    """Return the records of one file, such as 'train/mlqe.en-de'."""
    with lzma.open(data / f"review/{name}.jsonl.xz", "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def make_examples(
    records: Sequence[Record],
    label: Callable[[Record, ComparedPair], Example],
    encoder: SentenceEncoder,
) -> list[Example]:
    """Encode the records that are not too long, and label each with the given function."""
    pairs = [(split_words(record["source"]), split_words(record["target"])) for record in records]
    encoded = encoder.encode(side for pair in pairs for side in pair)
    usable = [index for index, pair in enumerate(pairs) if all(side in encoded for side in pair)]
    compared = encoder.compare(
        [(encoded[source], encoded[target]) for source, target in map(pairs.__getitem__, usable)]
    )
    return [label(records[index], pair) for index, pair in zip(usable, compared, strict=True)]


def label_by_quality(record: Record, pair: ComparedPair) -> Example:
    """Return the example of an MLQE record: its quality, and the words that were post-edited."""
    post_edited = []
    for side in _SIDES:
        tokens = [token.span() for token in re.finditer(r"\S+", record[side])]
        spans = [tokens[index] for index in record[f"{side}_bad"] if index < len(tokens)]
        post_edited.append(_words_within(record[side], spans))
    return Example(
        f"mlqe/{'-'.join(record['langs'])}",
        pair,
        np.full((len(pair.features), 3), UNKNOWN, np.float16),
        has_error=UNKNOWN,
        is_unrelated=0.0 if record["quality"] > 0 else UNKNOWN,
        has_large_surplus=(0.0, 0.0) if record["quality"] > _GOOD_QUALITY else (UNKNOWN, UNKNOWN),
        quality=record["quality"],
        post_edited=np.concatenate(post_edited),
    )


def label_by_marked_errors(record: Record, pair: ComparedPair) -> Example:
    """Return the example of an MQM record. A label is the share of the raters who marked it."""
    n_source = len(pair.source_choices)
    errors = [error for error in record["errors"] if _fault_of(error) is not None]
    faults = np.zeros((len(pair.features), 3), np.float32)
    weight_by_rater: dict[str, float] = {}
    for error in errors:
        weight, rater = _WEIGHT_OF_SEVERITY.get(error["severity"], 0.0), error["rater"]
        weight_by_rater[rater] = max(weight, weight_by_rater.get(rater, 0.0))
        if "start" in error:
            rows = slice(n_source) if error["side"] == "source" else slice(n_source, None)
            marked = _words_within(record[error["side"]], [(error["start"], error["end"])])
            faults[rows, _fault_of(error)] += marked * weight / record["n_raters"]
    # Raters mark a mistranslation in the target alone, and often overlook what another one marks.
    faults[:n_source, WRONG] = pair.source_choices @ faults[n_source:, WRONG]
    faults = (1.5 * faults).clip(0, 1)
    source_surplus, target_surplus = (
        0.0 if side.mean() < _SMALL_SHARE else UNKNOWN
        for side in np.split(faults[:, UNMATCHED], [n_source])
    )
    return Example(
        f"mqm/{'-'.join(record['langs'])}",
        pair,
        faults.astype(np.float16),
        has_error=min(1.0, sum(weight_by_rater.values()) / record["n_raters"]),
        has_large_surplus=(source_surplus, target_surplus),
    )


def has_omission_or_addition(record: Record) -> bool:
    """Return True if a rater of an MQM record marked an omission or an addition."""
    return any(_fault_of(error) == UNMATCHED for error in record["errors"])


def post_edited_passages(records: Iterable[Record]) -> list[Passage]:
    """Return the post-edits of MLQE's better translations, which serve as good translations."""
    passages = []
    for record in records:
        if record["quality"] > _GOOD_QUALITY:
            sides = map(split_words, (record["source"], record["post_edit"]))
            by_language = dict(zip(record["langs"], sides, strict=True))
            passages.append(Passage(by_language.pop("en"), by_language))
    return passages


def _fault_of(error: Record) -> int | None:
    """Return which of the tagger's faults a marked error is, or None if it is one of style."""
    return _FAULT_OF_CATEGORY.get(error["category"].partition(" ")[0])


def _words_within(text: str, spans: Sequence[tuple[int, int]]) -> Array:
    """Return, for each word of a text, 1 if it overlaps one of the character spans and else 0."""
    overlaps = [
        any(start < span_end and span_start < end for span_start, span_end in spans)
        for start, end in find_word_offsets(text)
    ]
    return np.array(overlaps, np.float16)
