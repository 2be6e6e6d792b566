// Two documents, paired by sentence: opening them, correcting the pairs, and the TMX.

import * as changes from "./beads.js";
import { directionOf } from "./direction.js";
import { $, busy, clamp, counted, download, element, fillSelect, say, speak, valuesOf } from "./dom.js";
import * as history from "./history.js";
import * as server from "./server.js";
import * as store from "./store.js";

const DOUBTFUL = 0.7;
const PAGE_BEADS = 100;
export const events = new EventTarget();
let name = null;
let paired = null; // Its beads and langs.
let place = 0;
let request = new AbortController();

export async function open(wanted, at = 0) {
  const names = await store.keys("documents");
  name = names.includes(wanted) ? wanted : names[0];
  paired = name ? await store.get("documents", name) : null;
  fillSelect($("paired"), names, name);
  $("pairing").hidden = !paired;
  if (paired) go(at);
}

function row(bead, k) {
  const cells = bead.sides.map((own, side) => {
    const sentences = own.map((text, index) => element("p", { dir: directionOf(text), side, index }, text));
    return element("div", { className: own.length ? "" : "none" }, ...(own.length ? sentences : ["No partner"]));
  });
  const figure = element("span", { className: bead.confidence < DOUBTFUL ? "low" : "" }, bead.confidence.toFixed(2));
  const properties = { id: `bead-${k}`, className: "bead", role: "option", ariaPosInSet: k + 1, ariaSetSize: paired.beads.length };
  return element("div", { ...properties, bead, place: k }, element("div", { className: "number" }, k + 1, figure), ...cells);
}

/** A page of beads is drawn at a time, with some of the last and the next to step on to. */
export function go(to) {
  const { beads } = paired;
  place = clamp(to, 0, beads.length - 1);
  store.place({ documents: name, bead: place });
  const first = Math.max(0, place - (place % PAGE_BEADS) - 5);
  const listed = beads.slice(first, first + PAGE_BEADS + 10);
  const rows = [...$("beads").children];
  if (rows.length !== listed.length || rows.some((own, k) => own.bead !== listed[k] || own.place !== first + k)) {
    $("beads").replaceChildren(...listed.map((bead, k) => row(bead, first + k)));
  }
  for (const own of $("beads").children) own.ariaSelected = own.place === place;
  $("beads").setAttribute("aria-activedescendant", `bead-${place}`);
  $(`bead-${place}`).scrollIntoView({ block: "nearest" });
  const nDoubtful = beads.filter((bead) => bead.confidence < DOUBTFUL).length;
  $("bead-count").textContent = `${counted(beads.length, "pair")}, ${nDoubtful} in doubt`;
}

export const step = (by) => go(place + by);

function goToDoubt() {
  const places = [...paired.beads.keys()].filter((k) => paired.beads[k].confidence < DOUBTFUL);
  go(places.find((k) => k > place) ?? places[0] ?? place);
}

/** Another tab may have changed the beads since, and then an undo would not fit. */
function apply(label, change, ...more) {
  const [start, n, added] = change(paired.beads, place, ...more) || [];
  if (!added) return speak("That cannot be done here.");
  const [own, at, removed] = [name, place, paired.beads.slice(start, start + n)];
  history.change(`${label}, at sentence pair ${at + 1}`, async (isDone) => {
    if (own !== name) await open(own);
    const [going, coming] = isDone ? [removed, added] : [added, removed];
    if (JSON.stringify(paired.beads.slice(start, start + going.length)) !== JSON.stringify(going)) {
      return say("tmx-error", "Another tab has changed these pairs since, so that was left as it is.");
    }
    paired.beads.splice(start, going.length, ...coming);
    store.write([["documents", name, paired]]);
    events.dispatchEvent(new Event("edit"));
    go(at);
  });
  speak(label);
}

function cutAtCaret() {
  const { anchorNode, anchorOffset: offset } = getSelection();
  const sentence = anchorNode?.parentElement;
  if (sentence?.index === undefined || sentence.closest(".bead").place !== place) {
    return say("tmx-error", "First click in a sentence, at the place where it is to be cut.");
  }
  say("tmx-error");
  apply("cut a sentence", changes.cut, { side: sentence.side, index: sentence.index, offset });
}

/** Each as [its key, its button, what it does in words, what it does]. */
export const ACTIONS = [
  ["m", "Merge with next", "Merge with the next pair", () => apply("merged", changes.merge)],
  ["s", "Split", "Split off the last sentences", () => apply("split", changes.split)],
  ["q", "Source ↑", "First source sentence up", () => apply("moved a sentence up", changes.shift, 0, -1)],
  ["a", "Source ↓", "Last source sentence down", () => apply("moved a sentence down", changes.shift, 0, 1)],
  ["e", "Target ↑", "First target sentence up", () => apply("moved a sentence up", changes.shift, 1, -1)],
  ["d", "Target ↓", "Last target sentence down", () => apply("moved a sentence down", changes.shift, 1, 1)],
  ["c", "Cut sentence", "Cut a sentence where you clicked", cutAtCaret],
  ["Enter", "Accept", "Accept, and go on", () => (apply("accepted", changes.accept), step(1))],
  ["n", "Next in doubt", "Next pair in doubt", goToDoubt],
];

async function shelve(label, own, after) {
  const before = await store.get("documents", own);
  await history.change(label, async (isDone) => {
    await store.write([["documents", own, isDone ? after : before]]);
    await open(own);
    events.dispatchEvent(new Event("edit"));
  });
}

async function asTmx() {
  const langs = valuesOf($("documents")).langs || (paired.langs.every(Boolean) ? paired.langs.join() : "");
  if (!langs) throw new Error("TMX names its languages. Give them above, as in en,fr.");
  const { tmx } = await server.post("page/tmx", { langs, beads: paired.beads });
  return new File([tmx], `${name.replace(/(\.\w+)* \+ .*/, "")}.tmx`);
}

export function withTmx(use) {
  say("tmx-error");
  return asTmx().then(use, (error) => say("tmx-error", error.message));
}

$("documents").onsubmit = async (event) => {
  event.preventDefault();
  request.abort();
  const { signal } = (request = new AbortController());
  const files = { text: $("document").files[0], translation: $("translated").files[0] };
  $("stop").hidden = false;
  await busy("documents", "Pairing… A thousand sentences take about half a minute.", async () => {
    const { beads, langs, warnings } = await server.send("page/pair", files, valuesOf($("documents")), signal);
    let own = `${files.text.name} + ${files.translation.name}`;
    const taken = await store.keys("documents"); // Earlier work on the same two is kept.
    for (let n = 2, first = own; taken.includes(own); n++) own = `${first} (${n})`;
    await shelve(`paired ${own}`, own, { beads, langs });
    say("documents-note", warnings.join("\n"));
    $("beads").focus({ preventScroll: true });
    $("pairing").scrollIntoView({ block: "nearest" });
  });
  if (signal === request.signal) $("stop").hidden = true;
};
$("stop").onclick = () => request.abort();
$("beads").onclick = ({ target }) => target.closest(".bead") && go(target.closest(".bead").place);
$("paired").onchange = ({ target }) => open(target.value);
$("close-paired").onclick = () => {
  const question = `Close ${name}, and forget its corrections? Undo brings them back until this tab is reloaded.`;
  if (confirm(question)) shelve(`closed ${name}`, name, undefined);
};
$("download-tmx").onclick = () => withTmx((file) => download(file.name, [file]));
$("bead-actions").append(
  element("button", { ariaLabel: "A page back", onclick: () => step(-PAGE_BEADS) }, "⇞"),
  element("button", { ariaLabel: "A page on", onclick: () => step(PAGE_BEADS) }, "⇟"),
  ...ACTIONS.map(([, label, title, onclick]) => element("button", { title, onclick }, label)),
);
store.watch("documents", () => open(name, place));
