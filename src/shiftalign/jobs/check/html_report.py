"""Write one self-contained HTML page of the pairs that have findings, worst first."""

import heapq
import re
from collections.abc import Iterable, Iterator
from html import escape

from shiftalign.checks.finding import Finding
from shiftalign.errors import printable
from shiftalign.jobs.check.marking import marked_parts
from shiftalign.jobs.check.results import CheckResult, CheckSummary

# These are judgements of what a browser shows quickly.
MAX_PAIRS_SHOWN = 2000
_MAX_PART_LENGTH = 2000
_QUOTATION = re.compile("“([^“”]*)”")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_STYLE = """
:root { color-scheme: light dark; --error: #c62828; --warning: #8a5a00; --faint: #5f6368 }
@media (prefers-color-scheme: dark) {
  :root { --error: #ff8a80; --warning: #ffcc66; --faint: #b0b4ba }
}
body { font: 16px/1.5 system-ui, sans-serif; max-width: 70em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em } h1, article { overflow-wrap: anywhere }
fieldset { border: 0; padding: 0; margin: 1em 0 } legend { padding: 0; color: var(--faint) }
label { margin-inline-end: 1em; white-space: nowrap }
article { border-top: 1px solid #8886; padding: .7em 0; break-inside: avoid }
h2 { display: flex; gap: 1em; font-size: .9em; font-weight: 400; margin: 0; color: var(--faint) }
.risk { margin-inline-start: auto; white-space: nowrap }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(18em, 1fr)); gap: 0 2em }
.sides p { margin: .3em 0; white-space: pre-wrap } .none { color: var(--faint); font-style: italic }
ul { list-style: none; margin: .2em 0 0; padding: 0; font-size: .95em }
li b { color: var(--warning) } li.error b { color: var(--error) } code { color: var(--faint) }
mark { color: inherit; background: #f9a82555; border-bottom: 2px dotted var(--warning) }
mark.error { background: #e5393540; border-bottom: 2px solid var(--error) }
"""


def html_page(name: str, results: Iterable[CheckResult], summary: CheckSummary) -> Iterator[str]:
    """Yield the parts of the report on the input called `name`. The page has no script."""
    with_findings = (result for result in results if result.findings)
    worst = heapq.nlargest(
        MAX_PAIRS_SHOWN + 1, with_findings, key=lambda result: (result.has_error, result.risk)
    )
    title, checks = _as_html(f"Checking {name}"), summary.by_check.most_common()
    yield (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{title}</title><style>{_STYLE}{_filter_style(summary.by_check)}</style></head>\n"
        f"<body><main>\n<h1>{title}</h1>\n<p>{_as_html(str(summary))}</p>\n"
    )
    if len(worst) > MAX_PAIRS_SHOWN:
        yield f"<p>These are the worst {MAX_PAIRS_SHOWN:,} pairs. A spreadsheet has all.</p>\n"
    if len(checks) > 1:
        yield "<fieldset><legend>Show the pairs with</legend>\n"
        for check, count in checks:
            box = f'<input type="checkbox" id="show-{check}" checked>'
            yield f"<label>{box} {check} ({count:,})</label>\n"
        yield "</fieldset>\n"
    yield from map(_article, worst[:MAX_PAIRS_SHOWN])
    yield "</main></body></html>\n"


def _filter_style(checks: Iterable[str]) -> str:
    """Return the CSS that hides a pair once the boxes of all its checks are cleared."""
    shown = (f"main:has(#show-{check}:checked) article.has-{check}" for check in checks)
    rules = "".join(f"{selector} {{ display: block }}\n" for selector in shown)
    return "main:has(input) article { display: none }\n" + rules


def _article(result: CheckResult) -> str:
    """Return the HTML of one pair: its place, its two sides with their marks, and its findings."""
    classes = " ".join(sorted({f"has-{finding.check}" for finding in result.findings}))
    locations = dict.fromkeys(filter(None, (result.source_location, result.target_location)))
    place = " → ".join(map(str, locations))
    key = f"<code>{_as_html(result.key)}</code>" if result.key else ""
    sides = "".join(_side(result, side) for side in (0, 1))
    return (
        f'<article class="{classes}"><h2><span>{_as_html(place)}</span>{key}'
        f'<span class="risk">risk {result.risk:.2f}</span></h2>\n<div class="sides">{sides}</div>\n'
        f"<ul>{''.join(map(_list_item, result.findings))}</ul></article>\n"
    )


def _side(result: CheckResult, side: int) -> str:
    """Return a paragraph with one side's text, in which the words at fault are marked."""
    text = result.target if side else result.source
    if not text.strip():
        return f'<p class="none">No {"target" if side else "source"}</p>'
    spans = {
        span: finding.severity
        for finding in reversed(result.findings)  # An error thus wins over a warning.
        for span in (finding.target_spans if side else finding.source_spans)
    }
    parts = []
    for part in marked_parts(text, spans, _MAX_PART_LENGTH):
        severities = {spans[span] for span in spans if part.start <= span[0] < part.end}
        severity = "error" if "error" in severities else "warning"
        html = _as_html(part.text)
        parts.append(f'<mark class="{severity}">{html}</mark>' if part.is_marked else html)
    return f'<p dir="auto">{"".join(parts)}</p>'


def _list_item(finding: Finding) -> str:
    """Return one finding as an item of a list. A quotation keeps its own direction of writing."""
    message = _QUOTATION.sub(r"“<bdi>\1</bdi>”", _as_html(finding.message))
    label = f"<b>{finding.severity.capitalize()}</b>"
    return f'<li class="{finding.severity}">{label} {message} <code>{finding.check}</code></li>'


def _as_html(text: str) -> str:
    """Return text that is safe to put into HTML, with its control characters spelled out."""
    return escape(_CONTROL_CHARACTER.sub(lambda match: printable(match[0]), text))
