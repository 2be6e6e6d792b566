"""Share out the white space between two target words among the codes that go there.

No character of the translation is ever dropped or moved past another. Spaces are only added.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from shiftalign.jobs.project.parts import Neighbour, Part
from shiftalign.text.codes import Inline, Insertion, Role
from shiftalign.text.identification import other_language
from shiftalign.text.languages import is_french
from shiftalign.text.marks import closes, is_wide, opens, same_mark

_KOREAN_PARTICLE = re.compile(
    r"\(?(?:[을를이가은는와과의에로도만]|으|님|에서|에게|으로|부터|까지|[개명건번회년월일시분초])\)?"
    r"(?:[을를이가은는의에로]|\(\w\))?(?!\w)"
)


class Style(NamedTuple):
    """How a translation is spaced."""

    mirrors_source: bool
    """Whether tags get the spaces that they have in the source, and not only placeholders."""
    is_french: bool = False
    """Whether a space stands before ? and the like."""

    @classmethod
    def of(cls, target: str, language: str | None, *, mirrors_source: bool) -> "Style":
        """A language that is not named is identified, where it matters."""
        if not language and re.search(r"\w [?!:;]", target):
            return cls(mirrors_source, other_language(target, "fr")[1] <= 0)
        return cls(mirrors_source, is_french(language))


class _Slot(NamedTuple):
    """Between two codes, or a code and the text."""

    kept: str = ""
    """The translation's own white space."""
    added: str = ""


def spaced(part: Part, edges: Sequence[tuple[int, Inline]], style: Style) -> Iterator[Insertion]:
    """`edges` are the codes in order, each with the target word that it goes before."""
    for gap, own in groupby(edges, key=lambda edge: edge[0]):
        codes, (offset, end) = [code for _, code in own], part.around(gap)
        slots = _slots(part, codes, offset, end, style)
        for slot, code in zip(slots, [*codes, None], strict=True):
            offset += len(slot.kept)
            yield from ((offset, char) for char in slot.added)
            if code:
                yield offset, code


def _slots(part: Part, codes: Sequence[Inline], start: int, end: int, style: Style) -> list[_Slot]:
    """One before each code, and one after the last. Placeholders part them into joints."""
    left, space, right = part.face[:start][-40:], part.face[start:end], part.face[end:][:40]
    places = [k for k, code in enumerate(codes) if code.role is Role.WORD]
    joints = [_Slot(space)]
    if places:
        joints = _joints(part, [codes[k] for k in places], left, space, right, style)
    slots: list[_Slot] = []
    for joint, (a, b) in zip(joints, pairwise([-1, *places, len(codes)]), strict=True):
        before = codes[a] if a >= 0 else left[-1:]
        after = codes[b] if b < len(codes) else right[:1]
        slots += _within_joint(part, joint, [before, *codes[a + 1 : b], after], style)
    return slots


def _joints(
    part: Part, words: Sequence[Inline], left: str, space: str, right: str, style: Style
) -> list[_Slot]:
    """The white space before each placeholder, and that after the last."""
    before = part.beyond_codes(words[0], part.before)
    after = part.beyond_codes(words[-1], part.after)
    wanted = [_wants_before(left, space, before), _wants_after(right, space, after, style)]
    if space and opens(left) and closes(right):  # As in French: « name ».
        wanted = [True, True]
    if len(space) > 1 and "\n" in space and ("\n" in before.space) != ("\n" in after.space):
        n_first = space.rindex("\n") + 1 if "\n" in before.space else space.index("\n")
    elif len(space) > 1 and "\n" in space:
        n_first = len(before.space) if space.startswith(before.space) else len(space) // 2
    elif len(space) > 1:
        n_first = 1 if left or before.space else 0
    elif space == "\n" and "\n" in after.space:
        n_first = 0
    else:
        is_last = not left or (wanted[1] and not wanted[0]) or space in "\xa0\u202f"
        n_first = 0 if is_last and right else len(space)
    first, last = (
        _Slot(kept, " " * (is_wanted and not kept))
        for kept, is_wanted in zip((space[:n_first], space[n_first:]), wanted, strict=True)
    )
    if first.added and not right and "\n" in before.space:  # It was trimmed off the end.
        first = _Slot("", before.space)
    inner = []
    for word, following in pairwise(words):
        between, atom = part.beyond_codes(word, part.after)
        inner.append(_Slot("", " " * bool(between or atom is not following)))
    return [first, *inner, last]


def _wants_before(left: str, space: str, source: Neighbour) -> bool:
    if not left or opens(left) or (is_wide(left[-1]) and not left[-1].isalnum()):
        return False
    if is_wide(left[-1]):
        return bool(space)
    if same_mark(left[-1], source.atom) or (left[-1] == source.atom and not source.space):
        return bool(source.space)
    return not re.search(r"\w[-־'’ـ]$|[/#$@]$", left)


def _wants_after(right: str, space: str, source: Neighbour, style: Style) -> bool:
    if not right or (is_wide(right[0]) and not right[0].isalnum()):
        return False
    if is_wide(right[0]):
        return bool(space)
    if right[0] in "?!:;»":
        return style.is_french and bool(space)
    if same_mark(right[0], source.atom) or (right[0] == source.atom and not source.space):
        return bool(source.space)
    if closes(right) or re.match(r"[-'’]\w|[/%]", right) or _KOREAN_PARTICLE.match(right):
        return False
    return right[0] not in ".,…،؛؟।"


def _within_joint(
    part: Part, joint: _Slot, row: Sequence[Inline | str], style: Style
) -> list[_Slot]:
    """`row` is the joint's codes, between the two characters or placeholders that it joins."""
    if len(row) == 2:
        return [joint]
    codes = [code for code in row[1:-1] if isinstance(code, Inline)]
    wanted = _wanted_spaces(part, joint, row, codes)
    n_closing = max((k for k, code in enumerate(codes, 1) if code.role is Role.CLOSE), default=0)
    outer = next(
        (k for k in range(n_closing, len(codes)) if codes[k].role is Role.OPEN), len(codes)
    )
    main = outer if outer in wanted or not wanted else min(wanted, key=lambda k: abs(k - outer))
    slots = [_Slot()] * (len(codes) + 1)
    if joint.kept == "".join(wanted.values()) and joint.kept:
        return [_Slot(wanted.get(k, "")) for k in range(len(slots))]
    if len(joint.kept) >= len(wanted) > 1:
        rest = joint.kept
        for k in wanted:
            size = 1 + (len(joint.kept) - len(wanted)) * (k == main)
            slots[k], rest = _Slot(rest[:size]), rest[size:]
        return slots
    for k, space in wanted.items() if style.mirrors_source else ():
        if "" not in row[k : k + 2]:
            slots[k] = _Slot("", space if space == "\xa0" else " ")
    if any(joint):
        slots[main] = joint
    return slots


def _wanted_spaces(
    part: Part, joint: _Slot, row: Sequence[Inline | str], codes: Sequence[Inline]
) -> dict[int, str]:
    """By slot: the white space that the source has there."""
    wanted = {}
    for k, (left, right) in enumerate(pairwise(row)):
        after = part.after[codes[k - 1]] if k else None
        before = part.before[codes[k]] if k < len(codes) else None
        space = (after and after.space) or (before and before.space) or ""
        # A tag that touches a mark in the source should not touch a word here.
        if not k and before and codes[0].role is Role.OPEN and _is_letter(left):
            space = space or " " * (not _is_letter(before.atom))
        if not before and after and codes[-1].role is Role.CLOSE and _is_letter(right):
            space = space or " " * (not _is_letter(after.atom))
        are_neighbours = bool(after and after.atom is right)
        # At an end of the text its space may have been trimmed. Elsewhere it never had one.
        is_trimmed = "" in (row[0], row[-1]) and "" not in (left, right)
        is_wide_text = any(isinstance(atom, str) and is_wide(atom) for atom in (left, right))
        if space and (any(joint) or are_neighbours or (is_trimmed and not is_wide_text)):
            wanted[k] = space
    if row[-1] in (".", ",", ")") and len(wanted) > max(1, len(joint.kept)):
        wanted.pop(len(codes), None)
    return wanted


def _is_letter(atom: Inline | str) -> bool:
    return isinstance(atom, str) and atom.isalnum()
