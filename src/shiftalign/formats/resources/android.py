"""Read the strings, plurals and string arrays of an Android resource file."""

import re
from collections.abc import Iterator
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import read_document_bytes
from shiftalign.formats.records import InputFile
from shiftalign.formats.resources.texts import PluralForm, ResourceText
from shiftalign.segments.grammars import Grammar

_IGNORED_LINT_CHECKS = "{http://schemas.android.com/tools}ignore"
_FORMATTED = Grammar(likely=frozenset(["java-printf"]))
_REFERENCE = re.compile(r"\s*[@?][\w.:+*]+/[\w.]+\s*|\s*@(?:null|empty)\s*")
_ESCAPE_QUOTE_OR_SPACE = re.compile(r'\\u[0-9a-fA-F]{4}|\\.|"|[ \t\r\n]+', re.DOTALL)
_ESCAPED_CONTROLS = {"n": "\n", "t": "\t"}


def read(file: InputFile) -> Iterator[ResourceText]:
    """Yield each string, each form of a plural and each item of an array, as the app shows it."""
    for element in _parse(file).iterchildren("string", "plurals", "string-array", "array"):
        name = element.get("name", "")
        if element.get("product", "default") != "default":
            name += f"[product={element.get('product')}]"
        if element.tag == "string":
            yield _resource_text(name, element)
        for index, item in enumerate(element.iterchildren("item")):
            if element.tag == "plurals":
                form = PluralForm(name, item.get("quantity", ""))
                yield _resource_text(f"{name}[{form.category}]", item)._replace(plural=form)
            elif element.tag == "string-array" or any(map(str.isalpha, item.text or "")):
                yield _resource_text(f"{name}[{index}]", item)


def _parse(file: InputFile) -> Any:
    """Return the file's <resources> element. Nothing outside the file is ever read."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(read_document_bytes(file.path), parser)
    except etree.XMLSyntaxError as error:
        raise ShiftalignError(f"{file.name} is not well-formed XML: {error.msg}") from error
    if root.tag != "resources":
        raise ShiftalignError(f"{file.name} has no <resources>, so it is not Android's XML")
    return root


def _resource_text(key: str, element: Any) -> ResourceText:
    """Return the text of a <string> or an <item>, with what it and its ancestors say about it."""
    scopes = [element, *element.iterancestors()]
    is_locked = any(scope.get("translatable") == "false" for scope in scopes)
    is_reference = bool(_REFERENCE.fullmatch("".join(element.itertext())))
    ignored_checks = ",".join(scope.get(_IGNORED_LINT_CHECKS, "") for scope in scopes)
    return ResourceText(
        key,
        _content(element).strip(),
        element.sourceline,
        _FORMATTED,
        is_translatable=not is_locked and not is_reference,
        may_be_missing="MissingTranslation" in ignored_checks,
    )


def _content(element: Any) -> str:
    """Return an element's text, with its styling tags. A tag such as <xliff:g> is left out."""
    parts = [_unescape(element.text or "")]
    for child in element:
        if child.prefix or not isinstance(child.tag, str):
            parts.append(_content(child))
        else:
            attributes = "".join(f' {name}="{value}"' for name, value in child.attrib.items())
            start_tag, content = f"<{child.tag}{attributes}", _content(child)
            parts.append(f"{start_tag}>{content}</{child.tag}>" if content else f"{start_tag}/>")
        parts.append(_unescape(child.tail or ""))
    return "".join(parts)


def _unescape(text: str) -> str:
    """Undo backslash escapes, drop bare quotation marks, and collapse white space.

    Android keeps the spaces between bare quotation marks, but no check looks at their number.
    """

    def replacement(match: re.Match[str]) -> str:
        """Return what one escape, quotation mark or run of white space stands for."""
        if not match[0].startswith("\\"):
            return "" if match[0] == '"' else " "
        escaped = match[0][1:]
        if len(escaped) > 1:
            return chr(int(escaped[1:], 16))
        return _ESCAPED_CONTROLS.get(escaped, escaped)

    utf16 = _ESCAPE_QUOTE_OR_SPACE.sub(replacement, text).encode("utf-16", "surrogatepass")
    return utf16.decode("utf-16", "replace")  # This joins the two escapes that spell an emoji.
