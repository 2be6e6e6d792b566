// The panel around the current pair's links: its title, state, score and findings, and the buttons for going on.

import { directionOf } from "../direction.js";
import { currentPair, goToPair, languageOf, listen, opened } from "../document/current.js";
import { textsOf } from "../document/rows.js";
import { announce, byId, element, formatNumber, isRepeated, runWithStatus, showMessage } from "../dom.js";
import { moveBy, otherListedPairs } from "../listing/listing.js";
import { stepToFinding } from "../review/commands.js";
import { createFindingItems, markedText } from "../review/display.js";
import { needsReview, openFindingsOf, reviewPairs, reviewsLoaded } from "../review/findings.js";
import * as corrections from "../storage/corrections.js";
import { currentView, events as viewEvents } from "../views.js";
import * as editor from "./editor.js";
import { editLinks, initialLinks, isChecked, linksOf, needsModel, resetPair, scoreOf } from "./pair_links.js";
import { findMissingWords, needsWords } from "./pair_words.js";
import { RETRY_DELAY_MS, alignPairs, resultOf, scoresLoaded } from "./scoring.js";

const MAX_ID_CHARACTERS = 40; // A judgement. The title shows no more of a pair's id.
let pendingRequests = new AbortController();
let reviewFailure = "";
let shownFindings = "";

/** Shows the current pair. It asks the server for the links if it needs them, and then for the findings. */
async function showCurrentPair() {
  const pair = currentPair();
  pendingRequests.abort();
  pendingRequests = new AbortController();
  const { signal } = pendingRequests;
  reviewFailure = shownFindings = "";
  if (currentView() !== "words") return;
  editor.showNewPair();
  if (!pair) return;
  refreshPanel();
  announce(
    [byId("pair-title").textContent, byId("state").textContent, ...textsOf(pair.row)]
      .filter(Boolean)
      .join(". "),
  );

  await runWithStatus("pair", linksOf(pair) || pair.error ? "" : "Aligning…", () => fetchLinks(pair, signal));
  if (signal.aborted) return;
  if (!linksOf(pair) && !pair.error) {
    setTimeout(() => signal.aborted || showCurrentPair(), RETRY_DELAY_MS);
    return;
  }
  if (!editor.isReady()) editor.rebuild();
  await fetchReview(pair, signal);
}

/** Has the server find a pair's words and links if it needs that. Throws an error to show if it cannot be aligned. */
async function fetchLinks(pair, signal) {
  if (needsWords(pair)) await findMissingWords(signal);
  await scoresLoaded();
  signal.throwIfAborted();
  if (pair.error) throw new Error(`This pair has no words to link: ${pair.error}`);
  if (needsModel(pair)) await alignPairs([pair], signal);
  if (resultOf(pair)?.error) throw new Error(`The model gave no links: ${resultOf(pair).error}`);
}

/** Has the server review a pair if it needs that, and shows a failure in place of the findings. */
async function fetchReview(pair, signal) {
  try {
    await reviewsLoaded();
    if (needsReview(pair) && !signal.aborted) await reviewPairs([pair], signal);
  } catch (error) {
    if (signal.aborted) return;
    reviewFailure = error.message;
    refreshPanel();
  }
}

/** Updates the current pair's title, state, score, buttons and findings. */
function refreshPanel() {
  const pair = currentPair();
  if (!pair || currentView() !== "words") return;
  const correction = corrections.get(pair.key);
  const initial = initialLinks(pair);
  const score = scoreOf(pair);
  const id = pair.id ? ` (id ${pair.id.slice(0, MAX_ID_CHARACTERS)})` : "";
  byId("pair-title").textContent =
    `Pair ${formatNumber(pair.index + 1)} of ${formatNumber(opened.pairs.length)}${id}`;
  const uncheckedText = initial ? `Unchecked, from ${initial.from}` : "";
  showMessage("state", correction ? "Checked" : uncheckedText);
  byId("state").classList.toggle("checked", Boolean(correction));
  byId("score").textContent = score === undefined ? "" : `Score ${score.toFixed(2)}`;
  byId("accept").disabled = !linksOf(pair);
  byId("reset").disabled = !correction || !initial || correction.origin === opened.id;
  showFindings(pair);
}

/** Shows a pair's findings under its two sentences with their faults marked, and the model's warnings. */
function showFindings(pair) {
  const notes = [...(resultOf(pair)?.warnings ?? [])];
  if (pair.isLeftOut) notes.push("This pair is left out.");
  if (needsReview(pair) && reviewFailure) notes.push(`This pair could not be reviewed: ${reviewFailure}`);
  const items = [
    ...createFindingItems(pair),
    ...notes.map((note) => element("li", { className: "finding" }, note)),
  ];
  const markedSentences = (openFindingsOf(pair).length ? textsOf(pair.row) : []).map((text, side) =>
    element("p", { dir: directionOf(text, languageOf(side)) }, ...markedText(pair, side, text)),
  );
  const children = [...markedSentences, element("ul", {}, ...items)];
  const markup = children.map((child) => child.outerHTML).join("");
  if (markup !== shownFindings) byId("reasons").replaceChildren(...children); // Otherwise a click on a button could be lost.
  shownFindings = markup;
  byId("reasons").hidden = !items.length;
}

/** Goes to the next unchecked pair in the list, or tells the user that there is none. */
export function goToNextUnchecked() {
  const needsChecking = (pair) => !pair.error && !pair.isLeftOut && !isChecked(pair);
  const next = otherListedPairs().find(needsChecking);
  if (next) {
    goToPair(next.index);
    return;
  }
  byId("hint").textContent = opened.pairs.some(needsChecking)
    ? "No other pair in the list is unchecked."
    : "Every pair is checked.";
  announce(byId("hint").textContent);
}

/** Marks the current pair as checked by the user with the links that it has, and goes to the next unchecked pair. */
export function acceptAndGoOn() {
  const pair = currentPair();
  const correction = corrections.get(pair.key);
  if (!correction?.accepted || correction.origin)
    editLinks("accepted", pair, linksOf(pair), { accept: true });
  goToNextUnchecked();
}

byId("accept").onclick = (event) => isRepeated(event) || acceptAndGoOn();
byId("reset").onclick = () => resetPair(currentPair());
byId("previous").onclick = () => moveBy(-1);
byId("next").onclick = () => moveBy(1);
byId("next-unchecked").onclick = goToNextUnchecked;
byId("next-finding").onclick = () => stepToFinding(1);
listen(["pair", "description"], showCurrentPair);
listen(["answers", "pairs"], refreshPanel);
viewEvents.addEventListener("change", showCurrentPair);
corrections.events.addEventListener("change", () => {
  if (currentView() !== "words") return;
  if (editor.isReady() && linksOf(currentPair())) editor.draw();
  else editor.rebuild();
  refreshPanel();
});
