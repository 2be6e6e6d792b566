// The checked pairs. Each is known by its words, whichever file it came from.

import { say } from "./dom.js";
import * as store from "./store.js";

const VERSION_1 = "shiftalign.1.pair.";
const byKey = new Map();
const byLetters = new Map();

export const changes = new EventTarget();

/** As `source ||| target` has it. A word must stay one word, and must not be taken for the bars. */
export function asText(words) {
  const whole = words.includes("") ? words.map((word) => word || "_") : words;
  return whole.join("\0").replace(/\s/g, "_").replaceAll("|||", "¦¦¦").replaceAll("\0", " ");
}

export const keyOf = ({ source, target }) => `${asText(source)} ||| ${asText(target)}`;
export const letters = (text) => text.replace(/[\s_\p{Cf}]/gu, "");

export const get = (key) => byKey.get(key);
export const keys = () => byKey.keys();
export const count = () => byKey.size;
export const entries = () => [...byKey].sort((a, b) => a[1].time - b[1].time);

/** A correction of the same text, cut into other words. */
export const ofSameText = (text) => (byLetters.size ? byKey.get(byLetters.get(letters(text))) : undefined);

function hold(key, correction) {
  if (!correction) return byKey.delete(key);
  byKey.set(key, correction);
  byLetters.set(letters(key), key);
}

/** `updates` are [key, correction], where no correction forgets the pair. */
function put(updates) {
  for (const [key, correction] of updates) hold(key, correction);
  store.write(updates.map(([key, correction]) => ["corrections", key, correction]));
  changes.dispatchEvent(new Event("change"));
  navigator.storage?.persist?.();
}

/** For the history. It leaves alone any pair that another tab has changed since. */
export function undoable(updates) {
  const steps = updates.map(([key, after]) => [key, get(key), after || undefined]);
  return (isDone) => {
    const moves = steps.map(([key, before, after]) => (isDone ? [key, before, after] : [key, after, before]));
    const fitting = moves.filter(([key, from]) => JSON.stringify(get(key)) === JSON.stringify(from));
    say("page-note", fitting.length < moves.length ? "Another tab has changed that since, so it was left as it is." : "");
    put(fitting.map(([key, , to]) => [key, to]));
  };
}

/** Version 1 is left where it is. Each of its values is taken once, so that a forgotten pair stays so. */
async function migrate() {
  const taken = new Set(await store.keys("migrated"));
  const updates = [];
  for (const name of Object.keys(localStorage).filter((own) => own.startsWith(VERSION_1))) {
    const value = localStorage.getItem(name);
    if (taken.has(name + value)) continue;
    const [source, target] = JSON.parse(name.slice(VERSION_1.length));
    const { links, time } = JSON.parse(value);
    const correction = { source, target, links, possible: [], accepted: true, time };
    updates.push(["corrections", keyOf(correction), correction], ["migrated", name + value, true]);
  }
  await store.write(updates);
}

async function load() {
  const stored = await store.values("corrections");
  byKey.clear();
  for (const correction of stored) hold(keyOf(correction), correction);
}

await migrate();
await load();
store.watch("corrections", async (keys) => {
  if (keys.length > 100) await load();
  else for (const key of keys) hold(key, await store.get("corrections", key));
  changes.dispatchEvent(new Event("change"));
});
