// Exchanges the source and the target of a document that was made of two files. All its work turns round too.

import { byId, formatCount, isRepeated, runWithStatus } from "../dom.js";
import * as corrections from "../storage/corrections.js";
import { loadDescriptions, loadDocument, newId } from "../storage/documents.js";
import { areSameLinks, linksFromRecord } from "../words/links.js";
import { listen, opened } from "./current.js";
import { showNotes } from "./notes.js";
import { textsOf } from "./rows.js";
import { changeShelf, fingerprintsOf, nameForFiles } from "./shelf.js";

// Swapping turns an omission into an addition.
const SWAPPED_CHECKS = { omission: "addition", addition: "omission" };

/** Returns a copy of a list of [i, j, ...] links, in which each runs the other way. */
function swapLinks(links) {
  return links?.map(([i, j, ...probability]) => [j, i, ...probability]);
}

/** Returns the record that dismisses the same finding once the sides are exchanged. */
function swapDismissal({ check, source, target, words, nSourceWords }) {
  return {
    check: SWAPPED_CHECKS[check] ?? check,
    words: [...words.slice(nSourceWords), ...words.slice(0, nSourceWords)],
    source: target,
    target: source,
    nSourceWords: words.length - nSourceWords,
  };
}

/** Returns a copy of a row or a correction with its two sides exchanged. */
function swapSides(record) {
  return {
    ...record,
    source: record.target,
    target: record.source,
    texts: record.texts?.toReversed(),
    sides: record.sides?.toReversed(),
    links: swapLinks(record.links),
    possible: swapLinks(record.possible),
    context: undefined, // It describes each side in the server's own terms.
    dismissed: record.dismissed?.map(swapDismissal),
  };
}

/** Returns the corrections of a stored document's rows, both as they were read and as they now are, by key. */
function correctionsIn({ contents, changes }) {
  const found = new Map();
  for (const row of [...JSON.parse(contents.rows), ...changes.flatMap(([, rows]) => rows)]) {
    const ofSameWords = row.source && corrections.get(corrections.keyOf(row));
    const correction = ofSameWords ?? corrections.findIgnoringSpacing(textsOf(row).join("|||"));
    if (correction) found.set(corrections.keyOf(correction), correction);
  }
  return found;
}

/**
 * Returns a promise of { updates, nConflicts }: the [key, correction] that turn a document's checked pairs round.
 * A pair that another document has is kept the old way round too. No other checked pair is overwritten.
 */
async function swapCorrections(stored, swappedId) {
  const keysUsedElsewhere = new Set();
  for (const { id } of await loadDescriptions()) {
    const other = id !== stored.description.id && (await loadDocument(id));
    for (const key of other ? correctionsIn(other).keys() : []) keysUsedElsewhere.add(key);
  }
  const [removals, additions] = [[], []];
  let nConflicts = 0;
  for (const [key, correction] of correctionsIn(stored)) {
    const swapped = swapSides(correction);
    if (swapped.origin === stored.description.id) swapped.origin = swappedId;
    const swappedKey = corrections.keyOf(swapped);
    const existing = swappedKey === key ? undefined : corrections.get(swappedKey);
    if (existing && !areSameLinks(linksFromRecord(existing), linksFromRecord(swapped))) {
      nConflicts += 1;
      continue;
    }
    if (!keysUsedElsewhere.has(key) && !existing) removals.push([key, undefined]);
    if (!existing) additions.push([swappedKey, swapped]);
  }
  return { updates: [...new Map([...removals, ...additions])], nConflicts };
}

/** Exchanges the two values of an option such as "en,fr". A single value holds for both files. */
function swapOption(value = "") {
  return value.split(",").reverse().join();
}

/** Replaces the open document by one with its sides exchanged, as one undoable change. */
async function swapOpenDocument() {
  const stored = await loadDocument(opened.id);
  const { description: previous, contents, changes } = stored;
  const files = { ...contents.files, text: contents.files.translation, translation: contents.files.text };
  const { langs, encoding, swap } = previous.options;
  const description = {
    ...previous,
    id: newId(),
    name: await nameForFiles(files, previous.id),
    langs: previous.langs.toReversed(),
    options: {
      ...previous.options,
      langs: swapOption(langs),
      encoding: swapOption(encoding),
      swap: files.links ? !swap : swap,
    },
    fingerprints: await fingerprintsOf(files),
    formatted: previous.formatted?.toReversed(),
    replaces: previous.id,
  };
  const swapped = {
    description,
    contents: { rows: JSON.stringify(JSON.parse(contents.rows).map(swapSides)), files },
    changes: changes.map(([slot, rows]) => [slot, rows.map(swapSides)]),
  };
  const { updates, nConflicts } = await swapCorrections(stored, description.id);
  const wasSwapped = await changeShelf(`swapped ${previous.name}`, {
    removed: [stored],
    added: [swapped],
    updates,
  });
  if (wasSwapped && nConflicts) {
    showNotes([
      `Already checked this way round with other links, which are shown: ${formatCount(nConflicts, "pair")}.`,
    ]);
  }
}

listen(["document"], () => {
  byId("swap-files").hidden = !opened.files.translation;
});
byId("swap-files").onclick = (event) => {
  if (!isRepeated(event) && byId("open-busy").hidden) runWithStatus("open", "Swapping…", swapOpenDocument);
};
