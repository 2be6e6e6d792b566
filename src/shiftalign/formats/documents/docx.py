"""Read Word documents, which mammoth converts to HTML."""

import io
import zipfile
from collections.abc import Iterator

from shiftalign.formats.documents.html import passages_of
from shiftalign.formats.files import check_document_size, read_document_bytes, reporting_damage
from shiftalign.formats.records import InputFile
from shiftalign.text.passages import Passage

# Without these rules, mammoth would join the words on both sides of such a break.
_BREAKS = "br[type='page'] => br\nbr[type='column'] => br"


def read(file: InputFile) -> Iterator[Passage]:
    """Return a DOCX file's paragraphs, without its page headers and comments.

    Tracked changes count as accepted, and footnotes and endnotes come last.
    """
    import mammoth

    data = io.BytesIO(read_document_bytes(file.path))
    with reporting_damage(file.name, "DOCX document"):
        parts = zipfile.ZipFile(data).infolist()
        text_size = sum(part.file_size for part in parts if "/media/" not in part.filename)
        check_document_size(file.path, text_size)
        converted = mammoth.convert_to_html(
            data,
            style_map=_BREAKS,
            convert_image=lambda image: [],
            include_embedded_style_map=False,
        )
    return passages_of(converted.value, file.name)
