"""Decide whether a word is another word in another form.

Two forms may differ in letter case, in inflection, and in the particles or articles that are
written onto them. Snowball's stemmers know the inflection of about thirty languages. In any other
language, a form may differ from its base in a short ending.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from itertools import groupby

from shiftalign.characters import ARABIC, HANGUL, HEBREW, UNSPACED
from shiftalign.terminology.frequencies import common_words
from shiftalign.text.languages import base_language, main_language
from shiftalign.text.spelling import as_usually_written, without_marks
from shiftalign.text.terms import plain_spelling

HYPHENS = frozenset(["-", "‐", "‑", "@-@"])  # Moses' tokeniser writes a split hyphen as @-@.
SUFFIX_SEPARATORS = frozenset("'\u200c")
"""An apostrophe parts a name from its ending, and a non-joiner parts a Persian word from its."""

# All of these are judgements.
_MIN_STEM_LETTERS = 3
_MAX_ENDING_LETTERS = 3  # This is the longest ending in a language that has no stemmer.
_MAX_LETTERS_LOST = 2  # A much shorter word, such as set for setting, is no form of a base.
_MAX_PARTICLE_SYLLABLES = 5
_MIN_FUNCTION_WORD_ZIPF = 6.3
_MIN_PARTICLE_ZIPF = 6.0
_MIN_PROCLITIC_ZIPF = 5.4
_MAX_PROCLITICS = 3
_MIN_COMPOUND_PART_LETTERS = 3
_MIN_BYTES_TO_IDENTIFY = 80
_MAX_CACHED_WORDS = 50_000
_MAX_CACHED_LANGUAGES = 8

_SNOWBALL_CODES = {"nb": "no", "nn": "no", "hr": "sr", "bs": "sr", "ms": "id"}
_LANGUAGES_WITH_DOTLESS_I = ("tr", "az")  # Unicode's SpecialCasing.txt names these two.
# Slavic words lose a last vowel before an ending, as список does in списка. Snowball keeps it.
_SLAVIC_LANGUAGES = ("be", "bg", "bs", "cs", "hr", "mk", "pl", "ru", "sk", "sl", "sr", "uk")
_FLEETING_VOWEL = re.compile(r"(?<=\w{2})(?:ie|[eоеъ])(?=[cknlrкнцлр]$)")
_INFLECTED_ACRONYM = re.compile(r"([A-Z][A-Z\d]+)[a-z]{1,2}")
_GREEK_ACCENT = re.compile("(?<=[α-ω])[\u0300-\u0345]+")  # Greek in capitals has no accents.


class WordForms:
    """The forms of one language's words. Only `fold` and `lower` take unfolded words.

    Attributes:
        language: The language's bare code, or None if it is not known.
    """

    def __init__(self, language: str | None) -> None:
        import Stemmer

        self.language = language
        try:
            self._stemmer = Stemmer.Stemmer(_SNOWBALL_CODES.get(language or "", language or ""))
        except (KeyError, ValueError):
            self._stemmer = None
        self.fold = lru_cache(_MAX_CACHED_WORDS)(self._fold)
        self.possible_stems = lru_cache(_MAX_CACHED_WORDS)(self._possible_stems)

    @property
    def has_stemmer(self) -> bool:
        """Return True if a stemmer knows the language, so that endings need not be guessed."""
        return self._stemmer is not None

    @property
    def has_frequencies(self) -> bool:
        """Return True if it is known which of the language's words are common."""
        return bool(common_words(self.language))

    def lower(self, text: str) -> str:
        """Return a text in lower case, by the rules of the language."""
        if self.language in _LANGUAGES_WITH_DOTLESS_I:
            text = text.replace("I", "ı")
        return text.replace("İ", "i").lower()

    def _fold(self, word: str) -> str:
        """Return a word in the spelling that it has in any letter case and any Unicode form."""
        word = plain_spelling(as_usually_written(word))
        if acronym := _INFLECTED_ACRONYM.fullmatch(word):
            word = acronym[1]
        word = self.lower(word).casefold()
        if word.isascii():
            return word
        if self.language not in _LANGUAGES_WITH_DOTLESS_I:  # Its capital may be I or may be İ.
            word = word.replace("ı", "i")
        word = _GREEK_ACCENT.sub("", unicodedata.normalize("NFD", word))
        return unicodedata.normalize("NFC", word).replace("ё", "е")

    def stem(self, word: str) -> str:
        """Return Snowball's stem of a word, or the word if there is no stem of a useful length."""
        stem = self._stemmer.stemWord(word) if self._stemmer else word
        return stem if len(stem) >= min(_MIN_STEM_LETTERS, len(word) - 1) and stem else word

    def stems_of_base(self, base: str) -> set[str]:
        """Return the stems on which the other forms of a base form may be built."""
        if self._stemmer or base in HANGUL:
            # A stemmer may take the end of a base for an ending, as it does of Russian запись.
            stem = self.stem(base)
            longer_stem = base[:-1] if len(stem) < len(base) - 1 else stem
            return {base, stem, longer_stem, self._without_fleeting_vowel(base)}
        # An ending may replace the base's last letter, or the last two of a long word.
        max_replaced = min(_MAX_LETTERS_LOST, (len(base) - 1) // _MIN_STEM_LETTERS)
        return {
            base,
            self._without_fleeting_vowel(base),
            *_without_last_letters(base, max_replaced),
        }

    def _possible_stems(self, word: str) -> tuple[str, ...]:
        """Return the word itself, and then each stem on which it may be built."""
        if word in HANGUL:
            return (word, *self._without_particles(word))
        stems = []
        for bare_word in word, *self._without_proclitics(word):
            if self._stemmer:
                stems += [bare_word, self.stem(bare_word)]
            else:
                stems += [bare_word, *_without_last_letters(bare_word, _MAX_ENDING_LETTERS)]
        return tuple(dict.fromkeys([*stems, self._without_fleeting_vowel(word)]))

    def _without_fleeting_vowel(self, word: str) -> str:
        """Return a Slavic word as it is before an ending, and any other word as it is."""
        return _FLEETING_VOWEL.sub("", word) if self.language in _SLAVIC_LANGUAGES else word

    def is_form(self, word: str, base: str) -> bool:
        """Return True if a word has the stem of a base word, as 'developer' has of 'develop'."""
        if len(word) < len(base) - _MAX_LETTERS_LOST:
            return False
        return not self.stems_of_base(base).isdisjoint(self.possible_stems(word))

    def is_inflection(self, word: str, base: str) -> bool:
        """Return True if a word is a form of a base word, and is not derived from it.

        Stemmers also take off the endings that make one word of another, so 'development' has the
        stem of 'developer'.
        """
        if word == base:
            return True
        if not self.is_form(word, base):
            return False
        if self.language == "en":
            is_plural = word in english_plurals(base) or base in english_plurals(word)
            is_verb_form = self.is_participle(word) and len(word) > len(base)
            return is_plural or (is_verb_form and not self.is_participle(base))
        is_derived = len(base) - len(self.stem(base)) > _MAX_LETTERS_LOST and base not in ARABIC
        n_shared = shared_start(without_marks(word), without_marks(base))
        return not is_derived or n_shared >= len(base) - _MAX_LETTERS_LOST

    def is_in_compound(self, word: str, base: str) -> bool:
        """Return True if a form of the base is a part of a longer word, as Datei is of Dateiname.

        This is a guess from the letters alone, so use it only for words that a link suggests.
        """
        if len(base) < _MIN_STEM_LETTERS and base not in HANGUL:
            return False
        shortest_rest = 1 if base in HANGUL else _MIN_COMPOUND_PART_LETTERS
        if word.startswith(base) or base in word[shortest_rest:]:
            return True
        # The first part of a compound may lose its last letter, and the last part is inflected.
        is_long = len(base) > _MIN_STEM_LETTERS + 1
        if is_long and word.startswith(base[:-1]) and len(word) > len(base) + shortest_rest:
            return True
        starts = range(shortest_rest, len(word) - _MIN_STEM_LETTERS + 1)
        return any(self.is_form(word[start:], base) for start in starts)

    def zipf(self, word: str) -> float:
        """Return a word's Zipf frequency in everyday use, or 0 if it is not known to be common."""
        return self._zipf_by_word.get(word, 0.0)

    def is_function_word(self, word: str) -> bool:
        """Return True if a word is as common in its language as articles and pronouns are."""
        return self.zipf(word) >= _MIN_FUNCTION_WORD_ZIPF

    def is_participle(self, word: str, endings: tuple[str, ...] = ("ed", "ing")) -> bool:
        """Return True for an English participle. Its verb often looks just like a noun."""
        return self.language == "en" and word.endswith(endings) and self.stem(word) != word

    @cached_property
    def _zipf_by_word(self) -> dict[str, float]:
        """Map each common word, folded, to its Zipf frequency."""
        rarest_first = sorted(common_words(self.language).items(), key=lambda item: item[1])
        return {self._fold(word): zipf for word, zipf in rarest_first}

    def _without_particles(self, word: str) -> Iterator[str]:
        """Yield each start of a Korean word after which only very common morphemes follow."""
        particles = _words_as_common_as("ko", _MIN_PARTICLE_ZIPF)
        cuts = [len(word)]
        for cut in range(len(word) - 1, max(0, len(word) - _MAX_PARTICLE_SYLLABLES - 1), -1):
            if any(word[cut:end] in particles for end in cuts):
                cuts.append(cut)
                yield word[:cut]

    def _without_proclitics(self, word: str) -> Iterator[str]:
        """Yield a Hebrew or Arabic word without each of the one-letter words at its start."""
        if word not in HEBREW and not (word in ARABIC and self.language in ("ar", None)):
            return
        proclitics = _words_as_common_as("he" if word in HEBREW else "ar", _MIN_PROCLITIC_ZIPF)
        for cut in range(1, min(_MAX_PROCLITICS, len(word) - _MIN_STEM_LETTERS) + 1):
            if word[cut - 1] not in proclitics:
                return
            yield word[cut:]


def word_forms(language: str | None, sample: Iterable[str] = ()) -> WordForms:
    """Return the forms of a language, or else of the language of a long enough sample of text."""
    if language is None:
        texts = list(sample)
        joined = " ".join(texts)
        if len(joined.encode(errors="replace")) >= _MIN_BYTES_TO_IDENTIFY:
            language = main_language([*texts, joined])
    return _forms_of_language(base_language(language) if language else None)


@lru_cache(_MAX_CACHED_LANGUAGES)
def _forms_of_language(language: str | None) -> WordForms:
    """Return the forms of a language, whose tables are built only once."""
    return WordForms(language)


def english_plurals(text: str) -> tuple[str, ...]:
    """Return each way in which an English text may be put into the plural, in lower case."""
    text = text.casefold()
    return text + "s", text + "es", text[:-1] + "ies"


def shared_start(first: str, second: str) -> int:
    """Return how many characters two texts have in common at their start."""
    differences = (k for k, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def split_term(text: str) -> list[str]:
    """Split a text into words, punctuation, and the single characters of scripts without spaces.

    A term is split in the same way alone and in a sentence, which a word segmenter does not ensure.
    """
    if text.isascii() and text.isalnum():
        return [text]
    parts: list[str] = []
    for is_in_word, characters in groupby(plain_spelling(text), _is_word_character):
        run = "".join(characters)
        parts += [run] if is_in_word else list(run)
    return [part for part in parts if not part.isspace()]


@cache
def _is_word_character(char: str) -> bool:
    """Return True for a letter, a combining mark or a digit of a script that has spaces."""
    return unicodedata.category(char)[0] in "LMN" and char not in UNSPACED


def _without_last_letters(word: str, max_letters: int) -> list[str]:
    """Return a word without its last letter, without its last two, and so on, down to a stem."""
    if word in UNSPACED or any(map(str.isdigit, word)):
        return []
    n_letters = min(max_letters, len(word) - _MIN_STEM_LETTERS)
    return [word[:-n] for n in range(1, n_letters + 1)]


@cache
def _words_as_common_as(language: str, min_zipf: float) -> frozenset[str]:
    """Return the words of a language that have at least this Zipf frequency."""
    return frozenset(word for word, zipf in common_words(language).items() if zipf >= min_zipf)
