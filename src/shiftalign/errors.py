"""The one exception that callers need to catch."""


class ShiftalignError(Exception):
    """Bad input, settings or model. The message names the cause and is fit to show a user."""
