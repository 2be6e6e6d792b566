"""Read the zip archive of a DOCX or EPUB file, and copy it with some of its members replaced."""

import io
import posixpath
import shutil
from collections.abc import Mapping
from copy import copy
from typing import Any
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import check_document_size, reporting_damage
from shiftalign.formats.records import InputFile

Element = Any
"""An element of an lxml tree. lxml has no types of its own."""

# These limits are judgements: far past any real file, and quick to refuse.
_MAX_MEMBERS = 20_000
_MAX_UNPACKED_BYTES = 500_000_000
_MAX_TAGS = 3_000_000


class Archive:
    """The members of a zipped document. Nothing is unpacked to disk.

    Args:
        data: The archive's bytes.
        file: The file that they are from.
        kind: What errors say that it should be, such as 'DOCX document'.

    Raises:
        ShiftalignError: If the archive is damaged, or is too large once unpacked.
    """

    def __init__(self, data: bytes, file: InputFile, kind: str) -> None:
        self._data, self._file, self._kind = data, file, kind
        self._n_bytes_read = self._n_tags_read = 0
        with reporting_damage(file.name, kind):
            self._zip = ZipFile(io.BytesIO(data))
            members = self._zip.infolist()
            if len(members) > _MAX_MEMBERS:
                raise ShiftalignError(f"{file.name} holds over {_MAX_MEMBERS:,} files")
            if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
                raise ValueError("it is compressed in a way that its format does not allow")
            if sum(member.file_size for member in members) > _MAX_UNPACKED_BYTES:
                raise ShiftalignError(
                    f"{file.name} holds over {_MAX_UNPACKED_BYTES:,} bytes once unpacked"
                )
        self.names = set(self._zip.namelist())
        """The names of the members."""

    def check_members(self) -> None:
        """Raise an error if any member, such as a picture, is damaged and could not be copied."""
        with reporting_damage(self._file.name, self._kind):
            if name := self._zip.testzip():
                raise ValueError(f"{name} is damaged")

    def read(self, name: str) -> bytes:
        """Return a member that holds text, unless all the text that has been read is too large."""
        with reporting_damage(self._file.name, self._kind):
            if name not in self.names:
                raise ValueError(f"it lacks {name}")
            size = self._zip.getinfo(name).file_size
            self._n_bytes_read += size
            check_document_size(self._file.path, self._n_bytes_read)
            with self._zip.open(name) as member:
                data = member.read(size + 1)
        self._n_tags_read += data.count(b"<")
        if self._n_tags_read > _MAX_TAGS:
            raise ShiftalignError(f"{self._file.name} holds over {_MAX_TAGS:,} tags")
        return data

    def read_xml(self, name: str) -> Element:
        """Return the root element of a member. Nothing outside the member is ever read."""
        from lxml import etree

        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        with reporting_damage(self._file.name, self._kind):
            try:
                root = etree.fromstring(self.read(name), parser)
            except etree.XMLSyntaxError as error:
                raise ValueError(f"{name}: {error.msg}") from error
            if (entity := next(root.iter(etree.Entity), None)) is not None:
                raise ValueError(f"{name}: the entity {entity.text} is not resolved")
        return root

    def with_members(self, members: Mapping[str, bytes]) -> bytes:
        """Return the archive with these members replaced or added, and in the same order."""
        if not members:
            return self._data
        output = io.BytesIO()
        with reporting_damage(self._file.name, self._kind), ZipFile(output, "w") as new:
            for member in self._zip.infolist():
                if member.filename in members:
                    new.writestr(copy(member), members[member.filename])
                    continue
                with self._zip.open(member) as old_file, new.open(copy(member), "w") as new_file:
                    shutil.copyfileobj(old_file, new_file)
            for name in sorted(members.keys() - self.names):
                new.writestr(ZipInfo(name), members[name], ZIP_DEFLATED)
        return output.getvalue()


def resolve_member(base: str, reference: str) -> str:
    """Return the name of the member that a relative URL in the member `base` refers to."""
    path = posixpath.join(posixpath.dirname(base), unquote(reference.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


def xml_bytes(root: Element) -> bytes:
    """Return a member's tree as the bytes of an XML file."""
    from lxml import etree

    return etree.tostring(
        root.getroottree(), encoding="UTF-8", xml_declaration=True, standalone=True
    )
