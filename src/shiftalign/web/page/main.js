// The page's state, and what each control does.

import * as store from "./store.js";
import { MAX_GRID_CELLS, gridView, textView } from "./views.js";

const $ = (id) => document.getElementById(id);
const HINTS = {
  text: "Point at a word to see its links. Click a word on each side to link or unlink the two.",
  grid: "Click a cell to link or unlink its two words.",
};

let pairs = store.openPairs();
let { index = 0, view = "text" } = store.place();
let shown = null; // The server's answer for the pair on show.
let draw = () => {};
let nRequests = 0;

function say(text) {
  $("message").textContent = text;
  $("message").hidden = !text;
}

async function post(path, body, type = "application/json") {
  const response = await fetch(path, { method: "POST", body, headers: { "Content-Type": type } }).catch(() => {
    throw new Error("The server cannot be reached. Your corrections are safe.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

async function go(to) {
  index = Math.max(0, Math.min(to || 0, pairs.length - 1));
  store.remember(null, { index, view });
  const pair = pairs[index];
  const request = ++nRequests;
  let answer = null;
  let problem = pair?.error;
  if (pair && !problem) {
    const { source, target, raw } = pair;
    answer = await post("align", JSON.stringify({ source, target, raw })).catch((error) => {
      problem = error.message;
    });
  }
  if (request !== nRequests) return;
  shown = answer;
  say(problem ? `Pair ${index + 1}: ${problem}` : (answer?.warnings ?? []).join("\n"));
  build();
}

function build() {
  const fits = !shown || shown.source.length * shown.target.length <= MAX_GRID_CELLS;
  const kind = fits ? view : "text";
  $("result").hidden = !pairs.length;
  $("number").value = index + 1;
  $("number").max = $("total").textContent = pairs.length;
  $("previous").disabled = index === 0;
  $("next").disabled = index >= pairs.length - 1;
  $("show-grid").disabled = !fits;
  for (const name of ["text", "grid"]) $(`show-${name}`).setAttribute("aria-pressed", name === kind);
  $("hint").textContent = shown ? HINTS[kind] : "";
  $("view").replaceChildren();
  draw = shown ? { text: textView, grid: gridView }[kind]($("view"), shown, toggle) : () => {};
  refresh();
}

const links = () => store.correction(shown) ?? shown.links.map(([i, j]) => [i, j]);

function refresh() {
  const checked = Boolean(shown && store.correction(shown));
  const n = store.corrections().length;
  if (shown) draw(links());
  $("status").textContent = !shown ? "" : checked ? "Checked by you" : `Score ${shown.score.toFixed(2)}`;
  $("accept").disabled = !shown || checked;
  $("reset").disabled = !checked;
  $("count").textContent = `${n} checked pair${n === 1 ? "" : "s"}, kept in this browser`;
  for (const button of document.querySelectorAll("footer button")) button.disabled = !n;
}

function save(words, corrected) {
  try {
    store.correct(words, corrected.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]));
    return true;
  } catch {
    say("That was not saved: the browser's storage is full. Download the gold, then forget all.");
    return false;
  }
}

function toggle(i, j) {
  const others = links().filter((link) => link[0] !== i || link[1] !== j);
  save(shown, others.length < links().length ? others : [...others, [i, j]]);
  refresh();
}

function download(name, asLine) {
  const text = store.corrections().map((pair) => asLine(pair) + "\n");
  const href = URL.createObjectURL(new Blob(text, { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// A word must stay one word, and must not be taken for the separator.
const plain = (words) => words.map((word) => word.replace(/\s/g, "_").replaceAll("|||", "¦¦¦") || "_").join(" ");

$("form").onsubmit = (event) => {
  event.preventDefault();
  pairs.push({ source: $("source").value, target: $("target").value, raw: !$("tokenised").checked });
  store.remember(pairs, { index, view });
  go(pairs.length - 1);
};

$("file").onchange = async ({ target }) => {
  const [file] = target.files;
  if (!file) return;
  try {
    const query = new URLSearchParams({ name: file.name, raw: !$("tokenised").checked });
    const opened = await post(`page/open?${query}`, file, "application/octet-stream");
    // What was corrected in this browser is never replaced by a file's links.
    const saved = opened.every((pair) => !pair.links || pair.error || store.correction(pair) || save(pair, pair.links));
    pairs = opened.map(({ links, ...pair }) => pair);
    store.remember(pairs, { index, view });
    await go(0);
    if (!saved) say("The browser's storage is full, so only some of this file's links were kept.");
  } catch (error) {
    say(error.message);
  }
  target.value = "";
};

for (const name of ["text", "grid"]) {
  $(`show-${name}`).onclick = () => {
    view = name;
    store.remember(null, { index, view });
    build();
  };
}
$("previous").onclick = () => go(index - 1);
$("next").onclick = () => go(index + 1);
$("number").onchange = ({ target }) => go(Math.round(target.valueAsNumber) - 1);
$("accept").onclick = () => (save(shown, links()), refresh());
$("reset").onclick = () => (store.forget(shown), refresh());
$("clear").onclick = () => {
  if (confirm("Forget every correction? Only those that you have downloaded can be had back.")) {
    store.corrections().forEach(store.forget);
    refresh();
  }
};
$("download-jsonl").onclick = () =>
  download("corrections.jsonl", ({ source, target, links }) => JSON.stringify({ source, target, links }));
$("download-text").onclick = () =>
  download("corrections.txt", ({ source, target }) => `${plain(source)} ||| ${plain(target)}`);
$("download-links").onclick = () =>
  download("corrections.gold", ({ links }) => links.map((link) => link.join("-")).join(" "));
addEventListener("storage", refresh);
addEventListener("resize", refresh);

refresh();
go(index);
fetch("health")
  .then((response) => response.json())
  .then(({ model }) => ($("model").textContent = model));
