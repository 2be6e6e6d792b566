"""Draw the good translations that the tagger's training pairs are made from."""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from gettext import GNUTranslations
from pathlib import Path
from typing import NamedTuple

from recipes.tagger.edits import Language
from recipes.texts import EVERYDAY_ARCHIVE, MANUALS, NEWS_ARCHIVE, Translations, read_archive
from shiftalign.text.segmenter import find_word_offsets, words_at
from shiftalign.text.words import Words

ENGLISH = "en"
N_TRAINING_NEWS_LINES = 800
"""The benchmark of good translations reads the NTREX lines after these."""

MAX_LABEL_WORDS = 3

_CATALOGUES = "gtk30.mo", "gtk30-properties.mo"
# These are judgements.
_MUCH_TRANSLATED = frozenset(
    "ar cs de es fa fr he hi id it ja ko nl pl pt ru th tr uk vi zh".split()  # noqa: SIM905
)
_WEIGHT_OF_MUCH_TRANSLATED = 4
_MAX_WORDS = 45
_MAX_SENTENCES_OF_A_LANGUAGE = 2500


class Passage(NamedTuple):
    """A passage is one English text with some of its translations, all split into words."""

    english: Words
    translations: dict[str, Words]
    sentence_starts: dict[str, list[int]] | None = None
    """For a paragraph, the index of each sentence's first word in each language."""


def split_words(text: str) -> Words:
    """Split a raw text into words, as `check` does."""
    return words_at(text, find_word_offsets(text))


def is_held_out(english: str) -> bool:
    """Return True for the fifth of Tatoeba's sentences that are kept for the benchmark."""
    return zlib.crc32(english.encode()) % 5 == 0


def read_works(data: Path, share: Path) -> dict[str, list[Translations]]:
    """Read each kind of text, by name. `share` is where Debian's packages are installed."""
    everyday = read_archive(data / EVERYDAY_ARCHIVE) + read_archive(data / "bitext/talpco.tar.xz")
    news = read_archive(data / NEWS_ARCHIVE)[:N_TRAINING_NEWS_LINES]
    known_languages = {language for sentence in news for language in sentence}
    works = {
        "news": news,
        "everyday": [sentence for sentence in everyday if not is_held_out(sentence[ENGLISH])],
        "manuals": [sentence for path, read in MANUALS.items() for sentence in read(share / path)],
        "messages": _read_catalogues(share / "locale"),
    }
    for name in "manuals", "messages":
        works[name] = [_by_language(sentence, known_languages) for sentence in works[name]]
    works["labels"] = [
        message for message in works["messages"] if _is_label(message[ENGLISH].split())
    ]
    return works


def _is_label(words: Sequence[str]) -> bool:
    """Return True for a message of a few words and nothing else, such as a button's."""
    return len(words) <= MAX_LABEL_WORDS and all(map(str.isalpha, words))


def _read_catalogues(locales: Path) -> list[Translations]:
    """Return GTK's messages in every language, without the marks of their keyboard shortcuts."""
    by_english: dict[str, Translations] = {}
    for path in sorted(path for name in _CATALOGUES for path in locales.glob(f"*/*/{name}")):
        with path.open("rb") as file:
            messages = vars(GNUTranslations(file))["_catalog"]  # It has no public listing.
        for key, text in messages.items():
            if key and isinstance(key, str) and "(_" not in text:
                english = key.rpartition("\x04")[2].replace("_", "")  # A context may come first.
                if text.replace("_", "") != english:
                    translations = by_english.setdefault(english, {ENGLISH: english})
                    translations[path.parts[-3]] = text.replace("_", "")
    return list(by_english.values())


def _by_language(sentence: Translations, known_languages: set[str]) -> Translations:
    """Return a sentence's translations into known languages, by language in place of locale."""
    translations = {
        locale.replace("-", "_").partition("_")[0]: text for locale, text in sentence.items()
    }
    translations[ENGLISH] = sentence[ENGLISH]
    return {code: text for code, text in translations.items() if code in known_languages}


def learn_languages(
    works: Iterable[Sequence[Translations]], more_english: Iterable[Words], rng: random.Random
) -> dict[str, Language]:
    """Return what a sample of each language's text shows about its words."""
    texts = defaultdict(list)
    for work in works:
        for sentence in work:
            for language, text in sentence.items():
                texts[language].append(text)
    languages = {}
    for language, all_texts in texts.items():
        if language == ENGLISH:
            sentences = [*map(split_words, all_texts), *more_english]
        else:
            n_texts = min(len(all_texts), _MAX_SENTENCES_OF_A_LANGUAGE)
            sentences = list(map(split_words, rng.sample(all_texts, n_texts)))
        languages[language] = Language(words for words in sentences if 0 < len(words) <= _MAX_WORDS)
    return languages


def draw_sentences(
    work: Sequence[Translations], n_passages: int, n_languages: int, rng: random.Random
) -> Iterator[Passage]:
    """Draw sentences from a work, each with up to `n_languages` of its translations."""
    candidates = [sentence for sentence in work if len(sentence) > 1]
    # Sorting by a random power is a weighted draw without replacement.
    candidates.sort(key=lambda sentence: -(rng.random() ** (1 / _weight(*sentence))))
    for sentence in candidates[:n_passages]:
        english = split_words(sentence[ENGLISH])
        if 0 < len(english) <= _MAX_WORDS:
            languages = _draw_languages(sentence.keys(), n_languages, rng)
            yield Passage(english, {code: split_words(sentence[code]) for code in languages})


def draw_paragraphs(
    work: Sequence[Translations], n_passages: int, rng: random.Random
) -> Iterator[Passage]:
    """Draw runs of a work's consecutive sentences, each with two of its translations."""
    for _ in range(n_passages):
        start = rng.randrange(len(work))
        sentences = work[start : start + rng.randint(2, 5)]
        shared_languages = set.intersection(*map(set, sentences))
        words: dict[str, Words] = {}
        starts = defaultdict(list)
        for code in ENGLISH, *_draw_languages(shared_languages, 2, rng):
            for sentence in sentences:
                starts[code].append(len(words.get(code, ())))
                words[code] = (*words.get(code, ()), *split_words(sentence[code]))
        if len(sentences) > 1 and len(words) > 1:
            yield Passage(words.pop(ENGLISH), words, starts)


def _draw_languages(languages: Iterable[str], n_languages: int, rng: random.Random) -> list[str]:
    """Draw some languages other than English, and much translated ones more often."""
    others = sorted(set(languages) - {ENGLISH})
    return sorted(others, key=lambda code: -(rng.random() ** (1 / _weight(code))))[:n_languages]


@cache
def _weight(*languages: str) -> int:
    """Return how much more often a text in these languages is drawn than others."""
    return 1 if _MUCH_TRANSLATED.isdisjoint(languages) else _WEIGHT_OF_MUCH_TRANSLATED
