"""Make the pairs that the checks look at."""

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment
from shiftalign.text.segmenter import find_word_offsets


def unlinked_pair(source, target, langs=(None, None)):
    """Return a pair with its words but no links, which is all that most exact checks need."""
    offsets = [tuple(find_word_offsets(text)) for text in (source, target)]
    words = [
        tuple(text[start:end] for start, end in spans)
        for text, spans in zip((source, target), offsets, strict=True)
    ]
    alignment = Alignment(*words, source_offsets=offsets[0], target_offsets=offsets[1])
    return AlignedRow.alone(Row(source, target), alignment, langs)


def linked_pair(aligner, source, target, langs=(None, None)):
    """Return a pair with the links that the checks are given."""
    session = aligner.pipeline.session(weak_links=True, on_doubt=lambda doubt: None)
    ((alignment,),) = session.align([(source, target)], raw=True)
    return AlignedRow.alone(Row(source, target), alignment, langs)


def marked(pair, finding):
    """Return the text that a finding marks on each side."""
    spans = finding.source_spans, finding.target_spans
    return tuple(
        "|".join(text[start:end] for start, end in own)
        for text, own in zip(pair.texts, spans, strict=True)
    )


def kinds(findings):
    return [(finding.check, finding.severity) for finding in findings]
