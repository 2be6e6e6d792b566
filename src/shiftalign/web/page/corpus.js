// The open file: its pairs, what the model says of them, and which one is on show.

import * as corrections from "./corrections.js";
import * as history from "./history.js";
import * as links from "./links.js";
import * as store from "./store.js";

/** Sends "file" when another is open, "pair" when another is on show, and "scores". */
export const events = new EventTarget();
export const corpus = { name: null, file: null, pairs: [], index: 0, model: null };

const tell = (name) => events.dispatchEvent(new Event(name));
const scoresOf = (name) => IDBKeyRange.bound([name], [name, Infinity]);
export const current = () => corpus.pairs[corpus.index];
export const textsOf = (pair) => pair.texts ?? [pair.source.join(" "), pair.target.join(" ")];

/** A raw pair takes the words with which it was once corrected. */
export function prepared(pair, index) {
  pair.index = index;
  pair.key = corrections.keyOf(pair);
  if (pair.texts && !pair.links && !pair.error && !corrections.get(pair.key)) {
    const earlier = corrections.ofSameText(pair.texts.join("|||"));
    if (earlier) Object.assign(pair, { source: earlier.source, target: earlier.target, key: corrections.keyOf(earlier) });
  }
  return pair;
}

export async function open(name, index = 0) {
  const file = name ? await store.get("files", name) : null;
  const pairs = file ? JSON.parse(file.pairs).map(prepared) : [];
  for (const { model, stamp, results } of file ? await store.values("scores", scoresOf(name)) : []) {
    if (stamp !== file.stamp || (corpus.model && model !== corpus.model)) continue;
    for (const result of results) if (pairs[result.index]?.key === result.key) pairs[result.index].result = result;
  }
  Object.assign(corpus, { name: file ? name : null, file, pairs, index: Math.max(0, Math.min(index, pairs.length - 1)) });
  store.place({ name: corpus.name, index: corpus.index });
  tell("file");
  tell("pair");
}

/** Stores a file under its name, or with none takes it away. */
export function save(name, file, keepsScores = false) {
  return store.write([["files", name, file], ...(keepsScores ? [] : [["scores", scoresOf(name)]])]);
}

export function go(index) {
  if (!corpus.pairs[index]) return;
  corpus.index = index;
  store.place({ name: corpus.name, index });
  tell("pair");
}

export function keepResults(pairs, answers, { name, file }) {
  const results = pairs.map((pair, k) => {
    const { links, score, error, warnings } = answers[k];
    return (pair.result = { index: pair.index, key: pair.key, links, score, error, warnings });
  });
  store.write([["scores", [name, pairs[0].index], { model: corpus.model, stamp: file.stamp, results }]]);
  tell("scores");
}

export const isChecked = (pair) => Boolean(corrections.get(pair.key));
export const scoreOf = (pair) => (pair.result?.error ? undefined : pair.result?.score ?? pair.score);
export const needsModel = (pair) => !pair.error && !pair.result && pair.score === undefined;

/** The links that a pair has until it is corrected, and whose they are. Null until the model has answered. */
export function startOf(pair) {
  if (pair.links) return { links: links.fromRecord(pair), from: "the file" };
  const earlier = pair.error ? null : corrections.ofSameText(pair.key);
  if (earlier && corrections.keyOf(earlier) !== pair.key) {
    const length = (word) => corrections.letters(word).length;
    return { links: links.carried(links.fromRecord(earlier), earlier, pair, length), from: "your correction of other words" };
  }
  return pair.result ? { links: links.fromRecord(pair.result), from: "the model" } : null;
}

export function linksOf(pair) {
  const correction = corrections.get(pair.key);
  return correction ? links.fromRecord(correction) : startOf(pair)?.links;
}

export function correction(pair, own, accepted) {
  const time = corrections.get(pair.key)?.time ?? Date.now();
  return { source: pair.source, target: pair.target, ...links.toRecord(own), accepted, time };
}

/** What a file's own checked links put into the gold. Reading that file again replaces it. */
export const imported = (pair, origin) => pair.checked && { ...correction(pair, links.fromRecord(pair), true), origin };

function change(label, pair, after) {
  const [apply, { name }] = [corrections.undoable([[pair.key, after]]), corpus];
  history.change(`${label}, in pair ${pair.index + 1}`, async (isDone) => {
    apply(isDone);
    if (name !== corpus.name) await open(name, pair.index);
    else if (corpus.index !== pair.index) go(pair.index);
    tell("edit");
  });
}

/** A pair is checked once the user says so, or for as long as its links differ from those it began with. */
export function edit(label, pair, own, accepts = false) {
  const [before, start] = [corrections.get(pair.key), startOf(pair)?.links];
  const isAsItBegan = (now) => Boolean(start) && links.areSame(now, start);
  // One that was corrected elsewhere may have come here with its corrected links.
  const accepted = accepts || Boolean(before && (before.accepted || isAsItBegan(links.fromRecord(before))));
  change(label, pair, accepted || !isAsItBegan(own) ? correction(pair, own, accepted) : undefined);
}

export const reset = (pair) => change("reset", pair, imported(pair, corpus.name));
