"""Hold a glossary, and find its terms in a sentence."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.segments.scanner import SpanKind, find_protected
from shiftalign.text.segmenter import find_word_offsets
from shiftalign.text.words import is_text

MAX_TERM_CHARACTERS = 300  # A judgement, far past any real term.

_SPACE_BESIDE_PUNCTUATION = re.compile(r" (?=\W)|(?<=\W) ")
# This makes apostrophes and hyphens plain, and removes invisible characters.
_PLAIN_CHARACTERS = str.maketrans(
    {"’": "'", "‐": "-"} | dict.fromkeys("\xad\u200b\u200e\u200f\u2060\ufeff")
)
_CONTROL_CHARACTER = re.compile("[\x00-\x08\n-\x1f\x7f\x85\u2028\u2029]")
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
_LEADING_OR_TRAILING_SYMBOLS = re.compile(r"^\W+|\W+$")
_SENTENCE_BREAK = re.compile(r"\w\w[.!?]\s+\w")
# ICU cuts words at these symbols, but they are part of names such as .NET, °C, R&D, C++ and C#.
_NAME_PREFIX = re.compile(r"(?:(?<![\w.])[.#@]|°|\w&)$")
_NAME_SUFFIX = re.compile(r"\+(?!\w)|#|&\w")


class Entry(NamedTuple):
    """A glossary's term and its translation."""

    source: str
    target: str
    place: str
    """Where the entry came from, for messages: for example, 'terms.csv, line 3'."""
    extra: tuple[tuple[str, str], ...] = ()
    """The heading and the value of each further column that a table is to give it."""
    is_case_sensitive: bool = False
    """True if the glossary says that the term matches only in its own letter case."""
    is_forbidden: bool = False
    """True if the glossary says that the term must not be translated in this way."""
    is_admitted: bool = False
    """True if the translation is allowed, but the glossary prefers another one."""


class Match(NamedTuple):
    """An occurrence of a glossary term in a text, with its offsets in code points."""

    start: int
    end: int
    entry: Entry
    rivals: tuple[Entry, ...] = ()
    """The entries that fit this occurrence just as well, but have other translations."""


def term_key(text: str) -> str:
    """Return a key for looking up a term that ignores case, Unicode form and odd spacing."""
    return plain_spelling(text).replace("İ", "i").casefold()


def lexicon_key(term: str) -> str:
    """Return a key that all spellings of a lexicon's term share. One in capitals has its own."""
    return term if term.isupper() else term_key(term)


def plain_spelling(text: str) -> str:
    """Return a text in one Unicode form and without needless spaces, but in its own letter case."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_CHARACTERS)
    return text if text.isalnum() else _SPACE_BESIDE_PUNCTUATION.sub("", " ".join(text.split()))


class Glossary:
    """Terms and their translations. A term may have several, as a homonym does.

    Attributes:
        entries: The first preferred entry for each `term_key`.
        forbidden: The entries of translations that must not be used, by `term_key`.
        admitted: The entries of translations that are allowed but not preferred, by `term_key`.
        longest: The length of the longest key, in characters.
    """

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        """Index the entries, and raise an error at one that is empty, too long or not text."""
        self.entries: dict[str, Entry] = {}
        self.forbidden: dict[str, list[Entry]] = {}
        self.admitted: dict[str, list[Entry]] = {}
        self._later_entries: dict[str, list[Entry]] = {}
        for entry in map(_stripped, entries):
            key = term_key(entry.source)
            if problem := _entry_error(key, entry):
                raise ShiftalignError(f"{entry.place}: {problem}")
            if entry.is_forbidden:
                self.forbidden.setdefault(key, []).append(entry)
            elif entry.is_admitted:
                self.admitted.setdefault(key, []).append(entry)
            elif key in self.entries:
                self._later_entries.setdefault(key, []).append(entry)
            else:
                self.entries[key] = entry
        self.longest = max(map(len, [*self.entries, *self.forbidden]), default=0)

    def entries_for(self, key: str) -> list[Entry]:
        """Return all preferred entries that have this `term_key`, in the glossary's order."""
        if key not in self.entries:
            return []
        return [self.entries[key], *self._later_entries.get(key, ())]


def _stripped(entry: Entry) -> Entry:
    """Return an entry without the white space around its term and its translation."""
    return entry._replace(source=entry.source.strip(), target=entry.target.strip())


def is_term(source: str, target: str) -> bool:
    """Return True if a glossary would accept this term and translation."""
    return not _entry_error(term_key(source), Entry(source.strip(), target.strip(), ""))


def _entry_error(key: str, entry: Entry) -> str | None:
    """Return why a glossary cannot hold an entry with this lookup key, or None if it can."""
    both = entry.source + entry.target
    if not key or not entry.target:
        return "a term and its translation must both have text"
    if max(len(entry.source), len(entry.target)) > MAX_TERM_CHARACTERS:
        return f"a term may have {MAX_TERM_CHARACTERS} characters at most"
    if _CONTROL_CHARACTER.search(both) or not is_text(both):
        return (
            f"the term {entry.source[:40]!r} holds a line break or another control character, or "
            "is not valid Unicode"
        )
    return None


def find_terms(text: str, glossaries: Sequence[Glossary]) -> list[Match]:
    """Return the glossary terms in a sentence, in order, as whole words that do not overlap.

    Tags, placeholders and URLs are never matched. Of two matches that overlap, the longer wins. If
    several glossaries have a term, the first wins.
    """
    matches = []
    for start, end, key in _runs_of_words(text, glossaries):
        for glossary in glossaries:
            if entries := best_entries(glossary.entries_for(key), text, start, end):
                matches.append(Match(start, end, entries[0], tuple(entries[1:])))
                break
    chosen: list[Match] = []
    for match in sorted(matches, key=lambda match: match.end - match.start, reverse=True):
        if all(match.end <= other.start or other.end <= match.start for other in chosen):
            chosen.append(match)
    return sorted(chosen)


def find_forbidden(text: str, glossary: Glossary) -> list[Entry]:
    """Return the glossary's forbidden translations of the terms that a sentence holds."""
    if not glossary.forbidden:
        return []
    return [
        entry
        for start, end, key in _runs_of_words(text, [glossary])
        for entry in glossary.forbidden.get(key, ())
        if is_occurrence(entry, text, start, end)
    ]


def has_phrase(text: str, phrase: str) -> bool:
    """Return True if a text holds a phrase as whole words, as it would hold a glossary's term."""
    return bool(find_terms(text, [Glossary([Entry(phrase.lower(), phrase, "")])]))


def _runs_of_words(text: str, glossaries: Sequence[Glossary]) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and key of each run of unprotected words that could be a term."""
    longest = max(glossary.longest for glossary in glossaries)
    words = find_word_offsets(text, with_markup=True) if longest else ()
    protected_words = {
        (start, end) for start, end, kind in find_protected(text) if kind is not SpanKind.CHARACTER
    }
    for first, (start, _) in enumerate(words):
        for last in range(first, len(words)):
            end = words[last][1]
            key = term_key(text[start:end])
            if words[last] in protected_words or len(key) > longest:
                break
            yield start, end, key


def best_entries(entries: Sequence[Entry], text: str, start: int, end: int) -> list[Entry]:
    """Return the entries that best fit text[start:end], with one for each different translation.

    An entry in the text's own letter case beats the others. At the start of a sentence it only
    comes first, because any word has a capital there.
    """
    fitting = [entry for entry in entries if is_occurrence(entry, text, start, end)]
    if len(fitting) < 2:
        return fitting
    spelling = plain_spelling(text[start:end])
    same_case = [entry for entry in fitting if plain_spelling(entry.source) == spelling]
    starts_sentence = not any(map(str.isalnum, text[:start]))
    is_capital_unclear = starts_sentence and spelling[0].isupper() and not spelling.isupper()
    if same_case:
        fitting = [*same_case, *fitting] if is_capital_unclear else same_case
    by_target: dict[str, Entry] = {}
    for entry in fitting:
        by_target.setdefault(term_key(entry.target), entry)
    return list(by_target.values())


def is_occurrence(entry: Entry, text: str, start: int, end: int) -> bool:
    """Return True if text[start:end], which spells a form of an entry's term, really is it."""
    written = text[start:end]
    return (
        _has_required_capitals(written, entry)
        and _has_same_spacing(written, entry.source)
        and not _is_part_of_name(text, start, end)
    )


def _has_required_capitals(written: str, entry: Entry) -> bool:
    """Return True unless the letter case shows that the text is another word than the term.

    A word such as ON, C or mW matches only itself. A name that is not to be translated, such as
    Windows, needs its capital. Any other word matches in any case.
    """
    if entry.is_case_sensitive:
        return not _differs_in_case(plain_spelling(written), plain_spelling(entry.source))
    is_kept = entry.source == entry.target
    term_words, written_words = (
        _LETTERS_AND_DIGITS.findall(plain_spelling(text)) for text in (entry.source, written)
    )
    if len(term_words) > 1 and len(term_words[0]) == 1 and not is_kept:
        term_words[0] = term_words[0].lower()  # A list may capitalise 'E-mail' as it does any term.
    for term_word, written_word in zip(term_words, written_words, strict=False):
        has_inner_capital = any(map(str.isupper, term_word[1:]))
        if (term_word.isupper() or has_inner_capital) and _differs_in_case(written_word, term_word):
            return False
        if is_kept and term_word[0].isupper() and not written_word[0].isupper():
            return False
    return True


def _differs_in_case(written: str, term: str) -> bool:
    """Return True if a letter is a capital in only one of two texts. An ending is not compared."""
    return any(a.isupper() != b.isupper() for a, b in zip(written, term, strict=False))


def _has_same_spacing(written: str, term: str) -> bool:
    """Return False if a space parts a symbol from its word, as in '. NET', or starts a sentence."""
    written_spaces, term_spaces = (
        any(map(str.isspace, "".join(_LEADING_OR_TRAILING_SYMBOLS.findall(text))))
        for text in (written, term)
    )
    has_new_sentence = _SENTENCE_BREAK.search(written) and not _SENTENCE_BREAK.search(term)
    return (term_spaces or not written_spaces) and not has_new_sentence


def _is_part_of_name(text: str, start: int, end: int) -> bool:
    """Return True if symbols make text[start:end] part of another name, as C is of C++ or USB-C."""
    before, after = text[max(0, start - 2) : start], text[end : end + 2]
    is_lone_letter = end - start == 1 and text[start].isupper()
    if is_lone_letter and (before.endswith("-") or after.startswith("-")):
        return True
    return bool(_NAME_PREFIX.search(before) or _NAME_SUFFIX.match(after))
