// Runs the keyboard shortcuts. The lists of them on the page are made from the same tables that run them.
//
// A shortcut has `label`, its keys as they are listed; `description`; `actions`, a function for each key;
// and perhaps a `className` for its entry in the list.

import { byId, clearMessage, element, isTouchDevice } from "./dom.js";
import * as history from "./history.js";
import { SENTENCE_SHORTCUTS } from "./sentences/commands.js";
import { currentView, focusView, keyboardArea } from "./views.js";
import { WORD_SHORTCUTS } from "./words/shortcuts.js";

const UNDO_SHORTCUT = {
  label: "U R",
  description: "Undo, redo; also Ctrl+Z, Ctrl+Y",
  actions: { u: history.undo, r: history.redo },
};
const SEARCH_SHORTCUT = { label: "/", description: "Search", actions: { "/": () => byId("search").focus() } };
const SHORTCUTS_BY_VIEW = {
  words: [...WORD_SHORTCUTS, SEARCH_SHORTCUT, UNDO_SHORTCUT],
  sentences: [...SENTENCE_SHORTCUTS, SEARCH_SHORTCUT, UNDO_SHORTCUT],
};

/** Lists a table of shortcuts in the element with this id. */
function listShortcuts(id, shortcuts) {
  for (const { label, description, className = "" } of shortcuts) {
    const keyCaps = label.split(" ").map((name) => element("kbd", {}, name));
    byId(id).append(
      element("div", { className }, element("dt", {}, ...keyCaps), element("dd", {}, description)),
    );
  }
}

/** Returns the name of a pressed key, with letters in lower case and always those of a Latin keyboard. */
function keyName({ key, code }) {
  if (key.length > 1) return key;
  const isOtherScript = key.charCodeAt(0) > 127 && code.startsWith("Key");
  return (isOtherScript ? code.slice("Key".length) : key).toLowerCase();
}

/** Returns the function that a key press runs, or undefined if it has none or the focused control needs it. */
function actionOfKey(event) {
  const { target } = event;
  const key = keyName(event);
  if (event.ctrlKey || event.metaKey)
    return { z: event.shiftKey ? history.redo : history.undo, y: history.redo }[key];
  const pressesControl = [" ", "Enter"].includes(key) && target.matches("button, summary, input");
  if (pressesControl) return event.repeat ? () => {} : undefined; // A held key must not press a button again.
  const isViewShown = keyboardArea().offsetParent !== null;
  const shortcuts = isViewShown ? SHORTCUTS_BY_VIEW[currentView()] : [UNDO_SHORTCUT];
  return shortcuts.find(({ actions }) => Object.hasOwn(actions, key))?.actions[key];
}

/** Runs the shortcut for a key press, unless the user is typing. */
function handleKey(event) {
  const isTyping =
    event.target.isContentEditable ||
    event.target.matches("textarea, select, input:not([type=file], [type=checkbox])");
  if (event.defaultPrevented || event.altKey || isTyping) return;
  const action = actionOfKey(event);
  if (!action) return;
  event.preventDefault();
  if (event.key.startsWith("Arrow")) focusView();
  action(event);
}

/** Gives the focus back to the view after a click on one of its buttons, so that Space does not press that again. */
function refocusView(event) {
  const isButtonOfView = event
    .composedPath()
    .some((node) => node.matches?.("#pair button, .finding button, header button"));
  if (event.detail > 0 && isButtonOfView) focusView();
}

/** Hides the note under the header when the user goes on, but not while they are copying from it. */
function clearNote({ target, repeat, ctrlKey, metaKey }) {
  const mayBeCopying = target === byId("page-note") || ctrlKey || metaKey;
  if (!repeat && !mayBeCopying) clearMessage("page-note");
}

listShortcuts("word-keys", SHORTCUTS_BY_VIEW.words);
listShortcuts("sentence-keys", SHORTCUTS_BY_VIEW.sentences);
for (const keyList of document.querySelectorAll(".for-keys")) keyList.open = !isTouchDevice();
addEventListener("keydown", handleKey);
addEventListener("click", refocusView);
for (const type of ["keydown", "pointerdown"]) addEventListener(type, clearNote, { capture: true });
