// Adds the checked links that a file brings to the gold. They never overwrite what is there without a question.

import { opened } from "../document/current.js";
import { byId, formatCount } from "../dom.js";
import * as history from "../history.js";
import * as corrections from "../storage/corrections.js";
import { areSameLinks, linksFromRecord } from "./links.js";
import { correctionFromFile } from "./pair_links.js";
import { giveKey } from "./pair_words.js";

/**
 * Returns the [key, correction] updates that add the checked rows of a document to the corrections.
 * If these rows are a new reading of the document `replacedId`, what that added and nobody has touched is removed.
 */
export function goldUpdates(rows, documentId, replacedId) {
  const updates = new Map();
  for (const [key, correction] of replacedId ? corrections.entries() : []) {
    if (correction.origin === replacedId) updates.set(key, undefined);
  }
  const checkedPairs = rows.filter((row) => row.checked).map((row) => giveKey({ ...row }));
  checkedPairs.forEach((pair, index) => {
    const existing = updates.has(pair.key) ? updates.get(pair.key) : corrections.get(pair.key);
    if (existing) return;
    const time = Date.now() + index / checkedPairs.length; // The fraction keeps the file's order.
    updates.set(pair.key, { ...correctionFromFile(pair, documentId), time });
  });
  return [...updates];
}

/** Lists the sentences that tell the user what these updates do to the gold. */
export function describeGoldUpdates(updates) {
  const nAdded = updates.filter(([, correction]) => correction).length;
  const nRemoved = updates.length - nAdded;
  const notes = [];
  if (nAdded) notes.push(`Taken as checked, and added to the gold: ${formatCount(nAdded, "pair")}.`);
  if (nRemoved)
    notes.push(
      `Removed from the gold, since only the earlier reading gave them: ${formatCount(nRemoved, "pair")}.`,
    );
  return notes;
}

/**
 * Offers to take the open file's links wherever the browser has others, and returns the notes that say so.
 * `onTaken` is called if the user takes them.
 */
export function offerFileLinks(onTaken) {
  const repeatedPairs = [];
  const conflictingPairs = [];
  for (const pair of opened.pairs) {
    const correction = pair.links && corrections.get(pair.key);
    if (!correction || areSameLinks(linksFromRecord(pair), linksFromRecord(correction))) continue;
    if (correction.origin === opened.id) repeatedPairs.push(pair);
    else conflictingPairs.push(pair);
  }
  const notes = [];
  if (repeatedPairs.length) {
    const number = repeatedPairs[0].index + 1;
    notes.push(
      `Pair ${number} repeats an earlier one with other links. A pair has one set of links, and the first are shown.`,
    );
  }
  const conflictCount = formatCount(conflictingPairs.length, "pair");
  if (conflictingPairs.length)
    notes.push(`For ${conflictCount} this browser has other links than the file, and shows its own.`);
  byId("take-links").hidden = !conflictingPairs.length;
  byId("take-links").onclick = () => {
    if (
      !confirm(
        `Give up the checked links of ${conflictCount} for the file's? Undo brings them back until this tab is reloaded.`,
      )
    )
      return;
    const updates = conflictingPairs.map((pair) => [pair.key, correctionFromFile(pair, opened.id)]);
    history.perform("took the file's links", corrections.undoableUpdates(updates));
    onTaken();
  };
  return notes;
}
