"""Find the sentences of running text. ICU decides, less its cuts after abbreviations."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from shiftalign.text.words import is_unspaced

_SPACES = re.compile("[ \t\n\r\f\v\x1c-\x1f\x85\u2028\u2029]+")  # No-break spaces are text.
_CLOSERS = "\"'”’“»«›)]」』）"
_STOP = re.compile(rf"[.!?…。！？؟।॥۔։።][\s{re.escape(_CLOSERS)}]*$")
_STRAY_CLOSER = re.compile(r"(?:\s*[»›](?=\s|$))+")  # French puts a space before it.
# Before a number, after a Greek question, and at the space that ends a Thai or Lao clause.
_MISSED_CUT = re.compile(
    r"(?<=[a-zäöüßéèàа-я]{4}\. )(?=\d)|(?<=[ά-ώ]; )(?=[Ά-Ω])"
    r"|(?<=[\u0e01-\u0e45\u0e47-\u0e4e\u0e80-\u0eff]{12} )(?=[\u0e01-\u0eff]{8})"
)
_CHINESE_STOP = re.compile("[。！？]")
_LIST_NUMBER = re.compile(r"\W*(?:\d{1,3}(?:\.\d{1,3})*|[IVX]{1,5}|[a-zA-Z])\.")
# Those that stand before a name or a noun, and so hardly ever end a sentence.
_LEADING = re.compile(
    r"(?<![\w'’°])(?:Mrs?|Ms|Dra?|Dott|Prof|Sra?|Sres|Srta|Sig|Mme|Mlle|MM|Hr|Fr|Dhr|Mevr|Ing|Mgr"
    r"|St|Ste|Mt|Gen|Col|Capt|Lt|Sgt|Rev|Hon|Sen|Gov|vs|cf|e\.g|i\.e|bzw|ca|vgl|ggf|inkl|evtl|sog"
    r"|z\. ?B|d\. ?h|u\. ?a|p\. ?ex|p\. ?ej|ул|им|проф|тов|см|напр|[zdu](?=\.$))\.$"
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:nos?|nr|figs?|abb|tab|eq|art|abs|sec|ch|chap|kap|vol|bd|pp?|s|pág|núm|approx|env|tel"
    r"|jan|feb|aug|sept?|oct|okt|nov|dec|dez|рис|табл|стр|с)\.$",
    re.IGNORECASE,
)
_INITIAL = re.compile(r"(?:^|[\s.(-])(\w)\.$")
_AFTER_NAME = re.compile(r"(?:The|This|That|It|He|She|They|We|You|In|But|And|Then|I|A) ")
_ORDINAL = re.compile(
    r"\b(?:[aiz]m|vom|zu[mr]|beim|de[mnrs]|die|das|bis|ab|seit|und|[a-z]*(?:ein|ihr)e[mnrs]?) "
    r"\d{1,3}\.$|, \d{1,2}\.$",
    re.IGNORECASE,
)
_GERMAN_MONTH = re.compile(r"(?:Januar|Februar|März|April|Mai|Ju[nl]i|August|\w+[mo]ber)\b")


def split_sentences(text: str, language: str = "") -> list[str]:
    """Of one paragraph. White space is collapsed, and nothing else is changed or lost."""
    found: list[str] = []
    for piece in _pieces(collapsed(text)):
        if found and (closer := _STRAY_CLOSER.match(piece)) and "«" in text:
            found[-1] += closer[0]
            piece = piece[closer.end() :]
        if found and _goes_on(found[-1][-80:].strip(), piece.strip(), language):
            found[-1] += piece
        else:
            found.append(piece)
    return [sentence.strip() for sentence in found if sentence.strip()]


def sentence_spans(text: str, language: str = "") -> list[tuple[int, int]]:
    """Where each of `split_sentences` starts and ends in the text."""
    places = [k for k, char in enumerate(text) if not char.isspace()]
    found, n_done = [], 0
    for sentence in split_sentences(text, language):
        size = sum(not char.isspace() for char in sentence)
        found.append((places[n_done], places[n_done + size - 1] + 1))
        n_done += size
    return found


def _pieces(text: str) -> Iterator[str]:
    """ICU's, cut further. It would leave the mark that opens a Chinese quotation behind."""
    from icu4py.breakers import SentenceBreaker

    opener = ""
    for own in SentenceBreaker(text, ""):
        piece = own.rstrip("“‘「『（《") if _CHINESE_STOP.search(own[-6:]) else own
        yield from _MISSED_CUT.split(opener + piece)
        opener = own[len(piece) :]
    yield opener


def _goes_on(before: str, after: str, language: str) -> bool:
    """Whether ICU's cut between these two lies inside a sentence."""
    if not any(char.isalnum() for char in after) or after[0] in ",;:":
        return True
    if before.endswith(tuple(_CLOSERS)):  # As in: "Why?" he asked.
        return after[0].islower() or after.startswith(("と", "って"))
    if _LIST_NUMBER.fullmatch(before) or _LEADING.search(before):
        return True
    if after[0].isdigit() and _BEFORE_NUMBER.search(before):
        return True
    if (initial := _INITIAL.search(before)) and initial[1].isupper():
        return not _AFTER_NAME.match(after) and not (language == "en" and initial[1] == "I")
    if language == "de" and re.search(r"\b\d{1,3}\.$", before):
        return bool(_ORDINAL.search(before) or _GERMAN_MONTH.match(after))
    return False


def ends_sentence(text: str) -> bool:
    return bool(_STOP.search(text[-20:]))


def is_broken_sentence(line: str, following: str) -> bool:
    """Whether a line clearly goes on in the next."""
    return not ends_sentence(line) and following.lstrip()[:1].islower()


def collapsed(text: str) -> str:
    """On one line, with single spaces."""
    lines = (_SPACES.sub(" ", line).strip(" ") for line in text.split("\n"))
    return joined(filter(None, lines))


def joined(parts: Iterable[str]) -> str:
    """With a space between them, unless their script has none."""
    pieces: list[str] = []
    for part in filter(None, parts):
        if pieces and not _touch(pieces[-1][-1], part[0]):
            pieces.append(" ")
        pieces.append(part)
    return "".join(pieces)


def _touch(last: str, first: str) -> bool:
    unspaced = [is_unspaced(char) or "\u3000" <= char <= "\u303f" for char in (last, first)]
    are_marks = [unicodedata.category(char)[0] == "P" for char in (last, first)]
    if "\u0e00" <= last <= "\u0eff":  # Thai and Lao part their sentences with a space.
        return False
    return all(unspaced) or (any(unspaced) and any(are_marks)) or last in "，！？：；"
