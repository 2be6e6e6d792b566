"""Open the outputs that are not plain files: standard output, pipes, devices and descriptors."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import is_pipe
from shiftalign.formats.shards import would_be_shard

_DESCRIPTOR_FOLDER = re.compile(r"/dev/fd|/proc/(\d+)(?:/task/\d+)?/fd")
_MAX_LINKS_FOLLOWED = 40  # This is Linux's own limit on symbolic links in a path.


def is_stream(path: str) -> bool:
    """Return True if an output is a pipe, a device or an open descriptor, and not a plain file."""
    return _descriptor(path) is not None or is_pipe(path) or _descriptor_link(path) is not None


@contextmanager
def open_stream(path: str, inputs: Sequence[str]) -> Iterator[IO[bytes]]:
    """Open a stream for writing bytes with no buffer, unless it leads to one of the `inputs`."""
    descriptor = _descriptor(path)
    check_not_input(Path(path) if descriptor is None else descriptor, inputs)
    if descriptor == 1:
        if sys.stdout is None:
            raise OSError(errno.EBADF, "it is closed")
        sys.stdout.flush()
        yield getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
    elif descriptor is None:
        with Path(path).open("ab", buffering=0) as file:
            yield file
    else:
        # Opened again by its name, it would have a position of its own, and overwrite other lines.
        with os.fdopen(descriptor, "wb", buffering=0, closefd=False) as file:
            yield file


def _descriptor(path: str) -> int | None:
    """Return this process's file descriptor that a path stands for, such as 1 for /dev/stdout."""
    if path == "-":
        return 1
    link = _descriptor_link(path)
    if link and link.parent in (Path("/dev/fd"), Path(os.path.realpath("/proc/self/fd"))):
        return int(link.name)
    return next((number for number in (1, 2) if _same_file(Path(path), number)), None)


def _descriptor_link(path: str) -> Path | None:
    """Return the descriptor's path, such as /proc/7/fd/1, that a path leads to, or else None."""
    name = Path(path)
    for _ in range(_MAX_LINKS_FOLLOWED):
        name = Path(os.path.realpath(name.parent)) / name.name
        if name.name.isdecimal() and _DESCRIPTOR_FOLDER.fullmatch(name.parent.as_posix()):
            return name
        if not os.path.islink(name):  # noqa: PTH114  Path's own raises for a name that is too long.
            break
        name = name.parent / name.readlink()
    return None


def check_not_input(output: Path | int, inputs: Sequence[str]) -> None:
    """Raise an error if an output, given as a path or a descriptor, is one of the input files."""
    for path in inputs:
        if isinstance(output, Path) and would_be_shard(output, path):
            raise ShiftalignError(
                f"{output} would be one of the shards of the input, {path}. Write it elsewhere"
            )
        if _same_file(output, 0 if path == "-" else Path(path)):
            name = "the file on standard input" if path == "-" else path
            raise ShiftalignError(f"{name} is also an input, and would be overwritten")


def _same_file(first: Path | int, second: Path | int) -> bool:
    """Return True if two paths or descriptors are the same regular file."""
    try:
        first_status, second_status = os.stat(first), os.stat(second)  # noqa: PTH116
    except OSError:
        return False
    return stat.S_ISREG(first_status.st_mode) and os.path.samestat(first_status, second_status)
