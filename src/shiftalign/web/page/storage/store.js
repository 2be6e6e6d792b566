// Keeps the user's work in the browser's IndexedDB, so that it outlives a reload.
// docs/formats.md describes what is stored. A change to it needs a new version and a migration.

import { byId, showMessage } from "../dom.js";
import { migrateVersion2 } from "./migration_2.js";
import { Transaction, resultOf } from "./transaction.js";

export const DATABASE_VERSION = 3;
const STORE_NAMES = ["corrections", "migrated", "descriptions", "contents", "changes", "answers"];
const otherTabs = new BroadcastChannel("shiftalign");
const database = await openDatabase();
let nUnfinishedWrites = 0;
let hasFailedToSave = false;

/** Opens the database, and creates or migrates it if need be. If the browser refuses, tells the user and throws. */
async function openDatabase() {
  const request = indexedDB.open("shiftalign", DATABASE_VERSION);
  request.onblocked = () => {
    showMessage(
      "page-error",
      "Another tab has an older version of this page open. Close or reload it, and this one will go on.",
    );
  };
  request.onupgradeneeded = ({ oldVersion }) => {
    const { result: newDatabase, transaction } = request;
    for (const name of STORE_NAMES) {
      if (!newDatabase.objectStoreNames.contains(name)) newDatabase.createObjectStore(name);
    }
    if (oldVersion === 2)
      migrateVersion2(newDatabase, new Transaction(transaction)).catch(() => transaction.abort());
  };
  try {
    const openedDatabase = await resultOf(request);
    showMessage("page-error", "");
    return openedDatabase;
  } catch (error) {
    showMessage(
      "page-error",
      `The page cannot use this browser's storage, so it cannot run: ${error.message}`,
    );
    document.body.inert = false;
    throw error;
  }
}

/** Calls `work` with a read-only Transaction, and returns what it returns. */
export function read(work) {
  return work(new Transaction(database.transaction(STORE_NAMES)));
}

/** Counts a write that has started (1) or ended (-1), and marks the page while any is unfinished. */
function countUnfinishedWrite(step) {
  nUnfinishedWrites += step;
  byId("work").toggleAttribute("data-saving", nUnfinishedWrites > 0);
}

/**
 * Calls `work` with a Transaction, whose writes are saved all or none, and tells the other tabs of them.
 * Returns a promise of what `work` returns. If the browser refuses to save, tells the user and gives undefined.
 */
export async function write(work) {
  const nativeTransaction = database.transaction(STORE_NAMES, "readwrite");
  const transaction = new Transaction(nativeTransaction);
  const ended = new Promise((resolve, reject) => {
    nativeTransaction.oncomplete = resolve;
    nativeTransaction.onabort = () => reject(nativeTransaction.error);
  });
  countUnfinishedWrite(1);
  try {
    const [result] = await Promise.all([work(transaction), ended]);
    otherTabs.postMessage(transaction.changedKeys);
    return result;
  } catch (error) {
    hasFailedToSave = true;
    const cause = nativeTransaction.error?.name === "QuotaExceededError" ? "its storage is full" : error;
    showMessage(
      "page-error",
      `The browser did not save that: ${cause}. Download your work before you leave.`,
    );
    return undefined;
  } finally {
    countUnfinishedWrite(-1);
  }
}

/** Stores a value that can be computed again, so that nobody needs to hear if it is lost. */
export function writeToCache(storeName, key, value) {
  new Transaction(database.transaction(storeName, "readwrite")).set(storeName, key, value);
}

/** Calls `listener` with the changed keys whenever another tab writes to a store. */
export function watch(storeName, listener) {
  otherTabs.addEventListener("message", ({ data: changes }) => {
    const changedKeys = changes.filter(([name]) => name === storeName).map(([, key]) => key);
    if (changedKeys.length) listener(changedKeys);
  });
}

/** Returns true if leaving the page now could lose a change. */
export function hasUnsavedWork() {
  return hasFailedToSave || nUnfinishedWrites > 0;
}
