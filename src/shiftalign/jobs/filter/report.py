"""What a run has found: its counts, and one HTML page that needs nothing else."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape

from shiftalign.errors import printable
from shiftalign.formats.copies import converted
from shiftalign.jobs.filter.checks import CHECKS
from shiftalign.jobs.filter.sorting import Judged

_N_BINS, _N_EXAMPLES, _MOST_SHOWN = 20, 10, 600
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 70em; margin: 2em auto; padding: 0 1em }
:root { color-scheme: light dark }
table { border-collapse: collapse } .examples { width: 100% }
th, td { padding: .3em .7em; border-bottom: 1px solid #8886; text-align: start }
td { overflow-wrap: anywhere; vertical-align: top } .number { text-align: end; white-space: nowrap }
svg { width: 100%; max-width: 44em } svg text { fill: currentColor; font-size: 12px }
.kept { fill: #3b7dd8 } .rejected { fill: #e07b28 }
"""


class Tally:
    """Its examples are a fair sample, and the same on every run."""

    def __init__(self) -> None:
        self.n_kept = self.n_rejected = 0
        self.by_check: Counter[str] = Counter()
        self._bins = {is_kept: [0] * _N_BINS for is_kept in (True, False)}
        self._examples: dict[str, list[Judged]] = {}
        self._random = random.Random(0)

    def add(self, judged: Judged) -> None:
        verdict = judged.verdict
        self.n_kept += verdict.keep
        self.n_rejected += not verdict.keep
        self._bins[verdict.keep][min(int(verdict.score * _N_BINS), _N_BINS - 1)] += 1
        for reason in verdict.reasons:
            self.by_check[reason.check] += 1
            examples = self._examples.setdefault(reason.check, [])
            if len(examples) < _N_EXAMPLES:
                examples.append(judged)
            elif (place := self._random.randrange(self.by_check[reason.check])) < _N_EXAMPLES:
                examples[place] = judged

    def __str__(self) -> str:
        text = f"Kept {self.n_kept:,} of {self.n_kept + self.n_rejected:,} pairs."
        found = ", ".join(f"{n:,} {CHECKS[name].title}" for name, n in self.by_check.most_common())
        return f"{text} Rejected {self.n_rejected:,}: {found}." if found else text

    def page(self, name: str, unit: str, skipped: Sequence[str]) -> Iterator[str]:
        """`name` is the input's, and `unit` what holds a pair in it."""
        title, total = _text(f"Filtering {name}"), self.n_kept + self.n_rejected
        yield (
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{title}</title><style>{_STYLE}</style></head><body>\n<h1>{title}</h1>\n"
            "<table>\n"
        )
        for label, n in ("Pairs", total), ("Kept", self.n_kept), ("Rejected", self.n_rejected):
            yield _count_row(label, n, total)
        yield "</table>\n<h2>Reasons</h2>\n<p>A pair may have several.</p>\n<table>\n"
        for check in CHECKS.values():
            label = f"{check.title.capitalize()} (<code>{check.name}</code>)"
            if check.name in skipped:
                yield f'<tr><th scope="row">{label}</th><td colspan="2">not checked</td></tr>\n'
            else:
                linked = (
                    f'<a href="#{check.name}">{label}</a>' if self.by_check[check.name] else label
                )
                yield _count_row(linked, self.by_check[check.name], total)
        yield "</table>\n<h2>Scores</h2>\n<p>How much of each pair is linked, from 0 to 1.</p>\n"
        yield from self._histogram()
        for check_name in filter(self._examples.__contains__, CHECKS):
            yield from self._examples_of(check_name, unit)
        yield "</body></html>\n"

    def _histogram(self) -> Iterator[str]:
        most = max(max(map(sum, zip(*self._bins.values(), strict=True))), 1)
        yield '<svg viewBox="0 0 640 230" role="img" aria-label="Pairs by score">\n'
        for k in range(_N_BINS):
            top = 205.0
            for is_kept, label in (False, "rejected"), (True, "kept"):
                n = self._bins[is_kept][k]
                top -= 175 * n / most
                yield (
                    f'<rect class="{label}" x="{20 + 30 * k}" y="{top:.1f}" width="28" '
                    f'height="{175 * n / most:.1f}"><title>{n:,} {label}, from {k / _N_BINS:.2f}'
                    "</title></rect>\n"
                )
            if n_both := sum(bins[k] for bins in self._bins.values()):
                short = f"{n_both // 1000}k" if n_both >= 10_000 else n_both
                yield _label(34 + 30 * k, top - 3, short)
        for k in range(6):
            yield _label(19 + 120 * k, 222, k / 5)
        for x, label in (20, "kept"), (90, "rejected"):
            yield f'<rect class="{label}" x="{x}" width="12" height="12"/>'
            yield f'<text x="{x + 17}" y="11">{label}</text>\n'
        yield "</svg>\n"

    def _examples_of(self, name: str, unit: str) -> Iterator[str]:
        examples = sorted(self._examples[name], key=lambda judged: judged.number)
        yield (
            f'<h2 id="{name}">{CHECKS[name].title.capitalize()}</h2>\n'
            f'<p>{len(examples)} of {self.by_check[name]:,}.</p>\n<table class="examples">\n'
            f"<tr><th>{unit.capitalize()}</th><th>Source</th><th>Target</th><th>Reason</th></tr>\n"
        )
        for number, row, verdict in examples:
            reason = next(own for own in verdict.reasons if own.check == name)
            spans = reason.source_spans, reason.target_spans
            cells = [*map(_marked, converted(row).texts, spans), _text(reason.message)]
            texts = "".join(f'<td dir="auto">{cell}</td>' for cell in cells)
            yield f'<tr><td class="number">{number}</td>{texts}</tr>\n'
        yield "</table>\n"


def _label(x: float, y: float, text: object) -> str:
    return f'<text x="{x}" y="{y:.1f}" text-anchor="middle">{text}</text>\n'


def _count_row(label: str, n: int, total: int) -> str:
    cells = "".join(
        f'<td class="number">{text}</td>' for text in (f"{n:,}", f"{n / (total or 1):.1%}")
    )
    return f'<tr><th scope="row">{label}</th>{cells}</tr>\n'


def _marked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    parts, done, shown = [], 0, text[:_MOST_SHOWN]
    for start, end in spans:
        parts.append(f"{_text(shown[done:start])}<mark>{_text(shown[start:end])}</mark>")
        done = end
    return "".join(parts) + _text(shown[done:]) + ("…" if len(text) > _MOST_SHOWN else "")


def _text(text: str) -> str:
    return escape(printable(text.replace("\n", " ").replace("\t", " ")))
