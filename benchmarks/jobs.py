"""Measure projection, the pair score and the server. Flags after -- go to the commands."""

import json
import random
import re
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from operator import eq
from pathlib import Path
from statistics import median
from xml.etree import ElementTree

import click
import numpy as np
from measure import SHIFTALIGN, data_argument, long_hansards, print_header, print_row

from shiftalign import Aligner
from shiftalign.formats.annotations import labelled_words
from shiftalign.formats.records import InputFile
from shiftalign.text.spans import chunks_from_labels

SHORT_PAIR_LANGUAGES = {
    "tatoeba": "ara ben cmn_Hans deu eus fin fra heb hin hun jpn kat kor pes rus spa swa tam tgl "
    "tha tur vie",
    "talpco": "ind jpn kor myn",
}
MAX_SHORT_WORDS = 8
N_SHORT_PAIRS_PER_LENGTH = 5
CUT_OFF = 0.4  # The manual gives this one.
N_CLIENTS = 16
TAG = re.compile("<[^>]*>")
flags_argument = click.argument("flags", nargs=-1)

SourceWithTargets = tuple[str, str, str]
"""A source sentence, its translation, and the translation of another sentence."""


@click.group()
def main() -> None:
    """Measure projection, the pair score or the server."""


def output_lines(*arguments: str | Path) -> list[str]:
    """Run shiftalign with these arguments, and return the lines that it prints."""
    command = [*SHIFTALIGN, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def percent_of_all_and_held_out(counts: Sequence[tuple[int, int]]) -> list[float]:
    """Pool each item's (right, total) into a percentage, for all items and for the held-out ones.

    The even-numbered items are held out: no constant was chosen on them.
    """
    return [
        100 * sum(right for right, _ in items) / sum(total for _, total in items)
        for items in (counts, counts[1::2])
    ]


@main.command()
@data_argument
@flags_argument
def projection(data: Path, flags: tuple[str, ...]) -> None:
    """Print span F1 for labels, and the share of segments whose tags match the reference."""
    print_header(["", "All", "Held-out half"])
    for name in "europarl-ner/de", "xsid/de", "xsid/it", "xsid/zh":
        counts = label_counts(data / f"projection/{name}.conll", flags)
        print_row([name, *percent_of_all_and_held_out(counts)])
    print_row(["xml/fr", *percent_of_all_and_held_out(tag_counts(data / "projection/xml", flags))])


@main.command()
@data_argument
@flags_argument
def parts_of_speech(data: Path, flags: tuple[str, ...]) -> None:
    """Print the share of words that get the right part of speech in Parallel UD."""
    print_header(["", "All", "Held-out half"])
    for source, target in ("en", "de"), ("de", "en"):
        files = [data / f"projection/pud.{code}.conllu.xz" for code in (source, target)]
        lines = output_lines("project", *files, "--format", "jsonl", *flags)
        counts = [
            (sum(map(eq, json.loads(line)["labels"], gold.annotations)), len(gold.text))
            for line, gold in zip(lines, labelled_words.read(InputFile(str(files[1]))), strict=True)
        ]
        print_row([f"pud/{target}", *percent_of_all_and_held_out(counts)])


def label_counts(gold_file: Path, flags: tuple[str, ...]) -> list[tuple[int, int]]:
    """Project English labels onto a gold file, and return each sentence's two terms of F1."""
    source, counts = gold_file.with_stem("en"), []
    lines = output_lines("project", source, gold_file, "--as", "conll", "--format", "jsonl", *flags)
    for line, sentence in zip(lines, labelled_words.read(InputFile(str(gold_file))), strict=True):
        predicted, gold = (
            set(chunks_from_labels(json.loads(line)["labels"])),
            set(chunks_from_labels(sentence.annotations)),
        )
        counts.append((2 * len(predicted & gold), len(predicted) + len(gold)))
    return counts


def tag_counts(folder: Path, flags: tuple[str, ...]) -> list[tuple[int, int]]:
    """Project English tags onto French, and return (1, 1) or (0, 1) for a right or wrong line.

    Every line must be well formed, and have all its tags and its whole text.
    """
    files = [folder / name for name in ("en.tagged", "fr.plain", "fr.tagged")]
    lines = output_lines("project", *files[:2], "--as", "xml", *flags)
    file_lines = [file.read_text("utf-8").splitlines() for file in files]
    counts = []
    for line, source, plain, reference in zip(lines, *file_lines, strict=True):
        ElementTree.fromstring(f"<r>{line}</r>")
        assert sorted(TAG.findall(line)) == sorted(TAG.findall(source))
        assert TAG.sub("", line) == plain
        counts.append((int(line == reference), 1))
    return counts


@main.command()
@data_argument
@flags_argument
def score(data: Path, flags: tuple[str, ...]) -> None:
    """Score translations and mismatched pairs, from Hansards and from short everyday sentences."""
    print_hansards_scores(data, flags)
    print_short_pair_scores(data, flags)


def print_hansards_scores(data: Path, flags: tuple[str, ...]) -> None:
    """Score Hansards pairs, and the same sources with the next line's translation."""

    def sampled_lines(path: Path) -> list[str]:
        """Return every twentieth line of a file."""
        return path.read_text("utf-8").splitlines()[::20]

    with tempfile.TemporaryDirectory() as scratch:
        sources, targets = map(sampled_lines, long_hansards(data, Path(scratch)))
        _, next_targets = map(sampled_lines, long_hansards(data, Path(scratch), 1))
    true, mismatched = pair_scores(list(zip(sources, targets, next_targets, strict=True)), flags)
    lengths = np.array([len(source.split()) for source in sources])
    print(f"ROC AUC {roc_auc(true, mismatched):.3f}")
    for low, high in (1, 10), (11, 25), (26, 500):
        chosen = (low <= lengths) & (lengths <= high)
        print(f"{low} to {high} words, medians:", median(true[chosen]), median(mismatched[chosen]))
    print_header(["Cut-off", "True pairs kept, %", "Mismatched kept, %"])
    for cut in 0.3, 0.4, 0.5, 0.6:
        print_row([str(cut), 100 * (true >= cut).mean(), 100 * (mismatched >= cut).mean()])


def print_short_pair_scores(data: Path, flags: tuple[str, ...]) -> None:
    """Print how many short pairs reach the cut-off, by their English words and by language."""
    by_language = short_pairs(data)
    triples = [triple for triples in by_language.values() for triple in triples]
    true, mismatched = pair_scores(triples, ("--raw", *flags))
    lengths = np.array([len(source.split()) for source, _, _ in triples])
    languages = np.array([name for name, triples in by_language.items() for _ in triples])
    subsets = {
        f"{low} to {high} words": (low <= lengths) & (lengths <= high)
        for low, high in ((1, MAX_SHORT_WORDS), (1, 2), (3, 4), (5, MAX_SHORT_WORDS))
    }
    subsets |= {name: languages == name for name in by_language}
    print_header(["Short pairs", "Pairs", "True pairs kept, %", "Mismatched kept, %", "ROC AUC"])
    for name, chosen in subsets.items():
        kept = [100 * (scores[chosen] >= CUT_OFF).mean() for scores in (true, mismatched)]
        print_row([name, chosen.sum(), *kept, f"{roc_auc(true[chosen], mismatched[chosen]):.3f}"])


def short_pairs(data: Path) -> dict[str, list[SourceWithTargets]]:
    """Sample short sentences of each language, the same way each time."""
    by_language = {}
    for corpus, languages in SHORT_PAIR_LANGUAGES.items():
        names = [f"{corpus}/eng-{language}.txt" for language in languages.split()]
        with tarfile.open(data / f"bitext/{corpus}.tar.xz") as archive:
            for member in archive:
                if member.name in names:
                    lines = archive.extractfile(member).read().decode().splitlines()
                    by_language[member.name] = sample_by_length(lines)
    return by_language


def sample_by_length(lines: Sequence[str]) -> list[SourceWithTargets]:
    """Take a few pairs of each short length, and mismatch each with another of that length."""
    pairs = list(dict(line.split(" ||| ") for line in lines).items())
    random.Random(0).shuffle(pairs)
    triples = []
    for length in range(1, MAX_SHORT_WORDS + 1):
        sample = [pair for pair in pairs if len(pair[0].split()) == length]
        sample = sample[:N_SHORT_PAIRS_PER_LENGTH]
        if len(sample) > 1:
            other_targets = [target for _, target in sample[1:] + sample[:1]]
            triples += [(*pair, other) for pair, other in zip(sample, other_targets, strict=True)]
    return triples


def pair_scores(triples: Sequence[SourceWithTargets], flags: tuple[str, ...]) -> np.ndarray:
    """Return a row of scores for the translations, and a row for the mismatched pairs."""
    lines = [f"{source} ||| {target}\n" for source, target, _ in triples]
    lines += [f"{source} ||| {other}\n" for source, _, other in triples]
    with tempfile.TemporaryDirectory() as scratch:
        text = Path(scratch) / "text"
        text.write_text("".join(lines), "utf-8")
        records = map(json.loads, output_lines("align", text, "--format", "jsonl", *flags))
    return np.array([record["score"] for record in records]).reshape(2, len(triples))


def roc_auc(true: np.ndarray, mismatched: np.ndarray) -> float:
    """Return how often a translation scores above a mismatched pair, with a tie counting half."""
    return (np.sign(true[:, None] - mismatched).mean() + 1) / 2


@main.command()
@data_argument
def server(data: Path) -> None:
    """Time a 25-word pair in the library and the server, and check many clients at once."""
    lines = (data / "bitext/speed.en-fr.txt").read_text("utf-8").splitlines()
    pairs = [line.split(" ||| ") for line in lines]
    pairs = [pair for pair in pairs if len(pair[0].split()) == 25]
    aligner, command = Aligner(), [*SHIFTALIGN, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        matches = (re.search("//(127.*)/", line) for line in process.stderr)
        address = next(filter(None, matches))[1]
        seconds = []
        for pair in pairs * 2:
            start = time.perf_counter()
            aligner.align(*pair)
            middle = time.perf_counter()
            request_links(address, *pair)
            seconds.append((middle - start, time.perf_counter() - middle))
        with ThreadPoolExecutor(N_CLIENTS) as pool:
            answers = list(pool.map(lambda pair: request_links(address, *pair), pairs * 4))
        process.terminate()
    library_ms, server_ms = np.median(seconds, 0) * 1000
    print(f"Library {library_ms:.1f} ms, server {server_ms:.1f} ms: {server_ms / library_ms:.2f}×")
    expected = [[link[:2] for link in aligner.align(*pair).links] for pair in pairs] * 4
    n_right = sum(answer == links for answer, links in zip(answers, expected, strict=True))
    print(f"{N_CLIENTS} clients: {n_right} of {len(answers)} answers are the library's")


def request_links(address: str, source: str, target: str) -> list[tuple[int, ...]]:
    """Ask the server at `address` to align a pair, and return its links as (source, target)."""
    connection, body = HTTPConnection(address), {"source": source, "target": target}
    connection.request("POST", "/align", json.dumps(body), {"Content-Type": "application/json"})
    return [tuple(link[:2]) for link in json.load(connection.getresponse())["links"]]


if __name__ == "__main__":
    main()
