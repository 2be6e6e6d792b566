"""Measure `check` on errors that people marked, and `check` and `filter` on good translations."""

import random
import tarfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import correlation, fmean

import click
import numpy as np
from measure import data_argument, print_header, print_row

from recipes.damage import CleanPair, damage_pairs
from recipes.tagger.real_errors import MLQE_PAIRS, Record, read_records
from recipes.tagger.texts import N_TRAINING_NEWS_LINES, is_held_out
from recipes.texts import EVERYDAY_ARCHIVE, NEWS_ARCHIVE
from shiftalign import Checker, CheckResult, Filter, Finding

LANGUAGES = {
    "de": ("deu", "deu"),
    "es": ("spa", "spa"),
    "fi": ("fin", "fin"),
    "tr": ("tur", "tur"),
    "ru": ("rus", "rus"),
    "uk": ("ukr", "ukr"),
    "ar": ("ara", "arb"),
    "hi": ("hin", "hin"),
    "th": ("tha", "tha"),
    "zh": ("cmn_Hans", "zho-CN"),
    "ja": ("jpn", "jpn"),
    "ko": ("kor", "kor"),
}
"""Each language's name in the files of Tatoeba and of NTREX."""
DAMAGE_KINDS = ["mismatch", "missing", "added", "copy", "numbers", "language"]
N_EVERYDAY_PAIRS, N_NEWS_PAIRS, N_OF_EACH_DAMAGE = 100, 100, 8
MQM_CATEGORIES = ["Omission", "Addition", "Mistranslation"]


@click.group(help=__doc__)
def main() -> None:
    pass


def check_records(records: Sequence[Record]) -> list[CheckResult]:
    """Check each record under its own languages, and return the results in order."""
    results = {}
    for langs in dict.fromkeys(tuple(record["langs"]) for record in records):
        indices = [k for k, record in enumerate(records) if tuple(record["langs"]) == langs]
        pairs = [(records[index]["source"], records[index]["target"]) for index in indices]
        checker = Checker(langs=langs, skip=["consistency"])
        results |= dict(zip(indices, checker.check_batch(pairs), strict=True))
    return [results[index] for index in range(len(records))]


def percent(answers: Iterable[bool]) -> float:
    """Return the percentage of answers that are true."""
    return 100 * fmean(answers)


def print_catches(title: str, results: Sequence[CheckResult], good: Sequence[CheckResult]) -> None:
    """Print how many pairs are riskier than nine tenths of the good ones, or have findings."""
    limit = np.quantile([result.risk for result in good], 0.9)
    caught = percent(result.risk > limit for result in results)
    with_error = percent(result.has_error for result in results)
    with_finding = percent(bool(result.findings) for result in results)
    print_row([title, len(results), caught, with_error, with_finding])


@main.command()
@data_argument
def demetr(data: Path) -> None:
    """Print the percentage of each kind of DEMETR's errors that is caught."""
    records, by_kind = read_records(data, "dev/demetr"), defaultdict(list)
    for record, result in zip(records, check_records(records), strict=True):
        by_kind["good" if record["kind"].startswith("good") else record["kind"]].append(result)
    print_header(["Kind", "Pairs", "Caught", "With an error", "With a finding"])
    for kind, results in sorted(by_kind.items()):
        print_catches(kind, results, by_kind["good"])


@main.command()
@data_argument
@click.argument("pair", type=click.Choice(["zh-en", "en-de"]))
def ted(data: Path, pair: str) -> None:
    """Print how many major errors in TED talks are caught, and how often the right words are."""
    records = read_records(data, f"dev/mqm-ted.{pair}")
    records = [record for record in records if not record["errors"] or accuracy_errors(record)]
    checked = list(zip(records, check_records(records), strict=True))
    good = [result for record, result in checked if not record["errors"]]
    print_header(["Major error", "Pairs", "Caught", "With an error", "With a finding"])
    print_catches("None of any kind", good, good)
    for category in MQM_CATEGORIES:
        bad = [result for record, result in checked if accuracy_errors(record, category)]
        if bad:
            print_catches(category, bad, good)
    overlaps = [
        any(overlaps_error(finding, error) for finding in result.findings for error in errors)
        for record, result in checked
        if (errors := accuracy_errors(record)) and any(map(has_spans, result.findings))
    ]
    print(
        f"\nOf {len(overlaps)} pairs with a major error and marked words, {percent(overlaps):.1f}% "
        "have a mark that overlaps the translator's span."
    )


def accuracy_errors(record: Record, category: str = "") -> list[Record]:
    """Return a record's major errors of accuracy, or only those of one category."""
    return [
        error
        for error in record["errors"]
        if error["severity"] == "Major" and error["category"].startswith(f"Accuracy/{category}")
    ]


def has_spans(finding: Finding) -> bool:
    """Return True if a finding marks any words."""
    return bool(finding.source_spans or finding.target_spans)


def overlaps_error(finding: Finding, error: Record) -> bool:
    """Return True if a finding marks some of the text that a translator marked."""
    spans = {"source": finding.source_spans, "target": finding.target_spans}
    marked = spans.get(error.get("side"), ())
    return any(start < error["end"] and error["start"] < end for start, end in marked)


@main.command()
@data_argument
def mlqe(data: Path) -> None:
    """Print Pearson's r between low risk and people's scores of machine translations."""
    correlations = []
    for pair in MLQE_PAIRS:
        records = read_records(data, f"dev/mlqe.{pair}")
        low_risks = [-result.risk for result in check_records(records)]
        correlations.append(correlation(low_risks, [record["quality"] for record in records]))
    print_header([*MLQE_PAIRS, "Mean"])
    print_row([f"{r:.3f}" for r in (*correlations, fmean(correlations))])


def read_lines(archive_path: Path, language: str) -> list[list[str]]:
    """Return the English text and the translation of each line of one language's file."""
    with tarfile.open(archive_path) as archive:
        member = next(member for member in archive if member.name.endswith(f"eng-{language}.txt"))
        lines = archive.extractfile(member).read().decode().removesuffix("\n").split("\n")
    return [line.split(" ||| ", 1) for line in lines]


def held_out_pairs(data: Path, code: str) -> list[CleanPair]:
    """Return Tatoeba and NTREX pairs that the tagger did not learn from.

    The news pairs also have a translation into the next language of the table.
    """
    everyday_name, news_name = LANGUAGES[code]
    codes = list(LANGUAGES)
    third_name = LANGUAGES[codes[(codes.index(code) + 1) % len(codes)]][1]
    everyday = read_lines(data / EVERYDAY_ARCHIVE, everyday_name)
    news = read_lines(data / NEWS_ARCHIVE, news_name)[N_TRAINING_NEWS_LINES:]
    third_by_english = dict(read_lines(data / NEWS_ARCHIVE, third_name))
    everyday_pairs = [CleanPair(*pair) for pair in everyday if is_held_out(pair[0])]
    news_pairs = [CleanPair(*pair, third_by_english.get(pair[0])) for pair in news]
    rng = random.Random(code)
    n_everyday = min(N_EVERYDAY_PAIRS, len(everyday_pairs))
    return rng.sample(everyday_pairs, n_everyday) + rng.sample(news_pairs, N_NEWS_PAIRS)


@main.command()
@data_argument
def good(data: Path) -> None:
    """Print how many good translations pass, and how much added damage `filter` rejects."""
    print_header(["Target", "Pairs", "`filter` keeps", "`check` finds no error"])
    all_kept, all_clean, rejected = [], [], defaultdict(list)
    for code in LANGUAGES:
        pairs, corpus_filter = held_out_pairs(data, code), Filter(langs=("en", code))
        texts = list(dict.fromkeys(pair[:2] for pair in pairs))
        kept = [verdict.keep for verdict in corpus_filter.check_batch(texts)]
        checker = Checker(langs=("en", code), skip=["consistency"])
        clean = [not result.has_error for result in checker.check_batch(texts)]
        print_row([code, len(texts), percent(kept), percent(clean)])
        all_kept, all_clean = all_kept + kept, all_clean + clean
        damaged = damage_pairs(pairs, DAMAGE_KINDS, N_OF_EACH_DAMAGE)
        damaged = [pair for pair in damaged if pair.kind != "clean"]
        verdicts = corpus_filter.check_batch((pair.source, pair.target) for pair in damaged)
        for pair, verdict in zip(damaged, verdicts, strict=True):
            rejected[pair.kind].append(not verdict.keep)
    print_row(["All", len(all_kept), percent(all_kept), percent(all_clean)])
    print_header(DAMAGE_KINDS)
    print_row([percent(rejected[kind]) for kind in DAMAGE_KINDS])


if __name__ == "__main__":
    main()
