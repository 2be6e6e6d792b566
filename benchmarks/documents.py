"""Measure how well `project` puts a document's formatting back, and what that costs."""

import logging
import lzma
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path

import click
from measure import SHIFTALIGN, data_argument, print_header, print_row, run

STYLE_OF_TAG = {
    "a": "link",
    "b": "bold",
    "strong": "bold",
    "i": "italic",
    "em": "italic",
    "code": "code",
}
EDGE_MARKS = re.compile(r"^\W+|\W+$")


@click.group()
def main() -> None:
    """Measure `project` on whole documents."""


@main.command()
@data_argument
@click.argument("names", nargs=-1)
@click.option("--errors", is_flag=True, help="Print each wrong block and span.")
@click.option("--keep", type=click.Path(path_type=Path), help="A folder to leave the outputs in.")
@click.option("--threads", type=int)
def accuracy(
    data: Path, names: Sequence[str], errors: bool, keep: Path | None, threads: int | None
) -> None:
    """Strip each translator's file to plain text, put the formatting back, and compare.

    NAMES are translations such as asvs.ko.docx. The default is all of them.
    """
    from shiftalign import Aligner

    logging.getLogger("shiftalign").setLevel(logging.ERROR)
    folder, aligner, total = data / "documents/formatted", Aligner(threads=threads), Counter()
    paths = [folder / name for name in names] or sorted(
        set(folder.glob("*")) - set(folder.glob("*.en.*"))
    )
    print_header(["", "spans", "right, %", "headings, items and cells", "right, %", "doubts"])
    with tempfile.TemporaryDirectory() as scratch:
        for path in paths:
            counts, mistakes = score_document(path, keep or Path(scratch), aligner)
            print_counts(path.name, counts)
            total += counts
            if errors:
                print(*mistakes, sep="\n")
    print_counts("all", total)


def print_counts(name: str, counts: Counter) -> None:
    """Print one row of the table of accuracy."""
    cells = [name]
    for unit in "spans", "blocks":
        cells += [counts[unit], 100 * counts[f"right {unit}"] / max(counts[unit], 1)]
    print_row([*cells, counts["doubts"]])


def read_blocks(path: Path) -> list:
    """Return the blocks of a document's running text."""
    from shiftalign.formats.documents.blocks import UNSEEN_KINDS
    from shiftalign.formats.records import InputFile
    from shiftalign.formats.table import formatted_type

    document = formatted_type(str(path)).parse(path.read_bytes(), InputFile(str(path)))
    return [block for block in document.blocks if block.kind not in UNSEEN_KINDS]


def score_document(path: Path, folder: Path, aligner) -> tuple[Counter, list[str]]:
    """Project the English file onto the text of this translation, and count what is right."""
    from shiftalign import project_document

    source = path.with_name(f"{path.name.partition('.')[0]}.en{path.suffix}")
    plain, output, gold = folder / f"{path.stem}.txt", folder / path.name, read_blocks(path)
    plain.write_text("".join(f"{block.segment.text}\n\n" for block in gold), encoding="utf-8")
    summary = project_document(source, plain, output=output, aligner=aligner)
    written, messages = read_blocks(output), [doubt.message for doubt in summary.doubts]
    counts, mistakes = Counter(doubts=len(messages)), []
    verdicts = {
        "spans": judge_spans(gold, written, messages),
        "blocks": judge_blocks(read_blocks(source), gold, written, summary.doubts),
    }
    for unit, unit_verdicts in verdicts.items():
        for mistake in unit_verdicts:
            counts.update([unit] if mistake else [unit, f"right {unit}"])
            mistakes += [mistake] if mistake else []
    return counts, mistakes


def unspaced(block) -> str:
    """Return a block's text without its white space."""
    return "".join(block.segment.text.split())


def styled_texts(block) -> dict[str, Counter]:
    """Count the texts that have each style in a block, without any punctuation at their edges."""
    segment, texts = block.segment, defaultdict(Counter)
    for start, end in segment.pair_positions().items():
        if style := STYLE_OF_TAG.get(segment[start].tag_name):
            text = segment[start:end].text
            texts[style][EDGE_MARKS.sub("", text) or text] += 1
    return texts


def judge_spans(gold: Sequence, written: Sequence, messages: Sequence[str]) -> Iterator[str]:
    """Yield '' for each span that is on the translator's words, and a message for each other.

    Blocks are matched by their text. In each, as many spans of a style count as both files have,
    since translators add and drop some. A span that the output left out counts as wrong, even if
    the translator left it out too.
    """
    by_text = defaultdict(list)
    for block in written:
        by_text[unspaced(block)].append(block)
    for block in gold:
        if by_text[unspaced(block)]:
            ours = styled_texts(by_text[unspaced(block)].pop(0))
            for style, theirs in styled_texts(block).items():
                n_right = (theirs & ours[style]).total()
                n_wrong = min(theirs.total(), ours[style].total()) - n_right
                wrong = f"{block.place}: {style} on {[*(ours[style] - theirs)]}"
                wrong += f", not {[*(theirs - ours[style])]}"
                yield from [""] * n_right + [wrong] * n_wrong
    yield from (message for message in messages if message.endswith("was left out"))


def without_additions(written: Sequence, source: Sequence, doubts: Sequence) -> list:
    """Return the written blocks less those that were added, so that they match the source's."""
    from shiftalign.jobs.project.documents.assembling import quoted_start

    added = Counter((place, text.partition(" translates nothing")[0]) for place, text in doubts)
    kept = []
    for block in written:
        neighbours = source[max(len(kept) - 1, 0) : len(kept) + 1]
        keys = [(neighbour.place, quoted_start(block.segment.text)) for neighbour in neighbours]
        if key := next((key for key in keys if added[key]), None):
            added[key] -= 1
        else:
            kept.append(block)
    return kept


def judge_blocks(
    source: Sequence, gold: Sequence, written: Sequence, doubts: Sequence
) -> Iterator[str]:
    """Yield '' for each heading, list item or cell that has the right text, or else a message.

    The right text is known where the two makers' files have the same sequence of shapes.
    """
    from shiftalign.formats.documents.blocks import Kind

    kinds = Kind.HEADING, Kind.LIST_ITEM, Kind.CELL
    source, gold, written = (
        [block for block in side if block.kind in kinds] for side in (source, gold, written)
    )
    ours = without_additions(written, source, doubts)
    copied = set(map(unspaced, source)) & set(map(unspaced, gold))
    shapes = ([shape(block, copied) for block in side] for side in (source, gold))
    matcher = SequenceMatcher(None, *shapes, autojunk=False)
    for start, gold_start, size in matcher.get_matching_blocks():
        for block, right in zip(ours[start : start + size], gold[gold_start:], strict=False):
            wrong = f"{right.place}: {block.segment.text!r:.200}, not {right.segment.text!r:.200}"
            yield "" if unspaced(block) == unspaced(right) else wrong


def shape(block, copied: set[str]) -> tuple:
    """Return a block's kind, leading number and first code, and its text if both files have it."""
    number = re.match(r"V?[\d.]*\d", block.segment.text)
    code = next(iter(styled_texts(block)["code"]), "")
    return block.kind, number and number[0], code, unspaced(block) in copied and unspaced(block)


@main.command()
@data_argument
@click.option("--sentences", default=10_000, show_default=True)
def scale(data: Path, sentences: int) -> None:
    """Compare the time and memory of `project` and `pair` on a book made from the Hansards.

    A paragraph has five sentences. One of them has an emphasis, and every twentieth is a heading.
    """
    with tempfile.TemporaryDirectory() as scratch:
        book, plain = Path(scratch, "book.md"), Path(scratch, "book.txt")
        for path, language in (book, "en"), (plain, "fr"):
            with lzma.open(data / f"bitext/hansards.{language}.xz", "rt", encoding="utf-8") as file:
                lines = [" ".join(line.split()) for line in islice(file, sentences)]
            path.write_text("".join(book_paragraphs(lines, path is book)), encoding="utf-8")
        print_header(["", "seconds", "GB"])
        for command, output in ("pair", "pairs.tsv"), ("project", "out.md"):
            cost = run(*SHIFTALIGN, command, book, plain, "-o", Path(scratch, output))
            print_row([command, cost.seconds, f"{cost.peak_gb:.2f}"])


def book_paragraphs(lines: Sequence[str], is_formatted: bool) -> Iterator[str]:
    """Yield paragraphs of five lines each, as Markdown or as plain text."""
    for start in range(0, len(lines), 5):
        first, *others = lines[start : start + 5]
        if start % 100 == 0:
            yield f"{'## ' if is_formatted else ''}{first}\n\n"
            first = ""
        elif is_formatted:
            first = re.sub(r"\b[a-z]{6,}\b", r"*\g<0>*", first, count=1)
        yield " ".join([first, *others]).strip() + "\n\n"


if __name__ == "__main__":
    main()
