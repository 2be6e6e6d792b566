"""Find the parts of a Word document by their relationships, and add new ones."""

import posixpath

from shiftalign.formats.documents.archives import Archive, Element, resolve_member, xml_bytes
from shiftalign.formats.documents.docx.elements import qualified

_CONTENT_TYPES = "[Content_Types].xml"
_RELATIONSHIPS_TAG = "{http://schemas.openxmlformats.org/package/2006/relationships}Relationships"
_RELATION_PREFIX = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
_TYPE_PREFIX = "application/vnd.openxmlformats-officedocument.wordprocessingml."


class Package:
    """The XML parts of a Word document, each of which is parsed once.

    Attributes:
        main: The name of the part that has the main text.
        changed: The names of the parts whose trees have been edited.
    """

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._roots: dict[str, Element] = {}
        self.changed: set[str] = set()
        self.main = next(iter(self._targets("", "officeDocument")), "word/document.xml")

    def root(self, part: str) -> Element:
        """Return the root element of a part."""
        if part not in self._roots:
            self._roots[part] = self._archive.read_xml(part)
        return self._roots[part]

    def related(self, relation: str) -> list[str]:
        """Return the names of the parts that the main one uses in this way, such as 'header'."""
        usual_name = resolve_member(self.main, f"{relation}.xml")
        return self._targets(self.main, relation) or list({usual_name} & self._archive.names)

    def related_root(self, relation: str) -> Element | None:
        """Return the root of the first part that the main one uses in this way, or None."""
        return next(map(self.root, self.related(relation)), None)

    def open_related(self, relation: str) -> Element:
        """Return the root of a part that is about to be edited. It is added if there is none."""
        from lxml import etree

        if parts := self._targets(self.main, relation):
            self.changed.add(parts[0])
            return self.root(parts[0])
        part, main_root = resolve_member(self.main, f"{relation}.xml"), self.root(self.main)
        nsmap = {"w": etree.QName(main_root).namespace}
        self._roots[part] = etree.Element(qualified(main_root, relation), nsmap=nsmap)
        listing = _relationships_part(self.main)
        if listing not in self._archive.names:
            default = {None: etree.QName(_RELATIONSHIPS_TAG).namespace}
            self._roots[listing] = etree.Element(_RELATIONSHIPS_TAG, nsmap=default)
        self.changed.add(part)
        relation_type, target = _RELATION_PREFIX + relation, posixpath.basename(part)
        self._list(listing, "Relationship", Id=f"rId-{relation}", Type=relation_type, Target=target)
        if _CONTENT_TYPES in self._archive.names:
            content_type = f"{_TYPE_PREFIX}{relation}+xml"
            self._list(_CONTENT_TYPES, "Override", PartName=f"/{part}", ContentType=content_type)
        return self._roots[part]

    def to_bytes(self) -> bytes:
        """Return the archive with the parts that have changed."""
        return self._archive.with_members(
            {part: xml_bytes(self.root(part)) for part in self.changed}
        )

    def _list(self, part: str, name: str, **attributes: str) -> None:
        """Add an entry to a part that lists relationships or content types."""
        root = self.root(part)
        root.append(root.makeelement(qualified(root, name), attributes))
        self.changed.add(part)

    def _targets(self, part: str, relation: str) -> list[str]:
        """Return the members that a part, or the package if that is '', uses in this way."""
        listing = _relationships_part(part)
        targets = [
            resolve_member(part, entry.get("Target", ""))
            for entry in (self.root(listing) if listing in self._archive.names else [])
            if (entry.get("Type") or "").endswith(f"/{relation}")
        ]
        return sorted(set(targets) & self._archive.names)


def _relationships_part(part: str) -> str:
    """Return the name of the part that lists the relationships of another."""
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
