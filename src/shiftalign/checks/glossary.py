"""Check that each term of a glossary is translated as the glossary says."""

from itertools import islice

from shiftalign.checks.aligned_batch import ExpectedLanguages
from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.finding import Finding, Severity, quoted
from shiftalign.checks.term_uses import TermFinder, TermUse
from shiftalign.terminology.forms import word_forms
from shiftalign.terminology.matching import Likeness, has_words_like
from shiftalign.text.terms import Glossary

_MAX_ENTRIES_TO_IDENTIFY = 200
_MAX_TRANSLATIONS_SHOWN = 3


class GlossaryCheck:
    """Reports each term whose linked words are no form of a translation that the glossary allows.

    Another word, a forbidden translation and a translated name are errors. A term that is left out
    or shortened is a warning, and so is a word that is only spelled much like the glossary's.

    Args:
        glossary: The terms, with their allowed and forbidden translations.
        langs: The languages of the source and the target. One that is None is identified from the
            glossary.
    """

    def __init__(self, glossary: Glossary, langs: ExpectedLanguages) -> None:
        sample = list(islice(glossary.entries.values(), _MAX_ENTRIES_TO_IDENTIFY))
        self._source_forms = word_forms(langs[0], (entry.source for entry in sample))
        self._target_forms = word_forms(langs[1], (entry.target for entry in sample))
        self._finder = TermFinder(glossary, (self._source_forms, self._target_forms))

    def __call__(self, pair: AlignedRow) -> list[Finding]:
        """Return a finding for each term of the source that the target does not translate right."""
        if not pair.texts[1].strip() or pair.alignment.error:
            return []
        findings = (self._judge(use, pair) for use in self._finder.uses(pair))
        return [finding for finding in findings if finding]

    def _judge(self, use: TermUse, pair: AlignedRow) -> Finding | None:
        """Return the finding on one use of a term, or None if its translation is allowed."""
        term = quoted(pair.texts[0][slice(*use.span)])
        translations = list(dict.fromkeys(entry.target for entry in use.entries))
        expected = " or ".join(map(quoted, translations[:_MAX_TRANSLATIONS_SHOWN]))
        severity: Severity = "error" if self._is_surely_term(use, pair) else "warning"
        is_forbidden = use.forbidden.likeness >= Likeness.FORM and use.forbidden > use.allowed
        if is_forbidden and use.target_spans:
            message = f"The glossary forbids {quoted(use.forbidden.translation)} for {term}."
            message += f" It has {expected}." if expected else ""
        elif not use.entries or use.allowed.likeness >= Likeness.COMPOUND:
            return None
        elif all(entry.source == entry.target for entry in use.entries):
            message = f"The glossary says to keep {term} as it is, but the target lacks it."
        elif not use.target_spans:
            severity = "warning"
            message = f"The target lacks {expected}, which the glossary has for {term}."
        else:
            written = use.linked_text(pair)
            is_shortened = has_words_like(use.allowed.translation, written, self._target_forms)
            if use.allowed.likeness is Likeness.SIMILAR or is_shortened:
                severity = "warning"
            message = f"{term} is translated as {quoted(written)}, but the glossary has {expected}."
        return Finding("term", severity, message, (use.span,), use.target_spans)

    def _is_surely_term(self, use: TermUse, pair: AlignedRow) -> bool:
        """Return False if an ending may have made another word of a term, as in 'united'."""
        forms = self._source_forms
        is_participle = forms.is_participle(forms.fold(pair.texts[0][slice(*use.span)]))
        return not use.is_inflected or (forms.has_stemmer and not is_participle)
