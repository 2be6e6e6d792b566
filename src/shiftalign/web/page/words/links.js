// The word links of one pair.
//
// In memory, links are a Map from the key "i-j" to SURE or POSSIBLE, where i is a source index and
// j a target index. In storage and in JSON they are a record { links, possible } of [i, j] lists.

export const SURE = "sure";
export const POSSIBLE = "possible";

/** Returns the Map key of the link between source word i and target word j. */
export function linkKey(i, j) {
  return `${i}-${j}`;
}

/** Returns the [source index, target index] that a link's key stands for. */
export function parseLinkKey(key) {
  return key.split("-").map(Number);
}

/** Converts a record { links, possible } to a Map of links. A link in both lists is sure. */
export function linksFromRecord({ links = [], possible = [] }) {
  const kinds = new Map();
  for (const [i, j] of possible) kinds.set(linkKey(i, j), POSSIBLE);
  for (const [i, j] of links) kinds.set(linkKey(i, j), SURE);
  return kinds;
}

/** Converts a Map of links to a record { links, possible }. */
export function linksToRecord(links) {
  const record = { links: [], possible: [] };
  for (const [i, j, kind] of sortedLinks(links)) {
    (kind === SURE ? record.links : record.possible).push([i, j]);
  }
  return record;
}

/** Lists a Map's links as [i, j, kind], ordered by source index and then by target index. */
export function sortedLinks(links) {
  const triples = [...links].map(([key, kind]) => [...parseLinkKey(key), kind]);
  return triples.sort((first, second) => first[0] - second[0] || first[1] - second[1]);
}

/** Returns true if two Maps hold the same links, of the same kinds. */
export function areSameLinks(first, second) {
  return first.size === second.size && [...first].every(([key, kind]) => second.get(key) === kind);
}

/**
 * Returns a copy of the links in which every selected source word is linked to every selected target word.
 * If all of those links already exist with this kind, the copy lacks them instead.
 */
export function toggleLinks(links, [sourceIndices, targetIndices], kind) {
  const keys = sourceIndices.flatMap((i) => targetIndices.map((j) => linkKey(i, j)));
  const areAllLinked = keys.every((key) => links.get(key) === kind);
  const changed = new Map(links);
  for (const key of keys) {
    if (areAllLinked) changed.delete(key);
    else changed.set(key, kind);
  }
  return changed;
}

/** For each old word, lists the indices of the new words that share characters with it. */
function overlappingWords(oldWords, newWords, wordLength) {
  const newIndexOfCharacter = newWords.flatMap((word, index) => Array(wordLength(word)).fill(index));
  let end = 0;
  return oldWords.map((word) => {
    const start = end;
    end += wordLength(word);
    return [...new Set(newIndexOfCharacter.slice(start, end))];
  });
}

/**
 * Carries links from one tokenisation of a pair to another tokenisation of the same text.
 * `wordLength` counts those characters of a word that both tokenisations keep.
 */
export function remapLinks(links, oldPair, newPair, wordLength) {
  const sourceIndices = overlappingWords(oldPair.source, newPair.source, wordLength);
  const targetIndices = overlappingWords(oldPair.target, newPair.target, wordLength);
  const remapped = new Map();
  for (const [oldI, oldJ, kind] of sortedLinks(links)) {
    for (const i of sourceIndices[oldI]) {
      for (const j of targetIndices[oldJ]) remapped.set(linkKey(i, j), kind);
    }
  }
  return remapped;
}
