"""Build a lexicon from a corpus file, or look a term up in one, and write the result."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from shiftalign.errors import logger_for, printable
from shiftalign.jobs.terms.corpus import AlignedCorpus
from shiftalign.jobs.terms.lexicon import LexiconEntry, lexicon
from shiftalign.jobs.terms.lookup import Rendering, check_term, find_renderings
from shiftalign.jobs.terms.term_list import MAX_TERM_WORDS, TermEntry, extract_terms
from shiftalign.pipeline.bitexts import (
    FilePath,
    FileProgress,
    langs_of,
)
from shiftalign.reporting import counted
from shiftalign.terminology.sides import sides_of_alignments
from shiftalign.text.arguments import whole_number
from shiftalign.text.terms import Entry

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner

log = logger_for(__name__)

_ENTRY_ORIGIN = "the lexicon"  # A writer's error message calls an entry's origin this.


def lexicon_from_file(
    path: FilePath,
    target: FilePath | None = None,
    *,
    output: FilePath | None = None,
    phrases: int | None = None,
    min_count: int = 1,
    aligner: "Aligner | None" = None,
    links: FilePath | None = None,
    langs: str | tuple[str, str] | None = None,
    raw: bool = False,
    encoding: str = "utf-8",
    columns: str | None = None,
    segmenter: str = "icu",
    progress: FileProgress | None = None,
) -> list[LexiconEntry] | list[TermEntry]:
    """Align a corpus, and list what is translated as what, as `shiftalign lexicon` does.

    Args:
        path: A file of pairs, of any type that `Aligner.align_file` reads.
        target: A file of translations, if `path` holds only the source sentences.
        output: A file to write the entries to, or "-" for standard output. It is TSV, unless its
            name ends in .csv, .xlsx, .po or .tbx.
        phrases: The most words in a term, from 1 to 8. With it, the text is taken as raw and its
            terms are extracted. Without it, the result is a dictionary of all linked words.
        min_count: Rarer entries are left out.
        aligner: What aligns the corpus. The default is `Aligner()`.
        links: A file of links to count, in which case no model is loaded.
        langs: The corpus's languages, which PO and TBX must name. The default is the aligner's, or
            else what the input says.
        raw: Whether the text is untokenised.
        encoding: The encoding of the input.
        columns: The source and target columns of a table, such as "3,2".
        segmenter: What finds the words of raw text. An `aligner` brings its own.
        progress: A function that is called as `progress("Counting", done, total)`.

    Returns:
        The entries: with `phrases` the likeliest terms first, and otherwise the commonest first.
    """
    max_words = None if phrases is None else whole_number("`phrases`", phrases, MAX_TERM_WORDS)
    min_count = whole_number("`min_count`", min_count)
    corpus = AlignedCorpus(
        path, target, aligner, links, langs, raw, encoding, columns, segmenter, progress
    )
    with corpus.open_result(output) as write:
        if max_words is None:
            entries = lexicon(corpus.alignments(), min_count=min_count)
            write(map(_glossary_entry, entries), None)
            return entries
        terms = extract_terms(
            corpus.alignments(as_raw=True),
            max_words=max_words,
            min_count=min_count,
            langs=langs_of(corpus.bitext),
        )
        write(map(_glossary_entry, terms), None)
        return terms


def look_up_in_file(
    term: str,
    path: FilePath,
    target: FilePath | None = None,
    *,
    output: FilePath | None = None,
    min_count: int = 1,
    aligner: "Aligner | None" = None,
    links: FilePath | None = None,
    langs: str | tuple[str, str] | None = None,
    raw: bool = False,
    encoding: str = "utf-8",
    columns: str | None = None,
    segmenter: str = "icu",
    progress: FileProgress | None = None,
) -> list[Rendering]:
    """Find how a corpus translates a word or phrase, as `shiftalign lexicon --lookup` does.

    Only the pairs that may hold the term are aligned, unless the method learns from its input.
    The arguments that are not listed here are as for `lexicon_from_file`.

    Args:
        term: The text to look for. It matches whole words on either side, in any of their forms.
        output: A file to write, or "-" for standard output. If it is named as a table, PO or TBX,
            it gets an entry for each translation. Otherwise it gets a concordance in plain text.

    Returns:
        The renderings of the term in the source and then in the target, each commonest first.
    """
    check_term(term)
    min_count = whole_number("`min_count`", min_count)
    corpus = AlignedCorpus(
        path, target, aligner, links, langs, raw, encoding, columns, segmenter, progress
    )
    with corpus.open_result(output) as write:
        forms, alignments = corpus.alignments_with(term)
        renderings = find_renderings(term, sides_of_alignments(alignments), forms)
        renderings = [rendering for rendering in renderings if rendering.count >= min_count]
        if not renderings:
            log.info("%r was not found as whole words in %s.", term, corpus.bitext.name)
        write(_rendering_entries(term, renderings), _concordance(term, renderings))
    return renderings


def _glossary_entry(entry: LexiconEntry | TermEntry) -> Entry:
    """Convert a lexicon's entry to a glossary's, with its further fields as columns."""
    extra_columns: tuple[tuple[str, str], ...] = (
        ("count", str(entry.count)),
        ("p_target_given_source", f"{entry.p_target_given_source:.6f}"),
        ("p_source_given_target", f"{entry.p_source_given_target:.6f}"),
    )
    if isinstance(entry, TermEntry):
        extra_columns += (
            ("source_forms", "; ".join(entry.source_forms)),
            ("target_forms", "; ".join(entry.target_forms)),
            ("example", entry.example[0]),
            ("its_translation", entry.example[1]),
        )
    return Entry(entry.source, entry.target, _ENTRY_ORIGIN, extra_columns)


def _rendering_entries(term: str, renderings: Sequence[Rendering]) -> Iterator[Entry]:
    """Yield a glossary entry for each translation of a term, with its count and one example."""
    for translation, count, side, examples in renderings:
        if not translation:
            continue
        example_source, example_target = examples[0]
        extra_columns = (
            ("count", str(count)),
            ("example", example_source),
            ("its_translation", example_target),
        )
        source, target = (term, translation) if side == "source" else (translation, term)
        yield Entry(source, target, _ENTRY_ORIGIN, extra_columns)


def _concordance(term: str, renderings: Sequence[Rendering]) -> Iterator[str]:
    """Yield the text that lists each translation of a term with its count and its examples."""
    for side in dict.fromkeys(rendering.side for rendering in renderings):
        side_renderings = [rendering for rendering in renderings if rendering.side == side]
        total = sum(rendering.count for rendering in side_renderings)
        yield f"{printable(term)}: {counted(total, 'time')} in the {side}\n"
        for translation, count, _, examples in side_renderings:
            yield f"\n{count:5}  {printable(translation) or '(not translated)'}\n"
            for source, target in examples:
                yield f"\n       {printable(source)}\n       {printable(target)}\n"
