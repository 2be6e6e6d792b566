// Changes the open document's rows and description, in ways that are saved and can be undone.
//
// A change shows at once. It is then saved only if no other tab has changed the same rows, so two
// tabs can never drop or double a sentence between them.

import { isSameJson } from "../dom.js";
import * as history from "../history.js";
import { loadWork, replaceField, replaceSlots } from "../storage/documents.js";
import * as store from "../storage/store.js";
import { emit, goToPair, openDocument, opened, setSlots } from "./current.js";

let nLocalChanges = 0;

/** Brings the open document up to date with the database. It starts again if this tab changes it meanwhile. */
async function reloadWork() {
  const { id } = opened;
  const nChangesBefore = nLocalChanges;
  if (!id) return;
  const { description, changes } = await loadWork(id);
  if (id !== opened.id || !description) return;
  if (nLocalChanges !== nChangesBefore) return reloadWork();
  const storedRows = new Map(changes);
  const slots = new Set([...storedRows.keys(), ...opened.changes.keys()]);
  setSlots([...slots].map((slot) => [slot, storedRows.get(slot)]));
  if (!isSameJson(description, opened.description)) {
    opened.description = description;
    emit("description");
  }
}

/** Shows and saves a list of { slot, before, after }, and returns a promise of false if a slot had other rows. */
async function applyReplacements(id, replacements, index) {
  if (id !== opened.id) await openDocument(id);
  const isUpToDate = replacements.every(({ slot, before }) => isSameJson(opened.changes.get(slot), before));
  if (id !== opened.id || !isUpToDate) return false;
  nLocalChanges += 1;
  const saving = replaceSlots(id, replacements);
  setSlots(
    replacements.map(({ slot, after }) => [slot, after]),
    index,
  );
  const wasSaved = await saving;
  if (wasSaved === false) await reloadWork();
  return wasSaved;
}

/** Gives slots new rows as one undoable change with this label, and makes the pair at `index` the current one. */
function changeSlots(label, rowsBySlot, index) {
  const { id, index: previousIndex } = opened;
  const replacements = [...rowsBySlot].map(([slot, after]) => ({
    slot,
    before: opened.changes.get(slot),
    after,
  }));
  const reversals = replacements.map(({ slot, before, after }) => ({ slot, before: after, after: before }));
  let isFirstTime = true;
  return history.perform(`${label}, in pair ${previousIndex + 1}`, async (isApplied) => {
    const showsItsPair = !isFirstTime;
    isFirstTime = false;
    const wasSaved = await applyReplacements(
      id,
      isApplied ? replacements : reversals,
      isApplied ? index : previousIndex,
    );
    if (showsItsPair && wasSaved && id === opened.id) goToPair(opened.index);
    return wasSaved;
  });
}

/**
 * Replaces `nRemoved` pairs from index `start` by the rows `added`, as one undoable change with this label.
 * The pair at `index` then becomes the current one.
 */
export function replacePairs(label, { start, nRemoved, added }, index = opened.index) {
  const removed = opened.pairs.slice(start, start + nRemoved);
  const [firstSlot, lastSlot] = [removed[0].slot, removed.at(-1).slot];
  // The empty slots between are included, so that the change is refused if another tab has filled one.
  const rowsBySlot = new Map();
  for (let slot = firstSlot; slot <= lastSlot; slot++) rowsBySlot.set(slot, []);
  for (const pair of opened.pairs) {
    if (pair.index === start) {
      added.forEach((row, offset) => rowsBySlot.get((removed[offset] ?? removed.at(-1)).slot).push(row));
    }
    if (!removed.includes(pair)) rowsBySlot.get(pair.slot)?.push(pair.row);
  }
  return changeSlots(label, rowsBySlot, index);
}

/** Gives one pair's row new values for some fields, as one undoable change with this label. */
export function changePair(label, pair, fields) {
  return replacePairs(
    label,
    { start: pair.index, nRemoved: 1, added: [{ ...pair.row, ...fields }] },
    pair.index,
  );
}

/** Adds a row at the end of the open document, as one undoable change with this label. */
export function appendRow(label, row) {
  const newSlot = Math.max(opened.originalRows.length - 1, ...opened.changes.keys()) + 1;
  return changeSlots(label, new Map([[newSlot, [row]]]), opened.pairs.length);
}

/** Gives one field of the open document's description a new value, as one undoable change with this label. */
export function changeDescription(label, field, value) {
  const { id, description } = opened;
  const values = [description[field], value];
  return history.perform(label, async (isApplied) => {
    const wasSaved = await replaceField(id, field, ...(isApplied ? values : values.toReversed()));
    if (id === opened.id) await reloadWork();
    else if (wasSaved) await openDocument(id);
    return wasSaved;
  });
}

store.watch("changes", (keys) => keys.some(([id]) => id === opened.id) && reloadWork());
store.watch("descriptions", (ids) => ids.includes(opened.id) && reloadWork());
