"""Word documents, through mammoth. Tracked changes count as accepted, and notes come last."""

import io
import zipfile
from collections.abc import Iterator

from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents.html import passages_of
from shiftalign.formats.documents.whole import MAX_DOCUMENT_BYTES, read_bytes, too_large
from shiftalign.formats.records import InputFile
from shiftalign.text.passages import Passage


def read(file: InputFile) -> Iterator[Passage]:
    import mammoth

    data = io.BytesIO(read_bytes(file))
    try:
        parts = [k for k in zipfile.ZipFile(data).infolist() if "/media/" not in k.filename]
        if sum(part.file_size for part in parts) > MAX_DOCUMENT_BYTES:
            raise too_large(file)
        converted = mammoth.convert_to_html(
            data, convert_image=lambda image: [], include_embedded_style_map=False
        )
    except ShiftalignError:
        raise
    except Exception as error:  # A damaged document fails in the zip, the XML or mammoth itself.
        cause = str(error).partition("\n")[0][:200]
        raise ShiftalignError(
            f"{file.name} is not a whole DOCX document, or has a password: {cause}"
        ) from error
    return passages_of(converted.value, file.name)
