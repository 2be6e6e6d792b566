"""Language codes and names."""

import re
from collections.abc import Collection, Sequence
from functools import cache


@cache
def base_language(code: str) -> str:
    """'en' for en, eng, en_XX and eng_Latn. What is no language tag comes back as it is."""
    import langcodes

    try:
        return langcodes.standardize_tag(code, macro=True).partition("-")[0]
    except ValueError:
        return code


def best_tags(wanted: str, tags: Collection[str]) -> list[str]:
    """The tags that are the wanted one, or else all those of its language."""
    exact = [tag for tag in tags if _parts(tag) == _parts(wanted)]
    language = base_language(_parts(wanted)[0])
    return exact or [tag for tag in tags if base_language(_parts(tag)[0]) == language]


def language_named(text: str, readers: Sequence[str]) -> str | None:
    """A tag for 'fr-CA' or 'French (Canada)'. Names may be in English or in one of `readers`."""
    import langcodes

    text = text.strip()
    if re.fullmatch(r"[a-zA-Z]{2,3}([-_]\w{2,8}){0,2}", text) and langcodes.tag_is_valid(text):
        known = base_language(_parts(text)[0]) in _codes_by_name("en").values()
        if known:
            return text
    name = text.partition("(")[0].strip().casefold()
    codes = (_codes_by_name(base_language(_parts(k)[0])).get(name) for k in ("en", *readers))
    return next(filter(None, codes), None)


def _parts(tag: str) -> list[str]:
    return re.split("[-_]", tag.lower())


@cache
def _codes_by_name(language: str) -> dict[str, str]:
    from babel import Locale, UnknownLocaleError

    try:
        return {name.casefold(): code for code, name in Locale(language).languages.items()}
    except (UnknownLocaleError, ValueError):
        return {}
