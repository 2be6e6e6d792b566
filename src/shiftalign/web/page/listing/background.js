// Has the server align and review the open document's pairs in the background, from the current pair onwards.

import { listen, opened } from "../document/current.js";
import { textsOf } from "../document/rows.js";
import { byId, formatNumber, showMessage } from "../dom.js";
import { comparePairs, needsComparing, needsReview, reviewPairs, reviewsLoaded } from "../review/findings.js";
import { table } from "../sentences/table.js";
import { currentView, events as viewEvents } from "../views.js";
import { list } from "../words/list.js";
import { needsModel } from "../words/pair_links.js";
import { findMissingWords, needsWords } from "../words/pair_words.js";
import { RETRY_DELAY_MS, alignPairs, scoresLoaded } from "../words/scoring.js";
import { listing, needsReviews, upcomingPairs } from "./listing.js";

// These are judgements. A small batch keeps the server free for the pair that the user is looking at.
const MAX_BATCH_CHARACTERS = 8000;
const SCORING = { verb: "score", maxPairs: 32, isWaiting: needsModel, run: alignPairs };
const REVIEWING = { verb: "review", maxPairs: 12, isWaiting: needsReview, run: reviewPairs };
let isPaused = false;
let isRunning = false;

/** Returns true if the user can see or sort by the word links' scores. */
function wantsScores() {
  const sortsByScore = listing.order === "doubt" && opened.description?.kind !== "paired";
  return currentView() === "words" || sortsByScore;
}

/** Lists the tasks that are wanted, with the most urgent first. */
function wantedTasks() {
  if (!wantsScores()) return [REVIEWING];
  return needsReviews() ? [REVIEWING, SCORING] : [SCORING, REVIEWING];
}

/** Returns the next few pairs that are waiting for a task. */
function nextBatch({ isWaiting, maxPairs }) {
  const batch = new Set();
  let nCharacters = 0;
  for (const pair of upcomingPairs((currentView() === "words" ? list : table).itemsInSight())) {
    if (batch.has(pair) || !isWaiting(pair)) continue;
    batch.add(pair);
    nCharacters += textsOf(pair.row).join("").length;
    if (batch.size === maxPairs || nCharacters > MAX_BATCH_CHARACTERS) break;
  }
  return [...batch];
}

/** Returns a function that makes the next request, or undefined if nothing is left to ask. */
function nextRequest() {
  if (wantsScores() && opened.pairs.some(needsWords)) return findMissingWords;
  for (const task of wantedTasks()) {
    const batch = nextBatch(task);
    if (batch.length) return () => task.run(batch);
  }
  return needsComparing() ? comparePairs : undefined;
}

/** Makes request after request until none is left, the user pauses, or the tab is hidden. */
async function workInBackground() {
  refreshProgress();
  if (isRunning) return;
  isRunning = true;
  while (!isPaused && !document.hidden) {
    await Promise.all([scoresLoaded(), reviewsLoaded()]);
    const request = nextRequest();
    if (!request) break;
    try {
      await request();
      showMessage("background-error", "");
    } catch (error) {
      if (error.name === "AbortError") continue;
      showMessage("background-error", `Some pairs are not reviewed or scored yet. ${error.message}`);
      await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
    }
  }
  isRunning = false;
  showMessage("background-error", "");
  refreshProgress();
}

/** Updates the counts of pairs that are still waiting, and the Pause button. */
function refreshProgress() {
  const parts = [];
  for (const { verb, isWaiting } of wantedTasks()) {
    const nWaiting = opened.pairs.reduce((count, pair) => count + (isWaiting(pair) ? 1 : 0), 0);
    if (nWaiting) parts.push(`${formatNumber(nWaiting)} to ${verb}`);
  }
  if (!parts.length && needsComparing()) parts.push("Comparing the pairs");
  byId("progress").textContent = parts.join(", ");
  byId("progress").classList.toggle("busy", parts.length > 0 && !isPaused);
  byId("pause").hidden = !parts.length;
  byId("pause").textContent = isPaused ? "Go on" : "Pause";
}

byId("pause").onclick = () => {
  isPaused = !isPaused;
  workInBackground();
};
listen(["pairs", "answers", "description"], workInBackground);
byId("order").addEventListener("change", workInBackground);
viewEvents.addEventListener("change", workInBackground);
document.addEventListener("visibilitychange", workInBackground);
