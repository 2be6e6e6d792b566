"""Tell from a file's first bytes that it is not text, and say what to do with it."""

import codecs
import re

PARQUET = re.compile(rb"PAR1\x15")
ARROW_STREAM = re.compile(rb"\xff\xff\xff\xff")
ARROW_FILE = re.compile(rb"ARROW1\0\0")
N_SIGNATURE_BYTES = 512
"""The number of a file's first bytes that are enough to tell its kind."""

_ONLY_AS_CORPUS = (
    "It is read only as a whole corpus or as links: not from a pipe, nor as one of two files. For "
    "several shards, give their folder, or a pattern in quotation marks, such as 'train-*.parquet'"
)
_EXPORT = "That is not read. Save its table as Parquet, JSONL or CSV"
_UNPACK = "Unpack it first"
_KINDS = [
    (PARQUET.pattern, "Parquet", _ONLY_AS_CORPUS),
    (ARROW_STREAM.pattern + b"|" + ARROW_FILE.pattern, "an Arrow file", _ONLY_AS_CORPUS),
    (rb"PARE.*\0", "encrypted Parquet", "Decrypt it first"),
    (rb"FEA1\0", "a file of Feather's first version", _EXPORT),
    (rb"ORC.*\0", "an ORC file", _EXPORT),
    (rb"Obj\x01", "an Avro file", _EXPORT),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb".{8}DUCK.\0", "a DuckDB database", _EXPORT),
    (rb"\x89HDF\r\n", "an HDF5 file", _EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array", _EXPORT),
    (rb"\xd0\xcf\x11\xe0", "an old Office file", "Save it as xlsx, DOCX or text"),
    (rb".{257}ustar[\0 ].*\0", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18", "a 7z, RAR or LZ4 archive", _UNPACK),
    (
        rb"\xde\x12\x04\x95|\x95\x04\x12\xde",
        "a compiled gettext catalogue",
        "Turn it into a PO file with msgunfmt",
    ),
    (
        rb"version https://git-lfs\.github\.com/spec/",
        "only Git LFS's pointer to a file",
        "Fetch that with: git lfs pull",
    ),
]
"""Each row has the pattern of a kind of file's first bytes, the kind's name, and some advice."""
_CONTROL_CHARACTER = re.compile("[\0-\x08\x0e-\x1f]")


def why_not_text(first_bytes: bytes, name: str) -> str | None:
    """Return a message that names the file's binary format, or None if it has no known one."""
    for signature, kind, advice in _KINDS:
        if re.match(signature, first_bytes[:N_SIGNATURE_BYTES], re.DOTALL):
            return f"{name} is {kind}. {advice}"
    return None


def may_be_utf16(first_bytes: bytes) -> bool:
    """Return True if a file's first bytes read as text in UTF-16, in either byte order."""
    start = first_bytes[:N_SIGNATURE_BYTES]
    texts = (start.decode(encoding, "ignore") for encoding in ("utf-16-le", "utf-16-be"))
    has_mark = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return has_mark or not all(map(_CONTROL_CHARACTER.search, texts))
