"""Read translations in which people, or a language model, marked where spans and codes go.

The inline markup of two manuals gives spans, and gettext catalogues give placeholders and line
breaks. Gold links imply the translations of noun phrases. No benchmark's file is read.
"""

import gettext
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from recipes import model_labelled_pairs
from recipes.gold import MODEL_LABELLED, SMALL_SET, read_gold_set
from shiftalign.formats.aligned import Labelled
from shiftalign.links.alignment import Cell
from shiftalign.placing.runs import Range, SpanUse
from shiftalign.text.sentences import collapse_spaces, sentence_spans
from shiftalign.text.words import Words

CATALOGUES = (
    *("gtk30", "glib20", "gdk-pixbuf", "PackageKit", "WebKitGTK-4.1", "yelp", "libsoup-3.0"),
    *("system-config-printer", "software-properties", "xdg-desktop-portal", "appstream"),
    *("gst-plugins-base-1.0", "Linux-PAM", "apt", "libapt-pkg6.0", "shadow", "coreutils", "git"),
)
"""The gettext domains that are read, where they are installed. weights/NOTICE credits them."""
PLACEHOLDER = re.compile(r"%(?:(\d)\$)?'?(?:(?:ll?|z)?[diu]|s)")
"""Matches the printf placeholders that are read, with any position as group 1."""

_GOLD_SETS = ("da-en", "en-cs", "en-es", "en-pt", "en-sv", "ro-en")
_MANUALS = (
    ("help", "C", "*/*.page", ".//{*}p"),
    ("doc/debian-handbook/html", "en-US", "*.html", ".//{*}div[@class='para']"),
)
"""Each manual's folder, its English subfolder, a glob for its pages and its paragraphs' path."""
_MARK = re.compile(r"\{(\d) ([^{}]+)\}")
_MAX_CHARACTERS = 220  # A judgement: longer sentences take long to align, and teach no more.
_MAX_PHRASES = 3
_N_FUNCTION_WORDS = 30
_DETERMINERS = frozenset("the a an its his her their our your my this these".split())  # noqa: SIM905
_PHRASE_BREAKS = frozenset(
    """of in on at to for with by from about as into over after before during between through under
    and or but that which who when where if because than is are was were be been has have had will
    would can could should may must do does did not it he she they we you i there 's""".split()  # noqa: SIM905
)
"""These English words lie between noun phrases. They only choose which spans are learned from."""


class MarkedText(NamedTuple):
    """A text with its marked spans. Each has a name, which its translation shares."""

    text: str
    spans: Sequence[tuple[str, Range]]


class MarkedTranslation(NamedTuple):
    """An English text and its translation, with the same names of spans on both sides."""

    language: str
    source: MarkedText
    target: MarkedText
    use: SpanUse
    is_tokenised: bool = False


class CatalogueMessage(NamedTuple):
    """An English message and its translation. Their placeholders are numbered, as in %2$s."""

    language: str
    source: str
    target: str


def read_manuals(share: Path) -> Iterator[MarkedTranslation]:
    """Yield each translated sentence of the two manuals that has the same markup as its source."""
    for name, english, pages, paragraphs in _MANUALS:
        folder = share / name
        for page in sorted((folder / english).glob(pages)):
            originals = _read_paragraphs(page, paragraphs)
            for language_folder in sorted(set(folder.iterdir()) - {folder / english}):
                translated_page = language_folder / page.relative_to(folder / english)
                translations = _read_paragraphs(translated_page, paragraphs)
                if len(translations) == len(originals):
                    language = _base_language(language_folder.name)
                    for source, target in zip(originals, translations, strict=True):
                        yield from _marked_sentences(language, source, target)


def _read_paragraphs(page: Path, paragraphs: str) -> list[MarkedText]:
    """Return each paragraph of a page with its outermost elements. The page may be missing."""
    if not page.is_file():
        return []
    marked_texts = []
    for paragraph in etree.parse(page, etree.XMLParser(recover=True)).iterfind(paragraphs):
        text, spans = re.sub(r"\s+", " ", paragraph.text or "").lstrip(), []
        for child in paragraph.iterchildren("*"):
            content = collapse_spaces("".join(child.itertext()))
            name = " ".join([child.tag, *(child.get(key, "") for key in ("class", "xref", "href"))])
            if content:
                spans.append((name, (len(text), len(text) + len(content))))
            text += content + re.sub(r"\s+", " ", child.tail or "")
        marked_texts.append(MarkedText(text.rstrip(), spans))
    return marked_texts


def _marked_sentences(
    language: str, source: MarkedText, target: MarkedText
) -> Iterator[MarkedTranslation]:
    """Yield the sentences of a paragraph that have markup and are translated one for one."""
    if not source.spans or source.text == target.text:
        return
    sources, targets = _split_sentences(source), _split_sentences(target)
    for original, translation in zip(sources, targets, strict=False):
        names = [sorted(name for name, _ in side.spans) for side in (original, translation)]
        is_short = max(len(original.text), len(translation.text)) <= _MAX_CHARACTERS
        is_translated = len(sources) == len(targets) and original.text != translation.text
        if names[0] and names[0] == names[1] and is_short and is_translated:
            yield MarkedTranslation(language, original, translation, SpanUse.TAG)


def _split_sentences(paragraph: MarkedText) -> list[MarkedText]:
    """Cut a paragraph between its sentences, but not inside a span."""
    starts = [
        start
        for start, _ in sentence_spans(paragraph.text)
        if not any(first < start < last for _, (first, last) in paragraph.spans)
    ]
    return [
        MarkedText(
            paragraph.text[start:end].rstrip(),
            [
                (name, (first - start, last - start))
                for name, (first, last) in paragraph.spans
                if start <= first < end
            ],
        )
        for start, end in pairwise([*starts, len(paragraph.text)])
    ]


def read_model_labelled_spans() -> Iterator[MarkedTranslation]:
    """Yield the translations in `model_labelled/spans`, whose README explains their notation."""
    for name, use in ("answers", SpanUse.ANSWER), ("tags", SpanUse.TAG):
        for block in (MODEL_LABELLED / f"spans/{name}.tsv").read_text("utf-8").split("\n\n"):
            (_, source), *translations = (line.split("\t") for line in block.splitlines())
            for language, target in translations:
                yield MarkedTranslation(language, _parse_marks(source), _parse_marks(target), use)


def _parse_marks(line: str) -> MarkedText:
    """Read a text in which each span is written as {1 its words}."""
    spans = []
    for mark in _MARK.finditer(line):
        start = len(_MARK.sub(r"\2", line[: mark.start()]))
        spans.append((mark[1], (start, start + len(mark[2]))))
    return MarkedText(_MARK.sub(r"\2", line), spans)


def read_phrases(data: Path, rng: random.Random, *, small: bool) -> Iterator[MarkedTranslation]:
    """Yield linked pairs, with some English phrases and the translations that the links imply."""
    sets = {
        name: read_gold_set(data / "gold/train", name)
        for name in ([SMALL_SET] if small else _GOLD_SETS)
    }
    if not small:
        sets |= model_labelled_pairs.read_sets("gloss", held_out=False)
    for name, labelled_pairs in sets.items():
        languages = name.partition(".")[0].split("-")
        sides = (pair.target if languages[0] == "en" else pair.source for pair, _ in labelled_pairs)
        counts = Counter(word.lower() for words in sides for word in words)
        function_words = {word for word, _ in counts.most_common(_N_FUNCTION_WORDS)}
        for labelled in labelled_pairs if "en" in languages else ():
            if translation := _mark_phrases(languages, labelled, function_words, rng):
                yield translation


def _mark_phrases(
    languages: Sequence[str], labelled: Labelled, function_words: set[str], rng: random.Random
) -> MarkedTranslation | None:
    """Mark a few English phrases of a pair whose translations hold no other word's translation."""
    (source, target), gold = labelled
    links = set(gold.sure)
    if languages[0] != "en":
        source, target, links = target, source, {(j, i) for i, j in links}
    runs = []
    for start, end in _english_phrases(source, rng):
        partners = [j for i, j in links if start <= i < end]
        if any(i == end - 1 for i, _ in links):
            first, last = min(partners), max(partners) + 1
            if all(start <= i < end for i, j in links if first <= j < last):
                first += (
                    _only_accompanies(first, target, links, function_words) and first + 1 < last
                )
                runs.append(((start, end), (first, last)))
    if not runs or len(" ".join(source)) > _MAX_CHARACTERS:
        return None
    source_runs, target_runs = zip(*rng.sample(runs, min(len(runs), _MAX_PHRASES)), strict=True)
    language = next(language for language in languages if language != "en")
    sides = _join_words(source, source_runs), _join_words(target, target_runs)
    return MarkedTranslation(language, *sides, SpanUse.LABEL, is_tokenised=True)


def _only_accompanies(j: int, target: Words, links: set[Cell], function_words: set[str]) -> bool:
    """Return True for a function word, such as an article, that has no counterpart of its own.

    Gold links such a word to a noun, but people leave it out of a span.
    """
    shared = {i for i, other in links if other > j}
    has_counterpart = any(other == j and i not in shared for i, other in links)
    return target[j].lower() in function_words and not has_counterpart


def _english_phrases(words: Sequence[str], rng: random.Random) -> Iterator[Range]:
    """Yield runs of words that are roughly noun phrases, or random parts or extensions of them."""
    kinds = "".join(
        "D" if word in _DETERMINERS else "-" if word in _PHRASE_BREAKS else "w"
        if any(map(str.isalnum, word)) else "."
        for word in map(str.lower, words)
    )  # fmt: skip
    for phrase in re.finditer("(D?)(w+)", kinds):
        start, end = phrase.span(rng.choice([0, 2]))
        chance = rng.random()
        if chance < 0.25 and (continuation := re.match("-D?w+", kinds[end:])):
            end += continuation.end()
        elif chance > 0.9 and kinds[:start].endswith("-"):
            start -= 1
        elif chance > 0.8:
            start = rng.randrange(*phrase.span(2))
            end = start + 1
        yield start, end


def _join_words(words: Sequence[str], runs: Sequence[Range]) -> MarkedText:
    """Return words as a text with spaces between them, and with these runs as numbered spans."""
    spans = [
        (str(number), (len(" ".join([*words[:start], ""])), len(" ".join(words[:end]))))
        for number, (start, end) in enumerate(runs)
    ]
    return MarkedText(" ".join(words), spans)


def read_catalogues(share: Path) -> Iterator[CatalogueMessage]:
    """Yield each translated message that has printf placeholders or one line break."""
    for folder in sorted((share / "locale").glob("*/LC_MESSAGES")):
        language = _base_language(folder.parent.name)
        messages: dict[str, str] = {}
        for path in (folder / f"{domain}.mo" for domain in CATALOGUES):
            if language != "en" and path.is_file():
                messages |= _read_catalogue(path)
        for source, target in messages.items():
            if source != target and _is_usable_message(source, target):
                yield CatalogueMessage(language, source, target)


def _read_catalogue(path: Path) -> dict[str, str]:
    """Return a compiled catalogue's translations, with numbers in their placeholders."""
    try:
        with path.open("rb") as file:
            catalogue = gettext.GNUTranslations(file)
    except (UnicodeError, ValueError, IndexError):  # gettext refuses some old headers.
        return {}
    # gettext keeps only a plural's singular source, so the plural is read from the file's bytes.
    plurals = dict(re.findall(rb"(?<=\0)(?=([^\0]*%[^\0]+)\0([^\0]+))", path.read_bytes()))
    translations = {}
    for key, target in vars(catalogue)["_catalog"].items():
        source = key
        if isinstance(key, tuple):
            is_plural_form = key[1] == vars(catalogue)["plural"](17)
            source = plurals.get(key[0].encode(), b"").decode(errors="replace") * is_plural_form
        translations[_number_placeholders(source.rpartition("\x04")[2])] = _number_placeholders(
            target
        )
    return translations


def _number_placeholders(text: str) -> str:
    """Strip a text, and write each of its placeholders as %1$s or, for a number, as %1$d."""
    positions = count(1)
    return PLACEHOLDER.sub(
        lambda match: f"%{match[1] or next(positions)}${'s' if match[0][-1] == 's' else 'd'}",
        text.strip(),
    )


def _is_usable_message(source: str, target: str) -> bool:
    """Return True for short prose with the same placeholders, or one line break, on both sides."""
    codes = [sorted(re.findall(r"%\d\$[sd]|\n+", text)) for text in (source, target)]
    bare_source, bare_target = PLACEHOLDER.sub("", source), PLACEHOLDER.sub("", target)
    return (
        codes[0] == codes[1]
        and len(set(codes[0])) == len(codes[0]) > 0
        and ("\n" not in source or len(codes[0]) == 1)
        and not re.search(r"[%\t]|   | --", bare_source + bare_target)
        and all(re.search(r"[^\W\d]{2}", text) for text in (bare_source, bare_target))
        and max(len(source), len(target)) <= _MAX_CHARACTERS
    )


def _base_language(locale: str) -> str:
    """Return the language of a locale's name, such as 'pt' for 'pt_BR'."""
    return re.split("[-_@]", locale)[0]
