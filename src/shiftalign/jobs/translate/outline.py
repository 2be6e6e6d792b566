"""Take a text with codes apart into the sentences that a model translates, and put it together.

What lies between the sentences is never shown to the model, and comes back as it was.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from shiftalign.errors import ShiftalignError
from shiftalign.formats.inline import is_untranslatable
from shiftalign.jobs.translate.masked import MaskedSentence
from shiftalign.text import tags
from shiftalign.text.choices import choices
from shiftalign.text.codes import (
    MAX_CODES,
    Atom,
    Coded,
    Inline,
    Role,
    codes_of,
    lifted,
    pairs_of,
    settled,
    with_objects,
    written,
)
from shiftalign.text.marks import is_wide
from shiftalign.text.protected import Kind
from shiftalign.text.sentences import is_broken_sentence, sentence_spans
from shiftalign.text.words import MAX_CHARACTERS, is_text

_A_NAME = "Xx"  # What a placeholder is to the rules that find sentences.
_LIST_MARK = re.compile(r"[-–•*#>]+ ")


class Outline:
    """An ICU plural is one word of the text around it, and each of its branches is an outline."""

    def __init__(
        self, coded: Coded, language: str, offset: int = 0, in_plural: bool = False
    ) -> None:
        """`offset` is where it starts in the whole text, as that is written."""
        text = with_objects(coded)
        if len(text) > MAX_CHARACTERS:
            raise ShiftalignError(f"too long: the limit is {MAX_CHARACTERS:,} characters")
        if not is_text(text):
            raise ShiftalignError("the sentence is not valid Unicode")
        self._plurals: dict[Inline, list[Coded | Outline]] = {}
        atoms = self._folded(coded, language, offset, in_plural)
        atoms = _with_fixed_text(settled(lifted(atoms, list(Kind), in_plural=in_plural)))
        if len(codes_of(atoms)) > MAX_CODES:
            raise ShiftalignError(f"a text may have {MAX_CODES:,} tags and placeholders at most")
        self.codes = codes_of(atoms)
        self._parts: list[Coded | MaskedSentence] = []
        spans, done = list(_sentences(atoms, language)), 0
        if not spans and text.strip() and not codes_of(atoms):  # Such as a number.
            spans = [(len(text) - len(text.lstrip()), len(text.rstrip()))]
        for start, end in spans:
            offset += len(written(atoms[done:start]))
            self._parts += [atoms[done:start], MaskedSentence(atoms[start:end], offset)]
            offset, done = offset + len(written(atoms[start:end])), end
        self._parts.append(atoms[done:])

    def _folded(self, coded: Coded, language: str, offset: int, in_plural: bool) -> list[Atom]:
        atoms = list(coded)
        for choice in reversed(choices(with_objects(coded))):
            parts: list[Coded | Outline] = []
            done, is_plural = choice.start, in_plural or choice.is_plural
            for _, start, end in choice.branches:
                own_offset = offset + len(written(coded[:start]))
                parts += [
                    coded[done:start],
                    Outline(coded[start:end], language, own_offset, is_plural),
                ]
                done = end
            code = Inline(written(coded[choice.start : choice.end]), Role.WORD)
            self._plurals[code] = [*parts, coded[done : choice.end]]
            atoms[choice.start : choice.end] = [code]
        return atoms

    def sentences(self) -> Iterator[MaskedSentence]:
        yield from (part for part in self._parts if isinstance(part, MaskedSentence))
        for parts in self._plurals.values():
            yield from (k for part in parts if isinstance(part, Outline) for k in part.sentences())

    def translation(self) -> Iterator[tuple[Atom, MaskedSentence | None]]:
        """Once its sentences are translated. Each atom comes with the sentence that it is of."""
        for k, part in enumerate(self._parts):
            if isinstance(part, MaskedSentence):
                yield from self._unfolded(part.result, part)
            else:
                yield from self._unfolded(self._between(k, part), None)

    def _between(self, k: int, part: Coded) -> Coded:
        """Chinese and Japanese put no space between sentences, and other languages do."""
        if list(part) not in ([], [" "]) or not 0 < k < len(self._parts) - 1:
            return part
        before = self._parts[k - 1]
        assert isinstance(before, MaskedSentence)
        last = with_objects(before.result[-1:])
        return [] if is_wide(last) and not last.isalnum() else [" "]

    def _unfolded(
        self, atoms: Coded, sentence: MaskedSentence | None
    ) -> Iterator[tuple[Atom, MaskedSentence | None]]:
        for atom in atoms:
            if isinstance(atom, str):
                yield atom, sentence
            elif atom in self._plurals:
                for part in self._plurals[atom]:
                    if isinstance(part, Outline):
                        yield from part.translation()
                    else:
                        yield from ((syntax, None) for syntax in part)
            elif any(code in self._plurals for code in codes_of(atom.lifted)):
                yield from self._unfolded(atom.lifted, None)
            else:
                yield atom, sentence


def _with_fixed_text(atoms: Sequence[Atom]) -> list[Atom]:
    """An element that is not to be translated is one placeholder. So are two that touch."""
    found: list[Atom] = []
    ends, done = pairs_of(atoms), 0
    for start, end in sorted(ends.items()):
        code = atoms[start]
        if start >= done and isinstance(code, Inline) and is_untranslatable(code):
            role = Role.POINT if code.name in tags.ICONS else Role.WORD
            found += [*atoms[done:start], _as_one(atoms[start : end + 1], role)]
            done = end + 1
    joined: list[Atom] = []
    for are_words, run in groupby([*found, *atoms[done:]], _is_placeholder):
        own = list(run)
        joined += [_as_one(own, Role.WORD)] if are_words and len(own) > 1 else own
    return joined


def _as_one(atoms: Coded, role: Role) -> Inline:
    return Inline(written(atoms), role, lifted=tuple(atoms))


def _is_placeholder(atom: Atom) -> bool:
    return isinstance(atom, Inline) and atom.role is Role.WORD


def _sentences(atoms: Sequence[Atom], language: str) -> Iterator[tuple[int, int]]:
    """Each reaches out to the other ends of the pairs that start or end in it, if they are near."""
    shown = [k if isinstance(k, str) else _A_NAME if _is_placeholder(k) else k.text for k in atoms]
    spans = []
    for first, last in pairwise([0, *_line_ends(atoms, shown), len(atoms)]):
        places = [k for k in range(first, last) for _ in shown[k]]
        text = "".join(shown[first:last])
        for start, end in sentence_spans(text, language):
            start += len(mark[0]) if (mark := _LIST_MARK.match(text, start, end)) else 0
            own = places[start], places[end - 1] + 1
            if any(isinstance(atom, str) and atom.isalpha() for atom in atoms[slice(*own)]):
                spans.append(own)
    ends, done = pairs_of(atoms), 0
    partners = ends | {end: start for start, end in ends.items()}
    for k, (start, end) in enumerate(spans):
        following = spans[k + 1][0] if k + 1 < len(spans) else len(atoms)
        near = [partners[i] for i in range(start, end) if done <= partners.get(i, -1) < following]
        start, done = min([start, *near]), max([end, *(place + 1 for place in near)])
        yield start, done


def _line_ends(atoms: Sequence[Atom], shown: Sequence[str]) -> Iterator[int]:
    """No sentence runs over one. A line break inside a sentence is only a space."""
    for k, atom in enumerate(atoms):
        is_break = isinstance(atom, Inline) and atom.role is Role.BREAK and atom.text != "\xa0"
        if isinstance(atom, Inline) and atom.name in tags.BLOCKS:
            yield k
        elif is_break or atom in ("\n", "\t"):
            before, after = "".join(shown[max(0, k - 30) : k]), "".join(shown[k + 1 : k + 30])
            has_blank_line = re.search(r"\n[ \t]*$", before) or re.match(r"[ \t]*\n", after)
            if shown[k] == "\t" or has_blank_line or not is_broken_sentence(before, after):
                yield k
