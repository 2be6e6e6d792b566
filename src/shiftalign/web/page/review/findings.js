// Asks the server what `shiftalign check` finds in the open document's pairs, and keeps the answers.
//
// A review is { risk, findings }, perhaps with `not_checked` or an `error`. A finding has `check`, `severity`,
// `message`, `source_spans`, `target_spans`, and `accepting`, the record with which `check` would pass over it.

import { emit, listen, opened } from "../document/current.js";
import { textRecordOf, textsOf } from "../document/rows.js";
import * as server from "../server.js";
import { AnswerCache } from "../storage/answers.js";
import { postWithGlossary } from "./glossary.js";

const NO_FINDINGS = [];
const UNREADABLE = "unreadable"; // The server gives this as the reason why a damaged record is read-only.
let reviews = new AnswerCache();
let comparison = null; // The findings that need all pairs, as { pairs, keys, findingsByKey }.
let pendingComparison = new AbortController();
let dismissalsByIdentity = new Map();

/** Returns the key of a pair's review, and caches it on the pair. */
function reviewKeyOf(pair) {
  pair.reviewKey ??= JSON.stringify([...textsOf(pair.row), pair.context]);
  return pair.reviewKey;
}

/** Returns true if a pair is one to review: it is not left out, and it has text that was read whole. */
function isReviewed(pair) {
  pair.hasText ??= textsOf(pair.row).some((text) => text.trim());
  return !pair.isLeftOut && pair.hasText;
}

/** Returns a pair's review, or undefined if it has none. */
export function reviewOf(pair) {
  if (!isReviewed(pair)) return undefined;
  if (pair.error && pair.read_only)
    return pair.read_only === UNREADABLE ? { error: pair.error } : { not_checked: pair.read_only };
  return reviews.get(reviewKeyOf(pair));
}

/** Returns true if a pair is waiting for its review. */
export function needsReview(pair) {
  return isReviewed(pair) && !reviewOf(pair);
}

/** Returns a promise that is kept once the stored reviews have been read. */
export function reviewsLoaded() {
  return reviews.loaded;
}

/** Lists a pair's findings, with those that are dismissed. */
export function findingsOf(pair) {
  const ownFindings = reviewOf(pair)?.findings;
  if (!ownFindings) return NO_FINDINGS;
  const fromComparison = comparison?.findingsByKey.get(reviewKeyOf(pair));
  return fromComparison ? [...ownFindings, ...fromComparison] : ownFindings;
}

/** Returns a text that is the same for all records that accept the same finding. */
export function identityOf({ check, words, source, target, key }) {
  return JSON.stringify([check, words, source, target, key]);
}

/** Returns true if the user has dismissed a finding, in its own pair or in another with the same texts. */
export function isDismissed(finding) {
  return dismissalsByIdentity.size > 0 && dismissalsByIdentity.has(identityOf(finding.accepting));
}

/** Lists a pair's findings that are not dismissed. */
export function openFindingsOf(pair) {
  const findings = findingsOf(pair);
  return findings.length ? findings.filter((finding) => !isDismissed(finding)) : NO_FINDINGS;
}

/** Lists the records of the open document's dismissed findings, as `check --accepted` reads them. */
export function dismissedRecords() {
  return [...dismissalsByIdentity.values()].map(({ nSourceWords, ...record }) => record);
}

/** Has the server review some pairs, and keeps the answers. An AbortSignal may cancel it. */
export async function reviewPairs(pairs, signal) {
  const cache = reviews; // The document or its settings may change before the server answers.
  const { results } = await postWithGlossary(
    "page/review",
    { pairs: pairs.map(({ row }) => textRecordOf(row)) },
    signal,
  );
  cache.add(pairs.map((pair, index) => [reviewKeyOf(pair), results[index]]));
  emit("answers");
}

/** Returns true if any pair's text has changed, come or gone since the pairs were last compared with each other. */
export function needsComparing() {
  if (opened.pairs.length < 2 || comparison?.pairs === opened.pairs) return false;
  const keys = opened.pairs.filter(isReviewed).map(reviewKeyOf);
  const hasSameTexts =
    comparison?.keys.length === keys.length && keys.every((key, index) => key === comparison.keys[index]);
  if (hasSameTexts) comparison.pairs = opened.pairs;
  return !hasSameTexts;
}

/** Has the server find what the pairs translate in two ways, and keeps those findings. A change meanwhile cancels it. */
export async function comparePairs() {
  const allPairs = opened.pairs;
  const pairs = allPairs.filter((pair) => reviewOf(pair)?.findings);
  const records = pairs.map((pair) => ({ ...textRecordOf(pair.row), usage: reviewOf(pair).usage }));
  const { signal } = pendingComparison;
  const { findings } = await postWithGlossary("page/compare", { pairs: records }, signal);
  const findingsByKey = new Map();
  for (const [index, found] of Map.groupBy(findings, ([pairIndex]) => pairIndex)) {
    findingsByKey.set(
      reviewKeyOf(pairs[index]),
      found.map(([, finding]) => finding),
    );
  }
  comparison = { pairs: allPairs, keys: allPairs.filter(isReviewed).map(reviewKeyOf), findingsByKey };
  emit("answers");
}

/** Cancels a comparison that is under way, since a long one would hold up the review of what has just changed. */
function cancelComparison() {
  pendingComparison.abort();
  pendingComparison = new AbortController();
}

/** Switches to the reviews that were made of the open document with its present languages and glossary. */
function loadReviews() {
  const { langs, glossary } = opened.description ?? {};
  reviews = new AnswerCache(
    opened.id,
    "review",
    JSON.stringify([server.model.reviewer, langs, glossary?.fingerprints]),
  );
  comparison = null;
  reviews.loaded.then(() => emit("answers"));
}

/** Collects the dismissals from the rows of the open document. */
function collectDismissals() {
  const records = opened.pairs.flatMap((pair) => pair.dismissed ?? NO_FINDINGS);
  dismissalsByIdentity = new Map(records.map((record) => [identityOf(record), record]));
}

listen(["document", "description"], loadReviews);
listen(["pairs"], collectDismissals);
listen(["pairs", "description"], cancelComparison);
