"""Look up what a Word document's styles say, and count its automatic numbering."""

import re
from collections.abc import Iterator

from shiftalign.formats.documents.archives import Element
from shiftalign.formats.documents.docx.elements import attribute, find

_ROMAN_DIGITS = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        "m cm d cd c xc l xl x ix v iv i".split(),  # noqa: SIM905
        strict=True,
    )
)


class Styles:
    """The styles of a document, given the root of its styles.xml if it has one."""

    def __init__(self, root: Element | None) -> None:
        styles = [] if root is None else root.iterchildren("{*}style")
        self._by_id = {attribute(style, "styleId"): style for style in styles}

    def _chain(self, reference: Element | None) -> Iterator[Element]:
        """Yield the style that an element such as <w:pStyle> names, and those it is based on."""
        seen = set()
        while (key := attribute(reference)) in self._by_id and key not in seen:
            seen.add(key)
            yield self._by_id[key]
            reference = find(self._by_id[key], "basedOn")

    def names(self, reference: Element | None) -> str:
        """Return in lower case the id and the name of a style, and the names of its ancestors."""
        names = [attribute(find(style, "name")) for style in self._chain(reference)]
        return "\n".join([attribute(reference), *names]).lower()

    def paragraph_property(self, paragraph: Element, *names: str) -> Element | None:
        """Return a property that a paragraph has itself or from its style, or None."""
        owners = [paragraph, *self._chain(find(paragraph, "pPr", "pStyle"))]
        candidates = (find(owner, "pPr", *names) for owner in owners)
        return next((element for element in candidates if element is not None), None)

    def run_property(self, run: Element, paragraph: Element, name: str) -> Element | None:
        """Return a property that a run has itself, from its style or from its paragraph's."""
        references = find(run, "rPr", "rStyle"), find(paragraph, "pPr", "pStyle")
        owners = [run, *(style for reference in references for style in self._chain(reference))]
        candidates = (find(owner, "rPr", name) for owner in owners)
        return next((element for element in candidates if element is not None), None)


class Numbering:
    """Works out the numbers that Word shows before paragraphs, which must come in order.

    Args:
        root: The root of the document's numbering.xml, if it has one.
        styles: The document's styles.
    """

    def __init__(self, root: Element | None, styles: Styles) -> None:
        children = [] if root is None else list(root)
        self._styles = styles
        self._definitions = {attribute(child, "abstractNumId"): child for child in children}
        self._lists = {attribute(child, "numId"): child for child in children}
        self._counts: dict[str, dict[int, int]] = {}
        self._started_lists: set[str] = set()

    def next_label(self, paragraph: Element) -> str | None:
        """Return a paragraph's number, such as '3.1'. A bullet gives '', and no list gives None."""
        list_id = attribute(self._styles.paragraph_property(paragraph, "numPr", "numId"))
        if list_id in ("", "0"):
            return None
        depth = _integer(attribute(self._styles.paragraph_property(paragraph, "numPr", "ilvl")), 0)
        definition_id = attribute(find(self._lists.get(list_id), "abstractNumId"))
        if not definition_id or definition_id not in self._definitions:
            return ""
        levels = {
            _integer(attribute(level, "ilvl"), 0): level
            for owner in (self._definitions[definition_id], self._lists[list_id])
            for level in owner.iter("{*}lvl")
        }
        counts = self._counts.setdefault(definition_id, {})
        if list_id not in self._started_lists:
            self._started_lists.add(list_id)
            for restart in self._lists[list_id].iter("{*}startOverride"):
                restarted_depth = _integer(attribute(restart.getparent(), "ilvl"), 0)
                counts[restarted_depth] = _integer(attribute(restart), 1) - 1

        def first_number(level_depth: int) -> int:
            """Return the number that a level starts at."""
            return _integer(attribute(find(levels.get(level_depth), "start")), 1)

        def spell_level(match: re.Match[str]) -> str:
            """Return the current number of the level that a pattern such as %2 names."""
            level_depth = int(match[1]) - 1
            number = counts.setdefault(level_depth, first_number(level_depth))
            return _spell_number(number, attribute(find(levels.get(level_depth), "numFmt")))

        counts[depth] = counts.get(depth, first_number(depth) - 1) + 1
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        pattern = attribute(find(levels.get(depth), "lvlText"))
        return re.sub(r"%([1-9])", spell_level, pattern).strip() if "%" in pattern else ""


def _integer(text: str, default: int) -> int:
    """Return the small number that a text spells, or else the default."""
    return int(text) if re.fullmatch("[0-9]{1,5}", text) else default


def _spell_number(number: int, number_format: str) -> str:
    """Return a number in one of Word's formats, such as 'lowerRoman'. Most give plain digits."""
    text = str(number)
    if number_format.endswith("Letter") and number > 0:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif number_format.endswith("Roman"):
        text = ""
        for value, digits in _ROMAN_DIGITS:
            n_times, number = divmod(number, value)
            text += digits * n_times
    return text.upper() if number_format.startswith("upper") else text
