// The list of the file's pairs. Only the rows in view are in the document.

import { corpus, current, events, go, isChecked, scoreOf, textsOf } from "./corpus.js";
import * as corrections from "./corrections.js";
import { directionOf, shown } from "./direction.js";
import { $, clamp, counted, element } from "./dom.js";

const ROW_PIXELS = 52; // As in style.css.
const SPARE_ROWS = 4;
const SHOWN_CHARACTERS = 120;
const RESORT_MS = 2000;
const list = $("list");
let order = []; // Every pair, as sorted.
let listed = []; // Those of them that the search and the filter leave.
let byKey = new Map();
let resorting = null;

const folded = (text) => text.toLowerCase().normalize("NFD").replace(/\p{Mn}/gu, "");
const searched = (pair) => (pair.folded ??= folded([...textsOf(pair), pair.id].join("\n")));

/** A little at a time, so that the first search need not wait for it. */
function prepareSearch(pairs, start = 0) {
  pairs.slice(start, start + 500).forEach(searched);
  if (pairs === corpus.pairs && start < pairs.length) setTimeout(prepareSearch, 5, pairs, start + 500);
}

function sort() {
  const doubt = (pair) => scoreOf(pair) ?? 2;
  order = $("order").value ? corpus.pairs.toSorted((a, b) => doubt(a) - doubt(b)) : corpus.pairs;
  filter();
}

function filter() {
  const query = folded($("search").value.trim());
  const number = Number(/^#(\d+)$/.exec(query)?.[1]);
  const only = $("only").value;
  const matches = (pair) => pair.index + 1 === number || searched(pair).includes(query);
  listed = order.filter(
    (pair) => (!only || pair === current() || isChecked(pair) === (only === "checked")) && (!query || matches(pair)),
  );
  const nChecked = [...corrections.keys()].reduce((sum, key) => sum + (byKey.get(key)?.length ?? 0), 0);
  const some = listed.length < order.length ? `${listed.length.toLocaleString("en")} of ` : "";
  $("listed").textContent = `${some}${counted(order.length, "pair")}, ${nChecked.toLocaleString("en")} checked`;
  draw();
}

function row(pair, place) {
  const score = scoreOf(pair);
  const state = pair.error ? "unreadable" : isChecked(pair) ? "checked" : "unchecked";
  const texts = (pair.error ? [textsOf(pair).join(" "), pair.error] : textsOf(pair)).map((text) => text.slice(0, SHOWN_CHARACTERS));
  const made = element(
    "div",
    { id: `row-${pair.index}`, className: `row ${state}`, role: "option", ariaSelected: pair === current() },
    element("span", { className: "number" }, pair.index + 1),
    ...texts.map((text) => element("span", { className: "text", dir: directionOf(text) }, text && shown(text))),
    element("span", { className: "mark", role: "img", ariaLabel: state }, { checked: "✓", unreadable: "!" }[state] ?? ""),
    element("span", { className: `score ${score < 0.4 ? "low" : ""}` }, score?.toFixed(2) ?? ""),
  );
  Object.assign(made, { ariaSetSize: listed.length, ariaPosInSet: place + 1, pair });
  made.style.top = `${place * ROW_PIXELS}px`;
  return made;
}

/** A row that has not changed stays, so that a click on it is not lost. */
function draw() {
  list.style.setProperty("--height", `${listed.length * ROW_PIXELS}px`);
  const first = Math.max(0, Math.floor(list.scrollTop / ROW_PIXELS) - SPARE_ROWS);
  const last = first + Math.ceil(list.clientHeight / ROW_PIXELS) + 2 * SPARE_ROWS;
  const rows = listed.slice(first, last).map((pair, k) => row(pair, first + k));
  const old = [...list.children];
  const kept = rows.map((made) => old.find((own) => own.pair === made.pair && own.isEqualNode(made)) ?? made);
  for (const own of old) if (!kept.includes(own)) own.remove();
  kept.forEach((own, k) => list.children[k] !== own && list.insertBefore(own, list.children[k] ?? null));
  if ($(`row-${corpus.index}`)) list.setAttribute("aria-activedescendant", `row-${corpus.index}`);
  else list.removeAttribute("aria-activedescendant");
}

function reveal() {
  const top = listed.indexOf(current()) * ROW_PIXELS;
  if (top >= 0) list.scrollTop = clamp(list.scrollTop, top + ROW_PIXELS - list.clientHeight, top);
  draw();
}

/** The listed pairs after the one on show, then those before it, and then the rest. */
export function* upcoming() {
  const place = listed.indexOf(current());
  for (let k = 1; k <= listed.length; k++) yield listed[(place + k) % listed.length];
  const given = new Set(listed);
  yield* order.filter((pair) => !given.has(pair));
}

export function step(by) {
  const place = listed.indexOf(current());
  go(listed[place < 0 ? 0 : clamp(place + by, 0, listed.length - 1)]?.index);
}

/** Whether there was one. */
export function goToUnchecked() {
  const place = listed.indexOf(current());
  const later = [...listed.slice(place + 1), ...listed.slice(0, Math.max(0, place))];
  const next = later.find((pair) => !pair.error && !isChecked(pair));
  if (next) go(next.index);
  return Boolean(next);
}

export function goToFirst() {
  list.scrollTop = 0;
  go(listed[0]?.index);
}

list.onscroll = draw;
list.onclick = ({ target }) => {
  const { pair } = target.closest(".row") ?? {};
  if (!pair) return;
  go(pair.index);
  $("view").focus({ preventScroll: true });
  $("bench").scrollIntoView({ block: "nearest" });
};
list.onkeydown = (event) => {
  const by = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity }[event.key];
  if (by) step(by);
  else if (event.key === "Enter") $("view").focus();
  else return;
  event.preventDefault();
};
$("search").oninput = () => ((list.scrollTop = 0), filter());
$("search").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  goToFirst();
  $("view").focus();
};
$("only").onchange = () => {
  filter();
  const only = $("only").value;
  if (only) go(listed.find((pair) => isChecked(pair) === (only === "checked"))?.index);
};
$("order").onchange = () => (sort(), goToFirst());
new ResizeObserver(draw).observe(list);
corrections.changes.addEventListener("change", filter);
events.addEventListener("file", () => {
  $("search").value = "";
  byKey = Map.groupBy(corpus.pairs, (pair) => pair.key);
  sort();
  prepareSearch(corpus.pairs);
});
events.addEventListener("pair", () => ($("only").value && filter(), reveal()));
events.addEventListener("scores", () => {
  draw();
  if ($("order").value) resorting ??= setTimeout(() => ((resorting = null), sort()), RESORT_MS);
});
