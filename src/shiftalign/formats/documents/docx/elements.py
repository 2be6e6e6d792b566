"""Read and make the elements of WordprocessingML, in its usual namespace or its strict one."""

from collections.abc import Sequence

from shiftalign.formats.documents.archives import Element
from shiftalign.formats.unwritable import writable

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
# Word refuses a file whose properties are not in the order of the standard's schema.
RUN_PROPERTIES = tuple(
    "rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint "  # noqa: SIM905
    "noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u effect "
    "bdr shd fitText vertAlign rtl cs em lang eastAsianLayout specVanish oMath".split()
)
"""The children of <w:rPr>, in order."""
PARAGRAPH_PROPERTIES = tuple(
    "pStyle keepNext keepLines pageBreakBefore framePr widowControl numPr suppressLineNumbers "  # noqa: SIM905
    "pBdr shd tabs suppressAutoHyphens kinsoku wordWrap overflowPunct topLinePunct autoSpaceDE "
    "autoSpaceDN bidi".split()
)
"""The children of <w:pPr> in order, as far as the last that is ever added."""
TABLE_PROPERTIES = ("tblStyle", "tblpPr", "tblOverlap", "bidiVisual")
"""The children of <w:tblPr> in order, as far as the last that is ever added."""
SECTION_PROPERTIES = tuple(
    "headerReference footerReference footnotePr endnotePr type pgSz pgMar paperSrc pgBorders "  # noqa: SIM905
    "lnNumType pgNumType cols formProt vAlign noEndnote titlePg textDirection bidi".split()
)
"""The children of <w:sectPr> in order, as far as the last that is ever added."""


def name_of(element: Element) -> str:
    """Return an element's name without its namespace, or '' for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def qualified(element: Element, name: str) -> str:
    """Return a name in the namespace of this element, as lxml spells it."""
    return element.tag[: element.tag.find("}") + 1] + name


def attribute(element: Element | None, name: str = "val") -> str:
    """Return an attribute in the element's own namespace, or '' if either is missing."""
    return "" if element is None else element.get(qualified(element, name), "")


def find(element: Element | None, *names: str) -> Element | None:
    """Return the child with the first name, its child with the next, and so on, or None."""
    for name in names:
        if element is not None:
            element = next(element.iterchildren("{*}" + name), None)
    return element


def is_on(element: Element | None) -> bool:
    """Return True if a property such as <w:b/> is there, and is not switched off."""
    return element is not None and attribute(element) not in ("0", "false", "off")


def make_element(neighbour: Element, name: str, /, **attributes: str) -> Element:
    """Return a new element in the namespace of another."""
    values = {qualified(neighbour, key): value for key, value in attributes.items()}
    return neighbour.makeelement(qualified(neighbour, name), values)


def text_run(neighbour: Element, text: str) -> Element:
    """Return a new run that holds this text, with no formatting."""
    run, content = make_element(neighbour, "r"), make_element(neighbour, "t")
    content.text = writable(text, "XML")
    content.set(_XML_SPACE, "preserve")
    run.append(content)
    return run


def properties_of(element: Element, name: str) -> Element:
    """Return an element's child of properties, such as its <w:pPr>, which is added if need be."""
    if find(element, name) is None:
        element.insert(0, make_element(element, name))
    return find(element, name)


def set_property(properties: Element, new: Element, order: Sequence[str]) -> None:
    """Put a property in its place in the schema's order, replacing any of the same name."""
    name = name_of(new)
    if (old := find(properties, name)) is not None:
        properties.replace(old, new)
        return
    earlier = order[: order.index(name)] if name in order else order
    properties.insert(sum(name_of(child) in earlier for child in properties), new)
