// Says which links and which score a pair has, and changes its links.

import { goToPair, openDocument, opened } from "../document/current.js";
import * as history from "../history.js";
import * as corrections from "../storage/corrections.js";
import { areSameLinks, linksFromRecord, linksToRecord, remapLinks } from "./links.js";
import { needsWords } from "./pair_words.js";
import { resultOf } from "./scoring.js";

/** Returns true if the user has accepted or corrected this pair's links. */
export function isChecked(pair) {
  return Boolean(corrections.get(pair.key));
}

/** Returns the model's score for a pair, or else the score that the file gave it, or else undefined. */
export function scoreOf(pair) {
  const result = resultOf(pair);
  return result?.error ? undefined : (result?.score ?? pair.score);
}

/** Returns true if a readable pair has neither a result from the model nor a score from its file. */
export function needsModel(pair) {
  return !needsWords(pair) && !pair.error && pair.score === undefined && !resultOf(pair);
}

/**
 * Returns { links, from }: the links that a pair has before any correction, and where they came from.
 * Returns null while the pair is waiting for the server.
 */
export function initialLinks(pair) {
  if (needsWords(pair)) return null;
  if (pair.links) return { links: linksFromRecord(pair), from: "the file" };
  const earlier = pair.error ? null : corrections.findIgnoringSpacing(pair.key);
  if (earlier && corrections.keyOf(earlier) !== pair.key) {
    const links = remapLinks(
      linksFromRecord(earlier),
      earlier,
      pair,
      (word) => corrections.withoutSpacing(word).length,
    );
    return { links, from: "your correction of other words" };
  }
  return resultOf(pair) ? { links: linksFromRecord(resultOf(pair)), from: "the model" } : null;
}

/** Returns a pair's corrected links, or else its initial links, or undefined while it has none. */
export function linksOf(pair) {
  const correction = corrections.get(pair.key);
  return correction ? linksFromRecord(correction) : initialLinks(pair)?.links;
}

/** Builds the correction that gives a pair these links. It keeps the time of the pair's first correction. */
function newCorrection(pair, links, accepted) {
  const time = corrections.get(pair.key)?.time ?? Date.now();
  return { source: pair.source, target: pair.target, ...linksToRecord(links), accepted, time };
}

/** Builds a correction from the links that a document's file gives a pair, or returns undefined if they are unchecked. */
export function correctionFromFile(pair, documentId) {
  if (!pair.checked) return undefined;
  return { ...newCorrection(pair, linksFromRecord(pair), true), origin: documentId };
}

/** Sets or removes a pair's correction as one undoable change. Undo and redo return to that pair. */
function setCorrection(label, pair, correction) {
  const setApplied = corrections.undoableUpdates([[pair.key, correction]]);
  const { id } = opened;
  history.perform(`${label}, in pair ${pair.index + 1}`, async (isApplied) => {
    const wasApplied = setApplied(isApplied);
    if (id !== opened.id) await openDocument(id);
    if (id === opened.id && opened.index !== pair.index) goToPair(pair.index);
    return wasApplied;
  });
}

/**
 * Gives a pair new links, as an undoable change with this label.
 * The pair counts as checked once the user accepts it, or while its links differ from its initial ones.
 */
export function editLinks(label, pair, links, { accept = false } = {}) {
  const previous = corrections.get(pair.key);
  const initial = initialLinks(pair)?.links;
  const isUnchanged = Boolean(initial) && areSameLinks(links, initial);
  // A pair that was corrected in another file may have come here with the corrected links as its initial ones.
  const cameCorrected = Boolean(previous && initial) && areSameLinks(linksFromRecord(previous), initial);
  const accepted = accept || Boolean(previous?.accepted) || cameCorrected;
  setCorrection(label, pair, accepted || !isUnchanged ? newCorrection(pair, links, accepted) : undefined);
}

/** Discards the user's changes to a pair, so that it has its initial links again. */
export function resetPair(pair) {
  setCorrection("reset", pair, correctionFromFile(pair, opened.id));
}
