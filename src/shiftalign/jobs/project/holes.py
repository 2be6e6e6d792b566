"""Signs on the face of a translation that a word is missing, as in `Saved "".`

Their weights are log odds. They were set by hand, since tokenised text has no such signs.
"""

import re

import numpy as np

from shiftalign.jobs.project.parts import Part, Tag
from shiftalign.runtime.ops import Array
from shiftalign.text.marks import closes, is_quote, is_wide, opens

_CLEAR, _LIKELY, _SLIGHT = 7.0, 4.0, 1.5
_FEWEST_GLUED = 3
_STOPS = ".,…。、，،؟।)）]"
_SPACED_IN_FRENCH = "?!:;»%"
_SUFFIX = re.compile(r"[-'’][^\W\d]")
_PARTICLE = re.compile(
    "[をがの]|[はにへとで](?![ぁ-ゖ])|[件個个]"
)  # Each follows a noun or a number.
_KOREAN_ENDING = re.compile(r"(?:[을를은는개명건님]|에서|에게)(?:[을를이가은는의]|\(\w\))?(?!\w)")
_LACKS_NOUN = re.compile(
    r"[、。，をはがのに][をがの]|[^\d一二两三四五六七八九十这那每哪几多此该整各某半单][個个]|[^\d\u4e00-\u9fff]件"
)
_PREPOSITIONS = frozenset(
    "à de pour par dans para por con en del al di per für von zum zur als naar dla "  # noqa: SIM905
    "в на для к от из".split()
)
"""Of several languages. Those that may end a sentence are not among them."""
_PREFIX = re.compile(r"[^\W\d][-־ـ]$")


def hole_scores(part: Part, first: Tag, last: Tag, *, is_french: bool) -> Array:
    """For each gap of the target, given the first and last of placeholders that stand together."""
    before = part.beyond_codes(first.opening, part.before).atom
    after = part.beyond_codes(last.opening, part.after).atom
    is_quoted, scores = is_quote(before) and is_quote(after), []
    glued = re.split(r"[^\w./:@-]", part.source[last.span[1] :][:40])[0]  # As in %s.backup
    for gap in range(len(part.target_offsets) + 1):
        start, end = part.around(gap)
        left, right = part.face[max(0, start - 40) : start], part.face[end : end + 40]
        space = part.face[start:end]
        if _is_empty_pair(left, space, right):
            scores.append(_CLEAR + _LIKELY * (is_quote(left[-1]) == is_quoted))
        elif not left and right[:1].islower() and part.source[:1].isupper():
            scores.append(_LIKELY)  # The sentence has lost its first word.
        elif len(glued) > _FEWEST_GLUED and right.startswith(glued):
            scores.append(_CLEAR)
        elif _lacks_object(left, right) and (space or not right[:1].isalnum()):
            scores.append(
                max(_LIKELY, _between(left, space, right, is_french=is_french) if right else 0)
            )
        elif not left or not right:
            scores.append(_at_an_end(left, space, right, starts=before == "", ends=after == ""))
        else:
            scores.append(_between(left, space, right, is_french=is_french))
    return np.array(scores)


def _lacks_object(left: str, right: str) -> bool:
    """A preposition stands before another, before a stop, or at the end."""
    last, first = left.rpartition(" ")[2].lower(), right.partition(" ")[0].lower()
    if last == "a":  # Spanish's. In French it is a verb, which a preposition may follow.
        return first[:1] in _STOPS + "?!"
    return last in _PREPOSITIONS and (first in _PREPOSITIONS or first[:1] in _STOPS + "?!")


def _is_empty_pair(left: str, space: str, right: str) -> bool:
    if re.search(r"<(\w+)[^<>]*>$", left) and right.startswith("</"):
        return True
    return opens(left) and closes(right) and not (space and left[-1] == right[0])


def _at_an_end(left: str, space: str, right: str, *, starts: bool, ends: bool) -> float:
    if right and (right[0] in _STOPS + ":/%" or _SUFFIX.match(right) or _PARTICLE.match(right)):
        return _CLEAR
    if right and starts:
        return _SLIGHT * bool(space) + _LIKELY * right[0].islower()
    if right:  # Its first word would have no capital if another stood before it.
        return -_SLIGHT * right[0].isupper()
    return _LIKELY * bool(_PREFIX.search(left) or (ends and left.endswith(tuple("/#:："))))


def _between(left: str, space: str, right: str, *, is_french: bool) -> float:
    if not space:
        if is_wide(left[-1]) or is_wide(right[0]):
            return _LIKELY * bool(_LACKS_NOUN.match(left[-1] + right[0]))
        are_marks = not left[-1].isalnum() and not right[0].isalnum()
        if are_marks:
            return 0.0
        return -_SLIGHT if right[0] in _STOPS + "?!:;" else -_LIKELY
    if "\n" in space:
        return _LIKELY if space.startswith(" ") or "\n \n" in space else 0.0
    if len(space) > 1 and left[-1] not in ".!?":
        return _CLEAR
    if right[0] in _SPACED_IN_FRENCH:
        return _SLIGHT if is_french or space != " " else _CLEAR
    if (right[0] in _STOPS and not right[1:2].isalnum()) or _SUFFIX.match(right):
        return _CLEAR - _LIKELY * right.startswith(("'", "…", "..."))
    if left[-1] in "([¿¡" or _PREFIX.search(left):
        return _LIKELY
    if _KOREAN_ENDING.match(right):
        return _CLEAR
    if _PARTICLE.match(right):
        return _CLEAR if is_wide(left[-1]) or not left[-1].isalnum() else 0.0
    if left[-1] == ":" and not right[0].isalnum():
        return _SLIGHT
    if is_wide(left[-1]) and is_wide(right[0]) and not "\u0e00" <= right[0] <= "\u0eff":
        return _LIKELY
    return 0.0
