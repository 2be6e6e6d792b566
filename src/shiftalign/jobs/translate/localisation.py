"""Fill in the targets that a localisation file lacks."""

from collections.abc import Callable, Iterable, Iterator

from shiftalign.formats.localisation.units import Change, Message, Outcome, Unit, windows_of
from shiftalign.jobs.translate.result import Translation
from shiftalign.jobs.translate.texts import CodedTranslation, TextTranslator
from shiftalign.text.codes import with_objects
from shiftalign.text.languages import same_base
from shiftalign.text.terms import Glossary


def translate_units(
    units: Iterable[Unit], translator: TextTranslator, missed: Callable[[Translation], list[str]]
) -> Iterator[tuple[bytes, list[Outcome]]]:
    """Each unit as it is to be written. `missed` words the terms that a translation lacks."""
    for window in windows_of(units):
        plans = [[_settled(message, translator) for message in unit.messages] for unit in window]
        wanted = [
            (message.source, Glossary())
            for unit, own in zip(window, plans, strict=True)
            for message, plan in zip(unit.messages, own, strict=True)
            if plan is None
        ]
        results = iter(translator.translate(wanted))
        for unit, own in zip(window, plans, strict=True):
            outcomes = [
                plan or _outcome(message, next(results), missed)
                for message, plan in zip(unit.messages, own, strict=True)
            ]
            yield unit.written([outcome.change for outcome in outcomes]), outcomes


def _settled(message: Message, translator: TextTranslator) -> Outcome | None:
    """None if it is to be translated."""
    if message.error or not message.is_untranslated or not with_objects(message.source).strip():
        return Outcome(message, error=message.error)
    named, own = message.langs[1], translator.langs and translator.langs[1]
    if named and own and not same_base(named, own):
        return Outcome(message, error=f"its target is to be in {named}, and not {own}")
    return None


def _outcome(
    message: Message, result: CodedTranslation, missed: Callable[[Translation], list[str]]
) -> Outcome:
    translation, atoms = result
    if translation.error or not translation.text.strip():
        return Outcome(message, error=translation.error or "the model wrote nothing")
    doubts = [*translation.warnings, *missed(translation)]
    return Outcome(message, Change(atoms, bool(doubts), is_machine_made=True), doubts=doubts)
