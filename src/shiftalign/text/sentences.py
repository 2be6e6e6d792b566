"""Find the places where a sentence may end, and guess at which of them one does.

ICU proposes most of the places. The guess serves callers that have only one text. `pair` has the
translation too, and lets that settle the doubtful places, so the few abbreviations that are listed
here need not grow.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from shiftalign.characters import (
    CJK_OPENERS,
    CJK_PUNCTUATION,
    CJK_SENTENCE_ENDS,
    FULL_WIDTH_PAUSES,
    SENTENCE_CLOSERS,
    SENTENCE_ENDS,
    THAI_AND_LAO,
    TYPED_SENTENCE_ENDS,
    UNSPACED,
)

Span = tuple[int, int]
"""The start and the exclusive end of a part of a text, in code points."""

_CONTEXT = 80  # So many characters on each side of a place are read.
_SPACES = re.compile("[ \t\n\r\f\v\x1c-\x1f\x85\u2028\u2029]+")  # No-break spaces are text.
_NEEDS_NO_SPACE = UNSPACED | CJK_PUNCTUATION
_CLOSERS = re.escape(SENTENCE_CLOSERS)
_SENTENCE_END = re.compile(rf"[{SENTENCE_ENDS}][\s{_CLOSERS}]*$")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_TYPED_ENDS = [
    (re.compile(f"[{script}]"), re.compile(mark)) for script, mark in TYPED_SENTENCE_ENDS.items()
]
_CODE_SPAN = re.compile(r"(?<![\w`])(`+)[^`]{1,300}\1(?![A-Za-z0-9`])")
# A note's mark after a stop is in brackets, as [1] and [citation needed] are, or is raised.
_NOTE_MARKS = re.compile(
    rf"([{SENTENCE_ENDS}][{_CLOSERS}]{{0,3}})"
    r"((?:\[(?:[^\W\d]{0,8}[ ^]?\d[\d,–\- ]{0,12}\]|[\w ]{1,24}\](?=[\s\[]|$))"
    r"|[⁰¹²³⁴-⁹†‡][,⁻–]?)+)"
)
# These dots and marks are inside a name, an address or a formula: .NET, page?id=1, a!=b.
_MARK_IN_TOKEN = re.compile(
    r"(?<![^\s(])\.(?=\w)|(?<![^\x00-\x7f])[?!]{1,3}(?=[a-z0-9=&$#%/{}\\_])"
)
_SPACED_CLOSER = re.compile(r"(?:\s*[»›](?=\s|$))+\s*")  # French puts a space before it.
# ICU misses the ends before a number, and the space that ends a Thai, Lao or Tibetan clause.
_MISSED_END = re.compile(
    r"[a-zäöüßéèàа-я]{4}\. +(?=\d)|།[ །]{0,4} (?=[\u0f40-\u0f6c])"
    r"|[\u0e01-\u0e45\u0e47-\u0e4e\u0e80-\u0eff]{12} +(?=[\u0e01-\u0eff]{8})"
)
# A sentence seldom ends before lower case, at an ellipsis, before a note's number that is not
# raised, or beside a short Thai or Lao phrase.
_UNLIKELY_END = re.compile(
    rf"[.…][{_CLOSERS}]{{0,3}} +|(?<=[^\W\d]{{2}})\.\d{{1,3}} +(?![a-z\d])"
    rf"|(?<=[a-z]{{3}})\.(?=[A-Z][a-z]* )|(?<=[^ ]{{4}}) +(?=[\"“]?[{THAI_AND_LAO}]{{6}})"
    rf"|(?<=[{THAI_AND_LAO}]{{6}}) +(?=[\"“A-Z])"
)
_LIST_NUMBER = re.compile(r"\W*(?:\d{1,3}(?:\.\d{1,3})*|[IVX]{1,5}|[a-zA-Z])\.")
# These abbreviations stand before a name or a noun, and so hardly ever end a sentence.
_TITLE_ABBREVIATION = re.compile(
    r"(?<![\w'’°])(?:Mrs?|Ms|Dra?|Dott|Prof|Sra?|Sres|Srta|Sig|Mme|Mlle|MM|Hr|Fr|Dhr|Mevr|Ing|Mgr"
    r"|St|Ste|Mt|Gen|Col|Capt|Lt|Sgt|Rev|Hon|Sen|Gov|vs|cf|e\.g|i\.e|bzw|ca|vgl|ggf|inkl|evtl|sog"
    r"|z\. ?B|d\. ?h|u\. ?a|p\. ?ex|p\. ?ej|ул|им|проф|тов|см|напр|[zdu](?=\.$))\.$"
)
# These abbreviations do not end a sentence if a number follows.
_NUMBER_ABBREVIATION = re.compile(
    r"\b(?:nos?|nr|figs?|abb|tab|eq|art|abs|sec|ch|chap|kap|vol|bd|pp?|s|pág|núm|approx|env|tel"
    r"|jan|feb|aug|sept?|oct|okt|nov|dec|dez|рис|табл|стр|с)\.$",
    re.IGNORECASE,
)
_INITIAL = re.compile(r"(?:^|[\s.(-])(\w)\.$")
# These English words start a new sentence, so a capital letter before one is no initial.
_SENTENCE_STARTER = re.compile(r"(?:The|This|That|It|He|She|They|We|You|In|But|And|Then|I|A) ")
# German writes an ordinal with a full stop, mostly after an article or a preposition.
_GERMAN_ORDINAL = re.compile(
    r"\b(?:[aiz]m|vom|zu[mr]|beim|de[mnrs]|die|das|bis|ab|seit|und|[a-z]*(?:ein|ihr)e[mnrs]?) "
    r"\d{1,3}\.$|, \d{1,2}\.$",
    re.IGNORECASE,
)
_GERMAN_MONTH = re.compile(r"(?:Januar|Februar|März|April|Mai|Ju[nl]i|August|\w+[mo]ber)\b")


class PossibleEnd(NamedTuple):
    """A place inside a paragraph where one sentence may end and the next begin."""

    offset: int
    """The offset at which the next sentence would begin."""
    is_likely: bool
    """Whether a sentence seems to end here, judging by this text alone."""


def split_sentences(text: str, language: str = "") -> list[str]:
    """Split one paragraph into sentences. White space is collapsed, and nothing else changes."""
    return [collapse_spaces(text[start:end]) for start, end in sentence_spans(text, language)]


def sentence_spans(text: str, language: str = "") -> list[Span]:
    """Return the start and the exclusive end of each sentence of a paragraph, in code points."""
    return spans_between(
        text, [end.offset for end in possible_ends(text, language) if end.is_likely]
    )


def spans_between(text: str, cuts: Iterable[int]) -> list[Span]:
    """Cut a text at these offsets, and return the span of each part without its outer spaces."""
    spans = []
    for start, end in pairwise([0, *cuts, len(text)]):
        part = text[start:end]
        if part.strip():
            spans.append((end - len(part.lstrip()), start + len(part.rstrip())))
    return spans


def possible_ends(text: str, language: str = "", code: Sequence[Span] = ()) -> list[PossibleEnd]:
    """Return, in order, every place inside a paragraph where a sentence may end.

    None is inside program code, which is whatever stands in backticks or in the spans `code`.
    """
    text = with_plain_punctuation(text, code)
    proposed = {*_icu_ends(text), *(match.end() for match in _MISSED_END.finditer(text))}
    unlikely = {match.end() for match in _UNLIKELY_END.finditer(text)}
    ends, sentence_start = [], 0
    for offset, next_offset in pairwise([*sorted(proposed | unlikely), len(text)]):
        before = " ".join(text[max(sentence_start, offset - _CONTEXT) : offset].split())
        after = text[offset : min(next_offset, offset + _CONTEXT)].strip()
        if not before or not any(map(str.isalnum, after)) or after[0] in ",;:":
            continue
        is_likely = offset in proposed and not _is_false_end(before, after, language)
        ends.append(PossibleEnd(offset, is_likely))
        if is_likely:
            sentence_start = offset
    return ends


def with_plain_punctuation(text: str, code: Sequence[Span] = ()) -> str:
    """Return a text of the same length, in which only what may end a sentence looks like an end.

    Program code becomes letters, a note's mark after a stop becomes closing brackets, a stop that
    was typed with other characters becomes a danda, and all white space becomes spaces.
    """
    if code:
        characters = list(text)
        for start, end in code:
            characters[start:end] = "X" * len(characters[start:end])
        text = "".join(characters)
    text = _SPACES.sub(lambda spaces: " " * len(spaces[0]), text)
    text = _CODE_SPAN.sub(lambda span: "X" * len(span[0]), text)
    text = _MARK_IN_TOKEN.sub(lambda marks: "x" * len(marks[0]), text)
    for script, typed_end in _TYPED_ENDS:
        if script.search(text):
            text = typed_end.sub(lambda marks: "।" * len(marks[0]), text)
    return _NOTE_MARKS.sub(lambda marks: marks[1] + ")" * len(marks[2]), text)


def _icu_ends(text: str) -> Iterator[int]:
    """Yield ICU's sentence boundaries, moved so that each quotation mark is with its sentence."""
    from icu4py.breakers import SentenceBreaker

    has_french_quotes = "«" in text
    for end in accumulate(map(len, SentenceBreaker(text, ""))):
        last_characters = text[max(end - 6, 0) : end]
        is_cjk = any(mark in last_characters for mark in CJK_SENTENCE_ENDS)
        if has_french_quotes and (closer := _SPACED_CLOSER.match(text, end)):
            yield closer.end()
        else:
            without_openers = last_characters.rstrip(CJK_OPENERS if is_cjk else "([")
            yield end - len(last_characters) + len(without_openers)


def _is_false_end(before: str, after: str, language: str) -> bool:
    """Return True if the place between two texts seems to be inside a sentence, as after 'Dr.'."""
    if before.endswith(tuple(SENTENCE_CLOSERS)):  # An example is: "Why?" he asked.
        return after[0].islower() or after.startswith(("と", "って"))
    return _ends_in_abbreviation(before, after, language)


def _ends_in_abbreviation(before: str, after: str, language: str) -> bool:
    """Return True if the full stop that ends `before` is that of an abbreviation or a number."""
    if _LIST_NUMBER.fullmatch(before) or _TITLE_ABBREVIATION.search(before):
        return True
    if after[0].isdigit() and _NUMBER_ABBREVIATION.search(before):
        return True
    if (initial := _INITIAL.search(before)) and initial[1].isupper():
        return not _SENTENCE_STARTER.match(after) and not (language == "en" and initial[1] == "I")
    if language == "de" and re.search(r"\b\d{1,3}\.$", before):
        return bool(_GERMAN_ORDINAL.search(before) or _GERMAN_MONTH.match(after))
    return False


def ends_sentence(text: str) -> bool:
    """Return True if the text ends as a sentence does, perhaps with closing marks after it."""
    ending = _INVISIBLE.sub("", text[-_CONTEXT:])
    return bool(_SENTENCE_END.search(with_plain_punctuation(ending)[-20:]))


def is_broken_sentence(line: str, following: str) -> bool:
    """Return True if a line's sentence clearly goes on in the following line."""
    return not ends_sentence(line) and following.lstrip()[:1].islower()


def collapse_spaces(text: str) -> str:
    """Return the text on one line, with each run of white space replaced by one space."""
    lines = (_SPACES.sub(" ", line).strip(" ") for line in text.split("\n"))
    return join_texts(filter(None, lines))


def join_texts(parts: Iterable[str]) -> str:
    """Join texts with a space between each two, except where their script uses none."""
    result: list[str] = []
    for part in filter(None, parts):
        if result and _needs_space(result[-1][-1], part[0]):
            result.append(" ")
        result.append(part)
    return "".join(result)


def _needs_space(last: str, first: str) -> bool:
    """Return True if a space goes between a text's last character and the next text's first."""
    if last in THAI_AND_LAO:  # These scripts part their sentences with a space.
        return True
    n_unspaced = _NEEDS_NO_SPACE.count(last + first)
    has_punctuation = any(unicodedata.category(char)[0] == "P" for char in (last, first))
    if n_unspaced == 2 or (n_unspaced == 1 and has_punctuation):
        return False
    return last not in FULL_WIDTH_PAUSES
