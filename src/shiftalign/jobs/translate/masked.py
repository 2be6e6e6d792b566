"""One sentence as a model is shown it, and its translation with the codes put back.

A placeholder is shown as a name or a number, which the model copies. Tags are left out, and are
carried over afterwards by the model's own links.
"""

import re
from collections import Counter
from collections.abc import Sequence

from shiftalign.jobs.project.placing import Request
from shiftalign.jobs.project.spacing import Style
from shiftalign.jobs.translate.result import Term, Translation
from shiftalign.text.codes import Atom, Coded, Inline, Role, bare_text, codes_of, written
from shiftalign.text.marks import is_quote
from shiftalign.text.stand_ins import stand_ins
from shiftalign.text.terms import Entry, Glossary, Match, find_terms

_DOUBLE_QUOTES = "“”„«»"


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
        symbols = [code for code in codes_of(self._atoms) if _is_symbol(code)]
        wanted = Counter(code.text for code in symbols)
        if all(len(self._copies(code)) == 1 for code in self._stand_ins) and all(
            self.draft.text.count(char) >= n for char, n in wanted.items()
        ):
            return []
        places = (self._places[code] for code in (*self._stand_ins, *symbols))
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
        lacking = {
            k.markup
            for k in codes_of(self._atoms)
            if _is_symbol(k) and k.text not in self.draft.text
        }
        self.warnings += [f"the model left out {markup!r:.60}" for markup in sorted(lacking)]
        self.warnings += request.guesses(Role.OPEN, Role.CLOSE, Role.BREAK, Role.POINT)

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
