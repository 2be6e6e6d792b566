// Shows a pair's findings: as marks on the words at fault, as a list, and as a short badge.

import { currentPair } from "../document/current.js";
import { SIDE_NAMES } from "../document/rows.js";
import { element, formatCount, isRepeated } from "../dom.js";
import { currentFinding, toggleDismissal } from "./commands.js";
import { findingsOf, isDismissed, needsReview, openFindingsOf, reviewOf } from "./findings.js";

const CODE_TOKEN = /<\/?[a-z]*\d+\/?>/g; // The server shows an inline code of XLIFF or TMX as such a token.

/** Returns true if a finding of a pair is the one that the key for dismissing acts on. */
function isCurrent(pair, finding) {
  return pair === currentPair() && finding === currentFinding();
}

/** Returns the nodes that show a text with its faults and codes marked. The text starts at `offset` in that side of the pair. */
export function markedText(pair, side, text, offset = 0) {
  const spans = openFindingsOf(pair).flatMap((finding) =>
    finding[`${SIDE_NAMES[side]}_spans`].map(([start, end]) => ({
      start: start - offset,
      end: end - offset,
      finding,
    })),
  );
  const codes = pair.context?.codes
    ? [...text.matchAll(CODE_TOKEN)].map(({ index, 0: token }) => ({
        start: index,
        end: index + token.length,
      }))
    : [];
  const innerEdges = [...spans, ...codes]
    .flatMap(({ start, end }) => [start, end])
    .filter((edge) => edge > 0 && edge < text.length);
  const edges = [...new Set([0, ...innerEdges, text.length])].sort((first, second) => first - second);
  return edges.slice(1).map((end, index) => {
    const start = edges[index];
    const findings = spans
      .filter((span) => span.start <= start && end <= span.end)
      .map(({ finding }) => finding);
    const isCode = codes.some((code) => code.start <= start && end <= code.end);
    const part = isCode
      ? element("span", { className: "code" }, text.slice(start, end))
      : text.slice(start, end);
    if (!findings.length) return part;
    const mark = element("mark", {}, part);
    mark.classList.toggle(
      "is-error",
      findings.some(({ severity }) => severity === "error"),
    );
    mark.classList.toggle(
      "is-current",
      findings.some((finding) => isCurrent(pair, finding)),
    );
    return mark;
  });
}

/** Creates the list item of one finding, with the button that dismisses it or brings it back. */
function createFindingItem(pair, finding) {
  const dismissed = isDismissed(finding);
  const onclick = (event) => isRepeated(event) || toggleDismissal(pair, finding);
  const item = element(
    "li",
    { className: `finding is-${dismissed ? "dismissed" : finding.severity}` },
    element("span", { className: "severity" }, dismissed ? "dismissed" : finding.severity),
    element(
      "span",
      { className: "message" },
      finding.message,
      " ",
      element("span", { className: "quiet" }, `(${finding.check})`),
    ),
    element(
      "button",
      { onclick, tabIndex: pair === currentPair() ? 0 : -1 },
      dismissed ? "Bring back" : "Dismiss",
    ),
  );
  item.classList.toggle("is-current", isCurrent(pair, finding));
  return item;
}

/** Creates the list items of a pair's findings, or one that says why it was not reviewed. */
export function createFindingItems(pair) {
  const { error, not_checked: exemption } = reviewOf(pair) ?? {};
  if (error)
    return [element("li", { className: "finding is-error" }, `This pair could not be reviewed: ${error}`)];
  if (exemption) return [element("li", { className: "finding quiet" }, `Not reviewed: ${exemption}`)];
  return findingsOf(pair).map((finding) => createFindingItem(pair, finding));
}

/** Creates a badge with a pair's number of findings. A pair that is not reviewed never looks like a clean one. */
export function createReviewBadge(pair) {
  const badge = (kind, text, title) =>
    element("span", { className: `review is-${kind}`, role: "img", ariaLabel: title, title }, text);
  if (needsReview(pair)) return badge("waiting", "…", "Not reviewed yet");
  if (reviewOf(pair)?.error) return badge("error", "?", "The review failed");
  if (!reviewOf(pair) || reviewOf(pair).not_checked) return badge("skipped", "–", "Not reviewed");
  const findings = openFindingsOf(pair);
  if (!findings.length) return badge("clean", "", "No findings");
  const title = formatCount(findings.length, "finding");
  if (findings.some(({ severity }) => severity === "error"))
    return badge("error", `✕ ${findings.length}`, `${title}, with an error`);
  return badge("warning", `△ ${findings.length}`, title);
}
