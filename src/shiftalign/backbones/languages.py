"""Match a file's languages to the directions in which a model translates."""

from collections.abc import Collection

from shiftalign.backbones.config import ANY_LANGUAGE, Languages, SpecialTokens
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.text.languages import best_tags, same_base, same_script

log = logger_for(__name__)


def same_language(first: str, second: str) -> bool:
    return _match(first, [second]) is not None


def special_tokens_for(
    languages: Languages, langs: tuple[str, str] | None, name: str, *, prefer_reverse: bool = False
) -> dict[bool, SpecialTokens]:
    """The model's special tokens for a file in `langs`, by whether they read it target first.

    Where the model does not say which way it translates, `prefer_reverse` decides.
    """
    if langs is None:
        sources, targets = (_named(codes) for codes in (languages.sources, languages.targets))
        plain = languages.targets[targets[0]]
        if len(languages.tasks) > 1 or any(f != plain for f in languages.targets.values()):
            raise ShiftalignError(
                f"{name} needs the file's languages, source first, as in --langs en,fr. "
                f"It translates {_describe(languages)}"
            )
        _say_assumed(name, languages, prefer_reverse)
        return {prefer_reverse: _special_tokens(languages, sources[0], targets[0])}

    found: dict[bool, tuple[int, SpecialTokens]] = {}
    for reverse, (first, second) in ((False, langs), (True, langs[::-1])):
        source, target = _match(first, languages.sources), _match(second, languages.targets)
        if source and target and (not languages.tasks or f"{source} {target}" in languages.tasks):
            n_named = 2 - [source, target].count(ANY_LANGUAGE)
            found[reverse] = n_named, _special_tokens(languages, source, target)
    if not found:
        known = {*languages.sources, *languages.targets} - {ANY_LANGUAGE}
        unknown = [code for code in langs if not _match(code, known)]
        problem = f"does not translate between {langs[0]} and {langs[1]}"
        if unknown:
            problem = f"does not know the language code {' or '.join(map(repr, unknown))}"
        raise ShiftalignError(f"{name} {problem}. It translates {_describe(languages)}")
    most_named = max(n_named for n_named, _ in found.values())
    if not most_named:
        _say_assumed(name, languages, prefer_reverse)
        return {prefer_reverse: found[prefer_reverse][1]}
    return {
        reverse: special_tokens
        for reverse, (n_named, special_tokens) in found.items()
        if n_named == most_named
    }


def _say_assumed(name: str, languages: Languages, reverse: bool) -> None:
    named = {*languages.sources, *languages.targets} != {ANY_LANGUAGE}
    log.info(
        "%s %s, and is taken to translate the file's %s.",
        name,
        f"translates {_describe(languages)}" if named else "does not name its languages",
        "target to its source" if reverse else "source to its target",
    )


def _describe(languages: Languages) -> str:
    if languages.tasks:
        return ", ".join(task.replace(" ", " to ") for task in languages.tasks)
    sources, targets = (
        ", ".join(_named(codes)).replace(ANY_LANGUAGE, "a language it does not name")
        for codes in (languages.sources, languages.targets)
    )
    return (
        f"between {sources}" if sources == targets and "," in sources else f"{sources} to {targets}"
    )


def _named(codes: Collection[str]) -> list[str]:
    return [code for code in codes if code != ANY_LANGUAGE] or [ANY_LANGUAGE]


def _special_tokens(languages: Languages, source: str, target: str) -> SpecialTokens:
    task = languages.tasks.get(f"{source} {target}", SpecialTokens())
    return languages.sources[source] + languages.targets[target] + task


def _match(code: str, known: Collection[str]) -> str | None:
    """The model's own code for a language, so that 'pt-BR' also finds 'por_Latn' or 'pt_XX'.

    A script is never traded for another. A region is, if the model has only one.
    """
    if code in known:
        return code
    related = [other for other in known if same_base(other, code) and same_script(other, code)]
    matches = best_tags(code, related) or related
    plain = [other for other in matches if len(other) <= 3]
    if len(matches) > 1 and len(plain) != 1:
        raise ShiftalignError(
            f"the language code {code!r} is ambiguous: use {' or '.join(matches)}"
        )
    if matches:
        return (plain or matches)[0]
    return ANY_LANGUAGE if ANY_LANGUAGE in known else None
