"""Fit the regression that says whether a bead is no translation, for `pairing.py`.

It learns from short and long documents that are cut from NTREX and Tatoeba, in which some
translations are replaced: by that of a sentence that follows the document, and so shares its
subject, or by that of a sentence of the same build.
"""

import random
from collections.abc import Iterator, Sequence
from operator import eq
from pathlib import Path

import numpy as np

from recipes.regression import fit_logistic
from recipes.sentence_ends import N_TRAINING_LINES
from recipes.texts import EVERYDAY_ARCHIVE, NEWS_ARCHIVE, read_archive
from shiftalign.pairing.first_pass import encode_documents
from shiftalign.pairing.mismatches import mismatch_features
from shiftalign.pairing.search import PathStep
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.text.passages import DocumentSentence

# These are judgements.
_N_DOCUMENTS = {NEWS_ARCHIVE: 50, EVERYDAY_ARCHIVE: 130}
_DOCUMENT_SIZES = (1, 2, 4, 8, 20, 40, 60)
_WRONG_SHARE = 0.25  # This is more than real documents have, since a miss costs more than an alarm.
_BUILT_ALIKE_SHARE = 0.7
_SHORT_WORD_LETTERS = 3


def fit_mismatches(data: Path, pipeline: Pipeline, *, small: bool = False) -> dict[str, float]:
    """Return the regression's weights by feature name. With `small`, few documents are read."""
    rng = random.Random(0)
    rows, labels = [], []
    for archive, n_documents in _N_DOCUMENTS.items():
        pairs_by_language: dict[str, list[tuple[str, str]]] = {}
        for translations in read_archive(data / archive):
            for language in translations.keys() - {"en"}:
                pair = translations["en"], translations[language]
                pairs_by_language.setdefault(language, []).append(pair)
        for _ in range(5 if small else n_documents):
            pairs = pairs_by_language[rng.choice(sorted(pairs_by_language))][:N_TRAINING_LINES]
            for features, is_wrong in _examples(pairs, rng, pipeline):
                rows.append(list(features.values()))
                labels.append(is_wrong)
    return fit_logistic(np.array(rows), np.array(labels), np.ones(len(rows)), list(features))


def _examples(
    pairs: Sequence[tuple[str, str]], rng: random.Random, pipeline: Pipeline
) -> Iterator[tuple[dict[str, float], bool]]:
    """Make one document, and yield each bead's features and whether it is wrong."""
    size = min(rng.choice(_DOCUMENT_SIZES), len(pairs) // 2)
    if not size:
        return
    start = rng.randrange(len(pairs) - 2 * size + 1)
    is_wrong = [rng.random() < _WRONG_SHARE for _ in range(size)]
    source = [DocumentSentence(pairs[start + k][0]) for k in range(size)]
    target = []
    for index, is_replaced in enumerate(is_wrong, start):
        alike = (
            _built_alike(pairs[index][0], pairs)
            if is_replaced and rng.random() < _BUILT_ALIKE_SHARE
            else None
        )
        target.append(DocumentSentence(alike or pairs[index + size * is_replaced][1]))
    path = [PathStep(range(k, k + 1), range(k, k + 1), 1.0) for k in range(size)]
    with encode_documents(source, target, pipeline) as documents:
        by_step = mismatch_features(path, *(document.vectors for document in documents))
    yield from zip(by_step.values(), is_wrong, strict=True)


def _built_alike(english: str, pairs: Sequence[tuple[str, str]]) -> str | None:
    """Return the translation of the sentence that is built most like this one, if there is one.

    It has as many words, of which the same ones are short, and at least half of them differ.
    """

    def build(words: Sequence[str]) -> list[str]:
        """Return a sentence's short words, with an empty string in the place of each other word."""
        return [word if len(word) <= _SHORT_WORD_LETTERS else "" for word in words]

    words = english.lower().split()
    likeness_by_translation = {
        translation: sum(map(eq, build(words), build(other_words)))
        for other, translation in pairs
        if len(other_words := other.lower().split()) == len(words)
        and other[-1:] == english[-1:]
        and 2 * len(set(words) & set(other_words)) <= len(words)
    }
    return max(likeness_by_translation, key=likeness_by_translation.__getitem__, default=None)
