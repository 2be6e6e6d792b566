// What stands around the pair on show: its state, the model's answer, doubts, and going on.

import { corpus, current, edit, events, isChecked, linksOf, needsModel, reset, scoreOf, startOf, textsOf } from "./corpus.js";
import * as corrections from "./corrections.js";
import { $, busy, element, say, speak } from "./dom.js";
import * as editor from "./editor.js";
import * as list from "./list.js";
import { align } from "./scoring.js";
import * as server from "./server.js";

const RETRY_MS = 3000;
let request = new AbortController();

async function show() {
  const pair = current();
  request.abort();
  const { signal } = (request = new AbortController());
  $("desk").hidden = !pair;
  editor.build(true);
  if (!pair) return;
  refresh();
  speak([$("pair-title").textContent, $("state").textContent, ...textsOf(pair)].filter(Boolean).join(". "));
  await busy("pair", linksOf(pair) || pair.error ? "" : "Aligning…", async () => {
    if (pair.error) throw new Error(`This pair cannot be read: ${pair.error}`);
    if (needsModel(pair)) await align([pair], signal);
    if (pair.result?.error) throw new Error(`The model gave no links: ${pair.result.error}`);
  });
  if (signal.aborted || pair.error) return;
  if (!linksOf(pair)) return setTimeout(() => signal.aborted || show(), RETRY_MS);
  if (!editor.isReady()) editor.build(false);
  const [source, target] = textsOf(pair);
  const check = { source, target, langs: corpus.file.langs };
  pair.reasons ??= (await server.post("page/check", check, signal).catch(() => ({}))).reasons;
  if (!signal.aborted) refresh();
}

function refresh() {
  const pair = current();
  if (!pair) return;
  const correction = corrections.get(pair.key);
  const start = startOf(pair);
  const id = pair.id ? ` (id ${pair.id.slice(0, 40)})` : "";
  $("pair-title").textContent = `Pair ${(pair.index + 1).toLocaleString("en")} of ${corpus.pairs.length.toLocaleString("en")}${id}`;
  say("state", correction ? "Checked" : start ? `Unchecked, from ${start.from}` : "");
  $("state").classList.toggle("checked", Boolean(correction));
  $("score").textContent = scoreOf(pair) === undefined ? "" : `Score ${scoreOf(pair).toFixed(2)}`;
  $("accept").disabled = !linksOf(pair);
  $("reset").disabled = !correction || !start || correction.origin === corpus.name;
  const reasons = (pair.reasons ?? []).map((reason) => `The filter would reject it: ${reason}`);
  const warnings = (pair.result?.warnings ?? []).filter((own) => !(reasons.length && own.startsWith("numbers")));
  $("reasons").replaceChildren(...[...reasons, ...warnings].map((text) => element("li", {}, text)));
  $("reasons").hidden = !$("reasons").children.length;
}

export function goToUnchecked() {
  if (list.goToUnchecked()) return;
  const isAll = corpus.pairs.every((pair) => pair.error || isChecked(pair));
  $("hint").textContent = isAll ? "Every pair is checked." : "No other pair in the list is unchecked.";
  speak($("hint").textContent);
}

export function accept() {
  const pair = current();
  if (!corrections.get(pair.key)?.accepted) edit("accepted", pair, linksOf(pair), true);
  goToUnchecked();
}

$("accept").onclick = accept;
$("reset").onclick = () => reset(current());
$("previous").onclick = () => list.step(-1);
$("next").onclick = () => list.step(1);
$("next-unchecked").onclick = goToUnchecked;
events.addEventListener("pair", show);
events.addEventListener("scores", refresh);
corrections.changes.addEventListener("change", () => {
  if (editor.isReady() && linksOf(current())) editor.draw();
  else editor.build(false);
  refresh();
});
