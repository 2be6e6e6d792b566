// Aligns the open file's pairs in the background, from the one on show onwards.

import { corpus, current, events, keepResults, needsModel } from "./corpus.js";
import { $ } from "./dom.js";
import { upcoming } from "./list.js";
import * as server from "./server.js";

const BATCH_PAIRS = 32;
const BATCH_WORDS = 1500;
const RETRY_MS = 3000;
let isPaused = false;
let isRunning = false;

export async function align(pairs, signal) {
  const { name, file } = corpus;
  const body = { pairs: pairs.map(({ source, target }) => ({ source, target })) };
  const { results } = await server.post("align/batch", body, signal);
  keepResults(pairs, results, { name, file });
}

function nextBatch() {
  const batch = [];
  let nWords = 0;
  for (const pair of upcoming()) {
    if (!needsModel(pair) || (pair === current() && !pair.links)) continue; // The editor asks for that one.
    batch.push(pair);
    nWords += pair.source.length + pair.target.length;
    if (batch.length === BATCH_PAIRS || nWords > BATCH_WORDS) break;
  }
  return batch;
}

async function run() {
  if (isRunning) return;
  isRunning = true;
  for (let batch; !isPaused && !document.hidden && (batch = nextBatch()).length; ) {
    await align(batch).catch(() => new Promise((resolve) => setTimeout(resolve, RETRY_MS)));
  }
  isRunning = false;
}

function refresh() {
  const nLeft = corpus.pairs.filter(needsModel).length;
  $("scored").textContent = nLeft ? `${nLeft.toLocaleString("en")} still to score` : "";
  $("scored").classList.toggle("busy", nLeft > 0 && !isPaused);
  $("pause").hidden = !nLeft;
  $("pause").textContent = isPaused ? "Go on" : "Pause";
}

$("pause").onclick = () => {
  isPaused = !isPaused;
  refresh();
  run();
};
for (const name of ["file", "scores"]) events.addEventListener(name, refresh);
events.addEventListener("pair", run);
document.addEventListener("visibilitychange", run);
