// The view with a row for each source word and a column for each target word.
// Only the links are elements, and not the empty cells, so a pair of any length is drawn quickly.

import { directionOf, displayText, visualOrder } from "../direction.js";
import { languageOf } from "../document/current.js";
import { TARGET } from "../document/rows.js";
import { clamp, element, setPressed } from "../dom.js";
import { parseLinkKey } from "./links.js";

/** Lists the whole numbers from the lower of two to the higher, with both included. */
function inclusiveRange(first, second) {
  const lowest = Math.min(first, second);
  return Array.from({ length: Math.abs(first - second) + 1 }, (_, k) => lowest + k);
}

/** Creates an element that covers a rectangle of grid cells. */
function createRectangle(className, row, column, nRows = 1, nColumns = 1) {
  const rectangle = element("div", { className });
  const sizes = { top: row, left: column, height: nRows, width: nColumns };
  for (const [property, nCells] of Object.entries(sizes))
    rectangle.style[property] = `calc(${nCells} * var(--cell))`;
  return rectangle;
}

/** Creates the clickable heading of a row or a column. */
function createHeading(word, onclick) {
  const label = element("bdi", {}, displayText(word));
  return element("div", { className: "head", role: "button", title: word, onclick }, label);
}

/** Draws a pair as a grid in `root`, and returns the view object that editor.js describes. */
export function createGridView(root, pair, handlers) {
  const targetOfColumn = visualOrder(pair.target, languageOf(TARGET));
  const columnOfTarget = Object.fromEntries(targetOfColumn.map((j, column) => [j, column]));
  const [nRows, nColumns] = [pair.source.length, pair.target.length];
  const headings = [pair.source, pair.target].map((words, side) =>
    words.map((word, index) => createHeading(word, (event) => handlers.clickWord(side, index, event))),
  );
  const cells = element("div", { className: "cells" });
  const rows = element("div", { className: "rows" }, ...headings[0]);
  const columns = element("div", { className: "columns" }, ...targetOfColumn.map((j) => headings[1][j]));
  const corner = element("div", { className: "corner" });
  root.replaceChildren(element("div", { className: "grid" }, corner, columns, rows, cells));
  root.scrollLeft = directionOf(pair.target.join(" "), languageOf(TARGET)) === "rtl" ? root.scrollWidth : 0;
  root.style.scrollPadding = `${columns.offsetHeight}px 0 0 ${rows.offsetWidth}px`;
  const selectionLayer = element("div");
  const linkLayer = element("div");
  cells.append(selectionLayer, linkLayer);
  const drawnLinks = new Map(); // It maps a link's key to its { kind, square }.
  let dragStart = null; // The cell in which the mouse button went down.

  /** Returns the { row, column } of the cell under a pointer event. */
  function cellAt({ clientX, clientY }) {
    const { left, top, width, height } = cells.getBoundingClientRect();
    return {
      row: clamp(Math.floor(((clientY - top) / height) * nRows), 0, nRows - 1),
      column: clamp(Math.floor(((clientX - left) / width) * nColumns), 0, nColumns - 1),
    };
  }

  /** Returns [source indices, target indices] of the cells being dragged over, or of the one pointed at. */
  function wordsUnderPointer(event) {
    const end = cellAt(event);
    const start = dragStart ?? end;
    const targetIndices = inclusiveRange(start.column, end.column).map((column) => targetOfColumn[column]);
    return [inclusiveRange(start.row, end.row), targetIndices];
  }

  /** Adds and removes squares, so that there is one for each link. */
  function drawLinks(links) {
    for (const [key, { kind, square }] of drawnLinks) {
      if (kind === links.get(key)) continue;
      square.remove();
      drawnLinks.delete(key);
    }
    for (const [key, kind] of links) {
      if (drawnLinks.has(key)) continue;
      const [i, j] = parseLinkKey(key);
      const square = createRectangle(`mark ${kind}`, i, columnOfTarget[j]);
      linkLayer.append(square);
      drawnLinks.set(key, { kind, square });
    }
  }

  /** Shows the links, shades the selected or hovered rows and columns, and frames the cursor's cell. */
  function draw({ links, selection, cursor, highlighted, hoveredCells }) {
    drawLinks(links);
    const [shadedSources, shadedTargets] = hoveredCells ?? selection;
    selectionLayer.replaceChildren(
      ...shadedSources.map((i) => createRectangle("band", i, 0, 1, nColumns)),
      ...shadedTargets.map((j) => createRectangle("band", 0, columnOfTarget[j], nRows, 1)),
      createRectangle("cursor", cursor[0], columnOfTarget[cursor[1]]),
    );
    headings.forEach((headingsOfSide, side) => {
      headingsOfSide.forEach((heading, index) => {
        heading.classList.toggle("lit", highlighted[side].has(index));
        setPressed(heading, selection[side].includes(index));
      });
    });
  }

  /** Returns the { side, index } that an arrow leads to: up and down change the source word. */
  function moveCursor({ cursor: [i, j] }, dx, dy) {
    if (dy) return { side: 0, index: clamp(i + dy, 0, nRows - 1) };
    return { side: 1, index: targetOfColumn[columnOfTarget[j] + dx] ?? j };
  }

  /** Returns the frame around the cursor's cell. */
  function cursorElement() {
    return selectionLayer.lastChild;
  }

  cells.onpointerdown = (event) => {
    const isMainMouseButton = event.pointerType === "mouse" && event.button === 0;
    dragStart = isMainMouseButton ? cellAt(event) : null;
    if (dragStart) cells.setPointerCapture(event.pointerId);
  };
  cells.onpointermove = (event) => {
    if (event.pointerType === "mouse") handlers.hoverCells(wordsUnderPointer(event));
  };
  cells.onpointerleave = () => handlers.hoverCells(null);
  cells.onclick = (event) => {
    handlers.clickCells(wordsUnderPointer(event), Boolean(dragStart), event);
    dragStart = null;
  };

  return {
    draw,
    moveCursor,
    cursorElement,
    needsSentences: true,
    hint: "Click a cell to link or unlink its words, or drag over several. Alt-click for a possible link.",
    touchHint: "Tap a cell, and then Link.",
  };
}
