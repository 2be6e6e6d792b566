// Finds the pairs that hold a text, whatever its case and accents, or the pair that has a number.

import { listen, opened } from "../document/current.js";
import { textsOf } from "../document/rows.js";

// Both are judgements.
const INDEXING_BATCH_PAIRS = 500;
const INDEXING_PAUSE_MS = 5;

/** Returns text in lower case and without accents. */
function foldForSearch(text) {
  return text
    .toLowerCase()
    .normalize("NFD")
    .replace(/\p{Mn}/gu, "");
}

/** Returns the text in which a search looks for a pair, and caches it on the pair. */
function searchText(pair) {
  pair.searchText ??= foldForSearch([...textsOf(pair.row), pair.id].join("\n"));
  return pair.searchText;
}

/** Caches the search texts a batch at a time, so that the first search is quick. */
function indexInBackground(documentId, start = 0) {
  if (documentId !== opened.id || start >= opened.pairs.length) return;
  const end = start + INDEXING_BATCH_PAIRS;
  opened.pairs.slice(start, end).forEach(searchText);
  setTimeout(indexInBackground, INDEXING_PAUSE_MS, documentId, end);
}

/** Returns a function that tells whether a pair matches what the user typed, such as "valve" or "#12". */
export function searchFor(typedText) {
  const query = foldForSearch(typedText.trim());
  const wantedNumber = Number(/^#(\d+)$/.exec(query)?.[1]);
  return (pair) => !query || pair.index + 1 === wantedNumber || searchText(pair).includes(query);
}

listen(["document"], () => indexInBackground(opened.id));
