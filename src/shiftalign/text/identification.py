"""Score many texts at once for every language, with the naive Bayes model of py3langid.

py3langid itself reads one byte at a time in Python, which takes ten times as long.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_CHARACTERS_READ = 160
"""Only so much of a text is read. It is a judgement: more is only slower."""
_BLOCK_TEXTS = 128  # A judgement: the log probabilities of so many texts' n-grams fit in the cache.
_NO_EVIDENCE = np.finfo(np.float32).min


class LanguageModel:
    """Holds py3langid's automaton, which finds n-grams of bytes, and their log probabilities."""

    def __init__(self) -> None:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        model = LanguageIdentifier.from_model_file(MODEL_FILE)
        self.labels: list[str] = model.nb_classes
        """The language of each column of scores. One that has two scripts has two columns."""
        self._transitions = np.asarray(model.tk_nextmove)
        self._transition_starts = np.asarray(model.tk_row, np.intp) * 256
        self._ngram_of_state = np.asarray(model.tk_output, np.int32)
        self._log_probabilities = model.nb_ptc.astype(np.float32)
        self._log_priors = model.nb_pc

    def scores(self, texts: Sequence[str]) -> NDArray[Any]:
        """Return the log probability of the start of each text, as [texts, labels]."""
        text_indices, ngrams = self._find_ngrams(list(map(_as_bytes, texts)))
        n_ngrams = len(self._log_probabilities)
        keys, counts = np.unique(text_indices * n_ngrams + ngrams, return_counts=True)
        text_indices, ngrams = np.divmod(keys, n_ngrams)
        weights = np.log1p(counts, dtype=np.float32)
        sizes = np.bincount(text_indices, minlength=len(texts))
        starts = np.cumsum(sizes) - sizes
        scores = np.full((len(texts), len(self.labels)), _NO_EVIDENCE)
        by_size = np.argsort(sizes, kind="stable")[np.count_nonzero(sizes == 0) :]
        for start in range(0, len(by_size), _BLOCK_TEXTS):
            block = by_size[start : start + _BLOCK_TEXTS]
            columns = np.arange(sizes[block[-1]])
            is_real = columns < sizes[block, None]
            places = (starts[block, None] + columns) * is_real
            log_probabilities = self._log_probabilities.take(ngrams[places], axis=0)
            totals = (weights[places] * is_real)[:, None] @ log_probabilities
            scores[block] = totals[:, 0] + self._log_priors
        return scores

    def _find_ngrams(self, texts: Sequence[bytes]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the index of the text, and the n-gram's number, for each n-gram that is found.

        The state after a byte depends only on the few bytes before it. So the automaton runs at all
        bytes at once, and again for each byte whose predecessor's state has changed.
        """
        data = np.frombuffer(b"".join(texts), np.uint8)
        text_indices = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
        has_next = np.diff(text_indices, append=-1) == 0
        states = self._transitions[self._transition_starts[0] + data]
        changed = np.flatnonzero(has_next)
        while len(changed):
            following = changed + 1
            starts = self._transition_starts.take(states[changed])
            new_states = self._transitions.take(starts + data[following])
            changed = following[(new_states != states[following]) & has_next[following]]
            states[following] = new_states
        ngrams = self._ngram_of_state.take(states)
        return text_indices[ngrams >= 0], ngrams[ngrams >= 0]


def _as_bytes(text: str) -> bytes:
    """Return the start of a text in the form that the model was trained on."""
    text = text[:MAX_CHARACTERS_READ]
    text = unicodedata.normalize("NFC", text.lower() if text.isupper() else text)
    return text.encode(errors="surrogatepass")


@cache
def language_model() -> LanguageModel:
    """Load the model once, and return it."""
    return LanguageModel()


def identify_languages(texts: Sequence[str]) -> list[str]:
    """Return the code of the likeliest language of each text's start."""
    if not texts:
        return []
    model = language_model()
    return [model.labels[column] for column in model.scores(texts).argmax(axis=1).tolist()]
