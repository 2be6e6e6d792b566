// Caches the server's answers about the open document's pairs, so that a reload does not ask again.

import { newId } from "./documents.js";
import * as store from "./store.js";
import { keysStartingWith } from "./transaction.js";

/** Holds one kind of answer, such as "links", for one document and one setting, such as the model. */
export class AnswerCache {
  #answers = new Map();

  /** A promise that is kept once the stored answers have been read. */
  loaded;

  constructor(documentId, kind, setting) {
    Object.assign(this, { documentId, kind, setting });
    this.loaded = documentId ? this.#load() : Promise.resolve();
  }

  /** Reads the stored answers that were given under the same setting. */
  async #load() {
    const keyRange = keysStartingWith(this.documentId, this.kind);
    for (const [, { setting, entries }] of await store.read((transaction) =>
      transaction.entries("answers", keyRange),
    )) {
      if (setting !== this.setting) continue;
      for (const [key, answer] of entries) this.#answers.set(key, answer);
    }
  }

  /** Returns the answer under this key, or undefined. */
  get(key) {
    return this.#answers.get(key);
  }

  /** Adds and stores a list of [key, answer]. */
  add(entries) {
    for (const [key, answer] of entries) this.#answers.set(key, answer);
    store.writeToCache("answers", [this.documentId, this.kind, newId()], { setting: this.setting, entries });
  }
}
