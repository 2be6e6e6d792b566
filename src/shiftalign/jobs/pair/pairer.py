"""The public `Pairer`, which pairs the sentences of a document and of its translation."""

from collections.abc import Sequence

from shiftalign.aligner import Aligner, checked_aligner
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.outputs import open_output, write_all
from shiftalign.formats.table import (
    BeadType,
    file_types,
    type_of_file,
)
from shiftalign.jobs.pair.beads import Progress, find_beads, link_words
from shiftalign.jobs.pair.inputs import Inputs
from shiftalign.jobs.pair.matching import pair_folders
from shiftalign.jobs.pair.reading import SplitDocument, split_text
from shiftalign.links.alignment import Bead
from shiftalign.methods.settings import parse_langs
from shiftalign.pairing.first_pass import sentence_encoder
from shiftalign.pipeline.bitexts import FilePath, path_text

log = logger_for(__name__)

# These are judgements.
_MIN_PAIRED_SHARE = 0.4  # Related documents have this share of the shorter one's sentences paired.
_MAX_COPIED_SHARE = 0.9  # If more of the pairs have equal sides, the text was not translated.


class Pairer:
    """A pairer finds which sentences of a document and of its translation belong together.

    Threads may share it, and it can be pickled. If two documents seem unrelated, it logs a warning
    to the `shiftalign` logger.

    Args:
        aligner: An aligner that has an encoder. The default is `Aligner()`, which is loaded when it
            is first needed.
    """

    def __init__(self, aligner: Aligner | None = None) -> None:
        self._aligner = checked_aligner(aligner, "Pairer", lazy=True)
        if self._aligner.is_loaded:
            sentence_encoder(self._aligner.pipeline)  # This refuses an aligner with no encoder.

    def pair(
        self,
        source: str | Sequence[str],
        target: str | Sequence[str],
        *,
        langs: str | tuple[str, str] | None = None,
        progress: Progress | None = None,
    ) -> list[Bead]:
        """Pair the sentences of two documents that are in memory.

        Args:
            source: A document as plain text, or as a list of its sentences.
            target: Its translation, in either form.
            langs: Their languages, such as "en,de", which help to split plain text into sentences.
                The default is to identify them.
            progress: It is called with the number of sentences read so far, and the number in all.

        Returns:
            The beads in order. Every sentence is in exactly one.
        """
        source_language, target_language = parse_langs(langs) or (None, None)
        source_document = split_text(source, "the source", source_language)
        target_document = split_text(target, "the target", target_language)
        return self.pair_documents(source_document, target_document, progress)

    def pair_files(
        self,
        source: FilePath,
        target: FilePath,
        *,
        output: FilePath | None = None,
        format: str | None = None,
        langs: str | tuple[str, str] | None = None,
        lines: bool = False,
        encoding: str = "utf-8",
        progress: Progress | None = None,
    ) -> list[Bead]:
        """Pair the sentences of two files or two folders, as `shiftalign pair` does.

        Args:
            source: A document, a folder of them, or "-" for standard input. A document is plain
                text, unless its suffix names Markdown, HTML, DOCX, EPUB, SRT or WebVTT.
            target: Its translation, which may be of another type. The files of two folders are
                matched by their names, or else by their text. One with no partner gets a warning.
            output: A file to write the pairs to, or "-" for standard output. By default nothing is
                written.
            format: The output's format: "tsv", "tmx", "csv", "xlsx", "jsonl", "beads" or "html".
                The default is what its suffix names, or else "tsv".
            langs: The documents' languages, such as "en,de". The default is what suffixes such as
                .en say, or else what the text seems to be.
            lines: Whether each line of two plain files is already one sentence.
            encoding: The encoding of both files, or two names with a comma between them.
            progress: It is called with the number of sentences read so far, and the number in all.

        Returns:
            The beads in order. Every sentence of two files that belong together is in exactly one.
        """
        paths = path_text("source", source), path_text("target", target)
        if output is None and format is not None:
            raise ShiftalignError("`format` needs an `output` to write to")
        inputs = Inputs(*paths, langs=langs, lines=lines, encoding=encoding)
        if output is None:
            return self._pair_inputs(inputs, progress)
        output = path_text("output", output)
        file_type = _choose_output_type(output, format)
        with open_output(output, inputs.paths, file_type.name) as file:
            codes = inputs.find_langs() if file_type.names_languages else inputs.langs
            next(file_type.write([], codes), None)  # A writer that lacks languages refuses here.
            beads = self._pair_inputs(inputs, progress)
            if file_type.shows_links:
                link_words(beads, self._aligner.pipeline, progress)
            write_all(file, file_type.write(beads, codes))
        return beads

    def _pair_inputs(self, inputs: Inputs, progress: Progress | None) -> list[Bead]:
        """Pair two files or two folders. Beads from a folder or a book are given their files."""
        source, target = inputs.documents
        if inputs.are_folders:
            by_files = pair_folders(source, target, inputs.langs, self._aligner.pipeline, progress)
        else:
            [source_name], [target_name] = source, target
            documents = source[source_name], target[target_name]
            beads = find_beads(*documents, self._aligner.pipeline, progress)
            by_files = {(source_name, target_name): beads}
        for (source_name, target_name), beads in by_files.items():
            _warn_if_not_translations(beads, source[source_name].name, target[target_name].name)
            inputs.name_files(beads, source_name, target_name)
        return [bead for beads in by_files.values() for bead in beads]

    def pair_documents(
        self, source: SplitDocument, target: SplitDocument, progress: Progress | None = None
    ) -> list[Bead]:
        """Pair two documents that have been read. This is not public API.

        The pairing may move a doubtful sentence end. So take a bead's sentences from its
        `source_sentences` and `target_sentences`, and never by index from the documents.
        """
        beads = find_beads(source, target, self._aligner.pipeline, progress)
        _warn_if_not_translations(beads, source.name, target.name)
        return beads


def _choose_output_type(output: str, format_name: str | None) -> BeadType:
    """Return the file type of this name or, if none is given, that of the output's suffix."""
    if format_name is None:
        return type_of_file(BeadType, output)
    types = file_types(BeadType)
    if not isinstance(format_name, str) or format_name not in types:
        raise ShiftalignError(f"`format` is one of {', '.join(types)}; not {format_name!r:.60}")
    return types[format_name]


def _warn_if_not_translations(beads: Sequence[Bead], source_name: str, target_name: str) -> None:
    """Log a warning if the beads show that two documents are unrelated, or are the same text."""
    pairs = [bead for bead in beads if bead.source and bead.target]
    n_source = sum(len(bead.source) for bead in beads if bead.source_text)
    n_target = sum(len(bead.target) for bead in beads if bead.target_text)
    n_paired = sum(min(len(bead.source), len(bead.target)) * bead.confidence for bead in pairs)
    n_copied = sum(bead.source_text == bead.target_text for bead in pairs)
    if n_paired < _MIN_PAIRED_SHARE * min(n_source, n_target):
        log.warning(
            "%s and %s seem unrelated: few of their sentences translate each other. Check that "
            "they are the right two, and that the model knows both languages",
            source_name,
            target_name,
        )
    elif len(pairs) > 2 and n_copied / len(pairs) > _MAX_COPIED_SHARE:
        log.warning("%s and %s hold nearly the same text, untranslated", source_name, target_name)
