// Asks the server for the model's links and scores, and keeps the answers.

import { emit, listen, opened } from "../document/current.js";
import { byId } from "../dom.js";
import * as server from "../server.js";
import { AnswerCache } from "../storage/answers.js";
import { loadPosition, savePosition } from "../storage/position.js";

export const RETRY_DELAY_MS = 3000; // A judgement.
const glossTick = byId("gloss");
let results = new AnswerCache();

/** Returns the model's { links, score, error, warnings } for a pair, or undefined if it has not answered. */
export function resultOf(pair) {
  return results.get(pair.key);
}

/** Returns a promise that is kept once the stored results have been read. */
export function scoresLoaded() {
  return results.loaded;
}

/** Has the server align some pairs, and keeps the results. An AbortSignal may cancel it. */
export async function alignPairs(pairs, signal) {
  const cache = results; // The document or the choice of gloss may change before the server answers.
  const body = { pairs: pairs.map(({ source, target }) => ({ source, target })), gloss: glossTick.checked };
  const answer = await server.post("page/align", body, signal);
  cache.add(pairs.map((pair, index) => [pair.key, answer.results[index]]));
  emit("answers");
}

/** Switches to the results that this model gave for the open document, under the present choice of gloss. */
function loadResults() {
  const { identity } = server.model;
  results = new AnswerCache(
    opened.id,
    "links",
    (glossTick.checked ? [...identity, "gloss"] : identity).join(),
  );
  results.loaded.then(() => emit("answers"));
}

byId("gloss-choice").hidden = !server.model.can_gloss;
glossTick.checked = Boolean(server.model.can_gloss && (server.model.gloss || loadPosition().gloss));
glossTick.onchange = () => {
  savePosition({ gloss: glossTick.checked });
  loadResults();
  emit("pair");
};
listen(["document"], loadResults);
