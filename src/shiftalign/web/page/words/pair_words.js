// Gives each pair its words, and the key under which its checked links are filed.
// A row from a file has its words already. The server finds those of an edited row, or of paired sentences.

import { emit, listen, opened } from "../document/current.js";
import { textRecordOf, textsOf } from "../document/rows.js";
import * as server from "../server.js";
import * as corrections from "../storage/corrections.js";

let wordsByText = new Map();

/** Returns the text by which the words of a pair's sentences are cached. */
function textKeyOf(pair) {
  return JSON.stringify(textsOf(pair.row));
}

/**
 * Gives a pair that has words its key, in place, and returns it.
 * A raw pair that was once corrected under another tokenisation takes the words of that correction.
 */
export function giveKey(pair) {
  pair.key = corrections.keyOf(pair);
  const mayChangeWords = pair.texts && !pair.links && !pair.error && !corrections.get(pair.key);
  const earlier = mayChangeWords && corrections.findIgnoringSpacing(pair.texts.join("|||"));
  if (earlier)
    Object.assign(pair, { source: earlier.source, target: earlier.target, key: corrections.keyOf(earlier) });
  return pair;
}

/** Returns true if a pair is waiting for the server to find its words. */
export function needsWords(pair) {
  return pair.key === undefined;
}

/** Gives their keys to all pairs whose words are known. */
function giveKeys() {
  for (const pair of opened.pairs) {
    if (!needsWords(pair)) continue;
    const found = pair.sides && wordsByText.size > 0 && wordsByText.get(textKeyOf(pair));
    if (found) Object.assign(pair, found, opened.description.raw ? { texts: textsOf(pair.row) } : {});
    if (pair.source) giveKey(pair);
  }
}

/** Has the server find the words of all pairs that lack them. An AbortSignal may cancel it. */
export async function findMissingWords(signal) {
  const [pairs, cache] = [opened.pairs.filter(needsWords), wordsByText];
  if (!pairs.length) return;
  const body = { raw: opened.description.raw, pairs: pairs.map(({ row }) => textRecordOf(row)) };
  const { pairs: found } = await server.post("page/words", body, signal);
  pairs.forEach((pair, index) => cache.set(textKeyOf(pair), found[index]));
  giveKeys();
  emit("answers");
}

listen(["document"], () => {
  wordsByText = new Map();
  giveKeys();
});
listen(["pairs"], giveKeys);
