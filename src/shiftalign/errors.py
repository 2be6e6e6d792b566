"""The one exception that callers need to catch."""

import re


class ShiftalignError(Exception):
    """Bad input, settings or model. The message names the cause and is fit to show a user."""

    def __str__(self) -> str:
        """A name that is quoted from bad input may be of any length."""
        return re.sub(r"(\S{300})\S+", r"\1…", super().__str__())


def missing_extra(what: str, extra: str) -> ShiftalignError:
    return ShiftalignError(
        f"{what} needs the '{extra}' extra. In a clone of shiftalign, run: pip install '.[{extra}]'"
    )
