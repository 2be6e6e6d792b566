// The keys. Their list on the page is made from the same tables that run them.

import { $, element } from "./dom.js";
import * as editor from "./editor.js";
import * as history from "./history.js";
import { POSSIBLE, SURE } from "./links.js";
import * as list from "./list.js";
import * as pair from "./pair.js";
import * as sentences from "./sentences.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ifReady = (action) => (event) => editor.isReady() && action(event);
const once = (action) => (event) => event.repeat || action(event);
const move = ifReady(({ key, shiftKey }) => editor.move(...ARROWS[key], shiftKey));

// Each as [how it is listed, what it does in words, the action for each key].
const UNDOING = ["U R", "Undo, redo; also Ctrl+Z, Ctrl+Y", { u: history.undo, r: history.redo }];
const WORD_KEYS = [
  ["← ↑ ↓ →", "Move", Object.fromEntries(Object.keys(ARROWS).map((key) => [key, move]))],
  ["Shift+→", "Choose several words", {}],
  ["Space", "Link or unlink", { " ": ifReady(once(() => editor.link(SURE))) }],
  ["P", "Possible link", { p: ifReady(once(() => editor.link(POSSIBLE))) }],
  ["X", "Link the source word only here", { x: ifReady(() => editor.unlinkAll(true)) }],
  ["Delete", "Unlink the word", Object.fromEntries(["Delete", "Backspace"].map((key) => [key, ifReady(() => editor.unlinkAll(false))]))],
  [", .", "Previous, next link", { ",": ifReady(() => editor.goToLink(-1)), ".": ifReady(() => editor.goToLink(1)) }],
  ["Enter", "Accept, and go on", { Enter: ifReady(once(pair.accept)) }],
  ["N", "Next unchecked pair", { n: pair.goToUnchecked }],
  ["K J", "Previous, next pair", { k: () => list.step(-1), j: () => list.step(1) }],
  UNDOING,
  ["V", "Lines or grid", { v: () => editor.showView() }],
  ["/", "Search", { "/": () => $("search").focus() }],
  ["Esc", "Choose nothing", { Escape: editor.letGo }],
];
const SENTENCE_KEYS = [
  ["↑ ↓", "Move", { ArrowUp: () => sentences.step(-1), ArrowDown: () => sentences.step(1) }],
  ...sentences.ACTIONS.map(([key, , text, action]) => [key[0].toUpperCase() + key.slice(1), text, { [key]: action }]),
  UNDOING,
];

for (const [id, table] of [["word-keys", WORD_KEYS], ["sentence-keys", SENTENCE_KEYS]]) {
  for (const [names, text] of table) {
    const shown = names.split(" ").map((name) => element("kbd", {}, name));
    $(id).append(element("div", {}, element("dt", {}, ...shown), element("dd", {}, text)));
  }
}

/** On a keyboard for another script, a letter's key is known by its place. */
function nameOf({ key, code }) {
  if (key.length > 1) return key;
  return key.charCodeAt(0) > 127 && code.startsWith("Key") ? code[3].toLowerCase() : key.toLowerCase();
}

addEventListener("keydown", (event) => {
  const { target } = event;
  const key = nameOf(event);
  if (event.defaultPrevented || event.altKey || target.matches("textarea, select, input:not([type=file], [type=checkbox])")) return;
  let action = null;
  if (event.ctrlKey || event.metaKey) {
    action = { z: event.shiftKey ? history.redo : history.undo, y: history.redo }[key];
  } else if (!([" ", "Enter"].includes(key) && target.matches("button, summary, input"))) {
    const [table, place] = $("words").hidden ? [SENTENCE_KEYS, "beads"] : [WORD_KEYS, "view"];
    const isOpen = $(place).offsetParent !== null;
    action = (isOpen ? table : [UNDOING]).find(([, , actions]) => key in actions)?.[2][key];
    if (action && isOpen && key.startsWith("Arrow")) $(place).focus({ preventScroll: true });
  }
  if (!action) return;
  event.preventDefault();
  action(event);
});

// After a click on a button the keys go on working, and Space does not press that button again.
addEventListener("click", ({ target, detail }) => {
  if (!detail || !target.closest("#pair button, #bead-actions button, header button")) return;
  $($("words").hidden ? "beads" : "view").focus({ preventScroll: true });
});
