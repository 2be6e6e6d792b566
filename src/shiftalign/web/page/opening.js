// Opening files and typing pairs. Every file stays on the shelf until it is closed.

import { corpus, events, imported, open, prepared, save } from "./corpus.js";
import * as corrections from "./corrections.js";
import { directionOf } from "./direction.js";
import { $, busy, counted, fillSelect, say, valuesOf } from "./dom.js";
import * as history from "./history.js";
import * as links from "./links.js";
import * as server from "./server.js";
import * as store from "./store.js";

const TYPED = "Typed pairs";
const VERSION_1 = "shiftalign.1.open";
const ONLY_LINKS = /^# Sentence pair|^(\S+\t|\d+ )?(\d+[-p?]\d+\s*)+$|^\d+ \d+ \d+( [SP])?( [\d.]+)?$/;
let files = {}; // By role: those that the controls now apply to.
let isWaiting = false; // Whether they have yet to be read.

export function showPanel(name, isShown = $(name).hidden) {
  $(name).hidden = !isShown;
  $(`show-${name}`).ariaExpanded = isShown;
}

/** Puts a file in the place of any of the same name, or with none closes that. */
async function shelve(label, name, file, index, updates = []) {
  const [before, was] = [await store.get("files", name), { ...corpus }];
  const apply = corrections.undoable(updates);
  await history.change(label, async (isDone) => {
    apply(isDone);
    await save(name, isDone ? file : before, before?.stamp === file?.stamp);
    if (!isDone) await open(was.name, was.index);
    else await open(file ? name : (await store.keys("files"))[0], index);
  });
}

async function read(options = valuesOf($("options"))) {
  isWaiting = true;
  if (!files.text) return;
  const given = files;
  await busy("open", `Reading ${given.text.name}…`, async () => {
    for (const [role, file] of Object.entries(given)) given[role] = await server.copyOf(file);
    const { pairs, raw, langs, warnings } = await server.send("page/open", given, options);
    if (given !== files) return;
    const file = { pairs: JSON.stringify(pairs), raw, langs, files, options, stamp: Math.random() };
    const name = [files.text, files.translation].filter(Boolean).map((own) => own.name).join(" + ");
    const updates = goldOf(pairs, name);
    await shelve(`opened ${name}`, name, file, name === corpus.name ? corpus.index : 0, updates);
    const [nTaken, nBad] = [updates.filter(([, own]) => own).length, pairs.filter((pair) => pair.error).length];
    if (nTaken) warnings.push(`Taken as checked, and added to the gold: ${counted(nTaken, "pair")}.`);
    if (nBad) warnings.push(`Unreadable, and marked ! in the list: ${counted(nBad, "pair")}.`);
    offerLinks(warnings);
    $("view").focus({ preventScroll: true });
    if ($("options").hidden && $("open-note").hidden) $("bench").scrollIntoView({ block: "nearest" });
  });
  if (/“\w[^”]*”|translation too/.test($("open-error").textContent)) showPanel("options", true);
}

/** The file's checked pairs, in place of those that an earlier reading of it gave and nobody has touched. */
function goldOf(pairs, name) {
  const stale = corrections.entries().filter(([, own]) => own.origin === name);
  const updates = new Map(stale.map(([key]) => [key, undefined]));
  const checked = pairs.filter((pair) => pair.checked).map(prepared);
  checked.forEach((pair, k) => {
    const isFree = updates.has(pair.key) ? !updates.get(pair.key) : !corrections.get(pair.key);
    if (isFree) updates.set(pair.key, { ...imported(pair, name), time: Date.now() + k / checked.length });
  });
  return [...updates];
}

/** What was corrected in this browser is replaced by a file's links only if the user says so. */
function offerLinks(warnings) {
  const differs = (pair) => !links.areSame(links.fromRecord(pair), links.fromRecord(corrections.get(pair.key)));
  const all = corpus.pairs.filter((pair) => pair.links && corrections.get(pair.key) && differs(pair));
  const [repeated, others] = [true, false].map((is) => all.filter((pair) => (corrections.get(pair.key).origin === corpus.name) === is));
  const notes = [
    repeated.length && `Pair ${repeated[0].index + 1} repeats an earlier one with other links. A pair has one set of links, and the first are shown.`,
    others.length && `For ${counted(others.length, "pair")} this browser has other links than the file, and shows its own.`,
  ];
  say("open-note", [...warnings, ...notes].filter(Boolean).join("\n"));
  $("take-links").hidden = !others.length;
  $("take-links").onclick = () => {
    history.change("took the file's links", corrections.undoable(others.map((pair) => [pair.key, imported(pair, corpus.name)])));
    offerLinks([]);
  };
}

async function holdsLinks(file) {
  const first = (await file.slice(0, 10000).text()).trim().split("\n")[0].trim();
  return ONLY_LINKS.test(first);
}

/** A text, its translation and its links may be chosen together. Links alone are for the open text. */
export async function openFiles(chosen) {
  const areLinks = await Promise.all(chosen.map(holdsLinks));
  const [text, translation, ...surplus] = chosen.filter((_, k) => !areLinks[k]);
  const [own, ...more] = chosen.filter((_, k) => areLinks[k]);
  if (surplus.length || more.length) return say("open-error", "Choose one text, with its translation and its links at most.");
  if (!text && !corpus.file?.files) return say("open-error", `${own.name} has only links. Open its text first, or both together.`);
  const kept = !text ? corpus.file.files : isWaiting && !files.text ? files : {};
  if (text && !isWaiting) for (const control of $("options").elements) if (!control.isTouched) resetControl(control);
  if (own) $("options").elements.checked.checked ||= own.name.endsWith(".gold");
  files = { ...kept, ...(text && { text }), ...(translation && { translation }), ...(own && { links: own }) };
  await read();
}

function resetControl(control) {
  if (control.type === "checkbox") control.checked = false;
  else control.value = control.name === "words" ? "auto" : "";
}

async function addTyped(source, target) {
  const text = new File([JSON.stringify({ source, target })], "the pair.jsonl");
  const { langs, words: given } = valuesOf($("options"));
  const words = given === "auto" ? (/ [.,]( |$)/.test(source) ? "split" : "raw") : given;
  const answer = await server.send("page/open", { text }, { words, langs }).catch((error) => {
    throw new Error(error.message.replace("the pair.jsonl, pair 1: ", ""));
  });
  const before = await store.get("files", TYPED);
  const pairs = [...JSON.parse(before?.pairs ?? "[]"), ...answer.pairs];
  const file = { pairs: JSON.stringify(pairs), langs: answer.langs, stamp: before?.stamp ?? Math.random() };
  await shelve("typed a pair", TYPED, file, pairs.length - 1);
}

/** The pairs that version 1 had open. */
export async function migrate() {
  const stored = localStorage.getItem(VERSION_1);
  if (!stored || (await store.get("migrated", VERSION_1))) return;
  const pairs = JSON.parse(stored);
  const lines = pairs.map(({ source, target }) => `${JSON.stringify({ source, target })}\n`);
  $("options").elements.words.value = pairs.some((pair) => pair.raw) ? "raw" : "split";
  files = { text: new File(lines, "Earlier pairs.jsonl") };
  await read();
  await store.write([["migrated", VERSION_1, true]]);
}

async function refreshShelf() {
  const names = await store.keys("files");
  fillSelect($("shelf"), names, corpus.name);
  $("shelf-bar").hidden = !names.length;
}

events.addEventListener("file", () => {
  const { file } = corpus;
  [files, isWaiting] = [{ ...file?.files }, false];
  for (const control of $("options").elements) {
    const value = file?.options?.[control.name];
    if (value !== undefined) control[control.type === "checkbox" ? "checked" : "value"] = value;
    control.isTouched = false;
  }
  const languages = file?.langs.every(Boolean) ? `, ${file.langs.join(" to ")}` : "";
  $("read-as").textContent = file?.files ? `Read as ${file.raw ? "raw text" : "its own words"}${languages}` : "";
  say("open-error");
  offerLinks([]);
  $("swap-files").hidden = !files.translation;
  if (corpus.name !== TYPED) showPanel("typing", !file);
  refreshShelf();
});

$("file").onchange = ({ target }) => {
  const chosen = [...target.files];
  if (chosen.length) openFiles(chosen).finally(() => (target.value = ""));
};
$("options").onsubmit = (event) => event.preventDefault();
$("options").onchange = ({ target }) => {
  const role = { "translation-file": "translation", "links-file": "links" }[target.id];
  target.isTouched = true;
  files = { ...files, ...(role && { [role]: target.files[0] }) };
  if (role === "links") $("options").elements.checked.checked ||= Boolean(files.links?.name.endsWith(".gold"));
  read();
};
$("typing").onsubmit = async (event) => {
  event.preventDefault();
  await busy("typing", "Aligning…", () => addTyped($("source").value, $("target").value));
  if ($("typing-error").hidden) $("view").focus();
};
for (const id of ["source", "target"]) $(id).oninput = ({ target }) => (target.dir = directionOf(target.value));
for (const name of ["typing", "options"]) $(`show-${name}`).onclick = () => showPanel(name);
$("swap-files").onclick = async () => {
  const { name, file } = corpus;
  await shelve(`closed ${name}`, name, undefined, 0, goldOf([], name));
  files = { ...file.files, text: file.files.translation, translation: file.files.text };
  await read(file.options);
};
$("shelf").onchange = ({ target }) => open(target.value);
$("close").onclick = () => shelve(`closed ${corpus.name}`, corpus.name ?? $("shelf").value, undefined, 0);
store.watch("files", refreshShelf);
