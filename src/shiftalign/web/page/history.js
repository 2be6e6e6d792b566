// Undo and redo, for every change that this tab has made since it was loaded.

import { $, speak } from "./dom.js";

const stacks = { undo: [], redo: [] };

/** `apply(true)` makes the change, and `apply(false)` takes it back. */
export function change(label, apply) {
  stacks.undo.push({ label, apply });
  stacks.redo.length = 0;
  refresh();
  return apply(true);
}

async function step(from, to) {
  const entry = stacks[from].pop();
  if (!entry) return;
  stacks[to].push(entry);
  refresh();
  await entry.apply(from === "redo");
  speak(`${from === "redo" ? "Redone" : "Undone"}: ${entry.label}`);
}

export const undo = () => step("undo", "redo");
export const redo = () => step("redo", "undo");

function refresh() {
  for (const [name, stack] of Object.entries(stacks)) {
    $(name).disabled = !stack.length;
    $(name).title = stack.at(-1)?.label ?? "";
  }
}

$("undo").onclick = undo;
$("redo").onclick = redo;
