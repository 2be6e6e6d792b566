// A pair's links. On the page they are a Map from "i-j" to SURE or POSSIBLE.

export const SURE = "sure";
export const POSSIBLE = "possible";

export const cell = (i, j) => `${i}-${j}`;
export const indices = (key) => key.split("-").map(Number);

export const fromRecord = ({ links = [], possible = [] }) =>
  new Map([...possible.map(([i, j]) => [cell(i, j), POSSIBLE]), ...links.map(([i, j]) => [cell(i, j), SURE])]);

/** Each as [i, j, kind], in order. */
export const sorted = (links) =>
  [...links].map(([key, kind]) => [...indices(key), kind]).sort((a, b) => a[0] - b[0] || a[1] - b[1]);

export function toRecord(links) {
  const ofKind = (kind) => sorted(links).filter((link) => link[2] === kind).map(([i, j]) => [i, j]);
  return { links: ofKind(SURE), possible: ofKind(POSSIBLE) };
}

export const areSame = (a, b) => a.size === b.size && [...a].every(([key, kind]) => b.get(key) === kind);

/** Links every source word of `chosen` with every target word; or unlinks them if all are so already. */
export function toggled(links, chosen, kind) {
  const cells = chosen[0].flatMap((i) => chosen[1].map((j) => cell(i, j)));
  const isAll = cells.every((key) => links.get(key) === kind);
  const changed = new Map(links);
  for (const key of cells) isAll ? changed.delete(key) : changed.set(key, kind);
  return changed;
}

/** From one way of cutting a pair into words to another. `length` gives the size of a word. */
export function carried(links, from, to, length) {
  const [sources, targets] = ["source", "target"].map((side) => {
    const owners = to[side].flatMap((word, index) => Array(length(word)).fill(index));
    let offset = 0;
    return from[side].map((word) => [...new Set(owners.slice(offset, (offset += length(word))))]);
  });
  return new Map(
    sorted(links).flatMap(([i, j, kind]) => sources[i].flatMap((a) => targets[j].map((b) => [cell(a, b), kind]))),
  );
}
