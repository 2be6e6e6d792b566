// The choices of which pairs to list, and the menu that shows how many pairs each would list.

import { opened } from "../document/current.js";
import { isInDoubt } from "../document/rows.js";
import { byId, formatNumber } from "../dom.js";
import { findingsOf, openFindingsOf, reviewOf } from "../review/findings.js";
import { currentView } from "../views.js";
import { isChecked } from "../words/pair_links.js";

const CHECK_PREFIX = "check:";

/** Builds a filter that lists the pairs with a finding of a certain kind. */
function findingFilter(label, wantsFinding) {
  return {
    label,
    wantsFinding,
    needsReview: true,
    matches: (pair) => openFindingsOf(pair).some(wantsFinding),
  };
}

// A filter is offered only while it lists some pair, unless `isAlwaysOffered`, and only in its `view` if it has one.
const FILTERS = {
  "": { label: "All pairs", isAlwaysOffered: true, matches: () => true },
  findings: { ...findingFilter("With findings", () => true), isAlwaysOffered: true },
  errors: findingFilter("With errors", ({ severity }) => severity === "error"),
  dismissed: {
    label: "With dismissed findings",
    matches: (pair) => findingsOf(pair).length > openFindingsOf(pair).length,
  },
  failed: { label: "Review failed", matches: (pair) => Boolean(reviewOf(pair)?.error) },
  doubt: { label: "Pairing in doubt", matches: isInDoubt },
  unpaired: {
    label: "With no partner",
    matches: (pair) => pair.sides?.some((sentences) => !sentences.length),
  },
  edited: { label: "Edited", matches: (pair) => pair.isEdited },
  "left-out": { label: "Left out", matches: (pair) => pair.isLeftOut },
  unaccepted: {
    label: "Not accepted",
    view: "sentences",
    matches: (pair) => !pair.isAccepted && !pair.isLeftOut,
  },
  unchecked: {
    label: "Unchecked",
    view: "words",
    isAlwaysOffered: true,
    matches: (pair) => !isChecked(pair),
  },
  checked: { label: "Checked", view: "words", isAlwaysOffered: true, matches: isChecked },
};

/** Returns the filter with this name. One that the view does not have gives the filter that lists all. */
export function filterNamed(name) {
  if (name.startsWith(CHECK_PREFIX)) {
    const checkName = name.slice(CHECK_PREFIX.length);
    return findingFilter(`Finding: ${checkName}`, ({ check }) => check === checkName);
  }
  const filter = FILTERS[name];
  return filter && (filter.view ?? currentView()) === currentView() ? filter : FILTERS[""];
}

/** Returns true if the filter of this name lists every pair. */
export function listsAll(name) {
  return filterNamed(name) === FILTERS[""];
}

/** Fills the menu of filters with their counts, and selects the one with this name. */
export function refreshFilterMenu(selectedName) {
  const checkNames = new Set(opened.pairs.flatMap(openFindingsOf).map(({ check }) => CHECK_PREFIX + check));
  const names = new Set([...Object.keys(FILTERS), ...[...checkNames].sort(), selectedName]);
  const options = [];
  for (const name of names) {
    if (name && listsAll(name)) continue;
    const { label, matches, isAlwaysOffered } = filterNamed(name);
    const nPairs = opened.pairs.reduce((count, pair) => count + (matches(pair) ? 1 : 0), 0);
    if (nPairs || isAlwaysOffered || name === selectedName)
      options.push(new Option(`${label} (${formatNumber(nPairs)})`, name));
  }
  const menu = byId("only");
  // Replacing the options would close the menu while the user is choosing.
  if (options.map(({ value }) => value).join() !== [...menu.options].map(({ value }) => value).join())
    menu.replaceChildren(...options);
  options.forEach(({ text }, index) => {
    if (menu.options[index].text !== text) menu.options[index].text = text;
  });
  const selectedValue = listsAll(selectedName) ? "" : selectedName;
  if (menu.value !== selectedValue) menu.value = selectedValue;
}
