// What outlives a reload. docs/formats.md has the format. Each corrected pair has a key of its
// own, so two tabs never overwrite each other's work.

const PAIR = "shiftalign.1.pair.";
const OPEN = "shiftalign.1.open";
const PLACE = "shiftalign.1.place";

const keyOf = ({ source, target }) => PAIR + JSON.stringify([source, target]);
const read = (key) => JSON.parse(localStorage.getItem(key));

export const correction = (words) => read(keyOf(words))?.links;

export function correct(words, links) {
  const time = read(keyOf(words))?.time ?? Date.now();
  const value = JSON.stringify({ links, time });
  try {
    localStorage.setItem(keyOf(words), value);
  } catch {
    localStorage.removeItem(OPEN); // The file can be opened again, and a correction cannot.
    localStorage.setItem(keyOf(words), value);
  }
}

export const forget = (words) => localStorage.removeItem(keyOf(words));

export function corrections() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PAIR))
    .sort()
    .map((key) => {
      const [source, target] = JSON.parse(key.slice(PAIR.length));
      return { source, target, ...read(key) };
    })
    .sort((a, b) => a.time - b.time);
}

export const openPairs = () => read(OPEN) ?? [];
export const place = () => read(PLACE) ?? {};

export function remember(pairs, where) {
  try {
    if (pairs) localStorage.setItem(OPEN, JSON.stringify(pairs));
    localStorage.setItem(PLACE, JSON.stringify(where));
  } catch {
    localStorage.removeItem(OPEN);
  }
}
