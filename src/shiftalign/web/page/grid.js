// The view with a row for each source word and a column for each target word.
// Only the links are elements, and not the cells, so a pair of any length is drawn at once.

import { directionOf, leftToRight, shown } from "./direction.js";
import { clamp, element } from "./dom.js";
import { indices } from "./links.js";

const between = (a, b) => Array.from({ length: Math.abs(a - b) + 1 }, (_, k) => Math.min(a, b) + k);

export function gridView(root, pair, on) {
  const order = leftToRight(pair.target);
  const columnOf = Object.fromEntries(order.map((j, column) => [j, column]));
  const heads = [pair.source, pair.target].map((words, side) =>
    words.map((word, index) =>
      element(
        "div",
        { className: "head", role: "button", title: word, onclick: (event) => on.word(side, index, event) },
        element("bdi", {}, shown(word)),
      ),
    ),
  );
  const cells = element("div", { className: "cells" });
  const rows = element("div", { className: "rows" }, ...heads[0]);
  const columns = element("div", { className: "columns" }, ...order.map((j) => heads[1][j]));
  const sheet = element("div", { className: "grid" }, element("div", { className: "corner" }), columns, rows, cells);
  root.replaceChildren(sheet);
  root.scrollLeft = directionOf(pair.target.join(" ")) === "rtl" ? root.scrollWidth : 0;
  root.style.scrollPadding = `${columns.offsetHeight}px 0 0 ${rows.offsetWidth}px`;
  const [marks, frames] = [element("div"), element("div")];
  cells.append(frames, marks);
  const drawn = new Map();
  let dragged = null;

  function box(className, row, column, nRows = 1, nColumns = 1) {
    const made = element("div", { className });
    const sizes = { top: row, left: column, height: nRows, width: nColumns };
    for (const [name, n] of Object.entries(sizes)) made.style[name] = `calc(${n} * var(--cell))`;
    return made;
  }

  /** As [row, column]. */
  function cellAt({ clientX, clientY }) {
    const { left, top, width, height } = cells.getBoundingClientRect();
    const within = (share, n) => clamp(Math.floor(share * n), 0, n - 1);
    return [within((clientY - top) / height, pair.source.length), within((clientX - left) / width, order.length)];
  }

  const block = (a, b) => [between(a[0], b[0]), between(a[1], b[1]).map((column) => order[column])];
  cells.onpointerdown = (event) => {
    dragged = event.pointerType === "mouse" && !event.button ? cellAt(event) : null;
    if (dragged) cells.setPointerCapture(event.pointerId);
  };
  cells.onpointermove = (event) => {
    if (event.pointerType === "mouse") on.lookAtCells(block(dragged ?? cellAt(event), cellAt(event)));
  };
  cells.onpointerleave = () => on.lookAtCells(null);
  cells.onclick = (event) => {
    on.cells(block(dragged ?? cellAt(event), cellAt(event)), Boolean(dragged), event);
    dragged = null;
  };

  return {
    needsReading: true,
    hint: "Click a cell to link or unlink its words, or drag over several. Alt-click for a possible link.",
    touchHint: "Tap a cell, and then Link.",

    draw({ links, chosen, cursor, lit, pointed }) {
      for (const [key, mark] of drawn) if (mark.kind !== links.get(key)) mark.remove(), drawn.delete(key);
      for (const [key, kind] of links) {
        if (drawn.has(key)) continue;
        const [i, j] = indices(key);
        drawn.set(key, marks.appendChild(Object.assign(box(`mark ${kind}`, i, columnOf[j]), { kind })));
      }
      const banded = pointed ?? chosen;
      frames.replaceChildren(
        ...banded[0].map((i) => box("band", i, 0, 1, order.length)),
        ...banded[1].map((j) => box("band", 0, columnOf[j], pair.source.length, 1)),
        box("cursor", cursor[0], columnOf[cursor[1]]),
      );
      heads.forEach((own, side) =>
        own.forEach((head, index) => {
          head.classList.toggle("lit", lit[side].has(index));
          const isChosen = String(chosen[side].includes(index));
          if (head.ariaPressed !== isChosen) head.ariaPressed = isChosen;
        }),
      );
    },

    moved({ cursor }, dx, dy) {
      if (dy) return { side: 0, index: clamp(cursor[0] + dy, 0, pair.source.length - 1) };
      return { side: 1, index: order[columnOf[cursor[1]] + dx] ?? cursor[1] };
    },

    reveal: () => frames.lastChild.scrollIntoView({ block: "nearest", inline: "nearest" }),
  };
}
