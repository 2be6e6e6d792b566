// Downloads the checked pairs or the whole file, and tells the user how to tune a model on them.

import { listen, opened } from "../document/current.js";
import { fileStem } from "../document/file_names.js";
import { textsOf } from "../document/rows.js";
import { byId, clearMessage, download, formatCount, showMessage } from "../dom.js";
import * as history from "../history.js";
import * as corrections from "../storage/corrections.js";
import { SURE, linksFromRecord, linksToRecord, sortedLinks } from "./links.js";
import { isChecked, linksOf, scoreOf } from "./pair_links.js";
import { needsWords } from "./pair_words.js";

const MIN_PAIRS_TO_TUNE = 10; // `shiftalign tune` refuses fewer.

// Each format has a suffix for the checked pairs, one for a whole file, and a writer of one line.
const FORMATS = {
  jsonl: { goldSuffix: ".jsonl", fileSuffix: ".jsonl", formatLine: formatJson },
  text: { goldSuffix: ".txt", fileSuffix: ".txt", formatLine: formatText },
  links: { goldSuffix: ".gold", fileSuffix: ".links", formatLine: formatPharaoh },
};

/** Formats a pair with its links, if it has any, as one JSON record with `extraFields` at its end. */
function formatJson({ source, target, id, texts }, links, extraFields) {
  const record = { id, source, target };
  if (links) {
    const { links: sure, possible } = linksToRecord(links);
    record.links = sure;
    if (possible.length) record.possible = possible;
  }
  if (texts) [record.source_text, record.target_text] = texts;
  return JSON.stringify({ ...record, ...extraFields });
}

/** Formats a pair as the line `source ||| target`. */
function formatText(pair) {
  return pair.error ? textsOf(pair.row).join(" ||| ").replace(/\s+/g, " ") : corrections.keyOf(pair);
}

/** Formats a pair's links as a Pharaoh line, such as "0-0 1p2", in which p marks a possible link. */
function formatPharaoh(pair, links) {
  return sortedLinks(links ?? [])
    .map(([i, j, kind]) => `${i}${kind === SURE ? "-" : "p"}${j}`)
    .join(" ");
}

/** Downloads every checked pair in this browser, in the named format. */
function downloadChecked(formatName) {
  const { goldSuffix, formatLine } = FORMATS[formatName];
  const lines = corrections
    .entries()
    .map(([, checked]) => `${formatLine(checked, linksFromRecord(checked))}\n`);
  download(`corrections${goldSuffix}`, lines);
}

/** Downloads all pairs but those left out. JSONL marks which are checked, so a model's links never pass for gold. */
function downloadWholeFile(formatName) {
  const { fileSuffix, formatLine } = FORMATS[formatName];
  const pairs = opened.pairs.filter((pair) => !pair.isLeftOut);
  const isWaitingForModel = pairs.some((pair) => !pair.error && !linksOf(pair));
  if ((formatName === "links" && isWaitingForModel) || pairs.some(needsWords)) {
    showMessage("gold-error", "Some pairs have no links yet. Try again when all are scored.");
    return;
  }
  const lines = pairs.map(
    (pair) => `${formatLine(pair, linksOf(pair), { checked: isChecked(pair), score: scoreOf(pair) })}\n`,
  );
  download(`${fileStem()}.linked${fileSuffix}`, lines);
}

/** Returns true if the user has chosen to download the whole file, and not only the checked pairs. */
function wantsWholeFile() {
  return byId("scope").value === "file";
}

/** Updates the count of checked pairs, the advice on tuning, and the buttons. */
function refreshPanel() {
  const nChecked = corrections.count();
  byId("count").textContent = `${formatCount(nChecked, "checked pair")}, kept in this browser`;
  byId("tuning").textContent =
    nChecked < MIN_PAIRS_TO_TUNE
      ? `Check ${MIN_PAIRS_TO_TUNE - nChecked} more, and a model can be tuned to your way of linking. Download the gold, and run:`
      : "That is enough to tune a model, and a few hundred are better. Download the gold, and run:";
  byId("download-jsonl").textContent = wantsWholeFile() ? "Download JSONL" : "Download gold";
  const nPairs = wantsWholeFile() ? opened.pairs.length : nChecked;
  for (const formatName in FORMATS) byId(`download-${formatName}`).disabled = nPairs === 0;
  byId("forget").disabled = nChecked === 0;
}

/** Removes every correction as one undoable change, if the user confirms. */
function forgetAll() {
  const keys = [...corrections.keys()];
  const question = `Forget ${formatCount(keys.length, "checked pair")}? Undo brings them back until this tab is reloaded.`;
  if (confirm(question))
    history.perform("forgot all", corrections.undoableUpdates(keys.map((key) => [key, undefined])));
}

byId("forget").onclick = forgetAll;
for (const formatName in FORMATS) {
  byId(`download-${formatName}`).onclick = () => {
    clearMessage("gold-error");
    if (wantsWholeFile()) downloadWholeFile(formatName);
    else downloadChecked(formatName);
  };
}
byId("scope").onchange = refreshPanel;
corrections.events.addEventListener("change", refreshPanel);
listen(["document"], refreshPanel);
listen(["document", "answers"], () => clearMessage("gold-error"));
