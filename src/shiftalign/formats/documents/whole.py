"""A document is read whole, up to a limit."""

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import open_input
from shiftalign.formats.records import InputFile

MAX_DOCUMENT_BYTES = 50_000_000


def read_bytes(file: InputFile) -> bytes:
    with open_input(file.path) as stream:
        data = stream.read(MAX_DOCUMENT_BYTES + 1)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise too_large(file)
    return data


def too_large(file: InputFile) -> ShiftalignError:
    return ShiftalignError(
        f"{file.name} holds over {MAX_DOCUMENT_BYTES:,} bytes. Pair it in parts, such as chapters"
    )


def read_text(file: InputFile) -> str:
    """With LF for every line ending."""
    data = read_bytes(file)
    if data.startswith((b"PK\x03\x04", b"%PDF-", b"\xd0\xcf\x11\xe0", b"{\\rtf")):
        raise ShiftalignError(
            f"{file.name} is a PDF, RTF or Office document or a zip archive, and is not read as "
            "text. Save it as DOCX, HTML or plain text, under that suffix"
        )
    try:
        text = data.decode(file.encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ShiftalignError(
            f"{file.name}, line {line}: not valid {file.encoding}. Save the file as UTF-8, or name "
            "its encoding with --encoding"
        ) from error
    except (LookupError, ValueError) as error:
        raise ShiftalignError(f"{file.encoding!r} is not a text encoding") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ShiftalignError(
            f"{file.name}, line {line}: this is not {file.encoding} text, as it holds NUL bytes. "
            "Save it as UTF-8, or try --encoding utf-16"
        )
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
