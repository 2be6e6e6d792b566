"""An invented pair of languages whose links are known, and settings small enough to learn it."""

import random

import tomli_w
from conftest import cells

from shiftalign.links import aer

_rng = random.Random(0)


def _words(n, consonants):
    found = set()
    while len(found) < n:
        found.add("".join(_rng.choice(consonants) + _rng.choice("aeiou") for _ in range(2)))
    return _rng.sample(sorted(found), n)


_ENTRIES = list(zip(_words(42, "bdgklm"), _words(42, "prstvz"), strict=True))
NOUNS, ADJECTIVES, VERBS = _ENTRIES[:22], _ENTRIES[22:34], _ENTRIES[34:]


def labelled(n, seed=0):
    """(source, target, links). The target puts verbs last and adjectives after their nouns."""
    rng, found = random.Random(seed), []
    for _ in range(n):
        nouns, adjectives = rng.sample(NOUNS, 3), rng.sample(ADJECTIVES, 3)
        phrases = [[a, b][rng.randint(0, 1) :] for a, b in zip(adjectives, nouns, strict=True)]
        subject, *objects = phrases[: rng.randint(2, 3)]
        verb, stop = rng.choice(VERBS), (".", ".")
        source = [*subject, verb, *(word for phrase in objects for word in phrase), stop]
        target = [*(word for phrase in (subject, *objects) for word in phrase[::-1]), verb, stop]
        links = {(i, target.index(entry)) for i, entry in enumerate(source)}
        found.append((" ".join(a for a, _ in source), " ".join(b for _, b in target), links))
    return found


def bitext(n, seed=0):
    return "".join(f"{source} ||| {target}\n" for source, target, _ in labelled(n, seed))


UNSEEN = labelled(100, seed=1)


def error_rate(aligner, *, stops=True):
    counts = []
    for result, (*_, links) in zip(aligner.align_batch(k[:2] for k in UNSEEN), UNSEEN, strict=True):
        last = max(links)
        found, right = (
            frozenset((i, j) for i, j in k if stops or (i != last[0] and j != last[1]))
            for k in (cells(result), links)
        )
        counts.append(aer.count(found, aer.Gold(right, right)))
    return aer.quality(counts).aer


def settings(**changes):
    tables = {
        "model": {"width": 32, "ffn_width": 64, "encoder_layers": 1, "decoder_layers": 2},
        "guide": {"pairs": 2000},
        "translation": {"updates": 6, "validations": 2, "batch_tokens": 400, "learning_rate": 0.01},
        "module": {"updates": 4, "validations": 1, "batch_tokens": 400, "learning_rate": 0.03},
    }
    return tomli_w.dumps({k: tables.get(k, {}) | changes.get(k, {}) for k in tables | changes})
