"""The formats' own judges: `msgfmt -c`, ICU's parser, the XLIFF schemas, the TMX DTD and UD's.

None of this uses shiftalign. `errors_in(path)` judges one file, and `new_errors(before, after)`
gives the errors of an output that its input did not have.
"""

import lzma
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from icu4py.messageformat import MessageFormat
from lxml import etree

SCHEMAS = Path(__file__).parent / "schemas"
XLIFF_1 = "urn:oasis:names:tc:xliff:document:1.2"
XLIFF_2 = "urn:oasis:names:tc:xliff:document:2.0"
ICU_CHOICE = re.compile(r"\{\s*\w+\s*,\s*(?:plural|select|selectordinal)\s*,")


def errors_in(path):
    """Return what the judges of the file's format find wrong with it."""
    path = Path(path)
    if path.suffix in (".po", ".pot"):
        return msgfmt_errors(path) + icu_errors(_po_pairs(path))
    content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    try:
        root = etree.fromstring(content)
    except etree.XMLSyntaxError as error:
        return [f"not well formed: {error.msg}"]
    if root.tag == "tmx":
        return tmx_errors(root)
    return xliff_errors(root) + icu_errors(_xliff_pairs(root))


def new_errors(input_path, output_path):
    """Return the errors of an output file that its input did not have."""
    return list(Counter(errors_in(output_path)) - Counter(errors_in(input_path)))


def msgfmt_errors(path):
    """Return the fatal errors of `msgfmt -c`. Fuzzy entries are checked too."""
    if not shutil.which("msgfmt"):
        pytest.skip("gettext is not installed")
    command = ["msgfmt", "--check", "--use-fuzzy", "--output-file", os.devnull, str(path)]
    environment = os.environ | {"LC_ALL": "C"}
    result = subprocess.run(command, capture_output=True, env=environment, errors="replace")
    if result.returncode == 0:
        return []
    messages = re.sub(r"\n +", " ", result.stderr).splitlines()
    lines = [line for line in messages if "warning:" not in line]
    return [re.sub(r"^.*?:\d+(:\d+)?: ", "", line) for line in lines if "fatal error" not in line]


def conllu_errors(path, level):
    """Return what UD's validator reports. Level 1 judges the format, and 2 the tags and trees."""
    program = Path(sys.executable).with_name("udvalidate")
    command = [program, "--lang", "ud", "--level", str(level), path]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    return result.stderr.splitlines() if result.returncode else []


def is_icu_message(text):
    """Return True if ICU's parser accepts the text."""
    try:
        MessageFormat(text, "en")
    except ValueError:
        return False
    return True


def icu_errors(pairs):
    """Name each target that ICU refuses, though its source is an ICU plural or select."""
    return [
        f"ICU refuses {target!r}"
        for source, target in pairs
        if ICU_CHOICE.search(source) and is_icu_message(source) and not is_icu_message(target)
    ]


def tmx_errors(root):
    """Return what the DTD of TMX 1.4 finds wrong."""
    dtd = etree.DTD(str(SCHEMAS / "tmx14.dtd"))
    dtd.validate(root)
    return [error.message for error in dtd.error_log]


def xliff_errors(root):
    """Return what the schema finds wrong, and the broken rules of XLIFF 2 that it cannot express.

    Versions 2.1 and 2.2 are judged by the core schema of 2.0.
    """
    is_version_2 = root.get("version", "").startswith("2")
    if is_version_2:
        markup = re.sub(rb"(?<=xliff:document:2\.)\d", b"0", etree.tostring(root))
        root = etree.fromstring(markup)
    schema = _schema("xliff-core-2.0.xsd" if is_version_2 else "xliff-core-1.2-strict.xsd")
    schema.validate(root)
    errors = [error.message for error in schema.error_log]
    return errors + list(_broken_constraints(root)) if is_version_2 else errors


@cache
def _schema(name):
    """Load a schema. It passes over the vendors' extensions, whose own schemas are not public."""
    schema = etree.parse(SCHEMAS / name)
    for element in schema.iter("{*}import"):
        element.set("schemaLocation", "xml.xsd")
    for element in schema.iter("{*}any", "{*}anyAttribute"):
        element.set("processContents", "skip")
    return etree.XMLSchema(schema)


def _broken_constraints(root):
    """Yield the constraints of XLIFF 2 on references, languages and states that a file breaks."""
    if root.find(".//{*}target") is not None and not root.get("trgLang"):
        yield "there is a target, but no trgLang"
    for file in root.iter("{*}file"):
        unit_ids = {unit.get("id") for unit in file.iter("{*}unit")}
        for element in file.iter("{*}ph", "{*}pc", "{*}sc", "{*}ec"):
            for name in "subFlows", "subFlowsStart", "subFlowsEnd":
                for unit_id in set(element.get(name, "").split()) - unit_ids:
                    yield f"{name} names the missing unit {unit_id}"
    for unit in root.iter("{*}unit"):
        ids = [code.get("id") for code in unit.iterfind("{*}*/{*}target//*[@id]")]
        if len(ids) != len(set(ids)):
            yield f"the targets of unit {unit.get('id')} repeat an id"
        for segment in unit.iter("{*}segment"):
            if segment.get("subState") and not segment.get("state"):
                yield f"unit {unit.get('id')} has a subState but no state"


def _xliff_pairs(root):
    """Yield the text of each source and its target, with a word in place of each empty code."""

    def text_of(element):
        parts = [(text_of(child) or "X") + (child.tail or "") for child in element]
        return (element.text or "") + "".join(parts)

    for container in root.iter("{*}trans-unit", "{*}segment"):
        source, target = container.find("{*}source"), container.find("{*}target")
        if source is not None and target is not None:
            yield text_of(source), text_of(target)


def _po_pairs(path):
    """Yield each singular entry's source and translation as gettext reads them, still escaped."""
    command = ["msgcat", "--no-wrap", "--to-code=UTF-8", str(path)]
    catalogue = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    joined_lines = catalogue.stdout.replace('"\n"', "")
    yield from re.findall(r'(?m)^msgid "(.*)"\nmsgstr "(.*)"$', joined_lines)
