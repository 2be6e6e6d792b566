// Undo and redo, for every change that this tab has made since it was loaded.

import { announce, byId, notify } from "./dom.js";
import { currentView, showView } from "./views.js";

const CONFLICT_NOTE = "Another tab has changed that since, so it was left as it is.";
const undoStack = [];
const redoStack = [];
let latestStep = Promise.resolve();

/** Fires "change" when the user makes a change. */
export const events = new EventTarget();

/**
 * Makes a change that can be undone, and returns a promise of whether it was made.
 * `setApplied(true)` must make the change, and `setApplied(false)` take it back. It returns false,
 * or a promise of false, if another tab's work is in the way.
 */
export function perform(label, setApplied) {
  const change = { label, setApplied, view: currentView() };
  redoStack.length = 0;
  navigator.storage?.persist?.();
  events.dispatchEvent(new Event("change"));
  return applyChange(change, true);
}

/** Makes a change or takes it back, and puts it on the stack for the reverse. A refused change is dropped. */
async function applyChange(change, isApplied) {
  const stack = isApplied ? undoStack : redoStack;
  stack.push(change);
  refreshButtons();
  const succeeded = (await change.setApplied(isApplied)) !== false;
  if (!succeeded) {
    if (stack.includes(change)) stack.splice(stack.indexOf(change), 1);
    refreshButtons();
    notify(CONFLICT_NOTE);
  }
  return succeeded;
}

/** Undoes or redoes the change on top of a stack, in the view where it was made, once earlier steps have ended. */
function step(stack, verb) {
  latestStep = latestStep.finally(async () => {
    const change = stack.pop();
    if (!change) return;
    showView(change.view);
    if (await applyChange(change, stack === redoStack)) announce(`${verb}: ${change.label}`);
  });
  return latestStep;
}

/** Takes back the latest change, if there is one. */
export function undo() {
  return step(undoStack, "Undone");
}

/** Makes the latest undone change again, if there is one. */
export function redo() {
  return step(redoStack, "Redone");
}

/** Enables Undo and Redo if they have a change to act on, and names that change in their tooltips. */
function refreshButtons() {
  for (const [id, stack] of Object.entries({ undo: undoStack, redo: redoStack })) {
    byId(id).disabled = !stack.length;
    byId(id).title = stack.at(-1)?.label ?? "";
  }
}

byId("undo").onclick = undo;
byId("redo").onclick = redo;
