"""Read a language tag that a person typed, and say if a text is clearly not in that language."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from shiftalign.checks.aligned_batch import ExpectedLanguages
from shiftalign.checks.aligned_row import SIDE_NAMES
from shiftalign.checks.table import LANGUAGE
from shiftalign.errors import ShiftalignError
from shiftalign.formats.localisation.language_tags import standard_tag
from shiftalign.segments.scanner import blank_protected
from shiftalign.text.languages import (
    is_identifiable,
    language_name,
    language_named,
    likeliest_language,
    main_language,
    same_base,
)

_CODE = re.compile(r"[a-zA-Z]{2,3}(?:[-_.@][a-zA-Z0-9]+)*")  # It may be a locale, such as sr@latin.
_NO_LANGUAGES = (None, "und", "mul", "mis", "zxx")  # ISO 639 has these codes for special cases.
# These are judgements.
_N_TEXTS_IDENTIFIED = 200
_MIN_WRONG_SHARE = 0.6  # So much of a side must be in another language.


def normalised_tag(typed: str) -> str:
    """Return the BCP 47 tag for what a person typed, such as 'pt_br' or 'German', or else raise."""
    import langcodes

    code, language = language_named(typed, ()) or typed.strip(), langcodes.Language.make()
    if _CODE.fullmatch(code):
        with suppress(ValueError):
            language = langcodes.Language.get(standard_tag(code))
    if language.language in _NO_LANGUAGES or not language.is_valid():
        raise ShiftalignError(f"“{typed}” is no language. Give a code such as de or pt-BR")
    return language.to_tag()


def name_of_tag(tag: str) -> str:
    """Return a valid tag's English name with any script and region, as in 'Chinese (Taiwan)'."""
    import langcodes
    from babel import Locale

    language, english = langcodes.Language.get(tag), Locale("en")
    details = [english.scripts.get(language.script), english.territories.get(language.territory)]
    name = english.languages.get(language.language) or language_name(tag)
    return f"{name} ({', '.join(filter(None, details))})" if any(details) else name


def language_problems(langs: ExpectedLanguages, pairs: Iterable[Sequence[str]]) -> list[str]:
    """Return a sentence on each side of some pairs that is clearly not in its named language."""
    # A copy of the source is untranslated, and says nothing of the target's language.
    sample = [pair for pair in pairs if pair[0].strip() != pair[1].strip()]
    sample = sample[:: len(sample) // _N_TEXTS_IDENTIFIED + 1]
    other_languages = [
        tag and _other_language([blank_protected(pair[side]) for pair in sample], tag)
        for side, tag in enumerate(langs)
    ]
    source, target = other_languages
    if (
        source
        and target
        and same_base(source, langs[1] or "")
        and same_base(target, langs[0] or "")
    ):
        return [
            f"The languages seem to be exchanged: the source is in {language_name(source)}, and "
            f"the target is in {language_name(target)}."
        ]
    return [
        f"The {side} seems to be {language_name(language)}, not {language_name(tag)}."
        for side, tag, language in zip(SIDE_NAMES, langs, other_languages, strict=True)
        if tag and language
    ]


def _other_language(texts: Sequence[str], tag: str) -> str | None:
    """Return the language of most of the texts if it is clearly not this one, or else None."""
    texts = [" ".join(text.split()) for text in texts if any(map(str.isalpha, text))]
    language = main_language(texts, _MIN_WRONG_SHARE)
    if language is None or not is_identifiable(tag):
        return None
    cutoff = LANGUAGE.cutoff or 0
    wrong = [text for text in texts if likeliest_language(text, tag)[1] > cutoff]
    return language if sum(map(len, wrong)) >= _MIN_WRONG_SHARE * sum(map(len, texts)) else None
