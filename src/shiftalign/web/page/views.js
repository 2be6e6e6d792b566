// Switches between the two views of the open document: its sentences, and the word links of one pair.

import { byId, setPressed } from "./dom.js";
import { loadPosition, savePosition } from "./storage/position.js";

const VIEW_NAMES = ["sentences", "words"];
const KEYBOARD_AREAS = { sentences: "table", words: "view" };
let shownView = null;

/** Fires "change" when the other view is shown. */
export const events = new EventTarget();

/** Returns the name of the view that is shown, "sentences" or "words". */
export function currentView() {
  return shownView;
}

/** Shows the view with this name, and remembers the choice. */
export function showView(name) {
  if (name === shownView) return;
  shownView = name;
  for (const viewName of VIEW_NAMES) setPressed(byId(`show-${viewName}`), viewName === name);
  document.body.dataset.view = name;
  savePosition({ view: name });
  events.dispatchEvent(new Event("change"));
}

/** Returns the element that the keys act on in the view that is shown. */
export function keyboardArea() {
  return byId(KEYBOARD_AREAS[shownView]);
}

/** Gives the focus to the element that the keys act on. */
export function focusView() {
  keyboardArea().focus({ preventScroll: true });
}

/** Scrolls the page until the view is in sight, unless that would hide a warning or the options in use. */
export function revealView() {
  const hasMoreToRead = !byId("notes").hidden || !byId("options").hidden;
  if (!hasMoreToRead)
    byId(shownView === "words" ? "bench" : "sentences").scrollIntoView({ block: "nearest" });
  else if (byId("options").hidden) byId("notes").scrollIntoView({ block: "nearest" });
}

for (const name of VIEW_NAMES) byId(`show-${name}`).onclick = () => showView(name);
showView(loadPosition().view ?? "words");
