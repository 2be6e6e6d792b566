"""Measure codes put back into real XLIFF and PO files, SQuAD's answers, and `translate`'s codes.

Flags after -- go to the commands. Constants were chosen on the odd-numbered items.
"""

import gettext
import json
import lzma
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import NamedTuple

import click
from babel.messages import Catalog, Message
from babel.messages.pofile import read_po, write_po
from jobs import flags_argument, percent_of_all_and_held_out
from lxml import etree
from measure import SHIFTALIGN, data_argument, print_header, print_row

from recipes.marked_text import CATALOGUES

# The files are scored with other readers and patterns than the product's, so as to share no fault.
PO_CODE = re.compile(r"%(?:\(\w+\))?[sdr]|\{\w*\}|</?\w+[^<>]*>")
XLIFF_CODE = re.compile("‹.*?›")
"""Matches a code as `text_with_codes` writes it."""
C_PLACEHOLDER = re.compile(r"%(?:\d\$)?(?:l{0,2}[du]|s)")
CATALOGUE_SETS = {
    "Chosen on": "de ja ru zh_CN tr es ko fi vi pl",
    "Chosen on, numbered": "ja ko tr zh_CN de",
    "Held out": "fr zh_TW uk hu cs id el pt_BR sv ka",
    "Held out, numbered": "zh_TW hu ka fr",
}
"""The languages of each row of `catalogues`. Numbered messages have two or three placeholders."""
MESSAGES_PER_LANGUAGE = 50
MARK_COLUMNS = ("wrong and unmarked", "right and marked")
REVIEW_STATES = ("needs-review-translation", "initial")


class RoundTrip(NamedTuple):
    """This is one target, before its codes were taken out and after `project` put them back."""

    reference: str
    projected: str
    is_marked_for_review: bool

    @property
    def is_right(self) -> bool:
        """Return True if the projected target is the translator's, white space aside."""
        return "".join(self.reference.split()) == "".join(self.projected.split())


@click.group()
def main() -> None:
    """Measure codes, answers or translated placeholders."""


def run_shiftalign(*arguments: str | Path) -> None:
    """Run shiftalign with these arguments, and raise if it fails."""
    subprocess.run([*SHIFTALIGN, *arguments], capture_output=True, check=True)


def text_with_codes(side: etree._Element) -> str:
    """Return an XLIFF source or target as text, with each code written as ‹element id›."""
    parts = (f"‹{etree.QName(code).localname} {code.get('id')}›{code.tail or ''}" for code in side)
    return (side.text or "") + "".join(parts)


def remove_codes(text: str, code: re.Pattern[str]) -> str:
    """Remove what matches `code` from a text, and then its doubled and outer spaces."""
    return re.sub(" +", " ", code.sub("", text)).strip()


def xliff_round_trip(path: Path, scratch: Path, flags: tuple[str, ...]) -> list[RoundTrip]:
    """Take the codes out of an XLIFF file's translated targets, and project them back."""
    root, references = etree.fromstring(lzma.decompress(path.read_bytes())), {}
    for number, target in enumerate(root.iter("{*}target")):
        source = text_with_codes(target.getparent().find("{*}source"))
        reference = text_with_codes(target)
        has_same_codes = sorted(XLIFF_CODE.findall(source)) == sorted(XLIFF_CODE.findall(reference))
        is_translated = XLIFF_CODE.sub("", source).split() != XLIFF_CODE.sub("", reference).split()
        if len(target) and has_same_codes and is_translated:
            references[number], target.text = reference, remove_codes(reference, XLIFF_CODE)
            target[:] = []
    etree.ElementTree(root).write(scratch / "in.xlf", encoding="utf-8")
    run_shiftalign("project", scratch / "in.xlf", "-o", scratch / "out.xlf", *flags)
    targets = list(etree.parse(scratch / "out.xlf").iter("{*}target"))
    states = [target.get("state") or target.getparent().get("state") for target in targets]
    return [
        RoundTrip(reference, text_with_codes(targets[number]), states[number] in REVIEW_STATES)
        for number, reference in references.items()
    ]


def po_round_trip(path: Path, scratch: Path, flags: tuple[str, ...]) -> list[RoundTrip]:
    """Take the codes out of a PO file's translated singular entries, and project them back."""
    with path.open("rb") as file:
        catalog, references = read_po(file), {}
    for entry in catalog:
        if entry.id and not entry.pluralizable and entry.string not in ("", entry.id):
            source_codes = sorted(PO_CODE.findall(entry.id))
            if source_codes and source_codes == sorted(PO_CODE.findall(entry.string)):
                references[entry.id, entry.context] = entry.string
                entry.string = remove_codes(entry.string, PO_CODE)
    with (scratch / "in.po").open("wb") as file:
        write_po(file, catalog)
    run_shiftalign("project", scratch / "in.po", "-o", scratch / "out.po", *flags)
    with (scratch / "out.po").open("rb") as file:
        output = read_po(file)
    return [
        RoundTrip(reference, output.get(*key).string, output.get(*key).fuzzy)
        for key, reference in references.items()
    ]


def print_scores(name: str, units: Sequence[RoundTrip]) -> None:
    """Print one row of the `codes` table."""
    ignoring_spaces = [(unit.is_right, 1) for unit in units]
    collapsing_spaces = [(unit.reference.split() == unit.projected.split(), 1) for unit in units]
    percentages = [
        *percent_of_all_and_held_out(ignoring_spaces),
        *percent_of_all_and_held_out(collapsing_spaces),
        100 * sum(unit.is_marked_for_review for unit in units) / len(units),
    ]
    marks = zip(count_marks(units), count_marks(units[1::2]), strict=True)
    cells = [f"{of_all} ({held_out})" for of_all, held_out in marks]
    print_row([name, str(len(units)), *percentages, *cells])


def count_marks(units: Sequence[RoundTrip]) -> list[str]:
    """Return how many of the wrong targets are not marked, and how many of the right ones are."""
    marks_of_wrong = [unit.is_marked_for_review for unit in units if not unit.is_right]
    marks_of_right = [unit.is_marked_for_review for unit in units if unit.is_right]
    return [
        f"{marks_of_wrong.count(False)} of {len(marks_of_wrong)}",
        f"{marks_of_right.count(True)} of {len(marks_of_right)}",
    ]


@main.command()
@data_argument
@click.option("--errors", is_flag=True, help="Show the errors in the odd-numbered units.")
@flags_argument
def codes(data: Path, errors: bool, flags: tuple[str, ...]) -> None:
    """Print the share of targets that equal the translator's once their codes are put back."""

    def measure_file(path: Path) -> list[RoundTrip]:
        """Print the row of one file, and return its units."""
        round_trip = po_round_trip if path.suffix == ".po" else xliff_round_trip
        with tempfile.TemporaryDirectory() as scratch:
            units = round_trip(path, Path(scratch), flags)
        print_scores(path.name.removesuffix(".xz"), units)
        for reference, projected, _ in units[::2] if errors else ():
            if reference.split() != projected.split():
                print(f"  {reference!r}\n  {projected!r}\n")
        return units

    accuracies = ["Spaces ignored", "Held out", "Collapsed", "Held out"]
    marks = [f"{name.capitalize()} (held out)" for name in MARK_COLUMNS]
    print_header(["", "Units", *accuracies, "Marked", *marks])
    xliff_units = []
    for path in sorted(data.glob("localisation/*.xlf.xz")):
        units = measure_file(path)
        xliff_units += units[: len(units) // 2 * 2]  # An even number keeps the two halves apart.
    print_scores("All XLIFF", xliff_units)
    for path in sorted(data.glob("localisation/*.po")):
        measure_file(path)


def number_placeholders(text: str) -> str:
    """Give each printf placeholder of a text its position, as in %2$s, unless it has one."""
    positions = count(1)
    return C_PLACEHOLDER.sub(
        lambda match: match[0] if "$" in match[0] else f"%{next(positions)}${match[0][1:]}", text
    )


def is_short_c_message(source: str, target: str) -> bool:
    """Return True for one translated line of three words or more, with only plain printf codes."""
    has_other_markup = re.search("[\x04\t<{]|  ", source) or "\n" in source.strip()
    placeholders = sorted(C_PLACEHOLDER.findall(source))
    return (
        not has_other_markup
        and "%" not in C_PLACEHOLDER.sub("", source + target)
        and len(C_PLACEHOLDER.sub("", source).split()) > 2
        and bool(placeholders)
        and placeholders == sorted(C_PLACEHOLDER.findall(target))
    )


def sample_messages(folder: Path, language: str, *, numbered: bool) -> list[tuple[str, str]]:
    """Return a seeded sample of the (source, target) pairs of a language's compiled catalogues."""
    messages = {}
    for path in sorted(folder.glob(f"{language}/LC_MESSAGES/*.mo")):
        if path.stem in CATALOGUES or path.stem.startswith(("iso", "gtk")):
            continue  # These have no sentences, or the scorer learned from their messages.
        try:
            with path.open("rb") as file:
                translations = gettext.GNUTranslations(file)._catalog  # noqa: SLF001
        except (UnicodeError, ValueError, IndexError):  # gettext refuses some old headers.
            continue
        for source, target in translations.items():
            if not isinstance(source, str) or source == target or len(source) > 100:
                continue
            if numbered and len(C_PLACEHOLDER.findall(source)) not in (2, 3):
                continue
            texts = [number_placeholders(text) if numbered else text for text in (source, target)]
            if is_short_c_message(*texts):
                messages[texts[0].strip()] = texts[1].strip()
    rng = random.Random(language + "+" * numbered)
    return rng.sample(sorted(messages.items()), min(len(messages), MESSAGES_PER_LANGUAGE))


def catalogue_round_trip(
    messages: Sequence[tuple[str, str]], language: str, flags: tuple[str, ...]
) -> list[RoundTrip]:
    """Write messages as c-format entries without their placeholders, and project those back."""
    catalog = Catalog(locale=language)
    for source, target in messages:
        catalog.add(source, remove_codes(target, C_PLACEHOLDER)).flags = {"c-format"}
    with tempfile.TemporaryDirectory() as scratch:
        bare, projected = Path(scratch, "in.po"), Path(scratch, "out.po")
        with bare.open("wb") as file:
            write_po(file, catalog)
        run_shiftalign("project", bare, "-o", projected, *flags)
        with projected.open("rb") as file:
            output = read_po(file)
    return [
        RoundTrip(target, output[source].string, output[source].fuzzy)
        for source, target in messages
    ]


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@flags_argument
def catalogues(folder: Path, flags: tuple[str, ...]) -> None:
    """Put printf placeholders back into messages from FOLDER, such as /usr/share/locale."""
    print_header(["", "Units", "Spaces ignored", *map(str.capitalize, MARK_COLUMNS)])
    for name, languages in CATALOGUE_SETS.items():
        units = []
        for language in languages.split():
            messages = sample_messages(folder, language, numbered="numbered" in name)
            units += catalogue_round_trip(messages, language, flags)
        accuracy = 100 * sum(unit.is_right for unit in units) / max(len(units), 1)
        print_row([name, str(len(units)), accuracy, *count_marks(units)])


def squad_questions(document: dict) -> list[tuple[dict, str]]:
    """Return each question of a SQuAD document with its context."""
    return [
        (question, paragraph["context"])
        for article in document["data"]
        for paragraph in article["paragraphs"]
        for question in paragraph["qas"]
    ]


def first_answers(document: dict) -> list[str | None]:
    """Return the text of each question's first answer, or None if it has none."""
    return [
        question["answers"][0]["text"] if question["answers"] else None
        for question, _ in squad_questions(document)
    ]


def project_answers(source: Path, gold: dict, flags: tuple[str, ...]) -> dict:
    """Remove a translated SQuAD document's answers, and return it with the projected ones."""
    unanswered = deepcopy(gold)
    for question, _ in squad_questions(unanswered):
        del question["answers"]
    with tempfile.TemporaryDirectory() as scratch:
        target, output = Path(scratch, "xx.json"), Path(scratch, "out.json")
        target.write_text(json.dumps(unanswered))
        run_shiftalign("project", source, target, "-o", output, "--keep-unplaced", *flags)
        projected = json.loads(output.read_bytes())
    for question, context in squad_questions(projected):
        for answer in question["answers"]:
            assert context.startswith(answer["text"], answer["answer_start"])
    return projected


@main.command()
@data_argument
@click.option("--errors", is_flag=True, help="Show the errors in the odd-numbered questions.")
@flags_argument
def answers(data: Path, errors: bool, flags: tuple[str, ...]) -> None:
    """Print the share of XQuAD's answers whose projected text is the translator's."""
    print_header(["", "All", "Held out", "Not placed"])
    source = data / "projection/xquad/xquad.en.json.xz"
    english = first_answers(json.loads(lzma.decompress(source.read_bytes())))
    for language in "es", "zh":
        gold_file = source.with_name(f"xquad.{language}.json.xz")
        gold = json.loads(lzma.decompress(gold_file.read_bytes()))
        projections = first_answers(project_answers(source, gold, flags))
        rows = list(zip(english, first_answers(gold), projections, strict=True))
        counts = [(reference == projected, 1) for _, reference, projected in rows]
        print_row([language, *percent_of_all_and_held_out(counts), str(projections.count(None))])
        for original, reference, projected in rows[::2] if errors else ():
            if reference != projected:
                print("  ", original, reference, projected, sep=" | ")


def translate_po(path: Path, language: str, flags: tuple[str, ...]) -> list[Message]:
    """Empty a PO file's translations, and return its entries as t5-small translates them."""
    _, entries = path.read_text("utf-8").split("\n\n", 1)
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "in.po"), Path(scratch, "out.po")
        source.write_text(re.sub(r'(?m)^(msgstr\S*) ".*"(?:\n".*")*', r'\1 ""', entries), "utf-8")
        model = "--model", "google-t5/t5-small", "--langs", f"en,{language}"
        run_shiftalign("translate", source, "-o", output, *model, *flags)
        with output.open("rb") as file:
            return [entry for entry in read_po(file) if entry.id]


def count_po_codes(text: str | Sequence[str]) -> Counter[str]:
    """Count the placeholders and tags of a PO string, or of a plural's first form."""
    return Counter(PO_CODE.findall(text if isinstance(text, str) else text[0]))


@main.command()
@data_argument
@flags_argument
def placeholders(data: Path, flags: tuple[str, ...]) -> None:
    """Translate Django's sources with t5-small, and count the codes that are lost or added."""
    print_header(["", "Entries with codes", "Codes", "Lost or added", "Marked fuzzy"])
    for path in sorted(data.glob("localisation/*.po")):
        for language in "de", "fr":
            n_entries = n_codes = n_wrong = n_fuzzy = 0
            for entry in translate_po(path, language, flags):
                in_source, in_target = count_po_codes(entry.id), count_po_codes(entry.string)
                n_wrong += (in_source - in_target).total() + (in_target - in_source).total()
                if in_source:
                    n_entries += 1
                    n_codes += in_source.total()
                    n_fuzzy += entry.fuzzy
            name = f"{path.stem.split('.')[0]} to {language}"
            print_row([name, *map(str, (n_entries, n_codes, n_wrong, n_fuzzy))])


if __name__ == "__main__":
    main()
