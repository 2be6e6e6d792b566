// Reads and writes stored documents. A document is a file of pairs, two paired files, or the typed pairs.
//
// A stored document is { description, contents, changes }:
//   description  has its `id`, `name`, `kind` ("file", "paired" or "typed"), `langs`, and how it was read.
//   contents     has the user's `files`, and the `rows` that were read from them as JSON text. It never changes.
//   changes      lists [slot, rows]. A slot is the index of an original row, and its rows stand in that row's
//                place: none after a merge, and several after a split. So an edit saves only what it touches.

import { isSameJson } from "../dom.js";
import * as store from "./store.js";
import { keysStartingWith } from "./transaction.js";

/** Returns a new random id. */
export function newId() {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}

/** Returns a promise of the descriptions of all documents, in the order of their names. */
export async function loadDescriptions() {
  const entries = await store.read((transaction) => transaction.entries("descriptions"));
  return entries
    .map(([, description]) => description)
    .sort((first, second) => first.name.localeCompare(second.name));
}

/** Returns a promise of a document's description and changes, as a transaction sees them. */
async function readWork(transaction, id) {
  const description = await transaction.get("descriptions", id);
  const entries = await transaction.entries("changes", keysStartingWith(id));
  return { description, changes: entries.map(([[, slot], rows]) => [slot, rows]) };
}

/** Returns a promise of a document's description and changes. The description is undefined if it is closed. */
export function loadWork(id) {
  return store.read((transaction) => readWork(transaction, id));
}

/** Returns a promise of the whole stored document with this id, or of null. */
export function loadDocument(id) {
  return store.read(async (transaction) => {
    const work = await readWork(transaction, id);
    return work.description ? { ...work, contents: await transaction.get("contents", id) } : null;
  });
}

/**
 * Deletes some stored documents and adds others, all or none, and returns a promise of whether it did.
 * It does nothing if a document that is to be deleted has changed since it was loaded.
 */
export function exchangeDocuments(removed, added) {
  return store.write(async (transaction) => {
    for (const { description, changes } of removed) {
      if (!isSameJson(await readWork(transaction, description.id), { description, changes })) return false;
    }
    for (const { description } of added) {
      if (await transaction.get("descriptions", description.id)) return false;
    }
    for (const {
      description: { id },
    } of removed) {
      for (const storeName of ["descriptions", "contents"]) transaction.set(storeName, id, undefined);
      for (const storeName of ["changes", "answers"])
        transaction.deleteRange(storeName, keysStartingWith(id));
    }
    for (const { description, contents, changes } of added) {
      transaction.set("descriptions", description.id, description);
      transaction.set("contents", description.id, contents);
      for (const [slot, rows] of changes) transaction.set("changes", [description.id, slot], rows);
    }
    return true;
  });
}

/**
 * Saves a list of { slot, before, after }, all or none, and returns a promise of whether it did.
 * It does nothing unless every slot still holds `before`. Undefined stands for the slot's original row.
 */
export function replaceSlots(id, replacements) {
  return store.write(async (transaction) => {
    if (!(await transaction.get("descriptions", id))) return false;
    for (const { slot, before } of replacements) {
      if (!isSameJson(await transaction.get("changes", [id, slot]), before)) return false;
    }
    for (const { slot, after } of replacements) transaction.set("changes", [id, slot], after);
    return true;
  });
}

/** Sets one field of a description if it still holds `before`, and returns a promise of whether it did. */
export function replaceField(id, field, before, after) {
  return store.write(async (transaction) => {
    const description = await transaction.get("descriptions", id);
    if (!description || !isSameJson(description[field], before)) return false;
    transaction.set("descriptions", id, { ...description, [field]: after });
    return true;
  });
}
