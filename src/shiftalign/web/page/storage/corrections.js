// The pairs that the user has checked. Each is filed under its words, whichever file it came from.
//
// A correction is { source, target, links, possible, accepted, time }. One that was taken from a
// file, and not touched since, also has the id of that file's document as `origin`.

import { isSameJson } from "../dom.js";
import * as store from "./store.js";

const MAX_KEYS_READ_SINGLY = 100; // A judgement. If another tab changes more, all are read again.
const correctionsByKey = new Map();
const keysBySpacelessText = new Map();
let nLocalUpdates = 0;

/** Fires "change" whenever a correction is added, changed or removed, in this tab or another. */
export const events = new EventTarget();

/** Joins words with spaces, rewriting any word that would be lost, split or mistaken for "|||". */
function joinWords(words) {
  const nonEmptyWords = words.includes("") ? words.map((word) => word || "_") : words;
  // NUL stands in for the separator, so that the whole sentence is escaped in one pass.
  const escaped = nonEmptyWords.join("\0").replace(/\s/g, "_").replaceAll("|||", "¦¦¦");
  return escaped.replaceAll("\0", " ");
}

/** Returns the key of a pair, which is its words as the line `source ||| target`. */
export function keyOf({ source, target }) {
  return `${joinWords(source)} ||| ${joinWords(target)}`;
}

/** Removes the spaces, underscores and format characters in which two tokenisations may differ. */
export function withoutSpacing(text) {
  return text.replace(/[\s_\p{Cf}]/gu, "");
}

/** Returns the correction that has this key, or undefined. */
export function get(key) {
  return correctionsByKey.get(key);
}

/** Returns an iterator over the keys of all corrections. */
export function keys() {
  return correctionsByKey.keys();
}

/** Returns the number of corrections. */
export function count() {
  return correctionsByKey.size;
}

/** Lists all corrections as [key, correction], oldest first. */
export function entries() {
  return [...correctionsByKey].sort(([, first], [, second]) => first.time - second.time);
}

/** Returns a correction of the text `source ||| target`, however that was cut into words, or undefined. */
export function findIgnoringSpacing(text) {
  if (!keysBySpacelessText.size) return undefined;
  return correctionsByKey.get(keysBySpacelessText.get(withoutSpacing(text)));
}

/** Puts a correction in memory, or removes the key if `correction` is undefined. */
function setInMemory(key, correction) {
  if (correction) {
    correctionsByKey.set(key, correction);
    keysBySpacelessText.set(withoutSpacing(key), key);
  } else {
    correctionsByKey.delete(key);
  }
}

/**
 * Applies and stores a list of [key, correction]. An undefined correction removes its key.
 * Returns a promise of whether the browser saved them.
 */
export function saveUpdates(updates) {
  nLocalUpdates += 1;
  for (const [key, correction] of updates) setInMemory(key, correction);
  const saved = store.write((transaction) => {
    for (const [key, correction] of updates) transaction.set("corrections", key, correction);
    transaction.nativeTransaction.commit();
    return true;
  });
  events.dispatchEvent(new Event("change"));
  return saved;
}

/**
 * Returns a function for the undo history, which applies a list of [key, correction] or takes it back.
 * That function leaves alone any pair that another tab has changed in the meantime, and then returns false.
 */
export function undoableUpdates(updates) {
  const changes = updates.map(([key, after]) => ({ key, before: get(key), after }));
  return (isApplied) => {
    const safeUpdates = [];
    for (const { key, before, after } of changes) {
      const [expected, replacement] = isApplied ? [before, after] : [after, before];
      if (isSameJson(get(key), expected)) safeUpdates.push([key, replacement]);
    }
    if (safeUpdates.length) saveUpdates(safeUpdates);
    return safeUpdates.length === changes.length;
  };
}

/** Returns a promise of the stored [key, correction] of these keys. A removed key's correction is undefined. */
function readStored(changedKeys) {
  return store.read(async (transaction) => {
    if (changedKeys.length <= MAX_KEYS_READ_SINGLY) {
      return Promise.all(changedKeys.map(async (key) => [key, await transaction.get("corrections", key)]));
    }
    const stored = new Map(await transaction.entries("corrections"));
    return changedKeys.map((key) => [key, stored.get(key)]);
  });
}

/** Reads the corrections that another tab has changed. It starts again if this tab changes any meanwhile. */
async function reload(changedKeys) {
  const nUpdatesBefore = nLocalUpdates;
  const stored = await readStored(changedKeys);
  if (nLocalUpdates !== nUpdatesBefore) return reload(changedKeys);
  for (const [key, correction] of stored) setInMemory(key, correction);
  events.dispatchEvent(new Event("change"));
}

store.watch("corrections", reload);
for (const [key, correction] of await store.read((transaction) => transaction.entries("corrections"))) {
  setInMemory(key, correction);
}
