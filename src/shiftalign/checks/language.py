"""Find a side that is in another language or script than the expected one."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np
import regex

from shiftalign.characters import HAN
from shiftalign.checks.aligned_batch import AlignedBatch, indices_by_value
from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.checks.finding import Finding, Severity, Spans
from shiftalign.runtime.ops import Array
from shiftalign.text.languages import (
    is_identifiable,
    language_name,
    likeliest_languages,
    start_in_language,
    usual_scripts,
)

# These were chosen on Tatoeba, NTREX and software catalogues.
_MIN_IDENTIFIED_BYTES = 12
_SHORT_LABEL_BYTES = 60  # In a shorter label than this, another language must lead by more.
_NAMES_LEAD_FACTOR = 3
_MIN_FOREIGN_LETTERS = 4
_MIN_SCRIPT_SHARE = 0.15
_MAX_LABEL_CHARACTERS = 8

# ISO 15924 has codes for mixtures of Unicode's scripts.
_MIXTURES = {
    "Hans": ("Hani",),
    "Hant": ("Hani",),
    "Jpan": ("Hani", "Hira", "Kana"),
    "Kore": ("Hang", "Hani"),
    "Aran": ("Arab",),
}
# A character belongs to only one form of Chinese if only that form's national character set has it.
_CHINESE_CHARACTER_SETS = {"Hans": "gb2312", "Hant": "cp950"}
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\W*$")


class _Rival(NamedTuple):
    """A language that is likelier than the expected one, for the words that only one side has."""

    language: str
    lead: float
    n_bytes: int
    """The size of those words' letters, in UTF-8."""


def screen_language(batch: AlignedBatch, cutoff: float) -> Array:
    """Return for each pair whether a side may be in the wrong script or in the wrong language."""
    are_suspect = np.zeros(len(batch), bool)
    for side, prose in enumerate(batch.prose):
        rivals = batch.once(_find_rivals, side)
        are_suspect[[index for index, rival in rivals.items() if rival.lead > cutoff]] = True
        for tag, indices in indices_by_value(langs[side] for langs in batch.langs).items():
            if tag:
                are_suspect[indices] |= _screen_script([prose[index] for index in indices], tag)
    return are_suspect


def _screen_script(texts: Sequence[str], tag: str) -> Array:
    """Return for each text whether it may be in another script than a language tag allows."""
    if not (patterns := _letter_patterns(tag)):
        return np.zeros(len(texts), bool)
    _, foreign_word = patterns
    code_points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    text_indices = np.repeat(np.arange(len(texts)), list(map(len, texts)))
    distinct = np.flatnonzero(np.bincount(code_points))

    def count(is_counted: Callable[[str], object]) -> Array:
        """Return how many of each text's characters pass a test."""
        table = np.zeros(distinct.max(initial=0) + 1, bool)
        table[distinct] = [bool(is_counted(chr(number))) for number in distinct.tolist()]
        return np.bincount(text_indices[table.take(code_points)], minlength=len(texts))

    are_suspect = count(foreign_word.match) > 0
    if script := _chinese_script(tag):
        are_suspect |= count(lambda char: _form_of_character(char) not in (None, script)) > 0
    return are_suspect


def find_wrong_language(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report each side that is in the wrong script, or in the wrong language.

    A language is wrong if another leads it by over the cut-off, as `likeliest_languages` counts.
    """
    findings = []
    for side, tag in enumerate(pair.langs):
        if tag and (finding := _check_side(pair, side, tag, cutoff)):
            findings.append(finding)
    return findings


def _check_side(pair: AlignedRow, side: int, tag: str, cutoff: float) -> Finding | None:
    """Return the finding that best describes what is wrong with one side's language, if any."""
    script_finding = _wrong_script(pair, side, tag) or _wrong_chinese(pair, side, tag)
    language_finding = _wrong_language(pair, side, tag, cutoff)
    if language_finding and language_finding.severity == "error":
        return language_finding
    return script_finding or language_finding


def _on_side(side: int, spans: Spans) -> tuple[Spans, Spans]:
    """Return a finding's source and target spans, given those of one side."""
    return ((), spans) if side else (spans, ())


def _wrong_language(pair: AlignedRow, side: int, tag: str, cutoff: float) -> Finding | None:
    """Return a finding if the words that only this side has seem to be in another language."""
    if not (rival := pair.batch.once(_find_rivals, side).get(pair.index)):
        return None
    words, needed = pair.prose_words(side), cutoff
    if not _SENTENCE_END.search(pair.texts[side]):  # A label has few words that mark its language.
        needed *= math.sqrt(max(_SHORT_LABEL_BYTES / rival.n_bytes, 1))
    if len(words) < 3 or sum(word.istitle() for word in words) >= 0.75 * len(words):
        needed *= _NAMES_LEAD_FACTOR
    if len(words) < 2 or rival.lead <= needed:
        return None
    likeliest, expected = language_name(rival.language), language_name(tag)
    message = f"The {SIDE_NAMES[side]} seems to be {likeliest}, not {expected}."
    return Finding("language", "error", message, *_on_side(side, ((0, len(pair.texts[side])),)))


def _find_rivals(batch: AlignedBatch, side: int) -> dict[int, _Rival]:
    """Return by its pair's index the rival of each text on one side that has one.

    A text is read further only if its first words are not likeliest in the expected language.
    """
    prose, rivals = batch.prose[side], {}
    for tag, indices in indices_by_value(langs[side] for langs in batch.langs).items():
        if not tag or not is_identifiable(tag):
            continue
        indices = [index for index in indices if _may_be_identified(prose[index])]
        are_doubtful = ~start_in_language([prose[index] for index in indices], tag)
        texts = {
            index: _without_shared_words(AlignedRow(batch, index), side)
            for index in compress(indices, are_doubtful.tolist())
        }
        likeliest = likeliest_languages(list(texts.values()), tag)
        for (index, text), (language, lead) in zip(texts.items(), likeliest, strict=True):
            if lead and 2 * len(text) >= len(
                " ".join(prose[index].split())
            ):  # Else most is shared.
                n_bytes = len("".join(filter(str.isalpha, text)).encode())
                if n_bytes >= _MIN_IDENTIFIED_BYTES:
                    rivals[index] = _Rival(language, lead, n_bytes)
    return rivals


def _may_be_identified(text: str) -> bool:
    """Return False if a text is plainly too short for its language to be told."""
    return len(text) >= _MIN_IDENTIFIED_BYTES or not text.isascii()


def _without_shared_words(pair: AlignedRow, side: int) -> str:
    """Return a side's prose without the names and terms that the other side has too."""
    others = {word.casefold() for word in pair.prose_words(1 - side) if len(word) > 3}
    text, words = pair.prose[side], list(map(str.casefold, pair.words_in_prose(side)))
    if not others.isdisjoint(words):
        characters = list(text)
        for start, end in compress(pair.offsets(side), map(others.__contains__, words)):
            characters[start:end] = " " * (end - start)
        text = "".join(characters)
    return " ".join(text.split())


@cache
def _letter_patterns(tag: str) -> tuple[regex.Pattern[str], regex.Pattern[str]] | None:
    """Return patterns for letters in a tag's scripts and in others, or None if they are unknown."""
    codes = [code for script in usual_scripts(tag) for code in _MIXTURES.get(script, (script,))]
    classes = "".join(rf"\p{{scx={code}}}" for code in codes)
    try:
        return (
            (
                regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]&&[{classes}]]"),
                regex.compile(
                    rf"(?V1)[\p{{L}}--[{classes}\p{{Common}}]][[\p{{L}}\p{{M}}]--[{classes}]]*"
                ),
            )
            if codes
            else None
        )
    except regex.error:  # Unicode has no such script.
        return None


def _wrong_script(pair: AlignedRow, side: int, tag: str) -> Finding | None:
    """Return a finding if nearly all the letters that only this side has are in another script."""
    if not (patterns := _letter_patterns(tag)):
        return None
    own_letter, foreign_word = patterns
    text = pair.prose[side]
    if (text.isascii() and "Latn" in usual_scripts(tag)) or not foreign_word.search(text):
        return None
    other_text = "".join(filter(str.isalpha, pair.texts[1 - side].casefold()))
    words = [
        word
        for word in foreign_word.finditer(text)
        if word[0].casefold() not in other_text and not (word[0].isupper() and len(word[0]) < 6)
    ]
    n_foreign = sum(len(word[0].encode()) for word in words)
    n_own = len("".join(own_letter.findall(text)).encode())
    if n_foreign < _MIN_FOREIGN_LETTERS or n_own >= _MIN_SCRIPT_SHARE * (n_own + n_foreign):
        return None
    # One word may be a product's name, and a tag without a script only says what is usual.
    names_script = any(script.lower() in tag.lower()[2:] for script in usual_scripts(tag))
    is_sure = names_script or (len(words) > 1 and is_identifiable(tag))
    severity: Severity = "error" if is_sure else "warning"
    message = f"The {SIDE_NAMES[side]} is not written in the {_script_names(tag)} script."
    return Finding(
        "script", severity, message, *_on_side(side, ((words[0].start(), words[-1].end()),))
    )


def _script_names(tag: str) -> str:
    """Return the English names of the scripts that a tag allows, such as 'Cyrillic or Latin'."""
    from babel import Locale

    scripts = {
        "Hani" if script in _CHINESE_CHARACTER_SETS else script for script in usual_scripts(tag)
    }
    return " or ".join(sorted(Locale("en").scripts.get(script, script) for script in scripts))


def _wrong_chinese(pair: AlignedRow, side: int, tag: str) -> Finding | None:
    """Return a finding for Traditional Chinese under a tag for Simplified, or the reverse."""
    if not (script := _chinese_script(tag)):
        return None
    text = pair.prose[side]
    forms = [_form_of_character(char) for char in text]
    wrong = [offset for offset, form in enumerate(forms) if form not in (None, script)]
    if len(wrong) <= forms.count(script):
        return None
    is_sure = len(wrong) > 1 or HAN.count(text) <= _MAX_LABEL_CHARACTERS
    names = ("Traditional", "Simplified") if script == "Hans" else ("Simplified", "Traditional")
    message = f"The {SIDE_NAMES[side]} is in {names[0]} Chinese, not {names[1]}."
    spans = tuple((offset, offset + 1) for offset in wrong)
    return Finding("script", "error" if is_sure else "warning", message, *_on_side(side, spans))


def _chinese_script(tag: str) -> str | None:
    """Return 'Hans' or 'Hant' if a tag allows only that form of Chinese, or else None."""
    scripts = usual_scripts(tag)
    return min(scripts) if len(scripts) == 1 and min(scripts) in _CHINESE_CHARACTER_SETS else None


@cache
def _form_of_character(char: str) -> str | None:
    """Return 'Hans' or 'Hant' for a character that only that form of Chinese has, or else None."""
    forms = [
        form for form, codec in _CHINESE_CHARACTER_SETS.items() if char.encode(codec, "ignore")
    ]
    return forms[0] if char in HAN and len(forms) == 1 else None
