// What outlives a reload: the browser's IndexedDB. docs/formats.md has the format.

import { say } from "./dom.js";

const STORES = ["corrections", "migrated", "files", "scores", "documents"];
const channel = new BroadcastChannel("shiftalign");

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const opening = indexedDB.open("shiftalign", 2);
opening.onupgradeneeded = () => STORES.forEach((name) => opening.result.createObjectStore(name));
const database = await done(opening).catch((error) => {
  say("page-error", `This browser will not store anything, so the page cannot run: ${error.message}`);
  document.body.inert = false;
  throw error;
});
let hasFailed = false;

const reading = (name) => database.transaction(name).objectStore(name);
export const get = (name, key) => done(reading(name).get(key));
export const keys = (name) => done(reading(name).getAllKeys());
export const values = (name, range) => done(reading(name).getAll(range));

/** `changes` are [store, key, value], where no value deletes. All are saved, or none. */
export function write(changes) {
  if (!changes.length) return Promise.resolve();
  const transaction = database.transaction([...new Set(changes.map(([name]) => name))], "readwrite");
  for (const [name, key, value] of changes) {
    if (value) transaction.objectStore(name).put(value, key);
    else transaction.objectStore(name).delete(key);
  }
  transaction.commit();
  return new Promise((resolve) => {
    transaction.oncomplete = () => {
      channel.postMessage(changes.filter(([name]) => name !== "scores").map(([name, key]) => [name, key]));
      resolve();
    };
    transaction.onabort = () => {
      hasFailed = true;
      const cause = transaction.error?.name === "QuotaExceededError" ? "its storage is full" : transaction.error;
      say("page-error", `The browser did not save that: ${cause}. Download your work before you leave.`);
      resolve();
    };
  });
}

/** Calls `listener` with the keys that another tab has changed in a store. */
export function watch(name, listener) {
  channel.addEventListener("message", ({ data }) => {
    const changed = data.filter(([own]) => own === name).map(([, key]) => key);
    if (changed.length) listener(changed);
  });
}

/** Where the user is: this tab's own place, or else that of the last one used. */
export function place(changes) {
  const key = "shiftalign.2.place";
  const now = { ...JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key)), ...changes };
  try {
    if (changes) for (const storage of [sessionStorage, localStorage]) storage.setItem(key, JSON.stringify(now));
  } catch {
    // It is only a convenience.
  }
  return now;
}

addEventListener("beforeunload", (event) => hasFailed && event.preventDefault());
