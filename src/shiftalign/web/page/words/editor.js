// Edits the links of the pair that is being shown: which words are selected, and what links them.
//
// A side is SOURCE or TARGET. A selection is [source indices, target indices].
//
// A view, from lines.js or grid.js, fills the editor's element and returns an object with:
//   draw(state)               shows the links and the selection
//   moveCursor(state, dx, dy) returns the { side, index } that an arrow key leads to
//   cursorElement(state)      returns the element that shows the cursor
//   needsSentences            is true if the two sentences should also be shown as running text
//   hint, touchHint           say how to use the view with a mouse and with a finger

import { renderSentence } from "../direction.js";
import { currentPair, languageOf } from "../document/current.js";
import { SOURCE, TARGET } from "../document/rows.js";
import { announce, byId, isInSight, isRepeated, isSameJson, isTouchDevice, setPressed } from "../dom.js";
import { loadPosition, savePosition } from "../storage/position.js";
import { createGridView } from "./grid.js";
import { createLinesView } from "./lines.js";
import { POSSIBLE, SURE, linkKey, parseLinkKey, sortedLinks, toggleLinks } from "./links.js";
import { editLinks, linksOf } from "./pair_links.js";
import { needsWords } from "./pair_words.js";

const VIEWS = { lines: createLinesView, grid: createGridView };
const POINTER_HANDLERS = { hoverWord, hoverCells, clickWord, clickCells };
const root = byId("view");
let viewName = loadPosition().linkView ?? "lines";
let view = null;
let runningText = []; // The two sentences above the view, if it needs them.
let lastPointerType = "";
let lastWidth = 0;
let state = emptyState();

/** Returns the editor's state for a pair that has just been opened. */
function emptyState() {
  return {
    selection: [[], []],
    cursor: [0, 0], // A word index for each side.
    activeSide: SOURCE,
    hoveredWord: null, // The { side, index } under the mouse.
    hoveredCells: null, // The grid cells under the mouse, as a selection.
  };
}

/** Returns the words of one side of the current pair. */
function wordsOf(side) {
  return side === SOURCE ? currentPair().source : currentPair().target;
}

/** Returns the selected words of one side as text. */
function describeSide(selection, side) {
  return selection[side].map((index) => wordsOf(side)[index]).join(" ");
}

/** Returns the selected words of both sides as text, such as "black cat – chat noir". */
function describeSelection(selection) {
  return `${describeSide(selection, SOURCE)} – ${describeSide(selection, TARGET)}`;
}

/** Returns true if a selection has a word on each side. */
function hasBothSides(selection) {
  return selection.every((indices) => indices.length > 0);
}

/** Returns the selection, with the cursor's word on any side where nothing is selected. */
function selectionOrCursor() {
  return state.selection.map((indices, side) => (indices.length ? indices : [state.cursor[side]]));
}

/** Returns true if the Group button is on, so that each click or tap adds to the selection. */
function isGrouping() {
  return byId("several").ariaPressed === "true";
}

/** Returns true if a pair is being shown with its links, so that it can be edited. */
export function isReady() {
  return view !== null;
}

/** Scrolls the cursor into sight. */
function scrollToCursor() {
  view?.cursorElement(state).scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** Returns true if the cursor is shown, which it is only while the links have the focus, and is in sight. */
export function isCursorInSight() {
  return document.activeElement === root && isInSight(view.cursorElement(state), root);
}

/** Gives the links the focus, and scrolls their cursor into sight. */
export function revealCursor() {
  root.focus({ preventScroll: true });
  select(selectionOrCursor(), state.cursor, state.activeSide);
  scrollToCursor();
}

/** Clears the selection and the cursor, and builds the view for a newly opened pair. */
export function showNewPair() {
  state = emptyState();
  rebuild();
}

/** Builds the view of the current pair again, and keeps the selection. */
export function rebuild() {
  const pair = currentPair();
  const isReadable = pair && !pair.error && !needsWords(pair);
  root.scrollTop = 0;
  root.replaceChildren();
  view = isReadable && linksOf(pair) ? VIEWS[viewName](root, pair, POINTER_HANDLERS) : null;
  runningText = [];
  if (isReadable && (!view || view.needsSentences)) {
    runningText = [pair.source, pair.target].map((words, side) =>
      renderSentence(words, languageOf(side), { tabIndex: 0 }),
    );
  }
  byId("reading").replaceChildren(...runningText.map((sentence) => sentence.paragraph));
  byId("hint").textContent = (isTouchDevice() ? view?.touchHint : view?.hint) ?? "";
  for (const name in VIEWS) setPressed(byId(`show-${name}`), name === viewName);
  draw();
}

/** Returns, for each side, an object that maps each linked word's index to the indices it is linked to. */
function partnersByWord(links) {
  const partners = [{}, {}];
  for (const key of links.keys()) {
    const [i, j] = parseLinkKey(key);
    partners[SOURCE][i] ??= [];
    partners[SOURCE][i].push(j);
    partners[TARGET][j] ??= [];
    partners[TARGET][j].push(i);
  }
  return partners;
}

/** Returns, for each side, the Set of words to highlight: those hovered or selected, and their partners. */
function highlightedWords(partners) {
  const { hoveredCells, hoveredWord, selection, activeSide } = state;
  if (hoveredCells) return hoveredCells.map((indices) => new Set(indices));
  const highlighted = selection.map((indices) => new Set(indices));
  const side = hoveredWord ? hoveredWord.side : activeSide;
  for (const index of hoveredWord ? [hoveredWord.index] : selection[side]) {
    highlighted[side].add(index);
    for (const partner of partners[side][index] ?? []) highlighted[1 - side].add(partner);
  }
  return highlighted;
}

/** Updates the view and its buttons to match the current links and selection. */
export function draw() {
  const canLink = isReady() && hasBothSides(state.selection);
  byId("link").disabled = !canLink;
  byId("possible").disabled = !canLink;
  if (!view) return;
  const links = linksOf(currentPair()) ?? new Map();
  const partners = partnersByWord(links);
  const highlighted = highlightedWords(partners);
  view.draw({ ...state, links, highlighted, partners });
  runningText.forEach(({ spans }, side) => {
    spans.forEach((span, index) => span.classList.toggle("lit", highlighted[side].has(index)));
  });
  const wouldUnlink = canLink && toggleLinks(links, state.selection, SURE).size < links.size;
  byId("link").textContent = wouldUnlink ? "Unlink" : "Link";
}

/** Shows the view with this name, "lines" or "grid", and remembers the choice. */
function showView(name) {
  viewName = name;
  savePosition({ linkView: name });
  rebuild();
  revealSelection();
}

/** Switches between the lines and the grid. */
export function switchView() {
  showView(viewName === "lines" ? "grid" : "lines");
}

/** Gives the current pair new links, and announces the change under its label. */
function applyLinks(label, links) {
  editLinks(label, currentPair(), links);
  announce(label);
}

/** Links the selected words with links of this kind, or unlinks them if they already have such links. */
export function toggleLink(kind, selection = selectionOrCursor()) {
  const links = toggleLinks(linksOf(currentPair()), selection, kind);
  const isLinked = links.has(linkKey(selection[SOURCE][0], selection[TARGET][0]));
  const linkVerb = kind === SURE ? "linked" : "possibly linked";
  applyLinks(`${isLinked ? linkVerb : "unlinked"} ${describeSelection(selection)}`, links);
}

/** Returns the current links, less all those of the selected words on one side. */
function linksWithout(selection, side) {
  const links = [...linksOf(currentPair())];
  return new Map(links.filter(([key]) => !selection[side].includes(parseLinkKey(key)[side])));
}

/** Removes all links of the selected words on the active side. */
export function unlinkSelected() {
  const selection = selectionOrCursor();
  applyLinks(
    `unlinked ${describeSide(selection, state.activeSide)}`,
    linksWithout(selection, state.activeSide),
  );
}

/** Links the selected source words to the selected target words, and to no others. */
export function linkOnlySelected() {
  const selection = selectionOrCursor();
  const links = toggleLinks(linksWithout(selection, SOURCE), selection, SURE);
  applyLinks(`linked only ${describeSelection(selection)}`, links);
}

/** Sets the selection, the cursor and the active side, redraws, and tells a screen reader. */
function select(selection, cursor, activeSide) {
  state = { ...emptyState(), selection, cursor, activeSide };
  draw();
  if (lastPointerType !== "mouse") byId("bench").scrollIntoView({ block: "nearest" }); // It has the buttons.
  announceCursor();
}

/** Tells a screen reader what the cursor's word is linked to, and whether the selected words are linked. */
function announceCursor() {
  const { selection, cursor, activeSide: side } = state;
  const links = linksOf(currentPair());
  const linksOfWord = sortedLinks(links).filter((link) => link[side] === cursor[side]);
  const partners = linksOfWord.map((link) => wordsOf(1 - side)[link[1 - side]]);
  let text = `${wordsOf(side)[cursor[side]]} is linked to ${partners.join(", ") || "nothing"}`;
  if (hasBothSides(selection)) {
    const kind = links.get(linkKey(...cursor)) ?? "no";
    text = `${describeSelection(selection)}: ${kind} link. ${text}`;
  }
  announce(text);
}

/** Moves the cursor one step. With `extendsSelection`, the selection grows or shrinks to follow it. */
export function moveCursor(dx, dy, extendsSelection) {
  const { side, index } = view.moveCursor(state, dx, dy);
  const previousIndex = state.cursor[side];
  const cursor = state.cursor.with(side, index);
  const before = selectionOrCursor();
  let indices = [index];
  if (extendsSelection || index === previousIndex) {
    const isStepBack = index !== previousIndex && before[side].includes(index);
    if (isStepBack) indices = before[side].filter((selected) => selected !== previousIndex);
    else indices = [...new Set([...before[side], index])];
  }
  // In the lines view, a group on one side stays selected while the user looks for its translation.
  const keepsOtherSide = extendsSelection || viewName === "lines";
  const selection = keepsOtherSide ? before : [[cursor[SOURCE]], [cursor[TARGET]]];
  select(selection.with(side, indices), cursor, side);
  scrollToCursor();
}

/** Selects the next link if `direction` is 1, or the previous one if it is -1. It wraps round at the ends. */
export function goToLink(direction) {
  const links = sortedLinks(linksOf(currentPair()));
  if (direction < 0) links.reverse();
  const [cursorI, cursorJ] = state.cursor;
  const nextLink = links.find(([i, j]) => Math.sign(i === cursorI ? j - cursorJ : i - cursorI) === direction);
  const [i, j] = nextLink ?? links[0] ?? state.cursor;
  select([[i], [j]], [i, j], state.activeSide);
  scrollToCursor();
}

/** Deselects all words. */
export function clearSelection() {
  state.selection = [[], []];
  draw();
}

/** Highlights the links of the word { side, index } under the mouse, or of none for null. */
function hoverWord(word) {
  state.hoveredWord = word;
  draw();
}

/** Highlights the rows and columns of the grid cells under the mouse, or none for null. */
function hoverCells(cells) {
  if (isSameJson(cells, state.hoveredCells)) return;
  state.hoveredCells = cells;
  draw();
}

/**
 * Selects or deselects a clicked word. With a mouse, a word on each side are then linked at once.
 * A tap or a screen reader only selects, since neither can look at a word's links by hovering.
 */
function clickWord(side, index, event) {
  const isMouse = lastPointerType === "mouse" && event.detail > 0;
  const addsToSelection = event.shiftKey || event.ctrlKey || event.metaKey || isGrouping();
  const mayLink = isMouse && !addsToSelection;
  const before = mayLink && hasBothSides(state.selection) ? [[], []] : state.selection;
  const indices = addsToSelection ? before[side].filter((selected) => selected !== index) : [];
  if (!before[side].includes(index)) {
    indices.push(index);
    indices.sort((first, second) => first - second);
  }
  const selection = before.with(side, indices);
  const cursor = state.cursor.with(side, index);
  if (mayLink && hasBothSides(selection)) {
    select([[], []], cursor, side);
    toggleLink(event.altKey ? POSSIBLE : SURE, selection);
  } else {
    select(selection, cursor, side);
  }
}

/** Selects the words of clicked grid cells. With a mouse, it also links or unlinks them. */
function clickCells(cells, isMouse, event) {
  let selection = cells;
  if (!isMouse && isGrouping()) {
    selection = cells.map((indices, side) => [...new Set([...state.selection[side], ...indices])]);
  }
  const cursor = selection.map((indices) => indices.at(-1));
  select(selection, cursor, SOURCE);
  if (isMouse) toggleLink(event.altKey ? POSSIBLE : SURE);
}

/** Keeps the selection in sight when the view shrinks, as it does when warnings arrive late. */
function revealSelection() {
  if (state.selection.some((indices) => indices.length > 0)) scrollToCursor();
}

/** Builds the view again if its width has changed. */
function rebuildForNewWidth() {
  if (root.offsetWidth && root.offsetWidth !== lastWidth) requestAnimationFrame(rebuild);
  lastWidth = root.offsetWidth;
}

root.addEventListener(
  "pointerdown",
  (event) => {
    lastPointerType = event.pointerType;
  },
  { capture: true },
);
for (const [id, kind] of Object.entries({ link: SURE, possible: POSSIBLE })) {
  byId(id).onclick = (event) => {
    if (isRepeated(event)) return;
    toggleLink(kind);
    clearSelection();
  };
}
byId("several").onclick = () => setPressed(byId("several"), !isGrouping());
for (const name in VIEWS) byId(`show-${name}`).onclick = () => showView(name);
new ResizeObserver(revealSelection).observe(root);
new ResizeObserver(rebuildForNewWidth).observe(root);
