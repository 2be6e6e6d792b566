"""What a document must be told about the script of its language."""

_RIGHT_TO_LEFT_SCRIPTS = ("Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg", "Mand", "Samr")


def script_of(language: str) -> str:
    """Return the ISO 15924 code of the script that CLDR gives a language, such as 'Arab'."""
    import langcodes

    try:
        return langcodes.Language.get(language).maximize().script or ""
    except ValueError:
        return ""


def is_right_to_left(language: str) -> bool:
    """Return True if the language with this code is written from right to left."""
    return script_of(language) in _RIGHT_TO_LEFT_SCRIPTS


def with_region(language: str) -> str:
    """Return a language code with its own region or its likeliest, as Word wants: 'fr-FR'."""
    import langcodes

    try:
        tag = langcodes.Language.get(language)
    except ValueError:
        return language
    region = tag.maximize().territory
    has_own_script = bool(tag.script) and tag.language != "zh"
    return (
        f"{tag.language}-{region}" if tag.language and region and not has_own_script else language
    )
