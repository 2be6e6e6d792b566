"""One line with inline tags, and its plain translation."""

import html
from bisect import bisect_left

from shiftalign.errors import ShiftalignError
from shiftalign.formats.annotations.markup import Escaped, parse, tag_names
from shiftalign.jobs.project.missing import with_missing_lifted
from shiftalign.jobs.project.placing import OUT_OF_ORDER, Request
from shiftalign.jobs.project.results import Projection
from shiftalign.jobs.project.spacing import Style
from shiftalign.text.codes import Atom, Inline, bare_text, codes_of, woven, written
from shiftalign.text.protected import Kind
from shiftalign.text.words import MAX_CHARACTERS


class MarkupJob:
    """Malformed markup raises when it is made."""

    def __init__(self, source: str, target: str, *, language: str | None = None) -> None:
        if max(len(source), len(target)) > MAX_CHARACTERS:
            raise ShiftalignError(f"too long: the limit is {MAX_CHARACTERS:,} characters")
        atoms, has_bare_marks = parse(source, target)
        names = tag_names(written(codes_of(atoms)))
        if shared := sorted(tag_names(target) & names):
            raise ShiftalignError(f"the translation must be plain text, but has <{shared[0]}>")
        self._target, self._warnings = Escaped.of(target), []
        if self._target.has_bare_marks and not has_bare_marks:
            self._target = self._target.made_safe()
            self._warnings.append("the translation's bare & or < was escaped")
        text = self._target.text
        atoms, lacking = with_missing_lifted(atoms, text, kinds=(Kind.PLACEHOLDER, Kind.STYLE))
        self._warnings += [f"the translation lacks {code!r:.60}" for code in lacking]
        self.request = Request(atoms, text, Style.of(text, language, mirrors_source=False))

    def finish(self) -> Projection:
        request = self.request
        target = self._target.cut_at([offset for offset, _ in request.insertions])
        insertions = [(bisect_left(target.starts, k), _safe(own)) for k, own in request.insertions]
        text = written(woven(target.atoms, insertions))
        warnings = (*self._warnings, *request.warnings, *[OUT_OF_ORDER] * request.is_out_of_order)
        is_lost = (
            request.placed and bare_text(request.source).strip() and not request.target.strip()
        )
        error = "the target is empty" if is_lost else request.error
        return Projection(text, request.placements(), None, error, warnings)


def _safe(atom: Atom) -> Atom:
    """What was lifted from the source's text is text."""
    return (
        html.escape(atom.markup, quote=False) if isinstance(atom, Inline) and atom.lifted else atom
    )
