// Changes to paired sentences. A bead has `sides`, each a list of sentences, and a `confidence`.
// Each change is given the beads and the place of one. It gives [start, how many go, those that come],
// or nothing if it cannot be made. No change drops a sentence or alters their order.

const checked = (...beads) => beads.filter((sides) => sides.flat().length).map((sides) => ({ sides, confidence: 1 }));

export function merge(beads, k) {
  return beads[k + 1] && [k, 2, checked(beads[k].sides.map((own, side) => [...own, ...beads[k + 1].sides[side]]))];
}

/** Each side that has several sentences gives up its last. One to one becomes two with no partner. */
export function split(beads, k) {
  const { sides } = beads[k];
  if (sides.flat().length < 2) return null;
  if (sides.every((own) => own.length === 1)) return [k, 1, checked([sides[0], []], [[], sides[1]])];
  const kept = sides.map((own) => (own.length > 1 ? own.length - 1 : own.length));
  return [k, 1, checked(sides.map((own, side) => own.slice(0, kept[side])), sides.map((own, side) => own.slice(kept[side])))];
}

/** A side's first sentence goes to the bead before, or its last to the bead after. */
export function shift(beads, k, side, by) {
  const [own, other] = [beads[k].sides, beads[k + by]?.sides ?? [[], []]];
  if (!own[side].length) return null;
  const n = beads[k + by] ? 2 : 1;
  if (by > 0) return [k, n, checked(own.with(side, own[side].slice(0, -1)), other.with(side, [own[side].at(-1), ...other[side]]))];
  return [k + 1 - n, n, checked(other.with(side, [...other[side], own[side][0]]), own.with(side, own[side].slice(1)))];
}

/** One sentence becomes two, at an offset into it. */
export function cut(beads, k, { side, index, offset }) {
  const { sides } = beads[k];
  const halves = [sides[side][index].slice(0, offset).trim(), sides[side][index].slice(offset).trim()];
  return halves.every(Boolean) && [k, 1, checked(sides.with(side, sides[side].toSpliced(index, 1, ...halves)))];
}

export const accept = (beads, k) => beads[k].confidence < 1 && [k, 1, checked(beads[k].sides)];
