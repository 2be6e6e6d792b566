"""Put each source's codes into its bare target, in a localisation file."""

from collections.abc import Iterable, Iterator, Sequence

from shiftalign.formats.inline import is_remark, keeps_its_order, marks_term
from shiftalign.formats.localisation.units import Change, Message, Outcome, Unit, windows_of
from shiftalign.jobs.project.missing import with_missing_lifted
from shiftalign.jobs.project.placing import Linker, Request, place_codes
from shiftalign.jobs.project.spacing import Style
from shiftalign.text.choices import starts_choice
from shiftalign.text.codes import (
    Atom,
    Coded,
    Inline,
    Insertion,
    Role,
    bare_text,
    codes_of,
    is_nested,
    pairs_of,
    woven,
)
from shiftalign.text.placeholders import placeholders


def project_units(
    units: Iterable[Unit], linker: Linker, language: str | None
) -> Iterator[tuple[bytes, list[Outcome]]]:
    """Each unit as it is to be written. `language` is the targets', if the file names none."""
    for window in windows_of(units):
        plans = [[_plan(message, language) for message in unit.messages] for unit in window]
        place_codes([plan for own in plans for plan in own if isinstance(plan, Request)], linker)
        for unit, own in zip(window, plans, strict=True):
            outcomes = [
                _outcome(message, plan) if isinstance(plan, Request) else plan
                for message, plan in zip(unit.messages, own, strict=True)
            ]
            yield unit.written([outcome.change for outcome in outcomes]), outcomes


def _plan(message: Message, language: str | None) -> Request | Outcome:
    target = bare_text(message.target)
    if message.error or not target.strip():
        return Outcome(message, error=message.error)
    if isinstance(message.source, str):  # Its codes are written in its text.
        source, lacking = with_missing_lifted(message.source, target, message.spared)
    else:
        source, lacking = _with_wanted_codes(message, target)
        if spelled := _spelled_out(source, target):
            return Outcome(message, doubts=[f"left as it is, since it has {spelled:.60} as text"])
        if not codes_of(source) and not lacking:
            # Such a file has codes of its own, so a translator may have meant to leave these out.
            lacking = list(placeholders(bare_text(message.source)) - placeholders(target))
    if lacking:
        return Outcome(message, doubts=[f"left as it is, though it lacks {' '.join(lacking):.80}"])
    if not codes_of(source):
        return Outcome(message)
    return Request(
        source, target, Style.of(target, message.langs[1] or language, mirrors_source=True)
    )


def _with_wanted_codes(message: Message, target: str) -> tuple[list[Atom], list[str]]:
    """The source with the codes to place; and those that a target with some of them lacks."""
    source, own = message.source, codes_of(message.target)
    unwanted = {
        code for code in codes_of(source) if is_remark(code) and (own or not marks_term(code))
    }
    unwanted |= {code for code in codes_of(source) if code.markup in message.spared}
    for start, end in pairs_of(source).items():  # An end goes or stays with its start.
        ends = codes_of([source[end]])
        unwanted = unwanted.union(ends) if source[start] in unwanted else unwanted.difference(ends)
    wanted = [code for code in codes_of(source) if code not in unwanted]
    if present := [code for code in own if not is_remark(code)]:
        if len(present) >= len(wanted) or starts_choice(target):
            return [], []
        known = {code.markup for code in present}
        return [], [code.markup for code in wanted if code.markup not in known][:3]
    return [atom for atom in source if atom not in unwanted], []


def _spelled_out(source: Coded, target: str) -> str | None:
    """A code's original that the target has, and would then have twice."""
    originals = (code.original for code in codes_of(source) if code.original)
    return next((k for k in originals if target.count(k) > bare_text(source).count(k)), None)


def _outcome(message: Message, request: Request) -> Outcome:
    if not request.insertions:
        return Outcome(message, error=request.error)
    ways = (_among_remarks(message.target, request.insertions, inside=k) for k in (True, False))
    target = next(filter(is_nested, (woven(message.target, way) for way in ways)), None)
    if target is None:
        return Outcome(message, error="a code would overlap a mark that the target has")
    doubts = [*filter(None, [request.error]), *request.guesses(), *request.warnings]
    fixed = [list(filter(keeps_its_order, codes_of(own))) for own in (request.source, target)]
    if fixed[0] != fixed[1] and len(fixed[0]) == len(fixed[1]):
        doubts.append("codes that are to keep their order have changed places")
    return Outcome(message, Change(target, bool(doubts)), doubts=doubts)


def _among_remarks(
    target: Coded, insertions: Sequence[Insertion], *, inside: bool
) -> Iterator[Insertion]:
    """With offsets among the atoms of a target that has marks of its own."""
    places = [k for k, atom in enumerate(target) if isinstance(atom, str)]
    done = 0
    for offset, atom in insertions:
        is_end = isinstance(atom, Inline) and atom.role is Role.CLOSE
        early = places[offset - 1] + 1 if offset else 0
        late = places[offset] if offset < len(places) else len(target)
        is_end = is_end or (offset == len(places) and inside)
        done = max(done, early if is_end == inside else late)
        yield done, atom
