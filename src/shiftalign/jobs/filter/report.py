"""Report on a filtered file: its counts, an HTML page, and the list of reasons."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import NamedTuple

from shiftalign.errors import printable
from shiftalign.formats.cells import table_line
from shiftalign.formats.copies import for_other_file_type
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.json_lines import as_json_line
from shiftalign.formats.outputs import OutputGroup
from shiftalign.formats.records import Row
from shiftalign.formats.scratch import scratch
from shiftalign.formats.unwritable import counting_in
from shiftalign.formats.xlsx.new import workbook_bytes
from shiftalign.jobs.filter.policy import RULES
from shiftalign.jobs.filter.verdicts import Verdict

_REASON_FORMATS = {".csv": "csv", ".xlsx": "xlsx", ".jsonl": "jsonl", ".ndjson": "jsonl"}

# These are judgements of what is easy to read.
_N_BINS, _N_EXAMPLES, _MAX_SHOWN_CHARACTERS = 20, 10, 600
_BAR_PITCH, _TALLEST_BAR, _BASELINE = 30, 175, 205.0  # These are in the SVG's units.
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 70em; margin: 2em auto; padding: 0 1em }
:root { color-scheme: light dark }
table { border-collapse: collapse } .examples { width: 100% }
th, td { padding: .3em .7em; border-bottom: 1px solid #8886; text-align: start }
td { overflow-wrap: anywhere; vertical-align: top } .number { text-align: end; white-space: nowrap }
svg { width: 100%; max-width: 44em } svg text { fill: currentColor; font-size: 12px }
.kept { fill: #3b7dd8 } .rejected { fill: #e07b28 }
"""


class JudgedRow(NamedTuple):
    """A row of a file with its verdict."""

    number: int
    """The number of its line or unit, from 1."""
    row: Row
    verdict: Verdict


class FilterSummary(NamedTuple):
    """Counts the pairs of a filtered file. `str()` gives the counts in words."""

    n_kept: int
    """The number of pairs that were kept."""
    n_rejected: int
    """The number of pairs that were rejected."""
    by_check: dict[str, int]
    """How many pairs failed each check that any failed, most first. A pair may fail several."""
    not_judged: dict[str, int]
    """How many units of a localisation file were passed through, by cause."""

    def __str__(self) -> str:
        kept = f"Kept {self.n_kept:,} of {self.n_kept + self.n_rejected:,} pairs."
        counts = ", ".join(f"{n:,} {RULES[name].title}" for name, n in self.by_check.items())
        rejected = f" Rejected {self.n_rejected:,}: {counts}." if counts else ""
        causes = ", ".join(f"{n:,} {cause}" for cause, n in self.not_judged.items())
        n_not_judged = sum(self.not_judged.values())
        not_judged = f" Did not judge {n_not_judged:,} more: {causes}." if causes else ""
        return kept + rejected + not_judged


class FilterStatistics:
    """Gathers a run's counts, its histogram of scores, and examples of each reason.

    The examples are a fair sample, and are the same on every run.
    """

    def __init__(self) -> None:
        self.n_kept = self.n_rejected = 0
        self._by_check: Counter[str] = Counter()
        self._not_judged: Counter[str] = Counter()
        self._bins = {"rejected": [0] * _N_BINS, "kept": [0] * _N_BINS}
        self._examples: dict[str, list[JudgedRow]] = {}
        self._random = random.Random(0)

    def add(self, judged: JudgedRow) -> None:
        """Count one row, and perhaps keep it as an example, by reservoir sampling."""
        verdict = judged.verdict
        is_kept = verdict.keep
        if is_kept and judged.row.exemption:
            self._not_judged[judged.row.exemption.value] += 1
            return
        self.n_kept += is_kept
        self.n_rejected += not is_kept
        score_bin = min(int(verdict.score * _N_BINS), _N_BINS - 1)
        self._bins["kept" if is_kept else "rejected"][score_bin] += 1
        for reason in verdict.reasons:
            self._by_check[reason.check] += 1
            examples = self._examples.setdefault(reason.check, [])
            if len(examples) < _N_EXAMPLES:
                examples.append(judged)
            elif (index := self._random.randrange(self._by_check[reason.check])) < _N_EXAMPLES:
                examples[index] = judged

    def summary(self) -> FilterSummary:
        """Return the counts so far."""
        by_check, not_judged = self._by_check.most_common(), self._not_judged.most_common()
        return FilterSummary(self.n_kept, self.n_rejected, dict(by_check), dict(not_judged))

    def html_page(self, input_name: str, unit: str, checks_run: Collection[str]) -> Iterator[str]:
        """Yield the parts of a self-contained HTML report. `unit` is a word such as 'line'."""
        title, total = _as_html(f"Filtering {input_name}"), self.n_kept + self.n_rejected
        yield (
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{title}</title><style>{_STYLE}</style></head><body>\n<h1>{title}</h1>\n"
            "<table>\n"
        )
        for label, count in ("Pairs", total), ("Kept", self.n_kept), ("Rejected", self.n_rejected):
            yield _count_row(label, count, total)
        for cause, count in self._not_judged.most_common():
            yield f'<tr><th scope="row">Not judged: {cause}</th>'
            yield f'<td class="number">{count:,}</td><td></td></tr>\n'
        yield "</table>\n<h2>Reasons</h2>\n<p>A pair may have several.</p>\n<table>\n"
        for name, rule in RULES.items():
            label, count = f"{rule.title.capitalize()} (<code>{name}</code>)", self._by_check[name]
            if name in checks_run:
                yield _count_row(f'<a href="#{name}">{label}</a>' if count else label, count, total)
            else:
                yield f'<tr><th scope="row">{label}</th><td colspan="2">not checked</td></tr>\n'
        yield "</table>\n<h2>Scores</h2>\n<p>How much of each pair is linked, from 0 to 1.</p>\n"
        yield from self._histogram()
        for name in RULES:
            if name in self._examples:
                yield from self._example_table(name, unit)
        yield "</body></html>\n"

    def _histogram(self) -> Iterator[str]:
        """Yield the parts of an SVG histogram of scores, with kept pairs on top of rejected."""
        bin_totals = list(map(sum, zip(*self._bins.values(), strict=True)))
        largest_total = max(*bin_totals, 1)
        yield '<svg viewBox="0 0 640 230" role="img" aria-label="Pairs by score">\n'
        for k, bin_total in enumerate(bin_totals):
            left, top = 20 + _BAR_PITCH * k, _BASELINE
            for outcome, counts in self._bins.items():
                height = _TALLEST_BAR * counts[k] / largest_total
                top -= height
                yield (
                    f'<rect class="{outcome}" x="{left}" y="{top:.1f}" width="28" '
                    f'height="{height:.1f}"><title>{counts[k]:,} {outcome}, from {k / _N_BINS:.2f}'
                    "</title></rect>\n"
                )
            if bin_total:
                short_total = f"{bin_total // 1000}k" if bin_total >= 10_000 else bin_total
                yield _svg_label(left + 14, top - 3, short_total)
        for k in range(6):
            yield _svg_label(19 + 120 * k, 222, k / 5)
        for left, outcome in (20, "kept"), (90, "rejected"):
            yield f'<rect class="{outcome}" x="{left}" width="12" height="12"/>'
            yield f'<text x="{left + 17}" y="11">{outcome}</text>\n'
        yield "</svg>\n"

    def _example_table(self, check_name: str, unit: str) -> Iterator[str]:
        """Yield the heading and the HTML table of the example pairs that failed one check."""
        examples = sorted(self._examples[check_name], key=lambda judged: judged.number)
        yield (
            f'<h2 id="{check_name}">{RULES[check_name].title.capitalize()}</h2>\n'
            f'<p>{len(examples)} of {self._by_check[check_name]:,}.</p>\n<table class="examples">\n'
            f"<tr><th>{unit.capitalize()}</th><th>Source</th><th>Target</th><th>Reason</th></tr>\n"
        )
        for number, row, verdict in examples:
            reason = next(reason for reason in verdict.reasons if reason.check == check_name)
            source, target = for_other_file_type(row).texts
            contents = (
                _highlight(source, reason.source_spans),
                _highlight(target, reason.target_spans),
                _as_html(reason.message),
            )
            cells = "".join(f'<td dir="auto">{content}</td>' for content in contents)
            yield f'<tr><td class="number">{number}</td>{cells}</tr>\n'
        yield "</table>\n"


def _svg_label(x: float, y: float, text: object) -> str:
    """Return an SVG text element that is centred on x."""
    return f'<text x="{x}" y="{y:.1f}" text-anchor="middle">{text}</text>\n'


def _count_row(label: str, count: int, total: int) -> str:
    """Return an HTML table row with a label, a count, and the count's share of the total."""
    figures = f"{count:,}", f"{count / (total or 1):.1%}"
    cells = "".join(f'<td class="number">{figure}</td>' for figure in figures)
    return f'<tr><th scope="row">{label}</th>{cells}</tr>\n'


def _highlight(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Return the start of a text as HTML, with these character spans in <mark> elements."""
    shown, parts, position = text[:_MAX_SHOWN_CHARACTERS], [], 0
    for start, end in spans:
        parts.append(f"{_as_html(shown[position:start])}<mark>{_as_html(shown[start:end])}</mark>")
        position = end
    ellipsis = "…" if len(text) > _MAX_SHOWN_CHARACTERS else ""
    return "".join(parts) + _as_html(shown[position:]) + ellipsis


def _as_html(text: str) -> str:
    """Return text as one line that is safe to put into HTML."""
    return escape(printable(text.replace("\n", " ").replace("\t", " ")))


@contextmanager
def open_reasons(
    group: OutputGroup, path: str, input_paths: Sequence[str], unit: str
) -> Iterator[Callable[[JudgedRow], None]]:
    """Open the list of rejected pairs and their reasons, and give a function that adds one row.

    The path's suffix chooses CSV, xlsx or JSONL, and the default is TSV. `unit` heads the column of
    row numbers, and is a word such as 'line'.
    """
    format_name = _REASON_FORMATS.get(plain_suffix(path), "tsv")
    headings = [unit, "id", "source", "target", "checks", "reasons", "score"]
    file = group.open(path, input_paths, format_name)
    if format_name == "xlsx":
        with scratch() as sheet:
            sheet.add(headings)
            yield lambda judged: sheet.add(_reasons_as_cells(judged))
            with counting_in(file.replacements):
                file.buffer.write(workbook_bytes(sheet))
        return
    delimiter = "," if format_name == "csv" else "\t"

    def write_line(judged: JudgedRow) -> None:
        """Write a rejected row with its reasons, as a line of JSON or of the table."""
        with counting_in(file.replacements):
            if format_name == "jsonl":
                file.write(_reasons_as_json(judged, unit))
            else:
                file.write(table_line(_reasons_as_cells(judged), delimiter))

    if format_name != "jsonl":
        file.write(table_line(headings, delimiter))
    yield write_line


def _reasons_as_cells(judged: JudgedRow) -> list[str | float]:
    """Return a rejected row's number, id, source, target, failed checks, reasons and score."""
    number, row, verdict = judged
    checks = " ".join(reason.check for reason in verdict.reasons)
    texts = for_other_file_type(row).texts
    return [number, row.id, *texts, checks, str(verdict), round(verdict.score, 3)]


def _reasons_as_json(judged: JudgedRow, unit: str) -> str:
    """Return a rejected row and its reasons as a line of JSON. `unit` is the key of its number."""
    number, row, verdict = judged
    source, target = for_other_file_type(row).texts
    record = {unit: number, "id": row.id, "source": source, "target": target}
    reasons = [reason._asdict() for reason in verdict.reasons]
    return as_json_line(record | {"reasons": reasons, "score": round(verdict.score, 3)}) + "\n"
