"""Stream the elements of an XML file. Nothing outside the file is ever read."""

from collections.abc import Collection, Iterator
from typing import IO, Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import open_input

Element = Any

MAX_TAGS = 500_000
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class _Metered:
    """A unit is built whole in memory, so its tags are counted as they are read."""

    def __init__(self, file: IO[bytes], path: str) -> None:
        self._file, self._path, self.n_tags = file, path, 0

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        self.n_tags += data.count(b"<")
        if self.n_tags > MAX_TAGS:
            raise ShiftalignError(f"{self._path} has over {MAX_TAGS:,} tags in or before one unit")
        return data


def elements(path: str, names: Collection[str]) -> Iterator[Element]:
    """Those of these names in any namespace. Each is dropped from memory after its turn."""
    from lxml import etree

    try:
        with open_input(path) as file:
            tags, metered = [f"{{*}}{name}" for name in names], _Metered(file, path)
            for _, element in etree.iterparse(
                metered, tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True
            ):
                for entity in element.iter(etree.Entity):
                    raise ShiftalignError(
                        f"{path}, line {element.sourceline}: the entity {entity.text} is not "
                        "resolved. Write its text in its place"
                    )
                yield element
                metered.n_tags = 0
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        cause = error.msg.replace("\n", "")
        raise ShiftalignError(f"{path} is not well-formed XML: {cause}") from error


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def language_of(element: Element) -> str:
    """Old TMX and TBX files have `lang` in place of `xml:lang`."""
    return element.get(_XML_LANG) or element.get("lang") or ""
