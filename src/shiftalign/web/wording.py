"""Reword the library's messages for the page, which has controls in place of arguments."""

import re
from collections.abc import Collection
from inspect import getmembers, isfunction, signature

from shiftalign.aligner import Aligner
from shiftalign.jobs.pair.pairer import Pairer
from shiftalign.jobs.project.projector import Projector
from shiftalign.workflows import Checker, project_document

_CONTROL_NAMES = {
    "langs": "“Languages”",
    "encoding": "“Encoding”",
    "columns": "“Columns”",
    "lines": "“One sentence on each line”",
    "gold_base": "“Links count from 1”",
    "swap": "“Links are target first”",
    "raw": "“Raw text”",
    "gloss": "“Gloss”",
    "glossary": "“Glossary”",
    "glossary_encoding": "“Encoding”",
}
"""The label of the page's control for each argument that has one."""
_ARGUMENT_NAMES = set(_CONTROL_NAMES).union(
    signature(project_document).parameters,
    *(
        signature(method).parameters
        for public_class in (Aligner, Checker, Pairer, Projector)
        for _, method in getmembers(public_class, isfunction)
    ),
)
"""The names of the arguments that a message of the library may have in backticks."""
# The first alternative passes over a user's text, which messages put in these quotation marks.
_ARGUMENT = re.compile(
    rf"“[^”]*”|`(?P<name>{'|'.join(sorted(_ARGUMENT_NAMES))})(?:=(?:'(?P<text>[^`]*)'|[^`]*))?`"
)
_CLAUSE = re.compile(r"(?:“[^”]*”|.)+?(?=[.;] |, and |\.?\Z)", re.DOTALL)


def with_control_names(message: str, absent: Collection[str] = ()) -> str:
    """Replace each argument that a message names, such as `langs`, by the page's control for it.

    Advice that names an argument with no control, or one of those `absent`, is dropped.
    """
    if "`" not in message:
        return message

    def has_control(name: str | None) -> bool:
        """Return True unless this is the name of an argument that the user cannot give."""
        return name is None or (name in _CONTROL_NAMES and name not in absent)

    def control_name(argument: re.Match[str]) -> str:
        """Return the control's label, followed by the text to type in it if there is any."""
        name, text = argument.groups()
        if name is None:
            return argument[0]
        label = _CONTROL_NAMES[name] if has_control(name) else name.replace("_", " ")
        return f"{label} {text}" if text else label

    fault, *advice = _CLAUSE.findall(message)
    usable = (
        clause
        for clause in advice
        if all(has_control(argument["name"]) for argument in _ARGUMENT.finditer(clause))
    )
    return _ARGUMENT.sub(control_name, "".join([fault, *usable]))


def as_sentence(message: str) -> str:
    """Return a message with a full stop, and with a capital unless it starts with a file's name."""
    starts_with_word = re.match(r"[a-z]+ ", message)
    message = message[0].upper() + message[1:] if starts_with_word else message
    return message if message.endswith(".") else f"{message}."
