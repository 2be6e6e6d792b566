"""Measure how many of a localisation file's short entries `lexicon` finds in its longer ones."""

import csv
import json
import re
import subprocess
import tempfile
from pathlib import Path

import click
from measure import SHIFTALIGN, data_argument, print_header, print_row

from shiftalign.formats.bitext import Bitext
from shiftalign.text.terms import term_key

FILES = {
    "dev": ["wise.es.xlf.xz", "paperless.ja.xlf.xz"],
    "test": ["paperless.de.xlf.xz", "tmxeditor.fr.xlf.xz"],
}
VARIANTS = [[], ["--phrases", "4"]]
SHORT_ENTRY = re.compile(r"[^\W\d]+(?: [^\W\d]+){1,2}")


def read_entries(path: Path) -> set[tuple[str, str]]:
    """Return a file's distinct (source, target) texts, leaving out the untranslated ones."""
    pairs = [row.texts for row in Bitext(str(path), raw=True)]
    texts = ((" ".join(source.split()), " ".join(target.split())) for source, target in pairs)
    return {(source, target) for source, target in texts if source and target and source != target}


def reference_terms(
    short: set[tuple[str, str]], long: list[tuple[str, str]]
) -> set[tuple[str, str]]:
    """Return the short entries that some long entry holds on both sides, in lower case."""
    keys = [(f" {term_key(source)} ", term_key(target)) for source, target in long]
    return {
        (source, target)
        for source, target in ((term_key(source), term_key(target)) for source, target in short)
        if any(re.search(rf"\b{source}\b", first) for first, second in keys if target in second)
    }


def spellings(row: dict[str, str]) -> set[tuple[str, str]]:
    """Return each form of a lexicon row's source with each form of its target, in lower case."""
    sources, targets = (
        [row[side], *row.get(f"{side}_forms", "").split("; ")] for side in ("source", "target")
    )
    return {(term_key(source), term_key(target)) for source in sources for target in targets}


@click.command()
@data_argument
@click.argument("split", type=click.Choice(list(FILES)))
def main(data: Path, split: str) -> None:
    """Print how many reference terms each way of running `lexicon` finds, and at what rank."""
    print_header(["", "Flags", "reference", "found whole, %", "entries", "median rank"])
    with tempfile.TemporaryDirectory() as scratch:
        text, links, out = (Path(scratch, name) for name in ("text.jsonl", "links.jsonl", "a.csv"))
        for name in FILES[split]:
            pairs = read_entries(data / "localisation" / name)
            long = sorted(pair for pair in pairs if len(pair[0].split()) > 3)
            wanted = reference_terms(
                {pair for pair in pairs if SHORT_ENTRY.fullmatch(pair[0])}, long
            )
            text.write_text("".join(json.dumps({"source": a, "target": b}) + "\n" for a, b in long))
            command = [*SHIFTALIGN, "align", text, "--raw", "-o", links]
            subprocess.run(command, capture_output=True, check=True)
            for flags in VARIANTS:
                command = [*SHIFTALIGN, "lexicon", text, "--raw", "--links", links, "-o", out]
                subprocess.run([*command, *flags], capture_output=True, check=True)
                with out.open(encoding="utf-8") as file:
                    rows = list(csv.DictReader(file))
                terms = [spellings(row) for row in rows]
                ranks = [rank for rank, forms in enumerate(terms, 1) if forms & wanted]
                share = 100 * len(wanted & set().union(*terms)) / len(wanted)
                median = ranks[len(ranks) // 2] if ranks else ""
                label = f"`{' '.join(flags)}`" if flags else "None"
                print_row([name.removesuffix(".xz"), label, len(wanted), share, len(terms), median])


if __name__ == "__main__":
    main()
