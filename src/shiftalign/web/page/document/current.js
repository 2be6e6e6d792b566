// The open document, its pairs, and which of them is the current one.
//
// A pair is an object that stands for one row while the document is open. It has a copy of the row's
// fields, the `row` itself, its `slot`, and its `index` among the pairs. Other modules cache what they
// work out on it, which is safe because a row that changes gets a new pair.

import { clamp, isSameJson } from "../dom.js";
import { loadDocument } from "../storage/documents.js";
import { loadPositionIn, savePosition, savePositionIn } from "../storage/position.js";
import { isHeader } from "./rows.js";

/**
 * Fires "document" when a document opens, "description" when its languages or glossary change,
 * "pairs" when there are new pairs, "pair" when another becomes the current one, and "answers" when
 * the server has said more about some.
 */
export const events = new EventTarget();

/** The open document. `changes` maps each changed slot to its rows. With none open, `id` is null. */
export const opened = {
  id: null,
  description: null,
  files: {},
  originalRows: [],
  changes: new Map(),
  pairs: [],
  index: 0,
};

let pairsBySlot = [];
let latestOpening = null;

/** Fires some of this module's events, in order. */
export function emit(...eventNames) {
  for (const name of eventNames) events.dispatchEvent(new Event(name));
}

/** Calls `listener` on each of the named events. */
export function listen(eventNames, listener) {
  for (const name of eventNames) events.addEventListener(name, () => listener());
}

/** Returns the current pair, or undefined if no document is open. */
export function currentPair() {
  return opened.pairs[opened.index];
}

/** Returns true if a pair is still in the open document, and has not been replaced by an edit. */
export function isStillOpen(pair) {
  return opened.pairs[pair.index] === pair;
}

/** Returns the language tag of one side of the open document, or null if it is not known. */
export function languageOf(side) {
  return opened.description?.langs[side] ?? null;
}

/** Creates the pairs of one slot. Those whose rows have not changed are kept. */
function rebuildSlot(slot) {
  const original = opened.originalRows[slot];
  const rows = opened.changes.get(slot) ?? (original ? [original] : []);
  const oldPairs = pairsBySlot[slot] ?? [];
  pairsBySlot[slot] = rows.map((row) => oldPairs.find((pair) => pair.row === row) ?? { ...row, row, slot });
}

/** Lists and numbers the pairs of all slots, and makes the one nearest to `index` the current one. */
function renumberPairs(index) {
  opened.pairs = pairsBySlot.flat();
  opened.pairs.forEach((pair, newIndex) => {
    pair.index = newIndex;
  });
  opened.index = clamp(index, 0, opened.pairs.length - 1);
}

/**
 * Opens the stored document with this id, where the user left it. With no id, nothing is left open.
 * If that document has been closed, the open one stays, and this returns a promise of false.
 */
export async function openDocument(id) {
  const thisOpening = (latestOpening = Symbol());
  const stored = id ? await loadDocument(id) : null;
  if (id && !stored) return false;
  if (thisOpening !== latestOpening) return true;
  Object.assign(opened, {
    id: id ?? null,
    description: stored?.description ?? null,
    files: stored?.contents.files ?? {},
    originalRows: JSON.parse(stored?.contents.rows ?? "[]"),
    changes: new Map(stored?.changes),
  });
  pairsBySlot = [];
  for (const slot of [...opened.originalRows.keys(), ...opened.changes.keys()]) rebuildSlot(slot);
  renumberPairs(loadPositionIn(id).index ?? opened.originalRows.findIndex((row) => !isHeader(row)));
  savePosition({ documentId: opened.id });
  emit("document", "pairs", "pair");
  return true;
}

/**
 * Puts a list of [slot, rows] into the open document, in memory only. Undefined rows restore the original.
 * The pair at `index` becomes the current one. By default the current pair stays, wherever it moves.
 */
export function setSlots(slotRows, index) {
  const previousPair = currentPair();
  const changedSlots = slotRows.filter(([slot, rows]) => !isSameJson(rows, opened.changes.get(slot)));
  if (!changedSlots.length) return;
  for (const [slot, rows] of changedSlots) {
    if (rows) opened.changes.set(slot, rows);
    else opened.changes.delete(slot);
    rebuildSlot(slot);
  }
  renumberPairs(index ?? opened.index);
  if (index === undefined && isStillOpen(previousPair)) opened.index = previousPair.index;
  savePositionIn(opened.id, { index: opened.index });
  emit("pairs");
  if (currentPair() !== previousPair) emit("pair");
}

/** Makes the pair at this index the current one, if there is such a pair. */
export function goToPair(index) {
  if (!opened.pairs[index]) return;
  opened.index = index;
  savePositionIn(opened.id, { index });
  emit("pair");
}
