"""Compress and decompress gzip, bzip2, xz and Zstandard files.

An output's suffix chooses its compression. An input's first bytes do, whatever its name.
"""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from importlib import import_module
from typing import IO, Any

from shiftalign.errors import missing_extra

_ZSTD_MODULE = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_MAX_ZSTD_WINDOW_BITS = 31  # `zstd --long=31` writes this. By default, a reader stops at 27.


def _zstd_file(file: IO[bytes], mode: str) -> Any:
    """Wrap a binary file to read or write Zstandard. What is written has a checksum."""
    try:
        zstd = import_module(_ZSTD_MODULE)
    except ImportError as error:
        raise missing_extra("Zstandard compression", "zstd") from error
    if mode == "rb":
        options = {zstd.DecompressionParameter.window_log_max: _MAX_ZSTD_WINDOW_BITS}
        return zstd.ZstdFile(file, mode, options=options)
    writer = zstd.ZstdFile(file, mode, options={zstd.CompressionParameter.checksum_flag: 1})
    writer.write(b"")  # This starts a frame, without which an empty file would not be valid.
    return writer


COMPRESSION: dict[str, Callable[..., Any]] = {
    # The header gets no name or time, so that the same links always give the same bytes.
    ".gz": lambda file, mode: gzip.GzipFile("", mode, fileobj=file, mtime=0),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
    ".zst": _zstd_file,
    ".zstd": _zstd_file,
}
"""The class that wraps a binary file to compress or decompress it, for each suffix."""

_SIGNATURES = {
    ".gz": rb"\x1f\x8b",
    ".bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    ".xz": rb"\xfd7zXZ\0|\x5d\0\0",  # The second is the older .lzma format.
    ".zst": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # The second is a skippable frame.
}


def compression_of(first_bytes: bytes) -> Callable[..., Any] | None:
    """Return the class that decompresses a file which starts so, or None if it is plain."""
    suffixes = (suffix for suffix, sign in _SIGNATURES.items() if re.match(sign, first_bytes))
    return COMPRESSION.get(next(suffixes, ""))


def reading_errors() -> tuple[type[Exception], ...]:
    """Return the exceptions that reading a file may raise, if it is missing or damaged."""
    zstd = sys.modules.get(_ZSTD_MODULE)
    return (OSError, EOFError, lzma.LZMAError, zlib.error, *([zstd.ZstdError] if zstd else []))
