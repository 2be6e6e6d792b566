// Copies what version 1 of the page kept in localStorage, and leaves the originals there.
// Each thing is copied only once, so that what the user then removes does not come back.

import { openFiles } from "../document/opening.js";
import * as corrections from "./corrections.js";
import * as store from "./store.js";

const CORRECTION_PREFIX = "shiftalign.1.pair.";
const OPEN_PAIRS_KEY = "shiftalign.1.open";

/** Copies the corrections that have not been copied before. */
async function copyCorrections(alreadyCopied) {
  const updates = [];
  const newlyCopied = [];
  for (const [name, value] of Object.entries(localStorage)) {
    if (!name.startsWith(CORRECTION_PREFIX) || alreadyCopied.has(name + value)) continue;
    const [source, target] = JSON.parse(name.slice(CORRECTION_PREFIX.length));
    const { links, time } = JSON.parse(value);
    const correction = { source, target, links, possible: [], accepted: true, time };
    updates.push([corrections.keyOf(correction), correction]);
    newlyCopied.push(name + value);
  }
  if (updates.length && (await corrections.saveUpdates(updates))) await markAsCopied(newlyCopied);
}

/** Opens the pairs that were open in version 1 as a file of their own. */
async function openEarlierPairs() {
  const pairs = JSON.parse(localStorage.getItem(OPEN_PAIRS_KEY));
  const lines = pairs.map(({ source, target }) => `${JSON.stringify({ source, target })}\n`);
  const words = pairs.some((pair) => pair.raw) ? "raw" : "split";
  await openFiles({ text: new File(lines, "Earlier pairs.jsonl") }, { words });
  await markAsCopied([OPEN_PAIRS_KEY]);
}

/** Records that these things have been copied. */
function markAsCopied(names) {
  return store.write((transaction) => names.forEach((name) => transaction.set("migrated", name, true)));
}

/** Copies the corrections and the open pairs of version 1, if this browser has any. */
export async function migrateVersion1() {
  const alreadyCopied = new Map(await store.read((transaction) => transaction.entries("migrated")));
  await copyCorrections(alreadyCopied);
  if (localStorage.getItem(OPEN_PAIRS_KEY) && !alreadyCopied.has(OPEN_PAIRS_KEY)) await openEarlierPairs();
}
