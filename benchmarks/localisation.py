"""Codes put back into real XLIFF and PO files, SQuAD's answers, and placeholders in `translate`.

Flags after -- go to the commands. Constants were chosen on the odd-numbered items.
"""

import json
import lzma
import re
import subprocess
import tempfile
from collections import Counter
from copy import deepcopy
from pathlib import Path

import click
from babel.messages.pofile import read_po, write_po
from jobs import flags_argument, halves
from lxml import etree
from measure import SHIFTALIGN, data_argument, print_header, print_row

PO_CODE = re.compile(r"%(?:\(\w+\))?[sdr]|\{\w*\}|</?\w+[^<>]*>")
REVIEW = ("needs-review-translation", "initial")


@click.group()
def main() -> None:
    pass


def run(*arguments: str | Path) -> str:
    return subprocess.run(
        [*SHIFTALIGN, *arguments], capture_output=True, text=True, check=True
    ).stderr


def with_codes(side: etree._Element) -> str:
    """A code is known by its element and its id."""
    codes = (f"‹{etree.QName(k).localname} {k.get('id')}›{k.tail or ''}" for k in side)
    return (side.text or "") + "".join(codes)


def bare(text: str, code: re.Pattern[str]) -> str:
    return re.sub(" +", " ", code.sub("", text)).strip()


def xliff_round_trip(
    path: Path, folder: Path, flags: tuple[str, ...]
) -> list[tuple[str, str, bool]]:
    """For each unit: the translator's target, ours, and whether it is marked for review."""
    root, code, right = (
        etree.fromstring(lzma.decompress(path.read_bytes())),
        re.compile("‹.*?›"),
        {},
    )
    for number, target in enumerate(root.iter("{*}target")):
        source, own = with_codes(target.getparent().find("{*}source")), with_codes(target)
        has_same_codes = len(target) and sorted(code.findall(source)) == sorted(code.findall(own))
        if has_same_codes and code.sub("", source).split() != code.sub("", own).split():
            right[number], target.text = own, bare(own, code)
            target[:] = []
    etree.ElementTree(root).write(folder / "in.xlf", encoding="utf-8")
    run("project", folder / "in.xlf", "-o", folder / "out.xlf", *flags)
    found = list(etree.parse(folder / "out.xlf").iter("{*}target"))
    states = [own.get("state") or own.getparent().get("state") for own in found]
    return [(own, with_codes(found[k]), states[k] in REVIEW) for k, own in right.items()]


def po_round_trip(path: Path, folder: Path, flags: tuple[str, ...]) -> list[tuple[str, str, bool]]:
    """Of entries with no plural."""
    with path.open("rb") as file:
        catalog, right = read_po(file), {}
    for own in catalog:
        if own.id and not own.pluralizable and own.string not in ("", own.id):
            codes = sorted(PO_CODE.findall(own.id))
            if codes and codes == sorted(PO_CODE.findall(own.string)):
                right[own.id, own.context], own.string = own.string, bare(own.string, PO_CODE)
    with (folder / "in.po").open("wb") as file:
        write_po(file, catalog)
    run("project", folder / "in.po", "-o", folder / "out.po", *flags)
    with (folder / "out.po").open("rb") as file:
        found = read_po(file)
    return [(own, found.get(*key).string, found.get(*key).fuzzy) for key, own in right.items()]


def scores(units: list[tuple[str, str, bool]]) -> list[float]:
    ignored = [("".join(a.split()) == "".join(b.split()), 1) for a, b, _ in units]
    collapsed = [(a.split() == b.split(), 1) for a, b, _ in units]
    wrong = [
        is_marked
        for (is_right, _), (*_, is_marked) in zip(ignored, units, strict=True)
        if not is_right
    ]
    marked = 100 * sum(unit[2] for unit in units) / len(units)
    return [*halves(ignored), *halves(collapsed), marked, 100 * sum(wrong) / max(len(wrong), 1)]


@main.command()
@data_argument
@click.option("--errors", is_flag=True, help="Show those of the odd-numbered units.")
@flags_argument
def codes(data: Path, errors: bool, flags: tuple[str, ...]) -> None:
    """The share of units that equal the translator's, with their codes taken out and put back."""
    print_header(
        [
            "",
            "Units",
            "Spaces ignored",
            "Held out",
            "Collapsed",
            "Held out",
            "Marked",
            "Of the wrong",
        ]
    )
    pooled = []
    for path in [
        *sorted(data.glob("localisation/*.xlf.xz")),
        None,
        *sorted(data.glob("localisation/*.po")),
    ]:
        if path is None:
            print_row(["All XLIFF", str(len(pooled)), *scores(pooled)])
            continue
        with tempfile.TemporaryDirectory() as folder:
            round_trip = po_round_trip if path.suffix == ".po" else xliff_round_trip
            units = round_trip(path, Path(folder), flags)
        pooled += units[: len(units) // 2 * 2]
        print_row([path.name.removesuffix(".xz"), str(len(units)), *scores(units)])
        for right, found, _ in units[::2] if errors else ():
            if right.split() != found.split():
                print(f"  {right!r}\n  {found!r}\n")


@main.command()
@data_argument
@click.option("--errors", is_flag=True, help="Show those of the odd-numbered questions.")
@flags_argument
def answers(data: Path, errors: bool, flags: tuple[str, ...]) -> None:
    """The share of XQuAD's answers whose text is the translator's."""

    def questions(document: dict) -> list[tuple[dict, str]]:
        paragraphs = (own for article in document["data"] for own in article["paragraphs"])
        return [(question, own["context"]) for own in paragraphs for question in own["qas"]]

    print_header(["", "All", "Held out", "Not placed"])
    source = data / "projection/xquad/xquad.en.json.xz"
    english = questions(json.loads(lzma.decompress(source.read_bytes())))
    for code in "es", "zh":
        gold = json.loads(lzma.decompress(source.with_name(f"xquad.{code}.json.xz").read_bytes()))
        blank = deepcopy(gold)
        for question, _ in questions(blank):
            del question["answers"]
        with tempfile.TemporaryDirectory() as folder:
            target, output = Path(folder, "xx.json"), Path(folder, "out.json")
            target.write_text(json.dumps(blank))
            run("project", source, target, "-o", output, *flags)
            found = questions(json.loads(output.read_bytes()))
        assert all(
            context[own["answer_start"] :].startswith(own["text"])
            for question, context in found
            for own in question["answers"]
        )
        texts = [
            [next((own["text"] for own in question["answers"]), None) for question, _ in side]
            for side in (english, questions(gold), found)
        ]
        counts = [(a == b, 1) for a, b in zip(*texts[1:], strict=True)]
        print_row([code, *halves(counts), str(texts[2].count(None))])
        for row in list(zip(*texts, strict=True))[::2] if errors else ():
            if row[1] != row[2]:
                print("  ", *row, sep=" | ")


@main.command()
@data_argument
@flags_argument
def placeholders(data: Path, flags: tuple[str, ...]) -> None:
    """Django's sources through t5-small: the placeholders and tags that come out."""
    print_header(["", "Entries with codes", "Codes", "Lost or added", "Marked fuzzy"])
    for path in sorted(data.glob("localisation/*.po")):
        for code in "de", "fr":
            with tempfile.TemporaryDirectory() as folder:
                source, output = Path(folder, "in.po"), Path(folder, "out.po")
                text = path.read_text("utf-8").split("\n\n", 1)[1]
                source.write_text(
                    re.sub(r'(?m)^(msgstr\S*) ".*"(?:\n".*")*', r'\1 ""', text), "utf-8"
                )
                model = "--model", "google-t5/t5-small", "--langs", f"en,{code}"
                run("translate", source, "-o", output, *model, *flags)
                with output.open("rb") as file:
                    entries = [own for own in read_po(file) if own.id]
            sides = [
                [
                    Counter(PO_CODE.findall(k[0] if own.pluralizable else k))
                    for k in (own.id, own.string)
                ]
                for own in entries
            ]
            n_wrong = sum((a - b).total() + (b - a).total() for a, b in sides)
            coded = [own for own, (a, _) in zip(entries, sides, strict=True) if a]
            counts = (
                len(coded),
                sum(a.total() for a, _ in sides),
                n_wrong,
                sum(k.fuzzy for k in coded),
            )
            print_row([f"{path.stem.split('.')[0]} to {code}", *map(str, counts)])


if __name__ == "__main__":
    main()
