"""Match the texts of a resource file with those of its translation, by their keys."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from shiftalign.formats.resources.texts import PLURAL_CATEGORIES, ResourceText
from shiftalign.segments.placeholders import find_placeholders
from shiftalign.text.languages import base_language, language_named, region_of

_N_NUMBERS_TRIED = 300  # A form that no smaller whole number takes is seldom needed.
_FORMS_OF_ONE_NUMBER = ("zero", "one", "two")

PluralForms = Mapping[str, ResourceText]
"""The forms of one plural, by their categories."""


class KeyMatch(NamedTuple):
    """A text and its translation. One of them is None if its file lacks the key."""

    source: ResourceText | None
    target: ResourceText | None
    optional_placeholders: Sequence[str] = ()
    """The placeholders that only one side need have, as a form for one number may spell it out."""
    missing_category: str | None = None
    """The plural form that the target's language needs, if the target has only other forms."""
    plural_key: str = ""
    """The key that all forms of its plural share, if the texts are plural forms."""


def match_keys(
    source_texts: Sequence[ResourceText], target_texts: Sequence[ResourceText], language: str | None
) -> Iterator[KeyMatch]:
    """Yield each source text with its translation, and then the texts that only the target has.

    A plural gives a match for each form of the target, whose `language` says which it needs. If a
    key stands twice, its last text counts. A text that is not to be translated is left out.
    """
    sources, targets = _by_key(source_texts, target_texts)
    source_plurals, target_plurals = _plurals(sources.values()), _plurals(targets.values())
    matched_keys = set()
    for source in sources.values():
        plural_key = source.plural.plural_key if source.plural else ""
        source_forms, target_forms = source_plurals[plural_key], target_plurals[plural_key]
        if target_forms and source.is_translatable and _is_plural(source_forms):
            matched_keys |= {form.key for form in target_forms.values()}
            if source is source_forms["other"]:
                yield from _match_forms(source_forms, target_forms, language)
            continue
        matched_keys.add(source.key)
        target = targets.get(source.key)
        is_wanted = target.is_translatable if target else not source.may_be_missing
        if source.is_translatable and is_wanted:
            yield KeyMatch(source, target)
    extra_texts = (target for key, target in targets.items() if key not in matched_keys)
    yield from (KeyMatch(None, target) for target in extra_texts if target.is_translatable)


def _by_key(*files: Sequence[ResourceText]) -> list[dict[str, ResourceText]]:
    """Return each file's texts by key. Roots such as those of {"en": …} and {"de": …} are cut."""
    roots = list(map(_language_root, files))
    if all(roots) and len(set(roots)) > 1:
        files = tuple(
            [_without_prefix(text, root) for text in texts]
            for texts, root in zip(files, roots, strict=True)
        )
    return [{text.key: text for text in texts} for texts in files]


def _language_root(texts: Sequence[ResourceText]) -> str:
    """Return a prefix such as 'de.' if it names a language and starts every key, and else ''."""
    root = texts[0].key.partition(".")[0] if texts else ""
    is_shared = all(text.key.startswith(f"{root}.") for text in texts)
    return f"{root}." if is_shared and language_named(root, ()) else ""


def _without_prefix(text: ResourceText, prefix: str) -> ResourceText:
    """Return a text with the prefix taken off its key, and off that of its plural."""
    form = text.plural
    if form:
        form = form._replace(plural_key=form.plural_key.removeprefix(prefix))
    return text._replace(key=text.key.removeprefix(prefix), plural=form)


def _plurals(texts: Iterable[ResourceText]) -> defaultdict[str, dict[str, ResourceText]]:
    """Return the forms of each plural, by the plural's key."""
    plurals: defaultdict[str, dict[str, ResourceText]] = defaultdict(dict)
    for text in texts:
        if text.plural:
            plurals[text.plural.plural_key][text.plural.category] = text
    return plurals


def _is_plural(forms: PluralForms) -> bool:
    """Return False if keys only look like plural forms, as 'step_one' and 'gender_other' do."""
    other = forms.get("other")
    return other is not None and (len(forms) > 1 or bool(_count_placeholders(other)))


def _match_forms(
    source_forms: PluralForms, target_forms: PluralForms, language: str | None
) -> Iterator[KeyMatch]:
    """Yield each form of a target's plural with the source's nearest, and each that it lacks."""
    other = source_forms["other"]
    assert other.plural is not None
    counts = _count_placeholders(other)
    n_numbers = _n_numbers_by_category(language, other.plural.is_ordinal)
    for category, target in target_forms.items():
        source = source_forms.get(category, other)
        is_for_one_number = category in _FORMS_OF_ONE_NUMBER and n_numbers.get(category, 1) <= 2
        needs_count = bool(counts) and (_has_any(target, counts) or not is_for_one_number)
        if needs_count and not _has_any(source, counts):
            source = other  # In Russian, say, the form for one is also that for 21.
        if target.is_translatable:
            optional = counts if is_for_one_number else ()
            yield KeyMatch(source, target, optional, plural_key=other.plural.plural_key)
    for category in PLURAL_CATEGORIES:
        if category not in target_forms and (category in n_numbers or category == "other"):
            yield KeyMatch(source_forms.get(category, other), None, missing_category=category)


def _has_any(text: ResourceText, placeholders: Iterable[str]) -> bool:
    """Return True if a text has at least one of these placeholders."""
    return any(placeholder in text.text for placeholder in placeholders)


def _count_placeholders(text: ResourceText) -> list[str]:
    """Return the placeholders of a plural form that may stand for its number."""
    placeholders = find_placeholders(text.text, text.grammar.for_source(text.text))
    numeric = [name for name in placeholders if "count" in name or name.endswith("d")]
    return placeholders if len(placeholders) == 1 else numeric


@cache
def _n_numbers_by_category(language: str | None, is_ordinal: bool) -> dict[str, int]:
    """Count the small whole numbers that take each plural form, by CLDR's rules for a language.

    The result is empty for a language that is not known.
    """
    from babel import Locale, localedata

    base, region = base_language(language or ""), region_of(language or "") or ""
    names = (name for name in (f"{base}_{region.upper()}", base) if localedata.exists(name))
    if not base or not (name := next(names, None)):
        return {}
    locale = Locale.parse(name)
    category_of = locale.ordinal_form if is_ordinal else locale.plural_form
    return Counter(map(category_of, range(_N_NUMBERS_TRIED)))
