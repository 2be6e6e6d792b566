"""Language codes and names."""

import re
from collections.abc import Collection, Sequence
from functools import cache

_ONE_SCRIPT = {"kore": "hang"}  # Korean goes by both.


@cache
def base_language(code: str) -> str:
    """'en' for en, eng, en_XX and eng_Latn. What is no language tag comes back as it is."""
    import langcodes

    try:
        return langcodes.standardize_tag(code, macro=True).partition("-")[0]
    except ValueError:
        return code


def language_name(code: str) -> str:
    """In English. One that has none comes back as it is."""
    from babel import Locale

    return Locale("en").languages.get(base_language(code), code)


def best_tags(wanted: str, tags: Collection[str]) -> list[str]:
    """The tags that are the wanted one, or else those of its language that do not contradict it."""
    exact = [tag for tag in tags if _parts(tag) == _parts(wanted)]
    related = [tag for tag in tags if same_base(tag, wanted) and same_script(tag, wanted)]
    region = region_of(wanted)
    if region is None:
        return exact or related
    same_region = [tag for tag in related if region_of(tag) == region]
    return exact or same_region or [tag for tag in related if region_of(tag) is None]


def is_french(tag: str | None) -> bool:
    """It alone puts a space before ? and the like."""
    return base_language(tag) == "fr" if tag else False


def same_base(first: str, second: str) -> bool:
    return base_language(_parts(first)[0]) == base_language(_parts(second)[0])


def same_script(first: str, second: str) -> bool:
    """A bare language has any script. With a region it has that region's, as zh-TW has Hant."""
    scripts = _script(first), _script(second)
    return None in scripts or scripts[0] == scripts[1]


def region_of(tag: str) -> str | None:
    """mBART's XX is none."""
    regions = (part for part in _parts(tag)[1:3] if re.fullmatch(r"[a-z]{2}|\d{3}", part))
    return next((region for region in regions if region != "xx"), None)


@cache
def _script(tag: str) -> str | None:
    import langcodes

    language, *subtags = _parts(tag)
    if subtags and len(subtags[0]) == 4 and subtags[0].isalpha():
        return _ONE_SCRIPT.get(subtags[0], subtags[0])
    if not region_of(tag):
        return None
    try:
        likely = langcodes.Language.get(f"{base_language(language)}-{region_of(tag)}").maximize()
    except ValueError:
        return None
    script = (likely.script or "").lower()
    return _ONE_SCRIPT.get(script, script) or None


def language_named(text: str, readers: Sequence[str]) -> str | None:
    """A tag for 'fr-CA' or 'French (Canada)'. Names may be in English or in one of `readers`."""
    import langcodes

    text = text.strip()
    if re.fullmatch(r"[a-zA-Z]{2,3}([-_]\w{2,8}){0,2}", text) and langcodes.tag_is_valid(text):
        known = base_language(_parts(text)[0]) in _codes_by_name("en", "languages").values()
        if known:
            return text
    name, _, detail = text.casefold().removesuffix(")").partition("(")
    for reader in (base_language(_parts(code)[0]) for code in ("en", *readers)):
        if code := _codes_by_name(reader, "languages").get(name.strip()):
            return code + _qualifier(code, detail.strip(), reader)
    return None


def _qualifier(code: str, detail: str, reader: str) -> str:
    """The subtags for what stands in brackets after a language's name."""
    if same_base(detail, code):  # As in 'French (fr-CA)'.
        return "".join(f"-{part}" for part in _parts(detail)[1:])
    for kind in ("territories", "scripts"):
        names = _codes_by_name(reader, kind)
        if detail in names or detail.upper() in names.values():
            return f"-{names.get(detail, detail.upper())}"
    return ""


def _parts(tag: str) -> list[str]:
    return re.split("[-_]", tag.lower())


@cache
def _codes_by_name(language: str, kind: str) -> dict[str, str]:
    """`kind` is 'languages', 'territories' or 'scripts'."""
    from babel import Locale, UnknownLocaleError

    try:
        return {name.casefold(): code for code, name in getattr(Locale(language), kind).items()}
    except (UnknownLocaleError, ValueError):
        return {}
