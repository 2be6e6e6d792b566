// The short list of pairs that stands beside the word links.

import { directionOf, displayText } from "../direction.js";
import { currentPair, goToPair, languageOf, listen } from "../document/current.js";
import { textsOf } from "../document/rows.js";
import { byId, element } from "../dom.js";
import { events as listingEvents, listing, moveBy } from "../listing/listing.js";
import { VirtualList } from "../listing/virtual_list.js";
import { createReviewBadge } from "../review/display.js";
import { reviewOf } from "../review/findings.js";
import * as corrections from "../storage/corrections.js";
import { currentView, focusView, events as viewEvents } from "../views.js";
import { isChecked, scoreOf } from "./pair_links.js";

const ROW_PIXELS = 52; // words.css has the same height.
// Both are judgements.
const MAX_ROW_CHARACTERS = 120;
const LOW_SCORE = 0.4; // A lower score is coloured as a warning.

const ROW_ICONS = { checked: "✓", unreadable: "!", unchecked: "" };
const ROWS_MOVED_BY_KEY = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -10,
  PageDown: 10,
  Home: -Infinity,
  End: Infinity,
};
const listElement = byId("list");

export const list = new VirtualList(listElement, {
  createRow,
  estimatedHeight: ROW_PIXELS,
  positionAttribute: "aria-posinset",
});

/** Returns "unreadable", "checked" or "unchecked" for a pair. */
function stateOf(pair) {
  if (pair.error) return "unreadable";
  return isChecked(pair) ? "checked" : "unchecked";
}

/** Creates the element with the number by which a pair is judged: its risk if the list is sorted by that, or else its score. */
function createFigure(pair) {
  const showsRisk = listing.order === "risk";
  const figure = showsRisk ? reviewOf(pair)?.risk : scoreOf(pair);
  return element(
    "span",
    { className: `score ${!showsRisk && figure < LOW_SCORE ? "low" : ""}` },
    figure?.toFixed(2) ?? "",
  );
}

/** Creates the row of a pair. */
function createRow(pair) {
  const state = stateOf(pair);
  const texts = pair.error ? [textsOf(pair.row).join(" "), pair.error] : textsOf(pair.row);
  const textSpans = texts.map((wholeText, side) => {
    const text = wholeText.slice(0, MAX_ROW_CHARACTERS);
    return element(
      "span",
      { className: "text", dir: directionOf(text, languageOf(side)) },
      text && displayText(text),
    );
  });
  const row = element(
    "div",
    { id: `row-${pair.index}`, className: `row ${state}`, role: "option", ariaSetSize: listing.pairs.length },
    element("span", { className: "number" }, pair.index + 1),
    createReviewBadge(pair),
    ...textSpans,
    element("span", { className: "mark", role: "img", ariaLabel: state }, ROW_ICONS[state]),
    createFigure(pair),
  );
  row.classList.toggle("is-left-out", Boolean(pair.isLeftOut));
  return row;
}

listElement.onclick = ({ target }) => {
  const pair = target.closest(".row")?.item;
  if (!pair) return;
  goToPair(pair.index);
  focusView();
  byId("bench").scrollIntoView({ block: "nearest" });
};
listElement.onkeydown = (event) => {
  if (event.key in ROWS_MOVED_BY_KEY) moveBy(ROWS_MOVED_BY_KEY[event.key]);
  else if (event.key === "Enter") byId("view").focus();
  else return;
  event.preventDefault();
};
listingEvents.addEventListener("change", () => currentView() === "words" && list.setItems(listing.pairs));
listen(["pair"], () => list.select(currentPair()));
listen(["answers", "description"], () => list.draw());
corrections.events.addEventListener("change", () => list.draw());
viewEvents.addEventListener("change", () => list.select(currentPair()));
