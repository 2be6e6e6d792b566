// An IndexedDB transaction whose reads can be awaited.

/** Returns a promise of the result of an IndexedDB request. */
export function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Returns the range of all keys that are lists starting with these values. */
export function keysStartingWith(...values) {
  return IDBKeyRange.bound(values, [...values, []]); // A list sorts after every number and string.
}

/** Reads and writes the stores of one transaction. The browser ends it if its user awaits anything else. */
export class Transaction {
  /** The [store name, key] of each write so far. */
  changedKeys = [];

  constructor(nativeTransaction) {
    this.nativeTransaction = nativeTransaction;
  }

  /** Returns a promise of the value that a store has under a key, or of undefined. */
  get(storeName, key) {
    return resultOf(this.nativeTransaction.objectStore(storeName).get(key));
  }

  /** Returns a promise of a store's [key, value] entries: all of them, or those in a range of keys. */
  async entries(storeName, keyRange) {
    const store = this.nativeTransaction.objectStore(storeName);
    const [keys, values] = await Promise.all([
      resultOf(store.getAllKeys(keyRange)),
      resultOf(store.getAll(keyRange)),
    ]);
    return keys.map((key, index) => [key, values[index]]);
  }

  /** Stores a value under a key, or deletes the key if the value is undefined. */
  set(storeName, key, value) {
    const store = this.nativeTransaction.objectStore(storeName);
    if (value === undefined) store.delete(key);
    else store.put(value, key);
    this.changedKeys.push([storeName, key]);
  }

  /** Deletes every entry of a store that is in a range of keys. */
  deleteRange(storeName, keyRange) {
    this.nativeTransaction.objectStore(storeName).delete(keyRange);
  }
}
