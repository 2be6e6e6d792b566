"""Unlabelled sentences in many languages, from the works that heads/NOTICE credits."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from lxml import etree

from shiftalign.formats.bitext import Bitext
from shiftalign.text.segments import segment, words_at
from shiftalign.text.sentences import collapsed, split_sentences
from shiftalign.text.words import Pair

Versions = dict[str, str]
"""One sentence, by language."""

_ENGLISH = "en"
_VERSE_LANGUAGES = ("eu", "gu", "lv", "ru", "sw", "uk", "zu")  # Those that LaBSE knows.
_VERSES_IN_STEP = 4000  # Later English verses are out of step with the rest.
_WORDS = range(6, 45)
_ENGLISH_SHARE = 0.7  # The other pairs have no English side.
_MOST_UNTRANSLATED = 0.5  # Of a pair's words.


def verses(folder: Path) -> Iterator[Versions]:
    """From a LANGUAGE.xz for each, line for line."""
    by_language = {}
    for language in _VERSE_LANGUAGES:
        source, target = (str(folder / f"{name}.xz") for name in (_ENGLISH, language))
        records = list(Bitext(source, target, raw=True))[:_VERSES_IN_STEP]
        by_language[_ENGLISH] = [str(record.source) for record in records]
        by_language[language] = [str(record.target) for record in records]
    for texts in zip(*by_language.values(), strict=True):
        yield {language: text for language, text in zip(by_language, texts, strict=True) if text}


def manual(folder: Path, english: str, pages: str, paragraphs: str) -> Iterator[Versions]:
    """From a folder for each language. `pages` is a glob in it, and `paragraphs` an XPath."""

    def read(page: Path) -> list[list[str]]:
        if not page.is_file():
            return []
        found = etree.parse(page, etree.XMLParser(recover=True)).iterfind(paragraphs)
        return [split_sentences(collapsed("".join(each.itertext()))) for each in found]

    languages = sorted(path.name for path in folder.iterdir() if path.name != english)
    for page in sorted((folder / english).glob(pages)):
        originals = read(page)
        versions = [[{_ENGLISH: text} for text in paragraph] for paragraph in originals]
        for language in languages:
            translations = read(folder / language / page.relative_to(folder / english))
            if len(translations) != len(originals):
                continue
            for known, paragraph in zip(versions, translations, strict=True):
                for sentence, text in zip(known, paragraph, strict=False):
                    if len(known) == len(paragraph) and text != sentence[_ENGLISH]:
                        sentence[language] = text
        yield from (sentence for paragraph in versions for sentence in paragraph)


MANUALS: dict[str, Callable[[Path], Iterator[Versions]]] = {
    "help": partial(manual, english="C", pages="gnome-help/*.page", paragraphs=".//{*}p"),
    "doc/debian-handbook/html": partial(
        manual, english="en-US", pages="*.html", paragraphs=".//{*}div[@class='para']"
    ),
}
"""By their folders in /usr/share, where Debian's gnome-user-docs and debian-handbook put them."""


def everyday_pairs(path: Path) -> list[Pair]:
    """From a table with a column for each language. English is first, and goes with every other."""
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
    return [_pair(english, text) for english, *others in rows for text in others]


def drawn_pairs(work: list[Versions], n_each: int, rng: random.Random) -> list[Pair]:
    """Up to `n_each` for every language, and twice as many if it is not in Latin letters."""
    pairs: list[Pair] = []
    for language in sorted({language for versions in work for language in versions} - {_ENGLISH}):
        own = [versions for versions in work if language in versions and len(versions) > 1]
        letters = [char for versions in own for char in versions[language] if char.isalpha()]
        is_latin = sum(map(str.isascii, letters)) > 0.6 * len(letters)
        found: dict[Pair, None] = {}
        for versions in rng.sample(own, len(own)):
            others = [other for other in versions if other != language]
            is_english = _ENGLISH in versions and rng.random() < _ENGLISH_SHARE
            texts = versions[_ENGLISH if is_english else rng.choice(others)], versions[language]
            pair = _pair(*texts)
            if _is_usable(pair):
                found[pair] = None
            if len(found) == (n_each if is_latin else 2 * n_each):
                break
        pairs += found
    return pairs


def _pair(*texts: str) -> Pair:
    return Pair(*(words_at(text, segment(text)) for text in texts))


def _is_usable(pair: Pair) -> bool:
    n_copied = sum(word in pair.source for word in pair.target)
    is_translated = n_copied < _MOST_UNTRANSLATED * len(pair.target)
    return is_translated and all(len(side) in _WORDS for side in pair)
