"""Keep what a file says of one pair as JSON, so that the pair can be checked later, and edited."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from shiftalign.checks.aligned_batch import ExpectedLanguages
from shiftalign.checks.expected_languages import langs_named_by
from shiftalign.checks.finding import Spans
from shiftalign.errors import REWORDING, ShiftalignError
from shiftalign.formats.copies import for_other_file_type
from shiftalign.formats.json_lines import Record
from shiftalign.formats.localisation.code_tokens import Span, read_tokens, with_tokens
from shiftalign.formats.localisation.rows import row_from_segments
from shiftalign.formats.records import Exemption, Original, Row
from shiftalign.formats.unwritable import Replacements, counting_in, writable
from shiftalign.jobs.check.documents import MIN_SURE_CONFIDENCE, row_and_findings
from shiftalign.jobs.check.results import LocatedRow
from shiftalign.links.alignment import Bead
from shiftalign.segments.grammars import Grammar
from shiftalign.segments.segment import Segment
from shiftalign.segments.syntaxes.table import SYNTAXES
from shiftalign.text.passages import DocumentSentence

_MAX_UNREADABLE_CHARACTERS = 300  # A judgement: a person sees so much of an unreadable side.

_Codes = dict[str, list[tuple[str, str]]]
_SentenceCode = tuple[Span, list[Span]]  # A sentence's span in its side, and its spans of code.


class PairContext(BaseModel):
    """All that the checks read of a pair besides its two texts. Most fields are as in `Row`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    memory_type: str = ""
    """The type of its file, if that is TMX, XLIFF or PO."""
    codes: tuple[_Codes, _Codes] = ({}, {})
    """The codes that the tokens in its texts stand for."""
    has_plain_side: bool = False
    """Whether its file says that the codes of its sides need not match."""
    syntaxes: tuple[list[str], list[str], list[str]] = ([], [], [])
    """The three fields of its `Grammar`."""
    optional_placeholders: list[str] = []
    plural_key: str = ""
    msgctxt: str = ""
    langs: tuple[str, str] | None = None
    """Its own languages, if they are not those of most of its file."""
    exemption: Exemption | None = None
    """Why it is not judged, if no edit could change that."""
    translated_side: Literal[0, 1] = 1
    """Which side is the translation in its file, since the user may choose the other order."""
    waiting_target: str | None = None
    """The target that it had as an untranslated unit. Any other target is a translation."""
    error: str | None = None
    unreadable_texts: tuple[str, str] | None = None
    """Its whole texts, if it has an `error` and they were cut short."""
    is_header: bool = False
    sentences: tuple[list[_SentenceCode], list[_SentenceCode]] = ([], [])
    """Its sentences, if it is from two documents and has program code."""
    adds_backticks: bool = False
    is_unsure: bool = False
    """Whether it is a sentence of a document that may have a partner after all."""

    @field_validator("syntaxes")
    @classmethod
    def _refuse_unknown_syntax(cls, groups: Sequence[list[str]]) -> Sequence[list[str]]:
        """Raise an error if a name is that of no syntax of placeholders."""
        if not all(name in SYNTAXES for names in groups for name in names):
            raise ValueError("unknown syntax")
        return groups

    @classmethod
    def parse(cls, record: Any) -> "PairContext":
        """Read a context from what `record` gave, or from None. Raise if it is anything else."""
        try:
            return _NO_CONTEXT if record is None else cls.model_validate(record)
        except ValidationError as error:
            raise ShiftalignError(
                "this pair was stored by another version, or is damaged. Open its file again"
            ) from error

    def record(self) -> Record:
        """Return the context as JSON, without the fields that have their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)


_NO_CONTEXT = PairContext()


class TextPair(NamedTuple):
    """A pair as a person sees and edits it, which has tokens for any inline codes."""

    texts: tuple[str, str]
    context: PairContext = _NO_CONTEXT

    @classmethod
    def of_row(
        cls, row: Row, memory_type: str, usual_langs: ExpectedLanguages | None
    ) -> "TextPair":
        """Return a row's texts and context, given the type and the languages of its file.

        `usual_langs` is None if the user named the languages, which then hold for every row.
        """
        if row.error:
            return cls._of_unreadable(for_other_file_type(row), row.error)
        texts, codes = with_tokens(*row.segments)
        grammar, langs = row.grammar, langs_named_by(row)
        translated_side = row.columns.index(1) if memory_type else 1
        is_waiting = row.exemption is Exemption.UNTRANSLATED
        depends_on_texts = is_waiting or row.exemption is Exemption.NO_WORDS
        context = PairContext.model_validate(
            {
                "memory_type": memory_type,
                "codes": codes,
                "has_plain_side": row.uncompared_segments is not None,
                "syntaxes": list(map(sorted, (grammar.names, grammar.ruled_out, grammar.likely))),
                "optional_placeholders": row.optional_placeholders,
                "plural_key": row.plural_key,
                "msgctxt": row.context if memory_type == "po" else "",
                "langs": langs if usual_langs and langs != usual_langs else None,
                "exemption": None if depends_on_texts else row.exemption,
                "translated_side": translated_side,
                "waiting_target": texts[translated_side] if is_waiting else None,
            }
        )
        return cls(texts, context)

    @classmethod
    def _of_unreadable(cls, row: Row, error: str) -> "TextPair":
        """Return the start of each text of a row that has an error, with its context."""
        with counting_in(Replacements()):  # The error already tells of any undecodable bytes.
            source, target = map(writable, row.texts)
        texts = source[:_MAX_UNREADABLE_CHARACTERS], target[:_MAX_UNREADABLE_CHARACTERS]
        context = PairContext(
            error=REWORDING.get()(error),
            exemption=row.exemption,
            unreadable_texts=None if texts == (source, target) else (source, target),
            is_header=bool(row.headings),
        )
        return cls(texts, context)

    @classmethod
    def of_bead(cls, bead: Bead, adds_backticks: bool) -> "TextPair":
        """Return the texts and the context of some sentences of two documents."""
        texts = bead.source_text, bead.target_text
        sides = bead.source_sentences, bead.target_sentences
        if not all(texts):
            return cls(texts, PairContext(is_unsure=bead.confidence < MIN_SURE_CONFIDENCE))
        if not any(sentence.code_spans for side in sides for sentence in side):
            return cls(texts)
        source, target = map(_locate_sentences, texts, sides)
        return cls(texts, PairContext(sentences=(source, target), adds_backticks=adds_backticks))

    def segments(self) -> tuple[Segment, Segment]:
        """Return the source and the target with codes in place of their tokens."""
        if not any(self.context.codes):
            return Segment(self.texts[0]), Segment(self.texts[1])
        source, target = (
            read_tokens(text, self.context.codes, side) for side, text in enumerate(self.texts)
        )
        return source.segment, target.segment

    def readable_texts(self) -> tuple[str, str]:
        """Return the source and the target without their tokens, as a model reads them."""
        source, target = self.segments()
        return source.readable_text(), target.readable_text()

    def located_row(self) -> LocatedRow:
        """Return the pair as `check` would read it from its file, if that had these texts."""
        context = self.context
        if context.error:
            texts = context.unreadable_texts or self.texts
            return LocatedRow(Row(*texts, error=context.error, exemption=context.exemption))
        if context.is_unsure or any(context.sentences):
            row, findings = row_and_findings(self._bead(), context.adds_backticks)
            return LocatedRow(row, findings=findings)
        if context.memory_type:
            row = self._row_of_unit()
        else:
            is_waiting = self.texts[1] == context.waiting_target
            row = Row(*self.texts, exemption=Exemption.UNTRANSLATED if is_waiting else None)
        return LocatedRow(row._replace(langs=context.langs))

    def spans_in_text(self, side: int, checked_text: str, spans: Spans) -> Spans:
        """Convert spans of one side of the `located_row` to spans of that side's own text."""
        text = self.texts[side]
        if not spans or checked_text == text:
            return spans
        if any(self.context.codes):
            places = read_tokens(text, self.context.codes, side).readable_spans()
        else:
            places = _spans_without_backticks(checked_text, text)
        return tuple((places[start][0], places[end - 1][1]) for start, end in spans if start < end)

    def _row_of_unit(self) -> Row:
        """Return the row for a unit of TMX, XLIFF or PO."""
        context = self.context
        source, target = self.segments()
        row = row_from_segments(source, target, Grammar(*map(frozenset, context.syntaxes)))
        if context.has_plain_side:
            row = row._replace(source_segment=None, target_segment=None)
        # An empty form of a plural in PO is an omission, if other forms are filled.
        translation = self.texts[context.translated_side]
        is_emptied = {
            "xliff": not translation.strip(),
            "po": not translation and not context.plural_key,
        }.get(context.memory_type)
        is_waiting = is_emptied or translation == context.waiting_target
        return row._replace(
            optional_placeholders=context.optional_placeholders,
            plural_key=context.plural_key,
            context=context.msgctxt,
            original=Original(context.memory_type, ""),
            exemption=context.exemption
            or (Exemption.UNTRANSLATED if is_waiting else row.exemption),
        )

    def _bead(self) -> Bead:
        """Return the pair as the bead of two documents that it was."""
        bead = Bead((), (), *self.texts, confidence=float(not self.context.is_unsure))
        bead.source_sentences, bead.target_sentences = (
            tuple(
                DocumentSentence(text[start:end], code_spans=tuple(code_spans))
                for (start, end), code_spans in sentences
            )
            for text, sentences in zip(self.texts, self.context.sentences, strict=True)
        )
        return bead


def _locate_sentences(text: str, sentences: Sequence[DocumentSentence]) -> list[_SentenceCode]:
    """Return the span of each sentence in the text that they make together, and its code."""
    located: list[_SentenceCode] = []
    end = 0
    for sentence in sentences:
        start = text.index(sentence.text, end)
        end = start + len(sentence.text)
        located.append(((start, end), list(sentence.code_spans)))
    return located


def _spans_without_backticks(marked: str, text: str) -> list[Span]:
    """Return the span in a text of each character of a copy in which code got backticks.

    The backticks may have changed whether a space parts two sentences.
    """
    spans = []
    offset = 0
    for character in marked:
        if character not in "` " and text[offset : offset + 1] == " ":
            offset += 1
        end = offset + (text[offset : offset + 1] == character)
        spans.append((offset, end))
        offset = end
    return spans
