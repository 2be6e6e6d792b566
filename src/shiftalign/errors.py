"""The one exception that callers need to catch."""


class ShiftalignError(Exception):
    """Bad input, settings or model. The message names the cause and is fit to show a user."""


def missing_extra(what: str, extra: str) -> ShiftalignError:
    return ShiftalignError(
        f"{what} needs the '{extra}' extra. In a clone of shiftalign, run: pip install '.[{extra}]'"
    )
