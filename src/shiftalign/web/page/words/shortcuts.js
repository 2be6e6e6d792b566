// The keyboard shortcuts for linking words.

import { byId, isInSight, isRepeated } from "../dom.js";
import { moveBy } from "../listing/listing.js";
import { dismissAndGoOn, stepToFinding } from "../review/commands.js";
import * as editor from "./editor.js";
import { POSSIBLE, SURE } from "./links.js";
import { acceptAndGoOn, goToNextUnchecked } from "./pair.js";

/** Wraps a key's action so that it runs only while a pair's links are being shown. */
function whenEditing(action) {
  return (event) => editor.isReady() && action(event);
}

/** Wraps an action that changes the link at the cursor. If the user cannot see the cursor, the key only shows it. */
function atCursor(action) {
  return whenEditing((event) => {
    if (isRepeated(event)) return;
    if (editor.isCursorInSight()) action();
    else editor.revealCursor();
  });
}

/** Wraps an action that changes the whole pair. If the element with this id is out of sight, the key only shows it. */
function withElementInSight(id, action) {
  return (event) => {
    if (isRepeated(event)) return;
    if (byId(id).hidden || isInSight(byId(id), byId("bench"))) action();
    else byId("bench").scrollIntoView({ block: "nearest" });
  };
}

/** Returns the action of an arrow key, which moves the cursor and with Shift extends the selection. */
function arrowAction(dx, dy) {
  return whenEditing(({ shiftKey }) => editor.moveCursor(dx, dy, shiftKey));
}

/** Builds one row of the table of shortcuts. */
function shortcut(label, description, actions) {
  return { label, description, actions };
}

/** The word links' shortcuts, as keys.js describes them. */
export const WORD_SHORTCUTS = [
  shortcut("← ↑ ↓ →", "Move", {
    ArrowLeft: arrowAction(-1, 0),
    ArrowRight: arrowAction(1, 0),
    ArrowUp: arrowAction(0, -1),
    ArrowDown: arrowAction(0, 1),
  }),
  shortcut("Shift+→", "Choose several words", {}),
  shortcut("Space", "Link or unlink", { " ": atCursor(() => editor.toggleLink(SURE)) }),
  shortcut("P", "Possible link", { p: atCursor(() => editor.toggleLink(POSSIBLE)) }),
  shortcut("X", "Link the source word only here", { x: atCursor(editor.linkOnlySelected) }),
  shortcut("Delete", "Unlink the word", {
    Delete: atCursor(editor.unlinkSelected),
    Backspace: atCursor(editor.unlinkSelected),
  }),
  shortcut(", .", "Previous, next link", {
    ",": whenEditing(() => editor.goToLink(-1)),
    ".": whenEditing(() => editor.goToLink(1)),
  }),
  shortcut("Enter", "Accept, and go on", { Enter: whenEditing(withElementInSight("view", acceptAndGoOn)) }),
  shortcut("N", "Next unchecked pair", { n: goToNextUnchecked }),
  shortcut("K J", "Previous, next pair", { k: () => moveBy(-1), j: () => moveBy(1) }),
  shortcut("F", "Next finding; with Shift, the previous", {
    f: ({ shiftKey }) => stepToFinding(shiftKey ? -1 : 1),
  }),
  shortcut("I", "Dismiss the finding, and go on", { i: withElementInSight("reasons", dismissAndGoOn) }),
  shortcut("V", "Lines or grid", { v: editor.switchView }),
  shortcut("Esc", "Choose nothing", { Escape: editor.clearSelection }),
];
