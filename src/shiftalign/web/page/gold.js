// Downloads, and the way from them to a tuned model.

import { corpus, events, isChecked, linksOf, scoreOf } from "./corpus.js";
import * as corrections from "./corrections.js";
import { $, counted, download, say } from "./dom.js";
import * as history from "./history.js";
import { SURE, fromRecord, sorted, toRecord } from "./links.js";

const FEWEST_TO_TUNE = 10; // As `tune` demands.

/** The file's own pairs say whether each is checked, so that a model's links never pass for gold. */
function asJson({ source, target, id, texts }, links, more) {
  const { possible, ...sure } = links ? toRecord(links) : { possible: [] };
  const raw = texts && { source_text: texts[0], target_text: texts[1] };
  return JSON.stringify({ id, source, target, ...sure, ...(possible.length && { possible }), ...raw, ...more });
}

const FORMS = {
  jsonl: [".jsonl", asJson],
  text: [".txt", (pair) => (pair.error ? pair.texts.join(" ||| ").replace(/\s+/g, " ") : corrections.keyOf(pair))],
  links: [".gold", (_, links) => sorted(links ?? []).map(([i, j, kind]) => i + (kind === SURE ? "-" : "p") + j).join(" ")],
};

function save(form) {
  const [suffix, asLine] = FORMS[form];
  say("gold-error");
  if ($("scope").value === "checked") {
    return download(`corrections${suffix}`, corrections.entries().map(([, own]) => `${asLine(own, fromRecord(own))}\n`));
  }
  const isWaiting = corpus.pairs.some((pair) => !pair.error && !linksOf(pair));
  if (form === "links" && isWaiting) return say("gold-error", "Some pairs have no links yet. Try again when all are scored.");
  const lines = corpus.pairs.map((pair) => `${asLine(pair, linksOf(pair), { checked: isChecked(pair), score: scoreOf(pair) })}\n`);
  download(corpus.name.replace(/(\.\w+)*( \+ .*)?$/, `.linked${form === "links" ? ".links" : suffix}`), lines);
}

function refresh() {
  const n = corrections.count();
  const isFile = $("scope").value === "file";
  $("count").textContent = `${counted(n, "checked pair")}, kept in this browser`;
  $("tuning").textContent =
    n < FEWEST_TO_TUNE
      ? `Check ${FEWEST_TO_TUNE - n} more, and a model can be tuned to your way of linking. Download the gold, and run:`
      : "That is enough to tune a model, and a few hundred are better. Download the gold, and run:";
  $("download-jsonl").textContent = isFile ? "Download JSONL" : "Download gold";
  for (const form in FORMS) $(`download-${form}`).disabled = isFile ? !corpus.pairs.length : !n;
  $("forget").disabled = !n;
}

$("forget").onclick = () => {
  const before = corrections.entries();
  if (!confirm(`Forget ${counted(before.length, "checked pair")}? Undo brings them back until this tab is reloaded.`)) return;
  history.change("forgot all", corrections.undoable(before.map(([key]) => [key])));
};
for (const form in FORMS) $(`download-${form}`).onclick = () => save(form);
$("scope").onchange = refresh;
corrections.changes.addEventListener("change", refresh);
events.addEventListener("file", refresh);
