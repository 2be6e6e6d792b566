"""Read sentences with a label on each word, and their translations, in any of three layouts.

The layouts are columns, CoNLL-U and, for a translation, one sentence on each line. A
file's first lines tell which it has. Each record's `original` is a `SentenceLayout`.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, repeat
from statistics import mean
from typing import TypeAlias

from shiftalign.errors import ShiftalignError
from shiftalign.formats.annotations import conll, conllu
from shiftalign.formats.annotations.conll import ConllSentence, NumberedLines
from shiftalign.formats.annotations.conllu import ConlluSentence
from shiftalign.formats.annotations.losses import NOTE_KEY
from shiftalign.formats.files import checked_lines, plain_suffix
from shiftalign.formats.records import AnnotatedText, InputFile
from shiftalign.text.segmenter import find_word_offsets, words_at
from shiftalign.text.spans import is_label
from shiftalign.text.unspaced import seem_raw, unspaced_side
from shiftalign.text.words import MAX_CHARACTERS, split

SentenceLayout: TypeAlias = ConllSentence | ConlluSentence

_N_PEEKED_LINES = 1000  # A judgement: no real sentence has so many tokens.


def read(file: InputFile) -> Iterator[AnnotatedText]:
    """Yield each sentence's words, with its last column or, if the file is CoNLL-U, its UPOS."""
    first_lines, lines = _peek_lines(file)
    if _is_conllu(first_lines, may_be_bare=False):
        yield from _conllu_records(lines, file)
        return
    for sentence in conll.read_sentences(lines, file.name, has_labels=True):
        line = sentence.first_token_line
        yield AnnotatedText(sentence.words, line, sentence.labels, original=sentence)


def read_conllu(file: InputFile) -> Iterator[AnnotatedText]:
    """Yield each sentence's words with their UPOS, from a file that must be CoNLL-U."""
    return _conllu_records(checked_lines(file.path, MAX_CHARACTERS, file.encoding), file)


def read_translations(
    file: InputFile,
    first_sources: Sequence[AnnotatedText] = (),
    *,
    raw: bool | None = None,
    segmenter: str = "icu",
) -> Iterator[AnnotatedText]:
    """Yield each sentence's words, from a file that need not have labels.

    Args:
        file: The file of translations.
        first_sources: The first two or more sentences that it translates, or all if there are
            fewer. They settle the layout of a file that could be read in two ways.
        raw: Whether each line is an untokenised sentence. If it is None, the first lines tell.
        segmenter: What finds the words of untokenised sentences.
    """
    first_lines, lines = _peek_lines(file)
    is_named_conllu = plain_suffix(file.path) == ".conllu"
    has_conllu_source = any(isinstance(one.original, ConlluSentence) for one in first_sources)
    sentences: Iterator[SentenceLayout]
    if is_named_conllu or _is_conllu(first_lines, may_be_bare=has_conllu_source):
        if raw:
            raise ShiftalignError(f"{file.name} is CoNLL-U, and has its words. Leave out `raw`")
        sentences = conllu.read_sentences(lines, file.name)
    elif raw or _has_sentence_per_line(first_lines, first_sources):
        if raw is None:
            sources = chain((source.text for source in first_sources), repeat(""))
            raw = seem_raw(zip(first_lines, sources, strict=False))
        sentences = _read_sentence_lines(lines, file.name, segmenter if raw else None)
    else:
        sentences = conll.read_sentences(lines, file.name, has_labels=False)
    for sentence in sentences:
        yield AnnotatedText(sentence.words, sentence.first_token_line, original=sentence)


def write(records: Iterable[AnnotatedText]) -> Iterator[str]:
    """Yield each sentence with its new labels, in its last column or in a field of CoNLL-U.

    A record's `extra` may name that "field", or hold the note of the spans that were lost.
    """
    for _, _, labels, extra, sentence, _ in records:
        if isinstance(sentence, ConlluSentence):
            yield str(sentence.with_values(extra.get("field", "UPOS"), labels))
        else:
            yield sentence.with_labels(labels, extra.get(NOTE_KEY, ()))


def _peek_lines(file: InputFile) -> tuple[list[str], NumberedLines]:
    """Return a file's first lines without the space around them, and then all its lines."""
    lines = checked_lines(file.path, MAX_CHARACTERS, file.encoding)
    first_lines = list(islice(lines, _N_PEEKED_LINES))
    return [line.strip(" \t") for _, line in first_lines], chain(first_lines, lines)


def _is_conllu(first_lines: Sequence[str], *, may_be_bare: bool) -> bool:
    """Return True if a file starts as CoNLL-U. With `may_be_bare`, it may lack eight fields."""
    rows = (line for line in first_lines if line.strip() and not line.startswith("#"))
    return any(conllu.is_first_row(row, may_be_bare=may_be_bare) for row in islice(rows, 1))


def _conllu_records(lines: NumberedLines, file: InputFile) -> Iterator[AnnotatedText]:
    """Yield the words of each sentence of CoNLL-U, with their UPOS."""
    for sentence in conllu.read_sentences(lines, file.name):
        line = sentence.first_token_line
        yield AnnotatedText(sentence.words, line, sentence.values("UPOS"), original=sentence)


def _has_sentence_per_line(
    first_lines: Sequence[str], first_sources: Sequence[AnnotatedText]
) -> bool:
    """Return True if a file's lines are sentences, and not tokens with any columns."""
    text = "\n".join(first_lines).strip("\n")
    rows = [split(line) for line in first_lines if line]
    widths = list(map(len, rows))
    has_columns = "\t" in text or all(is_label(row[-1]) for row in rows)
    if has_columns or conll.is_comment(text) or "-DOCSTART-" in text:
        return False
    pairs = zip(first_sources, text.split("\n"), strict=False)
    if max(widths) == 1 and not any(unspaced_side(source.text, line) for source, line in pairs):
        return False
    if "\n\n" in text:
        return len(set(widths)) > 1 and mean(widths) - 1 > conll.MAX_SPACES_IN_A_TOKEN
    # As tokens, these lines would be just one sentence, which the source may rule out.
    if len(rows) == 1:
        return any(len(source.text) > 1 for source in first_sources)
    return len(first_sources) > 1


def _read_sentence_lines(
    lines: NumberedLines, file_name: str, segmenter: str | None
) -> Iterator[ConllSentence]:
    """Yield the words of each line, as spaces or any segmenter divide it.

    Only the file's last lines may be empty.
    """
    first_empty_line = None
    for number, line in lines:
        words, spaces_after = _raw_words(line, segmenter) if segmenter else (split(line), [])
        if not words:
            first_empty_line = first_empty_line or number
            continue
        if first_empty_line:
            raise ShiftalignError(
                f"{file_name}, line {first_empty_line} is empty. Put one sentence on each line, or "
                "else one token on each line and a blank line after each sentence"
            )
        yield ConllSentence.of_words(words, number, spaces_after)


def _raw_words(line: str, segmenter: str) -> tuple[Sequence[str], list[bool]]:
    """Return the words of an untokenised line, and whether a space or the end follows each."""
    line = line.replace("\t", " ")  # A tag is one word, and a tab in it would start a column.
    offsets = find_word_offsets(line, segmenter, with_markup=True)
    gaps = [line[end:start] for (_, end), (start, _) in pairwise(offsets)]
    return words_at(line, offsets), [any(map(str.isspace, gap)) for gap in [*gaps, " "]]
