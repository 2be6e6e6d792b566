"""Read the texts of a Java .properties file."""

from collections.abc import Iterator

from shiftalign.errors import ShiftalignError
from shiftalign.formats.records import InputFile
from shiftalign.formats.resources.texts import ResourceText
from shiftalign.segments.grammars import grammar_for_datatype

_GRAMMAR = grammar_for_datatype("properties")


def read(file: InputFile) -> Iterator[ResourceText]:
    """Yield each key's text, with the line on which the key stands."""
    import javaproperties

    line = 1
    try:
        for element in javaproperties.parse(file.read_text()):
            if isinstance(element, javaproperties.KeyValue):
                yield ResourceText(element.key, element.value, line, _GRAMMAR)
            line += element.source.count("\n")
    except javaproperties.InvalidUEscapeError as error:
        raise ShiftalignError(f"{file.name}, line {line}: {error}") from error
