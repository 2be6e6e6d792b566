// The view with a line for each link. A pair that is too long for one row stands in two columns.

import { leftToRight, sentence } from "./direction.js";
import { element } from "./dom.js";
import { POSSIBLE, indices } from "./links.js";

const SVG = "http://www.w3.org/2000/svg";

/** As each view does, it fills `root` and gives `draw`, `moved` and `reveal`. */
export function linesView(root, pair, on) {
  const sides = [pair.source, pair.target].map((words) => sentence(words, { className: "sentence" }));
  const picture = document.createElementNS(SVG, "svg");
  const sheet = element("div", { className: "lines" }, picture, ...sides.map((side) => side.paragraph));
  picture.ariaHidden = true;
  sides.forEach(({ spans }, side) =>
    spans.forEach((span, index) =>
      Object.assign(span, {
        className: "word",
        role: "button",
        onclick: (event) => on.word(side, index, event),
        onpointerenter: ({ pointerType }) => pointerType === "mouse" && on.look([side, index]),
        onpointerleave: () => on.look(null),
      }),
    ),
  );
  root.replaceChildren(sheet);
  const isTall = sides.some(({ paragraph }) => paragraph.scrollWidth > paragraph.clientWidth);
  sheet.classList.toggle("tall", isTall);
  const orders = [pair.source, pair.target].map((words) => (isTall ? [...words.keys()] : leftToRight(words)));
  const origin = sheet.getBoundingClientRect();
  const ends = sides.map(({ spans }, side) =>
    spans.map((span) => {
      const box = span.getBoundingClientRect();
      const x = isTall ? (side ? box.left : box.right) : box.left + box.width / 2;
      const y = isTall ? box.top + box.height / 2 : side ? box.top : box.bottom;
      return [x - origin.left, y - origin.top];
    }),
  );

  function line(key, kind, lit) {
    const [i, j] = indices(key);
    const made = document.createElementNS(SVG, "path");
    made.setAttribute("d", `M${ends[0][i]}L${ends[1][j]}`);
    made.classList.toggle("possible", kind === POSSIBLE);
    made.classList.toggle("lit", lit[0].has(i) && lit[1].has(j));
    return made;
  }

  return {
    needsReading: isTall,
    hint: `Click a word on each side to link or unlink the two. Shift-click to choose several.`,
    touchHint: "Tap a word to see its links. Tap one on each side, and then Link.",

    draw({ links, chosen, cursor, side: active, lit, partners }) {
      sides.forEach(({ spans }, side) =>
        spans.forEach((span, index) => {
          span.classList.toggle("alone", !partners[side][index]);
          span.classList.toggle("lit", lit[side].has(index));
          span.classList.toggle("cursor", cursor[side] === index);
          span.classList.toggle("active", cursor[side] === index && side === active);
          const isChosen = String(chosen[side].includes(index));
          if (span.ariaPressed !== isChosen) span.ariaPressed = isChosen;
        }),
      );
      picture.replaceChildren(...[...links].map(([key, kind]) => line(key, kind, lit)));
    },

    /** Along a sentence the cursor goes from word to word; across, to the other sentence. */
    moved({ cursor, side }, dx, dy) {
      const [along, across] = isTall ? [dy, dx] : [dx, dy];
      if (across) return { side: Number(across > 0), index: cursor[Number(across > 0)] };
      return { side, index: orders[side][orders[side].indexOf(cursor[side]) + along] ?? cursor[side] };
    },

    reveal: ({ cursor, side }) => sides[side].spans[cursor[side]].scrollIntoView({ block: "nearest" }),
  };
}
