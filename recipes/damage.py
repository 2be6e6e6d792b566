"""This module reads people's translations from the public data, and damages them on purpose.

`filtering.py` learns from the damaged pairs, and the filter's benchmark measures on others.
"""

import lzma
import random
import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from shiftalign.characters import CJK_SENTENCE_ENDS, LATIN_SENTENCE_ENDS
from shiftalign.text.segmenter import find_word_offsets

_FINAL_PUNCTUATION = re.compile(f" ?[{LATIN_SENTENCE_ENDS}{CJK_SENTENCE_ENDS}]$")
_NEIGHBOUR_SHARE = 0.3  # A judgement: so often the wrong text comes from the very next line.


class CleanPair(NamedTuple):
    """This is a sentence with a person's translation of it."""

    source: str
    target: str
    third: str | None = None
    """The same sentence in a third language, if the data has it."""


class LabelledPair(NamedTuple):
    """This is a pair with the name of the damage that was done to its target, or 'clean'."""

    kind: str
    source: str
    target: str


def _read_lines(path: Path, start: int = 0, stop: int | None = None) -> list[str]:
    """Return a range of the lines of a text file, which may be compressed with xz."""
    open_file = lzma.open if path.suffix == ".xz" else open
    with open_file(path, "rt", encoding="utf-8", newline="\n") as lines:
        return [line.strip() for line in islice(lines, start, stop)]


def read_pair_file(path: Path) -> list[CleanPair]:
    """Return the pairs of a file whose lines are 'source ||| target'."""
    return [CleanPair(*line.split(" ||| ")) for line in _read_lines(path)]


def read_parallel(
    paths: Sequence[Path], start: int = 0, stop: int | None = None
) -> list[CleanPair]:
    """Return a range of the lines of two or three parallel files, as pairs."""
    return list(map(CleanPair, *(_read_lines(path, start, stop) for path in paths)))


def read_testament(data: Path, codes: Sequence[str], start: int, stop: int) -> list[CleanPair]:
    """Return a range of the New Testament's verses, in the two or three languages of `codes`."""
    return read_parallel([data / f"bitext/new-testament/{code}.xz" for code in codes], start, stop)


def read_hansards(data: Path, start: int, stop: int) -> list[CleanPair]:
    """Return a range of the English-French pairs of the Canadian Hansards."""
    return read_parallel(
        [data / f"bitext/hansards.{code}.xz" for code in ("en", "fr")], start, stop
    )


def short_pairs(pairs: Sequence[CleanPair], max_words: int) -> list[CleanPair]:
    """Return the pairs whose source has from three to `max_words` words, and is not just copied."""
    return [
        pair
        for pair in pairs
        if 2 < len(pair.source.split()) <= max_words and pair.source != pair.target
    ]


def _word_starts(text: str) -> list[int]:
    """Return the character offset at which each word of a raw text starts."""
    return [start for start, _ in find_word_offsets(text)]


def _swap_target(pair: CleanPair, donor: CleanPair, rng: random.Random) -> str | None:
    """Return the donor's target, which is no translation of this pair's source."""
    return donor.target


def _drop_half(pair: CleanPair, donor: CleanPair, rng: random.Random) -> str | None:
    """Return the target without its first, middle or second half, or None if it is short."""
    text, starts = pair.target, _word_starts(pair.target)
    if len(starts) < 5:
        return None
    quarter, half, draw = len(starts) // 4, len(starts) // 2, rng.random()
    if draw < 0.6:
        punctuation = _FINAL_PUNCTUATION.search(text)
        ending = punctuation[0] if punctuation and rng.random() < 0.5 else ""
        return text[: starts[half]].strip() + ending
    if draw < 0.8:
        return text[starts[half] :]
    return text[: starts[quarter]] + text[starts[quarter + half] :]


def _splice_halves(pair: CleanPair, donor: CleanPair, rng: random.Random) -> str | None:
    """Join half of the target to half of the donor's, or return None unless both are short.

    This imitates two short sentences that share only a frame, such as "Where is the …?".
    """
    texts_and_middles = []
    for text in pair.target, donor.target:
        starts = _word_starts(text)
        if not 5 <= len(starts) <= 12:
            return None
        texts_and_middles.append((text, starts[len(starts) // 2]))
    (first_text, first_middle), (second_text, second_middle) = rng.sample(texts_and_middles, 2)
    return first_text[:first_middle] + second_text[second_middle:]


def _add_sentence(pair: CleanPair, donor: CleanPair, rng: random.Random) -> str | None:
    """Return the target with the donor's after it or before it, or None if the donor's is short."""
    if len(find_word_offsets(donor.target)) < 4:
        return None
    if rng.random() < 0.7:
        return f"{pair.target} {donor.target}"
    return f"{donor.target} {pair.target}"


def _copy_source(pair: CleanPair, donor: CleanPair, rng: random.Random) -> str | None:
    """Return the source, as a target that was left untranslated."""
    return pair.source


def _change_number(pair: CleanPair, donor: CleanPair, rng: random.Random) -> str | None:
    """Return the target with one of the source's numbers raised, or None if they share none."""
    shared = [match for match in re.finditer(r"[0-9]+", pair.target) if match[0] in pair.source]
    if not shared:
        return None
    number = rng.choice(shared)
    changed = str(int(number[0]) + rng.randint(1, 9))
    return pair.target[: number.start()] + changed + pair.target[number.end() :]


def _use_third_language(pair: CleanPair, donor: CleanPair, rng: random.Random) -> str | None:
    """Return the translation into a third language, or None if the pair has none."""
    return pair.third


_DAMAGE: dict[str, Callable[[CleanPair, CleanPair, random.Random], str | None]] = {
    "mismatch": _swap_target,
    "spliced": _splice_halves,
    "missing": _drop_half,
    "added": _add_sentence,
    "copy": _copy_source,
    "numbers": _change_number,
    "language": _use_third_language,
}
"""Each function takes a pair and a donor of wrong text, and gives a new target if it can."""


def damage_pairs(
    pairs: Sequence[CleanPair], kinds: Sequence[str], n_each: int, seed: int = 0
) -> list[LabelledPair]:
    """Damage up to `n_each` pairs in each of these ways, and return all the pairs shuffled.

    Pairs with an empty side or a repeated source are left out, and no pair is damaged twice.
    """
    rng, labelled, counts = random.Random(seed), [], dict.fromkeys(kinds, 0)
    pairs = list({pair.source: pair for pair in pairs if pair.source and pair.target}.values())
    for index in rng.sample(range(len(pairs)), len(pairs)):
        if rng.random() < _NEIGHBOUR_SHARE:
            donor = pairs[(index + 1) % len(pairs)]
        else:
            donor = pairs[index - rng.randrange(1, len(pairs))]
        pair = pairs[index]
        result = LabelledPair("clean", pair.source, pair.target)
        for kind in sorted(kinds, key=counts.__getitem__):  # The rarest so far is tried first.
            if counts[kind] < n_each and (target := _DAMAGE[kind](pair, donor, rng)):
                counts[kind] += 1
                result = LabelledPair(kind, pair.source, target)
                break
        labelled.append(result)
    rng.shuffle(labelled)
    return labelled


def drop_final_stops(pairs: Sequence[LabelledPair], share: float) -> list[LabelledPair]:
    """Take the final stop off one side of this share of the pairs, whether damaged or clean.

    People often leave it out of a caption or a heading, and a translator then puts it in.
    """
    rng, varied = random.Random(0), []
    for kind, *texts in pairs:
        if rng.random() < share:
            side = rng.randrange(2)
            texts[side] = _FINAL_PUNCTUATION.sub("", texts[side]) or texts[side]
        varied.append(LabelledPair(kind, *texts))
    return varied
