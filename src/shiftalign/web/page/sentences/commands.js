// The commands that mend and review the pairs in the table. Each has a key and a button.

import { changePair, replacePairs } from "../document/changes.js";
import { currentPair, goToPair, listen, opened } from "../document/current.js";
import { SOURCE, TARGET, isInDoubt } from "../document/rows.js";
import { announce, byId, element, isRepeated, notify } from "../dom.js";
import * as history from "../history.js";
import { changeListing, isRearranged, listing, moveBy, otherListedPairs } from "../listing/listing.js";
import { dismissAndGoOn, stepToFinding } from "../review/commands.js";
import { focusView } from "../views.js";
import { isChecked } from "../words/pair_links.js";
import { caretPosition, draftPair, finishDraft, saveTypedSides, takeTypedSides, tidySides } from "./draft.js";
import * as edits from "./edits.js";
import { isCurrentRowInSight, placeCaret, revealCurrentRow, whyReadOnly } from "./table.js";

const ROWS_PER_PAGE = 10;

/** Returns true if these pairs stand next to each other in the list, so that the user can see them together. */
function areListedTogether(pairs) {
  const position = listing.pairs.indexOf(pairs[0]);
  return position >= 0 && pairs.every((pair, offset) => listing.pairs[position + offset] === pair);
}

/** Applies an edit from edits.js to the current pair, together with any text that has been typed in it. */
function applyEdit(label, edit, argument) {
  const pair = currentPair();
  const typedSides = takeTypedSides();
  const rows = opened.pairs.map(({ row }) => row);
  if (typedSides) rows[pair.index] = { ...pair.row, sides: typedSides };
  const replacement = edit(rows, pair.index, argument);
  const affected = replacement
    ? opened.pairs.slice(replacement.start, replacement.start + replacement.nRemoved)
    : [];
  const leftOut = affected.find(({ isLeftOut }) => isLeftOut);
  if (replacement && !leftOut && areListedTogether(affected)) {
    if (affected.some(isChecked))
      notify("The links that you checked stay in the gold, with the text as it was.");
    const added = replacement.added.map((row) => ({ ...row, sides: tidySides(row.sides) }));
    replacePairs(
      label,
      { ...replacement, added },
      Math.min(pair.index, replacement.start + added.length - 1),
    );
    announce(label);
    return;
  }
  if (typedSides) saveTypedSides(pair, typedSides);
  if (replacement && !leftOut) {
    changeListing({ only: "", order: "", search: "" });
    notify("The neighbouring pair was not listed, so nothing has changed. All pairs are now shown in order.");
  } else {
    notify(
      leftOut ? `Pair ${leftOut.index + 1} is left out. Bring it back first.` : "That cannot be done here.",
    );
  }
  goToPair(opened.index);
}

/** Starts typing in one side of the current pair. */
function editSide(side) {
  const reason = whyReadOnly(currentPair(), side);
  if (reason) notify(reason);
  else placeCaret(side);
}

/** Cuts the sentence that has the caret. If none has, it gives the caret to one and says how to go on. */
function cutAtCaret() {
  const caret = caretPosition();
  if (caret) return applyEdit("cut a sentence", edits.cut, caret);
  placeCaret(currentPair().sides[TARGET].length ? TARGET : SOURCE);
  return notify("Put the caret where the sentence is to be cut. Then choose Cut, or press Ctrl+Enter.");
}

/** Joins the sentence that has the caret onto the one before. With no caret, it joins the pair's first cut again. */
function joinAgain() {
  const { sides } = currentPair();
  const caret = caretPosition();
  if (caret && edits.join(opened.pairs, opened.index, caret))
    return applyEdit("joined two sentences", edits.join, caret);
  for (const side of caret ? [caret.side] : [SOURCE, TARGET]) {
    const sentenceIndex = sides[side].findIndex(({ isCut }) => isCut);
    if (sentenceIndex >= 0) return applyEdit("joined a cut", edits.join, { side, sentenceIndex });
    const isCutOffBelow = opened.pairs[opened.index + 1]?.sides[side][0]?.isCut;
    if (isCutOffBelow)
      return applyEdit("joined a cut", (rows, index) =>
        edits.join(rows, index + 1, { side, sentenceIndex: 0 }),
      );
  }
  return notify("This pair has no cut. To join two sentences, put the caret in the second.");
}

/** Leaves the current pair out of the downloads, or brings it back. */
function toggleLeftOut() {
  const label = currentPair().isLeftOut ? "brought back" : "left out";
  changePair(label, currentPair(), { isLeftOut: !currentPair().isLeftOut });
  announce(label);
}

/** Marks the current pair as accepted, and goes to the next one. */
function acceptAndGoOn() {
  if (!currentPair().isAccepted) changePair("accepted", currentPair(), { isAccepted: true });
  moveBy(1);
}

/** Goes to the next listed pair whose pairing is in doubt, wrapping round at the end. */
function goToNextInDoubt() {
  const pair = otherListedPairs().find(isInDoubt);
  if (pair) goToPair(pair.index);
  else notify("No other pair in the list is in doubt.");
}

// A command that `changes` the current pair acts once for each press, and only on a pair that is in sight.
// One that `usesCaret` takes the typed text itself. One that `needsSentences` is only for two paired documents.
const REVIEW = { changes: false };
const CHANGE = { changes: true };
const REPAIR = { changes: true, needsSentences: true };
const AT_CARET = { ...REPAIR, usesCaret: true };
const COMMANDS = [
  {
    ...REVIEW,
    key: "f",
    text: "Next finding",
    help: "Next finding; with Shift, the previous",
    run: (event) => stepToFinding(event.shiftKey ? -1 : 1),
  },
  { ...CHANGE, key: "i", help: "Dismiss the finding, and go on", run: dismissAndGoOn },
  { ...CHANGE, key: "t", text: "Edit", help: "Edit the translation", run: () => editSide(TARGET) },
  { ...CHANGE, key: "o", help: "Edit the original", run: () => editSide(SOURCE) },
  {
    ...CHANGE,
    key: "x",
    text: "Leave out",
    id: "leave-out",
    help: "Leave out, or bring back",
    run: toggleLeftOut,
  },
  { ...CHANGE, key: "Enter", text: "Accept", help: "Accept, and go on", run: acceptAndGoOn },
  {
    ...REVIEW,
    needsSentences: true,
    key: "n",
    text: "Next in doubt",
    help: "Next pair in doubt",
    run: goToNextInDoubt,
  },
  {
    ...REPAIR,
    key: "m",
    text: "Merge",
    help: "Merge with the next pair",
    run: () => applyEdit("merged", edits.merge),
  },
  {
    ...REPAIR,
    key: "s",
    text: "Split",
    help: "Split off the last sentences",
    run: () => applyEdit("split", edits.split),
  },
  {
    ...REPAIR,
    key: "q",
    text: "Source ↑",
    help: "First source sentence up",
    run: () => applyEdit("moved a sentence up", edits.moveUp, SOURCE),
  },
  {
    ...REPAIR,
    key: "a",
    text: "Source ↓",
    help: "Last source sentence down",
    run: () => applyEdit("moved a sentence down", edits.moveDown, SOURCE),
  },
  {
    ...REPAIR,
    key: "e",
    text: "Target ↑",
    help: "First target sentence up",
    run: () => applyEdit("moved a sentence up", edits.moveUp, TARGET),
  },
  {
    ...REPAIR,
    key: "d",
    text: "Target ↓",
    help: "Last target sentence down",
    run: () => applyEdit("moved a sentence down", edits.moveDown, TARGET),
  },
  { ...AT_CARET, key: "c", text: "Cut", help: "Cut a sentence; while typing, Ctrl+Enter", run: cutAtCaret },
  { ...AT_CARET, key: "j", text: "Join", help: "Join a cut again", run: joinAgain },
];

/** Runs a command for a key press or a click, unless it would change a pair that the user has not seen. */
function runCommand({ run, changes, usesCaret, needsSentences }, event) {
  if (changes && isRepeated(event)) return;
  if (needsSentences && opened.description.kind !== "paired") return;
  if (!usesCaret) finishDraft();
  if (!changes || draftPair() || isCurrentRowInSight()) run(event);
  else if (isRearranged() && !listing.pairs.includes(currentPair())) moveBy(0);
  revealCurrentRow();
  if (!draftPair()) focusView();
}

/** Returns the action of a key that moves so many rows down the table. */
function moveAction(nRows) {
  return () => {
    moveBy(nRows);
    revealCurrentRow();
  };
}

/** The table's shortcuts, as keys.js describes them. */
export const SENTENCE_SHORTCUTS = [
  {
    label: "↑ ↓",
    description: "Move; also Page Up, Page Down, Home, End",
    actions: {
      ArrowUp: moveAction(-1),
      ArrowDown: moveAction(1),
      PageUp: moveAction(-ROWS_PER_PAGE),
      PageDown: moveAction(ROWS_PER_PAGE),
      Home: moveAction(-Infinity),
      End: moveAction(Infinity),
    },
  },
  ...COMMANDS.map((command) => ({
    label: command.key[0].toUpperCase() + command.key.slice(1),
    description: command.help,
    actions: { [command.key]: (event) => runCommand(command, event) },
    className: command.needsSentences ? "for-paired" : "",
  })),
  { label: "Enter Esc", description: "While typing: keep, take back", actions: {} },
  { label: "Tab", description: "While typing: the pair's next sentence", actions: {} },
];

/** Moves the caret to the next or the previous sentence of its pair, wrapping round at the ends. */
function moveCaretToSentence(sentence, direction) {
  const sentences = [...sentence.closest("[role=row]").querySelectorAll("[role=textbox]")];
  const neighbour = sentences.at((sentences.indexOf(sentence) + direction) % sentences.length);
  neighbour.focus();
  getSelection().selectAllChildren(neighbour);
  getSelection().collapseToEnd();
}

/** Handles the keys that end or steer the typing in a sentence. All others go to the text. */
function handleTypingKey(event) {
  const { key, target, shiftKey, isComposing } = event;
  if (!target.isContentEditable || isComposing || event.keyCode === 229) return; // Safari marks composing by that code.
  const isPaired = opened.description.kind === "paired";
  const caret = key === "Backspace" && getSelection().isCollapsed ? caretPosition() : null;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && isPaired) cutAtCaret();
  else if (key === "Enter" && !shiftKey) finishDraft();
  else if (key === "Escape" && finishDraft())
    history.undo(); // Redo then brings the text back.
  else if (key === "Tab") moveCaretToSentence(target, shiftKey ? -1 : 1);
  else if (caret?.offset === 0 && caret.sentenceIndex > 0 && isPaired && !event.repeat) joinAgain();
  else if (key !== "Escape") return;
  event.preventDefault();
}

/** Creates the button of a command. */
function createButton(command) {
  const { text, help, key, id = "", needsSentences } = command;
  const properties = {
    id,
    title: help,
    ariaKeyShortcuts: key.length > 1 ? key : key.toUpperCase(),
    className: needsSentences ? "for-paired" : "",
  };
  return element("button", { ...properties, onclick: (event) => runCommand(command, event) }, text);
}

byId("table-actions").append(...COMMANDS.filter(({ text }) => text).map(createButton));
byId("table-actions").onmousedown = (event) => event.preventDefault(); // The caret stays where it is.
byId("table").addEventListener("keydown", handleTypingKey);
listen(["document"], () => {
  document.body.dataset.kind = opened.description?.kind;
});
listen(["pair"], () => {
  byId("leave-out").textContent = currentPair()?.isLeftOut ? "Bring back" : "Leave out";
});
