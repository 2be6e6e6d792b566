// The view with a line for each link. A pair that is too long for two rows stands in two columns.

import { renderSentence, visualOrder } from "../direction.js";
import { languageOf } from "../document/current.js";
import { element, setPressed } from "../dom.js";
import { POSSIBLE, parseLinkKey } from "./links.js";

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/** Returns the [x, y] at which lines meet a word: the middle of the edge that faces the other sentence. */
function anchorPoint(span, isTarget, isInColumns, origin) {
  const box = span.getBoundingClientRect();
  const [x, y] = isInColumns
    ? [isTarget ? box.left : box.right, box.top + box.height / 2]
    : [box.left + box.width / 2, isTarget ? box.top : box.bottom];
  return [x - origin.left, y - origin.top];
}

/** Makes a word's span act as a button, which reports clicks and hovering to the editor. */
function makeInteractive(span, side, index, handlers) {
  span.className = "word";
  span.role = "button";
  span.onclick = (event) => handlers.clickWord(side, index, event);
  span.onpointerenter = ({ pointerType }) => {
    if (pointerType === "mouse") handlers.hoverWord({ side, index });
  };
  span.onpointerleave = () => handlers.hoverWord(null);
}

/** Draws a pair as two sentences joined by lines, and returns the view object that editor.js describes. */
export function createLinesView(root, pair, handlers) {
  const wordsBySide = [pair.source, pair.target];
  const sentences = wordsBySide.map((words, side) =>
    renderSentence(words, languageOf(side), { className: "sentence" }),
  );
  sentences.forEach(({ spans }, side) => {
    spans.forEach((span, index) => makeInteractive(span, side, index, handlers));
  });
  const svg = document.createElementNS(SVG_NAMESPACE, "svg");
  svg.ariaHidden = true;
  const container = element(
    "div",
    { className: "lines" },
    svg,
    ...sentences.map(({ paragraph }) => paragraph),
  );
  root.replaceChildren(container);

  const isInColumns = sentences.some(({ paragraph }) => paragraph.scrollWidth > paragraph.clientWidth);
  container.classList.toggle("tall", isInColumns);
  const screenOrders = wordsBySide.map((words, side) =>
    isInColumns ? [...words.keys()] : visualOrder(words, languageOf(side)),
  );
  const origin = container.getBoundingClientRect();
  const anchors = sentences.map(({ spans }, side) =>
    spans.map((span) => anchorPoint(span, side === 1, isInColumns, origin)),
  );

  /** Creates the SVG line for one link. */
  function createLine(key, kind, highlighted) {
    const [i, j] = parseLinkKey(key);
    const line = document.createElementNS(SVG_NAMESPACE, "path");
    line.setAttribute("d", `M${anchors[0][i]}L${anchors[1][j]}`);
    line.classList.toggle("possible", kind === POSSIBLE);
    line.classList.toggle("lit", highlighted[0].has(i) && highlighted[1].has(j));
    return line;
  }

  /** Draws the lines, and styles each word as unlinked, highlighted, selected or under the cursor. */
  function draw({ links, selection, cursor, activeSide, highlighted, partners }) {
    sentences.forEach(({ spans }, side) => {
      spans.forEach((span, index) => {
        span.classList.toggle("alone", !partners[side][index]);
        span.classList.toggle("lit", highlighted[side].has(index));
        span.classList.toggle("cursor", cursor[side] === index);
        span.classList.toggle("active", cursor[side] === index && side === activeSide);
        setPressed(span, selection[side].includes(index));
      });
    });
    svg.replaceChildren(...[...links].map(([key, kind]) => createLine(key, kind, highlighted)));
  }

  /** Returns the { side, index } that an arrow leads to: the neighbouring word, or the other sentence. */
  function moveCursor({ cursor, activeSide }, dx, dy) {
    const [stepAlong, stepAcross] = isInColumns ? [dy, dx] : [dx, dy];
    if (stepAcross) {
      const side = stepAcross > 0 ? 1 : 0;
      return { side, index: cursor[side] };
    }
    const order = screenOrders[activeSide];
    const neighbour = order[order.indexOf(cursor[activeSide]) + stepAlong];
    return { side: activeSide, index: neighbour ?? cursor[activeSide] };
  }

  /** Returns the span of the cursor's word. */
  function cursorElement({ cursor, activeSide }) {
    return sentences[activeSide].spans[cursor[activeSide]];
  }

  return {
    draw,
    moveCursor,
    cursorElement,
    needsSentences: isInColumns,
    hint: "Click a word on each side to link or unlink the two. Shift-click to choose several.",
    touchHint: "Tap a word to see its links. Tap one on each side, and then Link.",
  };
}
