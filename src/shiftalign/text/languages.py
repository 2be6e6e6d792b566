"""Compare language tags, convert between tags and names, and identify a text's language."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiftalign.text.identification import MAX_CHARACTERS_READ, identify_languages, language_model

_SCRIPT_SYNONYMS = {"kore": "hang"}  # ISO 15924 has both codes for Korean.
_HOBBY_SCRIPTS = ("Dsrt", "Shaw")  # CLDR has English in these, but nobody translates into them.


@cache
def base_language(code: str) -> str:
    """Return a tag's bare language: 'en' for eng, en_XX and eng_Latn. Other text is unchanged."""
    import langcodes

    try:
        return langcodes.standardize_tag(code, macro=True).partition("-")[0]
    except ValueError:
        return code


def language_name(code: str) -> str:
    """Return a language's English name, or its code if it has no known name."""
    from babel import Locale

    return Locale("en").languages.get(base_language(code), code)


def best_tags(wanted: str, tags: Collection[str]) -> list[str]:
    """Return those of `tags` that best match the wanted language tag, which may be none.

    An exact match wins. Failing that, a tag matches if it has the same language, and names no
    other script or region than the wanted one.
    """
    exact = [tag for tag in tags if _subtags(tag) == _subtags(wanted)]
    related = [tag for tag in tags if same_base(tag, wanted) and same_script(tag, wanted)]
    region = region_of(wanted)
    if region is None:
        return exact or related
    same_region = [tag for tag in related if region_of(tag) == region]
    return exact or same_region or [tag for tag in related if region_of(tag) is None]


def is_french(tag: str | None) -> bool:
    """Return True if the tag is for French, which puts a space before ? and similar punctuation."""
    return base_language(tag) == "fr" if tag else False


def same_base(first: str, second: str) -> bool:
    """Return True if two tags name the same language, whatever their scripts and regions."""
    return base_language(_subtags(first)[0]) == base_language(_subtags(second)[0])


def same_script(first: str, second: str) -> bool:
    """Return True unless two tags imply different scripts, as zh-TW and zh-Hans do."""
    scripts = _script_of(first), _script_of(second)
    return None in scripts or scripts[0] == scripts[1]


def region_of(tag: str) -> str | None:
    """Return a tag's region in lower case, or None if it has none. mBART's XX is no region."""
    regions = (part for part in _subtags(tag)[1:3] if re.fullmatch(r"[a-z]{2}|\d{3}", part))
    return next((region for region in regions if region != "xx"), None)


@cache
def _script_of(tag: str) -> str | None:
    """Return the script that a tag names or its region implies, or None for a bare language."""
    import langcodes

    language, *subtags = _subtags(tag)
    if subtags and len(subtags[0]) == 4 and subtags[0].isalpha():
        return _SCRIPT_SYNONYMS.get(subtags[0], subtags[0])
    if not region_of(tag):
        return None
    try:
        likely = langcodes.Language.get(f"{base_language(language)}-{region_of(tag)}").maximize()
    except ValueError:
        return None
    script = (likely.script or "").lower()
    return _SCRIPT_SYNONYMS.get(script, script) or None


@cache
def cldr_locales(tag: str) -> tuple[str, ...]:
    """Return CLDR's locales for a tag's language, for its other scripts and for the tag's region.

    They are ('zh', 'zh_Hant') for zh, and () for a language that CLDR lacks.
    """
    from babel.localedata import locale_identifiers

    language = base_language(_subtags(tag)[0])
    skipped_scripts = (_likely_script(language), *_HOBBY_SCRIPTS)
    pattern = re.compile(rf"{re.escape(language)}(_[A-Z][a-z]{{3}})?")
    regional = f"{language}_{(region_of(tag) or '').upper()}"
    names = (name for name in locale_identifiers() if name == regional or pattern.fullmatch(name))
    return tuple(sorted(name for name in names if name[-4:] not in skipped_scripts))


def _likely_script(language: str) -> str | None:
    """Return the code of the script that a bare language is most often written in, if known."""
    from babel.core import get_global

    likely = get_global("likely_subtags").get(language) if language != "und" else None
    return likely.split("_")[1] if likely else None


@cache
def usual_scripts(tag: str) -> frozenset[str]:
    """Return the ISO 15924 codes of the scripts that a tag allows, such as {'Cyrl', 'Latn'} for sr.

    The set is empty if the tag names no script and CLDR does not know its language.
    """
    subtags = _subtags(tag)
    language = base_language(subtags[0])
    names_script = len(subtags) > 1 and len(subtags[1]) == 4
    # A region settles the script only for Chinese. Serbia, for one, uses two.
    if (names_script or language == "zh") and (script := _script_of(tag)):
        return frozenset({script.title()})
    scripts = (_likely_script(language), *(name.partition("_")[2] for name in cldr_locales(tag)))
    return frozenset(script for script in scripts if script and len(script) == 4)


def language_named(text: str, name_languages: Sequence[str]) -> str | None:
    """Return the tag for a code or a name, such as 'fr-CA' or 'French (Canada)', or else None.

    A name may be in English, or in any of the languages whose codes are in `name_languages`.
    """
    text = text.strip()
    if _is_known_tag(text):
        return text
    name, _, detail = text.casefold().removesuffix(")").partition("(")
    for name_language in (base_language(_subtags(code)[0]) for code in ("en", *name_languages)):
        if code := _codes_by_name(name_language, "languages").get(name.strip()):
            return code + _subtags_for_detail(code, detail.strip(), name_language)
    return None


def _is_known_tag(text: str) -> bool:
    """Return True if the text is a valid tag for a language that has an English name."""
    import langcodes

    if not re.fullmatch(r"[a-zA-Z]{2,3}([-_]\w{2,8}){0,2}", text):
        return False
    codes = _codes_by_name("en", "languages").values()
    return langcodes.tag_is_valid(text) and base_language(_subtags(text)[0]) in codes


def _subtags_for_detail(code: str, detail: str, name_language: str) -> str:
    """Return subtags such as '-CA' for the text in brackets after a language's name, or ''."""
    if same_base(detail, code):  # An example is 'French (fr-CA)'.
        return "".join(f"-{part}" for part in _subtags(detail)[1:])
    for kind in ("territories", "scripts"):
        names = _codes_by_name(name_language, kind)
        if detail in names or detail.upper() in names.values():
            return f"-{names.get(detail, detail.upper())}"
    return ""


@lru_cache(maxsize=1024)
def _subtags(tag: str) -> tuple[str, ...]:
    """Split a language tag into its parts, in lower case."""
    return tuple(re.split("[-_]", tag.lower()))


@cache
def _codes_by_name(language: str, kind: str) -> dict[str, str]:
    """Map the case-folded names that a language has for things to their codes.

    `kind` is 'languages', 'territories' or 'scripts'.
    """
    from babel import Locale, UnknownLocaleError

    try:
        return {name.casefold(): code for code, name in getattr(Locale(language), kind).items()}
    except (UnknownLocaleError, ValueError):
        return {}


# These sizes are judgements: more text is only slower, and less is too often misjudged.
_MIN_VOTING_BYTES = 25
_N_QUICKLY_READ_CHARACTERS = 48
_NO_LANGUAGE = "zxx"  # This is ISO 639's code for text in no language.
# The languages in each group are too close to be told apart in one sentence.
_CLOSE_LANGUAGES = [
    {"bs", "hr", "sr"},
    {"id", "ms"},
    {"no", "nb", "nn"},
    {"zh", "yue", "wuu"},
    {"ar", "ary", "arz"},
    {"en", "pcm"},
    {"es", "ext", "an"},
    {"zu", "xh"},
]


@cache
def _identifier_labels(code: str) -> frozenset[str]:
    """Return the identifier's labels for a language and for those too close to tell from it."""
    base = base_language(code)
    labels = {label for label in language_model().labels if base_language(label) == base}
    groups = [group for group in _CLOSE_LANGUAGES if base in group or group & labels]
    return frozenset(labels.union(*groups))


def is_identifiable(code: str) -> bool:
    """Return True if the language identifier knows the language with this code."""
    return bool(_identifier_labels(code))


def likeliest_languages(texts: Sequence[str], expected: str) -> list[tuple[str, float]]:
    """Return each text's likeliest language, and its lead over the expected language.

    The lead is a difference of log probabilities, divided by the square root of the text's length
    in bytes. It is 0 if the likeliest language is the expected one.
    """
    model = language_model()
    scores, is_expected = model.scores(texts).astype(float), _is_label_of(expected)
    # On a line of names, the best guess is often a small language, which has a longer code.
    is_rival = is_expected | [len(label) == 2 for label in model.labels]
    rival_scores = np.where(is_rival, scores, -np.inf)
    n_bytes = [len(text[:MAX_CHARACTERS_READ].encode(errors="replace")) or 1 for text in texts]
    leads = (rival_scores.max(axis=1) - scores[:, is_expected].max(axis=1)) / np.sqrt(n_bytes)
    return [
        (model.labels[column], lead) if lead else (expected, 0.0)
        for column, lead in zip(rival_scores.argmax(axis=1).tolist(), leads.tolist(), strict=True)
    ]


def likeliest_language(text: str, expected: str) -> tuple[str, float]:
    """Return what `likeliest_languages` gives for one text."""
    return likeliest_languages([text], expected)[0]


@cache
def _is_label_of(code: str) -> NDArray[Any]:
    """Return for each of the identifier's labels whether it counts as this language."""
    return np.array([label in _identifier_labels(code) for label in language_model().labels])


def start_in_language(texts: Sequence[str], expected: str) -> NDArray[Any]:
    """Return for each text whether its first words are likeliest in this language."""
    scores = language_model().scores([text[:_N_QUICKLY_READ_CHARACTERS] for text in texts])
    return _is_label_of(expected)[scores.argmax(axis=1)]


def main_language(texts: Iterable[str], share: float = 0.0) -> str | None:
    """Return the language of most of the text, or None if it has less than `share` of it.

    Very short texts are not counted.
    """
    starts = (text[:MAX_CHARACTERS_READ] for text in texts)
    voters = [start for start in starts if len(start.encode(errors="replace")) >= _MIN_VOTING_BYTES]
    votes: Counter[str] = Counter()
    for start, code in zip(voters, identify_languages(voters), strict=True):
        votes[code] += len(start.encode(errors="replace"))
    votes.pop(_NO_LANGUAGE, None)
    if not votes:
        return None
    language = max(votes, key=votes.__getitem__)
    n_votes = sum(votes[label] for label in _identifier_labels(language))
    return language if n_votes >= share * votes.total() else None
