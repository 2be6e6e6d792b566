// Shows the listed pairs as a table, with each sentence editable and each fault marked.

import { directionOf } from "../direction.js";
import { currentPair, goToPair, isStillOpen, languageOf, listen, opened } from "../document/current.js";
import { SIDE_NAMES, isInDoubt, sidesOf } from "../document/rows.js";
import { byId, element, formatNumber, isInSight } from "../dom.js";
import { events as listingEvents, listing } from "../listing/listing.js";
import { VirtualList } from "../listing/virtual_list.js";
import { createFindingItems, createReviewBadge, markedText } from "../review/display.js";
import { reviewOf } from "../review/findings.js";
import { currentView, events as viewEvents } from "../views.js";
import { draftPair, finishDraft, startDraft } from "./draft.js";

const ESTIMATED_ROW_PIXELS = 64;
const MAX_ID_CHARACTERS = 80; // A judgement.
const tableElement = byId("table");
let lastPointerType = "";

export const table = new VirtualList(tableElement, {
  createRow,
  estimatedHeight: ESTIMATED_ROW_PIXELS,
  positionAttribute: "aria-rowindex",
  heldItem: draftPair,
});

/** Returns why one side of a pair cannot be edited, or undefined if it can. */
export function whyReadOnly(pair, side) {
  if (pair.read_only) return `This pair cannot be edited: ${pair.read_only}.`;
  const isFixedSide = opened.description.writeBack?.sides[side] === false;
  return isFixedSide ? `In this kind of file the ${SIDE_NAMES[side]} cannot be edited.` : undefined;
}

/** Creates the element of one sentence. */
function createSentence(pair, side, sentenceIndex, { text, isCut }, offset) {
  const language = languageOf(side);
  const properties = {
    className: "sentence-text",
    dir: directionOf(text, language),
    lang: language?.replaceAll("_", "-") ?? "",
  };
  const sentence = element(
    "div",
    { ...properties, side, sentenceIndex },
    ...markedText(pair, side, text, offset),
  );
  sentence.classList.toggle("is-cut", Boolean(isCut));
  if (!whyReadOnly(pair, side)) {
    const ariaLabel = `Pair ${pair.index + 1}, ${SIDE_NAMES[side]} sentence ${sentenceIndex + 1}`;
    Object.assign(sentence, {
      contentEditable: "plaintext-only",
      role: "textbox",
      ariaLabel,
      tabIndex: -1,
      spellcheck: false,
    });
  }
  return sentence;
}

/** Creates the cell of one side of a pair. An empty side has one empty sentence, in which the user can type. */
function createSideCell(pair, sentences, side) {
  let offset = 0;
  const elements = (sentences.length ? sentences : [{ text: "" }]).map((sentence, sentenceIndex) => {
    if (sentenceIndex > 0) offset += sentences[sentenceIndex - 1].text.length + sentence.joint.length;
    return createSentence(pair, side, sentenceIndex, sentence, offset);
  });
  return element("div", { className: `side ${SIDE_NAMES[side]}`, role: "gridcell" }, ...elements);
}

/** Lists the [class name, text] of the labels that give a pair's state. The model's confidence holds only until an edit. */
function stateLabels(pair) {
  const labels = [];
  if (pair.isLeftOut) labels.push(["left-out", "Left out"]);
  if (pair.isEdited) labels.push(["edited", "Edited"]);
  if (pair.isAccepted) labels.push(["accepted", "Accepted"]);
  if (isInDoubt(pair)) labels.push(["doubt", "In doubt"]);
  if (pair.confidence !== undefined && !pair.isEdited)
    labels.push(["confidence", `Sure ${pair.confidence.toFixed(2)}`]);
  if (pair.read_only && !pair.error) labels.push(["locked", "Locked"]);
  if (pair.context?.plural_key) labels.push(["plural", "Plural form"]);
  const risk = reviewOf(pair)?.risk;
  if (listing.order === "risk" && risk !== undefined) labels.push(["risk", `Risk ${risk.toFixed(2)}`]);
  return labels;
}

/** Creates the row of a pair. */
function createRow(pair) {
  const labels = stateLabels(pair).map(([kind, text]) =>
    element("span", { className: `state is-${kind}` }, text),
  );
  const number = element("span", { className: "number" }, formatNumber(pair.index + 1));
  const cells = [
    element("div", { className: "status", role: "gridcell" }, number, createReviewBadge(pair), ...labels),
    ...sidesOf(pair.row).map((sentences, side) => createSideCell(pair, sentences, side)),
  ];
  if (pair.id)
    cells.push(
      element("div", { className: "pair-id", role: "gridcell" }, pair.id.slice(0, MAX_ID_CHARACTERS)),
    );
  const findingItems = createFindingItems(pair);
  if (findingItems.length)
    cells.push(
      element("div", { className: "findings", role: "gridcell" }, element("ul", {}, ...findingItems)),
    );
  const row = element("div", { id: `pair-row-${pair.index}`, className: "pair-row", role: "row" }, ...cells);
  row.classList.toggle("is-left-out", Boolean(pair.isLeftOut));
  return row;
}

/** Scrolls the table, and the page if need be, until the current pair is in sight. */
export function revealCurrentRow() {
  table.select(currentPair());
  table.rowOf(currentPair())?.scrollIntoView({ block: "nearest" });
}

/** Returns true if any part of the current pair's text or findings can be seen. */
export function isCurrentRowInSight() {
  const parts = table.rowOf(currentPair())?.querySelectorAll(".number, .sentence-text, .finding") ?? [];
  return [...parts].some((part) => isInSight(part, tableElement));
}

/** Puts the caret at the end of the last sentence of one side of the current pair. */
export function placeCaret(side) {
  const sentence = table.rowOf(currentPair()).querySelector(`.${SIDE_NAMES[side]} > :last-child`);
  sentence.focus();
  getSelection().selectAllChildren(sentence);
  getSelection().collapseToEnd();
}

/** Shows the pairs that are listed now. */
function showListing() {
  if (draftPair() && !isStillOpen(draftPair())) finishDraft();
  if (currentView() !== "sentences") return;
  tableElement.ariaRowCount = listing.pairs.length;
  byId("nothing-listed").hidden = listing.pairs.length > 0;
  table.setItems(listing.pairs);
}

/** Selects the row that a click or a caret has come to. */
function selectRowOf(target) {
  const pair = target.closest("[role=row]")?.item;
  if (pair && pair !== currentPair() && isStillOpen(pair)) goToPair(pair.index);
}

/** Lets the first tap on a row only select it, so that looking at pairs does not bring up a phone's keyboard. */
function keepCaretOutOnFirstTap(event) {
  if (lastPointerType !== "touch" || event.target.closest("[role=row]")?.item === currentPair()) return;
  event.preventDefault();
  finishDraft();
}

tableElement.addEventListener("pointerdown", ({ pointerType }) => {
  lastPointerType = pointerType;
});
tableElement.addEventListener("mousedown", keepCaretOutOnFirstTap); // A tap ends in this event, which gives the focus.
tableElement.addEventListener("focusin", ({ target }) => {
  if (!target.isContentEditable) return;
  startDraft(target);
  selectRowOf(target);
});
tableElement.addEventListener("click", ({ target }) => selectRowOf(target));
tableElement.addEventListener("input", () => table.draw());
tableElement.addEventListener("draftend", () => table.draw());
listingEvents.addEventListener("change", showListing);
listen(["pair"], () => table.select(currentPair()));
listen(["answers", "description"], () => table.draw());
viewEvents.addEventListener("change", () => table.select(currentPair()));
