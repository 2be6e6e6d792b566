"""Turn the paired sentences of two documents into pairs that know their places in the files."""

from collections.abc import Iterator, Sequence

from shiftalign.checks.finding import Finding
from shiftalign.formats.files import display_name
from shiftalign.formats.records import Exemption, Row
from shiftalign.jobs.check.marking import marked_parts
from shiftalign.jobs.check.results import LocatedRow, Location, unpaired_text_finding
from shiftalign.links.alignment import Bead
from shiftalign.text.passages import DocumentSentence
from shiftalign.text.sentences import join_texts

# This is a judgement. A sentence that is less surely without a partner gets only a warning.
MIN_SURE_CONFIDENCE = 0.5


def rows_of_beads(beads: Sequence[Bead], paths: Sequence[str]) -> Iterator[LocatedRow]:
    """Yield the pairs of two documents, with a finding for each sentence that has no partner.

    If both documents mark their program code, it gets the backticks by which the checks know it.
    """
    source_name, target_name = map(display_name, paths)
    adds_backticks = both_mark_code(beads)
    for bead in beads:
        if bead.source_text or bead.target_text:
            row, findings = row_and_findings(bead, adds_backticks)
            source_location = _location_of(bead.source_sentences, source_name)
            target_location = _location_of(bead.target_sentences, target_name)
            yield LocatedRow(row, source_location, target_location, findings)


def both_mark_code(beads: Sequence[Bead]) -> bool:
    """Return True if each of two paired documents marks some text as program code."""
    return _has_code([bead.source_sentences for bead in beads]) and _has_code(
        [bead.target_sentences for bead in beads]
    )


def row_and_findings(bead: Bead, adds_backticks: bool) -> tuple[Row, list[Finding]]:
    """Return a bead's pair, with a finding if it has one side, or if it is code that differs."""
    source, target = bead.source_text, bead.target_text
    sides = bead.source_sentences, bead.target_sentences
    if not source or not target:
        finding = unpaired_text_finding(source, target)
        is_sure = bead.confidence >= MIN_SURE_CONFIDENCE
        return Row(source, target), [finding if is_sure else finding._replace(severity="warning")]
    are_code = list(map(_is_all_code, sides))
    if any(are_code) and source == target:
        return Row(source, target, exemption=Exemption.NO_WORDS), []
    if all(are_code):  # This is no error, since a comment or a string may have been translated.
        return Row(source, target), [Finding("code", "warning", "The code differs.")]
    if adds_backticks:
        source, target = (join_texts(map(_with_backticks, side)) for side in sides)
    return Row(source, target), []


def _has_code(groups: Sequence[Sequence[DocumentSentence]]) -> bool:
    """Return True if any sentence of any group has program code."""
    return any(sentence.code_spans for group in groups for sentence in group)


def _is_all_code(sentences: Sequence[DocumentSentence]) -> bool:
    """Return True if the sentences have program code, and no letter outside it."""
    parts = [
        part for sentence in sentences for part in marked_parts(sentence.text, sentence.code_spans)
    ]
    prose = "".join(part.text for part in parts if not part.is_marked)
    return _has_code([sentences]) and not any(map(str.isalpha, prose))


def _with_backticks(sentence: DocumentSentence) -> str:
    """Return a sentence's text with backticks around each piece of its code."""
    return "".join(
        f"`{part.text}`" if part.is_marked and "`" not in part.text else part.text
        for part in marked_parts(sentence.text, sentence.code_spans)
    )


def _location_of(sentences: Sequence[DocumentSentence], file: str) -> Location | None:
    """Return where the paragraph of the first sentence starts, or None if there is no sentence."""
    if not sentences:
        return None
    place = sentences[0].place
    line = place.removeprefix("line ")
    return Location(file, int(line)) if line.isdecimal() else Location(file, place=place)
