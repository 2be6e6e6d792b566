"""Projection, the pair score and the server. Flags after -- go to the commands."""

import json
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from xml.etree import ElementTree

import click
import numpy as np
from measure import SHIFTALIGN, data_argument, long_hansards, print_header, print_row

from shiftalign import Aligner
from shiftalign.formats.annotations import conll
from shiftalign.formats.records import InputFile
from shiftalign.text.labels import chunks

N_PAIRS = 1000
flags_argument = click.argument("flags", nargs=-1)


@click.group()
def main() -> None:
    pass


def output(*arguments: str | Path) -> list[str]:
    command = [*SHIFTALIGN, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def halves(counts: list[tuple[int, int]]) -> list[float]:
    """In percent: of all items, and of the even-numbered ones, on which nothing was chosen."""
    return [
        100 * sum(a for a, _ in part) / sum(b for _, b in part) for part in (counts, counts[1::2])
    ]


@main.command()
@data_argument
@flags_argument
def projection(data: Path, flags: tuple[str, ...]) -> None:
    """Span F1 for labels, and the share of segments whose tags are all as in the reference."""
    print_header(["", "All", "Held-out half"])
    for name in "europarl-ner/de", "xsid/de", "xsid/it", "xsid/zh":
        target = data / f"projection/{name}.conll"
        source, counts = target.with_stem("en"), []
        lines = output("project", source, target, "--as", "conll", "--format", "jsonl", *flags)
        for line, gold in zip(lines, conll.read(InputFile(str(target))), strict=True):
            found, right = set(chunks(json.loads(line)["labels"])), set(chunks(gold.annotations))
            counts.append((2 * len(found & right), len(found) + len(right)))
        print_row([name, *halves(counts)])
    files = [data / f"projection/xml/{name}" for name in ("en.tagged", "fr.plain", "fr.tagged")]
    lines = output("project", *files[:2], "--as", "xml", *flags)
    tag, counts = re.compile("<[^>]*>"), []
    for line, source, plain, right in zip(
        lines, *(f.read_text("utf-8").splitlines() for f in files), strict=True
    ):
        ElementTree.fromstring(f"<r>{line}</r>")
        assert (
            sorted(tag.findall(line)) == sorted(tag.findall(source)) and tag.sub("", line) == plain
        )
        counts.append((line == right, 1))
    print_row(["xml/fr", *halves(counts)])


@main.command()
@data_argument
@flags_argument
def score(data: Path, flags: tuple[str, ...]) -> None:
    """Hansards pairs, against the same sources with the next line's translation."""
    with tempfile.TemporaryDirectory() as scratch:
        (sources, targets), (_, following) = (
            [
                path.read_text("utf-8").splitlines()
                for path in long_hansards(data, Path(scratch), skip)
            ]
            for skip in (0, 1)
        )
        text = Path(scratch) / "text"
        lines = (
            f"{a} ||| {b}\n"
            for side in (targets, following)
            for a, b in zip(sources[::20], side[::20], strict=True)
        )
        text.write_text("".join(lines), "utf-8")
        records = list(map(json.loads, output("align", text, "--format", "jsonl", *flags)))
    true, false = np.array([record["score"] for record in records]).reshape(2, N_PAIRS)
    lengths = np.array([len(record["source"]) for record in records[:N_PAIRS]])
    print(f"ROC AUC {(np.sign(true[:, None] - false).mean() + 1) / 2:.3f}")
    for low, high in (1, 10), (11, 25), (26, 500):
        chosen = (low <= lengths) & (lengths <= high)
        print(f"{low} to {high} words, medians:", median(true[chosen]), median(false[chosen]))
    print_header(["Cut-off", "True pairs kept, %", "Mismatched kept, %"])
    for cut in 0.3, 0.4, 0.5, 0.6:
        print_row([str(cut), 100 * (true >= cut).mean(), 100 * (false >= cut).mean()])


@main.command()
@data_argument
def server(data: Path) -> None:
    """The median time for a 25-word pair, and 16 clients at once."""
    lines = (data / "bitext/speed.en-fr.txt").read_text("utf-8").splitlines()
    pairs = [line.split(" ||| ") for line in lines]
    pairs = [pair for pair in pairs if len(pair[0].split()) == 25]
    aligner = Aligner()
    with subprocess.Popen(
        [*SHIFTALIGN, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as process:
        address = next(
            found[1] for line in process.stderr if (found := re.search("//(127.*)/", line))
        )

        def served(source: str, target: str) -> list[tuple[int, ...]]:
            connection, body = HTTPConnection(address), {"source": source, "target": target}
            connection.request(
                "POST", "/align", json.dumps(body), {"Content-Type": "application/json"}
            )
            return [tuple(link[:2]) for link in json.load(connection.getresponse())["links"]]

        seconds = []
        for pair in pairs * 2:
            start, _, middle, _ = (
                time.perf_counter(),
                aligner.align(*pair),
                time.perf_counter(),
                served(*pair),
            )
            seconds.append((middle - start, time.perf_counter() - middle))
        with ThreadPoolExecutor(16) as pool:
            answers = list(pool.map(lambda pair: served(*pair), pairs * 4))
        process.terminate()
    library, server = np.median(seconds, 0) * 1000
    print(f"Library {library:.1f} ms, server {server:.1f} ms: {server / library:.2f}×")
    expected = [[link[:2] for link in aligner.align(*pair).links] for pair in pairs] * 4
    n_right = sum(a == b for a, b in zip(answers, expected, strict=True))
    print(f"16 clients: {n_right} of {len(answers)} answers are the library's")


if __name__ == "__main__":
    main()
