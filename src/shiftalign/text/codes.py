"""Text with inline codes, whatever the file that it comes from."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby
from typing import TypeAlias

from shiftalign.text import tags
from shiftalign.text.placeholders import is_unnumbered
from shiftalign.text.protected import Kind, character, protected
from shiftalign.text.words import goes_on, is_unspaced

MAX_CODES = 2000
"""In one segment."""
ELEMENT = "element"
"""The family of the two ends of an XML element, which must always nest."""
BY_NAME = "name"
"""The family of codes that only their names, such as START_LINK, show to be a pair."""
OBJECT = "\ufffc"


class Role(Enum):
    """What a code does to the text around it."""

    OPEN = auto()
    CLOSE = auto()
    WORD = auto()  # Stands for a word or a number.
    BREAK = auto()  # Stands for white space.
    POINT = auto()  # Shows nothing.
    PICTURE = auto()  # This and the next become one of the above, in `settled`.
    UNKNOWN = auto()


@dataclass(frozen=True, eq=False)
class Inline:
    """One code. An element that holds text is two: its start and its end."""

    markup: str
    role: Role
    family: str = ""
    key: str = ""
    """An end closes the nearest start that has its family and its key."""
    name: str = ""
    """That of the original document's tag, such as 'li', where it is known."""
    text: str = ""
    """The characters that it stands for, if that is a space or a mark."""
    original: str = ""
    """The placeholder of the original document that it stands for, where that is known."""
    lifted: tuple["Atom", ...] = ()
    """The protected text that it was made of, if it is no markup of the file's own."""


Atom: TypeAlias = str | Inline
"""One character, or one code."""
Coded: TypeAlias = Sequence[Atom]
Insertion: TypeAlias = tuple[int, Atom]
"""A code or a space, and the offset in a plain text at which it goes."""


def codes_of(coded: Coded) -> list[Inline]:
    return [atom for atom in coded if isinstance(atom, Inline)]


def bare_text(coded: Coded) -> str:
    return "".join(atom for atom in coded if isinstance(atom, str))


def with_objects(coded: Coded) -> str:
    """A character for each atom, so that offsets hold."""
    return "".join(atom if isinstance(atom, str) else OBJECT for atom in coded)


def woven(text: Coded, insertions: Iterable[Insertion]) -> list[Atom]:
    """The insertions are in order."""
    atoms: list[Atom] = []
    done = 0
    for offset, atom in insertions:
        atoms += [*text[done:offset], atom]
        done = offset
    return [*atoms, *text[done:]]


def as_read(coded: Coded) -> Iterator[tuple[str, Inline | None]]:
    """Each atom with the text that it shows, and a space wherever only codes part two words."""
    runs = [list(run) for _, run in groupby(coded, lambda atom: isinstance(atom, str))]
    for k, run in enumerate(runs):
        if not (codes := codes_of(run)):
            yield bare_text(run), None
            continue
        yield from ((code.text, code) for code in codes)
        if 0 < k < len(runs) - 1 and _part(str(runs[k - 1][-1]), codes, str(runs[k + 1][0])):
            yield " ", None


def _part(before: str, codes: Sequence[Inline], after: str) -> bool:
    if any(code.text for code in codes) or before.isspace() or not after.isalnum():
        return False
    if any(code.name in tags.BLOCKS for code in codes):
        return True
    if not (before.isalnum() or before in ".:") or is_unspaced(before) or is_unspaced(after):
        return False
    if any(code.role is Role.WORD for code in codes):
        return True
    return after.isupper() and not before.isdigit() and not goes_on(before, after)


def settled(coded: Coded) -> list[Atom]:
    """A code that says nothing of itself is known by where it stands."""
    atoms = list(coded)
    halves = {(code.role, code.key) for code in codes_of(atoms) if code.family == BY_NAME}
    waiting: list[tuple[int, Inline]] = []  # Each touches the start of a word, as a start would.
    for k, code in enumerate(coded):
        if not isinstance(code, Inline):
            continue
        if code.family == BY_NAME and not halves >= {(Role.OPEN, code.key), (Role.CLOSE, code.key)}:
            code = replace(code, role=Role.UNKNOWN, family="")  # Such as START_DATE.
        if code.role is Role.PICTURE:
            atoms[k] = replace(code, role=Role.WORD if _is_amid_words(coded, k) else Role.POINT)
        elif code.role is Role.UNKNOWN:
            before, after = _nearest(coded, k, -1), _nearest(coded, k, 1)
            is_point = _is_letter(before) or _is_letter(after) or before in set(".!?。")
            atoms[k] = replace(code, role=Role.POINT if is_point else Role.WORD)
            if _is_letter(after) and not _is_letter(before) and not code.name:
                waiting.append((k, code))
            elif is_point and waiting and not _is_letter(after) and not code.name:
                start, first = waiting.pop()
                atoms[start] = replace(first, role=Role.OPEN, family="place", key=str(start))
                atoms[k] = replace(code, role=Role.CLOSE, family="place", key=str(start))
    return atoms


def _nearest(coded: Coded, k: int, step: int) -> str:
    """The first character in that direction, if there is one close by."""
    places = (k + step * distance for distance in range(1, 5))
    return bare_text([coded[place] for place in places if 0 <= place < len(coded)])[:1]


def _is_letter(char: str) -> bool:
    return char.isalnum() and not is_unspaced(char)


def _is_amid_words(coded: Coded, k: int) -> bool:
    """If not, it is at an end of the text, or goes with the code beside it."""
    before = with_objects(coded[max(0, k - 20) : k]).rstrip()[-1:]
    after = with_objects(coded[k + 1 : k + 20]).lstrip()[:1]
    return before.isalnum() and after not in ("", OBJECT)


def tag_code(markup: str, original: str, family: str = "tag") -> Inline:
    """For a code that stands for a tag of the original document."""
    name = tags.tag_name(original)
    if name in tags.BREAKS:
        return Inline(markup, Role.BREAK, name=name, text=" ")
    if original.startswith("</"):
        return Inline(markup, Role.CLOSE, family, name, name)
    if not original.endswith("/>") and name not in tags.VOID:
        return Inline(markup, Role.OPEN, family, name, name)
    if name in tags.PICTURES:
        return Inline(markup, Role.PICTURE, name=name)
    return Inline(markup, Role.POINT if name in tags.KNOWN else Role.UNKNOWN, name=name)


def lifted(coded: Coded, kinds: Collection[Kind], *, in_plural: bool = False) -> list[Atom]:
    """With its protected text of these kinds as codes. It is still to be `settled`."""
    text, done = with_objects(coded), 0
    atoms: list[Atom] = []
    for start, end, kind in protected(text, in_plural=in_plural):
        if kind in kinds:
            own = tuple(coded[start:end])
            atoms += [*coded[done:start], replace(_code(written(own), kind), lifted=own)]
            done = end
    return [*atoms, *coded[done:]]


def _code(markup: str, kind: Kind) -> Inline:
    if kind is Kind.TAG:
        return tag_code(markup, markup)
    if kind is Kind.CHARACTER:
        text = character(markup)
        return Inline(markup, Role.BREAK if text.isspace() else Role.POINT, text=text)
    if markup == "%%":
        return Inline(markup, Role.POINT, text="%")
    if kind in (Kind.STYLE, Kind.SYNTAX):
        return Inline(markup, Role.POINT)
    return Inline(markup, Role.WORD)


def unlifted(coded: Coded) -> list[Atom]:
    """Protected text is text again."""
    return [
        part
        for atom in coded
        for part in (unlifted(atom.lifted) if isinstance(atom, Inline) and atom.lifted else [atom])
    ]


def written(coded: Coded) -> str:
    """Where nothing has to be escaped."""
    return "".join(atom if isinstance(atom, str) else atom.markup for atom in coded)


def pairs_of(coded: Coded) -> dict[int, int]:
    """The place of each start's end. Where two pairs overlap, an element or else the outer wins."""
    found: dict[int, int] = {}
    closed = {(code.family, code.key) for code in codes_of(coded) if code.role is Role.CLOSE}
    opened: list[tuple[int, Inline]] = []
    for place, code in enumerate(coded):
        if isinstance(code, Inline) and code.role is Role.OPEN:
            opened.append((place, code))
        elif isinstance(code, Inline) and code.role is Role.CLOSE:
            depth = _depth_of_start(code, [start for _, start in opened], closed)
            if depth is not None:
                found[opened[depth][0]] = place
            if depth is not None or code.family == ELEMENT:
                del opened[depth or 0 :]
    return found


def _depth_of_start(
    end: Inline, opened: Sequence[Inline], closed: Collection[tuple[str, str]]
) -> int | None:
    """XLIFF's starts and ends may each have an id of their own, and then pair by their order."""
    fallback = None
    for depth, start in reversed(list(enumerate(opened))):
        if (start.family, start.key) == (end.family, end.key):
            return depth
        if start.family == ELEMENT:
            break
        is_free = start.family == end.family and (start.family, start.key) not in closed
        if fallback is None and is_free and end.family not in ("tag", BY_NAME):
            fallback = depth
    return fallback


def is_nested(coded: Coded) -> bool:
    """Whether its elements would be well-formed XML."""
    opened: list[Inline] = []
    for code in codes_of(coded):
        if code.family == ELEMENT and code.role is Role.OPEN:
            opened.append(code)
        elif code.family == ELEMENT and (not opened or opened.pop().key != code.key):
            return False
    return not opened


def in_source_order(codes: Sequence[Inline], source: Sequence[Inline]) -> list[Inline]:
    """A program fills %s and {} in turn, so those among the codes get the source's order back."""
    present = set(codes)
    bound = [k for k in source if k.lifted and k.role is Role.WORD and is_unnumbered(k.markup)]
    bound = [code for code in bound if code in present]
    ordered, known = iter(bound), set(bound)
    return [next(ordered, code) if code in known else code for code in codes]
