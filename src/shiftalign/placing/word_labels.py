"""Choose a plain label, such as a part of speech, for each word of many translated sentences.

A link is good evidence of a word's label, but not proof: a translator may turn a verb into a noun,
and an article may have no partner. So the links are weighed against what the other sentences say of
the word, which `label_models` learns. Nothing here knows a language or a set of labels.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from shiftalign.links.alignment import Alignment, Link
from shiftalign.placing.label_models import (
    normalise_rows,
    predict_from_spelling,
    predict_from_vectors,
)
from shiftalign.runtime.ops import Array

# These two were chosen on the odd-numbered sentences of the projection benchmark.
_LINK_POWER = 4  # A link's vote is its probability to this power, so a weak one counts for little.
_EXCEPTION_RATE = 0.1  # This share of words may have any label, whatever the other sentences say.
# These two are judgements.
_MIN_FOLLOWED_LINK = 0.5  # A label counts as a guess unless so probable a link gives it.
_MAX_CLASSES = 128  # The rarest labels share the last class, which bounds the memory.


class LinkedSentence(NamedTuple):
    """A linked sentence is a labelled source that is aligned with its translation."""

    alignment: Alignment
    """The words of both sides, of which neither is empty, and their links, weak ones included."""
    labels: Sequence[str]
    """The label of each source word."""
    vectors: tuple[Array, Array] | None = None
    """The vectors of the source's words and of the target's, if the aligner has an encoder."""


class WordLabel(NamedTuple):
    """A word label is the label that was chosen for one target word."""

    label: str
    confidence: float
    source_word: int | None
    """The index of the linked source word that has this label, or None if it is a guess."""


def choose_labels(sentences: Sequence[LinkedSentence]) -> Iterator[list[WordLabel]]:
    """Yield the labels of each translation's words. The more sentences, the better they are."""
    if not sentences:
        return
    label_counts = Counter(chain(*(sentence.labels for sentence in sentences)))
    by_frequency = [label for label, _ in label_counts.most_common()]
    classes = {label: min(rank, _MAX_CLASSES - 1) for rank, label in enumerate(by_frequency)}
    source_classes = np.array([classes[label] for one in sentences for label in one.labels])
    word_probabilities = iter(_class_probabilities(sentences, source_classes))
    rare_labels = _rare_labels_by_word(sentences, set(by_frequency[_MAX_CLASSES - 1 :]))
    for sentence in sentences:
        chosen = []
        for word, links in zip(sentence.alignment.target, _links_by_word(sentence), strict=True):
            probabilities = next(word_probabilities)
            best_class = int(probabilities.argmax())
            label, source_word = by_frequency[best_class], None
            agreeing = [
                link for link in links if classes[sentence.labels[link.source]] == best_class
            ]
            if agreeing and agreeing[0].probability > _MIN_FOLLOWED_LINK:
                source_word = agreeing[0].source
                label = sentence.labels[source_word]
            elif best_class == _MAX_CLASSES - 1 and (votes := rare_labels.get(word.casefold())):
                label = max(votes, key=votes.__getitem__)
            chosen.append(WordLabel(label, float(probabilities[best_class]), source_word))
        yield chosen


def _links_by_word(sentence: LinkedSentence) -> list[list[Link]]:
    """Return the links of each target word, with the most probable first."""
    links: list[list[Link]] = [[] for _ in sentence.alignment.target]
    for link in sorted(sentence.alignment.links, key=lambda link: -link.probability):
        links[link.target].append(link)
    return links


def _rare_labels_by_word(
    sentences: Sequence[LinkedSentence], rare_labels: set[str]
) -> dict[str, dict[str, float]]:
    """Return the links' votes for each of the rare labels, by the target word's spelling."""
    votes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for alignment, labels, _ in sentences:
        for i, j, probability in alignment.links:
            if labels[i] in rare_labels:
                votes[alignment.target[j].casefold()][labels[i]] += probability**_LINK_POWER
    return votes


def _class_probabilities(sentences: Sequence[LinkedSentence], source_classes: Array) -> Array:
    """Return the probability of each class of label, as [target words of all sentences, classes].

    By Bayes' rule, a link counts for more if its source word's label could not have been predicted.
    So a label that only the annotator could know follows its link, however rare it is.
    """
    sources, targets, link_votes = _joined_links(sentences)
    n_target_words = sum(len(sentence.alignment.target) for sentence in sentences)
    source_votes = np.eye(source_classes.max() + 1)[source_classes]
    target_votes = np.zeros((n_target_words, source_votes.shape[1]))
    np.add.at(target_votes, (targets, source_classes[sources]), link_votes)
    target_votes /= np.maximum(target_votes.sum(1, keepdims=True), 1)
    source_expected, target_expected = (
        (1 - _EXCEPTION_RATE) * expected + _EXCEPTION_RATE * source_votes.mean(0)
        for expected in _expected_classes(sentences, source_votes, target_votes)
    )
    word_predictability = np.vecdot(source_expected, source_votes)
    class_predictability = word_predictability @ source_votes / source_votes.sum(0)
    predictability = word_predictability * class_predictability[source_classes]
    weights = np.ones(target_votes.shape)
    np.add.at(weights, (targets, source_classes[sources]), link_votes / predictability[sources])
    return normalise_rows(target_expected * weights)


def _joined_links(sentences: Sequence[LinkedSentence]) -> tuple[Array, Array, Array]:
    """Return every link's source word, target word and vote. Words count through all sentences."""
    sources, targets, probabilities = [], [], []
    first_source = first_target = 0
    for alignment, _, _ in sentences:
        for i, j, probability in alignment.links:
            sources.append(first_source + i)
            targets.append(first_target + j)
            probabilities.append(probability)
        first_source += len(alignment.source)
        first_target += len(alignment.target)
    return np.array(sources, int), np.array(targets, int), np.array(probabilities) ** _LINK_POWER


def _expected_classes(
    sentences: Sequence[LinkedSentence], source_votes: Array, target_votes: Array
) -> tuple[Array, Array]:
    """Return the class probabilities of each side's words, without their own labels and links.

    The vectors are trusted as far as they agree with the links, which is little in a language that
    the encoder does not know. The spelling gets the rest of the weight.
    """
    prior = source_votes.mean(0)
    alignments = [sentence.alignment for sentence in sentences]
    source = predict_from_spelling([pair.source for pair in alignments], source_votes, prior)
    target = predict_from_spelling([pair.target for pair in alignments], target_votes, prior)
    vectors = [sentence.vectors for sentence in sentences if sentence.vectors]
    if not vectors:
        return source, target
    source_vectors, target_vectors = map(np.concatenate, zip(*vectors, strict=True))
    source_by_vectors, target_by_vectors = predict_from_vectors(
        source_vectors, source_votes, target_vectors, prior
    )
    trust = _agreement(target_by_vectors, target_votes)
    return (
        normalise_rows(source_by_vectors**trust * source ** (1 - trust)),
        normalise_rows(target_by_vectors**trust * target ** (1 - trust)),
    )


def _agreement(probabilities: Array, votes: Array) -> float:
    """Return Cohen's kappa between predicted classes and the links' votes, but at least 0."""
    observed = (probabilities * votes).sum()
    by_chance = probabilities.mean(0) @ votes.sum(0)
    return max(0.0, observed - by_chance) / (votes.sum() - by_chance + 1e-9)
