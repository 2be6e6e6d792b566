"""Read the languages of two resource files from their paths, as in values-de/strings.xml."""

import re
from pathlib import Path

from shiftalign.text.languages import base_language

# The tag ends a name, as in de, app_pt_BR, messages.zh-Hans, values-zh-rTW or values-b+sr+Latn.
_TAG_AT_END = re.compile(
    r"(?:^|[-_.+])(?P<language>[a-z]{2,3})"
    r"(?:[-_+](?P<script>[A-Z][a-z]{3}))?(?:[-_+]r?(?P<region>[A-Z]{2}|\d{3}))?$"
)
_LOWER_CASE_TAG = re.compile(r"(?P<language>[a-z]{2})[-_](?:[a-z]{2}|han[st]|latn|cyrl)")


def langs_in_paths(source: str, target: str) -> tuple[str | None, str | None]:
    """Return the language tag in each of two files' paths, or None for a path that has none.

    Only a name that the other path lacks counts: that of the file, or else that of its folder.
    """
    source_names, target_names = (
        [Path(path).stem, Path(path).absolute().parent.name] for path in (source, target)
    )
    source_tag, target_tag = (
        next(filter(None, (_tag_in(name) for name in names if name not in others)), None)
        for names, others in [(source_names, target_names), (target_names, source_names)]
    )
    return source_tag, target_tag


def _tag_in(name: str) -> str | None:
    """Return the tag that ends a name, if CLDR has its language, and else None."""
    from babel import localedata

    if (whole := _LOWER_CASE_TAG.fullmatch(name)) and localedata.exists(whole["language"]):
        return name.replace("_", "-")
    match = _TAG_AT_END.search(name)
    if not match:
        return None
    language = match["language"]  # Android still writes old codes, such as iw for he.
    is_known = localedata.exists(base_language(language) if len(language) == 2 else language)
    return "-".join(filter(None, match.groups())) if is_known else None
