"""One sentence as a model is shown it, and its translation with the codes put back.

A placeholder is shown as a name or a number, which the model copies. Tags are left out, and are
carried over afterwards by the model's own links.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from shiftalign.jobs.project.placing import Request
from shiftalign.jobs.project.spacing import Style
from shiftalign.jobs.translate.result import Term, Translation
from shiftalign.text.codes import Atom, Coded, Inline, Role, bare_text, codes_of, written
from shiftalign.text.marks import is_quote
from shiftalign.text.numbers import unmatched_numbers
from shiftalign.text.stand_ins import stand_ins
from shiftalign.text.terms import Entry, Glossary, Match, find_terms

_DOUBLE_QUOTES = "“”„«»"
_FAULTS = (
    "the translation lacks the number {}",
    "the model wrote the number {}, which the source lacks",
)


class MaskedSentence:
    """It is given its `draft`, then asked for its `request`, and then finished."""

    def __init__(self, atoms: Coded, offset: int) -> None:
        """`offset` is where it starts in the whole text, as that is written."""
        self._atoms, self._stand_ins = atoms, stand_ins(atoms, written(atoms))
        self._places: dict[Inline, tuple[int, int]] = {}
        self._origins: list[tuple[int, int]] = []  # Of each character that is shown.
        parts = []
        for atom in atoms:
            shown = atom if isinstance(atom, str) else self._stand_ins.get(atom, atom.text)
            if isinstance(atom, Inline):
                self._places[atom] = len(self._origins), len(self._origins) + len(shown)
            parts.append(" " if shown in ("\n", "\r") else shown)
            end = offset + len(written([atom]))
            self._origins += [(offset, end)] * len(shown)
            offset = end
        self.text = "".join(parts)
        # Entities and escapes, by the character that each is written for.
        self._spellings = {code.text: code for code in codes_of(atoms) if _is_spelling(code)}
        self.draft = Translation()
        self.result: list[Atom] = []
        self.warnings: list[str] = []

    def matches(self, glossaries: Sequence[Glossary]) -> list[Match]:
        barred = [self._places[code] for code in self._stand_ins]
        found = find_terms(self.text, glossaries)
        return [k for k in found if all(k.end <= start or end <= k.start for start, end in barred)]

    def forced(self) -> list[Match]:
        """The placeholders and symbols as terms, if the draft does not have each of them once."""
        lacking = self._lacking_symbols()
        if not lacking and all(len(self._copies(code)) == 1 for code in self._stand_ins):
            return []
        places = (self._places[code] for code in (*self._stand_ins, *lacking))
        return [Match(a, b, Entry(self.text[a:b], self.text[a:b], "")) for a, b in places]

    def _copies(self, code: Inline) -> list[tuple[int, int]]:
        pattern = rf"(?<!\d){self._stand_ins[code]}(?!\d)"
        found = re.finditer(pattern, self.draft.text, re.IGNORECASE)
        terms = [term.target_span for term in self.terms if term.target_span]
        return [k.span() for k in found if not any(a <= k.start() < b for a, b in terms)]

    @property
    def terms(self) -> list[Term]:
        """The draft's, less those that were only `forced`."""
        own = set(self._places.values())
        return [term for term in self.draft.terms if term.source_span not in own]

    def request(self, style: Style) -> Request:
        """For the tags, and for any placeholder that the model left out."""
        source: list[Atom] = []
        for atom in self._atoms:
            if isinstance(atom, Inline) and atom in self._stand_ins and self._copies(atom):
                source += self._stand_ins[atom]
            else:
                source += atom.text if isinstance(atom, Inline) and _is_spelling(atom) else [atom]
        return Request(source, self.draft.text, style)

    def finish(self, request: Request) -> None:
        target: list[Sequence[Atom]] = [[self._spelled(char)] for char in self.draft.text]
        for code in self._stand_ins:
            copies = self._copies(code)
            for start, end in copies:
                target[start:end] = [[]] * (end - start)
            if copies:
                target[copies[0][0]] = [code]
            if len(copies) != 1:
                fault = "wrote it more than once" if copies else "left it out"
                self.warnings.append(
                    f"the place of {code.markup!r:.60} is a guess: the model {fault}"
                )
        self._n_shown = [sum(map(is_shown, own)) for own in target]
        for offset, atom in reversed(request.insertions):
            target.insert(offset, [atom])
        self.result = _with_breaks_as_spaces([k for own in target for k in own], self._atoms)
        self.warnings += [f"the model left out {k.markup!r:.60}" for k in self._lacking_symbols()]
        self.warnings += self._doubts()
        self.warnings += request.guesses(Role.OPEN, Role.CLOSE, Role.BREAK, Role.POINT)

    def _lacking_symbols(self) -> list[Inline]:
        symbols = [code for code in codes_of(self._atoms) if _is_symbol(code)]
        wanted = Counter(code.text for code in symbols)
        return [code for code in symbols if self.draft.text.count(code.text) < wanted[code.text]]

    def _doubts(self) -> Iterator[str]:
        """What small models do to the rest of a sentence."""
        texts = self.text, self.draft.text
        if texts[0] == texts[1] and sum(word.islower() for word in self.text.split()) > 1:
            yield "the model only copied a sentence"
        own = {*self._stand_ins.values(), "0", "1"}  # The last two are often spelled out.
        for text, numbers, fault in zip(texts, unmatched_numbers(*texts), _FAULTS, strict=True):
            if found := [
                text[k.start : k.end] for k in numbers if text[k.start : k.end] not in own
            ]:
                yield fault.format(found[0][:30])

    def _spelled(self, char: str) -> Atom:
        return self._spellings.get('"' if char in _DOUBLE_QUOTES else char, char)

    def source_span(self, term: Term) -> tuple[int, int] | None:
        span = term.source_span
        return span and (self._origins[span[0]][0], self._origins[span[1] - 1][1])

    def target_span(self, term: Term, shown: Sequence[tuple[int, int]]) -> tuple[int, int] | None:
        """Given where each atom of the result that `is_shown` stands in the whole translation."""
        if term.target_span is None:
            return None
        first, last = (sum(self._n_shown[:offset]) for offset in term.target_span)
        return shown[first][0], shown[last - 1][1]


def is_shown(atom: Atom) -> bool:
    """Whether it is a character of the model's own, other than a space."""
    return not atom.isspace() if isinstance(atom, str) else _is_spelling(atom)


def _is_spelling(code: Inline) -> bool:
    return bool(code.lifted) and len(code.text) == 1 and code.role is Role.POINT


def _is_symbol(code: Inline) -> bool:
    """Unlike a letter or an apostrophe, it belongs in the translation too."""
    return _is_spelling(code) and not code.text.isalpha() and not is_quote(code.text)


def _with_breaks_as_spaces(result: list[Atom], source: Coded) -> list[Atom]:
    """A break takes the place of the space that the model wrote for it."""
    for k, code in enumerate(source):
        if isinstance(code, Inline) and code.role is Role.BREAK and code in result:
            for step in 1, -1:
                place = result.index(code) + step
                is_spaced = bare_text(source[max(0, k + step) : k + step + 1]).isspace()
                if not is_spaced and result[max(0, place) : place + 1] == [" "]:
                    del result[place]
    return result
