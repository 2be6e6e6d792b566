// Lets the user type in the sentences of one row, and saves that text when they leave the row.
//
// Each sentence on screen is an editable element that knows its `side` and `sentenceIndex`.

import { replacePairs } from "../document/changes.js";
import { isStillOpen, opened } from "../document/current.js";
import { decisionsOf, joinSentences, newSentence, sidesOf, textsOf } from "../document/rows.js";
import { byId, isSameJson, notify } from "../dom.js";
import { isChecked } from "../words/pair_links.js";

const tableElement = byId("table");

/** The row that has the caret, as { pair, rowElement, typedIn }, or null. `typedIn` is a Set of its sentences. */
let draft = null;

/** Returns the pair whose text has the caret, or undefined. */
export function draftPair() {
  return draft?.pair;
}

/** Returns true if the user has typed something that is not yet saved. */
function hasUnsavedText() {
  return Boolean(draft?.typedIn.size);
}

/** Returns the text inside a node. A browser may keep a line break as an element, and add one more at the end. */
function textInside(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  return node.nodeName === "BR" ? "\n" : [...node.childNodes].map(textInside).join("");
}

/** Returns the { side, sentenceIndex, offset } of the caret, or null if it is not in a sentence. */
export function caretPosition() {
  const sentenceElement = document.activeElement;
  const { focusNode, focusOffset } = getSelection();
  if (!draft || !sentenceElement.isContentEditable || !sentenceElement.contains(focusNode)) return null;
  const textBefore = new Range();
  textBefore.setStart(sentenceElement, 0);
  textBefore.setEnd(focusNode, focusOffset);
  const { side, sentenceIndex } = sentenceElement;
  return { side, sentenceIndex, offset: textInside(textBefore.cloneContents()).length };
}

/** Returns the sides of the row that has the caret, exactly as they now are on screen. */
function typedSides({ pair, typedIn }) {
  const sides = sidesOf(pair.row).map((sentences) => [...sentences]);
  for (const sentenceElement of typedIn) {
    const { side, sentenceIndex } = sentenceElement;
    const sentence = sides[side][sentenceIndex] ?? newSentence("");
    const typedText = textInside(sentenceElement).toWellFormed();
    const hasSpareBreak =
      sentenceElement.lastChild?.nodeName === "BR" ||
      (typedText.endsWith("\n\n") && !sentence.text.endsWith("\n\n"));
    const text = hasSpareBreak ? typedText.slice(0, -1) : typedText;
    // Only a localisation file, or a text that came with line breaks, is known to be able to hold them.
    const keepsBreaks = pair.context?.memory_type || textsOf(pair.row).join().includes("\n");
    sides[side][sentenceIndex] = { ...sentence, text: keepsBreaks ? text : text.replace(/[\n\t]/g, " ") };
  }
  return sides;
}

/** Returns sides without their emptied sentences. In a file of pairs, the spaces at the ends of a text are kept. */
export function tidySides(sides) {
  const isPaired = opened.description.kind === "paired";
  return sides.map((sentences) =>
    sentences
      .filter(({ text }) => text.trim())
      .map((sentence) => (isPaired ? { ...sentence, text: sentence.text.trim() } : sentence)),
  );
}

/** Returns the row that a pair has once its sides are these. A file's row that is typed back is its original again. */
function rowWithSides({ row, slot }, sides) {
  const { isLeftOut } = row;
  if (opened.description.kind === "paired")
    return { sides, confidence: row.confidence, isEdited: true, isLeftOut };
  const original = opened.originalRows[slot];
  if (original && isSameJson(textsOf(original), sides.map(joinSentences)))
    return { ...original, ...decisionsOf({ isLeftOut }) };
  return { sides, id: row.id, context: row.context, isEdited: true, isLeftOut };
}

/** Ends the typing without saving it, and returns the sides as they were typed, or null if nothing was typed. */
export function takeTypedSides() {
  const sides = hasUnsavedText() ? typedSides(draft) : null;
  const hadCaret = draft?.rowElement.contains(document.activeElement);
  draft = null;
  if (hadCaret) {
    getSelection().removeAllRanges();
    tableElement.focus({ preventScroll: true });
  }
  return sides;
}

/** Saves typed sides as a pair's text, and returns true if that changed it. Text that cannot be saved is shown to the user. */
export function saveTypedSides(pair, typed) {
  const sides = tidySides(typed);
  const texts = sides.map(joinSentences);
  if (isSameJson(sides, sidesOf(pair.row))) return false;
  if (!isStillOpen(pair)) {
    notify(`Another tab has changed that pair, so this text was not saved:\n${texts.join("\n")}`);
    return false;
  }
  if (!texts.some(Boolean)) {
    notify("A pair needs some text. To drop this one, leave it out.");
    return false;
  }
  if (isChecked(pair)) notify("The links that you checked stay in the gold, with the text as it was.");
  replacePairs(
    "edited the text",
    { start: pair.index, nRemoved: 1, added: [rowWithSides(pair, sides)] },
    pair.index,
  );
  return true;
}

/** Ends the typing and saves it. Returns true if that changed the pair. */
export function finishDraft() {
  if (!draft) return false;
  const { pair } = draft;
  const sides = takeTypedSides();
  const hasChanged = Boolean(sides) && saveTypedSides(pair, sides);
  tableElement.dispatchEvent(new Event("draftend"));
  return hasChanged;
}

/** Starts a draft for the row of a sentence that has just got the caret, unless it has one. */
export function startDraft(sentenceElement) {
  const rowElement = sentenceElement.closest("[role=row]");
  if (draft?.rowElement !== rowElement) draft = { pair: rowElement.item, rowElement, typedIn: new Set() };
}

tableElement.addEventListener("input", ({ target }) => {
  startDraft(target);
  draft.typedIn.add(target);
});
tableElement.addEventListener("focusout", ({ relatedTarget }) => {
  const staysInText = relatedTarget?.isContentEditable && draft?.rowElement.contains(relatedTarget);
  const isOnlyAnotherWindow = !document.hasFocus() && !hasUnsavedText();
  if (!staysInText && !isOnlyAnotherWindow) finishDraft();
});
document.addEventListener("visibilitychange", () => hasUnsavedText() && finishDraft());
