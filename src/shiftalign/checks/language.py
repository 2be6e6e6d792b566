"""Find a side that is in another language or script than the expected one."""

import math
from functools import cache

import regex

from shiftalign.characters import HAN
from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.checks.finding import Finding, Severity, Spans
from shiftalign.text.languages import (
    is_identifiable,
    language_name,
    likeliest_language,
    starts_in_language,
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


def find_wrong_language(pair: AlignedRow, cutoff: float) -> list[Finding]:
    """Report each side that is in the wrong script, or in the wrong language.

    A language is wrong if another leads it by over the cut-off, as `likeliest_language` counts.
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
    if not is_identifiable(tag) or starts_in_language(pair.prose[side], tag):
        return None
    words = pair.prose_words[side]
    text = _without_shared_words(pair, side)
    n_bytes = len("".join(filter(str.isalpha, text)).encode())
    is_mostly_shared = 2 * len(text) < len(" ".join(pair.prose[side].split()))
    if len(words) < 2 or n_bytes < _MIN_IDENTIFIED_BYTES or is_mostly_shared:
        return None
    rival, lead = likeliest_language(text, tag)
    needed = cutoff
    if not _SENTENCE_END.search(pair.texts[side]):  # A label has few words that mark its language.
        needed *= math.sqrt(max(_SHORT_LABEL_BYTES / n_bytes, 1))
    if len(words) < 3 or sum(word.istitle() for word in words) >= 0.75 * len(words):
        needed *= _NAMES_LEAD_FACTOR
    if lead <= needed:
        return None
    message = (
        f"The {SIDE_NAMES[side]} seems to be {language_name(rival)}, not {language_name(tag)}."
    )
    return Finding("language", "error", message, *_on_side(side, ((0, len(pair.texts[side])),)))


def _without_shared_words(pair: AlignedRow, side: int) -> str:
    """Return a side's prose without the names and terms that the other side has too."""
    others = {word.casefold() for word in pair.prose_words[1 - side] if len(word) > 3}
    characters = list(pair.prose[side])
    for start, end in pair.offsets(side):
        if pair.prose[side][start:end].casefold() in others:
            characters[start:end] = " " * (end - start)
    return " ".join("".join(characters).split())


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
    scripts = usual_scripts(tag)
    if len(scripts) != 1 or (script := min(scripts)) not in _CHINESE_CHARACTER_SETS:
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


@cache
def _form_of_character(char: str) -> str | None:
    """Return 'Hans' or 'Hant' for a character that only that form of Chinese has, or else None."""
    forms = [
        form for form, codec in _CHINESE_CHARACTER_SETS.items() if char.encode(codec, "ignore")
    ]
    return forms[0] if char in HAN and len(forms) == 1 else None
