"""Pair two uploaded documents as `pair` would, and describe their sentences for the page."""

from collections.abc import Iterator, Sequence

from shiftalign.aligner import Aligner
from shiftalign.formats.documents.blocks import unseen_passages_of
from shiftalign.formats.files import read_document_bytes
from shiftalign.formats.json_lines import Record
from shiftalign.formats.records import InputFile, input_files
from shiftalign.formats.table import formatted_type
from shiftalign.jobs.check.contexts import PairContext, TextPair
from shiftalign.jobs.check.documents import both_mark_code
from shiftalign.jobs.pair.beads import find_beads
from shiftalign.jobs.pair.inputs import Inputs
from shiftalign.jobs.pair.pairer import Pairer
from shiftalign.jobs.pair.reading import SplitDocument, document_of_passages
from shiftalign.links.alignment import Bead
from shiftalign.text.mended import Origin
from shiftalign.text.passages import DocumentSentence, Passage
from shiftalign.text.sentences import join_texts
from shiftalign.web.uploads import UploadOptions, saved_uploads

_UNSEEN_TEXT_LABEL = "Outside the running text, as in a header or a picture's description"


def pair_uploads(options: UploadOptions, content: bytes, aligner: Aligner) -> Record:
    """Pair two uploaded documents, and return their pairs, their languages and any warnings."""
    with saved_uploads(options, content, "text", "translation") as (paths, warnings):
        files = input_files([paths["text"], paths["translation"]], options.encoding_name)
        inputs = Inputs(
            paths["text"],
            paths["translation"],
            langs=options.langs or None,
            lines=options.lines,
            encoding=options.encoding_name,
        )
        source, target = (document for side in inputs.documents for document in side.values())
        pairs = _describe_beads(Pairer(aligner).pair_documents(source, target), (source, target))
        if not options.lines:
            pairs += _pair_unseen_text(files, (source, target), aligner)
    return {
        "pairs": pairs,
        "langs": [source.find_language(), target.find_language()],
        "warnings": warnings,
        "formatted": formatted_type(paths["text"]) is not None,
        "translation_formatted": formatted_type(paths["translation"]) is not None,
    }


def _pair_unseen_text(
    files: Sequence[InputFile], documents: Sequence[SplitDocument], aligner: Aligner
) -> list[Record]:
    """Pair the headers, alt text and the like, which a formatted translation needs too.

    Their origins count on from the passages of the running text.
    """
    passages = list(map(_read_unseen_passages, files))
    if not passages[0]:
        return []
    source, target = (
        document_of_passages(unseen, document.name, document.find_language())
        for unseen, document in zip(passages, documents, strict=True)
    )
    beads = find_beads(source, target, aligner.pipeline, None)
    pairs = _describe_beads(beads, (source, target), [len(side.passages) for side in documents])
    for pair in pairs:
        pair["id"] = _UNSEEN_TEXT_LABEL
        if not pair["sides"][1]:  # A plain translation cannot hold it, so this is no omission.
            pair["context"] = PairContext(waiting_target="").record()
    return pairs


def _read_unseen_passages(file: InputFile) -> list[Passage]:
    """Return the passages of a file that are outside its running text, if it is formatted."""
    file_type = formatted_type(file.path)
    if not file_type or not file_type.parse:
        return []
    return list(unseen_passages_of(file_type.parse(read_document_bytes(file.path), file).blocks))


def _describe_beads(
    beads: Sequence[Bead], documents: Sequence[SplitDocument], first_blocks: Sequence[int] = (0, 0)
) -> list[Record]:
    """Return the record of each bead that has text. Origins count from these `first_blocks`."""
    beads = [bead for bead in beads if bead.source_text or bead.target_text]
    groups = [bead.source_sentences for bead in beads], [bead.target_sentences for bead in beads]
    sources, targets = map(_describe_side, groups, documents, first_blocks)
    adds_backticks = both_mark_code(beads)
    records: list[Record] = []
    for bead, *sides in zip(beads, sources, targets, strict=True):
        records.append({"sides": sides, "confidence": round(bead.confidence, 3)})
        if context := TextPair.of_bead(bead, adds_backticks).context.record():
            records[-1]["context"] = context
    return records


def _describe_side(
    groups: Sequence[Sequence[DocumentSentence]], document: SplitDocument, first_block: int
) -> Iterator[list[Record]]:
    """Yield the records of one document's sentences in each pair. A blank line has none."""
    previous_text = ""
    for group in groups:
        records = []
        for sentence in (sentence for sentence in group if sentence.text):
            joint = join_texts([previous_text[-1:], sentence.text[0]])[1:-1]
            origin = Origin.of(sentence, document.passages)
            origin = origin._replace(block=first_block + origin.block)
            records.append({"text": sentence.text, "joint": joint, "origins": [str(origin)]})
            previous_text = sentence.text
        yield records
