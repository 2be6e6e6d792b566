"""The one exception that callers need to catch, and the messages for packages that are absent."""

import re
from importlib.util import find_spec


class ShiftalignError(Exception):
    """Bad input, settings or model. The message names the cause and is fit to show a user."""

    def __str__(self) -> str:
        """A name that is quoted from bad input may be of any length."""
        return re.sub(r"(\S{300})\S+", r"\1…", super().__str__())


def missing_extra(what: str, extra: str) -> ShiftalignError:
    return ShiftalignError(
        f"{what} needs the '{extra}' extra. In a clone of shiftalign, run: pip install "
        f"'.[{extra}]', or for the light install: pip install './light[{extra}]'"
    )


def require(what: str, *packages: str) -> None:
    """Call this before importing a package that the light install leaves out."""
    missing = [package for package in packages if find_spec(package) is None]
    if missing:
        raise ShiftalignError(
            f"{what} needs {' and '.join(missing)}, which the light install leaves out. Run: pip "
            f"install {' '.join(missing)}"
        )
