"""Pair the documents of two folders: those whose names match, and then the rest by their text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import nlargest

import numpy as np

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.jobs.pair.beads import Progress, find_beads
from shiftalign.jobs.pair.folders import Folder, match_names
from shiftalign.jobs.pair.reading import SplitDocument, with_shared_numbering
from shiftalign.links.alignment import Bead
from shiftalign.pairing.band import unit_vectors
from shiftalign.pairing.first_pass import encode_documents
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.reporting import counted
from shiftalign.runtime.ops import Array
from shiftalign.text.passages import DocumentSentence

log = logger_for(__name__)

FilePairs = dict[tuple[str, str], list[Bead]]
"""The beads of each source file with its target file, by their two paths inside the folders."""

# These are judgements.
_MIN_PAIRED_SHARE = 0.4  # Two files match by their text if this share of it is in sure pairs.
_SURE = 0.9  # A sure pair has this confidence.
_N_SAMPLED_SENTENCES = 8  # So many of a file's first, and of its longest, stand for its content.
_MAX_TRIES = 2  # A file is tried against so many of the files that are most like it.


def pair_folders(
    source: Folder,
    target: Folder,
    langs: tuple[str, str] | None,
    pipeline: Pipeline,
    progress: Progress | None,
) -> FilePairs:
    """Pair the sentences of every two files that belong together, and warn of all other files.

    Two files whose names match but whose texts do not may find other partners by their text. If
    neither does, they stay together.
    """
    n_all = sum(len(document.sentences) for side in (source, target) for document in side.values())
    n_done = 0

    def pair_files(source_path: str, target_path: str) -> list[Bead]:
        """Return the beads of two files, and count their sentences as read."""
        nonlocal n_done
        documents = with_shared_numbering(source[source_path], target[target_path])
        n_before, size = n_done, sum(len(document.sentences) for document in documents)
        n_done += size

        def report(done: int, total: int) -> None:
            """Tell `progress` how many of both folders' sentences have been read."""
            if progress:
                progress(min(n_before + size * done // total, n_all), n_all)

        return find_beads(*documents, pipeline, report)

    by_name = {paths: pair_files(*paths) for paths in match_names(source, target, langs).items()}
    file_pairs = {paths: beads for paths, beads in by_name.items() if _are_translations(beads)}
    file_pairs |= _match_by_text(
        *_unmatched(source, target, file_pairs), by_name, pair_files, pipeline
    )
    free_sources, free_targets = _unmatched(source, target, file_pairs)
    for (source_path, target_path), beads in by_name.items():
        if source_path in free_sources and target_path in free_targets:
            file_pairs[source_path, target_path] = beads
    if not file_pairs:
        raise ShiftalignError("no file has a partner in the other folder, by its name or its text")
    for side in filter(None, _unmatched(source, target, file_pairs)):
        names = ", ".join(document.name for document in side.values())
        log.warning("no partner was found for %s: %s", counted(len(side), "file"), names)
    partners = dict(file_pairs.keys())
    return {
        (path, partners[path]): file_pairs[path, partners[path]]
        for path in source
        if path in partners
    }


def _unmatched(source: Folder, target: Folder, file_pairs: FilePairs) -> tuple[Folder, Folder]:
    """Return the source's and the target's documents that are in none of these pairs of files."""
    source_paths, target_paths = ({paths[side] for paths in file_pairs} for side in (0, 1))
    return (
        {path: document for path, document in source.items() if path not in source_paths},
        {path: document for path, document in target.items() if path not in target_paths},
    )


def _are_translations(beads: Sequence[Bead]) -> bool:
    """Return True if enough of two documents' text is in pairs that are surely right."""
    lengths = [len(bead.source_text) + len(bead.target_text) for bead in beads]
    is_sure = [bool(bead.source and bead.target) and bead.confidence >= _SURE for bead in beads]
    return float(np.average(is_sure, weights=lengths)) >= _MIN_PAIRED_SHARE


def _match_by_text(
    source: Folder,
    target: Folder,
    refuted: Mapping[tuple[str, str], object],
    pair_files: Callable[[str, str], list[Bead]],
    pipeline: Pipeline,
) -> FilePairs:
    """Try the files that are most alike, and return those that prove to be translations.

    The pairs of paths in `refuted` have been tried already.
    """
    if not source or not target:
        return {}
    source_paths, target_paths = list(source), list(target)
    similarities = _compare_documents(list(source.values()), list(target.values()), pipeline)
    source_tries, target_tries = np.zeros(len(source)), np.zeros(len(target))
    file_pairs = {}
    for cell in np.argsort(-similarities, axis=None, kind="stable").tolist():
        i, j = divmod(cell, len(target))
        paths = source_paths[i], target_paths[j]
        if max(source_tries[i], target_tries[j]) >= _MAX_TRIES or paths in refuted:
            continue
        source_tries[i] += 1
        target_tries[j] += 1
        if _are_translations(beads := pair_files(*paths)):
            file_pairs[paths] = beads
            source_tries[i] = target_tries[j] = _MAX_TRIES
            log.info(
                "Matched %s with %s by their text.", source[paths[0]].name, target[paths[1]].name
            )
    return file_pairs


def _compare_documents(
    sources: Sequence[SplitDocument], targets: Sequence[SplitDocument], pipeline: Pipeline
) -> Array:
    """Return the cosine of each source document's vector with each target's, [sources, targets]."""
    samples = [[list(_sample(document)) for document in side] for side in (sources, targets)]
    source_sentences, target_sentences = (
        [sentence for sample in side for sentence in sample] for side in samples
    )
    vectors = []
    with encode_documents(source_sentences, target_sentences, pipeline) as encoded:
        for side, document in zip(samples, encoded, strict=True):
            starts = np.cumsum([0, *map(len, side[:-1])])
            sentence_vectors = unit_vectors(document.vectors.sums.astype(np.float32))
            vectors.append(unit_vectors(np.add.reduceat(sentence_vectors, starts)))
    return vectors[0] @ vectors[1].T


def _sample(document: SplitDocument) -> Iterator[DocumentSentence]:
    """Yield a document's first and longest sentences, which should match its translation's."""
    sentences = [sentence for sentence in document.sentences if sentence.text]
    yield from sentences[:_N_SAMPLED_SENTENCES]
    later = sentences[_N_SAMPLED_SENTENCES:]
    yield from nlargest(_N_SAMPLED_SENTENCES, later, key=lambda sentence: len(sentence.text))
