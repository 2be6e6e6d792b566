// The links of the pair on show: which words are chosen, and what links them.

import { current, edit, linksOf } from "./corpus.js";
import { sentence } from "./direction.js";
import { $, press, speak } from "./dom.js";
import { gridView } from "./grid.js";
import { linesView } from "./lines.js";
import { POSSIBLE, SURE, cell, indices, sorted, toggled } from "./links.js";
import * as store from "./store.js";

const VIEWS = { lines: linesView, grid: gridView };
const root = $("view");
let viewName = store.place().view ?? "lines";
let view = null;
let reading = [];
let pointerType = "";
// Each pair of values is the source's and the target's.
const state = { chosen: [[], []], cursor: [0, 0], side: 0, looked: null, pointed: null };

const wordsOf = (side) => (side ? current().target : current().source);
const named = (chosen) => chosen.map((own, side) => own.map((k) => wordsOf(side)[k]).join(" ")).join(" – ");
const inHand = () => state.chosen.map((own, side) => (own.length ? own : [state.cursor[side]]));

export const isReady = () => view !== null;

/** Draws the pair anew. With `isNew`, nothing stays chosen. */
export function build(isNew) {
  const pair = current();
  if (isNew) Object.assign(state, { chosen: [[], []], cursor: [0, 0], side: 0, looked: null, pointed: null });
  root.scrollTop = 0;
  root.replaceChildren();
  view = pair && !pair.error && linksOf(pair) ? VIEWS[viewName](root, pair, pointer) : null;
  const isRead = pair && !pair.error && (!view || view.needsReading);
  reading = isRead ? [pair.source, pair.target].map((words) => sentence(words, { tabIndex: 0 })) : [];
  $("reading").replaceChildren(...reading.map((own) => own.paragraph));
  $("hint").textContent = (matchMedia("(hover: none)").matches ? view?.touchHint : view?.hint) ?? "";
  for (const name in VIEWS) press($(`show-${name}`), name === viewName);
  draw();
}

export function draw() {
  const isBoth = Boolean(view) && state.chosen.every((own) => own.length);
  $("link").disabled = $("possible").disabled = !isBoth;
  if (!view) return;
  const links = linksOf(current()) ?? new Map();
  const partners = [{}, {}];
  for (const [i, j] of [...links.keys()].map(indices)) (partners[0][i] ??= []).push(j), (partners[1][j] ??= []).push(i);
  const lit = (state.pointed ?? state.chosen).map((own) => new Set(own));
  const [side, own] = state.looked ? [state.looked[0], [state.looked[1]]] : [state.side, state.chosen[state.side]];
  for (const index of state.pointed ? [] : own) {
    lit[side].add(index);
    for (const partner of partners[side][index] ?? []) lit[1 - side].add(partner);
  }
  view.draw({ ...state, links, lit, partners });
  reading.forEach(({ spans }, k) => spans.forEach((span, index) => span.classList.toggle("lit", lit[k].has(index))));
  const isLinked = isBoth && toggled(links, state.chosen, SURE).size < links.size;
  $("link").textContent = isLinked ? "Unlink" : "Link";
}

export function showView(name = viewName === "lines" ? "grid" : "lines") {
  store.place({ view: (viewName = name) });
  build(false);
}

export function link(kind, chosen = inHand()) {
  const links = toggled(linksOf(current()), chosen, kind);
  const now = links.get(cell(chosen[0][0], chosen[1][0]));
  const label = `${{ [SURE]: "linked", [POSSIBLE]: "possibly linked" }[now] ?? "unlinked"} ${named(chosen)}`;
  edit(label, current(), links);
  speak(label);
}

/** Takes away all links of the source words in hand; and then, with `isMoved`, links them anew. */
export function unlinkAll(isMoved) {
  const chosen = inHand();
  const side = isMoved ? 0 : state.side;
  const rest = new Map([...linksOf(current())].filter(([key]) => !chosen[side].includes(indices(key)[side])));
  const label = isMoved ? `linked only ${named(chosen)}` : `unlinked ${named(chosen).split(" – ")[side]}`;
  edit(label, current(), isMoved ? toggled(rest, chosen, SURE) : rest);
  speak(label);
}

function choose(chosen, cursor, side) {
  Object.assign(state, { chosen, cursor, side, looked: null, pointed: null });
  draw();
  if (pointerType !== "mouse") $("bench").scrollIntoView({ block: "nearest" }); // For its buttons.
  const links = sorted(linksOf(current()));
  const partners = links.filter((own) => own[side] === cursor[side]).map((own) => wordsOf(1 - side)[own[1 - side]]);
  const own = `${wordsOf(side)[cursor[side]]} is linked to ${partners.join(", ") || "nothing"}`;
  const kind = linksOf(current()).get(cell(...cursor));
  speak(chosen.every((words) => words.length) ? `${named(chosen)}: ${kind ? `${kind} link` : "no link"}. ${own}` : own);
}

export function move(dx, dy, adds) {
  const { side, index } = view.moved(state, dx, dy);
  const cursor = state.cursor.with(side, index);
  const before = inHand();
  const isBack = before[side].includes(index) && index !== state.cursor[side];
  const grown = isBack ? before[side].filter((k) => k !== state.cursor[side]) : [...new Set([...before[side], index])];
  // Among lines, a group on one side stays chosen while the other's is found.
  const kept = adds || viewName === "lines" ? before : cursor.map((k) => [k]);
  choose(kept.with(side, adds || index === state.cursor[side] ? grown : [index]), cursor, side);
  view.reveal(state);
}

export function goToLink(by) {
  const links = sorted(linksOf(current()));
  const isPast = ([i, j]) => Math.sign(i - state.cursor[0] || j - state.cursor[1]) === by;
  const [i, j] = (by > 0 ? links.find(isPast) ?? links[0] : links.findLast(isPast) ?? links.at(-1)) ?? state.cursor;
  choose([[i], [j]], [i, j], state.side);
  view.reveal(state);
}

// Doubts about a pair arrive late, and take room from the view.
new ResizeObserver(() => state.chosen.some((own) => own.length) && view?.reveal(state)).observe(root);

export const letGo = () => ((state.chosen = [[], []]), draw());

// Only a mouse, which can look by pointing, edits by clicking. A tap or a screen reader only chooses.
const pointer = {
  look: (word) => ((state.looked = word), draw()),
  lookAtCells(cells) {
    if (JSON.stringify(cells) !== JSON.stringify(state.pointed)) (state.pointed = cells), draw();
  },

  word(side, index, event) {
    const isMouse = pointerType === "mouse" && event.detail > 0;
    const adds = event.shiftKey || event.ctrlKey || event.metaKey || $("several").ariaPressed === "true";
    const before = isMouse && !adds && state.chosen.every((own) => own.length) ? [[], []] : state.chosen;
    const others = adds ? before[side].filter((k) => k !== index) : [];
    const chosen = before.with(side, before[side].includes(index) ? others : [...others, index].sort((a, b) => a - b));
    const links = isMouse && !adds && chosen.every((own) => own.length);
    choose(links ? [[], []] : chosen, state.cursor.with(side, index), side);
    if (links) link(event.altKey ? POSSIBLE : SURE, chosen);
  },

  cells(cells, isMouse, event) {
    const adds = !isMouse && $("several").ariaPressed === "true";
    const chosen = adds ? cells.map((own, side) => [...new Set([...state.chosen[side], ...own])]) : cells;
    choose(chosen, chosen.map((own) => own.at(-1)), 0);
    if (isMouse) link(event.altKey ? POSSIBLE : SURE);
  },
};

root.addEventListener("pointerdown", (event) => (pointerType = event.pointerType), true);
for (const [id, kind] of [["link", SURE], ["possible", POSSIBLE]]) $(id).onclick = () => (link(kind), letGo());
$("several").onclick = ({ target }) => press(target, target.ariaPressed !== "true");
for (const name in VIEWS) $(`show-${name}`).onclick = () => showView(name);

let width = 0;
new ResizeObserver(() => {
  if (root.offsetWidth && width !== root.offsetWidth) requestAnimationFrame(() => build(false));
  width = root.offsetWidth;
}).observe(root);
