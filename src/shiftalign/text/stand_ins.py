"""A model is shown a name or a number in the place of each code that stands for a word."""

import re
from itertools import chain, count

from shiftalign.text.codes import Coded, Inline, Role, with_objects

# None starts with a vowel, before which French and Italian would cut an article short.
_NAMES = ("Maria", "Bruno", "Laura", "Victor", "Nora", "David", "Linda", "Boris")
_NUMBERS = ("17", "23", "38", "46", "54", "69", "75", "82")
_COUNTED = re.compile(
    r"^#$|^%.*[difu]$|count|num(?:ber)?\b|total|length|size|index|percent|score|\b(?:n|max|min)\b",
    re.IGNORECASE,
)
_PLURAL_NOUN = re.compile(
    r" ?%| (?:[a-z]+ )?(?!(?:is|was|has|does|as|this|its|exists|contains)\b)[a-z]+(?:s|\(s\))(?!\w)"
)


def stand_ins(source: Coded, taken: str) -> dict[Inline, str]:
    """Each is different from the others, and from anything in the text `taken`."""
    folded, text, found = taken.casefold(), with_objects(source), {}
    numbers = (k for k in chain(_NUMBERS, map(str, count(1000))) if k not in folded)
    names = chain((k for k in _NAMES if k.casefold() not in folded), numbers)
    for place, code in enumerate(source):
        if isinstance(code, Inline) and code.role is Role.WORD:
            is_number = _COUNTED.search(code.markup) or _PLURAL_NOUN.match(text, place + 1)
            found[code] = next(numbers if is_number else names)
    return found
