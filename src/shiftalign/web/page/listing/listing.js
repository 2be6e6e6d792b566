// Decides which of the open document's pairs are listed, and in what order. Both views show this listing.

import { currentPair, goToPair, isStillOpen, listen, opened } from "../document/current.js";
import { isInDoubt } from "../document/rows.js";
import { byId, clamp, formatCount, formatNumber } from "../dom.js";
import { openFindingsOf, reviewOf } from "../review/findings.js";
import * as corrections from "../storage/corrections.js";
import { loadPositionIn, savePositionIn } from "../storage/position.js";
import { currentView, focusView, events as viewEvents } from "../views.js";
import { isChecked, scoreOf } from "../words/pair_links.js";
import { filterNamed, listsAll, refreshFilterMenu } from "./filters.js";
import { searchFor } from "./search.js";

// Both are judgements.
const RESORT_DELAY_MS = 2000; // Arriving answers must not move the rows all the time.
const RECOUNT_DELAY_MS = 100; // Counting waits until the answer to a key has been painted.

// Each order gives a pair a number, and the lowest comes first. A pair that has none yet comes last.
const SORT_VALUES = {
  risk: (pair) => -reviewOf(pair)?.risk,
  doubt: (pair) =>
    currentView() === "sentences" && pair.confidence !== undefined ? pair.confidence : scoreOf(pair),
};

/** Fires "change" when other pairs are listed, or in another order. */
export const events = new EventTarget();

/** The `pairs` that are listed, and the settings that chose them: the filter, the order and the search. */
export const listing = { pairs: [], only: "", order: "", search: "" };

let sortedPairs = [];
let sortValueBySlot = new Map(); // A value is kept once it is known, so that a pair stays in its place when it is edited.
let keptSlot = null; // The slot of the current pair, if the user has been shown that pair under these settings.
let isResortScheduled = false;
let isRecountScheduled = false;

/** Returns the number by which a pair is sorted. */
function sortValueOf(pair) {
  if (sortValueBySlot.has(pair.slot)) return sortValueBySlot.get(pair.slot);
  const value = SORT_VALUES[listing.order](pair);
  if (!Number.isFinite(value)) return Number.MAX_VALUE;
  sortValueBySlot.set(pair.slot, value);
  return value;
}

/** Sorts the pairs as the user chose, and lists them. */
function sortPairs() {
  const values = listing.order ? opened.pairs.map(sortValueOf) : null;
  sortedPairs = values
    ? opened.pairs.toSorted((first, second) => values[first.index] - values[second.index])
    : opened.pairs;
  filterPairs();
}

/** Lists the pairs that match the search and the filter. The current pair stays, so that mending it does not hide it. */
function filterPairs() {
  const [passesFilter, passesSearch] = [filterNamed(listing.only).matches, searchFor(listing.search)];
  const current = currentPair();
  const keepsCurrent = Boolean(current) && current.slot === keptSlot;
  listing.pairs = sortedPairs.filter(
    (pair) => (keepsCurrent && pair === current) || (passesFilter(pair) && passesSearch(pair)),
  );
  if (listing.pairs.includes(current)) keptSlot = current.slot;
  events.dispatchEvent(new Event("change"));
  scheduleRecount();
}

/** Shows how many pairs are listed, and how many of them all are checked, in doubt, left out or found at fault. */
function showCounts() {
  const { pairs } = opened;
  const listedPart = listing.pairs.length < pairs.length ? `${formatNumber(listing.pairs.length)} of ` : "";
  const parts = [listedPart + formatCount(pairs.length, "pair")];
  if (currentView() === "words") parts.push(`${formatNumber(pairs.filter(isChecked).length)} checked`);
  else if (opened.description?.kind === "paired")
    parts.push(`${formatNumber(pairs.filter(isInDoubt).length)} in doubt`);
  const nLeftOut = pairs.filter((pair) => pair.isLeftOut).length;
  if (nLeftOut) parts.push(`${formatNumber(nLeftOut)} left out`);
  byId("listed").textContent = parts.join(", ");

  const findings = pairs.flatMap(openFindingsOf);
  const nErrors = findings.filter(({ severity }) => severity === "error").length;
  byId("found").textContent =
    `${formatCount(nErrors, "error")}, ${formatCount(findings.length - nErrors, "warning")}`;
  refreshFilterMenu(listing.only);
}

/** Updates the counts after a short wait. */
function scheduleRecount() {
  if (isRecountScheduled) return;
  isRecountScheduled = true;
  setTimeout(() => {
    isRecountScheduled = false;
    showCounts();
  }, RECOUNT_DELAY_MS);
}

/** Sorts the pairs again after a wait. */
function scheduleResort() {
  if (isResortScheduled) return;
  isResortScheduled = true;
  setTimeout(() => {
    isResortScheduled = false;
    sortPairs();
  }, RESORT_DELAY_MS);
}

/** Returns true if some pairs may be hidden, or out of the document's order. */
export function isRearranged() {
  return !listsAll(listing.only) || Boolean(listing.order || listing.search);
}

/** Returns true if the listing depends on the pairs' reviews. */
export function needsReviews() {
  return listing.order === "risk" || Boolean(filterNamed(listing.only).needsReview);
}

/** Changes some of the settings `only`, `order` and `search`, remembers them, and lists the pairs afresh. */
export function changeListing(settings) {
  Object.assign(listing, settings);
  const { only, order, search } = listing;
  if (opened.id) savePositionIn(opened.id, { only, order, search });
  byId("order").value = order;
  if (byId("search").value !== search) byId("search").value = search;
  keptSlot = null;
  if ("order" in settings) sortValueBySlot = new Map();
  sortPairs();
}

/** Lists the pairs after the current one, and then those before it. */
export function otherListedPairs() {
  const position = listing.pairs.indexOf(currentPair());
  return [...listing.pairs.slice(position + 1), ...listing.pairs.slice(0, Math.max(0, position))];
}

/** Yields all pairs in the order the user is likely to reach them. Some come more than once. */
export function* upcomingPairs(pairsInSight) {
  if (currentPair()) yield currentPair();
  yield* pairsInSight.filter(isStillOpen);
  yield* otherListedPairs();
  if (listing.pairs.length < opened.pairs.length) yield* opened.pairs;
}

/** Goes to the pair that is so many rows further down the list, or up if the number is negative. */
export function moveBy(nRows) {
  const position = listing.pairs.indexOf(currentPair());
  const newPosition = position < 0 ? 0 : clamp(position + nRows, 0, listing.pairs.length - 1);
  goToPair(listing.pairs[newPosition]?.index);
}

/** Goes to the first listed pair. */
function goToFirst() {
  goToPair(listing.pairs[0]?.index);
}

byId("search").oninput = ({ target }) => changeListing({ search: target.value });
byId("search").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  const isNumber = /^#\d+$/.test(listing.search.trim());
  goToFirst();
  if (isNumber && listing.pairs.length) changeListing({ search: "" }); // The user wants that place, with its neighbours.
  goToPair(opened.index);
  focusView();
};
for (const setting of ["only", "order"]) {
  byId(setting).onchange = ({ target }) => {
    changeListing({ [setting]: target.value });
    if (target.value) goToFirst();
    else goToPair(opened.index);
  };
}
listen(["document"], () => {
  const { only = "", order = "", search = "" } = loadPositionIn(opened.id);
  changeListing({ only, order, search });
});
listen(["pairs"], sortPairs);
listen(["pair"], () => {
  keptSlot = currentPair()?.slot;
  if (!listsAll(listing.only) || listing.search) filterPairs();
});
listen(["answers"], () => {
  if (!listsAll(listing.only)) filterPairs();
  if (listing.order) scheduleResort();
  scheduleRecount();
});
corrections.events.addEventListener("change", () =>
  listsAll(listing.only) ? scheduleRecount() : filterPairs(),
);
viewEvents.addEventListener("change", () => {
  sortValueBySlot = new Map();
  sortPairs();
});
