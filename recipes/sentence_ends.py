"""Fit the regression that says how likely a sentence is to end at a place, for `pairing.py`.

It learns from NTREX, whose lines are joined into paragraphs. The end of a line is the end of a
sentence, and any other place is taken not to be one.
"""

import random
import tarfile
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from recipes.regression import fit_logistic
from recipes.texts import NEWS_ARCHIVE
from shiftalign.pairing.end_odds import DocumentHabits, end_features
from shiftalign.text.sentences import (
    join_texts,
    possible_ends,
    sentence_spans,
    with_plain_punctuation,
)

N_TRAINING_LINES = 600
"""The regression learns from so many lines of each language. The benchmark reads the rest."""

# These are judgements.
_PARAGRAPH_LINES = 4
_DOCUMENT_LINES = (4, 8, 20, 100)  # A short document shows fewer of its habits.
_ENGLISH_WEIGHT = 10.0  # English is in every pair, and in most that users have.


def read_news(data: Path) -> dict[str, list[str]]:
    """Return NTREX's lines in each language, by its name in the archive, such as 'deu'."""
    lines_by_language = {}
    with tarfile.open(data / NEWS_ARCHIVE) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                pairs = [line.split(" ||| ", 1) for line in file.read().decode().split("\n")[:-1]]
                name = Path(member.name).stem.removeprefix("eng-")
                lines_by_language[name] = [target.strip() for _, target in pairs]
                lines_by_language.setdefault("eng", [source.strip() for source, _ in pairs])
    return lines_by_language


def fit_sentence_ends(data: Path) -> dict[str, float]:
    """Return the regression's weights by feature name."""
    news = {name: lines[:N_TRAINING_LINES] for name, lines in read_news(data).items()}
    # A line that most languages cut holds two sentences, so its labels would be wrong.
    is_one_sentence = [
        np.mean([len(sentence_spans(text)) > 1 for text in texts]) < 0.25
        for texts in zip(*news.values(), strict=False)
    ]
    rng = random.Random(0)
    rows, labels, example_weights = [], [], []
    for name, all_lines in news.items():
        lines = [line for line, is_kept in zip(all_lines, is_one_sentence, strict=False) if is_kept]
        # Some translators start sentences in lower case, which would excuse "etc. and" too.
        lines = [line for line in lines if line[:1] == line[:1].title()] or lines
        while lines:
            size = rng.choice(_DOCUMENT_LINES)
            for features, is_end in _examples(
                lines[:size], {"eng": "en", "deu": "de"}.get(name, "")
            ):
                rows.append(list(features.values()))
                labels.append(is_end)
                example_weights.append(_ENGLISH_WEIGHT if name == "eng" else 1.0)
            lines = lines[size:]
    return fit_logistic(
        np.array(rows, float), np.array(labels), np.array(example_weights), list(features)
    )


def _examples(lines: Sequence[str], language: str) -> Iterator[tuple[dict[str, float], bool]]:
    """Join lines into a document, and yield each possible end's features and whether it is one."""
    paragraphs = [lines[k : k + _PARAGRAPH_LINES] for k in range(0, len(lines), _PARAGRAPH_LINES)]
    texts = [with_plain_punctuation(join_texts(paragraph)) for paragraph in paragraphs]
    habits = DocumentHabits(texts)
    for paragraph, text in zip(paragraphs, texts, strict=True):
        # Places are compared by the characters before them, since joining adds spaces.
        line_ends = set(accumulate(len("".join(line.split())) for line in paragraph))
        ends = possible_ends(join_texts(paragraph), language)
        for end, features in zip(ends, end_features(text, ends, habits), strict=True):
            yield features, len("".join(text[: end.offset].split())) in line_ends
