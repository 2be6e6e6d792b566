"""The one exception that callers need to catch, and what makes any message safe to show."""

import logging
import os
import re
import shlex
import sys
from importlib.util import find_spec

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class ShiftalignError(Exception):
    """Bad input, settings or model. The message names the cause and is fit to show a user."""

    def __str__(self) -> str:
        return printable(super().__str__())


def printable(message: str) -> str:
    """As one line that cannot drive a terminal. A name from bad input may be of any length."""
    escaped = _UNPRINTABLE.sub(lambda char: ascii(char[0])[1:-1], message)
    return re.sub(r"(\S{300})\S+", r"\1…", escaped)


def logger_for(name: str) -> logging.Logger:
    """Its messages are `printable`, whichever handler they reach."""

    def clean(record: logging.LogRecord) -> bool:
        record.msg, record.args = printable(record.getMessage()), ()
        return True

    logger = logging.getLogger(name)
    logger.addFilter(clean)
    return logger


def missing_extra(what: str, extra: str) -> ShiftalignError:
    return ShiftalignError(
        f"{what} needs the '{extra}' extra. In a clone of shiftalign, run: {_pip()} '.[{extra}]', "
        f"or './light[{extra}]' for the light install"
    )


def require(what: str, *packages: str) -> None:
    """Call this before importing a package that the light install leaves out."""
    missing = [package for package in packages if find_spec(package) is None]
    if missing:
        *others, last = missing
        names = f"{', '.join(others)} and {last}" if others else last
        raise ShiftalignError(
            f"{what} needs {names}, which the light install leaves out. Run: {_pip()} "
            f"{' '.join(missing)}"
        )


def _pip() -> str:
    """With its path, since under ./run the shell's own pip belongs to another environment."""
    return f"{shlex.quote(sys.executable) if os.name == 'posix' else sys.executable} -m pip install"
