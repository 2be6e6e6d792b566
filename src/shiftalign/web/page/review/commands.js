// Goes from finding to finding, and dismisses those that the user judges to be no fault.

import { changePair } from "../document/changes.js";
import { currentPair, emit, goToPair, isStillOpen, opened } from "../document/current.js";
import { announce, notify } from "../dom.js";
import { filterNamed } from "../listing/filters.js";
import { listing, otherListedPairs } from "../listing/listing.js";
import { identityOf, isDismissed, needsReview, openFindingsOf } from "./findings.js";

let chosenFinding = null;

/** Lists those open findings of a pair that the list's filter asks for. */
function wantedFindingsOf(pair) {
  const { wantsFinding = () => true } = filterNamed(listing.only);
  return openFindingsOf(pair).filter(wantsFinding);
}

/** Returns the finding that the key for dismissing acts on: the one gone to, or else the current pair's first. */
export function currentFinding() {
  const findings = currentPair() ? wantedFindingsOf(currentPair()) : [];
  return findings.includes(chosenFinding) ? chosenFinding : findings[0];
}

/** Makes a finding of a pair the current one. */
function goToFinding(pair, finding) {
  chosenFinding = finding;
  goToPair(pair.index);
  emit("answers");
  announce(`Pair ${pair.index + 1}, ${finding.severity}: ${finding.message}`);
}

/** Goes to the next finding if `direction` is 1, or the previous one if it is -1. It wraps round at the ends. */
export function stepToFinding(direction) {
  const findings = wantedFindingsOf(currentPair());
  const neighbour = findings[findings.indexOf(currentFinding()) + direction];
  if (neighbour) return goToFinding(currentPair(), neighbour);
  const pairs = direction > 0 ? otherListedPairs() : otherListedPairs().reverse();
  const pair = pairs.find((candidate) => wantedFindingsOf(candidate).length > 0);
  if (pair) return goToFinding(pair, wantedFindingsOf(pair).at(direction > 0 ? 0 : -1));
  if (findings.length) goToFinding(currentPair(), findings.at(direction > 0 ? 0 : -1));
  const unfinished = opened.pairs.some(needsReview) ? " Some pairs are still to be reviewed." : "";
  return notify(`No other pair in the list has a finding.${unfinished}`);
}

/** Dismisses a finding of a pair, or brings it back if it is dismissed. */
export function toggleDismissal(pair, finding) {
  if (!isStillOpen(pair)) return;
  if (!isDismissed(finding)) {
    const dismissal = { ...finding.accepting, nSourceWords: finding.source_spans.length };
    changePair("dismissed a finding", pair, { dismissed: [...(pair.dismissed ?? []), dismissal] });
    announce(`Dismissed: ${finding.message}`);
    return;
  }
  const isOtherFinding = (dismissal) => identityOf(dismissal) !== identityOf(finding.accepting);
  const holder = opened.pairs.find(({ dismissed }) => dismissed && !dismissed.every(isOtherFinding));
  changePair("brought back a finding", holder, { dismissed: holder.dismissed.filter(isOtherFinding) });
}

/** Dismisses the current finding, and goes to the next. */
export function dismissAndGoOn() {
  const finding = currentFinding();
  if (!finding) return notify("This pair has no finding to dismiss. F goes to the next one.");
  const position = wantedFindingsOf(currentPair()).indexOf(finding);
  toggleDismissal(currentPair(), finding);
  const remaining = wantedFindingsOf(currentPair());
  const following = remaining[position] ?? remaining[0];
  if (following) return goToFinding(currentPair(), following);
  const pair = otherListedPairs().find((candidate) => wantedFindingsOf(candidate).length > 0);
  return pair && goToFinding(pair, wantedFindingsOf(pair)[0]);
}
