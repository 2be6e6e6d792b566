"""A source with codes and its bare translation, as words and a tree of tags."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.jobs.project.cuts import cut_pair
from shiftalign.jobs.project.ranges import Range
from shiftalign.text.codes import MAX_CODES, Atom, Coded, Inline, Role, bare_text, pairs_of
from shiftalign.text.protected import Kind, protected
from shiftalign.text.stand_ins import stand_ins
from shiftalign.text.words import MAX_CHARACTERS, Pair

MAX_DEPTH = 100
_SENTENCE_MARKS = ".!?:"


@dataclass(eq=False)
class Tag:
    """A pair of codes, or one code that stands alone."""

    opening: Inline
    span: Range
    """In the source's bare text."""
    words: Range
    """Among the source's words. A code that stands for a word is one of them."""
    closing: Inline | None = None
    children: list["Tag"] = field(default_factory=list)

    def descendants(self) -> list["Tag"]:
        return [tag for child in self.children for tag in (child, *child.descendants())]


class Neighbour(NamedTuple):
    """What stands on one side of a code in the source."""

    space: str
    atom: Atom
    """The first that is no white space. It is empty at an end of the text."""


class Part:
    """It holds no ICU plural. Each branch of one is a part of its own."""

    def __init__(self, source: Coded, target: str, segmenter: str) -> None:
        self.source, self.target = bare_text(source), target
        if max(len(self.source), len(target)) > MAX_CHARACTERS:
            raise ShiftalignError(f"too long: the limit is {MAX_CHARACTERS:,} characters")
        codes = {k: atom for k, atom in enumerate(source) if isinstance(atom, Inline)}
        if len(codes) > MAX_CODES:
            raise ShiftalignError(f"a segment may have {MAX_CODES:,} tags at most")
        self.codes, ends = list(codes.values()), pairs_of(source)
        offsets = {k: k - n_codes for n_codes, k in enumerate(codes)}
        spans = [(offsets[k], offsets[ends.get(k, k)]) for k in codes]
        # Where only tags part the source's words, as in a list, the translation runs on too.
        is_glued = any(_runs_on(self.source, offset) for offset in offsets.values())
        raw = cut_pair(self.source, spans, target, segmenter, _joints(target) if is_glued else [])
        self.target_offsets = raw.target_offsets
        self.face = _with_letters_for_placeholders(target)
        """The target, as far as its spaces and marks go."""
        self.stand_ins = stand_ins(source, self.source + target)
        words, ranges = list(raw.words.source), {}
        for k, code in codes.items():
            n_words = bisect_left(raw.source_offsets, (offsets[k], 0))
            first = n_words + len(words) - len(raw.source_offsets)
            ranges[k] = first, first + (code.role is Role.WORD)
            if code.role is Role.WORD:
                words.insert(first, self.stand_ins[code])
        self.words = Pair(tuple(words), raw.words.target)
        """The source has a stand-in for each code that stands for a word. The target has none."""
        self.root = Tag(Inline("", Role.OPEN), (0, len(self.source)), (0, len(words)))
        opened = [(self.root, len(source))]
        for k, code in codes.items():
            if k == opened[-1][1]:
                opened.pop()
                continue
            end = ends.get(k, k)
            tag = Tag(code, (offsets[k], offsets[end]), (ranges[k][0], ranges[end][1]))
            opened[-1][0].children.append(tag)
            if end != k:
                tag.closing = codes[end]
                opened.append((tag, end))
            if len(opened) > MAX_DEPTH + 1:
                raise ShiftalignError(f"tags may be nested {MAX_DEPTH} deep at most")
        self.before = {code: _neighbour(source, k, -1) for k, code in codes.items()}
        self.after = {code: _neighbour(source, k, 1) for k, code in codes.items()}

    @property
    def placeholders(self) -> list[Tag]:
        """The codes that stand for words."""
        return [tag for tag in self.root.descendants() if tag.opening.role is Role.WORD]

    def around(self, gap: int) -> tuple[int, int]:
        """Where the white space before this target word starts and ends."""
        offsets = self.target_offsets
        return (
            offsets[gap - 1][1] if gap else 0,
            offsets[gap][0] if gap < len(offsets) else len(self.target),
        )

    def beyond_codes(self, code: Inline, side: dict[Inline, Neighbour]) -> Neighbour:
        """The nearest character or placeholder on that side, past any other codes."""
        space, atom = side[code]
        while isinstance(atom, Inline) and atom.role is not Role.WORD:
            space, atom = space or side[atom].space or atom.text, side[atom].atom
        return Neighbour(space, atom)


def _with_letters_for_placeholders(text: str) -> str:
    chars = list(text)
    for start, end, kind in protected(text):
        if kind in (Kind.PLACEHOLDER, Kind.LITERAL) and text[start:end] != "%%":
            chars[start:end] = "X" * (end - start)
    return "".join(chars)


def _neighbour(source: Coded, place: int, step: int) -> Neighbour:
    spaces: list[str] = []
    while 0 <= (place := place + step) < len(source):
        atom = source[place]
        if isinstance(atom, Inline) or not atom.isspace():
            return Neighbour("".join(spaces[::step]), atom)
        spaces.append(atom)
    return Neighbour("".join(spaces[::step]), "")


def _joints(text: str) -> list[int]:
    """Where a capital seems to start a new word with no space before it, as in SaveCancel."""
    capitals = [k for k in range(len(text)) if _runs_on(text, k) and text[k].isupper()]
    return [k for k in capitals if not text[k - 1].isupper() or text[k + 1 : k + 2].islower()]


def _runs_on(text: str, place: int) -> bool:
    around = text[max(0, place - 1) : place + 1]
    return bool(re.fullmatch(rf"[^\W_]{{2}}|[{_SENTENCE_MARKS}][^\W_]", around))
